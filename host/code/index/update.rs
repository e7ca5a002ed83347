//! Reads the files that a survey left pending into new segments, and stores the result.
//!
//! There is no lock. The manifest is replaced whole and names its segments; if a concurrent update
//! removes one of them, the next survey sees that and has those files read again.

use std::fs;
use std::path::Path;

use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_component::wit::impact::FileKind;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::manifest::{Content, Entry, Manifest, SegmentFile, Stamp, Text, Unusable};
use super::segment::{self, Builder, Segment};
use super::survey::{Pending, Survey};
use super::{Cache, LARGEST_FILE, MANIFEST, as_text, locate};
use crate::language::Language;
use crate::progress::Progress;

const SEGMENT_SUFFIX: &str = ".segment";
/// The most source in one segment, which bounds the memory of each thread.
const LARGEST_SEGMENT: u64 = 6 << 20;
const SMALL_SEGMENT: u64 = 512 << 10;
/// Each edit adds a small segment. Past this many they are merged.
const MOST_SMALL_SEGMENTS: usize = 12;

pub fn apply(mut survey: Survey, tree: &Path, cache: &Cache, now: Now) -> (Manifest, Vec<Segment>) {
    let is_current = survey.pending.is_empty() && survey.settled_changes.is_empty();
    if is_current
        && !survey.manifest.created_at.is_empty()
        && survey.segments.iter().all(Option::is_some)
    {
        return (survey.manifest, survey.segments.into_iter().flatten().collect());
    }
    let reader = Reader { tree, cache, started_ns: file_system_time(cache) };
    let is_changed = reader.keep_untouched(&mut survey);
    retire_worn_segments(&mut survey, tree);

    let Survey { mut manifest, mut segments, pending, .. } = survey;
    let progress = Progress::new("indexing", pending.len());
    let built: Vec<_> = batches(pending)
        .into_par_iter()
        .with_max_len(1)
        .map(|batch| reader.read(batch, &progress))
        .collect();
    let mut is_stored = true;
    for (mut entries, segment) in built {
        texts(&mut entries).for_each(|text| text.segment = segments.len() as u32);
        manifest.entries.extend(entries);
        if let Some((file, segment)) = segment {
            is_stored &= file.stamp.is_some();
            manifest.segments.push(file);
            segments.push(Some(segment));
        }
    }
    manifest.entries.sort_by(|a, b| a.path.cmp(&b.path));
    let segments = drop_retired(&mut manifest, segments);

    if is_changed || manifest.created_at.is_empty() {
        (manifest.generation, manifest.created_at) = (manifest.generation + 1, now.to_string());
    }
    if is_stored && cache.save(MANIFEST, &manifest) {
        remove_unreferenced(cache, &manifest);
    }
    (manifest, segments)
}

/// The pending files whose contents differ from what the index holds.
pub fn really_changed<'a>(pending: &'a [Pending], tree: &Path) -> Vec<&'a Pending> {
    pending.par_iter().filter(|file| !is_untouched(file, tree)).collect()
}

fn is_untouched(file: &Pending, tree: &Path) -> bool {
    match &file.before {
        Some(Content::Text(text)) if u64::from(text.bytes) == file.stamp.size => {
            load(file, tree).is_ok_and(|bytes| Sha256::digest(bytes)[..] == text.sha256)
        }
        Some(Content::Unusable(_)) => {
            !load(file, tree).is_ok_and(|bytes| as_text(&bytes).is_some())
        }
        _ => false,
    }
}

fn load(file: &Pending, tree: &Path) -> Result<Vec<u8>, Unusable> {
    match file.stamp {
        Stamp { is_regular: false, .. } => Err(Unusable::NotRegular),
        Stamp { size, .. } if size > LARGEST_FILE => Err(Unusable::TooLarge),
        _ => fs::read(locate(tree, &file.path)).map_err(|_| Unusable::Unreadable),
    }
}

struct Reader<'a> {
    tree: &'a Path,
    cache: &'a Cache,
    started_ns: i64,
}

