//! The recent commits below `HEAD`: which files each touched, and the words of its subject.
//! They are cached by commit id, so a new commit, a rebase or another branch reads only what is new.

use std::path::Path;

use bstr::{BString, ByteSlice};
use pcl_base::git;
use pcl_base::project::Project;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::index::{Cache, Term};
use super::scan;
use super::scan::words::Splitter;

const CACHE_NAME: &str = "history";
/// Past this many, most of the cached paths belong to commits that have dropped out.
const MOST_PATHS: usize = 100_000;
/// Larger commits are reformats and imports, which say nothing about what belongs together.
const MOST_FILES: usize = 30;
/// Merges repeat their branches. A root, or the edge of a shallow clone, seems to add everything.
const WALK: [&str; 3] = ["--min-parents=1", "--max-parents=1", "--max-count=3000"];
const MOST_SUBJECT_NAMES: usize = 60;
/// Starts each commit in a log. No status letter can be mistaken for it.
const COMMIT_MARK: u8 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct History {
    pub head: Option<String>,
    is_shallow: bool,
    /// Every path that `commits` refer to.
    paths: Vec<BString>,
    /// Newest first.
    commits: Vec<Commit>,
}

#[derive(Serialize, Deserialize)]
struct Commit {
    id: BString,
    subject: Vec<Term>,
    /// Empty for a large commit.
    touched: Vec<u32>,
    /// Old path, then new.
    renames: Vec<(u32, u32)>,
}

/// A commit, with its files as they are known today.
pub struct Traced<'a> {
    pub files: Vec<u32>,
    pub subject: &'a [Term],
}

impl History {
    /// Empty where there are no commits or git cannot read them: the ranking does without.
    pub fn read(project: &Project) -> Self {
        let tree = &project.tree;
        let Ok(printed) =
            git::output(tree, ["rev-parse", "--is-shallow-repository", "--verify", "HEAD"])
        else {
            return Self::default();
        };
        let printed = printed.to_str_lossy();
        let (shallow, head) = printed.trim().split_once('\n').unwrap_or_default();
        let is_shallow = shallow == "true";
        let cache = Cache::of(project);
        let mut history: Self = cache.load(CACHE_NAME).unwrap_or_default();
        if history.head.as_deref() != Some(head) || history.is_shallow != is_shallow {
            history.catch_up(tree, head);
            history.head = Some(head.into());
            history.is_shallow = is_shallow;
            cache.save(CACHE_NAME, &history);
        }
        history
    }

    /// The commits newest first, with each path taken through later renames to `position`.
    pub fn trace(&self, position: impl Fn(&[u8]) -> Option<u32>) -> Vec<Traced<'_>> {
        let mut today: Vec<_> = self.paths.iter().map(|path| position(path)).collect();
        let mut traced = Vec::with_capacity(self.commits.len());
        for commit in &self.commits {
            let files = commit.touched.iter().filter_map(|&path| today[path as usize]).collect();
            traced.push(Traced { files, subject: &commit.subject });
            // All are read before any is written, since one commit can swap two names.
            let moved: Vec<_> =
                commit.renames.iter().map(|&(old, new)| (old, today[new as usize])).collect();
            for (old, file) in moved {
                today[old as usize] = file;
            }
        }
        traced
    }

    fn catch_up(&mut self, tree: &Path, head: &str) {
        if self.commits.is_empty() || self.paths.len() > MOST_PATHS {
            *self = Self::of_log(&log(tree, &[&WALK[..], &[head]].concat()));
            return;
        }
        let wanted =
            git::output(tree, [&["rev-list"], &WALK[..], &[head]].concat()).unwrap_or_default();
        let wanted = wanted.to_str_lossy();
        let mut known: FxHashMap<_, _> =
            self.commits.drain(..).map(|it| (it.id.clone(), it)).collect();
        let missing: Vec<_> =
            wanted.lines().filter(|id| !known.contains_key(id.as_bytes().as_bstr())).collect();
        // Small enough for the shortest command line limit, Windows'.
        for ids in missing.chunks(400) {
            let commits = self.read_log(&log(tree, &[&["--no-walk=unsorted"], ids].concat()));
            known.extend(commits.into_iter().map(|commit| (commit.id.clone(), commit)));
        }
        self.commits =
            wanted.lines().filter_map(|id| known.remove(id.as_bytes().as_bstr())).collect();
    }

    pub fn of_log(printed: &[u8]) -> Self {
        let mut history = Self::default();
        history.commits = history.read_log(printed);
        history
    }

    fn read_log(&mut self, printed: &[u8]) -> Vec<Commit> {
        let mut ids: FxHashMap<BString, u32> = self.paths.drain(..).zip(0..).collect();
        let mut intern = |path: Option<&[u8]>| {
            let path = path.unwrap_or_default().as_bstr();
            if let Some(&id) = ids.get(path) {
                return id;
            }
            let id = ids.len() as u32;
            ids.insert(path.into(), id);
            id
        };
        let mut commits: Vec<Commit> = Vec::new();
        let mut fields = printed.split_str("\0");
        while let Some(field) = fields.next() {
            match (field.trim_ascii_start(), commits.last_mut()) {
                ([COMMIT_MARK, header @ ..], _) => commits.push(Commit::from_header(header)),
                ([b'R', ..], Some(commit)) => {
                    let (old, new) = (intern(fields.next()), intern(fields.next()));
                    commit.renames.push((old, new));
                    commit.touched.push(new);
                }
                ([_, ..], Some(commit)) => commit.touched.push(intern(fields.next())),
                _ => {}
            }
        }
        for commit in &mut commits {
            if commit.touched.len() > MOST_FILES {
                commit.touched = Vec::new();
            }
        }
        self.paths = vec![BString::default(); ids.len()];
        for (path, id) in ids {
            self.paths[id as usize] = path;
        }
        commits
    }
}

fn log(tree: &Path, selection: &[&str]) -> Vec<u8> {
    let flags = ["log", "-z", "--name-status", "--relative", "--no-show-signature", "--no-color"];
    let ask = |renames| {
        let format = ["--format=%x01%H %s", "-l200", renames];
        git::output(tree, [&flags[..], &format, selection, &["--"]].concat())
    };
    // Finding edited renames reads file contents, which a partial clone does not have.
    ask("-M").or_else(|_| ask("-M100%")).unwrap_or_default()
}

impl Commit {
    fn from_header(header: &[u8]) -> Self {
        let (id, text) = header.split_once_str(" ").unwrap_or((header, b""));
        let (mut subject, mut splitter) = (Vec::new(), Splitter::default());
        for name in scan::names(text).take(MOST_SUBJECT_NAMES) {
            splitter.words(name, |word| subject.push(Term::of(word)));
        }
        subject.sort_unstable();
        subject.dedup();
        Self { id: id.into(), subject, touched: vec![], renames: vec![] }
    }
}
