//! How one changed file, the source, points at others: through names, words, history and paths.

use super::corpus::{Corpus, Query};
use super::history::{CoChange, SimilarCommits};
use super::model::{Features, Model};
use super::scores::Scores;
use super::{Seed, ids, indicator};
use crate::impact::paths::PathParts;
use crate::wit::impact::{Change, Clue, Tie};

mod names;
mod signals;

use names::{Names, module_names};
use signals::{NameSignals, WordSignals};

/// What a word counts in the change's query. An introduced name is also a changed one.
mod query_weight {
    pub const CHANGED: f32 = 0.5;
    pub const INTRODUCED: f32 = 0.5;
    pub const ENCLOSING: f32 = 1.0;
}

/// The first stage's weight for each signal. It has only to get the right files into the shortlist.
mod first_stage {
    pub const CO_CHANGE: f32 = 3.2;
    pub const FOLDER_CO_CHANGE: f32 = 1.0;
    pub const SIMILAR_COMMIT: f32 = 1.0;
    pub const CHANGED_NAMES_OVERLAP: f32 = 0.5;
    pub const CHANGED_NAMES_RAREST: f32 = 2.0;
    pub const CONTEXT_NAMES_OVERLAP: f32 = 1.1;
    pub const USES_DROPPED: f32 = 1.2;
    pub const USES_CHANGED_DEFINITION: f32 = 0.6;
    pub const CHANGED_WORDS: f32 = 1.4;
    pub const UNKNOWN_WORDS: f32 = 0.7;
    pub const USES_SOURCE_DEFINITIONS: f32 = 0.6;
    pub const MENTIONS_MODULE: f32 = 0.4;
    pub const CHANGED_WORDS_IN_FILE_NAME: f32 = 0.5;
    pub const PATH_WORDS_IN_FILE_NAME: f32 = 0.5;
    pub const PATH_WORDS_IN_FOLDER_NAME: f32 = 0.3;
    pub const COUNTERPART: f32 = 1.2;
    pub const SAME_FOLDER: f32 = 0.3;
    pub const NAMED_AS_TEST: f32 = 0.7;
}

/// How well each kind of shared name explains a file to a reader. These do not affect the order.
mod clue_weight {
    pub const REDEFINED: f32 = 3.5;
    pub const ENCLOSING: f32 = 3.0;
    pub const CHANGED: f32 = 1.0;
    pub const IMPORTED_MODULE: f32 = 0.8;
    pub const OUTER: f32 = 0.6;
    pub const DEFINED_IN_SOURCE: f32 = 0.4;
    pub const CONTEXT: f32 = 0.3;
}

pub struct ChangeSeed<'a> {
    corpus: &'a Corpus<'a>,
    change: &'a Change,
    /// The source's path now, then any path that it had before a rename.
    paths: Vec<PathParts<'a>>,
    names: Names,
    /// The words of the changed names, and of the definitions that they are in.
    words: Query<'a>,
    name_signals: NameSignals,
    word_signals: WordSignals,
    co_change: CoChange,
    /// Co-change with the other files of the source's folder.
    folder_co_change: Scores,
    similar_commits: SimilarCommits,
    subjects_bm25: Scores,
}

impl<'a> ChangeSeed<'a> {
    pub fn new(corpus: &'a Corpus<'a>, change: &'a Change) -> Self {
        let source = change.file as usize;
        let mut paths = vec![PathParts::of(corpus.paths[source].path)];
        if let Some(old_path) = &change.old_path {
            paths.push(PathParts::of(old_path));
        }
        let names = Names::new(corpus, change, &paths);
        let words = corpus.query(&[
            (&names.changed, query_weight::CHANGED),
            (&names.introduced, query_weight::INTRODUCED),
            (&change.enclosing, query_weight::ENCLOSING),
        ]);

        let mut is_sibling: Vec<bool> =
            corpus.paths.iter().map(|path| path.folder == paths[0].folder).collect();
        is_sibling[source] = false;
        Self {
            name_signals: NameSignals::new(corpus, change, &names),
            word_signals: WordSignals::new(corpus, change, &names, &words),
            co_change: corpus.history.co_change(|file| file == source),
            folder_co_change: corpus.history.co_change(|file| is_sibling[file]).long_term,
            similar_commits: corpus.history.similar_commits(&words),
            subjects_bm25: corpus.history.subjects_bm25(&words),
            corpus,
            change,
            paths,
            names,
            words,
        }
    }

