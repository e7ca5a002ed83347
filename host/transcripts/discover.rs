//! Finds transcript files, freezes their lengths, and looks at each end to place them. Folder
//! names are never trusted: slugs collide, so only a recorded working folder counts.

use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::{env, io};

use jiff::Timestamp;
use pcl_component::wit::sessions::{Provider, Reading};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use walkdir::WalkDir;

use super::json::{self, shapes};
use super::{Head, Setting, Transcript, claude, codex, lines, skipped};

/// Everything found, for any workspace. It lives only as long as the run.
pub struct Inventory {
    pub transcripts: Vec<Transcript>,
    /// The workspace's files, each with its last activity in the window.
    pub in_workspace: Vec<(usize, Option<i64>)>,
    pub reading: Reading,
    by_thread: FxHashMap<String, Vec<usize>>,
}

pub fn discover(providers: &[Provider], setting: Setting) -> Inventory {
    let mut reading = skipped::NOTHING;
    let mut found = Vec::new();
    for &provider in providers {
        for (folder, home_store) in stores(provider) {
            let files = files_under(&folder, &mut reading);
            found.extend(files.into_iter().map(|path| (provider, path, home_store)));
        }
    }
    reading.files_found = found.len() as u32;

    let opened: Vec<_> = found
        .into_par_iter()
        .map(|(provider, path, home_store)| Transcript::freeze(provider, path, home_store))
        .collect();
    let mut transcripts = Vec::new();
    for file in opened {
        match file {
            Ok(file) if file.head.is_complete() => transcripts.push(file),
            Ok(_) => reading.unplaced_files += 1,
            Err(_) => reading.unreadable_files += 1,
        }
    }
    // A thread's own file goes before those of its sub-agents, which may repeat it.
    transcripts.sort_by_key(|file| file.head.is_sub_agent);

    let belongs = belonging(&transcripts, setting);
    let ours = transcripts.par_iter_mut().enumerate().filter(|(at, _)| belongs[*at]);
    let in_workspace = ours.map(|(at, file)| (at, file.last_activity(setting))).collect();

    let mut by_thread = FxHashMap::<_, Vec<_>>::default();
    for (at, file) in transcripts.iter().enumerate() {
        by_thread.entry(file.head.thread.clone()).or_default().push(at);
    }
    Inventory { transcripts, in_workspace, reading, by_thread }
}

impl Inventory {
    /// The files that `head`'s file may have copied its history from.
    pub(super) fn origins_of(&self, head: &Head) -> Vec<&Transcript> {
        let Some(origin) = head.forked_from.as_ref().or(head.parent.as_ref()) else {
            return vec![];
        };
        match self.by_thread.get(origin) {
            Some(files) if *origin != head.thread => {
                files.iter().map(|at| &self.transcripts[*at]).collect()
            }
            _ => vec![],
        }
    }
}

/// The folders where a provider keeps transcripts, and whether each is a home-session store.
fn stores(provider: Provider) -> Vec<(PathBuf, bool)> {
    let (variable, defaults, folders): (_, &[&str], &[&str]) = match provider {
        Provider::Claude => {
            (Some("CLAUDE_CONFIG_DIR"), &[".claude", ".config/claude"], &["projects"])
        }
        Provider::Codex => (Some("CODEX_HOME"), &[".codex"], &["sessions", "archived_sessions"]),
        Provider::Qoder => {
            (None, &[".qoder", ".qoderwork", ".qoder-cn"], &["projects", "sessions"])
        }
    };
    let roots: Vec<PathBuf> = match variable.and_then(env::var_os).filter(|it| !it.is_empty()) {
        Some(root) => vec![root.into()],
        None => defaults.iter().filter_map(|name| Some(env::home_dir()?.join(name))).collect(),
    };
    let mut stores = Vec::new();
    for root in roots {
        for &folder in folders {
            stores.push((root.join(folder), provider == Provider::Qoder && folder == "sessions"));
        }
    }
    stores
}

fn files_under(folder: &Path, reading: &mut Reading) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if folder.try_exists().is_ok_and(|exists| !exists) {
        return files;
    }
    for entry in WalkDir::new(folder).follow_links(true) {
        let Ok(entry) = entry else {
            reading.unreadable_files += 1;
            continue;
        };
        let (path, name) = (entry.path(), entry.file_name().as_encoded_bytes());
        let is_plain = name.ends_with(b".jsonl") && name != b"journal.jsonl";
        let is_only_copy = name.ends_with(b".jsonl.zst") && !path.with_extension("").exists();
        if entry.file_type().is_file() && (is_plain || is_only_copy) {
            files.push(entry.into_path());
        }
    }
    files.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    files
}

