//! Tasks: units of work with a priority and an order.

use clap::Args;
use pcl_base::clock::Now;
use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::model::{Many, Read, Record, View, Word, id_filter, lifecycle, listed, record, words};
use crate::command::{Invocation, Run, commands};
use crate::id::{Id, Kind};
use crate::store::Store;

mod create;
mod order;
mod status;

pub use create::Create;
pub use order::{Depend, Pair, Queue, Undepend};
pub use status::{Claim, SetStatus, set_status};

commands! {
    pub enum Command {
        /// Add a task
        Create(Create),
        /// List tasks, most urgent first
        List(List),
        /// Show a task, what it waits for and what waits for it
        #[command(after_help = "Example:\n  pcl task read T-0001")]
        Read(Read<TaskView>),
        /// Give a task another status
        Status(SetStatus),
        /// Take the most urgent ready task; no two callers get the same one
        Claim(Claim),
        /// Make a task wait for another
        #[command(after_help = "Example:\n  pcl task depend T-0002 --on T-0001")]
        Depend(Depend),
        /// Stop a task waiting for another
        #[command(after_help = "Example:\n  pcl task undepend T-0002 --on T-0001")]
        Undepend(Undepend),
    }
}

record! {
    Task: Kind::Task {
        title: String,
        description: Option<String>,
        status: TaskStatus,
        /// Lower goes first.
        priority: i64,
        owner: Option<String>,
        risk: Option<Level>,
        effort: Option<String>,
        related_goal_id: Option<Id>,
        related_feature_id: Option<Id>,
        related_defect_id: Option<Id>,
        created_at: String,
        updated_at: String,
    }
}

words! {
    TaskStatus {
        Todo = "todo", Ready = "ready", InProgress = "in_progress", Blocked = "blocked",
        Done = "done", Cancelled = "cancelled", Waived = "waived",
    }
}

words! { Level { Low = "low", Medium = "medium", High = "high" } }

// `set_status` allows every other change.
lifecycle! {
    Task: TaskStatus, |task, now| task.updated_at = now;
    CLAIM: Todo | Ready => InProgress, "task_claimed";
}

listed!(Task, "task", "tasks": id, status, priority, owner, title);

impl TaskStatus {
    pub const UNFINISHED: &[Self] = &[Self::Todo, Self::Ready, Self::InProgress, Self::Blocked];

    pub fn is_finished(self) -> bool {
        !Self::UNFINISHED.contains(&self)
    }
}

impl Task {
    const BY_URGENCY: &str = "ORDER BY priority, length(id), id";
    /// Follows `FROM` in a subquery about a row of `tasks`.
    pub const UNMET_DEPENDENCIES: &str =
        "task_dependencies JOIN tasks AS first ON first.id = depends_on_task_id
        WHERE task_id = tasks.id AND first.status NOT IN ('done', 'cancelled', 'waived')";
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl task list --status in_progress")]
pub struct List {
    /// Only tasks with this status
    #[arg(long)]
    pub status: Option<String>,
    /// Only tasks of this goal
    #[arg(long)]
    pub goal: Option<String>,
    /// Only tasks of this owner
    #[arg(long)]
    pub owner: Option<String>,
}

impl Run for List {
    type Report = Many<Task>;

    fn run(self, invocation: &Invocation) -> Result<Many<Task>> {
        let filters = [
            ("status", TaskStatus::filter("status", self.status)?),
            ("related_goal_id", id_filter(Kind::Goal, self.goal)?),
            ("owner", self.owner),
        ];
        Many::matching(invocation, &filters, Task::BY_URGENCY)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct TaskView {
    #[serde(flatten)]
    pub task: Task,
    pub dependencies: Vec<Task>,
    pub dependents: Vec<Task>,
}

impl View for TaskView {
    type Record = Task;
    const KEYS: (&str, &str) = Task::KEYS;

    fn of(task: Task, store: &Store, _: Now) -> Result<Self> {
        Self::load(store, task)
    }
}

impl TaskView {
    pub fn load(store: &Store, task: Task) -> Result<Self> {
        let linked = |near, far| {
            let ids = format!("SELECT {far} FROM task_dependencies WHERE {near} = ?");
            Task::select(store, &format!("WHERE id IN ({ids}) {}", Task::BY_URGENCY), [task.id])
        };
        let dependencies = linked("task_id", "depends_on_task_id")?;
        let dependents = linked("depends_on_task_id", "task_id")?;
        Ok(Self { task, dependencies, dependents })
    }
}
