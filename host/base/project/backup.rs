//! Keeps the state safe from `git clean` and `git stash`, which take ignored files away.
//!
//! Each file of the state gets a second name, a hard link, under the git directory. That takes no
//! space and never falls behind: artifacts do not change, and the database and the log are
//! written in place.
//!
//! Closing any handle to the database drops the locks that SQLite holds in this process. So it is
//! read here only by [`Backup::recover`], which runs before a command connects.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Checkout, DATABASE, Project, Recovery, STATE_FOLDER};
use crate::{files, git, terminal};

const LOG: &str = ".project-loop/events.jsonl";
/// The folders whose files cannot be made again.
const FOLDERS: [&str; 2] = [".project-loop/evidence", ".project-loop/recovered"];
/// Begins the name of an empty file that tells after which event the backup was last complete.
const COMPLETE_MARK: &str = "complete-after-";
/// Present while commands work in the backup itself, which makes it the newer of the two.
const IN_USE_MARK: &str = "in-use";

pub struct Backup {
    project: Project,
    /// Stands for the project's root: it holds a `.project-loop/` of its own.
    root: PathBuf,
}

impl Backup {
    /// `None` where git cannot remove the state: outside a working tree.
    pub fn of(project: &Project) -> Option<Self> {
        let checkout = Checkout::around(&project.root)?;
        if checkout.is_stranded || project.root.starts_with(&checkout.git_dir) {
            return None;
        }
        let mut root = checkout.git_dir.join("pcl");
        root.extend(project.root.strip_prefix(&checkout.top).ok()?);
        Some(Self { project: project.clone(), root })
    }

    /// Whether the database is backed up.
    pub fn is_current(&self) -> bool {
        is_same_file(&self.project.database(), &self.database()).unwrap_or(false)
    }

