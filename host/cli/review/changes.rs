//! The files of the work tree that differ from a commit, whether or not they are committed.

use std::collections::BTreeMap;
use std::fs;

use bstr::{BString, ByteSlice};
use pcl_base::error::{IoContext, Result};
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_code::blobs;
use pcl_code::diff::{self, FileChange};
use pcl_code::index::listing::{self, Listed};
use pcl_component::Guest;
use pcl_component::wit::review::{ChangedFile, FileStatus};

/// What changed, in order of path, and every file of the project.
pub fn since(
    guest: &Guest,
    project: &Project,
    base: &str,
) -> Result<(Vec<ChangedFile>, Vec<Listed>)> {
    let list = || {
        guest.start();
        listing::list(project)
    };
    let (tracked, listed) = beside(|| diff::since(&project.tree, Some(base)), list);
    let listed = listed?;
    let paths = |is_wanted: fn(&&Listed) -> bool| -> Vec<BString> {
        listed.iter().filter(is_wanted).map(|file| file.path.clone()).collect()
    };
    let (untracked, unwatched) = (paths(|file| file.is_untracked), paths(|file| file.is_unwatched));
    Ok((combine(project, base, &tracked?, &untracked, &unwatched)?, listed))
}

/// Adds the changes that git's diff leaves out to those in it.
pub fn combine(
    project: &Project,
    base: &str,
    tracked: &[FileChange],
    untracked: &[BString],
    unwatched: &[BString],
) -> Result<Vec<ChangedFile>> {
    let mut statuses = BTreeMap::new();
    for file in tracked {
        if let Some(old_path) = file.old_path.as_ref().filter(|_| file.status == 'R') {
            statuses.entry(old_path).or_insert(FileStatus::Deleted);
        }
        let status = match file.status {
            'A' | 'C' | 'R' => FileStatus::Added,
            'D' => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        statuses.insert(&file.path, status);
    }
    for path in untracked {
        // After `git rm --cached`, git calls a file both deleted and untracked.
        let status = statuses.entry(path).or_insert(FileStatus::Added);
        if *status == FileStatus::Deleted {
            *status = FileStatus::Modified;
        }
    }
    for path in edited_unseen(project, base, unwatched)? {
        statuses.entry(path).or_insert(FileStatus::Modified);
    }
    Ok(statuses
        .into_iter()
        .map(|(path, status)| ChangedFile { path: path.to_string(), status })
        .collect())
}

/// The files that git was told not to watch, and that differ from the base. One that is missing
/// is outside a sparse checkout.
fn edited_unseen<'a>(
    project: &Project,
    base: &str,
    unwatched: &'a [BString],
) -> Result<Vec<&'a BString>> {
    let on_disk = |path: &BString| project.tree.join(path.to_path_lossy());
    let is_present =
        |path: &&BString| on_disk(path).symlink_metadata().is_ok_and(|it| it.is_file());
    let present: Vec<&BString> = unwatched.iter().filter(is_present).collect();
    let names: Vec<String> = present.iter().map(|path| format!("{base}:./{path}")).collect();
    let mut edited = Vec::new();
    let compare = |position: usize, before: &[u8]| {
        // A checkout may have changed the line ends.
        if fs::read(on_disk(present[position])).is_ok_and(|after| !after.lines().eq(before.lines()))
        {
            edited.push(present[position]);
        }
    };
    blobs::read(&project.tree, &names, compare).reading(&project.tree)?;
    Ok(edited)
}
