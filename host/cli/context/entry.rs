//! How a pack mentions each kind of record: its id, status and title, and then its notes.

use pcl_component::wit::pack::{Entry, Note, NoteLabel};
use pcl_store::records::{
    Decision, Defect, Escalation, Feature, Goal, Job, Task, Verification, WorkflowRun,
};
use pcl_store::{EvidenceRow, Id};

use crate::records::common::cell;

pub fn task(task: &Task) -> Entry {
    entry(
        task.id,
        task.status,
        &task.title,
        [
            (NoteLabel::Priority, cell(task.priority)),
            (NoteLabel::Owner, cell(&task.owner)),
            (NoteLabel::Risk, cell(task.risk)),
            (NoteLabel::Effort, cell(&task.effort)),
        ],
    )
}

/// A task in a list of others.
pub fn task_line(task: &Task) -> Entry {
    entry(task.id, task.status, &task.title, [])
}

pub fn goal(goal: &Goal) -> Entry {
    entry(
        goal.id,
        goal.status,
        &goal.title,
        [
            (NoteLabel::Completion, unless_empty(&goal.completion_json)),
            (NoteLabel::Budget, unless_empty(&goal.budget_json)),
        ],
    )
}

pub fn feature(feature: &Feature) -> Entry {
    entry(
        feature.id,
        feature.status,
        &feature.name,
        [
            (NoteLabel::Surface, cell(&feature.surface)),
            (NoteLabel::Description, cell(&feature.description)),
        ],
    )
}

pub fn defect(defect: &Defect) -> Entry {
    entry(
        defect.id,
        defect.status,
        &defect.actual,
        [
            (NoteLabel::Expected, cell(&defect.expected)),
            (NoteLabel::Reproduction, cell(&defect.reproduction)),
            (NoteLabel::Severity, cell(defect.severity)),
        ],
    )
}

pub fn run(run: &WorkflowRun) -> Entry {
    entry(
        run.id,
        run.status,
        &run.workflow_id,
        [(NoteLabel::Iteration, cell(run.iteration)), (NoteLabel::Summary, cell(&run.summary))],
    )
}

pub fn job(job: &Job) -> Entry {
    entry(
        job.id,
        job.status,
        &job.role,
        [
            (NoteLabel::Summary, cell(&job.summary)),
            (NoteLabel::Agent, cell(job.assigned_agent_id)),
            (NoteLabel::Attempts, cell((job.attempts > 0).then_some(job.attempts))),
            (NoteLabel::LeaseExpiresAt, cell(&job.lease_expires_at)),
            (NoteLabel::PromptPath, cell(&job.prompt_path)),
            (NoteLabel::OutputPath, cell(&job.output_path)),
        ],
    )
}

/// A job in the list of its run.
pub fn job_line(job: &Job) -> Entry {
    entry(
        job.id,
        job.status,
        &job.role,
        [(NoteLabel::Summary, cell(&job.summary)), (NoteLabel::OutputPath, cell(&job.output_path))],
    )
}

pub fn verification(verification: &Verification) -> Entry {
    entry(
        verification.id,
        verification.result,
        &verification.verifier_role,
        [
            (NoteLabel::Job, cell(verification.target_job_id)),
            (NoteLabel::Reasons, cell(&verification.reasons_json)),
            (NoteLabel::Rubric, unless_empty(&verification.rubric_json)),
        ],
    )
}

pub fn escalation(escalation: &Escalation) -> Entry {
    entry(
        escalation.id,
        escalation.status,
        &escalation.question,
        [
            (NoteLabel::Severity, cell(escalation.severity)),
            (NoteLabel::Recommendation, cell(&escalation.recommendation)),
        ],
    )
}

pub fn decision(decision: &Decision) -> Entry {
    entry(
        decision.id,
        decision.status,
        &decision.question,
        [
            (NoteLabel::Recommendation, cell(&decision.recommendation)),
            (NoteLabel::Selected, cell(&decision.selected_option)),
            (NoteLabel::Reason, cell(&decision.reason)),
        ],
    )
}

pub fn evidence(row: &EvidenceRow) -> Entry {
    entry(
        row.id,
        &row.r#type,
        &cell(&row.summary),
        [(NoteLabel::Path, cell(&row.path)), (NoteLabel::Command, cell(&row.command))],
    )
}

/// Notes that are blank are left out.
fn entry<const N: usize>(
    id: Id,
    status: impl ToString,
    title: &str,
    notes: [(NoteLabel, String); N],
) -> Entry {
    let mut entry = Entry {
        id: id.to_string(),
        status: status.to_string(),
        title: title.into(),
        notes: vec![],
    };
    for (label, text) in notes {
        if !text.trim().is_empty() {
            entry.notes.push(Note { label, text });
        }
    }
    entry
}

fn unless_empty(json_object: &str) -> String {
    if json_object == "{}" { String::new() } else { json_object.into() }
}
