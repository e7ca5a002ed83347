//! `task create`.

use clap::Args;
use pcl_base::error::Result;

use super::{Level, Task, TaskStatus};
use crate::id::Kind;
use crate::records::goal::Goal;
use crate::records::model::{Created, Edit, Record, Word, filled, optional, reference};
use crate::store::Change;

const DEFAULT_PRIORITY: i64 = 100;

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl task create --title \"Round half cents up\" --priority 10")]
pub struct Create {
    /// What is to be done, in a line
    #[arg(long, allow_hyphen_values = true)]
    pub title: String,
    /// The details; they help rank files for the task
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub description: String,
    /// Lower goes first [default: 100]
    #[arg(long, allow_negative_numbers = true)]
    pub priority: Option<i64>,
    /// Who is to do it
    #[arg(long)]
    pub owner: Option<String>,
    /// low, medium or high
    #[arg(long)]
    pub risk: Option<String>,
    /// Your estimate, in any unit
    #[arg(long)]
    pub effort: Option<String>,
    /// The goal it serves
    #[arg(long)]
    pub goal: Option<String>,
    /// The feature it changes
    #[arg(long)]
    pub feature: Option<String>,
    /// The defect it repairs
    #[arg(long)]
    pub defect: Option<String>,
}

impl Edit for Create {
    type Report = Created<Task>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        Ok(Created { record: self.insert(change)?, detail: () })
    }
}

impl Create {
    /// Adds the task and its event to a change that may do more.
    pub fn insert(self, change: &Change) -> Result<Task> {
        let given = |text: Option<String>| text.as_deref().and_then(optional);
        let task = Task {
            id: change.next_id(Kind::Task)?,
            title: filled("title", &self.title)?,
            description: Some(self.description),
            status: TaskStatus::Todo,
            priority: self.priority.unwrap_or(DEFAULT_PRIORITY),
            owner: given(self.owner),
            risk: given(self.risk).map(|risk| Level::parse("risk", &risk)).transpose()?,
            effort: given(self.effort),
            related_goal_id: Goal::for_new_work(change, self.goal)?.map(|goal| goal.id),
            related_feature_id: reference(change, Kind::Feature, self.feature)?,
            related_defect_id: reference(change, Kind::Defect, self.defect)?,
            created_at: change.now.to_string(),
            updated_at: change.now.to_string(),
        };
        Ok(task.create(change, "task_created", ())?.record)
    }
}
