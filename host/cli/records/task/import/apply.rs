//! Makes and updates tasks. Only what changed in the source since the last import is taken over,
//! and an item that an export lacks is never a reason to end a task.

use std::collections::{BTreeMap, BTreeSet};

use pcl_base::error::Result;
use pcl_store::records::{Goal, Links, Source, Task, TaskHistory, TaskStatus};
use pcl_store::{EventType, Id, Record, Transaction};
use serde::Serialize;

use super::item::{Export, Item, field_digest};
use super::matching::Known;
use super::{Imported, LeftOut};

/// An item beside its task.
struct Pair {
    task: Id,
    /// What is to be recorded of the item. Its links are still those of the last import.
    source: Source,
    links: Vec<(&'static str, Links)>,
    is_changed: bool,
}

struct Importer<'a> {
    tx: &'a Transaction<'a>,
    export: Export,
    known: Known,
    goal: Option<Id>,
    report: Imported,
}

pub fn apply(tx: &Transaction, mut export: Export, goal: Option<Id>) -> Result<Imported> {
    let mut known = Known::load(tx)?;
    let no_longer_listed = known.follow_checklist(tx, &export)?;
    let items = newest_of_each(std::mem::take(&mut export.items));
    let report = Imported { format: export.format, no_longer_listed, ..Imported::default() };
    let mut importer = Importer { tx, export, known, goal, report };

    let mut pairs = Vec::new();
    for item in items {
        match importer.known.task(&item.key) {
            _ if item.title.is_empty() => importer.export.leave_out("items with a blank title"),
            Some(task) => pairs.push(importer.update(task, item)?),
            None if item.is_deleted => importer.export.leave_out("deleted issues"),
            None => pairs.push(importer.create(item)?),
        }
    }
    importer.link(&mut pairs)?;
    importer.conclude(pairs)
}

/// A merge of two exports can leave two versions of an item.
fn newest_of_each(items: Vec<Item>) -> Vec<Item> {
    let mut kept: Vec<Item> = Vec::new();
    let mut places = BTreeMap::new();
    for item in items {
        let place = *places.entry(item.key.clone()).or_insert(kept.len());
        if place == kept.len() {
            kept.push(item);
        } else if item.updated_at >= kept[place].updated_at {
            kept[place] = item;
        }
    }
    kept
}

/// The value, if the export has it and the last import saw another. `source` then remembers it.
fn if_new<T: Serialize>(source: &mut Source, field: &str, value: Option<T>) -> Option<T> {
    let value = value?;
    let digest = field_digest(&value);
    let previous = source.digests.insert(field.into(), digest.clone());
    (previous != Some(digest)).then_some(value)
}

/// Copies what is new in the item, and returns its status if that is.
fn copy_fields(item: &Item, task: &mut Task, source: &mut Source) -> Option<TaskStatus> {
    if let Some(title) = if_new(source, "title", Some(&item.title)) {
        task.title = title.clone();
    }
    if let Some(description) = if_new(source, "description", item.description.as_ref()) {
        task.description = Some(description.clone());
    }
    if let Some(priority) = if_new(source, "priority", item.priority) {
        task.priority = priority;
    }
    // An earlier export may have lacked these two. "Nobody" and "open" are then no news.
    let knew_owner = source.digests.contains_key("owner");
    let knew_status = source.digests.contains_key("status");
    if let Some(owner) = if_new(source, "owner", item.owner.as_ref())
        && (knew_owner || owner.is_some())
    {
        task.owner = owner.clone();
    }
    if_new(source, "status", item.status).filter(|status| knew_status || !status.is_queued())
}

