//! Whatever somebody who can push may put on the ref.

use serde_json::{Value, json};

use super::{Team, settle};

/// Adds a commit with this file to the shared ref.
fn push_file(team: &Team, name: &str, contents: impl AsRef<[u8]>) {
    let repo = &team.0;
    repo.git(&["fetch", "-q", "shared.git", "refs/pcl/sync"]);
    repo.git(&["checkout", "-q", "--detach", "FETCH_HEAD"]);
    repo.git(&["rm", "-qr", "."]);
    repo.write(name, contents);
    repo.git(&["add", name]);
    repo.git(&["commit", "-qm", "By hand"]);
    repo.git(&["push", "-q", "shared.git", "HEAD:refs/pcl/sync"]);
}

fn change(record: &Value, setting: Value) -> String {
    json!({"record": record, "at": "2031-01-01T00:00:00+00:00", "by": "Eve", "sets": [setting]})
        .to_string()
}

#[test]
fn what_is_not_valid_is_counted_and_the_rest_is_taken() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One");
    let id = &ada.task("T-1")["shared_id"];
    let faulty = [
        "not JSON".to_owned(),
        "[".repeat(100_000),
        change(&json!("T-0001"), json!({"title": "By number"})),
        change(&json!("T-../../../etc"), json!({"title": "A path"})),
        change(id, json!({"title": "x".repeat(2 << 20)})),
        change(id, json!({"status": {"status": "deleted"}})),
        change(id, json!({"check": " "})),
        change(id, json!({"budget": "{}"})),
        change(id, json!({"goal": id})),
        change(id, json!({"waits_for": {"task": id, "waits": true}})),
        change(id, json!({"created_at": "yesterday"})),
        change(id, json!({"proof": {"passed": true, "packet": {}, "logs": []}})),
    ];
    let valid = [
        change(id, json!({"title": "\u{1b}[2JTaken'); DROP TABLE tasks; --"})),
        change(id, json!({"waits_for": {"task": "T-kkkkkkkkkkkk", "waits": true}})),
        change(&json!("T-zzzzzzzzzzzz"), json!({"priority": 1})),
    ];
    push_file(&team, "changes-v1.jsonl", [&faulty[..], &valid].concat().join("\n"));
    push_file(&team, "something-else", "Hello");

    let report = bob.ok("sync");
    let count = |warning: &Value| {
        warning.as_str()?.strip_prefix("passed over ")?.split(' ').next()?.parse().ok()
    };
    let passed_over: Vec<usize> =
        report["warnings"].as_array().unwrap().iter().filter_map(count).collect();
    assert_eq!(
        (passed_over.iter().sum::<usize>(), &report["received"]),
        (faulty.len() + 1, &json!(3))
    );
    assert!(bob.text("task list").contains("\\u{1b}[2JTaken"));
    assert_eq!(settle(&[&ada, &bob]).len(), 1);
    bob.ok("validate --strict");
}

#[test]
fn too_many_changes_at_once_are_refused() {
    let team = Team::new();
    let (_, bob) = team.pair_after("task create --title One");
    push_file(&team, "changes-v1.jsonl", "x\n".repeat(1_000_001));
    let ran = bob.repo.run(&["sync"]);
    assert!(ran.status == Some(1) && ran.stderr.contains("more than 1000000 changes"), "{ran:?}");
}

#[test]
fn a_packet_cannot_name_an_option_or_a_file_outside() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("start One");
    ada.repo.write("src/calc.py", "changed = True\n");
    let preview = ada.ok("finish T-1\nsync --dry-run");
    let changes = preview["changes"].as_array().unwrap();
    let honest =
        &changes.iter().find(|it| it["change"]["sets"][0]["proof"].is_object()).unwrap()["change"];
    let mut lines = String::new();
    for (place, value) in [
        ("repository/base_revision", "--output=written"),
        ("repository/branch", "--all"),
        ("changes/0/path", "../../outside"),
        ("changes/0/path", "/dev/zero"),
    ] {
        let mut forged = honest.clone();
        *forged.pointer_mut(&format!("/sets/0/proof/packet/{place}")).unwrap() = json!(value);
        lines += &format!("{forged}\n");
    }
    push_file(&team, "changes-v1.jsonl", lines);
    assert!(bob.text("sync").contains("passed over 4 of the remote's changes"));
    assert_eq!(bob.repo.count("evidence"), 0);
}

#[test]
fn a_text_too_long_to_be_taken_is_cut_before_it_is_sent() {
    let team = Team::new();
    let (ada, bob) = (team.member("Ada"), team.member("Bob"));
    ada.repo.write(
        "big.json",
        json!({"number": 1, "title": "Big", "body": "é ".repeat(400_000)}).to_string(),
    );
    ada.ok("task import big.json");
    assert!(ada.text("sync").contains("its start was sent"));
    assert_eq!(bob.ok("sync")["warnings"], json!([]));
    assert_eq!(bob.task("T-1")["title"], "Big");
}
