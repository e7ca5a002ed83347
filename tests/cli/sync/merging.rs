//! What clones that worked apart come to.

use serde_json::json;

use super::{Team, settle};

#[test]
fn a_fresh_clone_gets_everything_and_its_work_tree_stays_clean() {
    let team = Team::new();
    let (ada, bob) = team.pair_after(
        "goal create --title Invoices --budget-json '{\"days\": 3}'
         task create --title One --goal G-1 --risk high --effort 2d --owner ada --description Why
         task create --title Two --priority 5
         task depend T-2 --on T-1
         task note T-1 'Ask the bank'
         task status T-1 blocked --reason 'No key'
         task status T-1 ready --reason 'Got it'",
    );
    settle(&[&ada, &bob]);
    assert_eq!(bob.task("T-2")["dependencies"][0]["title"], "One");
    assert!(bob.text("task read T-1").ends_with("2026-07-06  ready: Got it (Ada)\n"));
    assert_eq!(bob.text("sync"), "Up to date with origin\n");
    assert_eq!(bob.repo.git(&["status", "--porcelain"]), "");
    assert_eq!(
        team.git(&["for-each-ref", "--format=%(refname)"]),
        "refs/heads/main\nrefs/pcl/sync\n"
    );
    bob.ok("validate --strict\naudit check");
}

#[test]
fn numbers_stay_as_they_were_and_a_shared_id_works_wherever_they_do() {
    let team = Team::new();
    let (ada, bob) = (team.member("Ada"), team.member("Bob"));
    ada.ok("start 'Of Ada'\ntask status T-1 todo --reason Later\nsync");
    bob.ok("start 'Of Bob'\nsync");
    ada.ok("sync");
    assert_eq!(
        (&ada.task("T-1")["title"], &bob.task("T-1")["title"]),
        (&json!("Of Ada"), &json!("Of Bob"))
    );

    let id = ada.task("T-1")["shared_id"].as_str().unwrap().to_owned();
    let goal = ada.ok("goal read G-1")["goal"]["shared_id"].as_str().unwrap().to_owned();
    assert_eq!(bob.task(&id[..8].to_uppercase())["id"], "T-0002");
    bob.repo.write("src/calc.py", "changed = True\n");
    for line in [
        "task list --goal GOAL",
        "next --target GOAL",
        "next --target TASK",
        "resume --target TASK",
        "start --task TASK",
        "handoff TASK",
        "impact --from-task TASK",
        "context pack --task TASK",
        "evidence add --file pcl.yaml --summary Settings --task TASK",
        "evidence link E-1 --target TASK --role supporting --summary Too",
        "review TASK",
        "finish TASK --dry-run",
        "report goal GOAL",
    ] {
        let printed = bob.ok(&line.replace("TASK", &id).replace("GOAL", &goal)).to_string();
        assert!(printed.contains("T-0002") || printed.contains("G-0002"), "{line}: {printed}");
    }
    assert_eq!(bob.run("task read T-zzzzzzzzzzzz").json()["error"]["hint"], "run `pcl sync`");
}

#[test]
fn the_later_edit_of_a_field_wins_and_the_other_stays_visible() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One");
    ada.ok("--now 2026-07-08T00:00:00Z task edit T-1 --title 'By Ada' --priority 1");
    bob.ok("--now 2026-07-07T00:00:00Z task edit T-1 --title 'By Bob' --effort 2d");
    ada.ok("sync");
    assert!(bob.text("sync").contains("two clones set the title of T-0001"));
    settle(&[&ada, &bob]);
    let task = bob.task("T-1");
    assert_eq!(
        json!([task["title"], task["priority"], task["effort"]]),
        json!(["By Ada", 1, "2d"])
    );

    // An edit that knew of both wins whatever its clock says.
    bob.ok("--now 2020-01-01T00:00:00Z task edit T-1 --title Agreed\nsync");
    let newcomer = team.member("Cy");
    let text = {
        newcomer.ok("sync");
        newcomer.text("task read T-1")
    };
    assert!(
        text.contains("Agreed") && text.ends_with("2026-07-07  title: By Bob (Bob)\n"),
        "{text}"
    );
    assert!(!text.contains("By Ada"), "{text}");
}