/// A file belongs if it started in the workspace, or works for a thread that belongs.
fn belonging(transcripts: &[Transcript], setting: Setting) -> Vec<bool> {
    let mut by_folder = FxHashMap::default();
    let mut belongs = vec![false; transcripts.len()];
    for (file, belongs) in transcripts.iter().zip(&mut belongs) {
        if let Some(folder) = &file.head.folder {
            *belongs =
                *by_folder.entry(folder).or_insert_with(|| setting.workspace.holds_folder(folder));
        }
    }

    // Each pass takes in at least one more level of sub-agents.
    let mut threads = FxHashSet::default();
    loop {
        let known = threads.len();
        for (file, belongs) in transcripts.iter().zip(&mut belongs) {
            *belongs |= file.head.parent.as_ref().is_some_and(|parent| threads.contains(parent));
            if *belongs {
                threads.insert(&file.head.thread);
            }
        }
        if threads.len() == known {
            return belongs;
        }
    }
}

shapes! {
    Stamp { timestamp, ts, session_id as "sessionId" }
}

impl Head {
    fn is_complete(&self) -> bool {
        self.folder.is_some() && self.started.is_some()
    }
}

impl Transcript {
    pub(super) fn freeze(provider: Provider, path: PathBuf, home_store: bool) -> io::Result<Self> {
        let length = path.metadata()?.len();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let thread = name.trim_end_matches(".zst").trim_end_matches(".jsonl").into();
        let mut head = Head { thread, ..Head::default() };
        let turns = Default::default();
        let file = Self { provider, length, home_store, head: Head::default(), path, turns };
        let faults = lines::each(file.open(0)?, lines::SMALL_CHUNK, |line| {
            match provider {
                Provider::Claude | Provider::Qoder => claude::read_head(line, &mut head),
                Provider::Codex => codex::read_head(line, &mut head),
            }
            if head.is_complete() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        faults.outcome.map(|()| Self { head, ..file })
    }

    /// The time of the last record in the window, found by reading more and more of the end. It does
    /// not change when the file grows past the window, so a bundle can be made again later.
    fn last_activity(&mut self, setting: Setting) -> Option<i64> {
        let window = setting.window.millis();
        let started = self.head.started.filter(|started| started <= window.end())?;
        if self.is_compressed() && self.was_last_written_within(started..*window.start()) {
            return None;
        }
        // A file that fails here stays in, to be counted as unreadable when it is read.
        let if_unreadable = Some(started.max(*window.start()));
        let mut span = if self.is_compressed() { self.length } else { lines::SMALL_CHUNK as u64 };
        loop {
            let start = self.length.saturating_sub(span);
            let (mut last, mut session, mut is_past_start) = (None, None, start == 0);
            let Ok(tail) = self.open(start) else { return if_unreadable };
            let faults = lines::each(tail, span.min(lines::LARGE_CHUNK as u64) as usize, |line| {
                let stamp: Stamp = json::parse(line);
                match stamp.timestamp.or(stamp.ts).time() {
                    Some(time) if window.contains(&time) => {
                        last = last.max(Some(time));
                        session = stamp.session_id.owned_word().or(session.take());
                    }
                    Some(time) => is_past_start |= time < *window.start(),
                    None => {}
                }
                ControlFlow::Continue(())
            });
            if faults.outcome.is_err() {
                return last.or(if_unreadable);
            }
            if last.is_some() || is_past_start {
                // A file under another name still belongs to the session that its records name.
                let named = session.filter(|session| *session != self.head.thread);
                self.head.parent = self.head.parent.take().or(named);
                return last.or(Some(started).filter(|started| window.contains(started)));
            }
            span = span.saturating_mul(8);
        }
    }

    /// This saves unpacking an archive only to learn that it ends before the window.
    fn was_last_written_within(&self, millis: Range<i64>) -> bool {
        let written = self.path.metadata().and_then(|metadata| metadata.modified()).ok();
        let written = written.and_then(|time| Timestamp::try_from(time).ok());
        written.is_some_and(|time| millis.contains(&time.as_millisecond()))
    }
}
