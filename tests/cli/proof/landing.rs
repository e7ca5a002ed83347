//! Proof after the merge.

use super::{WITH_RISK, finish, passing, state_of};
use crate::support::{Repo, each};

/// A repository in which each of several tasks can edit its own part of one file.
fn shared_file() -> Repo {
    let repo = passing();
    repo.set_check("echo run >> ../runs; ! grep -q broken src/parts.py");
    repo.write("src/parts.py", (0..50).map(|line| format!("x{line} = 0\n")).collect::<String>());
    repo.commit("Add parts");
    repo
}

/// Proves task `number` in two commits, on a branch and in a worktree called `w<number>`.
fn prove(repo: &Repo, number: usize) {
    let folder = format!("../w{number}");
    let git = |arguments: &[&str]| repo.git(&[&["-C", &folder], arguments].concat());
    repo.git(&["worktree", "add", "-q", &folder]);
    repo.json(&["start", "Edit a part", "--root", &folder]);
    let path = format!("{folder}/src/parts.py");
    for line in [number * 10, number * 10 + 1] {
        repo.write(
            &path,
            repo.read(&path).replace(&format!("x{line} = 0"), &format!("x{line} = 1")),
        );
        git(&["commit", "-qam", &format!("Edit line {line}")]);
    }
    repo.json(&["finish", "--emit-packet", "--root", &folder]);
}

fn throw_away(repo: &Repo, number: usize) {
    repo.git(&["worktree", "remove", &format!("../w{number}")]);
    repo.git(&["branch", "-qD", &format!("w{number}")]);
}

#[test]
fn stashed_work_is_not_discarded_though_git_changed_its_line_ends() {
    let repo = passing();
    repo.git(&["config", "core.autocrlf", "true"]);
    repo.json(&["start", "Round half cents up"]);
    repo.write("src/calc.py", super::FIXED.replace('\n', "\r\n"));
    finish(&repo, &[], 0);
    repo.git(&["stash", "-q"]);
    assert_eq!(state_of(&repo, "T-1"), "stale");
    repo.git(&["stash", "drop", "-q"]);
    assert_eq!(state_of(&repo, "T-1"), "discarded");
}

#[test]
fn merged_squashed_and_rebased_work_has_landed_and_one_run_renews_it_all() {
    let repo = shared_file();
    for number in 1..=4 {
        prove(&repo, number);
    }
    repo.git(&["merge", "-q", "--no-ff", "--no-edit", "w1"]);
    repo.git(&["merge", "-q", "--squash", "w2"]);
    repo.commit("Squash");
    repo.git(&["cherry-pick", "w3~", "w3"]);
    throw_away(&repo, 2);
    let states = || ["T-1", "T-2", "T-3", "T-4"].map(|task| state_of(&repo, task));
    assert_eq!(states(), ["landed", "landed", "landed", "stale"]);
    repo.error(&["finish", "T-1", "T-4"], 2, "work_not_here");
    throw_away(&repo, 4);
    assert_eq!(state_of(&repo, "T-4"), "discarded");
    repo.error(&["finish", "T-4"], 2, "work_not_here");

    repo.write("../runs", "");
    let renewed = repo.json(&["finish", "--landed"])["finish"].take();
    assert_eq!(each(&renewed["other_tasks"], "id"), ["T-0002", "T-0003"]);
    assert_eq!(repo.read("../runs"), "run\n");
    assert_eq!(states(), ["current", "current", "current", "discarded"]);
    assert_eq!(repo.json(&["finish", "--landed"])["finish"]["finished"], true);

    repo.write("later.py", "x = 1\n");
    assert_eq!(states(), ["landed", "landed", "landed", "discarded"]);
    assert_eq!(repo.text(&["validate", "--strict"]), "OK\n");
}

#[test]
fn a_renewal_that_fails_can_be_repeated_and_work_that_is_reverted_has_not_landed() {
    let repo = shared_file();
    prove(&repo, 1);
    repo.git(&["merge", "-q", "--squash", "w1"]);
    repo.commit("Squash");
    repo.write("src/parts.py", repo.read("src/parts.py") + "broken = 1\n");
    repo.commit("Break it");
    assert_eq!(repo.run(&["finish", "--landed"]).status, Some(1));
    assert_eq!(state_of(&repo, "T-1"), "failed");
    repo.git(&["revert", "--no-edit", "HEAD"]);
    finish(&repo, &[], 0);

    repo.git(&["revert", "--no-edit", "HEAD~2"]);
    assert_eq!(state_of(&repo, "T-1"), "stale");
}

#[test]
fn work_that_comes_back_as_a_squash_is_renewed_in_its_own_worktree() {
    let repo = shared_file();
    prove(&repo, 1);
    repo.git(&["merge", "-q", "--squash", "w1"]);
    repo.commit("Squash");
    repo.git(&["-C", "../w1", "reset", "-q", "--hard", "main"]);
    assert!(finish(&repo, &["--root", "../w1"], 0)["renews"].is_string());
}

#[test]
fn renewing_proof_does_not_clear_its_risks() {
    let repo = Repo::calc();
    repo.json(&["start", "Add a part"]);
    repo.set_check("exit 0");
    repo.write("part.py", "x = 1\n");
    finish(&repo, &[], 0);
    repo.commit("Add a part");
    let tests = repo.read("tests/test_calc.py");
    repo.write("tests/test_calc.py", "");
    repo.error(&["finish", "--landed"], 2, "invalid_input");
    repo.write("tests/test_calc.py", tests);
    repo.write("later.py", "x = 1\n");
    assert_eq!(repo.json(&["finish", "--landed"])["finish"]["packet"]["outcome"], WITH_RISK);
}

#[test]
fn a_pack_says_when_the_code_of_a_prerequisite_is_not_here() {
    let repo = shared_file();
    prove(&repo, 1);
    repo.json(&["task", "create", "--title", "Use the part"]);
    repo.json(&["task", "depend", "T-2", "--on", "T-1"]);
    assert!(repo.text(&["handoff", "T-2"]).contains("its code: not here yet; it was done on w1"));
    assert!(!repo.text(&["handoff", "T-2", "--root", "../w1"]).contains("not here"));
    repo.git(&["merge", "-q", "--squash", "w1"]);
    repo.commit("Squash");
    assert!(!repo.text(&["handoff", "T-2"]).contains("not here"));
}
