//! How a pack mentions each kind of record: its id, status and title, and then its notes.

use pcl_component::wit::pack::{Entry, Note};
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
            ("priority", cell(task.priority)),
            ("owner", cell(&task.owner)),
            ("risk", cell(task.risk)),
            ("effort", cell(&task.effort)),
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
            ("completion", unless_empty(&goal.completion_json)),
            ("budget", unless_empty(&goal.budget_json)),
        ],
    )
}

pub fn feature(feature: &Feature) -> Entry {
    entry(
        feature.id,
        feature.status,
        &feature.name,
        [("surface", cell(&feature.surface)), ("description", cell(&feature.description))],
    )
}

pub fn defect(defect: &Defect) -> Entry {
    entry(
        defect.id,
        defect.status,
        &defect.actual,
        [
            ("expected", cell(&defect.expected)),
            ("reproduction", cell(&defect.reproduction)),
            ("severity", cell(defect.severity)),
        ],
    )
}

pub fn run(run: &WorkflowRun) -> Entry {
    entry(
        run.id,
        run.status,
        &run.workflow_id,
        [("iteration", cell(run.iteration)), ("summary", cell(&run.summary))],
    )
}

pub fn job(job: &Job) -> Entry {
    entry(
        job.id,
        job.status,
        &job.role,
        [
            ("summary", cell(&job.summary)),
            ("agent", cell(job.assigned_agent_id)),
            ("attempts", cell((job.attempts > 0).then_some(job.attempts))),
            ("lease_expires_at", cell(&job.lease_expires_at)),
            ("prompt_path", cell(&job.prompt_path)),
            ("output_path", cell(&job.output_path)),
        ],
    )
}

/// A job in the list of its run.
pub fn job_line(job: &Job) -> Entry {
    entry(
        job.id,
        job.status,
        &job.role,
        [("summary", cell(&job.summary)), ("output_path", cell(&job.output_path))],
    )
}

pub fn verification(verification: &Verification) -> Entry {
    entry(
        verification.id,
        verification.result,
        &verification.verifier_role,
        [
            ("job", cell(verification.target_job_id)),
            ("reasons", cell(&verification.reasons_json)),
            ("rubric", unless_empty(&verification.rubric_json)),
        ],
    )
}

pub fn escalation(escalation: &Escalation) -> Entry {
    entry(
        escalation.id,
        escalation.status,
        &escalation.question,
        [
            ("severity", cell(escalation.severity)),
            ("recommendation", cell(&escalation.recommendation)),
        ],
    )
}

pub fn decision(decision: &Decision) -> Entry {
    entry(
        decision.id,
        decision.status,
        &decision.question,
        [
            ("recommendation", cell(&decision.recommendation)),
            ("selected", cell(&decision.selected_option)),
            ("reason", cell(&decision.reason)),
        ],
    )
}

pub fn evidence(row: &EvidenceRow) -> Entry {
    entry(
        row.id,
        &row.r#type,
        &cell(&row.summary),
        [("path", cell(&row.path)), ("command", cell(&row.command))],
    )
}

/// Notes that are blank are left out.
fn entry<const N: usize>(
    id: Id,
    status: impl ToString,
    title: &str,
    notes: [(&str, String); N],
) -> Entry {
    let mut entry = Entry {
        id: id.to_string(),
        status: status.to_string(),
        title: title.into(),
        notes: vec![],
    };
    for (label, text) in notes {
        if !text.trim().is_empty() {
            entry.notes.push(Note { label: label.into(), text });
        }
    }
    entry
}

fn unless_empty(json_object: &str) -> String {
    if json_object == "{}" { String::new() } else { json_object.into() }
}
