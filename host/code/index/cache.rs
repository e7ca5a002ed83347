//! The cache folder of one worktree. Anything in it may be missing, old or damaged.

use std::fs;
use std::path::PathBuf;

use pcl_base::files;
use pcl_base::project::Project;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Raise this when a stored layout or the scanner changes, so that old caches are rebuilt.
const FORMAT: u64 = 1;

pub struct Cache {
    pub folder: PathBuf,
}

impl Cache {
    pub fn of(project: &Project) -> Self {
        // Named by its place relative to the state, so that moving the project keeps the name.
        let tree = project.tree.strip_prefix(&project.root).unwrap_or(&project.tree);
        let name = format!("index-{:016x}", xxh3_64(tree.as_os_str().as_encoded_bytes()));
        Self { folder: project.state("cache").join(name) }
    }

    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let bytes = fs::read(self.folder.join(name)).ok()?;
        let (body, checksum) = bytes.split_last_chunk()?;
        let is_whole = u64::from_le_bytes(*checksum) == xxh3_64_with_seed(body, FORMAT);
        is_whole.then(|| postcard::from_bytes(body).ok())?
    }

    /// Returns whether it was stored. A cache that cannot be written only costs time.
    pub fn save(&self, name: &str, value: &impl Serialize) -> bool {
        postcard::to_stdvec(value).is_ok_and(|mut bytes| {
            bytes.extend(xxh3_64_with_seed(&bytes, FORMAT).to_le_bytes());
            files::write_atomic(&self.folder.join(name), &bytes).is_ok()
        })
    }
}
