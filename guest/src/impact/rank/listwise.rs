//! Listwise features: a file's place in the shortlist, and its links to the files above it.

use super::corpus::Corpus;
use super::model::Features;
use super::scores::{Scored, Scores, softmax};
use crate::impact::paths::PathParts;

/// Only this many files, the head of the shortlist, lend their probability to others.
const HEAD: usize = 30;
/// Flattens the first-stage scores, so that more than the first few files have a probability.
const TEMPERATURE: f32 = 1.5;

pub struct Listwise<'a> {
    corpus: &'a Corpus<'a>,
    /// Best first.
    shortlist: &'a [Scored],
    /// From the first-stage scores; 0 outside the head.
    probabilities: Scores,
    co_change_with_head: Scores,
}

impl<'a> Listwise<'a> {
    pub fn new(corpus: &'a Corpus<'a>, shortlist: &'a [Scored]) -> Self {
        let head = &shortlist[..shortlist.len().min(HEAD)];
        let flattened = head.iter().map(|scored| scored.score / TEMPERATURE).collect();
        let mut probabilities = corpus.zeros();
        for (scored, probability) in head.iter().zip(softmax(flattened)) {
            probabilities[scored.id] = probability;
        }
        let co_change_with_head = corpus.history.expected_co_change(&probabilities);
        Self { corpus, shortlist, probabilities, co_change_with_head }
    }

    /// Adds the features of the file at `place` in the shortlist, counted from 0.
    pub fn add_features(&self, place: usize, features: &mut Features) {
        let Scored { id: file, score } = self.shortlist[place];
        features.add("gap_to_best", score - self.shortlist[0].score);
        features.add("log_place", ((place + 1) as f32).ln());

        // Tests compete with tests and source with source, since most changes need some of each.
        let is_test = self.corpus.paths[file].is_test();
        let mut best_in_class = score;
        let mut place_in_class: f32 = 1.0;
        for above in &self.shortlist[..place] {
            if self.corpus.paths[above.id].is_test() == is_test {
                best_in_class = best_in_class.max(above.score);
                place_in_class += 1.0;
            }
        }
        features.add("gap_to_best_in_class", score - best_in_class);
        features.add("log_place_in_class", place_in_class.ln());

        features.add("first_stage_probability", self.probabilities[file].sqrt());
        features.add("co_change_with_head", self.co_change_with_head[file].sqrt());
        features.add("counterpart_in_head", self.support(file, |a, b| a.shares_subject(b)));
        features.add(
            "sibling_counterpart_in_head",
            self.support(file, |a, b| a.shares_subject(b) && a.folder == b.folder),
        );
        features.add("similar_name_in_head", self.support(file, |a, b| a.overlaps_subject(b)));
        features.add("sibling_in_head", self.support(file, |a, b| a.folder == b.folder));
    }

    /// The square root of the probability of the other files in the head that are linked to `file`.
    fn support(&self, file: usize, are_linked: fn(&PathParts, &PathParts) -> bool) -> f32 {
        let paths = &self.corpus.paths;
        let mut total: f32 = 0.0;
        for other in self.shortlist.iter().take(HEAD) {
            if other.id != file && are_linked(&paths[file], &paths[other.id]) {
                total += self.probabilities[other.id];
            }
        }
        total.sqrt()
    }
}
