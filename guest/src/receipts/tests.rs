use super::samples::{CREATED, link, stored, task};
use super::*;
use crate::Component;
use crate::wit::receipts::{
    Artifact, Change, Fidelity, Omission, RankedFrom, Scope, SnapshotConsistency, SummaryStatus,
};

fn summary_of(stored: &[StoredReceipt], age: i64) -> Summary {
    for_pack(&select(&task(), stored, false).unwrap(), &task(), CREATED + age)
}

fn selected(stored: &[StoredReceipt]) -> (Option<String>, Scope) {
    let summary = summary_of(stored, 0);
    (summary.receipt_ref.evidence_id, summary.relevance.unwrap().scope)
}

fn selection(stored: &[StoredReceipt], require_bound: bool) -> SelectionRequest {
    SelectionRequest { target: task(), stored: stored.to_vec(), require_bound }
}

fn own() -> StoredReceipt {
    stored("E-0001", Some("T-0001"))
}

#[test]
fn a_bound_receipt_beats_newer_ones_and_ids_compare_as_numbers() {
    let (old, new) = (stored("E-9999", Some("T-0001")), stored("E-10000", Some("T-0001")));
    let unbound = stored("E-10001", None);
    let expected = (Some("E-10000".into()), Scope::TargetBound);
    assert_eq!(selected(&[new.clone(), old.clone(), unbound.clone()]), expected);
    assert_eq!(selected(&[unbound, old, new]), expected);
    let fallback = selected(&[stored("E-10000", None), stored("E-9999", None)]);
    assert_eq!(fallback, (Some("E-10000".into()), Scope::UnscopedLatest));
}

#[test]
fn a_stand_in_names_its_own_target_and_may_not_be_quoted() {
    let other = [stored("E-0001", Some("T-0002"))];
    let relevance = summary_of(&other, 0).relevance.unwrap();
    assert_eq!(relevance.bound_to, Some(link("T-0002")));
    assert!(relevance.warning.unwrap().contains("made for T-0002"));
    let choice = |stored: &[StoredReceipt]| Component::select(selection(stored, false)).unwrap();
    assert_eq!(choice(&other), Some(Choice { index: 0, quotable: false }));
    assert_eq!(choice(&[stored("E-0002", None), own()]), Some(Choice { index: 1, quotable: true }));
    assert_eq!(summary_of(&[own()], 0).relevance.unwrap().warning, None);
}

#[test]
fn a_required_receipt_has_no_stand_in() {
    for stored in [vec![], vec![stored("E-0001", None)], vec![stored("E-0001", Some("T-0002"))]] {
        assert_eq!(Component::select(selection(&stored, true)).unwrap_err().fault, None);
    }
    assert!(Component::select(selection(&[own()], true)).is_ok());
}

#[test]
fn a_damaged_receipt_is_never_bound_and_nothing_takes_its_place() {
    use FaultCode::*;
    type Damage = fn(&mut StoredReceipt);
    let damages: [(Damage, FaultCode); 9] = [
        (|it| it.artifact = Artifact::Missing, ReceiptMissing),
        (|it| it.artifact = Artifact::Unreadable("denied".into()), ReceiptUnreadable),
        (|it| it.artifact = Artifact::Malformed("EOF".into()), ReceiptMalformed),
        (|it| it.artifact = Artifact::OtherContract("x/v1".into()), ReceiptContractUnsupported),
        (|it| it.sha256 = Some("other".into()), ReceiptHashMismatch),
        (|it| it.receipt().evidence_id = "E-0007".into(), ReceiptEvidenceIdMismatch),
        (|it| it.receipt().target_binding = None, ReceiptBindingMismatch),
        (
            |it| it.receipt().target_binding.as_mut().unwrap().target_id.push('0'),
            ReceiptBindingMismatch,
        ),
        (
            |it| it.receipt().target_binding.as_mut().unwrap().target_type = TargetType::AgentJob,
            ReceiptBindingMismatch,
        ),
    ];
    for (damage, code) in damages {
        let mut all = [
            stored("E-0001", Some("T-0001")),
            stored("E-0002", Some("T-0001")),
            stored("E-0003", None),
        ];
        damage(&mut all[1]);
        let summary = summary_of(&all, 0);
        assert_eq!(
            (summary.status, summary.fault),
            (SummaryStatus::ReceiptUnavailable, Some(code))
        );
        assert!(summary.message.is_some() && summary.next_actions.is_some());
        assert_eq!(selected(&all), (Some("E-0002".into()), Scope::MissingReceipt));
        let refusal = Component::select(selection(&all, true)).unwrap_err();
        assert_eq!(refusal.fault.unwrap().code, code);

        let faults = Component::verify(VerificationRequest { stored: all.to_vec() });
        assert_eq!(Vec::from_iter(faults.iter().map(|fault| fault.code)), [code]);
        let checked = Component::check(CheckRequest { selection: selection(&all, false) }).unwrap();
        let status = if code == ReceiptBindingMismatch {
            BoundStatus::Mismatched
        } else {
            BoundStatus::Unavailable
        };
        assert_eq!(checked.target_bound_code_context.status, status);
    }
}

#[test]
fn a_mismatch_reports_the_target_that_the_receipt_claims() {
    let receipt = StoredReceipt { links: Some(vec![link("T-0002")]), ..own() };
    let fault = trust::verify(&receipt).unwrap_err();
    assert_eq!(fault.claimed_target_binding.unwrap().target_id, "T-0001");
    assert!(fault.message.ends_with("names T-0001 but is linked to T-0002."));
}

