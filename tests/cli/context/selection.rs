//! Which receipt a pack uses, and what it says of it.

use serde_json::json;

use super::*;

#[test]
fn a_task_gets_its_newest_bound_receipt_over_a_newer_unbound_one() {
    let repo = bound();
    repo.json(&["impact", "--diff", "--for-task", "T-0001"]);
    repo.json(&["impact", "--diff"]);
    let pack = pack(&repo, "--task T-0001 --include-code-context --require-bound-receipt");
    let context = &pack["code_context"];
    assert_eq!(context["receipt_ref"]["evidence_id"], "E-0002");
    assert_eq!(context["relevance"]["scope"], "target_bound");
    assert_eq!(context["relevance"]["binding_strength"], "caller_asserted");
    assert_eq!(context["relevance"]["target_type"], "task");
    assert_eq!(context["relevance"]["target_id"], "T-0001");
    assert_eq!(context["relevance"].get("warning"), None);
    assert_eq!(pack["source_paths"], json!([context["receipt_ref"]["receipt_path"]]));
}

#[test]
fn a_job_gets_its_bound_receipt_over_a_newer_unbound_one() {
    let repo = changed();
    start_jobs(&repo);
    repo.json(&["impact", "--diff", "--for-job", "J-0001"]);
    repo.json(&["impact", "--diff"]);
    let pack = pack(&repo, "--job J-0001 --include-code-context");
    assert_eq!(pack["code_context"]["receipt_ref"]["evidence_id"], "E-0001");
    assert_eq!(pack["code_context"]["relevance"]["scope"], "target_bound");
    assert_eq!(pack["code_context"]["relevance"]["target_type"], "agent_job");
    assert_eq!(
        pack["suggested_refresh_commands"],
        json!(["pcl impact --diff --for-job J-0001 --json"])
    );
}

#[test]
fn without_a_bound_receipt_the_latest_stands_in_unless_one_is_required() {
    let repo = changed();
    repo.json(&["impact", "--diff"]);
    let refresh = json!(["pcl impact --diff --for-task T-0001 --json"]);
    let pack = pack(&repo, "--task T-0001 --include-code-context");
    let relevance = &pack["code_context"]["relevance"];
    assert_eq!(relevance["scope"], "unscoped_latest");
    assert_eq!(relevance["binding_strength"], "none");
    assert!(markdown(&pack).contains(relevance["warning"].as_str().unwrap()));
    assert_eq!(pack["suggested_refresh_commands"], refresh);

    let required = pack_args("--task T-0001 --include-code-context --require-bound-receipt");
    let error = repo.error(&required, 2, "context_pack_bound_receipt_required");
    let details = json!({"target_type": "task", "target_id": "T-0001", "suggested_refresh_commands": refresh});
    assert_eq!(error["details"], details);
    assert!(error["hint"].as_str().unwrap().contains("pcl handoff T-0001"));
}

#[test]
fn a_stand_in_bound_to_another_task_says_which_and_is_not_quoted() {
    let repo = bound();
    repo.json(&["task", "create", "--title", "Other"]);
    let pack = pack(&repo, "--task T-0002 --include-source");
    assert_eq!(pack["code_context"]["relevance"]["bound_to"]["target_id"], "T-0001");
    assert!(markdown(&pack).contains("made for T-0001") && !markdown(&pack).contains("1e-9"));
    assert_eq!(pack["source"]["left_out"][0]["reason"], "bound_to_other_target");
}

#[test]
fn with_no_receipt_a_pack_says_how_to_make_one() {
    let repo = Repo::project();
    let pack = pack(&repo, "--task T-0001 --include-code-context");
    let next = json!(["pcl index build --json", "pcl impact --diff --for-task T-0001 --json"]);
    assert_eq!(pack["code_context"]["status"], "missing_receipt");
    assert_eq!(pack["code_context"]["relevance"]["scope"], "missing_receipt");
    assert_eq!(pack["code_context"]["receipt_ref"].get("evidence_id"), Some(&Value::Null));
    assert_eq!(
        (&pack["code_context"]["next_actions"], &pack["suggested_refresh_commands"]),
        (&next, &next)
    );

    let check = repo.json(&["context", "check", "--task", "T-0001"])["context_check"].take();
    assert_eq!(check["target_bound_code_context"]["status"], "missing");
    assert_eq!(check["recommended_refresh_command"], next[1]);
    let required = ["context", "check", "--task", "T-0001", "--require-bound-receipt"];
    repo.error(&required, 2, "context_pack_bound_receipt_required");
}

