//! The second lane: findings from a bounded, evenly spaced selection of the population.

use super::episodes::{self, PROJECTION};
use super::{BINDING_VERSION, population, selection, totals};
use crate::wit::sessions::*;

const MOST_FINDINGS: usize = 5;

pub fn run(population: &Population, sessions: &[SessionEpisodes]) -> LeadLane {
    let eligible = population::names(&population.members);
    let strategy = selection::lead_strategy(eligible.len() as u32);
    let selected: Vec<_> = selection::lead_ranks(eligible.len() as u32)
        .into_iter()
        .filter_map(|rank| sessions.iter().find(|it| it.session == *eligible[rank as usize]))
        .collect();

    let projected = || selected.iter().flat_map(|session| &session.episodes);
    let (mut admitted_episodes, mut zero_signal_discarded_episodes) = (0, 0);
    for episode in projected() {
        if has_signal(episode) {
            admitted_episodes += 1
        } else {
            zero_signal_discarded_episodes += 1
        }
    }
    let work: Work = totals::sum(projected().filter(|it| has_signal(it)).map(|it| &it.work));

    let used: Vec<_> = selected.iter().map(|session| &session.session).collect();
    LeadLane {
        population: Some(population.binding.clone()),
        selection: Some(selection::binding(population, strategy, &used)),
        admission: Some(LeadAdmissionBinding {
            schema_version: BINDING_VERSION,
            kind: BindingKind::LeadAdmissionBinding,
            projection_policy_fingerprint: episodes::policy_fingerprint(&PROJECTION),
            projected_episodes: selected.iter().map(|it| it.episodes.len() as u32).sum(),
            admitted_episodes,
            zero_signal_discarded_episodes,
            retained_task_episodes: work.episodes,
        }),
        projection: PROJECTION,
        subset_proof: (strategy == Strategy::Stratified).then(|| selection::prove(&eligible)),
        findings: findings(&work),
        work,
    }
}

fn has_signal(episode: &Episode) -> bool {
    let work = &episode.work;
    let is_lifecycle = episode.request.is_some_and(|request| request.intent == Intent::Lifecycle);
    work.edits > 0 || work.checks.runs > 0 || work.friction.denials > 0 || is_lifecycle
}

pub fn findings(work: &Work) -> Vec<Finding> {
    use FindingKind::*;
    let Work { changes, checks, friction, .. } = *work;
    // The last column is the least share, in percent, worth saying. Agents probe by trial, so a
    // few failed calls are normal; the same goes for the odd pipe or interruption.
    let possible = [
        (ChangesLeftFailing, changes.failed, changes.episodes, 0),
        (ChangesUnchecked, changes.unchecked, changes.episodes, 0),
        (CheckResultsHidden, checks.unknown, checks.runs, 10),
        (CallsDenied, friction.denials, work.tool_calls, 0),
        (CallsFailing, friction.failed_calls, work.tool_calls, 10),
        (AgentInterrupted, friction.interruptions, work.requests, 10),
        (FailuresRepaired, work.repair_loops, checks.failed, 0),
        (ChangesChecked, changes.passed, changes.episodes, 0),
    ];
    let mut findings = Vec::new();
    for (kind, count, out_of, least_percent) in possible {
        if count > 0 && u64::from(count) * 100 >= u64::from(out_of) * least_percent {
            findings.push(Finding { kind, count, out_of });
        }
    }
    findings.truncate(MOST_FINDINGS);
    findings
}
