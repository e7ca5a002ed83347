//! A task knows its base, its worktree and its checks.

use serde_json::Value;

use super::{FINISH, VERIFIED, WITH_RISK, finish, is_done, passing, resumed};
use crate::support::{FIXED, Repo, each};

fn changed(repo: &Repo, more: &[&str]) -> Vec<Value> {
    let changes = finish(repo, &[more, &["--dry-run"]].concat(), 0)["changes"].take();
    changes.as_array().unwrap().iter().map(|file| file["path"].clone()).collect()
}

fn commit_file(repo: &Repo, path: &str) {
    repo.write(path, format!("name = '{path}'\n"));
    repo.commit(path);
}

/// Commits a file to `main` from another worktree, as a colleague would.
fn main_gains(repo: &Repo, path: &str) {
    repo.git(&["worktree", "add", "-q", "../other", "main"]);
    repo.write(format!("../other/{path}"), "other = 1\n");
    repo.git(&["-C", "../other", "add", "-A"]);
    repo.git(&["-C", "../other", "commit", "-qm", path]);
    repo.git(&["worktree", "remove", "../other"]);
}

#[test]
fn however_a_task_begins_its_committed_work_is_its_change() {
    let beginnings: [&[&str]; 5] = [
        &["start", "--task", "T-1"],
        &["task", "claim", "--owner", "ada"],
        &["task", "status", "T-1", "in_progress", "--reason", "Mine"],
        &["handoff", "T-1"],
        &["handoff", "--new", "Round"],
    ];
    for beginning in beginnings {
        let repo = passing();
        if !beginning.contains(&"--new") {
            repo.json(&["init"]);
            repo.json(&["task", "create", "--title", "Round"]);
        }
        commit_file(&repo, "before.py");
        repo.json(beginning);
        commit_file(&repo, "work.py");
        assert_eq!(changed(&repo, &[]), ["work.py"], "{beginning:?}");
    }
}

#[test]
fn a_new_hand_off_is_in_progress_and_cannot_be_claimed() {
    let repo = passing();
    repo.json(&["handoff", "--new", "Round"]);
    assert_eq!(resumed(&repo)["status"], "in_progress");
    repo.error(&["task", "claim", "--owner", "kim"], 1, "no_ready_task");
}

#[test]
fn what_came_in_from_another_branch_is_no_part_of_the_change() {
    for way_in in [&["merge", "-q", "--no-edit", "main"][..], &["rebase", "-q", "main"]] {
        let repo = passing();
        repo.git(&["checkout", "-qb", "feature"]);
        commit_file(&repo, "before.py");
        repo.json(&["start", "Round"]);
        commit_file(&repo, "work.py");
        main_gains(&repo, "other.py");
        repo.git(way_in);
        commit_file(&repo, "more.py");
        assert_eq!(changed(&repo, &[]), ["more.py", "work.py"], "{way_in:?}");
        assert_eq!(finish(&repo, &[], 0)["packet"]["outcome"], VERIFIED);
    }
}

#[test]
fn work_stays_the_change_when_others_build_on_it() {
    let repo = passing();
    repo.git(&["checkout", "-qb", "feature"]);
    repo.json(&["start", "Round"]);
    commit_file(&repo, "work.py");
    repo.git(&["branch", "-f", "main"]);
    main_gains(&repo, "other.py");
    repo.git(&["merge", "-q", "main"]);
    assert_eq!(changed(&repo, &[]), ["work.py"]);
}

#[test]
fn neither_a_side_branch_nor_beginning_again_hides_a_commit() {
    let repo = passing();
    repo.json(&["start", "Round"]);
    repo.git(&["checkout", "-qb", "side"]);
    commit_file(&repo, "hidden.py");
    repo.git(&["checkout", "-q", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "--no-edit", "side"]);
    repo.json(&["task", "status", "T-1", "ready", "--reason", "Again"]);
    repo.json(&["task", "claim", "--owner", "ada"]);
    assert_eq!(changed(&repo, &[]), ["hidden.py"]);
}

#[test]
fn taking_a_task_over_takes_its_commits_along() {
    let repo = passing();
    repo.json(&["start", "Round"]);
    commit_file(&repo, "work.py");
    repo.git(&["worktree", "add", "-q", "../linked"]);
    repo.json(&["task", "status", "T-1", "ready", "--reason", "Again"]);
    repo.json(&["task", "claim", "--owner", "ada", "--root", "../linked"]);
    assert_eq!(changed(&repo, &["--root", "../linked"]), ["work.py"]);
}

#[test]
fn leaving_every_commit_behind_is_no_way_around_the_judgement() {
    let repo = passing();
    repo.json(&["start", "Round"]);
    repo.git(&["checkout", "-q", "--orphan", "fresh"]);
    repo.error(&FINISH, 2, "invalid_input");
}

#[test]
fn a_typed_base_is_the_merge_base_and_verifies_nothing_by_itself() {
    let repo = passing();
    repo.git(&["checkout", "-qb", "feature"]);
    commit_file(&repo, "before.py");
    main_gains(&repo, "other.py");
    repo.json(&["start", "Round"]);
    assert_eq!(changed(&repo, &["--base", "main"]), ["before.py"]);
    assert_eq!(each(&finish(&repo, &["--base", "main"], 0)["risks"], "code"), ["base_chosen"]);
    repo.write("src/calc.py", FIXED);
    let finished = finish(&repo, &["--base", "main"], 0);
    assert_eq!(finished["packet"]["outcome"], VERIFIED);
    assert_eq!(each(&finished["changes"], "path"), ["before.py", "src/calc.py"]);
}

