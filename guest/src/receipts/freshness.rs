//! Whether a receipt's files are still as it saw them.

use std::collections::BTreeMap;

use crate::wit::receipts::{
    Candidate, Change, FileChange, ObservedFile, Receipt, SnapshotConsistency, StoredReceipt,
};
use crate::wording::listed;

#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    Same,
    Changed(Change),
    /// The file was not looked at, or the receipt has no digest to compare with.
    Unknown,
}

/// The state of each candidate, in the receipt's order.
pub fn freshness(stored: &StoredReceipt, receipt: &Receipt) -> Vec<Freshness> {
    let mut observed = BTreeMap::new();
    for file in &stored.files {
        observed.insert(&file.path, file);
    }
    let mut states = Vec::new();
    for candidate in &receipt.included_candidate_context {
        states.push(match observed.get(&candidate.path) {
            Some(file) => compare(candidate, file),
            None => Freshness::Unknown,
        });
    }
    states
}

fn compare(candidate: &Candidate, file: &ObservedFile) -> Freshness {
    let Some(recorded_digest) = &candidate.sha256 else { return Freshness::Unknown };
    let consistency = candidate.snapshot_consistency.unwrap_or(SnapshotConsistency::Fresh);
    let Some(digest) = &file.sha256 else {
        return match consistency {
            SnapshotConsistency::MissingFromWorktree => Freshness::Unknown,
            _ => Freshness::Changed(Change::Missing),
        };
    };
    let is_equal = digest == recorded_digest;
    match consistency {
        SnapshotConsistency::Fresh if is_equal => Freshness::Same,
        SnapshotConsistency::Fresh => Freshness::Changed(Change::Modified),
        // The Python tool records its index's digest even when the file differs from it.
        // So a file that has that digest now has changed since.
        _ if is_equal => Freshness::Changed(Change::Modified),
        _ => Freshness::Unknown,
    }
}

pub fn changes(stored: &StoredReceipt, receipt: &Receipt) -> Vec<FileChange> {
    let states = freshness(stored, receipt);
    let mut changes = Vec::new();
    for (candidate, state) in receipt.included_candidate_context.iter().zip(states) {
        if let Freshness::Changed(change) = state {
            changes.push(FileChange { path: candidate.path.clone(), change });
        }
    }
    changes
}

pub fn warning(changes: &[FileChange]) -> Option<String> {
    if changes.is_empty() {
        return None;
    }
    let mut names = Vec::new();
    for file in changes {
        names.push(match file.change {
            Change::Modified => file.path.clone(),
            Change::Missing => format!("{} (gone)", file.path),
        });
    }
    Some(format!("Changed since the receipt: {}.", listed(&names)))
}
