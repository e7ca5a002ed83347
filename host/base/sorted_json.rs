//! JSON with sorted keys, put in order as it is written. Going through a `Value` would sort them
//! too, but takes several times the time and memory on a long list.

use std::cell::RefCell;
use std::io::{self, Write};

use crate::error::Result;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// As [`crate::json::line`], with the keys of every object sorted. Of two equal keys, the first
/// is kept.
pub fn line(value: &impl Serialize) -> Result<Vec<u8>> {
    let bytes = RefCell::default();
    let sorter = Sorter { bytes: &bytes, entries: vec![], first_entries: vec![], sorted: vec![] };
    value.serialize(&mut Serializer::with_formatter(Shared(&bytes), sorter))?;
    Ok(bytes.into_inner())
}

/// Lets the serializer write to the bytes that the sorter rearranges.
struct Shared<'a>(&'a RefCell<Vec<u8>>);

impl Write for Shared<'_> {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(piece)
    }

    fn write_all(&mut self, piece: &[u8]) -> io::Result<()> {
        self.0.borrow_mut().write_all(piece)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes an object's entries with nothing between them, and rewrites them when it ends.
struct Sorter<'a> {
    bytes: &'a RefCell<Vec<u8>>,
    /// The entries of the open objects.
    entries: Vec<Entry>,
    /// For each open object, the position of its first entry in `entries`.
    first_entries: Vec<usize>,
    /// The object being put in order. It is kept to save allocating one for each.
    sorted: Vec<u8>,
}

/// Where a key and its value lie in the bytes.
struct Entry {
    start: usize,
    /// The key's closing quote.
    key_end: usize,
    end: usize,
}

impl Formatter for Sorter<'_> {
    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if first { Ok(()) } else { out.write_all(b", ") }
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.first_entries.push(self.entries.len());
        out.write_all(b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        let start = self.bytes.borrow().len();
        self.entries.push(Entry { start, key_end: start, end: start });
        Ok(())
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        if let Some(entry) = self.entries.last_mut() {
            entry.key_end = self.bytes.borrow().len() - 1;
        }
        out.write_all(b": ")
    }

    fn end_object_value<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        if let Some(entry) = self.entries.last_mut() {
            entry.end = self.bytes.borrow().len();
        }
        Ok(())
    }

    fn end_object<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        let first = self.first_entries.pop().unwrap_or_default();
        let mut bytes = self.bytes.borrow_mut();
        let entries = &mut self.entries[first..];
        let start = entries.first().map_or(bytes.len(), |entry| entry.start);
        let key = |entry: &Entry| bytes[entry.start..entry.key_end].iter();
        entries.sort_by(|a, b| key(a).cmp(key(b)));
        self.sorted.clear();
        for same in entries.chunk_by(|a, b| key(a).eq(key(b))) {
            if !self.sorted.is_empty() {
                self.sorted.extend_from_slice(b", ");
            }
            self.sorted.extend_from_slice(&bytes[same[0].start..same[0].end]);
        }
        self.entries.truncate(first);
        bytes.truncate(start);
        bytes.extend_from_slice(&self.sorted);
        bytes.push(b'}');
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_writes_what_a_value_would() {
        #[derive(Serialize)]
        struct Unsorted {
            z: Vec<Unsorted>,
            a_b: &'static str,
            a: std::collections::BTreeMap<u8, f64>,
        }
        let leaf = || Unsorted { z: vec![], a_b: "\"}, é", a: [(9, 1.0), (10, 0.5)].into() };
        let value = Unsorted { z: vec![leaf(), leaf()], a_b: "", a: [].into() };
        let expected = crate::json::line(&serde_json::to_value(&value).unwrap()).unwrap();
        assert_eq!(String::from_utf8(line(&value).unwrap()).unwrap(), expected);
    }
}
