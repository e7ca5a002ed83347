//! The open escalations and decisions, as `next` puts them to a person.

use pcl_store::Id;
use pcl_store::records::Severity;
use schemars::JsonSchema;
use serde::Serialize;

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
    pub advice: Option<String>,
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
        Some(Self {
            kind: id.kind.entity(),
            id,
            severity,
            question,
            created_at,
            resolve_command: step.command,
            choices: step.question,
            advice: advice.filter(|advice| !advice.is_empty()),
        })
    }
}
