//! The code index: a disposable cache of which files hold which names and words.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_base::files;
use pcl_base::project::Project;

mod cache;
pub mod details;
pub mod listing;
pub mod manifest;
mod scope;
mod segment;
pub mod survey;
pub mod update;

pub use cache::Cache;
pub use manifest::Entry;
use manifest::Manifest;
pub use scope::{Scope, is_sensitive};
use segment::Segment;
pub use segment::{Posting, Term, mark};
use survey::Survey;

pub const MANIFEST: &str = "manifest";
/// Larger files are data, not code that anyone reads.
pub const LARGEST_FILE: u64 = 1_000_000;

pub struct Index {
    tree: PathBuf,
    pub manifest: Manifest,
    segments: Vec<Segment>,
    /// For each segment and slot, the file's position in the manifest, unless it has changed since.
    live: Vec<Vec<Option<u32>>>,
    /// The paths that git does not track yet.
    pub untracked: Vec<BString>,
}

impl Index {
    /// The index of the project's tree as it is now.
    pub fn refresh(project: &Project, scope: &Scope, now: Now) -> Result<Self> {
        if scope.has_overrides() {
            pcl_base::terminal::warn(
                "code_index.sensitive_include_override lets sensitive paths be read",
            );
        }
        let cache = Cache::of(project);
        let mut survey = Survey::take(project, scope, &cache)?;
        let untracked = std::mem::take(&mut survey.untracked);
        let (manifest, segments) = update::apply(survey, &project.tree, &cache, now);

        let mut live = vec![Vec::new(); segments.len()];
        for (file, entry) in (0..).zip(&manifest.entries) {
            if let Some(text) = entry.text() {
                let (slots, slot) = (&mut live[text.segment as usize], usize::from(text.slot));
                slots.resize(slots.len().max(slot + 1), None);
                slots[slot] = Some(file);
            }
        }
        Ok(Self { tree: project.tree.clone(), manifest, segments, live, untracked })
    }

    /// Every listed file, in ascending order of path. A file is known by its position here.
    pub fn entries(&self) -> &[Entry] {
        &self.manifest.entries
    }

    pub fn position(&self, path: &[u8]) -> Option<u32> {
        let found = self.entries().binary_search_by(|entry| entry.path.as_slice().cmp(path));
        found.ok().map(|position| position as u32)
    }

    /// What the index holds of the file at `path`.
    pub fn text(&self, path: &[u8]) -> Option<&manifest::Text> {
        self.entries()[self.position(path)? as usize].text()
    }

    /// The files that hold `term` in any way, in ascending order.
    pub fn postings(&self, term: Term) -> Vec<(u32, Posting)> {
        let mut found: Vec<_> =
            (0..self.segments.len()).flat_map(|it| self.postings_in(it, term)).collect();
        found.sort_by_key(|(file, _)| *file);
        found
    }

    pub fn postings_in(&self, segment: usize, term: Term) -> impl Iterator<Item = (u32, Posting)> {
        let live = &self.live[segment];
        self.segments[segment].postings(term).filter_map(|it| Some(((*live.get(it.slot())?)?, it)))
    }

    /// Each segment's distinct names, a line each.
    pub fn vocabularies(&self) -> Vec<&[u8]> {
        self.segments.iter().map(Segment::names).collect()
    }

    /// The text of an indexed file. Anything else, which includes every sensitive path, is `None`.
    pub fn read(&self, file: u32) -> Option<Vec<u8>> {
        let entry = self.entries().get(file as usize).filter(|entry| entry.text().is_some())?;
        let bytes = fs::read(locate(&self.tree, &entry.path)).ok()?;
        Some(as_text(&bytes)?.into_owned())
    }

    pub fn sensitive_count(&self) -> usize {
        self.manifest.sensitive_count()
    }
}

impl Manifest {
    pub fn sensitive_count(&self) -> usize {
        self.entries
            .iter()
            .filter_map(Entry::skip_reason)
            .filter(|reason| is_sensitive(reason))
            .count()
    }
}

fn locate(tree: &Path, path: &[u8]) -> PathBuf {
    tree.join(path.to_path_lossy())
}

/// The file as UTF-8, or `None` if it is binary by git's test: a NUL near the start.
fn as_text(bytes: &[u8]) -> Option<Cow<'_, [u8]>> {
    let is_marked = encoding_rs::Encoding::for_bom(bytes).is_some();
    (is_marked || !bytes[..bytes.len().min(8000)].contains(&0)).then(|| {
        match files::decode(bytes) {
            Cow::Borrowed(text) => text.as_bytes().into(),
            Cow::Owned(text) => text.into_bytes().into(),
        }
    })
}
