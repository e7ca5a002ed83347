use super::{FINISH, checked_by, finish, is_done, resumed};
use crate::evidence::{COPY, adding, with_copy};
use crate::support::{FIXED, Repo, each};

#[test]
fn a_failing_check_keeps_the_task_open_and_a_passing_one_closes_it() {
    let repo = checked_by("test -f mended || { echo one test failed; exit 3; }; echo all passed");
    let failed = finish(&repo, &[], 1);
    assert_eq!(failed["packet"]["outcome"], "INCOMPLETE_VALIDATION");
    assert_eq!(failed["checks"][0]["exit_code"], 3);
    assert_eq!(failed["checks"][0]["output_tail"], "one test failed");
    assert!(!is_done(&repo));

    repo.write("mended", "");
    let passed = finish(&repo, &[], 0);
    assert_eq!(passed["packet"]["outcome"], "COMPLETED_VERIFIED");
    assert_eq!(repo.read(passed["checks"][0]["log_path"].as_str().unwrap()).trim(), "all passed");
    assert!(is_done(&repo));
    assert_eq!(repo.count("events WHERE event_type = 'task_status_changed'"), 1);
    assert_eq!(repo.text(&["validate", "--strict"]), "OK\n");
    assert_eq!(repo.json(&["audit", "check"])["status"], "clean");
}

#[test]
fn a_rewritten_copy_keeps_the_task_open_until_it_is_superseded() {
    let repo = with_copy();
    repo.set_check("exit 0");
    repo.write("src/calc.py", FIXED);
    repo.write(COPY, "9 passed\n");
    assert_eq!(each(&finish(&repo, &[], 1)["obstacles"], "code"), ["evidence_damaged"]);
    repo.error(
        &["task", "status", "T-0001", "done", "--reason", "Trust me"],
        1,
        "evidence_damaged",
    );
    assert!(!is_done(&repo));

    repo.json(&adding("out.txt", &["--copy"]));
    repo.json(&["evidence", "supersede", "E-0001", "--with", "E-0004", "--summary", "Again"]);
    repo.write("out.txt", "the source may move on");
    assert_eq!(finish(&repo, &[], 0)["packet"]["outcome"], "COMPLETED_WITH_RISK");
}

#[test]
fn a_check_that_changes_a_tracked_file_proves_nothing() {
    let repo = checked_by("echo pass >> src/calc.py");
    let obstacle = finish(&repo, &[], 1)["obstacles"][0].take();
    assert_eq!(obstacle["code"], "tracked_files_changed");
    assert!(obstacle["message"].as_str().unwrap().ends_with("src/calc.py"));
}

#[test]
fn an_open_decision_that_blocks_the_task_keeps_it_open() {
    let repo = checked_by("exit 0");
    let blocks = r#"[{"type": "task", "id": "T-0001"}]"#;
    repo.json(&[
        "decision",
        "open",
        "--question",
        "Up?",
        "--recommendation",
        "Yes",
        "--blocks-json",
        blocks,
    ]);
    assert_eq!(each(&finish(&repo, &[], 1)["obstacles"], "code"), ["decision_open"]);
}

#[test]
fn the_packet_names_likely_impacted_files_that_were_not_touched_even_after_a_commit() {
    let repo = checked_by("exit 0");
    repo.json(&["start", "Round", "--task", "T-0001"]);
    repo.commit("Round up");
    let finished = repo.json(&["finish", "--emit-packet"])["finish"].take();
    let packet = repo.read(finished["packet"]["path"].as_str().unwrap());
    let packet: serde_json::Value = serde_json::from_str(&packet).unwrap();
    assert_eq!(each(&packet["changes"], "path"), ["src/calc.py"]);
    assert_eq!(each(&packet["untouched_likely_impacted"], "path"), ["tests/test_calc.py"]);
}

#[test]
fn only_the_usual_or_the_named_commands_are_checks_and_a_dry_run_runs_none() {
    let repo = Repo::project();
    let commands = "commands:\n  deploy: touch ran\n  test: touch ran\n  lint: touch ran\n";
    let planned =
        || repo.json(&[&FINISH[..], &["--dry-run"]].concat())["finish"]["check_plan"].take();
    let events = repo.count("events");
    repo.write("pcl.yaml", commands);
    assert_eq!(each(&planned(), "config_key"), ["lint", "test"]);
    repo.write("pcl.yaml", format!("{commands}finish:\n  checks: [test, deploy]\n"));
    assert_eq!(each(&planned(), "config_key"), ["test", "deploy"]);
    assert!(!repo.path("ran").exists() && repo.count("events") == events);
}

