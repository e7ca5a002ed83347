use Failure::*;

use super::*;
use crate::sessions::{digest, episodes as cutting, selection};

fn verify(bundle: Bundle) -> Verdict {
    Component::verify(VerifyRequest { bundle, recomputed: None })
}

fn sample(sessions: u64) -> AssembleRequest {
    parts((0..sessions).map(|key| events(&[ask(key), edit(), ask(0), read()])).collect())
}

/// The causes found after a change that also mends the checksum, as a careful forger would.
fn forged(sessions: u64, change: impl FnOnce(&mut Bundle)) -> Vec<Failure> {
    let mut bundle = Component::assemble(sample(sessions));
    change(&mut bundle);
    bundle.checksum = digest::checksum(&bundle);
    verify(bundle).failures
}

fn facts(bundle: &mut Bundle) -> &mut FactsLane {
    bundle.facts.as_mut().unwrap()
}

fn lead(bundle: &mut Bundle) -> &mut LeadLane {
    bundle.lead.as_mut().unwrap()
}

fn funnel(bundle: &mut Bundle) -> &mut SessionAdmissionBinding {
    facts(bundle).admission.as_mut().unwrap()
}

fn lead_funnel(bundle: &mut Bundle) -> &mut LeadAdmissionBinding {
    lead(bundle).admission.as_mut().unwrap()
}

fn lead_selection(bundle: &mut Bundle) -> &mut SelectionBinding {
    lead(bundle).selection.as_mut().unwrap()
}

#[test]
fn each_cause_has_its_own_code() {
    type Change = fn(&mut Bundle);
    let cases: [(Change, Failure); 19] = [
        (|it| funnel(it).schema_version = 2, ContractUnsupported),
        (|it| it.population = None, PopulationBindingMissing),
        (|it| facts(it).population = None, PopulationBindingMissing),
        (|it| it.lead = None, LaneMissing),
        (|it| lead(it).selection = None, SelectionBindingMissing),
        (|it| facts(it).admission = None, AdmissionBindingMissing),
        (|it| it.scope.fingerprint.push('0'), InvalidSessionPopulation),
        (
            |it| lead(it).population.as_mut().unwrap().omission.active_sessions += 1,
            SessionPopulationBindingMismatch,
        ),
        (|it| lead_selection(it).parent_population_fingerprint.push('0'), ParentPopulationMismatch),
        (|it| lead_selection(it).strategy = Strategy::AllEligible, SelectionStrategyMismatch),
        (|it| lead(it).subset_proof = None, SessionSelectionOutsidePopulation),
        (|it| lead(it).projection.idle_gap_seconds += 1, ProjectionPolicyMismatch),
        (|it| funnel(it).low_signal += 1, TaskEpisodesUnreconciled),
        (|it| funnel(it).duplicate_requests += 1, CandidateEpisodesUnreconciled),
        (|it| funnel(it).candidate_budget += 1, DistinctRequestsUnreconciled),
        (|it| lead_funnel(it).projected_episodes += 1, ProjectedEpisodesUnreconciled),
        (
            |it| {
                lead_funnel(it).admitted_episodes += 1;
                lead_funnel(it).projected_episodes += 1;
            },
            AdmittedEpisodesUnreconciled,
        ),
        (|it| facts(it).tools[0].calls += 1, DisplayedCountsMismatch),
        (|it| it.verdict.comparison = Comparison::Comparable, VerdictMismatch),
    ];
    for (change, cause) in cases {
        assert_eq!(forged(50, change), [cause]);
    }
}

#[test]
fn a_sum_that_only_holds_by_overflow_fails() {
    let wrap = |it: &mut Bundle| (funnel(it).no_request, funnel(it).low_signal) = (u32::MAX, 1);
    assert_eq!(forged(3, wrap), [TaskEpisodesUnreconciled]);
}

#[test]
fn an_invented_stratified_selection_fails_even_with_a_matching_fingerprint() {
    for sessions in [41, 64, 333] {
        assert_eq!(forged(sessions, |_| {}), []);
        let invented = |it: &mut Bundle| lead_selection(it).selected.fingerprint = "0".repeat(16);
        assert_eq!(forged(sessions, invented), [SessionSelectionOutsidePopulation]);

        let with_outsider = |it: &mut Bundle| {
            let proof = lead(it).subset_proof.as_mut().unwrap();
            proof.selected[7] = "0".repeat(16);
            let set = selection::set_of(&proof.selected.iter().collect::<Vec<_>>());
            lead_selection(it).selected = set;
        };
        assert_eq!(forged(sessions, with_outsider), [SessionSelectionOutsidePopulation]);
    }
}

#[test]
fn lanes_are_compared_only_over_the_same_sessions_and_policy() {
    let inflate = |it: &mut Bundle| {
        lead_funnel(it).projected_episodes += 1;
        lead_funnel(it).zero_signal_discarded_episodes += 1;
    };
    assert_eq!(forged(40, inflate), [CrossLaneEpisodesMismatch]);
    assert_eq!(forged(41, inflate), []);

    let with_other_policy = |it: &mut Bundle| {
        inflate(it);
        lead(it).projection.idle_gap_seconds = 60;
        let policy = cutting::policy_fingerprint(&lead(it).projection);
        lead_selection(it).projection_policy_fingerprint = policy.clone();
        lead_funnel(it).projection_policy_fingerprint = policy;
        it.verdict.comparison = Comparison::NotComparableSelectionOrPolicy;
    };
    assert_eq!(forged(40, with_other_policy), []);
}

#[test]
fn a_session_outside_the_population_closes_the_bundle() {
    let changes: [fn(&mut Vec<SessionEpisodes>); 3] = [
        |it| it.push(SessionEpisodes { session: "active".into(), ..it[0].clone() }),
        |it| it.push(it[0].clone()),
        |it| it.truncate(2),
    ];
    for change in changes {
        let mut request = sample(3);
        change(&mut request.sessions);
        let closed = Component::assemble(request);
        assert_eq!((&closed.lead, closed.verdict.status), (&None, BindingStatus::Conflict));
        assert!(verify(closed).failures.contains(&SessionSelectionOutsidePopulation));
    }
}

#[test]
fn recomputing_names_the_first_thing_that_differs() {
    let against = |request| {
        let recomputed = Some(Component::assemble(request));
        Component::verify(VerifyRequest { bundle: Component::assemble(sample(3)), recomputed })
    };
    assert_eq!(against(sample(3)).failures, []);
    assert_eq!(against(sample(4)).failures, [RecomputedPopulationMismatch]);
    assert_eq!(against(parts(vec![vec![]; 3])).failures, [RecomputedCountsMismatch]);
    let elsewhere = AssembleRequest { scope: scope(&["a"]), ..sample(3) };
    assert_eq!(against(elsewhere).failures, [RecomputedScopeMismatch]);
}
