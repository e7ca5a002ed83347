//! The paths that belong to a project: those that git tracks or would offer to track.

use std::path::Path;

use bstr::{BString, ByteSlice, ByteVec};
use pcl_base::error::Result;
use pcl_base::git;
use pcl_base::project::Project;

use super::scope::ALWAYS_SKIPPED;

const SUBMODULE_MODE: &[u8] = b"160000";

pub struct Listed {
    pub path: BString,
    pub is_untracked: bool,
    /// Git was told not to look at it, by `--assume-unchanged` or `--skip-worktree`.
    pub is_unwatched: bool,
}

/// In ascending order, each once.
pub fn list(project: &Project) -> Result<Vec<Listed>> {
    let mut listed = Vec::new();
    if project.has_git() {
        ask_git(&project.tree, b"", &mut listed)?;
    }
    // A project inside an ignored folder, as under a home directory kept in git, lists as empty.
    if listed.is_empty() {
        listed = walk(&project.tree);
    }
    listed.sort_by(|a, b| a.path.cmp(&b.path));
    listed.dedup_by(|a, b| a.path == b.path);
    drop_paths_below_links(&mut listed);
    Ok(listed)
}

/// When a folder becomes a link to elsewhere, git lists the link as untracked, and goes on listing
/// what it tracked below the folder.
fn drop_paths_below_links(listed: &mut Vec<Listed>) {
    let untracked = listed.iter().filter(|it| it.is_untracked);
    let as_folders: Vec<_> = untracked.map(|it| [&it.path[..], b"/"].concat()).collect();
    for folder in as_folders {
        let start = listed.partition_point(|it| it.path < folder);
        let length = listed[start..].iter().take_while(|it| it.path.starts_with(&folder)).count();
        listed.drain(start..start + length);
    }
}

fn ask_git(tree: &Path, prefix: &[u8], listed: &mut Vec<Listed>) -> Result<()> {
    let skipped = ALWAYS_SKIPPED.map(|name| format!("--exclude={name}/"));
    let flags = ["ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard"];
    let printed = git::output(
        &tree.join(prefix.to_path_lossy()),
        flags.into_iter().chain(skipped.iter().map(String::as_str)),
    )?;
    for Listed { path, is_untracked, is_unwatched } in parse(&printed) {
        let path = if prefix.is_empty() { path } else { [prefix, &path].concat().into() };
        if !path.ends_with(b"/") {
            listed.push(Listed { path, is_untracked, is_unwatched });
            continue;
        }
        // A submodule or a nested clone is part of the code. A linked worktree is another task's.
        let dot_git = tree.join(path.to_path_lossy()).join(".git");
        if dot_git.is_dir() || (!is_untracked && dot_git.exists()) {
            ask_git(tree, &path, listed)?;
        }
    }
    Ok(())
}

/// Reads `? <path>` and `<tag> <mode> <object> <stage>\t<path>`. A repository's path ends in `/`.
pub fn parse(printed: &[u8]) -> impl Iterator<Item = Listed> {
    printed.split_str("\0").filter(|record| record.len() > 2).map(|record| {
        let rest = &record[2..];
        if record[0] == b'?' {
            return Listed { path: rest.into(), is_untracked: true, is_unwatched: false };
        }
        let mut path = BString::from(rest.split_once_str("\t").map_or(rest, |(_, path)| path));
        if rest.starts_with(SUBMODULE_MODE) {
            path.push_byte(b'/');
        }
        Listed { path, is_untracked: false, is_unwatched: matches!(record[0], b'h' | b's' | b'S') }
    })
}

fn walk(tree: &Path) -> Vec<Listed> {
    let mut walker = ignore::WalkBuilder::new(tree);
    walker.hidden(false).parents(false).require_git(false);
    walker.filter_entry(|entry| !ALWAYS_SKIPPED.iter().any(|name| entry.file_name() == *name));
    let files =
        walker.build().flatten().filter(|entry| entry.file_type().is_some_and(|it| !it.is_dir()));
    let relative = files.filter_map(|entry| {
        let steps = entry.path().strip_prefix(tree).ok()?.iter().map(Vec::from_os_str_lossy);
        Some(Listed {
            path: bstr::join("/", steps).into(),
            is_untracked: true,
            is_unwatched: false,
        })
    });
    relative.collect()
}
