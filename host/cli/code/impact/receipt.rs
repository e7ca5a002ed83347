//! The `impact/v0` result and the `context-receipt/v0` artifact, and recording them.
//! A receipt holds paths, digests and line numbers, never a file's content.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use pcl_base::json;
use pcl_code::diff::{FileChange, Provenance};
use pcl_code::index::Entry;
use pcl_code::language::Language;
use pcl_component::wit::impact::{LineRange, TestsStatus};
use pcl_store::{EventType, EvidenceType, Id, Kind, NewEvidence, Role, Transaction};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::Analysis;
use super::facts::MOST_CHANGES;
use super::unread::why_set_aside;
use crate::code::index::IndexRun;

const RECEIPT_CONTRACT: &str = "context-receipt/v0";
const IMPACT_CONTRACT: &str = "impact/v0";
const MOST_RANGES: usize = 40;
/// Up to this many files set aside for one reason are named in it. More are only counted.
const MOST_NAMED: usize = 3;

#[derive(Serialize, JsonSchema)]
pub struct ImpactResult {
    pub contract_version: &'static str,
    #[serde(flatten)]
    pub shared: Shared,
    pub likely_impacted: Vec<Impacted>,
    /// Commands that run the related tests.
    pub verification_suggestions: Vec<String>,
    /// Present when nothing changed, and so nothing was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub empty_diff_guidance: Option<Guidance>,
}

#[derive(Serialize, JsonSchema)]
pub struct Receipt<'a> {
    contract_version: &'static str,
    #[serde(flatten)]
    shared: &'a Shared,
    created_at: String,
    root_path: String,
    source_command: &'a str,
    included_candidate_context: Vec<Candidate>,
    verification_suggestions: Vec<Suggestion<'a>>,
}

/// What the result and the receipt both say.
#[derive(Serialize, JsonSchema)]
pub struct Shared {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_id: Option<Id>,
    pub receipt_path: Option<String>,
    pub ranked_from: RankedFrom,
    pub diff_source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_ref: Option<String>,
    pub diff_provenance: Provenance,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untracked_included_count: Option<usize>,
    pub index_run: IndexRun,
    pub changed_files: Vec<Changed>,
    pub excluded_changed_files: Vec<Excluded>,
    pub omitted: Vec<Omitted>,
    pub sensitive_omitted_count: usize,
    /// Always empty: the index is refreshed first.
    pub staleness_warnings: Vec<String>,
    pub tests_status: TestsStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_binding: Option<Binding>,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RankedFrom {
    Diff,
    Task,
    TaskAndDiff,
}

/// The caller's claim that a receipt belongs to a task or job. It is not a proof of relevance.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Binding {
    pub target_type: &'static str,
    pub target_id: Id,
    pub binding_strength: &'static str,
    /// `impact_flag` or `handoff`.
    pub source: &'static str,
}

