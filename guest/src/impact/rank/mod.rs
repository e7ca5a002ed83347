//! The ranking. Each changed file, and the task, is a seed that spreads a probability of 1 over
//! the project's files: a cheap first stage picks a shortlist, and a fitted model orders it.
//! The result is the weighted mean of the seeds' probabilities.
//!
//! Only the files in `weights/` are fitted. Every other constant in these modules was chosen, unless
//! its comment names a source, and the weights were then fitted with it in place. So a change to a
//! constant that shapes a feature or the shortlist needs `just refit`.

use std::collections::BTreeMap;

use super::paths::Area;
use super::required;
use crate::wit::impact::{Clue, FileKind, Lead, RankRequest, Ranking, StudyResult, Tie};

mod cause;
mod change;
mod corpus;
mod feedback;
mod history;
mod ids;
mod listwise;
mod model;
mod scores;
mod task;

#[cfg(test)]
mod tests;

use cause::{Findings, Inquiry, Located, Triage};
use change::ChangeSeed;
use corpus::Corpus;
use feedback::Feedback;
use listwise::Listwise;
use model::{Features, Model};
use scores::{Scored, Scores, best, softmax};
use task::TaskSeed;
pub use task::is_brief;

/// As `ranking.leads` promises in the WIT.
pub const MOST_LEADS: usize = 20;
const MOST_FURTHER_TESTS: usize = 3;
const MOST_CLUES: usize = 12;
/// Holds about 19 in 20 of the right answers in the fitting data.
const SHORTLIST: usize = 120;
/// The model is fitted on changes to code; a changed changelog says far less.
const WEIGHT_OF_NON_CODE_CHANGE: f32 = 0.25;

/// One starting point of a ranking.
trait Seed {
    fn model(&self) -> Model;
    /// The changed file, if this seed is one.
    fn source(&self) -> Option<usize>;
    /// The files that belong in the shortlist whatever their score.
    fn also_listed(&self, _related: &[Scored]) -> Vec<usize> {
        Vec::new()
    }
    /// A score that is cheap enough for every file. A difference of 1 is a factor of e.
    fn first_stage_score(&self, file: usize) -> f32;
    /// Whether anything ties the file to this seed. Being large or busy is not enough.
    fn is_related(&self, file: usize) -> bool;
    /// Adds the model's inputs that depend on this seed.
    fn add_features(&self, file: usize, features: &mut Features);
    fn ties(&self, file: usize) -> Vec<Tie>;
    fn clues(&self, file: usize) -> Vec<Clue>;
    /// The plain method that the ranking is measured against.
    fn baseline(&self) -> &Scores;
}

pub fn rank(request: &RankRequest) -> Ranking {
    let corpus = Corpus::new(request);
    let rankings = rank_from_each_seed(&corpus);
    let findings = rankings.iter().find_map(|ranking| ranking.findings.as_ref());
    let located = |file: usize| findings?.by_file.get(&file);
    let mut changed_passages = Vec::new();
    for change in &request.changes {
        if let Some(located) = located(change.file as usize) {
            changed_passages.push((change.file, located.passages.clone()));
        }
    }
    let mut ranking = Ranking {
        leads: Vec::new(),
        further_tests: Vec::new(),
        changed_passages: findings.map(|_| changed_passages),
        is_clear_match: findings.map(|findings| findings.is_clear_match),
    };
    let named = request.task.iter().flat_map(required::asked_for);
    let named: Vec<usize> = named.map(|file| file as usize).collect();
    for merged in merge(&rankings) {
        let path = &corpus.paths[merged.file];
        // `required` makes room for the files that were asked for.
        if ranking.leads.len() < MOST_LEADS || named.contains(&merged.file) {
            ranking.leads.push(lead(&corpus, &merged, located(merged.file)));
        } else if path.named_as_test && ranking.further_tests.len() < MOST_FURTHER_TESTS {
            ranking.further_tests.push(path.path.into());
        }
    }
    ranking
}

/// The files to read for the request's task.
pub fn suspects(request: &RankRequest) -> Vec<u32> {
    let Some(task) = &request.task else { return Vec::new() };
    let corpus = Corpus::new(request);
    let ranking = rank_from(&corpus, Box::new(TaskSeed::new(&corpus, task)), 1.0);
    cause::suspects::to_read(&corpus, task, &ranking.shortlist)
}

