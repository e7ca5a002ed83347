//! Orders a shortlist's source files by what a report says of them, before any is read.

use super::query::Weights;
use super::report_features::ReportSignals;
use super::roles::Roles;
use crate::impact::rank::Shortlisted;
use crate::impact::rank::corpus::Corpus;
use crate::impact::rank::model::{Features, Model};
use crate::impact::rank::scores::softmax;
use crate::impact::report::Report;
use crate::wit::impact::Task;

pub struct Triage {
    pub report: Report,
    pub weights: Weights,
    /// Likeliest first.
    pub sources: Vec<Triaged>,
}

pub struct Triaged {
    pub file: usize,
    pub features: Features,
    pub score: f32,
    /// All add up to 1.
    pub probability: f32,
}

impl Triage {
    pub fn new(corpus: &Corpus, task: &Task, shortlist: &[Shortlisted]) -> Self {
        let length_of = |name| corpus.name(name).text.len();
        let report = Report::read(task, length_of, |file| corpus.paths[file as usize].path);
        let weights = Weights::new(corpus, &report);
        let signals = ReportSignals::new(corpus, &report, &weights);

        let roles = Roles::new(corpus);
        let mut entries: Vec<_> = shortlist.iter().filter(|it| roles.is_source(it.file)).collect();
        entries.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut sources = Vec::new();
        for (place, entry) in entries.iter().enumerate() {
            let share = entry.probability / entries[0].probability.max(f32::MIN_POSITIVE);
            let mut features = entry.features.clone();
            features.add("log_share_among_sources", share.max(1e-6).ln());
            features.add("log_place_among_sources", (place as f32).ln_1p());
            signals.add_features(entry.file, &mut features);
            let score = Model::REPORT.score(&features);
            sources.push(Triaged { file: entry.file, features, score, probability: 0.0 });
        }
        let probabilities = softmax(sources.iter().map(|source| source.score).collect());
        for (source, probability) in sources.iter_mut().zip(probabilities) {
            source.probability = probability;
        }
        sources.sort_by(|a, b| b.score.total_cmp(&a.score));
        Self { report, weights, sources }
    }

    pub fn of(&self, file: u32) -> Option<&Triaged> {
        self.sources.iter().find(|source| source.file == file as usize)
    }
}
