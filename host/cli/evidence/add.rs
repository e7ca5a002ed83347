//! `pcl evidence add`: the manifest, copies, row, link and event of some files, in one transaction.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pcl_base::error::{Error, IoContext, Result};
use pcl_base::{files, json};
use pcl_component::wit::drift::{Member, PathScope, StorageMode};
use pcl_store::{EventType, EvidenceType, Id, Kind, NewEvidence, Store, Transaction, Vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

use super::manifest::{CONTRACT, COPIES_FOLDER, Manifest};
use super::source::{self, Source};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

/// Leaves room for the number in front, within the 255 bytes that file systems allow.
const LONGEST_COPY_NAME: usize = 240;

#[derive(Default, clap::Args)]
pub struct Add {
    /// A file to record; repeat it for a bundle
    #[arg(long = "file", value_name = "PATH", required = true)]
    pub files: Vec<PathBuf>,
    /// What the files show
    #[arg(long)]
    pub summary: String,
    /// The command that made them; stored as your claim, and never run
    #[arg(long)]
    pub command: Option<String>,
    /// Keep a copy, so that the evidence outlives the file
    #[arg(long)]
    pub copy: bool,
    /// The task that they support
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// Record a file even if it is named like one that holds secrets
    #[arg(long)]
    pub allow_sensitive_evidence: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Added {
    pub evidence: Recorded,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Recorded {
    pub id: Id,
    #[serde(rename = "type")]
    pub evidence_type: &'static str,
    pub summary: String,
    pub created_at: String,
    #[serde(flatten)]
    pub contents: Contents,
}

/// What the report and the event both say.
#[derive(Serialize, JsonSchema)]
pub struct Contents {
    pub manifest_path: String,
    pub members: Vec<Member>,
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub linked_task_id: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitive_path_warning_count: Option<usize>,
}

#[derive(Serialize)]
struct Payload<'a> {
    contract_version: &'static str,
    evidence_type: &'static str,
    member_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    copied_total_bytes: Option<u64>,
    #[serde(flatten)]
    contents: &'a Contents,
}

impl Run for Add {
    type Report = Added;

    fn run(self, invocation: &Invocation) -> Result<Added> {
        let store = Store::open(&invocation.project()?)?;
        super::require_summary(&self.summary)?;
        let task = self.task.as_deref().map(|text| find_task(&store, text)).transpose()?;
        let (sources, warnings) = source::admit(&self, &invocation.folder, store.project())?;
        // Hashed before the lock is taken, since a file by reference may be of any size.
        let members = files::map_each(sources.iter().collect(), |it| it.size_bytes, describe);
        let mut members: Vec<Member> = members.into_iter().collect::<Result<_>>()?;
        let evidence = store.write(invocation.now, |tx| {
            let id = tx.next_id(Kind::Evidence)?;
            if self.copy {
                for (number, (member, source)) in (1..).zip(members.iter_mut().zip(&sources)) {
                    member.stored_path = Some(copy(tx, id, number, source, &member.sha256)?);
                    member.storage_mode = Some(StorageMode::Copied);
                }
            }
            self.record(tx, id, members, task)
        })?;
        Ok(Added { evidence, warnings })
    }
}

impl Add {
    fn record(
        &self,
        tx: &Transaction,
        id: Id,
        members: Vec<Member>,
        task: Option<Id>,
    ) -> Result<Recorded> {
        let kind = if members.len() == 1 {
            EvidenceType::AdhocArtifact
        } else {
            EvidenceType::AdhocBundle
        };
        let evidence_type = kind.as_str();
        let sensitive = members.iter().filter(|it| it.sensitive_pattern.is_some()).count();
        let (summary, created_at) = (self.summary.trim(), tx.time());
        let name = id.file_stem();
        let contents = Contents {
            manifest_path: format!(".project-loop/evidence/adhoc/{name}-adhoc-v0.json"),
            members,
            command: self.command.clone().filter(|command| !command.trim().is_empty()),
            linked_task_id: task,
            sensitive_path_warning_count: (sensitive > 0).then_some(sensitive),
        };
        let manifest = json::document(&Manifest {
            contract_version: CONTRACT,
            evidence_id: id,
            evidence_type,
            created_at: &created_at,
            members: &contents.members,
            sensitive_path_warning_count: contents.sensitive_path_warning_count,
        })?;
        let (path, command) = (contents.manifest_path.as_str(), contents.command.as_deref());
        let payload = Payload {
            contract_version: CONTRACT,
            evidence_type,
            member_count: contents.members.len(),
            copied_total_bytes: self
                .copy
                .then(|| contents.members.iter().map(|it| it.size_bytes).sum()),
            contents: &contents,
        };
        let row = NewEvidence { id, evidence_type: kind, path, command, summary };
        tx.record_artifact(&row, &manifest, EventType::AdhocEvidenceRecorded, payload)?;
        if let Some(task) = task {
            tx.support_task(id, task)?;
        }
        Ok(Recorded { id, evidence_type, summary: summary.into(), created_at, contents })
    }
}

fn find_task(store: &Store, text: &str) -> Result<Id> {
    let is_word = !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    let code = if is_word { "evidence_add_unknown_task" } else { "evidence_add_invalid_task" };
    let recode =
        |error: Error| if error.code == "invalid_input" { Error { code, ..error } } else { error };
    store.require(Kind::Task, text).map_err(recode)
}

fn describe(source: &Source) -> Result<Member> {
    let unreadable = |cause| source::unreadable(Path::new(&source.path), cause);
    let scope = if source.is_outside { PathScope::OutsideProject } else { PathScope::InProject };
    Ok(Member {
        path: source.path.clone(),
        path_scope: Some(scope),
        size_bytes: source.size_bytes,
        sha256: files::sha256_file(&source.real).map_err(unreadable)?,
        storage_mode: None,
        stored_path: None,
        sensitive_pattern: source.sensitive_pattern.clone(),
    })
}

/// Stores a copy, reads it back against the source's digest, and returns its path.
fn copy(tx: &Transaction, id: Id, number: u32, source: &Source, sha256: &str) -> Result<String> {
    let name = source.path.rsplit('/').next().unwrap_or_default();
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(LONGEST_COPY_NAME))..];
    let stored = format!("{COPIES_FOLDER}/{}/{number:02}-{name}", id.file_stem());
    let copied = tx.artifact_with(&stored, |copy| {
        let original = File::open(&source.real)?;
        if source.sensitive_pattern.is_some() {
            copy.set_permissions(original.metadata()?.permissions())?;
        }
        io::copy(&mut original.take(source.size_bytes + 1), copy)
    })?;
    let path = tx.project().root.join(&stored);
    if copied == source.size_bytes && files::sha256_file(&path).reading(&path)? == sha256 {
        return Ok(stored);
    }
    let code = "evidence_copy_hash_mismatch";
    Err(source::refusal(code, Path::new(&source.path), "changed while it was being copied")
        .hint("wait until it is fully written, then run the command again"))
}

impl Report for Added {
    fn render(&self, page: &mut Page) {
        let Recorded { id, summary, contents, .. } = &self.evidence;
        let task = contents.linked_task_id.map(|task| format!(" for {task}")).unwrap_or_default();
        page.line(format_args!("Recorded {id}{task}: {summary}"));
        super::show::render_members(page, &contents.members);
        for warning in &self.warnings {
            page.line(format_args!("Warning: {warning}"));
        }
    }
}
