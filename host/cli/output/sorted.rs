//! JSON with sorted keys, put in order as it is written. Going through a `Value` would sort them
//! too, but takes several times the time and memory on a long list.

use std::cell::RefCell;
use std::io::{self, Write};

use pcl_base::error::Result;
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// As [`super::json::line`], with the keys of every object sorted. Of two equal keys, the first
/// is kept.
pub fn line(value: &impl Serialize) -> Result<Vec<u8>> {
    let bytes = RefCell::default();
    let sorter = Sorter { bytes: &bytes, entries: vec![], objects: vec![], spare: vec![] };
    value.serialize(&mut Serializer::with_formatter(Shared(&bytes), sorter))?;
    Ok(bytes.into_inner())
}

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
    /// Where each open object's own begin among them.
    objects: Vec<usize>,
    spare: Vec<u8>,
}

/// Places in the bytes.
struct Entry {
    start: usize,
    /// The key's closing quote.
    key_end: usize,
    end: usize,
}

impl Sorter<'_> {
    fn mark(&mut self, set: impl FnOnce(&mut Entry, usize)) {
        let length = self.bytes.borrow().len();
        if let Some(entry) = self.entries.last_mut() {
            set(entry, length);
        }
    }
}

impl Formatter for Sorter<'_> {
    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if first { Ok(()) } else { out.write_all(b", ") }
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.objects.push(self.entries.len());
        out.write_all(b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, _: &mut W, _: bool) -> io::Result<()> {
        let start = self.bytes.borrow().len();
        self.entries.push(Entry { start, key_end: start, end: start });
        Ok(())
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.mark(|entry, length| entry.key_end = length - 1);
        out.write_all(b": ")
    }

    fn end_object_value<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        self.mark(|entry, length| entry.end = length);
        Ok(())
    }

    fn end_object<W: ?Sized + Write>(&mut self, _: &mut W) -> io::Result<()> {
        let (own, mut bytes) = (self.objects.pop().unwrap_or_default(), self.bytes.borrow_mut());
        let entries = &mut self.entries[own..];
        let start = entries.first().map_or(bytes.len(), |entry| entry.start);
        let key = |entry: &Entry| bytes[entry.start..entry.key_end].iter();
        entries.sort_by(|a, b| key(a).cmp(key(b)));
        self.spare.clear();
        for same in entries.chunk_by(|a, b| key(a).eq(key(b))) {
            self.spare.extend_from_slice(if self.spare.is_empty() { b"" } else { b", " });
            self.spare.extend_from_slice(&bytes[same[0].start..same[0].end]);
        }
        self.entries.truncate(own);
        bytes.truncate(start);
        bytes.extend_from_slice(&self.spare);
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
        let expected = pcl_base::json::line(&serde_json::to_value(&value).unwrap()).unwrap();
        assert_eq!(String::from_utf8(line(&value).unwrap()).unwrap(), expected);
    }
}
