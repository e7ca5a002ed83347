//! What `validate` checks about records. Most rules are a query whose rows are its complaints.

use std::collections::BTreeMap;

use pcl_base::clock::Now;
use pcl_base::error::Result;
use serde_json::Value;

use super::decision::Decision;
use super::job::Job;
use super::model::{BY_NUMBER, Record, cell};
use super::run::RUN_DEFECTS;
use super::verification::Verification;
use super::verification::rubric::Review;
use crate::id::Id;
use crate::store::Store;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Debug)]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
}

/// The rules that always apply.
pub fn plain(store: &Store, now: Now) -> Result<Vec<Finding>> {
    let errors = [complaints(store, REFERENCES)?, cycle(store)?, retired_holders(store, now)?];
    let expired = Job::expired(store, now)?;
    let expired = expired
        .iter()
        .map(|job| format!("the lease on {} has run out; run `pcl jobs reap`", job.id));
    let warnings = [complaints(store, DOUBTS)?, expired.collect(), broken_rubrics(store)?];
    Ok(graded(Severity::Error, errors).chain(graded(Severity::Warning, warnings)).collect())
}

/// The rules that `--strict` adds to those of [`plain`].
pub fn strict(store: &Store, _: Now) -> Result<Vec<Finding>> {
    let errors = [
        complaints(store, PROOF)?,
        complaints(store, LEFTOVERS)?,
        decision_links(store)?,
        rubric_citations(store)?,
        job_files(store)?,
    ];
    Ok(graded(Severity::Error, errors).collect())
}

const REFERENCES: &[&str] = &[
    "SELECT format('%s refers to %s, which does not exist', id, related_goal_id) FROM tasks
     WHERE related_goal_id NOT NULL AND related_goal_id NOT IN (SELECT id FROM goals)",
    "SELECT format('%s refers to %s, which does not exist', id, related_feature_id) FROM tasks
     WHERE related_feature_id NOT NULL AND related_feature_id NOT IN (SELECT id FROM features)",
    "SELECT format('%s refers to %s, which does not exist', id, related_defect_id) FROM tasks
     WHERE related_defect_id NOT NULL AND related_defect_id NOT IN (SELECT id FROM defects)",
    "SELECT format('%s waits for %s, but one of them does not exist', task_id, depends_on_task_id)
     FROM task_dependencies
     WHERE task_id NOT IN (SELECT id FROM tasks) OR depends_on_task_id NOT IN (SELECT id FROM tasks)",
    "SELECT format('%s is assigned to %s, which does not exist', id, assigned_agent_id) FROM agent_jobs
     WHERE assigned_agent_id NOT NULL AND assigned_agent_id NOT IN (SELECT id FROM agents)",
];

const DOUBTS: &[&str] = &[
    "SELECT format('%s is done, but waits for %s, which is %s', task.id, first.id, first.status)
     FROM task_dependencies JOIN tasks AS task ON task.id = task_id JOIN tasks AS first ON first.id = depends_on_task_id
     WHERE task.status = 'done' AND first.status NOT IN ('done', 'cancelled', 'waived')",
];

/// What is finished must rest on something.
const PROOF: &[&str] = &[
    "WITH closed AS (
       SELECT id, iif(json_valid(completion_json), completion_json, '{}') -> 'closure' AS closure
       FROM goals WHERE status = 'closed')
     SELECT format('%s is closed with neither evidence nor an approved verification', id) FROM closed
     WHERE iif(closure ->> 'verification_id' IS NULL, trim(ifnull(closure ->> 'evidence', '')) = '',
               closure ->> 'verification_id' NOT IN (SELECT id FROM verifications WHERE result = 'approved'))",
    "SELECT format('%s has passed, but its job %s is %s', run.id, job.id, job.status)
     FROM workflow_runs AS run JOIN agent_jobs AS job ON workflow_run_id = run.id
     WHERE run.status = 'passed' AND job.status != 'passed'",
    "SELECT format('%s has passed without an approved verification', id) FROM workflow_runs
     WHERE status = 'passed' AND id NOT IN (SELECT workflow_run_id FROM verifications WHERE result = 'approved')",
    "SELECT format('%s is %s, but no run for it was approved', id, status) FROM defects
     WHERE status IN ('verified', 'closed') AND id NOT IN (
       SELECT defect_id FROM {run_defects} JOIN verifications ON workflow_run_id = run_id
       WHERE result = 'approved' AND defect_id NOT NULL)",
    "WITH needs(status, evidence_type, event) AS (VALUES
       ('verified', 'defect_fix', 'defect_fixed'), ('closed', 'defect_close', 'defect_fixed'),
       ('closed', 'defect_close', 'defect_closed'), ('passing', 'test_case_pass', 'test_case_passed'),
       ('failing', 'test_case_fail', 'test_case_failed'), ('waived', 'test_case_waiver', 'test_case_waived')),
     finished AS (
       SELECT 'defect' AS entity, id, status, evidence_id FROM defects WHERE status != 'waived'
       UNION ALL SELECT 'test_case', id, status, evidence_id FROM test_cases)
     SELECT format('%s is %s, but lacks %s evidence or a %s event', id, status, evidence_type, event)
     FROM finished JOIN needs USING (status)
     WHERE NOT EXISTS (SELECT 1 FROM evidence WHERE evidence.id = evidence_id AND type = evidence_type)
        OR NOT EXISTS (SELECT 1 FROM events WHERE entity_type = entity AND entity_id = finished.id AND event_type = event)",
];

