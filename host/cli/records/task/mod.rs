//! `pcl task`.

use std::collections::BTreeSet;

use clap::Args;
use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_store::records::{Task, TaskHistory, TaskNote, TaskStatus, Work, Workspace};
use pcl_store::sharing::{Overruled, SharedId};
use pcl_store::{Id, Kind, Role, Store, Vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::{Many, Read, View, cell, dated, list_overruled};
use crate::command::{Invocation, Run, commands};
use crate::output::Page;

mod accept;
mod create;
mod edit;
mod import;
mod order;
mod search;
mod status;

pub use create::Create;
pub use edit::{AddNote, EditTask};
pub use import::Import;
pub use order::{Depend, Pair, Undepend};
pub use search::Search;
pub use status::{Claim, SetStatus};

commands! {
    pub enum Command {
        /// Add a task
        Create(Create),
        /// List tasks, most urgent first
        List(List),
        /// Show a task, its notes, what it waits for and what waits for it
        #[command(after_help = "Example:\n  pcl task read T-0001")]
        Read(Read<TaskView>),
        /// Find tasks by words in their titles, descriptions and notes
        Search(Search),
        /// Change a task's title, description or other fields
        Edit(EditTask),
        /// Add a note to a task
        Note(AddNote),
        /// Add and update tasks from a Markdown checklist, GitHub's issues or beads
        Import(Import),
        /// Give a task another status
        Status(SetStatus),
        /// Take the most urgent ready task; no two callers get the same one
        Claim(Claim),
        /// Let the checks that a task got in another clone run here
        Accept(accept::Accept),
        /// Make a task wait for another
        #[command(after_help = "Example:\n  pcl task depend T-0002 --on T-0001")]
        Depend(Depend),
        /// Stop a task waiting for another
        #[command(after_help = "Example:\n  pcl task undepend T-0002 --on T-0001")]
        Undepend(Undepend),
    }
}

/// A task as a list shows it.
#[derive(Serialize, JsonSchema)]
pub struct TaskRow {
    #[serde(flatten)]
    pub task: Task,
    /// Present if it is done on somebody's word alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub closed_without_proof: bool,
    /// Present if it is done on the report of another clone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub proved_elsewhere: bool,
    /// Its id in every clone. Present from its first sync on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_id: Option<SharedId>,
}

impl TaskRow {
    fn new(task: Task, is_unproved: bool, is_reported: bool, shared_id: Option<SharedId>) -> Self {
        let proved_elsewhere = task.status == TaskStatus::Done && !is_unproved && is_reported;
        Self { task, closed_without_proof: is_unproved, proved_elsewhere, shared_id }
    }
}

impl View for TaskRow {
    type Record = Task;
    const KEYS: (&str, &str) = ("task", "tasks");

    fn of(task: Task, store: &Store, _: Now) -> Result<Self> {
        let is_reported = !Task::with_reported_proof(store, Some(task.id))?.is_empty();
        let (is_unproved, shared_id) =
            (task.is_closed_without_proof(store)?, SharedId::of(store, task.id)?);
        Ok(Self::new(task, is_unproved, is_reported, shared_id))
    }

    fn of_all(tasks: Vec<Task>, store: &Store, _: Now) -> Result<Vec<Self>> {
        let unproved = Task::closed_without_proof(store, &tasks)?;
        let mut shared_ids = SharedId::of_all(store)?;
        let mut reported = BTreeSet::new();
        if !shared_ids.is_empty() {
            reported = Task::with_reported_proof(store, None)?;
        }
        let mut rows = Vec::new();
        for task in tasks {
            let id = task.id;
            let shared_id = shared_ids.remove(&id);
            rows.push(Self::new(task, unproved.contains(&id), reported.contains(&id), shared_id));
        }
        Ok(rows)
    }

    fn table(rows: &[Self], page: &mut Page) {
        let cells = |Self { task, closed_without_proof, proved_elsewhere, .. }: &Self| {
            let how = match (closed_without_proof, proved_elsewhere) {
                (true, _) => ", without proof",
                (false, true) => ", proved elsewhere",
                (false, false) => "",
            };
            let status = format!("{}{how}", task.status);
            [cell(task.id), status, cell(task.priority), cell(&task.owner), task.title.clone()]
        };
        page.table(["ID", "STATUS", "PRIORITY", "OWNER", "TITLE"], rows.iter().map(cells));
    }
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
    type Report = Many<TaskRow>;

    fn run(self, invocation: &Invocation) -> Result<Many<TaskRow>> {
        Many::load(invocation, |store| self.select(store))
    }
}

impl List {
    fn select(self, store: &Store) -> Result<Vec<Task>> {
        let status = TaskStatus::parse_optional("status", self.status)?;
        let goal = self.goal.map(|text| store.resolve_as(Kind::Goal, &text)).transpose()?;
        Task::matching(store, status, goal, self.owner.as_deref())
    }
}

#[derive(Serialize, JsonSchema)]
pub struct TaskView {
    #[serde(flatten)]
    pub row: TaskRow,
    /// The commands that must pass for it, beside the project's checks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    /// Commands from another clone, which do not run until `task accept`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unaccepted_checks: Vec<String>,
    pub dependencies: Vec<Task>,
    pub dependents: Vec<Task>,
    /// Its notes and the reasons for its statuses, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<TaskNote>,
    /// Who has it in progress in another clone or tracker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_by: Option<String>,
    /// The item that it was imported from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported_from: Option<String>,
    /// Values that lost to another clone's, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overruled: Vec<Overruled>,
    /// The evidence of the newest run of its checks.
    #[serde(skip)]
    last_check: Option<Id>,
    /// Where `pcl run` put its work.
    #[serde(skip)]
    branch: Option<String>,
}

impl View for TaskView {
    type Record = Task;
    const KEYS: (&str, &str) = TaskRow::KEYS;

    fn of(task: Task, store: &Store, now: Now) -> Result<Self> {
        let own_checks = Work::of(store, task.id)?.unwrap_or_default().own_checks;
        let history = TaskHistory::of(store, task.id)?;
        Ok(Self {
            checks: own_checks.into_iter().map(|check| check.command).collect(),
            unaccepted_checks: history.unaccepted_checks(),
            dependencies: task.dependencies(store)?,
            dependents: task.dependents(store)?,
            notes: history.notes(),
            held_by: history.holder(),
            imported_from: history.source().map(|source| source.name().into()),
            overruled: Overruled::of(store, task.id)?,
            last_check: store.newest_linked(task.id, Role::Proof)?,
            branch: Workspace::of(store, task.id)?.map(|workspace| workspace.branch),
            row: TaskRow::of(task, store, now)?,
        })
    }

    fn describe(&self, page: &mut Page) {
        self.describe_fields(page, &["notes", "overruled", "unaccepted_checks"]);
        if let Some(evidence) = self.last_check {
            let branch = self.branch.as_ref().map(|it| format!("; `pcl run` worked on {it}"));
            page.heading("last checked");
            page.line(format_args!(
                "in {evidence}{}; `pcl review {}` has the verdict",
                branch.unwrap_or_default(),
                self.row.task.id
            ));
        }
        if !self.unaccepted_checks.is_empty() {
            let accept = format!("pcl task accept {}", self.row.task.id);
            page.heading(format_args!("checks from another clone; `{accept}` lets them run"));
        }
        for command in &self.unaccepted_checks {
            page.line(command);
        }
        if !self.notes.is_empty() {
            page.heading("notes");
        }
        for note in &self.notes {
            dated(page, &note.at, &note.to_string());
        }
        list_overruled(page, &self.overruled);
    }
}
