//! The excerpts that one file offers, and what each is worth.

use super::text::{Text, span};
use crate::wit::pack::Definition;
use crate::wit::receipts::{Candidate, LineRange, Passage};

/// A definition this short is shown whole in preference to one inside it.
const SHORT_DEFINITION: u32 = 30;
/// Past this, a function is shown only around the lines that matter.
const LONG_DEFINITION: u32 = 160;
/// How far an excerpt that is not a definition looks for a blank line on each side.
const PARAGRAPH_REACH: u32 = 6;
/// A file this short may be shown whole once better things are in.
const SHORT_FILE: u32 = 200;
const LONGEST_OUTLINE: usize = 40;
/// Choosing is quadratic in the offers, so each file makes only so many of each kind.
const MOST_PARTS: usize = 100;
const OPENING_CELLS: usize = 8;
/// More lone lines than this at the start of an excerpt are an outline.
const MOST_HEADS: usize = 3;
/// An excerpt worth less than this is a distraction, however much room is left.
const LEAST_WORTH: f64 = 0.08;

/// Worth relative to the definition around a file's best range, which is 1.
mod worth {
    /// Each further range of a ranked file, against the one before.
    pub const NEXT_RANGE: f64 = 0.75;
    /// The lines around a range, when their definition is not taken.
    pub const PARAGRAPH: f64 = 0.15;
    /// A test that sits among the code it tests.
    pub const INLINE_TEST: f64 = 0.5;
    pub const OUTLINE: f64 = 0.3;
    pub const WHOLE_FILE: f64 = 0.35;
    /// A pinned file, whole, which is offered before any part of it.
    pub const PINNED_FILE: f64 = 1000.0;
}

/// Lines that are taken together or not at all.
pub struct Excerpt {
    pub spans: Vec<LineRange>,
    pub worth: Worth,
}

#[derive(Clone, Copy)]
pub enum Worth {
    /// Given by the rules here.
    Weight(f64),
    /// That of its lines, by the chance that each has to change.
    Chance,
    /// The same, and more for making a definition whole.
    Completing,
    /// The same, once something else of the file is taken.
    Secondary,
}

pub struct File<'a> {
    pub text: &'a Text<'a>,
    pub definitions: &'a [Definition],
    pub is_notebook: bool,
    /// For each line, whether it is in a long comment.
    pub in_long_comment: &'a [bool],
}