#[test]
fn a_request_that_cannot_be_met_is_refused_before_any_check_runs() {
    let repo = Repo::project();
    repo.error(&FINISH, 2, "finish_checks_not_configured");
    repo.write("pcl.yaml", "commands: {test: touch ran}\nfinish: {checks: [test, tset]}");
    repo.error(&FINISH, 2, "invalid_input");
    repo.set_check("touch ran");
    repo.error(&["finish", "--task", "T-0001", "--timeout", "5"], 2, "invalid_input");
    repo.error(&["finish", "--emit-packet"], 2, "invalid_input");
    repo.error(&["finish", "--emit-packet", "--task", "T-0009"], 2, "invalid_input");
    repo.error(&[&FINISH[..], &["--base=--output=ran"]].concat(), 2, "invalid_input");
    repo.json(&["task", "status", "T-0001", "cancelled", "--reason", "No need"]);
    repo.error(&FINISH, 2, "invalid_input");
    assert!(!repo.path("ran").exists() && repo.count("evidence") == 0);
}

#[test]
fn a_check_that_would_not_run_as_it_is_written_is_an_error() {
    let repo = Repo::project();
    for commands in [
        "  lint: exit 0\n  tests: exit 1",
        "  lint: exit 0\n  type-check: exit 1",
        "  test: exit 0\n  Test: exit 1",
        "  lint: exit 0\ntest: exit 1",
        "  lint: exit 0\n  test: {disabled: false}",
        "  test: '# pytest'",
        "  test: ! grep -q round_cents src/calc.py",
    ] {
        repo.write("pcl.yaml", format!("commands:\n{commands}\n"));
        repo.error(&FINISH, 2, "invalid_input");
    }
}

#[test]
fn it_works_without_commits_and_without_git() {
    for repo in [Repo::empty(), Repo::folder()] {
        repo.set_check("exit 0");
        repo.json(&["start", "Begin"]);
        let finished = finish(&repo, &[], 0);
        assert_eq!(each(&finished["changes"], "path"), ["pcl.yaml"]);
        assert_eq!(each(&finished["risks"], "code"), ["change_not_judged"]);
        repo.write("new.txt", "");
        assert_eq!(resumed(&repo)["changed_since_proof"][0], "new.txt");
    }
}

#[test]
fn the_plan_leads_from_the_open_tasks_to_a_closed_goal() {
    let repo = Repo::calc();
    repo.set_check("exit 0");
    repo.json(&["start", "Round half cents up"]);
    repo.write("src/calc.py", FIXED);
    let plan = || repo.json(&["finish"])["finish"].take();
    assert_eq!(each(&plan()["remaining_steps"], "type"), ["finish_task", "close_goal"]);
    repo.ok(plan()["next_command"].as_str().unwrap().strip_prefix("pcl ").unwrap());
    assert_eq!(plan()["finished"], true);
    assert_eq!(repo.count("goals WHERE status = 'closed'"), 1);
}

#[test]
fn a_project_that_handoff_made_serves_every_command_and_init_completes_it() {
    let repo = Repo::calc();
    repo.json(&["handoff", "--new", "Round half cents up"]);
    repo.json(&adding("src/calc.py", &["--copy", "--task", "T-0001"]));
    for command in
        ["validate --strict", "doctor", "audit check", "resume", "finish", "report kpi", "migrate"]
    {
        repo.ok(command);
    }
    let hint = repo.error(&FINISH, 2, "finish_checks_not_configured")["hint"].take();
    assert!(hint.as_str().unwrap().contains("pcl init"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");

    let completed = repo.json(&["init"]);
    assert_eq!(
        (&completed["created"], &completed["event_appended"]),
        (&false.into(), &true.into())
    );
    assert!(repo.git(&["status", "--porcelain", "-uall"]).contains(".project-loop/workflows/"));
    repo.set_check("exit 0");
    repo.write("src/calc.py", FIXED);
    finish(&repo, &[], 0);
    repo.json(&["validate", "--strict"]);
}
