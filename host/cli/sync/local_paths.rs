//! Takes the places of this machine out of text that is about to leave it.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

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
        let mut found: Vec<(PathBuf, &str)> = Vec::new();
        for word in
            output.split(|c: char| !is_in_name(c) && c != '/').filter(|it| it.starts_with('/'))
        {
            // In `file:///home`, the path begins at the last of the slashes.
            let path = Path::new(&word[word.len() - word.trim_start_matches('/').len() - 1..]);
            let is_worktree = |folder: &&Path| worktree_name.is_some_and(|it| folder.ends_with(it));
            let is_scratch = |folder: &&Path| folder.parent() == Some(&temporary);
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
        // The root of the file system is in every path, and tells nothing.
        for folder in [folder, &real].into_iter().filter(|it| it.parent().is_some()) {
            let text = folder.to_string_lossy().trim_end_matches(['/', '\\']).to_owned();
            for spelling in [text.replace('\\', "/"), text] {
                if self.0.iter().all(|(known, _)| *known != spelling) {
                    self.0.push((spelling, stand_in));
                }
            }
        }
        self.0.sort_by_key(|(folder, _)| Reverse(folder.len()));
    }

    pub fn remove_from(&self, text: &mut String) {
        for (folder, stand_in) in &self.0 {
            let mut rewritten = String::new();
            let mut copied = 0;
            for (start, _) in text.match_indices(folder.as_str()) {
                let end = start + folder.len();
                if is_whole_path(&text[..start], &text[end..]) {
                    rewritten += &text[copied..start];
                    rewritten += stand_in;
                    copied = end;
                }
            }
            if copied > 0 {
                *text = rewritten + &text[copied..];
            }
        }
    }
}

/// With a home at `/app`, `src/app` and `/apple` are other paths. `-I/app` and a colour code
/// before it are not.
fn is_whole_path(before: &str, after: &str) -> bool {
    // The end of the word before it, backwards.
    let lead: String = before.chars().rev().take(4).take_while(|c| is_in_name(*c)).collect();
    let is_flag = lead.len() == 2 && lead.ends_with('-');
    let is_colour = lead.strip_prefix('m').is_some_and(|it| it.bytes().all(|b| b.is_ascii_digit()));
    let goes_on = after.trim_start_matches('.').starts_with(is_in_name);
    (lead.is_empty() || lead == "+" || is_flag || is_colour) && !goes_on
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "-_.+@".contains(c)
}
