//! Picks the few things most worth changing, by the active time that each took or put in doubt.

use std::cmp::Reverse;

use super::totals::{self, Total};
use crate::wit::sessions::*;

const MOST_FINDINGS: usize = 5;
/// Of topics that cost the same, the earlier one is shown first.
const TOPICS: [Topic; 13] = [
    Topic::ChangesLeftFailing,
    Topic::ChangesUnchecked,
    Topic::ChangesUnclassified,
    Topic::ChecksWithoutResult,
    Topic::EditBeforeRead,
    Topic::TextNotFound,
    Topic::MissingFile,
    Topic::MissingProgram,
    Topic::TimedOut,
    Topic::RefusedByRule,
    Topic::RefusedByPerson,
    Topic::RepeatedReads,
    Topic::LookupsBeforeFirstEdit,
];
/// The odd piped check or second look at a file is no habit to change.
const LEAST_PERCENT_OF_A_HABIT: u64 = 5;
/// Any change needs a few files found and read, however well the task was handed over.
const USUAL_LOOKUPS_FOR_A_CHANGE: u32 = 5;

/// `work` is the sum of `sessions`.
pub fn run(work: &Work, sessions: &[SessionEpisodes], earlier: &[SessionEpisodes]) -> Review {
    let earlier: Work = totals::sum(episodes(earlier).map(|episode| &episode.work));
    let earlier = Some(earlier).filter(|work| work.episodes > 0);

    let mut topics = TOPICS.to_vec();
    topics.retain(|topic| is_worth_saying(*topic, &measure(*topic, work)));
    topics.sort_by_key(|topic| Reverse(measure(*topic, work).millis));
    topics.truncate(MOST_FINDINGS);

    let mut findings = Vec::new();
    for topic in topics {
        let costliest = episodes(sessions).max_by_key(|episode| {
            let measure = measure(topic, &episode.work);
            (measure.millis, measure.share.count)
        });
        let example = costliest.and_then(|episode| episode.fingerprint.clone());
        findings.push(finding(topic, work, earlier.as_ref(), example));
    }
    Review { findings, earlier }
}

/// Whether every figure of a saved review is the one that the totals give. Which topics it chose is
/// not checked, so that a better choice later does not spoil saved bundles.
pub fn follows_from(review: &Review, work: &Work) -> bool {
    let is_right = |saved: &CostlyPattern| {
        *saved == finding(saved.topic, work, review.earlier.as_ref(), saved.example.clone())
    };
    review.findings.len() <= MOST_FINDINGS && review.findings.iter().all(is_right)
}

fn episodes(sessions: &[SessionEpisodes]) -> impl Iterator<Item = &Episode> {
    sessions.iter().flat_map(|session| &session.episodes)
}

fn finding(
    topic: Topic,
    work: &Work,
    earlier: Option<&Work>,
    example: Option<Fingerprint>,
) -> CostlyPattern {
    let Measure { share, because, millis } = measure(topic, work);
    let earlier = earlier.map(|work| measure(topic, work).share).filter(|share| share.out_of > 0);
    CostlyPattern { topic, share, because, seconds: totals::seconds(millis), earlier, example }
}

struct Measure {
    share: Share,
    because: Option<u32>,
    millis: u64,
}

fn measure(topic: Topic, work: &Work) -> Measure {
    let it = work.breakdown.as_ref().unwrap_or(&Breakdown::ZERO);
    let (changes, calls) = (work.changes.episodes, work.tool_calls);
    let (tally, out_of, because) = match topic {
        Topic::ChangesLeftFailing => {
            (it.changes_left_failing, changes, Some(it.changes_left_failing_tests))
        }
        Topic::ChangesUnchecked => {
            (it.changes_unchecked, changes, Some(it.changes_checked_too_early))
        }
        Topic::ChangesUnclassified => {
            (it.changes_unclassified, changes, Some(it.commands_after_unclassified_changes))
        }
        Topic::ChecksWithoutResult => {
            (it.checks_without_result, work.checks.runs, Some(it.checks_with_hidden_status))
        }
        Topic::EditBeforeRead => (it.edit_before_read, calls, None),
        Topic::TextNotFound => {
            let mismatches = totals::sum([&it.text_not_found, &it.text_not_unique]);
            (mismatches, calls, Some(it.text_not_found.count))
        }
        Topic::MissingFile => (it.missing_file, calls, None),
        Topic::MissingProgram => (it.missing_program, calls, None),
        Topic::TimedOut => (it.timed_out, calls, None),
        Topic::RefusedByRule => (it.refused_by_rule, calls, None),
        Topic::RefusedByPerson => (it.refused_by_person, calls, None),
        Topic::RepeatedReads => (it.repeated_reads, it.reads, None),
        Topic::LookupsBeforeFirstEdit => {
            let lookups = it.lookups_before_first_edit;
            (lookups, calls, lookups.count.checked_div(changes))
        }
    };
    Measure { share: Share { count: tally.count, out_of }, because, millis: tally.millis }
}

fn is_worth_saying(topic: Topic, measure: &Measure) -> bool {
    let Share { count, out_of } = measure.share;
    match topic {
        _ if count == 0 => false,
        Topic::ChecksWithoutResult | Topic::RepeatedReads => {
            u64::from(count) * 100 >= u64::from(out_of) * LEAST_PERCENT_OF_A_HABIT
        }
        Topic::LookupsBeforeFirstEdit => measure.because > Some(USUAL_LOOKUPS_FOR_A_CHANGE),
        _ => true,
    }
}
