//! Asks git what differs between two states of a repository, file by file and line by line.
//!
//! It uses git's plumbing, which ignores the settings that shape `git diff` for people and never
//! refreshes the index. It enters submodules itself, since git would run `git diff` in them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use bstr::{BString, ByteSlice};
use pcl_base::error::Result;
use pcl_base::git;
use pcl_component::wit::impact::FileKind;

use super::{FileChange, distinct, patch};
use crate::language::Language;
use crate::source;

/// Git names a file past this size without comparing its lines, which are too many to rank from.
const LARGEST_COMPARED: &str = "core.bigFileThreshold=8m";
const EVERY_DIFF: [&str; 3] =
    ["--relative", "--ignore-submodules=untracked", "--ita-invisible-in-index"];
const LINES: [&str; 5] =
    ["--patch", "--unified=3", "--find-renames", "-l1000", "--submodule=short"];
/// Only a rename without an edit can be found without the contents.
const NAMES: [&str; 2] = ["--name-status", "--find-renames=100%"];

/// Two states to compare. Each `&str` is `HEAD` or the id of a commit or a tree.
#[derive(Clone, Copy)]
pub enum Comparison<'a> {
    WorkTreeWith(&'a str),
    IndexWith(&'a str),
    WorkTreeWithIndex,
    Commits { old: &'a str, new: &'a str },
}

#[derive(Default)]
pub struct Changes {
    /// In order of path, each once.
    pub files: Vec<FileChange>,
    /// Git lacks some earlier contents, as in a partial clone, so some files come without lines.
    pub lacks_contents: bool,
}

pub fn compare(tree: &Path, comparison: Comparison) -> Result<Changes> {
    let found = match ask(tree, comparison, &LINES) {
        Ok(mut files) => {
            add_lines_of_binary_code(tree, comparison, &mut files);
            Changes { files, lacks_contents: false }
        }
        Err(failure) => {
            let files = without_contents(tree, comparison).ok_or(failure)?;
            Changes { files, lacks_contents: true }
        }
    };
    let mut changes = Changes { files: Vec::new(), ..found };
    for file in found.files {
        match inside_submodule(tree, &file, comparison) {
            Some(inside) => {
                changes.lacks_contents |= inside.lacks_contents;
                changes.files.extend(inside.files.into_iter().map(|it| below(&file.path, it)));
            }
            None => changes.files.push(file),
        }
    }
    changes.files = distinct(changes.files)?;
    Ok(changes)
}

/// The id that stands for the time before the first commit.
pub fn empty_tree(tree: &Path) -> Result<String> {
    let printed = git::output(tree, ["hash-object", "-t", "tree", "--stdin"])?;
    Ok(printed.trim_ascii().to_str_lossy().into_owned())
}

fn ask(tree: &Path, comparison: Comparison, format: &[&str]) -> Result<Vec<FileChange>> {
    Ok(patch::parse(run(tree, comparison, format, &[])?.lines()))
}

fn run(
    tree: &Path,
    comparison: Comparison,
    format: &[&str],
    pathspecs: &[&str],
) -> Result<Vec<u8>> {
    let (command, states): (&str, &[&str]) = match comparison {
        Comparison::WorkTreeWith(base) => ("diff-index", &[base]),
        Comparison::IndexWith(base) => ("diff-index", &["--cached", base]),
        Comparison::WorkTreeWithIndex => ("diff-files", &["--ours"]),
        Comparison::Commits { old, new } => ("diff-tree", &["-r", old, new]),
    };
    let args =
        [&["-c", LARGEST_COMPARED, command], &EVERY_DIFF[..], format, states, &["--"], pathspecs];
    git::output(tree, args.concat())
}

/// Git shows no lines for code that is saved as UTF-16 or has the attribute `-diff`, so it is asked
/// again. Without its NULs, UTF-16 is good enough to take names from.
fn add_lines_of_binary_code(tree: &Path, comparison: Comparison, files: &mut Vec<FileChange>) {
    let is_small = |file: &FileChange| {
        let found = fs::metadata(tree.join(file.path.to_path_lossy()));
        found.is_ok_and(|it| it.len() <= source::size_limit(&file.path))
    };
    let is_code = |file: &FileChange| Language::of(&file.path).kind == FileKind::Code;
    let without_lines = files.iter().filter(|file| file.status == 'M' && file.ranges.is_empty());
    let wanted =
        without_lines.filter(|file| is_code(file) && is_small(file)).take(git::PATHS_AT_ONCE);
    let pathspecs: Vec<String> = wanted.map(|file| format!(":(literal){}", file.path)).collect();
    if pathspecs.is_empty() {
        return;
    }
    let pathspecs: Vec<&str> = pathspecs.iter().map(String::as_str).collect();
    if let Ok(mut printed) = run(tree, comparison, &["--patch", "--text"], &pathspecs) {
        printed.retain(|byte| *byte != 0);
        files.extend(patch::parse(printed.lines()));
    }
}

/// What can be told from trees alone, and from the contents that were checked out.
fn without_contents(tree: &Path, comparison: Comparison) -> Option<Vec<FileChange>> {
    match comparison {
        Comparison::WorkTreeWith(base) => {
            // Names against the work tree would include every file that was only touched.
            let committed = ask(tree, Comparison::IndexWith(base), &NAMES).ok()?;
            let uncommitted = ask(tree, Comparison::WorkTreeWith("HEAD"), &LINES)
                .or_else(|_| ask(tree, Comparison::WorkTreeWithIndex, &LINES));
            Some(combined(committed, uncommitted.ok()?))
        }
        Comparison::WorkTreeWithIndex => None,
        Comparison::IndexWith(_) | Comparison::Commits { .. } => ask(tree, comparison, &NAMES).ok(),
    }
}

/// Both lists, but for the files that the first adds and the second deletes.
fn combined(earlier: Vec<FileChange>, later: Vec<FileChange>) -> Vec<FileChange> {
    let paths_with = |files: &[FileChange], status: char| -> BTreeSet<BString> {
        files.iter().filter(|it| it.status == status).map(|it| it.path.clone()).collect()
    };
    let undone = &paths_with(&earlier, 'A') & &paths_with(&later, 'D');
    earlier.into_iter().chain(later).filter(|file| !undone.contains(&file.path)).collect()
}

/// The changes in the submodule that `file` stands for. `None` for any other file, and for a
/// submodule that is not checked out or lacks the commits: that one is listed by its own path.
fn inside_submodule(tree: &Path, file: &FileChange, outer: Comparison) -> Option<Changes> {
    let new = submodule_commit(&file.added)?;
    let folder = tree.join(file.path.to_path_lossy());
    if !folder.join(".git").exists() {
        return None;
    }
    let old = match submodule_commit(&file.removed) {
        Some(commit) => commit.to_owned(),
        None => empty_tree(&folder).ok()?,
    };
    let comparison = match outer {
        Comparison::WorkTreeWith(_) | Comparison::WorkTreeWithIndex => {
            Comparison::WorkTreeWith(&old)
        }
        Comparison::IndexWith(_) | Comparison::Commits { .. } => {
            Comparison::Commits { old: &old, new }
        }
    };
    compare(&folder, comparison).ok().filter(|inside| !inside.files.is_empty())
}

/// A patch shows a submodule as a file of one line.
fn submodule_commit(lines: &patch::Lines) -> Option<&str> {
    let line = lines.iter().next()?.to_str().ok()?;
    let commit = line.strip_prefix("Subproject commit ")?.trim_end_matches("-dirty");
    commit.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(commit)
}

fn below(folder: &BString, file: FileChange) -> FileChange {
    let joined = |path: &BString| BString::from([folder, &b"/"[..], path].concat());
    FileChange { path: joined(&file.path), old_path: file.old_path.as_ref().map(joined), ..file }
}
