//! `pcl report validation`: the result of `validate` as a Markdown file.

use pcl_base::error::Result;
use pcl_base::files;
use pcl_base::json::spelled;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Finding, Validation, validate};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};
use crate::records::report::markdown;

#[derive(Default, clap::Args)]
pub struct WriteValidation {
    /// Report on `validate --strict`
    #[arg(long)]
    pub strict: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct ValidationWritten {
    #[serde(flatten)]
    pub name: Name,
    pub path: String,
    pub report: Contents,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Name {
    pub id: &'static str,
    pub kind: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Contents {
    #[serde(flatten)]
    pub name: Name,
    pub ok: bool,
    pub strict: bool,
    #[serde(flatten)]
    pub validation: Validation,
    pub next_actions: Vec<NextAction>,
}

#[derive(Serialize, JsonSchema)]
pub struct NextAction {
    pub command: &'static str,
    pub priority: u8,
    pub reason: &'static str,
}

impl Run for WriteValidation {
    type Report = ValidationWritten;

    fn run(self, invocation: &Invocation) -> Result<ValidationWritten> {
        let (project, strict) = (invocation.project()?, self.strict);
        let validation = validate(invocation, strict)?;
        let ok = validation.errors.is_empty();
        let (command, reason) = if ok {
            ("pcl next", "Validation passed.")
        } else {
            ("pcl doctor", "Validation failed.")
        };
        let row = |it: &Finding| {
            let hint = it.hint.clone().unwrap_or_default();
            [spelled(it.severity), it.code.clone(), it.message.clone(), hint]
        };
        let header = ["severity", "code", "message", "next step"];
        let table = markdown::section("Findings", header, validation.findings.iter().map(row));
        let (id, file) =
            if strict { ("strict", "validation-strict.md") } else { ("current", "validation.md") };
        let text = format!("# Validation ({id})\n\n{reason} Next: `{command}`\n{table}");
        let path = project.create_output_folder("reports")?.join(file);
        files::write_atomic(&path, text.as_bytes())?;
        let name = Name { id, kind: "validation" };
        let next_actions = vec![NextAction { command, priority: 1, reason }];
        let report = Contents { name, ok, strict, validation, next_actions };
        Ok(ValidationWritten { name, path: path.to_string_lossy().into_owned(), report })
    }
}

impl Report for ValidationWritten {
    fn render(&self, page: &mut Page) {
        page.line(&self.path);
    }
}
