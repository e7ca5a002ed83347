use serde_json::json;

use super::{COPY, MANIFEST, adding, with_copy};
use crate::support::{Repo, each};

#[test]
fn the_row_column_link_and_event_are_written_together() {
    let repo = with_copy();
    assert_eq!(
        repo.count("evidence WHERE type = 'adhoc_artifact' AND linked_task_id = 'T-0001'"),
        1
    );
    assert_eq!(
        repo.count("evidence_links WHERE target_id = 'T-0001' AND link_role = 'supporting'"),
        1
    );
    assert_eq!(repo.count("events WHERE event_type = 'adhoc_evidence_recorded'"), 1);
    assert_eq!(repo.read(COPY), "3 passed\n");
    let manifest = repo.read_json(MANIFEST);
    let member = json!({
        "path": "out.txt", "path_scope": "in_project", "size_bytes": 9,
        "sha256": pcl_base::files::sha256(b"3 passed\n"), "storage_mode": "copied", "stored_path": COPY,
    });
    assert_eq!(manifest["members"], json!([member]));
    repo.json(&["validate", "--strict"]);
    let pack = repo.text(&["context", "pack", "--task", "T-0001"]);
    assert!(pack.contains("E-0001") && !pack.contains("3 passed"), "{pack}");
}

#[test]
fn a_change_that_fails_at_its_event_leaves_no_row_and_no_file() {
    let repo = Repo::project();
    let sql = "CREATE TRIGGER refuse BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'no'); END";
    repo.database().execute_batch(sql).unwrap();
    repo.error(&adding("src/calc.py", &["--copy", "--task", "T-0001"]), 4, "data_store_error");
    assert_eq!(repo.count("evidence") + repo.count("evidence_links"), 0);
    assert_eq!(repo.json(&["audit", "check"])["status"], "clean");
}

#[test]
fn a_bundle_keeps_files_of_one_name_apart_and_paths_are_relative_to_the_project() {
    let repo = Repo::project();
    let long = format!("{}.txt", "あ".repeat(83));
    for name in ["src/log", "tests/log", &long] {
        repo.write(name, name);
    }
    let far = format!("../{long}");
    let more = ["--file", "../tests/log", "--file", &far, "--copy", "--root", "src"];
    let added = repo.json(&adding("log", &more))["evidence"].take();
    assert_eq!(added["type"], "adhoc_bundle");
    assert_eq!(each(&added["members"], "path"), ["src/log", "tests/log", &long]);
    for member in added["members"].as_array().unwrap() {
        assert_eq!(member["path"], repo.read(member["stored_path"].as_str().unwrap()));
    }
}

#[test]
fn the_claimed_command_is_stored_and_never_run() {
    let repo = Repo::project();
    repo.json(&adding("src/calc.py", &["--command", "touch ran"]));
    assert_eq!(repo.json(&["evidence", "show", "e-1"])["evidence"]["claimed_command"], "touch ran");
    assert!(!repo.path("ran").exists());
}

#[test]
fn each_refusal_has_its_code_and_writes_nothing() {
    let repo = Repo::project();
    repo.write("pcl.yaml", "evidence: {copy_max_member_bytes: 8, allow_outside_root: false}");
    for name in ["svc/secrets/db.txt", "svc/.ENV", "../outside"] {
        repo.write(name, "x");
    }
    let cases: [(&str, &[&str], &str); 9] = [
        ("nope", &[], "evidence_add_missing_file"),
        ("src", &[], "evidence_add_unreadable_file"),
        ("src/calc.py", &["--file", "./src/../src/calc.py"], "evidence_add_duplicate_path"),
        ("svc/secrets/db.txt", &["--copy"], "evidence_add_sensitive_path"),
        ("svc/.ENV", &[], "evidence_add_sensitive_path"),
        ("../outside", &[], "evidence_add_outside_root"),
        ("src/calc.py", &["--copy"], "evidence_copy_member_too_large"),
        ("src/calc.py", &["--task", "T-0009"], "evidence_add_unknown_task"),
        ("src/calc.py", &["--task", "T 1;"], "evidence_add_invalid_task"),
    ];
    for (file, more, code) in cases {
        assert!(repo.error(&adding(file, more), 2, code)["hint"].is_string());
    }
    repo.error(&["evidence", "add", "--file", "src/calc.py", "--summary", " "], 2, "invalid_input");
    assert_eq!(repo.count("evidence"), 0);
    assert!(!repo.path(".project-loop/evidence").exists());
}

#[cfg(unix)]
#[test]
fn a_link_does_not_hide_a_sensitive_name() {
    let repo = Repo::project();
    repo.write(".env", "KEY=1");
    std::os::unix::fs::symlink(".env", repo.path("notes.txt")).unwrap();
    std::os::unix::fs::symlink("src/calc.py", repo.path("deploy.key")).unwrap();
    for name in ["notes.txt", "deploy.key"] {
        repo.error(&adding(name, &[]), 2, "evidence_add_sensitive_path");
    }
}

#[test]
fn sensitive_and_outside_files_are_recorded_with_warnings_when_allowed() {
    let repo = Repo::project();
    for name in [".env", "../outside"] {
        repo.write(name, "x");
    }
    let added = repo.json(&adding(".env", &["--file", "../outside", "--allow-sensitive-evidence"]));
    assert_eq!(added["warnings"].as_array().unwrap().len(), 2);
    assert_eq!(added["evidence"]["sensitive_path_warning_count"], 1);
    let findings = repo.json(&["validate", "--strict"])["findings"].take();
    assert_eq!(each(&findings, "code"), ["member_outside_project_root"]);
}

#[test]
fn what_an_interrupted_copy_left_does_not_block_the_next() {
    let repo = Repo::project();
    for leftover in [COPY, MANIFEST, ".project-loop/tmp/artifact.tmp"] {
        repo.write(leftover, "half");
    }
    repo.json(&["validate", "--strict"]);
    repo.write("out.txt", "whole");
    repo.json(&adding("out.txt", &["--copy"]));
    assert_eq!(repo.json(&["evidence", "show", "E-0001"])["evidence"]["health"], "ok");
}
