//! How a task's text points at files: through their words, their paths and past commit subjects.

use super::cause::suspects;
use super::corpus::Corpus;
use super::model::{Features, Model};
use super::scores::{Scored, Scores};
use super::{Seed, ids, indicator};
use crate::impact::paths;
use crate::wit::impact::{Clue, Task, Tie};

mod signals;
mod terms;

use signals::Signals;
use terms::Terms;
pub use terms::is_noise;

/// The first stage's weight for each signal. It has only to get the right files into the shortlist.
mod first_stage {
    pub const WORDS: f32 = 0.8;
    pub const PRECISE_WORDS: f32 = 1.4;
    pub const PRECISE_TITLE: f32 = 0.7;
    pub const PAIRS: f32 = 1.0;
    pub const PRECISE_WORDS_IN_DEFINITIONS: f32 = 0.4;
    pub const WORDS_IN_FILE_NAME: f32 = 0.9;
    pub const WORDS_COVER_FILE_NAME: f32 = 0.6;
    pub const WORDS_IN_FOLDER_NAME: f32 = 0.7;
    pub const SCOPE_IN_FOLDER_NAME: f32 = 1.3;
    pub const WORDS_IN_SUBJECTS: f32 = 1.2;
    pub const SCOPE_IN_SUBJECTS: f32 = 1.0;
    pub const COMMIT_VOTES: f32 = 0.6;
    pub const SIMILAR_COMMIT: f32 = 0.8;
    pub const IDENTIFIERS_OVERLAP: f32 = 1.0;
    pub const IDENTIFIERS_DEFINED: f32 = 0.5;
    pub const TITLE_NAMES_RAREST: f32 = 0.8;
    pub const FILE_NAME_GIVEN: f32 = 1.8;
    pub const PATH_GIVEN: f32 = 4.0;
}

/// Bounds on two features, so that a task that holds a pasted log is no extreme to the model.
const HIGHEST_LOG_WORDS: f32 = 5.0;
const HIGHEST_LOG_IDENTIFIERS: f32 = 3.0;
/// A word that is in more paths than this allows, such as the project's name, is no reason.
const LEAST_RARITY_OF_PATH_WORD: f32 = 0.25;
/// As a clue, a name written as code counts this much beside a word.
const IDENTIFIER_CLUE_WEIGHT: f32 = 1.5;

/// Whether a task is an instruction, whose every word was chosen, rather than a report.
pub fn is_brief(task: &Task) -> bool {
    const MOST_NAMES: usize = 30;
    task.description_names.len() <= MOST_NAMES
}

pub struct TaskSeed<'a> {
    corpus: &'a Corpus<'a>,
    task: &'a Task,
    terms: Terms<'a>,
    signals: Signals,
}

impl<'a> TaskSeed<'a> {
    pub fn new(corpus: &'a Corpus<'a>, task: &'a Task) -> Self {
        let terms = Terms::new(corpus, task);
        let signals = Signals::new(corpus, &terms);
        Self { corpus, task, terms, signals }
    }

    /// Whether the task is a short one about tests or docs, which source need not come before.
    pub fn is_about_other_files(&self) -> bool {
        (self.terms.is_about_tests || self.terms.is_about_docs) && is_brief(self.task)
    }

    fn gives_file_name(&self, file: usize) -> bool {
        let path = &self.corpus.paths[file];
        // The first test only saves time: it rules out most files.
        self.signals.words_in_file_name[file] > 0.0
            && !path.extension.is_empty()
            && self.terms.file_names.contains(path.name)
    }

    fn gives_path(&self, file: usize) -> bool {
        let path = self.corpus.paths[file].path;
        self.gives_file_name(file)
            && (self.task.title.contains(path) || self.task.description.contains(path))
    }

    /// The folders and the module name of a file that have an uncommon word of the task.
    fn path_steps_with_words(&self, file: usize) -> Vec<String> {
        let is_rare_and_here = |files: &[u32]| {
            ids::contains(files, file as u32)
                && self.corpus.rarity(files) > LEAST_RARITY_OF_PATH_WORD
        };
        let mut stems = Vec::new();
        for (word, _) in &self.terms.words {
            if is_rare_and_here(&word.in_file_name) || is_rare_and_here(&word.in_folder_name) {
                // The stem of "queries" is "query", which that word does not contain.
                stems.push(word.text.trim_end_matches('y'));
            }
        }

        let path = &self.corpus.paths[file];
        let folders = path.folder.split('/').filter(|folder| *folder != path.module);
        let mut steps = Vec::new();
        for step in folders.chain([path.module]) {
            let lowercase = step.to_lowercase();
            if stems.iter().any(|stem| lowercase.contains(stem)) {
                steps.push(step.to_owned());
            }
        }
        steps
    }
}

