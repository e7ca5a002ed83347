//! Reads the records around a task or job. Lists are bounded, so that a pack stays small in a
//! project of any size.

use pcl_base::error::Result;
use pcl_base::files::{self, Limit};
use pcl_component::Guest;
use pcl_component::wit::pack::{
    self, Entries, Entry, JobFacts, LinkedEvidence, Note, NoteLabel, Subject, TaskFacts,
};
use pcl_store::event::Event;
use pcl_store::records::{
    Decision, Defect, Escalation, Feature, Goal, Job, Task, TaskHistory, Verification, Work,
    WorkflowRun,
};
use pcl_store::{Evidence, EvidenceRow, Id, Kind, Record, Role, Store};

use super::entry;
use crate::evidence::manifest;
use crate::proof;

const MOST_ENTRIES: usize = 50;
const MOST_SIBLINGS: usize = 12;
const MOST_NOTES: usize = 20;
const MOST_EVENTS: usize = 20;

pub fn gather(guest: &Guest, store: &Store, target: Id) -> Result<(Subject, Vec<pack::Event>)> {
    let mut nearby = vec![target];
    let subject = if target.kind == Kind::Job {
        let job = Job::get(store, target)?;
        let run = WorkflowRun::get(store, job.workflow_run_id)?;
        nearby.push(run.id);
        nearby.extend(run.goal_id);
        Subject::Job(job_facts(store, &job, &run)?)
    } else {
        let task = Task::get(store, target)?;
        nearby.extend(task.related_goal_id);
        Subject::Task(task_facts(guest, store, &task)?)
    };
    Ok((subject, recent_events(store, &nearby)?))
}

fn task_facts(guest: &Guest, store: &Store, task: &Task) -> Result<TaskFacts> {
    let by_number = |mut tasks: Vec<Task>| {
        tasks.sort_by_key(|task| task.id);
        tasks
    };
    let dependencies = by_number(task.dependencies(store)?);
    let dependents = by_number(task.dependents(store)?);
    let siblings = task.siblings(store, MOST_SIBLINGS + 1)?;

    let mut own_entry = entry::task(task);
    mark_if_unproved(store, task, &mut own_entry)?;
    for check in Work::of(store, task.id)?.unwrap_or_default().own_checks {
        own_entry.notes.push(Note { label: NoteLabel::MustPass, text: check.command });
    }
    let notes = TaskHistory::of(store, task.id)?.notes();
    for note in &notes[notes.len().saturating_sub(MOST_NOTES)..] {
        own_entry.notes.push(Note { label: NoteLabel::Note, text: note.to_string() });
    }
    let mut dependency_entries = task_entries(store, &dependencies, MOST_ENTRIES)?;
    let missing = proof::missing_here(guest, store, &dependencies)?;
    for (entry, dependency) in dependency_entries.shown.iter_mut().zip(&dependencies) {
        if let Some(branch) = missing.get(&dependency.id) {
            let from = branch.as_ref().map(|name| format!("; it was done on {name}"));
            let text = format!("not here yet{}", from.unwrap_or_default());
            entry.notes.push(Note { label: NoteLabel::ItsCode, text });
        }
    }
    Ok(TaskFacts {
        task: own_entry,
        description: task.description.clone().unwrap_or_default(),
        linked_evidence: linked_evidence(store, task.id)?,
        dependencies: dependency_entries,
        dependents: task_entries(store, &dependents, MOST_ENTRIES)?,
        feature: related::<Feature>(store, task.related_feature_id, entry::feature)?,
        defect: related::<Defect>(store, task.related_defect_id, entry::defect)?,
        siblings: task_entries(store, &siblings, MOST_SIBLINGS)?,
        goal: related::<Goal>(store, task.related_goal_id, entry::goal)?,
    })
}

fn task_entries(store: &Store, tasks: &[Task], most: usize) -> Result<Entries> {
    let mut listed = entries(tasks, most, entry::task_line);
    for (entry, task) in listed.shown.iter_mut().zip(tasks) {
        mark_if_unproved(store, task, entry)?;
    }
    Ok(listed)
}

fn mark_if_unproved(store: &Store, task: &Task, entry: &mut Entry) -> Result<()> {
    if task.is_closed_without_proof(store)? {
        entry.status += ", closed without proof";
    }
    Ok(())
}

