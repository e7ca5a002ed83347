//! What a sync did, or would do.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use pcl_store::records::TaskHistory;
use pcl_store::sharing::{Change, Overruled, Received, Sealed, Setting};
use pcl_store::{Id, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::{Page, Report};
use crate::records::common::first_ids;

const MOST_CONFLICTS_NAMED: usize = 20;

#[derive(Default, Serialize, JsonSchema)]
pub struct Synced {
    pub remote: String,
    pub dry_run: bool,
    /// How many changes came in, and how many went out.
    pub received: usize,
    pub sent: usize,
    /// The goals and tasks that came in, by their numbers in this clone.
    pub created: Vec<Id>,
    pub updated: Vec<Id>,
    pub warnings: Vec<String>,
    /// In a dry run, exactly what would be sent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Outgoing>,
}

#[derive(Serialize, JsonSchema)]
pub struct Outgoing {
    /// The record's number here, which is not sent.
    pub id: Option<Id>,
    pub change: Change,
}

impl Synced {
    pub(super) fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub(super) fn add_received(
        &mut self,
        store: &Store,
        received: Received,
        faults: BTreeMap<String, usize>,
    ) -> Result<()> {
        self.received += received.changes;
        self.created.extend(received.created);
        self.updated.extend(received.updated);
        self.updated.sort();
        self.updated.dedup();
        for (fault, count) in faults {
            self.warn(format!("passed over {count} of the remote's changes: {fault}"));
        }
        for (task, status, by) in received.taken_away {
            self.warn(format!("{task} was in progress here, and {by} has made it {status} there"));
        }
        for (record, lost) in received.overruled.iter().take(MOST_CONFLICTS_NAMED) {
            let Overruled { field, by, .. } = lost;
            let read = format!("pcl {} read {record}", record.kind.noun());
            self.warn(format!(
                "two clones set the {field} of {record}; that of {by} lost, and `{read}` shows it"
            ));
        }
        if let Some(more @ 1..) = received.overruled.len().checked_sub(MOST_CONFLICTS_NAMED) {
            self.warn(format!("{more} more values lost to those of other clones"));
        }
        for (task, first) in received.cycles {
            self.warn(format!("{task} no longer waits for {first}: the merge made that a cycle"));
        }
        let mut unaccepted = Vec::new();
        for task in received.with_checks {
            if !TaskHistory::of(store, task)?.unaccepted_checks().is_empty() {
                unaccepted.push(task);
            }
        }
        if let Some(first) = unaccepted.first() {
            self.warn(format!(
                "checks came with {}, and will not run until accepted; see `pcl task read {first}`",
                first_ids(&unaccepted)
            ));
        }
        Ok(())
    }

    pub(super) fn preview(&mut self, store: &Store, changes: Vec<Sealed>) -> Result<()> {
        self.dry_run = true;
        self.sent = changes.len();
        for Sealed { change, .. } in changes {
            self.changes.push(Outgoing { id: change.record.local(store)?, change });
        }
        Ok(())
    }
}

impl Report for Synced {
    fn render(&self, page: &mut Page) {
        let Self { remote, received, sent, .. } = self;
        let changes = if *received == 1 { "change" } else { "changes" };
        let counts = format!("{received} {changes} in, {sent} out");
        if self.dry_run {
            page.line(format_args!("Would sync with {remote}: {counts}"));
        } else if received + sent == 0 {
            page.line(format_args!("Up to date with {remote}"));
        } else {
            page.line(format_args!("Synced with {remote}: {counts}"));
        }
        page.fields([("new", first_ids(&self.created)), ("updated", first_ids(&self.updated))]);
        for warning in &self.warnings {
            page.line(format_args!("note: {warning}"));
        }
        let mut previous = None;
        for Outgoing { id, change } in &self.changes {
            if previous.replace(&change.record) != Some(&change.record) {
                let number = id.map(|id| format!("{id}, as ")).unwrap_or_default();
                page.heading(format_args!("{number}{}", change.record));
            }
            for entry in &change.sets {
                let text = describe(&entry.setting, entry.replaces.is_empty());
                page.block(&text.replace('\n', "\n    "));
            }
        }
    }
}

/// Nothing for a field that never had a value.
fn describe(setting: &Setting, is_first: bool) -> String {
    let field = setting.field();
    let name = field.split(' ').next().unwrap_or_default().replace('_', " ");
    match (setting, setting.value()) {
        (Setting::WaitsFor { task, waits: true }, _) => format!("waits for {task}"),
        (Setting::WaitsFor { task, .. }, _) => format!("no longer waits for {task}"),
        (Setting::Source(source), _) => format!("imported from {}", source.name()),
        (Setting::Proof(proof), _) => {
            let bytes: usize = proof.logs.iter().map(String::len).sum();
            format!("proof: its verdict, and {bytes} bytes of logs; --json has them")
        }
        (_, Some(value)) if !(is_first && ["", "{}"].contains(&value.as_str())) => {
            format!("{name}: {value}")
        }
        _ => String::new(),
    }
}
