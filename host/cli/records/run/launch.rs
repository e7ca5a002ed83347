//! `loop run`.

use clap::Args;
use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::prompt::{self, Subject};
use super::workflow::{Assignment, Workflow};
use super::{Progress, WorkflowRun};
use crate::id::{Id, Kind};
use crate::output::{Page, Report};
use crate::records::defect::Defect;
use crate::records::goal::Goal;
use crate::records::job::{Job, prompt_path};
use crate::records::model::{Edit, Record, cell, reference, warn_of};
use crate::store::Change;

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

    fn apply(self, change: &Change) -> Result<Launched> {
        let workflow = Workflow::load(change.project(), &self.workflow)?;
        let goal = Goal::for_new_work(change, self.goal)?;
        let goal_id = goal.as_ref().map(Goal::id);
        let defect_id = reference(change, Kind::Defect, self.defect)?;
        let subject =
            Subject { goal, defect: defect_id.map(|id| Defect::get(change, id)).transpose()? };
        let mut labels = Vec::new();
        for id in goal_id.into_iter().chain(defect_id) {
            labels.push(format!("{}={id}", id.kind.entity()));
            if let Some(other) =
                WorkflowRun::serving(change, id)?.iter().find(|run| run.status.is_active())
            {
                warn_of(format_args!("{} is also active for {id}", other.id));
            }
        }
        change.execute(
            "INSERT INTO workflows (id, name, type, template_path, version, created_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (id) DO UPDATE SET name = ?2, type = ?3, template_path = ?4, version = ?5",
            (&workflow.id, &workflow.name, &workflow.r#type, &workflow.path, &workflow.version, change.now),
        )?;
        let run = WorkflowRun {
            id: change.next_id(Kind::Run)?,
            goal_id,
            workflow_id: workflow.id.clone(),
            status: Progress::Queued,
            iteration: 1,
            started_at: change.now.to_string(),
            ended_at: None,
            summary: Some(labels.join(", ")),
        };
        run.insert(change)?;
        let payload =
            json!({"workflow_id": workflow.id, "goal_id": goal_id, "defect_id": defect_id});
        change.event("workflow_run_created", run.id, &payload)?;
        let queue = |work: Result<_>| queue_job(change, run.id, &workflow, &work?, &subject);
        let jobs = workflow.assignments().map(queue).collect::<Result<_>>()?;
        Ok(Launched { workflow_run: NewRun { run, defect_id }, jobs })
    }
}

fn queue_job(
    change: &Change,
    run: Id,
    workflow: &Workflow,
    work: &Assignment,
    subject: &Subject,
) -> Result<NewJob> {
    let (id, step_id) = (change.next_id(Kind::Job)?, work.step.id.clone());
    let path = prompt_path(id);
    change.artifact(&path, prompt::write(id, run, workflow, work, subject)?.as_bytes())?;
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
    job.insert(change)?;
    change.event("agent_job_created", id, &payload)?;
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
