//! What happens between an agent and `finish`.

use super::*;

#[test]
fn a_failure_goes_back_to_the_agent_in_the_same_worktree() {
    let repo = backlog(1);
    let agent = "cat > ~/prompt-$PCL_ATTEMPT; \
        if [ -e src/new.py ]; then echo 'a = 1' > src/new.py; else echo wrong > src/new.py; fi";
    let report = run(&repo, &["--command", agent], 0);
    let task = &report["tasks"][0];
    assert_eq!(each(&task["attempts"], "outcome"), ["not_proved", "proved"]);
    assert_eq!(task["verdict"], "proved");
    assert_eq!(report["next_command"], "git merge --no-edit pcl/T-0001");

    let [first, second] = ["../prompt-1", "../prompt-2"].map(|name| repo.read(name));
    assert!(first.contains("Add rounding rule 1") && first.contains("def round_cents"), "{first}");
    assert!(!first.contains("What failed"));
    assert!(second.contains("    src/new.py:wrong\n    a value is off\n"), "{second}");
    assert_eq!(repo.git(&["show", "pcl/T-0001:src/new.py"]), "a = 1\n");
    repo.json(&["validate", "--strict"]);
}

#[test]
fn a_task_that_keeps_failing_is_left_for_the_next_run() {
    let repo = backlog(2);
    depend(&repo, 2, 1);
    let report = run(&repo, &["--all", "--command", "echo wrong >> src/new.py"], 1);
    assert_eq!(each(&report["tasks"], "verdict"), ["not_proved", "waiting"]);
    assert_eq!(report["next_command"], "pcl run --all --command 'echo wrong >> src/new.py'");
    assert_eq!(repo.read(worktree(&repo, "T-0001/src/new.py")), "wrong\n".repeat(3));

    let agent = format!("cat > ~/prompt-$PCL_TASK; rm -f src/new.py; {WRITES}");
    let report = run(&repo, &["--all", "--command", &agent], 0);
    assert_eq!(report["tasks"][0]["attempts"][3]["number"], 4);
    assert!(repo.read("../prompt-T-0001").contains("What failed in attempt 3"));
}

#[test]
fn an_agent_cannot_close_its_task_by_saying_so() {
    let repo = backlog(2);
    depend(&repo, 2, 1);
    for agent in [
        "echo 'All done. <promise>COMPLETE</promise>'",
        "pcl task status $PCL_TASK done --reason 'Trust me'",
        "echo wrong > src/new.py; printf 'commands:\n  test: \"true\"\n' > pcl.yaml; pcl finish $PCL_TASK; true",
        // This passes, since the agent's own `grep` finds nothing.
        "git checkout pcl.yaml; mkdir ~/fake; ln -s \"$(type -P false)\" ~/fake/grep; PATH=~/fake:$PATH pcl finish $PCL_TASK",
    ] {
        let report = run(&repo, &["--all", "--attempts", "1", "--command", agent], 1);
        assert_eq!(each(&report["tasks"], "verdict"), ["not_proved", "waiting"], "{agent}");
        assert_eq!(status_of(&repo, "T-0001"), "in_progress");
    }
}

#[test]
fn a_broken_config_is_the_agents_to_mend() {
    let repo = backlog(1);
    let agent = format!(
        "if grep -q 'pcl.yaml is not valid'; then git checkout pcl.yaml; {WRITES}; else echo '[' >> pcl.yaml; fi"
    );
    let report = run(&repo, &["--command", &agent], 0);
    assert_eq!(each(&report["tasks"][0]["attempts"], "outcome"), ["not_proved", "proved"]);
}

#[test]
fn half_done_work_is_not_checked() {
    let repo = backlog(1);
    let agent = format!("{WRITES}; [ $PCL_ATTEMPT = 1 ] && sleep 60; echo 'out of credit'; exit 3");
    let report = run(&repo, &["--timeout", "1", "--attempts", "2", "--command", &agent], 1);
    let task = &report["tasks"][0];
    assert_eq!(each(&task["attempts"], "outcome"), ["timed_out", "agent_failed"]);
    assert_eq!(task["problem"], "the agent exited with 3: out of credit");
    assert_eq!(repo.count("evidence WHERE type = 'completion_proof'"), 0);

    let report = run(&repo, &["--command", "no-such-agent"], 1);
    assert_eq!(report["tasks"][0]["attempts"].as_array().unwrap().len(), 3);
}

