//! The excerpts that one file offers, and what each is worth.

use super::text::{Text, span};
use super::topic::Topic;
use crate::wit::pack::Definition;
use crate::wit::receipts::{Candidate, LineRange};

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
const MOST_ON_TOPIC: usize = 8;
const OPENING_CELLS: usize = 8;

/// Worth relative to the definition around a file's best range, which is 1.
mod worth {
    /// Each further range of a ranked file, against the one before.
    pub const NEXT_RANGE: f64 = 0.75;
    /// The lines around a range, when their definition is not taken.
    pub const PARAGRAPH: f64 = 0.15;
    /// The definition that has most in common with the task's words.
    pub const ON_TOPIC: f64 = 1.2;
    /// A test that sits among the code it tests.
    pub const INLINE_TEST: f64 = 0.5;
    pub const OUTLINE: f64 = 0.3;
    pub const WHOLE_FILE: f64 = 0.35;
}

/// Lines that are taken together or not at all.
pub struct Excerpt {
    pub spans: Vec<LineRange>,
    pub worth: f64,
}

pub struct File<'a> {
    pub text: &'a Text<'a>,
    pub definitions: &'a [Definition],
    pub is_notebook: bool,
}

impl File<'_> {
    /// Everything worth offering, given the candidate's ranges and perhaps the task's topic.
    pub fn excerpts(
        &self,
        candidate: &Candidate,
        is_changed: bool,
        topic: Option<&Topic>,
    ) -> Vec<Excerpt> {
        let mut offers = self.around_ranges(candidate, is_changed);
        if is_prose(&candidate.path) {
            return offers;
        }
        let on_topic = topic.map(|topic| topic.rank(&self.passages(), &self.text.lines));
        let on_topic = on_topic.unwrap_or_default();
        for (passage, score) in on_topic.iter().take(MOST_ON_TOPIC) {
            offers.push(self.excerpt(passage.lines(), worth::ON_TOPIC * score * score));
        }
        if self.is_notebook {
            // Its cells' headings make no outline, and most of its lines are blank.
            if offers.is_empty() {
                for cell in self.passages().iter().take(OPENING_CELLS) {
                    offers.push(self.excerpt(cell.lines(), worth::OUTLINE));
                }
            }
            return offers;
        }
        offers.push(self.outline(on_topic.iter().map(|(passage, _)| passage)));
        if self.text.length() <= SHORT_FILE {
            let whole = span(self.after_licence(), self.text.length());
            offers.push(self.excerpt(whole, worth::WHOLE_FILE));
        }
        offers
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
            }
            if !is_changed {
                range_worth *= worth::NEXT_RANGE;
            }
        }
        offers
    }

    /// `lines`, under the head of each definition that they are inside.
    fn excerpt(&self, lines: LineRange, worth: f64) -> Excerpt {
        let outer =
            self.definitions.iter().filter(|it| it.head < lines.start && lines.end <= it.end);
        let spans = outer.map(|it| span(it.head, it.head)).chain([lines]);
        let is_test = self.text.line(lines.start).trim().ends_with("test]")
            || self.text.line(lines.start).contains("#[cfg(test)]");
        let worth = if is_test { worth * worth::INLINE_TEST } else { worth };
        Excerpt { spans: spans.filter_map(|span| self.text.clamp(span)).collect(), worth }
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

    /// The definitions that hold no others. One too long to show comes as its paragraphs, which
    /// have no head.
    fn passages(&self) -> Vec<Definition> {
        let mut passages = Vec::new();
        for (place, &definition) in self.definitions.iter().enumerate() {
            let next_start = self.definitions.get(place + 1).map_or(u32::MAX, |next| next.start);
            if next_start <= definition.end {
                continue;
            }
            if self.is_showable(&definition) {
                passages.push(definition);
                continue;
            }
            let numbers = Vec::from_iter(definition.start..=definition.end.min(self.text.length()));
            let paragraphs = numbers.split(|&number| self.text.is_blank(number));
            for lines in paragraphs.flat_map(|it| it.chunks(SHORT_DEFINITION as usize)) {
                passages.push(Definition { start: lines[0], head: 0, end: lines[lines.len() - 1] });
            }
        }
        passages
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

    /// The head of every definition, or only of those most on topic if that is too many.
    fn outline<'b>(&'b self, on_topic: impl Iterator<Item = &'b Definition>) -> Excerpt {
        let shown: Vec<&Definition> = match self.definitions.len() {
            0..=LONGEST_OUTLINE => self.definitions.iter().collect(),
            _ => on_topic.filter(|it| it.head > 0).take(2 * MOST_ON_TOPIC).collect(),
        };
        let mut spans = Vec::new();
        for head in shown.iter().flat_map(|it| self.excerpt(span(it.head, it.head), 0.0).spans) {
            if !spans.contains(&head) {
                spans.push(head);
            }
        }
        Excerpt { spans, worth: worth::OUTLINE }
    }
}

/// A blank line or a comment, which C's `#include` and `#if` are not.
fn may_be_in_notice(line: &str) -> bool {
    line.is_empty() || (line.starts_with(['/', '#', ' ', '*']) && !line.starts_with("#i"))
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
