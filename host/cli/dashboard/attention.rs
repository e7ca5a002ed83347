//! What a person should look at now. Commands hold ids and `<placeholders>`; a branch is quoted.

use std::collections::BTreeSet;

use pcl_base::clock::Now;
use pcl_component::wit::proof::ProofState;
use pcl_store::records::{Progress, Severity, TaskStatus};
use pcl_store::{Id, Kind, Vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

use super::Data;
use super::tasks::TaskEntry;
use super::words;
use crate::evidence::is_damaged;

#[derive(Default, Serialize, JsonSchema)]
pub struct RiskSummary {
    pub blocking: bool,
    pub highest_severity: &'static str,
    /// The worst first. Of equals, what blocks other work.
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

impl RiskSummary {
    pub fn of(data: &Data, now: Now) -> Self {
        let mut items = questions(data);
        items.extend(damage(data));
        items.extend(data.tasks.iter().filter_map(trouble_of_task));
        items.extend(failed_runs(data));
        items.extend(stuck_jobs(data, now));
        items.extend(serious_defects(data));
        items.sort_by_key(|risk| (risk.severity, !risk.blocking));
        Self {
            blocking: items.iter().any(|risk| risk.blocking),
            highest_severity: items.first().map_or("none", |worst| worst.severity.as_str()),
            items,
        }
    }
}

fn questions(data: &Data) -> Vec<Risk> {
    let mut risks = Vec::new();
    for asked in &data.human_decisions.items {
        let name =
            if asked.id.kind == Kind::Decision { "open_decision" } else { "open_escalation" };
        let command = asked.resolve_command.clone();
        risks.push(Risk {
            blocking: true,
            requires_human: true,
            detail: asked.advice.as_ref().map(|advice| format!("Recommended: {advice}")),
            ..Risk::new(name, asked.severity, Some(asked.id), &asked.question, command)
        });
    }
    risks
}

fn damage(data: &Data) -> Vec<Risk> {
    let mut risks = Vec::new();
    for error in &data.validation.found.errors {
        let risk =
            Risk::new("validation_error", Severity::Critical, None, error, "pcl doctor".into());
        risks.push(Risk { blocking: true, ..risk });
    }
    let mut listed = 0;
    for it in data.evidence.iter().filter(|it| it.is_lost) {
        let (name, severity) = if is_damaged(&it.assessment) {
            ("damaged_evidence", Severity::High)
        } else {
            ("lost_evidence", Severity::Medium)
        };
        let (id, summary) = (it.row.id, it.row.summary.as_ref().unwrap_or(&it.row.path));
        risks.push(Risk {
            detail: it.findings().first().map(ToString::to_string),
            ..Risk::new(name, severity, Some(id), summary, format!("pcl evidence show {id}"))
        });
        listed += 1;
    }
    let intact = &data.figures.evidence_intact;
    let unlisted = (intact.denominator - intact.numerator).saturating_sub(listed);
    if unlisted > 0 {
        let summary =
            format!("{} more pieces of evidence are not intact", words::number(&unlisted));
        risks.push(Risk::new(
            "lost_evidence",
            Severity::Medium,
            None,
            &summary,
            "pcl doctor".into(),
        ));
    }
    risks
}

/// The one thing about a task that matters most.
fn trouble_of_task(entry: &TaskEntry) -> Option<Risk> {
    use Severity::{High, Low, Medium};
    let (id, status) = (entry.task.id, entry.task.status);
    let risk = |name, severity, detail, command| {
        Some(Risk { detail, ..Risk::new(name, severity, Some(id), &entry.task.title, command) })
    };
    let resume = || format!("pcl resume --target {id}");
    let failure = entry.failure();

    if status == TaskStatus::Blocked {
        let severity = if failure.is_some() { High } else { Medium };
        let causes: Vec<String> = entry.blocked_because.iter().cloned().chain(failure).collect();
        let detail = (!causes.is_empty()).then(|| causes.join("\n"));
        return risk("blocked_task", severity, detail, format!("pcl next --target {id}"));
    }
    if status == TaskStatus::Done {
        if failure.is_some() {
            return risk("closed_without_proof", High, failure, resume());
        }
        // Once work has landed or been built on, it is too late to decide whether to accept it.
        let awaits_review = entry.proof_state() == ProofState::Current || entry.is_unmerged();
        if let Some(first) = entry.first_risk().filter(|_| awaits_review) {
            return risk(
                "proved_with_risks",
                Medium,
                Some(first.into()),
                format!("pcl review {id}"),
            );
        }
        let command = entry.merge_command()?;
        return risk("ready_to_merge", Low, None, command);
    }
    if status.is_finished() || entry.is_being_attempted() {
        return None;
    }
    if let Some(command) = entry.command_to_go_on() {
        let detail = entry.attempts.last().map(|last| {
            let problem = last.problem.as_deref().unwrap_or(words::outcome(last.outcome));
            format!("Attempt {}: {problem}", last.number)
        });
        return risk("failed_run", High, detail, command);
    }
    if let Some(command) = entry.unaccepted_checks.first() {
        let detail = format!("Another clone asks that this pass: {command}");
        return risk("unaccepted_check", Medium, Some(detail), format!("pcl task read {id}"));
    }
    risk("failed_proof", Medium, Some(failure?), resume())
}

/// A failed run stops mattering once its workflow is run again for its goal, or that goal ends.
fn failed_runs(data: &Data) -> Vec<Risk> {
    let ended_goals: BTreeSet<Id> =
        data.goals.iter().filter(|goal| !goal.status.is_open()).map(|goal| goal.id).collect();
    let mut seen = BTreeSet::new();
    let mut risks = Vec::new();
    for run in &data.workflow_runs {
        let is_newest = seen.insert((&run.workflow_id, run.goal_id));
        let has_goal_ended = run.goal_id.is_some_and(|goal| ended_goals.contains(&goal));
        if run.status == Progress::Failed && is_newest && !has_goal_ended {
            let summary = format!("The {} workflow failed", words::spaced(&run.workflow_id));
            let command = format!("pcl report run {}", run.id);
            risks.push(Risk {
                detail: run.summary.clone().filter(|summary| !summary.is_empty()),
                ..Risk::new("failed_run", Severity::High, Some(run.id), &summary, command)
            });
        }
    }
    risks
}

fn stuck_jobs(data: &Data, now: Now) -> Vec<Risk> {
    let active_runs: BTreeSet<Id> =
        data.workflow_runs.iter().filter(|run| run.status.is_active()).map(|run| run.id).collect();
    let mut risks = Vec::new();
    for job in data.agent_jobs.iter().map(|view| &view.job) {
        let read = format!("pcl jobs read {}", job.id);
        let (name, command) = match (job.status, job.lease_is_live(now)) {
            (Progress::Blocked, _) => ("blocked_job", read),
            (Progress::Failed, _) if active_runs.contains(&job.workflow_run_id) => {
                ("failed_job", read)
            }
            (_, Some(false)) => ("expired_lease", "pcl jobs reap".into()),
            _ => continue,
        };
        let summary = format!("The {} job of {}", job.role, job.workflow_run_id);
        risks.push(Risk::new(name, Severity::Medium, Some(job.id), &summary, command));
    }
    risks
}

fn serious_defects(data: &Data) -> Vec<Risk> {
    let mut risks = Vec::new();
    for defect in &data.defects {
        if defect.is_active() && defect.severity <= Severity::High {
            let command = format!("pcl report defect {}", defect.id);
            risks.push(Risk {
                detail: Some(format!("Expected: {}", defect.expected)),
                ..Risk::new(
                    "open_defect",
                    defect.severity,
                    Some(defect.id),
                    &defect.actual,
                    command,
                )
            });
        }
    }
    risks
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

    /// The class that says whether its text may be cut.
    pub fn length_class(&self) -> &'static str {
        if self.requires_human { "whole" } else { "clamp" }
    }

    /// What kind of thing it is, for a person.
    pub fn label(&self) -> String {
        match self.r#type {
            "closed_without_proof" => "done, but failing".into(),
            other => words::spaced(other),
        }
    }
}
