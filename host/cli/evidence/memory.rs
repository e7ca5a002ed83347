//! Remembers what the guest said of each piece of evidence until one of its files changes, so that
//! a large project is not read whole for every listing.
//!
//! As in git, a file has changed when its size, modified time, change time or inode has. Whatever
//! closes a task, and `validate --strict`, never use this.

use std::fs;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_code::index::Cache;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use super::stamps::{Stamp, Stamper};

/// Fewer rows than this are read in a few milliseconds, so nothing is remembered of them.
const FEWEST_ROWS: usize = 1000;
/// Writing the memory again costs about as much as reading this many rows.
const FEWEST_NEW_ANSWERS: usize = 100;

/// What is remembered.
#[derive(Clone, Copy)]
pub enum Subject {
    Health,
    Receipts,
}

pub struct Memory {
    /// Absent where nothing is to be remembered.
    place: Option<Place>,
    stored: Stored,
    /// For each of the stored paths, whether it is as it was.
    is_unchanged: Vec<bool>,
}

struct Place {
    cache: Cache,
    name: &'static str,
    stamper: Stamper,
    /// The file system's time before any file was looked at. Absent if the cache is read-only.
    began_ns: Option<i64>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    /// Of the component and of where the project lies. Answers given under others are not used.
    setting: u64,
    /// Each ends with a NUL. One text loads faster than many.
    paths: BString,
    stamps: Vec<u64>,
    answers: Vec<Answer>,
}

#[derive(Serialize, Deserialize)]
struct Answer {
    key: u64,
    /// The places in `paths` of the files that it rests on.
    files: Vec<u32>,
    /// Empty for the usual answer, which is that nothing is wrong.
    json: String,
}

/// An answer that was just given, and every file that was looked at for it.
pub struct Fresh<T> {
    pub answer: T,
    pub files: Vec<PathBuf>,
}

impl Memory {
    /// Loads what is remembered and looks at its files. `rows` is how much evidence there is.
    pub fn open(project: &Project, subject: Subject, rows: usize) -> Self {
        if rows < FEWEST_ROWS {
            return Self { place: None, stored: Stored::default(), is_unchanged: vec![] };
        }
        let cache = Cache::of(project);
        let began_ns = Stamp::now_in(&cache.folder);
        let setting = setting(project);
        let stored = match cache.load::<Stored>(subject.name()) {
            Some(stored) if stored.setting == setting => stored,
            _ => Stored { setting, ..Stored::default() },
        };
        let stamper = Stamper::new(project.state("evidence"));
        let paths = stored.paths();
        let compare = |(path, stamp): (&&[u8], &u64)| stamper.of(&as_path(path)).digest == *stamp;
        let is_unchanged = paths.par_iter().zip(&stored.stamps).map(compare).collect();
        let place = Place { cache, name: subject.name(), stamper, began_ns };
        Self { place: Some(place), stored, is_unchanged }
    }

    /// For when reading every byte has shown damage, which the metadata may not show.
    pub fn forget(project: &Project) {
        for subject in [Subject::Health, Subject::Receipts] {
            let _ = fs::remove_file(Cache::of(project).folder.join(subject.name()));
        }
    }

