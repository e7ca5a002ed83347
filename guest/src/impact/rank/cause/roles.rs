//! Tells the code that a task may have to change from its tests.

use std::collections::BTreeMap;

use crate::impact::paths::PathParts;
use crate::impact::rank::corpus::Corpus;
use crate::wit::impact::FileKind;

/// With fewer named tests than this for each file in the `libraries`, the project does not name its
/// tests, and those files are its tests.
const NAMED_TESTS_PER_HELPER: usize = 4;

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
        let helpers: usize = folders.values().map(|(count, _)| count).sum();
        if helpers * NAMED_TESTS_PER_HELPER > named_tests {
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
