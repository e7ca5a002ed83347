//! What a model reads of a call: one short text, with the command's warnings and no secrets.
//!
//! There is no `structuredContent`. Claude Code and Codex would show that in place of the text.

use pcl_base::error::{Error, Result};
use pcl_component::Guest;
use rmcp::model::{CallToolResult, ContentBlock};

use crate::output::Printable;

/// Every result stays in the context of the model. Codex cuts one at 12,000 bytes for some models.
const MOST_BYTES: usize = 10_000;
const MOST_LINE_BYTES: usize = 4_000;
const MOST_WARNING_BYTES: usize = 900;

pub struct Reply {
    text: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Records and messages, which may hold anything that people typed.
    Plain,
    /// Lines of code, which the guest has masked by the format of each file.
    Code,
    /// A pack, which is masked too and has a budget of its own.
    Pack,
}

impl Reply {
    pub fn plain(report: &dyn Printable) -> Self {
        Self::of(report, Kind::Plain)
    }

    pub fn code(report: &dyn Printable) -> Self {
        Self::of(report, Kind::Code)
    }

    pub fn pack(report: &dyn Printable) -> Self {
        Self::of(report, Kind::Pack)
    }

    fn of(report: &dyn Printable, kind: Kind) -> Self {
        Self { text: report.to_page().without_styles(), kind }
    }

    pub fn with_line(mut self, line: &str) -> Self {
        self.text += &format!("{line}\n");
        self
    }
}

pub fn result(outcome: Result<Reply>, warnings: &[String], guest: &Guest) -> CallToolResult {
    let is_error = outcome.is_err();
    let reply = outcome.unwrap_or_else(|error| Reply { text: describe(&error), kind: Kind::Plain });
    match final_text(reply, warnings, guest) {
        Ok(text) if !is_error => CallToolResult::success(vec![ContentBlock::text(text)]),
        Ok(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        Err(not_masked) => CallToolResult::error(vec![ContentBlock::text(describe(&not_masked))]),
    }
}

/// Masking comes before cutting, which could leave part of a secret unrecognisable.
fn final_text(reply: Reply, warnings: &[String], guest: &Guest) -> Result<String> {
    let mut text = match reply.kind {
        Kind::Plain => shorten(&guest.mask(&reply.text)?, MOST_BYTES),
        Kind::Code => shorten(&reply.text, MOST_BYTES),
        Kind::Pack => reply.text,
    };
    if !warnings.is_empty() {
        text += &shorten(&guest.mask(&warnings.join("\n"))?, MOST_WARNING_BYTES);
    }
    Ok(text)
}

fn describe(error: &Error) -> String {
    let mut text = format!("{}: {}\n", error.code, error.message);
    if let Some(hint) = &error.hint {
        text += &format!("hint: {hint}\n");
    }
    text
}

/// Leaves lines out of the middle, since a report ends with what to do next.
fn shorten(text: &str, most_bytes: usize) -> String {
    let longest = MOST_LINE_BYTES.min(most_bytes / 3);
    let lines: Vec<String> = text.lines().map(|line| clip(line, longest) + "\n").collect();
    if count_within(lines.iter(), most_bytes) == lines.len() {
        return lines.concat();
    }
    let note = |count| format!("[{count} lines are left out; the command line shows them all]\n");
    let half = (most_bytes - note(lines.len()).len()) / 2;
    let head = &lines[..count_within(lines.iter(), half)];
    let tail = &lines[lines.len() - count_within(lines.iter().rev(), half)..];
    head.concat() + &note(lines.len() - head.len() - tail.len()) + &tail.concat()
}

/// How many of the first lines fit in `bytes`.
fn count_within<'a>(lines: impl Iterator<Item = &'a String>, mut bytes: usize) -> usize {
    let mut count = 0;
    for line in lines {
        let Some(rest) = bytes.checked_sub(line.len()) else { break };
        bytes = rest;
        count += 1;
    }
    count
}

fn clip(line: &str, most_bytes: usize) -> String {
    let end = line.floor_char_boundary(most_bytes);
    match line[end..].chars().count() {
        0 => line.into(),
        rest => format!("{} [{rest} more characters]", &line[..end]),
    }
}
