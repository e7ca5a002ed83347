//! What `finish --emit-packet` prints.

use pcl_base::json::spelled;
use pcl_component::wit::proof::{self, ConcernCode};
use pcl_store::Id;
use pcl_store::records::{Task, TaskStatus};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::output::Page;
use crate::proof::packet::{ChangedFile, Findings, Repository};

/// The rest are in the JSON and the packet.
const SHOWN_CHANGES: usize = 20;
const SHOWN_UNTOUCHED: usize = 5;

/// What was asked for.
#[derive(Serialize, JsonSchema)]
pub struct Request {
    pub mode: &'static str,
    pub dry_run: bool,
    pub target: Target,
    pub check_plan: Vec<PlannedCheck>,
}

#[derive(Serialize, JsonSchema)]
pub struct Target {
    pub r#type: &'static str,
    pub id: Id,
    /// The task's title.
    pub intent: String,
    pub status: TaskStatus,
    pub goal_id: Option<Id>,
}

#[derive(Serialize, JsonSchema)]
pub struct PlannedCheck {
    /// Its name under `commands` in `pcl.yaml`.
    pub config_key: String,
    pub command: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Preview {
    #[serde(flatten)]
    pub request: Request,
    pub timeout_seconds: u64,
    pub repository: Repository,
    pub changes: Vec<ChangedFile>,
}

#[derive(Serialize, JsonSchema)]
pub struct Attempted {
    #[serde(flatten)]
    pub request: Request,
    pub packet: PacketRef,
    #[serde(flatten)]
    pub findings: Findings,
    pub target_transition: Transition,
    pub exit_code: u8,
    pub next_command: String,
}

#[derive(Serialize, JsonSchema)]
pub struct PacketRef {
    pub evidence_id: Id,
    pub path: String,
    /// `COMPLETED_VERIFIED`, `COMPLETED_WITH_RISK` or `INCOMPLETE_VALIDATION`.
    #[schemars(with = "String")]
    pub outcome: Outcome,
}

/// Spelt in capitals, as the Python tool spells it.
pub struct Outcome(pub proof::Outcome);

#[derive(Serialize, JsonSchema)]
pub struct Transition {
    pub from_status: TaskStatus,
    pub to_status: TaskStatus,
    pub changed: bool,
}

impl Request {
    pub(super) fn of(task: Task, check_plan: Vec<PlannedCheck>, dry_run: bool) -> Self {
        let Task { id, title: intent, status, related_goal_id: goal_id, .. } = task;
        let target = Target { r#type: "task", id, intent, status, goal_id };
        Self { mode: "emit_packet", dry_run, target, check_plan }
    }
}

impl Outcome {
    pub fn passed(&self) -> bool {
        self.0 != proof::Outcome::IncompleteValidation
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&spelled(self.0).to_uppercase())
    }
}

impl Preview {
    pub(super) fn render(&self, page: &mut Page) {
        let Request { target, check_plan, .. } = &self.request;
        page.heading(format_args!(
            "Checks for {}, each within {} s",
            target.id, self.timeout_seconds
        ));
        page.fields(check_plan.iter().map(|it| (it.config_key.as_str(), it.command.clone())));
        if !self.changes.is_empty() {
            page.heading(format_args!("Changed files: {}", self.changes.len()));
        }
        for change in self.changes.iter().take(SHOWN_CHANGES) {
            page.line(format_args!("{:9}  {}", spelled(change.change_type), change.path));
        }
        page.line("");
        page.line("Dry run: nothing was run or written.");
    }
}

impl Attempted {
    pub(super) fn render(&self, page: &mut Page) {
        let Findings { checks, obstacles, risks, untouched_likely_impacted, .. } = &self.findings;
        let rows = checks.iter().map(|check| {
            let seconds = format!("{:.1} s", check.duration_ms as f64 / 1e3);
            [check.name.clone(), spelled(check.status), seconds, check.command.clone()]
        });
        page.table(["CHECK", "RESULT", "TIME", "COMMAND"], rows);
        for check in checks {
            if let Some(tail) = check.output_tail.as_ref().filter(|tail| !tail.is_empty()) {
                page.heading(format_args!("End of {} ({})", check.name, check.log_path));
                page.block(tail);
            }
        }
        if self.packet.outcome.passed() && !untouched_likely_impacted.is_empty() {
            page.heading("Likely impacted, and not touched");
            let shown = untouched_likely_impacted.iter().take(SHOWN_UNTOUCHED);
            page.fields(shown.map(|it| (it.path.as_str(), it.reason.clone())));
        }
        page.heading(self.headline());
        for obstacle in obstacles {
            page.line(format_args!("- {}{}", obstacle.message, advice(obstacle.code)));
        }
        for risk in risks {
            page.line(format_args!("- note: {}{}", risk.message, advice(risk.code)));
        }
        page.line(format_args!("Next: {}", self.next_command));
    }

    fn headline(&self) -> String {
        let (Target { id, status, .. }, packet) = (&self.request.target, self.packet.evidence_id);
        match (self.packet.outcome.passed(), status) {
            (true, TaskStatus::Done) => format!("{id} is done, with proof in {packet}"),
            (true, _) => format!("The checks in {packet} passed, but {id} is now {status}"),
            (false, _) => format!("{id} is not proved, and stays {status} ({packet})"),
        }
    }
}

fn advice(code: ConcernCode) -> &'static str {
    match code {
        ConcernCode::CheckTimedOut => " (raise it with --timeout)",
        ConcernCode::TrackedFilesChanged => " (review them; a check must leave them as they are)",
        ConcernCode::UntrackedFilesChanged => " (if the checks write them, ignore them in git)",
        ConcernCode::EvidenceDamaged => " (restore it, or use `pcl evidence supersede`)",
        _ => "",
    }
}
