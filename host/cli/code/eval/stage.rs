//! A scratch clone in which a case is replayed.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use pcl_base::error::{IoContext, Result};
use pcl_base::git;
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_code::diff::FileChange;
use pcl_code::history::History;
use pcl_code::index::{Index, Scope};
use pcl_component::wit::impact::{StudyRequest, StudyResult};
use tempfile::TempDir;

use crate::code::impact::{TaskText, facts};
use crate::command::Invocation;

/// It borrows the repository's objects. History is read from its `HEAD` down, so a case sees no
/// later commit.
pub struct Stage {
    clone: PathBuf,
    pub project: Project,
    _scratch: TempDir,
}

impl Stage {
    pub fn new(repository: &Path) -> Result<Self> {
        let scratch = tempfile::tempdir().writing(&std::env::temp_dir())?;
        let ask = |flag| {
            git::output(repository, ["rev-parse", flag])
                .map(|it| it.trim_ascii_end().to_path_lossy().into_owned())
        };
        let objects = repository.join(ask("--git-common-dir")?);
        let clone = dunce::canonicalize(scratch.path()).writing(scratch.path())?.join("clone");
        let flags = [
            "clone",
            "--quiet",
            "--shared",
            "--no-checkout",
            "--template=",
            "--config=core.hooksPath=none",
            "--",
        ];
        let places = [objects.as_os_str(), clone.as_os_str()];
        git::output(scratch.path(), flags.map(OsStr::new).into_iter().chain(places))?;
        let tree: PathBuf = clone.join(ask("--show-prefix")?).components().collect();
        Ok(Self { project: Project { root: tree.clone(), tree }, clone, _scratch: scratch })
    }

    pub fn check_out(&self, commit: &str) -> Result<()> {
        git::output(&self.clone, ["checkout", "--quiet", "--force", "--detach", commit, "--"])?;
        Ok(())
    }

    /// The paths that the study's file numbers refer to, and the study.
    pub fn study(
        &self,
        changed: &mut [FileChange],
        task: Option<&TaskText>,
        scope: &Scope,
        invocation: &Invocation,
    ) -> Result<(Vec<String>, StudyResult)> {
        let (index, history) = beside(
            || Index::refresh(&self.project, scope, invocation.now),
            || History::read(&self.project),
        );
        let facts = facts::gather(&invocation.guest, &index?, &history, changed, task)?;
        let request = StudyRequest { request: facts.request };
        let study = invocation.guest.call(&request)?;
        let paths = request.request.files.paths.split_terminator('\0').map(String::from);
        Ok((paths.collect(), study))
    }
}
