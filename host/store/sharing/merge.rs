//! What the changes of one record come to. The order in which they arrived plays no part.
//!
//! A value stands until a change says that it replaces it. Where several stand, their authors did
//! not know of each other, and the same one wins everywhere.

use std::collections::{BTreeMap, BTreeSet};

use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Change, Entry, Sealed, Setting, SharedId, tables};
use crate::records::{GoalStatus, TaskStatus};
use crate::{Id, Store};

/// One value for one field.
#[derive(Clone, Copy)]
pub(super) struct Version<'a> {
    pub id: &'a str,
    pub change: &'a Change,
    pub entry: &'a Entry,
}

/// Every version of each field of a record.
pub(super) struct Versions<'a>(BTreeMap<String, Vec<Version<'a>>>);

/// A value that lost to one that was set at the same time in another clone.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Overruled {
    pub at: String,
    pub field: String,
    pub value: String,
    pub by: String,
}

impl<'a> Versions<'a> {
    pub fn of(changes: &'a [Sealed]) -> Self {
        let mut fields = BTreeMap::<String, Vec<Version>>::new();
        for Sealed { id, change, .. } in changes {
            for entry in &change.sets {
                fields.entry(entry.setting.field()).or_default().push(Version {
                    id,
                    change,
                    entry,
                });
            }
        }
        Self(fields)
    }

    /// The versions of a field that nothing has replaced.
    pub fn standing(&self, field: &str) -> Vec<Version<'a>> {
        let versions = self.0.get(field).map_or(&[][..], Vec::as_slice);
        let replaced: BTreeSet<&str> =
            versions.iter().flat_map(|it| &it.entry.replaces).map(String::as_str).collect();
        versions.iter().copied().filter(|version| !replaced.contains(version.id)).collect()
    }

    pub fn winners(&self) -> BTreeMap<&str, Version<'a>> {
        let mut winners = BTreeMap::new();
        for field in self.0.keys() {
            if let Some(winner) = best(&self.standing(field)) {
                winners.insert(field.as_str(), winner);
            }
        }
        winners
    }

    /// The losers of today's contests, and of those that a later edit has ended.
    pub fn overruled(&self) -> BTreeSet<Overruled> {
        let mut overruled = BTreeSet::new();
        for (field, versions) in self.0.iter().filter(|(_, versions)| versions.len() > 1) {
            for Version { change, entry, .. } in losers(versions, self.standing(field)) {
                if is_worth_showing(change, &entry.setting)
                    && let Some(value) = entry.setting.value()
                {
                    let (at, by) = (change.at.clone(), change.by.clone());
                    overruled.insert(Overruled { at, field: field.clone(), value, by });
                }
            }
        }
        overruled
    }
}

/// The versions of one field that stood beside a better one with another value.
fn losers<'a>(versions: &[Version<'a>], standing: Vec<Version<'a>>) -> Vec<Version<'a>> {
    let by_id: BTreeMap<&str, Version> = versions.iter().map(|it| (it.id, *it)).collect();
    let mut contests = vec![standing];
    for version in versions {
        let replaced = version.entry.replaces.iter();
        contests.push(replaced.filter_map(|id| by_id.get(id.as_str()).copied()).collect());
    }
    // Values may be long, so no two are compared twice.
    let mut pairs = BTreeSet::new();
    for contest in contests {
        let Some(winner) = best(&contest) else { continue };
        pairs.extend(contest.iter().filter(|it| it.id != winner.id).map(|it| (it.id, winner.id)));
    }
    let value = |id: &str| by_id[id].entry.setting.value();
    pairs.retain(|(loser, winner)| value(loser) != value(winner));
    let ids: BTreeSet<&str> = pairs.into_iter().map(|(loser, _)| loser).collect();
    ids.into_iter().map(|id| by_id[id]).collect()
}

impl Overruled {
    /// Oldest first.
    pub fn of(store: &Store, record: Id) -> Result<Vec<Self>> {
        let Some(id) = SharedId::of(store, record)? else { return Ok(Vec::new()) };
        Ok(Versions::of(&tables::changes_of(store, &id)?).overruled().into_iter().collect())
    }
}

/// Clones that import the same item each send its defaults and notes, which nobody misses.
fn is_worth_showing(change: &Change, setting: &Setting) -> bool {
    match setting {
        Setting::Title(_) | Setting::Description(_) => true,
        Setting::Note(_) => false,
        _ => !change.is_unedited,
    }
}

fn best<'a>(versions: &[Version<'a>]) -> Option<Version<'a>> {
    let rank = |it: &Version<'a>| (it.progress(), !it.change.is_unedited, &it.change.at, it.id);
    versions.iter().copied().max_by_key(rank)
}

impl Version<'_> {
    /// Work that has gone further wins, so that an old edit never puts it back in the queue.
    fn progress(&self) -> u8 {
        match &self.entry.setting {
            // The owner goes with the status that it was set with.
            Setting::Owner(_) => {
                self.change.sets.iter().map(|it| progress(&it.setting)).max().unwrap_or(0)
            }
            setting => progress(setting),
        }
    }
}

fn progress(setting: &Setting) -> u8 {
    match setting {
        Setting::Status { status, without_proof, claim } => match status {
            TaskStatus::Todo | TaskStatus::Ready => 0,
            TaskStatus::Blocked => 1,
            TaskStatus::InProgress if claim.as_ref().is_none_or(|it| it.token.is_none()) => 2,
            TaskStatus::InProgress => 3,
            TaskStatus::Cancelled | TaskStatus::Waived => 4,
            TaskStatus::Done if *without_proof => 5,
            TaskStatus::Done => 6,
        },
        Setting::GoalStatus { status: GoalStatus::Closed, .. } => 2,
        Setting::GoalStatus { status: GoalStatus::Cancelled, .. } => 1,
        Setting::Proof(proof) => u8::from(proof.passed),
        _ => 0,
    }
}
