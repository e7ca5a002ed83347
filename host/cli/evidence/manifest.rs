//! The file that lists what `evidence add` recorded.

use std::io;
use std::path::Path;

use pcl_base::files;
use pcl_component::wit::drift::Member;
use pcl_store::Id;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const CONTRACT: &str = "adhoc-evidence/v0";
pub const COPIES_FOLDER: &str = ".project-loop/evidence/adhoc-files";

#[derive(Serialize, JsonSchema)]
pub struct Manifest<'a> {
    pub contract_version: &'static str,
    pub evidence_id: Id,
    pub evidence_type: &'static str,
    pub created_at: &'a str,
    pub members: &'a [Member],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitive_path_warning_count: Option<usize>,
}

/// A manifest as found on disk, where any field may have been edited into anything.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Found {
    #[serde(skip)]
    pub sha256: String,
    pub contract_version: Value,
    pub evidence_id: Value,
    pub evidence_type: Value,
    pub sensitive_path_warning_count: Option<Value>,
    members: Value,
}

impl Found {
    /// `None` if the file is not a JSON object.
    pub fn read(path: &Path) -> io::Result<Option<Self>> {
        let bytes = files::read_artifact(path)?;
        let found = serde_json::from_str::<Self>(&files::decode(&bytes)).ok();
        Ok(found.map(|found| Self { sha256: files::sha256(&bytes), ..found }))
    }

    /// Each entry, or `None` for one that is not shaped like a member.
    pub fn members(&self) -> Vec<Option<Member>> {
        let entries = self.members.as_array().into_iter().flatten();
        entries.map(|entry| Member::deserialize(entry).ok()).collect()
    }
}

/// The members of the manifest at `path`, if it can be read.
pub fn members(path: &Path) -> Option<Vec<Member>> {
    Some(Found::read(path).ok()??.members().into_iter().flatten().collect())
}
