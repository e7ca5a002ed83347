//! `task depend` and `task undepend`.

use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_store::records::Task;
use pcl_store::{Id, Kind, Store, Transaction};
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::{Page, Report};
use crate::records::common::Edit;

#[derive(Args)]
pub struct Pair {
    /// The task that waits
    pub id: String,
    /// The task that comes first
    #[arg(long)]
    pub on: String,
}

#[derive(Args)]
pub struct Depend {
    #[command(flatten)]
    pub pair: Pair,
}

#[derive(Args)]
pub struct Undepend {
    #[command(flatten)]
    pub pair: Pair,
}

#[derive(Serialize, JsonSchema)]
pub struct Dependency {
    pub task_id: Id,
    pub depends_on_task_id: Id,
    #[serde(skip)]
    is_added: bool,
}

impl Edit for Depend {
    type Report = Dependency;

    fn apply(self, tx: &Transaction) -> Result<Dependency> {
        let link = Dependency::named(tx, &self.pair, true)?;
        let (task, first) = (link.task_id, link.depends_on_task_id);
        if Task::depends_on(tx, first, task)? {
            let cycle = format!("{task} cannot wait for {first}: that would make a cycle");
            return Err(link.refuse(cycle, first));
        }
        if !Task::add_dependency(tx, task, first)? {
            return Err(link.refuse(format!("{task} already waits for {first}"), task));
        }
        Ok(link)
    }
}

impl Edit for Undepend {
    type Report = Dependency;

    fn apply(self, tx: &Transaction) -> Result<Dependency> {
        let link = Dependency::named(tx, &self.pair, false)?;
        let (task, first) = (link.task_id, link.depends_on_task_id);
        if !Task::remove_dependency(tx, task, first)? {
            return Err(link.refuse(format!("{task} does not wait for {first}"), task));
        }
        Ok(link)
    }
}

impl Dependency {
    fn named(store: &Store, pair: &Pair, is_added: bool) -> Result<Self> {
        let task_id = store.require(Kind::Task, &pair.id)?;
        Ok(Self { task_id, depends_on_task_id: store.require(Kind::Task, &pair.on)?, is_added })
    }

    fn refuse(&self, message: String, look_at: Id) -> Error {
        Error::invalid_input(message)
            .hint(format!("run `pcl task read {look_at}` to see what it waits for"))
            .detail("task_id", self.task_id)
            .detail("depends_on_task_id", self.depends_on_task_id)
    }
}

impl Report for Dependency {
    fn render(&self, page: &mut Page) {
        let waits = if self.is_added { "now waits" } else { "no longer waits" };
        page.line(format_args!("{} {waits} for {}", self.task_id, self.depends_on_task_id));
    }
}
