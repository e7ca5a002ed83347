//! The contents of a working tree at one moment.
//!
//! Files are read, not taken from git's index: a restored timestamp or `assume-unchanged` then
//! hides nothing, and committing what was checked does not change its digest. A file is read again
//! only if its size, inode, or modified or change time is not as before.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bstr::{BString, ByteSlice};
use pcl_base::error::Result;
use pcl_base::files;
use pcl_base::project::{CONFIG_FILE, Project};
use pcl_base::threads::beside;
use pcl_code::index::Cache;
use pcl_code::index::manifest::Stamp;
use pcl_component::Guest;
use pcl_component::wit::proof::DisturbedFile;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::listing::{self, Listed, Tracking};

const CACHE_NAME: &str = "digests";
/// The coarsest clock of a common file system. A file that is newer could change again unseen.
const CLOCK_TICK: Duration = Duration::from_secs(2);
/// The kernel stamps files from a clock that lags by up to this.
const CLOCK_LAG: Duration = Duration::from_millis(20);
const MANIFESTS: [&str; 7] = [
    "Cargo.toml",
    "build.gradle",
    "build.gradle.kts",
    "go.mod",
    "package.json",
    "pom.xml",
    "pyproject.toml",
];

pub struct Tree {
    /// In ascending order of path.
    files: Vec<File>,
    /// Whether a file was read that the next command need not read again.
    is_worth_caching: bool,
    /// Just before git listed it, in nanoseconds since 1970.
    listed_at: i64,
}

pub struct File {
    /// Relative to the project, so it starts with `../` elsewhere in the repository.
    pub path: BString,
    pub tracking: Tracking,
    pub reading: Reading,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Reading {
    /// Of its contents, and then `+x` if it is executable or `+link` if it is a link.
    pub digest: String,
    pub stamp: Stamp,
    /// Whether any later edit must change the stamp.
    is_settled: bool,
}

impl Tree {
    /// Everything in the repository that git tracks or would offer to track, less litter.
    pub fn read(guest: &Guest, project: &Project) -> Result<Self> {
        let known = || Cache::of(project).load(CACHE_NAME).unwrap_or_default();
        Self::read_knowing(project, known, || listing::list(guest, project))
    }

    /// The same tree as it is now.
    pub fn read_again(&self, guest: &Guest, project: &Project) -> Result<Self> {
        let list = || {
            if self.may_have_other_paths(project) {
                return listing::list(guest, project);
            }
            Ok(self.listed())
        };
        Self::read_knowing(project, || self.readings(), list)
    }

    /// Making or removing a file changes its folder, and that is far cheaper to see than a listing.
    /// This misses a new file in a folder that had none, which makes the proof stale instead.
    fn may_have_other_paths(&self, project: &Project) -> bool {
        let mut folders = BTreeSet::from([&b""[..]]);
        for file in &self.files {
            let mut path = file.path.as_slice();
            while let Some((folder, _)) = path.rsplit_once_str("/")
                && folders.insert(folder)
            {
                path = folder;
            }
        }
        folders.into_iter().any(|folder| {
            let metadata = fs::metadata(project.tree.join(folder.to_path_lossy()));
            !metadata.is_ok_and(|it| Stamp::of(&it).changed_ns < self.listed_at)
        })
    }

    fn read_knowing(
        project: &Project,
        known: impl FnOnce() -> Vec<(BString, Reading)>,
        list: impl FnOnce() -> Result<Vec<Listed>> + Send,
    ) -> Result<Self> {
        let (settled_before, listed_at) = (nanoseconds_ago(CLOCK_TICK), nanoseconds_ago(CLOCK_LAG));
        // Git lists the paths while we check the ones that we know.
        let is_unchanged = |(path, reading): &(BString, Reading)| {
            reading.is_settled && Stamp::read(&locate(project, path)) == Some(reading.stamp)
        };
        let unchanged = || known().into_par_iter().filter(is_unchanged).collect::<Vec<_>>();
        let (known, listed) = beside(unchanged, list);

        let mut known = known.into_iter().peekable();
        let (mut files, mut unread) = (Vec::new(), Vec::new());
        for Listed { path, tracking } in listed? {
            while known.next_if(|(gone, _)| *gone < path).is_some() {}
            match known.next_if(|(same, _)| *same == path) {
                Some((_, reading)) => files.push(File { path, tracking, reading }),
                None => unread.push(Listed { path, tracking }),
            }
        }
        let read = |Listed { path, tracking }| {
            let reading = Reading::of(&locate(project, &path), settled_before)?;
            Some(File { path, tracking, reading })
        };
        let fresh: Vec<File> = unread.into_par_iter().filter_map(read).collect();
        let is_worth_caching = fresh.iter().any(|file| file.reading.is_settled);
        files.extend(fresh);
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Self { files, is_worth_caching, listed_at })
    }

