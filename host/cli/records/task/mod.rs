//! `pcl task`.

use clap::Args;
use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_store::records::{Task, TaskStatus};
use pcl_store::{Kind, Store, Vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::{Many, Read, View, id_filter, listed};
use crate::command::{Invocation, Run, commands};

mod create;
mod order;
mod status;

pub use create::Create;
pub use order::{Depend, Pair, Undepend};
pub use status::{Claim, SetStatus};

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

listed!(Task, "task", "tasks": id, status, priority, owner, title);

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
        let status = TaskStatus::parse_optional("status", self.status)?;
        let goal = id_filter(Kind::Goal, self.goal)?;
        Many::load(invocation, |store| Task::matching(store, status, goal, self.owner.as_deref()))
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
        Ok(Self {
            dependencies: task.dependencies(store)?,
            dependents: task.dependents(store)?,
            task,
        })
    }
}
