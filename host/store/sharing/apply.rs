//! Makes the rows say what the changes from other clones merge to. Nothing is ever deleted.

use std::collections::{BTreeMap, BTreeSet};

use pcl_base::error::Result;
use serde_json::json;

use super::change::{PROOF_FIELD, STATUS_FIELD};
use super::merge::{Version, Versions};
use super::state::{self, State};
use super::{Overruled, Sealed, Setting, SharedId, SharedProof, capture, tables};
use crate::event::{CheckReceived, Reported};
use crate::records::{Goal, GoalStatus, Task, TaskHistory, TaskStatus};
use crate::{EventType, Id, Kind, Record, Transaction};

/// A proof that is now the newest of its task.
pub struct Arrival<'a> {
    pub task: Id,
    pub proof: &'a SharedProof,
    pub by: &'a str,
}

#[derive(Default)]
pub struct Received {
    /// How many changes were new.
    pub changes: usize,
    pub created: Vec<Id>,
    pub updated: Vec<Id>,
    /// Values of records that this clone had already, which have now lost to others.
    pub overruled: Vec<(Id, Overruled)>,
    /// Tasks that were in progress here, their status now, and who set it.
    pub taken_away: Vec<(Id, TaskStatus, String)>,
    /// Dependencies that were dropped, because with another clone's they made a cycle.
    pub cycles: Vec<(Id, Id)>,
    /// Tasks that got a check.
    pub with_checks: BTreeSet<Id>,
}

/// A record that has new changes.
struct Incoming {
    id: Id,
    is_new: bool,
    /// All that it has. The first `known` were here before.
    changes: Vec<Sealed>,
    known: usize,
}

struct Receiver<'a> {
    tx: &'a Transaction<'a>,
    store_proof: &'a dyn Fn(Arrival) -> Result<()>,
    new_dependencies: BTreeSet<(Id, Id)>,
    /// The goals of the tasks that changed.
    goals: BTreeSet<Id>,
    received: Received,
}

/// Call it right after the [`drafts`](super::drafts) have been kept. It may mend what the merge
/// left at odds, which the next drafts then hold.
pub fn receive(
    tx: &Transaction,
    changes: Vec<Sealed>,
    store_proof: &dyn Fn(Arrival) -> Result<()>,
) -> Result<Received> {
    let mut receiver = Receiver {
        tx,
        store_proof,
        new_dependencies: BTreeSet::new(),
        goals: BTreeSet::new(),
        received: Received::default(),
    };
    let records = receiver.gather(changes)?;
    for record in &records {
        receiver.apply(record)?;
    }
    for record in &records {
        let digests = State::read(tx, record.id)?.unwrap_or_default().digests;
        state::save_digests(tx, record.id, &digests)?;
    }
    capture::mark_captured(tx)?;
    receiver.mend(&records)?;
    Ok(receiver.received)
}

