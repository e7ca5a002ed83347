//! What a person should look at now. Commands hold ids and `<placeholders>`, never a user's text.

use pcl_base::clock::Now;
use pcl_component::wit::proof::ProofState;
use pcl_store::records::{Progress, Severity, TaskStatus};
use pcl_store::{Id, Vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

use super::Data;
use crate::next::{Question, Step, Target};

#[derive(Serialize, JsonSchema)]
pub struct HumanDecisions {
    pub count: usize,
    pub items: Vec<Asked>,
}

/// An open escalation or decision.
#[derive(Serialize, JsonSchema)]
pub struct Asked {
    pub kind: &'static str,
    pub id: Id,
    pub severity: Severity,
    pub question: String,
    pub created_at: String,
    pub resolve_command: String,
    #[serde(flatten)]
    pub choices: Option<Question>,
    /// What whoever asked would do.
    #[serde(skip)]
    advice: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct RiskSummary {
    pub blocking: bool,
    pub highest_severity: &'static str,
    /// What blocks other work comes first, and then the worst.
    pub items: Vec<Risk>,
}

#[derive(Serialize, JsonSchema)]
pub struct Risk {
    pub r#type: &'static str,
    pub severity: Severity,
    pub blocking: bool,
    pub requires_human: bool,
    pub summary: String,
    pub detail: Option<String>,
    pub command: String,
    pub target: Subject,
}

#[derive(Serialize, JsonSchema)]
pub struct Subject {
    pub r#type: &'static str,
    pub id: Option<Id>,
}

impl HumanDecisions {
    pub fn of(steps: Vec<Step>) -> Self {
        let items: Vec<Asked> = steps.into_iter().filter_map(Asked::of).collect();
        Self { count: items.len(), items }
    }
}

impl Asked {
    fn of(step: Step) -> Option<Self> {
        let (id, severity, question, advice, created_at) = match step.target? {
            Target::Decision(it) => {
                (it.id, Severity::High, it.question, it.recommendation, it.created_at)
            }
            Target::Escalation(view) => {
                let it = view.escalation;
                (it.id, it.severity, it.question, it.recommendation, it.created_at)
            }
            _ => return None,
        };
        let (kind, resolve_command, choices) = (id.kind.entity(), step.command, step.question);
        Some(Self { kind, id, severity, question, created_at, resolve_command, choices, advice })
    }
}

impl RiskSummary {
    pub fn of(data: &Data, now: Now) -> Self {
        let mut items: Vec<Risk> =
            [questions(data), damage(data), stuck_tasks(data), stuck_work(data, now)]
                .into_iter()
                .flatten()
                .collect();
        items.sort_by_key(|risk| (!risk.blocking, risk.severity));
        let worst = items.iter().map(|risk| risk.severity).min();
        Self {
            blocking: items.iter().any(|risk| risk.blocking),
            highest_severity: worst.map_or("none", Vocabulary::as_str),
            items,
        }
    }
}

fn questions(data: &Data) -> Vec<Risk> {
    let risk = |asked: &Asked| {
        let name = if asked.kind == "decision" { "open_decision" } else { "open_escalation" };
        let advice = asked.advice.as_ref().filter(|advice| !advice.is_empty());
        let command = asked.resolve_command.clone();
        Risk {
            blocking: true,
            requires_human: true,
            detail: advice.map(|advice| format!("Recommended: {advice}")),
            ..Risk::new(name, asked.severity, Some(asked.id), &asked.question, command)
        }
    };
    data.human_decisions.items.iter().map(risk).collect()
}

fn damage(data: &Data) -> Vec<Risk> {
    let invalid = data.validation.found.errors.iter().map(|error| Risk {
        blocking: true,
        ..Risk::new("validation_error", Severity::Critical, None, error, "pcl doctor".into())
    });
    let relied_on = data.evidence.iter().filter(|it| it.superseded_by.is_none());
    let damaged = relied_on.filter(|it| !it.assessment.intact).map(|it| {
        let (id, summary) = (it.row.id, it.row.summary.as_ref().unwrap_or(&it.row.path));
        let command = format!("pcl evidence show {id}");
        Risk {
            detail: it.assessment.findings.first().map(|finding| finding.message.clone()),
            ..Risk::new("damaged_evidence", Severity::High, Some(id), summary, command)
        }
    });
    invalid.chain(damaged).collect()
}

fn stuck_tasks(data: &Data) -> Vec<Risk> {
    let open_or_unproved =
        data.tasks.iter().filter(|it| it.closed_without_proof || !it.task.status.is_finished());
    let stuck = open_or_unproved.filter_map(|entry| {
        let (id, title) = (entry.task.id, &entry.task.title);
        let (name, verb, detail) = match &entry.proof {
            _ if entry.task.status == TaskStatus::Blocked => {
                ("blocked_task", "next", entry.blocked_because.clone())
            }
            Some(proof) if proof.state == ProofState::Failed && entry.closed_without_proof => {
                let cause = proof.problems.first().map_or("", String::as_str);
                ("closed_without_proof", "resume", Some(format!("Closed without proof: {cause}")))
            }
            Some(proof) if proof.state == ProofState::Failed => {
                ("failed_proof", "resume", proof.problems.first().cloned())
            }
            _ => return None,
        };
        let command = format!("pcl {verb} --target {id}");
        Some(Risk { detail, ..Risk::new(name, Severity::Medium, Some(id), title, command) })
    });
    stuck.collect()
}

fn stuck_work(data: &Data, now: Now) -> Vec<Risk> {
    let jobs = data.agent_jobs.iter().filter_map(|view| {
        let job = &view.job;
        let (name, command) = match (job.status, job.lease_is_live(now)) {
            (Progress::Blocked, _) => ("blocked_job", format!("pcl jobs read {}", job.id)),
            (_, Some(false)) => ("expired_lease", "pcl jobs reap".into()),
            _ => return None,
        };
        let summary = format!("The {} job of {}", job.role, job.workflow_run_id);
        Some(Risk::new(name, Severity::Medium, Some(job.id), &summary, command))
    });
    let serious = data.defects.iter().filter(|it| it.is_active() && it.severity <= Severity::High);
    let defects = serious.map(|it| {
        let command = format!("pcl report defect {}", it.id);
        Risk {
            detail: Some(format!("Expected: {}", it.expected)),
            ..Risk::new("open_defect", it.severity, Some(it.id), &it.actual, command)
        }
    });
    jobs.chain(defects).collect()
}

impl Risk {
    fn new(
        r#type: &'static str,
        severity: Severity,
        id: Option<Id>,
        summary: &str,
        command: String,
    ) -> Self {
        Self {
            r#type,
            severity,
            blocking: false,
            requires_human: false,
            summary: summary.into(),
            detail: None,
            command,
            target: Subject { r#type: id.map_or("project", |id| id.kind.entity()), id },
        }
    }
}
