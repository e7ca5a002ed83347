//! Files under `evidence/` that a command wrote but never committed.
//!
//! People keep files of their own there too, so only names that `pcl` gives can be orphans.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pcl_base::error::Result;
use pcl_store::{Evidence, Id, Store};
use rustc_hash::FxHashSet;
use walkdir::WalkDir;

use crate::evidence::manifest::{self, COPIES_FOLDER};

/// Paths relative to the project's root, in order.
pub fn find(store: &Store) -> Result<Vec<PathBuf>> {
    let root = &store.project().root;
    // Listed before the rows are read, so that a commit in between makes no false orphan.
    let walk = WalkDir::new(store.project().state("evidence"));
    let files = walk.into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let mut files: Vec<PathBuf> =
        files.filter_map(|file| Some(file.path().strip_prefix(root).ok()?.into())).collect();
    let rows: BTreeMap<Id, Evidence> =
        Evidence::all(store)?.into_iter().map(|it| (it.id, it)).collect();
    let recorded: FxHashSet<&Path> = rows.values().map(|row| Path::new(&row.path)).collect();
    let mut copies: BTreeMap<Id, Option<BTreeSet<PathBuf>>> = BTreeMap::new();

    let mut is_orphan = |file: &Path| {
        if recorded.contains(file) {
            return false;
        }
        let folder = file.parent().unwrap_or(file);
        if folder.starts_with(COPIES_FOLDER)
            && let Some(id) = id_in_name(folder)
        {
            // A copy is an orphan unless the manifest of its evidence lists it.
            let Some(row) = rows.get(&id).filter(|row| row.has_manifest()) else { return true };
            let listed = copies.entry(id).or_insert_with(|| stored_paths(root, row));
            return listed.as_ref().is_some_and(|listed| !listed.contains(file));
        }
        match id_in_name(file) {
            // Evidence may keep further files beside the one that its row names.
            Some(id) => {
                rows.get(&id).is_none_or(|row| Path::new(&row.path).parent() != Some(folder))
            }
            None => file.extension().is_some_and(|extension| extension == "tmp"),
        }
    };
    files.retain(|file| is_orphan(file));
    files.sort();
    Ok(files)
}

/// The id in a name such as `e-0001` or `e-0001-adhoc-v0.json`.
fn id_in_name(path: &Path) -> Option<Id> {
    let number = path.file_name()?.to_str()?.strip_prefix("e-")?.split('-').next()?;
    Id::parse(&format!("E-{number}")).filter(|_| number.len() >= 4)
}

/// `None` if the manifest is damaged: its copies are then all that is left of the evidence.
fn stored_paths(root: &Path, row: &Evidence) -> Option<BTreeSet<PathBuf>> {
    let found = manifest::Found::read(&root.join(&row.path)).ok()??;
    if row.recorded_sha256.as_ref().is_some_and(|recorded| *recorded != found.sha256) {
        return None;
    }
    let members: Vec<_> = found.members().into_iter().collect::<Option<_>>()?;
    Some(members.into_iter().filter_map(|it| it.stored_path).map(PathBuf::from).collect())
}
