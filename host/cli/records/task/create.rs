//! `task create`.

use clap::Args;
use pcl_base::error::Result;
use pcl_store::records::{Level, Task};
use pcl_store::{Created, EventType, Kind, Record, Store, Transaction, Vocabulary};

use crate::records::common::{Edit, filled, optional, reference};
use crate::records::goal;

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
    /// The goal it serves
    #[arg(long)]
    pub goal: Option<String>,
    #[command(flatten)]
    pub details: Details,
}

impl Edit for Create {
    type Report = Created<Task>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        Ok(self.insert(tx)?.into())
    }
}

impl Create {
    /// Adds the task and its event to a transaction that may do more.
    pub fn insert(self, tx: &Transaction) -> Result<Task> {
        let mut task = Task::titled(tx, filled("title", &self.title)?)?;
        task.description = Some(self.description);
        task.priority = self.priority.unwrap_or(Task::DEFAULT_PRIORITY);
        task.owner = self.owner.as_deref().and_then(optional);
        task.related_goal_id = goal::for_new_work(tx, self.goal)?.map(|goal| goal.id);
        self.details.set_on(tx, &mut task)?;
        Ok(task.create(tx, EventType::TaskCreated, ())?.record)
    }
}

#[derive(Args, Default, PartialEq)]
pub struct Details {
    /// low, medium or high
    #[arg(long)]
    pub risk: Option<String>,
    /// Your estimate, in any unit
    #[arg(long)]
    pub effort: Option<String>,
    /// The feature it changes
    #[arg(long)]
    pub feature: Option<String>,
    /// The defect it repairs
    #[arg(long)]
    pub defect: Option<String>,
}

impl Details {
    /// Sets those that were given. A blank one clears its field.
    pub fn set_on(self, store: &Store, task: &mut Task) -> Result<()> {
        if let Some(risk) = &self.risk {
            task.risk = Level::parse_optional("risk", optional(risk))?;
        }
        if let Some(effort) = &self.effort {
            task.effort = optional(effort);
        }
        if self.feature.is_some() {
            task.related_feature_id = reference(store, Kind::Feature, self.feature)?;
        }
        if self.defect.is_some() {
            task.related_defect_id = reference(store, Kind::Defect, self.defect)?;
        }
        Ok(())
    }
}
