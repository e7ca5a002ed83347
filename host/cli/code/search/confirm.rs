//! Reads a candidate file, and finds the line to show for it.

use std::cmp::Reverse;
use std::ops::Range;

use bstr::ByteSlice;
use pcl_code::index::Index;
use pcl_code::scan;
use pcl_component::wit::impact::{FileKind, Usage};
use regex::bytes::Regex;

use super::Hit;
use super::matching::{first_match, matching_lines};

const LONGEST_SNIPPET: usize = 200;
const MOST_LINES: usize = 20;
/// Bytes before a line of code or prose that may hold the name of a secret on it.
const NAME_REACH: usize = 2048;
/// Bytes on each side of a match that may be part of the same secret. Any private key fits.
const SECRET_REACH: usize = 32_768;

/// A file that has every term. Its snippet is cut only once its context has been masked.
pub struct Confirmed {
    pub path: String,
    /// The best line, with as much around it as it takes to tell a secret on it.
    pub context: String,
    /// Which line of `context` that is, from 0.
    line_in_context: usize,
    best: MatchingLine,
    first_lines: Vec<u32>,
}

struct MatchingLine {
    number: u32,
    bytes: Range<usize>,
    term_count: usize,
    role: Role,
}

/// What a line does with the terms, from least telling to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Imports,
    Uses,
    DefinesPart,
    Defines,
}

pub fn confirm(index: &Index, file: u32, terms: &[Regex]) -> Option<Confirmed> {
    let entry = &index.entries()[file as usize];
    let (text, kind) = (index.read(file)?, entry.text()?.kind);
    let lines = lines_with_terms(&text, kind, terms)?;
    let first_lines = lines.iter().take(MOST_LINES).map(|line| line.number).collect();
    let best = lines.into_iter().max_by_key(|it| (it.term_count, it.role, Reverse(it.number)))?;

    let context = context_of(&text, kind, best.bytes.clone(), terms);
    let before_line = &text[context.start..best.bytes.start.max(context.start)];
    Some(Confirmed {
        path: entry.display_path().into(),
        line_in_context: line_feeds(before_line),
        context: text[context].to_str_lossy().into(),
        best,
        first_lines,
    })
}

/// The lines that have any term, in order, or `None` if some term is on none.
fn lines_with_terms(text: &[u8], kind: FileKind, terms: &[Regex]) -> Option<Vec<MatchingLine>> {
    let mut matches = Vec::new();
    for term in terms {
        let lines = matching_lines(term, text);
        if lines.is_empty() {
            return None;
        }
        matches.extend(lines);
    }
    matches.sort_unstable_by_key(|line| line.start);

    let mut lines = Vec::new();
    let (mut number, mut counted_until) = (1, 0);
    for same_line in matches.chunk_by(|a, b| a == b) {
        let bytes = same_line[0].clone();
        number += line_feeds(&text[counted_until..bytes.start]) as u32;
        counted_until = bytes.start;
        let role = role(&text[bytes.clone()], kind, terms);
        lines.push(MatchingLine { number, bytes, term_count: same_line.len(), role });
    }
    Some(lines)
}

fn role(line: &[u8], kind: FileKind, terms: &[Regex]) -> Role {
    let mut role = Role::Uses;
    scan::line(line, kind, |name, usage| match usage {
        Usage::Imports if role == Role::Uses => role = Role::Imports,
        Usage::Defines => {
            for found in terms.iter().filter_map(|term| term.find(name)) {
                let is_whole = found.len() == name.len();
                role = role.max(if is_whole { Role::Defines } else { Role::DefinesPart });
            }
        }
        _ => {}
    });
    role
}

/// What the guest must see to mask `line`. In settings and data the name of a value can be
/// anywhere, such as in a table's first row, so it sees the whole file.
fn context_of(text: &[u8], kind: FileKind, line: Range<usize>, terms: &[Regex]) -> Range<usize> {
    if kind == FileKind::Data {
        return 0..text.len();
    }
    let found = line.start + first_match(&text[line.clone()], terms);
    let earliest = found.saturating_sub(SECRET_REACH);
    let mut start = line.start.saturating_sub(NAME_REACH).max(earliest);
    if let Some(armour) = text[earliest..found].rfind("-----BEGIN") {
        start = start.min(earliest + armour);
    }
    start..(line.end + NAME_REACH / 4).min(found + SECRET_REACH).min(text.len())
}

fn line_feeds(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

impl Confirmed {
    pub fn into_hit(self, terms: &[Regex]) -> Hit {
        let line = self.context.split('\n').nth(self.line_in_context).unwrap_or_default();
        let is_definition = self.best.role >= Role::DefinesPart;
        Hit {
            path: self.path,
            line: self.best.number,
            snippet: snippet(line.trim_ascii(), terms),
            lines: self.first_lines,
            is_definition,
            reason: if is_definition { "defines a matching name" } else { "has every term" },
            snapshot_consistency: "fresh",
            snapshot_consistency_reason: "read for this search",
        }
    }
}

/// `line`, or of a long one the part around its first match.
fn snippet(line: &str, terms: &[Regex]) -> String {
    let mut start = 0;
    if line.len() > LONGEST_SNIPPET {
        start = first_match(line.as_bytes(), terms).saturating_sub(LONGEST_SNIPPET / 4);
    }
    line[line.ceil_char_boundary(start)..].chars().take(LONGEST_SNIPPET).collect()
}
