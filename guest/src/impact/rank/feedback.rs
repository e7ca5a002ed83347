//! Pseudo-relevance feedback: the top files of the first stage are taken to be right, and lift
//! their tests, their headers and the files that usually change with them.

use super::corpus::Corpus;
use super::indicator;
use super::model::Features;
use super::scores::{Scored, Scores, softmax};
use crate::wit::impact::Tie;

pub const TOP_FILES: usize = 5;

/// What each kind of link to a top file adds to a first-stage score.
const CO_CHANGE_BOOST: f32 = 1.0;
const COUNTERPART_BOOST: f32 = 3.0;

pub struct Feedback {
    top_files: Vec<TopFile>,
    /// How often each file changed with the top files, weighted by their probabilities.
    co_change: Scores,
    /// How far each file is named after the top files, weighted in the same way.
    counterpart: Scores,
}

struct TopFile {
    file: usize,
    probability: f32,
    co_change: Scores,
}

impl Feedback {
    pub fn new(corpus: &Corpus, top: &[Scored]) -> Self {
        let mut feedback =
            Self { top_files: Vec::new(), co_change: corpus.zeros(), counterpart: corpus.zeros() };
        let probabilities = softmax(top.iter().map(|scored| scored.score).collect());
        for (scored, probability) in top.iter().zip(probabilities) {
            feedback.add_top_file(corpus, scored.id, probability);
        }
        feedback
    }

    fn add_top_file(&mut self, corpus: &Corpus, top_file: usize, probability: f32) {
        let mut co_change = corpus.history.co_change(|file| file == top_file).long_term;
        co_change[top_file] = 0.0;
        for Scored { id: file, score } in co_change.positive() {
            self.co_change[file] += probability * score;
        }

        let top_path = &corpus.paths[top_file];
        for (file, path) in corpus.paths.iter().enumerate() {
            if path.shares_subject(top_path) && file != top_file {
                // Half for the name, and up to half for lying in a nearby folder.
                self.counterpart[file] += probability * (0.5 + 0.5 * path.closeness(top_path));
            }
        }
        self.top_files.push(TopFile { file: top_file, probability, co_change });
    }

    /// What the top files add to a file's first-stage score.
    pub fn boost(&self, file: usize) -> f32 {
        CO_CHANGE_BOOST * self.co_change[file] + COUNTERPART_BOOST * self.counterpart[file]
    }

    pub fn add_features(&self, corpus: &Corpus, file: usize, features: &mut Features) {
        let path = &corpus.paths[file];
        let mut own_probability = 0.0;
        let mut closeness = 0.0;
        let mut same_language = 0.0;
        for top in &self.top_files {
            if top.file == file {
                own_probability = top.probability;
            } else {
                let top_path = &corpus.paths[top.file];
                closeness += top.probability * path.closeness(top_path);
                same_language += top.probability * indicator(path.shares_language(top_path));
            }
        }
        features.add("co_change_with_top_files", self.co_change[file]);
        features.add("counterpart_of_top_files", self.counterpart[file]);
        features.add("folder_closeness_to_top_files", closeness);
        features.add("same_language_as_top_files", same_language);
        features.add("probability_as_top_file", own_probability);
    }

    /// The file's strongest link to a top file, for its reason.
    pub fn tie(&self, corpus: &Corpus, file: usize) -> Option<Tie> {
        for top in &self.top_files {
            let top_path = &corpus.paths[top.file];
            if top.file != file && top_path.shares_subject(&corpus.paths[file]) {
                return Some(Tie::Counterpart(top_path.path.into()));
            }
        }
        let top = self.top_files.iter().find(|top| top.co_change[file] > 0.0)?;
        Some(Tie::ChangesWith(corpus.paths[top.file].path.into()))
    }
}
