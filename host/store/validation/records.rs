//! Rules that span records. Each function returns a sentence for each place where one is broken.
//!
//! Most rules are a query whose rows are those sentences.

use std::collections::{BTreeMap, BTreeSet};

use pcl_base::clock::Now;
use pcl_base::error::Result;
use serde_json::Value;

use crate::records::{
    Agent, AgentStatus, Decision, Defect, DefectStatus, GoalStatus, Job, Progress, Task,
    TaskStatus, Verdict, Verification, WorkflowRun,
};
use crate::vocabulary::sql_list;
use crate::{Id, Record, Store};

/// What is wrong in any project.
pub fn errors(store: &Store, now: Now) -> Result<Vec<String>> {
    let mut found = run_queries(store, REFERENCES)?;
    found.extend(dependency_cycle(store)?);
    found.extend(leases_of_retired_agents(store, now)?);
    Ok(found)
}

/// What is allowed, but probably not meant.
pub fn warnings(store: &Store, now: Now) -> Result<Vec<String>> {
    let mut found = run_queries(store, DOUBTS)?;
    for job in Job::expired(store, now)? {
        found.push(format!("the lease on {} has run out; run `pcl jobs reap`", job.id));
    }
    Ok(found)
}

/// What `--strict` adds to [`errors`].
pub fn strict_errors(store: &Store) -> Result<Vec<String>> {
    let defects_by_run = WorkflowRun::defects_by_run(store)?;
    let mut found = run_queries(store, PROOF)?;
    found.extend(defects_without_approval(store, &defects_by_run)?);
    found.extend(competing_runs(store, &defects_by_run)?);
    found.extend(run_queries(store, LEFTOVERS)?);
    found.extend(broken_decision_links(store)?);
    found.extend(missing_job_files(store)?);
    Ok(found)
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
     WHERE task.status = 'done' AND first.status IN {unfinished}",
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
    "SELECT format('%s is %s, but its run %s is %s', goal.id, goal.status, run.id, run.status)
     FROM goals AS goal JOIN workflow_runs AS run ON goal_id = goal.id
     WHERE goal.status NOT IN {open} AND run.status IN {active}",
    "SELECT format('%s is %s, but its task %s is %s', goal.id, goal.status, task.id, task.status)
     FROM goals AS goal JOIN tasks AS task ON related_goal_id = goal.id
     WHERE goal.status NOT IN {open} AND task.status IN {unfinished}",
    "SELECT format('%s is %s, but its job %s is %s', run.id, run.status, job.id, job.status)
     FROM workflow_runs AS run JOIN agent_jobs AS job ON workflow_run_id = run.id
     WHERE run.status IN ('failed', 'cancelled') AND job.status IN {active}",
];

fn run_queries(store: &Store, queries: &[&str]) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for query in queries {
        let sql = query
            .replace("{active}", &sql_list(Progress::ACTIVE))
            .replace("{open}", &sql_list(GoalStatus::OPEN))
            .replace("{unfinished}", &sql_list(TaskStatus::UNFINISHED));
        found.extend(store.all(&sql, [], |row| row.get::<_, String>(0))?);
    }
    Ok(found)
}

/// Peels off every task that waits for nothing left. What remains is in a cycle or behind one.
fn dependency_cycle(store: &Store) -> Result<Option<String>> {
    let mut dependents = Task::all_dependents(store)?;
    let mut waits = BTreeMap::<Id, u32>::new();
    for task in dependents.values().flatten() {
        *waits.entry(*task).or_default() += 1;
    }
    let mut free: Vec<Id> =
        dependents.keys().copied().filter(|id| !waits.contains_key(id)).collect();
    while let Some(dependency) = free.pop() {
        for task in dependents.remove(&dependency).unwrap_or_default() {
            let left = waits.entry(task).or_default();
            *left -= 1;
            if *left == 0 {
                free.push(task);
            }
        }
    }
    if dependents.is_empty() {
        return Ok(None);
    }
    let stuck = comma_separated(dependents.keys());
    Ok(Some(format!("a cycle of dependencies holds up {stuck}; break it with `pcl task undepend`")))
}

fn leases_of_retired_agents(store: &Store, now: Now) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for agent in Agent::matching(store, Some(AgentStatus::Retired))? {
        for job in Job::leased_by(store, agent.id, now)? {
            found.push(format!("{} is retired, but holds a lease on {job}", agent.id));
        }
    }
    Ok(found)
}

fn defects_without_approval(
    store: &Store,
    defects_by_run: &BTreeMap<Id, Id>,
) -> Result<Vec<String>> {
    let mut approved = BTreeSet::<Id>::new();
    for approval in Verification::matching(store, None, Some(Verdict::Approved))? {
        approved.extend(defects_by_run.get(&approval.workflow_run_id));
    }
    let repaired = [DefectStatus::Verified, DefectStatus::Closed];
    let mut found = Vec::new();
    for Defect { id, status, .. } in store.select_among("status", &repaired)? {
        if !approved.contains(&id) {
            found.push(format!("{id} is {status}, but no run for it was approved"));
        }
    }
    Ok(found)
}

fn competing_runs(store: &Store, defects_by_run: &BTreeMap<Id, Id>) -> Result<Vec<String>> {
    let mut runs_by_subject = BTreeMap::<Id, Vec<Id>>::new();
    for run in WorkflowRun::active(store)? {
        for subject in run.goal_id.iter().chain(defects_by_run.get(&run.id)) {
            runs_by_subject.entry(*subject).or_default().push(run.id);
        }
    }
    let mut found = Vec::new();
    for (subject, runs) in runs_by_subject {
        if runs.len() > 1 {
            found.push(format!("{subject} has several active runs: {}", comma_separated(&runs)));
        }
    }
    Ok(found)
}

fn broken_decision_links(store: &Store) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for decision in Decision::all(store)? {
        let (id, blocked) = (decision.id, decision.blocks());
        let entries = serde_json::from_str::<Vec<Value>>(&decision.blocks_json);
        if !entries.is_ok_and(|entries| entries.len() == blocked.len()) {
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

fn missing_job_files(store: &Store) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for Job { id, prompt_path, output_path, .. } in Job::all(store)? {
        if prompt_path.is_none() {
            found.push(format!("{id} has no prompt"));
        }
        for path in prompt_path.into_iter().chain(output_path) {
            let is_file = !path.starts_with("inline:") && !path.contains("://");
            if is_file && !store.project().root.join(&path).exists() {
                found.push(format!("{path}, a file of {id}, does not exist"));
            }
        }
    }
    Ok(found)
}

fn comma_separated<'a>(ids: impl IntoIterator<Item = &'a Id>) -> String {
    ids.into_iter().map(Id::to_string).collect::<Vec<_>>().join(", ")
}
