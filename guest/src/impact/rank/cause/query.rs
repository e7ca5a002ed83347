//! What each name and word of a report is worth, by where the report has it and how rare it is.

use std::collections::{BTreeMap, BTreeSet};

use crate::impact::rank::corpus::{Corpus, Query};
use crate::impact::rank::task::is_noise;
use crate::impact::report::{Report, Zone};

/// How much one occurrence counts towards a word's overall weight, beside one in prose.
mod occurrence {
    pub const IN_TITLE: f32 = 4.0;
    pub const MARKED_AS_CODE: f32 = 2.0;
    pub const IN_ERROR: f32 = 1.0;
    pub const IN_CODE: f32 = 0.4;
    pub const IN_TRACE: f32 = 0.1;
}

/// Reports open with the point and end with the environment. A word this far in counts half.
const HALVING_BYTES: f32 = 2500.0;

/// The stems that reports use whatever they are about.
const REPORT_WORDS: &str = "abl actual again already alway anoth anyth appear behavior behaviour \
    believ below better bug caus chang cod com consid correct correctly current currently describ \
    description did different error even exampl expect fail featur fin find fix follow found get \
    giv go good got happen hav hello help her hi incorrect incorrectly issu know last lik look mak \
    mayb me minimal most much my need new nic notic one output pleas possibl pr probably problem \
    produc propos really recent report reproduc reproduction result run sam se see seem simpl \
    someth step suggest support sur tak thank thing think traceback try two unexpect version want \
    way well work wrong";
/// How much of its weight such a word keeps, and a word that no definition's name has.
const REPORT_WORD_SHARE: f32 = 0.35;
const UNDEFINED_WORD_SHARE: f32 = 0.6;

/// A word's weight in each part of the report. Repeats count less and less.
#[derive(Clone, Copy, Default)]
pub struct WordWeights {
    pub title: f32,
    pub prose: f32,
    pub code: f32,
    pub error: f32,
    /// Over all the parts, and by how well the word has pointed at changed files before.
    pub overall: f32,
    pub rarity: f32,
}

/// Where the report has a name.
#[derive(Clone, Copy, Default)]
pub struct NameUse {
    pub in_title: bool,
    /// In the title or the prose, and shaped or marked as code.
    pub as_code: bool,
    pub in_prose: bool,
    pub in_code: bool,
    pub in_error: bool,
    pub count: u32,
    pub rarity: f32,
    /// 1 if one file defines it, and less for each other that does.
    pub uniqueness: f32,
    /// It is compound or the project defines it, so it is no keyword or local variable.
    pub is_telling: bool,
}

pub struct Weights {
    /// By position in the request.
    pub words: Vec<WordWeights>,
    pub names: Vec<NameUse>,
    /// Each dotted pair of names, the qualifier first.
    pub members: BTreeSet<(u32, u32)>,
    /// Where each pair of adjacent names first occurs, by the position of its second token.
    pub bigrams: BTreeMap<(u32, u32), usize>,
    /// The pairs of adjacent words in the title and the prose.
    pub word_pairs: BTreeSet<(u32, u32)>,
}

impl Weights {
    pub fn new(corpus: &Corpus, report: &Report) -> Self {
        let request = corpus.request;
        let mut weights = Self {
            words: vec![WordWeights::default(); request.words.len()],
            names: vec![NameUse::default(); request.names.len()],
            members: BTreeSet::new(),
            bigrams: BTreeMap::new(),
            word_pairs: BTreeSet::new(),
        };
        weights.count_tokens(corpus, report);
        for (position, [first, second]) in (1..).zip(report.tokens.array_windows()) {
            if second.zone != Zone::Boilerplate {
                weights.bigrams.entry((first.name, second.name)).or_insert(position);
            }
            if second.is_member {
                weights.members.insert((first.name, second.name));
            }
        }
        let report_words: BTreeSet<&str> = REPORT_WORDS.split(' ').collect();
        for (word, weight) in request.words.iter().zip(&mut weights.words) {
            if weight.overall == 0.0 {
                continue;
            }
            let mut share = 1.0;
            if report_words.contains(word.text.as_str()) {
                share *= REPORT_WORD_SHARE;
            }
            if word.defined_in.is_empty() {
                share *= UNDEFINED_WORD_SHARE;
            }
            let parts = [&mut weight.title, &mut weight.prose, &mut weight.code, &mut weight.error];
            for part in parts {
                *part = share * part.min(part.sqrt());
            }
            let precision = corpus.history.precision(word, &word.used_in);
            weight.overall = share * weight.overall.min(weight.overall.sqrt()) * precision;
            weight.rarity = corpus.rarity(&word.used_in);
        }
        for (name, usage) in request.names.iter().zip(&mut weights.names) {
            usage.rarity = corpus.rarity(&name.used_in);
            usage.is_telling = name.words.len() > 1 || !name.defined_in.is_empty();
            usage.uniqueness = 1.0 / (name.defined_in.len().max(1) as f32).sqrt();
        }
        weights
    }

    fn count_tokens(&mut self, corpus: &Corpus, report: &Report) {
        let is_noise: Vec<bool> =
            corpus.request.names.iter().map(|it| is_noise(&it.text)).collect();
        let mut previous_word = None;
        for token in &report.tokens {
            let name = corpus.name(token.name);
            if token.zone == Zone::Boilerplate || is_noise[token.name as usize] {
                continue;
            }
            let is_written = matches!(token.zone, Zone::Title | Zone::Prose);
            let is_code =
                token.is_marked_as_code || name.words.len() > 1 || name.text.contains('_');
            let usage = &mut self.names[token.name as usize];
            usage.in_title |= token.zone == Zone::Title;
            usage.as_code |= is_written && is_code;
            usage.in_prose |= token.zone == Zone::Prose;
            usage.in_code |= token.zone == Zone::Code;
            usage.in_error |= token.zone == Zone::Error;
            usage.count += u32::from(token.zone != Zone::Trace);

            let nearness = HALVING_BYTES / (HALVING_BYTES + token.offset as f32);
            for &word in &name.words {
                let weight = &mut self.words[word as usize];
                let (part, share) = match token.zone {
                    Zone::Title => (&mut weight.title, occurrence::IN_TITLE),
                    Zone::Prose if is_code => (&mut weight.prose, occurrence::MARKED_AS_CODE),
                    Zone::Prose => (&mut weight.prose, 1.0),
                    Zone::Error => (&mut weight.error, occurrence::IN_ERROR),
                    Zone::Code => (&mut weight.code, occurrence::IN_CODE),
                    Zone::Trace | Zone::Boilerplate => (&mut 0.0, occurrence::IN_TRACE),
                };
                *part += nearness;
                weight.overall += share * nearness;
                if is_written && let Some(previous) = previous_word.replace(word) {
                    self.word_pairs.insert((previous, word));
                }
            }
        }
    }

    /// Nothing for a name that the report lacks.
    pub fn name(&self, id: u32) -> NameUse {
        self.names.get(id as usize).copied().unwrap_or_default()
    }

    /// The words of one part of the report, to look for in the whole project.
    pub fn query<'a>(&self, corpus: &Corpus<'a>, part: fn(&WordWeights) -> f32) -> Query<'a> {
        let mut query = Query::new();
        for (word, weights) in corpus.request.words.iter().zip(&self.words) {
            if part(weights) > 0.0 {
                query.push((word, part(weights)));
            }
        }
        query
    }
}
