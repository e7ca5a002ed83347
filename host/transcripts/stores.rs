//! Where each agent keeps its transcripts.

use std::env;
use std::path::{Path, PathBuf};

use pcl_component::wit::sessions::{Provider, Reading};
use walkdir::{DirEntry, WalkDir};

pub struct Found {
    pub provider: Provider,
    pub path: PathBuf,
    /// Whether it is in Qoder's home-session store.
    pub home_store: bool,
}

pub fn files(provider: Provider, reading: &mut Reading) -> Vec<Found> {
    let mut found = Vec::new();
    for folder in folders(provider) {
        if folder.try_exists().is_ok_and(|exists| !exists) {
            continue;
        }
        let mut paths = Vec::new();
        let walk = WalkDir::new(&folder).follow_links(true).max_depth(depth(provider));
        for entry in walk.into_iter().filter_entry(|entry| may_hold_transcripts(provider, entry)) {
            match entry {
                Ok(entry) if is_transcript(provider, &entry) => paths.push(entry.into_path()),
                Ok(_) => {}
                Err(_) => reading.unreadable_files += 1,
            }
        }
        paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        let home_store = provider == Provider::Qoder && folder.ends_with("sessions");
        found.extend(paths.into_iter().map(|path| Found { provider, path, home_store }));
    }
    found
}

fn folders(provider: Provider) -> Vec<PathBuf> {
    match provider {
        Provider::Claude => {
            below("CLAUDE_CONFIG_DIR", &[".claude", ".config/claude"], &["projects"])
        }
        Provider::Codex => below("CODEX_HOME", &[".codex"], &["sessions", "archived_sessions"]),
        Provider::Qoder => below(
            "QODER_CONFIG_DIR",
            &[".qoder", ".qoderwork", ".qoder-cn"],
            &["projects", "sessions"],
        ),
        Provider::Opencode => below("XDG_DATA_HOME", &[".local/share"], &["opencode"]),
        Provider::Gemini => below("GEMINI_CLI_HOME", &[""], &[".gemini/tmp"]),
        Provider::Pi => match variable("PI_CODING_AGENT_SESSION_DIR") {
            Some(folder) => vec![folder],
            None => below("PI_CODING_AGENT_DIR", &[".pi/agent"], &["sessions"]),
        },
        Provider::Copilot => below("COPILOT_HOME", &[".copilot"], &["session-state"]),
    }
}

/// Each of `folders`, in the root that a variable names or else in each usual one under the home.
fn below(root_variable: &str, usual_roots: &[&str], folders: &[&str]) -> Vec<PathBuf> {
    let roots: Vec<PathBuf> = match (variable(root_variable), env::home_dir()) {
        (Some(root), _) => vec![root],
        (None, Some(home)) => usual_roots.iter().map(|root| home.join(root)).collect(),
        (None, None) => Vec::new(),
    };
    let mut paths = Vec::new();
    for root in roots {
        paths.extend(folders.iter().map(|folder| root.join(folder)));
    }
    paths
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Some agents keep snapshots of whole projects below these depths.
fn depth(provider: Provider) -> usize {
    match provider {
        Provider::Opencode => 1,
        Provider::Copilot => 2,
        _ => usize::MAX,
    }
}

fn may_hold_transcripts(provider: Provider, entry: &DirEntry) -> bool {
    provider != Provider::Gemini || entry.depth() != 2 || entry.file_name() == "chats"
}

fn is_transcript(provider: Provider, entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    // Where both forms of a file exist, the one that is still written to wins.
    let is_only_form = |other: &Path| !other.exists();
    let path = entry.path();
    let is_named_so = match provider {
        Provider::Opencode => name.starts_with("opencode") && name.ends_with(".db"),
        Provider::Copilot => {
            name == "events.jsonl" || (entry.depth() == 1 && name.ends_with(".jsonl"))
        }
        Provider::Gemini if name.ends_with(".json") => is_only_form(&path.with_extension("jsonl")),
        _ if name.ends_with(".jsonl.zst") => is_only_form(&path.with_extension("")),
        _ => name.ends_with(".jsonl") && name != "journal.jsonl",
    };
    is_named_so && entry.file_type().is_file()
}
