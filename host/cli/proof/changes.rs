//! The files of a tree that differ from a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path};

use bstr::{BString, ByteSlice};
use pcl_base::error::{IoContext, Result};
use pcl_base::git;
use pcl_base::project::{CONFIG_FILE, Project};
use pcl_code::{blobs, diff, inline_tests};
use pcl_component::Guest;
use pcl_component::wit::comparison::ComparedFile;

use super::line_sum::line_sum;
use super::listing::{self, Tracking};
use super::packet::{ChangeType, ChangedFile};
use super::tree::Tree;
use super::worktree;

/// Source that affects which tests run has to end the process, or speak to the runner.
const WORDS_ABOUT_THE_RUN: [&str; 6] = ["abort", "exit", "jest", "kill", "skip", "test"];

pub type TrackedChanges = BTreeMap<BString, ChangeType>;

/// Every file that differs from `base`. Without one, that is all of them.
pub fn since(
    guest: &Guest,
    project: &Project,
    tree: &Tree,
    base: Option<&str>,
    byproducts: &BTreeMap<String, String>,
) -> Result<Vec<ChangedFile>> {
    let tracked = base.map(|base| tracked(project, base)).transpose()?;
    complete(guest, project, tree, tracked, byproducts)
}

/// What git says differs from `base`, anywhere in the repository.
pub fn tracked(project: &Project, base: &str) -> Result<TrackedChanges> {
    let mut changes = TrackedChanges::new();
    let prefix = worktree::prefix(project);
    for file in diff::since(worktree::top(project), Some(base))? {
        let change_type = match file.status {
            'A' | 'C' | 'R' => ChangeType::Added,
            'D' => ChangeType::Deleted,
            _ => ChangeType::Modified,
        };
        if let Some(old_path) = file.old_path.filter(|_| file.status == 'R') {
            changes.entry(seen_from(prefix, &old_path)).or_insert(ChangeType::Deleted);
        }
        changes.insert(seen_from(prefix, &file.path), change_type);
    }
    Ok(changes)
}

/// A path from the top of the checkout, as a path from the folder `prefix`.
pub fn seen_from(prefix: &Path, mut path: &[u8]) -> BString {
    let mut way_up = BString::default();
    for step in prefix.components().map(Component::as_os_str) {
        let folder = [step.as_encoded_bytes(), b"/"].concat();
        match path.strip_prefix(&folder[..]) {
            Some(rest) if way_up.is_empty() => path = rest,
            _ => way_up.extend(b"../"),
        }
    }
    way_up.extend(path);
    way_up
}

/// Those changes, and the ones that git does not see.
pub fn complete(
    guest: &Guest,
    project: &Project,
    tree: &Tree,
    tracked: Option<TrackedChanges>,
    byproducts: &BTreeMap<String, String>,
) -> Result<Vec<ChangedFile>> {
    let has_base = tracked.is_some();
    let mut changes = tracked.unwrap_or_default();
    drop_litter(guest, tree, &mut changes)?;
    let mut unwatched = Vec::new();
    for file in tree.files() {
        if file.is_byproduct(byproducts) {
            changes.remove(&file.path);
            continue;
        }
        let change_type = match &file.tracking {
            Tracking::InClone => continue,
            Tracking::Untracked if is_borrowed_config(project, &file.path) => continue,
            // After `git rm --cached`, git calls a file both deleted and untracked.
            Tracking::Untracked if changes.contains_key(&file.path) => ChangeType::Modified,
            Tracking::Untracked => ChangeType::Untracked,
            _ if !has_base => ChangeType::Added,
            Tracking::Unwatched(object) => {
                unwatched.push((&file.path, object));
                continue;
            }
            Tracking::Tracked => continue,
        };
        changes.insert(file.path.clone(), change_type);
    }
    for path in edited(project, &unwatched)? {
        changes.entry(path).or_insert(ChangeType::Modified);
    }

    // The digest of a short secret could be guessed back.
    let sensitive = project.config()?.sensitive_code()?;
    let mut files = Vec::new();
    for (path, change_type) in changes {
        let may_show = sensitive.covering(&path.to_path_lossy()).is_none();
        let digest = tree.file(&path).filter(|_| may_show).map(|file| file.reading.digest.clone());
        files.push(ChangedFile { path: path.to_string(), change_type, digest, line_sums: None });
    }
    Ok(files)
}