    /// The answers for `keys` that differ from the `usual` one, each with the place of its key.
    /// `ask` is given the places of the keys that are not remembered.
    pub fn unusual_answers<T: PartialEq + Serialize + DeserializeOwned>(
        &self,
        keys: &[u64],
        usual: &T,
        ask: impl FnOnce(&[usize]) -> Result<Vec<Fresh<T>>>,
    ) -> Result<Vec<(usize, T)>> {
        let mut valid = FxHashMap::default();
        valid.reserve(self.stored.answers.len());
        for answer in &self.stored.answers {
            if answer.files.iter().all(|file| self.is_unchanged[*file as usize]) {
                valid.insert(answer.key, answer);
            }
        }

        let mut answers = Vec::new();
        let (mut kept, mut unknown) = (Vec::new(), Vec::new());
        for (position, key) in keys.iter().enumerate() {
            let Some(known) = valid.get(key) else {
                unknown.push(position);
                continue;
            };
            if !known.json.is_empty() {
                answers.push((position, serde_json::from_str(&known.json)?));
            }
            kept.push(*known);
        }

        let fresh = ask(&unknown)?;
        if let Some(place) = &self.place
            && fresh.len() >= FEWEST_NEW_ANSWERS
        {
            let mut writer = Writer::new(place, self.stored.setting);
            let paths = self.stored.paths();
            for Answer { key, files, json } in kept {
                let files = files.iter().map(|file| paths[*file as usize]);
                writer.add(*key, files, json.clone());
            }
            for (position, Fresh { answer, files }) in unknown.iter().zip(&fresh) {
                let json = if answer == usual { "".into() } else { serde_json::to_string(answer)? };
                let files = files.iter().map(|path| place.stamper.shorten(path));
                writer.add(keys[*position], files.map(as_bytes), json);
            }
            writer.save();
        }
        for (position, fresh) in unknown.into_iter().zip(fresh) {
            if fresh.answer != *usual {
                answers.push((position, fresh.answer));
            }
        }
        Ok(answers)
    }
}

/// Names a row by what its answer depends on.
pub fn key(number: u64, texts: [&str; 2]) -> u64 {
    xxh3_64_with_seed(texts[1].as_bytes(), xxh3_64_with_seed(texts[0].as_bytes(), number))
}

/// Builds the next [`Stored`], in which each path stands once.
struct Writer<'a> {
    place: &'a Place,
    stored: Stored,
    paths: Vec<&'a [u8]>,
    places_of_paths: FxHashMap<&'a [u8], u32>,
}

impl<'a> Writer<'a> {
    fn new(place: &'a Place, setting: u64) -> Self {
        let stored = Stored { setting, ..Stored::default() };
        Self { place, stored, paths: vec![], places_of_paths: FxHashMap::default() }
    }

    fn add(&mut self, key: u64, paths: impl Iterator<Item = &'a [u8]>, json: String) {
        let mut files = Vec::new();
        for path in paths {
            // No file has such a name, but an edited manifest may give one.
            if path.contains(&0) {
                return;
            }
            let next = self.paths.len() as u32;
            let file = *self.places_of_paths.entry(path).or_insert(next);
            if file == next {
                self.paths.push(path);
            }
            files.push(file);
        }
        self.stored.answers.push(Answer { key, files, json });
    }

    /// Leaves out each answer with a file that changed since we began. It may have been read before
    /// that change.
    fn save(mut self) {
        let Place { cache, name, stamper, began_ns: Some(began_ns) } = self.place else { return };
        let stamps: Vec<Stamp> =
            self.paths.par_iter().map(|path| stamper.of(&as_path(path))).collect();
        let is_settled = |file: &u32| stamps[*file as usize].changed_ns < *began_ns;
        self.stored.answers.retain(|answer| answer.files.iter().all(is_settled));
        for (path, stamp) in self.paths.iter().zip(&stamps) {
            self.stored.paths.extend_from_slice(path);
            self.stored.paths.push(0);
            self.stored.stamps.push(stamp.digest);
        }
        cache.save(name, &self.stored);
    }
}

impl Stored {
    fn paths(&self) -> Vec<&[u8]> {
        self.paths.split_str("\0").take(self.stamps.len()).collect()
    }
}

impl Subject {
    fn name(self) -> &'static str {
        match self {
            Self::Health => "evidence-health",
            Self::Receipts => "evidence-receipts",
        }
    }
}

fn setting(project: &Project) -> u64 {
    let mut hasher = Xxh3::new();
    for part in [pcl_component::WASM, as_bytes(&project.root), b"\0", as_bytes(&project.tree)] {
        hasher.update(part);
    }
    hasher.digest()
}

fn as_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

fn as_path(bytes: &[u8]) -> std::borrow::Cow<'_, Path> {
    bytes.to_path_lossy()
}
