//! The places that a report points at: frames of stack traces, `file:line`, links and bare paths.

use super::zones::{Line, Zone, line_at};
use crate::wit::impact::{LineRange, Mention};

/// Frames further apart than this many lines belong to different traces.
const FRAME_GAP: usize = 30;

pub struct Reference {
    pub file: u32,
    pub zone: Zone,
    pub lines: Option<LineRange>,
    pub is_link: bool,
    /// The share of the file's path that the text has, in steps.
    pub path_share: f32,
    /// For a frame, the words around its path. One of them is its function.
    pub words: Vec<String>,
    /// For a frame, how many frames in this project lie deeper in its trace.
    pub depth: Option<u32>,
    /// The position of its line in the report.
    place: usize,
    is_deepest_last: bool,
}

impl Reference {
    pub(super) fn at(lines: &[Line], mention: &Mention, path: &str) -> Option<Self> {
        let place = line_at(lines, mention.end as usize);
        let line = &lines[place];
        let (before, after) = line.text.split_at_checked(mention.end as usize - line.start)?;
        let (lead_in, written) = before.rsplit_once([' ', '\t', '(', '"']).unwrap_or(("", before));
        let mut words = Vec::new();
        if line.zone == Zone::Trace {
            words.extend(words_in(lead_in).chain(words_in(after)));
            // Go and Rust print the function on the line above its place.
            let names_function =
                lead_in.trim().len() > "at".len() || after.contains("in ") || after.contains('(');
            if !names_function && place > 0 {
                words.extend(words_in(lines[place - 1].text));
            }
        }
        let steps = path.rsplit('/').zip(written.rsplit(['/', '\\']));
        let shared = steps.take_while(|(ours, theirs)| theirs.ends_with(ours)).count();
        Some(Self {
            file: mention.file,
            zone: line.zone,
            lines: line_numbers(after),
            is_link: written.contains("://"),
            path_share: shared as f32 / path.split('/').count() as f32,
            words,
            depth: None,
            place,
            // Python and its tools print the deepest frame last, and all the others print it first.
            is_deepest_last: lead_in.trim().starts_with("File")
                || after.contains(" in ")
                || after.trim_end().ends_with(':')
                || (after.starts_with(':') && after.contains(": ")),
        })
    }
}

pub(super) fn set_depths(references: &mut [Reference]) {
    let mut frames: Vec<_> = references.iter_mut().filter(|it| it.zone == Zone::Trace).collect();
    let same_trace = |a: &&mut Reference, b: &&mut Reference| {
        b.place - a.place <= FRAME_GAP && a.is_deepest_last == b.is_deepest_last
    };
    frames.sort_by_key(|frame| frame.place);
    for trace in frames.chunk_by_mut(same_trace) {
        if trace[0].is_deepest_last {
            trace.reverse();
        }
        // A name that several files share gives several references on one line.
        for (depth, namesakes) in (0..).zip(trace.chunk_by_mut(|a, b| a.place == b.place)) {
            for frame in namesakes {
                frame.depth = Some(depth);
            }
        }
    }
}

/// The numbers after a path: `:12`, `", line 12`, `:line 12`, `#L12-L20`, `(12)` or ` at lines 12-20`.
fn line_numbers(after: &str) -> Option<LineRange> {
    let mut rest = after.trim_start_matches(['"', '\'', '`', ',']);
    let mut is_introduced = false;
    for mark in [" at", " on", " (", " lines ", " line ", "line ", ":line ", " L", "#L", ":", "("] {
        if let Some(shorter) = rest.strip_prefix(mark) {
            rest = shorter;
            is_introduced = true;
        }
    }
    let (start, rest) = leading_number(rest).filter(|_| is_introduced)?;
    let end = rest.strip_prefix('-').and_then(|it| leading_number(it.trim_start_matches('L')));
    Some(LineRange { start, end: end.map_or(start, |(end, _)| end.max(start)) })
}

fn leading_number(text: &str) -> Option<(u32, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((text[..text.len() - rest.len()].parse().ok()?, rest))
}

fn words_in(text: &str) -> impl Iterator<Item = String> {
    const MOST: usize = 24;
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).take(MOST).map(String::from)
}