    fn source_path(&self) -> &PathParts<'a> {
        &self.paths[0]
    }

    /// The source's path, old or new, that the file is named after, as a test or a header is.
    fn counterpart(&self, file: usize) -> Option<&PathParts<'a>> {
        self.paths.iter().find(|path| path.shares_subject(&self.corpus.paths[file]))
    }

    fn is_in_same_folder(&self, file: usize) -> bool {
        self.source_path().folder == self.corpus.paths[file].folder
    }

    /// Whether the source has the file's module name on an import, a changed line, or anywhere.
    fn add_module_features(&self, file: usize, features: &mut Features) {
        let module: Option<Vec<u32>> =
            module_names(self.corpus, &self.corpus.paths[file]).collect();
        let is_among = |names: &[u32]| match &module {
            Some(parts) => parts.iter().all(|&part| ids::contains(names, part)),
            None => false,
        };
        features.add_flag("module_imported_by_source", is_among(&self.names.imports));
        features.add_flag("module_on_changed_line", is_among(&self.names.changed));
        features.add_flag("module_mentioned_by_source", is_among(&self.names.mentions));
    }

    fn add_path_features(&self, file: usize, features: &mut Features) {
        let (source, path) = (self.source_path(), &self.corpus.paths[file]);
        let is_counterpart = self.counterpart(file).is_some();
        let is_sibling = self.is_in_same_folder(file);
        let words_inside_name = self.corpus.substring_match(&self.words, path.subject);
        features.add_flag("is_counterpart", is_counterpart);
        features.add_flag("has_similar_name", source.overlaps_subject(path));
        features.add("changed_words_inside_file_name", words_inside_name);
        features.add_flag("is_test_counterpart", is_counterpart && path.is_test());
        features.add_flag("is_sibling_counterpart", is_counterpart && is_sibling);
        features.add_flag("is_sibling", is_sibling);
        features.add("folder_closeness", source.closeness(path));
        features.add_flag("same_language", source.shares_language(path));
        features.add_flag("same_area", source.area == path.area);
    }

    /// These are the same for every file. They tell the model which other features to rely on.
    fn add_change_features(&self, features: &mut Features) {
        let log_count = |count: usize| (count as f32).ln_1p();
        features.add("log_source_commits", log_count(self.co_change.source_commits as usize));
        features.add("log_added_lines", log_count(self.change.added.len()));
        features.add("log_removed_lines", log_count(self.change.removed.len()));
        features.add("log_unknown_names", log_count(self.names.unknown.len()));
        features.add_flag("change_uses_undefined_names", !self.names.beside_unknown.is_empty());
        features.add_flag("change_redefines_names", !self.names.redefined.is_empty());
        features.add_flag("change_drops_names", !self.names.dropped.is_empty());
    }
}

