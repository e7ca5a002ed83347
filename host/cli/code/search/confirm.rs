//! Reads a candidate file, and finds the lines to show for it.

use std::cmp::Reverse;
use std::ops::Range;

use bstr::ByteSlice;
use pcl_code::index::Index;
use pcl_code::scan;
use pcl_component::wit::impact::{FileKind, Usage};
use regex::bytes::Regex;
use schemars::JsonSchema;
use serde::Serialize;

use super::matching::{first_match, matching_lines};
use super::{Hit, Match};

const LONGEST_SNIPPET: usize = 200;
const MOST_LINES: usize = 20;
/// Bytes before a line of code or prose that may hold the name of a secret on it.
const NAME_REACH: usize = 2048;
/// Bytes on each side of a match that may be part of the same secret. Any private key fits.
const SECRET_REACH: usize = 32_768;

/// A file that has every term.
pub struct Confirmed {
    pub path: String,
    /// The best line comes first.
    pub shown: Vec<ShownLine>,
    first_lines: Vec<u32>,
    /// How many other lines are as telling as a use.
    unshown_count: usize,
}

/// Its snippet is cut only once its context has been masked.
pub struct ShownLine {
    /// The line, with as much around it as it takes to tell a secret on it.
    pub context: String,
    /// Which line of `context` that is, from 0.
    line_in_context: usize,
    number: u32,
    role: Role,
}

struct MatchingLine {
    number: u32,
    bytes: Range<usize>,
    term_count: usize,
    role: Role,
}

/// What a line does with the terms, from least telling to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Imports,
    Mentions,
    Uses,
    Calls,
    DefinesPart,
    Defines,
}

/// Of a file of code it shows up to `most` lines, and of any other one.
pub fn confirm(index: &Index, file: u32, terms: &[Regex], most: usize) -> Option<Confirmed> {
    let entry = &index.entries()[file as usize];
    let (text, kind) = (index.read(file)?, entry.text()?.kind);
    let mut lines = lines_with_terms(&text, kind, terms)?;
    let first_lines = lines.iter().take(MOST_LINES).map(|line| line.number).collect();
    lines.sort_by_key(|line| Reverse((line.term_count, line.role)));
    let best = lines.first()?;
    let is_telling = |it: &&MatchingLine| it.term_count == best.term_count && it.role >= Role::Uses;
    let further = lines[1..].iter().filter(is_telling);

    let mut shown = Vec::new();
    let most = if kind == FileKind::Code { most } else { 1 };
    for line in [best].into_iter().chain(further.clone()).take(most) {
        let context = context_of(&text, kind, line.bytes.clone(), terms);
        let before_line = &text[context.start..line.bytes.start.max(context.start)];
        shown.push(ShownLine {
            line_in_context: line_feeds(before_line),
            context: text[context].to_str_lossy().into(),
            number: line.number,
            role: line.role,
        });
    }
    let unshown_count = 1 + further.count() - shown.len();
    Some(Confirmed { path: entry.display_path().into(), shown, first_lines, unshown_count })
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
        Usage::Mentions if role == Role::Uses => role = Role::Mentions,
        Usage::Calls if terms.iter().any(|term| term.is_match(name)) => {
            role = role.max(Role::Calls)
        }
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
    pub fn keep_best_line(&mut self) {
        self.unshown_count += self.shown.split_off(1).len();
    }

    pub fn into_hit(self, terms: &[Regex]) -> Hit {
        let mut matches = Vec::new();
        for ShownLine { context, line_in_context, number, role } in self.shown {
            let line = context.split('\n').nth(line_in_context).unwrap_or_default();
            matches.push(Match { line: number, role, snippet: snippet(line.trim_ascii(), terms) });
        }
        let is_definition = matches[0].role >= Role::DefinesPart;
        Hit {
            path: self.path,
            line: matches[0].line,
            snippet: matches[0].snippet.clone(),
            matches,
            unshown_count: self.unshown_count,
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