#[test]
fn a_pack_holds_only_read_only_source_commands_and_no_receipt_body() {
    let repo = bound();
    let with_code = pack(&repo, "--task T-0001 --include-code-context");
    let reads =
        json!(["pcl task read T-0001 --json", "pcl task list --json", "pcl validate --json"]);
    assert_eq!(with_code["source_commands"], reads);
    let text = with_code.to_string();
    for private in ["sha256", "\"ranges\"", "1e-9", "safe_to_continue"] {
        assert!(!text.contains(private), "{private}");
    }
    let plain = pack(&repo, "--task T-0001");
    assert_eq!((plain.get("code_context"), plain.get("suggested_refresh_commands")), (None, None));
}

#[test]
fn suggested_refresh_commands_run_and_bind_a_new_receipt() {
    let repo = changed();
    for flags in
        ["--diff --base main --for-task", "--from-task", "--diff --all-changes --from-task"]
    {
        repo.ok(&format!("impact {flags} T-0001"));
        let before = pack(&repo, "--task T-0001 --include-code-context");
        let command = format!("pcl impact {flags} T-0001 --json");
        assert_eq!(before["suggested_refresh_commands"], json!([command]));
        repo.run_line(command.strip_prefix("pcl ").unwrap()).success();
        let after = pack(&repo, "--task T-0001 --include-code-context --require-bound-receipt");
        assert_ne!(after["code_context"]["receipt_ref"], before["code_context"]["receipt_ref"]);
    }
}

#[test]
fn an_old_receipt_stays_bound_and_warns() {
    let pack = pack(&bound(), "--task T-0001 --include-code-context --now 2026-07-06T04:30:00Z");
    assert_eq!(pack["code_context"]["relevance"]["scope"], "target_bound");
    assert_eq!(pack["code_context"]["receipt_age"]["age_seconds"], 3 * 3600);
    assert!(markdown(&pack).contains("The receipt is 3 hours old."));
}

#[test]
fn receipts_past_9999_in_one_second_order_by_number() {
    let repo = changed();
    let sql = "INSERT INTO evidence (id, type, path, created_at) VALUES ('E-9998', 'note', 'inline:', '')";
    repo.database().execute(sql, []).unwrap();
    repo.json(&["task", "create", "--title", "Other"]);
    for _ in 0..2 {
        repo.ok("impact --diff --for-task T-0001");
    }
    for task in ["T-0001", "T-0002"] {
        let pack = pack(&repo, &format!("--task {task} --include-code-context"));
        assert_eq!(pack["code_context"]["receipt_ref"]["evidence_id"], "E-10000");
    }
    assert_eq!(
        repo.json(&["receipt", "show", "--latest"])["receipt_ref"]["evidence_id"],
        "E-10000"
    );
}

#[test]
fn a_receipt_is_shown_by_id_path_or_recency() {
    let repo = bound();
    let latest = repo.json(&["receipt", "show", "--latest"]);
    assert_eq!(latest["contract_version"], "code-context-summary/v0");
    assert_eq!(latest["included_candidate_context_top"][0]["path"], "src/calc.py");
    assert!(latest["omitted_reason_counts"].is_object());
    assert_eq!(repo.json(&["receipt", "show", "e-1"]), latest);
    assert_eq!(repo.json(&["--root", "src", "receipt", "show", FIRST_RECEIPT]), latest);
    assert!(repo.text(&["receipt", "show", "E-0001"]).contains("tests/test_calc.py"));

    repo.write("copy.json", crate::support::utf16(&repo.read(FIRST_RECEIPT)));
    let copy = repo.json(&["receipt", "show", "copy.json"]);
    assert_eq!(copy["included_candidate_context_top"], latest["included_candidate_context_top"]);
}

#[test]
fn receipt_show_names_what_is_wrong_with_its_argument() {
    let repo = Repo::project();
    repo.json(&["evidence", "add", "--file", "src/calc.py", "--summary", "code"]);
    for (args, kind) in [
        (&[][..], "missing_receipt_ref"),
        (&["--latest"], "missing_receipt"),
        (&["E-0001", "--latest"], "ambiguous_receipt_ref"),
        (&["E-0001"], "non_receipt_evidence_id"),
        (&["E-0009"], "unknown_evidence_id"),
        (&["nowhere.json"], "missing_receipt_file"),
        (&["src"], "missing_receipt_file"),
        (&["pcl.yaml"], "invalid_receipt_json"),
        (&[".project-loop/evidence/adhoc/e-0001-adhoc-v0.json"], "wrong_receipt_contract_version"),
    ] {
        let error = repo.error(&[&["receipt", "show"], args].concat(), 2, "invalid_input");
        assert_eq!(error["details"]["receipt_error"], kind);
    }
}
