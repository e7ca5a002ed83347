//! A step to take: its command, who may run it, and what it is about.

use std::collections::BTreeMap;

use pcl_store::Id;
use pcl_store::records::{
    Decision, Defect, Feature, Goal, GoalStatus, Job, Progress, Task, Verdict, WorkflowRun,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::Page;
use crate::records::checkpoint::CheckpointStatus;
use crate::records::common::cell;
use crate::records::escalation::EscalationView;

#[derive(Serialize, JsonSchema)]
pub struct Step {
    pub r#type: &'static str,
    pub command: String,
    pub reason: String,
    pub expected_after: &'static str,
    /// Lower is more pressing.
    pub priority: u8,
    /// Whether other work should wait for it.
    pub blocking: bool,
    pub requires_human: bool,
    pub safe_to_run: bool,
    pub run_policy: Policy,
    pub human_guidance: &'static str,
    pub target: Option<Target>,
    #[serde(flatten)]
    pub question: Option<Question>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Policy {
    AgentSafe,
    #[serde(rename = "manual_state_transition")]
    Transition,
    #[serde(rename = "manual_resolution")]
    Resolution,
    HumanDecision,
}

/// What is the same for every step of one type.
#[derive(Clone, Copy)]
pub struct Rule {
    pub name: &'static str,
    pub priority: u8,
    pub policy: Policy,
    pub expected_after: &'static str,
}

/// Below this priority nothing else should go on.
const BLOCKING_BELOW: u8 = 41;

impl Rule {
    pub fn step(self, target: impl Into<Option<Target>>, reason: String, command: String) -> Step {
        let stuck = matches!(self.policy, Policy::HumanDecision | Policy::Resolution);
        let step = Step {
            r#type: self.name,
            command,
            reason,
            expected_after: self.expected_after,
            priority: self.priority,
            blocking: stuck && self.priority < BLOCKING_BELOW,
            requires_human: self.policy == Policy::HumanDecision,
            safe_to_run: self.policy == Policy::AgentSafe,
            run_policy: self.policy,
            human_guidance: match self.policy {
                Policy::AgentSafe => "An agent may run this as it stands.",
                Policy::Transition => "Run this once it is true, with any <placeholder> filled in.",
                Policy::Resolution => "Find out what went wrong before running this.",
                Policy::HumanDecision => "A person must choose; an agent should stop and ask.",
            },
            target: target.into(),
            question: None,
        };
        if step.requires_human { step.with_question() } else { step }
    }
}

/// What a person is given to choose from.
#[derive(Serialize, JsonSchema)]
pub struct Question {
    pub why_blocked: String,
    pub recommendation: String,
    pub recommendation_reason: String,
    pub options: Vec<Choice>,
    /// Of the jobs of the run in question.
    pub receipt_paths: Vec<String>,
    pub related_evidence_paths: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Choice {
    pub label: &'static str,
    pub command: String,
    pub why_safe: &'static str,
    pub risk_if_run: &'static str,
}

impl Step {
    /// The task that it is about, if any.
    pub fn task(&self) -> Option<Id> {
        match &self.target {
            Some(Target::Task { task, .. }) => Some(task.id),
            _ => None,
        }
    }

    fn with_question(mut self) -> Self {
        self.question = Some(Question {
            why_blocked: self.reason.clone(),
            recommendation: format!("Run `{}`.", self.command),
            recommendation_reason: self.reason.clone(),
            options: vec![],
            receipt_paths: vec![],
            related_evidence_paths: vec![],
        });
        let (command, effect) = (self.command.clone(), self.expected_after);
        self.with_option("Approve", command, effect)
    }

    /// Offers a person another command.
    pub(super) fn with_option(
        mut self,
        label: &'static str,
        command: String,
        risk_if_run: &'static str,
    ) -> Self {
        let why_safe = "It touches only pcl's own records and reports.";
        if let Some(question) = &mut self.question {
            question.options.push(Choice { label, command, why_safe, risk_if_run });
        }
        self
    }

    /// For a step whose own command does more than keep records.
    pub(super) fn safe_because(mut self, why_safe: &'static str) -> Self {
        if let Some(choice) = self.question.as_mut().and_then(|it| it.options.first_mut()) {
            choice.why_safe = why_safe;
        }
        self
    }

    /// Passes on the advice of whoever raised the question.
    pub(super) fn with_advice(mut self, advice: Option<String>) -> Self {
        if let Some(question) = &mut self.question
            && let Some(advice) = advice
            && !advice.is_empty()
        {
            question.recommendation = advice;
        }
        self
    }

    pub fn render(&self, page: &mut Page, explain: bool) {
        page.line(&self.reason);
        page.heading(if self.requires_human { "Next, for a person to decide" } else { "Next" });
        page.line(format_args!("  {}", self.command));
        for choice in self.question.iter().flat_map(|question| question.options.iter().skip(1)) {
            page.line(format_args!("  or: {}", choice.command));
        }
        if explain {
            page.heading("Why");
            page.fields([
                ("step", self.r#type.into()),
                ("priority", cell(self.priority)),
                ("blocks other work", if self.blocking { "yes" } else { "no" }.into()),
                ("who", self.human_guidance.into()),
                ("advice", cell(self.question.as_ref().map(|question| &question.recommendation))),
                ("afterwards", self.expected_after.into()),
            ]);
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[allow(clippy::large_enum_variant, reason = "one value exists per process")]
pub enum Target {
    Task {
        #[serde(flatten)]
        task: Task,
        dependency_ids: Vec<Id>,
        dependent_ids: Vec<Id>,
        related_goal_status: Option<GoalStatus>,
    },
    Run(RunState),
    Goal(Goal),
    Feature(Feature),
    Defect(Defect),
    Decision(Decision),
    Escalation(EscalationView),
    Checkpoint {
        #[serde(flatten)]
        status: CheckpointStatus,
        ok: bool,
    },
    Leases {
        expired_job_ids: Vec<Id>,
    },
    Validation {
        ok: bool,
        strict: bool,
        errors: Vec<String>,
        warnings: Vec<String>,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct RunState {
    #[serde(flatten)]
    pub run: WorkflowRun,
    /// The first that is unfinished.
    pub job: Option<Job>,
    pub job_statuses: BTreeMap<Progress, u32>,
    /// The rest is of the newest verification.
    pub verification_id: Option<Id>,
    pub verification_result: Option<Verdict>,
    pub verification_created_at: Option<String>,
    pub reasons_json: Option<String>,
}
