//! Looks at a receipt's files as they are now: their digests, and for quoting, their text.

use std::fs;
use std::path::{Component, Path, PathBuf};

use pcl_base::error::Result;
use pcl_base::files;
use pcl_base::project::Project;
use pcl_code::language::Language;
use pcl_code::outline;
use pcl_code::source::{self, Source};
use pcl_component::wit::impact::FileKind;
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
        let mut files = Vec::new();
        for candidate in hashed(stored) {
            let file = seen.entry(candidate.path.clone());
            files.push(file.or_insert_with(|| observed(project, candidate)).clone());
        }
        stored.files = files;
    }
}

/// As [`observe`], and also reads and outlines the files that may be quoted.
pub fn read(project: &Project, stored: &mut StoredReceipt) -> Result<SourceFacts> {
    let (observed, facts) = read_candidates(project, receipts::candidates(stored))?;
    stored.files = observed;
    Ok(facts)
}

pub fn read_candidates(
    project: &Project,
    candidates: &[Candidate],
) -> Result<(Vec<ObservedFile>, SourceFacts)> {
    // The rules of today decide, not those that the receipt was written under.
    let patterns = project.config()?.sensitive_code()?;
    let (mut sensitive, mut open) = (Vec::new(), Vec::new());
    for candidate in candidates {
        if patterns.covering(Path::new(&candidate.path)).is_some() {
            sensitive.push(candidate.path.clone());
        } else if candidate.sha256.is_some() {
            open.push(candidate);
        }
    }
    let each = open.into_par_iter().enumerate().with_max_len(1);
    let (observed, sources): (_, Vec<_>) =
        each.map(|(place, candidate)| read_one(project, candidate, place)).unzip();
    Ok((observed, SourceFacts { files: sources.into_iter().flatten().collect(), sensitive }))
}

fn read_one(
    project: &Project,
    candidate: &Candidate,
    place: usize,
) -> (ObservedFile, Option<SourceFile>) {
    let bytes = if place < MOST_FILES { bytes_within_limit(project, candidate) } else { None };
    let Some(bytes) = bytes else { return (observed(project, candidate), None) };
    // The digest is of the very bytes that are quoted, whatever happens to the file meanwhile.
    let file = ObservedFile { path: candidate.path.clone(), sha256: Some(files::sha256(&bytes)) };
    let source = match Source::decode(candidate.path.as_bytes(), &bytes) {
        Ok(source) if !source.text.contains('\0') => source,
        _ => return (file, None),
    };
    let definitions = if source.cells.is_empty() {
        outline::definitions(candidate, place, &source.text)
    } else {
        outline::of_cells(&source.cells, &source.text)
    };
    // In prose, a heading or a list looks like a comment.
    let is_code = Language::of(candidate.path.as_bytes()).kind == FileKind::Code;
    let comments = is_code.then(|| outline::comment_runs(&source.text));
    let (path, text) = (candidate.path.clone(), source.text.into_owned());
    (file, Some(SourceFile { path, text, definitions, reading: source.reading, comments }))
}

fn bytes_within_limit(project: &Project, candidate: &Candidate) -> Option<Vec<u8>> {
    let path = locate(project, candidate)?;
    if fs::metadata(&path).ok()?.len() > source::size_limit(candidate.path.as_bytes()) {
        return None;
    }
    fs::read(path).ok()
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
