//! `pcl finish`: plans a close-out, previews its checks, or runs them.

use pcl_base::error::{Error, Exit, Result};
use pcl_component::wit::proof::ProofState;
use pcl_store::records::{Task, TaskStatus};
use pcl_store::{Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::work::{self, OwnChecks};
use super::{landing, proof_of};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod attempt;
mod candidate;
mod plan;
mod record;
mod report;
mod survey;

pub use plan::Plan;
pub use record::store_received;
pub use report::{Attempted, Preview};

#[derive(Default, clap::Args)]
pub struct Finish {
    /// The task to check and close; or several that are done, to renew their proof in one run
    #[arg(value_name = "ID", conflicts_with_all = ["task", "goal", "run", "landed"])]
    pub tasks: Vec<String>,
    /// Renew, in one run, the proof of every task whose work has reached the default branch
    #[arg(long, conflicts_with_all = ["task", "goal", "run", "base", "commands"])]
    pub landed: bool,
    #[command(flatten)]
    pub own_checks: OwnChecks,
    /// Run the checks of --task, or of the one task in progress in this worktree
    #[arg(long)]
    pub emit_packet: bool,
    /// The task; without --emit-packet, only plan its close-out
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
    /// List the changes since HEAD left this revision [default: since the task began]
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
        if !(self.emit_packet || self.dry_run || self.landed || !self.tasks.is_empty()) {
            self.refuse_options_for_running()?;
            let plan = store.snapshot(|| Plan::of(&self, &store, invocation.now))?;
            return Ok(Finished { finish: Stage::Plan(plan) });
        }
        let tasks = self.find_tasks(invocation, &store)?;
        if tasks.is_empty() {
            return Ok(Finished { finish: Stage::Plan(Plan::nothing_left()) });
        }
        let attempt = attempt::Attempt::prepare(&self, invocation, &store, tasks)?;
        let finish = if self.dry_run {
            Stage::Preview(attempt.preview(invocation, &store)?)
        } else {
            Stage::Attempted(attempt.carry_out(invocation, &store)?)
        };
        Ok(Finished { finish })
    }
}

impl Finish {
    fn refuse_options_for_running(&self) -> Result<()> {
        let has_limit = self.timeout.or(self.max_output_bytes).is_some();
        if has_limit || self.base.is_some() || !self.own_checks.commands.is_empty() {
            let message =
                "--base, --check, --timeout and --max-output-bytes are for running the checks";
            return Err(
                Error::invalid_input(message).hint("name the task, as in `pcl finish T-0001`")
            );
        }
        Ok(())
    }

    /// Never a guess between several, since passing checks would close the wrong one.
    fn find_tasks(&self, invocation: &Invocation, store: &Store) -> Result<Vec<Task>> {
        if self.landed {
            return landed_tasks(invocation, store);
        }
        let mut named: Vec<Task> = Vec::new();
        for id in self.tasks.iter().chain(&self.task) {
            let task = Task::find(store, id)?;
            if named.iter().all(|other| other.id != task.id) {
                named.push(task);
            }
        }
        if !named.is_empty() {
            return Ok(named);
        }
        let begun = work::tasks_here(store, None)?;
        if begun.len() == 1 {
            return Ok(begun);
        }
        let how_many = if begun.is_empty() { "no task is" } else { "several tasks are" };
        Err(Error::invalid_input(format!("{how_many} in progress in this worktree"))
            .hint("name one, as in `pcl finish T-0001`; `pcl task list` shows them")
            .detail("candidates", Task::ids(&begun)))
    }
}

/// Those whose work this worktree has, and whose proof is not of its files already.
fn landed_tasks(invocation: &Invocation, store: &Store) -> Result<Vec<Task>> {
    let done = Task::matching(store, Some(TaskStatus::Done), None, None)?;
    let mut proofs = proof_of(invocation, store, &Task::ids(&done))?;
    proofs.retain(|proof| match proof.state {
        ProofState::Landed => true,
        ProofState::Failed => proof.renewable_packet().is_some(),
        _ => false,
    });
    let packets: Vec<_> = proofs.iter().filter_map(|proof| proof.packet.as_ref()).collect();
    let is_here = landing::in_worktree(&invocation.guest, store.project(), &packets)?;
    let here = proofs.iter().zip(is_here).filter(|(_, is_here)| *is_here);
    let ids: Vec<_> = here.map(|(proof, _)| proof.task_id).collect();
    if ids.is_empty() && !proofs.is_empty() {
        return Err(Error::invalid_input("this worktree has none of the work that has landed")
            .hint("run it on the default branch, after a pull"));
    }
    Task::get_each(store, &ids)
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
            Stage::Attempted(attempted) if attempted.exit_code != 0 => Exit::Failed as u8,
            _ => 0,
        }
    }
}