/// Shows the shortlist and the features of the first change, or else of the task.
pub fn study(request: &RankRequest) -> StudyResult {
    let corpus = Corpus::new(request);
    let mut study = StudyResult {
        ranked: Vec::new(),
        baseline: Vec::new(),
        shortlist: Vec::new(),
        feature_names: Vec::new(),
        features: Vec::new(),
        sources: None,
    };
    let seed: Box<dyn Seed> = match (request.changes.first(), &request.task) {
        (Some(change), _) => Box::new(ChangeSeed::new(&corpus, change)),
        (None, Some(task)) => Box::new(TaskSeed::new(&corpus, task)),
        (None, None) => return study,
    };
    let SeedRanking { seed, shortlist, .. } = rank_from(&corpus, seed, 1.0);

    study.baseline = baseline_ranking(&corpus, seed.baseline());
    for entry in &shortlist {
        study.shortlist.push(entry.file as u32);
        study.features.push(entry.features.values.clone());
    }
    if let Some(entry) = shortlist.first() {
        study.feature_names = entry.features.names();
    }
    if let (Some(task), Some(sources)) = (&request.task, &request.sources) {
        let triage = Triage::new(&corpus, task, &shortlist);
        study.sources = Some(Inquiry::new(&corpus, task, &triage, sources, &shortlist).study());
    }
    study
}

/// The files of code that `scores` alone would list, best first.
fn baseline_ranking(corpus: &Corpus, scores: &Scores) -> Vec<u32> {
    let mut code = Vec::new();
    for file in corpus.candidates() {
        if corpus.kind(file) == FileKind::Code && scores[file] > 0.0 {
            code.push(Scored { id: file, score: scores[file] });
        }
    }
    best(code, SHORTLIST).iter().map(|scored| scored.id as u32).collect()
}

/// The ranking from one seed.
struct SeedRanking<'a> {
    seed: Box<dyn Seed + 'a>,
    /// How much this seed counts beside the others.
    weight: f32,
    feedback: Feedback,
    /// Present if files were read for this seed.
    findings: Option<Findings>,
    /// In the order of the first stage.
    shortlist: Vec<Shortlisted>,
}

struct Shortlisted {
    file: usize,
    features: Features,
    probability: f32,
}

fn rank_from_each_seed<'a>(corpus: &'a Corpus<'a>) -> Vec<SeedRanking<'a>> {
    let request = corpus.request;
    let mut rankings = Vec::new();
    for change in &request.changes {
        let is_code = change.deleted || corpus.kind(change.file as usize) == FileKind::Code;
        let weight = if is_code { 1.0 } else { WEIGHT_OF_NON_CODE_CHANGE };
        rankings.push(rank_from(corpus, Box::new(ChangeSeed::new(corpus, change)), weight));
    }
    if let Some(task) = &request.task {
        // The task counts as much as all the changes together.
        let weight = request.changes.len().max(1) as f32;
        let seed = TaskSeed::new(corpus, task);
        let puts_source_first = !seed.is_about_other_files();
        let mut ranking = rank_from(corpus, Box::new(seed), weight);
        if let Some(sources) = &request.sources {
            let triage = Triage::new(corpus, task, &ranking.shortlist);
            let inquiry = Inquiry::new(corpus, task, &triage, sources, &ranking.shortlist);
            ranking.findings = Some(inquiry.rerank(&mut ranking.shortlist, puts_source_first));
        }
        rankings.push(ranking);
    }
    rankings
}

fn rank_from<'a>(corpus: &Corpus, seed: Box<dyn Seed + 'a>, weight: f32) -> SeedRanking<'a> {
    let (first_stage, feedback) = first_stage(corpus, seed.as_ref());
    let listwise = Listwise::new(corpus, &first_stage);
    let model = seed.model();

    let mut rows = Vec::new();
    let mut scores = Vec::new();
    for (place, &Scored { id: file, .. }) in first_stage.iter().enumerate() {
        let mut features = Features::default();
        seed.add_features(file, &mut features);
        corpus.add_features(file, &mut features);
        feedback.add_features(corpus, file, &mut features);
        listwise.add_features(place, &mut features);
        scores.push(model.score(&features));
        rows.push((file, features));
    }

    let mut shortlist = Vec::new();
    for ((file, features), probability) in rows.into_iter().zip(softmax(scores)) {
        shortlist.push(Shortlisted { file, features, probability });
    }
    SeedRanking { seed, weight, feedback, shortlist, findings: None }
}

