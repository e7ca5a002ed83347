//! The records that bear on one goal, run, feature or defect.

use pcl_base::error::Result;
use pcl_store::event::Event;
use pcl_store::records::{
    Decision, Defect, Escalation, Feature, Goal, Job, Story, Task, TaskStatus, TestCase,
    Verification, WorkflowRun,
};
use pcl_store::{EvidenceRow, Id, Kind, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::records::decision::DecisionView;
use crate::records::escalation::EscalationView;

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
    pub evidence: Vec<EvidenceRow>,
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
    pub unmet_dependency_count: usize,
}

/// The subject, and the records that lead from it to all the others.
struct Core {
    subject: Subject,
    runs: Vec<Id>,
    test_cases: Vec<TestCase>,
    defects: Vec<Defect>,
}

impl Core {
    fn of(store: &Store, id: Id) -> Result<Self> {
        match id.kind {
            Kind::Goal => {
                let runs = WorkflowRun::ids(&WorkflowRun::serving(store, id)?);
                Self::of_runs(store, Subject::Goal { goal: Goal::get(store, id)? }, runs)
            }
            Kind::Run => {
                let workflow_run = WorkflowRun::get(store, id)?;
                Self::of_runs(store, Subject::Run { workflow_run }, vec![id])
            }
            Kind::Defect => Self::of_defect(store, Defect::get(store, id)?),
            _ => Self::of_feature(store, Feature::get(store, id)?),
        }
    }

    fn of_runs(store: &Store, subject: Subject, runs: Vec<Id>) -> Result<Self> {
        let mut trials = TestCase::trials(store)?;
        trials.retain(|trial| runs.contains(&trial.run));
        let tests: Vec<Id> = trials.iter().map(|trial| trial.test).collect();
        Ok(Self { subject, runs, test_cases: TestCase::get_each(store, &tests)?, defects: vec![] })
    }

    fn of_defect(store: &Store, defect: Defect) -> Result<Self> {
        let feature = Feature::get(store, defect.feature_id)?;
        Ok(Self {
            runs: WorkflowRun::repairing(store, &[defect.id])?,
            test_cases: vec![],
            defects: vec![defect.clone()],
            subject: Subject::Defect { defect, feature },
        })
    }

    fn of_feature(store: &Store, feature: Feature) -> Result<Self> {
        let defects = Defect::of_feature(store, feature.id)?;
        let test_cases = TestCase::of_feature(store, feature.id)?;
        let tests = TestCase::ids(&test_cases);
        let mut runs = WorkflowRun::repairing(store, &Defect::ids(&defects))?;
        for trial in TestCase::trials(store)? {
            if tests.contains(&trial.test) {
                runs.push(trial.run);
            }
        }
        Ok(Self { subject: Subject::Feature { feature }, runs, test_cases, defects })
    }
}

impl Dossier {
    pub fn gather(store: &Store, id: Id, kind: &'static str) -> Result<Self> {
        let Core { subject, runs, test_cases, defects } = Core::of(store, id)?;
        let user_stories = if id.kind == Kind::Feature {
            Story::matching(store, Some(id), None)?
        } else {
            let tested: Vec<Id> = test_cases.iter().filter_map(|test| test.story_id).collect();
            Story::get_each(store, &tested)?
        };
        let mut features: Vec<Id> = test_cases.iter().map(|test| test.feature_id).collect();
        features.extend(defects.iter().map(|defect| defect.feature_id));
        let mut dossier = Self {
            id,
            kind,
            subject,
            tasks: task_lines(store, id)?,
            workflow_runs: WorkflowRun::get_each(store, &runs)?,
            agent_jobs: Job::of_runs(store, &runs)?,
            verifications: Verification::of_runs(store, &runs)?,
            escalations: EscalationView::load_all(store, Escalation::of_runs(store, &runs)?)?,
            features: Feature::get_each(store, &features)?,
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
        let mut decisions = Decision::all(store)?;
        decisions
            .retain(|decision| decision.blocks().iter().any(|id| about.binary_search(id).is_ok()));
        about.extend(Decision::ids(&decisions));
        self.decisions = decisions.into_iter().map(DecisionView::from).collect();
        self.events = Event::about(store, &about)?;
        self.evidence = EvidenceRow::cited_in(store, &about, &self.events)?;
        Ok(())
    }
}

fn task_lines(store: &Store, subject: Id) -> Result<Vec<TaskLine>> {
    let mut lines = Vec::new();
    for task in Task::of(store, subject)? {
        let mut unmet = task.dependencies(store)?;
        unmet.retain(|dependency| !dependency.status.is_finished());
        let Task { id, title, status, priority, .. } = task;
        lines.push(TaskLine { id, title, status, priority, unmet_dependency_count: unmet.len() });
    }
    Ok(lines)
}
