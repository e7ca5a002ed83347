//! The inputs of the model that chooses among the files that were read, beside those that ranked
//! them before.

use super::evidence::Suspect;
use super::passage_features::best_measures;
use super::query::Weights;
use crate::impact::paths::{self, PathParts};
use crate::impact::rank::corpus::Corpus;
use crate::impact::rank::indicator;
use crate::impact::rank::model::Features;
use crate::impact::rank::scores::Scores;
use crate::impact::report::{Report, Zone};

/// The scores that each part of a report gives every file of the project.
pub struct ReportSignals<'a> {
    corpus: &'a Corpus<'a>,
    weights: &'a Weights,
    prose: Scores,
    code: Scores,
    error: Scores,
    overall: Scores,
    has_trace: bool,
    /// The report's names without case or separators, as a class is spelled in its file's name.
    folded_names: Vec<(String, u32)>,
}

impl<'a> ReportSignals<'a> {
    pub fn new(corpus: &'a Corpus<'a>, report: &Report, weights: &'a Weights) -> Self {
        let mut folded_names = Vec::new();
        for (id, name) in (0..).zip(&corpus.request.names) {
            if weights.name(id).count > 0 {
                folded_names.push((fold(&name.text), id));
            }
        }
        Self {
            prose: corpus.bm25(&weights.query(corpus, |word| word.prose)),
            code: corpus.bm25(&weights.query(corpus, |word| word.code)),
            error: corpus.bm25(&weights.query(corpus, |word| word.error)),
            overall: corpus.bm25(&weights.query(corpus, |word| word.overall.powi(2))),
            has_trace: report.references.iter().any(|reference| reference.depth.is_some()),
            corpus,
            weights,
            folded_names,
        }
    }

    pub fn add_features(&self, suspect: &Suspect, features: &mut Features) {
        let file = suspect.lines.0.file as usize;
        features.add("report_prose_bm25", self.prose[file]);
        features.add("report_code_bm25", self.code[file]);
        features.add("report_error_bm25", self.error[file]);
        features.add("report_overall_bm25", self.overall[file]);
        features.add("imported_by_suspect", suspect.imported);
        features.add_flag("report_has_trace", self.has_trace);
        self.add_path_features(&self.corpus.paths[file], features);
        add_reference_features(suspect, features);
        add_passage_features(suspect, features);
    }

    fn add_path_features(&self, path: &PathParts, features: &mut Features) {
        let module = fold(path.module);
        let (mut in_title, mut as_code, mut elsewhere) = (0.0_f32, 0.0_f32, 0.0_f32);
        for (_, id) in self.folded_names.iter().filter(|(text, _)| *text == module) {
            let usage = self.weights.name(*id);
            in_title = in_title.max(usage.rarity * indicator(usage.in_title));
            as_code = as_code.max(usage.rarity * indicator(usage.as_code));
            elsewhere = elsewhere.max(usage.rarity);
        }
        features.add("module_in_title", in_title);
        features.add("module_as_code", as_code);
        features.add("module_in_report", elsewhere);

        // As in `shop.cart.totals` or `crate::cart::totals`.
        let (above, folder) = paths::split(path.folder);
        let is_dotted = |first: &str, second: &str| {
            let pair = self.corpus.name_id(first).zip(self.corpus.name_id(second));
            pair.is_some_and(|pair| self.weights.members.contains(&pair))
        };
        let folder_is_dotted = is_dotted(paths::split(above).1, folder);
        let stands_for_folder = path.module == folder;
        let is_given = is_dotted(folder, path.module) || (stands_for_folder && folder_is_dotted);
        features.add_flag("module_is_dotted", is_given);
        features.add_flag("folder_is_dotted", folder_is_dotted);
    }
}

fn add_reference_features(suspect: &Suspect, features: &mut Features) {
    let (mut written, mut linked, mut pasted, mut deepest) = (0.0_f32, 0.0_f32, 0.0_f32, 0.0_f32);
    let mut frames = 0.0_f32;
    for reference in &suspect.references {
        // A bare name may well be that of the reporter's own file.
        let certainty = 0.5 + 0.5 * reference.path_share;
        if let Some(depth) = reference.depth {
            deepest = deepest.max(certainty / (1.0 + depth as f32));
            frames += 1.0;
        } else if reference.is_link {
            linked = linked.max(certainty);
        } else if matches!(reference.zone, Zone::Title | Zone::Prose) {
            written = written.max(certainty);
        } else if reference.zone != Zone::Boilerplate {
            pasted = pasted.max(certainty);
        }
    }
    features.add("path_written", written);
    features.add("path_linked", linked);
    features.add("path_pasted", pasted);
    features.add("deepest_frame", deepest);
    features.add("log_frames", frames.ln_1p());
}

fn add_passage_features(suspect: &Suspect, features: &mut Features) {
    for (name, value) in best_measures(suspect) {
        features.add_kind("best_", name, value);
    }
    let (mut matching, mut fitting, mut best_in_code) = (0.0_f32, 0.0_f32, 0.0_f32);
    let mut named = Vec::new();
    for evidence in &suspect.passages {
        matching += evidence.text.overall.powi(3);
        fitting += evidence.fit().powi(2);
        if !evidence.passage.is_comment && !evidence.passage.is_imports {
            best_in_code = best_in_code.max(evidence.text.overall);
        }
        named.extend(evidence.name.map(|(name, _)| (name, evidence.naming.strength())));
    }
    named.sort_by_key(|(name, _)| *name);
    named.dedup_by_key(|(name, _)| *name);
    features.add("passages_matching", matching.ln_1p());
    features.add("passages_fitting", fitting.ln_1p());
    features.add("best_match_in_code", best_in_code);
    features.add("definitions_named", named.iter().map(|(_, it)| it).sum::<f32>().ln_1p());
    features.add("log_passages", (suspect.passages.len() as f32).ln_1p());
}

fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}
