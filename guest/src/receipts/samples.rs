//! Receipts for tests.

use crate::wit::receipts::{
    Artifact, Candidate, CandidateRole, LineRange, Link, ObservedFile, Receipt, ReceiptRef,
    StoredReceipt, Target, TargetBinding, TargetType,
};

pub const CREATED: i64 = 1_000_000;

pub fn task() -> Target {
    Target { type_: TargetType::Task, id: "T-0001".into() }
}

/// An intact receipt with no files, bound to the task `bound_to` if one is given.
pub fn stored(id: &str, bound_to: Option<&str>) -> StoredReceipt {
    let receipt = Receipt {
        contract_version: None,
        created_at: None,
        receipt_path: None,
        root_path: None,
        source_command: None,
        evidence_id: id.into(),
        diff_source: "worktree-vs-HEAD".into(),
        base_ref: None,
        diff_provenance: None,
        ranked_from: None,
        target_binding: bound_to.map(|task| TargetBinding {
            target_type: TargetType::Task,
            target_id: task.into(),
            binding_strength: None,
            source: None,
        }),
        index_run: None,
        changed_files: Vec::new(),
        excluded_changed_files: Vec::new(),
        included_candidate_context: Vec::new(),
        omitted: Vec::new(),
        sensitive_omitted_count: 0,
        untracked_included_count: None,
        staleness_warnings: Vec::new(),
        verification_suggestions: Vec::new(),
        tests_status: None,
    };
    StoredReceipt {
        receipt_ref: ReceiptRef {
            evidence_id: Some(id.into()),
            receipt_path: Some(format!("{id}.json")),
            created_at: None,
        },
        created: Some(CREATED),
        links: Some(bound_to.into_iter().map(link).collect()),
        recorded_sha256: Some("digest".into()),
        sha256: Some("digest".into()),
        artifact: Artifact::Parsed(receipt),
        files: Vec::new(),
    }
}

pub fn link(task: &str) -> Link {
    Link { target_type: Some(TargetType::Task), target_id: task.into() }
}

impl StoredReceipt {
    pub fn receipt(&mut self) -> &mut Receipt {
        let Artifact::Parsed(receipt) = &mut self.artifact else { panic!("no receipt") };
        receipt
    }

    /// Adds a ranked file that has not changed since.
    pub fn offer(&mut self, path: &str, ranges: &[(u32, u32)]) -> &mut Candidate {
        self.files.push(ObservedFile { path: path.into(), sha256: Some("then".into()) });
        let candidates = &mut self.receipt().included_candidate_context;
        candidates.push(Candidate {
            passages: None,
            is_pinned: None,
            path: path.into(),
            role: CandidateRole::LikelyImpacted,
            reason: "it matches".into(),
            confidence: None,
            language: None,
            sha256: Some("then".into()),
            snapshot_consistency: None,
            snapshot_consistency_reason: None,
            is_test: None,
            ranges: Some(ranges.iter().map(|&(start, end)| LineRange { start, end }).collect()),
        });
        candidates.last_mut().unwrap()
    }
}
