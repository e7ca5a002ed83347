//! The files of a transaction. Each is whole and on disk before the row that names it commits.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use pcl_base::error::{IoContext, Result};
use pcl_base::project::Recovery;
use pcl_base::terminal;

use crate::query::failed;
use crate::{Store, Transaction};

/// One name is enough, since the writer holds the database lock. So kills leave no pile of them.
const STAGING_FILE: &str = "tmp/artifact.tmp";

/// The files that a transaction has put in place so far.
#[derive(Default)]
pub(crate) struct Written {
    paths: Vec<PathBuf>,
    /// Files that someone else wrote and that a new row names. A rollback leaves them alone.
    adopted: Vec<PathBuf>,
    /// The folders that got a new entry.
    folders: BTreeSet<PathBuf>,
    /// SQLite's `data_version` then, which moves when another process commits.
    data_version: i64,
}

impl Transaction<'_> {
    /// Writes a new file at a path relative to the project root. It is removed on rollback.
    pub fn artifact(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.artifact_with(path, |file| file.write_all(bytes))
    }

    /// As [`Transaction::artifact`], for contents that `fill` streams.
    pub fn artifact_with<T>(
        &self,
        path: &str,
        fill: impl FnOnce(&mut File) -> io::Result<T>,
    ) -> Result<T> {
        let target = self.project().root.join(path);
        if target.is_file() {
            self.set_aside(path)?;
        }
        let data_version = data_version(self)?;
        let folder = folder_of(&target);
        let new_folders = folder.ancestors().take_while(|folder| !folder.exists()).count();
        let staged = self.project().state(STAGING_FILE);
        let filled = stage_and_rename(&staged, &target, fill);
        if filled.is_err() {
            let _ = fs::remove_file(&staged);
        }
        let filled = filled.writing(&target)?;

        let mut written = self.written.borrow_mut();
        written.folders.extend(folder.ancestors().take(new_folders + 1).map(PathBuf::from));
        written.paths.push(target);
        written.data_version = data_version;
        Ok(filled)
    }

    /// Notes a file that a row now names, so that it is backed up if it is part of the state.
    pub fn adopt(&self, path: &str) {
        self.written.borrow_mut().adopted.push(self.project().root.join(path));
    }

    /// The id in this path was given out before, by a database that has since been replaced with
    /// an older copy or by a command that was killed. The file may be the only copy of evidence.
    fn set_aside(&self, path: &str) -> Result<()> {
        let kept = Recovery::new(self.project(), self.now)?.move_in(Path::new(path))?;
        terminal::warn(&format!("{path} belonged to no record, and is kept as {}", kept.display()));
        self.adopt(&kept.to_string_lossy());
        Ok(())
    }
}

fn stage_and_rename<T>(
    staged: &Path,
    target: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<T>,
) -> io::Result<T> {
    let _ = fs::remove_file(staged);
    fs::create_dir_all(folder_of(staged))?;
    let mut file = File::create_new(staged)?;
    let filled = fill(&mut file)?;
    file.sync_all()?;
    drop(file);
    fs::create_dir_all(folder_of(target))?;
    fs::rename(staged, target)?;
    Ok(filled)
}

impl Written {
    pub(crate) fn to_back_up(&self) -> impl Iterator<Item = &PathBuf> {
        self.paths.iter().chain(&self.adopted)
    }

    /// Makes the renames last.
    pub(crate) fn sync_folders(&self) -> Result<()> {
        for folder in &self.folders {
            sync_folder(folder).writing(folder)?;
        }
        Ok(())
    }

    /// A failed commit may have dropped the lock, and the next writer may have taken the same ids
    /// and paths. Files are removed only under the lock, and only if nobody has committed since.
    pub(crate) fn discard(self, store: &Store) {
        if self.paths.is_empty() {
            return;
        }
        let is_locked =
            !store.connection.is_autocommit() || store.run_batch("BEGIN IMMEDIATE").is_ok();
        if is_locked && data_version(store).is_ok_and(|now| now == self.data_version) {
            for path in &self.paths {
                let _ = fs::remove_file(path);
                // This succeeds only if the folder is now empty.
                let _ = fs::remove_dir(folder_of(path));
            }
        }
    }
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    // Windows cannot open a folder, and journals renames by itself.
    if cfg!(windows) {
        return Ok(());
    }
    match File::open(folder)?.sync_all() {
        // Some network and shared file systems cannot do it.
        Err(cause) if matches!(cause.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
}

fn data_version(store: &Store) -> Result<i64> {
    store.connection.pragma_query_value(None, "data_version", |row| row.get(0)).map_err(failed)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
