//! From a diff, a task or both to ranked files with reasons. It writes nothing but the cache.

use std::collections::BTreeMap;
use std::path::Path;
use std::thread;

use bstr::BString;
use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_base::threads::wait_for;
use pcl_code::diff::{Diff, FileChange, Mode};
use pcl_code::history::History;
use pcl_code::index::{Index, Scope, Term, is_sensitive, mark};
use pcl_component::wit::impact::{ChangedPath, ExplainRequest, Explained, Lead, SetAsideReason};
use pcl_component::wit::receipts::Passage;

use super::TaskText;
use super::facts::{self, Facts, MOST_CHANGES};
use super::{inspect, manifests};
use crate::code::index::IndexRun;
use crate::command::Invocation;

pub enum DiffChoice<'a> {
    None,
    Git(&'a Mode),
    Provided(&'a Path),
}

pub struct Analysis {
    pub(super) index: Index,
    pub(super) index_run: IndexRun,
    /// Holds only the changed files that count.
    pub(super) diff: Option<Diff>,
    /// The other changed files, each with the reason it does not count.
    pub(super) excluded: Vec<(FileChange, String)>,
    pub(super) set_aside: BTreeMap<BString, SetAsideReason>,
    /// The positions of the changed files that the ranking started from, in order of path.
    pub(super) main_changes: Vec<usize>,
    /// Those of the other changed files that are not set aside, most important first.
    pub(super) lesser_changes: Vec<usize>,
    pub(super) has_task: bool,
    pub(super) leads: Vec<Lead>,
    /// By position in the index.
    pub(super) changed_passages: Vec<(u32, Vec<Passage>)>,
    pub(super) pinned: Vec<u32>,
    /// Whether a task has enough in common with the best files to go by.
    pub is_clear_match: bool,
    /// Its changed files are the main ones, and then the lesser.
    pub(super) explained: Explained,
}

/// All that an analysis reads from git and the tree.
pub struct Inputs {
    pub index: Index,
    pub diff: Option<Diff>,
    scope: Scope,
    history: History,
}

impl Inputs {
    pub fn read(invocation: &Invocation, project: &Project, choice: DiffChoice) -> Result<Self> {
        let scope = Scope::new(project.config()?);
        let read_diff = || match choice {
            DiffChoice::None => Ok(None),
            DiffChoice::Git(mode) => Diff::from_git(project, mode).map(Some),
            DiffChoice::Provided(file) => {
                Diff::provided(project, file, &invocation.folder).map(Some)
            }
        };
        let read_history = || {
            invocation.guest.start();
            History::read(project)
        };
        let (index, history, diff) = thread::scope(|threads| {
            let diff = threads.spawn(read_diff);
            let history = threads.spawn(read_history);
            let index = Index::refresh(project, &scope, invocation.now);
            (index, wait_for(history), wait_for(diff))
        });
        Ok(Self { index: index?, diff: diff?, scope, history })
    }
}

impl Analysis {
    pub fn run(
        invocation: &Invocation,
        project: &Project,
        choice: DiffChoice,
        task: Option<&TaskText>,
    ) -> Result<Self> {
        Self::of(invocation, Inputs::read(invocation, project, choice)?, task)
    }

    pub fn of(invocation: &Invocation, inputs: Inputs, task: Option<&TaskText>) -> Result<Self> {
        let Inputs { index, mut diff, scope, history } = inputs;
        let mut excluded = Vec::new();
        let mut changed = &mut [][..];
        if let Some(diff) = &mut diff {
            if diff.wants_untracked {
                diff.add_untracked(&index.untracked)?;
            }
            excluded = take_excluded(diff, &index, &scope)?;
            changed = &mut diff.files;
        }
        let Facts { request, set_aside, change_order: mut main_changes, texts } =
            facts::gather(&invocation.guest, &index, &history, changed, task)?;
        let ranking = invocation.guest.call(&request)?;
        let pinned = request.task.and_then(|task| task.pinned).unwrap_or_default();
        let lesser_changes = main_changes.split_off(main_changes.len().min(MOST_CHANGES));
        main_changes.sort_unstable();

        let offered = main_changes.iter().chain(&lesser_changes).map(|&place| &changed[place]);
        let changed = changed_paths(&index, offered);
        let paths = changed
            .iter()
            .map(|file| &file.path)
            .chain(ranking.leads.iter().map(|lead| &lead.path));
        let manifests =
            manifests::gather(&index, paths.chain(&ranking.further_tests).map(String::as_str));
        let request = ExplainRequest {
            leads: inspect::inspect(&index, ranking.leads, &texts),
            further_tests: ranking.further_tests,
            changed,
            manifests,
            test_command: scope.config.command("test").map(String::from),
            environment: Some(pcl_component::environment()),
        };
        let explained = invocation.guest.call(&request)?;
        Ok(Self {
            index_run: IndexRun::of(&index.manifest, &scope, history.head),
            leads: request.leads.into_iter().map(|inspected| inspected.lead).collect(),
            changed_passages: ranking.changed_passages.unwrap_or_default(),
            pinned,
            is_clear_match: ranking.is_clear_match == Some(true),
            has_task: task.is_some(),
            index,
            diff,
            excluded,
            set_aside,
            main_changes,
            lesser_changes,
            explained,
        })
    }

    /// Whether there is neither a task nor any changed file to speak of.
    pub fn is_empty(&self) -> bool {
        !self.has_task && self.excluded.is_empty() && self.changed().is_empty()
    }

    /// Each ranked file's path and reason, best first.
    pub fn likely_impacted(&self) -> impl Iterator<Item = (&str, &str)> {
        let explained = self.leads.iter().zip(&self.explained.leads);
        explained.map(|(lead, why)| (lead.path.as_str(), why.reason.as_str()))
    }

    pub(super) fn changed(&self) -> &[FileChange] {
        self.diff.as_ref().map_or(&[], |diff| &diff.files)
    }
}

fn changed_paths<'a>(
    index: &Index,
    changes: impl Iterator<Item = &'a FileChange>,
) -> Vec<ChangedPath> {
    let postings = index.postings(Term::of(b"test"));
    let says_test = |file: u32| {
        let found = postings.binary_search_by_key(&file, |(file, _)| *file);
        found.is_ok_and(|place| postings[place].1.has(mark::NAME))
    };
    let describe = |change: &FileChange| ChangedPath {
        path: change.path.to_string(),
        indexed: index.text(&change.path).is_some(),
        deleted: change.status == 'D',
        says_test: index.position(&change.path).is_some_and(says_test),
    };
    changes.map(describe).collect()
}

/// Takes the files that are out of scope from `diff`, and returns them without their lines.
fn take_excluded(
    diff: &mut Diff,
    index: &Index,
    scope: &Scope,
) -> Result<Vec<(FileChange, String)>> {
    let mut excluded = Vec::new();
    for file in std::mem::take(&mut diff.files) {
        let mut reason = exclusion(&file.path, index, scope)?;
        // A file moved out of a sensitive place brings that place's lines with it.
        if reason.is_none()
            && let Some(old_path) = &file.old_path
        {
            reason = exclusion(old_path, index, scope)?.filter(|reason| is_sensitive(reason));
        }
        match reason {
            Some(reason) => excluded.push((FileChange::new(file.path, file.status), reason)),
            None => diff.files.push(file),
        }
    }
    Ok(excluded)
}

fn exclusion(path: &[u8], index: &Index, scope: &Scope) -> Result<Option<String>> {
    if facts::is_own_file(path) {
        Ok(Some("pcl_own_file".into()))
    } else if index.text(path).is_some() {
        Ok(None)
    } else {
        scope.exclusion(path)
    }
}