    /// Adds the files of a write that took the project from one event to another.
    ///
    /// A failure must not stop the write, since a sandbox may leave `.git` read-only. The mark
    /// then stays behind, and the next write that can reach the backup makes up for it.
    pub fn update<'a>(
        &self,
        from_event: &str,
        to_event: &str,
        new: impl Iterator<Item = &'a PathBuf>,
    ) {
        let (old_mark, new_mark) = (self.complete_mark(from_event), self.complete_mark(to_event));
        if self.database().exists() && !self.is_current() {
            return;
        }
        let _ = if old_mark.exists() && self.database().exists() {
            self.link_each(new).and_then(|()| fs::rename(old_mark, new_mark))
        } else {
            self.link_all().and_then(|()| File::create(new_mark).map(drop))
        };
    }

    /// The project to work in, after putting back whatever git has taken away.
    pub(super) fn recover(self) -> Project {
        let has_backup = self.database().is_file();
        let has_database = self.project.database().is_file();
        let is_backup_newer = has_backup && (!has_database || self.root.join(IN_USE_MARK).exists());
        if !is_backup_newer {
            if has_database && !self.is_current() {
                let _ = self.adopt_database();
            }
            return self.project;
        }
        let (state, backup) = (self.project.state(""), self.root.join(STATE_FOLDER));
        let (state, backup) = (state.display(), backup.display());
        // Putting files back that a stash holds would make `git stash pop` fail.
        if !has_database && self.is_stashed() {
            terminal::warn(&format!("{state} is in a git stash; until it is back, using {backup}"));
        } else if let Err(cause) = self.restore() {
            terminal::warn(&format!("{state} could not be restored ({cause}); using {backup}"));
        } else {
            terminal::warn(&format!(
                "restored the tasks and evidence in {state} from {backup}; to start afresh, delete both"
            ));
            return self.project;
        }
        let _ = File::create(self.root.join(IN_USE_MARK));
        Project { root: self.root, tree: self.project.tree }
    }

    fn database(&self) -> PathBuf {
        self.root.join(DATABASE)
    }

    /// Event ids come from the database, so only their digest is trusted in a file name.
    fn complete_mark(&self, event: &str) -> PathBuf {
        self.root.join(format!("{COMPLETE_MARK}{}", &files::sha256(event.as_bytes())[..16]))
    }

    /// The untracked files of a stash are the tree of its third parent.
    fn is_stashed(&self) -> bool {
        let folder = &self.project.root;
        let stashes = git::output(folder, ["rev-list", "--walk-reflogs", "refs/stash"]);
        String::from_utf8_lossy(&stashes.unwrap_or_default()).lines().any(|stash| {
            git::output(folder, ["cat-file", "-e", &format!("{stash}^3:./{DATABASE}")]).is_ok()
        })
    }

    fn link_each<'a>(&self, files: impl Iterator<Item = &'a PathBuf>) -> io::Result<()> {
        for file in files {
            if let Ok(name) = file.strip_prefix(&self.project.root)
                && name.starts_with(STATE_FOLDER)
            {
                link(file, &self.root.join(name))?;
            }
        }
        Ok(())
    }

    /// Lets costly work fail at once in a sandbox that leaves `.git` read-only.
    fn require_writable(&self) -> io::Result<()> {
        fs::create_dir_all(&self.root)?;
        tempfile::tempfile_in(&self.root).map(drop)
    }

    /// Backs up a database that another tool made, or that was put in the place of ours.
    fn adopt_database(&self) -> io::Result<()> {
        self.require_writable()?;
        if let Some(kept) = self.keep_if_different(&self.database(), &self.project.database())? {
            terminal::warn(&format!(
                "project.db was replaced; the one before it is kept in {kept}"
            ));
        }
        self.link_all()
    }

    fn link_all(&self) -> io::Result<()> {
        self.require_writable()?;
        for entry in fs::read_dir(&self.root)? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with(COMPLETE_MARK) {
                let _ = fs::remove_file(entry.path());
            }
        }
        link(&self.project.database(), &self.database())?;
        // A new project's log is first written after its first commit.
        File::options().append(true).create(true).open(self.project.root.join(LOG))?;
        link_files(&self.project.root, &self.root)
    }

    /// The database comes last, so that a command which finds it also finds all that it names.
    fn restore(&self) -> io::Result<()> {
        self.project.create_state_folder().map_err(io::Error::other)?;
        self.keep_if_different(&self.project.database(), &self.database())?;
        link_files(&self.root, &self.project.root)?;
        link(&self.database(), &self.project.database())?;
        let _ = fs::remove_file(self.root.join(IN_USE_MARK));
        Ok(())
    }

    /// Keeps a database that `replacement` is about to take the place of, and says where.
    fn keep_if_different(&self, database: &Path, replacement: &Path) -> io::Result<Option<String>> {
        if !database.exists()
            || is_same_file(database, replacement)?
            || files::sha256_file(database)? == files::sha256_file(replacement)?
        {
            return Ok(None);
        }
        let recovery =
            Recovery::with_prefix(&self.project, "replaced-").map_err(io::Error::other)?;
        fs::copy(database, recovery.folder().join("project.db"))?;
        Ok(Some(recovery.name().into()))
    }
}

/// Links the log and the stored files from one root into another.
fn link_files(from: &Path, to: &Path) -> io::Result<()> {
    for name in FOLDERS.into_iter().chain([LOG]) {
        for entry in WalkDir::new(from.join(name)).into_iter().flatten() {
            if let Ok(name) = entry.path().strip_prefix(from)
                && entry.file_type().is_file()
            {
                link(entry.path(), &to.join(name))?;
            }
        }
    }
    Ok(())
}

/// Compares metadata only. The `same-file` crate would open the database.
#[cfg(unix)]
fn is_same_file(first: &Path, second: &Path) -> io::Result<bool> {
    use std::os::unix::fs::MetadataExt;
    let (first, second) = (fs::metadata(first)?, fs::metadata(second)?);
    Ok((first.dev(), first.ino()) == (second.dev(), second.ino()))
}

/// On Windows a lock belongs to its own handle, so opening the database does no harm.
#[cfg(not(unix))]
fn is_same_file(first: &Path, second: &Path) -> io::Result<bool> {
    same_file::is_same_file(first, second)
}

/// Makes `name` another name of `file`, whatever it named before.
fn link(file: &Path, name: &Path) -> io::Result<()> {
    let folder = name.parent().unwrap_or(name);
    fs::create_dir_all(folder)?;
    match fs::hard_link(file, name) {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
        linked => return linked,
    }
    if !is_same_file(file, name)? {
        let temporary =
            tempfile::Builder::new().make_in(folder, |path| fs::hard_link(file, path))?;
        temporary.persist(name)?;
    }
    Ok(())
}
