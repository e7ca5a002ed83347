//! Arranges the data for the page. The templates escape every value; none is marked safe.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use pcl_component::wit::drift::Health;
use pcl_component::wit::proof::ProofState;
use pcl_component::wit::receipts::BoundStatus;
use pcl_store::records::{Goal, GoalStatus, Job, TaskStatus, WorkflowRun};
use pcl_store::{Id, Kind};
use rustc_hash::FxHashMap;

use super::Data;
use super::charts::Charts;
use super::data::EvidenceEntry;
use super::tasks::{Receipt, TaskEntry};

#[derive(Template)]
#[template(path = "page.html", config = "host/cli/dashboard/templates/askama.toml")]
pub struct Dashboard<'a> {
    data: &'a Data,
    figures: [Figure; 4],
    goals: Vec<GoalProgress<'a>>,
    columns: [Column<'a>; 4],
    owners: BTreeSet<&'a str>,
    runs: Vec<Run<'a>>,
    charts: Option<Charts<'a>>,
    evidence: FxHashMap<Id, &'a EvidenceEntry>,
}

/// A share, always shown with what it is a share of.
struct Figure {
    label: &'static str,
    count: u64,
    whole: u64,
    basis: &'static str,
}

struct GoalProgress<'a> {
    goal: &'a Goal,
    finished: Figure,
}

struct Column<'a> {
    name: &'static str,
    tone: &'static str,
    when_empty: &'static str,
    tasks: Vec<&'a TaskEntry>,
}

struct Run<'a> {
    run: &'a WorkflowRun,
    jobs: Vec<&'a Job>,
}

/// A state in a word, and the colour that goes with it.
struct Badge {
    text: &'static str,
    tone: &'static str,
}

impl<'a> Dashboard<'a> {
    pub fn of(data: &'a Data) -> Self {
        let owners = data.tasks.iter().filter_map(|entry| entry.task.owner.as_deref());
        Self {
            data,
            figures: figures(data),
            goals: goals(data),
            columns: columns(data),
            owners: owners.filter(|owner| !owner.is_empty()).collect(),
            runs: runs(data),
            charts: data.session_bundle.as_ref().and_then(Charts::of),
            evidence: data.evidence.iter().map(|entry| (entry.row.id, entry)).collect(),
        }
    }

    fn next_step_is_news(&self) -> bool {
        let listed = &self.data.risk_summary.items;
        listed.iter().all(|risk| risk.command != self.data.next_action.command)
    }

    fn evidence_of(&self, entry: &TaskEntry) -> Vec<&'a EvidenceEntry> {
        entry.evidence_ids.iter().filter_map(|id| self.evidence.get(id).copied()).collect()
    }

    /// The worst health among what a task still rests on, if that is not good.
    fn evidence_trouble(&self, entry: &TaskEntry) -> Option<Badge> {
        let badges = self.evidence_of(entry).into_iter().map(EvidenceEntry::badge);
        badges.filter(|it| matches!(it.tone, "bad" | "warn")).min_by_key(|it| it.tone != "bad")
    }
}

fn figures(data: &Data) -> [Figure; 4] {
    use TaskStatus::*;
    let having = |statuses: &'static [TaskStatus]| {
        data.tasks.iter().filter(move |entry| statuses.contains(&entry.task.status))
    };
    let has_passed = |it: &TaskEntry| {
        matches!(it.proof_state(), ProofState::Current | ProofState::Landed | ProofState::Stale)
    };
    let in_use = data.evidence.iter().filter(|it| it.superseded_by.is_none() && !it.is_claim());
    [
        Figure::of("Finished", "tasks", data.tasks.iter().map(|it| it.task.status.is_finished())),
        Figure::of(
            "Given context",
            "tasks in progress or done",
            having(&[InProgress, Done]).map(TaskEntry::has_intact_receipt),
        ),
        Figure::of("Closed on proof", "tasks done", having(&[Done]).map(has_passed)),
        Figure::of("Evidence intact", "records in use", in_use.map(|it| it.assessment.intact)),
    ]
}

/// Open goals first.
fn goals(data: &Data) -> Vec<GoalProgress<'_>> {
    let mut finished = BTreeMap::<Option<Id>, Vec<bool>>::new();
    for TaskEntry { task, .. } in &data.tasks {
        finished.entry(task.related_goal_id).or_default().push(task.status.is_finished());
    }
    let mut goals: Vec<&Goal> = data.goals.iter().collect();
    goals.sort_by_key(|goal| !goal.status.is_open());
    let progress = goals.into_iter().map(|goal| {
        let tasks = finished.remove(&Some(goal.id)).unwrap_or_default();
        GoalProgress { goal, finished: Figure::of("Finished", "tasks", tasks.into_iter()) }
    });
    progress.collect()
}

