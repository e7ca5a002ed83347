//! The facts that every seed shares, and the text measures built on them.

use std::collections::BTreeMap;

use super::history::History;
use super::model::Features;
use super::scores::Scores;
use super::{ids, indicator};
use crate::impact::paths::{Area, PathParts, spells};
use crate::wit::impact::{Clue, FileKind, Name, RankRequest, Word};

/// The usual values of Okapi BM25's two parameters.
pub const BM25_K1: f32 = 1.2;
pub const BM25_B: f32 = 0.75;
/// The mean length includes one made-up file of this many words, so that it is never 0.
const WORDS_OF_PRIOR_FILE: f32 = 100.0;
/// Added to each file's count of names, so that a tiny file does not win on a single match.
const NAME_COUNT_PADDING: f32 = 20.0;
/// What even a word that every file has is worth, when it is found in a telling place.
const LEAST_SPECIFICITY: f32 = 0.3;
/// A history of this many commits is trusted in full.
const DEEP_HISTORY: f32 = 300.0;
/// A file name shorter than this is matched by chance.
const SHORTEST_FILE_NAME: usize = 3;
/// Bounds on the work and on the result of [`Corpus::substring_match`].
const MOST_SUBSTRING_WORDS: usize = 200;
const HIGHEST_SUBSTRING_MATCH: f32 = 2.0;
/// A name that no file defines is likely a local variable that two files share by chance.
const CLUE_WEIGHT_OF_UNDEFINED_NAME: f32 = 0.4;
/// A clue is told from a keyword by its capitals, which these have too.
const CAPITALISED_KEYWORDS: [&str; 8] =
    ["Err", "False", "NULL", "None", "Ok", "Self", "Some", "True"];

/// The first stage's weights for what holds of a file whatever the seed.
mod prior {
    pub const SHARED_ACTIVITY: f32 = 0.4;
    pub const RECENCY: f32 = 1.5;
    pub const IS_CODE: f32 = 2.8;
    pub const IS_ASIDE: f32 = -0.4;
}

pub struct Corpus<'a> {
    pub request: &'a RankRequest,
    pub paths: Vec<PathParts<'a>>,
    pub history: History<'a>,
    /// Whether each file may be ranked: it is neither withheld nor changed.
    is_candidate: Vec<bool>,
    /// BM25's discount for each file's length.
    length_norms: Vec<f32>,
    name_ids: BTreeMap<&'a str, u32>,
}

/// Words to look for, each with its weight.
pub type Query<'a> = Vec<(&'a Word, f32)>;

/// Where in a file a name must be to count.
#[derive(Clone, Copy)]
pub enum NamePlace {
    Anywhere,
    Definition,
    Import,
}

/// Where in a file, or in its path, a word must be to count.
#[derive(Clone, Copy)]
pub enum WordPlace {
    Anywhere,
    Definition,
    FileName,
    FolderName,
}

impl NamePlace {
    fn files(self, name: &Name) -> &[u32] {
        match self {
            Self::Anywhere => &name.used_in,
            Self::Definition => &name.defined_in,
            Self::Import => &name.imported_in,
        }
    }
}

impl WordPlace {
    fn files(self, word: &Word) -> &[u32] {
        match self {
            Self::Anywhere => &word.used_in,
            Self::Definition => &word.defined_in,
            Self::FileName => &word.in_file_name,
            Self::FolderName => &word.in_folder_name,
        }
    }
}

impl<'a> Corpus<'a> {
    pub fn new(request: &'a RankRequest) -> Self {
        let paths = PathParts::of_all(&request.files.paths);
        let mut is_candidate: Vec<bool> =
            request.files.kinds.iter().map(|kind| *kind != FileKind::Withheld).collect();
        for &file in &request.changed_files {
            is_candidate[file as usize] = false;
        }
        let mut name_ids = BTreeMap::new();
        for (id, name) in (0..).zip(&request.names) {
            name_ids.insert(name.text.as_str(), id);
        }
        Self {
            request,
            history: History::new(request, paths.len()),
            paths,
            is_candidate,
            length_norms: length_norms(request),
            name_ids,
        }
    }

    pub fn candidates(&self) -> impl Iterator<Item = usize> {
        (0..self.paths.len()).filter(|&file| self.is_candidate[file])
    }

    pub fn is_candidate(&self, file: usize) -> bool {
        self.is_candidate[file]
    }

    pub fn kind(&self, file: usize) -> FileKind {
        self.request.files.kinds[file]
    }

    /// Whether a person on this project wrote the file.
    pub fn is_authored(&self, file: usize) -> bool {
        self.kind(file) != FileKind::Generated && self.paths[file].area != Area::Borrowed
    }

