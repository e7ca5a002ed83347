//! An issue of beads, as `bd export` writes it.

use pcl_base::terminal::single_spaced;
use pcl_store::records::{Links, Task, TaskStatus};
use serde::Deserialize;
use serde_json::Value;

use super::item::{Export, Item, labelled, paragraphs, require_short, time, whole_number};
use crate::records::common::optional;

/// beads has priorities from 0 to 4. Its default becomes ours.
const DEFAULT_PRIORITY: i64 = 2;
const PRIORITY_STEP: i64 = 10;

/// Types under which beads keeps things other than work.
const BOOKKEEPING: [&str; 5] = ["agent", "event", "message", "rig", "role"];

#[derive(Deserialize)]
pub struct Issue {
    #[serde(rename = "_type")]
    record_type: Option<String>,
    id: Option<String>,
    title: Option<String>,
    description: Option<String>,
    design: Option<String>,
    acceptance_criteria: Option<String>,
    notes: Option<String>,
    status: Option<String>,
    priority: Option<Value>,
    issue_type: Option<String>,
    assignee: Option<String>,
    labels: Option<Vec<String>>,
    created_at: Option<String>,
    updated_at: Option<String>,
    closed_at: Option<String>,
    close_reason: Option<String>,
    ephemeral: Option<bool>,
    is_template: Option<bool>,
    dependencies: Option<Vec<Dependency>>,
    comments: Option<Vec<Comment>>,
}

/// `bd show --json` spells these differently from `bd export`.
#[derive(Deserialize)]
struct Dependency {
    depends_on_id: Option<String>,
    id: Option<Value>,
    #[serde(rename = "type", alias = "dependency_type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
struct Comment {
    author: Option<String>,
    text: Option<String>,
    created_at: Option<String>,
}

pub fn add(issue: Issue, export: &mut Export) -> Result<(), &'static str> {
    let is_bookkeeping = issue.record_type.as_ref().is_some_and(|it| it != "issue")
        || issue.issue_type.as_deref().is_some_and(|it| BOOKKEEPING.contains(&it));
    if is_bookkeeping || issue.ephemeral == Some(true) || issue.is_template == Some(true) {
        export.leave_out("messages, templates and ephemeral issues");
        return Ok(());
    }
    let id = issue.id.as_deref().and_then(optional).ok_or("it has no `id`")?;
    let own_key = require_short(key(&id))?;
    let text = |field: Option<String>| field.unwrap_or_default();
    let status = text(issue.status).trim().to_lowercase();
    let mut item = Item {
        title: single_spaced(&issue.title.ok_or("it has no `title`")?),
        description: Some(paragraphs(&[
            text(issue.description),
            labelled("Design", &text(issue.design)),
            labelled("Acceptance criteria", &text(issue.acceptance_criteria)),
            labelled("Labels", &issue.labels.unwrap_or_default().join(", ")),
        ])),
        status: Some(task_status(&status)),
        priority: issue.priority.as_ref().map(priority).transpose()?,
        owner: Some(optional(&text(issue.assignee))),
        created_at: time(issue.created_at.as_deref()),
        updated_at: time(issue.updated_at.as_deref()),
        notes: Vec::new(),
        links: vec![("dependencies", links(&own_key, issue.dependencies.unwrap_or_default()))],
        is_deleted: status == "tombstone",
        key: own_key,
    };
    item.add_note(&text(issue.notes), "beads", None, None);
    for Comment { author, text: said, created_at } in issue.comments.unwrap_or_default() {
        item.add_note(
            &text(said),
            author.as_deref().unwrap_or("beads"),
            created_at.as_deref(),
            None,
        );
    }
    if item.status == Some(TaskStatus::Blocked) && status != "blocked" {
        item.add_note(&format!("Its status is `{status}`."), "beads", None, item.status);
    }
    // `bd close` writes "Closed" when it is given no reason.
    if let Some(reason) = issue.close_reason.filter(|it| status == "closed" && it != "Closed") {
        item.add_note(&reason, "beads", issue.closed_at.as_deref(), item.status);
    }
    export.items.push(item);
    Ok(())
}

fn key(id: &str) -> String {
    format!("beads:{}", id.trim())
}

fn priority(given: &Value) -> Result<i64, &'static str> {
    let level = whole_number(given).and_then(|level| u8::try_from(level).ok());
    let level = level.ok_or("its `priority` is not a small whole number")?;
    Ok(Task::DEFAULT_PRIORITY + (i64::from(level) - DEFAULT_PRIORITY) * PRIORITY_STEP)
}

/// A status that we do not know, such as `deferred`, is one that `bd ready` would not offer.
fn task_status(status: &str) -> TaskStatus {
    match status {
        "open" | "" => TaskStatus::Todo,
        "in_progress" | "hooked" => TaskStatus::InProgress,
        "closed" => TaskStatus::Done,
        "tombstone" => TaskStatus::Cancelled,
        _ => TaskStatus::Blocked,
    }
}

/// An epic waits for its children. Links such as `related` put nothing in order.
fn links(own_key: &str, dependencies: Vec<Dependency>) -> Links {
    let mut links = Links::new();
    for Dependency { depends_on_id, id, kind } in dependencies {
        let named = depends_on_id.as_deref().or(id.as_ref().and_then(|id| id.as_str()));
        let Some(other) = named.map(key) else { continue };
        match kind.as_deref().unwrap_or("blocks") {
            "blocks" | "conditional-blocks" | "waits-for" => links.insert((own_key.into(), other)),
            "parent-child" => links.insert((other, own_key.into())),
            _ => continue,
        };
    }
    links
}
