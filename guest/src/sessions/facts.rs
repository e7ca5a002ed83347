//! The first lane: totals over every eligible session, and the few Episodes most worth a look.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::episodes::{self, PROJECTION};
use super::{BINDING_VERSION, calendar, selection, totals};
use crate::wit::sessions::*;

/// Places kept for Episodes whose check has a result, before other classes are covered.
const CHECKED_PLACES: usize = 2;

pub fn run(population: &Population, sessions: &[SessionEpisodes], depth: Depth) -> FactsLane {
    let all = || sessions.iter().flat_map(|session| &session.episodes);
    let (admission, candidates) = admit(&all().collect::<Vec<_>>(), candidate_limit(depth));

    let (mut tools, mut tokens) = (Vec::new(), Vec::new());
    for session in sessions {
        for row in &session.tools {
            totals::add_tool_use(&mut tools, row);
        }
        for row in &session.tokens {
            totals::add_token_use(&mut tokens, &row.day, row.model, &row.tokens);
        }
    }

    // The selection is what this lane was handed, not what the population says it should be.
    let used: Vec<_> = sessions.iter().map(|session| &session.session).collect();
    FactsLane {
        population: Some(population.binding.clone()),
        selection: Some(selection::binding(population, Strategy::AllEligible, &used)),
        admission: Some(admission),
        projection: PROJECTION,
        work: totals::sum(all().map(|episode| &episode.work)),
        tools,
        tokens,
        candidates,
    }
}

pub fn candidate_limit(depth: Depth) -> usize {
    match depth {
        Depth::Quick => 3,
        Depth::Normal => 5,
    }
}

/// Every counter is taken from its own list or tally; none is a difference of the others.
fn admit(episodes: &[&Episode], limit: usize) -> (SessionAdmissionBinding, Vec<Candidate>) {
    let (mut no_request, mut self_analysis, mut low_signal) = (0, 0, 0);
    let mut admitted = Vec::new();
    for &episode in episodes {
        match episode.request {
            None => no_request += 1,
            Some(request) if request.intent == Intent::SelfAnalysis => self_analysis += 1,
            Some(_) if is_low_signal(&episode.work) => low_signal += 1,
            Some(request) => admitted.push((request.key, episode)),
        }
    }
    admitted.sort_by_key(|(_, episode)| Reverse(rank(episode)));

    let mut duplicate_requests = 0;
    let mut occurrences = BTreeMap::<u64, u32>::new();
    let mut distinct = Vec::new();
    for &(key, episode) in &admitted {
        let seen = occurrences.entry(key).or_default();
        *seen += 1;
        if *seen == 1 {
            distinct.push((key, episode));
        } else {
            duplicate_requests += 1;
        }
    }

    let chosen = choose(&distinct, limit);
    let (mut candidates, mut candidate_budget) = (Vec::new(), 0);
    for (key, episode) in &distinct {
        if !chosen.contains(key) {
            candidate_budget += 1;
            continue;
        }
        candidates.push(Candidate {
            day: calendar::day(episode.started),
            class: class(episode),
            occurrences: occurrences[key],
            work: episode.work,
            episode: episode.fingerprint.clone(),
        });
    }

    let binding = SessionAdmissionBinding {
        schema_version: BINDING_VERSION,
        kind: BindingKind::SessionAdmissionBinding,
        projection_policy_fingerprint: episodes::policy_fingerprint(&PROJECTION),
        task_episodes: episodes.len() as u32,
        candidate_episodes: admitted.len() as u32,
        distinct_requests: occurrences.len() as u32,
        emitted_candidates: chosen.len() as u32,
        no_request,
        self_analysis,
        low_signal,
        duplicate_requests,
        candidate_budget,
    };
    (binding, candidates)
}

fn is_low_signal(work: &Work) -> bool {
    work.tool_calls == 0 && work.completions == 0 && work.friction.interruptions == 0
}

/// Strength of checking, then risk, delivery, follow-ups, edits and any tool; then the newest.
fn rank(episode: &Episode) -> impl Ord + use<> {
    let Work { checks, friction, .. } = episode.work;
    let work = &episode.work;
    let signs = [
        work.repair_loops > 0,
        has_check_result(work),
        checks.runs > 0,
        friction.denials > 0,
        friction.failed_calls > 0,
        work.completions > 0,
        work.requests > 1,
        work.edits > 0,
        work.tool_calls > 0,
    ];
    (signs, episode.started)
}

fn has_check_result(work: &Work) -> bool {
    work.checks.passed > 0 || work.checks.failed > 0
}

/// The request keys to show: checked Episodes, then one of each class not yet shown, then by rank.
fn choose(ranked: &[(u64, &Episode)], limit: usize) -> Vec<u64> {
    let mut keys = Vec::new();
    let mut classes_shown = BTreeSet::new();
    let checked = ranked.iter().filter(|(_, episode)| has_check_result(&episode.work));
    for (key, episode) in checked.take(CHECKED_PLACES) {
        keys.push(*key);
        classes_shown.insert(class(episode));
    }

    let mut best_of_class = BTreeMap::new();
    for (key, episode) in ranked {
        if !classes_shown.contains(&class(episode)) {
            best_of_class.entry(class(episode)).or_insert(*key);
        }
    }
    keys.extend(best_of_class.into_values());

    for (key, _) in ranked {
        if keys.len() < limit && !keys.contains(key) {
            keys.push(*key);
        }
    }
    keys.truncate(limit);
    keys
}

fn class(episode: &Episode) -> EpisodeClass {
    let Work { changes, checks, friction, repair_loops, tool_calls, .. } = episode.work;
    let is_lifecycle = episode.request.is_some_and(|request| request.intent == Intent::Lifecycle);
    let had_trouble = friction.failed_calls > 0 || friction.interruptions > 0 || checks.failed > 0;
    if repair_loops > 0 {
        EpisodeClass::ValidationRepair
    } else if changes.episodes > changes.passed {
        EpisodeClass::ChangeGap
    } else if changes.passed > 0 {
        EpisodeClass::CheckedChange
    } else if friction.denials > 0 {
        EpisodeClass::OperationControl
    } else if is_lifecycle {
        EpisodeClass::LifecycleDemand
    } else if had_trouble {
        EpisodeClass::DeliveryRecovery
    } else if tool_calls > 0 {
        EpisodeClass::ReadOnlyWork
    } else {
        EpisodeClass::ActivityOnly
    }
}
