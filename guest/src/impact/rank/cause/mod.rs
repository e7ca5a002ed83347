//! Looks for a task's cause, with three fitted models. The first orders the source files by what a
//! report says of them. The second orders the best of those again once they have been read, and
//! the third shares each file's chance among its passages.

use std::collections::BTreeMap;

use super::Shortlisted;
use super::corpus::Corpus;
use super::model::{Features, Model};
use super::scores::softmax;
use crate::wit::impact::{Focus, Passage, SourceStudy, Sources, StudiedFile, StudiedPassage, Task};

mod evidence;
mod filler;
mod focus;
mod links;
mod naming;
mod order;
mod passage_features;
mod passages;
mod query;
mod reading_features;
mod report_features;
pub mod roles;
pub mod suspects;
mod text_match;
mod triage;
mod vocabulary;

use evidence::{Role, Suspect, Unread};
pub use triage::Triage;
use vocabulary::Vocabulary;

/// The model that sees what reading found has this share of the score, and the one before it the rest.
/// Together they are steadier than either.
const SHARE_OF_READING: f32 = 0.7;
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
    triage: &'a Triage,
    vocabulary: Vocabulary<'a>,
    /// The source files come first.
    suspects: Vec<Suspect<'a>>,
    /// One row for each source file.
    file_features: Vec<Features>,
}

impl<'a> Inquiry<'a> {
    pub fn new(
        corpus: &'a Corpus<'a>,
        task: &'a Task,
        triage: &'a Triage,
        sources: &'a Sources,
        shortlist: &[Shortlisted],
    ) -> Self {
        let unread = in_order_of_trust(sources, triage, shortlist);
        let vocabulary = Vocabulary::new(sources, &triage.weights);
        let suspects =
            evidence::gather(&unread, corpus, &triage.report, &triage.weights, &vocabulary);
        let mut file_features = Vec::new();
        for suspect in &suspects {
            let Some(triaged) = triage.of(suspect.lines.0.file) else { break };
            let mut features = triaged.features.clone();
            reading_features::add(suspect, &mut features);
            file_features.push(features);
        }
        Self { task, triage, vocabulary, suspects, file_features }
    }

    /// The chance of each source file. Those that were read share out what they had between them.
    fn chances(&self) -> BTreeMap<usize, f32> {
        let mut chances: BTreeMap<usize, f32> =
            self.triage.sources.iter().map(|it| (it.file, it.probability)).collect();
        let read = self.suspects.iter().map_while(|it| self.triage.of(it.lines.0.file));
        let total: f32 = read.clone().map(|before| before.probability).sum();
        let mut scores = Vec::new();
        for (before, features) in read.clone().zip(&self.file_features) {
            let score = Model::SUSPECT.score(features);
            scores.push(SHARE_OF_READING * score + (1.0 - SHARE_OF_READING) * before.score);
        }
        for (before, share) in read.zip(softmax(scores)) {
            chances.insert(before.file, total * share);
        }
        chances
    }

    /// Replaces the shortlist's probabilities with those that reading gives.
    pub fn rerank(&self, shortlist: &mut [Shortlisted], puts_source_first: bool) -> Findings {
        let chances = self.chances();
        let mut findings = Findings::default();
        for suspect in &self.suspects {
            let file = suspect.lines.0.file;
            let mut chance =
                chances.get(&(file as usize)).copied().unwrap_or(CHANCE_OF_LISTED_FILE);
            let likelier_files = chances.values().filter(|other| **other > chance).count();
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
        order::share_out(shortlist, &chances, puts_source_first);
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
        let mut ranked = Vec::new();
        for (position, is_filler) in filler::find(suspect).into_iter().enumerate() {
            if !is_filler {
                ranked.push((&suspect.passages[position], shares[position]));
            }
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));

        let mut passages = Vec::new();
        for (evidence, share) in &ranked {
            if is_worth_quoting && file_chance * share >= LEAST_PASSAGE_CHANCE {
                let range = evidence.passage.range();
                let share = (f64::from(*share) * 1e4).round() / 1e4;
                // A comment that is the likeliest passage is what the task is about.
                let is_secondary = evidence.passage.is_imports
                    || (evidence.passage.is_comment && !passages.is_empty());
                let is_secondary = is_secondary.then_some(true);
                passages.push(Passage { start: range.start, end: range.end, share, is_secondary });
            }
        }
        let in_code = ranked.iter().filter(|(evidence, _)| !evidence.passage.is_imports);
        let mut likeliest = in_code.take(PASSAGES_SEARCHED_FOR_A_REASON);
        let focus = likeliest.find_map(|(evidence, _)| focus::of(evidence, &self.vocabulary));
        Located { focus, passages }
    }

    pub fn study(self) -> SourceStudy {
        let mut study = SourceStudy {
            report_feature_names: Vec::new(),
            suspect_feature_names: self
                .file_features
                .first()
                .map(Features::names)
                .unwrap_or_default(),
            passage_feature_names: Vec::new(),
            sources: Vec::new(),
            suspects: Vec::new(),
        };
        for source in &self.triage.sources {
            if study.sources.is_empty() {
                study.report_feature_names = source.features.names();
            }
            let (file, features) = (source.file as u32, source.features.values.clone());
            study.sources.push(StudiedFile { file, features, passages: Vec::new() });
        }
        for (suspect, features) in self.suspects.iter().zip(self.file_features) {
            let mut passages = Vec::new();
            let rows = passage_features::of(suspect, &self.vocabulary);
            for (evidence, row) in suspect.passages.iter().zip(rows) {
                if study.passage_feature_names.is_empty() {
                    study.passage_feature_names = row.names();
                }
                let (lines, is_comment) = (evidence.passage.range(), evidence.passage.is_comment);
                passages.push(StudiedPassage { lines, is_comment, features: row.values });
            }
            let file = suspect.lines.0.file;
            study.suspects.push(StudiedFile { file, features: features.values, passages });
        }
        study
    }
}

/// The files by role, and the likeliest first. One that is not in the shortlist has changed.
fn in_order_of_trust<'a>(
    sources: &'a Sources,
    triage: &Triage,
    shortlist: &[Shortlisted],
) -> Vec<Unread<'a>> {
    let mut unread = Vec::new();
    for file in sources.files.iter().filter(|file| !file.names.is_empty()) {
        let entry = shortlist.iter().find(|entry| entry.file == file.file as usize);
        let (role, trust) = match (triage.of(file.file), entry) {
            (Some(source), _) => (Role::Source, source.probability),
            (None, Some(entry)) => (Role::Test, entry.probability),
            (None, None) => (Role::Changed, 1.0),
        };
        unread.push(Unread { file, role, trust });
    }
    unread.sort_by(|a, b| a.role.cmp(&b.role).then(b.trust.total_cmp(&a.trust)));
    for same_role in unread.chunk_by_mut(|a, b| a.role == b.role) {
        let best = same_role[0].trust.max(f32::MIN_POSITIVE);
        for file in same_role {
            file.trust = (file.trust / best).sqrt().sqrt().max(LEAST_TRUST);
        }
    }
    unread
}
