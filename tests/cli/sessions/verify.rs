use std::fs;

use pcl_component::Guest;
use pcl_component::wit::sessions::{BindingStatus, VerifyRequest};
use serde_json::{Value, json};

use super::transcripts::*;
use crate::support::{Repo, utf16};

/// The codes that `sessions verify` gives for `saved`.
#[track_caller]
fn failures(repo: &Repo, saved: &Value, args: &[&str]) -> Value {
    let args = [&["--json", "sessions", "verify", "-"], args].concat();
    let ran = repo.run_with_stdin(&args, saved.to_string().as_bytes());
    let failures = ran.json()["verdict"]["failures"].take();
    assert_eq!(ran.status, Some(i32::from(failures != json!([]))), "{ran:?}");
    failures
}

/// The JSON pointer of everything inside `value`.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let names: Vec<_> = match value {
        Value::Object(fields) => fields.keys().cloned().collect(),
        Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
        _ => vec![],
    };
    let below = |name: String| {
        let (own, inner) = (format!("{at}/{name}"), value.pointer(&format!("/{name}")).unwrap());
        [pointers(inner, &own), vec![own]].concat()
    };
    names.into_iter().flat_map(below).collect()
}

#[test]
fn a_bundle_verifies_with_no_transcripts_or_key_however_it_was_saved() {
    let repo = Repo::folder();
    save_many(&repo, 41);
    let printed = repo.text(&["--json", "sessions", "bundle"]);
    let bare = serde_json::to_string_pretty(&bundle(&repo, &[])).unwrap().replace('\n', "\r\n");

    let elsewhere = Repo::folder();
    for saved in [utf16(&printed), printed.into(), format!("\u{FEFF}{bare}").into()] {
        elsewhere.write("bundle.json", saved);
        assert!(elsewhere.text(&["sessions", "verify", "bundle.json"]).starts_with("Bound"));
    }
    assert!(!elsewhere.home().join(".local").exists());
}

#[test]
fn changing_any_one_value_or_dropping_any_part_fails() {
    let repo = Repo::folder();
    save_many(&repo, 41);
    Script::new(&repo, "a").ask("Hi").run("pytest", true).answer("m", 1).save_claude(&repo);
    let whole = bundle(&repo, &["--exclude-session-id", "s0x"]);
    let guest = Guest::default();
    let is_bound = |saved: Value| {
        serde_json::from_value(saved).is_ok_and(|bundle| {
            let verdict = guest.call(&VerifyRequest { bundle, recomputed: None }).unwrap();
            verdict.status == BindingStatus::Bound
        })
    };
    assert!(is_bound(whole.clone()));

    let pointers = pointers(&whole, "");
    assert!(pointers.len() > 300);
    for pointer in pointers {
        let mut changed = whole.clone();
        let part = changed.pointer_mut(&pointer).unwrap();
        *part = match &*part {
            Value::Number(count) => json!(count.as_u64().unwrap() ^ 1),
            Value::Bool(flag) => json!(!flag),
            Value::String(text) => json!(format!("{text}0")),
            _ => Value::Null,
        };
        assert!(!is_bound(changed), "{pointer}");
    }
}

#[test]
fn each_cause_is_reported_under_its_own_code() {
    let repo = Repo::folder();
    save_many(&repo, 41);
    let whole = bundle(&repo, &[]);
    let cases = [
        ("/facts/admission", Value::Null, "admission_binding_missing"),
        ("/facts/admission/noRequest", json!(9), "task_episodes_unreconciled"),
        ("/lead/admission/projectedEpisodes", json!(9), "projected_episodes_unreconciled"),
        ("/lead/population/eligible/count", json!(9), "session_population_binding_mismatch"),
        (
            "/lead/selection/selected/fingerprint",
            json!("0123456789abcdef"),
            "session_selection_outside_population",
        ),
    ];
    for (pointer, value, code) in cases {
        let mut changed = whole.clone();
        *changed.pointer_mut(pointer).unwrap() = value;
        assert_eq!(failures(&repo, &changed, &[]), json!([code, "checksum_mismatch"]));
    }
}

