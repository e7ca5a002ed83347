//! The completion packet: what was checked, on which tree, and what came of it.

use std::collections::BTreeMap;
use std::path::Path;

use pcl_base::files;
use pcl_component::wit::proof::{CheckStatus, Concern, Outcome};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const CONTRACT: &str = "completion-proof/v1";

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Packet {
    pub contract_version: String,
    pub task_id: String,
    pub created_at: String,
    pub outcome: Outcome,
    #[serde(flatten)]
    pub findings: Findings,
    /// Untracked files that the checks made, with their digests. The tree's digest leaves them out.
    pub byproducts: BTreeMap<String, String>,
}

/// The part of a packet that `finish` also prints.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Findings {
    pub repository: Repository,
    pub checks: Vec<CheckResult>,
    /// Each kept the task open.
    pub obstacles: Vec<Concern>,
    pub risks: Vec<Concern>,
    /// Since the base revision.
    pub changes: Vec<ChangedFile>,
    /// Files that such a change is likely to touch, and that this one did not. Best first.
    pub untouched_likely_impacted: Vec<Untouched>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Repository {
    /// Where the task's work began.
    pub base_revision: Option<String>,
    pub head_revision: Option<String>,
    /// Of the path, contents and executable bit of every file that git tracks or would offer to.
    pub tree_sha256: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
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
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    pub change_type: ChangeType,
    /// Tells this state of the file from any other. A deleted or sensitive file has none.
    pub digest: Option<String>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeType {
    Added,
    Modified,
    Deleted,
    Untracked,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Untouched {
    pub path: String,
    pub reason: String,
}

impl Packet {
    /// `None` if the file is gone or is no packet. Whether it was edited is for its digest to say.
    pub fn read(path: &Path) -> Option<Self> {
        let packet = serde_json::from_str(&files::decode(&files::read_artifact(path).ok()?));
        packet.ok().filter(|it: &Self| it.contract_version == CONTRACT)
    }
}
