//! Looks at a receipt's files as they are now: their digests, and for quoting, their text.

use std::fs;
use std::path::{Component, Path, PathBuf};

use pcl_base::error::Result;
use pcl_base::files;
use pcl_base::project::Project;
use pcl_code::index::LARGEST_FILE;
use pcl_code::outline;
use pcl_component::wit::pack::{SourceFacts, SourceFile};
use pcl_component::wit::receipts::{Candidate, ObservedFile, StoredReceipt};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::receipts;

/// More files than any budget has room to quote usefully.
const MOST_FILES: usize = 60;

/// Fills in the digests of the receipts' files. One that several of them name is read once.
pub fn observe<'a>(project: &Project, receipts: impl IntoIterator<Item = &'a mut StoredReceipt>) {
    let mut seen = FxHashMap::<String, ObservedFile>::default();
    for stored in receipts {
        let mut look = |candidate: &Candidate| {
            let file = seen.entry(candidate.path.clone());
            file.or_insert_with(|| observed(project, candidate)).clone()
        };
        stored.files = hashed(stored).map(&mut look).collect();
    }
}

/// As [`observe`], and also reads and outlines the files that may be quoted.
pub fn read(project: &Project, stored: &mut StoredReceipt) -> Result<SourceFacts> {
    // The rules of today decide, not those that the receipt was written under.
    let patterns = project.config()?.sensitive_code()?;
    let (sensitive, open): (Vec<_>, Vec<_>) = hashed(stored)
        .partition(|candidate| patterns.covering(Path::new(&candidate.path)).is_some());
    let sensitive = sensitive.iter().map(|candidate| candidate.path.clone()).collect();

    let look = |(place, candidate): (usize, &&Candidate)| {
        let is_small = |path: &PathBuf| fs::metadata(path).is_ok_and(|it| it.len() <= LARGEST_FILE);
        let path = locate(project, candidate).filter(|path| place < MOST_FILES && is_small(path));
        let Some(bytes) = path.and_then(|path| fs::read(path).ok()) else {
            return (observed(project, candidate), None);
        };
        // The digest is of the very bytes that are quoted, whatever happens to the file meanwhile.
        let file =
            ObservedFile { path: candidate.path.clone(), sha256: Some(files::sha256(&bytes)) };
        let text = Some(files::decode(&bytes).into_owned()).filter(|text| !text.contains('\0'));
        let source = text.map(|text| SourceFile {
            path: candidate.path.clone(),
            definitions: outline::definitions(candidate, place, &text),
            text,
        });
        (file, source)
    };
    let (observed, sources): (_, Vec<_>) =
        open.par_iter().enumerate().with_max_len(1).map(look).unzip();
    stored.files = observed;
    Ok(SourceFacts { files: sources.into_iter().flatten().collect(), sensitive })
}

/// The candidates that have a digest to compare with.
fn hashed(stored: &StoredReceipt) -> impl Iterator<Item = &Candidate> {
    receipts::candidates(stored).iter().filter(|candidate| candidate.sha256.is_some())
}

fn observed(project: &Project, candidate: &Candidate) -> ObservedFile {
    let sha256 = locate(project, candidate).and_then(|path| files::sha256_file(&path).ok());
    ObservedFile { path: candidate.path.clone(), sha256 }
}

/// The regular file that a candidate names, unless the way there leaves the tree or follows a link.
fn locate(project: &Project, candidate: &Candidate) -> Option<PathBuf> {
    let mut path = project.tree.clone();
    for part in Path::new(&candidate.path).components() {
        let Component::Normal(name) = part else { return None };
        path.push(name);
        if path.is_symlink() {
            return None;
        }
    }
    path.is_file().then_some(path)
}
