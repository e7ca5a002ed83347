//! Finds transcripts, freezes their lengths, and reads their first records to place them. Folder
//! names are never trusted: slugs collide, so only a recorded working folder counts.

use std::io;
use std::ops::ControlFlow;
use std::sync::Arc;

use pcl_component::wit::sessions::{Provider, Reading};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::opencode::{self, OpenDatabase};
use crate::stores::{self, Found};
use crate::workspace::Workspace;
use crate::{Head, Transcript, claude, codex, copilot, gemini, lines, pi, skipped};

/// A session in a database has no length of its own. This one only decides how many go in a batch.
const LENGTH_OF_A_DATABASE_SESSION: u64 = 256 << 10;

/// Everything found, for any workspace. It lives only as long as the run.
pub struct Inventory {
    pub transcripts: Vec<Transcript>,
    pub reading: Reading,
    /// The positions of the workspace's transcripts.
    pub(crate) in_workspace: Vec<usize>,
    by_thread: FxHashMap<String, Vec<usize>>,
    /// The threads whose sub-agents have transcripts of their own.
    parents: FxHashSet<String>,
}

pub fn discover(providers: &[Provider], workspace: &Workspace, open: OpenDatabase) -> Inventory {
    let mut reading = skipped::NOTHING;
    let mut found = Vec::new();
    for &provider in providers {
        found.extend(stores::files(provider, &mut reading));
    }

    let freeze = |file: Found| match file.provider {
        Provider::Opencode => sessions_in_database(file, open),
        _ => Ok(vec![freeze_file(file, workspace)?]),
    };
    let opened: Vec<_> = found.into_par_iter().map(freeze).collect();
    let mut transcripts = Vec::new();
    for file in opened {
        // Each session of a database counts as a file.
        reading.files_found += file.as_ref().map_or(1, Vec::len) as u32;
        match file {
            Ok(frozen) if frozen.iter().all(|it| it.head.is_complete()) => {
                transcripts.extend(frozen)
            }
            Ok(_) => reading.unplaced_files += 1,
            Err(_) => reading.unreadable_files += 1,
        }
    }
    // A thread's own file goes before those of its sub-agents, which may repeat it.
    transcripts.sort_by_key(|file| file.head.is_sub_agent);
    adopt_orphans(&mut transcripts);

    let belongs = belonging(&transcripts, workspace);
    let in_workspace = (0..transcripts.len()).filter(|position| belongs[*position]).collect();
    let mut by_thread = FxHashMap::<_, Vec<_>>::default();
    let mut parents = FxHashSet::default();
    for (position, file) in transcripts.iter().enumerate() {
        by_thread.entry(file.head.thread.clone()).or_default().push(position);
        if let Some(parent) = &file.head.parent {
            parents.insert(parent.clone());
        }
    }
    Inventory { transcripts, reading, in_workspace, by_thread, parents }
}

impl Inventory {
    pub(super) fn has_sub_agents_of(&self, head: &Head) -> bool {
        self.parents.contains(&head.thread)
    }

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

fn freeze_file(found: Found, workspace: &Workspace) -> io::Result<Transcript> {
    let Found { provider, path, home_store } = found;
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let thread = name.trim_end_matches(".zst").trim_end_matches(".jsonl").into();
    let mut head = Head { thread, ..Head::default() };
    let length = path.metadata()?.len();
    let file = Transcript { home_store, ..Transcript::new(provider, path, length) };

    if provider == Provider::Codex {
        codex::read_short_head(&file, &mut head)?;
        if head.is_complete() {
            return Ok(Transcript { head, ..file });
        }
    }
    let read_head = match provider {
        Provider::Gemini => {
            return Ok(Transcript { head: gemini::head(&file, workspace)?, ..file });
        }
        Provider::Codex => codex::read_head,
        Provider::Pi => pi::read_head,
        Provider::Copilot => copilot::read_head,
        Provider::Claude | Provider::Qoder | Provider::Opencode => claude::read_head,
    };
    let faults = lines::each(file.open(0)?, lines::SMALL_CHUNK, |line, _| {
        read_head(line, &mut head);
        if head.is_complete() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    faults.outcome.map(|()| Transcript { head, ..file })
}

fn sessions_in_database(found: Found, open: OpenDatabase) -> io::Result<Vec<Transcript>> {
    let database = open(&found.path);
    let mut transcripts = Vec::new();
    for session in database.sessions()? {
        transcripts.push(Transcript {
            head: opencode::head(session),
            database: Some(Arc::clone(&database)),
            ..Transcript::new(found.provider, found.path.clone(), LENGTH_OF_A_DATABASE_SESSION)
        });
    }
    Ok(transcripts)
}

/// Codex starts reviewers of its own, whose files may name no parent. Each works for the thread
/// that last started in its folder.
fn adopt_orphans(transcripts: &mut [Transcript]) {
    let is_orphan = |file: &Transcript| {
        file.provider == Provider::Codex && file.head.is_sub_agent && file.head.parent.is_none()
    };
    if !transcripts.iter().any(is_orphan) {
        return;
    }
    let mut by_start: Vec<_> =
        transcripts.iter_mut().filter(|it| it.provider == Provider::Codex).collect();
    by_start.sort_by_key(|file| file.head.started);
    let mut latest_in_folder = FxHashMap::default();
    for file in by_start {
        if !file.head.is_sub_agent {
            latest_in_folder.insert(file.head.folder.clone(), file.head.thread.clone());
        } else if is_orphan(file) {
            file.head.parent = latest_in_folder.get(&file.head.folder).cloned();
        }
    }
}

/// A file belongs if it started in the workspace, or works for a thread that belongs.
fn belonging(transcripts: &[Transcript], workspace: &Workspace) -> Vec<bool> {
    let mut by_folder = FxHashMap::default();
    let mut belongs = vec![false; transcripts.len()];
    for (file, belongs) in transcripts.iter().zip(&mut belongs) {
        if let Some(folder) = &file.head.folder {
            *belongs = *by_folder.entry(folder).or_insert_with(|| workspace.holds_folder(folder));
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
