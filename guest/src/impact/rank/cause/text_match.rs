//! How much of a report's words, names and phrases each passage has.

use super::passages::{Lines, Passage};
use super::query::{Weights, WordWeights};
use super::vocabulary::Vocabulary;
use crate::impact::rank::corpus::{BM25_B, BM25_K1};
use crate::impact::report::{Report, Zone};
use crate::wit::impact::LineKind;

/// The words in a passage of the usual size.
const USUAL_LENGTH: f32 = 80.0;
/// Two names in a row are often chance, so the second counts only this much.
const SECOND_OF_PHRASE: f32 = 0.3;
/// A quoted message is made of common words, so each counts at least this much.
const LEAST_RARITY_IN_PHRASE: f32 = 0.3;

#[derive(Default)]
pub struct TextMatch {
    /// Each of the report's words that it has, and BM25's measure of how often.
    words: Vec<(u32, f32)>,
    /// BM25 of each part of the report. These and `spelled` are scaled by `scale`.
    pub title: f32,
    pub prose: f32,
    pub code: f32,
    pub error: f32,
    pub overall: f32,
    /// As `overall`, with each word's rarity taken within the file.
    pub in_file: f32,
    /// The share of the title's weight that it has.
    pub title_coverage: f32,
    /// The rarities of the words of the title and the prose that it has, and their share of all.
    pub shared_rarity: f32,
    pub coverage: f32,
    /// Its compound names that the report spells out in words.
    pub spelled: f32,
    /// The squared rarities of the names that it shares with each part of the report.
    pub title_names: f32,
    pub written_names: f32,
    pub pasted_names: f32,
    /// The rarest of the names written as code, and the rarest that could be given as a reason.
    pub rarest_rarity: f32,
    pub telling_name: Option<FoundName>,
    /// The weight of the names that one line has in the same order as the report.
    pub quoted_prose: f32,
    pub quoted_code: f32,
    pub quoted_message: f32,
    pub quoted_line: u32,
}

#[derive(Clone, Copy)]
pub struct FoundName {
    pub name: u32,
    pub line: u32,
    pub rarity: f32,
}

/// Measures one passage after another, reusing its tables.
pub struct Matcher<'a> {
    report: &'a Report,
    weights: &'a Weights,
    vocabulary: &'a Vocabulary<'a>,
    word_counts: Vec<f32>,
    /// For each name, the number of the last passage that had it.
    last_seen: Vec<u32>,
    passage_number: u32,
}

/// A run of names that the report has in the same order.
#[derive(Default)]
struct Phrase {
    previous_name: Option<u32>,
    /// The report's token for the last name, and how many names came before it.
    matched: Option<(usize, u32)>,
}

impl<'a> Matcher<'a> {
    pub fn new(report: &'a Report, weights: &'a Weights, vocabulary: &'a Vocabulary) -> Self {
        Self {
            report,
            weights,
            vocabulary,
            word_counts: vec![0.0; weights.words.len()],
            last_seen: vec![0; vocabulary.len()],
            passage_number: 0,
        }
    }

    pub fn measure(&mut self, lines: Lines, passage: &Passage) -> TextMatch {
        self.passage_number += 1;
        let mut found = TextMatch::default();
        let mut phrase = Phrase::default();
        let mut length = 0.0;
        for &line in &passage.lines {
            for &name in lines.names(line) {
                length += self.vocabulary.word_count(name);
                for &word in self.vocabulary.words(name) {
                    if self.word_counts[word as usize] == 0.0 {
                        found.words.push((word, 0.0));
                    }
                    self.word_counts[word as usize] += 1.0;
                }
                if self.last_seen[name as usize] != self.passage_number {
                    self.last_seen[name as usize] = self.passage_number;
                    self.add_name(name, line, &mut found);
                }
            }
            self.add_phrases(lines, line, &mut phrase, &mut found);
        }
        let norm = BM25_K1 * (1.0 - BM25_B + BM25_B * length / USUAL_LENGTH);
        for (word, frequency) in &mut found.words {
            let count = std::mem::take(&mut self.word_counts[*word as usize]);
            *frequency = count / (count + norm);
        }
        found
    }

    fn add_name(&self, name: u32, line: u32, found: &mut TextMatch) {
        found.spelled += self.vocabulary.spelled(name);
        let usage = self.weights.name(name);
        if usage.count == 0 {
            return;
        }
        let weight = usage.rarity.powi(2);
        if usage.in_title {
            found.title_names += weight;
        }
        if usage.as_code {
            found.written_names += weight;
            found.rarest_rarity = found.rarest_rarity.max(usage.rarity);
            if usage.is_telling && found.telling_name.is_none_or(|it| usage.rarity > it.rarity) {
                found.telling_name = Some(FoundName { name, line, rarity: usage.rarity });
            }
        } else if usage.in_code || usage.in_error {
            found.pasted_names += weight;
        }
    }

