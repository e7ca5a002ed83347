//! Steps that only a person can take.

use pcl_base::error::Result;

use super::{Step, Target};
use crate::id::Id;
use crate::records::checkpoint::Standing;
use crate::records::decision::{Decision, DecisionStatus};
use crate::records::escalation::{Escalation, EscalationStatus, EscalationView};
use crate::records::feature::{Feature, FeatureStatus};
use crate::records::model::{BY_NUMBER, Record};
use crate::records::test_case::{TestCase, TestStatus};
use crate::store::Store;

rules! {
    ANSWER: 10, HumanDecision, "resolve_escalation", "The escalation has its answer.";
    DECIDE: 20, HumanDecision, "resolve_decision",   "The decision is settled.";
    REVIEW: 58, HumanDecision, "checkpoint_review",  "The count of features starts again.";
    COVER:  65, HumanDecision, "cover_feature",      "The feature is a step nearer to passing.";
}

/// The step for every open escalation, worst first, and then for every open decision.
pub fn questions(store: &Store) -> Result<Vec<Step>> {
    let escalations = EscalationView::load_all(store, open_escalations(store)?)?;
    let decisions = Decision::among(store, "status", &[DecisionStatus::Open])?;
    Ok(escalations.into_iter().map(answer).chain(decisions.into_iter().map(decide)).collect())
}

pub fn open_escalation(store: &Store) -> Result<Option<Step>> {
    let worst = open_escalations(store)?.into_iter().next();
    worst.map(|worst| EscalationView::load(store, worst).map(answer)).transpose()
}

fn open_escalations(store: &Store) -> Result<Vec<Escalation>> {
    let mut open = Escalation::among(store, "status", &[EscalationStatus::Open])?;
    open.sort_by_key(|escalation| escalation.severity);
    Ok(open)
}

fn answer(view: EscalationView) -> Step {
    let Escalation { id, severity, question, recommendation, .. } = view.escalation.clone();
    let reason = format!("{id} ({severity}) asks: {question}");
    let decided =
        view.linked_decision_ids.last().map(|it| format!(" --decision {it}")).unwrap_or_default();
    let command = format!("pcl escalation resolve {id}{decided} --summary '<the answer>'");
    let cancel = format!("pcl escalation cancel {id} --summary '<why>'");
    let step = ANSWER.step(Target::Escalation(view), reason, command).advised(recommendation);
    step.or("Reject", cancel, "Work goes on unanswered.")
}

pub fn open_decision(store: &Store) -> Result<Option<Step>> {
    Ok(Decision::first(store, &format!("WHERE status = ? {BY_NUMBER}"), [DecisionStatus::Open])?
        .map(decide))
}

pub fn decision_blocking(store: &Store, record: Id) -> Result<Option<Step>> {
    Ok(Decision::blocking(store, record)?
        .into_iter()
        .find(|it| it.status == DecisionStatus::Open)
        .map(decide))
}

fn decide(decision: Decision) -> Step {
    let (id, advice) = (decision.id, decision.recommendation.clone());
    let reason = format!("{id} asks: {}", decision.question);
    let command =
        format!("pcl decision resolve {id} --selected-option '<the choice>' --reason '<why>'");
    let step = DECIDE.step(Target::Decision(decision), reason, command).advised(advice);
    step.or("Hold", format!("pcl decision waive {id} --reason '<why>'"), "Work goes on undecided.")
}

pub fn due_checkpoint(store: &Store) -> Result<Option<Step>> {
    Ok(Standing::if_due(store)?.map(|standing| {
        let count = standing.since.completed_features_since_checkpoint;
        let reason = format!("{count} features were finished since anyone looked at the whole.");
        let command = "pcl checkpoint record --summary '<what you concluded>' --evidence '<what you looked at>'";
        REVIEW.step(Target::Checkpoint { standing, ok: true }, reason, command.into())
    }))
}

pub fn uncovered_feature(store: &Store) -> Result<Option<Step>> {
    use FeatureStatus::*;
    let uncovered = Feature::among(store, "status", &[Discovered, Specified, NeedsTest, NeedsFix])?;
    let Some(feature) = uncovered.into_iter().next() else { return Ok(None) };
    let id = feature.id;
    let tests = TestCase::among(store, "feature_id", &[id])?;
    let shown = "--summary '<what happened>' --evidence '<what shows it>'";
    let set = |status| format!("pcl feature status {id} --status {status} {shown}");
    let command = match tests.iter().find(|test| TestCase::PASS.from.contains(&test.status)) {
        Some(test) => format!("pcl test pass {} {shown}", test.id),
        None if tests.iter().any(|test| test.status == TestStatus::Passing) => set(Passing),
        None => format!(
            "pcl test plan --feature {id} --type unit --scenario '<what is done>' --expected '<the result>'"
        ),
    };
    let reason = format!("{id} is {}: {}", feature.status, feature.name);
    Ok(Some(COVER.step(Target::Feature(feature), reason, command).or(
        "Reject",
        set(Waived),
        "The feature goes untested.",
    )))
}
