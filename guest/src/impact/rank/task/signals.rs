//! The scores that a task gives every file. The first stage and the features both read them.

use super::terms::Terms;
use crate::impact::rank::corpus::{Corpus, NamePlace, Query, WordPlace};
use crate::impact::rank::history::SimilarCommits;
use crate::impact::rank::model::Features;
use crate::impact::rank::scores::Scores;

/// Each name says which of the task's [`Terms`] is looked for, and then where or how.
pub struct Signals {
    pub words_bm25: Scores,
    words_in_definitions: Scores,
    pub words_in_file_name: Scores,
    pub words_in_folder_name: Scores,
    pub words_cover_file_name: Scores,
    pub words_in_subjects: Scores,

    pub precise_words_bm25: Scores,
    pub precise_words_in_definitions: Scores,
    precise_words_in_file_name: Scores,
    precise_words_in_folder_name: Scores,
    pub precise_title_frequency: Scores,

    title_bm25: Scores,
    title_anywhere: Scores,
    title_frequency: Scores,
    title_in_definitions: Scores,
    title_in_file_name: Scores,
    title_in_folder_name: Scores,
    title_covers_file_name: Scores,
    pub title_names_rarest: Scores,
    title_names_defined: Scores,

    pub pairs_bm25: Scores,
    pairs_in_definitions: Scores,

    scope_in_file_name: Scores,
    pub scope_in_folder_name: Scores,
    pub scope_in_subjects: Scores,

    pub identifiers_overlap: Scores,
    identifiers_rarest: Scores,
    pub identifiers_defined: Scores,

    /// Its votes are normalized.
    pub similar_commits: SimilarCommits,
}

impl Signals {
    pub fn new<'a>(corpus: &Corpus<'a>, terms: &Terms<'a>) -> Self {
        use WordPlace::{Anywhere, Definition, FileName, FolderName};
        let Terms { words, precise_words, title, pairs, scope, title_names, identifiers, .. } =
            terms;

        // A file with many names defines some of any task's words.
        let in_definitions = |query: &Query| {
            let shared = corpus.shared_words(query, Definition);
            corpus.normalized(
                shared.map_with_id(|file, sum| sum / corpus.padded_name_count(file).ln()),
            )
        };
        // A word's precision is measured for the place where it is looked for.
        let precise_words_in = |place| {
            corpus.shared_words(&corpus.weighted_by_precision(words, place), place).map(f32::sqrt)
        };
        let precise_title = corpus.weighted_by_precision(title, Anywhere);
        let mut similar_commits = corpus.history.similar_commits(words);
        similar_commits.votes = corpus.normalized(similar_commits.votes);

        Self {
            words_bm25: corpus.bm25(words),
            words_in_definitions: in_definitions(words),
            words_in_file_name: corpus.normalized(corpus.shared_words(words, FileName)),
            words_in_folder_name: corpus.normalized(corpus.shared_words(words, FolderName)),
            words_cover_file_name: corpus.file_name_coverage(words),
            words_in_subjects: corpus.normalized(corpus.history.subjects_bm25(words)),

            precise_words_bm25: corpus.bm25(precise_words),
            precise_words_in_definitions: in_definitions(precise_words),
            precise_words_in_file_name: precise_words_in(FileName),
            precise_words_in_folder_name: precise_words_in(FolderName),
            precise_title_frequency: corpus.term_frequency(&precise_title),

            title_bm25: corpus.bm25(title),
            title_anywhere: corpus.normalized(corpus.shared_words(title, Anywhere)),
            title_frequency: corpus.term_frequency(title),
            title_in_definitions: in_definitions(title),
            title_in_file_name: corpus.shared_words(title, FileName),
            title_in_folder_name: corpus.shared_words(title, FolderName),
            title_covers_file_name: corpus.file_name_coverage(title),
            title_names_rarest: corpus.rarest_name(title_names, NamePlace::Anywhere),
            title_names_defined: corpus
                .shared_names(title_names, NamePlace::Definition)
                .map(f32::cbrt),

            pairs_bm25: corpus.bm25(pairs),
            pairs_in_definitions: corpus.shared_words(pairs, Definition).map(f32::sqrt),

            scope_in_file_name: corpus.shared_words(scope, FileName),
            scope_in_folder_name: corpus.shared_words(scope, FolderName),
            scope_in_subjects: corpus.normalized(corpus.history.subjects_bm25(scope)),

            identifiers_overlap: corpus.name_overlap(identifiers),
            identifiers_rarest: corpus.rarest_name(identifiers, NamePlace::Anywhere),
            identifiers_defined: corpus.rarest_name(identifiers, NamePlace::Definition),

            similar_commits,
        }
    }

    pub fn add_features(&self, file: usize, features: &mut Features) {
        let similar = &self.similar_commits;
        features.add("words_bm25", self.words_bm25[file]);
        features.add("title_bm25", self.title_bm25[file]);
        features.add("precise_words_bm25", self.precise_words_bm25[file]);
        features.add("precise_title_frequency", self.precise_title_frequency[file]);
        features.add("precise_words_in_definitions", self.precise_words_in_definitions[file]);
        features.add("precise_words_in_file_name", self.precise_words_in_file_name[file]);
        features.add("precise_words_in_folder_name", self.precise_words_in_folder_name[file]);
        features.add("recent_commit_similarity", similar.recent_similarity[file]);
        features.add("pairs_bm25", self.pairs_bm25[file]);
        features.add("pairs_in_definitions", self.pairs_in_definitions[file]);
        features.add("title_anywhere", self.title_anywhere[file]);
        features.add("title_frequency", self.title_frequency[file]);
        features.add("words_in_definitions", self.words_in_definitions[file]);
        features.add("title_in_definitions", self.title_in_definitions[file]);
        features.add("title_in_file_name", self.title_in_file_name[file]);
        features.add("title_in_folder_name", self.title_in_folder_name[file]);
        features.add("words_in_file_name", self.words_in_file_name[file]);
        features.add("words_in_folder_name", self.words_in_folder_name[file]);
        features.add("scope_in_file_name", self.scope_in_file_name[file]);
        features.add("scope_in_folder_name", self.scope_in_folder_name[file]);
        features.add("title_covers_file_name", self.title_covers_file_name[file]);
        features.add("words_cover_file_name", self.words_cover_file_name[file]);
        features.add("identifiers_overlap", self.identifiers_overlap[file]);
        features.add("identifiers_rarest", self.identifiers_rarest[file]);
        features.add("identifiers_defined", self.identifiers_defined[file]);
        features.add("title_names_rarest", self.title_names_rarest[file]);
        features.add("title_names_defined", self.title_names_defined[file]);
        features.add("words_in_subjects", self.words_in_subjects[file]);
        features.add("commit_votes", similar.votes[file]);
        features.add("scope_in_subjects", self.scope_in_subjects[file]);
        features.add("recent_commit_votes", similar.recent_votes[file]);
        features.add("best_commit_similarity", similar.best_similarity[file]);
    }
}
