//! `loop run`.

use clap::Args;
use pcl_base::error::Result;
use pcl_store::records::{Defect, Goal, Job, Progress, WorkflowHeader, WorkflowRun};
use pcl_store::{EventType, Id, Kind, Record, Transaction};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::prompt::{self, Subject};
use super::workflow::{Assignment, Workflow};
use crate::output::{Page, Report};
use crate::records::common::{Edit, cell, reference, warn_of};
use crate::records::goal;
use crate::records::job::prompt_path;

#[derive(Args)]
#[command(after_help = "Example:\n  pcl loop run defect_repair --defect D-0001")]
pub struct Launch {
    /// feature_coverage, defect_repair, regression_loop, or a file in .project-loop/workflows/
    pub workflow: String,
    /// The goal it serves
    #[arg(long)]
    pub goal: Option<String>,
    /// The defect it repairs
    #[arg(long)]
    pub defect: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Launched {
    pub workflow_run: NewRun,
    pub jobs: Vec<NewJob>,
}

#[derive(Serialize, JsonSchema)]
pub struct NewRun {
    #[serde(flatten)]
    pub run: WorkflowRun,
    pub defect_id: Option<Id>,
}

#[derive(Serialize, JsonSchema)]
pub struct NewJob {
    #[serde(flatten)]
    pub job: Job,
    pub step_id: String,
}

impl Edit for Launch {
    type Report = Launched;

    fn apply(self, tx: &Transaction) -> Result<Launched> {
        let workflow = Workflow::load(tx.project(), &self.workflow)?;
        let goal = goal::for_new_work(tx, self.goal)?;
        let goal_id = goal.as_ref().map(Goal::id);
        let defect_id = reference(tx, Kind::Defect, self.defect)?;
        let subject =
            Subject { goal, defect: defect_id.map(|id| Defect::get(tx, id)).transpose()? };
        for id in goal_id.into_iter().chain(defect_id) {
            if let Some(other) =
                WorkflowRun::serving(tx, id)?.iter().find(|run| run.status.is_active())
            {
                warn_of(format_args!("{} is also active for {id}", other.id));
            }
        }
        let header = WorkflowHeader {
            id: &workflow.id,
            name: &workflow.name,
            r#type: &workflow.r#type,
            version: &workflow.version,
            path: workflow.path.as_deref(),
        };
        let run = WorkflowRun::launch(tx, &header, goal_id, defect_id)?;
        let mut jobs = Vec::new();
        for assignment in workflow.assignments()? {
            jobs.push(queue_job(tx, run.id, &workflow, &assignment, &subject)?);
        }
        Ok(Launched { workflow_run: NewRun { run, defect_id }, jobs })
    }
}

fn queue_job(
    tx: &Transaction,
    run: Id,
    workflow: &Workflow,
    work: &Assignment,
    subject: &Subject,
) -> Result<NewJob> {
    let (id, step_id) = (tx.next_id(Kind::Job)?, work.step.id.clone());
    let path = prompt_path(id);
    tx.artifact(&path, prompt::write(id, run, workflow, work, subject)?.as_bytes())?;
    let payload = json!({
        "workflow_run_id": run, "workflow_id": workflow.id, "step_id": step_id,
        "role": work.agent, "prompt_path": path,
    });
    let job = Job {
        id,
        workflow_run_id: run,
        role: work.agent.into(),
        status: Progress::Queued,
        worktree_path: None,
        prompt_path: Some(path),
        output_path: None,
        token_input: None,
        token_output: None,
        started_at: None,
        ended_at: None,
        summary: Some(format!("step:{step_id}")),
        assigned_agent_id: None,
        lease_expires_at: None,
        last_heartbeat_at: None,
        attempts: 0,
    };
    job.insert(tx)?;
    tx.event(EventType::AgentJobCreated, id, &payload)?;
    Ok(NewJob { job, step_id })
}

impl Report for Launched {
    fn render(&self, page: &mut Page) {
        page.line(self.workflow_run.run.id);
        let row = |it: &NewJob| [cell(it.job.id), cell(&it.job.role), cell(&it.step_id)];
        if let Some(first) = self.jobs.first() {
            page.table(["JOB", "ROLE", "STEP"], self.jobs.iter().map(row));
            page.line(format_args!("next: pcl handoff {}", first.job.id));
        }
    }
}
