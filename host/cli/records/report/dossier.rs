//! The records that bear on one goal, run, feature or defect.

use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::id::{Id, Kind};
use crate::records::citation::Citation;
use crate::records::decision::{Decision, DecisionView};
use crate::records::defect::Defect;
use crate::records::escalation::{Escalation, EscalationView};
use crate::records::feature::Feature;
use crate::records::goal::Goal;
use crate::records::job::Job;
use crate::records::model::{BY_NUMBER, Record};
use crate::records::run::WorkflowRun;
use crate::records::story::Story;
use crate::records::task::{Task, TaskStatus};
use crate::records::test_case::TestCase;
use crate::records::verification::Verification;
use crate::store::Store;

#[derive(Serialize, JsonSchema)]
pub struct Dossier {
    pub id: Id,
    pub kind: &'static str,
    #[serde(flatten)]
    pub subject: Subject,
    pub tasks: Vec<TaskLine>,
    pub workflow_runs: Vec<WorkflowRun>,
    pub agent_jobs: Vec<Job>,
    pub verifications: Vec<Verification>,
    pub escalations: Vec<EscalationView>,
    pub decisions: Vec<DecisionView>,
    pub features: Vec<Feature>,
    pub user_stories: Vec<Story>,
    pub test_cases: Vec<TestCase>,
    pub defects: Vec<Defect>,
    pub evidence: Vec<Citation>,
    pub events: Vec<Event>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Subject {
    Goal { goal: Goal },
    Run { workflow_run: WorkflowRun },
    Defect { defect: Defect, feature: Feature },
    Feature { feature: Feature },
}

#[derive(Serialize, JsonSchema)]
pub struct TaskLine {
    pub id: Id,
    pub title: String,
    pub status: TaskStatus,
    pub priority: i64,
    pub unmet_dependency_count: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct Event {
    pub id: String,
    pub event_type: String,
    pub entity_type: String,
    pub entity_id: String,
    pub payload_json: String,
    pub created_at: String,
}

/// Each test case with each run that it was tried in.
const TEST_RUNS: &str =
    "(SELECT entity_id AS test_id, payload_json ->> 'workflow_run_id' AS run_id FROM events
    WHERE entity_type = 'test_case' AND json_valid(payload_json) AND run_id NOT NULL)";

impl Dossier {
    pub fn gather(store: &Store, id: Id, kind: &'static str) -> Result<Self> {
        let tried = |want: &str, by: &str, ids: Vec<Id>| {
            let sql = format!(
                "SELECT {want} FROM {TEST_RUNS} WHERE {by} IN (SELECT value FROM json_each(?))"
            );
            store.all(&sql, [json!(ids)], |row| row.get::<_, Id>(0))
        };
        let (mut test_cases, mut defects) = (vec![], vec![]);
        let (subject, runs, task_column) = match id.kind {
            Kind::Goal => {
                let runs = WorkflowRun::ids(&WorkflowRun::serving(store, id)?);
                (Subject::Goal { goal: Goal::get(store, id)? }, runs, Some("related_goal_id"))
            }
            Kind::Run => {
                (Subject::Run { workflow_run: WorkflowRun::get(store, id)? }, vec![id], None)
            }
            Kind::Defect => {
                let defect = Defect::get(store, id)?;
                defects.push(defect.clone());
                let feature = Feature::get(store, defect.feature_id)?;
                (Subject::Defect { defect, feature }, vec![], Some("related_defect_id"))
            }
            _ => {
                defects = Defect::among(store, "feature_id", &[id])?;
                test_cases = TestCase::among(store, "feature_id", &[id])?;
                let runs = tried("run_id", "test_id", TestCase::ids(&test_cases))?;
                (
                    Subject::Feature { feature: Feature::get(store, id)? },
                    runs,
                    Some("related_feature_id"),
                )
            }
        };
        let repairs = WorkflowRun::repairing(store, &Defect::ids(&defects))?;
        let runs = [runs, repairs].concat();
        if matches!(id.kind, Kind::Goal | Kind::Run) {
            test_cases = TestCase::among(store, "id", &tried("test_id", "run_id", runs.clone())?)?;
        }
        let user_stories = match id.kind {
            Kind::Feature => Story::among(store, "feature_id", &[id])?,
            _ => Story::among(
                store,
                "id",
                &Vec::from_iter(test_cases.iter().map(|test| test.story_id)),
            )?,
        };
        let features = test_cases
            .iter()
            .map(|test| test.feature_id)
            .chain(defects.iter().map(|it| it.feature_id));
        let escalations = Escalation::among(store, "workflow_run_id", &runs)?;
        let mut dossier = Self {
            id,
            kind,
            subject,
            tasks: task_column.map_or(Ok(vec![]), |column| task_lines(store, column, id))?,
            workflow_runs: WorkflowRun::among(store, "id", &runs)?,
            agent_jobs: Job::among(store, "workflow_run_id", &runs)?,
            verifications: Verification::among(store, "workflow_run_id", &runs)?,
            escalations: EscalationView::load_all(store, escalations)?,
            features: Feature::among(store, "id", &features.collect::<Vec<_>>())?,
            user_stories,
            test_cases,
            defects,
            decisions: vec![],
            evidence: vec![],
            events: vec![],
        };
        dossier.add_history(store)?;
        Ok(dossier)
    }

    /// Adds the decisions, evidence and events about the records gathered so far.
    fn add_history(&mut self, store: &Store) -> Result<()> {
        let mut about = [
            vec![self.id],
            self.tasks.iter().map(|task| task.id).collect(),
            WorkflowRun::ids(&self.workflow_runs),
            Job::ids(&self.agent_jobs),
            Verification::ids(&self.verifications),
            self.escalations.iter().map(|it| it.escalation.id).collect(),
            Feature::ids(&self.features),
            Story::ids(&self.user_stories),
            TestCase::ids(&self.test_cases),
            Defect::ids(&self.defects),
        ]
        .concat();
        about.sort();
        about.dedup();
        let mut decisions = Decision::select(store, BY_NUMBER, [])?;
        decisions
            .retain(|decision| decision.blocks().iter().any(|id| about.binary_search(id).is_ok()));
        about.extend(Decision::ids(&decisions));
        self.decisions = decisions.into_iter().map(DecisionView::from).collect();
        self.evidence = Citation::cited_by(store, &about)?;
        let subjects: Vec<_> = about.iter().map(|id| (id.kind.entity(), id)).collect();
        self.events = store.all(
            "SELECT events.id, event_type, entity_type, entity_id, payload_json, created_at
             FROM json_each(?) CROSS JOIN events ON entity_type = value ->> 0 AND entity_id = value ->> 1
             ORDER BY events.rowid",
            [json!(subjects)],
            |row| {
                let (id, event_type, entity_type, entity_id, payload_json, created_at) = row.try_into()?;
                Ok(Event { id, event_type, entity_type, entity_id, payload_json, created_at })
            },
        )?;
        Ok(())
    }
}

fn task_lines(store: &Store, column: &str, subject: Id) -> Result<Vec<TaskLine>> {
    let sql = format!(
        "SELECT id, title, status, priority, (SELECT count(*) FROM {}) FROM tasks WHERE {column} = ? {BY_NUMBER}",
        Task::UNMET_DEPENDENCIES,
    );
    store.all(&sql, [subject], |row| {
        let (id, title, status, priority, unmet_dependency_count) = row.try_into()?;
        Ok(TaskLine { id, title, status, priority, unmet_dependency_count })
    })
}
