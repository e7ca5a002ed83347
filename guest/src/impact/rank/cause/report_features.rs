//! What each part of a report says of a file that has not been read.

use super::query::{NameUse, Weights};
use crate::impact::paths::{self, PathParts};
use crate::impact::rank::corpus::Corpus;
use crate::impact::rank::history::SimilarCommits;
use crate::impact::rank::ids;
use crate::impact::rank::indicator;
use crate::impact::rank::model::Features;
use crate::impact::rank::scores::Scores;
use crate::impact::report::{Reference, Report, Zone};

/// The scores that each part of a report gives every file of the project.
pub struct ReportSignals<'a> {
    corpus: &'a Corpus<'a>,
    weights: &'a Weights,
    prose: Scores,
    code: Scores,
    error: Scores,
    overall: Scores,
    /// BM25 against the subjects of each file's commits, and the commits that resemble the title.
    title_in_subjects: Scores,
    overall_in_subjects: Scores,
    like_title: SimilarCommits,
    like_overall: SimilarCommits,
    /// The rarities of the report's names that each file defines, or has.
    written_defined: Scores,
    pasted_defined: Scores,
    written_used: Scores,
    pasted_used: Scores,
    /// How surely each file defines both names of a dotted pair.
    member_defined: Scores,
    references: &'a [Reference],
    /// The report's names without case or separators, as a class is spelled in its file's name.
    folded_names: Vec<(String, u32)>,
}

impl<'a> ReportSignals<'a> {
    pub fn new(corpus: &'a Corpus<'a>, report: &'a Report, weights: &'a Weights) -> Self {
        let mut folded_names = Vec::new();
        for (id, name) in (0..).zip(&corpus.request.names) {
            if weights.name(id).count > 0 {
                folded_names.push((fold(&name.text), id));
            }
        }
        let title = weights.query(corpus, |word| word.title);
        let overall = weights.query(corpus, |word| word.overall.powi(2));
        let similar_commits = |query| {
            let similar = corpus.history.similar_commits(query);
            SimilarCommits { votes: corpus.normalized(similar.votes), ..similar }
        };
        let names_where = |test: fn(&NameUse) -> bool| -> Vec<u32> {
            (0..).zip(&weights.names).filter(|(_, usage)| test(usage)).map(|(id, _)| id).collect()
        };
        let written = names_where(|usage| usage.as_code);
        let pasted = names_where(|usage| !usage.as_code && (usage.in_code || usage.in_error));
        Self {
            title_in_subjects: corpus.normalized(corpus.history.subjects_bm25(&title)),
            overall_in_subjects: corpus.normalized(corpus.history.subjects_bm25(&overall)),
            like_title: similar_commits(&title),
            like_overall: similar_commits(&overall),
            prose: corpus.bm25(&weights.query(corpus, |word| word.prose)),
            code: corpus.bm25(&weights.query(corpus, |word| word.code)),
            error: corpus.bm25(&weights.query(corpus, |word| word.error)),
            overall: corpus.bm25(&overall),
            written_defined: defined(corpus, &written),
            pasted_defined: defined(corpus, &pasted),
            written_used: corpus.name_overlap(&written),
            pasted_used: corpus.name_overlap(&pasted),
            member_defined: members_defined(corpus, weights),
            references: &report.references,
            corpus,
            weights,
            folded_names,
        }
    }

    pub fn add_features(&self, file: usize, features: &mut Features) {
        features.add("report_prose_bm25", self.prose[file]);
        features.add("report_code_bm25", self.code[file]);
        features.add("report_error_bm25", self.error[file]);
        features.add("report_overall_bm25", self.overall[file]);
        features.add("report_title_in_subjects", self.title_in_subjects[file]);
        features.add("report_overall_in_subjects", self.overall_in_subjects[file]);
        features.add("report_title_commit_votes", self.like_title.votes[file]);
        features.add("report_title_commit_similarity", self.like_title.best_similarity[file]);
        features.add("report_overall_commit_votes", self.like_overall.votes[file]);
        features.add("written_names_defined", self.written_defined[file]);
        features.add("pasted_names_defined", self.pasted_defined[file]);
        features.add("written_names_used", self.written_used[file]);
        features.add("pasted_names_used", self.pasted_used[file]);
        features.add("member_defined", self.member_defined[file]);
        let has_trace = self.references.iter().any(|reference| reference.depth.is_some());
        features.add_flag("report_has_trace", has_trace);
        self.add_path_features(&self.corpus.paths[file], features);
        add_reference_features(self.references, file, features);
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

/// A name counts for less the more files define it.
fn defined(corpus: &Corpus, names: &[u32]) -> Scores {
    let mut scores = corpus.zeros();
    for name in names.iter().map(|&id| corpus.name(id)) {
        let weight = corpus.rarity(&name.used_in).sqrt() / (name.defined_in.len() as f32).sqrt();
        scores.add(&name.defined_in, weight);
    }
    scores.map(f32::ln_1p)
}

fn members_defined(corpus: &Corpus, weights: &Weights) -> Scores {
    let mut scores = corpus.zeros();
    for &(qualifier, member) in &weights.members {
        let mut files = corpus.name(member).defined_in.clone();
        files.retain(|&file| ids::contains(&corpus.name(qualifier).defined_in, file));
        scores.raise(&files, 1.0 / (files.len() as f32).sqrt());
    }
    scores
}

fn add_reference_features(references: &[Reference], file: usize, features: &mut Features) {
    let (mut written, mut linked, mut pasted, mut deepest) = (0.0_f32, 0.0_f32, 0.0_f32, 0.0_f32);
    let mut frames = 0.0_f32;
    for reference in references.iter().filter(|it| it.file as usize == file) {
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

fn fold(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}
