//! Runs the checks once, and has the component judge each task by them.

use std::collections::BTreeMap;
use std::time::Duration;

use pcl_base::error::{Error, Result};
use pcl_base::git;
use pcl_base::project::Project;
use pcl_component::wit::proof::{EarlierProof, VerdictRequest};
use pcl_store::records::{Blockers, Decision, Task, TaskHistory};
use pcl_store::{Evidence, Store};

use super::candidate::{Candidate, Purpose};
use super::record::{self, Judged};
use super::report::{Attempted, PlannedCheck, Preview, Request};
use super::{Finish, survey};
use crate::command::Invocation;
use crate::evidence;
use crate::proof::checking::{self, Check, Checked, DEFAULT_OUTPUT_BYTES, Logged, Plan};
use crate::proof::packet::{ChangedFile, Findings, Packet, Repository};
use crate::proof::tree::Tree;
use crate::proof::{changes, runner, worktree};
use crate::setup::how_to_add_checks;

pub struct Attempt {
    /// One whose change is to be judged, or any number whose proof is to be renewed.
    candidates: Vec<Candidate>,
    plan: Plan,
    head: Option<String>,
}

impl Attempt {
    pub fn prepare(
        finish: &Finish,
        invocation: &Invocation,
        store: &Store,
        mut tasks: Vec<Task>,
    ) -> Result<Self> {
        let project = store.project();
        let config = project.config()?;
        config.checks()?;
        let (candidates, head) = if tasks.len() == 1 && !finish.landed {
            let (candidate, head) = Candidate::single(finish, invocation, store, tasks.remove(0))?;
            (vec![candidate], head)
        } else if finish.base.is_some() || !finish.own_checks.commands.is_empty() {
            return Err(Error::invalid_input("--base and --check are for one task")
                .hint("finish that task by itself"));
        } else {
            (Candidate::several(invocation, store, tasks)?, git::resolve(&project.tree, "HEAD"))
        };

        if let Purpose::Renew(..) = &candidates[0].purpose {
            let head = head.as_deref().ok_or_else(|| {
                Error::invalid_input("proof is renewed on a commit, and none is checked out")
                    .hint("check out the branch that has the work")
            })?;
            survey::require_nothing_weakened(&invocation.guest, project, head)?;
        }

        let mut checks: Vec<Check> = Vec::new();
        for check in candidates.iter().flat_map(|candidate| &candidate.checks.checks) {
            if !checks.contains(check) {
                checks.push(check.clone());
            }
        }
        if checks.is_empty() {
            return Err(Error::usage("finish_checks_not_configured", "there is no check to run")
                .hint(how_to_add_checks(store)));
        }
        let configured = config.finish.timeout_seconds.get();
        let seconds = finish.timeout.unwrap_or(configured);
        let plan = Plan {
            checks,
            base: match &candidates[0].purpose {
                Purpose::Judge(bases) => bases.judged.clone(),
                Purpose::Renew(..) => None,
            },
            time_limit: Duration::from_secs(seconds.into()),
            base_time_limit: Duration::from_secs(seconds.max(configured).into()),
            output_bytes: finish.max_output_bytes.map_or(DEFAULT_OUTPUT_BYTES, |it| it as usize),
            may_cache: true,
        };
        Ok(Self { candidates, plan, head })
    }

    pub fn preview(mut self, invocation: &Invocation, store: &Store) -> Result<Preview> {
        let (guest, project, no_byproducts) = (&invocation.guest, store.project(), BTreeMap::new());
        let tree = Tree::read(guest, project)?;
        let mut first = self.candidates.remove(0);
        let changes = match &first.purpose {
            Purpose::Judge(bases) => {
                changes::since(guest, project, &tree, bases.listed.as_deref(), &no_byproducts)?
            }
            Purpose::Renew(_, packet) => packet.findings.changes.clone(),
        };
        let mut check_plan = Vec::new();
        for Check { name, command, .. } in &self.plan.checks {
            check_plan
                .push(PlannedCheck { config_key: name.clone(), command: guest.mask(command)? });
        }
        first.task.title = guest.mask(&first.task.title)?;
        Ok(Preview {
            changes,
            repository: self.repository(project, &first, tree.sha256(&no_byproducts)),
            timeout_seconds: self.plan.time_limit.as_secs(),
            other_tasks: self.candidates.iter().map(|other| other.task.id).collect(),
            request: Request::of(first.task, check_plan, true),
        })
    }

