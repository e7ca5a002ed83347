//! `pcl audit`: finds damage, and mends the kinds that the database can make good.

use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_base::files;
use pcl_base::project::Recovery;
use pcl_store::event::Subject;
use pcl_store::{EventType, Store, log};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::upkeep::Upkeep;
use super::{Finding, orphans, rules};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

/// The Python tool's exit status for anomalies.
const ANOMALIES_FOUND: u8 = 6;

#[derive(Default, clap::Args)]
pub struct Check {}

#[derive(Default, clap::Args)]
pub struct Flush {}

#[derive(Default, clap::Args)]
pub struct Repair {
    /// Carry the repair out; without this it is only shown
    #[arg(long)]
    pub apply: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Audit {
    pub contract_version: &'static str,
    /// `clean` or `issues_found`.
    pub status: &'static str,
    pub anomalies: Anomalies,
    pub counts: Counts,
}

#[derive(Serialize, JsonSchema)]
pub struct Anomalies {
    /// What `audit repair` mends.
    pub repairable: Vec<Finding>,
    pub human_review: Vec<Finding>,
}

#[derive(Serialize, JsonSchema)]
pub struct Counts {
    pub anomalies: usize,
    pub db_events: u64,
    /// Lines of the log that match the database, up to the first that does not.
    pub jsonl_events: u64,
    /// Events that a sound log has yet to get. These are no anomaly.
    pub events_behind: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Repaired {
    pub contract_version: &'static str,
    pub applied: bool,
    pub dry_run: bool,
    pub before: Audit,
    /// The folder that holds what was replaced or set aside.
    pub backup: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Flushed {
    /// How many events were appended.
    pub delivered: u64,
}

impl Run for Check {
    type Report = Audit;

    fn run(self, invocation: &Invocation) -> Result<Audit> {
        audit(invocation, &Store::open(&invocation.project()?)?)
    }
}

impl Run for Flush {
    type Report = Flushed;

    fn run(self, invocation: &Invocation) -> Result<Flushed> {
        let store = Store::open(&invocation.project()?)?;
        Ok(Flushed { delivered: log::catch_up(&store, invocation.now)? })
    }
}

impl Run for Repair {
    type Report = Repaired;

    fn run(self, invocation: &Invocation) -> Result<Repaired> {
        let store = Store::open(&invocation.project()?)?;
        let before = audit(invocation, &store)?;
        let mut backup = None;
        if self.apply && before.anomalies.repairable.is_empty() {
            log::catch_up(&store, invocation.now)?;
        } else if self.apply {
            backup = Some(repair(&store, invocation.now)?);
        }
        let (applied, dry_run) = (self.apply, !self.apply);
        Ok(Repaired { contract_version: "audit-repair/v1", applied, dry_run, before, backup })
    }
}

fn audit(invocation: &Invocation, store: &Store) -> Result<Audit> {
    let ((log, losses), upkeep) = Upkeep::during(store.project(), || {
        (log::compare(store), rules::evidence(invocation, store, rules::Wanted::Losses))
    })?;
    let (log, losses) = (log?, losses?);
    let orphans = upkeep.orphans?.into_iter().map(|path| {
        let path = files::with_slashes(&path);
        Finding::warning("orphaned_file", format!("{path} belongs to no evidence")).path(path)
    });
    let repairable: Vec<Finding> = rules::log_damage(&log).into_iter().chain(orphans).collect();
    let mut human_review = upkeep.damage?;
    human_review.extend(rules::references(store)?);
    human_review.extend(losses);
    let counts = Counts {
        anomalies: repairable.len() + human_review.len(),
        db_events: log.events,
        jsonl_events: log.matching_lines,
        events_behind: log.behind(),
    };
    Ok(Audit {
        contract_version: "audit-check/v1",
        status: if counts.anomalies == 0 { "clean" } else { "issues_found" },
        anomalies: Anomalies { repairable, human_review },
        counts,
    })
}

/// Returns the folder that keeps the old files.
fn repair(store: &Store, now: Now) -> Result<String> {
    let recovery = Recovery::new(store.project(), now)?;
    let is_log_damaged = log::compare(store)?.damage.is_some();
    if is_log_damaged {
        log::rebuild(store, now, &recovery)?;
    }
    // Under the write lock no command is between writing a file and committing its row.
    store.write(now, |tx| {
        let orphans = orphans::find(tx)?;
        for orphan in &orphans {
            tx.adopt(&files::with_slashes(&recovery.move_in(orphan)?));
        }
        let payload =
            json!({"backup": recovery.name(), "log_rebuilt": is_log_damaged, "orphans": orphans.len()});
        tx.event(EventType::AuditRepaired, Subject::Audit, &payload)
    })?;
    Ok(recovery.name().into())
}

impl Audit {
    fn list(&self, page: &mut Page, repairable_title: &str) {
        let Anomalies { repairable, human_review } = &self.anomalies;
        if !repairable.is_empty() {
            page.heading(repairable_title);
            for finding in repairable {
                page.line(&finding.message);
            }
        }
        if !human_review.is_empty() {
            page.heading("Needs a person");
            for finding in human_review {
                finding.render(page);
            }
        }
        if self.counts.anomalies == 0 {
            page.line(format_args!("No damage among {} events.", self.counts.db_events));
        }
    }
}

impl Report for Audit {
    fn render(&self, page: &mut Page) {
        self.list(page, "Mended by `pcl audit repair --apply`");
        if self.counts.events_behind > 0 {
            page.line("The log is behind; the next write or `pcl audit flush` catches it up.");
        }
    }

    fn exit_status(&self) -> u8 {
        if self.counts.anomalies == 0 { 0 } else { ANOMALIES_FOUND }
    }
}

impl Report for Repaired {
    fn render(&self, page: &mut Page) {
        self.before.list(page, if self.applied { "Mended" } else { "To mend, with --apply" });
        if let Some(backup) = &self.backup {
            page.line(format_args!("The old files are kept in {backup}"));
        }
    }

    fn exit_status(&self) -> u8 {
        let is_left = self.applied && !self.before.anomalies.human_review.is_empty();
        if is_left { ANOMALIES_FOUND } else { 0 }
    }
}

impl Report for Flushed {
    fn render(&self, page: &mut Page) {
        page.line(format_args!("Events appended to the log: {}", self.delivered));
    }
}
