//! Looks for a task's cause inside the best files. One fitted model orders the source files again,
//! now that they have been read, and another shares each file's chance among its passages.

use std::collections::BTreeMap;

use super::Shortlisted;
use super::corpus::Corpus;
use super::model::{Features, Model};
use super::scores::softmax;
use crate::impact::report::Report;
use crate::wit::impact::{
    Focus, Passage, SourceStudy, Sources, StudiedPassage, StudiedSuspect, Task,
};

mod evidence;
mod file_features;
mod focus;
mod links;
mod naming;
mod order;
mod passage_features;
mod passages;
mod query;
pub mod suspects;
mod text_match;
mod vocabulary;

use evidence::{Role, Suspect, Unread};
use file_features::ReportSignals;
use query::Weights;
use suspects::Roles;
use vocabulary::Vocabulary;

/// Even the least trusted suspect passes on this much to what it uses.
const LEAST_TRUST: f32 = 0.25;
/// A file or a passage with less of a chance is worth no place in any pack.
const LEAST_FILE_CHANCE: f32 = 0.002;
const LEAST_PASSAGE_CHANCE: f32 = 0.0004;
/// A file that may be listed for another reason than its chance keeps passages as if it had this one.
const CHANCE_OF_LISTED_FILE: f32 = 0.03;
/// The match is clear if it is so in one of this many likeliest files.
const FILES_JUDGED: usize = 2;

/// What reading a file found.
pub struct Located {
    pub focus: Option<Focus>,
    /// Likeliest first.
    pub passages: Vec<Passage>,
}

#[derive(Default)]
pub struct Findings {
    pub by_file: BTreeMap<usize, Located>,
    pub is_clear_match: bool,
}

/// The files of `sources`, read against a task.
pub struct Inquiry<'a> {
    task: &'a Task,
    vocabulary: Vocabulary<'a>,
    /// The source files come first.
    suspects: Vec<Suspect<'a>>,
    /// One row for each source file.
    file_features: Vec<Features>,
}

pub fn read_report(corpus: &Corpus, task: &Task) -> Report {
    Report::read(task, |name| corpus.name(name).text.len(), |file| corpus.paths[file as usize].path)
}

impl<'a> Inquiry<'a> {
    pub fn new(
        corpus: &'a Corpus<'a>,
        task: &'a Task,
        report: &'a Report,
        sources: &'a Sources,
        shortlist: &[Shortlisted],
    ) -> Self {
        let entry_of = |file: u32| shortlist.iter().find(|entry| entry.file == file as usize);
        let unread = in_order_of_trust(corpus, sources, |file| Some(entry_of(file)?.probability));
        let weights = Weights::new(corpus, report);
        let vocabulary = Vocabulary::new(sources, &weights);
        let suspects = evidence::gather(&unread, corpus, report, &weights, &vocabulary);

        let signals = ReportSignals::new(corpus, report, &weights);
        let mut file_features = Vec::new();
        for (place, (suspect, before)) in suspects.iter().zip(&unread).enumerate() {
            let entry = entry_of(before.file.file).filter(|_| suspect.role == Role::Source);
            let Some(entry) = entry else { break };
            let mut features = entry.features.clone();
            features.add("log_share_before_reading", before.share.max(1e-6).ln());
            features.add("log_place_before_reading", (place as f32).ln_1p());
            signals.add_features(suspect, &mut features);
            file_features.push(features);
        }
        Self { task, vocabulary, suspects, file_features }
    }

