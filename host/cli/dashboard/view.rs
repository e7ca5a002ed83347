//! Arranges the data for the page. The templates escape every value; none is marked safe.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use pcl_component::wit::proof::ProofState;
use pcl_component::wit::receipts::BoundStatus;
use pcl_store::records::{Goal, GoalStatus, Job, Severity, TaskStatus, WorkflowRun};
use pcl_store::{EvidenceType, Id, Kind};
use rustc_hash::FxHashMap;

use super::badges::{Badge, Tone};
use super::charts::Charts;
use super::data::EventLine;
use super::evidence::EvidenceEntry;
use super::tasks::TaskEntry;
use super::{Data, VERSION_MARK, words};
use crate::proof::kpi::Ratio;

/// "Needs you" shows this many rows at first, and more of them while they are serious.
const FEWEST_RISKS: usize = 6;
const MOST_RISKS: usize = 20;

/// Events that only accompany another, which says the same.
const QUIET_EVENTS: [&str; 8] = [
    "agent_log_recorded",
    "check_log_recorded",
    "code_index_built",
    "context_pack_handed_off",
    "task_check_received",
    "task_work_recorded",
    "task_workspace_recorded",
    "work_started",
];

#[derive(Template)]
#[template(path = "page.html", config = "host/cli/dashboard/templates/askama.toml")]
pub struct Dashboard<'a> {
    data: &'a Data,
    is_watched: bool,
    goals: Vec<GoalProgress<'a>>,
    columns: [Column<'a>; 4],
    owners: BTreeSet<&'a str>,
    /// The tasks that `pcl run` has tried, the latest first.
    attempted: Vec<&'a TaskEntry>,
    runs: Vec<Run<'a>>,
    charts: Option<Charts<'a>>,
    evidence: FxHashMap<Id, &'a EvidenceEntry>,
    tasks_of_evidence: FxHashMap<Id, Id>,
}

struct GoalProgress<'a> {
    goal: &'a Goal,
    finished: Ratio,
}

struct Column<'a> {
    name: &'static str,
    tone: Tone,
    when_empty: &'static str,
    tasks: Vec<&'a TaskEntry>,
}

struct Run<'a> {
    run: &'a WorkflowRun,
    jobs: Vec<&'a Job>,
}

impl<'a> Dashboard<'a> {
    pub fn of(data: &'a Data, is_watched: bool) -> Self {
        let owners = data.tasks.iter().filter_map(|entry| entry.task.owner.as_deref());
        let mut attempted: Vec<_> =
            data.tasks.iter().filter(|it| !it.attempts.is_empty()).collect();
        attempted.sort_by_key(|entry| Reverse(entry.attempts.last().map(|it| &it.started_at)));
        Self {
            data,
            is_watched,
            goals: goals(data),
            columns: columns(data),
            owners: owners.filter(|owner| !owner.is_empty()).collect(),
            attempted,
            tasks_of_evidence: tasks_of_evidence(data),
            runs: runs(data),
            charts: data.session_bundle.as_ref().and_then(Charts::of),
            evidence: data.evidence.iter().map(|entry| (entry.row.id, entry)).collect(),
        }
    }

    fn figures(&self) -> [(&'static str, Ratio); 4] {
        let figures = &self.data.figures;
        [
            ("Finished", figures.finished),
            ("Closed on proof", figures.closed_on_proof),
            ("Given context", figures.given_context),
            ("Evidence intact", figures.evidence_intact),
        ]
    }

    fn risks_shown(&self) -> usize {
        let risks = &self.data.risk_summary.items;
        let serious = risks.iter().filter(|risk| risk.severity <= Severity::High).count();
        serious.clamp(FEWEST_RISKS, MOST_RISKS)
    }

    fn detailed_tasks(&self) -> usize {
        self.data.tasks.iter().filter(|entry| !entry.details_left_out).count()
    }

    fn next_step_is_news(&self) -> bool {
        let listed = &self.data.risk_summary.items;
        listed.iter().all(|risk| risk.command != self.data.next_action.command)
    }

    /// What is lost comes first. The record of a `start` is bookkeeping, and shows nothing.
    fn listed_evidence(&self) -> Vec<&'a EvidenceEntry> {
        let shown = self.data.evidence.iter().filter(|it| !it.row.is(EvidenceType::StartReceipt));
        let mut shown: Vec<_> = shown.collect();
        shown.sort_by_key(|it| !it.is_lost);
        shown
    }

