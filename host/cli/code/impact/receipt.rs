//! Fills in a `context-receipt/v0` artifact, which `wit/receipts.wit` declares, and records it.

use pcl_base::error::Result;
use pcl_base::json;
use pcl_code::language::Language;
use pcl_component::wit::receipts::{
    BindingSource, BindingStrength, Candidate, CandidateRole, LineRange, Receipt,
    SnapshotConsistency, Suggestion, TargetBinding,
};
use pcl_store::{EventType, EvidenceType, Id, Kind, NewEvidence, Role, Transaction};
use serde_json::json;

use super::{Analysis, ImpactResult};
use crate::context::{RECEIPT_CONTRACT, target_type};

const MOST_RANGES: usize = 40;

/// The caller's claim that a receipt belongs to a task or job. It is not a proof of relevance.
#[derive(Clone, Copy)]
pub struct Binding {
    pub target: Id,
    pub source: BindingSource,
}

impl From<Binding> for TargetBinding {
    fn from(binding: Binding) -> Self {
        Self {
            target_type: target_type(binding.target.kind),
            target_id: binding.target.to_string(),
            binding_strength: Some(BindingStrength::CallerAsserted),
            source: Some(binding.source),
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
        let result = ImpactResult {
            evidence_id: Some(id),
            receipt_path: Some(path.clone()),
            target_binding: binding.map(TargetBinding::from),
            ..self.result()
        };
        let receipt = self.receipt(tx, id, command, &result);

        let mut payload = json!({
            "contract_version": RECEIPT_CONTRACT,
            "impact_contract_version": result.contract_version,
            "receipt_path": path,
            "diff_source": result.diff_source,
            "index_run_id": result.index_run.id,
            "changed_file_count": result.changed_files.len(),
            "excluded_changed_file_count": result.excluded_changed_files.len(),
            "included_candidate_context_count": receipt.included_candidate_context.len(),
            "omitted_count": result.omitted.len(),
        });
        if let Some(binding) = &result.target_binding {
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
        if let Some(binding) = binding {
            tx.link_evidence(id, binding.target, Role::CodeContext)?;
        }
        Ok(result)
    }

    fn receipt(&self, tx: &Transaction, id: Id, command: &str, result: &ImpactResult) -> Receipt {
        let mut suggestions = Vec::new();
        for (number, run) in (1..).zip(&self.explained.test_runs) {
            suggestions.push(Suggestion {
                id: Some(format!("{id}/VS-{number:02}")),
                command: run.command.clone(),
                reason: Some(run.reason.clone()),
            });
        }
        Receipt {
            contract_version: Some(RECEIPT_CONTRACT.into()),
            created_at: Some(tx.time()),
            receipt_path: result.receipt_path.clone(),
            root_path: Some(tx.project().tree.to_string_lossy().into()),
            source_command: Some(command.into()),
            evidence_id: id.to_string(),
            diff_source: result.diff_source.clone(),
            base_ref: result.base_ref.clone(),
            diff_provenance: Some(result.diff_provenance.clone()),
            ranked_from: Some(result.ranked_from),
            target_binding: result.target_binding.clone(),
            index_run: Some(result.index_run.clone()),
            changed_files: result.changed_files.clone(),
            excluded_changed_files: result.excluded_changed_files.clone(),
            included_candidate_context: self.candidates(result),
            omitted: result.omitted.clone(),
            sensitive_omitted_count: result.sensitive_omitted_count,
            untracked_included_count: result.untracked_included_count,
            staleness_warnings: result.staleness_warnings.clone(),
            verification_suggestions: suggestions,
            tests_status: Some(result.tests_status),
        }
    }

    /// The files that a receipt would list.
    pub fn unrecorded_candidates(&self) -> Vec<Candidate> {
        self.candidates(&self.result())
    }

    /// The main changed files, the ranked files, and then the rest of a large change.
    fn candidates(&self, result: &ImpactResult) -> Vec<Candidate> {
        let mut candidates = Vec::new();
        let changes = self.main_changes.iter().chain(&self.lesser_changes);
        for (&place, &is_test) in changes.zip(&self.explained.changed_is_test) {
            let described = &result.changed_files[place];
            let ranges = self.changed()[place].ranges.iter().take(MOST_RANGES);
            let file = self.index.position(described.path.as_bytes());
            let located = self.changed_passages.iter().find(|(it, _)| Some(*it) == file);
            candidates.push(Candidate {
                passages: located.map(|(_, passages)| passages.clone()),
                reason: described.reason.clone().unwrap_or_default(),
                confidence: Some(1.0),
                ranges: Some(ranges.map(|&(start, end)| LineRange { start, end }).collect()),
                is_test: Some(is_test),
                ..self.candidate(&described.path, CandidateRole::ChangedFile)
            });
        }
        let lesser = candidates.split_off(self.main_changes.len());
        for (file, lead) in result.likely_impacted.iter().zip(&self.leads) {
            candidates.push(Candidate {
                passages: lead.passages.clone(),
                reason: file.reason.clone(),
                confidence: Some(file.confidence),
                ranges: Some(file.ranges.clone()),
                is_test: Some(file.is_test),
                ..self.candidate(&file.path, CandidateRole::LikelyImpacted)
            });
        }
        candidates.extend(lesser);
        candidates
    }

    /// What the index says of a file. One without a digest is never quoted. That includes one whose
    /// name is not UTF-8, since it is not found by its shown form.
    fn candidate(&self, path: &str, role: CandidateRole) -> Candidate {
        let text = self.index.text(path.as_bytes());
        let may_be_quoted = text.is_some() && self.why_unread(path.as_bytes()).is_none();
        let text = if may_be_quoted { text } else { None };
        let position = self.index.position(path.as_bytes());
        let is_pinned = position.is_some_and(|file| self.pinned.contains(&file));
        let (consistency, consistency_reason) = match text {
            Some(_) => (SnapshotConsistency::Fresh, "hashed with this receipt"),
            None => (SnapshotConsistency::NotHashed, "not in the index"),
        };
        Candidate {
            path: path.into(),
            role,
            language: Some(Language::of(path.as_bytes()).name.into()),
            sha256: text.map(|text| hex::encode(text.sha256)),
            snapshot_consistency: Some(consistency),
            snapshot_consistency_reason: Some(consistency_reason.into()),
            reason: String::new(),
            confidence: None,
            ranges: None,
            is_test: None,
            passages: None,
            is_pinned: is_pinned.then_some(true),
        }
    }
}
