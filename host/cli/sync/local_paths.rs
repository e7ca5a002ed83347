//! Takes the places of this machine out of text that is about to leave it.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

use pcl_base::path_text::{self, is_in_name};
use pcl_base::project::Project;

use crate::proof::worktree;

/// How many scratch folders of one output are taken out by name. Of the rest, only the start is.
const MOST_FOUND: usize = 64;

/// Folders, longest first, and what stands for each.
#[derive(Clone)]
pub struct LocalPaths(Vec<(String, &'static str)>);

impl LocalPaths {
    pub fn of(project: &Project) -> Self {
        let mut paths = Self(Vec::new());
        for folder in worktree::all_folders(project) {
            paths.add(&folder, ".");
        }
        paths.add(&project.root, ".");
        paths.add(worktree::top(project), "<repository>");
        paths.add(&env::home_dir().unwrap_or_default(), "~");
        paths
    }

    /// With the further places that the output of a check names: scratch folders, and its
    /// worktree even if that has since been removed.
    pub fn for_output(&self, output: &str, worktree_name: Option<&str>) -> Self {
        let mut paths = self.clone();
        let temporary = env::temp_dir();
        // On macOS, it lies behind a link, and output may name it either way.
        let real_temporary = dunce::canonicalize(&temporary).unwrap_or_else(|_| temporary.clone());
        let mut found: Vec<(PathBuf, &str)> = Vec::new();
        for word in
            output.split(|c: char| !is_in_name(c) && c != '/').filter(|it| it.starts_with('/'))
        {
            // In `file:///home`, the path begins at the last of the slashes.
            let path = Path::new(&word[word.len() - word.trim_start_matches('/').len() - 1..]);
            let is_worktree = |folder: &&Path| worktree_name.is_some_and(|it| folder.ends_with(it));
            let is_scratch = |folder: &&Path| {
                folder.parent().is_some_and(|it| it == temporary || it == real_temporary)
            };
            let folder = if let Some(folder) = path.ancestors().filter(is_worktree).last() {
                (folder.into(), ".")
            } else if let Some(folder) = path.ancestors().find(is_scratch) {
                (folder.into(), "<temporary>")
            } else {
                continue;
            };
            if found.len() < MOST_FOUND && !found.contains(&folder) {
                found.push(folder);
            }
        }
        for (folder, stand_in) in found {
            paths.add(&folder, stand_in);
        }
        paths.add(&temporary, "<temporary>");
        paths
    }

    fn add(&mut self, folder: &Path, stand_in: &'static str) {
        let real = dunce::canonicalize(folder).unwrap_or_else(|_| folder.into());
        for spelling in [folder, &real].into_iter().flat_map(path_text::spellings) {
            if self.0.iter().all(|(known, _)| *known != spelling) {
                self.0.push((spelling, stand_in));
            }
        }
        self.0.sort_by_key(|(folder, _)| Reverse(folder.len()));
    }

    pub fn remove_from(&self, text: &mut String) {
        for (folder, stand_in) in &self.0 {
            path_text::replace(text, folder, stand_in);
        }
    }
}
