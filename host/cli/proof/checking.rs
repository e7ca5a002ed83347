//! Runs checks between two readings of the tree, and compares their tests with the base's.
//!
//! It knows nothing of tasks and records nothing, so a review in a fresh clone can use it too.

use std::collections::BTreeMap;
use std::time::Duration;

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_code::check_command::{calls_known_runner, has_steps_after_the_tests};
use pcl_component::Guest;
use pcl_component::wit::comparison::Differences;
use pcl_component::wit::proof::{
    CheckOrigin, CheckRun, CheckStatus, DisturbedFile, SettleRequest, Verdict, VerdictRequest,
};
use pcl_component::wit::review::{ChangedExpectation, ChangedTest, Finding};

use super::comparison::{Comparer, Subject};
use super::known_outputs::KnownOutputs;
use super::packet::{ChangedFile, CheckResult};
use super::runner::{self, Ran, Setting};
use super::set_up::SetUp;
use super::tree::Tree;
use super::{announce, changes};

pub const DEFAULT_OUTPUT_BYTES: usize = 1 << 20;
/// Enough to show why a test runner failed, and little enough for an agent's context.
const TAIL_LINES: usize = 30;
const TAIL_BYTES: usize = 4000;

#[derive(Clone, PartialEq)]
pub struct Check {
    pub name: String,
    pub command: String,
    pub origin: CheckOrigin,
}

pub struct Plan {
    pub checks: Vec<Check>,
    /// The commit that the change is measured from. Without one, nothing is compared.
    pub base: Option<String>,
    pub time_limit: Duration,
    /// For a run at the base. A short `--timeout` must not be a way to prevent one.
    pub base_time_limit: Duration,
    pub output_bytes: usize,
    /// Whether anything may be written to the project's cache.
    pub may_cache: bool,
}

/// What reading the change shows.
#[derive(Default)]
pub struct Survey {
    pub findings: Vec<Finding>,
    pub tests: Vec<ChangedTest>,
    pub expectations: Vec<ChangedExpectation>,
    /// The old and new name of each test that was only renamed.
    pub renamed: Vec<(String, String)>,
}

pub struct Checked {
    /// As the checks left it.
    pub tree: Tree,
    pub checks: Vec<Logged>,
    pub changes: Vec<ChangedFile>,
    /// The output of the checks and of the worktree's set-up, with its digests.
    pub byproducts: BTreeMap<String, String>,
    pub survey: Survey,
    disturbed: Vec<DisturbedFile>,
}

/// A check that has run. Its command and log have their secrets masked.
pub struct Logged {
    pub run: CheckRun,
    pub command: String,
    pub log: String,
    duration: Duration,
    is_truncated: bool,
}

/// One run of every check.
struct Round {
    tracked_changes: Option<changes::TrackedChanges>,
    runs: Vec<Ran>,
    after: Tree,
    disturbed: Vec<DisturbedFile>,
    byproducts: Vec<String>,
    must_run_again: bool,
}

impl Plan {
    /// `meanwhile` runs while the tree is first read, and ends before any check begins. `survey`
    /// is given the changed files, less the checks' own output.
    pub fn carry_out(
        &self,
        guest: &Guest,
        project: &Project,
        meanwhile: impl FnOnce() + Send,
        survey: impl FnOnce(&[ChangedFile]) -> Result<Survey> + Send,
    ) -> Result<Checked> {
        let mut outputs = KnownOutputs::load(project, &self.checks);
        let (before, ()) = beside(|| Tree::read(guest, project), meanwhile);
        let mut round = self.round(guest, project, &before?, &outputs)?;
        if round.must_run_again {
            announce("Files were written meanwhile, so the checks run again");
            outputs.expect(&round.disturbed);
            round = self.round(guest, project, &round.after, &outputs)?;
        }
        if self.may_cache {
            outputs.save(project, &round.disturbed, &round.byproducts);
        }
        let Round { tracked_changes, runs, after: tree, mut disturbed, byproducts, .. } = round;

        let mut byproducts = tree.digests(byproducts);
        byproducts.extend(SetUp::of(project).unchanged_files(&tree));
        let mut changes = changes::complete(guest, project, &tree, tracked_changes, &byproducts)?;
        let mut differences = vec![None; runs.len()];
        let mut surveyed = Survey::default();
        if let Some(base) = &self.base {
            let listed = changes.clone();
            let examine = || changes::examine(project, &tree, base, &mut changes);
            let (compared, found) = beside(examine, || survey(&listed));
            surveyed = found?;
            let mut comparer = Comparer::new(Subject {
                guest,
                project,
                tree: &tree,
                base,
                changes: &changes,
                compared: compared?,
                renamed: surveyed.renamed.clone(),
                time_limit: self.base_time_limit,
                may_cache: self.may_cache,
            });
            for ((check, ran), found) in self.checks.iter().zip(&runs).zip(&mut differences) {
                *found = comparer.compare(&check.name, &check.command, ran)?;
            }
            // The comparison holds only if it copied the files that were checked.
            if comparer.has_read_the_worktree() {
                disturbed
                    .extend(outputs.mark(tree.disturbed_in(&tree.read_again(guest, project)?)));
            }
        }

        let mut checks = Vec::new();
        for ((check, ran), differences) in self.checks.iter().zip(runs).zip(differences) {
            checks.push(self.log(guest, check, ran, differences)?);
        }
        Ok(Checked { tree, checks, changes, byproducts, survey: surveyed, disturbed })
    }

