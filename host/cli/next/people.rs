//! Steps that only a person can take.

use pcl_base::error::Result;
use pcl_store::records::{
    Decision, Escalation, Feature, FeatureStatus, OpenQuestions, TestCase, TestStatus,
};
use pcl_store::{Id, Store};

use super::{Step, Target};
use crate::records::checkpoint::CheckpointStatus;
use crate::records::escalation::EscalationView;

rules! {
    ANSWER: 10, HumanDecision, "resolve_escalation", "The escalation has its answer.";
    DECIDE: 20, HumanDecision, "resolve_decision",   "The decision is settled.";
    REVIEW: 58, HumanDecision, "checkpoint_review",  "The count of features starts again.";
    COVER:  65, HumanDecision, "cover_feature",      "The feature is a step nearer to passing.";
}

/// The step for every open escalation, worst first, and then for every open decision.
pub fn questions(store: &Store) -> Result<Vec<Step>> {
    let open = OpenQuestions::load(store)?;
    let escalations = EscalationView::load_all(store, open.escalations)?;
    Ok(escalations.into_iter().map(answer).chain(open.decisions.into_iter().map(decide)).collect())
}

/// The first of [`questions`].
pub fn first_question(store: &Store) -> Result<Option<Step>> {
    let open = OpenQuestions::load(store)?;
    if let Some(worst) = open.escalations.into_iter().next() {
        return Ok(Some(answer(EscalationView::load(store, worst)?)));
    }
    Ok(open.decisions.into_iter().next().map(decide))
}

fn answer(view: EscalationView) -> Step {
    let Escalation { id, severity, question, recommendation, .. } = view.escalation.clone();
    let reason = format!("{id} ({severity}) asks: {question}");
    let decided =
        view.linked_decision_ids.last().map(|it| format!(" --decision {it}")).unwrap_or_default();
    let command = format!("pcl escalation resolve {id}{decided} --summary '<the answer>'");
    let cancel = format!("pcl escalation cancel {id} --summary '<why>'");
    let step = ANSWER.step(Target::Escalation(view), reason, command).with_advice(recommendation);
    step.with_option("Reject", cancel, "Work goes on unanswered.")
}

pub fn decision_blocking(store: &Store, record: Id) -> Result<Option<Step>> {
    Ok(Decision::open_for(store, record)?.into_iter().next().map(decide))
}

pub fn decide(decision: Decision) -> Step {
    let (id, advice) = (decision.id, decision.recommendation.clone());
    let reason = format!("{id} asks: {}", decision.question);
    let command =
        format!("pcl decision resolve {id} --selected-option '<the choice>' --reason '<why>'");
    let step = DECIDE.step(Target::Decision(decision), reason, command).with_advice(advice);
    step.with_option(
        "Hold",
        format!("pcl decision waive {id} --reason '<why>'"),
        "Work goes on undecided.",
    )
}

pub fn due_checkpoint(store: &Store) -> Result<Option<Step>> {
    Ok(CheckpointStatus::if_due(store)?.map(|status| {
        let count = status.since.completed_features_since_checkpoint;
        let reason = format!("{count} features were finished since anyone looked at the whole.");
        let command = "pcl checkpoint record --summary '<what you concluded>' --evidence '<what you looked at>'";
        REVIEW.step(Target::Checkpoint { status, ok: true }, reason, command.into())
    }))
}

pub fn uncovered_feature(store: &Store) -> Result<Option<Step>> {
    let Some(feature) = Feature::uncovered(store)?.into_iter().next() else { return Ok(None) };
    let id = feature.id;
    let tests = TestCase::of_feature(store, id)?;
    let shown = "--summary '<what happened>' --evidence '<what shows it>'";
    let set = |status| format!("pcl feature status {id} --status {status} {shown}");
    let command = match tests.iter().find(|test| TestCase::PASS.from.contains(&test.status)) {
        Some(test) => format!("pcl test pass {} {shown}", test.id),
        None if tests.iter().any(|test| test.status == TestStatus::Passing) => {
            set(FeatureStatus::Passing)
        }
        None => format!(
            "pcl test plan --feature {id} --type unit --scenario '<what is done>' --expected '<the result>'"
        ),
    };
    let reason = format!("{id} is {}: {}", feature.status, feature.name);
    Ok(Some(COVER.step(Target::Feature(feature), reason, command).with_option(
        "Reject",
        set(FeatureStatus::Waived),
        "The feature goes untested.",
    )))
}
