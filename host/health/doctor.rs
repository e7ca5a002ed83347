//! `pcl doctor`: every check that `validate` has, and advice on the set-up.

use super::validate::{plain, thorough};
use super::{Finding, Severity, Validation, orphans, rules};
use crate::command::{Invocation, Run};
use crate::error::Result;
use crate::setup::how_to_add_checks;
use crate::store::Store;
use crate::threads::beside;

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
        let project = store.project();
        let ((mut deeper, behind), apart) = beside(
            || thorough(invocation, &store),
            || Store::open(project).map(|own| (rules::database(&own), leftovers(&own))),
        );
        let (damage, leftovers) = apart?;
        findings.extend(damage.unwrap_or_else(|error| vec![error.into()]));
        // Advice is on what is not wrong with the state, but will get in the way. A probe that
        // cannot run is silent, since the checks proper report its cause.
        let advice = [no_checks(&store), read_only(&store), log_behind(behind), leftovers];
        findings.extend(advice.into_iter().flatten());
        if self.strict {
            findings.iter_mut().for_each(|finding| finding.severity = Severity::Error);
        } else {
            deeper.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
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

fn read_only(store: &Store) -> Option<Finding> {
    let Finding { message, hint, .. } = store.require_writable().err()?.into();
    Some(Finding { hint, ..Finding::warning("state_read_only", message) })
}

fn log_behind(behind: u64) -> Option<Finding> {
    (behind > 0).then(|| {
        Finding::warning("event_log_behind", format!("events not yet in events.jsonl: {behind}"))
            .hint("the next write adds them, as does `pcl audit flush`")
    })
}

fn leftovers(store: &Store) -> Option<Finding> {
    let count = orphans::find(store).ok()?.len();
    (count > 0).then(|| {
        Finding::warning("orphaned_files", format!("files left by interrupted commands: {count}"))
            .hint("run `pcl audit repair --apply` to set them aside")
    })
}
