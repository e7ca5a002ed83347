//! `code-context-summary/v0`: the only form in which a receipt reaches a pack.

use std::collections::BTreeMap;

use super::{Selection, freshness, refresh};
use crate::secrets;
use crate::wit::receipts::{
    Candidate, CandidateRole, IndexRun, ListedCandidate, ListedIndexRun, OmissionCount, Receipt,
    ReceiptAge, ReceiptRef, RefreshReplay, StoredReceipt, Summary, SummaryStatus, Target,
};

pub const LISTED_CANDIDATES: usize = 10;
const RANKED_ALWAYS_LISTED: usize = 5;
const MOST_LISTED: usize = 30;
const OLD_AFTER_SECONDS: i64 = 3600;

/// The summary of whatever was selected, with its relevance to `target`.
pub fn for_pack(selection: &Selection, target: &Target, now: i64) -> Summary {
    let without_receipt = |status, stored, message: &str| {
        let replay = refresh::from_nothing(target);
        Summary {
            message: Some(message.into()),
            next_actions: Some(replay.commands.clone()),
            ..empty(status, stored, replay, now)
        }
    };
    let summary = match selection {
        Selection::Bound(chosen) | Selection::Latest(chosen) => {
            of_receipt(chosen.stored, chosen.receipt, Some(target), now)
        }
        Selection::Damaged { stored, fault, .. } => Summary {
            fault: Some(fault.code),
            ..without_receipt(SummaryStatus::ReceiptUnavailable, Some(stored), &fault.message)
        },
        Selection::Nothing => {
            without_receipt(SummaryStatus::MissingReceipt, None, "No receipt has been recorded.")
        }
    };
    Summary { relevance: Some(selection.relevance(target)), ..summary }
}

pub fn of_receipt(
    stored: &StoredReceipt,
    receipt: &Receipt,
    target: Option<&Target>,
    now: i64,
) -> Summary {
    let changes = freshness::changes(stored, receipt);
    let mut warnings = receipt.staleness_warnings.clone();
    if let Some(warning) = freshness::warning(&changes) {
        warnings.insert(0, warning);
    }
    let replay = refresh::replay(receipt, target, !warnings.is_empty());
    let candidates = &receipt.included_candidate_context;
    let index_run = receipt.index_run.as_ref();
    Summary {
        diff_source: receipt.diff_source.clone(),
        base_ref: receipt.base_ref.clone(),
        ranked_from: receipt.ranked_from,
        index_run: index_run.map(listed_index_run),
        changed_file_count: receipt.changed_files.len() as u32,
        excluded_changed_file_count: receipt.excluded_changed_files.len() as u32,
        included_total: candidates.len() as u32,
        included_candidate_context_top: top(candidates),
        omissions: omissions(receipt),
        sensitive_omitted_count: receipt.sensitive_omitted_count,
        sensitive_include_override_used: index_run
            .is_some_and(|run| run.sensitive_include_override_used == Some(true)),
        staleness_warnings: warnings,
        changed_since_receipt: changes,
        untracked_omission_warning: untracked_warning(&receipt.diff_source),
        untracked_included_count: receipt.untracked_included_count,
        verification_suggestions: receipt.verification_suggestions.clone(),
        tests_status: receipt.tests_status,
        ..empty(SummaryStatus::FromReceipt, Some(stored), replay, now)
    }
}

/// A summary that says where a receipt is and how old, and nothing of what it holds.
fn empty(
    status: SummaryStatus,
    stored: Option<&StoredReceipt>,
    refresh_replay: RefreshReplay,
    now: i64,
) -> Summary {
    let nowhere = ReceiptRef { evidence_id: None, receipt_path: None, created_at: None };
    let receipt_ref = stored.map_or(nowhere, |stored| stored.receipt_ref.clone());
    let created = stored.and_then(|stored| stored.created);
    let age_seconds = created.map(|created| now.saturating_sub(created).max(0));
    Summary {
        contract_version: "code-context-summary/v0".into(),
        status,
        relevance: None,
        receipt_age: ReceiptAge { created_at: receipt_ref.created_at.clone(), age_seconds },
        receipt_ref,
        age_warning: age_warning(age_seconds),
        diff_source: "unknown".into(),
        base_ref: None,
        ranked_from: None,
        index_run: None,
        changed_file_count: 0,
        excluded_changed_file_count: 0,
        included_total: 0,
        included_candidate_context_top: Vec::new(),
        omissions: Vec::new(),
        sensitive_omitted_count: 0,
        sensitive_include_override_used: false,
        staleness_warnings: Vec::new(),
        changed_since_receipt: Vec::new(),
        untracked_omission_warning: None,
        untracked_included_count: None,
        verification_suggestions: Vec::new(),
        tests_status: None,
        refresh_replay,
        message: None,
        fault: None,
        next_actions: None,
    }
}

fn untracked_warning(diff_source: &str) -> Option<String> {
    let is_from_git = diff_source.contains("-vs-");
    if !is_from_git || diff_source.ends_with("+untracked") {
        return None;
    }
    Some("The diff leaves out untracked files; `--include-untracked` adds them.".into())
}

fn listed_index_run(run: &IndexRun) -> ListedIndexRun {
    ListedIndexRun {
        id: run.id.clone(),
        created_at: run.created_at.clone(),
        sensitive_include_override_used: run.sensitive_include_override_used,
    }
}

fn age_warning(age_seconds: Option<i64>) -> Option<String> {
    let Some(seconds) = age_seconds else { return Some("The receipt's age is unknown.".into()) };
    if seconds <= OLD_AFTER_SECONDS {
        return None;
    }
    let age = match seconds / 3600 {
        0..2 => format!("{} minutes", seconds / 60),
        hours @ 2..48 => format!("{hours} hours"),
        hours => format!("{} days", hours / 24),
    };
    Some(format!("The receipt is {age} old."))
}

/// The first few. A large change does not crowd out the best ranked files, and one that was not read
/// is always among them, since no excerpt will show it.
fn top(candidates: &[Candidate]) -> Vec<ListedCandidate> {
    let mut top = Vec::new();
    let mut ranked_count = 0;
    for (place, candidate) in candidates.iter().enumerate() {
        let is_ranked = candidate.role == CandidateRole::LikelyImpacted;
        ranked_count += usize::from(is_ranked);
        let is_kept =
            is_ranked && (ranked_count <= RANKED_ALWAYS_LISTED || candidate.sha256.is_none());
        if place < LISTED_CANDIDATES || (is_kept && top.len() < MOST_LISTED) {
            top.push(listed(candidate));
        }
    }
    top
}

fn listed(candidate: &Candidate) -> ListedCandidate {
    ListedCandidate {
        path: candidate.path.clone(),
        role: candidate.role,
        // A reason may name a word that two files share, and that word may be a key.
        reason: secrets::mask(&candidate.reason),
        selection: "included as candidate context".into(),
        confidence: candidate.confidence,
        language: candidate.language.clone(),
        snapshot_consistency: candidate.snapshot_consistency,
        snapshot_consistency_reason: candidate.snapshot_consistency_reason.clone(),
    }
}

fn omissions(receipt: &Receipt) -> Vec<OmissionCount> {
    let mut counts = BTreeMap::new();
    for omission in &receipt.omitted {
        *counts.entry(&omission.reason).or_insert(0) += 1;
    }
    counts
        .into_iter()
        .map(|(reason, count)| OmissionCount { reason: reason.clone(), count })
        .collect()
}