fn job_facts(store: &Store, job: &Job, run: &WorkflowRun) -> Result<JobFacts> {
    let jobs = Job::of_runs(store, &[run.id])?;
    let mut evidence = EvidenceRow::cited_by(store, &Job::ids(&jobs))?;
    let mut verifications = Verification::of_runs(store, &[run.id])?;
    let mut escalations = Escalation::of_runs(store, &[run.id])?;
    let mut decision_ids = Vec::new();
    for escalation in &escalations {
        decision_ids.extend(Decision::ids(&Decision::naming(store, escalation.id)?));
    }
    let mut decisions = Decision::get_each(store, &decision_ids)?;
    // A run's jobs are shown in order, and the rest newest first.
    evidence.reverse();
    verifications.reverse();
    escalations.reverse();
    decisions.reverse();

    let mut paths: Vec<String> = job.prompt_path.iter().chain(&job.output_path).cloned().collect();
    paths.extend(evidence.iter().take(MOST_ENTRIES).map(|row| row.path.clone()));
    let read =
        |path: &String| files::read_text(&store.project().root.join(path), Limit::DOCUMENT).ok();
    Ok(JobFacts {
        job: entry::job(job),
        prompt: job.prompt_path.as_ref().and_then(read),
        paths,
        run: Some(entry::run(run)),
        goal: related::<Goal>(store, run.goal_id, entry::goal)?,
        jobs: entries(&jobs, MOST_ENTRIES, entry::job_line),
        verifications: entries(&verifications, MOST_ENTRIES, entry::verification),
        escalations: entries(&escalations, MOST_ENTRIES, entry::escalation),
        decisions: entries(&decisions, MOST_ENTRIES, entry::decision),
        evidence: entries(&evidence, MOST_ENTRIES, entry::evidence),
    })
}

fn linked_evidence(store: &Store, task: Id) -> Result<Vec<LinkedEvidence>> {
    let mut linked = Vec::new();
    for id in store.linked_ids(task, Role::Supporting)? {
        // A dangling link or a damaged manifest is for `validate` to report.
        let Some(evidence) = Evidence::get_if_present(store, id)? else { continue };
        let mut members = Vec::new();
        if evidence.has_manifest() {
            members =
                manifest::members(&store.project().root.join(&evidence.path)).unwrap_or_default();
        }
        linked.push(LinkedEvidence {
            id: id.to_string(),
            type_: evidence.evidence_type,
            summary: evidence.summary.unwrap_or_default(),
            manifest_path: evidence.path,
            stored_paths: members.iter().filter_map(|member| member.stored_path.clone()).collect(),
            member_paths: members.into_iter().map(|member| member.path).collect(),
            created_at: evidence.created_at,
            superseded_by: evidence.superseded_by.map(|newer| newer.to_string()),
        });
    }
    Ok(linked)
}

/// The newest events of `records`, oldest first.
fn recent_events(store: &Store, records: &[Id]) -> Result<Vec<pack::Event>> {
    let mut events = Vec::new();
    for record in records {
        events.extend(Event::latest_about(store, *record, MOST_EVENTS)?);
    }
    // What was said about a task is among its notes.
    events.retain(|event| event.entity_type != Kind::Task.entity());
    events.sort_by_key(|event| event.position);
    let older = events.len().saturating_sub(MOST_EVENTS);
    let describe = |event: Event| pack::Event {
        remark: event.note().map(|note| note.text().into()),
        event_type: event.event_type,
        entity_id: event.entity_id.unwrap_or_default(),
        created_at: event.created_at,
    };
    Ok(events.into_iter().skip(older).map(describe).collect())
}

fn related<R: Record>(
    store: &Store,
    id: Option<Id>,
    describe: fn(&R) -> Entry,
) -> Result<Option<Entry>> {
    let Some(id) = id else { return Ok(None) };
    Ok(R::get_if_present(store, id)?.as_ref().map(describe))
}

fn entries<R>(records: &[R], most: usize, describe: fn(&R) -> Entry) -> Entries {
    Entries { shown: records.iter().take(most).map(describe).collect(), more: records.len() > most }
}
