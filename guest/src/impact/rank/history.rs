//! What history says: which files are busy, which change together, and which were touched by
//! commits with similar subjects. A commit's age is its position, with 0 for the newest.

use super::corpus::Query;
use super::scores::{Scored, Scores, best};
use super::{ids, indicator};
use crate::wit::impact::{FileKind, RankRequest, Word};

/// After how many later commits a commit counts half as much, for each measure.
mod half_life {
    pub const SHORT_TERM_ACTIVITY: f32 = 8.0;
    pub const MID_TERM_ACTIVITY: f32 = 100.0;
    pub const LONG_TERM_ACTIVITY: f32 = 1000.0;
    pub const SHARED_ACTIVITY: f32 = 300.0;
    pub const SHORT_TERM_CO_CHANGE: f32 = 60.0;
    pub const LONG_TERM_CO_CHANGE: f32 = 500.0;
    pub const RECENT_VOTES: f32 = 100.0;
    pub const RECENT_SIMILARITY: f32 = 12.0;
}

/// Added to a source's own commits, so that one shared commit is not taken for a certainty.
const CO_CHANGE_SMOOTHING: f32 = 0.5;

/// How many of the most similar commits vote for their files.
const NEAREST_COMMITS: usize = 30;
/// Older commits have decayed too far to matter for `recent_similarity`.
const RECENT_COMMITS: usize = 100;
/// The least similarity at which a reason calls a commit similar.
const CLEARLY_SIMILAR: f32 = 0.3;
/// Stands for the rarity of each word of a subject, since only their number is known.
const TYPICAL_RARITY: f32 = 4.0;
/// Shorter subjects count as this long, so that one word is never a perfect match.
const SHORTEST_SUBJECT: u8 = 3;
/// BM25's saturation over a file's subjects: a fixed part, and a part for each of its commits.
const SUBJECT_SATURATION: f32 = 0.6;
const SUBJECT_SATURATION_PER_COMMIT: f32 = 0.04;

/// A word with no history has a precision of 0.7, as if from two commits.
const PRIOR_HITS: f32 = 1.4;
const PRIOR_TRIALS: f32 = 2.0;
/// How many of the newest commits with a word are used to measure its precision.
const PRECISION_SAMPLE: usize = 40;

pub struct History<'a> {
    /// Each commit's files.
    commits: Vec<&'a [u32]>,
    subject_lengths: &'a [u8],
    file_count: usize,
    /// How many commits touched each file.
    pub commit_counts: Scores,
    /// The logarithm of each file's decayed count of commits.
    pub short_term_activity: Scores,
    pub mid_term_activity: Scores,
    pub long_term_activity: Scores,
    /// The same for commits that touched several files of code.
    pub shared_activity: Scores,
    /// Near 1 for a file in the newest commit, and 0 for one in none.
    pub recency: Scores,
}

/// How files changed alongside a source.
pub struct CoChange {
    /// Commits shared with the source.
    pub counts: Scores,
    /// The source's own commits.
    pub source_commits: u32,
    /// The square root of the decayed share of the source's commits. Small commits count most.
    pub long_term: Scores,
    pub short_term: Scores,
}

/// For each file, measures of the commits that touched it and whose subjects resemble a query.
pub struct SimilarCommits {
    /// The similarity of the most similar one, from 0 to 1.
    pub best_similarity: Scores,
    /// The same with a fast decay, since work often continues the last few commits.
    pub recent_similarity: Scores,
    /// The votes of the most similar ones.
    pub votes: Scores,
    pub recent_votes: Scores,
    /// How many of those are clearly similar.
    pub counts: Scores,
}