    /// Adds the features that hold of a file whatever the seed.
    pub fn add_features(&self, file: usize, features: &mut Features) {
        let path = &self.paths[file];
        let stem = path.name.split('.').next().unwrap_or_default();
        features.add_flag("is_code", self.kind(file) == FileKind::Code);
        features.add_flag("is_prose", self.kind(file) == FileKind::Prose);
        features.add_flag("is_test", path.is_test());
        features.add_flag("is_named_as_test", path.named_as_test);
        features.add_flag("is_aside", path.area == Area::Aside);
        features.add_flag("is_header", matches!(path.extension, ".h" | ".hpp" | ".hh" | ".pyi"));
        features.add_flag("stands_for_folder", path.module != stem);
        features.add("log_name_count", self.padded_name_count(file).ln());
        features.add("log_word_count", (self.request.files.word_counts[file] as f32).ln_1p());

        let history = &self.history;
        features.add("short_term_activity", history.short_term_activity[file]);
        features.add("mid_term_activity", history.mid_term_activity[file]);
        features.add("long_term_activity", history.long_term_activity[file]);
        features.add("shared_activity", history.shared_activity[file]);
        features.add("recency", history.recency[file]);
        features.add("history_depth", (history.commit_count() as f32 / DEEP_HISTORY).min(1.0));
    }

    /// A file's first-stage score before any seed: busy code is likelier than quiet data.
    pub fn prior(&self, file: usize) -> f32 {
        prior::SHARED_ACTIVITY * self.history.shared_activity[file]
            + prior::RECENCY * self.history.recency[file]
            + prior::IS_CODE * indicator(self.kind(file) == FileKind::Code)
            + prior::IS_ASIDE * indicator(self.paths[file].area == Area::Aside)
    }

    pub fn zeros(&self) -> Scores {
        Scores::zeros(self.paths.len())
    }

    /// Scales the scores so that the best candidate among the project's own code has 1.
    pub fn normalized(&self, scores: Scores) -> Scores {
        scores.normalized(|file| {
            self.is_candidate[file] && self.kind(file) == FileKind::Code && self.is_authored(file)
        })
    }

