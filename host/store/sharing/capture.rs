//! Finds what has changed in this clone since the last sync.
//!
//! The events since then say which records to look at, so the cost does not grow with the history.

use std::collections::BTreeSet;

use pcl_base::error::Result;

use super::change::{PROOF_FIELD, WAITS_FOR};
use super::merge::Versions;
use super::state::{self, State};
use super::{Change, Entry, Sealed, Setting, SharedId, SharedProof, tables};
use crate::event::{self, Event, TaskClaimed};
use crate::records::{ProofRecorded, Task, TaskStatus};
use crate::{EventType, Id, Kind, Record, Store, Transaction};

/// In `metadata`: the last event that has been looked at.
const CAPTURED_KEY: &str = "pcl_sharing_captured";

/// A change that has yet to be masked, signed with a name, and stored.
pub struct Draft {
    pub record: Id,
    pub change: Change,
    /// The packet that is to be read into the change's one, empty, proof.
    pub proof: Option<Id>,
}

/// The caller must [`keep`](super::keep) them in this transaction: they are not found twice.
pub fn drafts(tx: &Transaction) -> Result<Vec<Draft>> {
    let mut drafts = Vec::new();
    for record in touched_records(tx)? {
        if let Some(state) = State::read(tx, record)? {
            drafts.extend(drafts_of(tx, record, state)?);
        }
    }
    mark_captured(tx)?;
    Ok(drafts)
}

pub(super) fn mark_captured(tx: &Transaction) -> Result<()> {
    tables::set_metadata(tx, CAPTURED_KEY, &event::newest_id(tx)?.unwrap_or_default())
}

fn touched_records(store: &Store) -> Result<BTreeSet<Id>> {
    let captured = tables::metadata(store, CAPTURED_KEY)?;
    let sql = "SELECT rowid FROM events WHERE id = ?";
    let Some(position) = store.first(sql, [captured], |row| row.get::<_, i64>(0))? else {
        let sql = "SELECT id FROM goals UNION ALL SELECT id FROM tasks";
        return Ok(store.all(sql, [], |row| row.get(0))?.into_iter().collect());
    };
    let mut records = BTreeSet::new();
    for event in Event::select(store, "events WHERE rowid > ?", [position])? {
        if event.is(EventType::CompletionProofRecorded) {
            records.extend(event.payload::<ProofRecorded>().map(|proof| proof.task_id));
        }
        records.extend(event.record().filter(|id| matches!(id.kind, Kind::Goal | Kind::Task)));
    }
    Ok(records)
}

fn drafts_of(tx: &Transaction, record: Id, state: State) -> Result<Vec<Draft>> {
    let shared = state::shared_digests(tx, record)?;
    if shared == state.digests {
        return Ok(Vec::new());
    }
    let id = SharedId::assign(tx, record)?;
    state::save_digests(tx, record, &state.digests)?;
    let changes = tables::changes_of(tx, &id)?;
    let versions = Versions::of(&changes);
    let is_changed = |field: &str| shared.get(field) != state.digests.get(field);
    let draft = |sets: Vec<Entry>, proof| {
        let change = Change {
            record: id.clone(),
            at: state.updated_at.clone(),
            by: String::new(),
            is_unedited: changes.is_empty() && state.is_unedited,
            sets,
        };
        Draft { record, change, proof }
    };

    // Notes and proof travel by themselves, so that one which is too large holds up nothing else.
    let (mut fields, mut drafts) = (Vec::new(), Vec::new());
    for setting in state.settings.iter().filter(|setting| is_changed(&setting.field())) {
        let entry = replacing(&versions, setting.clone());
        match setting {
            // These are never edited, so one that is shared already needs no new version.
            Setting::Note(_) | Setting::Check(_) if !entry.replaces.is_empty() => {}
            Setting::Note(_) => drafts.push(draft(vec![entry], None)),
            _ => fields.push(entry),
        }
    }
    for field in shared.keys().filter(|field| !state.digests.contains_key(*field)) {
        if let Some(Ok(task)) = field.strip_prefix(WAITS_FOR).map(|it| it.to_owned().try_into()) {
            fields.push(replacing(&versions, Setting::WaitsFor { task, waits: false }));
        }
    }
    if !fields.is_empty() {
        drafts.insert(0, draft(fields, None));
    }
    if state.proof.is_some() && is_changed(PROOF_FIELD) {
        let empty = Setting::Proof(SharedProof::default());
        drafts.push(draft(vec![replacing(&versions, empty)], state.proof));
    }
    Ok(drafts)
}

fn replacing(versions: &Versions, setting: Setting) -> Entry {
    let replaces = versions.standing(&setting.field()).iter().map(|it| it.id.into()).collect();
    Entry { setting, replaces }
}

/// The change that would give `task` to `owner`. It counts only once a remote has taken it.
pub fn draft_claim(tx: &Transaction, task: &Task, owner: &str) -> Result<Draft> {
    let id = SharedId::assign(tx, task.id)?;
    let changes = tables::changes_of(tx, &id)?;
    let versions = Versions::of(&changes);
    // Without the token, two clones could write the same commit, and git would accept both.
    let claim = Some(TaskClaimed {
        owner: owner.into(),
        previous_owner: task.owner.clone(),
        token: Some(event::random_id("CL")?),
    });
    let status = Setting::Status { status: TaskStatus::InProgress, without_proof: false, claim };
    let owner = Setting::Owner(Some(owner.into()));
    let sets = vec![replacing(&versions, status), replacing(&versions, owner)];
    let change = Change { record: id, at: tx.time(), by: String::new(), is_unedited: false, sets };
    Ok(Draft { record: task.id, change, proof: None })
}

/// Makes a claim here that a remote has taken. `begin` runs just before the task's status changes.
///
/// Returns `None` if another command in this clone has taken or ended the task meanwhile.
pub fn adopt_claim(
    tx: &Transaction,
    task: Id,
    owner: &str,
    claim: &Sealed,
    begin: impl FnOnce(&Task) -> Result<()>,
) -> Result<Option<Task>> {
    tables::keep(tx, claim)?;
    let mut task = Task::get(tx, task)?;
    let mut shared = state::shared_digests(tx, task.id)?;
    let fields = claim.change.sets.iter().map(|entry| entry.setting.field());
    if !task.status.is_queued() {
        // The next sync then sends what this clone has in the claim's place.
        for field in fields {
            shared.remove(&field);
        }
        state::save_digests(tx, task.id, &shared)?;
        return Ok(None);
    }

    begin(&task)?;
    let token = claim.change.sets.iter().find_map(|entry| match &entry.setting {
        Setting::Status { claim, .. } => claim.as_ref()?.token.clone(),
        _ => None,
    });
    task.claim_with_token(tx, owner, token)?;
    let mut now = State::read(tx, task.id)?.unwrap_or_default().digests;
    for field in fields {
        shared.extend(now.remove_entry(&field));
    }
    state::save_digests(tx, task.id, &shared)?;
    Ok(Some(task))
}
