//! What the checks found: in a task's newest packet, or in a run made for this review.

use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_component::Guest;
use pcl_component::wit::proof::{Concern, ProofState};
use pcl_component::wit::review::Judgement;
use pcl_component::wit::review_page::{CheckSummary, RunSummary, TaskTitle};
use pcl_store::records::{Task, TaskHistory, Work};
use pcl_store::{Record, Store};

use super::received::Received;
use crate::command::Invocation;
use crate::proof::packet::{CheckResult, Packet};
use crate::proof::{gate, proof_of, work};

pub struct TaskFacts {
    pub title: TaskTitle,
    /// Absent if it has not begun.
    pub base: Option<String>,
    /// Those of its own checks.
    pub commands: Vec<String>,
    pub run: Option<RunSummary>,
    /// Present if its work was done in another clone.
    pub received: Option<Received>,
}

impl TaskFacts {
    pub fn named(invocation: &Invocation, project: &Project, id: &str) -> Result<Self> {
        let store = Store::open(project)?;
        let task = Task::find(&store, id)?;
        if let Some(folder) =
            work::elsewhere(&store, task.id)?.filter(|_| !task.status.is_finished())
        {
            let message = format!("the work on {} is in {}", task.id, folder.display());
            return Err(Error::invalid_input(message).hint("run `pcl review` in that worktree"));
        }
        let holder = TaskHistory::of(&store, task.id)?.holder();
        let facts = Self::of(invocation, &store, task)?;
        if let Some(holder) = holder.filter(|_| facts.received.is_none()) {
            let message = format!("{} is in progress elsewhere, with {holder}", facts.title.id);
            return Err(Error::usage("task_in_other_clone", message).hint(
                "its proof comes with `pcl sync`; on its branch, run `pcl review` with no task",
            ));
        }
        Ok(facts)
    }

    /// The one task in progress here, or else the last one checked if its proof is of these files.
    pub fn at_hand(invocation: &Invocation, project: &Project) -> Result<Option<Self>> {
        let Some(store) = Store::open_if_present(project)? else { return Ok(None) };
        let mut begun = work::tasks_here(&store, None)?;
        if begun.len() > 1 {
            return Ok(None);
        }
        if let Some(only) = begun.pop() {
            return Self::of(invocation, &store, only).map(Some);
        }
        let Some(task) = Task::last_checked(&store)? else { return Ok(None) };
        let facts = Self::of(invocation, &store, task)?;
        let is_current =
            facts.run.as_ref().is_some_and(|run| run.state == Some(ProofState::Current));
        Ok(is_current.then_some(facts))
    }

    fn of(invocation: &Invocation, store: &Store, task: Task) -> Result<Self> {
        let work = Work::of(store, task.id)?;
        let is_begun_here = work.as_ref().is_some_and(|work| work.worktree.is_some());
        let own_checks = work.unwrap_or_default().own_checks;
        let mut facts = Self {
            title: TaskTitle {
                id: task.id.to_string(),
                title: invocation.guest.mask(&task.title)?,
            },
            base: None,
            commands: own_checks.into_iter().map(|check| check.command).collect(),
            run: None,
            received: None,
        };
        if let Some(proof) = proof_of(invocation, store, &[task.id])?.pop()
            && let Some(packet) = &proof.packet
        {
            facts.run = Some(of_packet(packet.clone(), proof.state));
            if packet.is_from_elsewhere() && (task.status.is_finished() || !is_begun_here) {
                facts.received = Some(Received { task, proof });
                return Ok(facts);
            }
            // Once a task is merged, its branch no longer says where it began.
            if task.status.is_finished() && proof.state != ProofState::Damaged {
                facts.base = packet.findings.repository.base_revision.clone();
            }
        }
        if facts.base.is_none() {
            facts.base = work::base_of(store, &task)?;
        }
        Ok(facts)
    }
}

pub fn of_packet(packet: Packet, state: ProofState) -> RunSummary {
    let is_reported = packet.is_reported().then_some(true);
    let found = packet.findings;
    RunSummary {
        is_reported,
        outcome: packet.outcome,
        state: Some(state),
        checks: found.checks.into_iter().map(summarize).collect(),
        obstacles: sentences(found.obstacles),
        risks: sentences(found.risks),
        findings: found.findings,
    }
}

pub fn run_now(
    guest: &Guest,
    project: &Project,
    base: &str,
    judgement: &Judgement,
) -> Result<RunSummary> {
    let renamed: Vec<_> =
        judgement.renamed.iter().map(|test| (test.old_name.clone(), test.name.clone())).collect();
    let gate::Gated { checks, verdict } = gate::run_checks(guest, project, base, &renamed)?;
    Ok(RunSummary {
        is_reported: None,
        outcome: verdict.outcome,
        state: None,
        checks: checks.into_iter().map(summarize).collect(),
        obstacles: sentences(verdict.obstacles),
        risks: sentences(verdict.risks),
        findings: verdict.findings,
    })
}

fn summarize(check: CheckResult) -> CheckSummary {
    let (turned_green, green_by_building) =
        check.comparison.map(|it| (it.turned_green, it.green_by_building)).unwrap_or_default();
    CheckSummary {
        name: check.name,
        command: check.command,
        status: check.status,
        duration_ms: check.duration_ms,
        tests: check.tests.map(|tests| (tests.passed, tests.failed, tests.skipped)),
        turned_green,
        green_by_building,
        output_tail: check.output_tail,
    }
}

fn sentences(concerns: Vec<Concern>) -> Vec<String> {
    concerns.into_iter().map(|concern| concern.message).collect()
}