impl File<'_> {
    /// Everything worth offering. `weight` is what the candidate's own ranges count for.
    pub fn excerpts(&self, candidate: &Candidate, is_changed: bool, weight: f64) -> Vec<Excerpt> {
        let mut offers = Vec::new();
        let passages = candidate.passages.as_deref();
        // The ranges of a file that the task alone ranked are its first passages.
        let first_passage = passages.and_then(<[_]>::first).map(|it| span(it.start, it.end));
        let first_range = candidate.ranges.iter().flatten().next().copied();
        if passages.is_none() || first_range != first_passage {
            offers = self.by_rules(candidate, is_changed);
            offers.retain_mut(|offer| offer.scale(weight) >= LEAST_WORTH);
        }
        if candidate.is_pinned == Some(true) {
            let whole = span(self.after_licence(), self.text.length());
            offers.push(Excerpt { spans: vec![whole], worth: Worth::Weight(worth::PINNED_FILE) });
            offers.push(self.outline());
        }
        offers.extend(self.around_passages(passages.unwrap_or_default()));
        offers
    }

    fn by_rules(&self, candidate: &Candidate, is_changed: bool) -> Vec<Excerpt> {
        let mut offers = self.around_ranges(candidate, is_changed);
        if is_prose(&candidate.path) {
            return offers;
        }
        if self.is_notebook {
            // Its cells' headings make no outline, and most of its lines are blank.
            if offers.is_empty() {
                let cells = self.definitions.iter().filter(|it| it.length() <= SHORT_DEFINITION);
                for cell in cells.take(OPENING_CELLS) {
                    offers.push(self.excerpt(cell.lines(), worth::OUTLINE));
                }
            }
            return offers;
        }
        if self.definitions.len() <= LONGEST_OUTLINE {
            offers.push(self.outline());
        }
        if self.text.length() <= SHORT_FILE {
            let whole = span(self.after_licence(), self.text.length());
            offers.push(self.excerpt(whole, worth::WHOLE_FILE));
        }
        offers
    }

    /// Each passage, and the whole of each function that one is a part of.
    fn around_passages(&self, passages: &[Passage]) -> Vec<Excerpt> {
        let mut offers = Vec::new();
        let mut completed = Vec::new();
        for passage in passages.iter().take(MOST_PARTS) {
            let Some(lines) = self.text.clamp(span(passage.start, passage.end)) else { continue };
            if passage.is_secondary == Some(true) {
                offers.push(Excerpt { spans: self.spans(lines), worth: Worth::Secondary });
                continue;
            }
            offers.push(Excerpt { spans: self.spans(lines), worth: Worth::Chance });
            let around = |it: &&Definition| it.start <= lines.start && lines.end <= it.end;
            if let Some(definition) = self.definitions.iter().rfind(around)
                && self.is_showable(definition)
                && definition.lines() != lines
                && !completed.contains(&definition.head)
            {
                completed.push(definition.head);
                let spans = self.spans(definition.lines());
                offers.push(Excerpt { spans, worth: Worth::Completing });
            }
        }
        offers
    }

    /// For each line, the chance that it has to change. `confidence` is that of the file.
    pub fn chances(&self, passages: &[Passage], confidence: f64) -> Vec<f64> {
        let mut chances = vec![0.0; self.text.lines.len()];
        for passage in passages {
            let Some(lines) = self.text.clamp(span(passage.start, passage.end)) else { continue };
            let parts = self.without_long_comments(lines);
            let numbers: Vec<u32> = parts.iter().flat_map(|it| it.start..=it.end).collect();
            for number in &numbers {
                chances[*number as usize - 1] = confidence * passage.share / numbers.len() as f64;
            }
        }
        chances
    }

    /// For each part of each range, its definition, and more cheaply its paragraph.
    fn around_ranges(&self, candidate: &Candidate, is_changed: bool) -> Vec<Excerpt> {
        let mut offers = Vec::new();
        let mut range_worth = 1.0;
        for range in candidate.ranges.iter().flatten().filter_map(|range| self.text.clamp(*range)) {
            for (part, nth) in self.parts(range).zip(1..) {
                if offers.len() == 2 * MOST_PARTS {
                    return offers;
                }
                // What a long range runs into counts for less the further in it is.
                let part_worth = range_worth / f64::from(nth).sqrt();
                let paragraph = self.paragraph(part);
                let whole = self.enclosing(part).map_or(paragraph, Definition::lines);
                offers.push(self.excerpt(whole, part_worth));
                offers.push(self.excerpt(paragraph, part_worth * worth::PARAGRAPH));
                // An edit to a long comment is shown, though the comment is not.
                if is_changed && self.in_long_comment[part.start as usize - 1] {
                    offers.push(Excerpt { spans: vec![part], worth: Worth::Weight(part_worth) });
                }
            }
            if !is_changed {
                range_worth *= worth::NEXT_RANGE;
            }
        }
        offers
    }

    fn excerpt(&self, lines: LineRange, worth: f64) -> Excerpt {
        let is_test = self.text.line(lines.start).trim().ends_with("test]")
            || self.text.line(lines.start).contains("#[cfg(test)]");
        let worth = if is_test { worth * worth::INLINE_TEST } else { worth };
        Excerpt { spans: self.spans(lines), worth: Worth::Weight(worth) }
    }

    /// `lines`, under the head of each definition that they are inside.
    fn spans(&self, lines: LineRange) -> Vec<LineRange> {
        let Some(lines) = self.text.clamp(lines) else { return Vec::new() };
        let outer =
            self.definitions.iter().filter(|it| it.head < lines.start && lines.end <= it.end);
        let heads = outer.filter_map(|it| self.text.clamp(span(it.head, it.head)));
        heads.chain(self.without_long_comments(lines)).collect()
    }

    /// The code in `lines`, or all of them if they are a part of one comment.
    fn without_long_comments(&self, lines: LineRange) -> Vec<LineRange> {
        let flags = &self.in_long_comment[lines.start as usize - 1..lines.end as usize];
        let (mut parts, mut start) = (Vec::new(), lines.start);
        for run in flags.chunk_by(|a, b| a == b) {
            let end = start + run.len() as u32 - 1;
            if !run[0] || run.len() == flags.len() {
                parts.push(span(start, end));
            }
            start = end + 1;
        }
        parts
    }

    /// Splits a range at the definitions it runs through.
    fn parts(&self, range: LineRange) -> impl Iterator<Item = LineRange> {
        // A deletion may leave only a blank line to point at.
        let first = self.part_within(range).unwrap_or(range);
        std::iter::successors(Some(first), move |part| {
            self.part_within(span(part.end + 1, range.end))
        })
    }

    /// From the first line of `range` that is not blank to the end of its definition, or outside
    /// one, to the start of the next.
    fn part_within(&self, range: LineRange) -> Option<LineRange> {
        let start = (range.start..=range.end).find(|&number| !self.text.is_blank(number))?;
        let end = match self.enclosing(span(start, start)) {
            Some(definition) => definition.end,
            None => {
                let next = self.definitions.iter().find(|it| it.start > start);
                next.map_or(u32::MAX, |it| it.start - 1).min(start + SHORT_DEFINITION)
            }
        };
        Some(span(start, end.min(range.end)))
    }

    /// The outermost short definition around `range`, or else the innermost unless it is long.
    fn enclosing(&self, range: LineRange) -> Option<&Definition> {
        let mut around =
            self.definitions.iter().filter(|it| it.start <= range.start && range.end <= it.end);
        let short = around.clone().find(|it| it.length() <= SHORT_DEFINITION);
        short.or_else(|| around.next_back().filter(|it| self.is_showable(it)))
    }

    /// A function is read from top to bottom. Of a long table or type, a few lines tell enough.
    fn is_showable(&self, definition: &Definition) -> bool {
        let takes_arguments = self.text.line(definition.head).replace("pub(", "").contains('(');
        definition.length() <= if takes_arguments { LONG_DEFINITION } else { SHORT_DEFINITION }
    }

    /// The first line that is not part of an opening copyright notice.
    fn after_licence(&self) -> u32 {
        let opening = self.text.lines.iter().take_while(|line| may_be_in_notice(line));
        let is_licence = opening.clone().any(|line| line.contains("Copyright"));
        if is_licence { opening.count() as u32 + 1 } else { 1 }
    }

    /// `range`, widened to the blank lines around it.
    fn paragraph(&self, range: LineRange) -> LineRange {
        let filled = |number: &u32| !self.text.is_blank(*number);
        let above = (1..range.start).rev().take(PARAGRAPH_REACH as usize).take_while(filled);
        let below =
            (range.end + 1..=self.text.length()).take(PARAGRAPH_REACH as usize).take_while(filled);
        span(above.last().unwrap_or(range.start), below.last().unwrap_or(range.end))
    }

    /// The head of every definition.
    fn outline(&self) -> Excerpt {
        let heads =
            self.definitions.iter().filter_map(|it| self.text.clamp(span(it.head, it.head)));
        Excerpt { spans: heads.collect(), worth: Worth::Weight(worth::OUTLINE) }
    }
}

