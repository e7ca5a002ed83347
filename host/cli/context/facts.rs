//! Reads the records around a task or job. Lists are bounded, so a pack costs the same in a
//! project of any size.

use pcl_base::error::Result;
use pcl_base::files::{self, Limit};
use pcl_component::wit::pack::{
    Entries, Entry, Event, JobFacts, LinkedEvidence, Note, Subject, TaskFacts,
};
use rusqlite::types::ValueRef;
use rusqlite::{Params, Row};

use crate::evidence::manifest;
use crate::id::{Id, Kind};
use crate::store::Store;

const MOST_ENTRIES: usize = 50;
const MOST_SIBLINGS: usize = 12;
const MOST_EVENTS: usize = 20;

/// The evidence that the jobs of run `?1` returned, or that was linked to them.
const RETURNED_EVIDENCE: &str = "
    SELECT payload_json ->> 'evidence_id' FROM agent_jobs
    JOIN events ON entity_type = 'agent_job' AND entity_id = agent_jobs.id
    WHERE workflow_run_id = ?1 AND json_valid(payload_json)
    UNION SELECT evidence_id FROM agent_jobs
    JOIN evidence_links ON target_type = 'agent_job' AND target_id = agent_jobs.id
    WHERE workflow_run_id = ?1 AND link_role = 'supporting'";

pub fn gather(store: &Store, target: Id) -> Result<(Subject, Vec<Event>)> {
    let (subject, near) = if target.kind == Kind::Job {
        let facts = job(store, target)?;
        let near = [&facts.run, &facts.goal].map(id_of);
        (Subject::Job(facts), near)
    } else {
        let facts = task(store, target)?;
        let near = [&facts.goal, &None].map(id_of);
        (Subject::Task(facts), near)
    };
    Ok((subject, events(store, near.into_iter().flatten().chain([target]))?))
}

fn task(store: &Store, id: Id) -> Result<TaskFacts> {
    let sql =
        "SELECT ifnull(description, ''), related_goal_id, related_feature_id, related_defect_id
               FROM tasks WHERE id = ?";
    let (description, goal_id, feature, defect): (_, Option<String>, _, _) =
        store.query_row(sql, [id], |row| row.try_into())?;
    let across = |from: &str, to: &str| {
        let sql = format!(
            "SELECT id, status, title FROM task_dependencies JOIN tasks ON id = {to}
             WHERE {from} = ? ORDER BY length(id), id"
        );
        entries(store, &sql, [id], MOST_ENTRIES)
    };
    let sql = "SELECT id, status, title, priority, owner, risk, effort FROM tasks WHERE id = ?";
    Ok(TaskFacts {
        task: store.query_row(sql, [id], entry)?,
        description,
        linked_evidence: linked_evidence(store, id)?,
        dependencies: across("task_id", "depends_on_task_id")?,
        dependents: across("depends_on_task_id", "task_id")?,
        feature: related(
            store,
            "SELECT id, status, name, surface, description FROM features WHERE id = ?",
            feature,
        )?,
        defect: related(
            store,
            "SELECT id, status, actual, expected, reproduction, severity FROM defects WHERE id = ?",
            defect,
        )?,
        siblings: entries(
            store,
            "SELECT id, status, title FROM tasks WHERE related_goal_id = ? AND id != ? ORDER BY rowid DESC",
            (&goal_id, id),
            MOST_SIBLINGS,
        )?,
        goal: goal(store, goal_id)?,
    })
}

fn job(store: &Store, id: Id) -> Result<JobFacts> {
    let sql = "SELECT workflow_run_id, prompt_path, output_path, goal_id FROM agent_jobs
               LEFT JOIN workflow_runs ON workflow_runs.id = workflow_run_id WHERE agent_jobs.id = ?";
    let (run, prompt, output, goal_id): (String, Option<String>, _, _) =
        store.query_row(sql, [id], |row| row.try_into())?;
    let of_run = |sql: &str| entries(store, sql, [&run], MOST_ENTRIES);
    let evidence = of_run(&format!(
        "SELECT id, type, summary, path, command FROM evidence
         WHERE id IN ({RETURNED_EVIDENCE}) ORDER BY length(id) DESC, id DESC"
    ))?;
    let notes = evidence.shown.iter().flat_map(|entry| &entry.notes);
    let evidence_paths = notes.filter(|note| note.label == "path").map(|note| note.text.clone());
    let sql = "SELECT id, status, role, summary, assigned_agent_id AS agent, nullif(attempts, 0) AS attempts,
               lease_expires_at, prompt_path, output_path FROM agent_jobs WHERE id = ?";
    Ok(JobFacts {
        job: store.query_row(sql, [id], entry)?,
        prompt: prompt.as_ref().and_then(|path| files::read_text(&store.project().root.join(path), Limit::DOCUMENT).ok()),
        paths: [prompt, output].into_iter().flatten().chain(evidence_paths).collect(),
        run: related(
            store,
            "SELECT id, status, workflow_id, iteration, summary FROM workflow_runs WHERE id = ?",
            Some(run.clone()),
        )?,
        goal: goal(store, goal_id)?,
        jobs: of_run(
            "SELECT id, status, role, summary, output_path FROM agent_jobs
             WHERE workflow_run_id = ? ORDER BY rowid",
        )?,
        verifications: of_run(
            "SELECT id, result, verifier_role, target_job_id AS job, reasons_json AS reasons,
             nullif(rubric_json, '{}') AS rubric FROM verifications WHERE workflow_run_id = ? ORDER BY rowid DESC",
        )?,
        escalations: of_run(
            "SELECT id, status, question, severity, recommendation FROM escalations
             WHERE workflow_run_id = ? ORDER BY rowid DESC",
        )?,
        decisions: of_run(
            "SELECT id, status, question, recommendation, selected_option AS selected, reason FROM decisions
             WHERE EXISTS (SELECT 1 FROM escalations WHERE workflow_run_id = ?
                           AND instr(blocks_json, '\"' || escalations.id || '\"')) ORDER BY rowid DESC",
        )?,
        evidence,
    })
}

