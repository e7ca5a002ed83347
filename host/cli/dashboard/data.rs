//! Everything the dashboard shows, as `dashboard-data.json` holds it.

use std::collections::BTreeSet;

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_component::wit::proof::ProofState;
use pcl_store::event::Event;
use pcl_store::records::{
    Decision, Defect, Escalation, Feature, Goal, Job, Progress, Story, TaskStatus, TestCase,
    Verification, WorkflowRun,
};
use pcl_store::{Id, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::attention::RiskSummary;
use super::evidence::{EvidenceEntry, Examined};
use super::questions::HumanDecisions;
use super::tasks::{self, TaskEntry};
use crate::command::Invocation;
use crate::health::{Validation, validate};
use crate::next::{self, Step};
use crate::proof::kpi::{ProofFigures, Ratio};
use crate::records::common::View;
use crate::records::decision::DecisionView;
use crate::records::escalation::EscalationView;
use crate::records::job::JobView;
use crate::sessions::{self, RecordedBundle};

const RECENT_EVENTS: usize = 30;

/// Lists of records have the newest first; tasks have the most urgent first.
#[derive(Serialize, JsonSchema)]
pub struct Data {
    pub contract_version: &'static str,
    /// The time of the newest event, so that the same state gives the same bytes.
    pub generated_at: String,
    /// The name of the project's folder.
    pub project: String,
    pub source_db: String,
    pub validation: Verdict,
    pub next_action: Step,
    pub risk_summary: RiskSummary,
    pub human_decisions: HumanDecisions,
    pub counts: Counts,
    pub figures: Figures,
    pub current_goal: Option<Goal>,
    pub goals: Vec<Goal>,
    pub tasks: Vec<TaskEntry>,
    /// The newest 1,000, some of what is not intact, and what the detailed tasks rest on.
    pub evidence: Vec<EvidenceEntry>,
    pub active_workflow: Option<WorkflowRun>,
    pub active_agent_jobs: Vec<JobView>,
    pub workflow_runs: Vec<WorkflowRun>,
    pub agent_jobs: Vec<JobView>,
    pub verifications: Vec<Verification>,
    pub features: Vec<Feature>,
    pub user_stories: Vec<Story>,
    pub test_cases: Vec<TestCase>,
    pub defects: Vec<Defect>,
    pub decisions: Vec<DecisionView>,
    pub escalations: Vec<EscalationView>,
    pub recent_events: Vec<EventLine>,
    /// The newest recorded bundle that reconciles.
    pub session_bundle: Option<RecordedBundle>,
}

#[derive(Serialize, JsonSchema)]
pub struct Verdict {
    pub ok: bool,
    #[serde(flatten)]
    pub found: Validation,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Counts {
    pub goals: usize,
    pub tasks: usize,
    pub evidence: usize,
    pub features: usize,
    pub user_stories: usize,
    pub test_cases: usize,
    pub workflow_runs: usize,
    pub queued_jobs: usize,
    pub open_defects: usize,
    pub open_decisions: usize,
    pub open_escalations: usize,
}

/// All but the first are those of `pcl report kpi`.
#[derive(Default, Serialize, JsonSchema)]
pub struct Figures {
    pub finished: Ratio,
    pub closed_on_proof: Ratio,
    pub given_context: Ratio,
    pub evidence_intact: Ratio,
}

/// An event without its payload.
#[derive(Serialize, JsonSchema)]
pub struct EventLine {
    pub id: String,
    pub event_type: String,
    pub entity_type: String,
    pub entity_id: Option<String>,
    pub created_at: String,
}

impl Data {
    pub const CONTRACT: &str = "dashboard-data/v1";

    pub(super) fn gather(invocation: &Invocation, project: &Project) -> Result<Self> {
        let store = Store::open(project)?;
        let (data, examined) = beside(
            || Self::without_evidence(invocation, &store),
            || Examined::of(invocation, project),
        );
        let (mut data, examined) = (data?, examined?);
        data.figures = Figures::of(&data.tasks, &examined);
        data.counts = Counts::of(&data, examined.count());
        let cited: BTreeSet<Id> =
            data.tasks.iter().flat_map(|task| &task.evidence_ids).copied().collect();
        data.evidence = examined.listed(&store, cited)?;
        data.risk_summary = RiskSummary::of(&data, invocation.now);
        Ok(data)
    }

    fn without_evidence(invocation: &Invocation, store: &Store) -> Result<Self> {
        let validation = validate(invocation, false)?;
        let next_action = next::advise(invocation, store, None, None)?;
        // Records come from one moment. Files are read after it, so that writers need not wait.
        let mut data =
            store.snapshot(|| Self::of_records(invocation, store, validation, next_action))?;
        tasks::examine(invocation, store, &mut data.tasks)?;
        data.session_bundle = sessions::latest_recorded(invocation, store)?;
        Ok(data)
    }

    fn of_records(
        invocation: &Invocation,
        store: &Store,
        found: Validation,
        next_action: Step,
    ) -> Result<Self> {
        let (project, now) = (store.project(), invocation.now);
        let recent_events: Vec<EventLine> =
            Event::latest(store, RECENT_EVENTS)?.into_iter().map(EventLine::from).collect();
        let (goals, runs) = (Goal::newest_first(store)?, WorkflowRun::newest_first(store)?);
        let active_workflow = runs.iter().find(|run| run.status.is_active()).cloned();
        let active_jobs =
            Job::of_runs(store, active_workflow.as_ref().map(|run| run.id).as_slice())?;
        Ok(Self {
            contract_version: Self::CONTRACT,
            generated_at: recent_events.first().map(|it| it.created_at.clone()).unwrap_or_default(),
            project: project.root.file_name().unwrap_or_default().to_string_lossy().into(),
            source_db: project.database().display().to_string(),
            validation: Verdict { ok: found.errors.is_empty(), found },
            next_action,
            risk_summary: RiskSummary::default(),
            human_decisions: HumanDecisions::of(next::questions(store)?),
            counts: Counts::default(),
            figures: Figures::default(),
            current_goal: goals.iter().find(|it| it.status.is_open()).cloned(),
            goals,
            tasks: tasks::load(store)?,
            evidence: vec![],
            active_workflow,
            active_agent_jobs: JobView::of_all(active_jobs, store, now)?,
            workflow_runs: runs,
            agent_jobs: JobView::of_all(Job::newest_first(store)?, store, now)?,
            verifications: Record::newest_first(store)?,
            features: Record::newest_first(store)?,
            user_stories: Record::newest_first(store)?,
            test_cases: Record::newest_first(store)?,
            defects: Record::newest_first(store)?,
            decisions: DecisionView::of_all(Decision::newest_first(store)?, store, now)?,
            escalations: EscalationView::load_all(store, Escalation::newest_first(store)?)?,
            recent_events,
            session_bundle: None,
        })
    }
}

impl From<Event> for EventLine {
    fn from(event: Event) -> Self {
        let Event { id, event_type, entity_type, entity_id, created_at, .. } = event;
        Self { id, event_type, entity_type, entity_id, created_at }
    }
}

impl Figures {
    fn of(tasks: &[TaskEntry], evidence: &Examined) -> Self {
        let finished = tasks.iter().filter(|entry| entry.task.status.is_finished()).count();
        let done = tasks.iter().filter(|entry| entry.task.status == TaskStatus::Done);
        let proofs: Vec<ProofState> = done.map(TaskEntry::proof_state).collect();
        Self {
            finished: Ratio::of(finished, tasks.len(), "tasks"),
            closed_on_proof: ProofFigures::of(&proofs).passing_proof_rate,
            given_context: evidence.given_context,
            evidence_intact: evidence.intact,
        }
    }
}

impl Counts {
    fn of(data: &Data, evidence: usize) -> Self {
        let open = |kind| data.human_decisions.items.iter().filter(|it| it.kind == kind).count();
        let queued = data.agent_jobs.iter().filter(|it| it.job.status == Progress::Queued);
        Self {
            goals: data.goals.len(),
            tasks: data.tasks.len(),
            evidence,
            features: data.features.len(),
            user_stories: data.user_stories.len(),
            test_cases: data.test_cases.len(),
            workflow_runs: data.workflow_runs.len(),
            queued_jobs: queued.count(),
            open_defects: data.defects.iter().filter(|it| it.is_active()).count(),
            open_decisions: open("decision"),
            open_escalations: open("escalation"),
        }
    }
}