impl<'a> History<'a> {
    pub fn new(request: &'a RankRequest, file_count: usize) -> Self {
        let mut commits = Vec::new();
        let mut remaining = request.history.files.as_slice();
        for &length in &request.history.lengths {
            if let Some(files) = remaining.split_off(..length as usize) {
                commits.push(files);
            }
        }

        let mut commit_counts = Scores::zeros(file_count);
        let mut shared_activity = Scores::zeros(file_count);
        let mut recency = Scores::zeros(file_count);
        let is_code = |file: u32| request.files.kinds[file as usize] == FileKind::Code;
        for (age, files) in commits.iter().enumerate() {
            commit_counts.add(files, 1.0);
            // The 3 keeps the logarithm above 1 for the newest commit.
            recency.raise(files, 1.0 / (age as f32 + 3.0).ln());
            if files.iter().filter(|&&file| is_code(file)).count() > 1 {
                let weight = decay(age, half_life::SHARED_ACTIVITY) / (files.len() as f32).sqrt();
                shared_activity.add(files, weight);
            }
        }

        let activity = |half_life| {
            let mut counts = Scores::zeros(file_count);
            for (age, files) in commits.iter().enumerate() {
                counts.add(files, decay(age, half_life));
            }
            counts.map(f32::ln_1p)
        };
        Self {
            short_term_activity: activity(half_life::SHORT_TERM_ACTIVITY),
            mid_term_activity: activity(half_life::MID_TERM_ACTIVITY),
            long_term_activity: activity(half_life::LONG_TERM_ACTIVITY),
            shared_activity: shared_activity.map(|sum| (2.0 * sum).ln_1p()),
            subject_lengths: &request.history.subject_lengths,
            commits,
            file_count,
            commit_counts,
            recency,
        }
    }

    pub fn commit_count(&self) -> usize {
        self.commits.len()
    }

    /// How files changed in the commits that touched any file for which `is_source` holds.
    pub fn co_change(&self, is_source: impl Fn(usize) -> bool) -> CoChange {
        let mut counts = self.zeros();
        let mut long_term = self.zeros();
        let mut short_term = self.zeros();
        let mut source_commits = 0;
        let mut long_term_total = CO_CHANGE_SMOOTHING;
        let mut short_term_total = CO_CHANGE_SMOOTHING;
        for (age, files) in self.commits.iter().enumerate() {
            if !files.iter().any(|&file| is_source(file as usize)) {
                continue;
            }
            let other_files = files.len().max(2) as f32 - 1.0;
            let size_discount = 1.0 / other_files.sqrt();
            let long_term_weight = decay(age, half_life::LONG_TERM_CO_CHANGE);
            let short_term_weight = decay(age, half_life::SHORT_TERM_CO_CHANGE);
            counts.add(files, 1.0);
            long_term.add(files, long_term_weight * size_discount);
            short_term.add(files, short_term_weight * size_discount);
            source_commits += 1;
            long_term_total += long_term_weight;
            short_term_total += short_term_weight;
        }
        CoChange {
            counts,
            source_commits,
            long_term: long_term.map(|sum| (sum / long_term_total).sqrt()),
            short_term: short_term.map(|sum| (sum / short_term_total).sqrt()),
        }
    }

    /// For each file, the chance that it changes along with the others, given their probabilities.
    pub fn expected_co_change(&self, probabilities: &Scores) -> Scores {
        // A file's probability is spread evenly over its commits.
        let share_per_commit = |file: u32| {
            let file = file as usize;
            if probabilities[file] > 0.0 {
                probabilities[file] / self.long_term_activity[file].exp()
            } else {
                0.0
            }
        };
        let mut expected = self.zeros();
        for (age, files) in self.commits.iter().enumerate() {
            let total: f32 = files.iter().map(|&file| share_per_commit(file)).sum();
            if total <= 0.0 {
                continue;
            }
            let weight = decay(age, half_life::LONG_TERM_ACTIVITY) / (files.len() as f32).sqrt();
            for &file in *files {
                let from_others = (total - share_per_commit(file)).max(0.0);
                expected[file as usize] += weight * from_others;
            }
        }
        expected
    }