    fn activity(&self) -> Vec<&'a EventLine> {
        let is_news = |event: &&EventLine| {
            event.entity_type != "system" && !QUIET_EVENTS.contains(&event.event_type.as_str())
        };
        let mut events: Vec<_> = self.data.recent_events.iter().filter(is_news).collect();
        events.dedup_by(|a, b| (&a.event_type, &a.entity_id) == (&b.event_type, &b.entity_id));
        events
    }

    fn evidence_of(&self, entry: &TaskEntry) -> Vec<&'a EvidenceEntry> {
        entry.evidence_ids.iter().filter_map(|id| self.evidence.get(id).copied()).collect()
    }

    /// The worst health among what a task still rests on, if that is not good.
    fn evidence_trouble(&self, entry: &TaskEntry) -> Option<Badge> {
        let badges = self.evidence_of(entry).into_iter().map(Badge::of_evidence);
        badges.filter(|badge| badge.tone <= Tone::Warn).min_by_key(|badge| badge.tone)
    }

    /// The task that a piece of evidence is about, where that is known.
    fn task_of(&self, evidence: &Id) -> Option<Id> {
        self.tasks_of_evidence.get(evidence).copied()
    }

    /// What an event is about. A task says more than the evidence that was recorded for it.
    fn subject(&self, event: &EventLine) -> Option<Id> {
        let id = Id::parse(event.entity_id.as_deref()?)?;
        Some(self.task_of(&id).unwrap_or(id))
    }

    /// The question of an open decision.
    fn question(&self, id: &Id) -> Option<&'a str> {
        let asked = self.data.human_decisions.items.iter().find(|asked| asked.id == *id)?;
        Some(&asked.question)
    }
}

/// Open goals in the order they were set, and then the others from the newest.
fn goals(data: &Data) -> Vec<GoalProgress<'_>> {
    let mut counts = FxHashMap::<Option<Id>, (usize, usize)>::default();
    for TaskEntry { task, .. } in &data.tasks {
        let (finished, all) = counts.entry(task.related_goal_id).or_default();
        *finished += usize::from(task.status.is_finished());
        *all += 1;
    }
    let mut goals = Vec::new();
    for goal in &data.goals {
        let (finished, all) = counts.remove(&Some(goal.id)).unwrap_or_default();
        goals.push(GoalProgress { goal, finished: Ratio::of(finished, all, "tasks") });
    }
    goals.sort_by(|a, b| match (a.goal.status.is_open(), b.goal.status.is_open()) {
        (true, true) => a.goal.id.cmp(&b.goal.id),
        (false, false) => b.goal.id.cmp(&a.goal.id),
        (a_is_open, b_is_open) => b_is_open.cmp(&a_is_open),
    });
    goals
}

fn columns(data: &Data) -> [Column<'_>; 4] {
    let column = |name, tone, when_empty| Column { name, tone, when_empty, tasks: vec![] };
    let mut waiting = column("Waiting", Tone::Warn, "Nothing is held up");
    let mut ready = column("Ready", Tone::Idle, "Nothing to start");
    let mut begun = column("In progress", Tone::Accent, "Nothing under way");
    let mut finished = column("Finished", Tone::Good, "Nothing finished");
    for entry in &data.tasks {
        let place = match entry.task.status {
            status if status.is_finished() => &mut finished,
            TaskStatus::InProgress => &mut begun,
            TaskStatus::Blocked => &mut waiting,
            _ if entry.waiting_for.is_empty() => &mut ready,
            _ => &mut waiting,
        };
        place.tasks.push(entry);
    }
    finished.tasks.sort_by_key(|entry| Reverse((&entry.task.updated_at, entry.task.id)));
    [waiting, ready, begun, finished]
}

fn tasks_of_evidence(data: &Data) -> FxHashMap<Id, Id> {
    let mut tasks = FxHashMap::default();
    for entry in &data.tasks {
        for evidence in entry.all_evidence() {
            tasks.insert(evidence, entry.task.id);
        }
    }
    tasks
}

fn runs(data: &Data) -> Vec<Run<'_>> {
    let mut jobs = BTreeMap::<Id, Vec<&Job>>::new();
    for view in data.agent_jobs.iter().rev() {
        jobs.entry(view.job.workflow_run_id).or_default().push(&view.job);
    }
    let runs = data.workflow_runs.iter();
    runs.map(|run| Run { run, jobs: jobs.remove(&run.id).unwrap_or_default() }).collect()
}
