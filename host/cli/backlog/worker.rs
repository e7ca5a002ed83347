//! Takes one task from the queue to a proved branch, or carries on from where a run left it.

use std::sync::Arc;

use pcl_base::error::{Error, Result};
use pcl_base::terminal;
use pcl_component::Guest;
use pcl_component::wit::proof::ProofState;
use pcl_store::records::{
    Attempt, AttemptOutcome, Blockers, Task, TaskHistory, TaskStatus, Workspace,
};
use pcl_store::{Id, Record, Store};

use super::checkout::{self, Checkout};
use super::report::{Ending, Verdict};
use super::{Settings, ignored_code, selection, set_up, share, start};
use crate::command::Invocation;
use crate::proof::progress::announce;
use crate::proof::runner::{interrupt, require_no_interrupt};
use crate::proof::work::{self, Beginning, OwnChecks};
use crate::proof::{TaskProof, proof_of};
use crate::setup::how_to_add_checks;
use crate::sync;

/// A shell's statuses for a command that it cannot run or find. Another attempt would not help.
const NOT_STARTED: [Option<i32>; 2] = [Some(126), Some(127)];

pub struct Worker<'a> {
    pub settings: &'a Settings,
    pub task: Id,
    pub checkout: Checkout<'a>,
    /// As it is seen from the worktree.
    pub store: Store,
    pub guest: Arc<Guest>,
}

/// The caller holds the task's lock.
pub fn work_on(settings: &Settings, id: Id) -> Result<Ending> {
    let guest = Arc::<Guest>::default();
    let store = Store::open(&settings.project)?;
    let task = Task::get(&store, id)?;
    if let Some(ending) = selection::reason_to_leave(&store, &task)? {
        return Ok(ending);
    }
    let earlier = Workspace::of(&store, id)?;
    if let Some(workspace) = earlier.clone().filter(|it| it.commit.is_some())
        && task.status == TaskStatus::Done
    {
        Checkout::new(settings, id, workspace).remove()?;
        return Ok(Verdict::Proved.into());
    }
    if !work::has_checks(&store, id)? {
        return Err(Error::usage("finish_checks_not_configured", "there is no check to prove it")
            .hint(how_to_add_checks(&store)));
    }

    let (workspace, is_new) = match reusable(settings, id, earlier.clone())? {
        Some(workspace) => (workspace, false),
        None => {
            let start = start::commit_for(settings, &guest, &store, &task)?;
            (checkout::free_workspace(settings, id, start)?, true)
        }
    };
    if earlier.as_ref() != Some(&workspace) {
        store.write(settings.now(), |tx| {
            require_no_interrupt()?;
            workspace.record(tx, id)
        })?;
    }
    let checkout = Checkout::new(settings, id, workspace);
    let worker =
        Worker { settings, task: id, store: Store::open(&checkout.project)?, checkout, guest };
    let claimed = worker.checkout.ensure().and_then(|()| worker.claim(is_new));
    // A claim that went through the remote stands even if we were interrupted after it.
    let is_begun = selection::is_at_home(&store, id, &worker.checkout.workspace)?;
    if is_new && !is_begun && !matches!(claimed, Ok(true)) {
        worker.checkout.discard()?;
    }
    if !claimed? {
        let ending = selection::reason_to_leave(&store, &Task::get(&store, id)?)?;
        return Ok(ending.unwrap_or(Ending::because(Verdict::Elsewhere, "somebody else took it")));
    }
    let ending = worker.prove();
    worker.share();
    ending
}

/// The workspace of an earlier run, unless its branch was deleted or has been merged.
fn reusable(settings: &Settings, id: Id, earlier: Option<Workspace>) -> Result<Option<Workspace>> {
    let Some(mut workspace) = earlier else { return Ok(None) };
    let checkout = Checkout::new(settings, id, workspace.clone());
    if workspace.commit.take().is_none() && checkout.is_usable() {
        return Ok(Some(workspace));
    }
    let Some(tip) = settings.repository.tip(&workspace.branch) else { return Ok(None) };
    if tip != workspace.start && settings.repository.is_ancestor(&tip, &settings.base) {
        return Ok(None);
    }
    // The project may have been copied or moved, or given another folder for its worktrees.
    let name = workspace.folder.file_name().unwrap_or_default();
    workspace.folder = checkout::worktrees_folder(settings)?.join(name);
    Ok(Some(workspace))
}

