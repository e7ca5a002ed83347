//! Reads the files that a survey left pending into new segments, and stores the result.
//!
//! There is no lock. The manifest is replaced whole and names its segments; if a concurrent update
//! removes one of them, the next survey sees that, and those files are read again.

use std::path::Path;
use std::{fs, io};

use pcl_base::clock::Now;
use pcl_base::error::Result;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::manifest::{Content, Entry, Manifest, SegmentFile, Stamp, Text, Unusable};
use super::segment::{self, Builder, Segment};
use super::survey::{Pending, Survey};
use super::{Cache, MANIFEST, locate};
use crate::progress::Progress;
use crate::source::{self, Source};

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
    retire_wasteful_segments(&mut survey, tree);

    let Survey { mut manifest, mut segments, pending, .. } = survey;
    let progress = Progress::new("indexing", pending.len());
    let built: Vec<_> = batches(pending)
        .into_par_iter()
        .with_max_len(1)
        .map(|batch| reader.read(batch, &progress))
        .collect();
    let mut is_stored = true;
    for (mut entries, segment) in built {
        for text in texts(&mut entries) {
            text.segment = segments.len() as u32;
        }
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
        manifest.generation += 1;
        manifest.created_at = now.to_string();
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
        Some(Content::Unusable(reason)) => match load(file, tree) {
            Ok(bytes) => Source::decode(&file.path, &bytes).is_err_and(|now| now == *reason),
            Err(now) => now == *reason,
        },
        _ => false,
    }
}

fn load(file: &Pending, tree: &Path) -> Result<Vec<u8>, Unusable> {
    if !file.stamp.is_regular {
        return Err(Unusable::NotRegular);
    }
    if is_too_large(file) {
        return Err(Unusable::TooLarge);
    }
    fs::read(locate(tree, &file.path)).map_err(|_| Unusable::Unreadable)
}

fn is_too_large(file: &Pending) -> bool {
    file.stamp.size > source::size_limit(&file.path)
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
        for mut file in untouched {
            if let Some(content) = file.before.take() {
                survey.manifest.entries.push(self.entry(file, content));
            }
        }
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
        let mut entries = Vec::with_capacity(batch.len());
        for file in batch {
            progress.advance();
            let content = match self.add_to(&mut builder, &file) {
                Ok(text) => {
                    source_bytes += u64::from(text.bytes);
                    Content::Text(text)
                }
                Err(reason) => Content::Unusable(reason),
            };
            entries.push(self.entry(file, content));
        }
        if builder.is_empty() {
            return (entries, None);
        }
        (entries, Some(self.store(builder.finish(), source_bytes)))
    }

    /// The result's `segment` is filled in once the builder has a place among the others.
    fn add_to(&self, builder: &mut Builder, file: &Pending) -> Result<Text, Unusable> {
        let bytes = load(file, self.tree)?;
        let source = Source::decode(&file.path, &bytes)?;
        let kind = source.kind(&file.path);
        let segment::Added { slot, names, words } =
            builder.add(&file.path, source.text.as_bytes(), kind);
        let sha256 = Sha256::digest(&bytes).into();
        Ok(Text { sha256, bytes: bytes.len() as u32, kind, names, words, segment: 0, slot })
    }

    /// Git's rule for edits that race the index: a file changed in the clock tick in which we
    /// started could change again without its metadata showing it, so that is not kept.
    fn entry(&self, file: Pending, content: Content) -> Entry {
        let is_settled = file.stamp.changed_ns < self.started_ns;
        // A sandbox or another program's lock may be gone next time, with no trace in the metadata.
        let is_unreadable = matches!(content, Content::Unusable(Unusable::Unreadable));
        let stamp = (is_settled && !is_unreadable).then_some(file.stamp);
        Entry { path: file.path, stamp, content }
    }

    /// Where the cache cannot be written, the segment is held in memory.
    fn store(&self, built: Builder, source_bytes: u64) -> (SegmentFile, Segment) {
        self.write(&built, source_bytes).unwrap_or_else(|_| {
            (SegmentFile { name: String::new(), stamp: None, source_bytes }, Segment::Held(built))
        })
    }

    fn write(&self, built: &Builder, source_bytes: u64) -> io::Result<(SegmentFile, Segment)> {
        let file = tempfile::Builder::new()
            .prefix("")
            .suffix(SEGMENT_SUFFIX)
            .make_in(&self.cache.folder, |path| fs::File::create_new(path))?;
        built.write(file.as_file())?;
        // Windows may not settle a file's time until it is closed.
        let closed = file.into_temp_path();
        let segment = Segment::open(&closed)?;
        let path = closed.keep()?;
        let stamp = Stamp::read(&path);
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok((SegmentFile { name, stamp, source_bytes }, segment))
    }
}

/// The file system's own clock, which can lag the system's by a tick or by seconds.
fn file_system_time(cache: &Cache) -> i64 {
    let probe = fs::create_dir_all(&cache.folder)
        .and_then(|()| tempfile::tempfile_in(&cache.folder)?.metadata());
    probe.map_or(0, |metadata| Stamp::of(&metadata).changed_ns)
}

/// Gives up the segments in which most files have changed, and the small ones when there are too
/// many. The files that they still hold are read again into new segments.
fn retire_wasteful_segments(survey: &mut Survey, tree: &Path) {
    let mut live_bytes = vec![0; survey.segments.len()];
    for text in survey.manifest.entries.iter().filter_map(Entry::text) {
        // The extra byte keeps a segment of empty files from looking unused.
        live_bytes[text.segment as usize] += u64::from(text.bytes) + 1;
    }
    let small_count = live_bytes.iter().filter(|bytes| **bytes < SMALL_SEGMENT).count();
    for (position, live) in live_bytes.into_iter().enumerate() {
        let is_mostly_stale = live <= survey.manifest.segments[position].source_bytes / 2;
        if is_mostly_stale || (live < SMALL_SEGMENT && small_count >= MOST_SMALL_SEGMENTS) {
            survey.segments[position] = None;
        }
    }
    let has_lost_segment = |entry: &mut Entry| {
        entry.text().is_some_and(|it| survey.segments[it.segment as usize].is_none())
    };
    for Entry { path, .. } in survey.manifest.entries.extract_if(.., has_lost_segment) {
        if let Some(stamp) = Stamp::read(&locate(tree, &path)) {
            survey.pending.push(Pending { path, stamp, before: None });
        }
    }
}

/// Runs of neighbouring files, enough of them to keep every thread busy.
fn batches(pending: Vec<Pending>) -> Vec<Vec<Pending>> {
    let size = |file: &Pending| if is_too_large(file) { 0 } else { file.stamp.size };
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
    for text in texts(&mut manifest.entries) {
        text.segment = new_positions[text.segment as usize];
    }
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
