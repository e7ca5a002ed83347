use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::*;
use crate::support::{NOW, Repo, utf16};

fn fixture() -> Value {
    serde_json::from_slice(&std::fs::read(checkout("fixtures/pack/task-bound.json")).unwrap())
        .unwrap()
}

/// The first difference when the fixture expects `value` at `pointer`, and the report as text.
fn expecting(pointer: &str, value: Value) -> (Value, String) {
    let (repo, mut fixture) = (Repo::folder(), fixture());
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    fixture["calls"][0].pointer_mut(parent).unwrap()[key] = value;
    repo.write("case.json", fixture.to_string());
    let ran = repo.run(&["--json", "replay", "case.json"]);
    assert_eq!(ran.status, Some(1), "{ran:?}");
    (ran.json()["calls"][0]["differences"][0].take(), repo.run(&["replay", "case.json"]).stdout)
}

#[test]
fn a_recorded_handoff_replays_with_no_project_or_git() {
    let (repo, elsewhere) = (Repo::project(), Repo::folder());
    repo.write("src/calc.py", "def round_cents(amount):\n    return amount\n");
    let file = elsewhere.path("calls.json");
    let ran = repo.run(&["handoff", "T-0001", "--record-calls", file.to_str().unwrap()]);
    assert!(ran.stderr.contains("read it before sharing"), "{ran:?}");
    let recording = elsewhere.read_json("calls.json");
    assert_eq!(recording["now"], NOW);

    let replayed =
        elsewhere.command(&["--json", "replay", "calls.json"]).env("PATH", "").output().unwrap();
    let replayed: Value = serde_json::from_slice(&replayed.stdout).unwrap();
    assert_eq!(replayed["differing_count"], 0, "{replayed}");
    let last = replayed["calls"].as_array().unwrap().last().unwrap();
    assert_eq!(last["output"]["Ok"]["pack"]["markdown"], ran.success());
}

#[test]
fn a_recorded_fraction_is_read_to_its_last_digit() {
    let repo = Repo::folder();
    let weight = "0.11711573600769043";
    let mut fixture = fixture();
    fixture["calls"][0]["output"] = "WEIGHT".into();
    repo.write("case.json", fixture.to_string().replace("\"WEIGHT\"", weight));
    let ran = repo.run(&["replay", "case.json"]);
    assert!(ran.stdout.contains(&format!("expected {weight},")), "{ran:?}");
}

#[test]
fn a_command_that_fails_is_recorded_too() {
    let repo = Repo::project();
    let args = [
        "context",
        "pack",
        "--task",
        "T-0001",
        "--max-tokens",
        "5",
        "--record-calls",
        "calls.json",
    ];
    repo.error(&args, 2, "context_pack_budget_too_small");
    assert!(repo.json(&["replay", "calls.json"])["calls"][0]["output"]["Err"].is_object());
}

#[test]
fn a_recording_that_cannot_be_written_stops_the_command_first() {
    let repo = Repo::project();
    repo.error(
        &["handoff", "T-0001", "--record-calls", "no/such/calls.json"],
        4,
        "data_store_error",
    );
    repo.error(&["handoff", "T-0001", "--record-calls", "src"], 2, "invalid_input");
    assert_eq!(repo.count("evidence"), 0);
}

#[test]
fn a_changed_removed_or_reordered_field_fails_by_name() {
    let sections = json!(["code_context_safety", "machine_context_rules"]);
    for (pointer, value, kind) in [
        ("/output/Ok/code_context/relevance/scope", json!("unscoped_latest"), "changed"),
        ("/output/Ok/code_context/relevance/strength", json!("none"), "removed"),
        ("/output/Ok/pack/required_sections", sections, "reordered"),
        ("/output/Ok/pack/source_paths", json!(["a", "b"]), "removed"),
        ("/output/Ok/pack/source_paths", json!([]), "changed"),
    ] {
        let (difference, text) = expecting(pointer, value);
        let path = pointer["/output/".len()..].replace('/', ".");
        assert_eq!((&difference["path"], &difference["kind"]), (&json!(path), &json!(kind)));
        assert!(
            text.contains(&format!("case.json, call 0 (pack.build)\n{path}: expected")),
            "{text}"
        );
    }
    let (_, text) = expecting("/output/Ok/pack/markdown", json!("# Another title\n\n"));
    assert!(text.contains("-# Another title\n+# Context Pack: T-0001\n"), "{text}");
}

#[test]
fn a_call_that_the_component_cannot_take_fails_with_the_cause() {
    let (difference, _) = expecting("/function", json!("pack.unknown"));
    assert_eq!(difference["message"], "the component has no such function");
    let (difference, _) = expecting("/input/max_tokens", json!("many"));
    assert!(difference["message"].as_str().unwrap().contains("\"many\""));
}

#[test]
fn a_file_that_is_not_a_recording_is_an_error_and_never_a_pass() {
    let repo = Repo::folder();
    for path in ["nowhere.json", "."] {
        repo.error(&["replay", path], 2, "invalid_input");
    }
    let whole = fixture().to_string();
    for text in [
        "",
        "{}",
        &whole[..300],
        &whole.replace("guest-calls/v1", "guest-calls/v2"),
        &"[".repeat(9999),
    ] {
        repo.write("case.json", text);
        repo.error(&["replay", "."], 2, "invalid_input");
    }
    repo.write("case.json", utf16(&whole));
    assert_eq!(repo.json(&["replay", "."])["call_count"], 1);
}

/// The rules may have changed since, so the recording keeps only its inputs.
#[test]
fn every_call_recorded_by_the_first_release_still_gets_an_answer() {
    let recording = checkout("tests/cli/embed/first-release-calls.json");
    let replayed = Repo::folder().run(&["--json", "replay", recording.to_str().unwrap()]).json();
    let mut functions = BTreeSet::new();
    for call in replayed["calls"].as_array().unwrap() {
        assert_eq!(call["differences"], json!([]), "{}", call["function"]);
        functions.insert(call["function"].as_str().unwrap());
    }
    assert_eq!(functions.len(), 19);
}