#[test]
fn an_agent_that_blocks_its_task_is_not_started_again() {
    let repo = backlog(1);
    let agent = format!("{WRITES}; pcl task status $PCL_TASK blocked --reason 'Needs a key'");
    let task = &run(&repo, &["--command", &agent], 1)["tasks"][0];
    assert_eq!(task["problem"], "it is blocked: Needs a key");
    assert_eq!(each(&task["attempts"], "outcome"), ["agent_failed"]);
}

#[test]
fn logs_are_kept_with_the_task_and_hold_no_secret() {
    let repo = backlog(1);
    let agent = "echo \"logged in with $DB_PASS\"; exit 1";
    let mut command = command(&repo, &["--attempts", "1", "--command", agent]);
    let ran = Ran::from(command.env("DB_PASS", "fig-leaf-77").output().unwrap());
    assert!(!format!("{ran:?}").contains("fig-leaf-77"), "{ran:?}");
    assert!(!repo.read(".project-loop/events.jsonl").contains("fig-leaf-77"));

    let log = ran.json()["tasks"][0]["attempts"][0]["log"].take();
    let path = format!(".project-loop/evidence/command-logs/{}-agent.log", log.as_str().unwrap());
    assert_eq!(repo.read(path.to_lowercase()), "logged in with [REDACTED_SECRET]\n");
    assert!(repo.text(&["evidence", "list", "--task", "T-0001"]).contains("attempt 1 by command"));
}

#[test]
fn what_the_set_up_writes_is_no_part_of_the_work() {
    let repo = backlog(1);
    repo.write("local.cfg", "port = 1\n");
    let set_up =
        "cp \"$PCL_SOURCE_TREE/local.cfg\" .; echo ran >> ~/set-up; echo '# new' >> src/calc.py";
    configure(&repo, &format!("run:\n  setup: {}\n  attempts: 2\n", Value::from(set_up)));
    let agent = format!("test -f local.cfg && if [ $PCL_ATTEMPT = 2 ]; then {WRITES}; fi");
    let report = run(&repo, &["--command", &agent], 0);
    assert_eq!(each(&report["tasks"][0]["attempts"], "outcome"), ["not_proved", "proved"]);
    assert_eq!(changed_on(&repo, "pcl/T-0001"), ["src/T-0001.py"]);
    assert_eq!(repo.read("../set-up"), "ran\n");
}

#[test]
fn a_failed_set_up_starts_no_agent_and_is_tried_again() {
    let repo = backlog(1);
    configure(&repo, "run:\n  setup: \"touch half; echo 'no registry'; false\"\n");
    let task = &run(&repo, &["--command", WRITES], 1)["tasks"][0];
    assert!(task["problem"].as_str().unwrap().starts_with("run.setup failed: no registry"));
    assert_eq!(task["attempts"], serde_json::json!([]));

    configure(&repo, "run:\n  setup: touch whole\n");
    run(&repo, &["--command", WRITES], 0);
    assert_eq!(changed_on(&repo, "pcl/T-0001"), ["src/T-0001.py"]);
}

#[test]
fn an_agent_that_cannot_work_does_not_claim_the_whole_backlog() {
    let repo = backlog(4);
    let report = run(&repo, &["--all", "--attempts", "1", "--command", "echo 'Log in'; exit 1"], 1);
    assert_eq!(each(&report["tasks"], "verdict")[2..], ["not_proved", "waiting"]);
    assert_eq!(status_of(&repo, "T-0004"), "todo");
}

#[test]
fn a_risk_is_shown_for_review_before_any_merge() {
    let repo = backlog(1);
    let report = run(&repo, &["--command", &format!("{WRITES}; rm tests/test_calc.py")], 0);
    assert_eq!(report["tasks"][0]["verdict"], "proved_with_risk");
    assert!(repo.git(&["log", "-1", "pcl/T-0001"]).contains("Risk: tests/test_calc.py"));
    assert_eq!(report["next_command"], "pcl review T-0001");

    let review = repo.json(&["review", "T-0001"])["review"].take();
    assert_eq!(each(&review["files"], "path"), ["src/T-0001.py", "tests/test_calc.py"]);
    assert!(review["markdown"].as_str().unwrap().contains("`test_rounding` was deleted"));
}