impl Excerpt {
    /// Drops the lines that are not new, and returns whether any is left. The heads above the last
    /// line stay, since they say where it is.
    pub fn keep_only(&mut self, is_new: impl Fn(u32) -> bool) -> bool {
        let is_head = |it: &&LineRange| it.start == it.end && Some(*it) != self.spans.last();
        let heads = self.spans.iter().take_while(is_head).count().min(MOST_HEADS);
        let mut kept = self.spans[..heads].to_vec();
        for range in &self.spans[heads..] {
            let first = (range.start..=range.end).find(|&number| is_new(number));
            let last = (range.start..=range.end).rfind(|&number| is_new(number));
            if let (Some(first), Some(last)) = (first, last) {
                kept.push(span(first, last));
            }
        }
        self.spans = kept;
        self.spans.len() > heads
    }

    /// Its heads, and the first line of the rest that could name a test.
    pub fn opening(&self, text: &Text) -> Self {
        let mut spans: Vec<_> =
            self.spans.iter().copied().take_while(|it| it.start == it.end).collect();
        let mut rest = self.spans[spans.len()..].iter().flat_map(|it| it.start..=it.end);
        let is_head = |&number: &u32| {
            let line = text.line(number).trim_start();
            !line.starts_with(['@', '#', '/', '*']) && line.contains(['(', '"', '\''])
        };
        spans.extend(rest.find(is_head).map(|number| span(number, number)));
        Self { spans, worth: Worth::Weight(0.0) }
    }

    /// Multiplies its weight, and returns the result.
    fn scale(&mut self, factor: f64) -> f64 {
        let Worth::Weight(weight) = &mut self.worth else { return 0.0 };
        *weight *= factor;
        *weight
    }
}

/// A blank line or a comment, which C's directives and Rust's attributes are not.
fn may_be_in_notice(line: &str) -> bool {
    let Some(rest) = line.strip_prefix('#') else {
        return line.is_empty() || line.starts_with(['/', ' ', '*']);
    };
    let is_attribute = rest.trim_start_matches('!').starts_with('[');
    !is_attribute && !rest.starts_with(|c: char| c.is_ascii_lowercase())
}

/// Prose has indented blocks too, but their first lines make no outline.
fn is_prose(path: &str) -> bool {
    [".md", ".mdx", ".rst", ".txt", ".adoc"].iter().any(|extension| path.ends_with(extension))
}

impl Definition {
    fn lines(&self) -> LineRange {
        span(self.start, self.end)
    }

    fn length(&self) -> u32 {
        self.end.saturating_sub(self.start).saturating_add(1)
    }
}