#[derive(Serialize, JsonSchema)]
pub struct Changed {
    pub path: String,
    pub status: char,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_path: Option<String>,
    pub indexed: bool,
    pub language: Option<&'static str>,
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untracked: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Excluded {
    pub path: String,
    pub status: char,
    pub reason: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Omitted {
    pub omitted_type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub reason: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Impacted {
    pub path: String,
    pub language: &'static str,
    /// The file's share of the ranking's belief; all files together have 1.
    pub confidence: f64,
    pub reason: String,
    /// The changed file that points here most; null when that is the task's text.
    pub source_path: Option<String>,
    pub ranges: Vec<LineRange>,
    pub is_test: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Guidance {
    pub message: String,
    pub next_steps: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Candidate {
    path: String,
    role: &'static str,
    language: &'static str,
    confidence: f64,
    reason: String,
    sha256: Option<String>,
    ranges: Vec<LineRange>,
    is_test: bool,
    snapshot_consistency: &'static str,
    snapshot_consistency_reason: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct Suggestion<'a> {
    id: String,
    command: &'a str,
    reason: &'a str,
}

impl Binding {
    pub fn new(target: Id, source: &'static str) -> Self {
        Self {
            target_type: target.kind.entity(),
            target_id: target,
            binding_strength: "caller_asserted",
            source,
        }
    }
}

impl Analysis {
    /// Writes the receipt with its evidence row, its link and its event.
    pub fn record(
        &self,
        tx: &Transaction,
        binding: Option<Binding>,
        command: &str,
    ) -> Result<ImpactResult> {
        let id = tx.next_id(Kind::Evidence)?;
        let path =
            format!(".project-loop/evidence/context-receipts/{}-impact-v0.json", id.file_stem());
        let mut result = self.result();
        let shared = &mut result.shared;
        (shared.evidence_id, shared.receipt_path, shared.target_binding) =
            (Some(id), Some(path.clone()), binding);

        let suggestions = (1..).zip(&self.explained.test_runs).map(|(number, run)| Suggestion {
            id: format!("{id}/VS-{number:02}"),
            command: &run.command,
            reason: &run.reason,
        });
        let shared = &result.shared;
        let receipt = Receipt {
            contract_version: RECEIPT_CONTRACT,
            shared,
            created_at: tx.time(),
            root_path: tx.project().tree.to_string_lossy().into(),
            source_command: command,
            included_candidate_context: self.candidates(&result),
            verification_suggestions: suggestions.collect(),
        };
        let mut payload = json!({
            "contract_version": RECEIPT_CONTRACT,
            "impact_contract_version": IMPACT_CONTRACT,
            "receipt_path": path,
            "diff_source": shared.diff_source,
            "index_run_id": shared.index_run.id,
            "changed_file_count": shared.changed_files.len(),
            "excluded_changed_file_count": shared.excluded_changed_files.len(),
            "included_candidate_context_count": receipt.included_candidate_context.len(),
            "omitted_count": shared.omitted.len(),
        });
        if let Some(binding) = &shared.target_binding {
            payload["target_binding"] = json!(binding);
        }
        let row = NewEvidence {
            id,
            evidence_type: EvidenceType::ContextReceipt,
            path: &path,
            command: Some(command),
            summary: "Ranked code context.",
        };
        let document = json::document(&receipt)?;
        tx.record_artifact(&row, &document, EventType::ContextReceiptRecorded, payload)?;
        if let Some(binding) = &shared.target_binding {
            tx.link_evidence(id, binding.target_id, Role::CodeContext)?;
        }
        Ok(result)
    }

    /// The result before anything is recorded.
    pub(super) fn result(&self) -> ImpactResult {
        let ranked_from = match (self.has_task, self.changed().is_empty()) {
            (false, _) => RankedFrom::Diff,
            (true, true) => RankedFrom::Task,
            (true, false) => RankedFrom::TaskAndDiff,
        };
        let diff = self.diff.as_ref().filter(|_| !matches!(ranked_from, RankedFrom::Task));
        let from_task = || Provenance {
            source: "task-text",
            attestation: "local-state",
            ..Provenance::default()
        };
        let changed_files: Vec<_> = self.changed().iter().map(|file| self.describe(file)).collect();
        let excluded = self.excluded.iter().map(|(file, reason)| Excluded {
            path: file.path.to_string(),
            status: file.status,
            reason: reason.clone(),
        });
        let impacted = self.leads.iter().zip(&self.explained.leads).map(|(lead, why)| Impacted {
            path: lead.path.clone(),
            language: Language::of(lead.path.as_bytes()).name,
            confidence: lead.confidence,
            reason: match self.why_unread(lead.path.as_bytes()) {
                // A name that is not UTF-8 was read, though it is not found by its shown form.
                Some(cause) if !lead.path.contains('\u{FFFD}') => {
                    format!("{}; not read: {cause}", why.reason)
                }
                _ => why.reason.clone(),
            },
            source_path: lead.source_path.clone(),
            ranges: why.ranges.clone(),
            is_test: why.is_test,
        });
        ImpactResult {
            contract_version: IMPACT_CONTRACT,
            shared: Shared {
                evidence_id: None,
                receipt_path: None,
                ranked_from,
                diff_source: diff.map_or("task-text".into(), |diff| diff.source.clone()),
                base_ref: diff.and_then(|diff| diff.base_ref.clone()),
                diff_provenance: diff.map_or_else(from_task, |diff| diff.provenance.clone()),
                untracked_included_count: diff
                    .and_then(|diff| Some(diff.provenance.untracked.as_ref()?.untracked_count)),
                index_run: self.index_run.clone(),
                omitted: self.omitted(&changed_files),
                changed_files,
                excluded_changed_files: excluded.collect(),
                sensitive_omitted_count: self.index.sensitive_count(),
                staleness_warnings: vec![],
                tests_status: self.explained.tests_status,
                target_binding: None,
            },
            likely_impacted: impacted.collect(),
            verification_suggestions: self
                .explained
                .test_runs
                .iter()
                .map(|run| run.command.clone())
                .collect(),
            empty_diff_guidance: None,
        }
    }

    fn describe(&self, file: &FileChange) -> Changed {
        let entry = self.index.entry(&file.path);
        let reason = if file.status == 'D' {
            "deleted".into()
        } else if entry.is_none() {
            "not a file in the work tree".into()
        } else if let Some(reason) = entry.and_then(Entry::skip_reason) {
            format!("not indexed: {reason}")
        } else if let Some(&reason) = self.set_aside.get(&file.path) {
            format!("not read: {}", why_set_aside(reason))
        } else if let Some(old) = &file.old_path {
            format!("renamed from {old}")
        } else if file.status == 'A' {
            "added".into()
        } else {
            "changed".into()
        };
        let indexed = entry.is_some_and(|entry| entry.text().is_some());
        Changed {
            path: file.path.to_string(),
            status: file.status,
            old_path: file.old_path.as_ref().map(ToString::to_string),
            indexed,
            language: indexed.then(|| Language::of(&file.path).name),
            reason,
            untracked: file.is_untracked.then_some(true),
        }
    }

    /// Whatever the ranking could not take into account. A pack shows each reason with its count.
    fn omitted(&self, changed_files: &[Changed]) -> Vec<Omitted> {
        let mut omitted = Vec::new();
        for &place in self.main_changes.iter().chain(&self.lesser_changes) {
            let file = &changed_files[place];
            if !file.indexed && file.status != 'D' {
                let (path, reason) = (Some(file.path.clone()), file.reason.clone());
                omitted.push(Omitted { omitted_type: "changed_file", path, reason });
            }
        }
        let count_of = |reason| {
            self.set_aside.values().filter(|it| **it == reason).take(MOST_NAMED + 1).count()
        };
        let mut counts = BTreeMap::new();
        for (path, &cause) in &self.set_aside {
            let words = why_set_aside(cause);
            let is_one_of_few =
                *counts.entry(words).or_insert_with(|| count_of(cause)) <= MOST_NAMED;
            let reason = if is_one_of_few { format!("{words}, {path}") } else { words.into() };
            omitted.push(Omitted {
                omitted_type: "set_aside",
                path: Some(path.to_string()),
                reason,
            });
        }
        if !self.lesser_changes.is_empty() {
            let total = self.main_changes.len() + self.lesser_changes.len();
            let reason = format!("ranked from the {MOST_CHANGES} most changed of {total} files");
            omitted.push(Omitted { omitted_type: "ranking_sources", path: None, reason });
        }
        if self.diff.as_ref().is_some_and(|diff| diff.lacks_contents) {
            let reason =
                "the lines of committed changes, as this clone lacks the base's contents".into();
            omitted.push(Omitted { omitted_type: "changed_lines", path: None, reason });
        }
        omitted
    }

    /// The main changed files, the ranked files, and then the rest of a large change.
    fn candidates(&self, result: &ImpactResult) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        let changes = self.main_changes.iter().chain(&self.lesser_changes);
        for (&place, &is_test) in changes.zip(&self.explained.changed_is_test) {
            let (file, described) = (&self.changed()[place], &result.shared.changed_files[place]);
            let ranges = file.ranges.iter().take(MOST_RANGES);
            candidates.push(Candidate {
                ranges: ranges.map(|&(start, end)| LineRange { start, end }).collect(),
                is_test,
                ..self.candidate(&described.path, "changed_file", &described.reason)
            });
        }
        let lesser = candidates.split_off(self.main_changes.len());
        for file in &result.likely_impacted {
            candidates.push(Candidate {
                confidence: file.confidence,
                ranges: file.ranges.clone(),
                is_test: file.is_test,
                ..self.candidate(&file.path, "likely_impacted", &file.reason)
            });
        }
        candidates.extend(lesser);
        candidates
    }

    /// A file without a digest is never quoted. That includes one whose name is not UTF-8, since it
    /// is not found by its shown form.
    fn candidate(&self, path: &str, role: &'static str, reason: &str) -> Candidate {
        let text = self.index.text(path.as_bytes());
        let text = text.filter(|_| self.why_unread(path.as_bytes()).is_none());
        let (snapshot_consistency, snapshot_consistency_reason) = match text {
            Some(_) => ("fresh", "hashed with this receipt"),
            None => ("not_hashed", "not in the index"),
        };
        Candidate {
            path: path.into(),
            role,
            language: Language::of(path.as_bytes()).name,
            confidence: 1.0,
            reason: reason.into(),
            sha256: text.map(|text| hex::encode(text.sha256)),
            ranges: Vec::new(),
            is_test: false,
            snapshot_consistency,
            snapshot_consistency_reason,
        }
    }
}