impl Worker<'_> {
    pub fn invocation(&self) -> Invocation {
        let folder = self.checkout.project.tree.clone();
        Invocation { folder, now: self.settings.now(), guest: Arc::clone(&self.guest) }
    }

    /// Ties the task to this worktree. Returns false if somebody took it while that was made.
    fn claim(&self, is_new: bool) -> Result<bool> {
        if is_new && !work::has_checks(&self.store, self.task)? {
            return Err(Error::usage(
                "finish_checks_not_configured",
                "its branch would have no check",
            )
            .hint("commit pcl.yaml first"));
        }
        let beginning = Beginning::here(&self.guest, self.store.project(), &OwnChecks::default())?;
        require_no_interrupt()?;
        // Without it, the task's change could never be judged.
        if beginning.revision().is_none() {
            return Err(Error::invalid_input("git named no commit for its worktree")
                .hint("run the command again"));
        }
        let (settings, owner) = (self.settings, &self.settings.owner);
        let if_ready = |store: &Store| {
            let task = Task::get(store, self.task)?;
            let is_ready = task.status.is_queued() && Blockers::of(store, task.id)?.is_empty();
            Ok(is_ready.then_some(task))
        };
        if let Some(remote) = &settings.remote {
            sync::claim(
                &self.invocation(),
                &self.store,
                remote,
                owner,
                beginning.clone(),
                if_ready,
            )?;
        }
        self.store.write(settings.now(), |tx| {
            if let Some(mut task) = if_ready(tx)?.filter(|_| settings.remote.is_none()) {
                beginning.record(tx, &task)?;
                task.claim(tx, owner)?;
                return require_no_interrupt().map(|()| true);
            }
            let task = Task::get(tx, self.task)?;
            let is_ours = self.may_carry_on(tx, &task)?;
            if is_ours {
                beginning.record(tx, &task)?;
            }
            require_no_interrupt()?;
            Ok(is_ours)
        })
    }

    /// Tells the other clones how the task ended. If that fails, the next sync does.
    fn share(&self) {
        let Some(remote) = self.settings.remote.as_ref().filter(|_| !interrupt::is_requested())
        else {
            return;
        };
        // The worktree may be gone by now.
        let project = &self.settings.project;
        let invocation = Invocation { folder: project.tree.clone(), ..self.invocation() };
        if let Err(cause) =
            Store::open(project).and_then(|store| share(&invocation, &store, remote))
        {
            terminal::warn(&format!("{} is not shared yet: {cause}; run `pcl sync`", self.task));
        }
    }

    /// Whether a task that has begun is ours, or was named by the user in whose tree it began.
    fn may_carry_on(&self, store: &Store, task: &Task) -> Result<bool> {
        match task.status {
            TaskStatus::InProgress if TaskHistory::of(store, task.id)?.holder().is_none() => {}
            TaskStatus::Done => {
                return selection::is_at_home(store, task.id, &self.checkout.workspace);
            }
            _ => return Ok(false),
        }
        Ok(match work::elsewhere(store, task.id)? {
            None => true,
            Some(home) => {
                home == self.settings.project.tree && self.settings.named.contains(&task.id)
            }
        })
    }

    fn prove(&self) -> Result<Ending> {
        announce(&format!("Working in {}", self.checkout.project.tree.display()));
        let mut last = Attempt::of(&self.store, self.task)?.pop();
        if let Some(attempt) = last.as_mut().filter(|it| it.outcome == AttemptOutcome::Running) {
            self.record_crash(attempt)?;
        }
        set_up::run(self.settings, &self.guest, &self.checkout, self.task)?;
        if let Some(attempt) = &mut last
            && self.is_proved_without_agent(attempt)?
        {
            return self.deliver();
        }

        for count in 1..=self.settings.attempts {
            if interrupt::is_requested() {
                return Ok(Verdict::Interrupted.into());
            }
            if let Some(ending) = self.stopped_by_status()? {
                return Ok(ending);
            }
            let (agent, most) = (self.settings.agent.name(), self.settings.attempts);
            announce(&format!("Attempt {count} of {most}, by {agent}"));
            let attempt = last.insert(self.start_agent(last.as_ref())?);
            if attempt.outcome == AttemptOutcome::Checking {
                self.check(attempt)?;
            }
            match attempt.outcome {
                AttemptOutcome::Proved => return self.deliver(),
                AttemptOutcome::Interrupted => return Ok(Verdict::Interrupted.into()),
                _ => announce(&format!("Not proved: {}", attempt.problem.as_deref().unwrap_or(""))),
            }
            if NOT_STARTED.contains(&attempt.exit_code) {
                break;
            }
        }
        if let Some(ending) = self.stopped_by_status()? {
            return Ok(ending);
        }
        let has_agent_failed =
            last.as_ref().is_some_and(|it| it.outcome == AttemptOutcome::AgentFailed);
        let problem = last.and_then(|attempt| attempt.problem);
        Ok(Ending { verdict: Verdict::NotProved, problem, has_agent_failed })
    }

    /// The agent or a person may have blocked or cancelled the task meanwhile.
    fn stopped_by_status(&self) -> Result<Option<Ending>> {
        let task = Task::get(&self.store, self.task)?;
        if task.status == TaskStatus::InProgress {
            return Ok(None);
        }
        selection::stopped_by_status(&self.store, &task).map(Some)
    }

    /// Takes up a run that stopped after its agent had ended, or work that a person has finished.
    fn is_proved_without_agent(&self, attempt: &mut Attempt) -> Result<bool> {
        let is_done = Task::get(&self.store, self.task)?.status == TaskStatus::Done;
        let is_checking = attempt.outcome == AttemptOutcome::Checking;
        if !is_done && !is_checking {
            return Ok(false);
        }
        // The log is stored when the agent ends, so a later packet is not of the agent's making.
        let proof = self.proof()?;
        if !is_done || proof.state != ProofState::Current || proof.evidence_id < attempt.log {
            self.check(attempt)?;
            return Ok(attempt.outcome == AttemptOutcome::Proved);
        }
        if is_checking {
            (attempt.outcome, attempt.packet) = (AttemptOutcome::Proved, proof.evidence_id);
            self.store.write(self.settings.now(), |tx| attempt.record(tx, self.task))?;
        }
        Ok(true)
    }

    fn proof(&self) -> Result<TaskProof> {
        Ok(proof_of(&self.invocation(), &self.store, &[self.task])?.remove(0))
    }

    /// Commits the proved work, and removes the worktree.
    fn deliver(&self) -> Result<Ending> {
        let task = Task::get(&self.store, self.task)?;
        if task.status != TaskStatus::Done {
            return selection::stopped_by_status(&self.store, &task);
        }
        let proof = self.proof()?;
        let (Some(packet), ProofState::Current) = (&proof.packet, proof.state) else {
            return Err(Error::invalid_input("its files changed after they were proved")
                .hint("run the command again"));
        };
        let message = self.guest.mask(&commit_message(&task, &proof))?;
        let commit = self.checkout.commit(&self.guest, packet, &message)?;
        let ignored_code = ignored_code::find(&self.guest, &self.checkout.project)?;
        if ignored_code.is_none() {
            self.checkout.mark_disposable()?;
        }
        let workspace = Workspace { commit: Some(commit), ..self.checkout.workspace.clone() };
        self.store.write(self.settings.now(), |tx| workspace.record(tx, self.task))?;
        announce(&format!("Proved, and committed on {}", workspace.branch));
        if let Some(path) = ignored_code {
            let note =
                format!("git ignores {path}, so the branch lacks it and the worktree is kept");
            return Ok(Ending::because(Verdict::Proved, note));
        }
        if let Err(cause) = self.checkout.remove() {
            terminal::warn(&format!("the worktree of {} is left: {cause}", self.task));
        }
        Ok(Verdict::Proved.into())
    }
}

fn commit_message(task: &Task, proof: &TaskProof) -> String {
    /// A command line has a limit, and `pcl resume` lists them all.
    const MOST_RISKS: usize = 20;

    let title = terminal::one_line(&task.title);
    let mut message =
        format!("{}\n\nTask: {}\n", &title[..title.floor_char_boundary(200)], task.id);
    for risk in proof.risks.iter().take(MOST_RISKS) {
        message += &format!("Risk: {}\n", terminal::one_line(risk));
    }
    message
}
