//! A goal or task as this clone has it now, in the fields that are shared.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use pcl_base::files;
use serde::Serialize;
use serde_json::{Value, json};

use super::change::{PROOF_FIELD, stored_time};
use super::{Setting, SharedId};
use crate::event::Event;
use crate::records::{Goal, Task, TaskHistory, Work};
use crate::{EventType, Id, Kind, Record, Role, Store, Transaction};

const DIGEST_CHARS: usize = 12;

/// A digest of each field.
pub(super) type Digests = BTreeMap<String, String>;

#[derive(Default)]
pub(super) struct State {
    pub settings: Vec<Setting>,
    /// The newest packet, which is read only if it is to be sent.
    pub proof: Option<Id>,
    pub digests: Digests,
    pub updated_at: String,
    pub is_unedited: bool,
}

impl State {
    /// `None` if there is no such record.
    pub fn read(tx: &Transaction, record: Id) -> Result<Option<Self>> {
        if record.kind == Kind::Goal {
            return Ok(Goal::get_if_present(tx, record)?.map(|goal| Self::of_goal(tx, goal)));
        }
        Task::get_if_present(tx, record)?.map(|task| Self::of_task(tx, task)).transpose()
    }

    fn of_goal(tx: &Transaction, goal: Goal) -> Self {
        let mut state = Self::begin(tx, goal.title, &goal.created_at, &goal.updated_at);
        let completion = without_verification(goal.completion_json);
        state.add(Setting::GoalStatus { status: goal.status, completion });
        state.add(Setting::Budget(goal.budget_json));
        state.add(Setting::StopConditions(goal.stop_conditions_json));
        state
    }

    fn of_task(tx: &Transaction, task: Task) -> Result<Self> {
        let history = TaskHistory::of(tx, task.id)?;
        let without_proof = task.is_closed_without_proof(tx)?;
        let mut state = Self::begin(tx, task.title, &task.created_at, &task.updated_at);
        let is_edit = |event: &Event| event.is(EventType::TaskEdited);
        state.is_unedited = history.newest_move().is_none() && !history.0.iter().any(is_edit);

        // Taking a task over leaves its status as it was, and must be sent all the same.
        let last_move = history.newest_move().map(|event| &event.id);
        let status =
            Setting::Status { status: task.status, without_proof, claim: history.standing_claim() };
        state.digests.insert(status.field(), digest(&(&status, last_move)));
        state.settings.push(status);

        state.add(Setting::Description(task.description.unwrap_or_default()));
        state.add(Setting::Priority(task.priority));
        state.add(Setting::Owner(task.owner));
        state.add(Setting::Risk(task.risk));
        state.add(Setting::Effort(task.effort));
        let goal = task.related_goal_id.map(|goal| SharedId::assign(tx, goal)).transpose()?;
        state.add(Setting::Goal(goal));
        for first in Task::dependency_ids(tx, task.id)? {
            state.add(Setting::WaitsFor { task: SharedId::assign(tx, first)?, waits: true });
        }
        for check in Work::of(tx, task.id)?.unwrap_or_default().own_checks {
            state.add(Setting::Check(check.command));
        }
        for mut note in history.notes() {
            note.at = stored_time(&note.at).unwrap_or_else(|| state.updated_at.clone());
            state.add(Setting::Note(note));
        }
        if let Some(source) = history.source() {
            state.add(Setting::Source(source));
        }
        state.proof = tx.newest_linked(task.id, Role::Proof)?;
        if let Some(packet) = state.proof {
            state.digests.insert(PROOF_FIELD.into(), packet.to_string());
        }
        Ok(state)
    }

    fn begin(tx: &Transaction, title: String, created_at: &str, updated_at: &str) -> Self {
        let updated_at = stored_time(updated_at).unwrap_or_else(|| tx.time());
        let mut state = Self { updated_at, ..Self::default() };
        state.add(Setting::Title(title));
        if let Some(time) = stored_time(created_at) {
            state.add(Setting::CreatedAt(time));
        }
        state
    }

    fn add(&mut self, setting: Setting) {
        self.digests.insert(setting.field(), digest(&setting));
        self.settings.push(setting);
    }
}

fn digest(value: &impl Serialize) -> String {
    files::sha256(&serde_json::to_vec(value).unwrap_or_default())[..DIGEST_CHARS].into()
}

/// Verifications are not shared, and their numbers would name others in another clone.
fn without_verification(completion_json: String) -> String {
    let mut completion: Value = serde_json::from_str(&completion_json).unwrap_or_default();
    if !completion["closure"]["verification_id"].is_string() {
        return completion_json;
    }
    let closure = &mut completion["closure"];
    closure["verification_id"] = Value::Null;
    if closure["evidence"].as_str().is_none_or(|text| text.trim().is_empty()) {
        closure["evidence"] = "An approved verification in the clone that closed it.".into();
    }
    completion.to_string()
}

/// The digests of the record as it was last shared or received.
pub(super) fn shared_digests(store: &Store, record: Id) -> Result<Digests> {
    let sql = "SELECT digests FROM pcl_shared_records WHERE id = ?";
    let stored: Option<String> = store.first(sql, [record], |row| row.get(0))?;
    Ok(stored.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
}

pub(super) fn save_digests(tx: &Transaction, record: Id, digests: &Digests) -> Result<()> {
    let sql = "UPDATE pcl_shared_records SET digests = ? WHERE id = ?";
    tx.execute(sql, (json!(digests), record)).map(drop)
}