    fn round(
        &self,
        guest: &Guest,
        project: &Project,
        before: &Tree,
        outputs: &KnownOutputs,
    ) -> Result<Round> {
        let setting = Setting {
            folder: project.tree.clone(),
            modules: before.modules(),
            time_limit: self.time_limit,
            ..Setting::default()
        };
        let mut runs = Vec::new();
        for check in &self.checks {
            announce(&format!("Running {}", check.name));
            runs.push(runner::run(&check.command, &setting)?);
        }
        let tracked = || self.base.as_deref().map(|base| changes::tracked(project, base));
        let (after, tracked_changes) = beside(|| before.read_again(guest, project), tracked);
        let (after, tracked_changes) = (after?, tracked_changes.transpose()?);
        if self.may_cache {
            before.remember(project);
        }

        let disturbed = outputs.mark(before.disturbed_in(&after));
        let (mut byproducts, mut must_run_again) = (vec![], false);
        if !disturbed.is_empty() {
            let checks = self.checks.iter().zip(&runs).map(|(check, ran)| facts(check, ran));
            let request = SettleRequest { checks: checks.collect(), disturbed: disturbed.clone() };
            let settlement = guest.call(&request)?;
            (byproducts, must_run_again) = (settlement.byproducts, settlement.run_again);
        }
        Ok(Round { tracked_changes, runs, after, disturbed, byproducts, must_run_again })
    }

    fn log(
        &self,
        guest: &Guest,
        check: &Check,
        ran: Ran,
        differences: Option<Differences>,
    ) -> Result<Logged> {
        let run = CheckRun { differences, ..facts(check, &ran) };
        let output = ran.output.shortened(self.output_bytes);
        let is_truncated = output.dropped_bytes > 0;
        let log = output.into_log(guest, &check.command)?;
        let command = guest.mask(&check.command)?;
        Ok(Logged { run, command, log, duration: ran.duration, is_truncated })
    }
}

fn facts(check: &Check, ran: &Ran) -> CheckRun {
    CheckRun {
        name: check.name.clone(),
        exit_code: ran.tests.exit_code,
        timed_out: ran.timed_out,
        origin: Some(check.origin),
        report: ran.tests.report.clone(),
        differences: None,
        has_later_steps: Some(has_steps_after_the_tests(&check.command)),
        expects_report: Some(calls_known_runner(&check.command)),
    }
}

impl Checked {
    /// The facts that do not depend on a task.
    pub fn request(&self, checks: &[&Logged]) -> VerdictRequest {
        VerdictRequest {
            unaccepted_checks: None,
            checks: checks.iter().map(|check| check.run.clone()).collect(),
            disturbed: self.disturbed.clone(),
            evidence: vec![],
            open_decisions: vec![],
            unmet_dependencies: vec![],
            findings: Some(self.survey.findings.clone()),
            runner_options: Some(runner::runner_options()),
            lost_checks: None,
            chosen_base: None,
            has_no_base: None,
            renews: None,
        }
    }
}

/// The verdict, fit to show: the name of a test may hold a secret.
pub fn judge(guest: &Guest, request: &VerdictRequest) -> Result<Verdict> {
    let mut verdict = guest.call(request)?;
    let concerns = verdict.obstacles.iter_mut().chain(&mut verdict.risks);
    let mut texts: Vec<&mut String> = concerns.map(|concern| &mut concern.message).collect();
    for finding in &mut verdict.findings {
        texts.push(&mut finding.message);
        texts.extend(finding.test.as_mut());
    }
    guest.mask_all(texts)?;
    Ok(verdict)
}

impl Logged {
    /// With no place for its log yet.
    pub fn result(&self, guest: &Guest, status: CheckStatus) -> Result<CheckResult> {
        let mut comparison = self.run.differences.clone();
        if let Some(found) = &mut comparison {
            let lists = [
                &mut found.turned_green,
                &mut found.green_by_building,
                &mut found.already_failing,
                &mut found.newly_failing,
                &mut found.gone,
                &mut found.skipped,
                &mut found.edited,
            ];
            guest.mask_all(lists.into_iter().flatten().chain(&mut found.doubt).collect())?;
        }
        Ok(CheckResult {
            name: self.run.name.clone(),
            command: self.command.clone(),
            status,
            exit_code: self.run.exit_code,
            duration_ms: self.duration.as_millis() as u64,
            evidence_id: String::new(),
            log_path: String::new(),
            output_truncated: self.is_truncated,
            output_tail: (status != CheckStatus::Passed).then(|| tail(&self.log).into()),
            tests: self.run.report.as_ref().map(|report| report.counts),
            comparison,
        })
    }
}

/// The last lines of a log.
pub fn tail(log: &str) -> &str {
    let log = log.trim_end();
    let by_lines = log.rmatch_indices('\n').nth(TAIL_LINES - 1).map_or(0, |(end, _)| end + 1);
    &log[log.ceil_char_boundary(by_lines.max(log.len().saturating_sub(TAIL_BYTES)))..]
}
