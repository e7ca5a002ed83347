use std::collections::BTreeSet;

use super::{Records, ids};
use crate::support::Repo;

#[test]
fn lists_order_by_priority_then_number_past_9999() {
    let records = Records::after("task create --title first");
    records.sql("UPDATE tasks SET id = 'T-9998'");
    records.ok("task create --title second\ntask create --title third\ntask create --title urgent --priority -1");
    assert_eq!(ids(&records.ok("task list")["tasks"]), ["T-10001", "T-9998", "T-9999", "T-10000"]);
}

#[test]
fn ids_and_statuses_are_read_as_people_type_them() {
    let records =
        Records::after("task create --title a --risk HIGH\ntask status t-1 In-Progress --reason r");
    assert_eq!(ids(&records.ok("task list --status 'in progress'")["tasks"]), ["T-0001"]);
    assert_eq!(records.ok("task read T-1")["task"]["risk"], "high");
}

#[test]
fn a_description_may_be_a_list_and_is_shown_as_lines() {
    let records = Records::new();
    records.0.json(&[
        "task",
        "create",
        "--title",
        "\u{1b}[2Jwipe",
        "--description",
        "- one\n- two",
    ]);
    let shown = records.text("task read T-0001");
    assert!(shown.contains("\n- one\n- two\n") && !shown.contains('\u{1b}'), "{shown}");
}

#[test]
fn bad_fields_and_unknown_ids_are_refused() {
    let records = Records::new();
    assert_eq!(records.refused("task create --title ' '"), "--title is missing or blank");
    assert_eq!(records.refused("task create --title --json"), "--title is missing or blank");
    assert_eq!(records.refused("task create --title a --risk x"), "`x` is not a valid risk");
    assert_eq!(records.refused("task create --title a --goal G-7"), "goal G-0007 does not exist");
    assert_eq!(records.refused("task read G-0001"), "`G-0001` is not a valid task id");
}

#[test]
fn a_dependency_that_closes_a_cycle_is_refused() {
    let records = Records::after(
        "task create --title a
         task create --title b
         task create --title c
         task depend T-2 --on T-1
         task depend T-3 --on T-2",
    );
    for first in ["T-1", "T-2", "T-3"] {
        assert!(records.refused(&format!("task depend T-1 --on {first}")).contains("cycle"));
    }
    records.ok("task undepend T-2 --on T-1\ntask depend T-1 --on T-3");
    assert_eq!(ids(&records.ok("task read T-3")["task"]["dependents"]), ["T-0001"]);
}

#[test]
fn asking_for_the_current_status_logs_no_change() {
    let records = Records::after("task create --title a");
    assert_eq!(records.text("task status T-1 todo --reason r"), "T-0001 is already todo\n");
    assert_eq!(records.0.count("events WHERE event_type = 'task_status_changed'"), 0);
}

#[test]
fn claim_takes_the_most_urgent_task_that_is_ready_and_free() {
    let records = Records::after(
        "goal create --title dropped
         task create --title waits --priority 1
         task create --title reserved --priority 2 --owner bob
         task create --title orphan --priority 3 --goal G-1
         task create --title later --priority 9
         task create --title sooner --priority 8
         task status T-5 ready --reason r
         task depend T-1 --on T-4
         goal cancel G-1 --summary s",
    );
    let claim = || records.text("task claim --owner ada");
    assert_eq!([claim(), claim()], ["T-0005\n", "T-0004\n"]);
    records.refused_as("task claim --owner ada", 1, "no_ready_task");
    records.ok("task status T-4 done --reason r");
    assert_eq!(claim(), "T-0001\n");
    assert_eq!(records.text("task claim --owner bob"), "T-0002\n");
}

#[test]
fn a_claimed_task_that_is_put_back_can_be_claimed_by_another() {
    let records = Records::after(
        "task create --title a\ntask claim --owner ada\ntask status T-1 todo --reason crashed",
    );
    assert_eq!(records.ok("task claim --owner bob")["owner"], "bob");
}

#[test]
fn sixteen_claims_at_once_never_share_a_task() {
    let records = Records::after(&"task create --title a\n".repeat(12));
    let results = records.race((0..16).map(|agent| format!("task claim --owner agent-{agent}")));
    let (won, lost): (Vec<_>, Vec<_>) = results.iter().partition(|ran| ran.status == Some(0));
    assert_eq!(
        (won.len(), won.iter().map(|ran| &ran.stdout).collect::<BTreeSet<_>>().len()),
        (12, 12)
    );
    assert!(lost.iter().all(|ran| ran.status == Some(1)), "{lost:?}");
    assert_eq!(records.0.count("(SELECT DISTINCT owner FROM tasks)"), 12);
}

#[test]
fn start_works_without_init_and_leaves_the_repository_clean() {
    let repo = Repo::calc();
    assert_eq!(repo.json(&["start", "Round up", "--dry-run"])["status"], "planned");
    assert!(!repo.path(".project-loop").exists());
    let started = repo.json(&["--root", "src", "start", "Round up\r\n\r\nHalf cents too"]);
    assert_eq!(started["next_actions"][0]["command"], "pcl handoff T-0001");
    assert_eq!(
        started["result"]["receipt"]["repository_revision"],
        repo.git(&["rev-parse", "HEAD"]).trim()
    );
    let task = repo.json(&["task", "read", "T-0001"])["task"].take();
    let fields = ["title", "description", "status", "related_goal_id"].map(|field| &task[field]);
    assert_eq!(fields, ["Round up", "Half cents too", "in_progress", "G-0001"]);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn start_adds_work_beside_a_task_in_progress_only_when_told() {
    let records = Records::after("start first");
    assert_eq!(records.ok("start first")["status"], "active_work_exists");
    records.refused_as("start second", 2, "active_work_exists");
    assert_eq!(records.0.count("tasks"), 1);
    records.ok("start second --new\nstart third --goal G-1\ntask create --title fourth\nstart now --task T-4");
    assert_eq!(
        (records.0.count("goals"), records.0.count("tasks WHERE status = 'in_progress'")),
        (2, 4)
    );
    records.ok("task status T-4 done --reason r");
    assert!(records.refused("start again --task T-4").contains("is done"));
}

#[test]
fn a_task_is_not_done_while_its_stored_evidence_is_damaged() {
    let records = Records::after(
        "task create --title a\nevidence add --file src/calc.py --copy --task T-0001 --summary s",
    );
    records.0.write(".project-loop/evidence/adhoc-files/e-0001/01-calc.py", "rewritten");
    records.refused_as("task status T-1 done --reason r", 1, "evidence_damaged");
    records.ok("task status T-1 cancelled --reason r");
}
