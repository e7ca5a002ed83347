//! `task claim --sync`, and tasks that are in progress in another clone.

use std::collections::BTreeSet;
use std::process::Stdio;

use super::{Team, settle};
use crate::support::Ran;

const CLAIM: &str = "task claim --owner agent --sync";

#[test]
fn clones_that_claim_at_once_get_different_tasks() {
    let team = Team::new();
    let (ada, _) =
        team.pair_after("task create --title A\ntask create --title B\ntask create --title C");
    // With one name, owner and clock, nothing but its token tells one claim from another.
    let members: Vec<_> = (0..4).map(|_| team.member("Bot")).collect();
    let mut children = Vec::new();
    for member in &members {
        let mut command = member.command(&format!("--json {CLAIM}"));
        children.push(command.stdout(Stdio::piped()).spawn().unwrap());
    }
    let mut outcomes = BTreeSet::new();
    for child in children {
        let printed = Ran::from(child.wait_with_output().unwrap()).json();
        outcomes.insert(
            printed["title"].as_str().or(printed["error"]["code"].as_str()).unwrap().to_owned(),
        );
    }
    assert_eq!(Vec::from_iter(outcomes), ["A", "B", "C", "no_ready_task"]);
    assert_eq!(ada.error_code(CLAIM), "no_ready_task");
}

#[cfg(unix)]
#[test]
fn a_claim_that_the_remote_did_not_take_is_not_made() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One");
    assert_eq!(
        ada.run_with_git("push", "exit 1", CLAIM).json()["error"]["code"],
        "sync_push_refused"
    );
    assert_eq!(ada.task("T-1")["status"], "todo");
    ada.ok("sync");
    assert_eq!(bob.ok(CLAIM)["title"], "One");
}

#[cfg(unix)]
#[test]
fn a_claim_whose_answer_was_lost_is_made_once() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One\ntask create --title Two");
    assert_eq!(ada.run_with_git("push", "git \"$@\"; exit 1", CLAIM).json()["title"], "One");
    assert_eq!(bob.ok(CLAIM)["title"], "Two");
    settle(&[&ada, &bob]);
    assert!(ada.task("T-1")["held_by"].is_null());
}

#[cfg(unix)]
#[test]
fn a_task_that_this_clone_takes_during_the_push_is_not_given_out_again() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One\ntask create --title Two");
    let pcl = env!("CARGO_BIN_EXE_pcl");
    let meanwhile = format!("mkdir ../once 2>&- && {pcl} task claim --owner other >&2; git \"$@\"");
    assert_eq!(ada.run_with_git("push", &meanwhile, CLAIM).json()["title"], "Two");
    settle(&[&ada, &bob]);
    assert_eq!(bob.task("T-1")["owner"], "other");
}

#[test]
fn a_claim_through_the_remote_beats_one_made_apart() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One");
    ada.ok(CLAIM);
    bob.ok("--now 2030-01-01T00:00:00Z task claim --owner bob");
    assert!(bob.text("sync").contains("T-0001 was in progress here"));
    settle(&[&ada, &bob]);
    assert_eq!(
        (&bob.task("T-1")["owner"], &bob.task("T-1")["held_by"]),
        (&"agent".into(), &"Ada".into())
    );
}

#[test]
fn another_clones_task_is_left_alone_until_it_is_freed_or_taken_over() {
    let team = Team::new();
    let (ada, bob) = team.pair_after(&format!("task create --title One\n{CLAIM}"));
    assert!(!bob.ok("next")["command"].to_string().contains("T-0001"));
    assert_eq!(bob.error_code("finish T-1"), "task_in_other_clone");
    assert_eq!(bob.error_code("review T-1"), "task_in_other_clone");

    bob.ok("start --task T-1\nsync");
    ada.ok("sync");
    assert_eq!(ada.task("T-1")["held_by"], "Bob");
    assert!(bob.task("T-1")["held_by"].is_null());

    bob.ok("task status T-1 todo --reason 'Its machine is gone'\nsync");
    assert_eq!(ada.ok("task claim --owner somebody-else --sync")["title"], "One");
}
