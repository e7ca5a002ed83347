//! A file's bytes as the text that is indexed, searched and quoted, and what kind of text that is.

use std::borrow::Cow;

use bstr::ByteSlice;
use pcl_component::wit::impact::FileKind;
use pcl_component::wit::pack::{Definition, Reading};

use crate::index::manifest::Unusable;
use crate::language::Language;
use crate::notebook;

/// Larger files are data, not code that anyone reads.
const LARGEST_TEXT: u64 = 1_000_000;
/// Most of a notebook is pictures, which are skipped. Its cells must still fit the other limit.
const LARGEST_NOTEBOOK: u64 = 50_000_000;
/// Git looks this far for a NUL.
const BINARY_TEST_BYTES: usize = 8000;
/// Far enough to get past a licence.
const HEADER_BYTES: usize = 1024;

pub struct Source<'a> {
    pub text: Cow<'a, str>,
    pub reading: Option<Reading>,
    /// Empty but for a notebook.
    pub cells: Vec<Definition>,
}

/// The most bytes that the file at `path` may have, to be read at all.
pub fn size_limit(path: &[u8]) -> u64 {
    if notebook::is_notebook(path) { LARGEST_NOTEBOOK } else { LARGEST_TEXT }
}

impl<'a> Source<'a> {
    pub fn decode(path: &[u8], bytes: &'a [u8]) -> Result<Self, Unusable> {
        let has_byte_order_mark = encoding_rs::Encoding::for_bom(bytes).is_some();
        if !has_byte_order_mark && start(bytes, BINARY_TEST_BYTES).contains(&0) {
            return Err(Unusable::Binary);
        }
        let (text, _, is_lossy) = encoding_rs::UTF_8.decode(bytes);
        if !notebook::is_notebook(path) {
            return Ok(Self { text, reading: is_lossy.then_some(Reading::Lossy), cells: vec![] });
        }
        let cells = notebook::cells(&text).ok_or(Unusable::DamagedNotebook)?;
        if cells.text.len() as u64 > LARGEST_TEXT {
            return Err(Unusable::TooLarge);
        }
        let reading = Some(Reading::NotebookCells);
        Ok(Self { text: cells.text.into(), reading, cells: cells.spans })
    }

    pub fn kind(&self, path: &[u8]) -> FileKind {
        let (text, language) = (self.text.as_bytes(), Language::of(path));
        if notebook::is_notebook(path) {
            language.kind
        } else if says_it_is_generated(text) || is_bundled(text, &language) {
            FileKind::Generated
        } else if language.name == "sql" && is_rows(text) {
            FileKind::Data
        } else {
            language.kind
        }
    }
}

/// A generator says so in a comment at the top. "Do not edit" alone is also said by people.
fn says_it_is_generated(text: &[u8]) -> bool {
    const MARKERS: [&str; 2] = [concat!("@", "generated"), concat!("<auto-", "generated")];
    let header = start(text, HEADER_BYTES);
    if !header.contains_str("enerat") && !header.contains_str("ENERAT") {
        return false;
    }
    let comments = opening_comments(header).to_ascii_lowercase();
    let says = |words: &str| comments.contains_str(words);
    let forbids_edits = says("do not edit") || says("do not modify");
    MARKERS.into_iter().any(says) || (says("generated") && forbids_edits)
}

/// The text before the first statement. A generator's own source has the marker only after that.
fn opening_comments(text: &[u8]) -> &[u8] {
    const BLOCKS: [(&str, &str); 4] =
        [("/*", "*/"), ("<!--", "-->"), ("\"\"\"", "\"\"\""), ("////", "////")];
    let mut rest = text.trim_ascii_start();
    while !starts_with_statement(rest) {
        let block = BLOCKS.iter().find(|(open, _)| rest.starts_with_str(open));
        let (open, close) = block.unwrap_or(&("", "\n"));
        let Some((_, after)) = rest[open.len()..].split_once_str(close) else { return text };
        rest = after.trim_ascii_start();
    }
    &text[..text.len() - rest.len()]
}

/// Go and Java may put the marker below the name of the package.
fn starts_with_statement(text: &[u8]) -> bool {
    text.first().is_some_and(u8::is_ascii_alphabetic) && !text.starts_with(b"package ")
}

/// Minified or compiled for the web. In other code, one very long line is an embedded table.
fn is_bundled(text: &[u8], language: &Language) -> bool {
    if language.kind == FileKind::Code && language.name != "javascript" {
        return false;
    }
    let last_line = text.trim_ascii_end().lines().next_back().unwrap_or_default();
    let has_long_lines =
        text.len() > 5000 && memchr::memchr_iter(b'\n', text).count() < text.len() / 1000;
    has_long_lines || last_line.starts_with(b"//# sourceMappingURL=")
}

/// A database dump, or SQL that is mostly rows to insert.
fn is_rows(text: &[u8]) -> bool {
    let header = start(text, HEADER_BYTES);
    if ["database dump", "MySQL dump", "MariaDB dump"].iter().any(|it| header.contains_str(it)) {
        return true;
    }
    let is_row = |line: &&[u8]| {
        let line = line.trim_ascii_start();
        line.starts_with(b"(") || start(line, 6).eq_ignore_ascii_case(b"insert")
    };
    let row_bytes: usize = text.lines().filter(is_row).map(<[u8]>::len).sum();
    row_bytes > text.len() * 3 / 4
}

fn start(bytes: &[u8], most: usize) -> &[u8] {
    &bytes[..bytes.len().min(most)]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(path: &str, text: &str) -> FileKind {
        Source::decode(path.as_bytes(), text.as_bytes()).ok().unwrap().kind(path.as_bytes())
    }

    #[test]
    fn what_a_tool_wrote_is_generated() {
        let licence = "// Licensed to you under the usual terms.\n".repeat(14);
        for (path, text) in [
            ("a.go", format!("{licence}// Code generated by \"stringer\"; DO NOT EDIT.\n")),
            ("a.py", "\"\"\"\nThis file was generated.\nDo not edit it.\n\"\"\"\n".into()),
            ("a.js", "f(1);".repeat(2000)),
            ("a.js", "f(1);\n//# sourceMappingURL=a.js.map\n".into()),
        ] {
            assert_eq!(kind(path, &text), FileKind::Generated, "{text}");
        }
    }

    #[test]
    fn source_that_only_resembles_it_is_code() {
        for (path, text) in [
            ("a.py", "# DO NOT EDIT these rates without asking finance.\nRATE = 1\n".into()),
            ("gen.go", "const header = \"// Code generated by gen. DO NOT EDIT.\"\n".into()),
            ("a.py", format!("ICON = '{}'\ndef draw(): pass\n", "QUJD".repeat(4000))),
            ("gen.sh", "#!/bin/sh\ncat <<END\n# Generated file. Do not edit.\nEND\n".into()),
            ("a.sql", "CREATE TABLE units (name text);\nINSERT INTO units VALUES ('kg');\n".into()),
        ] {
            assert_eq!(kind(path, &text), FileKind::Code, "{text}");
        }
        assert_eq!(kind("a.sql", &"INSERT INTO t VALUES (1, 'a');\n".repeat(9)), FileKind::Data);
    }
}