    /// How often commits with `word` in their subject touched the files in `found_in`, from 0 to 1.
    /// It tells a word that names code, such as "cookie", from a kind of work, such as "fix".
    pub fn precision(&self, word: &Word, found_in: &[u32]) -> f32 {
        let mut hits = PRIOR_HITS;
        let mut trials = PRIOR_TRIALS;
        for &commit in word.in_subjects.iter().take(PRECISION_SAMPLE) {
            let files = self.commits[commit as usize];
            let found = files.iter().filter(|&&file| ids::contains(found_in, file)).count();
            hits += (found as f32 / files.len().max(1) as f32).sqrt();
            trials += 1.0;
        }
        hits / trials
    }

    /// For each file, BM25 of the query against the subjects of all its commits.
    pub fn subjects_bm25(&self, query: &Query) -> Scores {
        let mut scores = self.zeros();
        // A file for each commit that touched it and has the word.
        let mut hits: Vec<u32> = Vec::new();
        for &(word, weight) in query {
            hits.clear();
            for &commit in &word.in_subjects {
                hits.extend_from_slice(self.commits[commit as usize]);
            }
            hits.sort_unstable();
            let rarity = self.rarity(word);
            for same_file in hits.chunk_by(|a, b| a == b) {
                let file = same_file[0] as usize;
                let count = same_file.len() as f32;
                let for_length = SUBJECT_SATURATION_PER_COMMIT * self.commit_counts[file];
                scores[file] += weight * rarity * count / (count + SUBJECT_SATURATION + for_length);
            }
        }
        scores
    }

    pub fn similar_commits(&self, query: &Query) -> SimilarCommits {
        let similarities = self.subject_similarities(query);
        let mut similar = SimilarCommits {
            best_similarity: self.zeros(),
            recent_similarity: self.zeros(),
            votes: self.zeros(),
            recent_votes: self.zeros(),
            counts: self.zeros(),
        };
        for Scored { id: age, score: similarity } in similarities.positive() {
            if age >= RECENT_COMMITS {
                break;
            }
            let decayed = similarity * decay(age, half_life::RECENT_SIMILARITY);
            similar.recent_similarity.raise(self.commits[age], decayed);
        }

        let nearest = best(similarities.positive().collect(), NEAREST_COMMITS);
        for Scored { id: age, score: similarity } in nearest {
            let files = self.commits[age];
            // Cubed, so that one close match outvotes many loose ones.
            let vote = similarity.powi(3) / (files.len() as f32).sqrt();
            similar.votes.add(files, vote);
            similar.recent_votes.add(files, vote * decay(age, half_life::RECENT_VOTES));
            similar.best_similarity.raise(files, similarity);
            similar.counts.add(files, indicator(similarity > CLEARLY_SIMILAR));
        }
        similar.recent_votes = similar.recent_votes.map(f32::sqrt);
        similar
    }

    /// For each commit, the cosine similarity of its subject and the query.
    fn subject_similarities(&self, query: &Query) -> Scores {
        let mut dot_products = Scores::zeros(self.commits.len());
        let mut squared_query_length = f32::MIN_POSITIVE;
        for &(word, weight) in query {
            if word.in_subjects.is_empty() {
                continue;
            }
            let rarity = self.rarity(word);
            dot_products.add(&word.in_subjects, weight * rarity * rarity);
            squared_query_length += (weight * rarity).powi(2);
        }
        dot_products.map_with_id(|commit, dot_product| {
            let words = f32::from(self.subject_lengths[commit].max(SHORTEST_SUBJECT));
            let subject_length = TYPICAL_RARITY * words.sqrt();
            (dot_product / squared_query_length.sqrt() / subject_length).min(1.0)
        })
    }

    /// A word's inverse document frequency among the subjects.
    fn rarity(&self, word: &Word) -> f32 {
        ((self.commits.len() + 1) as f32 / word.in_subjects.len() as f32).ln()
    }

    fn zeros(&self) -> Scores {
        Scores::zeros(self.file_count)
    }
}

fn decay(age: usize, half_life: f32) -> f32 {
    // The floor keeps the arithmetic out of the slow subnormal range.
    const MOST_HALVINGS: f32 = 40.0;
    (-(age as f32) / half_life).max(-MOST_HALVINGS).exp2()
}
