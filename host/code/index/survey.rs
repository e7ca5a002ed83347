//! Compares the tree with the stored index by metadata alone. It reads no file and writes nothing.

use std::path::Path;

use bstr::BString;
use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_base::threads::beside;
use rayon::prelude::*;

use super::manifest::{Content, Entry, Manifest, SegmentFile, Stamp};
use super::segment::Segment;
use super::{Cache, MANIFEST, Scope, listing, locate};

pub struct Survey {
    /// The stored manifest, less the entries that are gone or pending.
    pub manifest: Manifest,
    /// One for each of the manifest's; `None` where the file is missing or was altered.
    pub segments: Vec<Option<Segment>>,
    pub pending: Vec<Pending>,
    /// Paths that have gone, or are new and out of scope.
    pub settled_changes: Vec<BString>,
    pub untracked: Vec<BString>,
    pub unwatched: Vec<BString>,
    /// Listed by git, and not on disk.
    pub missing: Vec<BString>,
}

/// A file that has to be read.
pub struct Pending {
    pub path: BString,
    pub stamp: Stamp,
    /// What the index holds for it, which still serves if only the metadata changed.
    pub before: Option<Content>,
}

enum Finding {
    Unchanged(Entry),
    NewlyExcluded(Entry),
    Pending(Pending),
    Missing { path: BString, was_known: bool },
}

impl Survey {
    pub fn take(project: &Project, scope: &Scope, cache: &Cache) -> Result<Self> {
        let tree = &project.tree;
        // Git lists the paths while we check the ones we already know.
        let ((mut manifest, stamps), listed) =
            beside(|| load_and_stamp(tree, scope, cache), || listing::list(project));
        let listed = listed?;
        let segments: Vec<_> = manifest.segments.iter().map(|file| open(cache, file)).collect();
        let untracked =
            listed.iter().filter(|it| it.is_untracked).map(|it| it.path.clone()).collect();
        let unwatched =
            listed.iter().filter(|it| it.is_unwatched).map(|it| it.path.clone()).collect();

        let mut settled_changes = Vec::new();
        let mut known = std::mem::take(&mut manifest.entries).into_iter().zip(stamps).peekable();
        let mut paired = Vec::with_capacity(listed.len());
        for listing::Listed { path, .. } in listed {
            while let Some((gone, _)) = known.next_if(|(entry, _)| entry.path < path) {
                settled_changes.push(gone.path);
            }
            let before = known.next_if(|(entry, _)| entry.path == path);
            paired.push((path, before));
        }
        settled_changes.extend(known.map(|(gone, _)| gone.path));

        let examiner = Examiner { tree, scope, segments: &segments };
        let examined = paired
            .into_par_iter()
            .with_min_len(512)
            .map(|(path, before)| examiner.examine(path, before));
        let findings: Vec<Result<_>> = examined.collect();
        let (mut pending, mut missing) = (Vec::new(), Vec::new());
        manifest.entries.reserve(findings.len());
        for finding in findings {
            match finding? {
                Finding::Unchanged(entry) => manifest.entries.push(entry),
                Finding::NewlyExcluded(entry) => {
                    settled_changes.push(entry.path.clone());
                    manifest.entries.push(entry);
                }
                Finding::Pending(file) => pending.push(file),
                Finding::Missing { path, was_known } => {
                    if was_known {
                        settled_changes.push(path.clone());
                    }
                    missing.push(path);
                }
            }
        }
        Ok(Self { manifest, segments, pending, settled_changes, untracked, unwatched, missing })
    }
}

/// The stored manifest, and the metadata that each of its files has now.
fn load_and_stamp(tree: &Path, scope: &Scope, cache: &Cache) -> (Manifest, Vec<Option<Stamp>>) {
    let mut manifest: Manifest = cache.load(MANIFEST).unwrap_or_default();
    // Starting over also clears the cache of what has just become sensitive.
    if manifest.scope != scope.digest() {
        let generation = manifest.generation;
        manifest = Manifest { generation, scope: scope.digest(), ..Manifest::default() };
    }
    let stamps = manifest.entries.par_iter().map(|it| Stamp::read(&locate(tree, &it.path)));
    let stamps = stamps.collect();
    (manifest, stamps)
}

fn open(cache: &Cache, file: &SegmentFile) -> Option<Segment> {
    let path = cache.folder.join(&file.name);
    if Stamp::read(&path) != file.stamp {
        return None;
    }
    Segment::open(&path).ok()
}

struct Examiner<'a> {
    tree: &'a Path,
    scope: &'a Scope,
    segments: &'a [Option<Segment>],
}

impl Examiner<'_> {
    fn examine(&self, path: BString, before: Option<(Entry, Option<Stamp>)>) -> Result<Finding> {
        let (before, stamp) = match before {
            Some((entry, stamp)) => (Some(entry), stamp),
            None => (None, Stamp::read(&locate(self.tree, &path))),
        };
        let Some(stamp) = stamp else {
            return Ok(Finding::Missing { path, was_known: before.is_some() });
        };
        // A file whose segment is lost counts as new.
        let before = before.filter(|entry| {
            entry.text().is_none_or(|it| self.segments[it.segment as usize].is_some())
        });

        Ok(match before {
            Some(entry)
                if entry.stamp == Some(stamp) || matches!(entry.content, Content::Excluded(_)) =>
            {
                Finding::Unchanged(entry)
            }
            Some(entry) => Finding::Pending(Pending { path, stamp, before: Some(entry.content) }),
            None => match self.scope.exclusion(&path)? {
                Some(reason) => Finding::NewlyExcluded(Entry {
                    path,
                    stamp: None,
                    content: Content::Excluded(reason),
                }),
                None => Finding::Pending(Pending { path, stamp, before: None }),
            },
        })
    }
}