#[test]
fn an_old_edit_never_puts_finished_work_back_in_the_queue() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One");
    ada.ok("task status T-1 done --reason Shipped\nsync");
    bob.ok("--now 2030-01-01T00:00:00Z task status T-1 ready --reason Planned");
    settle(&[&ada, &bob]);
    assert_eq!(bob.task("T-1")["status"], "done");
    bob.ok("--now 2031-01-01T00:00:00Z task status T-1 ready --reason 'It broke again'");
    settle(&[&ada, &bob]);
    assert_eq!(ada.task("T-1")["status"], "ready");
}

#[test]
fn a_cycle_that_only_the_merge_makes_is_broken_and_said() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One\ntask create --title Two");
    ada.ok("task depend T-1 --on T-2\nsync");
    bob.ok("task depend T-2 --on T-1");
    settle(&[&ada, &bob]);
    assert_eq!(ada.repo.count("task_dependencies"), 1);
    assert!(ada.text("task read T-1").contains("that made a cycle"));
    ada.ok("validate");
}

#[test]
fn a_goal_that_ended_by_itself_reopens_for_a_task_from_another_clone() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("start One");
    ada.ok("task status T-1 cancelled --reason No\nsync");
    bob.ok("task create --title Two --goal G-1\nsync");
    assert_eq!(bob.ok("goal read G-1")["goal"]["status"], "open");
    settle(&[&ada, &bob]);
}

#[test]
fn clones_that_import_the_same_file_get_one_task_and_keep_their_edits() {
    let team = Team::new();
    let (ada, bob) = (team.member("Ada"), team.member("Bob"));
    for member in [&ada, &bob] {
        member.repo.write("TODO.md", "- [ ] One\n  - [ ] Two\n");
    }
    ada.ok(
        "task import TODO.md\ntask edit T-1 --priority 1\ntask status T-2 done --reason Did\nsync",
    );
    bob.ok("--now 2030-01-01T00:00:00Z task import TODO.md");
    assert_eq!(settle(&[&ada, &bob]).len(), 2);
    assert_eq!(bob.ok("task import TODO.md")["unchanged"], 2);
    assert_eq!(json!([bob.task("T-1")["priority"], bob.task("T-2")["status"]]), json!([1, "done"]));
}

#[test]
fn copies_of_one_database_do_not_double_its_records() {
    let team = Team::new();
    let (ada, bob) = (team.member("Ada"), team.member("Ada"));
    ada.ok("start One\ntask note T-1 Once");
    ada.repo.write("src/calc.py", "changed = True\n");
    ada.ok("finish T-1");
    let mut copy = ada.repo.program("cp");
    assert!(copy.args(["-R", ".project-loop"]).arg(&bob.repo.root).status().unwrap().success());
    bob.ok("--now 2030-01-01T00:00:00Z task edit T-1 --title Renamed");
    assert_eq!(settle(&[&ada, &bob]).len(), 2);
    assert_eq!(ada.task("T-1")["notes"].as_array().unwrap().len(), 1);
    assert_eq!(ada.repo.count("evidence WHERE type = 'completion_proof'"), 1);
}

#[test]
fn a_database_from_before_a_sync_loses_nothing_that_was_sent() {
    let team = Team::new();
    let (ada, bob) = team.pair_after("task create --title One");
    let database = ada.repo.path(".project-loop/project.db");
    let earlier = std::fs::read(&database).unwrap();
    ada.ok("task edit T-1 --title Edited\ntask create --title Two\nsync");
    std::fs::write(database, earlier).unwrap();
    ada.ok("task create --title Three");
    assert_eq!(settle(&[&ada, &bob]).len(), 3);
    assert_eq!(ada.task("T-1")["title"], "Edited");
}
