//! A receipt's summary in JSON.

use std::collections::BTreeMap;

use pcl_component::wit::receipts::Summary;
use schemars::JsonSchema;
use serde::Serialize;

/// `code-context-summary/v0`.
#[derive(Serialize, JsonSchema)]
pub struct CodeContext {
    #[serde(flatten)]
    pub summary: Summary,
    /// `omissions` as an object, a shape that WIT does not have.
    pub omitted_reason_counts: BTreeMap<String, u32>,
}

impl From<Summary> for CodeContext {
    fn from(summary: Summary) -> Self {
        let counts = summary.omissions.iter().map(|it| (it.reason.clone(), it.count));
        Self { omitted_reason_counts: counts.collect(), summary }
    }
}
