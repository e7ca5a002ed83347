//! A folder under `.project-loop/recovered/`, for files that are in the way but must not be lost.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Project, STATE_FOLDER};
use crate::clock::Now;
use crate::error::{IoContext, Result};

pub struct Recovery {
    root: PathBuf,
    /// Relative to `root`.
    name: String,
}

impl Recovery {
    /// Makes a new, empty folder whose name begins with the time.
    pub fn new(project: &Project, now: Now) -> Result<Self> {
        Self::with_prefix(project, &now.timestamp().strftime("%Y%m%dT%H%M%SZ-").to_string())
    }

    pub(super) fn with_prefix(project: &Project, prefix: &str) -> Result<Self> {
        let parent = project.create_output_folder("recovered")?;
        let folder =
            tempfile::Builder::new().prefix(prefix).tempdir_in(&parent).writing(&parent)?.keep();
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self { root: project.root.clone(), name: format!("{STATE_FOLDER}/recovered/{name}") })
    }

    /// Its path from the project root.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn folder(&self) -> PathBuf {
        self.root.join(&self.name)
    }

    /// Moves a file of the state here. Both paths are relative to the project root.
    pub fn move_in(&self, file: &Path) -> Result<PathBuf> {
        let kept = Path::new(&self.name).join(file.strip_prefix(STATE_FOLDER).unwrap_or(file));
        let (from, to) = (self.root.join(file), self.root.join(&kept));
        if let Some(folder) = to.parent() {
            fs::create_dir_all(folder).writing(&to)?;
        }
        fs::rename(&from, &to).writing(&to)?;
        if let Some(folder) = from.parent() {
            // This succeeds only if the folder is now empty.
            let _ = fs::remove_dir(folder);
        }
        Ok(kept)
    }
}
