//! One sync: fetch, merge, push, and again for as long as another clone pushes first.
//!
//! The database is never locked while git talks to the remote. What a push delivered is learned
//! from the next fetch, so a kill at any point costs only that something is read twice.

use std::collections::BTreeSet;
use std::fs::File;
use std::thread;
use std::time::Duration;

use pcl_base::error::{Error, Exit, IoContext, Result};
use pcl_base::threads::beside;
use pcl_base::{files, terminal};
use pcl_store::records::Task;
use pcl_store::sharing::{self, Arrival, RemoteState, Sealed};
use pcl_store::{Id, Store, Transaction};

use super::history::{self, Fetched};
use super::outgoing::{Author, Packer};
use super::proof;
use super::remote::{Refusal, Remote};
use super::report::Synced;
use crate::command::Invocation;
use crate::proof::worktree;

/// Each lost round is another clone's success, so this is about how many may push at once.
const MOST_ROUNDS: u32 = 100;
/// How often a push is repeated that met another one still under way.
const MOST_WAITS_FOR_A_LOCK: u32 = 5;
const LONGEST_PAUSE_MS: u64 = 400;
/// Below this many changes, reading them back costs less than a transaction to note the delivery.
const WORTH_NOTING: usize = 200;

/// The owner to claim for, and how to find a task.
pub type Wanted<'a> = (&'a str, &'a dyn Fn(&Store) -> Result<Option<Task>>);

pub struct Claim {
    pub task: Id,
    pub change: Sealed,
}

pub struct Session<'a> {
    invocation: &'a Invocation,
    store: &'a Store,
    remote: Remote,
    author: Author,
    report: Synced,
    /// Worktrees share the state and the refs, so their syncs take turns.
    _turn: File,
}

/// What a round is to push.
struct Plan {
    state: RemoteState,
    changes: Vec<Sealed>,
    claim: Option<Claim>,
}

impl<'a> Session<'a> {
    pub fn open(invocation: &'a Invocation, store: &'a Store, remote: &str) -> Result<Self> {
        store.require_writable()?;
        store.require_links()?;
        let remote = Remote::named(&invocation.guest, store.project(), remote)?;
        let path = store.project().state("sync.lock");
        let turn = files::open_lock(&path)?;
        turn.lock().writing(&path)?;
        let report = Synced { remote: remote.label.clone(), ..Synced::default() };
        Ok(Self { invocation, store, remote, author: Author::default(), report, _turn: turn })
    }

    pub fn into_report(self) -> Synced {
        self.report
    }

    pub fn rehearse(mut self) -> Result<Synced> {
        let (state, fetched) = self.fetch()?;
        let (store, now) = (self.store, self.invocation.now);
        store.rehearse(now, |tx| {
            let plan = self.merge(tx, state, fetched, None)?;
            self.report.preview(tx, plan.changes)
        })?;
        Ok(self.report)
    }

    /// Returns the claim that the remote has taken, if one was wanted and a task was found.
    pub fn exchange(&mut self, wanted: Option<Wanted>) -> Result<Option<Claim>> {
        let outcome = self.run_rounds(wanted);
        // A merge stands even if its push failed, and no later sync would tell of it.
        if outcome.is_err() {
            self.print_warnings();
        }
        outcome
    }

    /// For a command that prints no report of the sync.
    pub fn print_warnings(&mut self) {
        for warning in self.report.warnings.drain(..) {
            terminal::warn(&warning);
        }
    }