impl Importer<'_> {
    fn create(&mut self, item: Item) -> Result<Pair> {
        let mut task = Task::titled(self.tx, item.title.clone())?;
        let mut source = Source::default();
        let status = copy_fields(&item, &mut task, &mut source).unwrap_or(TaskStatus::Todo);
        task.related_goal_id = self.goal;
        task.created_at = item.created_at.clone().unwrap_or(task.created_at);
        task.updated_at = item.updated_at.clone().unwrap_or(task.updated_at);
        if status != TaskStatus::InProgress {
            task.status = status;
        }
        let mut task = task.create(self.tx, EventType::TaskCreated, ())?.record;
        if status == TaskStatus::InProgress {
            task.report_status(self.tx, status, &self.holder(&item), false)?;
        }
        self.add_notes(&item, task.id, BTreeSet::new())?;
        self.report.created.push(task.id);
        Ok(self.pair(task.id, item, source, true))
    }

    fn update(&mut self, id: Id, item: Item) -> Result<Pair> {
        let mut source = self.known.sources.get(&id).cloned().unwrap_or_default();
        if item.updated_at.is_some() && item.updated_at < source.updated_at {
            self.export.leave_out("items older than at the last import");
            return Ok(Pair { task: id, source, links: Vec::new(), is_changed: false });
        }
        let before = Task::get(self.tx, id)?;
        let mut task = before.clone();
        let status = copy_fields(&item, &mut task, &mut source);
        let mut is_changed = !task.save_edits(self.tx, &before)?.is_empty();
        // That somebody has begun it there is old news once it is finished here.
        let is_news = |status: &TaskStatus| {
            *status != task.status
                && !(*status == TaskStatus::InProgress && task.status.is_finished())
        };
        if let Some(status) = status.filter(is_news) {
            task.updated_at = self.tx.time();
            task.report_status(self.tx, status, &self.holder(&item), status == TaskStatus::Done)?;
            Goal::follow_tasks(self.tx, task.related_goal_id)?;
            is_changed = true;
        }
        if !item.notes.is_empty() {
            let notes = TaskHistory::of(self.tx, id)?.notes();
            is_changed |= self.add_notes(&item, id, notes.into_iter().map(|it| it.id).collect())?;
        }
        Ok(self.pair(id, item, source, is_changed))
    }

    fn holder(&self, item: &Item) -> String {
        match item.owner.clone().flatten() {
            Some(owner) => format!("{owner} in {}", self.export.format.name()),
            None => self.export.format.name().into(),
        }
    }

    /// Returns whether any was new.
    fn add_notes(&self, item: &Item, task: Id, mut present: BTreeSet<String>) -> Result<bool> {
        let before = present.len();
        for mut note in item.notes.iter().cloned() {
            if present.insert(note.id.clone()) {
                if note.at.is_empty() {
                    note.at = self.tx.time();
                }
                note.record(self.tx, task)?;
            }
        }
        Ok(present.len() > before)
    }

    fn pair(&mut self, task: Id, item: Item, mut source: Source, is_changed: bool) -> Pair {
        self.known.add(&item.key, task);
        // A key that names the repository is not given up for one that does not.
        if source.key.is_empty() || !super::github::is_bare_number(&item.key) {
            source.key = item.key;
        }
        source.file = self.export.file.clone();
        source.updated_at = item.updated_at.or(source.updated_at);
        Pair { task, source, links: item.links, is_changed }
    }

    fn tasks_of(&self, (waiter, first): &(String, String)) -> Option<(Id, Id)> {
        Some((self.known.task(waiter)?, self.known.task(first)?)).filter(|(a, b)| a != b)
    }

    fn declared_by(&self, source: &Source) -> Vec<(Id, Id)> {
        source.links.values().flatten().filter_map(|link| self.tasks_of(link)).collect()
    }

    /// Adds the dependencies that are new in the source, and removes those that it has dropped.
    fn link(&mut self, pairs: &mut [Pair]) -> Result<()> {
        let (mut old, mut new) = (BTreeSet::new(), BTreeSet::new());
        for pair in pairs.iter_mut() {
            old.extend(self.declared_by(&pair.source));
            for (field, mut links) in std::mem::take(&mut pair.links) {
                // One whose other end is unknown is not remembered, so a later import can add it.
                let declared = links.len();
                links.retain(|link| self.tasks_of(link).is_some());
                for _ in links.len()..declared {
                    self.export.leave_out("dependencies on what was not imported");
                }
                pair.source.links.insert(field.into(), links);
            }
            pair.source.links.retain(|_, links| !links.is_empty());
            new.extend(self.declared_by(&pair.source));
        }

        let mut changed = BTreeSet::new();
        for &(waiter, first) in old.difference(&new) {
            if Task::remove_dependency(self.tx, waiter, first)? {
                self.report.dependencies_removed += 1;
                changed.insert(waiter);
            }
        }
        let mut added = BTreeSet::new();
        for &(waiter, first) in new.difference(&old) {
            let is_finished = |task| Task::get(self.tx, task).map(|it| it.status.is_finished());
            if is_finished(waiter)? && !is_finished(first)? {
                self.export.leave_out("dependencies of finished tasks on unfinished ones");
            } else if Task::add_dependency(self.tx, waiter, first)? {
                added.insert((waiter, first));
            }
        }
        for (waiter, first) in Task::cycle_makers(self.tx, &added)? {
            Task::remove_dependency(self.tx, waiter, first)?;
            added.remove(&(waiter, first));
            self.export.leave_out("dependencies that would make a cycle");
        }
        self.report.dependencies_added = added.len();
        changed.extend(added.iter().map(|(waiter, _)| *waiter));
        for pair in pairs {
            pair.is_changed |= changed.contains(&pair.task);
        }
        Ok(())
    }

    fn conclude(mut self, pairs: Vec<Pair>) -> Result<Imported> {
        for Pair { task, source, is_changed, .. } in pairs {
            let earlier = self.known.sources.get(&task);
            if earlier != Some(&source) {
                source.record(self.tx, task)?;
            }
            match (earlier, is_changed) {
                (None, _) => {}
                (Some(_), true) => self.report.updated.push(task),
                (Some(_), false) => self.report.unchanged += 1,
            }
        }
        Goal::follow_tasks(self.tx, self.goal)?;
        for (what, count) in self.export.left_out {
            self.report.left_out.push(LeftOut { what, count });
        }
        Ok(self.report)
    }
}
