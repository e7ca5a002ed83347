//! One immutable piece of the index: which of a few thousand files hold which terms.
//!
//! A segment is a length in bytes, that much of sorted 64-bit postings, then every distinct name on a line of
//! its own. Postings find a term by its hash; the names let a search match part of one.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use bstr::ByteSlice;
use memmap2::Mmap;
use pcl_component::wit::impact::{FileKind, Usage};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::scan::{self, words};

pub const MOST_FILES: usize = 1 << 12;
/// Where each part of a posting starts, from the lowest bit. The marks come first.
const COUNT_SHIFT: u32 = 8;
const SLOT_SHIFT: u32 = 16;
const HASH_SHIFT: u32 = 28;

/// The ways a file can hold a term.
pub mod mark {
    pub const NAME: u8 = 1;
    pub const DEFINED: u8 = 1 << 1;
    pub const IMPORTED: u8 = 1 << 2;
    pub const WORD: u8 = 1 << 3;
    pub const WORD_OF_DEFINED: u8 = 1 << 4;
    pub const WORD_OF_FILE_NAME: u8 = 1 << 5;
    pub const WORD_OF_FOLDER: u8 = 1 << 6;
}

/// 36 bits of hash, 12 of file, 8 of count and 8 of marks. Two terms of a full segment share a
/// hash about once in 300,000 lookups; a search reads the file before it reports a match.
#[derive(Clone, Copy)]
pub struct Posting(u64);

impl Posting {
    fn new(term: Term, slot: u16, tally: Tally) -> Self {
        let count = u64::from(tally.count.min(u8::MAX.into()));
        let (slot, marks) = (u64::from(slot), u64::from(tally.marks));
        Self(term.0 << HASH_SHIFT | slot << SLOT_SHIFT | count << COUNT_SHIFT | marks)
    }

    /// The file's position in its segment.
    pub fn slot(self) -> usize {
        (self.0 >> SLOT_SHIFT) as usize % MOST_FILES
    }

    pub fn count(self) -> u8 {
        (self.0 >> COUNT_SHIFT) as u8
    }

    pub fn has(self, mark: u8) -> bool {
        self.0 as u8 & mark != 0
    }
}

#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Term(u64);

impl Term {
    pub fn of(text: &[u8]) -> Self {
        Self(xxh3_64(text) >> HASH_SHIFT)
    }
}

pub enum Segment {
    Stored(Mmap),
    /// Just built, where the cache cannot be written.
    Held(Builder),
}

impl Segment {
    pub fn open(path: &Path) -> io::Result<Self> {
        // SAFETY: a segment is written once under a fresh name and never changed.
        Ok(Self::Stored(unsafe { Mmap::map(&File::open(path)?)? }))
    }

    /// In ascending order of slot.
    pub fn postings(&self, term: Term) -> impl Iterator<Item = Posting> {
        let all = self.parts().0;
        let rest = &all[all.partition_point(|posting| posting >> HASH_SHIFT < term.0)..];
        rest.iter()
            .take_while(move |posting| *posting >> HASH_SHIFT == term.0)
            .map(|it| Posting(*it))
    }

    /// Every distinct name, each followed by a newline.
    pub fn names(&self) -> &[u8] {
        self.parts().1
    }

    fn parts(&self) -> (&[u64], &[u8]) {
        match self {
            Self::Stored(bytes) => split_stored(bytes).unwrap_or_default(),
            Self::Held(built) => (&built.postings, &built.names),
        }
    }
}

/// The postings and the names, unless the file is cut short.
fn split_stored(bytes: &[u8]) -> Option<(&[u64], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    let length = usize::try_from(u64::from_ne_bytes(*length)).ok()?;
    let (postings, names) = rest.split_at_checked(length)?;
    Some((bytemuck::try_cast_slice(postings).ok()?, names))
}

#[derive(Default)]
pub struct Builder {
    postings: Vec<u64>,
    names: Vec<u8>,
    known_names: FxHashSet<Term>,
    files: u16,
}

/// Where a file went in its segment, and its sizes.
pub struct Added {
    pub slot: u16,
    pub names: u32,
    pub words: u32,
}

#[derive(Default, Clone, Copy)]
struct Tally {
    count: u32,
    marks: u8,
}

