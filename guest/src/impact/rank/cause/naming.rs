//! How a report names a definition: outright, in other words, in a stack trace or by its lines.

use super::passages::{Lines, Passage};
use super::query::Weights;
use super::vocabulary::Vocabulary;
use crate::impact::rank::indicator;
use crate::impact::report::Reference;

/// A trace's line numbers are those of the reporter's version. This many lines off counts half.
const HALVING_LINES: f32 = 30.0;

/// What the report says of one name. Each measure is from 0 to about 1.
#[derive(Clone, Copy, Default)]
pub struct Naming {
    /// These four fall as more files define the name.
    pub in_title: f32,
    pub as_code: f32,
    pub in_prose: f32,
    pub in_pasted_text: f32,
    pub log_count: f32,
    /// The rarities of its words that the title has, and their share of its words.
    pub title_words: f32,
    pub share_in_title: f32,
    /// The weights of its words anywhere in the report, times their share of its words.
    pub report_words: f32,
}

impl Naming {
    pub fn of(name: Option<u32>, weights: &Weights, vocabulary: &Vocabulary) -> Self {
        let Some(name) = name else { return Self::default() };
        let usage = weights.name(name);
        let strength = 0.5 * (usage.uniqueness + usage.rarity);
        let mut naming = Self {
            in_title: strength * indicator(usage.in_title),
            as_code: strength * indicator(usage.as_code),
            in_prose: strength * indicator(usage.in_prose),
            in_pasted_text: strength * indicator(usage.in_code || usage.in_error),
            log_count: 0.5 * strength * (usage.count as f32).ln_1p(),
            ..Self::default()
        };
        let share = 1.0 / vocabulary.word_count(name).max(1.0);
        let words = vocabulary.words(name);
        for word in words.iter().map(|&word| weights.words[word as usize]) {
            if word.title > 0.0 {
                naming.title_words += word.rarity;
                naming.share_in_title += share;
            }
            naming.report_words += word.overall * word.rarity;
        }
        naming.report_words = (naming.report_words * share * words.len() as f32).ln_1p();
        naming
    }

    /// Whether the report names it outright, from 0 to 1.
    pub fn strength(&self) -> f32 {
        self.in_title.max(self.as_code).max(0.6 * self.in_pasted_text)
    }
}

/// How the report's references point at one passage. Each measure is from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Pointing {
    /// Whether a frame names its function, and the same falling with the frame's depth.
    pub in_trace: f32,
    pub deep_in_trace: f32,
    /// How near it is to the line of a frame, and to a line that the reporter chose.
    pub near_frame: f32,
    pub near_given_line: f32,
    pub has_given_line: f32,
}

impl Pointing {
    /// `references` are those to the passage's file, and `name` is that of its definition.
    pub fn at(passage: &Passage, name: Option<&str>, references: &[&Reference]) -> Self {
        let mut pointing = Self::default();
        let range = passage.range();
        for reference in references {
            let distance = reference.lines.map(|given| {
                given.start.saturating_sub(range.end).max(range.start.saturating_sub(given.end))
            });
            let nearness = distance.map_or(0.0, |it| HALVING_LINES / (HALVING_LINES + it as f32));
            let Some(depth) = reference.depth else {
                pointing.near_given_line = pointing.near_given_line.max(nearness.powi(2));
                pointing.has_given_line += indicator(distance == Some(0));
                continue;
            };
            let closeness = 1.0 / (1.0 + depth as f32);
            pointing.near_frame = pointing.near_frame.max(nearness.powi(2) * closeness.sqrt());
            if reference.words.iter().any(|word| Some(word.as_str()) == name) {
                pointing.in_trace = 1.0;
                pointing.deep_in_trace = pointing.deep_in_trace.max(closeness);
            }
        }
        pointing.has_given_line = pointing.has_given_line.min(1.0);
        pointing
    }
}

/// The name that a passage goes by, and the line that defines it: that of its definition, unless
/// the report names one that is defined inside it.
pub fn passage_name(lines: Lines, passage: &Passage, weights: &Weights) -> Option<(u32, u32)> {
    let definitions = &lines.0.definitions;
    let mut best = passage.owner.and_then(|it| Some((lines.name_of(it)?, definitions[it].head)));
    let range = passage.range();
    let first = lines.0.defined.partition_point(|defined| defined.line < range.start);
    for defined in lines.0.defined[first..].iter().take_while(|it| it.line <= range.end) {
        let is_named = |name| weights.name(name).as_code || weights.name(name).in_title;
        if best.is_none_or(|(name, _)| !is_named(name) && is_named(defined.name)) {
            best = Some((defined.name, defined.line));
        }
    }
    best
}