    fn add_phrases(&self, lines: Lines, line: u32, phrase: &mut Phrase, found: &mut TextMatch) {
        let (mut prose, mut code, mut message) = (0.0_f32, 0.0_f32, 0.0_f32);
        for &name in lines.names(line) {
            let Some((token, earlier)) = self.extend(phrase, name) else { continue };
            let rarity = self.weights.name(name).rarity.max(LEAST_RARITY_IN_PHRASE);
            let weight = if earlier == 1 { SECOND_OF_PHRASE * rarity } else { rarity };
            match (self.report.tokens[token].zone, lines.kind(line)) {
                (_, LineKind::Import) | (Zone::Trace | Zone::Boilerplate, _) => {}
                (Zone::Error | Zone::Title | Zone::Prose, LineKind::Literal) => message += weight,
                (Zone::Code, _) => code += weight,
                _ => prose += weight,
            }
        }
        if code.max(message) > found.quoted_code.max(found.quoted_message) {
            found.quoted_line = line;
        }
        found.quoted_prose = found.quoted_prose.max(prose);
        found.quoted_code = found.quoted_code.max(code);
        found.quoted_message = found.quoted_message.max(message);
    }

    /// Moves the phrase on by one name, and returns its match if the report goes on the same way.
    fn extend(&self, phrase: &mut Phrase, name: u32) -> Option<(usize, u32)> {
        let is_reported = (name as usize) < self.weights.names.len();
        let previous = std::mem::replace(&mut phrase.previous_name, is_reported.then_some(name));
        let is_next =
            |token: usize| self.report.tokens.get(token).is_some_and(|it| it.name == name);
        phrase.matched = match (phrase.matched, previous) {
            (Some((token, earlier)), _) if is_next(token + 1) => Some((token + 1, earlier + 1)),
            (_, Some(previous)) if is_reported => {
                self.weights.bigrams.get(&(previous, name)).map(|&token| (token, 1))
            }
            _ => None,
        };
        phrase.matched
    }
}

/// Fills in the BM25 scores of every file's passages, with rarities from all of them and from the
/// project.
pub fn score_words(files: &mut [Vec<TextMatch>], weights: &Weights) {
    let among_all = rarities(files.iter().flatten(), weights.words.len());
    let title_weight = |word: &WordWeights| word.title * word.rarity;
    let whole_title: f32 = weights.words.iter().map(title_weight).sum();
    let written = |word: &WordWeights| (word.title + word.prose).min(1.0) * word.rarity;
    let all_written: f32 = weights.words.iter().map(written).sum();
    for file in files {
        let in_file = rarities(file.iter(), weights.words.len());
        for found in file {
            for &(id, frequency) in &found.words {
                let word = &weights.words[id as usize];
                let score = frequency * (word.rarity * among_all[id as usize]).sqrt();
                found.title += word.title * score;
                found.prose += word.prose * score;
                found.code += word.code * score;
                found.error += word.error * score;
                found.overall += word.overall * score;
                found.in_file += word.overall * score * in_file[id as usize];
                found.shared_rarity += written(word);
                found.coverage += written(word) / all_written.max(f32::MIN_POSITIVE);
                found.title_coverage += title_weight(word) / whole_title.max(f32::MIN_POSITIVE);
            }
        }
    }
}

/// Scales the scores that grow with a report's length, so that the best of `reference` is 1.
pub fn scale(files: &mut [Vec<TextMatch>], reference: usize) {
    fn scores(found: &mut TextMatch) -> [&mut f32; 7] {
        let TextMatch { title, prose, code, error, overall, in_file, spelled, .. } = found;
        [title, prose, code, error, overall, in_file, spelled]
    }
    let mut best = [f32::MIN_POSITIVE; 7];
    for found in files[..reference].iter_mut().flatten() {
        for (best, score) in best.iter_mut().zip(scores(found)) {
            *best = best.max(*score);
        }
    }
    for found in files.iter_mut().flatten() {
        for (best, score) in best.iter().zip(scores(found)) {
            *score = (*score / best).min(1.0);
        }
    }
}

/// Each word's inverse document frequency among some passages, from 0 to 1.
fn rarities<'a>(passages: impl Iterator<Item = &'a TextMatch>, word_count: usize) -> Vec<f32> {
    let mut counts = vec![0.0_f32; word_count];
    let mut all = 2.0_f32;
    for found in passages {
        all += 1.0;
        for &(word, _) in &found.words {
            counts[word as usize] += 1.0;
        }
    }
    for count in &mut counts {
        if *count > 0.0 {
            *count = (all / *count).ln() / all.ln();
        }
    }
    counts
}