    pub fn carry_out(mut self, invocation: &Invocation, store: &Store) -> Result<Attempted> {
        let project = store.project();
        // Fails now, not after the checks, if their result could not be recorded.
        store.require_writable()?;
        store.require_links()?;
        let commands: Vec<String> = self.plan.checks.iter().map(|it| it.command.clone()).collect();
        let (guest, base) = (&*invocation.guest, self.plan.base.as_deref());
        let is_renewal = matches!(self.candidates[0].purpose, Purpose::Renew(..));
        let mut untouched = vec![];
        // This comes ahead of the checks, so that what they leave behind does not drive the ranking.
        let rank = || {
            if !is_renewal {
                untouched = survey::untouched(invocation, project, base);
            }
        };
        let survey = |changes: &[ChangedFile]| {
            survey::survey(guest, project, base.unwrap_or_default(), changes, &commands)
        };
        let checked = self.plan.carry_out(guest, project, rank, survey)?;

        let tree_sha256 = checked.tree.sha256(&checked.byproducts);
        let mut judged = Vec::new();
        for candidate in std::mem::take(&mut self.candidates) {
            let repository = self.repository(project, &candidate, tree_sha256.clone());
            judged.push(self.judge(invocation, store, &checked, candidate, repository)?);
        }
        if !is_renewal {
            judged[0].findings.untouched_likely_impacted = untouched;
        }
        runner::require_no_interrupt()?;
        let mut attempted =
            store.write(invocation.now, |tx| record::record(tx, &checked, judged))?;
        guest.mask_all(vec![&mut attempted.request.target.intent])?;
        Ok(attempted)
    }

    fn judge(
        &self,
        invocation: &Invocation,
        store: &Store,
        checked: &Checked,
        candidate: Candidate,
        repository: Repository,
    ) -> Result<Judged> {
        let (guest, project) = (&invocation.guest, store.project());
        let Candidate { task, work, checks, purpose } = candidate;
        let place_in_plan = |check| self.plan.checks.iter().position(|planned| planned == check);
        let positions: Vec<usize> = checks.checks.iter().filter_map(place_in_plan).collect();
        let logged: Vec<&Logged> = positions.iter().map(|at| &checked.checks[*at]).collect();

        let decisions = Decision::open_for(store, task.id)?;
        let dependencies = Blockers::of(store, task.id)?.dependencies;
        let mut request = VerdictRequest {
            evidence: evidence::assess(invocation, store, &Evidence::supporting(store, task.id)?)?,
            open_decisions: decisions.iter().map(|decision| decision.id.to_string()).collect(),
            unmet_dependencies: dependencies.iter().map(ToString::to_string).collect(),
            unaccepted_checks: Some(TaskHistory::of(store, task.id)?.unaccepted_checks()),
            lost_checks: Some(checks.lost),
            ..checked.request(&logged)
        };
        match &purpose {
            Purpose::Judge(bases) => {
                request.chosen_base = bases.chosen.clone();
                request.has_no_base = Some(bases.judged.is_none());
            }
            Purpose::Renew(_, packet) => request.renews = Some(earlier_proof(packet)),
        }
        let verdict = checking::judge(guest, &request)?;
        let results = logged.iter().zip(verdict.statuses);
        let mut findings = Findings {
            repository,
            checks: results.map(|(it, status)| it.result(guest, status)).collect::<Result<_>>()?,
            obstacles: verdict.obstacles,
            risks: verdict.risks,
            findings: verdict.findings,
            tests: checked.survey.tests.clone(),
            expectations: checked.survey.expectations.clone(),
            renews: None,
            changes: vec![],
            untouched_likely_impacted: vec![],
        };
        let work = match purpose {
            Purpose::Judge(bases) if bases.listed == bases.judged => {
                findings.changes = checked.changes.clone();
                Some(work)
            }
            Purpose::Judge(bases) => {
                let (tree, listed) = (&checked.tree, bases.listed.as_deref());
                findings.changes =
                    changes::since(guest, project, tree, listed, &checked.byproducts)?;
                changes::examine(project, tree, listed.unwrap_or_default(), &mut findings.changes)?;
                Some(work)
            }
            Purpose::Renew(id, packet) => {
                findings.carry_over(id.to_string(), packet.findings);
                None
            }
        };
        Ok(Judged { task: task.id, work, outcome: verdict.outcome, findings, positions })
    }

    fn repository(
        &self,
        project: &Project,
        candidate: &Candidate,
        tree_sha256: String,
    ) -> Repository {
        let head_revision = self.head.clone();
        match &candidate.purpose {
            Purpose::Judge(bases) => Repository {
                base_revision: bases.listed.clone(),
                head_revision,
                tree_sha256,
                worktree: Some(worktree::name(project)),
                branch: worktree::branch(&project.tree),
            },
            Purpose::Renew(_, packet) => {
                Repository { head_revision, tree_sha256, ..packet.findings.repository.clone() }
            }
        }
    }
}

fn earlier_proof(packet: &Packet) -> EarlierProof {
    let risks = packet.findings.risks.clone();
    let mut earlier = EarlierProof { risks, already_failing: vec![], turned_green: vec![] };
    for comparison in packet.comparisons() {
        earlier.already_failing.extend_from_slice(&comparison.already_failing);
        earlier.turned_green.extend_from_slice(&comparison.turned_green);
        earlier.turned_green.extend_from_slice(&comparison.green_by_building);
    }
    earlier
}
