//! The code index: a disposable cache of which files hold which names and words.

use std::fs;
use std::path::{Component, Path, PathBuf};

use bstr::{BString, ByteSlice};
use pcl_base::clock::Now;
use pcl_base::error::Result;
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

use crate::source::Source;

pub const MANIFEST: &str = "manifest";

pub struct Index {
    tree: PathBuf,
    pub manifest: Manifest,
    segments: Vec<Segment>,
    /// For each segment and slot, the file's position in the manifest, unless it has changed since.
    live: Vec<Vec<Option<u32>>>,
    /// The paths that git does not track yet. Outside git there are none.
    pub untracked: Vec<BString>,
    /// The paths that git was told not to look at.
    pub unwatched: Vec<BString>,
    /// The paths that git tracks and the tree lacks: deleted, or outside a sparse checkout.
    pub missing: Vec<BString>,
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
        cache.claim(project);
        let mut survey = Survey::take(project, scope, &cache)?;
        let untracked =
            if project.has_git() { std::mem::take(&mut survey.untracked) } else { vec![] };
        let unwatched = std::mem::take(&mut survey.unwatched);
        let missing = std::mem::take(&mut survey.missing);
        let (manifest, segments) = update::apply(survey, &project.tree, &cache, now);
        cache.remove_abandoned(project);

        let mut live = vec![Vec::new(); segments.len()];
        for (file, entry) in (0..).zip(&manifest.entries) {
            if let Some(text) = entry.text() {
                let slots = &mut live[text.segment as usize];
                let slot = usize::from(text.slot);
                slots.resize(slots.len().max(slot + 1), None);
                slots[slot] = Some(file);
            }
        }
        Ok(Self {
            tree: project.tree.clone(),
            manifest,
            segments,
            live,
            untracked,
            unwatched,
            missing,
        })
    }

    /// Every listed file, in ascending order of path. A file is known by its position here.
    pub fn entries(&self) -> &[Entry] {
        &self.manifest.entries
    }

    pub fn position(&self, path: &[u8]) -> Option<u32> {
        let found = self.entries().binary_search_by(|entry| entry.path.as_slice().cmp(path));
        found.ok().map(|position| position as u32)
    }

    pub fn entry(&self, path: &[u8]) -> Option<&Entry> {
        Some(&self.entries()[self.position(path)? as usize])
    }

    /// `path` as the index would spell it: from the top of the tree, with `/` between its steps.
    pub fn relative(&self, path: &Path) -> String {
        let path = path.strip_prefix(&self.tree).unwrap_or(path);
        path.to_string_lossy().replace('\\', "/").trim_start_matches("./").into()
    }

    /// Whether `path` is that of a file inside the tree, listed or not.
    pub fn has_on_disk(&self, path: &str) -> bool {
        let is_inside = Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
        is_inside && self.tree.join(path).is_file()
    }

    /// What the index holds of the file at `path`.
    pub fn text(&self, path: &[u8]) -> Option<&manifest::Text> {
        self.entry(path)?.text()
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
        self.segments[segment].postings(term).filter_map(|posting| {
            let file = live.get(posting.slot()).copied().flatten()?;
            Some((file, posting))
        })
    }

    /// Each segment's distinct names, a line each.
    pub fn vocabularies(&self) -> Vec<&[u8]> {
        self.segments.iter().map(Segment::names).collect()
    }

    /// The text of an indexed file. Anything else, which includes every sensitive path, is `None`.
    pub fn read(&self, file: u32) -> Option<Vec<u8>> {
        let entry = self.entries().get(file as usize).filter(|entry| entry.text().is_some())?;
        let bytes = fs::read(locate(&self.tree, &entry.path)).ok()?;
        Some(Source::decode(&entry.path, &bytes).ok()?.text.into_owned().into_bytes())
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
