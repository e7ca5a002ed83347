//! The lines taken from one file so far, what more would cost, and how they are printed.

use std::cell::Cell;

use super::cost::Cost;
use super::excerpts::Excerpt;
use super::text::{Text, span};
use crate::impact::comments;
use crate::markdown;
use crate::secrets::{FileSecrets, KnownSecrets};
use crate::wit::pack::SourceFile;
use crate::wit::receipts::LineRange;

const LINE_CHARS: usize = 240;
const MOST_BLANKS: u32 = 2;
const GAP: &str = "…\n";
const COMMENT_GAP: &str = "… doc\n";

pub struct Listing<'a> {
    pub text: Text<'a>,
    secrets: FileSecrets<'a>,
    /// The cost of each line, worked out on first use.
    costs: Vec<Cell<Cost>>,
    taken: Vec<bool>,
    pub in_long_comment: Vec<bool>,
}

impl<'a> Listing<'a> {
    pub fn new(source: &'a SourceFile, known: &'a KnownSecrets) -> Self {
        let lines: Vec<&str> = source.text.lines().collect();
        let mut is_comment = vec![false; lines.len()];
        for run in source.comments.iter().flatten() {
            let lines = (run.start as usize).saturating_sub(1)..run.end as usize;
            is_comment.get_mut(lines).unwrap_or_default().fill(true);
        }
        Self {
            in_long_comment: comments::lines_in_long_ones(is_comment),
            secrets: FileSecrets::new(&source.path, &source.text, known),
            costs: vec![Cell::new(Cost::ZERO); lines.len()],
            taken: vec![false; lines.len()],
            text: Text { lines },
        }
    }

    /// What taking `excerpt` would add, or 0 if all of it is already taken.
    pub fn further_cost(&self, excerpt: &Excerpt) -> Cost {
        let of_span = |span: &LineRange| {
            let new = (span.start..=span.end).filter(|&number| !self.taken[number as usize - 1]);
            let cost: Cost = new.map(|number| self.line_cost(number)).sum();
            if cost == Cost::ZERO { cost } else { cost + self.cost_after(span.end) }
        };
        excerpt.spans.iter().map(of_span).sum()
    }

    pub fn take(&mut self, excerpt: &Excerpt) {
        for span in &excerpt.spans {
            self.taken[span.start as usize - 1..span.end as usize].fill(true);
        }
        // An agent that edits by matching text needs the blank lines between neighbours.
        for span in &excerpt.spans {
            let above = (span.start.saturating_sub(MOST_BLANKS + 1).max(1)..span.start).rev();
            for end in above.chain([span.end]) {
                let next = end + 1 + self.blanks_after(end).count() as u32;
                if self.is_taken(end) && next <= self.text.length() && self.is_taken(next) {
                    self.taken[end as usize..next as usize].fill(true);
                }
            }
        }
    }

    pub fn shows(&self, range: LineRange) -> bool {
        let is_taken = |number: u32| self.taken[number as usize - 1] || self.text.is_blank(number);
        self.text.clamp(range).is_none_or(|range| (range.start..=range.end).all(is_taken))
    }

    /// The runs of taken lines.
    pub fn taken(&self) -> Vec<LineRange> {
        let mut runs: Vec<LineRange> = Vec::new();
        for number in (1..=self.text.length()).filter(|&number| self.taken[number as usize - 1]) {
            match runs.last_mut() {
                Some(run) if run.end + 1 == number => run.end = number,
                _ => runs.push(span(number, number)),
            }
        }
        runs
    }

    /// The taken lines, numbered, with a mark wherever code is skipped.
    pub fn print(&self) -> String {
        let mut listing = String::new();
        for run in self.taken() {
            listing.extend((run.start..=run.end).map(|number| self.numbered(number)));
            let next =
                (run.end + 1..=self.text.length()).find(|&number| !self.text.is_blank(number));
            if next.is_some_and(|number| !self.taken[number as usize - 1]) {
                // A lone line, as in an outline, keeps its mark beside it.
                if run.start == run.end {
                    listing.pop();
                    listing.push(' ');
                }
                let skipped =
                    (run.end + 1..=self.text.length()).take_while(|&it| !self.is_taken(it));
                let mut filled = skipped.filter(|&number| !self.text.is_blank(number));
                let is_comment = filled.all(|number| self.in_long_comment[number as usize - 1]);
                listing += if is_comment { self.gap_after(run.end) } else { GAP };
            }
        }
        listing
    }

    pub fn is_taken(&self, number: u32) -> bool {
        self.taken[number as usize - 1]
    }

    /// A line is followed by a mark, or by the blank lines that join it to its neighbour.
    fn cost_after(&self, number: u32) -> Cost {
        let blanks: Cost = self.blanks_after(number).map(|blank| self.line_cost(blank)).sum();
        let mark = Cost::of(self.gap_after(number));
        blanks.max(mark)
    }

    fn blanks_after(&self, number: u32) -> impl Iterator<Item = u32> {
        let last = (number + MOST_BLANKS).min(self.text.length());
        (number + 1..=last).take_while(|&next| self.text.is_blank(next))
    }

    /// The dearest mark that may follow a line.
    fn gap_after(&self, number: u32) -> &'static str {
        if self.in_long_comment.get(number as usize) == Some(&true) { COMMENT_GAP } else { GAP }
    }

    pub fn is_withheld(&self, number: u32) -> bool {
        self.secrets.is_on(self.text.line(number))
    }

    fn numbered(&self, number: u32) -> String {
        if self.is_withheld(number) {
            return format!("{number}\t[withheld: looks like a credential]\n");
        }
        let line = markdown::clip(self.text.line(number), LINE_CHARS);
        match line.trim_end() {
            "" => format!("{number}\n"),
            line => [&number.to_string(), "\t", line, "\n"].concat(),
        }
    }

    fn line_cost(&self, number: u32) -> Cost {
        let cost = &self.costs[number as usize - 1];
        if cost.get() == Cost::ZERO {
            cost.set(Cost::of(&self.numbered(number)));
        }
        cost.get()
    }
}
