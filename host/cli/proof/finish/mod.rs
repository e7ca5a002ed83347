//! `pcl finish`: plans a close-out, previews its checks, or runs them.

use pcl_base::error::{Error, Exit, Result};
use pcl_store::records::{Task, TaskStatus};
use pcl_store::{Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod attempt;
mod plan;
mod record;
mod report;

pub use plan::Plan;
pub use report::{Attempted, Preview};

#[derive(Default, clap::Args)]
pub struct Finish {
    /// Run the checks, store their logs and a packet, and close the task if they pass
    #[arg(long)]
    pub emit_packet: bool,
    /// The task; it may be left out when only one is in progress
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// Plan the close-out of this goal
    #[arg(long, value_name = "ID", conflicts_with_all = ["task", "emit_packet", "dry_run"])]
    pub goal: Option<String>,
    /// Plan the close-out of this workflow run's goal
    #[arg(long, value_name = "ID", conflicts_with_all = ["task", "goal", "emit_packet", "dry_run"])]
    pub run: Option<String>,
    /// Show the checks and the changes, and run nothing
    #[arg(long)]
    pub dry_run: bool,
    /// List changes since this revision [default: where the task began]
    #[arg(long, value_name = "REV")]
    pub base: Option<String>,
    /// The time limit of each check [default: finish.timeout_seconds in pcl.yaml, or 900]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,
    /// How much of each check's output is kept [default: 1048576]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(256..=1 << 24))]
    pub max_output_bytes: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Finished {
    pub finish: Stage,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[allow(clippy::large_enum_variant, reason = "one value exists per process")]
pub enum Stage {
    Plan(Plan),
    Preview(Preview),
    Attempted(Attempted),
}

impl Run for Finish {
    type Report = Finished;

    fn run(self, invocation: &Invocation) -> Result<Finished> {
        let store = Store::open(&invocation.project()?)?;
        if !self.emit_packet && !self.dry_run {
            if self.base.is_some() || self.timeout.or(self.max_output_bytes).is_some() {
                let message = "--base, --timeout and --max-output-bytes are for running the checks";
                return Err(Error::invalid_input(message).hint("add --emit-packet"));
            }
            let plan = store.snapshot(|| Plan::of(&self, &store, invocation.now))?;
            return Ok(Finished { finish: Stage::Plan(plan) });
        }
        let attempt = attempt::Attempt::prepare(&self, &store, self.find_task(&store)?)?;
        let finish = match self.dry_run {
            true => Stage::Preview(attempt.preview(&store)?),
            false => Stage::Attempted(attempt.carry_out(invocation, &store)?),
        };
        Ok(Finished { finish })
    }
}

impl Finish {
    /// Never a guess between several, since passing checks would close the wrong one.
    fn find_task(&self, store: &Store) -> Result<Task> {
        if let Some(named) = &self.task {
            return Task::find(store, named);
        }
        let mut begun = Task::matching(store, Some(TaskStatus::InProgress), None, None)?;
        if begun.len() == 1 {
            return Ok(begun.remove(0));
        }
        let how_many = if begun.is_empty() { "no task is" } else { "several tasks are" };
        Err(Error::invalid_input(format!("{how_many} in progress"))
            .hint("name one with --task; `pcl task list` shows them")
            .detail("candidates", Task::ids(&begun)))
    }
}

impl Report for Finished {
    fn render(&self, page: &mut Page) {
        match &self.finish {
            Stage::Plan(plan) => plan.render(page),
            Stage::Preview(preview) => preview.render(page),
            Stage::Attempted(attempted) => attempted.render(page),
        }
    }

    fn exit_status(&self) -> u8 {
        match &self.finish {
            Stage::Attempted(attempted) if !attempted.packet.outcome.passed() => Exit::Failed as u8,
            _ => 0,
        }
    }
}
