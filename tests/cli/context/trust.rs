//! Receipts that were changed, and files that changed under them.

use serde_json::json;

use super::*;
use crate::support::utf16;

const REQUIRED: &str = "--task T-0001 --include-source --require-bound-receipt";

#[track_caller]
fn assert_distrusted(repo: &Repo, fault: &str, code: &str) {
    assert_eq!(repo.error(&pack_args(REQUIRED), 2, code)["details"]["fault"], fault);
    repo.error(&["context", "check", "--task", "T-0001", "--require-bound-receipt"], 2, code);
    assert_eq!(
        repo.error(&["receipt", "show", "E-0001"], 2, "invalid_input")["details"]["fault"],
        fault
    );

    let pack = pack(repo, "--task T-0001 --include-source");
    assert_eq!(pack["code_context"]["status"], "receipt_unavailable");
    assert_eq!(pack["code_context"]["relevance"]["scope"], "missing_receipt");
    assert!(!pack.to_string().contains("calc.py"));

    let strict = repo.run(&["validate", "--strict", "--json"]);
    assert_eq!(strict.status, Some(1));
    assert!(strict.stdout.contains(fault), "{strict:?}");
}

#[test]
fn an_edited_cut_resaved_or_deleted_receipt_is_never_served() {
    let repo = bound();
    repo.json(&["validate", "--strict"]);
    let (original, code) = (repo.read(FIRST_RECEIPT), "context_pack_bound_receipt_required");
    edit_receipt(&repo, "tests/test_calc.py", "tests/other.py");
    assert_distrusted(&repo, "receipt_hash_mismatch", code);
    repo.write(FIRST_RECEIPT, utf16(&original));
    assert_distrusted(&repo, "receipt_hash_mismatch", code);
    repo.write(FIRST_RECEIPT, &original[..200]);
    assert_distrusted(&repo, "receipt_malformed", code);
    std::fs::remove_file(repo.path(FIRST_RECEIPT)).unwrap();
    assert_distrusted(&repo, "receipt_missing", code);
}

#[test]
fn a_receipt_that_names_another_target_is_caught_with_or_without_a_digest() {
    let repo = bound();
    edit_receipt(&repo, "T-0001", "T-0002");
    assert_distrusted(&repo, "receipt_binding_mismatch", "context_pack_bound_receipt_mismatch");
    forget_digests(&repo);
    assert_distrusted(&repo, "receipt_binding_mismatch", "context_pack_bound_receipt_mismatch");
    let check = repo.json(&["context", "check", "--task", "T-0001"]);
    let context = &check["context_check"]["target_bound_code_context"];
    assert_eq!(context["status"], "mismatched");
    assert_eq!(context["claimed_target_binding"]["target_id"], "T-0002");
}

#[test]
fn a_receipt_with_no_digest_or_ranges_works_however_it_was_saved() {
    let repo = bound();
    forget_digests(&repo);
    for addition in ["ranges", "is_test", "ranked_from", "tests_status"] {
        edit_receipt(&repo, &format!("\"{addition}\""), &format!("\"unknown_{addition}\""));
    }
    let plain = pack(&repo, REQUIRED);
    assert!(markdown(&plain).contains("1e-9"));
    repo.write(FIRST_RECEIPT, utf16(&repo.read(FIRST_RECEIPT).replace('\n', "\r\n")));
    assert_eq!(pack(&repo, REQUIRED), plain);
}

#[test]
fn files_changed_or_gone_since_the_receipt_are_flagged_and_not_quoted() {
    let repo = bound();
    let check = || repo.json(&["context", "check", "--task", "T-0001"])["context_check"].take();
    assert_eq!(check()["warnings"], json!([]));
    assert_eq!(check().get("recommended_refresh_command"), None);

    repo.write("src/calc.py", repo.read("src/calc.py").replace("1e-9", "1e-8"));
    repo.git(&["rm", "-q", "tests/test_calc.py"]);
    repo.commit("Move on");
    let changes = json!([
        {"path": "src/calc.py", "change": "modified"},
        {"path": "tests/test_calc.py", "change": "missing"},
    ]);
    assert_eq!(check()["target_bound_code_context"]["changed_since_receipt"], changes);
    let pack = pack(&repo, REQUIRED);
    assert_eq!(pack["code_context"]["changed_since_receipt"], changes);
    assert!(
        markdown(&pack)
            .contains("Changed since the receipt: src/calc.py, tests/test_calc.py (gone).")
    );
    assert_eq!(pack["source"]["quoted"], json!([]));
    assert_eq!(pack["source"]["left_out"][0]["reason"], "changed_since_receipt");
}

#[test]
fn an_early_python_receipt_with_plain_string_suggestions_opens() {
    let repo = changed();
    repo.json(&["impact", "--diff"]);
    forget_digests(&repo);
    let mut receipt = json!({
        "contract_version": "context-receipt/v0",
        "evidence_id": "E-0001",
        "included_candidate_context": [
            {"path": "src/calc.py", "role": "changed_file", "reason": "changed"},
            {"path": "tests/test_calc.py", "role": "likely_impacted", "reason": "its test"},
        ],
        "omitted": [],
        "staleness_warnings": [],
        "verification_suggestions": ["python3 -m pytest tests/test_calc.py"],
    });
    repo.write(FIRST_RECEIPT, receipt.to_string());
    let summary = repo.json(&["receipt", "show", "E-0001"]);
    assert_eq!(
        summary["verification_suggestions"],
        json!([{"command": "python3 -m pytest tests/test_calc.py"}])
    );
    assert_eq!(summary["changed_file_count"], 1);
    let pack = pack(&repo, "--task T-0001 --include-code-context");
    assert!(markdown(&pack).contains("`python3 -m pytest tests/test_calc.py`"));

    // A receipt of our own that has lost a field is damaged, not early.
    receipt["ranked_from"] = "diff".into();
    repo.write(FIRST_RECEIPT, receipt.to_string());
    let error = repo.error(&["receipt", "show", "E-0001"], 2, "invalid_input");
    assert_eq!(error["details"]["fault"], "receipt_malformed");
}
