//! `pcl sync`: shares goals, tasks, notes, claims and proof with other clones, through git.

use clap::Args;
use pcl_base::error::Result;
use pcl_store::Store;
use pcl_store::records::Task;

use crate::command::{Invocation, Run};
use crate::proof::work::Beginning;

mod history;
mod local_paths;
mod outgoing;
mod proof;
mod remote;
mod report;
mod session;

pub use report::Synced;
use session::Session;

pub const DEFAULT_REMOTE: &str = "origin";

#[derive(Args)]
#[command(after_help = "Examples:\n  pcl sync --dry-run\n  pcl sync")]
pub struct Sync {
    /// A remote of this repository, or the address of any that you can push to
    #[arg(default_value = DEFAULT_REMOTE)]
    pub remote: String,
    /// Show all that would be sent, and change no record here or there
    #[arg(long)]
    pub dry_run: bool,
}

impl Run for Sync {
    type Report = Synced;

    fn run(self, invocation: &Invocation) -> Result<Synced> {
        remote::require_repository(&invocation.folder)?;
        let store = &invocation.store_or_stand_in(self.dry_run)?.store;
        if self.dry_run {
            return Session::open(invocation, store, &self.remote)?.rehearse();
        }
        exchange(invocation, store, &self.remote)
    }
}

/// The project's store, which a fresh clone has yet to make.
pub fn open_store(invocation: &Invocation) -> Result<Store> {
    remote::require_repository(&invocation.folder)?;
    Ok(invocation.store_or_stand_in(false)?.store)
}

/// Takes what the remote has and this clone lacks, and gives it the rest.
pub fn exchange(invocation: &Invocation, store: &Store, remote: &str) -> Result<Synced> {
    let mut session = Session::open(invocation, store, remote)?;
    session.exchange(None)?;
    Ok(session.into_report())
}

/// Syncs, and claims the task that `pick` then finds. No other clone's claim through the same
/// remote can get that task. `pick` is asked again whenever another clone was quicker.
pub fn claim(
    invocation: &Invocation,
    store: &Store,
    remote: &str,
    owner: &str,
    beginning: Beginning,
    pick: impl Fn(&Store) -> Result<Option<Task>>,
) -> Result<Option<Task>> {
    let mut session = Session::open(invocation, store, remote)?;
    let claimed = loop {
        let Some(claim) = session.exchange(Some((owner, &pick)))? else { break None };
        let task = store.write(invocation.now, |tx| {
            let begin = |task: &Task| beginning.clone().record(tx, task);
            pcl_store::sharing::adopt_claim(tx, claim.task, owner, &claim.change, begin)
        })?;
        if task.is_some() {
            break task;
        }
    };
    session.print_warnings();
    Ok(claimed)
}
