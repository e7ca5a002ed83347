//! The cache folder of one worktree. Anything in it may be missing, old or damaged.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use pcl_base::files;
use pcl_base::project::Project;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Raise this when a stored layout or the scanner changes, so that old caches are rebuilt.
const FORMAT: u64 = 4;
const PREFIX: &str = "index-";
/// The entry that says which tree a cache belongs to.
const OWNER: &str = "owner";

pub struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    pub fn of(project: &Project) -> Self {
        let name = format!("{PREFIX}{:016x}", xxh3_64(place_of(project)));
        Self { folder: project.state("cache").join(name) }
    }

    /// Makes the folder, and records whose it is.
    pub(super) fn claim(&self, project: &Project) {
        if self.load::<BString>(OWNER).is_none() {
            self.save(OWNER, &BString::from(place_of(project)));
        }
    }

    /// Removes the caches of worktrees that are gone, and those in an older format. One that is
    /// removed in its first moments, before it is claimed, is only built again.
    pub(super) fn remove_abandoned(&self, project: &Project) {
        let Ok(entries) = fs::read_dir(project.state("cache")) else { return };
        for entry in entries.flatten() {
            let other = Self { folder: entry.path() };
            let is_index = entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes());
            if !is_index || other.folder == self.folder {
                continue;
            }
            let owner: Option<BString> = other.load(OWNER);
            if owner.is_none_or(|place| is_gone(&project.root.join(place.to_path_lossy()))) {
                let _ = fs::remove_dir_all(&other.folder);
            }
        }
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let bytes = fs::read(self.folder.join(name)).ok()?;
        let (body, checksum) = bytes.split_last_chunk()?;
        if u64::from_le_bytes(*checksum) != xxh3_64_with_seed(body, FORMAT) {
            return None;
        }
        postcard::from_bytes(body).ok()
    }

    /// Returns whether it was stored. A cache that cannot be written only costs time.
    pub fn save(&self, name: &str, value: &impl Serialize) -> bool {
        let Ok(mut bytes) = postcard::to_stdvec(value) else { return false };
        bytes.extend(xxh3_64_with_seed(&bytes, FORMAT).to_le_bytes());
        files::write_atomic(&self.folder.join(name), &bytes).is_ok()
    }
}

/// The tree's path, relative to the state where it can be, so that moving the project keeps it.
fn place_of(project: &Project) -> &[u8] {
    let tree = project.tree.strip_prefix(&project.root).unwrap_or(&project.tree);
    tree.as_os_str().as_encoded_bytes()
}

/// A folder that cannot be looked at, as from inside a sandbox, may still be there.
fn is_gone(tree: &Path) -> bool {
    tree.try_exists().is_ok_and(|exists| !exists)
}