#[test]
fn a_field_that_pcl_did_not_write_is_refused() {
    let repo = Repo::folder();
    let mut saved = bundle(&repo, &[]);
    saved["facts"]["prompt"] = json!("private");
    for text in [saved.to_string(), "{}".into(), String::new(), "[".repeat(100_000)] {
        repo.write("bundle.json", text);
        repo.error(&["sessions", "verify", "bundle.json"], 1, "invalid_session_bundle");
    }
}

#[test]
fn recomputing_ignores_later_growth_and_notices_a_changed_past() {
    let repo = Repo::folder();
    let script = Script::new(&repo, "a").ask("One").edit();
    let file = script.save_claude(&repo);
    Script::new(&repo, "live").ask("Two").save_claude(&repo);
    let saved = bundle(&repo, &["--exclude-session-id", "live"]);
    let recompute = |args: &[&str]| failures(&repo, &saved, &[&["--recompute"], args].concat());

    script.clone().at("2026-07-09T09:00:00Z").ask("Later").edit().save_claude(&repo);
    assert_eq!(recompute(&["--now", "2026-08-01T00:00:00Z"]), json!([]));
    assert_eq!(recompute(&["--workspace", "src"]), json!(["recomputed_scope_mismatch"]));
    script.edit().save_claude(&repo);
    assert_eq!(recompute(&[]), json!(["recomputed_counts_mismatch"]));
    fs::remove_file(file).unwrap();
    assert_eq!(recompute(&[]), json!(["recomputed_population_mismatch"]));
}

#[test]
fn a_recorded_bundle_is_evidence_that_strict_validation_verifies_again() {
    let repo = Repo::project();
    save_many(&repo, 2);
    repo.error(&["sessions", "bundle", "--record", "--task", "T-0009"], 2, "invalid_input");
    let recorded = repo.json(&["sessions", "bundle", "--record", "--task", "t-1"]);
    assert_eq!(recorded["evidence_id"], "E-0001");
    assert_eq!(
        repo.count("evidence_links WHERE target_id = 'T-0001' AND link_role = 'session_bundle'"),
        1
    );
    let path = ".project-loop/evidence/session-bundles/e-0001-session-bundle-v1.json";
    repo.text(&["sessions", "verify", path, "--recompute"]);
    repo.text(&["validate", "--strict"]);

    repo.write(path, repo.read(path).replace("\"lowSignal\": 0", "\"lowSignal\": 1"));
    let ran = repo.run(&["--json", "validate", "--strict"]);
    assert_eq!(ran.status, Some(1));
    assert!(ran.stdout.contains("task_episodes_unreconciled"), "{ran:?}");
}

#[test]
fn recording_needs_no_init_and_leaves_the_repository_clean() {
    let repo = Repo::calc();
    assert!(repo.text(&["sessions", "bundle", "--record"]).ends_with("Recorded as E-0001.\n"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_bundle_of_the_first_rules_verifies_and_its_counts_are_not_made_again() {
    let repo = Repo::folder();
    let released =
        "tests/released/project/state/evidence/session-bundles/e-0011-session-bundle-v1.json";
    let saved = fs::read(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(released)).unwrap();
    let saved: Value = serde_json::from_slice(&saved).unwrap();
    assert_eq!(failures(&repo, &saved, &[]), json!([]));

    let guest = Guest::default();
    let mut again = bundle(&repo, &[]);
    again["scope"] = saved["scope"].clone();
    again["population"] = saved["population"].clone();
    let (bundle, recomputed) =
        (serde_json::from_value(saved).unwrap(), serde_json::from_value(again).unwrap());
    assert_eq!(guest.call(&VerifyRequest { bundle, recomputed }).unwrap().failures, []);
}