impl Seed for ChangeSeed<'_> {
    fn model(&self) -> Model {
        Model::CHANGE
    }

    fn source(&self) -> Option<usize> {
        Some(self.change.file as usize)
    }

    fn first_stage_score(&self, file: usize) -> f32 {
        use first_stage::*;
        let (names, words) = (&self.name_signals, &self.word_signals);
        CO_CHANGE * self.co_change.long_term[file]
            + FOLDER_CO_CHANGE * self.folder_co_change[file]
            + SIMILAR_COMMIT * self.similar_commits.best_similarity[file]
            + CHANGED_NAMES_OVERLAP * names.changed_overlap[file]
            + CHANGED_NAMES_RAREST * names.changed_rarest[file]
            + CONTEXT_NAMES_OVERLAP * names.context_overlap[file]
            + USES_DROPPED * names.uses_dropped[file]
            + USES_CHANGED_DEFINITION * names.uses_enclosing[file].max(names.uses_redefined[file])
            + CHANGED_WORDS * words.changed_bm25[file]
            + UNKNOWN_WORDS * words.unknown_bm25[file]
            + USES_SOURCE_DEFINITIONS * names.uses_source_definitions[file]
            + MENTIONS_MODULE * names.mentions_module[file]
            + CHANGED_WORDS_IN_FILE_NAME * words.changed_in_file_name[file]
            + PATH_WORDS_IN_FILE_NAME * words.path_in_file_name[file]
            + PATH_WORDS_IN_FOLDER_NAME * words.path_in_folder_name[file]
            + COUNTERPART * indicator(self.counterpart(file).is_some())
            + SAME_FOLDER * indicator(self.is_in_same_folder(file))
            + NAMED_AS_TEST * indicator(self.corpus.paths[file].named_as_test)
            + self.corpus.prior(file)
    }

    fn is_related(&self, file: usize) -> bool {
        let names = &self.name_signals;
        let links = [
            &self.co_change.counts,
            &names.changed_rarest,
            &names.context_overlap,
            &names.uses_source_definitions,
            &names.uses_enclosing,
            &names.mentions_module,
        ];
        if links.iter().any(|scores| scores[file] > 0.0) || self.counterpart(file).is_some() {
            return true;
        }
        self.is_in_same_folder(file) && self.source_path().shares_language(&self.corpus.paths[file])
    }

    fn add_features(&self, file: usize, features: &mut Features) {
        let similar = &self.similar_commits;
        features.add("long_term_co_change", self.co_change.long_term[file]);
        features.add("short_term_co_change", self.co_change.short_term[file]);
        features.add("folder_co_change", self.folder_co_change[file]);
        features.add("best_commit_similarity", similar.best_similarity[file]);
        features.add("recent_commit_similarity", similar.recent_similarity[file]);
        features.add("recent_commit_votes", similar.recent_votes[file]);

        self.name_signals.add_features(file, features);
        self.word_signals.add_features(file, features);

        let shared_commits = self.co_change.counts[file];
        let own_commits = self.corpus.history.commit_counts[file];
        features.add("log_shared_commits", shared_commits.ln_1p());
        features.add("shared_part_of_own_commits", (shared_commits / (own_commits + 1.0)).sqrt());
        features.add("log_subjects_bm25", self.subjects_bm25[file].ln_1p());

        self.add_module_features(file, features);
        self.add_path_features(file, features);
        self.add_change_features(features);
    }

    fn ties(&self, file: usize) -> Vec<Tie> {
        let mut ties = Vec::new();
        if let Some(source) = self.counterpart(file) {
            ties.push(Tie::Counterpart(source.path.into()));
        }
        let shared_commits = self.co_change.counts[file] as u32;
        if shared_commits > 0 {
            ties.push(Tie::ChangedTogether((shared_commits, self.co_change.source_commits)));
        }
        if self.is_in_same_folder(file) {
            ties.push(Tie::SameFolder);
        }
        ties
    }

    fn clues(&self, file: usize) -> Vec<Clue> {
        let (change, names) = (self.change, &self.names);
        let mut imported_module = names.module.clone();
        imported_module.retain(|&id| ids::contains(&self.corpus.name(id).imported_in, file as u32));

        let mut clues = Vec::new();
        for (group, weight) in [
            (&names.redefined, clue_weight::REDEFINED),
            (&change.enclosing, clue_weight::ENCLOSING),
            (&names.changed, clue_weight::CHANGED),
            (&imported_module, clue_weight::IMPORTED_MODULE),
            (&change.outer, clue_weight::OUTER),
            (&change.defines, clue_weight::DEFINED_IN_SOURCE),
            (&change.context, clue_weight::CONTEXT),
        ] {
            clues.extend(self.corpus.name_clues(file, group, weight));
        }
        // The sort is stable, so a name in several groups keeps its highest weight.
        clues.sort_by(|a, b| a.text.cmp(&b.text));
        clues.dedup_by(|later, first| later.text == first.text);
        clues
    }

    fn baseline(&self) -> &Scores {
        &self.co_change.counts
    }
}