    fn run_rounds(&mut self, wanted: Option<Wanted>) -> Result<Option<Claim>> {
        let (store, now) = (self.store, self.invocation.now);
        let (mut state, mut fetched) = self.fetch()?;
        let mut waits = 0;
        for round in 1..=MOST_ROUNDS {
            let mut plan = store.write(now, |tx| self.merge(tx, state, fetched, wanted))?;
            plan.changes.extend(plan.claim.as_ref().map(|claim| claim.change.clone()));
            if plan.changes.is_empty() {
                return Ok(None);
            }
            let parent = plan.state.tip.clone();
            let folder = self.remote.folder();
            let commit =
                history::append(folder, parent.as_deref(), &plan.changes, &self.author, now)?;
            let Err(refusal) = self.remote.push(&commit) else {
                return self.conclude(plan, commit);
            };

            if refusal.is_contention {
                let longest = LONGEST_PAUSE_MS.min(u64::from(round) * 20);
                thread::sleep(Duration::from_millis(fastrand::u64(..longest)));
            }
            (state, fetched) = self.fetch().map_err(|_| self.refused(&refusal))?;
            // A push can arrive although its answer is lost.
            if fetched.commits.contains(&commit) {
                return self.conclude(plan, commit);
            }
            if fetched.tip == parent {
                waits += 1;
                if !refusal.is_contention || waits > MOST_WAITS_FOR_A_LOCK {
                    return Err(self.refused(&refusal));
                }
            }
        }
        let message = format!("other clones kept pushing to {} first", self.remote.label);
        Err(Error::new(Exit::Failed, "sync_contended", message).hint("run the command again"))
    }

    fn fetch(&mut self) -> Result<(RemoteState, Fetched)> {
        let mut state = RemoteState::of(self.store, &self.remote.key)?;
        let (remote, folder) = (&self.remote, self.remote.folder());
        let (local_ref, author) = beside(|| remote.fetch(), || Author::of(folder));
        self.author = author;
        let prefix = worktree::prefix(self.store.project());
        let fetched = match local_ref? {
            Some(name) => history::read(folder, prefix, &name, state.tip.as_deref())?,
            None => Fetched::default(),
        };
        if state.tip.is_some() && !fetched.continues_known {
            let label = &self.remote.label;
            self.report.warn(format!("{label} has lost changes that it had; it gets them again"));
            state = RemoteState::default();
        }
        Ok((state, fetched))
    }

    fn merge(
        &mut self,
        tx: &Transaction,
        mut state: RemoteState,
        fetched: Fetched,
        wanted: Option<Wanted>,
    ) -> Result<Plan> {
        let guest = &*self.invocation.guest;
        let packer = Packer::new(guest, tx, &self.author);
        sharing::prepare(tx)?;
        // What was done here comes first, so that it is known not to have seen what arrives.
        packer.keep_local_changes(&mut self.report)?;

        let seen: BTreeSet<String> = fetched.changes.iter().map(|it| it.id.clone()).collect();
        let store_proof = |arrival: Arrival| proof::store(guest, tx, arrival);
        let received = sharing::receive(tx, fetched.changes, &store_proof)?;
        self.report.add_received(tx, received, fetched.faults)?;
        packer.keep_local_changes(&mut self.report)?;

        let changes = state.advance(tx, fetched.tip, &seen)?;
        state.save(tx, &self.remote.key)?;
        let mut claim = None;
        if let Some((owner, pick)) = wanted
            && let Some(task) = pick(tx)?
        {
            let change = packer.seal_one(sharing::draft_claim(tx, &task, owner)?)?;
            claim = Some(Claim { task: task.id, change });
        }
        Ok(Plan { state, changes, claim })
    }

    fn conclude(&mut self, mut plan: Plan, commit: String) -> Result<Option<Claim>> {
        self.report.sent += plan.changes.len();
        if plan.changes.len() >= WORTH_NOTING {
            plan.state.delivered(commit);
            self.store.write(self.invocation.now, |tx| plan.state.save(tx, &self.remote.key))?;
        }
        Ok(plan.claim)
    }

    fn refused(&self, refusal: &Refusal) -> Error {
        let message = format!("{} refused the push: {}", self.remote.label, refusal.cause);
        let hint = "what it had was merged, and your changes wait here; sync again once you can \
                    push to it, or sync with another repository";
        Error::new(Exit::Failed, "sync_push_refused", message).hint(hint)
    }
}