impl Reader<'_> {
    /// Settles the files of which only the metadata changed. Returns whether anything else did.
    fn keep_untouched(&self, survey: &mut Survey) -> bool {
        let pending = std::mem::take(&mut survey.pending).into_par_iter();
        let (untouched, changed): (Vec<_>, Vec<_>) =
            pending.partition(|file| is_untouched(file, self.tree));
        let kept = untouched
            .into_iter()
            .filter_map(|mut file| file.before.take().map(|it| self.entry(file, it)));
        survey.manifest.entries.extend(kept);
        survey.pending = changed;
        !survey.pending.is_empty() || !survey.settled_changes.is_empty()
    }

    fn read(
        &self,
        batch: Vec<Pending>,
        progress: &Progress,
    ) -> (Vec<Entry>, Option<(SegmentFile, Segment)>) {
        let mut builder = Builder::default();
        let mut source_bytes = 0;
        let entries = batch.into_iter().map(|file| {
            progress.advance();
            let text = load(&file, self.tree).and_then(|bytes| {
                let text = as_text(&bytes).ok_or(Unusable::Binary)?;
                let kind = if looks_generated(&text) {
                    FileKind::Generated
                } else {
                    Language::of(&file.path).kind
                };
                let segment::Added { slot, names, words } = builder.add(&file.path, &text, kind);
                source_bytes += bytes.len() as u64;
                let sha256 = Sha256::digest(&bytes).into();
                Ok(Text { sha256, bytes: bytes.len() as u32, kind, names, words, segment: 0, slot })
            });
            self.entry(file, text.map_or_else(Content::Unusable, Content::Text))
        });
        let entries = entries.collect();
        (entries, (!builder.is_empty()).then(|| self.store(builder.finish(), source_bytes)))
    }

    /// Git's rule for edits that race the index: a file changed in the clock tick in which we
    /// started could change again without its metadata showing it, so that is not kept.
    fn entry(&self, file: Pending, content: Content) -> Entry {
        Entry {
            stamp: Some(file.stamp).filter(|it| it.changed_ns < self.started_ns),
            path: file.path,
            content,
        }
    }

    fn store(&self, built: Builder, source_bytes: u64) -> (SegmentFile, Segment) {
        let write = || -> std::io::Result<_> {
            let file = tempfile::Builder::new()
                .prefix("")
                .suffix(SEGMENT_SUFFIX)
                .make_in(&self.cache.folder, |path| fs::File::create_new(path))?;
            built.write(file.as_file())?;
            let (stamp, segment) =
                (Stamp::of(&file.as_file().metadata()?), Segment::open(file.path())?);
            let path = file.keep()?.1;
            Ok((
                path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                Some(stamp),
                segment,
            ))
        };
        let (name, stamp, segment) =
            write().unwrap_or_else(|_| (String::new(), None, Segment::Held(built)));
        (SegmentFile { name, stamp, source_bytes }, segment)
    }
}

/// The file system's own clock, which can lag the system's by a tick or by seconds.
fn file_system_time(cache: &Cache) -> i64 {
    let probe = fs::create_dir_all(&cache.folder)
        .and_then(|()| tempfile::tempfile_in(&cache.folder)?.metadata());
    probe.map_or(0, |metadata| Stamp::of(&metadata).changed_ns)
}

/// Has the live files read again of segments that are mostly dead, or small and too many.
fn retire_worn_segments(survey: &mut Survey, tree: &Path) {
    let mut live_bytes = vec![0; survey.segments.len()];
    texts(&mut survey.manifest.entries)
        .for_each(|text| live_bytes[text.segment as usize] += u64::from(text.bytes) + 1);
    let is_crowded =
        live_bytes.iter().filter(|bytes| **bytes < SMALL_SEGMENT).count() >= MOST_SMALL_SEGMENTS;
    for ((segment, file), live) in
        survey.segments.iter_mut().zip(&survey.manifest.segments).zip(live_bytes)
    {
        if live <= file.source_bytes / 2 || (is_crowded && live < SMALL_SEGMENT) {
            *segment = None;
        }
    }
    let is_orphan = |entry: &mut Entry| {
        entry.text().is_some_and(|it| survey.segments[it.segment as usize].is_none())
    };
    let orphans =
        survey.manifest.entries.extract_if(.., is_orphan).filter_map(|Entry { path, .. }| {
            Some(Pending { stamp: Stamp::read(&locate(tree, &path))?, path, before: None })
        });
    survey.pending.extend(orphans);
}

/// Runs of neighbouring files, enough of them to keep every thread busy.
fn batches(pending: Vec<Pending>) -> Vec<Vec<Pending>> {
    let size =
        |file: &Pending| Some(file.stamp.size).filter(|size| *size <= LARGEST_FILE).unwrap_or(0);
    let total: u64 = pending.iter().map(size).sum();
    let target = (total / (4 * rayon::current_num_threads() as u64))
        .clamp(2 * SMALL_SEGMENT, LARGEST_SEGMENT);
    let (mut batches, mut batch, mut bytes) = (Vec::new(), Vec::new(), 0);
    for file in pending {
        bytes += size(&file);
        batch.push(file);
        if bytes >= target || batch.len() == segment::MOST_FILES {
            batches.push(std::mem::take(&mut batch));
            bytes = 0;
        }
    }
    batches.push(batch);
    batches
}

fn drop_retired(manifest: &mut Manifest, segments: Vec<Option<Segment>>) -> Vec<Segment> {
    let (mut files, mut kept, mut new_positions) = (Vec::new(), Vec::new(), Vec::new());
    for (file, segment) in manifest.segments.drain(..).zip(segments) {
        new_positions.push(kept.len() as u32);
        if let Some(segment) = segment {
            files.push(file);
            kept.push(segment);
        }
    }
    texts(&mut manifest.entries)
        .for_each(|text| text.segment = new_positions[text.segment as usize]);
    manifest.segments = files;
    kept
}

fn remove_unreferenced(cache: &Cache, manifest: &Manifest) {
    for entry in fs::read_dir(&cache.folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.ends_with(SEGMENT_SUFFIX) && manifest.segments.iter().all(|file| file.name != name)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn texts(entries: &mut [Entry]) -> impl Iterator<Item = &mut Text> {
    entries.iter_mut().filter_map(|entry| match &mut entry.content {
        Content::Text(text) => Some(text),
        _ => None,
    })
}

/// The markers that code generators leave at the top, or lines too long for a person.
fn looks_generated(text: &[u8]) -> bool {
    use bstr::ByteSlice;
    let head = &text[..text.len().min(512)];
    let is_minified =
        text.len() > 5000 && memchr::memchr_iter(b'\n', text).count() < text.len() / 1000;
    is_minified
        || ["DO NOT EDIT", concat!("@", "generated")].iter().any(|marker| head.contains_str(marker))
}
