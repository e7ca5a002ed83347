//! Checks a bundle against itself. A new bundle and a saved one go through the same rules, which
//! see only what is public.

use super::selection::{self, LEAD_LIMIT};
use super::{BINDING_VERSION, CONTRACT, digest, episodes, facts, lead, population, review, totals};
use crate::wit::sessions::Failure::*;
use crate::wit::sessions::*;

/// The verdict of a bundle that has not been reconciled yet.
pub const PENDING: Verdict = Verdict {
    status: BindingStatus::Unavailable,
    comparison: Comparison::NotComparableSelectionOrPolicy,
    failures: Vec::new(),
};

pub fn reconcile(bundle: &Bundle) -> Verdict {
    let mut audit = Audit { verdict: PENDING };
    audit.require(bundle.contract_version == CONTRACT, ContractUnsupported);
    let frozen = audit.present(&bundle.population, PopulationBindingMissing);
    if let Some(frozen) = frozen {
        audit.population(frozen, &bundle.scope);
    }
    if let Some(facts) = audit.present(&bundle.facts, LaneMissing) {
        audit.facts(facts, frozen, bundle.scope.depth);
    }
    audit.require(bundle.lead.is_some() || bundle.lanes == Lanes::Facts, LaneMissing);
    if let Some(lead) = &bundle.lead {
        audit.lead(lead, frozen);
    }
    if let (Some(review), Some(facts)) = (&bundle.review, &bundle.facts) {
        audit.require(review::follows_from(review, &facts.work), DisplayedCountsMismatch);
    }
    if let Some((facts, lead)) = comparable_totals(bundle) {
        audit.verdict.comparison = Comparison::Comparable;
        audit.require(facts == lead, CrossLaneEpisodesMismatch);
    }
    audit.conclude()
}

pub fn verify(saved: &Bundle, recomputed: Option<&Bundle>) -> Verdict {
    let mut audit = Audit { verdict: reconcile(saved) };
    if audit.verdict.failures.is_empty() {
        audit.require(saved.verdict == audit.verdict, VerdictMismatch);
    }
    // A bundle that was closed when it was made keeps its causes.
    for cause in &saved.verdict.failures {
        audit.fail(*cause);
    }
    audit.require(saved.checksum == digest::checksum(saved), ChecksumMismatch);

    // What was read and skipped is not compared: it moves as transcripts grow past the window.
    // Nor is the window before, whose transcripts the agents may have cleaned up by now.
    match recomputed {
        Some(again) if again.scope != saved.scope => audit.fail(RecomputedScopeMismatch),
        Some(again) if again.population != saved.population => {
            audit.fail(RecomputedPopulationMismatch);
        }
        Some(again) if rules_version(again) == rules_version(saved) => {
            let is_same = again.facts == saved.facts && again.lead == saved.lead;
            audit.require(is_same, RecomputedCountsMismatch);
        }
        _ => {}
    }
    audit.conclude()
}

fn rules_version(bundle: &Bundle) -> Option<u32> {
    bundle.facts.as_ref().map(|facts| facts.projection.rules_version)
}

/// Each lane's count of Episodes, if they cut the same sessions by the same rules.
fn comparable_totals(bundle: &Bundle) -> Option<(u32, u32)> {
    let (facts, lead) = (bundle.facts.as_ref()?, bundle.lead.as_ref()?);
    let (all, some) = (facts.selection.as_ref()?, lead.selection.as_ref()?);
    let totals =
        (facts.admission.as_ref()?.task_episodes, lead.admission.as_ref()?.projected_episodes);
    let is_same_policy = all.projection_policy_fingerprint == some.projection_policy_fingerprint;
    (all.selected == some.selected && is_same_policy).then_some(totals)
}

struct Audit {
    verdict: Verdict,
}

impl Audit {
    fn population(&mut self, binding: &PopulationBinding, scope: &Scope) {
        let PopulationBinding { schema_version, kind, omission, .. } = binding;
        self.header(*schema_version, *kind, BindingKind::SessionPopulationBinding);
        let is_sound = binding.scope_fingerprint == scope.fingerprint
            && binding.policy_fingerprint == population::policy_fingerprint(scope, omission)
            && omission.exact_identity_available != scope.excluded.is_empty();
        self.require(is_sound, InvalidSessionPopulation);
    }

    fn facts(&mut self, lane: &FactsLane, frozen: Option<&PopulationBinding>, depth: Depth) {
        let policy = episodes::policy_fingerprint(&lane.projection);
        if let Some((chosen, eligible)) =
            self.selection(&lane.population, &lane.selection, frozen, &policy)
        {
            self.require(chosen.strategy == Strategy::AllEligible, SelectionStrategyMismatch);
            self.require(chosen.selected == *eligible, SessionSelectionOutsidePopulation);
        }

        let Some(it) = self.present(&lane.admission, AdmissionBindingMissing) else { return };
        self.header(it.schema_version, it.kind, BindingKind::SessionAdmissionBinding);
        self.require(it.projection_policy_fingerprint == policy, ProjectionPolicyMismatch);
        let episodes = [it.candidate_episodes, it.no_request, it.self_analysis, it.low_signal];
        self.sum(it.task_episodes, &episodes, TaskEpisodesUnreconciled);
        let requests = [it.distinct_requests, it.duplicate_requests];
        self.sum(it.candidate_episodes, &requests, CandidateEpisodesUnreconciled);
        let distinct = [it.emitted_candidates, it.candidate_budget];
        self.sum(it.distinct_requests, &distinct, DistinctRequestsUnreconciled);

        self.work(&lane.work, it.task_episodes);
        for candidate in &lane.candidates {
            self.work(&candidate.work, 1);
        }
        let is_shown_right = lane.candidates.len() == it.emitted_candidates as usize
            && lane.candidates.len() <= facts::candidate_limit(depth)
            && lane.work.tool_calls == totals::sum(lane.tools.iter().map(|row| &row.calls))
            && lane.work.tokens == totals::sum(lane.tokens.iter().map(|row| &row.tokens));
        self.require(is_shown_right, DisplayedCountsMismatch);
    }

