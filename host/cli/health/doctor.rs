//! `pcl doctor`: every check that `validate` has, and advice on the set-up.

use pcl_base::error::Result;
use pcl_base::project::Backup;
use pcl_base::threads::beside;
use pcl_store::{Store, log};

use super::finding::regrade;
use super::rules::{self, Pages};
use super::upkeep::Upkeep;
use super::validate::{all_found, plain, thorough};
use super::{Finding, Severity, Validation, log_tail};
use crate::command::{Invocation, Run};
use crate::setup::{how_to_add_checks, missing_programs};

/// Checking all of a database of this size, and its files, takes about a quarter of a second.
const LARGE_DATABASE_BYTES: u64 = 16 << 20;
const LEFT_TO_STRICT: &str = "This project is large, so unchanged files were not read again, and \
    indexes, links and leftover files were not checked. `pcl doctor --strict` does all of that.";

#[derive(Default, clap::Args)]
pub struct Doctor {
    /// Check everything however large the project is, and fail on advice too
    #[arg(long)]
    pub strict: bool,
}

/// What the checks beyond those of a plain `validate` found.
struct Examined {
    /// In the database itself.
    damage: Result<Vec<Finding>>,
    /// In the log, the records and the stored files.
    deeper: Vec<Finding>,
    events_behind: u64,
    orphans: usize,
}

impl Run for Doctor {
    type Report = Validation;

    fn run(self, invocation: &Invocation) -> Result<Validation> {
        let (mut findings, store) = plain(invocation)?;
        let Some(store) = store else { return Ok(findings.into()) };
        let size = store.project().database().metadata().map_or(0, |file| file.len());
        let is_quick = !self.strict && size > LARGE_DATABASE_BYTES;
        let Examined { damage, mut deeper, events_behind, orphans } =
            if is_quick { quickly(invocation, &store)? } else { fully(invocation, &store)? };
        findings.extend(damage.unwrap_or_else(|error| vec![error.into()]));

        // Advice is on what is not wrong with the state, but will get in the way. A probe that
        // cannot run is silent, since the checks proper report its cause.
        let advice = [
            no_checks(&store),
            read_only(&store),
            no_backup(&store),
            log_behind(events_behind),
            leftovers(orphans),
        ];
        findings.extend(advice.into_iter().flatten());
        findings.extend(checks_lacking_programs(&store));
        if self.strict {
            regrade(&mut findings, Severity::Error);
        } else {
            regrade(&mut deeper, Severity::Warning);
        }
        findings.extend(deeper);
        Ok(Validation { not_checked: is_quick.then_some(LEFT_TO_STRICT), ..findings.into() })
    }
}

fn fully(invocation: &Invocation, store: &Store) -> Result<Examined> {
    let ((deeper, events_behind), Upkeep { damage, orphans }) =
        Upkeep::during(store.project(), || thorough(invocation, store))?;
    let orphans = orphans.map_or(0, |found| found.len());
    Ok(Examined { damage, deeper, events_behind, orphans })
}

fn quickly(invocation: &Invocation, store: &Store) -> Result<Examined> {
    let project = store.project();
    let check_database = || -> Result<_> {
        let own = Store::open(project)?;
        Ok((rules::database(&own, Pages::Alone), log_tail::compare(&own)))
    };
    let check_records = || {
        let evidence = rules::changed_evidence(invocation, store);
        (store.snapshot(|| rules::strict_records(store)), evidence)
    };
    let ((records, evidence), database) = beside(check_records, check_database);
    let (damage, log) = database?;
    let events_behind = log.as_ref().map_or(0, log::Comparison::behind);
    let log = log.map(|log| Vec::from_iter(rules::log_damage(&log)));
    Ok(Examined { damage, deeper: all_found([log, records, evidence]), events_behind, orphans: 0 })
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
