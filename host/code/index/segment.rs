//! One immutable piece of the index: which of a few thousand files hold which terms.
//!
//! A segment is a count, that many sorted 64-bit postings, then every distinct name on a line of
//! its own. Postings find a term by its hash; the names let a search match part of one.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use memmap2::Mmap;
use pcl_component::wit::impact::{FileKind, Usage};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::scan::{self, words};

pub const MOST_FILES: usize = 1 << 12;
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
    /// The file's position in its segment.
    pub fn slot(self) -> usize {
        (self.0 >> 16) as usize % MOST_FILES
    }

    pub fn count(self) -> u8 {
        (self.0 >> 8) as u8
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
        let split = |bytes| {
            let (count, rest) = <[u8]>::split_first_chunk(bytes)?;
            let (postings, names) =
                rest.split_at_checked(usize::try_from(u64::from_ne_bytes(*count)).ok()?)?;
            Some((bytemuck::try_cast_slice(postings).ok()?, names))
        };
        match self {
            Self::Stored(bytes) => split(bytes).unwrap_or_default(),
            Self::Held(built) => (&built.postings, &built.names),
        }
    }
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

impl Builder {
    pub fn is_empty(&self) -> bool {
        self.files == 0
    }

    pub fn add(&mut self, path: &[u8], text: &[u8], kind: FileKind) -> Added {
        let mut names = FxHashMap::<&[u8], Tally>::with_capacity_and_hasher(
            text.len() / 32,
            Default::default(),
        );
        scan::text(text, kind, |_, name, usage| {
            let tally = names.entry(name).or_default();
            tally.count += 1;
            tally.marks |= match usage {
                Usage::Defines => mark::DEFINED,
                Usage::Imports => mark::IMPORTED,
                _ => 0,
            };
        });

        let mut terms =
            FxHashMap::<Term, Tally>::with_capacity_and_hasher(names.len() * 2, Default::default());
        let mut note = |term, count, marks| {
            let tally = terms.entry(term).or_default();
            (tally.count, tally.marks) = (tally.count + count, tally.marks | marks);
        };
        let (mut splitter, mut previous, mut pair) = (words::Splitter::default(), vec![], vec![]);
        let mut word_count = 0;
        for (name, tally) in &names {
            let term = Term::of(name);
            if self.known_names.insert(term) {
                self.names.extend_from_slice(name);
                self.names.push(b'\n');
            }
            let is_defined = tally.marks & mark::DEFINED != 0;
            let word_marks = mark::WORD | if is_defined { mark::WORD_OF_DEFINED } else { 0 };
            let mut name_count = tally.count;
            previous.clear();
            splitter.words(name, |word| {
                word_count += tally.count;
                // A name that is its own word shares one posting with it, and counts once.
                name_count = if word == *name { 0 } else { name_count };
                note(Term::of(word), tally.count, word_marks);
                if kind == FileKind::Code && !previous.is_empty() {
                    words::pair(&previous, word, &mut pair);
                    note(Term::of(&pair), tally.count, word_marks);
                }
                word.clone_into(&mut previous);
            });
            note(term, name_count, mark::NAME | tally.marks);
        }

        let name_start = memchr::memrchr(b'/', path).map_or(0, |slash| slash + 1);
        let (folder, file_name) = path.split_at(name_start);
        let stem = &file_name
            [..memchr::memrchr(b'.', file_name).filter(|dot| *dot > 0).unwrap_or(file_name.len())];
        for (part, mark) in [(folder, mark::WORD_OF_FOLDER), (stem, mark::WORD_OF_FILE_NAME)] {
            scan::names(part)
                .for_each(|name| splitter.words(name, |word| note(Term::of(word), 0, mark)));
        }

        let slot = self.files;
        self.files += 1;
        self.postings.extend(terms.iter().map(|(term, tally)| {
            term.0 << HASH_SHIFT
                | u64::from(slot) << 16
                | u64::from(tally.count.min(255)) << 8
                | u64::from(tally.marks)
        }));
        Added { slot, names: names.len() as u32, words: word_count }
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
