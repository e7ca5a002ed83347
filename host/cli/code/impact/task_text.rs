//! The words that a ranking starts from.

use std::path::PathBuf;

use pcl_base::error::Result;
use pcl_store::records::{Goal, Job, Task, WorkflowRun};
use pcl_store::{Id, Kind, Record, Store};

#[derive(Default)]
pub struct TaskText {
    pub title: String,
    pub description: String,
    /// Paths to list first and quote, as the caller typed them.
    pub pins: Vec<PathBuf>,
}

impl TaskText {
    /// The first line is the title, as in a commit message.
    pub fn from_message(message: &str) -> Self {
        let (title, description) = message.trim().split_once('\n').unwrap_or((message, ""));
        Self {
            title: title.trim().into(),
            description: description.trim().into(),
            pins: Vec::new(),
        }
    }

    /// A task's title and description; for a job, its goal's title and its own summary.
    pub fn of(store: &Store, target: Id) -> Result<Self> {
        if target.kind != Kind::Job {
            let task = Task::get(store, target)?;
            return Ok(Self {
                title: task.title,
                description: task.description.unwrap_or_default(),
                pins: Vec::new(),
            });
        }
        let job = Job::get(store, target)?;
        let title = match WorkflowRun::get(store, job.workflow_run_id)?.goal_id {
            Some(goal) => Goal::get(store, goal)?.title,
            None => String::new(),
        };
        Ok(Self { title, description: job.summary.unwrap_or_default(), pins: Vec::new() })
    }
}
