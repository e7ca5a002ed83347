//! What `finish` prints when it runs the checks, or would.

use pcl_base::json::spelled;
use pcl_component::wit::comparison::TestCounts;
use pcl_component::wit::proof::{self, Concern, ConcernCode};
use pcl_store::Id;
use pcl_store::records::{Task, TaskStatus};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::output::Page;
use crate::proof::packet::{ChangedFile, Findings, Repository};

/// The rest are in the JSON and the packet.
const SHOWN_CHANGES: usize = 20;
const SHOWN_CONCERNS: usize = 15;
const SHOWN_TESTS: usize = 10;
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
    /// The tasks whose proof the same run would renew.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_tasks: Vec<Id>,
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
    /// The tasks whose proof the same run renewed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_tasks: Vec<OtherTask>,
}

#[derive(Serialize, JsonSchema)]
pub struct OtherTask {
    pub id: Id,
    pub packet: PacketRef,
    pub obstacles: Vec<Concern>,
    pub risks: Vec<Concern>,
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
        let tasks: Vec<String> =
            [&target.id].into_iter().chain(&self.other_tasks).map(Id::to_string).collect();
        let (tasks, seconds) = (tasks.join(", "), self.timeout_seconds);
        page.heading(format_args!("Checks for {tasks}, each within {seconds} s"));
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
            let tests = check.tests.map_or("-".into(), test_counts);
            [check.name.clone(), spelled(check.status), tests, seconds, check.command.clone()]
        });
        page.table(["CHECK", "RESULT", "TESTS", "TIME", "COMMAND"], rows);
        // Where the task closes, a check can only have failed as it did at the base.
        for check in checks.iter().filter(|_| self.exit_code != 0) {
            if let Some(tail) = check.output_tail.as_ref().filter(|tail| !tail.is_empty()) {
                page.heading(format_args!("End of {} ({})", check.name, check.log_path));
                page.block(tail);
            }
        }
        if self.packet.outcome.passed() && self.findings.renews.is_none() {
            self.render_evidence(page);
            if !untouched_likely_impacted.is_empty() {
                page.heading("Likely impacted, and not touched");
                let shown = untouched_likely_impacted.iter().take(SHOWN_UNTOUCHED);
                page.fields(shown.map(|it| (it.path.as_str(), it.reason.clone())));
            }
        }

        page.heading(headline(self.request.target.id, self.request.target.status, &self.packet));
        render_concerns(page, obstacles, risks);
        for check in checks {
            if let Some(doubt) = check.comparison.as_ref().and_then(|it| it.doubt.as_ref()) {
                page.line(format_args!("- unknown for {}: {doubt}", check.name));
            }
        }
        for other in &self.other_tasks {
            page.line(headline(other.id, TaskStatus::Done, &other.packet));
            render_concerns(page, &other.obstacles, &other.risks);
        }
        page.line(format_args!("Next: {}", self.next_command));
    }

    fn render_evidence(&self, page: &mut Page) {
        let comparisons = || self.findings.checks.iter().filter_map(|it| it.comparison.as_ref());
        let green: Vec<_> = comparisons().flat_map(|it| &it.turned_green).collect();
        let building: Vec<_> = comparisons().flat_map(|it| &it.green_by_building).collect();
        for (heading, tests) in [
            ("Turned green: failed on the base's code, and passed now", green),
            ("Turned green: did not build or load with the base's code, and passed now", building),
        ] {
            if !tests.is_empty() {
                page.heading(heading);
                page.some_lines("", &tests, SHOWN_TESTS);
            }
        }
    }
}

fn headline(id: Id, status: TaskStatus, packet: &PacketRef) -> String {
    let state = match status {
        _ if !packet.outcome.passed() => format!("is not proved, and stays {status}"),
        TaskStatus::Done => "is done".into(),
        _ => format!("passed, but is now {status}"),
    };
    format!("{id} {state}: {} ({})", spelled(&packet.outcome), packet.evidence_id)
}

fn test_counts(counts: TestCounts) -> String {
    let mut text = format!("{} passed", counts.passed);
    for (count, what) in [(counts.failed, "failed"), (counts.skipped, "skipped")] {
        if count > 0 {
            text += &format!(", {count} {what}");
        }
    }
    text
}

fn render_concerns(page: &mut Page, obstacles: &[Concern], risks: &[Concern]) {
    for (label, concerns) in [("", obstacles), ("risk: ", risks)] {
        let line = |it: &Concern| format!("- {label}{}{}", it.message, advice(it.code));
        page.some_lines("", &Vec::from_iter(concerns.iter().map(line)), SHOWN_CONCERNS);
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
