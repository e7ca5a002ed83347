use std::fs;

use serde_json::{Value, json};

use super::{checked_by, finish, resumed};
use crate::support::{FIXED, Repo};

fn proved() -> (Repo, Value) {
    let repo = checked_by("echo ok");
    repo.write("src/new.py", "x = 1\n");
    fs::remove_file(repo.path(".gitignore")).unwrap();
    let finished = finish(&repo, &[], 0);
    (repo, finished)
}

#[test]
fn committing_what_was_checked_and_writing_reports_keep_the_proof_current() {
    let (repo, _) = proved();
    assert_eq!(resumed(&repo)["proof"]["state"], "current");
    repo.json(&["report", "validation"]);
    repo.commit("Finish");
    assert!(repo.text(&["resume"]).contains("T-0001 is done, and its proof is current."));
}

#[test]
fn any_later_edit_makes_the_proof_stale_until_it_is_undone() {
    let (repo, _) = proved();
    repo.git(&["update-index", "--assume-unchanged", "AGENTS.md"]);
    for path in ["src/calc.py", "src/new.py", "tests/test_calc.py", "added.txt", "AGENTS.md"] {
        let before = fs::read(repo.path(path));
        repo.write(path, "x = 2\n");
        let task = resumed(&repo);
        assert_eq!(task["proof"]["state"], "stale", "{path}");
        assert!(path == "AGENTS.md" || task["changed_since_proof"] == json!([path]), "{task}");
        match before {
            Ok(bytes) => repo.write(path, bytes),
            Err(_) => fs::remove_file(repo.path(path)).unwrap(),
        }
    }
    assert_eq!(resumed(&repo)["proof"]["state"], "current");
}

#[test]
fn stale_proof_is_renewed_by_the_command_that_resume_gives() {
    let (repo, _) = proved();
    repo.write("src/new.py", "x = 2\n");
    repo.commit("Edit afterwards");
    let standing = repo.json(&["resume", "--target", "t-1"])["handoff_packet"].take();
    assert_eq!(standing["next_safe_action"]["command"], "pcl finish T-0001");
    assert_eq!(standing["tasks"][0]["changed_since_proof"], json!(["src/new.py"]));
    assert_eq!(finish(&repo, &[], 0)["target_transition"]["changed"], false);
    assert_eq!(resumed(&repo)["proof"]["state"], "current");
}

#[test]
fn a_failure_cannot_be_edited_into_proof() {
    let repo = checked_by("exit 1");
    let packet = finish(&repo, &[], 1)["packet"]["path"].take();
    assert_eq!(resumed(&repo)["proof"]["state"], "failed");
    let packet = packet.as_str().unwrap();
    repo.write(packet, repo.read(packet).replace("incomplete_validation", "completed_verified"));
    assert_eq!(resumed(&repo)["proof"]["state"], "damaged");
    assert_eq!(repo.run(&["validate", "--strict"]).status, Some(1));
    fs::remove_file(repo.path(packet)).unwrap();
    assert_eq!(resumed(&repo)["proof"]["state"], "damaged");
}

#[test]
fn an_edited_log_damages_the_proof() {
    let (repo, finished) = proved();
    repo.write(finished["checks"][0]["log_path"].as_str().unwrap(), "better\n");
    let proof = resumed(&repo)["proof"].take();
    assert_eq!(proof["state"], "damaged");
    assert!(proof["problems"][0].as_str().unwrap().contains("E-0001"));
}

#[test]
fn proof_belongs_to_the_worktree_it_was_made_in_until_that_is_merged() {
    let repo = checked_by("exit 0");
    repo.git(&["checkout", "-q", "."]);
    repo.git(&["worktree", "add", "-q", "../linked"]);
    repo.write("../linked/src/calc.py", "changed\n");
    finish(&repo, &["--root", "../linked"], 0);
    assert_eq!(resumed(&repo)["proof"]["state"], "stale");
    repo.git(&["-C", "../linked", "commit", "-qam", "Change"]);
    repo.git(&["merge", "-q", "linked"]);
    assert_eq!(resumed(&repo)["proof"]["state"], "current");
}

#[test]
fn it_shows_a_goal_or_an_idle_project_in_either_form_and_changes_no_state() {
    let repo = Repo::project();
    assert!(repo.text(&["resume"]).starts_with("No task is in progress."));
    repo.set_check("exit 0");
    repo.json(&["start", "Rück\u{85}gabe"]);
    let before = fs::read(repo.path(".project-loop/project.db")).unwrap();
    let printed =
        repo.text(&["resume", "--target", "G-0001", "--format", "json", "--output", "../r.json"]);
    assert_eq!(printed, repo.read("../r.json"));
    let parsed: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(parsed, repo.json(&["resume", "--target", "G-0001"]));
    assert_eq!(parsed["handoff_packet"]["tasks"][0]["proof"]["state"], "none");
    repo.error(&["resume", "--target", "E-0001"], 2, "invalid_input");
    assert!(fs::read(repo.path(".project-loop/project.db")).unwrap() == before);
}

#[test]
fn it_does_not_advise_closing_a_goal_on_stale_proof() {
    let repo = Repo::calc();
    repo.set_check("exit 0");
    repo.json(&["init"]);
    repo.commit("Set up pcl");
    repo.json(&["goal", "create", "--title", "Exact invoices"]);
    repo.json(&["start", "Round half cents up", "--goal", "G-1"]);
    repo.write("src/calc.py", FIXED);
    finish(&repo, &[], 0);
    assert!(repo.text(&["resume"]).contains("pcl goal close G-0001"));
    repo.write("src/calc.py", "later");
    assert!(!repo.text(&["resume"]).contains("pcl goal close"));
}

#[test]
fn a_sensitive_file_counts_for_the_tree_but_its_own_digest_is_not_shown() {
    let repo = checked_by("exit 0");
    repo.write(".env", "PIN=1234");
    assert!(!finish(&repo, &[], 0).to_string().contains(&pcl_base::files::sha256(b"PIN=1234")));
    repo.write(".env", "PIN=4321");
    assert_eq!(resumed(&repo)["proof"]["state"], "stale");
}
