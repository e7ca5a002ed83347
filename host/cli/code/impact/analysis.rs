//! From a diff, a task or both to ranked files with reasons. It writes nothing but the cache.

use std::path::Path;

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_code::diff::{Diff, FileChange, Mode};
use pcl_code::history::History;
use pcl_code::index::{Index, Scope, Term, mark};
use pcl_component::wit::impact::{ChangedPath, ExplainRequest, Explained, Lead};

use super::facts::{self, TaskText};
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
    pub(super) has_task: bool,
    pub(super) leads: Vec<Lead>,
    pub(super) explained: Explained,
}

impl Analysis {
    pub fn run(
        invocation: &Invocation,
        project: &Project,
        choice: DiffChoice,
        task: Option<&TaskText>,
    ) -> Result<Self> {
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
        let refresh = || Index::refresh(project, &scope, invocation.now);
        let ((index, history), diff) = beside(|| beside(refresh, read_history), read_diff);
        let (index, mut diff) = (index?, diff?);

        let excluded =
            diff.as_mut().map(|diff| settle(diff, &index, &scope)).transpose()?.unwrap_or_default();
        let changed = diff.as_ref().map_or(&[][..], |diff| &diff.files);
        let ranking = invocation.guest.call(&facts::gather(&index, &history, changed, task))?;

        let saying_test =
            index.postings(Term::of(b"test")).into_iter().filter(|(_, it)| it.has(mark::NAME));
        let saying_test: Vec<_> = saying_test.map(|(file, _)| file).collect();
        let changed = Vec::from_iter(changed.iter().map(|file| ChangedPath {
            path: file.path.to_string(),
            indexed: index.text(&file.path).is_some(),
            deleted: file.status == 'D',
            says_test:
                index.position(&file.path).is_some_and(|it| saying_test.binary_search(&it).is_ok()),
        }));
        let paths = changed
            .iter()
            .map(|file| &file.path)
            .chain(ranking.leads.iter().map(|lead| &lead.path));
        let manifests =
            manifests::gather(&index, paths.chain(&ranking.further_tests).map(String::as_str));
        let request = ExplainRequest {
            leads: inspect::inspect(&index, ranking.leads),
            further_tests: ranking.further_tests,
            changed,
            manifests,
            test_command: scope.config.command("test").map(String::from),
        };
        let explained = invocation.guest.call(&request)?;
        Ok(Self {
            index_run: IndexRun::of(&index.manifest, &scope, history.head),
            leads: request.leads.into_iter().map(|inspected| inspected.lead).collect(),
            has_task: task.is_some(),
            index,
            diff,
            excluded,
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

/// Adds the untracked files if they are wanted, and takes out the files that are out of scope.
fn settle(diff: &mut Diff, index: &Index, scope: &Scope) -> Result<Vec<(FileChange, String)>> {
    if diff.wants_untracked {
        diff.add_untracked(&index.untracked)?;
    }
    let mut excluded = Vec::new();
    let mut untracked_read = 0;
    for mut file in std::mem::take(&mut diff.files) {
        let exclusion = |path: &[u8]| match index.text(path) {
            _ if facts::is_own_file(path) => Ok(Some("pcl_own_file".into())),
            Some(_) => Ok(None),
            None => scope.exclusion(path),
        };
        // A file moved out of a sensitive place brings that place's lines with it.
        let former = file.old_path.as_ref().map(|path| exclusion(path)).transpose()?.flatten();
        match exclusion(&file.path)?
            .or(former.filter(|reason| pcl_code::index::is_sensitive(reason)))
        {
            Some(reason) => excluded.push((FileChange::new(file.path, file.status), reason)),
            None => {
                // An unignored build folder can hold thousands; few of them will be ranked from.
                if file.is_untracked && untracked_read < 20 * facts::MOST_CHANGES {
                    untracked_read += 1;
                    index
                        .position(&file.path)
                        .and_then(|it| index.read(it))
                        .inspect(|text| file.add_whole(text));
                }
                diff.files.push(file);
            }
        }
    }
    Ok(excluded)
}
