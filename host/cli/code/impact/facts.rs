//! Gathers what the guest ranks from: the files, their history, and the terms of a change or task.

use bstr::{BString, ByteSlice};
use pcl_code::diff::FileChange;
use pcl_code::history::{History, Traced};
use pcl_code::index::Index;
use pcl_code::language::Language;
use pcl_component::wit::impact::{self as wit, FileKind, RankRequest};
use rustc_hash::FxHashMap;

use super::terms::Terms;

/// A larger change is ranked from this many of its files: code first, then the most changed.
pub const MOST_CHANGES: usize = 12;

pub struct TaskText {
    pub title: String,
    pub description: String,
}

/// The files that `init` writes. They never drive a ranking, and are never ranked.
pub fn is_own_file(path: &[u8]) -> bool {
    matches!(path, b"pcl.yaml" | b"AGENTS.md" | b"CLAUDE.md" | b".gitignore" | b".mcp.json")
}

pub fn gather(
    index: &Index,
    history: &History,
    changed: &[FileChange],
    task: Option<&TaskText>,
) -> RankRequest {
    let mut files = files(index);
    let mut position_of = |path: &BString| {
        index
            .position(path)
            .unwrap_or_else(|| push_file(&mut files, path, FileKind::Withheld, 0, 0))
    };
    let changed_files: Vec<_> = changed.iter().map(|file| position_of(&file.path)).collect();
    let former_paths = changed
        .iter()
        .zip(&changed_files)
        .map(|(it, file)| (it.old_path.as_ref().unwrap_or(&it.path), *file));
    let former_paths: FxHashMap<&[u8], u32> =
        former_paths.map(|(path, file)| (path.as_slice(), file)).collect();

    let mut chosen: Vec<_> = changed.iter().zip(changed_files.iter().copied()).collect();
    chosen.sort_by_key(|&(change, file)| {
        let size = change.added.count + change.removed.count;
        let kind = if change.status == 'D' {
            Language::of(&change.path).kind
        } else {
            files.kinds[file as usize]
        };
        (
            kind != FileKind::Code,
            kind == FileKind::Generated,
            change.is_untracked,
            std::cmp::Reverse(size),
        )
    });
    let mut terms = Terms::default();
    let changes = chosen
        .iter()
        .take(MOST_CHANGES)
        .map(|&(change, file)| terms.change(change, file, index))
        .collect();
    let task = task.map(|task| terms.task(task));

    let (names, (history, words)) = rayon::join(
        || terms.name_facts(index),
        || {
            let commits = history
                .trace(|path| former_paths.get(path).copied().or_else(|| index.position(path)));
            (history_facts(&commits), terms.word_facts(index, &commits))
        },
    );
    RankRequest { files, names, words, history, changes, changed_files, task }
}

fn files(index: &Index) -> wit::Files {
    let mut files = wit::Files {
        paths: String::new(),
        kinds: vec![],
        word_counts: vec![],
        name_counts: vec![],
    };
    for entry in index.entries() {
        match entry.text().filter(|_| !is_own_file(&entry.path)) {
            Some(text) => push_file(&mut files, &entry.path, text.kind, text.words, text.names),
            None => push_file(&mut files, &entry.path, FileKind::Withheld, 0, 0),
        };
    }
    files
}

fn push_file(files: &mut wit::Files, path: &[u8], kind: FileKind, words: u32, names: u32) -> u32 {
    // Only a supplied patch can hold a NUL in a path.
    files.paths.extend([&path.split_str("\0").next().unwrap_or(path).to_str_lossy(), "\0"]);
    files.kinds.push(kind);
    files.word_counts.push(words);
    files.name_counts.push(names);
    files.kinds.len() as u32 - 1
}

fn history_facts(commits: &[Traced]) -> wit::History {
    wit::History {
        lengths: commits.iter().map(|commit| commit.files.len() as u8).collect(),
        files: commits.iter().flat_map(|commit| &commit.files).copied().collect(),
        subject_lengths: commits.iter().map(|commit| commit.subject.len().min(255) as u8).collect(),
    }
}