/// The shortlist, best first, and the feedback from its top files that helped to choose it.
fn first_stage(corpus: &Corpus, seed: &dyn Seed) -> (Vec<Scored>, Feedback) {
    // Someone working inside vendored code still needs its neighbours.
    let starts_in_vendored_code =
        seed.source().is_some_and(|file| corpus.paths[file].area == Area::Borrowed);
    let mut related = Vec::new();
    let mut unrelated = Vec::new();
    for file in corpus.candidates() {
        if !starts_in_vendored_code && !corpus.is_authored(file) {
            continue;
        }
        if seed.is_related(file) {
            related.push(Scored { id: file, score: seed.first_stage_score(file) });
        } else {
            unrelated.push(file);
        }
    }

    let feedback = Feedback::new(corpus, &best(related.clone(), feedback::TOP_FILES));
    for file in unrelated {
        if feedback.boost(file) > 0.0 {
            related.push(Scored { id: file, score: seed.first_stage_score(file) });
        }
    }
    for scored in &mut related {
        scored.score += feedback.boost(scored.id);
    }
    let also_listed = seed.also_listed(&related);
    let mut shortlist = best(related, SHORTLIST);
    for file in also_listed {
        if !shortlist.iter().any(|scored| scored.id == file) {
            let score = seed.first_stage_score(file) + feedback.boost(file);
            shortlist.push(Scored { id: file, score });
        }
    }
    (shortlist, feedback)
}

/// A file's probability over all the seeds.
struct Merged<'a> {
    file: usize,
    probability: f32,
    /// The ranking that gave it the largest share, and so explains it.
    main_source: &'a SeedRanking<'a>,
    largest_share: f32,
}

/// Best first. Equal files keep the order of their positions.
fn merge<'a>(rankings: &'a [SeedRanking<'a>]) -> Vec<Merged<'a>> {
    let total_weight: f32 = rankings.iter().map(|ranking| ranking.weight).sum();
    let mut by_file = BTreeMap::new();
    for ranking in rankings {
        for &Shortlisted { file, probability, .. } in &ranking.shortlist {
            let share = probability * ranking.weight / total_weight;
            let merged = by_file.entry(file).or_insert(Merged {
                file,
                probability: 0.0,
                main_source: ranking,
                largest_share: share,
            });
            merged.probability += share;
            if share > merged.largest_share {
                merged.main_source = ranking;
                merged.largest_share = share;
            }
        }
    }
    let mut merged: Vec<Merged> = by_file.into_values().collect();
    merged.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    merged
}

fn lead(corpus: &Corpus, merged: &Merged, located: Option<&Located>) -> Lead {
    let file = merged.file;
    let SeedRanking { seed, feedback, .. } = merged.main_source;

    // What reading found is a better reason than a task's clues, but says nothing of a change.
    let located_by_task = located.filter(|_| seed.source().is_none());
    let mut clues = if located_by_task.is_some() { Vec::new() } else { seed.clues(file) };
    clues.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    clues.truncate(MOST_CLUES);

    let mut ties = seed.ties(file);
    let is_counterpart_of_seed = matches!(ties.first(), Some(Tie::Counterpart(_)));
    let has_focus = located_by_task.is_some_and(|located| located.focus.is_some());
    if has_focus {
        // Beside a place in the file, a word in its path or a similar commit says little.
        ties.clear();
    }
    let speaks_for_itself = has_focus && !corpus.paths[file].is_test();
    if !is_counterpart_of_seed
        && !speaks_for_itself
        && let Some(tie) = feedback.tie(corpus, file)
    {
        ties.push(tie);
    }

    // Rounded up, so that no listed file shows 0.
    let thousandths = (f64::from(merged.probability) * 1000.0).ceil().min(1000.0);
    Lead {
        file: file as u32,
        path: corpus.paths[file].path.into(),
        confidence: thousandths / 1000.0,
        source_path: seed.source().map(|source| corpus.paths[source].path.into()),
        ties,
        clues,
        focus: located_by_task.and_then(|located| located.focus.clone()),
        passages: located.map(|located| located.passages.clone()),
    }
}

/// A condition as a number: 1 or 0.
fn indicator(condition: bool) -> f32 {
    f32::from(u8::from(condition))
}
