//! Looks at the files of evidence, in parallel. It reads contents and never trusts a timestamp.

use std::fs::{self, File};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pcl_base::files;
use pcl_base::project::{Project, STATE_FOLDER};
use pcl_component::wit::drift::{self, Artifact, Observed, ObservedMember};
use pcl_store::Evidence;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::manifest::Found;

/// Two of these fit a core's cache, so comparing them costs little.
const CHUNK_BYTES: u64 = 128 << 10;

pub fn all(project: &Project, batch: &[Evidence]) -> Vec<drift::Evidence> {
    let observe = |evidence: &Evidence| drift::Evidence {
        id: evidence.id.to_string(),
        evidence_type: evidence.evidence_type.clone(),
        path: evidence.path.clone(),
        has_manifest: evidence.has_manifest(),
        recorded_sha256: evidence.recorded_sha256.clone(),
        artifact: artifact(project, evidence),
    };
    let mut observed = files::map_each(batch.iter().collect(), |_| 0, observe);
    let mut members = Vec::new();
    for evidence in &mut observed {
        if let Artifact::Manifest(manifest) = &mut evidence.artifact {
            members.extend(manifest.members.iter_mut().flatten());
        }
    }
    // Many rows name the same source, such as a log that each run writes again. It is read once.
    members.sort_by(|a, b| source_of(a).cmp(&source_of(b)));
    let by_source = members.chunk_by_mut(|a, b| source_of(a) == source_of(b)).collect();
    files::map_each(by_source, |same| same[0].recorded.size_bytes, |same| look_at(project, same));
    observed
}

/// Every file that was looked for to observe `evidence`.
pub fn files_of(project: &Project, evidence: &drift::Evidence) -> Vec<PathBuf> {
    if !is_local(&evidence.path) {
        return vec![];
    }
    let mut files = vec![project.root.join(&evidence.path)];
    if project.tree != project.root && !evidence.path.starts_with(STATE_FOLDER) {
        files.push(project.tree.join(&evidence.path));
    }
    if let Artifact::Manifest(manifest) = &evidence.artifact {
        for ObservedMember { recorded, .. } in manifest.members.iter().flatten() {
            files.push(project.tree.join(&recorded.path));
            if let Some(copy) = &recorded.stored_path {
                files.push(project.root.join(copy));
            }
        }
    }
    files
}

fn artifact(project: &Project, evidence: &Evidence) -> Artifact {
    if !is_local(&evidence.path) {
        return Artifact::NotLocal;
    }
    // State lives in the main checkout; a path that a caller gave may lie in this worktree.
    for folder in [&project.root, &project.tree] {
        match read_artifact(&folder.join(&evidence.path), evidence) {
            Ok(artifact) => return artifact,
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => {}
            Err(_) => return Artifact::NotFile,
        }
    }
    Artifact::Missing
}

fn read_artifact(path: &Path, evidence: &Evidence) -> io::Result<Artifact> {
    if evidence.has_manifest() {
        return Ok(Found::read(path)?.map_or(Artifact::File(None), manifest));
    }
    if !fs::metadata(path)?.is_file() {
        return Ok(Artifact::NotFile);
    }
    if evidence.recorded_sha256.is_none() {
        return Ok(Artifact::File(None));
    }
    Ok(Artifact::File(Some(files::sha256_file(path)?)))
}

/// `inline:…` and URLs name no file. One letter before the colon is a Windows drive.
fn is_local(path: &str) -> bool {
    let is_scheme = |text: &str| {
        text.len() > 1 && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    !path.split_once(':').is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// Its members are yet to be looked at.
fn manifest(found: Found) -> Artifact {
    let text = |value: &Value| value.as_str().map(String::from);
    let unseen = |recorded| ObservedMember { recorded, source: None, copy: None };
    Artifact::Manifest(drift::Manifest {
        contract_version: text(&found.contract_version),
        evidence_id: text(&found.evidence_id),
        evidence_type: text(&found.evidence_type),
        members: found.members().into_iter().map(|entry| entry.map(unseen)).collect(),
        sensitive_count: found.sensitive_path_warning_count.map_or(Some(0), |it| it.as_u64()),
        sha256: found.sha256,
    })
}

fn source_of(member: &ObservedMember) -> (&str, u64) {
    (&member.recorded.path, member.recorded.size_bytes)
}

/// Fills in members that have one source.
fn look_at(project: &Project, members: &mut [&mut ObservedMember]) {
    let [first, others @ ..] = members else { return };
    let size = first.recorded.size_bytes;
    let source = project.tree.join(&first.recorded.path);
    let copy = |it: &ObservedMember| Some(project.root.join(it.recorded.stored_path.as_ref()?));
    let twins = copy(first).and_then(|copy| identical(&copy, &source, size).ok()?);
    (first.copy, first.source) = match twins {
        Some(both) => (Some(both.clone()), Some(both)),
        None => (copy(first).and_then(|copy| file(&copy, size)), file(&source, size)),
    };
    let mut copies = Vec::new();
    for other in others {
        other.source = first.source.clone();
        if let Some(path) = copy(other) {
            copies.push((path, other));
        }
    }
    files::map_each(copies, |_| size, |(path, other)| other.copy = file(&path, size));
}

/// Hashes a file only if it has the expected size.
fn file(path: &Path, expected: u64) -> Option<Observed> {
    let size_bytes = size_of(path)?;
    if size_bytes != expected {
        return Some(Observed { size_bytes, sha256: None });
    }
    Some(Observed { size_bytes, sha256: Some(files::sha256_file(path).ok()?) })
}

/// A source usually equals its copy, and comparing is far cheaper than hashing both.
fn identical(copy: &Path, source: &Path, size_bytes: u64) -> io::Result<Option<Observed>> {
    if [copy, source].iter().any(|path| size_of(path) != Some(size_bytes)) {
        return Ok(None);
    }
    let (mut copy, mut source) = (File::open(copy)?, File::open(source)?);
    let (mut left, mut right, mut hasher) = (vec![], vec![], Sha256::new());
    for offset in (0..size_bytes).step_by(CHUNK_BYTES as usize) {
        for (file, chunk) in [(&mut copy, &mut left), (&mut source, &mut right)] {
            chunk.resize(CHUNK_BYTES.min(size_bytes - offset) as usize, 0);
            file.read_exact(chunk)?;
        }
        if left != right {
            return Ok(None);
        }
        hasher.update(&left);
    }
    Ok(Some(Observed { size_bytes, sha256: Some(hex::encode(hasher.finalize())) }))
}

/// Only of a regular file: opening a pipe could wait for ever.
fn size_of(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file).map(|metadata| metadata.len())
}
