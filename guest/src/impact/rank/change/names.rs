//! Sorts the names of a change by the part that they play in it.

use crate::impact::paths::PathParts;
use crate::impact::rank::corpus::Corpus;
use crate::impact::rank::ids;
use crate::wit::impact::{Change, ChangedLine};

/// Each list is in ascending order.
pub struct Names {
    /// On added or removed lines.
    pub changed: Vec<u32>,
    /// On removed lines only.
    pub dropped: Vec<u32>,
    /// On added lines only.
    pub introduced: Vec<u32>,
    /// Introduced, and in no other file: something elsewhere may be about to define or use them.
    pub unknown: Vec<u32>,
    /// On the same line as an unknown name that this file does not define.
    pub beside_unknown: Vec<u32>,
    /// Defined on a changed line, or anywhere in a file that moved or whose lines are not given.
    pub redefined: Vec<u32>,
    /// On the file's import lines.
    pub imports: Vec<u32>,
    /// Anywhere in the file.
    pub mentions: Vec<u32>,
    /// The parts of the name that others import this file by.
    pub module: Vec<u32>,
}

impl Names {
    /// `paths` holds the file's path now, and before any rename.
    pub fn new(corpus: &Corpus, change: &Change, paths: &[PathParts]) -> Self {
        let added = names_on(&change.added);
        let removed = names_on(&change.removed);
        let introduced = ids::difference(&added, &removed);

        let mut unknown = introduced.clone();
        unknown.retain(|&id| corpus.name(id).used_in.iter().all(|&file| file == change.file));

        let mut module = Vec::new();
        for path in paths {
            module.extend(module_names(corpus, path).flatten());
        }
        Self {
            changed: ids::distinct(added.iter().chain(&removed)),
            dropped: ids::difference(&removed, &added),
            introduced,
            beside_unknown: beside_unknown(change, &unknown),
            unknown,
            redefined: redefined(change),
            imports: ids::distinct(&change.imports),
            mentions: ids::distinct(&change.mentions),
            module: ids::distinct(&module),
        }
    }
}

/// The ids of the names that make up a file's module; `None` for one the request does not have.
pub fn module_names(corpus: &Corpus, path: &PathParts) -> impl Iterator<Item = Option<u32>> {
    path.module.split(['-', ' ']).map(|part| corpus.name_id(part))
}

fn names_on(lines: &[ChangedLine]) -> Vec<u32> {
    ids::distinct(lines.iter().flat_map(|line| &line.names))
}

fn beside_unknown(change: &Change, unknown: &[u32]) -> Vec<u32> {
    let undefined = ids::difference(unknown, &ids::distinct(&change.defines));
    let mut names = Vec::new();
    for line in &change.added {
        if line.names.iter().any(|&id| ids::contains(&undefined, id)) {
            names.extend_from_slice(&line.names);
        }
    }
    ids::distinct(&names)
}

fn redefined(change: &Change) -> Vec<u32> {
    let mut names = Vec::new();
    for line in change.added.iter().chain(&change.removed) {
        names.extend_from_slice(&line.defines);
    }
    let has_no_lines = change.added.is_empty() && change.removed.is_empty();
    if change.old_path.is_some() || has_no_lines {
        names.extend_from_slice(&change.defines);
    }
    ids::distinct(&names)
}
