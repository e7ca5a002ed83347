//! Gathers what the guest ranks from: the files, their history, and the terms of a change or task.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use pcl_base::error::Result;
use pcl_code::diff::FileChange;
use pcl_code::history::{History, Traced};
use pcl_code::index::Index;
use pcl_code::language::Language;
use pcl_code::mentions::{Mentions, Named};
use pcl_code::{notebook, tokenize};
use pcl_component::Guest;
use pcl_component::wit::impact::{
    self as wit, FileKind, RankRequest, ScreenRequest, SetAsideReason, SuspectsRequest,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::TaskText;
use super::terms::Terms;
use crate::code::lookup;

/// A larger change is ranked from this many of its files: named ones, code, the most changed.
pub const MOST_CHANGES: usize = 12;
/// The changed files that are read before those are chosen. A change can add thousands.
const MOST_READ: usize = 20 * MOST_CHANGES;

pub struct Facts {
    pub request: RankRequest,
    /// The files that the guest keeps out of the ranking.
    pub set_aside: BTreeMap<BString, SetAsideReason>,
    /// The positions of the other changed files, most important first.
    pub change_order: Vec<usize>,
    /// The text of each file of the request's sources.
    pub texts: Vec<(u32, String)>,
}

/// The files that `init` writes. They never drive a ranking, and are never ranked.
pub fn is_own_file(path: &[u8]) -> bool {
    matches!(path, b"pcl.yaml" | b"AGENTS.md" | b"CLAUDE.md" | b".gitignore" | b".mcp.json")
}

/// Also fills in the lines of those `changed` files for which the diff has none that serve.
pub fn gather(
    guest: &Guest,
    index: &Index,
    history: &History,
    changed: &mut [FileChange],
    task: Option<&TaskText>,
) -> Result<Facts> {
    let mut table = FileTable::of(index);
    let positions: Vec<u32> = changed.iter().map(|change| table.position(&change.path)).collect();
    let mentions = task.map(|task| table.mentions_in(task)).unwrap_or_default();
    let pins = task.iter().flat_map(|task| &task.pins);
    let pinned = pins.map(|path| lookup::file(index, path)).collect::<Result<Vec<u32>>>()?;
    let mut named_files: Vec<u32> = mentions.iter().map(|mention| mention.file).collect();
    named_files.extend(&pinned);
    let (files, set_aside) = screen(guest, index, table.files, &named_files)?;

    let mut change_order: Vec<usize> = (0..changed.len()).collect();
    change_order.retain(|&place| {
        !(changed[place].is_untracked && set_aside.contains_key(&changed[place].path))
    });
    let priority_of = |change: &FileChange, file: u32| {
        (!named_files.contains(&file), priority(change, files.kinds[file as usize]))
    };
    change_order.sort_by_cached_key(|&place| priority_of(&changed[place], positions[place]));
    for &place in change_order.iter().take(MOST_READ) {
        complete_lines(&mut changed[place], positions[place], index);
    }
    change_order.sort_by_cached_key(|&place| priority_of(&changed[place], positions[place]));

    let mut terms = Terms::default();
    let mut changes = Vec::new();
    for &place in change_order.iter().take(MOST_CHANGES) {
        changes.push(terms.change(&changed[place], positions[place], index));
    }
    let (mentions, pinned) = (Some(mentions), Some(pinned));
    let task = task.map(|task| wit::Task { mentions, pinned, ..terms.task(task) });

    // History knows a renamed file by its former path.
    let mut former_paths = FxHashMap::<&[u8], u32>::default();
    for (change, &file) in changed.iter().zip(&positions) {
        former_paths.insert(change.old_path.as_ref().unwrap_or(&change.path), file);
    }
    let position_today =
        |path: &[u8]| former_paths.get(path).copied().or_else(|| index.position(path));
    let from_history = || {
        let commits = history.trace(position_today);
        (history_facts(&commits), terms.word_facts(index, &commits))
    };
    let (names, (history, words)) = rayon::join(|| terms.name_facts(index), from_history);

    let mut changed_files: Vec<u32> = change_order.iter().map(|&place| positions[place]).collect();
    changed_files.sort_unstable();
    let mut request =
        RankRequest { files, names, words, history, changes, changed_files, task, sources: None };
    let mut texts = Vec::new();
    if request.task.is_some() {
        let asking = SuspectsRequest { request };
        let suspects = guest.call(&asking)?;
        request = asking.request;
        let read = |file| Some((file, String::from_utf8(index.read(file)?).ok()?));
        texts = suspects.into_par_iter().filter_map(read).collect();
        request.sources = Some(tokenize::sources(&request, &texts));
    }
    Ok(Facts { request, set_aside, change_order, texts })
}

/// Lower is sooner.
fn priority(change: &FileChange, kind: FileKind) -> impl Ord + use<> {
    let kind = if change.status == 'D' { Language::of(&change.path).kind } else { kind };
    let size = change.added.count + change.removed.count;
    (kind != FileKind::Code, kind == FileKind::Generated, change.is_untracked, Reverse(size))
}

/// Git gives no lines for an untracked file, and for a notebook those of its JSON.
fn complete_lines(change: &mut FileChange, file: u32, index: &Index) {
    let is_new_without_lines = change.status == 'A' && change.ranges.is_empty();
    let is_notebook = notebook::is_notebook(&change.path);
    if !is_new_without_lines && !is_notebook {
        return;
    }
    let text = index.read(file);
    if is_new_without_lines && let Some(text) = &text {
        change.add_whole(text);
    }
    if is_notebook {
        notebook::narrow(change, &text.unwrap_or_default());
    }
}

/// Asks the guest which files to set aside, and marks those as withheld.
fn screen(
    guest: &Guest,
    index: &Index,
    files: wit::Files,
    named_files: &[u32],
) -> Result<(wit::Files, BTreeMap<BString, SetAsideReason>)> {
    let mut untracked_files = Vec::new();
    for path in index.untracked.iter().filter(|path| !is_own_file(path)) {
        let Some(file) = index.position(path) else { continue };
        if !index.entries()[file as usize].is_excluded() {
            untracked_files.push(file);
        }
    }
    let mut oversized_files = Vec::new();
    for (file, entry) in (0..).zip(index.entries()) {
        if entry.is_too_large() && Language::of(&entry.path).kind == FileKind::Code {
            oversized_files.push(file);
        }
    }
    if untracked_files.is_empty() && oversized_files.is_empty() {
        return Ok((files, BTreeMap::new()));
    }

    let named_files = named_files.to_vec();
    let mut request = ScreenRequest { files, named_files, untracked_files, oversized_files };
    let mut set_aside = BTreeMap::new();
    for wit::SetAsideFile { file, reason } in guest.call(&request)? {
        request.files.kinds[file as usize] = FileKind::Withheld;
        set_aside.entry(index.entries()[file as usize].path.clone()).or_insert(reason);
    }
    Ok((request.files, set_aside))
}

/// The index's files in its own order, and after them any other path that is asked for.
struct FileTable<'a> {
    index: &'a Index,
    files: wit::Files,
    others: FxHashMap<BString, u32>,
}