    pub fn name(&self, id: u32) -> &'a Name {
        &self.request.names[id as usize]
    }

    pub fn name_id(&self, text: &str) -> Option<u32> {
        self.name_ids.get(text).copied()
    }

    pub fn padded_name_count(&self, file: usize) -> f32 {
        self.request.files.name_counts[file] as f32 + NAME_COUNT_PADDING
    }

    /// Inverse document frequency, from 0 for something in every file to 1 for something in one.
    pub fn rarity(&self, files: &[u32]) -> f32 {
        let all = self.paths.len() as f32 + 1.0;
        (all / files.len().max(1) as f32).ln() / all.ln()
    }

    /// For each file, the rarity of the rarest of `names` that it has in `place`.
    pub fn rarest_name(&self, names: &[u32], place: NamePlace) -> Scores {
        let mut scores = self.zeros();
        for &id in names {
            let files = place.files(self.name(id));
            scores.raise(files, self.rarity(files));
        }
        scores
    }

    /// For each file, the sum of the rarities of the `names` that it has in `place`. They are
    /// cubed, so that one rare name outweighs many common ones.
    pub fn shared_names(&self, names: &[u32], place: NamePlace) -> Scores {
        let mut scores = self.zeros();
        for &id in names {
            let name = self.name(id);
            let files = place.files(name);
            if !files.is_empty() {
                scores.add(files, self.rarity(&name.used_in).powi(3));
            }
        }
        scores
    }

    /// The names that each file shares anywhere, with a mild discount for large files, normalized.
    pub fn name_overlap(&self, names: &[u32]) -> Scores {
        let shared = self.shared_names(names, NamePlace::Anywhere);
        let discounted =
            shared.map_with_id(|file, sum| sum / self.padded_name_count(file).sqrt().sqrt());
        self.normalized(discounted)
    }

    /// The distinct words of groups of names, each group with a weight. Repeats count less and less.
    pub fn query(&self, groups: &[(&[u32], f32)]) -> Query<'a> {
        let mut weights = BTreeMap::<u32, f32>::new();
        for &(names, weight) in groups {
            for &name in names {
                for &word in &self.name(name).words {
                    *weights.entry(word).or_default() += weight;
                }
            }
        }
        let mut query = Query::new();
        for (word, weight) in weights {
            query.push((&self.request.words[word as usize], weight.min(weight.sqrt())));
        }
        query
    }

    /// The query, with each word weighted by how well finding it in `place` has predicted changes.
    pub fn weighted_by_precision(&self, query: &Query<'a>, place: WordPlace) -> Query<'a> {
        let mut weighted = Query::new();
        for &(word, weight) in query {
            let precision = self.history.precision(word, place.files(word));
            weighted.push((word, weight * precision.powi(2)));
        }
        weighted
    }

    /// How much of the query is inside one run-together name, as "proxy" is in `reverseproxy`,
    /// or is shortened to it, as "authentication" is to `auth`.
    pub fn substring_match(&self, query: &Query, name: &str) -> f32 {
        let mut total: f32 = 0.0;
        for &(word, weight) in query.iter().take(MOST_SUBSTRING_WORDS) {
            let is_shortened = name.len() >= SHORTEST_FILE_NAME && word.text.starts_with(name);
            if is_shortened || spells(name, &word.text) {
                total += weight * self.specificity(word);
            }
        }
        total.min(HIGHEST_SUBSTRING_MATCH)
    }

    /// Okapi BM25 of the query against the files' contents, normalized.
    pub fn bm25(&self, query: &Query) -> Scores {
        let mut scores = self.zeros();
        let file_count = self.paths.len() as f32;
        for &(word, weight) in query {
            let found = word.used_in.len() as f32;
            let weight = weight * ((file_count - found + 0.5) / (found + 0.5)).ln_1p();
            for (&file, &count) in word.used_in.iter().zip(&word.counts) {
                let (file, count) = (file as usize, f32::from(count));
                scores[file] += weight * count / (count + self.length_norms[file]);
            }
        }
        self.normalized(scores)
    }

    /// Rewards a file for repeating the words, long after BM25 has stopped counting. Normalized.
    pub fn term_frequency(&self, query: &Query) -> Scores {
        let mut scores = self.zeros();
        for &(word, weight) in query {
            let weight = weight * self.rarity(&word.used_in);
            for (&file, &count) in word.used_in.iter().zip(&word.counts) {
                scores[file as usize] += weight * f32::from(count).sqrt();
            }
        }
        self.normalized(scores)
    }

    /// For each file, the sum of the weighted rarities of the words that it has in `place`.
    pub fn shared_words(&self, query: &Query, place: WordPlace) -> Scores {
        let mut scores = self.zeros();
        for &(word, weight) in query {
            let files = place.files(word);
            scores.add(files, weight * self.specificity(word) * self.rarity(files));
        }
        scores
    }

    /// For each file, the share of its name's letters that the query's words spell.
    pub fn file_name_coverage(&self, query: &Query) -> Scores {
        let mut letters = self.zeros();
        for (word, _) in query {
            // One more letter stands for a separator, or for the ending that a stem has lost.
            letters.add(&word.in_file_name, word.text.len() as f32 + 1.0);
        }
        letters.map_with_id(|file, letters| {
            let length = self.paths[file].subject.len().max(SHORTEST_FILE_NAME);
            (letters / length as f32).min(1.0)
        })
    }

    /// A clue for each of `names` that the file has, worth `weight` times its rarity.
    pub fn name_clues(&self, file: usize, names: &[u32], weight: f32) -> Vec<Clue> {
        let mut clues = Vec::new();
        for &id in names {
            let name = self.name(id);
            // A plain word that no file defines is a keyword, a built-in or a local variable.
            let is_plain = name.text.bytes().all(|byte| byte.is_ascii_lowercase());
            let is_module = !name.imported_in.is_empty() && self.is_module(&name.text);
            let says_nothing = (is_plain && name.defined_in.is_empty() && !is_module)
                || CAPITALISED_KEYWORDS.contains(&name.text.as_str());
            if says_nothing || !ids::contains(&name.used_in, file as u32) {
                continue;
            }
            let certainty = match name.defined_in.len() {
                0 => CLUE_WEIGHT_OF_UNDEFINED_NAME,
                // Two may be a declaration and its definition. More are unrelated, like `__repr__`.
                definitions => (2.0 / definitions as f32).min(1.0),
            };
            let weight = weight * self.rarity(&name.used_in) * certainty;
            clues.push(Clue { text: name.text.clone(), is_word: false, weight });
        }
        clues
    }

    /// Whether a changed file goes by this name.
    fn is_module(&self, name: &str) -> bool {
        self.request.changes.iter().any(|change| self.paths[change.file as usize].module == name)
    }

    fn specificity(&self, word: &Word) -> f32 {
        LEAST_SPECIFICITY + self.rarity(&word.used_in)
    }
}

/// The part of BM25's denominator that depends on a file's length beside the mean of the code.
fn length_norms(request: &RankRequest) -> Vec<f32> {
    let files = &request.files;
    let mut code_files = 1.0;
    let mut code_words = WORDS_OF_PRIOR_FILE;
    for (kind, &words) in files.kinds.iter().zip(&files.word_counts) {
        if *kind == FileKind::Code {
            code_files += 1.0;
            code_words += words as f32;
        }
    }
    let norm =
        |&words: &u32| BM25_K1 * (1.0 - BM25_B + BM25_B * words as f32 * code_files / code_words);
    files.word_counts.iter().map(norm).collect()
}
