//! Reads a Jupyter notebook as the source of its cells. Outputs and attachments are never read.
//!
//! Jupyter saves each line of a cell on a line of its own. Here each keeps that line's number, and
//! the lines between are blank, so that a diff, a search and an editor agree on where it is.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use pcl_component::wit::pack::Definition;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::diff::FileChange;
use crate::diff::patch::Lines;

/// Comes before each line of a cell that is not code, as in the "percent" format for scripts.
const COMMENT: &str = "# ";

pub struct Cells {
    pub text: String,
    /// The lines of each cell that is not empty. The first is a heading that gives its number.
    pub spans: Vec<Definition>,
}

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Option<Vec<Cell<'a>>>,
    /// Up to nbformat 3, the cells are in these.
    #[serde(borrow)]
    worksheets: Option<Vec<Notebook<'a>>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    cell_type: Option<String>,
    /// A string, or a list of them.
    #[serde(borrow, alias = "input")]
    source: Option<&'a RawValue>,
}

pub fn is_notebook(path: &[u8]) -> bool {
    path.last_chunk::<6>().is_some_and(|ending| ending.eq_ignore_ascii_case(b".ipynb"))
}

/// `None` if `json` is not a notebook, as when it holds a merge conflict.
pub fn cells(json: &str) -> Option<Cells> {
    let notebook: Notebook = serde_json::from_str(json).ok()?;
    let cells = match (notebook.cells, notebook.worksheets) {
        (Some(cells), _) => cells,
        (None, sheets) => sheets?.into_iter().filter_map(|sheet| sheet.cells).flatten().collect(),
    };
    let mut writer = Writer { json, bytes_passed: 0, json_line: 1, text: String::new(), lines: 0 };
    let mut spans = Vec::new();
    for (number, cell) in (1..).zip(cells) {
        let Some(source) = cell.source else { continue };
        let pieces: Vec<&RawValue> = serde_json::from_str(source.get()).unwrap_or(vec![source]);
        if pieces.is_empty() {
            continue;
        }
        let is_code = cell.cell_type.is_none_or(|kind| kind == "code");
        writer.skip_to(source);
        writer.line("", &format!("# %% cell {number}{}", if is_code { "" } else { " [text]" }));
        let head = writer.lines;
        for piece in pieces {
            writer.skip_to(piece);
            for line in serde_json::from_str::<String>(piece.get()).ok()?.lines() {
                writer.line(if is_code { "" } else { COMMENT }, line);
            }
        }
        spans.push(Definition { start: head, head, end: writer.lines });
        writer.line("", "");
    }
    Some(Cells { text: writer.text, spans })
}

struct Writer<'a> {
    json: &'a str,
    bytes_passed: usize,
    /// The line of `json` that `bytes_passed` has reached.
    json_line: u32,
    text: String,
    lines: u32,
}

impl Writer<'_> {
    /// Adds blank lines until the next has the number of the line where `value` starts. In a
    /// notebook saved with several lines on one, the text is already past it.
    fn skip_to(&mut self, value: &RawValue) {
        let json = self.json.as_bytes();
        let offset = json.element_offset(&value.get().as_bytes()[0]).unwrap_or_default();
        let passed = json.get(self.bytes_passed..offset).unwrap_or_default();
        self.json_line += memchr::memchr_iter(b'\n', passed).count() as u32;
        self.bytes_passed = offset;
        while self.lines + 1 < self.json_line {
            self.line("", "");
        }
    }

    fn line(&mut self, prefix: &str, line: &str) {
        self.text.extend([prefix, line, "\n"]);
        self.lines += 1;
    }
}

