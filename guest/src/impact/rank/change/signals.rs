//! The scores that one change gives every file. The first stage and the features both read them.

use super::names::Names;
use crate::impact::rank::corpus::{Corpus, NamePlace, Query, WordPlace};
use crate::impact::rank::model::Features;
use crate::impact::rank::scores::Scores;
use crate::wit::impact::Change;

/// What a word of the changed file's path counts, and one of its module name.
const PATH_WORD_WEIGHT: f32 = 0.5;

/// How each file shares names with the change. "The source" is the changed file.
pub struct NameSignals {
    /// It has names of the changed lines: all of them together, and the rarest one.
    pub changed_overlap: Scores,
    pub changed_rarest: Scores,
    /// It has names of the lines around the change, or of the whole source.
    pub context_overlap: Scores,
    source_overlap: Scores,
    /// It uses a name of each group in [`Names`].
    pub uses_dropped: Scores,
    uses_introduced: Scores,
    pub uses_redefined: Scores,
    /// It uses the definition that the change is in, or one further out.
    pub uses_enclosing: Scores,
    uses_outer: Scores,
    pub uses_source_definitions: Scores,
    /// It defines a name of each group in [`Names`].
    defines_changed: Scores,
    defines_introduced: Scores,
    defines_enclosing: Scores,
    defines_beside_unknown: Scores,
    /// It defines what the source uses, or the same names as the source does.
    defines_source_uses: Scores,
    defines_source_definitions: Scores,
    /// It has the source's module name anywhere, or on an import line.
    pub mentions_module: Scores,
    imports_module: Scores,
}

/// How each file shares words with the change, and with the source's path.
pub struct WordSignals {
    pub changed_bm25: Scores,
    pub unknown_bm25: Scores,
    unknown_in_definitions: Scores,
    pub changed_in_file_name: Scores,
    changed_cover_file_name: Scores,
    unknown_in_file_name: Scores,
    pub path_in_file_name: Scores,
    pub path_in_folder_name: Scores,
    path_covers_file_name: Scores,
}

impl NameSignals {
    pub fn new(corpus: &Corpus, change: &Change, names: &Names) -> Self {
        use NamePlace::{Anywhere, Definition, Import};
        // Roots keep a file with very many matches from dwarfing the rest.
        let damped = |names: &[u32], place| {
            corpus.normalized(corpus.shared_names(names, place).map(f32::sqrt))
        };
        let defined = |names: &[u32]| corpus.shared_names(names, Definition).map(f32::cbrt);
        let enclosing_or_redefined = [change.enclosing.as_slice(), &names.redefined].concat();
        Self {
            changed_overlap: corpus.name_overlap(&names.changed),
            changed_rarest: corpus.rarest_name(&names.changed, Anywhere),
            context_overlap: corpus.name_overlap(&change.context),
            source_overlap: corpus.name_overlap(&names.mentions),
            uses_dropped: corpus.rarest_name(&names.dropped, Anywhere),
            uses_introduced: corpus.rarest_name(&names.introduced, Anywhere),
            uses_redefined: corpus.rarest_name(&names.redefined, Anywhere),
            uses_enclosing: corpus.rarest_name(&change.enclosing, Anywhere),
            uses_outer: corpus.rarest_name(&change.outer, Anywhere),
            uses_source_definitions: damped(&change.defines, Anywhere),
            defines_changed: damped(&names.changed, Definition),
            defines_introduced: defined(&names.introduced),
            defines_enclosing: corpus.rarest_name(&enclosing_or_redefined, Definition),
            defines_beside_unknown: defined(&names.beside_unknown),
            defines_source_uses: damped(&names.mentions, Definition),
            defines_source_definitions: damped(&change.defines, Definition),
            mentions_module: corpus.rarest_name(&names.module, Anywhere),
            imports_module: corpus.rarest_name(&names.module, Import),
        }
    }

    pub fn add_features(&self, file: usize, features: &mut Features) {
        features.add("changed_names_overlap", self.changed_overlap[file]);
        features.add("changed_names_rarest", self.changed_rarest[file]);
        features.add("context_names_overlap", self.context_overlap[file]);
        features.add("source_names_overlap", self.source_overlap[file]);
        features.add("uses_dropped", self.uses_dropped[file]);
        features.add("uses_introduced", self.uses_introduced[file]);
        features.add("uses_redefined", self.uses_redefined[file]);
        features.add("uses_enclosing", self.uses_enclosing[file]);
        features.add("uses_outer", self.uses_outer[file]);
        features.add("uses_source_definitions", self.uses_source_definitions[file]);
        features.add("defines_changed", self.defines_changed[file]);
        features.add("defines_introduced", self.defines_introduced[file]);
        features.add("defines_enclosing", self.defines_enclosing[file]);
        features.add("defines_beside_unknown", self.defines_beside_unknown[file]);
        features.add("defines_source_uses", self.defines_source_uses[file]);
        features.add("defines_source_definitions", self.defines_source_definitions[file]);
        features.add("mentions_source_module", self.mentions_module[file]);
        features.add("imports_source_module", self.imports_module[file]);
    }
}

impl WordSignals {
    pub fn new(corpus: &Corpus, change: &Change, names: &Names, changed: &Query) -> Self {
        use WordPlace::{Definition, FileName, FolderName};
        let unknown = corpus.query(&[(&names.unknown, 1.0)]);
        let path = corpus
            .query(&[(&change.path_names, PATH_WORD_WEIGHT), (&names.module, PATH_WORD_WEIGHT)]);
        Self {
            changed_bm25: corpus.bm25(changed),
            unknown_bm25: corpus.bm25(&unknown),
            unknown_in_definitions: corpus.normalized(corpus.shared_words(&unknown, Definition)),
            changed_in_file_name: corpus.normalized(corpus.shared_words(changed, FileName)),
            changed_cover_file_name: corpus.file_name_coverage(changed),
            unknown_in_file_name: corpus.shared_words(&unknown, FileName),
            path_in_file_name: corpus.shared_words(&path, FileName),
            path_in_folder_name: corpus.normalized(corpus.shared_words(&path, FolderName)),
            path_covers_file_name: corpus.file_name_coverage(&path),
        }
    }

    pub fn add_features(&self, file: usize, features: &mut Features) {
        features.add("changed_words_bm25", self.changed_bm25[file]);
        features.add("unknown_words_bm25", self.unknown_bm25[file]);
        features.add("unknown_words_in_definitions", self.unknown_in_definitions[file]);
        features.add("changed_words_in_file_name", self.changed_in_file_name[file]);
        features.add("changed_words_cover_file_name", self.changed_cover_file_name[file]);
        features.add("unknown_words_in_file_name", self.unknown_in_file_name[file]);
        features.add("path_words_in_file_name", self.path_in_file_name[file]);
        features.add("path_words_in_folder_name", self.path_in_folder_name[file]);
        features.add("path_words_cover_file_name", self.path_covers_file_name[file]);
    }
}
