//! Finds a term in text, in any letter case.

use std::ops::Range;

use bstr::ByteSlice;
use pcl_base::error::{Error, Result};
use regex::bytes::{Regex, RegexBuilder};

pub fn any_case(literal: &str) -> Result<Regex> {
    let built = RegexBuilder::new(&regex::escape(literal)).case_insensitive(true).build();
    built.map_err(|cause| {
        Error::invalid_input(format!("the query is too complex: {cause}")).hint("use fewer terms")
    })
}

/// The bytes of each line that has a match, without its line feed.
pub fn matching_lines(pattern: &Regex, text: &[u8]) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut end = 0;
    while let Some(found) = pattern.find_at(text, end) {
        let start = text[..found.start()].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
        end = text[found.end()..].find_byte(b'\n').map_or(text.len(), |rest| found.end() + rest);
        lines.push(start..end);
    }
    lines
}

/// Where the first of `terms` that is in `line` starts, or 0.
pub fn first_match(line: &[u8], terms: &[Regex]) -> usize {
    terms.iter().find_map(|term| term.find(line)).map_or(0, |found| found.start())
}