fn goal(store: &Store, id: Option<String>) -> Result<Option<Entry>> {
    let sql = "SELECT id, status, title, nullif(completion_json, '{}') AS completion,
               nullif(budget_json, '{}') AS budget FROM goals WHERE id = ?";
    related(store, sql, id)
}

fn linked_evidence(store: &Store, task: Id) -> Result<Vec<LinkedEvidence>> {
    let sql = "SELECT id, type, ifnull(summary, ''), path, evidence.created_at,
                 (SELECT evidence_id FROM evidence_links
                  WHERE target_type = 'evidence' AND target_id = id AND link_role = 'supersedes')
               FROM evidence_links JOIN evidence ON id = evidence_id
               WHERE target_type = 'task' AND target_id = ? AND link_role = 'supporting'
               ORDER BY evidence_links.created_at, length(id), id";
    let root = &store.project().root;
    store.all(sql, [task], |row| {
        let (id, type_, summary, manifest_path, created_at, superseded_by): (
            _,
            String,
            _,
            String,
            _,
            _,
        ) = row.try_into()?;
        // A damaged manifest is for `validate` to report; the reference to it still stands.
        let members =
            manifest::is_listing(&type_).then(|| manifest::members(&root.join(&manifest_path)));
        let members = members.flatten().unwrap_or_default();
        let stored_paths = members.iter().filter_map(|it| it.stored_path.clone()).collect();
        let member_paths = members.into_iter().map(|member| member.path).collect();

        Ok(LinkedEvidence {
            id,
            type_,
            summary,
            manifest_path,
            member_paths,
            stored_paths,
            created_at,
            superseded_by,
        })
    })
}

/// The newest events of `subjects`, oldest first.
fn events(store: &Store, subjects: impl Iterator<Item = Id>) -> Result<Vec<Event>> {
    let sql =
        "SELECT rowid, event_type, entity_id, created_at, CASE WHEN json_valid(payload_json) THEN
                 CAST(coalesce(payload_json ->> 'reason', payload_json ->> 'summary') AS TEXT) END
               FROM events WHERE entity_type = ? AND entity_id = ? ORDER BY rowid DESC LIMIT ?";
    let mut numbered: Vec<(i64, Event)> = Vec::new();
    for subject in subjects {
        numbered.extend(store.all(sql, (subject.kind.entity(), subject, MOST_EVENTS), |row| {
            let (order, event_type, entity_id, created_at, remark) = row.try_into()?;
            Ok((order, Event { event_type, entity_id, created_at, remark }))
        })?);
    }
    numbered.sort_by_key(|(order, _)| *order);
    let older = numbered.len().saturating_sub(MOST_EVENTS);
    Ok(numbered.into_iter().skip(older).map(|(_, event)| event).collect())
}

fn related(store: &Store, sql: &str, id: Option<String>) -> Result<Option<Entry>> {
    id.map_or(Ok(None), |id| store.first(sql, [id], entry))
}

fn entries(store: &Store, sql: &str, params: impl Params, most: usize) -> Result<Entries> {
    let mut shown = store.all(&format!("{sql} LIMIT {}", most + 1), params, entry)?;
    let more = shown.len() > most;
    shown.truncate(most);
    Ok(Entries { shown, more })
}

/// Reads a row of id, status and title. Each further column that has a value becomes a note.
fn entry(row: &Row) -> rusqlite::Result<Entry> {
    let text = |column| -> rusqlite::Result<String> {
        Ok(match row.get_ref(column)? {
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).into_owned(),
            _ => String::new(),
        })
    };
    let mut notes = Vec::new();
    for (column, label) in row.as_ref().column_names().enumerate().skip(3) {
        notes.push(Note { label: label.into(), text: text(column)? });
    }
    notes.retain(|note| !note.text.trim().is_empty());
    Ok(Entry { id: text(0)?, status: text(1)?, title: text(2)?, notes })
}

fn id_of(entry: &Option<Entry>) -> Option<Id> {
    Id::parse(&entry.as_ref()?.id)
}
