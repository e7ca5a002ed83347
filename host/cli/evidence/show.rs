//! `pcl evidence show` and `list`: evidence as recorded, and as it stands on disk now.

use pcl_base::error::Result;
use pcl_base::json::spelled;
use pcl_base::threads::beside;
use pcl_component::wit::drift::{Assessment, Member};
use pcl_store::evidence::Link;
use pcl_store::{Evidence, EvidenceRow, Id, Kind, Record, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Overview, assess, manifest};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

#[derive(clap::Args)]
pub struct Show {
    /// Such as E-0001
    pub id: String,
}

#[derive(Default, clap::Args)]
pub struct List {
    /// Only what is linked to this task
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// Only this type, such as adhoc_artifact or context_receipt
    #[arg(long = "type", value_name = "TYPE")]
    pub evidence_type: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    pub evidence: Detail,
}

#[derive(Serialize, JsonSchema)]
pub struct Listed {
    pub evidence: Vec<Checked>,
}

/// A row with its health.
#[derive(Serialize, JsonSchema)]
pub struct Checked {
    pub id: Id,
    #[serde(rename = "type")]
    pub evidence_type: String,
    pub summary: Option<String>,
    pub recorded_path: String,
    /// What the caller said made it. Nothing has verified this.
    pub claimed_command: Option<String>,
    pub created_at: String,
    pub superseded_by: Option<Id>,
    #[serde(flatten)]
    pub assessment: Assessment,
}

#[derive(Serialize, JsonSchema)]
pub struct Detail {
    #[serde(flatten)]
    pub checked: Checked,
    pub supersedes: Vec<String>,
    pub links: Vec<Link>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest: Option<Members>,
}

#[derive(Serialize, JsonSchema)]
pub struct Members {
    pub contract_version: &'static str,
    pub members: Vec<Member>,
}

impl Run for Show {
    type Report = Shown;

    fn run(self, invocation: &Invocation) -> Result<Shown> {
        let store = Store::open(&invocation.project()?)?;
        let evidence = Evidence::find(&store, &self.id)?;
        let links = store.links_of(evidence.id)?;
        let replaced = links.iter().filter(|link| link.is(Role::Supersedes));
        let supersedes = replaced.map(|link| link.target_id.clone()).collect();
        let path = store.project().root.join(&evidence.path);
        let members = if evidence.has_manifest() { manifest::members(&path) } else { None };
        let manifest =
            members.map(|members| Members { contract_version: manifest::CONTRACT, members });
        let checked = check(invocation, &store, vec![evidence])?.remove(0);
        Ok(Shown { evidence: Detail { checked, supersedes, links, manifest } })
    }
}

impl Run for List {
    type Report = Listed;

    fn run(self, invocation: &Invocation) -> Result<Listed> {
        let store = Store::open(&invocation.project()?)?;
        if self.task.is_none() && self.evidence_type.is_none() {
            return Ok(Listed { evidence: check_all(invocation, &store)? });
        }
        let mut rows = match &self.task {
            Some(task) => Evidence::linked(&store, store.require(Kind::Task, task)?, None)?,
            None => Evidence::all(&store)?,
        };
        if let Some(wanted) = &self.evidence_type {
            rows.retain(|row| row.evidence_type.eq_ignore_ascii_case(wanted.trim()));
        }
        Ok(Listed { evidence: check(invocation, &store, rows)? })
    }
}

/// Joins each row to its health.
pub fn check(invocation: &Invocation, store: &Store, rows: Vec<Evidence>) -> Result<Vec<Checked>> {
    let assessments = assess(invocation, store, &rows)?;
    let join = |(row, assessment): (Evidence, _)| Checked {
        id: row.id,
        evidence_type: row.evidence_type,
        summary: row.summary,
        recorded_path: row.path,
        claimed_command: row.command,
        created_at: row.created_at,
        superseded_by: row.superseded_by,
        assessment,
    };
    Ok(rows.into_iter().zip(assessments).map(join).collect())
}

fn check_all(invocation: &Invocation, store: &Store) -> Result<Vec<Checked>> {
    let project = store.project();
    let (rows, overview) =
        beside(|| EvidenceRow::all(store), || Overview::of(invocation, &Store::open(project)?));
    let (rows, overview) = (rows?, overview?);
    let mut checked = Vec::with_capacity(rows.len());
    for row in rows {
        let Some(standing) = overview.get(row.id) else { continue };
        checked.push(Checked {
            id: row.id,
            evidence_type: row.r#type,
            summary: row.summary,
            recorded_path: row.path,
            claimed_command: row.command,
            created_at: row.created_at,
            superseded_by: standing.superseded_by,
            assessment: standing.assessment.clone(),
        });
    }
    Ok(checked)
}

impl Checked {
    fn health(&self) -> String {
        let health = spelled(self.assessment.health);
        self.superseded_by
            .map_or(health.clone(), |newer| format!("{health}, superseded by {newer}"))
    }
}

impl Report for Shown {
    fn render(&self, page: &mut Page) {
        let Detail { checked, links, manifest, .. } = &self.evidence;
        let links: Vec<_> =
            links.iter().map(|it| format!("{} ({})", it.target_id, it.role)).collect();
        page.heading(format_args!("{}  {}", checked.id, checked.summary.as_deref().unwrap_or("")));
        page.fields([
            ("Type", checked.evidence_type.clone()),
            ("Health", checked.health()),
            ("Recorded", checked.created_at.clone()),
            ("Path", checked.recorded_path.clone()),
            ("Command", checked.claimed_command.clone().unwrap_or_default()),
            ("Links", links.join(", ")),
        ]);
        if let Some(manifest) = manifest {
            page.line("");
            render_members(page, &manifest.members);
        }
        if !checked.assessment.findings.is_empty() {
            page.heading("Findings");
            for finding in &checked.assessment.findings {
                page.line(&finding.message);
            }
        }
    }
}

impl Report for Listed {
    fn render(&self, page: &mut Page) {
        if self.evidence.is_empty() {
            return page.line("No evidence. Record some with `pcl evidence add`.");
        }
        let row = |it: &Checked| {
            let summary = it.summary.as_deref().unwrap_or("").chars().take(80).collect();
            [it.id.to_string(), it.evidence_type.clone(), it.health(), summary]
        };
        page.table(["ID", "TYPE", "HEALTH", "SUMMARY"], self.evidence.iter().map(row));
    }
}

pub(super) fn render_members(page: &mut Page, members: &[Member]) {
    let row = |member: &Member| {
        let kept = if member.stored_path.is_some() { "copy" } else { "reference" };
        let digest = member.sha256.chars().take(12).collect();
        [member.path.clone(), member.size_bytes.to_string(), digest, kept.into()]
    };
    page.table(["FILE", "BYTES", "SHA-256", "KEPT AS"], members.iter().map(row));
}
