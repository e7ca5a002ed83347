//! Which files to read for a task.

use std::collections::BTreeMap;

use crate::impact::paths::PathParts;
use crate::impact::rank::Shortlisted;
use crate::impact::rank::corpus::Corpus;
use crate::wit::impact::{FileKind, Task};

const MOST_SOURCES: usize = 30;
const MOST_TESTS: usize = 3;
const MOST_CHANGED: usize = 4;
/// The first files are read whatever their size, and the others while all have fewer words than this.
const ALWAYS_READ: usize = 8;
const MOST_WORDS: u32 = 200_000;
/// Bounds on the files that are ranked because the task names them, or what they define.
const MOST_POINTED_AT: usize = 24;
const MOST_DEFINERS: usize = 3;

/// Tells the code that a task may have to change from its tests.
pub struct Roles<'a> {
    corpus: &'a Corpus<'a>,
    /// The folders called `test` or `testing` that a project ships, to help others write tests.
    libraries: Vec<&'a str>,
}

impl<'a> Roles<'a> {
    pub fn new(corpus: &'a Corpus<'a>) -> Self {
        // For each such folder, its files of code and whether any is named as a test.
        let mut folders = BTreeMap::<&str, (usize, bool)>::new();
        let mut named_tests = 0;
        for (file, path) in corpus.paths.iter().enumerate() {
            if !path.is_test() || corpus.kind(file) != FileKind::Code {
                continue;
            }
            named_tests += usize::from(path.named_as_test);
            if let Some(folder) = inner_test_folder(path.path) {
                let (count, has_tests) = folders.entry(folder).or_default();
                *count += 1;
                // A library may have tests of its own further down.
                *has_tests |= path.named_as_test && !path.folder[folder.len()..].contains("tests");
            }
        }
        folders.retain(|_, (_, has_tests)| !*has_tests);
        // Where such files outnumber the named tests, this project does not name its tests.
        if folders.values().map(|(count, _)| count).sum::<usize>() * 4 > named_tests {
            folders.clear();
        }
        Self { corpus, libraries: folders.into_keys().collect() }
    }

    pub fn is_source(&self, file: usize) -> bool {
        let path = &self.corpus.paths[file];
        self.corpus.kind(file) == FileKind::Code && (!path.is_test() || self.is_in_library(path))
    }

    fn is_in_library(&self, path: &PathParts) -> bool {
        let folder = inner_test_folder(path.path);
        !path.named_as_test && folder.is_some_and(|folder| self.libraries.contains(&folder))
    }
}

/// The path as far as a folder called `test` or `testing` that is one below the top.
fn inner_test_folder(path: &str) -> Option<&str> {
    let mut end = 0;
    for (depth, step) in path.split('/').take(3).enumerate() {
        end += step.len();
        match step {
            "test" | "testing" if depth > 0 && end < path.len() => return Some(&path[..end]),
            "test" | "testing" | "tests" => return None,
            _ => end += 1,
        }
    }
    None
}

/// The files that the task gives by path, and those that define a rare name of its title.
pub fn pointed_at(corpus: &Corpus, task: &Task) -> Vec<usize> {
    let mut files = task.pinned.clone().unwrap_or_default();
    files.extend(task.mentions.iter().flatten().map(|mention| mention.file));
    for name in task.title_names.iter().map(|&id| corpus.name(id)) {
        if name.defined_in.len() <= MOST_DEFINERS && name.words.len() > 1 {
            files.extend(&name.defined_in);
        }
    }
    let mut distinct = Vec::new();
    for file in files.into_iter().map(|file| file as usize) {
        let is_code = corpus.kind(file) == FileKind::Code && corpus.is_authored(file);
        if is_code && corpus.is_candidate(file) && !distinct.contains(&file) {
            distinct.push(file);
        }
    }
    distinct.truncate(MOST_POINTED_AT);
    distinct
}

/// The best source and the best tests of a task's shortlist, and the main changed files.
pub fn choose(corpus: &Corpus, task: &Task, shortlist: &[Shortlisted]) -> Vec<u32> {
    let roles = Roles::new(corpus);
    let pointed_at = pointed_at(corpus, task);
    let is_pinned = |file: usize| task.pinned.iter().flatten().any(|&it| it as usize == file);
    let mut ranked: Vec<&Shortlisted> = shortlist.iter().collect();
    ranked.sort_by(|a, b| b.probability.total_cmp(&a.probability));

    let (mut sources, mut tests, mut words) = (Vec::new(), Vec::new(), 0);
    for file in ranked.into_iter().map(|entry| entry.file) {
        let size = corpus.request.files.word_counts[file];
        if roles.is_source(file) {
            let has_room = sources.len() < MOST_SOURCES && words + size <= MOST_WORDS;
            if has_room || sources.len() < ALWAYS_READ || pointed_at.contains(&file) {
                sources.push(file as u32);
                words += size;
            }
        } else if corpus.kind(file) == FileKind::Code
            && (tests.len() < MOST_TESTS || is_pinned(file))
        {
            tests.push(file as u32);
        }
    }
    let changed = corpus.request.changes.iter().map(|change| change.file);
    let changed = changed.filter(|&file| corpus.kind(file as usize) == FileKind::Code);
    [sources, tests, changed.take(MOST_CHANGED).collect()].concat()
}
