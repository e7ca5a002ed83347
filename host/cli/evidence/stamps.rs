//! The metadata by which a file is known to be unchanged, read as cheaply as the system allows.

use std::fs;
use std::path::{Path, PathBuf};

use pcl_code::index::manifest;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy)]
pub struct Stamp {
    /// Of the size, both times and the inode. It is 0 for a file that is missing.
    pub digest: u64,
    /// For a missing file, that of the nearest folder, which its removal changed.
    pub changed_ns: i64,
}

impl Stamp {
    /// The file system's own time, which may lag the clock. `None` if `folder` cannot be written.
    pub fn now_in(folder: &Path) -> Option<i64> {
        fs::create_dir_all(folder).ok()?;
        let metadata = tempfile::tempfile_in(folder).ok()?.metadata().ok()?;
        Some(manifest::Stamp::of(&metadata).changed_ns)
    }

    fn new(size: i64, modified_ns: i64, changed_ns: i64, inode: i64) -> Self {
        let parts = [size, modified_ns, changed_ns, inode].map(i64::to_le_bytes);
        Self { digest: xxh3_64(parts.as_flattened()), changed_ns }
    }
}

/// Reads stamps, mostly of files in one folder. Holding that open spares the system the way there.
pub struct Stamper {
    folder: PathBuf,
    #[cfg(unix)]
    open_folder: Option<fs::File>,
}

impl Stamper {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            #[cfg(unix)]
            open_folder: fs::File::open(&folder).ok(),
            folder,
        }
    }

    /// `path` from the folder, if it lies there.
    pub fn shorten<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.folder).unwrap_or(path)
    }

    /// `path` is absolute, or from the folder. Links are followed, as reading follows them.
    pub fn of(&self, path: &Path) -> Stamp {
        self.read(path).unwrap_or_else(|| {
            let whole = self.folder.join(path);
            let nearest = whole.ancestors().skip(1).find_map(|folder| self.read(folder));
            Stamp { digest: 0, changed_ns: nearest.map_or(i64::MAX, |it| it.changed_ns) }
        })
    }

    #[cfg(unix)]
    #[allow(clippy::unnecessary_cast, reason = "the types differ from system to system")]
    fn read(&self, path: &Path) -> Option<Stamp> {
        let found = match &self.open_folder {
            Some(folder) => rustix::fs::statat(folder, path, rustix::fs::AtFlags::empty()),
            None => rustix::fs::stat(self.folder.join(path)),
        };
        let found = found.ok()?;
        let nanoseconds =
            |seconds: i64, rest: i64| seconds.saturating_mul(1_000_000_000).saturating_add(rest);
        let modified_ns = nanoseconds(found.st_mtime as i64, found.st_mtime_nsec as i64);
        let changed_ns = nanoseconds(found.st_ctime as i64, found.st_ctime_nsec as i64);
        Some(Stamp::new(found.st_size as i64, modified_ns, changed_ns, found.st_ino as i64))
    }

    #[cfg(not(unix))]
    fn read(&self, path: &Path) -> Option<Stamp> {
        let found = manifest::Stamp::of(&fs::metadata(self.folder.join(path)).ok()?);
        Some(Stamp::new(found.size as i64, found.modified_ns, found.changed_ns, 0))
    }
}
