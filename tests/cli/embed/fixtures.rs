use std::collections::BTreeSet;
use std::fs;

use pcl_component::Recording;

use super::*;
use crate::support::Repo;

#[test]
fn every_fixture_holds() {
    let report = Repo::folder().text(&["replay", checkout("fixtures").to_str().unwrap()]);
    assert!(report.ends_with("differing: 0\n"));
}

#[test]
fn results_are_the_same_bytes_in_any_place_zone_and_locale() {
    let repo = Repo::folder();
    let fixtures = checkout("fixtures");
    for path in files_in(&fixtures) {
        repo.write(
            Path::new("別の 場所").join(path.strip_prefix(&fixtures).unwrap()),
            fs::read(&path).unwrap(),
        );
    }
    let here = repo.text(&["--json", "replay", fixtures.to_str().unwrap()]);
    let mut elsewhere = repo.command(&["--json", "replay", "別の 場所"]);
    elsewhere.env_remove("PCL_NOW").envs([
        ("TZ", "Pacific/Chatham"),
        ("LC_ALL", "tr_TR.UTF-8"),
        ("PATH", ""),
    ]);
    assert!(here.as_bytes() == elsewhere.output().unwrap().stdout);
}

#[test]
fn every_drift_finding_and_reconciliation_failure_has_a_fixture() {
    let repo = Repo::folder();
    for (folder, function, kind) in [
        ("drift", "drift.assess", "FindingCode"),
        ("drift", "drift.assess", "DriftDetail"),
        ("sessions", "sessions.verify", "Failure"),
    ] {
        let read =
            |path| serde_json::from_slice::<serde_json::Value>(&fs::read(path).unwrap()).unwrap();
        let fixtures = files_in(&checkout("fixtures").join(folder)).into_iter().map(read);
        let expected: String =
            fixtures.map(|fixture| fixture["calls"][0]["output"].to_string()).collect();
        let schema = repo.json(&["schema", function]);
        for case in schema["schema"]["$defs"][kind]["oneOf"].as_array().unwrap() {
            assert!(
                expected.contains(&case["const"].to_string()),
                "no fixture expects {}",
                case["const"]
            );
        }
    }
}

#[test]
fn every_exported_function_has_a_fixture_that_expects_an_answer() {
    let mut covered = BTreeSet::new();
    for path in files_in(&checkout("fixtures")) {
        let fixture: Recording = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        for call in fixture.calls {
            if call.output.is_some() {
                covered.insert(call.function);
            }
        }
    }
    let mut missing: Vec<&str> = pcl_component::functions().map(|it| it.name).collect();
    missing.retain(|name| !covered.contains(*name));
    assert!(missing.is_empty(), "add a fixture for each of {missing:?}; see docs/embedding.md");
}
