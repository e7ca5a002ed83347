//! The files of a change. Each is whole and on disk before the row that names it commits.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pcl_base::error::{IoContext, Result};

use super::{Change, Store};

/// One name is enough, since the writer holds the database lock. So kills leave no pile of them.
const STAGING_FILE: &str = "tmp/artifact.tmp";

/// The files that a change has put in place so far.
#[derive(Default)]
pub(super) struct Written {
    paths: Vec<PathBuf>,
    /// Those that got a new entry.
    folders: BTreeSet<PathBuf>,
    /// SQLite's `data_version` then, which moves when another process commits.
    data_version: i64,
}

impl Change<'_> {
    /// Writes a new file at a path relative to the project root. It is removed on rollback.
    pub fn artifact(&self, path: &str, bytes: &[u8]) -> Result<()> {
        self.artifact_with(path, |file| file.write_all(bytes))
    }

    /// As [`Change::artifact`], for contents that `fill` streams.
    pub fn artifact_with<T>(
        &self,
        path: &str,
        fill: impl FnOnce(&mut File) -> io::Result<T>,
    ) -> Result<T> {
        let (staged, path) = (self.project().state(STAGING_FILE), self.project().root.join(path));
        let data_version = data_version(self)?;
        let missing = folder_of(&path).ancestors().take_while(|folder| !folder.exists()).count();
        let write = || {
            let _ = fs::remove_file(&staged);
            fs::create_dir_all(folder_of(&staged))?;
            let mut file = File::create_new(&staged)?;
            let filled = fill(&mut file)?;
            file.sync_all()?;
            fs::create_dir_all(folder_of(&path))?;
            fs::rename(&staged, &path).map(|()| filled)
        };
        let filled = write().inspect_err(|_| drop(fs::remove_file(&staged))).writing(&path)?;
        let mut written = self.written.borrow_mut();
        written.folders.extend(folder_of(&path).ancestors().take(missing + 1).map(PathBuf::from));
        written.paths.push(path);
        written.data_version = data_version;
        Ok(filled)
    }
}

impl Written {
    /// Makes the renames last. Windows cannot open a folder, and journals renames by itself.
    pub(super) fn sync_folders(&self) -> Result<()> {
        let sync =
            |folder: &PathBuf| File::open(folder).and_then(|it| it.sync_all()).writing(folder);
        self.folders.iter().filter(|_| cfg!(unix)).try_for_each(sync)
    }

    /// A failed commit may have dropped the lock, and the next writer may have taken the same ids
    /// and paths. Files are removed only under the lock, and only if nobody has committed since.
    pub(super) fn discard(self, store: &Store) {
        if self.paths.is_empty() {
            return;
        }
        let is_locked = !store.is_autocommit() || store.execute_batch("BEGIN IMMEDIATE").is_ok();
        if is_locked && data_version(store).is_ok_and(|now| now == self.data_version) {
            for path in &self.paths {
                let _ = fs::remove_file(path).and_then(|()| fs::remove_dir(folder_of(path)));
            }
        }
    }
}

fn data_version(store: &Store) -> Result<i64> {
    Ok(store.pragma_query_value(None, "data_version", |row| row.get(0))?)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
