//! Whether a branch has a task's change, however it got there.
//!
//! A squash or a rebase keeps no commit id, and other people's edits to the same file keep no
//! digest. What does survive is the lines that were added and removed. A file's line sum adds up a
//! hash of each line, so the same edit changes it by the same amount wherever it is made, and in
//! however many commits.

use std::collections::BTreeSet;

use super::role::{Role, role};
use crate::wit::proof::{FileVersion, TracedFile};

const LINE_SUM_MASK: u64 = (1 << 48) - 1;

#[derive(PartialEq)]
enum Arrival {
    Never,
    Landed,
    Reverted,
}

pub fn has_landed(files: &[TracedFile]) -> bool {
    let mut any_stays = false;
    for file in files {
        match arrival(file) {
            Arrival::Never if may_stay_uncommitted(file) => {}
            Arrival::Never => return false,
            Arrival::Landed => any_stays = true,
            // Later work may undo one file of a change. Only undoing them all takes it back.
            Arrival::Reverted => {}
        }
    }
    any_stays
}

/// Notes and data that lay about in the worktree are no part of the work.
fn may_stay_uncommitted(file: &TracedFile) -> bool {
    file.was_untracked && matches!(role(&file.path), Role::Prose | Role::Data)
}

fn arrival(file: &TracedFile) -> Arrival {
    let mut versions = file.versions.as_slice();
    let mut edit = None;
    if let Some((at_base, checked)) = file.line_sums {
        let base = versions.iter().position(|version| version.line_sum == at_base);
        versions = &versions[base.unwrap_or(0)..];
        // An edit that only reorders lines adds up to nothing, and would match any commit.
        edit = Some(difference(at_base, checked)).filter(|edit| *edit != 0);
    }

    let mut arrival = Arrival::Never;
    let mut earlier_sums = BTreeSet::new();
    for pair in versions.windows(2) {
        let [before, FileVersion { line_sum, is_as_checked }] = [pair[0], pair[1]];
        earlier_sums.insert(before.line_sum);
        let completes = |edit| earlier_sums.contains(&difference(edit, line_sum));
        if is_as_checked || edit.is_some_and(completes) {
            arrival = Arrival::Landed;
        } else if arrival == Arrival::Landed && edit == Some(difference(line_sum, before.line_sum))
        {
            arrival = Arrival::Reverted;
        }
    }
    arrival
}

fn difference(from: u64, to: u64) -> u64 {
    to.wrapping_sub(from) & LINE_SUM_MASK
}
