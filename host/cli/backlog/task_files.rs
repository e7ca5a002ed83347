//! The files under `.project-loop/run/` by which runs share a task, and recover it after a crash.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use pcl_base::error::{IoContext, Result};
use pcl_base::files;
use pcl_base::project::Project;
use pcl_store::Id;

const FOLDER: &str = "run";

/// The sole right to work on a task. The system takes it back when this process ends.
pub struct TaskLock {
    _file: File,
}

impl TaskLock {
    /// `None` if another run has the task.
    pub fn take(project: &Project, task: Id) -> Result<Option<Self>> {
        let (file, path) = open_lock(project, &task.to_string())?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self { _file: file })),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(cause)) => Err(cause).writing(&path),
        }
    }

    /// Whether a run is working on the task now. It writes nothing.
    pub fn is_held(project: &Project, task: Id) -> bool {
        let file = File::open(project.state(FOLDER).join(format!("{task}.lock")));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

impl Drop for TaskLock {
    /// A child that another thread is just starting has a copy of the file for a moment.
    fn drop(&mut self) {
        let _ = self._file.unlock();
    }
}

/// Waits for the sole right to change worktrees and branches, which git cannot do side by side.
pub fn lock_repository(project: &Project) -> Result<File> {
    let (file, path) = open_lock(project, "git")?;
    file.lock().writing(&path)?;
    Ok(file)
}

fn open_lock(project: &Project, name: &str) -> Result<(File, PathBuf)> {
    let path = project.create_output_folder(FOLDER)?.join(format!("{name}.lock"));
    Ok((files::open_lock(&path)?, path))
}

/// What the agent or the set-up command has printed so far, masked.
pub fn live_log(project: &Project, task: Id) -> PathBuf {
    project.state(FOLDER).join(format!("{task}.log"))
}

/// Says that a task's worktree holds nothing that would be missed: it is being made, or its work
/// has been committed. No worktree is deleted without one.
pub struct DisposableMark(PathBuf);

impl DisposableMark {
    pub fn of(project: &Project, task: Id) -> Self {
        Self(project.state(FOLDER).join(format!("{task}.disposable")))
    }

    pub fn is_set(&self) -> bool {
        self.0.exists()
    }

    pub fn set(&self) -> Result<()> {
        files::write_atomic(&self.0, b"")
    }

    pub fn clear(&self) -> Result<()> {
        remove_if_present(&self.0)
    }
}

pub fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(_) if !path.exists() => Ok(()),
        removed => removed.writing(path),
    }
}
