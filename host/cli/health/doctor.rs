//! `pcl doctor`: every check that `validate` has, and advice on the set-up.

use pcl_base::error::Result;
use pcl_base::project::Backup;
use pcl_store::Store;

use super::finding::regrade;
use super::upkeep::Upkeep;
use super::validate::{plain, thorough};
use super::{Finding, Severity, Validation};
use crate::command::{Invocation, Run};
use crate::setup::{how_to_add_checks, missing_programs};

#[derive(Default, clap::Args)]
pub struct Doctor {
    /// Fail on what `validate --strict` fails on, and on advice
    #[arg(long)]
    pub strict: bool,
}

impl Run for Doctor {
    type Report = Validation;

    fn run(self, invocation: &Invocation) -> Result<Validation> {
        let (mut findings, store) = plain(invocation)?;
        let Some(store) = store else { return Ok(findings.into()) };
        let ((mut deeper, behind), Upkeep { damage, orphans }) =
            Upkeep::during(store.project(), || thorough(invocation, &store))?;
        findings.extend(damage.unwrap_or_else(|error| vec![error.into()]));
        // Advice is on what is not wrong with the state, but will get in the way. A probe that
        // cannot run is silent, since the checks proper report its cause.
        let leftovers = orphans.ok().and_then(|found| leftovers(found.len()));
        let advice = [
            no_checks(&store),
            read_only(&store),
            no_backup(&store),
            log_behind(behind),
            leftovers,
        ];
        findings.extend(advice.into_iter().flatten());
        findings.extend(checks_lacking_programs(&store));
        if self.strict {
            regrade(&mut findings, Severity::Error);
        } else {
            regrade(&mut deeper, Severity::Warning);
        }
        findings.extend(deeper);
        Ok(findings.into())
    }
}

fn no_checks(store: &Store) -> Option<Finding> {
    store.project().config().ok()?.checks().ok()?.is_empty().then(|| {
        Finding::warning("checks_not_configured", "`pcl finish` has no check to run")
            .hint(how_to_add_checks(store))
    })
}

fn checks_lacking_programs(store: &Store) -> Vec<Finding> {
    let Ok(config) = store.project().config() else { return vec![] };
    let missing = missing_programs(&store.project().tree, &config.checks().unwrap_or_default());
    let findings = missing
        .iter()
        .map(|it| Finding::warning("check_program_missing", it.to_string()).hint(it.hint()));
    findings.collect()
}

fn read_only(store: &Store) -> Option<Finding> {
    let Finding { message, hint, .. } = store.require_writable().err()?.into();
    Some(Finding { hint, ..Finding::warning("state_read_only", message) })
}

fn no_backup(store: &Store) -> Option<Finding> {
    if Backup::of(store.project())?.is_current() {
        return None;
    }
    let finding = Finding::warning(
        "state_not_backed_up",
        "`git clean -x` would delete .project-loop/ for good",
    );
    Some(finding.hint(
        "run any pcl command where the git directory is writable and on the same file system",
    ))
}

fn log_behind(behind: u64) -> Option<Finding> {
    (behind > 0).then(|| {
        Finding::warning("event_log_behind", format!("events not yet in events.jsonl: {behind}"))
            .hint("the next write adds them, as does `pcl audit flush`")
    })
}

fn leftovers(count: usize) -> Option<Finding> {
    (count > 0).then(|| {
        Finding::warning("orphaned_files", format!("files left by interrupted commands: {count}"))
            .hint("run `pcl audit repair --apply` to set them aside")
    })
}
