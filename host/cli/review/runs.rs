//! What the checks found: in a task's newest packet, or in a run made for this review.

use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_component::Guest;
use pcl_component::wit::proof::{Concern, ProofState};
use pcl_component::wit::review::Judgement;
use pcl_component::wit::review_page::{CheckSummary, RunSummary, TaskTitle};
use pcl_store::records::{Task, Work};
use pcl_store::{Record, Store};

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
        Self::of(invocation, &store, task)
    }

    /// The one task in progress here, or else the last one checked if its proof is of these files.
    pub fn at_hand(invocation: &Invocation, project: &Project) -> Result<Option<Self>> {
        let Some(store) = Store::open_if_present(project)? else { return Ok(None) };
        let mut begun = work::tasks_here(&store, None)?;
        if !begun.is_empty() {
            let only = begun.pop().filter(|_| begun.is_empty());
            return only.map(|task| Self::of(invocation, &store, task)).transpose();
        }
        let Some(task) = Task::last_checked(&store)? else { return Ok(None) };
        let facts = Self::of(invocation, &store, task)?;
        let is_current =
            facts.run.as_ref().is_some_and(|run| run.state == Some(ProofState::Current));
        Ok(is_current.then_some(facts))
    }

    fn of(invocation: &Invocation, store: &Store, task: Task) -> Result<Self> {
        let mut base = None;
        let mut run = None;
        if let Some(proof) = proof_of(invocation, store, &[task.id])?.pop()
            && let Some(packet) = proof.packet
        {
            // Once a task is merged, its branch no longer says where it began.
            if task.status.is_finished() && proof.state != ProofState::Damaged {
                base = packet.findings.repository.base_revision.clone();
            }
            run = Some(of_packet(packet, proof.state));
        }
        if base.is_none() {
            base = work::base_of(store, &task)?;
        }
        let own_checks = Work::of(store, task.id)?.map(|work| work.own_checks).unwrap_or_default();
        let commands = own_checks.into_iter().map(|check| check.command).collect();
        let title =
            TaskTitle { id: task.id.to_string(), title: invocation.guest.mask(&task.title)? };
        Ok(Self { title, base, commands, run })
    }
}

pub fn of_packet(packet: Packet, state: ProofState) -> RunSummary {
    let found = packet.findings;
    RunSummary {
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
