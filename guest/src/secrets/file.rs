//! Says which lines of a file hold a secret. A pack asks about few of the lines that it is given,
//! so source is scanned a paragraph at a time, when it is first asked about.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use super::format::{Format, Syntax};
use super::{KnownSecrets, Span, find, merge, overlaps, private_keys, scanner, text};

pub struct FileSecrets<'a> {
    text: &'a str,
    format: Format,
    known: &'a KnownSecrets,
    /// By where each starts.
    scanned: RefCell<BTreeMap<usize, ScannedPart>>,
    private_keys: OnceCell<Vec<Span>>,
}

struct ScannedPart {
    end: usize,
    /// In order, and counted from the start of the file.
    secrets: Vec<Span>,
    /// Whether it has armour or base64, which only the whole file can explain.
    may_hold_key: bool,
}

impl<'a> FileSecrets<'a> {
    pub fn new(path: &str, text: &'a str, known: &'a KnownSecrets) -> Self {
        let format = Format::of_file(path);
        Self { text, format, known, scanned: RefCell::default(), private_keys: OnceCell::new() }
    }

    /// Whether `line`, which is a slice of the file's text, holds any part of a secret.
    pub fn is_on(&self, line: &str) -> bool {
        let Some(first_byte) = line.as_bytes().first() else { return false };
        let Some(start) = self.text.as_bytes().element_offset(first_byte) else {
            return !find(line, self.format).is_empty();
        };
        let span = start..start + line.len();

        let mut scanned = self.scanned.borrow_mut();
        let part = match scanned.range(..=start).next_back() {
            Some((_, part)) if start < part.end => part,
            _ => {
                let bounds = self.part_around(start);
                scanned.entry(bounds.start).or_insert(self.scan(bounds))
            }
        };
        let private_keys = || self.private_keys.get_or_init(|| private_keys::find(self.text));
        overlaps(&part.secrets, span.clone())
            || (part.may_hold_key && overlaps(private_keys(), span))
            || !self.known.find_in_file(line).is_empty()
    }

    /// In settings a value can belong to a name that is any number of lines above it.
    fn part_around(&self, at: usize) -> Span {
        if self.format.syntax != Syntax::Code && self.format.is_live() {
            0..self.text.len()
        } else {
            text::paragraph_around(self.text, at)
        }
    }

    fn scan(&self, bounds: Span) -> ScannedPart {
        let part = &self.text[bounds.clone()];
        let in_file = |secret: Span| bounds.start + secret.start..bounds.start + secret.end;
        let secrets = merge(scanner::scan(part, self.format)).into_iter().map(in_file).collect();
        ScannedPart { end: bounds.end, secrets, may_hold_key: private_keys::may_be_in(part) }
    }
}
