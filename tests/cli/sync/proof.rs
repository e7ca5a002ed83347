//! Proof and checks in a teammate's clone, and what must not leave with them.

use serde_json::{Value, json};

use super::{Member, Team, settle};
use crate::support::{FIXED, Ran, each};

/// Ada proves T-0001 on a branch, which she pushes. Bob has synced, and has only `main`.
fn proved_by_ada(team: &Team) -> (Member, Member) {
    let (ada, bob) = (team.member("Ada"), team.member("Bob"));
    ada.repo.git(&["switch", "-qc", "fix"]);
    ada.ok("start 'Round half cents up'");
    ada.repo.write("src/calc.py", FIXED);
    ada.repo.commit("Round up");
    ada.ok("finish T-1\nsync");
    ada.repo.git(&["push", "-q", "origin", "fix"]);
    bob.ok("sync");
    (ada, bob)
}

fn check_out_the_fix(member: &Member) {
    member.repo.git(&["fetch", "-q"]);
    member.repo.git(&["switch", "-q", "fix"]);
}

fn risk_codes(finished: &Value) -> Vec<&str> {
    each(&finished["finish"]["risks"], "code")
}

#[test]
fn a_teammate_reviews_it_as_a_report_until_the_checks_run_there() {
    let team = Team::new();
    let (ada, bob) = proved_by_ada(&team);
    assert_eq!(ada.ok("review T-1")["review"]["verdict"], "verified");

    assert!(bob.text("task list").contains("done, proved elsewhere"));
    assert!(bob.text("task read T-1").contains("`pcl review T-0001` has the verdict"));
    assert!(ada.task("T-1")["proved_elsewhere"].is_null());
    let page = bob.text("review T-1");
    for part in
        ["not proved", "Another clone reports", "sent as Ada", "test passed", "`src/calc.py`"]
    {
        assert!(page.contains(part), "{part}: {page}");
    }
    assert_eq!(bob.error_code("review T-1 --run"), "work_not_here");
    assert_eq!(bob.error_code("finish T-1"), "work_not_here");
    assert!(
        bob.repo
            .read(".project-loop/evidence/command-logs/e-0001-check.log")
            .contains("ran in .\n")
    );

    check_out_the_fix(&bob);
    assert_eq!(bob.ok("review T-1")["review"]["verdict"], "needs_review");
    assert!(bob.text("resume --target T-1").contains("done, and another clone reports"));
    assert_eq!(bob.ok("review T-1 --run")["review"]["verdict"], "verified");
    assert_eq!(risk_codes(&bob.ok("finish T-1")), ["judged_elsewhere"]);
    assert_eq!(risk_codes(&bob.ok("finish T-1")), ["judged_elsewhere"]);
    settle(&[&ada, &bob]);
    bob.ok("validate --strict");
}

#[test]
fn a_base_that_the_sender_chose_hides_no_weakened_test() {
    let team = Team::new();
    let (ada, bob) = (team.member("Ada"), team.member("Bob"));
    ada.repo.git(&["switch", "-qc", "fix"]);
    ada.repo.write("tests/test_calc.py", "def test_rounding():\n    pass\n");
    ada.repo.commit("Weaken a test before the task begins");
    ada.ok("start Fix");
    ada.repo.write("src/calc.py", FIXED);
    ada.repo.commit("Round up");
    ada.ok("finish T-1\nsync");
    ada.repo.git(&["push", "-q", "origin", "fix"]);
    bob.ok("sync");
    check_out_the_fix(&bob);
    assert_eq!(bob.run("review T-1").json()["review"]["verdict"], "blocked");
}

#[test]
fn a_task_that_was_reopened_and_forced_done_has_no_proof_in_any_clone() {
    let team = Team::new();
    let (ada, bob) = proved_by_ada(&team);
    assert!(bob.task("T-1")["closed_without_proof"].is_null());
    ada.ok("task status T-1 todo --reason Broken\ntask status T-1 done --reason 'Trust me'");
    let newcomer = team.member("Cy");
    settle(&[&ada, &bob, &newcomer]);
    assert_eq!(newcomer.task("T-1")["closed_without_proof"], true);
    ada.ok("finish T-1");
    settle(&[&ada, &bob, &newcomer]);
    assert!(bob.task("T-1")["closed_without_proof"].is_null());
}

#[test]
fn a_pack_says_that_another_clones_code_is_not_here() {
    let team = Team::new();
    let (_ada, bob) = proved_by_ada(&team);
    bob.ok("task create --title Next\ntask depend T-2 --on T-1");
    assert!(bob.text("handoff T-2").contains("not here yet; it was done on fix"));
}

