//! A receipt's row, link, artifact and event are written together and agree.

use serde_json::{Value, json};

use super::{edited, impact, paths};
use crate::support::Repo;

fn assert_bound(repo: &Repo, result: &Value, target_type: &str, target_id: &str) {
    let binding = json!({
        "target_type": target_type, "target_id": target_id,
        "binding_strength": "caller_asserted", "source": "impact_flag",
    });
    let receipt = repo.read_json(result["receipt_path"].as_str().unwrap());
    assert_eq!((&result["target_binding"], &receipt["target_binding"]), (&binding, &binding));
    let link = format!(
        "evidence_links WHERE evidence_id = '{}' AND target_type = '{target_type}'
         AND target_id = '{target_id}' AND link_role = 'code_context'",
        result["evidence_id"].as_str().unwrap()
    );
    assert_eq!(repo.count(&link), 1);
    assert_eq!(repo.count("events WHERE event_type = 'context_receipt_recorded'"), 1);
}

#[test]
fn for_task_binds_the_artifact_and_the_link() {
    let repo = edited();
    assert_bound(&repo, &impact(&repo, &["--for-task", "T-0001"]), "task", "T-0001");
}

#[test]
fn for_job_binds_the_artifact_and_the_link() {
    let repo = edited();
    repo.json(&["goal", "create", "--title", "Exact money"]);
    repo.json(&["loop", "run", "feature_coverage", "--goal", "G-0001"]);
    assert_bound(&repo, &impact(&repo, &["--for-job", "j-1"]), "agent_job", "J-0001");
}

#[test]
fn from_task_gives_context_to_work_not_yet_started() {
    let repo = Repo::project();
    let result = repo.json(&["impact", "--from-task", "T-0001"])["impact"].take();
    assert_bound(&repo, &result, "task", "T-0001");
    assert_eq!(paths(&result["likely_impacted"]), ["src/calc.py", "tests/test_calc.py"]);
    assert_eq!(result["ranked_from"], "task");
}

#[test]
fn a_bad_target_fails_before_anything_is_written() {
    let repo = edited();
    for (flags, code) in [
        (&["--for-task", "T-0009"][..], "impact_target_not_found"),
        (&["--for-job", "J-0001"], "impact_target_not_found"),
        (&["--for-task", "J-0001"], "impact_target_invalid"),
        (&["--for-task", "T-0001'; --"], "impact_target_invalid"),
        (&["--for-task", "T-0001", "--for-job", "J-0001"], "impact_target_mutually_exclusive"),
        (&["--from-task", "T-0001", "--for-task", "T-0002"], "impact_target_mutually_exclusive"),
    ] {
        let error = repo.error(&[&["impact", "--diff"], flags].concat(), 2, code);
        assert!(error["hint"].is_string());
    }
    assert_eq!((repo.count("evidence"), repo.count("evidence_links")), (0, 0));
    assert!(!repo.path(".project-loop/evidence/context-receipts/e-0001-impact-v0.json").exists());
}

#[test]
fn a_clean_tree_writes_nothing_and_points_to_handoff() {
    let repo = Repo::project();
    let result = impact(&repo, &["--for-task", "T-0001"]);
    assert_eq!(result["receipt_path"], Value::Null);
    assert!(
        result["empty_diff_guidance"]["next_steps"][0]
            .as_str()
            .unwrap()
            .contains("pcl handoff T-0001")
    );
    assert_eq!(repo.count("evidence"), 0);
}

#[test]
fn a_receipt_holds_ranges_and_digests_but_no_code() {
    let repo = edited();
    let text = repo.read(impact(&repo, &[])["receipt_path"].as_str().unwrap());
    let changed = &serde_json::from_str::<Value>(&text).unwrap()["included_candidate_context"][0];
    assert_eq!(changed["ranges"], json!([{"start": 2, "end": 2}]));
    assert_eq!(changed["sha256"], pcl_base::files::sha256(super::EDITED_CALC.as_bytes()));
    assert!(!text.contains("0.0001"));
}

#[test]
fn the_path_from_init_to_render_holds_together() {
    let repo = Repo::calc();
    repo.json(&["init"]);
    repo.json(&["goal", "create", "--title", "Exact money"]);
    repo.json(&["task", "create", "--title", "Round half up", "--goal", "G-0001"]);
    repo.json(&["index", "build"]);
    repo.write("src/calc.py", super::EDITED_CALC);
    impact(&repo, &["--for-task", "T-0001"]);
    let pack = repo.json(&[
        "context",
        "pack",
        "--task",
        "T-0001",
        "--include-code-context",
        "--require-bound-receipt",
    ]);
    assert_eq!(pack["context_pack"]["code_context"]["relevance"]["scope"], "target_bound");
    assert_eq!(repo.json(&["validate", "--strict"])["ok"], true);
}