impl Receiver<'_> {
    /// Stores the new changes, and gives each new record a number and a row, in order of arrival.
    fn gather(&mut self, changes: Vec<Sealed>) -> Result<Vec<Incoming>> {
        let mut order = Vec::new();
        let mut by_record = BTreeMap::<SharedId, (Vec<Sealed>, usize)>::new();
        for sealed in changes {
            let record = sealed.change.record.clone();
            if tables::is_kept(self.tx, &sealed)? {
                continue;
            }
            if !by_record.contains_key(&record) {
                let earlier = tables::changes_of(self.tx, &record)?;
                let known = earlier.len();
                by_record.insert(record.clone(), (earlier, known));
                order.push(record.clone());
            }
            tables::keep(self.tx, &sealed)?;
            self.received.changes += 1;
            by_record.entry(record).or_default().0.push(sealed);
        }

        let mut records = Vec::new();
        for shared_id in order {
            let (changes, known) = by_record.remove(&shared_id).unwrap_or_default();
            let has_title = |sealed: &Sealed| {
                sealed.change.sets.iter().any(|it| matches!(it.setting, Setting::Title(_)))
            };
            if let Some(id) = shared_id.local(self.tx)? {
                records.push(Incoming { id, is_new: false, changes, known });
            } else if changes.iter().any(has_title) {
                let id = self.insert_blank(shared_id.kind())?;
                shared_id.bind(self.tx, id)?;
                records.push(Incoming { id, is_new: true, changes, known: 0 });
            }
        }
        Ok(records)
    }

    /// Records refer to each other, so all rows must exist before any is filled in.
    fn insert_blank(&self, kind: Kind) -> Result<Id> {
        if kind == Kind::Goal {
            let goal = Goal::titled(self.tx, String::new())?;
            return goal.insert(self.tx).map(|()| goal.id);
        }
        let task = Task::titled(self.tx, String::new())?;
        task.insert(self.tx).map(|()| task.id)
    }

    fn apply(&mut self, record: &Incoming) -> Result<()> {
        // A row that somebody deleted by hand stays deleted here.
        if !self.tx.contains(record.id)? {
            return Ok(());
        }
        let before = Versions::of(&record.changes[..record.known]);
        let after = Versions::of(&record.changes);
        let (old_winners, winners) = (before.winners(), after.winners());
        // A field is written only when its winner is another. So a text that was masked on its way
        // out stays whole here.
        let mut news = winners.clone();
        news.retain(|field, it| old_winners.get(field).is_none_or(|old| old.id != it.id));
        if record.is_new {
            self.received.created.push(record.id);
        } else {
            let known = before.overruled();
            for lost in after.overruled().into_iter().filter(|it| !known.contains(it)) {
                self.received.overruled.push((record.id, lost));
            }
            if !news.is_empty() {
                self.received.updated.push(record.id);
            }
        }
        if record.id.kind == Kind::Goal {
            return self.apply_to_goal(record, &news);
        }
        let mut task = self.apply_fields(record, &news)?;
        self.apply_additions(task.id, &news)?;

        // The status comes last, since it says whether the proof before it still stands.
        let is_new_status = news.contains_key(STATUS_FIELD);
        let candidates = if news.contains_key(PROOF_FIELD) { &winners } else { &news };
        if let Some(status) = candidates.get(STATUS_FIELD) {
            self.apply_status(&mut task, record.is_new, *status, is_new_status)?;
        }
        Ok(())
    }

    fn apply_to_goal(&self, record: &Incoming, news: &BTreeMap<&str, Version>) -> Result<()> {
        let before = Goal::get(self.tx, record.id)?;
        let mut goal = before.clone();
        for version in news.values() {
            match version.entry.setting.clone() {
                Setting::Title(title) => goal.title = title,
                Setting::CreatedAt(time) => goal.created_at = time,
                Setting::Budget(json) => goal.budget_json = json,
                Setting::StopConditions(json) => goal.stop_conditions_json = json,
                Setting::GoalStatus { status, completion } => {
                    (goal.status, goal.completion_json) = (status, completion);
                }
                _ => {}
            }
        }
        goal.updated_at = record.updated_at(&before.updated_at);
        goal.save(self.tx)?;

        let log = |event, payload| self.tx.event(event, goal.id, &record.reported(payload));
        if record.is_new {
            log(EventType::GoalCreated, json!({"title": goal.title}))?;
        } else if goal.status == before.status && !news.is_empty() {
            log(
                EventType::GoalEdited,
                json!({"title": goal.title, "previous_title": before.title}),
            )?;
        }
        if goal.status != before.status {
            let event = match goal.status {
                GoalStatus::Closed => EventType::GoalClosed,
                GoalStatus::Cancelled => EventType::GoalCancelled,
                _ if before.status.is_open() => EventType::GoalEdited,
                _ => EventType::GoalReopened,
            };
            log(event, json!({"previous_status": before.status, "status": goal.status}))?;
        }
        Ok(())
    }

    fn apply_fields(&mut self, record: &Incoming, news: &BTreeMap<&str, Version>) -> Result<Task> {
        let before = Task::get(self.tx, record.id)?;
        let mut task = before.clone();
        for version in news.values() {
            match &version.entry.setting {
                Setting::Title(title) => task.title = title.clone(),
                Setting::CreatedAt(time) => task.created_at = time.clone(),
                Setting::Description(text) => task.description = Some(text.clone()),
                Setting::Priority(priority) => task.priority = *priority,
                Setting::Owner(owner) => task.owner = owner.clone(),
                Setting::Risk(risk) => task.risk = *risk,
                Setting::Effort(effort) => task.effort = effort.clone(),
                Setting::Goal(None) => task.related_goal_id = None,
                Setting::Goal(Some(goal)) => task.related_goal_id = self.existing(goal)?,
                _ => {}
            }
        }
        if record.is_new {
            self.tx.event(
                EventType::TaskCreated,
                task.id,
                &record.reported(json!({"title": task.title})),
            )?;
        } else if let edits @ [_, ..] = task.edits_since(&before).as_slice() {
            self.tx.event(
                EventType::TaskEdited,
                task.id,
                &record.reported(json!({"edits": edits})),
            )?;
        }
        task.updated_at = record.updated_at(&before.updated_at);
        task.save(self.tx)?;
        self.goals.extend(before.related_goal_id);
        self.goals.extend(task.related_goal_id);
        Ok(task)
    }

    fn apply_additions(&mut self, task: Id, news: &BTreeMap<&str, Version>) -> Result<()> {
        let history = TaskHistory::of(self.tx, task)?;
        let notes: BTreeSet<String> = history.notes().into_iter().map(|note| note.id).collect();
        for Version { change, entry, .. } in news.values() {
            match &entry.setting {
                Setting::WaitsFor { task: first, waits } => {
                    let Some(first) = self.existing(first)? else { continue };
                    if !waits {
                        Task::remove_dependency(self.tx, task, first)?;
                    } else if Task::add_dependency(self.tx, task, first)? {
                        self.new_dependencies.insert((task, first));
                    }
                }
                Setting::Check(command) => {
                    let check = CheckReceived { command: command.clone() };
                    let reported = Reported { payload: check, reported_by: change.by.clone() };
                    self.tx.event(EventType::TaskCheckReceived, task, &reported)?;
                    self.received.with_checks.insert(task);
                }
                Setting::Note(note) if !notes.contains(&note.id) => {
                    let mut note = note.clone();
                    note.by.get_or_insert_with(|| change.by.clone());
                    note.record(self.tx, task)?;
                }
                Setting::Source(source) => source.record(self.tx, task)?,
                Setting::Proof(proof) => {
                    (self.store_proof)(Arrival { task, proof, by: &change.by })?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn apply_status(
        &mut self,
        task: &mut Task,
        is_new_task: bool,
        version: Version,
        is_new_status: bool,
    ) -> Result<()> {
        let Setting::Status { status, without_proof, claim } = &version.entry.setting else {
            return Ok(());
        };
        let is_said_already = if is_new_task { *status == task.status } else { !is_new_status };
        if is_said_already && !without_proof {
            return Ok(());
        }
        let by = &version.change.by;
        let history = TaskHistory::of(self.tx, task.id)?;
        if task.status == TaskStatus::InProgress && history.holder().is_none() {
            self.received.taken_away.push((task.id, *status, by.clone()));
        }
        // Whoever puts it back in the queue must know whose it was before the claim.
        if let Some(claim) =
            claim.as_ref().filter(|it| history.standing_claim().as_ref() != Some(it))
        {
            self.tx.event(EventType::TaskClaimed, task.id, claim)?;
        }
        task.report_status(self.tx, *status, by, *without_proof)
    }

    fn existing(&self, id: &SharedId) -> Result<Option<Id>> {
        match id.local(self.tx)? {
            Some(id) if self.tx.contains(id)? => Ok(Some(id)),
            _ => Ok(None),
        }
    }

    /// Edits that were each fine in their own clone may not be so together.
    fn mend(&mut self, records: &[Incoming]) -> Result<()> {
        self.received.cycles = Task::cycle_makers(self.tx, &self.new_dependencies)?;
        for &(task, first) in &self.received.cycles {
            Task::remove_dependency(self.tx, task, first)?;
            let first = SharedId::assign(self.tx, first)?;
            let note =
                format!("No longer waits for {first}: with another clone's, that made a cycle.");
            Task::add_note(self.tx, task, &note)?;
        }
        for record in records.iter().filter(|record| record.id.kind == Kind::Goal) {
            if let Some(mut goal) = Goal::get_if_present(self.tx, record.id)?
                && goal.has_unfinished_task(self.tx)?
            {
                goal.reopen_if_it_ended_itself(self.tx)?;
            }
        }
        for goal in &self.goals {
            Goal::follow_tasks(self.tx, Some(*goal))?;
        }
        Ok(())
    }
}

impl Incoming {
    fn updated_at(&self, until_now: &str) -> String {
        let times = self
            .changes
            .iter()
            .filter(|it| it.change.is_of_the_row())
            .map(|it| it.change.at.as_str());
        let own = Some(until_now).filter(|_| !self.is_new);
        times.chain(own).max().unwrap_or(until_now).into()
    }

    /// Names the author of its first change if it is new, and else of its last.
    fn reported<P>(&self, payload: P) -> Reported<P> {
        let change = if self.is_new { self.changes.first() } else { self.changes.last() };
        Reported { payload, reported_by: change.map(|it| it.change.by.clone()).unwrap_or_default() }
    }
}