#[test]
fn an_edited_log_is_not_sent_as_proof() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("start One");
    ada.repo.write("src/calc.py", FIXED);
    let log = ada.ok("finish T-1")["finish"]["checks"][0]["log_path"].take();
    ada.repo.write(log.as_str().unwrap(), "All fine\n");
    assert!(ada.text("sync").contains("the proof of T-0001 is damaged"));
    bob.ok("sync");
    assert_eq!(bob.task("T-1")["closed_without_proof"], true);
}

#[test]
fn a_check_from_another_clone_runs_only_once_it_is_accepted() {
    let team = Team::new();
    let (ada, bob) =
        team.pair_after("task create --title One\ntask edit T-1 --check 'touch ../ran'");
    let has_run = || bob.repo.home().join("ran").exists();
    bob.ok("task claim --owner bob --sync");
    assert_eq!(bob.task("T-1")["unaccepted_checks"], json!(["touch ../ran"]));
    bob.repo.write("src/calc.py", FIXED);
    assert_eq!(risk_codes(&bob.ok("finish T-1")), ["check_not_accepted"]);
    bob.ok("review T-1 --run");
    assert!(!has_run());

    assert_eq!(bob.text("task accept T-1"), "T-0001 will run: touch ../ran\n");
    assert_eq!(risk_codes(&bob.ok("finish T-1")), [""; 0]);
    assert!(has_run());
    settle(&[&ada, &bob]);
}

#[test]
fn no_secret_local_path_or_evidence_leaves_and_a_dry_run_shows_what_does() {
    let team = Team::new();
    let (ada, bob) = (team.member("Ada"), team.member("Bob"));
    let home = ada.repo.home().display().to_string().replace('\\', "/");
    let token = ["ghp", "Zx8kQ2mV7nB4cL9pR1sT6wY3uH5jD0aFgE2i"].join("_");
    let description = format!("Use {token} and plum-tree-4711 in {home}/repo/src and {home}/notes");
    ada.repo.write("private.txt", "Only for this machine");
    ada.ok(&format!(
        "start 'One\u{a0}{token}' --check 'ls {home}/repo/src'
         task edit T-1 --description '{description}'
         task note T-1 '{description}'
         evidence add --file private.txt --copy --summary 'Private words' --task T-1
         handoff T-1"
    ));
    ada.repo.git(&["worktree", "add", "-qb", "fix", "../tree-one"]);
    ada.repo.write("../tree-one/src/calc.py", FIXED);
    ada.ok("--root ../tree-one start --task T-1\n--root ../tree-one finish T-1");
    ada.repo.git(&["worktree", "remove", "--force", "../tree-one"]);

    let sync = |flags: &str| {
        let mut command = ada.command(&format!("--json sync {flags}"));
        Ran::from(command.env("DEPLOY_PASSWORD", "plum-tree-4711").output().unwrap()).json()
    };
    let events = ada.repo.count("events");
    let preview = sync("--dry-run");
    assert_eq!(
        (ada.repo.count("events"), team.git(&["for-each-ref", "refs/pcl"])),
        (events, "".into())
    );
    assert_eq!(sync("")["sent"], preview["sent"]);
    let file = team.git(&["show", "refs/pcl/sync:changes-v1.jsonl"]);
    let parse = |line| serde_json::from_str::<Value>(line).unwrap();
    let shown = preview["changes"].as_array().unwrap().iter().map(|it| it["change"].clone());
    assert_eq!(Vec::from_iter(file.lines().map(parse)), Vec::from_iter(shown));

    let sent = team.everything_sent();
    for private in
        [&token, "plum-tree", &home, "tree-one", "Only for this", "private.txt", "Private words"]
    {
        assert!(!sent.contains(private), "{private} is in {sent}");
    }
    bob.ok("sync\ntask edit T-1 --priority 1\nsync");
    let masked = "Use [REDACTED_SECRET] and [REDACTED_SECRET] in ./src and ~/notes";
    assert_eq!(bob.task("T-1")["description"], masked);
    ada.ok("sync");
    assert_eq!(ada.task("T-1")["description"], description);
}

#[test]
fn a_fresh_clone_is_pointed_to_the_tasks_of_others() {
    let fresh = Team::new().member("Bob");
    for line in ["task list", "next"] {
        let hint = fresh.run(line).json()["error"]["hint"].take();
        assert!(hint.as_str().unwrap().contains("pcl sync"), "{line}: {hint}");
    }
}

#[test]
fn a_project_in_a_subfolder_shares_the_proof_of_a_change_above_it() {
    let team = Team::new();
    let (ada, bob) = (team.member("Ada"), team.member("Bob"));
    for member in [&ada, &bob] {
        member.repo.write("app/pcl.yaml", "commands:\n  test: echo ran\n");
        member.repo.commit("Add a project");
    }
    ada.ok("--root app start One");
    ada.repo.write("src/calc.py", FIXED);
    ada.ok("--root app finish T-1\n--root app sync");
    bob.ok("--root app sync");
    assert_eq!(bob.ok("--root app task read T-1")["task"]["proved_elsewhere"], true);
}
