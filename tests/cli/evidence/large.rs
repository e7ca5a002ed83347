//! A project so large that `evidence list`, `doctor` and `render` read only what has changed.

use std::fs;

use serde_json::{Value, json};

use crate::support::Repo;

const COPY: &str = ".project-loop/evidence/adhoc-files/e-0002/01-out.txt";
const RECEIPT: &str = ".project-loop/evidence/context-receipts/e-0001-impact-v0.json";
const LOG: &str = ".project-loop/events.jsonl";

/// A receipt, a copy and a reference, among a thousand claims in a database of 17 MB.
fn large() -> Repo {
    let repo = Repo::project();
    repo.json(&["handoff", "T-0001"]);
    repo.write("out.txt", "3 passed\n");
    repo.write("named.txt", "4 passed\n");
    repo.json(&["evidence", "add", "--file", "out.txt", "--copy", "--summary", "Copied"]);
    repo.json(&["evidence", "add", "--file", "named.txt", "--summary", "Named"]);
    let grow = "WITH RECURSIVE up(n) AS (SELECT 4 UNION ALL SELECT n + 1 FROM up WHERE n < 1100)
        INSERT INTO evidence (id, type, path, summary, created_at)
        SELECT printf('E-%04d', n), 'defect_fix', 'inline:words', 'Said', '2026-07-06' FROM up;
        CREATE TABLE ballast AS SELECT zeroblob(17000000)";
    repo.database().execute_batch(grow).unwrap();
    repo
}

/// The codes of the findings on the first three pieces of evidence.
fn listed(repo: &Repo) -> Value {
    let all = repo.json(&["evidence", "list"])["evidence"].take();
    let mut codes = Vec::new();
    for (position, id) in ["E-0001", "E-0002", "E-0003"].into_iter().enumerate() {
        let read_afresh = repo.json(&["evidence", "show", id])["evidence"].take();
        assert_eq!(all[position]["findings"], read_afresh["findings"]);
        codes.push(all[position]["findings"][0]["code"].clone());
    }
    codes.into()
}

fn doctor(repo: &Repo) -> Vec<String> {
    let findings = repo.run(&["doctor", "--json"]).json()["findings"].take();
    let codes = findings.as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap());
    codes.filter(|code| *code != "checks_not_configured").map(String::from).collect()
}

/// Keeps the size and the modified time, as someone covering their tracks would.
fn forge(repo: &Repo, path: &str, old: &str, new: &str) {
    let modified = fs::metadata(repo.path(path)).unwrap().modified().unwrap();
    repo.write(path, repo.read(path).replacen(old, new, 1));
    let file = fs::File::options().write(true).open(repo.path(path)).unwrap();
    file.set_modified(modified).unwrap();
}

#[test]
fn a_listing_that_remembers_still_sees_every_change() {
    let repo = large();
    assert_eq!(listed(&repo), json!([null, null, null]));
    let caches = walkdir::WalkDir::new(repo.path(".project-loop/cache")).into_iter().flatten();
    let memory = caches.filter(|entry| entry.file_name() == "evidence-health").last().unwrap();

    forge(&repo, COPY, "3", "9");
    fs::remove_file(repo.path("named.txt")).unwrap();
    assert_eq!(listed(&repo), json!([null, "copy_hash_mismatch", "member_missing"]));

    // What is wrong is remembered too, and forgotten once it is mended.
    fs::write(memory.path(), "damaged").unwrap();
    assert_eq!(listed(&repo), json!([null, "copy_hash_mismatch", "member_missing"]));
    assert_eq!(listed(&repo), json!([null, "copy_hash_mismatch", "member_missing"]));
    forge(&repo, COPY, "9", "3");
    repo.write("named.txt", "4 passed\n");
    forge(&repo, "out.txt", "3", "5");
    assert_eq!(listed(&repo), json!([null, "source_drifted", null]));
}

#[test]
fn a_copy_of_the_project_is_judged_by_its_own_files() {
    let mut repo = large();
    listed(&repo);
    assert!(repo.program("cp").args(["-a", ".", "../copy"]).status().unwrap().success());
    repo.root = repo.root.with_file_name("copy");
    forge(&repo, COPY, "3", "9");
    assert_eq!(listed(&repo), json!([null, "copy_hash_mismatch", null]));
}

#[test]
fn doctor_says_what_it_left_out_and_still_finds_damage() {
    let repo = large();
    assert!(repo.text(&["doctor"]).contains("`pcl doctor --strict` does all of that"));
    assert_eq!(repo.run(&["doctor", "--strict", "--json"]).json().get("not_checked"), None);
    repo.json(&["task", "create", "--title", "Later"]);
    assert!(doctor(&repo).is_empty());

    // An event after the last comparison, and then one before it.
    repo.json(&["task", "create", "--title", "Latest"]);
    for (old, new) in [("Latest", "Forged"), ("Round half", "Round full")] {
        forge(&repo, LOG, old, new);
        assert_eq!(doctor(&repo), ["event_log_damaged"]);
        forge(&repo, LOG, new, old);
        assert!(doctor(&repo).is_empty());
    }

    forge(&repo, COPY, "3", "9");
    forge(&repo, RECEIPT, "src/calc.py", "src/fake.py");
    let strict = repo.run(&["validate", "--strict", "--json"]).json()["findings"].take();
    assert_eq!(doctor(&repo), [strict[0]["code"].as_str().unwrap(), "copy_hash_mismatch"]);
}

#[test]
fn a_secret_that_is_named_early_in_a_long_report_is_masked_at_its_end() {
    let repo = Repo::project();
    repo.json(&["goal", "create", "--title", "Deploy with DB_PASSWORD=Xk92mQv7Lp4w"]);
    let grow = "WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 700)
        INSERT INTO events SELECT 'EV-' || n, 'note_added', 'goal', 'G-0001', json_object('reason',
          n || printf('%.1000c', '.') || iif(n = 700, ' try Xk92mQv7Lp4w', '')), '2026-07-06' FROM up";
    repo.database().execute_batch(grow).unwrap();
    repo.json(&["export", "csv"]);
    let report = repo.json(&["report", "goal", "G-0001"]);
    assert!(!report.to_string().contains("Xk92mQv7Lp4w"));
    for path in ["reports/goal-G-0001.md", "exports/events.csv"] {
        let text = repo.read(format!(".project-loop/{path}"));
        assert!(!text.contains("Xk92mQv7Lp4w") && text.contains("REDACTED_SECRET"), "{path}");
    }
}
