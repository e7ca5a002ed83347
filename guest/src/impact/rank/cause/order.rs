//! Puts the source that was read among the files that were not.

use std::collections::BTreeMap;

use crate::impact::rank::Shortlisted;

/// Source comes before tests and docs for this many files, unless one is less likely than this.
const LEADING_SOURCES: usize = 5;
const LEAST_LEADING: f32 = 0.001;
/// Keeps a file just below the one before it.
const STEP_DOWN: f32 = 0.99;

/// Divides the probability that the source files had between them by their new `chances`.
pub fn share_out(
    shortlist: &mut [Shortlisted],
    chances: &BTreeMap<usize, f32>,
    puts_source_first: bool,
) {
    let (mut sources, mut others): (Vec<_>, Vec<_>) =
        shortlist.iter_mut().partition(|entry| chances.contains_key(&entry.file));
    let total: f32 = sources.iter().map(|entry| entry.probability).sum();
    for entry in &mut sources {
        entry.probability = total * chances[&entry.file];
    }
    sources.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    sources.truncate(LEADING_SOURCES);
    let last = sources.iter().rfind(|entry| chances[&entry.file] >= LEAST_LEADING);
    if puts_source_first && let Some(last) = last {
        others.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        let mut above = last.probability;
        for entry in others {
            entry.probability = entry.probability.min(STEP_DOWN * above);
            above = entry.probability;
        }
    }
    let total: f32 = shortlist.iter().map(|entry| entry.probability).sum();
    for entry in shortlist {
        entry.probability /= total.max(f32::MIN_POSITIVE);
    }
}