    /// Replaces the shortlist's probabilities with those that reading gives.
    pub fn rerank(&self, shortlist: &mut [Shortlisted], puts_source_first: bool) -> Findings {
        let scores = self.file_features.iter().map(|row| Model::SUSPECT.score(row));
        let chances = softmax(scores.collect());
        let mut findings = Findings::default();
        let mut by_file = BTreeMap::new();
        for (place, suspect) in self.suspects.iter().enumerate() {
            let file = suspect.lines.0.file;
            let mut chance = chances.get(place).copied().unwrap_or(CHANCE_OF_LISTED_FILE);
            if suspect.role == Role::Source {
                by_file.insert(file as usize, chance);
            }
            let likelier_files = chances.iter().filter(|other| **other > chance).count();
            if likelier_files < FILES_JUDGED || suspect.role == Role::Changed {
                findings.is_clear_match |=
                    !suspect.references.is_empty() || suspect.passages.iter().any(focus::is_clear);
            }
            if self.task.pinned.iter().flatten().any(|pinned| *pinned == file) {
                chance = 1.0;
            } else if !suspect.references.is_empty() {
                chance = chance.max(CHANCE_OF_LISTED_FILE);
            }
            findings.by_file.insert(file as usize, self.locate(suspect, chance));
        }
        order::share_out(shortlist, &by_file, puts_source_first);
        findings
    }

    fn locate(&self, suspect: &Suspect, file_chance: f32) -> Located {
        const PASSAGES_SEARCHED_FOR_A_REASON: usize = 3;
        let is_worth_quoting = file_chance >= LEAST_FILE_CHANCE;
        let shares = if is_worth_quoting {
            let rows = passage_features::of(suspect, &self.vocabulary);
            softmax(rows.iter().map(|row| Model::PASSAGE.score(row)).collect())
        } else {
            suspect.passages.iter().map(|evidence| evidence.fit()).collect()
        };
        let mut ranked: Vec<_> = suspect.passages.iter().zip(shares).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));

        let mut passages = Vec::new();
        for (evidence, share) in &ranked {
            if is_worth_quoting && file_chance * share >= LEAST_PASSAGE_CHANCE {
                let range = evidence.passage.range();
                let share = (f64::from(*share) * 1e4).round() / 1e4;
                passages.push(Passage { start: range.start, end: range.end, share });
            }
        }
        let in_code = ranked.iter().filter(|(evidence, _)| !evidence.passage.is_imports);
        let focus = in_code
            .take(PASSAGES_SEARCHED_FOR_A_REASON)
            .find_map(|(evidence, _)| focus::of(evidence, &self.vocabulary));
        Located { focus, passages }
    }

    pub fn study(self) -> SourceStudy {
        let mut study = SourceStudy {
            suspect_feature_names: Vec::new(),
            passage_feature_names: Vec::new(),
            suspects: Vec::new(),
        };
        for (suspect, features) in self.suspects.iter().zip(self.file_features) {
            let rows = passage_features::of(suspect, &self.vocabulary);
            if study.suspects.is_empty() {
                study.suspect_feature_names = features.names();
                study.passage_feature_names = rows.first().map(Features::names).unwrap_or_default();
            }
            let mut passages = Vec::new();
            for (evidence, row) in suspect.passages.iter().zip(rows) {
                let (lines, is_comment) = (evidence.passage.range(), evidence.passage.is_comment);
                passages.push(StudiedPassage { lines, is_comment, features: row.values });
            }
            let file = suspect.lines.0.file;
            study.suspects.push(StudiedSuspect { file, features: features.values, passages });
        }
        study
    }
}

/// The files by role, and the likeliest first. One with no probability has changed, so was not ranked.
fn in_order_of_trust<'a>(
    corpus: &Corpus,
    sources: &'a Sources,
    probability_of: impl Fn(u32) -> Option<f32>,
) -> Vec<Unread<'a>> {
    let roles = Roles::new(corpus);
    let mut unread = Vec::new();
    for file in sources.files.iter().filter(|file| !file.names.is_empty()) {
        let (role, share) = match probability_of(file.file) {
            None => (Role::Changed, 1.0),
            Some(share) if roles.is_source(file.file as usize) => (Role::Source, share),
            Some(share) => (Role::Test, share),
        };
        unread.push(Unread { file, role, share, trust: 0.0 });
    }
    unread.sort_by(|a, b| a.role.cmp(&b.role).then(b.share.total_cmp(&a.share)));
    for same_role in unread.chunk_by_mut(|a, b| a.role == b.role) {
        let best = same_role[0].share.max(f32::MIN_POSITIVE);
        for file in same_role {
            file.share /= best;
            file.trust = file.share.sqrt().sqrt().max(LEAST_TRUST);
        }
    }
    unread
}
