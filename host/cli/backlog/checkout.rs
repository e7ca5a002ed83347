//! A task's worktree: making it, committing its proved work, and removing it. Each step can be
//! repeated after a crash.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::project::Project;
use pcl_base::{files, git};
use pcl_component::Guest;
use pcl_store::records::Workspace;
use pcl_store::{Id, Store};

use super::Settings;
use super::repository::{Writer, full_name};
use super::task_files::{DisposableMark, TaskLock};
use crate::proof::tree::Tree;
use crate::proof::{Packet, changes, worktree};

pub struct Checkout<'a> {
    settings: &'a Settings,
    pub workspace: Workspace,
    /// The project as it is seen from inside the worktree.
    pub project: Project,
    mark: DisposableMark,
}

/// A branch and a folder that nothing has yet.
pub fn free_workspace(settings: &Settings, task: Id, start: String) -> Result<Workspace> {
    // Git cannot have both a branch `pcl` and branches below `pcl/`.
    let prefix = if settings.repository.tip("pcl").is_some() { "pcl-" } else { "pcl/" };
    let parent = worktrees_folder(settings)?;
    let mut name = task.to_string();
    let mut number = 1;
    while parent.join(&name).exists()
        || settings.repository.tip(&format!("{prefix}{name}")).is_some()
    {
        number += 1;
        name = format!("{task}-{number}");
    }
    Ok(Workspace {
        branch: format!("{prefix}{name}"),
        folder: parent.join(name),
        start,
        commit: None,
    })
}

/// Makes the folder, and returns its real path.
pub fn worktrees_folder(settings: &Settings) -> Result<PathBuf> {
    let folder = &settings.worktrees;
    let is_new = !folder.exists();
    let made = fs::create_dir_all(folder).writing(folder);
    made.map_err(|error| {
        error.hint("name a folder that you can write as run.worktrees in pcl.yaml")
    })?;
    // It may lie in a repository, whose status it must not disturb.
    if is_new {
        files::write_atomic(&folder.join(".gitignore"), b"*\n")?;
    }
    files::absolute(folder)
}

/// Removes the folder of the worktrees, if it was made for them and none is left.
pub fn remove_worktrees_folder(settings: &Settings) {
    let Ok(_writer) = settings.repository.writer() else { return };
    let ignore_file = settings.worktrees.join(".gitignore");
    let entries = fs::read_dir(&settings.worktrees).map_or(0, Iterator::count);
    if entries == 1 && fs::read(&ignore_file).is_ok_and(|rules| rules == b"*\n") {
        let _ = fs::remove_file(ignore_file).and_then(|()| fs::remove_dir(&settings.worktrees));
    }
}

/// A worktree that a killed run left half made can keep git from making any other.
pub fn clear_leftovers(settings: &Settings, store: &Store) -> Result<()> {
    for (task, workspace) in Workspace::by_task(store)? {
        let checkout = Checkout::new(settings, task, workspace);
        if checkout.mark.is_set()
            && let Some(_lock) = TaskLock::take(&settings.project, task)?
        {
            checkout.delete_if_disposable(&settings.repository.writer()?)?;
        }
    }
    Ok(())
}

impl<'a> Checkout<'a> {
    pub fn new(settings: &'a Settings, task: Id, workspace: Workspace) -> Self {
        let below_top = worktree::prefix(&settings.project).components();
        let tree = workspace.folder.components().chain(below_top).collect();
        Self {
            settings,
            project: Project { root: settings.project.root.clone(), tree },
            mark: DisposableMark::of(&settings.project, task),
            workspace,
        }
    }

    /// Whether the folder is a worktree that shares this project's state.
    pub fn is_usable(&self) -> bool {
        let found = Project::find(&self.project.tree);
        self.project.tree.is_dir() && found.is_ok_and(|found| found.root == self.project.root)
    }

    /// Makes the worktree, unless it is there.
    pub fn ensure(&self) -> Result<()> {
        let Workspace { branch, folder, start, .. } = &self.workspace;
        let writer = self.settings.repository.writer()?;
        self.delete_if_disposable(&writer)?;
        if !folder.exists() {
            self.mark.set()?;
            worktrees_folder(self.settings)?;
            writer.forget_worktree(folder)?;
            writer.remove_stale_locks(branch, None)?;
            let user_tree = &self.settings.project.tree;
            if self.settings.repository.tip(branch).is_none() {
                writer.git(user_tree, ["update-ref", &full_name(branch), start, ""])?;
            }
            let add = ["worktree", "add", "--quiet"].map(OsStr::new);
            writer.git(user_tree, add.into_iter().chain([folder.as_os_str(), branch.as_ref()]))?;
            self.mark.clear()?;
        }
        if !self.is_usable() {
            let message =
                format!("{} does not share this project's state", self.project.tree.display());
            return Err(Error::invalid_input(message)
                .hint("commit the project's folder, but not .project-loop/project.db"));
        }
        Ok(())
    }