    fn lead(&mut self, lane: &LeadLane, frozen: Option<&PopulationBinding>) {
        let policy = episodes::policy_fingerprint(&lane.projection);
        if let Some((chosen, eligible)) =
            self.selection(&lane.population, &lane.selection, frozen, &policy)
        {
            let is_as_ruled = chosen.strategy == selection::lead_strategy(eligible.count)
                && chosen.selected.count == eligible.count.min(LEAD_LIMIT);
            self.require(is_as_ruled, SelectionStrategyMismatch);
            let is_subset = match &lane.subset_proof {
                Some(proof) => selection::proves(proof, &chosen.selected, eligible),
                None => chosen.selected == *eligible,
            };
            self.require(is_subset, SessionSelectionOutsidePopulation);
        }

        let Some(it) = self.present(&lane.admission, AdmissionBindingMissing) else { return };
        self.header(it.schema_version, it.kind, BindingKind::LeadAdmissionBinding);
        self.require(it.projection_policy_fingerprint == policy, ProjectionPolicyMismatch);
        let episodes = [it.admitted_episodes, it.zero_signal_discarded_episodes];
        self.sum(it.projected_episodes, &episodes, ProjectedEpisodesUnreconciled);
        self.sum(it.admitted_episodes, &[it.retained_task_episodes], AdmittedEpisodesUnreconciled);

        self.work(&lane.work, it.retained_task_episodes);
        self.require(lane.findings == lead::findings(&lane.work), DisplayedCountsMismatch);
    }

    /// Checks what the lanes have in common, and returns the selection and its parent if both exist.
    fn selection<'a>(
        &mut self,
        given: &Option<PopulationBinding>,
        chosen: &'a Option<SelectionBinding>,
        frozen: Option<&'a PopulationBinding>,
        policy: &Fingerprint,
    ) -> Option<(&'a SelectionBinding, &'a SessionSet)> {
        if let Some((given, frozen)) = self.present(given, PopulationBindingMissing).zip(frozen) {
            self.require(given == frozen, SessionPopulationBindingMismatch);
        }
        let chosen = self.present(chosen, SelectionBindingMissing)?;
        self.header(chosen.schema_version, chosen.kind, BindingKind::SessionSelectionBinding);
        self.require(chosen.projection_policy_fingerprint == *policy, ProjectionPolicyMismatch);
        let eligible = &frozen?.eligible;
        let is_child = chosen.parent_population_fingerprint == eligible.fingerprint;
        self.require(is_child, ParentPopulationMismatch);
        Some((chosen, eligible))
    }

    fn work(&mut self, work: &Work, episodes: u32) {
        let Work { changes, checks, .. } = *work;
        let endings = [changes.passed, changes.failed, changes.unknown, changes.unchecked];
        self.sum(changes.episodes, &endings, DisplayedCountsMismatch);
        let results = [checks.passed, checks.failed, checks.unknown];
        self.sum(checks.runs, &results, DisplayedCountsMismatch);
        let fits = work.episodes == episodes && changes.episodes <= episodes;
        self.require(fits, DisplayedCountsMismatch);
    }

    fn header(&mut self, version: u32, kind: BindingKind, expected: BindingKind) {
        self.require(version == BINDING_VERSION && kind == expected, ContractUnsupported);
    }

    fn sum(&mut self, whole: u32, parts: &[u32], failure: Failure) {
        let total: u64 = parts.iter().copied().map(u64::from).sum();
        self.require(u64::from(whole) == total, failure);
    }

    fn present<'a, T>(&mut self, part: &'a Option<T>, failure: Failure) -> Option<&'a T> {
        self.require(part.is_some(), failure);
        part.as_ref()
    }

    fn require(&mut self, holds: bool, failure: Failure) {
        if !holds {
            self.fail(failure);
        }
    }

    /// Keeps the causes in order, each once.
    fn fail(&mut self, failure: Failure) {
        if let Err(place) = self.verdict.failures.binary_search(&failure) {
            self.verdict.failures.insert(place, failure);
        }
    }

    fn conclude(self) -> Verdict {
        let missing = [
            PopulationBindingMissing,
            LaneMissing,
            SelectionBindingMissing,
            AdmissionBindingMissing,
        ];
        let status = match &self.verdict.failures[..] {
            [] => BindingStatus::Bound,
            causes if causes.iter().any(|it| missing.contains(it)) => BindingStatus::Unavailable,
            _ => BindingStatus::Conflict,
        };
        Verdict { status, ..self.verdict }
    }
}