fn columns(data: &Data) -> [Column<'_>; 4] {
    let column = |name, tone, when_empty| Column { name, tone, when_empty, tasks: vec![] };
    let mut waiting = column("Waiting", "warn", "Nothing is held up");
    let mut ready = column("Ready", "idle", "Nothing to start");
    let mut begun = column("In progress", "accent", "Nothing under way");
    let mut finished = column("Finished", "good", "Nothing finished");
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

fn runs(data: &Data) -> Vec<Run<'_>> {
    let mut jobs = BTreeMap::<Id, Vec<&Job>>::new();
    for view in data.agent_jobs.iter().rev() {
        jobs.entry(view.job.workflow_run_id).or_default().push(&view.job);
    }
    let runs = data.workflow_runs.iter();
    runs.map(|run| Run { run, jobs: jobs.remove(&run.id).unwrap_or_default() }).collect()
}

impl Figure {
    fn of(label: &'static str, basis: &'static str, counted: impl Iterator<Item = bool>) -> Self {
        let mut figure = Self { label, count: 0, whole: 0, basis };
        for counts in counted {
            figure.count += u64::from(counts);
            figure.whole += 1;
        }
        figure
    }

    fn percent(&self) -> u64 {
        percent(self.count, self.whole)
    }
}

/// Rounded down, so that 100 means all.
pub fn percent(part: u64, whole: u64) -> u64 {
    (u128::from(part) * 100).checked_div(whole.into()).map_or(0, |share| share.min(100) as u64)
}

impl TaskEntry {
    fn proof_badge(&self) -> Option<Badge> {
        let has_risks = self.proof.as_ref().is_some_and(|proof| !proof.risks.is_empty());
        let (text, tone) = match self.proof_state() {
            ProofState::None if self.closed_without_proof => ("closed without proof", "warn"),
            _ if self.closed_without_proof => ("closed without proof", "bad"),
            ProofState::Current | ProofState::Stale if has_risks => ("proved with risks", "warn"),
            ProofState::Landed if has_risks => ("landed with risks", "warn"),
            ProofState::Landed => ("landed", "good"),
            ProofState::Discarded => ("work discarded", "warn"),
            ProofState::Current => ("proof current", "good"),
            // Later work changes the tree under every finished task, so that is no alarm.
            ProofState::Stale if self.task.status.is_finished() => ("proved earlier", "good"),
            ProofState::Stale => ("proof stale", "warn"),
            ProofState::Failed => ("proof failed", "bad"),
            ProofState::Damaged => ("proof damaged", "bad"),
            ProofState::None => return None,
        };
        Some(Badge { text, tone })
    }

    /// A status that its column does not already say.
    fn status_badge(&self) -> Option<Badge> {
        let (text, tone) = match self.task.status {
            TaskStatus::Blocked => ("blocked", "bad"),
            TaskStatus::Cancelled => ("cancelled", "idle"),
            TaskStatus::Waived => ("waived", "idle"),
            _ => return None,
        };
        Some(Badge { text, tone })
    }
}

impl Receipt {
    fn badge(&self) -> Badge {
        match self.context.status {
            BoundStatus::Present => Badge { text: "receipt", tone: "accent" },
            _ => Badge { text: "receipt damaged", tone: "bad" },
        }
    }

    fn has_changed(&self, path: &str) -> bool {
        self.context.changed_since_receipt.iter().any(|file| file.path == path)
    }
}

impl EvidenceEntry {
    /// Words with no file behind them, so nothing was checked.
    fn is_claim(&self) -> bool {
        self.row.path.starts_with("inline:")
    }

    fn badge(&self) -> Badge {
        let (text, tone) = match self.assessment.health {
            _ if self.superseded_by.is_some() => ("superseded", "idle"),
            _ if !self.assessment.intact => ("damaged", "bad"),
            _ if self.is_claim() => ("claim", "idle"),
            Health::Ok => ("intact", "good"),
            _ => ("drifted", "warn"),
        };
        Badge { text, tone }
    }
}

/// `in_progress` as `in progress`.
fn words(name: impl ToString) -> String {
    name.to_string().replace('_', " ")
}

/// A stored time to the minute, without its zone, which is always UTC.
fn minute(time: &str) -> String {
    time.get(..16).unwrap_or(time).replace('T', " ")
}

fn day(time: &str) -> &str {
    time.get(..10).unwrap_or(time)
}

/// Such as `950`, `12.4k` or `3.1M`.
fn compact(count: &u64) -> String {
    let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let unit = units.into_iter().find(|(size, _)| *count as f64 >= *size);
    unit.map_or(count.to_string(), |(size, name)| format!("{:.1}{name}", *count as f64 / size))
}
