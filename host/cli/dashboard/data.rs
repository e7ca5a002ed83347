//! Everything the dashboard shows, as `dashboard-data.json` holds it.

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_component::wit::drift::Assessment;
use pcl_store::event::Event;
use pcl_store::records::{
    Decision, Defect, Escalation, Feature, Goal, Job, Progress, Story, TestCase, Verification,
    WorkflowRun,
};
use pcl_store::{Evidence, EvidenceRow, Id, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::attention::{HumanDecisions, RiskSummary};
use super::tasks::{self, TaskEntry};
use crate::command::Invocation;
use crate::evidence::{self};
use crate::health::{Validation, validate};
use crate::next::{self, Step};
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
    pub current_goal: Option<Goal>,
    pub goals: Vec<Goal>,
    pub tasks: Vec<TaskEntry>,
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
    pub features: usize,
    pub user_stories: usize,
    pub test_cases: usize,
    pub workflow_runs: usize,
    pub queued_jobs: usize,
    pub open_defects: usize,
    pub open_decisions: usize,
    pub open_escalations: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct EvidenceEntry {
    #[serde(flatten)]
    pub row: EvidenceRow,
    pub superseded_by: Option<Id>,
    #[serde(flatten)]
    pub assessment: Assessment,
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
        let validation = validate(invocation, false)?;
        // Records come from one moment. Files are read after it, so that writers need not wait.
        let (mut data, rows, stored) = store.snapshot(|| {
            let data = Self::of_records(invocation, &store, validation)?;
            Ok((data, EvidenceRow::newest_first(&store)?, Evidence::all(&store)?))
        })?;
        let assessed = stored.iter().zip(evidence::assess(invocation, &store, &stored)?).rev();
        let entry = |(row, (stored, assessment)): (EvidenceRow, (&Evidence, Assessment))| {
            EvidenceEntry { row, superseded_by: stored.superseded_by, assessment }
        };
        data.evidence = rows.into_iter().zip(assessed).map(entry).collect();
        tasks::examine(invocation, &store, &mut data.tasks)?;
        data.session_bundle = sessions::latest_recorded(invocation, &store)?;
        data.risk_summary = RiskSummary::of(&data, invocation.now);
        data.counts = Counts::of(&data);
        Ok(data)
    }

    fn of_records(invocation: &Invocation, store: &Store, found: Validation) -> Result<Self> {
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
            next_action: next::decide(store, now, None)?,
            risk_summary: RiskSummary::default(),
            human_decisions: HumanDecisions::of(next::questions(store)?),
            counts: Counts::default(),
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

impl Counts {
    fn of(data: &Data) -> Self {
        let open = |kind| data.human_decisions.items.iter().filter(|it| it.kind == kind).count();
        let queued = data.agent_jobs.iter().filter(|it| it.job.status == Progress::Queued);
        Self {
            goals: data.goals.len(),
            tasks: data.tasks.len(),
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
