use super::Records;
use crate::support::Repo;

/// Does what `next` says until nothing is under way, and returns the types of the steps.
fn follow(records: &Records) -> Vec<String> {
    let mut taken = Vec::new();
    let mut commands = Vec::new();
    loop {
        let step = records.ok("next");
        let [kind, command] = ["type", "command"].map(|key| step[key].as_str().unwrap().to_owned());
        if kind == "create_goal" {
            return taken;
        }
        assert!(!commands.contains(&command), "`{command}` came round again after {commands:#?}");
        let placeholders_filled = command.replace("'<", "'It is ").replace(">'", "'");
        records.ok(placeholders_filled.strip_prefix("pcl ").unwrap());
        commands.push(command);
        taken.push(kind);
    }
}

/// With a change too, so that `finish` has something to prove.
fn with_a_check() -> Records {
    let records = Records::new();
    records.0.write("pcl.yaml", "commands:\n  test: git --version\n");
    records.0.write("work.py", "done = True\n");
    records
}

#[test]
fn a_new_user_is_led_from_start_through_handoff_to_finish() {
    let hint = Repo::calc().error(&["next"], 3, "not_initialized")["hint"].take();
    assert!(hint.as_str().unwrap().contains("pcl start"));
    let records = with_a_check();
    assert_eq!(records.ok("next")["command"], "pcl start '<what to do>'");
    records.ok("start 'Round cents up'");
    assert_eq!(follow(&records)[..2], ["work_on_task", "finish_task"]);
    assert_eq!(records.0.count("goals WHERE status = 'closed'"), 1);
}

#[test]
fn a_project_without_checks_is_not_sent_to_finish() {
    let records = Records(Repo::empty());
    records.ok("start 'Write the first file'");
    assert_eq!(
        follow(&records),
        ["work_on_task", "set_up_checks", "close_unproven_task", "close_goal"]
    );
}

#[test]
fn following_next_settles_every_kind_of_record() {
    let records = with_a_check();
    records.ok("goal create --title empty
         goal create --title stuck
         task create --title blocked --goal G-2
         task create --title waits --goal G-2
         task create --title loose
         task depend T-2 --on T-1
         task status T-1 blocked --reason r
         feature add --name broken --surface s
         feature add --name untested --surface s
         defect open --feature F-1 --severity low --expected e --actual a
         loop run regression_loop
         loop run regression_loop
         jobs cancel J-2 --summary s
         agent register --name ada --role r --adapter manual
         jobs lease J-1 --agent A-1 --ttl-seconds 0
         verification record --run WR-1 --result needs_human --reason r
         decision open --question q --recommendation r");
    let taken = follow(&records);
    let expected = "resolve_decision reap_expired_leases open_escalation resolve_escalation continue_workflow \
        record_verification complete_workflow resolve_workflow_failure triage_defect start_defect fix_defect \
        verify_defect close_defect work_on_task finish_task continue_goal close_goal unblock_task cover_feature";
    let mut first_seen = taken.clone();
    let mut seen = std::collections::BTreeSet::new();
    first_seen.retain(|kind| seen.insert(kind.clone()));
    assert_eq!(first_seen.join(" "), expected);
    records.ok("validate --strict");
}

#[test]
fn a_target_is_answered_with_what_holds_it_up() {
    let records = Records::after(
        r#"task create --title first
           task create --title second
           task create --title urgent --priority 1
           task depend T-2 --on T-1"#,
    );
    assert_eq!(records.ok("next")["command"], "pcl handoff T-0003");
    assert_eq!(records.ok("next --target T-2")["command"], "pcl handoff T-0001");
    records.ok(r#"decision open --question q --recommendation r --blocks-json '[{"type": "task", "id": "T-0001"}]'"#);
    let step = records.ok("next --target T-2");
    assert_eq!(
        (&step["type"], &step["requires_human"]),
        (&"resolve_decision".into(), &true.into())
    );
    assert_eq!(records.ok("next --target T-3")["requires_human"], false);
    records.refused("next --target J-1");
}

#[test]
fn a_damaged_cycle_does_not_hang_it() {
    let records =
        Records::after("task create --title a\ntask create --title b\ntask depend T-1 --on T-2");
    records.sql("INSERT INTO task_dependencies VALUES ('T-0002', 'T-0001', '')");
    assert_eq!(records.ok("next")["command"], "pcl handoff T-0001");
    assert_eq!(records.ok("next --strict")["type"], "resolve_validation_errors");
}

#[test]
fn claim_next_resume_and_the_dashboard_agree_on_which_task_is_ready() {
    let repo = Repo::project();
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
    repo.json(&["goal", "create", "--title", "Dropped"]);
    repo.json(&["task", "create", "--title", "Of a cancelled goal", "--goal", "G-0001"]);
    repo.json(&["goal", "cancel", "G-0001", "--summary", "Not needed"]);
    repo.json(&["task", "create", "--title", "Waits"]);
    repo.json(&["task", "create", "--title", "Ready"]);
    repo.json(&["task", "depend", "T-0003", "--on", "T-0004"]);

    repo.json(&["render"]);
    let data = repo.read(".project-loop/dashboard/dashboard-data.json");
    let data: serde_json::Value = serde_json::from_str(&data).unwrap();
    let expected = [
        (Some("DEC-0001"), "pcl decision resolve DEC-0001"),
        (Some("G-0001"), "pcl task status T-0002 cancelled"),
        (Some("T-0004"), "pcl handoff T-0004"),
        (None, "pcl handoff T-0004"),
    ];
    let tasks = data["tasks"].as_array().unwrap();
    assert_eq!(tasks.len(), expected.len());
    for (task, (blocker, command)) in tasks.iter().zip(expected) {
        assert_eq!(task["waiting_for"][0].as_str(), blocker);
        let id = task["id"].as_str().unwrap();
        let step = repo.json(&["next", "--target", id]);
        assert!(step["command"].as_str().unwrap().starts_with(command), "{step}");
        let resumed = repo.json(&["resume", "--target", id]);
        assert_eq!(resumed["handoff_packet"]["next_safe_action"]["command"], step["command"]);
    }
    assert_eq!(repo.json(&["task", "claim", "--owner", "ada"])["id"], "T-0004");
    repo.error(&["task", "claim", "--owner", "ada"], 1, "no_ready_task");
}