impl Seed for TaskSeed<'_> {
    fn model(&self) -> Model {
        Model::TASK
    }

    fn source(&self) -> Option<usize> {
        None
    }

    fn also_listed(&self, related: &[Scored]) -> Vec<usize> {
        suspects::to_consider(self.corpus, self.task, related)
    }

    fn first_stage_score(&self, file: usize) -> f32 {
        use first_stage::*;
        let signals = &self.signals;
        WORDS * signals.words_bm25[file]
            + PRECISE_WORDS * signals.precise_words_bm25[file]
            + PRECISE_TITLE * signals.precise_title_frequency[file]
            + PAIRS * signals.pairs_bm25[file]
            + PRECISE_WORDS_IN_DEFINITIONS * signals.precise_words_in_definitions[file]
            + WORDS_IN_FILE_NAME * signals.words_in_file_name[file]
            + WORDS_COVER_FILE_NAME * signals.words_cover_file_name[file]
            + WORDS_IN_FOLDER_NAME * signals.words_in_folder_name[file]
            + SCOPE_IN_FOLDER_NAME * signals.scope_in_folder_name[file]
            + WORDS_IN_SUBJECTS * signals.words_in_subjects[file]
            + SCOPE_IN_SUBJECTS * signals.scope_in_subjects[file]
            + COMMIT_VOTES * signals.similar_commits.votes[file]
            + SIMILAR_COMMIT * signals.similar_commits.best_similarity[file]
            + IDENTIFIERS_OVERLAP * signals.identifiers_overlap[file]
            + IDENTIFIERS_DEFINED * signals.identifiers_defined[file]
            + TITLE_NAMES_RAREST * signals.title_names_rarest[file]
            + FILE_NAME_GIVEN * indicator(self.gives_file_name(file))
            + PATH_GIVEN * indicator(self.gives_path(file))
            + self.corpus.prior(file)
    }

    fn is_related(&self, file: usize) -> bool {
        let signals = &self.signals;
        let links = [
            &signals.words_bm25,
            &signals.words_in_file_name,
            &signals.words_in_folder_name,
            &signals.words_in_subjects,
        ];
        links.iter().any(|scores| scores[file] > 0.0)
    }

    fn add_features(&self, file: usize, features: &mut Features) {
        self.signals.add_features(file, features);

        let (corpus, terms) = (self.corpus, &self.terms);
        let path = &corpus.paths[file];
        let (_, folder_name) = paths::split(path.folder);
        features.add_flag("file_name_given", self.gives_file_name(file));
        features.add_flag("file_is_named_after_a_name", corpus.name_id(path.subject).is_some());
        features.add("title_inside_file_name", corpus.substring_match(&terms.title, path.subject));
        features.add("words_inside_file_name", corpus.substring_match(&terms.words, path.subject));
        features.add("title_inside_folder_name", corpus.substring_match(&terms.title, folder_name));
        features.add_flag("task_is_about_tests", terms.is_about_tests);
        features.add_flag("is_test_in_task_about_tests", terms.is_about_tests && path.is_test());
        features.add_flag("task_is_about_docs", terms.is_about_docs);

        let log_words = (terms.words.len() as f32).ln_1p();
        let log_identifiers = (terms.identifiers.len() as f32).ln_1p();
        features.add("log_task_words", log_words.min(HIGHEST_LOG_WORDS));
        features.add("log_task_identifiers", log_identifiers.min(HIGHEST_LOG_IDENTIFIERS));
    }

    fn ties(&self, file: usize) -> Vec<Tie> {
        let mut ties = Vec::new();
        let steps = self.path_steps_with_words(file);
        if !steps.is_empty() {
            ties.push(Tie::PathWords(steps));
        }
        let similar_commits = self.signals.similar_commits.counts[file] as u32;
        if similar_commits > 0 {
            ties.push(Tie::SimilarCommits(similar_commits));
        }
        ties
    }

    fn clues(&self, file: usize) -> Vec<Clue> {
        let mut clues = Vec::new();
        for &(word, weight) in &self.terms.precise_words {
            if ids::contains(&word.used_in, file as u32) {
                let weight = weight * self.corpus.rarity(&word.used_in);
                clues.push(Clue { text: word.text.clone(), is_word: true, weight });
            }
        }
        clues.extend(self.corpus.name_clues(file, &self.terms.identifiers, IDENTIFIER_CLUE_WEIGHT));
        clues
    }

    fn baseline(&self) -> &Scores {
        &self.signals.words_bm25
    }
}
