//! Guest calls as data: the format of `--record-calls`, `pcl replay` and the fixtures.

use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Call;

/// `guest-calls/v1`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Recording<Json = Value> {
    pub contract_version: String,
    /// What a fixture shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The time of the run. A call that depends on it has it in its own input.
    pub now: String,
    pub calls: Vec<RecordedCall<Json>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RecordedCall<Json = Value> {
    /// Such as `pack.build`.
    pub function: String,
    pub input: Json,
    /// What came back, or in a fixture the fields that must. Absent if the component trapped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Json>,
}

impl Recording {
    pub const CONTRACT: &str = "guest-calls/v1";
}

impl RecordedCall {
    pub(super) fn new<C: Call>(input: &C, output: Option<&C::Output>) -> Result<Self> {
        Ok(Self {
            function: format!("{}.{}", C::INTERFACE, C::FUNCTION),
            input: serde_json::to_value(input)?,
            output: output.map(serde_json::to_value).transpose()?,
        })
    }
}
