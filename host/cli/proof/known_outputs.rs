//! The files that a set of checks is known to write on every run. Remembering them saves a second
//! run next time.

use std::collections::BTreeSet;

use pcl_base::files;
use pcl_base::project::Project;
use pcl_code::index::Cache;
use pcl_component::wit::proof::DisturbedFile;

use super::checking::Check;

const CACHE_NAME: &str = "check-outputs";

pub struct KnownOutputs {
    /// A digest of the commands.
    key: String,
    paths: BTreeSet<String>,
}

impl KnownOutputs {
    pub fn load(project: &Project, checks: &[Check]) -> Self {
        let commands: Vec<&str> = checks.iter().map(|check| check.command.as_str()).collect();
        let key = files::sha256(commands.join("\0").as_bytes());
        let paths = match Cache::of(project).load::<(String, _)>(CACHE_NAME) {
            Some((stored_key, paths)) if stored_key == key => paths,
            _ => BTreeSet::new(),
        };
        Self { key, paths }
    }

    /// Takes these files for known in the next run.
    pub fn expect(&mut self, disturbed: &[DisturbedFile]) {
        self.paths.extend(disturbed.iter().map(|file| file.path.clone()));
    }

    /// Says of each file whether it is known.
    pub fn mark(&self, mut disturbed: Vec<DisturbedFile>) -> Vec<DisturbedFile> {
        for file in &mut disturbed {
            file.habitual = Some(self.paths.contains(&file.path));
        }
        disturbed
    }

    /// Keeps the known files that the last run wrote again, and its by-products.
    pub fn save(&self, project: &Project, disturbed: &[DisturbedFile], byproducts: &[String]) {
        let repeated = disturbed.iter().filter(|file| file.habitual == Some(true));
        let paths: BTreeSet<&String> = repeated.map(|file| &file.path).chain(byproducts).collect();
        if !paths.is_empty() || !self.paths.is_empty() {
            Cache::of(project).save(CACHE_NAME, &(&self.key, paths));
        }
    }
}
