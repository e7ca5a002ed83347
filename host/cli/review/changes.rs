//! The files of the work tree that differ from a commit, whether or not they are committed.

use std::collections::BTreeMap;
use std::fs;

use bstr::{BString, ByteSlice};
use pcl_base::error::{IoContext, Result};
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_code::index::listing::{self, Listed};
use pcl_code::{blobs, diff};
use pcl_component::Guest;
use pcl_component::wit::review::{ChangedFile, FileStatus};

pub struct Changes {
    /// In order of path.
    pub files: Vec<ChangedFile>,
    /// Every file of the project, changed or not.
    pub listed: Vec<Listed>,
}

pub fn since(guest: &Guest, project: &Project, base: &str) -> Result<Changes> {
    let list = || {
        guest.start();
        listing::list(project)
    };
    let (tracked, listed) = beside(|| diff::since(&project.tree, Some(base)), list);
    let listed = listed?;
    let mut statuses = BTreeMap::new();
    for file in tracked? {
        if let Some(old_path) = file.old_path.filter(|_| file.status == 'R') {
            statuses.entry(old_path).or_insert(FileStatus::Deleted);
        }
        let status = match file.status {
            'A' | 'C' | 'R' => FileStatus::Added,
            'D' => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        statuses.insert(file.path, status);
    }
    for file in listed.iter().filter(|file| file.is_untracked) {
        // After `git rm --cached`, git calls a file both deleted and untracked.
        let status = statuses.entry(file.path.clone()).or_insert(FileStatus::Added);
        if *status == FileStatus::Deleted {
            *status = FileStatus::Modified;
        }
    }
    for path in edited_unseen(project, base, &listed)? {
        statuses.entry(path).or_insert(FileStatus::Modified);
    }
    let files =
        statuses.into_iter().map(|(path, status)| ChangedFile { path: path.to_string(), status });
    Ok(Changes { files: files.collect(), listed })
}

/// The files that git was told not to watch, and that differ from the base. One that is missing
/// is outside a sparse checkout.
fn edited_unseen(project: &Project, base: &str, listed: &[Listed]) -> Result<Vec<BString>> {
    let on_disk = |file: &Listed| project.tree.join(file.path.to_path_lossy());
    let is_present = |file: &&Listed| on_disk(file).symlink_metadata().is_ok_and(|it| it.is_file());
    let unwatched: Vec<&Listed> =
        listed.iter().filter(|file| file.is_unwatched).filter(is_present).collect();
    let names: Vec<String> =
        unwatched.iter().map(|file| format!("{base}:./{}", file.path)).collect();
    let mut edited = Vec::new();
    let compare = |position: usize, before: &[u8]| {
        let file = unwatched[position];
        // A checkout may have changed the line ends.
        if fs::read(on_disk(file)).is_ok_and(|after| !after.lines().eq(before.lines())) {
            edited.push(file.path.clone());
        }
    };
    blobs::read(&project.tree, &names, compare).reading(&project.tree)?;
    Ok(edited)
}