impl Tally {
    fn add(&mut self, count: u32, marks: u8) {
        self.count += count;
        self.marks |= marks;
    }
}

impl Builder {
    pub fn is_empty(&self) -> bool {
        self.files == 0
    }

    pub fn add(&mut self, path: &[u8], text: &[u8], kind: FileKind) -> Added {
        let names = tally_names(text, kind);
        let mut terms = FileTerms::with_room_for(names.len());
        for (name, tally) in &names {
            let term = Term::of(name);
            if self.known_names.insert(term) {
                self.names.extend_from_slice(name);
                self.names.push(b'\n');
            }
            terms.add_name(name, term, *tally, kind);
        }
        terms.add_path(path);

        let slot = self.files;
        self.files += 1;
        let postings =
            terms.tallies.iter().map(|(term, tally)| Posting::new(*term, slot, *tally).0);
        self.postings.extend(postings);
        Added { slot, names: names.len() as u32, words: terms.word_count }
    }

    /// Sorts the postings, after which the builder can be written or held.
    pub fn finish(mut self) -> Self {
        self.postings.sort_unstable();
        Self { known_names: FxHashSet::default(), ..self }
    }

    pub fn write(&self, mut file: &File) -> io::Result<()> {
        let postings: &[u8] = bytemuck::cast_slice(&self.postings);
        file.write_all(&(postings.len() as u64).to_ne_bytes())?;
        file.write_all(postings)?;
        file.write_all(&self.names)
    }
}

fn tally_names(text: &[u8], kind: FileKind) -> FxHashMap<&[u8], Tally> {
    let mut names =
        FxHashMap::<&[u8], Tally>::with_capacity_and_hasher(text.len() / 32, FxBuildHasher);
    scan::text(text, kind, |_, name, usage| {
        let marks = match usage {
            Usage::Defines => mark::DEFINED,
            Usage::Imports => mark::IMPORTED,
            _ => 0,
        };
        names.entry(name).or_default().add(1, marks);
    });
    names
}

/// The terms of one file: its names, their words and pairs of words, and the words of its path.
#[derive(Default)]
struct FileTerms {
    tallies: FxHashMap<Term, Tally>,
    word_count: u32,
    // These are kept between names only to save allocations.
    splitter: words::Splitter,
    previous_word: Vec<u8>,
    pair: Vec<u8>,
}

impl FileTerms {
    fn with_room_for(names: usize) -> Self {
        let tallies = FxHashMap::with_capacity_and_hasher(names * 2, FxBuildHasher);
        Self { tallies, ..Self::default() }
    }

    fn add_name(&mut self, name: &[u8], term: Term, tally: Tally, kind: FileKind) {
        let is_defined = tally.marks & mark::DEFINED != 0;
        let word_marks = if is_defined { mark::WORD | mark::WORD_OF_DEFINED } else { mark::WORD };
        let mut is_its_own_word = false;
        self.previous_word.clear();
        self.splitter.words(name, |word| {
            self.word_count += tally.count;
            is_its_own_word |= word == name;
            self.tallies.entry(Term::of(word)).or_default().add(tally.count, word_marks);
            if kind == FileKind::Code && !self.previous_word.is_empty() {
                words::pair(&self.previous_word, word, &mut self.pair);
                self.tallies.entry(Term::of(&self.pair)).or_default().add(tally.count, word_marks);
            }
            word.clone_into(&mut self.previous_word);
        });
        // A name that is its own word shares one posting with it, and counts once.
        let count = if is_its_own_word { 0 } else { tally.count };
        self.tallies.entry(term).or_default().add(count, mark::NAME | tally.marks);
    }

    fn add_path(&mut self, path: &[u8]) {
        let (folder, file_name) = path.rsplit_once_str("/").unwrap_or((b"", path));
        let stem = match file_name.rsplit_once_str(".") {
            Some((stem, _extension)) if !stem.is_empty() => stem,
            _ => file_name,
        };
        for (part, mark) in [(folder, mark::WORD_OF_FOLDER), (stem, mark::WORD_OF_FILE_NAME)] {
            for name in scan::names(part) {
                self.splitter.words(name, |word| {
                    self.tallies.entry(Term::of(word)).or_default().add(0, mark);
                });
            }
        }
    }
}