/// What is still going on, but should not be.
const LEFTOVERS: &[&str] = &[
    "WITH active AS (SELECT id, goal_id FROM workflow_runs WHERE status IN {active}),
     served AS (SELECT id, goal_id AS subject FROM active
                UNION ALL SELECT id, defect_id FROM active JOIN {run_defects} ON run_id = id)
     SELECT format('%s has several active runs: %s', subject, group_concat(id, ', ')) FROM served
     WHERE subject NOT NULL GROUP BY subject HAVING count(*) > 1",
    "SELECT format('%s is %s, but its run %s is %s', goal.id, goal.status, run.id, run.status)
     FROM goals AS goal JOIN workflow_runs AS run ON goal_id = goal.id
     WHERE goal.status IN ('closed', 'cancelled') AND run.status IN {active}",
    "SELECT format('%s is %s, but its task %s is %s', goal.id, goal.status, task.id, task.status)
     FROM goals AS goal JOIN tasks AS task ON related_goal_id = goal.id
     WHERE goal.status IN ('closed', 'cancelled') AND task.status NOT IN ('done', 'cancelled', 'waived')",
    "SELECT format('%s is %s, but its job %s is %s', run.id, run.status, job.id, job.status)
     FROM workflow_runs AS run JOIN agent_jobs AS job ON workflow_run_id = run.id
     WHERE run.status IN ('failed', 'cancelled') AND job.status IN {active}",
];

fn complaints(store: &Store, rules: &[&str]) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for rule in rules {
        let sql = rule
            .replace("{active}", "('queued', 'running', 'blocked')")
            .replace("{run_defects}", RUN_DEFECTS);
        found.extend(store.all(&sql, [], |row| row.get::<_, String>(0))?);
    }
    Ok(found)
}

fn graded<const N: usize>(
    severity: Severity,
    messages: [Vec<String>; N],
) -> impl Iterator<Item = Finding> {
    messages.into_iter().flatten().map(move |message| Finding { severity, message })
}

/// Peels off every task that waits for nothing left. What remains is in a cycle or behind one.
fn cycle(store: &Store) -> Result<Vec<String>> {
    let links = "SELECT task_id, depends_on_task_id FROM task_dependencies";
    let (mut waits, mut dependents) = (BTreeMap::<Id, u32>::new(), BTreeMap::<Id, Vec<Id>>::new());
    for (task, first) in store.all(links, [], |row| row.try_into())? {
        *waits.entry(task).or_default() += 1;
        dependents.entry(first).or_default().push(task);
    }
    let mut free: Vec<_> =
        dependents.keys().filter(|task| !waits.contains_key(task)).copied().collect();
    while let Some(first) = free.pop() {
        for task in dependents.remove(&first).unwrap_or_default() {
            let left = waits.entry(task).and_modify(|count| *count -= 1).or_default();
            free.extend((*left == 0).then_some(task));
        }
    }
    let stuck: Vec<_> = dependents.into_keys().collect();
    let message = format!(
        "a cycle of dependencies holds up {}; break it with `pcl task undepend`",
        cell(&stuck)
    );
    Ok(if stuck.is_empty() { vec![] } else { vec![message] })
}

fn retired_holders(store: &Store, now: Now) -> Result<Vec<String>> {
    let jobs = Job::select(
        store,
        "WHERE assigned_agent_id IN (SELECT id FROM agents WHERE status = 'retired')",
        [],
    )?;
    let live = jobs.iter().filter(|job| job.lease_is_live(now) == Some(true));
    Ok(live
        .map(|job| {
            format!("{} is retired, but holds a lease on {}", cell(job.assigned_agent_id), job.id)
        })
        .collect())
}

fn rubrics(store: &Store) -> Result<impl Iterator<Item = (Id, Review)>> {
    let claiming = Verification::select(
        store,
        &format!("WHERE instr(rubric_json, 'contract_version') {BY_NUMBER}"),
        [],
    )?;
    Ok(claiming
        .into_iter()
        .map(|it| (it.id, Review::of(&serde_json::from_str(&it.rubric_json).unwrap_or_default()))))
}

fn broken_rubrics(store: &Store) -> Result<Vec<String>> {
    let errors = |(id, review): (Id, Review)| {
        review.errors.into_iter().map(move |error| format!("in {id}, {error}"))
    };
    Ok(rubrics(store)?.flat_map(errors).collect())
}

fn rubric_citations(store: &Store) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for (id, review) in rubrics(store)? {
        let missing = review.missing_evidence(store)?;
        found.extend(
            missing
                .iter()
                .map(|cited| format!("the rubric of {id} cites {cited}, which does not exist")),
        );
    }
    Ok(found)
}

fn decision_links(store: &Store) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for decision in Decision::select(store, BY_NUMBER, [])? {
        let (id, blocked) = (decision.id, decision.blocks());
        let entries =
            serde_json::from_str::<Vec<Value>>(&decision.blocks_json).map(|entries| entries.len());
        if entries.ok() != Some(blocked.len()) {
            found.push(format!(
                "blocks_json of {id} is not a list of records, each with its type and id"
            ));
        }
        for record in blocked {
            if !store.contains(record)? {
                found.push(format!("{id} blocks {record}, which does not exist"));
            }
        }
    }
    Ok(found)
}

fn job_files(store: &Store) -> Result<Vec<String>> {
    let absent = |path: &String| {
        !path.starts_with("inline:")
            && !path.contains("://")
            && !store.project().root.join(path).exists()
    };
    let mut found = Vec::new();
    for Job { id, prompt_path, output_path, .. } in Job::select(store, BY_NUMBER, [])? {
        found.extend(prompt_path.is_none().then(|| format!("{id} has no prompt")));
        let gone = prompt_path.into_iter().chain(output_path).filter(absent);
        found.extend(gone.map(|path| format!("{path}, a file of {id}, does not exist")));
    }
    Ok(found)
}