#[test]
fn a_receipt_without_a_recorded_digest_still_works() {
    let receipt = StoredReceipt { recorded_sha256: None, ..own() };
    assert_eq!(selected(&[receipt]).1, Scope::TargetBound);
}

#[test]
fn links_and_binding_must_agree_both_ways() {
    let is_sound = |links| trust::verify(&StoredReceipt { links, ..own() }).is_ok();
    assert!(is_sound(None) && is_sound(Some(vec![link("T-0001")])));
    assert!(!is_sound(Some(vec![])));
    let stray = Some(vec![link("T-0001"), link("T-0002")]);
    assert!(!is_sound(stray.clone()));
    assert_eq!(selected(&[StoredReceipt { links: stray, ..own() }]).1, Scope::TargetBound);
}

#[test]
fn age_warns_only_after_an_hour() {
    let warning = |age| summary_of(&[own()], age).age_warning;
    assert_eq!(warning(3600), None);
    assert_eq!(warning(3601).unwrap(), "The receipt is 60 minutes old.");
    assert_eq!(warning(7200).unwrap(), "The receipt is 2 hours old.");
    assert_eq!(warning(48 * 3600).unwrap(), "The receipt is 2 days old.");
    assert_eq!(summary_of(&[own()], -5).receipt_age.age_seconds, Some(0));
}

#[test]
fn files_are_compared_only_with_a_digest_that_was_current() {
    use SnapshotConsistency::*;
    let change = |consistency: Option<SnapshotConsistency>, now: Option<&str>| {
        let mut receipt = own();
        receipt.offer("a.py", &[]).snapshot_consistency = consistency;
        receipt.files[0].sha256 = now.map(String::from);
        summary_of(&[receipt], 0).changed_since_receipt.first().map(|file| file.change)
    };
    assert_eq!(change(None, Some("then")), None);
    assert_eq!(change(Some(Fresh), Some("now")), Some(Change::Modified));
    assert_eq!(change(None, None), Some(Change::Missing));
    assert_eq!(change(Some(ModifiedSinceIndex), Some("now")), None);
    assert_eq!(change(Some(ModifiedSinceIndex), Some("then")), Some(Change::Modified));
    assert_eq!(change(Some(MissingFromWorktree), None), None);
}

#[test]
fn a_summary_lists_ten_files_counts_omissions_and_names_five_changes() {
    let mut receipt = own();
    for number in 0..12 {
        receipt.offer(&format!("f{number}"), &[]);
    }
    for file in &mut receipt.files[..7] {
        file.sha256 = None;
    }
    for reason in ["b", "a", "b"] {
        let omission = Omission { omitted_type: None, path: None, reason: reason.into() };
        receipt.receipt().omitted.push(omission);
    }
    let summary = summary_of(&[receipt], 0);
    assert_eq!((summary.included_total, summary.included_candidate_context_top.len()), (12, 10));
    let omissions = summary.omissions.iter().map(|it| (it.reason.as_str(), it.count));
    assert_eq!(Vec::from_iter(omissions), [("a", 1), ("b", 2)]);
    assert!(summary.staleness_warnings[0].ends_with("f4 (gone) and 2 more."));
    assert_eq!(summary.refresh_replay.commands[0], "pcl index build --json");
}

#[test]
fn refresh_commands_repeat_the_source_of_the_ranking() {
    use RankedFrom::*;
    for (source, base, ranked_from, flags) in [
        ("worktree-vs-HEAD", None, None, "--diff --for-task"),
        ("worktree-vs-HEAD+untracked", None, Some(Diff), "--diff --include-untracked --for-task"),
        ("worktree-vs-index", None, None, "--diff --unstaged --for-task"),
        ("worktree-vs-index", Some("index"), None, "--diff --base index --for-task"),
        ("staged-vs-main", Some("main"), None, "--diff --staged --base main --for-task"),
        ("all-changes-vs-HEAD+untracked", None, None, "--diff --all-changes --for-task"),
        ("worktree-vs-x", Some("a'$(b)"), None, r"--diff --base 'a'\''$(b)' --for-task"),
        ("provided-diff", None, None, "--diff --for-task"),
        ("task-text", None, Some(Task), "--from-task"),
        ("worktree-vs-HEAD", None, Some(TaskAndDiff), "--diff --from-task"),
    ] {
        let mut stored = own();
        let receipt = stored.receipt();
        (receipt.diff_source, receipt.base_ref) = (source.into(), base.map(String::from));
        receipt.ranked_from = ranked_from;
        let summary = summary_of(&[stored], 0);
        assert_eq!(summary.refresh_replay.commands, [format!("pcl impact {flags} T-0001 --json")]);
        assert_eq!(summary.refresh_replay.fidelity == Fidelity::Generic, source == "provided-diff");
        let is_whole = source.ends_with("+untracked") || !source.contains("-vs-");
        assert_eq!(summary.untracked_omission_warning.is_none(), is_whole);
    }
}

#[test]
fn a_job_ranked_from_its_text_is_refreshed_by_handoff() {
    let mut stored = own();
    stored.receipt().ranked_from = Some(RankedFrom::Task);
    let job = Target { type_: TargetType::AgentJob, id: "J-0001".into() };
    assert_eq!(refresh::repeat(stored.receipt(), Some(&job)), "pcl handoff J-0001 --json");
    assert_eq!(refresh::repeat(stored.receipt(), None), "pcl impact --from-task T-0001 --json");
}
