//! `start`: from a sentence to a goal and a task in progress, in any repository.

use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_base::{git, json};
use pcl_store::event::{StartedAt, WorkStarted};
use pcl_store::records::{Goal, GoalStatus, Queue, Task, TaskStatus};
use pcl_store::{
    EventType, EvidenceType, Id, InlineEvidence, Lifecycle, Record, Store, Transaction, Vocabulary,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::optional;
use super::{goal, task};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

const RECEIPT_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::StartReceipt, "pcl start", "start:{}");

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl start \"Round half cents up\"")]
pub struct Start {
    /// What to do; lines after the first become the description
    pub intent: String,
    /// Start even though another task is in progress
    #[arg(long)]
    pub new: bool,
    /// Add the task to this goal
    #[arg(long)]
    pub goal: Option<String>,
    /// Begin this task rather than a new one
    #[arg(long)]
    pub task: Option<String>,
    /// Say what would happen, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Started {
    pub command: &'static str,
    pub contract_version: &'static str,
    pub status: Outcome,
    pub mutated: bool,
    pub result: Work,
    pub next_actions: Vec<Action>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Started,
    Planned,
    ActiveWorkExists,
}

#[derive(Serialize, JsonSchema)]
pub struct Work {
    pub intent: String,
    pub target: TaskTarget,
    pub created_ids: CreatedIds,
    pub receipt: Option<Receipt>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct TaskTarget {
    pub r#type: &'static str,
    pub id: Option<Id>,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct CreatedIds {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub goal: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
}

/// What was asked for, and at which commit.
#[derive(Serialize, JsonSchema)]
pub struct Receipt {
    pub contract_version: &'static str,
    pub actor: &'static str,
    pub generated_at: String,
    pub intent: String,
    #[serde(flatten)]
    pub revision: StartedAt,
    pub created_ids: CreatedIds,
    pub target: TaskTarget,
}

#[derive(Serialize, JsonSchema)]
pub struct Action {
    pub command: Option<String>,
    pub target: TaskTarget,
    pub text: String,
}

/// What `start` would do.
enum Plan {
    NewGoal,
    NewTask(Goal),
    Begin(Task),
    Busy(Task),
}

impl Run for Start {
    type Report = Started;

    fn run(mut self, invocation: &Invocation) -> Result<Started> {
        let usage = |message| Error::invalid_input(message).hint("run `pcl start \"what to do\"`");
        self.intent = optional(&self.intent)
            .ok_or_else(|| usage("the intent is blank").detail("field", "intent"))?;
        let attached = self.goal.is_some() || self.task.is_some();
        if attached && self.new {
            return Err(usage("--new cannot go with --goal or --task"));
        }
        let project = if attached {
            invocation.project()?
        } else {
            Project::find_or_place(&invocation.folder)
        };
        if self.dry_run {
            let exists = project.database().is_file();
            let plan = if exists { self.plan(&Store::open(&project)?)? } else { Plan::NewGoal };
            return Ok(self.unwritten(plan));
        }
        let revision = project.has_git().then(|| git::resolve(&project.tree, "HEAD")).flatten();
        Store::open_or_create(&project, invocation.now)?
            .write(invocation.now, |tx| self.begin(tx, revision))
    }
}

impl Start {
    fn plan(&self, store: &Store) -> Result<Plan> {
        let goal = self.goal.as_ref().map(|id| Goal::find(store, id)).transpose()?;
        if let Some(goal) = &goal {
            goal.require(GoalStatus::OPEN, "get work")?;
        }
        if let Some(task) = self.task.as_ref().map(|id| Task::find(store, id)).transpose()? {
            task.require(TaskStatus::UNFINISHED, "be started")?;
            if let Some(goal) = goal.filter(|goal| task.related_goal_id != Some(goal.id)) {
                return Err(Error::invalid_input(format!(
                    "{} is not a task of {}",
                    task.id, goal.id
                ))
                .hint("leave out --goal"));
            }
            return Ok(Plan::Begin(task));
        }
        Ok(match goal {
            Some(goal) => Plan::NewTask(goal),
            None if self.new => Plan::NewGoal,
            None => Queue::default()
                .having(store, &[TaskStatus::InProgress])?
                .map_or(Plan::NewGoal, Plan::Busy),
        })
    }

    fn begin(self, tx: &Transaction, repository_revision: Option<String>) -> Result<Started> {
        let (title, description) = self.intent.split_once('\n').unwrap_or((&self.intent, ""));
        let add_task = |goal: Id| {
            let (title, description, goal) =
                (title.into(), description.trim().into(), Some(goal.to_string()));
            task::Create { title, description, goal, ..Default::default() }.insert(tx)
        };
        let (mut task, goal, is_new) = match self.plan(tx)? {
            busy @ Plan::Busy(_) => return Ok(self.unwritten(busy)),
            Plan::Begin(task) => (task, None, false),
            Plan::NewTask(goal) => (add_task(goal.id)?, None, true),
            Plan::NewGoal => {
                let goal = goal::insert_titled(tx, title)?.id;
                (add_task(goal)?, Some(goal), true)
            }
        };
        task.set_status(tx, TaskStatus::InProgress, "started")?;
        let mut created_ids =
            CreatedIds { goal, task: is_new.then_some(task.id), ..Default::default() };
        let receipt = Receipt {
            contract_version: EvidenceType::StartReceipt.as_str(),
            actor: "pcl:start",
            generated_at: tx.time(),
            intent: self.intent.clone(),
            revision: StartedAt { repository_revision },
            created_ids: created_ids.clone(),
            target: TaskTarget { r#type: "task", id: Some(task.id) },
        };
        let evidence = RECEIPT_EVIDENCE.record(tx, task.id, &json::line(&receipt)?)?;
        let payload = WorkStarted { cites: evidence.into(), receipt: &receipt };
        created_ids.evidence = Some(evidence);
        created_ids.event = Some(tx.event(EventType::WorkStarted, task.id, &payload)?);
        let text = format!("Started {}: {}", task.id, task.title);
        let mut started = self.report(
            Outcome::Started,
            Some(task.id),
            text,
            Some(format!("pcl handoff {}", task.id)),
        );
        (started.result.created_ids, started.result.receipt) = (created_ids, Some(receipt));
        Ok(started)
    }

    fn unwritten(self, plan: Plan) -> Started {
        let planned = |start: Self, task, what| {
            start.report(Outcome::Planned, task, format!("Would {what}."), None)
        };
        match plan {
            Plan::NewGoal => planned(self, None, "add a goal and begin its first task".into()),
            Plan::NewTask(goal) => {
                planned(self, None, format!("add a task to {} and begin it", goal.id))
            }
            Plan::Begin(task) => planned(self, Some(task.id), format!("begin {}", task.id)),
            Plan::Busy(Task { id, title, .. }) => {
                let text = format!("Nothing was started, because {id} is in progress: {title}");
                let mut busy = self.report(
                    Outcome::ActiveWorkExists,
                    Some(id),
                    text,
                    Some(format!("pcl next --target {id}")),
                );
                busy.warnings.push("To start other work beside it, add --new.".into());
                busy
            }
        }
    }

    fn report(
        self,
        status: Outcome,
        task: Option<Id>,
        text: String,
        command: Option<String>,
    ) -> Started {
        let target = TaskTarget { r#type: "task", id: task };
        Started {
            command: "start",
            contract_version: "pcl-start/v1",
            status,
            mutated: status == Outcome::Started,
            result: Work {
                intent: self.intent,
                target,
                created_ids: CreatedIds::default(),
                receipt: None,
            },
            next_actions: vec![Action { command, target, text }],
            warnings: vec![],
        }
    }
}

impl Report for Started {
    fn render(&self, page: &mut Page) {
        for Action { text, command, .. } in &self.next_actions {
            page.line(text);
            for warning in &self.warnings {
                page.line(warning);
            }
            if let Some(command) = command {
                page.line(format_args!("next: {command}"));
            }
        }
    }
}
