//! The git commands that write. They run none of the user's hooks, which could edit files after
//! these were proved.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::git;
use pcl_base::project::Project;

use super::task_files;

pub struct Repository {
    project: Project,
    /// The git directory that all worktrees share.
    common_folder: PathBuf,
    /// Whether git knows a name and an address to commit under.
    has_identity: bool,
}

/// The repository, while no other thread or run changes it.
pub struct Writer<'a> {
    repository: &'a Repository,
    lock: File,
}

pub enum Merged {
    Commit(String),
    Conflicts(Vec<String>),
}

pub fn full_name(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

impl Repository {
    pub fn of(project: &Project) -> Result<Self> {
        let printed = git::output(&project.tree, ["rev-parse", "--git-common-dir"])?;
        let is_known = |who| git::output(&project.tree, ["var", who]).is_ok();
        Ok(Self {
            project: project.clone(),
            common_folder: project.tree.join(printed.trim_ascii_end().to_path_lossy()),
            has_identity: is_known("GIT_AUTHOR_IDENT") && is_known("GIT_COMMITTER_IDENT"),
        })
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        git::resolve(&self.project.tree, &full_name(branch))
    }

    pub fn is_ancestor(&self, commit: &str, of: &str) -> bool {
        git::output(&self.project.tree, ["merge-base", "--is-ancestor", commit, of]).is_ok()
    }

    pub fn writer(&self) -> Result<Writer<'_>> {
        Ok(Writer { repository: self, lock: task_files::lock_repository(&self.project)? })
    }
}

impl Writer<'_> {
    /// Runs git in `folder`, and returns what it printed, trimmed.
    pub fn git<S: AsRef<OsStr>>(
        &self,
        folder: &Path,
        args: impl IntoIterator<Item = S>,
    ) -> Result<String> {
        let done = self.command(folder)?.args(args).output().map_err(git::cannot_run)?;
        if done.status.success() {
            return Ok(done.stdout.trim_ascii().to_str_lossy().into());
        }
        let said = done.stderr.to_str_lossy();
        let cause = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("no message");
        let fatal = said.lines().find(|line| line.starts_with("fatal:"));
        Err(Error::invalid_input(format!("git failed: {}", fatal.unwrap_or(cause)))
            .hint("mend that, and run the command again"))
    }

    fn command(&self, folder: &Path) -> Result<std::process::Command> {
        let mut command = git::command(folder);
        command.args(["-c", "core.hooksPath=/dev/null"]).env_remove("GIT_INDEX_FILE");
        if !self.repository.has_identity {
            command.args(["-c", "user.name=pcl", "-c", "user.email=pcl@localhost"]);
        }
        // A git that outlives us keeps the lock through its stdin, so the next run waits for it.
        command.stdin(self.lock.try_clone().reading(folder)?);
        Ok(command)
    }

    /// Merges two commits without a worktree. The result is on no branch.
    pub fn merge(&self, ours: &str, theirs: &str, message: &str) -> Result<Merged> {
        if self.repository.is_ancestor(ours, theirs) {
            return Ok(Merged::Commit(theirs.into()));
        }
        let folder = &self.repository.project.tree;
        let mut merge = self.command(folder)?;
        merge.args(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]);
        let done = merge.args([ours, theirs]).output().map_err(git::cannot_run)?;
        // It prints the tree, and then the files that conflict.
        let printed = done.stdout.to_str_lossy();
        let mut fields = printed.split_terminator('\0');
        match (done.status.success(), fields.next()) {
            (true, Some(tree)) => {
                let commit = ["commit-tree", "-m", message, "-p", ours, "-p", theirs, tree];
                Ok(Merged::Commit(self.git(folder, commit)?))
            }
            (false, Some(_)) => Ok(Merged::Conflicts(fields.map(String::from).collect())),
            (_, None) => {
                let cause = done.stderr.lines().next().unwrap_or_default().to_str_lossy();
                Err(Error::invalid_input(format!("git cannot merge the branches: {cause}"))
                    .hint("this needs git 2.38 or later; or merge them into your branch yourself"))
            }
        }
    }

    /// A git that was killed leaves its locks. Only the holder of a task's lock may call this.
    pub fn remove_stale_locks(&self, branch: &str, private_folder: Option<&Path>) -> Result<()> {
        let branch_lock = self.repository.common_folder.join(full_name(branch) + ".lock");
        task_files::remove_if_present(&branch_lock)?;
        if let Some(folder) = private_folder {
            task_files::remove_if_present(&folder.join("index.lock"))?;
            task_files::remove_if_present(&folder.join("HEAD.lock"))?;
        }
        Ok(())
    }

    /// Makes git forget the worktree at `top`, even one that it never finished making.
    /// `git worktree prune` would also forget the user's own, such as one on a disk that is away.
    pub fn forget_worktree(&self, top: &Path) -> Result<()> {
        let Ok(entries) = fs::read_dir(self.repository.common_folder.join("worktrees")) else {
            return Ok(());
        };
        for entry in entries.flatten() {
            let private = entry.path();
            let link = fs::read_to_string(private.join("gitdir")).unwrap_or_default();
            let is_that_one = match Path::new(link.trim()).parent() {
                Some(linked) => is_same_place(&private.join(linked), top),
                None => private.file_name() == top.file_name(),
            };
            if is_that_one {
                fs::remove_dir_all(&private).writing(&private)?;
            }
        }
        Ok(())
    }
}

/// The last step of either path may be missing.
fn is_same_place(first: &Path, second: &Path) -> bool {
    let real_parent = |path: &Path| dunce::canonicalize(path.parent()?).ok();
    first == second
        || (first.file_name() == second.file_name()
            && real_parent(first).is_some_and(|parent| Some(parent) == real_parent(second)))
}
