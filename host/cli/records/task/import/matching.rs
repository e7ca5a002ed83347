//! Finds the task that an earlier import made of each item.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use pcl_base::error::Result;
use pcl_store::records::{Source, Task};
use pcl_store::{Id, Record, Store};
use similar::TextDiff;

use super::checklist::without_number;
use super::github;
use super::item::Export;
use crate::records::task::search::fold;

/// Past this many pairs, no reworded item of a checklist is looked for.
const MOST_COMPARISONS: usize = 250_000;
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
        let listed: BTreeSet<Id> =
            export.items.iter().filter_map(|it| self.task(&it.key)).collect();
        let mut gone = Vec::new();
        for (task, source) in &self.sources {
            if export.file.is_some() && source.file == export.file && !listed.contains(task) {
                gone.push(*task);
            }
        }
        // The title may have been edited here, so its digest from the last import is compared.
        let mut by_title = BTreeMap::<String, VecDeque<Id>>::new();
        for task in &gone {
            let title = self.sources[task].digests.get("title").cloned().unwrap_or_default();
            by_title.entry(title).or_default().push_back(*task);
        }
        let mut unmatched = Vec::new();
        for item in &export.items {
            if self.task(&item.key).is_some() {
                continue;
            }
            let title = super::apply::field_digest(&item.title);
            match by_title.get_mut(&title).and_then(VecDeque::pop_front) {
                Some(task) => self.add(&item.key, task),
                None => unmatched.push(item),
            }
        }

        let mut gone = Task::get_each(store, &Vec::from_iter(by_title.into_values().flatten()))?;
        if gone.len() * unmatched.len() <= MOST_COMPARISONS {
            let mut titles: Vec<String> = gone.iter().map(|task| fold(&task.title)).collect();
            for item in unmatched {
                let title = fold(&item.title);
                // New work must not hide in a task that is finished.
                let is_open = item.status.is_some_and(|status| !status.is_finished());
                let is_same = |at: &usize| {
                    !(is_open && gone[*at].status.is_finished())
                        && is_reworded(&titles[*at], &title)
                };
                if let [at] = Vec::from_iter((0..gone.len()).filter(is_same))[..] {
                    titles.remove(at);
                    self.add(&item.key, gone.remove(at).id);
                }
            }
        }
        gone.retain(|task| !task.status.is_finished());
        Ok(Task::ids(&gone))
    }
}

/// Whether words were only added at the end, or one slip of the pen was mended.
fn is_reworded(old: &str, new: &str) -> bool {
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