    /// Saves the next command from reading these files.
    pub fn remember(&self, project: &Project) {
        if self.is_worth_caching {
            Cache::of(project).save(CACHE_NAME, &self.readings());
        }
    }

    fn readings(&self) -> Vec<(BString, Reading)> {
        self.files.iter().map(|file| (file.path.clone(), file.reading.clone())).collect()
    }

    pub fn listed(&self) -> Vec<Listed> {
        let listed =
            |file: &File| Listed { path: file.path.clone(), tracking: file.tracking.clone() };
        self.files.iter().map(listed).collect()
    }

    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn file(&self, path: &[u8]) -> Option<&File> {
        let position = self.files.binary_search_by(|file| file.path.as_slice().cmp(path)).ok()?;
        Some(&self.files[position])
    }

    /// Each of these files that exists, with its digest.
    pub fn digests(&self, paths: Vec<String>) -> BTreeMap<String, String> {
        let mut digests = BTreeMap::new();
        for path in paths {
            if let Some(file) = self.file(path.as_bytes()) {
                digests.insert(path, file.reading.digest.clone());
            }
        }
        digests
    }

    /// One digest for the whole.
    pub fn sha256(&self, byproducts: &BTreeMap<String, String>) -> String {
        let mut hasher = Sha256::new();
        for file in self.files.iter().filter(|file| !file.is_byproduct(byproducts)) {
            hasher.update(&file.path);
            hasher.update("\0");
            hasher.update(&file.reading.digest);
            hasher.update("\n");
        }
        hex::encode(hasher.finalize())
    }

    /// The project's folder, and each folder that has a build of its own.
    pub fn modules(&self) -> Vec<PathBuf> {
        let mut modules = BTreeSet::from([PathBuf::new()]);
        for file in &self.files {
            if let Some((folder, name)) = file.path.rsplit_once_str("/")
                && MANIFESTS.iter().any(|manifest| name == manifest.as_bytes())
            {
                modules.insert(folder.to_path_lossy().into());
            }
        }
        modules.into_iter().collect()
    }

    /// The files that were made, removed or written before a later reading, even if restored.
    pub fn disturbed_in(&self, later: &Self) -> Vec<DisturbedFile> {
        let describe = |file: &File, existed, restored| DisturbedFile {
            path: file.path.to_string(),
            tracked: file.tracking != Tracking::Untracked,
            existed,
            restored: Some(restored),
            habitual: None,
        };
        let mut disturbed = Vec::new();
        let mut after = later.files.iter().peekable();
        for before in &self.files {
            while let Some(new) = after.next_if(|file| file.path < before.path) {
                disturbed.push(describe(new, false, false));
            }
            let Some(after) = after.next_if(|file| file.path == before.path) else {
                disturbed.push(describe(before, true, false));
                continue;
            };
            let is_same = before.reading.digest == after.reading.digest;
            if !is_same || before.reading.stamp != after.reading.stamp {
                disturbed.push(describe(before, true, is_same));
            }
        }
        disturbed.extend(after.map(|new| describe(new, false, false)));
        disturbed
    }
}

impl File {
    /// A by-product counts as part of the tree only once it is both tracked and changed.
    pub fn is_byproduct(&self, byproducts: &BTreeMap<String, String>) -> bool {
        let made = byproducts.get(&*self.path.to_str_lossy());
        made.is_some_and(|made| {
            self.tracking == Tracking::Untracked || *made == self.reading.digest
        })
    }
}

impl Reading {
    /// `None` where there is no file, so a deletion counts the same before and after its commit.
    fn of(path: &Path, settled_before_ns: i64) -> Option<Self> {
        let metadata = fs::symlink_metadata(path).ok()?;
        let digest = if metadata.is_symlink() {
            let target = fs::read_link(path).ok()?.into_os_string();
            files::sha256(target.as_encoded_bytes()) + "+link"
        } else if metadata.is_file() {
            let contents = files::sha256_file(path).unwrap_or("unreadable".into());
            contents + if is_executable(&metadata) { "+x" } else { "" }
        } else {
            return None;
        };
        let stamp = Stamp::of(&metadata);
        Some(Self { digest, stamp, is_settled: stamp.changed_ns < settled_before_ns })
    }
}

fn nanoseconds_ago(time: Duration) -> i64 {
    (SystemTime::now() - time).duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64
}

/// A worktree that has no `pcl.yaml` of its own goes by the main checkout's.
pub fn locate(project: &Project, path: &[u8]) -> PathBuf {
    let shared = if path == CONFIG_FILE.as_bytes() { project.locate(CONFIG_FILE) } else { None };
    shared.unwrap_or_else(|| project.tree.join(path.to_path_lossy()))
}

#[cfg(unix)]
fn is_executable(metadata: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &fs::Metadata) -> bool {
    false
}
