//! The results of checks at a base, kept by its tree and shared by every worktree.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{env, fs};

use pcl_base::project::Project;
use pcl_base::{files, git};
use pcl_component::wit::comparison::{TestRun, TrialKind};

use crate::proof::listing::DEPENDENCY_FOLDERS;
use crate::proof::runner;

/// Results also depend on what is installed, on services and on the date, which no key can hold.
const KEPT_FOR: Duration = Duration::from_secs(12 * 60 * 60);

pub struct BaseRuns {
    path: PathBuf,
}

impl BaseRuns {
    pub fn entry(project: &Project, base: &str, command: &str, kind: TrialKind) -> Option<Self> {
        let tree = git::output(&project.tree, ["rev-parse", &format!("{base}^{{tree}}")]).ok()?;
        let modified = |name| fs::metadata(project.tree.join(name)).ok()?.modified().ok();
        let surroundings = (
            ["PATH", "PYTHONPATH", "VIRTUAL_ENV"].map(env::var_os),
            runner::runner_options(),
            DEPENDENCY_FOLDERS.map(modified),
            env!("CARGO_PKG_VERSION"),
        );
        let key = files::sha256(format!("{:?}", (tree, command, kind, surroundings)).as_bytes());
        Some(Self { path: project.state("cache/base-runs").join(key + ".json") })
    }

    pub fn load(&self) -> Option<TestRun> {
        if has_expired(&self.path) {
            return None;
        }
        serde_json::from_slice(&files::read_artifact(&self.path).ok()?).ok()
    }

    /// A cache that cannot be written only costs time.
    pub fn save(&self, run: &TestRun) {
        if let Some(Ok(entries)) = self.path.parent().map(fs::read_dir) {
            for old in entries.flatten().map(|entry| entry.path()).filter(has_expired) {
                let _ = fs::remove_file(old);
            }
        }
        if let Ok(json) = serde_json::to_vec(run) {
            let _ = files::write_atomic(&self.path, &json);
        }
    }
}

fn has_expired(path: &PathBuf) -> bool {
    let saved = fs::metadata(path).and_then(|metadata| metadata.modified());
    saved.is_ok_and(|saved| saved + KEPT_FOR < SystemTime::now())
}