    /// Puts the worktree back on its own branch, with the files as they are. An agent may have
    /// checked out another, which must get no commit of ours.
    pub fn return_to_branch(&self) -> Result<()> {
        let Workspace { branch, folder, .. } = &self.workspace;
        // Without its link, git would take any repository around the folder for this one.
        let private =
            worktree::private_folder(folder).filter(|_| self.is_usable()).ok_or_else(|| {
                Error::invalid_input(format!("{} is no longer a git worktree", folder.display()))
                    .hint("save what you need from it, delete it, and run the command again")
            })?;
        let writer = self.settings.repository.writer()?;
        writer.remove_stale_locks(branch, Some(&private))?;
        let own = full_name(branch);
        if writer.git(folder, ["symbolic-ref", "--quiet", "HEAD"]).ok().as_ref() != Some(&own) {
            if let Some(head) = git::resolve(folder, "HEAD") {
                writer.git(folder, ["update-ref", &own, &head])?;
            }
            writer.git(folder, ["symbolic-ref", "HEAD", &own])?;
        }
        Ok(())
    }

    /// Commits exactly the files that `packet` proved, and returns the tip of the branch.
    pub fn commit(&self, guest: &Guest, packet: &Packet, message: &str) -> Result<String> {
        self.return_to_branch()?;
        let folder = &self.project.tree;
        let (files, changed) = self.uncommitted(guest, packet)?;
        if !changed.is_empty() {
            let writer = self.settings.repository.writer()?;
            writer.git(folder, ["add", "--update", ":/"])?;
            // The tree has the true bytes of a name that is not UTF-8.
            let mut paths: Vec<&BString> = files.files().iter().map(|file| &file.path).collect();
            paths.retain(|path| changed.contains(&*path.to_str_lossy()));
            for batch in paths.chunks(git::PATHS_AT_ONCE) {
                let names: Vec<_> = batch.iter().map(|path| path.to_os_str_lossy()).collect();
                let stage = ["update-index", "--add", "--replace", "--"].map(OsStr::new);
                writer.git(folder, stage.into_iter().chain(names.iter().map(AsRef::as_ref)))?;
            }
            let tree = writer.git(folder, ["write-tree"])?;
            let commit = writer.git(folder, ["commit-tree", "-p", "HEAD", "-m", message, &tree])?;
            // `finish` reads the reflog to learn which commits were made here.
            writer.git(folder, ["update-ref", "-m", "commit: pcl run", "HEAD", &commit])?;
        }
        if let Some(path) = self.uncommitted(guest, packet)?.1.first() {
            return Err(Error::invalid_input(format!(
                "it is proved, but git did not commit {path}"
            ))
            .hint(format!(
                "commit it yourself in {}, and run the command again",
                folder.display()
            )));
        }
        git::resolve(folder, "HEAD")
            .ok_or_else(|| Error::invalid_input("the worktree has no commit checked out"))
    }

    /// The worktree's files, and the paths that differ from the last commit.
    fn uncommitted(&self, guest: &Guest, packet: &Packet) -> Result<(Tree, BTreeSet<String>)> {
        let tree = Tree::read(guest, &self.project)?;
        let changed =
            changes::since(guest, &self.project, &tree, Some("HEAD"), &packet.byproducts)?;
        Ok((tree, changed.into_iter().map(|file| file.path).collect()))
    }

    /// Says that the worktree holds nothing more that is needed.
    pub fn mark_disposable(&self) -> Result<()> {
        self.mark.set()
    }

    /// Removes a worktree that is marked as disposable.
    pub fn remove(&self) -> Result<()> {
        self.delete_if_disposable(&self.settings.repository.writer()?)?;
        self.mark.clear()
    }

    /// Undoes [`Checkout::ensure`] for a task that no agent has worked on.
    pub fn discard(&self) -> Result<()> {
        self.mark_disposable()?;
        self.remove()?;
        let Workspace { branch, start, .. } = &self.workspace;
        if self.settings.repository.tip(branch).as_ref() == Some(start) {
            let delete = ["update-ref", "-d", &full_name(branch), start];
            self.settings.repository.writer()?.git(&self.settings.project.tree, delete)?;
        }
        Ok(())
    }

    fn delete_if_disposable(&self, writer: &Writer) -> Result<()> {
        if !self.mark.is_set() {
            return Ok(());
        }
        let folder: &Path = &self.workspace.folder;
        writer.forget_worktree(folder)?;
        if folder.exists() {
            fs::remove_dir_all(folder).writing(folder)?;
        }
        Ok(())
    }
}
