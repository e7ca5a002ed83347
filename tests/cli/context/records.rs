//! The records in a pack, and its budget.

use serde_json::json;

use super::*;

#[test]
fn a_task_pack_shows_the_records_around_it() {
    let repo = Repo::project();
    for command in [
        "goal create --title Sums",
        "feature add --name Totals --surface cli",
        "defect open --feature F-0001 --severity high --expected 1.01 --actual 1.00",
        "task create --title Fix --description Carefully --goal G-0001 --feature F-0001 --defect D-0001",
        "task create --title Release --goal G-0001",
        "task depend T-0002 --on T-0001",
        "task depend T-0003 --on T-0002",
        "task status T-0002 blocked --reason Waiting",
    ] {
        repo.ok(command);
    }
    let pack = pack(&repo, "--task t-2");
    let sections = [
        "machine_context_rules",
        "target_task",
        "dependencies",
        "dependents",
        "goal",
        "related_feature",
        "related_defect",
        "sibling_tasks",
        "recent_events",
    ];
    assert_eq!(pack["included_sections"], json!(sections));
    for part in [
        "T-0002 (blocked): Fix",
        "## Dependencies\n\n- T-0001 (todo): Round half cents up",
        "## Dependents\n\n- T-0003 (todo): Release",
        "D-0001 (open): 1.00; expected: 1.01; severity: high",
        "note: blocked: Waiting",
    ] {
        assert!(markdown(&pack).contains(part), "{part} in {}", markdown(&pack));
    }
    assert_eq!(markdown(&pack).matches("Carefully").count(), 1);
}

#[test]
fn a_job_pack_shows_its_run_and_follows_the_readers_role() {
    let repo = Repo::project();
    start_jobs(&repo);
    for command in [
        "evidence add --file src/calc.py --summary Mapped",
        "jobs complete J-0001 --summary Done --evidence E-0001",
        "verification record --run WR-0001 --result needs_human --reason Unclear",
        "escalation open --severity high --question Which? --run WR-0001",
        "decision open --question Bankers? --recommendation No --escalation ESC-0001",
        "decision open --question Unrelated? --recommendation No",
    ] {
        repo.ok(command);
    }
    let pack = pack(&repo, "--job J-0002 --role PM");
    assert_eq!((&pack["reader_role"], &pack["role_profile"]), (&json!("PM"), &json!("pm")));
    let paths = [
        ".project-loop/evidence/agent-runs/J-0002/prompt.md",
        ".project-loop/evidence/adhoc/e-0001-adhoc-v0.json",
    ];
    assert_eq!(pack["source_paths"], json!(paths));
    let prompt = repo.read(paths[0]);
    for part in [
        "WR-0001 (",
        "Exact sums",
        "J-0001 (passed)",
        "Unclear",
        "Which?",
        "Bankers?",
        "Mapped",
        prompt.trim(),
    ] {
        assert!(markdown(&pack).contains(part), "{part} in {}", markdown(&pack));
    }
    assert!(!markdown(&pack).contains("Unrelated?"));
}

fn link_the_code(repo: &Repo) {
    repo.json(&[
        "evidence",
        "add",
        "--file",
        "src/calc.py",
        "--summary",
        "Code",
        "--task",
        "T-0001",
    ]);
}

#[test]
fn linked_evidence_is_listed_by_reference_also_before_links_had_a_table() {
    let repo = Repo::project();
    repo.write("run.log", "contents of the log");
    repo.json(&[
        "evidence",
        "add",
        "--file",
        "run.log",
        "--summary",
        "Ran",
        "--copy",
        "--task",
        "T-0001",
    ]);
    link_the_code(&repo);
    let linked = pack(&repo, "--task T-0001");
    let first = json!({
        "id": "E-0001", "type": "adhoc_artifact", "summary": "Ran", "created_at": crate::support::NOW,
        "manifest_path": ".project-loop/evidence/adhoc/e-0001-adhoc-v0.json",
        "member_paths": ["run.log"],
        "stored_paths": [".project-loop/evidence/adhoc-files/e-0001/01-run.log"],
    });
    assert_eq!(linked["linked_evidence"][0], first);
    assert_eq!(linked["linked_evidence"][1]["member_paths"], json!(["src/calc.py"]));
    assert!(!linked.to_string().contains("contents of the log"));

    let to_schema_6 = "DROP TABLE evidence_links; DELETE FROM schema_migrations WHERE version = 7;
                       UPDATE metadata SET value = '6' WHERE key = 'schema_version'";
    repo.database().execute_batch(to_schema_6).unwrap();
    assert_eq!(pack(&repo, "--task T-0001"), linked);
    let check = repo.json(&["context", "check", "--task", "T-0001"]);
    assert_eq!(check["context_check"]["supporting_evidence_count"], 2);
}

#[test]
fn linked_evidence_that_was_replaced_says_so() {
    let repo = Repo::project();
    for _ in 0..2 {
        link_the_code(&repo);
    }
    repo.json(&["evidence", "supersede", "E-0001", "--with", "E-0002", "--summary", "Newer"]);
    assert!(
        markdown(&pack(&repo, "--task T-0001"))
            .contains("E-0001 (adhoc_artifact, superseded by E-0002)")
    );
}

#[test]
fn a_long_japanese_description_is_shortened_and_the_task_stays() {
    let repo = Repo::project();
    repo.json(&[
        "task",
        "create",
        "--title",
        "端数処理",
        "--description",
        &"端数を正しく丸める".repeat(300),
    ]);
    let pack = pack(&repo, "--task T-0002 --max-tokens 1000");
    assert!(
        markdown(&pack).contains("T-0002 (todo): 端数処理")
            && markdown(&pack).contains("丸める端数")
    );
    assert_eq!(pack["shortened_sections"], json!(["target_task"]));
    assert!((900..=1000).contains(&pack["estimated_token_count"].as_u64().unwrap()));
}

#[test]
fn a_budget_that_is_too_small_names_one_that_works() {
    let repo = Repo::project();
    let flags = "--task T-0001 --include-code-context --max-tokens";
    let error = repo.error(&pack_args(&format!("{flags} 10")), 2, "context_pack_budget_too_small");
    let least = error["details"]["estimated_min_max_tokens"].as_u64().unwrap();
    assert!(markdown(&pack(&repo, &format!("{flags} {least}"))).contains("T-0001 (todo): Round"));
    repo.error(&pack_args(&format!("{flags} {}", least - 1)), 2, "context_pack_budget_too_small");
}

#[test]
fn bad_flags_are_typed_errors() {
    let repo = Repo::project();
    for flags in [
        "--task T-0009",
        "--task J-0001",
        "--job J-0001",
        "--task T-0001 --max-tokens 0",
        "--task T-0001 --max-tokens -5",
        "--task T-0001 --require-bound-receipt",
    ] {
        assert!(repo.error(&pack_args(flags), 2, "invalid_input")["hint"].is_string());
    }
}