/// The main checkout's `pcl.yaml`, in a worktree that has none.
pub fn is_borrowed_config(project: &Project, path: &[u8]) -> bool {
    path == CONFIG_FILE.as_bytes() && !project.tree.join(CONFIG_FILE).exists()
}

/// The tree holds no litter, so only a path that it lacks can be some.
fn drop_litter(guest: &Guest, tree: &Tree, changes: &mut TrackedChanges) -> Result<()> {
    changes.retain(|path, _| !listing::is_state(path));
    let absent: Vec<BString> =
        changes.keys().filter(|path| tree.file(path).is_none()).cloned().collect();
    if absent.is_empty() {
        return Ok(());
    }
    let paths = absent.iter().chain(tree.files().iter().map(|file| &file.path));
    let is_litter = listing::find_litter(guest, paths.map(|path| &path[..]))?;
    for (path, _) in absent.iter().zip(is_litter).filter(|(_, is_litter)| *is_litter) {
        changes.remove(path);
    }
    Ok(())
}

/// Those of these files that are not the object that the index has for them.
fn edited(project: &Project, files: &[(&BString, &String)]) -> Result<Vec<BString>> {
    let mut edited = Vec::new();
    let is_plain_file = |path: &BString| !project.tree.join(path.to_path_lossy()).is_symlink();
    let files: Vec<_> = files.iter().filter(|(path, _)| is_plain_file(path)).collect();
    for batch in files.chunks(git::PATHS_AT_ONCE) {
        let mut arguments = vec![Path::new("hash-object").into(), Path::new("--").into()];
        arguments.extend(batch.iter().map(|(path, _)| path.to_path_lossy()));
        let printed = git::output(&project.tree, arguments.iter().map(|it| it.as_os_str()))?;
        for ((path, in_index), on_disk) in batch.iter().zip(printed.lines()) {
            if in_index.as_bytes() != on_disk {
                edited.push((*path).clone());
            }
        }
    }
    Ok(edited)
}

/// Reads both versions of each file. Fills in its line sums, and says what a comparison needs.
pub fn examine(
    project: &Project,
    tree: &Tree,
    base: &str,
    changes: &mut [ChangedFile],
) -> Result<Vec<ComparedFile>> {
    let names: Vec<String> = changes.iter().map(|file| format!("{base}:./{}", file.path)).collect();
    let mut compared = vec![None; changes.len()];
    blobs::read(&project.tree, &names, |position, before| {
        compared[position] = Some(compare(project, tree, &mut changes[position], Some(before)));
    })
    .reading(&project.tree)?;
    let all = compared.into_iter().zip(changes);
    Ok(all.map(|(done, file)| done.unwrap_or_else(|| compare(project, tree, file, None))).collect())
}

fn compare(
    project: &Project,
    tree: &Tree,
    file: &mut ChangedFile,
    before: Option<&[u8]>,
) -> ComparedFile {
    let stamp = tree.file(file.path.as_bytes()).map(|file| file.reading.stamp);
    let after = match stamp {
        None => Some(vec![]),
        Some(stamp) if stamp.is_regular && stamp.size <= blobs::LARGEST_BYTES => {
            fs::read(project.tree.join(&file.path)).ok()
        }
        Some(_) => None,
    };
    let is_new = matches!(file.change_type, ChangeType::Added | ChangeType::Untracked);
    let may_show = file.digest.is_some() || stamp.is_none();
    if let Some(after) = after.as_ref().filter(|_| may_show && (before.is_some() || is_new)) {
        let before = before.unwrap_or_default();
        file.line_sums = Some((line_sum(before), line_sum(after)));
    }

    let (before, after) = (before.unwrap_or_default(), after.unwrap_or_default());
    let [old_lines, new_lines] = [before, &after].map(|it| it.lines().collect::<BTreeSet<_>>());
    let mentions_the_run = old_lines.symmetric_difference(&new_lines).any(|line| {
        let line = line.to_ascii_lowercase();
        WORDS_ABOUT_THE_RUN.iter().any(|word| line.contains_str(word))
    });
    // A checkout may have changed the line ends.
    let tests_in = |source: &[u8]| inline_tests::split(source).tests.replace("\r\n", "\n");
    let inline_tests_changed =
        inline_tests::may_hold_them(&file.path) && tests_in(before) != tests_in(&after);
    ComparedFile { path: file.path.clone(), inline_tests_changed, mentions_the_run }
}
