//! `start`: from a sentence to a goal and a task in progress, in any repository.

use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_base::json;
use pcl_base::project::Project;
use pcl_store::event::{StartedAt, WorkStarted};
use pcl_store::records::{Goal, GoalStatus, Queue, Task, TaskStatus};
use pcl_store::{
    EventType, EvidenceType, Id, InlineEvidence, Lifecycle, Record, Store, Transaction, Vocabulary,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::{goal, task};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};
use crate::proof::work::{self, Beginning, OwnChecks};

const RECEIPT_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::StartReceipt, "pcl start", "start:{}");

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl start \"Round half cents up\"")]
pub struct Start {
    /// What to do; lines after the first become the description. With --task, it is added to that
    /// task's description
    #[arg(required_unless_present = "task")]
    pub intent: Option<String>,
    /// Start even though another task is in progress in this worktree
    #[arg(long)]
    pub new: bool,
    /// Add the task to this goal
    #[arg(long)]
    pub goal: Option<String>,
    /// Begin this task rather than a new one, or take it over from another worktree
    #[arg(long)]
    pub task: Option<String>,
    #[command(flatten)]
    pub own_checks: OwnChecks,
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
    /// Always empty: a problem stops the command with an error.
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
    /// The same command was run before, and its task is in progress.
    AlreadyBegun(Task),
}

impl Run for Start {
    type Report = Started;

    fn run(self, invocation: &Invocation) -> Result<Started> {
        let usage = |message| Error::invalid_input(message).hint("run `pcl start \"what to do\"`");
        if self.intent().is_empty() && self.task.is_none() {
            return Err(usage("the intent is blank").detail("field", "intent"));
        }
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
        let beginning = Beginning::here(&invocation.guest, &project, &self.own_checks)?;
        Store::open_or_create(&project, invocation.now)?
            .write(invocation.now, |tx| self.begin(tx, beginning))
    }
}

impl Start {
    fn intent(&self) -> &str {
        self.intent.as_deref().unwrap_or_default().trim()
    }

    fn title_and_description(&self) -> (&str, &str) {
        let (title, description) = self.intent().split_once('\n').unwrap_or((self.intent(), ""));
        (title.trim(), description.trim())
    }

    /// Whether the task already holds all of the intent.
    fn is_said_by(&self, task: &Task) -> bool {
        let known = task.description.as_deref().unwrap_or_default();
        let (title, description) = self.title_and_description();
        known.contains(self.intent()) || (task.title == title && known.contains(description))
    }

    fn plan(&self, store: &Store) -> Result<Plan> {
        let goal = self.goal.as_ref().map(|id| Goal::find(store, id)).transpose()?;
        if let Some(goal) = goal.as_ref().filter(|goal| !goal.has_ended_itself()) {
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
        if let Some(goal) = goal {
            return Ok(Plan::NewTask(goal));
        }
        if self.new {
            return Ok(Plan::NewGoal);
        }
        match work::task_under_way(store, Queue::default())? {
            None => Ok(Plan::NewGoal),
            Some(task)
                if task.title == self.title_and_description().0 && self.is_said_by(&task) =>
            {
                Ok(Plan::AlreadyBegun(task))
            }
            Some(Task { id, title, .. }) => {
                let message = format!("nothing was started, because {id} is in progress: {title}");
                Err(Error::usage("active_work_exists", message)
                    .hint(format!(
                        "add --new to start this beside it, or run `pcl next --target {id}`"
                    ))
                    .detail("task_id", id))
            }
        }
    }

    fn begin(self, tx: &Transaction, beginning: Beginning) -> Result<Started> {
        let mut created_ids = CreatedIds::default();
        let mut task = match self.plan(tx)? {
            Plan::AlreadyBegun(task) if !self.own_checks.commands.is_empty() => task,
            plan @ Plan::AlreadyBegun(_) => return Ok(self.unwritten(plan)),
            Plan::Begin(task) => self.add_to_description(tx, task)?,
            Plan::NewTask(goal) => self.add_task(tx, goal.id)?,
            Plan::NewGoal => {
                let goal = goal::insert_titled(tx, self.title_and_description().0)?;
                created_ids.goal = Some(goal.id);
                self.add_task(tx, goal.id)?
            }
        };
        if self.task.is_none() && task.status.is_queued() {
            created_ids.task = Some(task.id);
        }
        let repository_revision = beginning.revision();
        beginning.record(tx, &task)?;
        task.set_status(tx, TaskStatus::InProgress, Task::STARTED)?;
        let receipt = Receipt {
            contract_version: EvidenceType::StartReceipt.as_str(),
            actor: "pcl:start",
            generated_at: tx.time(),
            intent: self.intent().into(),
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
        started.result.created_ids = created_ids;
        started.result.receipt = Some(receipt);
        Ok(started)
    }

    fn add_task(&self, tx: &Transaction, goal: Id) -> Result<Task> {
        let (title, description) = self.title_and_description();
        let create = task::Create {
            title: title.into(),
            description: description.into(),
            goal: Some(goal.to_string()),
            ..Default::default()
        };
        create.insert(tx)
    }

    /// The description is what a pack shows and ranks from, so the intent belongs there.
    fn add_to_description(&self, tx: &Transaction, mut task: Task) -> Result<Task> {
        if !self.is_said_by(&task) {
            let before = task.clone();
            let known = task.description.take().unwrap_or_default();
            task.description = Some(format!("{known}\n\n{}", self.intent()).trim_start().into());
            task.save_edits(tx, &before)?;
        }
        Ok(task)
    }

    fn unwritten(self, plan: Plan) -> Started {
        let (task, text) = match plan {
            Plan::NewGoal => (None, "Would add a goal and begin its first task.".into()),
            Plan::NewTask(goal) => (None, format!("Would add a task to {} and begin it.", goal.id)),
            Plan::Begin(task) => (Some(task.id), format!("Would begin {}.", task.id)),
            Plan::AlreadyBegun(Task { id, title, .. }) => {
                let text = format!("{id} is already in progress: {title}");
                let command = format!("pcl next --target {id}");
                return self.report(Outcome::ActiveWorkExists, Some(id), text, Some(command));
            }
        };
        self.report(Outcome::Planned, task, text, None)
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
                intent: self.intent().into(),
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
            if let Some(command) = command {
                page.line(format_args!("next: {command}"));
            }
        }
    }
}
