//! A project that version 1.0.0 made, with every kind of record and stored file.
//!
//! `answers.jsonl` holds what that version printed for it. Never regenerate either.

use std::fs;
use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use crate::support::Repo;

const PROJECT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/released/project");

fn released_project() -> Repo {
    let repo = Repo::empty();
    for entry in WalkDir::new(PROJECT).into_iter().flatten() {
        let name = entry.path().strip_prefix(PROJECT).unwrap();
        if entry.file_type().is_file() && name != "answers.jsonl" {
            let place = match name.strip_prefix("state") {
                Ok(inside) => Path::new(".project-loop").join(inside),
                Err(_) => name.into(),
            };
            repo.write(place, fs::read(entry.path()).unwrap());
        }
    }
    repo.write(".project-loop/.gitignore", "*\n");
    repo.commit("Add rounding");
    repo
}

/// Later versions may add keys, and must keep every value.
#[track_caller]
fn assert_kept(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(fields), Value::Object(found)) => {
            for (key, value) in fields {
                let kept = found.get(key).unwrap_or_else(|| panic!("{place} has lost `{key}`"));
                assert_kept(value, kept, &format!("{place}.{key}"));
            }
        }
        (Value::Array(items), Value::Array(found)) if items.len() == found.len() => {
            for (item, kept) in items.iter().zip(found) {
                assert_kept(item, kept, place);
            }
        }
        _ => assert_eq!(then, now, "{place}"),
    }
}

#[test]
fn every_record_reads_as_it_did() {
    let repo = released_project();
    for line in fs::read_to_string(Path::new(PROJECT).join("answers.jsonl")).unwrap().lines() {
        let recorded: Value = serde_json::from_str(line).unwrap();
        let command = recorded["command"].as_str().unwrap();
        let answer = repo.json(&command.split(' ').collect::<Vec<_>>());
        assert_kept(&recorded["answer"], &answer, command);
    }
}

#[test]
fn its_receipt_proof_and_bundle_hold_and_work_goes_on() {
    let repo = released_project();
    assert_eq!(repo.text(&["validate", "--strict"]), "OK\n");
    let pack = repo.text(&[
        "context",
        "pack",
        "--task",
        "T-1",
        "--include-source",
        "--require-bound-receipt",
    ]);
    assert!(pack.contains("return round(amount, 2)"));
    let resumed = repo.json(&["resume", "--target", "T-0001"]);
    assert_eq!(resumed["handoff_packet"]["tasks"][0]["proof"]["state"], "current");
    repo.json(&[
        "sessions",
        "verify",
        ".project-loop/evidence/session-bundles/e-0011-session-bundle-v1.json",
    ]);

    // The claim's event tells whose the task was before.
    repo.json(&["task", "status", "T-0003", "todo", "--reason", "Put back"]);
    assert_eq!(repo.json(&["task", "read", "T-0003"])["task"]["owner"], Value::Null);
    repo.git(&["clean", "-qfdx"]);
    repo.json(&["handoff", "T-0003"]);
    assert_eq!(repo.json(&["audit", "check"])["status"], "clean");
}
