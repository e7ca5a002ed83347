//! The files that tools leave behind. Any run of the tests may rewrite them, so they never count
//! as part of a tree, even where a project forgot to ignore them or committed them.

use std::collections::BTreeSet;

use crate::impact::paths::split;

const CACHE_FOLDERS: &[&str] = &[
    ".gradle",
    ".hypothesis",
    ".kotlin",
    ".mypy_cache",
    ".nox",
    ".nyc_output",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".turbo",
    "__pycache__",
    "htmlcov",
    "lcov-report",
];
const CACHE_FILES: &[&str] = &[".DS_Store", ".coverage", ".eslintcache", ".phpunit.result.cache"];
const CACHE_ENDINGS: &[&str] = &[".profraw", ".pyc", ".swp", ".tsbuildinfo"];

/// A folder of each name is output only beside its tool's manifest. Elsewhere it may be source.
const OUTPUT_FOLDERS: &[(&str, &str)] = &[
    ("Cargo.toml", "target"),
    ("build.gradle", "build"),
    ("build.gradle.kts", "build"),
    ("package.json", "coverage"),
    ("pom.xml", "target"),
];

pub fn find(paths: &str) -> Vec<u32> {
    let paths: Vec<(&str, &str)> = paths.split_terminator('\0').map(split).collect();
    let mut output_folders = BTreeSet::new();
    for (folder, name) in &paths {
        for (_, output) in OUTPUT_FOLDERS.iter().filter(|(manifest, _)| manifest == name) {
            output_folders.insert((*folder, *output));
        }
    }
    let mut litter = Vec::new();
    // Neighbours share their folder's answer.
    let mut last = ("", false);
    for (position, (folder, name)) in (0..).zip(paths) {
        if folder != last.0 {
            last = (folder, is_in_litter_folder(folder, &output_folders));
        }
        if last.1 || is_cache_file(name) {
            litter.push(position);
        }
    }
    litter
}

fn is_in_litter_folder(mut folder: &str, output_folders: &BTreeSet<(&str, &str)>) -> bool {
    while !folder.is_empty() {
        let (parent, name) = split(folder);
        if CACHE_FOLDERS.contains(&name)
            || name.ends_with(".egg-info")
            || output_folders.contains(&(parent, name))
        {
            return true;
        }
        folder = parent;
    }
    false
}

fn is_cache_file(name: &str) -> bool {
    CACHE_FILES.contains(&name)
        || name.starts_with(".coverage.")
        || CACHE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}
