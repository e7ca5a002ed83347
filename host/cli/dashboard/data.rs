//! Everything the dashboard shows, as `dashboard-data.json` holds it.

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_component::wit::drift::Assessment;
use schemars::JsonSchema;
use serde::Serialize;

use super::attention::{HumanDecisions, RiskSummary};
use super::tasks::{self, TaskEntry};
use crate::command::Invocation;
use crate::evidence::{self, Evidence};
use crate::health::{Validation, validate};
use crate::id::Id;
use crate::records::citation::Citation;
use crate::records::decision::{Decision, DecisionView};
use crate::records::defect::Defect;
use crate::records::escalation::{Escalation, EscalationView};
use crate::records::feature::Feature;
use crate::records::goal::Goal;
use crate::records::job::{Job, JobView};
use crate::records::model::{NEWEST_FIRST, Record, View};
use crate::records::next::{self, Step};
use crate::records::run::{Progress, WorkflowRun};
use crate::records::story::Story;
use crate::records::test_case::TestCase;
use crate::records::verification::Verification;
use crate::sessions::{self, RecordedBundle};
use crate::store::Store;

const RECENT_EVENTS: u32 = 30;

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
    pub recent_events: Vec<Event>,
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
    pub row: Citation,
    pub superseded_by: Option<Id>,
    #[serde(flatten)]
    pub assessment: Assessment,
}

#[derive(Serialize, JsonSchema)]
pub struct Event {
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
            Ok((data, newest_first::<Citation>(&store)?, Evidence::all(&store)?))
        })?;
        let assessed = stored.iter().zip(evidence::assess(invocation, &store, &stored)?).rev();
        let entry = |(row, (stored, assessment)): (Citation, (&Evidence, Assessment))| {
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
        let recent_events = recent_events(store)?;
        let (goals, runs) = (newest_first::<Goal>(store)?, newest_first::<WorkflowRun>(store)?);
        let active_workflow = runs.iter().find(|run| run.status.is_active()).cloned();
        let active_jobs = active_workflow.as_ref().map_or(Ok(vec![]), |run| run.jobs(store))?;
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
            current_goal: goals.iter().find(|it| Goal::CLOSE.from.contains(&it.status)).cloned(),
            goals,
            tasks: tasks::load(store)?,
            evidence: vec![],
            active_workflow,
            active_agent_jobs: JobView::of_all(active_jobs, store, now)?,
            workflow_runs: runs,
            agent_jobs: JobView::of_all(newest_first::<Job>(store)?, store, now)?,
            verifications: newest_first(store)?,
            features: newest_first(store)?,
            user_stories: newest_first(store)?,
            test_cases: newest_first(store)?,
            defects: newest_first(store)?,
            decisions: DecisionView::of_all(newest_first::<Decision>(store)?, store, now)?,
            escalations: EscalationView::load_all(store, newest_first::<Escalation>(store)?)?,
            recent_events,
            session_bundle: None,
        })
    }
}

fn newest_first<R: Record>(store: &Store) -> Result<Vec<R>> {
    R::select(store, NEWEST_FIRST, [])
}

fn recent_events(store: &Store) -> Result<Vec<Event>> {
    let sql = "SELECT id, event_type, entity_type, entity_id, created_at FROM events
               ORDER BY rowid DESC LIMIT ?";
    store.all(sql, [RECENT_EVENTS], |row| {
        let (id, event_type, entity_type, entity_id, created_at) = row.try_into()?;
        Ok(Event { id, event_type, entity_type, entity_id, created_at })
    })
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
