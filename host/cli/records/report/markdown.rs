//! A dossier as Markdown. What users wrote stays text: it makes no link, tag or table cell.

use pcl_base::terminal::one_line;
use serde::Serialize;
use serde_json::{Value, json};

use super::Dossier;
use crate::records::common::cell;

pub fn document(dossier: &Dossier) -> String {
    let mut text = format!("# Report on {} {}\n", dossier.id.kind.noun(), dossier.id);
    for (name, record) in entries(json!(dossier.subject)) {
        let fields = entries(record)
            .map(|(field, value)| [field, cell(value)])
            .filter(|[_, value]| !value.is_empty());
        text += &section(&format!("The {}", name.replace('_', " ")), ["field", "value"], fields);
    }
    let Dossier { tasks, workflow_runs, agent_jobs, verifications, escalations, decisions, .. } =
        dossier;
    let Dossier { features, user_stories, test_cases, defects, evidence, events, .. } = dossier;
    text.extend([
        list("Tasks", tasks, ["id", "status", "priority", "title", "unmet_dependency_count"]),
        list(
            "Runs",
            workflow_runs,
            ["id", "status", "workflow_id", "started_at", "ended_at", "summary"],
        ),
        list(
            "Jobs",
            agent_jobs,
            ["id", "status", "workflow_run_id", "role", "output_path", "summary"],
        ),
        list(
            "Verifications",
            verifications,
            ["id", "result", "workflow_run_id", "verifier_role", "reasons_json"],
        ),
        list(
            "Escalations",
            escalations,
            ["id", "status", "severity", "question", "linked_decision_ids"],
        ),
        list("Decisions", decisions, ["id", "status", "question", "selected_option", "reason"]),
        list("Features", features, ["id", "status", "name", "surface"]),
        list("Stories", user_stories, ["id", "status", "actor", "goal", "expected_behavior"]),
        list(
            "Test cases",
            test_cases,
            ["id", "status", "type", "scenario", "expected", "evidence_id"],
        ),
        list("Defects", defects, ["id", "status", "severity", "expected", "actual", "evidence_id"]),
        list("Evidence", evidence, ["id", "type", "path", "summary"]),
        section(
            "Events",
            ["created_at", "entity_id", "event_type", "payload_json"],
            events.iter().map(|it| {
                let subject = it.entity_id.as_deref().unwrap_or_default();
                [&it.created_at, subject, &it.event_type, &it.payload_json]
            }),
        ),
    ]);
    text
}

fn entries(object: Value) -> impl Iterator<Item = (String, Value)> {
    serde_json::from_value::<serde_json::Map<_, _>>(object).into_iter().flatten()
}

fn list<const N: usize>(title: &str, records: &[impl Serialize], fields: [&str; N]) -> String {
    let row = |record| {
        let record = json!(record);
        fields.map(|field| cell(&record[field]))
    };
    section(title, fields, records.iter().map(row))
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