impl<'a> FileTable<'a> {
    fn of(index: &'a Index) -> Self {
        let files = wit::Files {
            paths: String::new(),
            kinds: vec![],
            word_counts: vec![],
            name_counts: vec![],
        };
        let mut table = Self { index, files, others: FxHashMap::default() };
        for entry in index.entries() {
            match entry.text() {
                Some(text) if !is_own_file(&entry.path) => {
                    table.push(&entry.path, text.kind, text.words, text.names)
                }
                _ => table.push(&entry.path, FileKind::Withheld, 0, 0),
            }
        }
        table
    }

    fn position(&mut self, path: &[u8]) -> u32 {
        if let Some(file) = self.index.position(path).or(self.others.get(path.as_bstr()).copied()) {
            return file;
        }
        let file = self.files.kinds.len() as u32;
        self.push(path, FileKind::Withheld, 0, 0);
        self.others.insert(path.into(), file);
        file
    }

    /// Where the task names files. They include those that git ignores or that are not checked out.
    fn mentions_in(&mut self, task: &TaskText) -> Vec<wit::Mention> {
        let index = self.index;
        let listed = index.entries().iter().map(|entry| &entry.path).chain(&index.missing);
        let mentions = Mentions::in_text(&format!("{}\n{}", task.title, task.description));
        let mut found = Vec::new();
        for (end, named) in mentions.resolve(listed.map(|path| path.as_slice())) {
            let file = match named {
                Named::Known(path) => self.position(path),
                Named::Unknown(path) if index.has_on_disk(path) => self.position(path.as_bytes()),
                Named::Unknown(_) => continue,
            };
            found.push(wit::Mention { file, end: end as u32 });
        }
        found
    }

    fn push(&mut self, path: &[u8], kind: FileKind, words: u32, names: u32) {
        // Only a supplied patch can hold a NUL in a path.
        let path = path.split_str("\0").next().unwrap_or(path);
        self.files.paths.extend([&path.to_str_lossy(), "\0"]);
        self.files.kinds.push(kind);
        self.files.word_counts.push(words);
        self.files.name_counts.push(names);
    }
}

fn history_facts(commits: &[Traced]) -> wit::History {
    wit::History {
        lengths: commits.iter().map(|commit| commit.files.len() as u8).collect(),
        files: commits.iter().flat_map(|commit| &commit.files).copied().collect(),
        subject_lengths: commits.iter().map(|commit| commit.subject.len().min(255) as u8).collect(),
    }
}
