//! One thing that is wrong with a project, as data and as a sentence.

use pcl_base::error::Error;
use pcl_store::Id;
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::Page;

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Serialize, JsonSchema)]
pub struct Finding {
    pub code: String,
    pub severity: Severity,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_id: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// How a source has drifted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The next step.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Finding {
    pub fn new(severity: Severity, code: impl Into<String>, message: impl Into<String>) -> Self {
        let (code, message) = (code.into(), message.into());
        Self { code, severity, message, evidence_id: None, path: None, detail: None, hint: None }
    }

    pub fn error(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    pub fn warning(code: &str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    pub fn hint(self, next_step: impl Into<String>) -> Self {
        Self { hint: Some(next_step.into()), ..self }
    }

    pub fn path(self, path: impl Into<String>) -> Self {
        Self { path: Some(path.into()), ..self }
    }

    pub fn render(&self, page: &mut Page) {
        let label = if self.severity == Severity::Error { "ERROR" } else { "WARNING" };
        page.line(format_args!("{label}: {}", self.message));
        if let Some(hint) = &self.hint {
            page.line(format_args!("  hint: {hint}"));
        }
    }
}

pub fn regrade(findings: &mut [Finding], severity: Severity) {
    for finding in findings {
        finding.severity = severity;
    }
}

/// What stops another command is, to a check, one more finding.
impl From<Error> for Finding {
    fn from(error: Error) -> Self {
        Self { hint: error.hint, ..Self::error(error.code, error.message) }
    }
}