#[test]
fn nobody_closes_the_task_of_another_worktree() {
    let repo = passing();
    for name in ["a", "b"] {
        let folder = format!("../{name}");
        repo.git(&["worktree", "add", "-q", &folder]);
        repo.json(&["start", name, "--root", &folder]);
        repo.write(format!("{folder}/{name}.py"), "x = 1\n");
    }
    let refused = repo.error(&["finish", "T-1", "--root", "../b"], 2, "task_in_other_worktree");
    assert!(refused["hint"].as_str().unwrap().contains("pcl finish T-0002"));
    repo.error(&FINISH, 2, "task_in_other_worktree");
    repo.error(&["finish", "--emit-packet"], 2, "invalid_input");
    for command in ["finish", "next"] {
        assert!(!repo.text(&[command, "--root", "../b"]).contains("T-0001"), "{command}");
        assert!(!repo.text(&[command]).contains("pcl finish"), "{command}");
    }
    repo.json(&["finish", "--emit-packet", "--root", "../b"]);
    assert!(!is_done(&repo));

    repo.json(&["start", "--task", "T-1", "--root", "../b"]);
    finish(&repo, &["--root", "../b"], 0);
}

#[test]
fn a_task_that_was_only_begun_in_the_main_checkout_follows_its_work() {
    let repo = passing();
    repo.json(&["handoff", "--new", "Round"]);
    repo.git(&["worktree", "add", "-q", "../linked"]);
    repo.write("../linked/src/calc.py", FIXED);
    repo.write("busy.py", "x = 1\n");
    repo.error(&["finish", "T-1", "--root", "../linked"], 2, "task_in_other_worktree");
    std::fs::remove_file(repo.path("busy.py")).unwrap();
    finish(&repo, &["--root", "../linked"], 0);
}

#[test]
fn a_check_of_its_own_stays_with_the_task() {
    let repo = passing();
    repo.json(&["start", "Round", "--check", "test -f first.py"]);
    assert!(repo.text(&["handoff", "T-1"]).contains("must pass: test -f first.py"));
    repo.write("first.py", "x = 1\n");
    finish(&repo, &["--check", "test -f second.py"], 1);
    assert_eq!(each(&finish(&repo, &[], 1)["checks"], "name"), ["test", "task", "task-2"]);
    repo.write("second.py", "x = 1\n");
    assert_eq!(finish(&repo, &[], 0)["packet"]["outcome"], VERIFIED);
    repo.error(&["finish", "T-1", "--check", " "], 2, "invalid_input");
}

#[test]
fn the_check_that_a_task_began_with_still_runs() {
    let repo = passing();
    repo.set_check("test -f wanted.py");
    repo.json(&["start", "Round"]);
    repo.set_check("exit 0");
    repo.write("src/calc.py", FIXED);
    let finished = finish(&repo, &[], 0);
    assert_eq!(each(&finished["checks"], "status"), ["passed", "failed"]);
    assert_eq!(each(&finished["risks"], "code"), ["check_replaced"]);
}

#[test]
fn checks_that_are_chosen_afterwards_are_a_risk_however_often_they_run() {
    let repo = Repo::calc();
    repo.json(&["start", "Round"]);
    repo.write("src/calc.py", FIXED);
    for more in [&["--check", "exit 0"][..], &[]] {
        assert_eq!(finish(&repo, more, 0)["packet"]["outcome"], WITH_RISK);
    }
}

#[test]
fn a_task_closed_without_proof_says_so_wherever_it_appears() {
    let repo = passing();
    repo.json(&["start", "Round", "--check", "exit 1"]);
    repo.write("src/calc.py", FIXED);
    finish(&repo, &[], 1);
    repo.json(&["task", "status", "T-1", "done", "--reason", "Trust me"]);
    for command in [
        "task list",
        "task read T-1",
        "next",
        "next --target T-1",
        "resume",
        "handoff T-1",
        "finish",
    ] {
        let printed = repo.run_line(command).success();
        assert!(printed.contains("without proof"), "{command}: {printed}");
    }
    assert_eq!(repo.json(&["next"])["type"], "prove_closed_task");
    repo.json(&["render"]);
    let page = repo.read(".project-loop/dashboard/dashboard.html");
    assert!(page.contains("closed without proof") && !page.contains("Nothing is waiting"));

    repo.json(&["task", "create", "--title", "Later"]);
    repo.json(&["task", "depend", "T-2", "--on", "T-1"]);
    assert!(repo.text(&["handoff", "T-2"]).contains("T-0001 (done, closed without proof)"));
}

#[test]
fn proof_from_before_a_task_was_reopened_does_not_count() {
    let repo = passing();
    repo.json(&["start", "Round"]);
    repo.write("src/calc.py", FIXED);
    finish(&repo, &[], 0);
    assert!(!repo.text(&["task", "list"]).contains("without proof"));
    for status in ["ready", "done"] {
        repo.json(&["task", "status", "T-1", status, "--reason", "By hand"]);
    }
    assert_eq!(repo.json(&["task", "list"])["tasks"][0]["closed_without_proof"], true);
}
