//! `task edit` and `task note`.

use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_store::records::{FieldEdit, Goal, Task, TaskStatus};
use pcl_store::{Id, Kind, Lifecycle, Record, Store, Transaction};
use schemars::JsonSchema;
use serde::Serialize;

use super::create::Details;
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};
use crate::proof::work::{Beginning, OwnChecks};
use crate::records::common::{Edit, filled, optional, reference};
use crate::records::goal;

#[derive(Args, Default)]
#[command(after_help = "An empty value clears a field.\n\n\
    Example:\n  pcl task edit T-0001 --title \"Round half cents to even\" --owner \"\"")]
pub struct EditTask {
    /// The task to change
    pub id: String,
    /// What is to be done, in a line
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<String>,
    /// The details; they help rank files for the task
    #[arg(long, allow_hyphen_values = true)]
    pub description: Option<String>,
    /// Lower goes first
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
    #[command(flatten)]
    pub own_checks: OwnChecks,
}

#[derive(Serialize, JsonSchema)]
pub struct Edited {
    pub task: Task,
    pub changed: bool,
    pub edits: Vec<FieldEdit>,
    /// The commands that `--check` gave it.
    pub checks: Vec<String>,
}

impl Run for EditTask {
    type Report = Edited;

    fn run(self, invocation: &Invocation) -> Result<Edited> {
        let store = Store::open(&invocation.project()?)?;
        let checks = self.own_checks.commands.clone();
        let mut beginning = None;
        if !checks.is_empty() {
            beginning =
                Some(Beginning::here(&invocation.guest, store.project(), &self.own_checks)?);
        } else if !self.names_a_field() {
            return Err(Error::invalid_input("there is nothing to change")
                .hint("give --title, --description or another field; `--help` lists them"));
        }
        store.write(invocation.now, |tx| {
            let before = Task::find(tx, &self.id)?;
            let mut task = self.edited(tx, before.clone())?;
            let edits = task.save_edits(tx, &before)?;
            if task.related_goal_id != before.related_goal_id {
                Goal::follow_tasks(tx, before.related_goal_id)?;
                Goal::follow_tasks(tx, task.related_goal_id)?;
            }
            if let Some(beginning) = beginning {
                // Its proof would seem to cover a check that never ran.
                task.require(TaskStatus::UNFINISHED, "get a check")?;
                beginning.record_if_first(tx, &task)?;
            }
            Ok(Edited { task, changed: !edits.is_empty() || !checks.is_empty(), edits, checks })
        })
    }
}

impl EditTask {
    fn names_a_field(&self) -> bool {
        let texts = [&self.title, &self.description, &self.owner, &self.goal];
        texts.iter().any(|text| text.is_some())
            || self.priority.is_some()
            || self.details != Details::default()
    }

    fn edited(self, tx: &Transaction, mut task: Task) -> Result<Task> {
        if let Some(title) = &self.title {
            task.title = filled("title", title)?;
        }
        if self.description.is_some() {
            task.description = self.description;
        }
        if let Some(priority) = self.priority {
            task.priority = priority;
        }
        if let Some(owner) = &self.owner {
            task.owner = optional(owner);
        }
        if self.goal.is_some() && task.status.is_finished() {
            task.related_goal_id = reference(tx, Kind::Goal, self.goal)?;
        } else if self.goal.is_some() {
            task.related_goal_id = goal::for_new_work(tx, self.goal)?.map(|goal| goal.id);
        }
        self.details.set_on(tx, &mut task)?;
        Ok(task)
    }
}

impl Report for Edited {
    fn render(&self, page: &mut Page) {
        let mut fields: Vec<&str> = Vec::new();
        for edit in &self.edits {
            fields.push(edit.field.trim_start_matches("related_").trim_end_matches("_id"));
        }
        if !self.checks.is_empty() {
            fields.push("checks");
        }
        if fields.is_empty() {
            page.line(format_args!("{} is already so", self.task.id));
        } else {
            page.line(format_args!("Changed {}: {}", self.task.id, fields.join(", ")));
        }
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl task note T-0001 \"The tax office wants halves to go up\"")]
pub struct AddNote {
    /// The task that it is about
    pub id: String,
    /// What whoever works on it should know
    #[arg(allow_hyphen_values = true)]
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Noted {
    pub task_id: Id,
    pub text: String,
}

impl Edit for AddNote {
    type Report = Noted;

    fn apply(self, tx: &Transaction) -> Result<Noted> {
        let task_id = tx.require(Kind::Task, &self.id)?;
        let text = optional(&self.text).ok_or_else(|| {
            Error::invalid_input("the note is blank")
                .hint(format!("run `pcl task note {task_id} '<what to say>'`"))
                .detail("field", "text")
        })?;
        Task::add_note(tx, task_id, &text)?;
        Ok(Noted { task_id, text })
    }
}

impl Report for Noted {
    fn render(&self, page: &mut Page) {
        page.line(format_args!("Noted on {}", self.task_id));
    }
}
