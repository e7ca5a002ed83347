//! The paths that proof covers. That is more than the index holds: a check can reach the whole
//! repository, and the clones inside it.

use std::path::Path;

use bstr::{BString, ByteSlice};
use pcl_base::error::Result;
use pcl_base::git;
use pcl_base::project::{CONFIG_FILE, Project, STATE_FOLDER};
use pcl_code::index;
use pcl_component::Guest;
use pcl_component::wit::proof::LitterRequest;

use super::tree::Tree;
use super::worktree;

/// Installed packages, which are not listed even where a project forgot to ignore them.
pub const DEPENDENCY_FOLDERS: [&str; 2] = [".venv", "node_modules"];
/// These decide which tests run just by being there, so ignoring one in git does not hide it.
const RUNNER_SETTINGS: [&str; 6] =
    [".pytest.ini", "conftest.py", "jest.config.*", "pytest.ini", "pytest.toml", "vitest.config.*"];

#[derive(Clone, PartialEq)]
pub enum Tracking {
    Tracked,
    /// Tracked as this object, but git was told not to look for edits.
    Unwatched(String),
    Untracked,
    /// Tracked by a clone inside the repository that is not a submodule.
    InClone,
}

pub struct Listed {
    pub path: BString,
    pub tracking: Tracking,
}

/// In ascending order, each once.
pub fn list(guest: &Guest, project: &Project) -> Result<Vec<Listed>> {
    let mut listed = Vec::new();
    if project.has_git() {
        ask_git(&project.tree, b"", false, &mut listed)?;
    }
    // A project may lie in an ignored folder, as under a home directory that is kept in git.
    if listed.iter().all(|file| file.path.starts_with(b"../")) {
        let walked = index::listing::list(project)?.into_iter();
        listed = walked.map(|it| Listed { path: it.path, tracking: Tracking::Untracked }).collect();
    }
    // Ignored or not, this says what the checks are.
    listed.push(Listed { path: CONFIG_FILE.into(), tracking: Tracking::Untracked });
    // Reports and the dashboard may be committed, but writing them changes no code.
    listed.retain(|file| !is_state(&file.path));
    listed.sort_by(|a, b| a.path.cmp(&b.path));
    listed.dedup_by(|a, b| a.path == b.path);

    let mut is_litter = find_litter(guest, listed.iter().map(|file| &file.path[..]))?.into_iter();
    listed.retain(|_| is_litter.next() != Some(true));
    Ok(listed)
}

/// The files and whole folders that `tree` leaves out and that are not litter.
pub fn ignored(guest: &Guest, project: &Project, tree: &Tree) -> Result<Vec<BString>> {
    let flags = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    let mut arguments = Vec::from(flags.map(String::from));
    arguments.extend(DEPENDENCY_FOLDERS.map(|name| format!("--exclude={name}")));
    arguments.push(":/".into());
    let printed = git::output(&project.tree, arguments)?;
    let mut listed: Vec<&[u8]> = printed.split_str("\0").collect();
    listed.retain(|path| !path.is_empty() && !is_state(path));
    // A folder that holds only ignored files is listed, and so are they.
    listed.dedup_by(|inner, outer| outer.ends_with(b"/") && inner.starts_with(outer));

    let known = tree.files().iter().map(|file| &file.path[..]);
    let is_litter = find_litter(guest, listed.iter().copied().chain(known))?;
    let mut ignored = Vec::new();
    for (path, is_litter) in listed.into_iter().zip(is_litter) {
        if !is_litter {
            ignored.push(path.strip_suffix(b"/").unwrap_or(path).into());
        }
    }
    Ok(ignored)
}

/// Whether each path is litter. That may rest on a manifest among the others.
pub fn find_litter<'a>(guest: &Guest, paths: impl Iterator<Item = &'a [u8]>) -> Result<Vec<bool>> {
    let mut joined = String::new();
    let mut is_litter = Vec::new();
    for path in paths {
        joined += &path.to_str_lossy();
        joined.push('\0');
        is_litter.push(false);
    }
    for position in guest.call(&LitterRequest { paths: joined })? {
        is_litter[position as usize] = true;
    }
    Ok(is_litter)
}

pub fn is_state(path: &[u8]) -> bool {
    path.contains_str(STATE_FOLDER)
        && path.split_str("/").any(|step| step == STATE_FOLDER.as_bytes())
}

fn ask_git(tree: &Path, prefix: &[u8], in_clone: bool, listed: &mut Vec<Listed>) -> Result<()> {
    let flags = ["ls-files", "-z", "-v", "--stage", "--others", "--exclude-standard"];
    let mut arguments = Vec::from(flags.map(String::from));
    arguments.push(format!("--exclude={STATE_FOLDER}/"));
    arguments.extend(DEPENDENCY_FOLDERS.map(|name| format!("--exclude={name}")));
    arguments.extend(RUNNER_SETTINGS.map(|name| format!("--exclude=!{name}")));
    arguments.push(":/".into());
    let printed = git::output(&tree.join(prefix.to_path_lossy()), arguments)?;

    // Each record is `? <path>` or `<tag> <mode> <object> <stage>\t<path>`.
    for record in printed.split_str("\0").filter(|record| record.len() > 2) {
        let (tag, rest) = (record[0], &record[2..]);
        let (entry, name) = match tag {
            b'?' => (&b""[..], rest),
            _ => rest.split_once_str("\t").unwrap_or_default(),
        };
        let mut path = BString::from([prefix, name].concat());
        let is_submodule = entry.starts_with(b"160000");
        if is_submodule {
            path.push(b'/');
        }
        if path.ends_with(b"/") {
            let folder = tree.join(path.to_path_lossy());
            // A linked worktree holds another task's work.
            if folder.join(".git").exists() && !worktree::is_linked(&folder) {
                ask_git(tree, &path, in_clone || !is_submodule, listed)?;
            }
            continue;
        }
        let tracking = match tag {
            b'?' => Tracking::Untracked,
            _ if in_clone => Tracking::InClone,
            b'S' | b'a'..=b'z' => {
                let object = entry.split_str(" ").nth(1).unwrap_or_default();
                Tracking::Unwatched(object.to_str_lossy().into())
            }
            _ => Tracking::Tracked,
        };
        listed.push(Listed { path, tracking });
    }
    Ok(())
}
