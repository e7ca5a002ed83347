//! Finds the task that an earlier import made of each item.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use pcl_base::error::Result;
use pcl_store::records::{Source, Task};
use pcl_store::{Id, Record, Store};
use similar::TextDiff;

use super::checklist::{without_file, without_number};
use super::github;
use super::item::{Export, Item, field_digest};
use crate::records::task::search::fold;

/// Past this many pairs, no reworded item of a checklist is looked for.
const MOST_COMPARISONS: usize = 250_000;
const LONGEST_COMPARED_BYTES: usize = 500;
/// With these, "recieve" is a slip for "receive", and "login" is none for "logout".
const SLIP_WORD_BYTES: std::ops::Range<usize> = 5..40;
const SLIP_LIKENESS: f32 = 0.8;

/// The imported tasks, by the keys that name them.
#[derive(Default)]
pub struct Known {
    pub sources: BTreeMap<Id, Source>,
    by_key: BTreeMap<String, Id>,
    /// GitHub's issues by number alone. `None` where several repositories have the number.
    by_number: BTreeMap<String, Option<Id>>,
}

impl Known {
    pub fn load(store: &Store) -> Result<Self> {
        let mut known = Self::default();
        for (task, source) in Source::of_all(store)? {
            known.add(&source.key, task);
            known.sources.insert(task, source);
        }
        Ok(known)
    }

    pub fn add(&mut self, key: &str, task: Id) {
        self.by_key.insert(key.into(), task);
        if let Some(number) = github::without_repository(key) {
            // Now that its repository is known, it must not pass for another repository's issue.
            if number != key && self.by_key.get(&number) == Some(&task) {
                self.by_key.remove(&number);
            }
            let only = self.by_number.entry(number).or_insert(Some(task));
            if *only != Some(task) {
                *only = None;
            }
        }
    }

    /// An issue of GitHub is the same one whether or not an export names its repository.
    pub fn task(&self, key: &str) -> Option<Id> {
        if let Some(task) = self.by_key.get(key) {
            return Some(*task);
        }
        let number = github::without_repository(key)?;
        if number == key {
            return *self.by_number.get(&number)?;
        }
        self.by_key.get(&number).copied()
    }

    /// Gives the new keys of a checklist's moved and reworded items to their tasks. Returns the
    /// unfinished tasks that the checklist no longer has.
    pub fn follow_checklist(&mut self, store: &Store, export: &Export) -> Result<Vec<Id>> {
        let Some(file) = &export.file else { return Ok(Vec::new()) };
        let mut earlier = self.earlier_items(file, &export.items);
        let mut unmatched = Vec::new();
        for item in &export.items {
            match earlier.remove(without_file(&item.key)) {
                Some(task) => self.add(&item.key, task),
                None => unmatched.push(item),
            }
        }
        let gone = self.follow_moved(earlier.into_values().collect(), &mut unmatched);
        let mut gone = Task::get_each(store, &gone)?;
        if gone.len() * unmatched.len() <= MOST_COMPARISONS {
            self.follow_reworded(&mut gone, &unmatched);
        }
        gone.retain(|task| !task.status.is_finished());
        Ok(Task::ids(&gone))
    }

    /// The tasks of this checklist, by their places in it. A file under a new name is one that
    /// was imported before if most items of each are in the other.
    fn earlier_items(&self, file: &str, items: &[Item]) -> BTreeMap<String, Id> {
        let mut files = BTreeMap::<&str, BTreeMap<String, Id>>::new();
        for (task, source) in &self.sources {
            if let Some(file) = &source.file {
                files.entry(file).or_default().insert(without_file(&source.key).into(), *task);
            }
        }
        if let Some(own) = files.remove(file) {
            return own;
        }
        let places: BTreeSet<&str> = items.iter().map(|item| without_file(&item.key)).collect();
        let is_copied = |other: &BTreeMap<String, Id>| {
            let shared = other.keys().filter(|place| places.contains(place.as_str())).count();
            2 * shared > other.len().max(places.len())
        };
        files.into_values().find(is_copied).unwrap_or_default()
    }

    /// Matches items that have the same title in another place. Returns the tasks that are left.
    fn follow_moved(&mut self, gone: BTreeSet<Id>, unmatched: &mut Vec<&Item>) -> Vec<Id> {
        // The title may have been edited here, so its digest from the last import is compared.
        let mut by_title = BTreeMap::<String, VecDeque<Id>>::new();
        for task in gone {
            let title = self.sources[&task].digests.get("title").cloned().unwrap_or_default();
            by_title.entry(title).or_default().push_back(task);
        }
        for item in std::mem::take(unmatched) {
            match by_title.get_mut(&field_digest(&item.title)).and_then(VecDeque::pop_front) {
                Some(task) => self.add(&item.key, task),
                None => unmatched.push(item),
            }
        }
        by_title.into_values().flatten().collect()
    }

    fn follow_reworded(&mut self, gone: &mut Vec<Task>, unmatched: &[&Item]) {
        let mut titles: Vec<String> = gone.iter().map(|task| fold(&task.title)).collect();
        for item in unmatched {
            let title = fold(&item.title);
            let is_open = item.status.is_some_and(|status| !status.is_finished());
            let mut candidates = Vec::new();
            for (at, task) in gone.iter().enumerate() {
                // New work must not hide in a task that is finished.
                let would_hide = is_open && task.status.is_finished();
                if !would_hide && is_reworded(&titles[at], &title) {
                    candidates.push(at);
                }
            }
            if let [at] = candidates[..] {
                titles.remove(at);
                self.add(&item.key, gone.remove(at).id);
            }
        }
    }
}

/// Whether words were only added at the end, or one slip of the pen was mended.
fn is_reworded(old: &str, new: &str) -> bool {
    if old.len().max(new.len()) > LONGEST_COMPARED_BYTES {
        return false;
    }
    let words = |title| -> Vec<&str> {
        without_number(title)
            .split(|c: char| !c.is_alphanumeric())
            .filter(|it| !it.is_empty())
            .collect()
    };
    let (old, new) = (words(old), words(new));
    if old.len() >= 2 && new.starts_with(&old) {
        return true;
    }
    let mut differing = old.iter().zip(&new).filter(|(old, new)| old != new);
    match (differing.next(), differing.next()) {
        (Some((old_word, new_word)), None) if old.len() == new.len() => is_slip(old_word, new_word),
        _ => false,
    }
}

fn is_slip(old: &str, new: &str) -> bool {
    let is_word = |it: &str| SLIP_WORD_BYTES.contains(&it.len()) && !it.contains(char::is_numeric);
    is_word(old)
        && is_word(new)
        && old.chars().next() == new.chars().next()
        && TextDiff::from_chars(old, new).ratio() >= SLIP_LIKENESS
}
