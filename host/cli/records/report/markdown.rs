//! A dossier as Markdown. What users wrote stays text: it makes no link, tag or table cell.

use pcl_base::terminal::one_line;
use pcl_store::Id;
use serde_json::Value;

use super::Masked;
use crate::records::common::cell;

/// The keys under which a dossier may have its subject.
const SUBJECTS: [&str; 4] = ["defect", "feature", "goal", "workflow_run"];

pub fn document(id: Id, Masked { evidence, events, records: dossier }: &Masked) -> String {
    let mut text = format!("# Report on {} {id}\n", id.kind.noun());
    for name in SUBJECTS {
        let Some(record) = dossier[name].as_object() else { continue };
        let fields = record.iter().map(|(field, value)| [field.clone(), cell(value)]);
        let filled = fields.filter(|[_, value]| !value.is_empty());
        text += &section(&format!("The {}", name.replace('_', " ")), ["field", "value"], filled);
    }
    text.extend([
        list(
            "Tasks",
            &dossier["tasks"],
            ["id", "status", "priority", "title", "unmet_dependency_count"],
        ),
        list(
            "Runs",
            &dossier["workflow_runs"],
            ["id", "status", "workflow_id", "started_at", "ended_at", "summary"],
        ),
        list(
            "Jobs",
            &dossier["agent_jobs"],
            ["id", "status", "workflow_run_id", "role", "output_path", "summary"],
        ),
        list(
            "Verifications",
            &dossier["verifications"],
            ["id", "result", "workflow_run_id", "verifier_role", "reasons_json"],
        ),
        list(
            "Escalations",
            &dossier["escalations"],
            ["id", "status", "severity", "question", "linked_decision_ids"],
        ),
        list(
            "Decisions",
            &dossier["decisions"],
            ["id", "status", "question", "selected_option", "reason"],
        ),
        list("Features", &dossier["features"], ["id", "status", "name", "surface"]),
        list(
            "Stories",
            &dossier["user_stories"],
            ["id", "status", "actor", "goal", "expected_behavior"],
        ),
        list(
            "Test cases",
            &dossier["test_cases"],
            ["id", "status", "type", "scenario", "expected", "evidence_id"],
        ),
        list(
            "Defects",
            &dossier["defects"],
            ["id", "status", "severity", "expected", "actual", "evidence_id"],
        ),
    ]);
    let evidence = evidence.iter().map(|row| {
        let summary = row.summary.clone().unwrap_or_default();
        [row.id.to_string(), row.r#type.clone(), row.path.clone(), summary]
    });
    text += &section("Evidence", ["id", "type", "path", "summary"], evidence);
    let events = events.iter().map(|event| {
        let entity_id = event.entity_id.as_deref().unwrap_or_default();
        [event.created_at.as_str(), entity_id, &event.event_type, &event.payload_json]
    });
    text += &section("Events", ["created_at", "entity_id", "event_type", "payload_json"], events);
    text
}

fn list<const N: usize>(title: &str, records: &Value, fields: [&str; N]) -> String {
    let records = records.as_array().into_iter().flatten();
    section(title, fields, records.map(|record| fields.map(|field| cell(&record[field]))))
}

/// A heading and a table, or nothing if there are no rows.
pub fn section<const N: usize>(
    title: &str,
    header: [&str; N],
    rows: impl Iterator<Item = [impl AsRef<str>; N]>,
) -> String {
    let mut body = String::new();
    for row in rows {
        for text in row {
            body += "| ";
            escape(text.as_ref(), &mut body);
            body += " ";
        }
        body += "|\n";
    }
    let header = header.map(|name| name.trim_end_matches("_json").replace('_', " ")).join(" | ");
    if body.is_empty() {
        body
    } else {
        format!("\n## {title}\n\n| {header} |\n{}|\n{body}", "|---".repeat(N))
    }
}

fn escape(text: &str, out: &mut String) {
    let mut previous = ' ';
    for c in one_line(text).chars() {
        // After a letter or digit, `_` cannot open emphasis.
        if matches!(c, '\\' | '`' | '*' | '[' | '<' | '|' | '&' | '~')
            || (c == '_' && !previous.is_alphanumeric())
        {
            out.push('\\');
        }
        out.push(c);
        previous = c;
    }
}
