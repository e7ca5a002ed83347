//! The completion packet: what was checked, on which tree, and what came of it.

use std::collections::BTreeMap;
use std::path::Path;

use pcl_base::files;
use pcl_component::wit::comparison::{Differences, TestCounts};
use pcl_component::wit::proof::{CheckStatus, Concern, ConcernCode, Outcome};
use pcl_component::wit::review::{ChangedExpectation, ChangedTest, FileStatus, Finding};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const CONTRACT: &str = "completion-proof/v1";

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Packet {
    pub contract_version: String,
    pub task_id: String,
    pub created_at: String,
    pub outcome: Outcome,
    #[serde(flatten)]
    pub findings: Findings,
    /// Untracked files that the checks or the worktree's set-up made, with their digests. The
    /// tree's digest leaves them out.
    pub byproducts: BTreeMap<String, String>,
}

/// The part of a packet that `finish` also prints.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Findings {
    pub repository: Repository,
    pub checks: Vec<CheckResult>,
    /// Each kept the task open.
    pub obstacles: Vec<Concern>,
    pub risks: Vec<Concern>,
    /// What reading the change and running its tests found. Each is an obstacle or a risk too.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// New and changed tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<ChangedTest>,
    /// Expected values that changed along with the code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expectations: Vec<ChangedExpectation>,
    /// The packet that first proved this change, if this one only renews it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renews: Option<String>,
    /// Since the base revision.
    pub changes: Vec<ChangedFile>,
    /// Files that such a change is likely to touch, and that this one did not. Best first.
    pub untouched_likely_impacted: Vec<Untouched>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Repository {
    /// Where the task's work began, with whatever came in from other branches since.
    pub base_revision: Option<String>,
    pub head_revision: Option<String>,
    /// Of the path, contents and executable bit of every file that git tracks or would offer to.
    pub tree_sha256: String,
    /// The worktree that the work was done in: git's name for it, or `.` for the main checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    /// The branch that it had checked out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    pub name: String,
    pub command: String,
    pub status: CheckStatus,
    pub exit_code: Option<i32>,
    pub duration_ms: u64,
    /// The evidence that holds its log.
    pub evidence_id: String,
    pub log_path: String,
    pub output_truncated: bool,
    /// The last lines of the log, if the check did not pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output_tail: Option<String>,
    /// Absent if its runner is not one that we know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestCounts>,
    /// Absent if nothing at the base could have changed the verdict.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Differences>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    pub change_type: ChangeType,
    /// Tells this state of the file from any other. A deleted or sensitive file has none.
    pub digest: Option<String>,
    /// Sums of a hash of each line, at the base and as checked. They find the edit after a squash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_sums: Option<(u64, u64)>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeType {
    Added,
    Modified,
    Deleted,
    Untracked,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Untouched {
    pub path: String,
    pub reason: String,
}

impl Findings {
    /// A renewal runs the checks again. What was found of the change itself still stands.
    pub fn carry_over(&mut self, earlier_id: String, earlier: Self) {
        self.renews = earlier.renews.or(Some(earlier_id));
        self.changes = earlier.changes;
        self.tests = earlier.tests;
        self.expectations = earlier.expectations;
        self.untouched_likely_impacted = earlier.untouched_likely_impacted;
        self.findings.retain(|finding| !earlier.findings.contains(finding));
        self.findings.extend(earlier.findings);
        for before in earlier.checks {
            if let Some(now) = self.checks.iter_mut().find(|check| check.name == before.name) {
                now.comparison = before.comparison;
            }
        }
    }
}

impl ChangedFile {
    pub fn status(&self) -> FileStatus {
        match self.change_type {
            ChangeType::Added | ChangeType::Untracked => FileStatus::Added,
            ChangeType::Modified => FileStatus::Modified,
            ChangeType::Deleted => FileStatus::Deleted,
        }
    }

    /// Of its contents alone.
    pub fn sha256(&self) -> Option<&str> {
        self.digest.as_deref()?.split('+').next()
    }
}

impl Packet {
    /// Whether it is only what another clone says.
    pub fn is_reported(&self) -> bool {
        self.has_risk(ConcernCode::ProvedElsewhere)
    }

    /// Whether its change was judged in another clone. Its checks may have run here since.
    pub fn is_from_elsewhere(&self) -> bool {
        self.is_reported() || self.has_risk(ConcernCode::JudgedElsewhere)
    }

    fn has_risk(&self, code: ConcernCode) -> bool {
        self.findings.risks.iter().any(|risk| risk.code == code)
    }

    /// How the tests of each check differed from the base's.
    pub fn comparisons(&self) -> impl Iterator<Item = &Differences> {
        self.findings.checks.iter().filter_map(|check| check.comparison.as_ref())
    }

    /// `None` if the file is gone or is no packet. Whether it was edited is for its digest to say.
    pub fn read(path: &Path) -> Option<Self> {
        let packet = serde_json::from_str(&files::decode(&files::read_artifact(path).ok()?));
        packet.ok().filter(|it: &Self| it.contract_version == CONTRACT)
    }
}
