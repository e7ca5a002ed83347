use std::fs;

use super::{LOG, strict_errors};
use crate::evidence::with_copy;
use crate::support::{Repo, each, utf16};

fn break_by_hand(repo: &Repo, sql: &str) {
    repo.database().execute_batch(&format!("PRAGMA foreign_keys = OFF; {sql}")).unwrap();
}

#[test]
fn a_dangling_link_is_an_error_and_an_unknown_target_type_is_not() {
    let repo = with_copy();
    let link = |values| format!("INSERT INTO evidence_links VALUES ({values}, 'supporting', 't')");
    break_by_hand(&repo, &link("'E-0001', 'planet', 'X-1'"));
    repo.json(&["validate", "--strict"]);

    break_by_hand(&repo, &link("'E-0001', 'task', 'T-0099'"));
    break_by_hand(&repo, &link("'E-0001', 'agent_job', 'J-0099'"));
    assert_eq!(strict_errors(&repo), ["evidence_link_dangling"; 2]);
    repo.json(&["validate"]);

    break_by_hand(&repo, "DELETE FROM evidence_links");
    break_by_hand(&repo, &link("'E-0099', 'task', 'T-0001'"));
    assert_eq!(strict_errors(&repo), ["foreign_key_violation", "evidence_link_dangling"]);
}

#[test]
fn an_artifact_path_must_exist_unless_it_is_inline_or_a_url() {
    let repo = Repo::project();
    let insert = |number, path| {
        let values = format!("'E-000{number}', 'note', '{path}', 't'");
        break_by_hand(
            &repo,
            &format!("INSERT INTO evidence (id, type, path, created_at) VALUES ({values})"),
        );
    };
    for (number, path) in (1..).zip(["inline:x", "https://example.com/run/1", "src"]) {
        insert(number, path);
    }
    repo.json(&["validate", "--strict"]);
    insert(4, "gone.txt");
    assert_eq!(strict_errors(&repo), ["artifact_missing"]);
}

#[test]
fn a_missing_setup_file_warns_and_fails_only_under_strict() {
    let repo = Repo::project();
    fs::remove_file(repo.path("pcl.yaml")).unwrap();
    assert_eq!(repo.json(&["validate"])["warnings"][0], "pcl.yaml is missing");
    assert_eq!(strict_errors(&repo), ["setup_file_missing"]);
    repo.json(&["init"]);
    repo.json(&["validate", "--strict"]);
}

#[test]
fn a_broken_database_is_a_finding_with_a_way_out() {
    let repo = Repo::project();
    break_by_hand(&repo, "DROP TABLE decisions");
    assert_eq!(strict_errors(&repo), ["table_missing"]);

    repo.write(".project-loop/project.db", "not a database at all".repeat(100));
    assert_eq!(repo.error(&["task", "list"], 4, "data_store_error")["hint"], "run `pcl doctor`");
    let examined = repo.run(&["doctor"]);
    assert_eq!(examined.status, Some(1));
    assert!(examined.stdout.contains("from a backup"), "{examined:?}");
}

#[test]
fn doctor_explains_each_problem_with_a_next_step() {
    let repo = Repo::project();
    repo.write("go.mod", "");
    repo.write(LOG, "junk\n");
    let findings = repo.json(&["doctor"])["findings"].take();
    assert_eq!(each(&findings, "code"), ["checks_not_configured", "event_log_damaged"]);
    let hints = each(&findings, "hint");
    assert!(hints[0].contains("go test") && hints[1].contains("pcl audit repair --apply"));
    assert_eq!(repo.run(&["doctor", "--strict"]).status, Some(1));
}

#[test]
fn an_edited_cut_resaved_rebound_or_deleted_receipt_fails_strict_validation() {
    let repo = Repo::project();
    repo.json(&["handoff", "T-0001"]);
    let path = ".project-loop/evidence/context-receipts/e-0001-impact-v0.json";
    let whole = repo.read(path);
    let spoiled: [Vec<u8>; 4] = [
        whole.replace("src/calc.py", "src/else.py").into(),
        whole.replace("T-0001", "T-0002").into(),
        whole[..whole.len() / 2].into(),
        utf16(&whole),
    ];
    for receipt in spoiled {
        repo.write(path, receipt);
        assert!(strict_errors(&repo)[0].starts_with("receipt_"));
    }
    fs::remove_file(repo.path(path)).unwrap();
    assert_eq!(strict_errors(&repo), ["receipt_missing"]);
}

#[test]
fn the_rules_about_records_are_part_of_validation_and_of_its_report() {
    let repo = Repo::project();
    break_by_hand(&repo, "UPDATE tasks SET related_goal_id = 'G-0009'");
    assert_eq!(repo.run(&["validate"]).status, Some(1));
    assert_eq!(strict_errors(&repo), ["record_invalid", "foreign_key_violation"]);
    assert_eq!(repo.json(&["report", "validation", "--strict"])["report"]["ok"], false);
    assert!(repo.read(".project-loop/reports/validation-strict.md").contains("G-0009"));
}