/// Turns a change to a notebook's JSON into the change to its cells. `text` is theirs as it is now.
pub fn narrow(change: &mut FileChange, text: &[u8]) {
    let (added, removed) = (decoded(&change.added), decoded(&change.removed));
    let is_new = |line: &str| {
        let without_comment = line.strip_prefix(COMMENT).unwrap_or(line);
        [line, without_comment].iter().any(|it| added.contains(*it) && !removed.contains(*it))
    };
    let text = text.to_str_lossy();
    let filled = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let is_in_ranges =
        |number: u32| change.ranges.iter().any(|&(start, end)| (start..=end).contains(&number));

    // A filter such as nbstripout shifts the lines that git compares, and in a notebook saved on
    // one line there is only that one. New lines are then found by their text.
    let (placed, others): (Vec<_>, Vec<_>) = filled.partition(|(number, _)| is_in_ranges(*number));
    let moved: Vec<_> = others.into_iter().filter(|(_, line)| is_new(line)).collect();
    let is_placed_right = moved.is_empty() || placed.iter().any(|(_, line)| is_new(line));
    let changed = if is_placed_right { placed } else { moved };

    let mut narrowed = FileChange::new(change.path.clone(), change.status);
    for (number, line) in changed {
        narrowed.mark_changed(number);
        narrowed.added.push(line.as_bytes());
    }
    (change.ranges, change.added) = (narrowed.ranges, narrowed.added);
    // Which of the other lines were source and which were output can no longer be told.
    (change.removed, change.context) = (Lines::default(), Lines::default());
}

/// The text in those lines of a diff that hold a JSON string, or a whole notebook.
fn decoded(lines: &Lines) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for line in lines.iter() {
        let line = line.to_str_lossy();
        let json = line.trim().trim_start_matches("\"source\":").trim_end_matches(',');
        let text = serde_json::from_str(json).ok().or_else(|| Some(cells(json)?.text));
        found.extend(text.unwrap_or_default().lines().map(String::from));
    }
    found
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::diff::patch;

    fn sample() -> serde_json::Value {
        json!({"cells": [
            {"cell_type": "markdown", "source": ["Fit it"]},
            {"cell_type": "code", "source": []},
            {"cell_type": "code", "outputs": [{"text": ["printed\n"]}], "source": ["a = \"é\"\n", "fit(a)"]},
        ]})
    }

    fn filled(text: &str) -> Vec<&str> {
        text.lines().filter(|line| !line.is_empty()).collect()
    }

    #[test]
    fn cells_read_the_same_however_the_notebook_was_saved() {
        let expected = ["# %% cell 1 [text]", "# Fit it", "# %% cell 3", "a = \"é\"", "fit(a)"];
        let mut as_strings = sample();
        as_strings["cells"][2]["source"] = json!("a = \"é\"\nfit(a)");
        let old_format = json!({"worksheets": [sample()]}).to_string().replace("source", "input");
        let indented = format!("{:#}", sample());
        let crlf = indented.replace('\n', "\r\n");
        for json in [indented, crlf, sample().to_string(), format!("{as_strings:#}"), old_format] {
            assert_eq!(filled(&cells(&json).unwrap().text), expected, "{json}");
        }
    }

    #[test]
    fn a_line_keeps_its_number_in_the_file() {
        let json = format!("{:#}", sample());
        let place = |text: &str| text.lines().position(|line| line.contains("fit(a)"));
        assert_eq!(place(&cells(&json).unwrap().text), place(&json));
    }

    #[test]
    fn other_text_is_not_a_notebook() {
        for json in ["", "{}", "<<<<<<< HEAD", r#"{"cells": [{"source": [1]}]}"#] {
            assert!(cells(json).is_none(), "{json}");
        }
    }

    #[test]
    fn a_change_is_found_in_the_cells_even_where_git_numbers_the_lines_otherwise() {
        let text = cells(&format!("{:#}", sample())).unwrap().text;
        let number = text.lines().position(|line| line == "fit(a)").unwrap() as u32 + 1;
        for start in [number, 2] {
            let diff = format!("--- a\n+++ a\n@@ -1,0 +{start} @@\n+  \"fit(a)\"\n");
            let mut change = patch::parse(diff.as_bytes().lines()).remove(0);
            narrow(&mut change, text.as_bytes());
            assert_eq!(change.ranges, [(number, number)]);
            assert_eq!(change.added.iter().collect::<Vec<_>>(), [b"fit(a)"]);
        }
    }
}
