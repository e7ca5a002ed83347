use serde_json::json;

use super::transcripts::*;
use crate::support::Repo;

#[test]
fn tool_results_are_not_user_turns() {
    let repo = Repo::folder();
    let script = Script::new(&repo, "a").ask("Round half up");
    script.edit().run("pytest", true).edit().run("pytest", false).save_claude(&repo);
    let expected = json!({
        "episodes": 1, "requests": 1, "edits": 2, "repair_loops": 1,
        "changes": {"episodes": 1, "passed": 1}, "checks": {"passed": 1, "failed": 1},
    });
    assert_has(&work(&repo), expected);
}

#[test]
fn only_what_a_person_asked_is_a_request() {
    let repo = Repo::folder();
    let queued = |prompt| json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": prompt}});
    Script::new(&repo, "a")
        .ask("<command-name>/clear</command-name>")
        .ask("<local-command-stdout></local-command-stdout>")
        .ask("<command-message>fix</command-message><command-name>/fix</command-name>")
        .ask("The command's expansion")
        .with(json!({"isMeta": true}))
        .ask("For the sub-agent")
        .with(json!({"isSidechain": true}))
        .ask("What went before")
        .with(json!({"isCompactSummary": true}))
        .ask("A timer fired")
        .with(json!({"promptSource": "system"}))
        .ask("<system-reminder>Be brief</system-reminder>")
        .ask("<ide_selection>x</ide_selection>And this")
        .edit()
        .record(queued("Also that"))
        .record(queued("<task-notification>over</task-notification>"))
        .ask("[Request interrupted by user]")
        .record(json!({"type": "system", "subtype": "compact_boundary"}))
        .save_claude(&repo);
    let friction = json!({"interruptions": 1, "compactions": 1});
    assert_has(&work(&repo), json!({"episodes": 1, "requests": 3, "friction": friction}));
}

#[test]
fn a_finished_turn_counts_once_and_ends_its_episode() {
    let repo = Repo::folder();
    let timed = json!({"type": "system", "subtype": "turn_duration"});
    let script =
        Script::new(&repo, "a").ask("Why?").answer("m", 1).answer("m", 2).record(timed.clone());
    script.ask("How?").record(timed).ask("When?").save_claude(&repo);
    assert_has(&work(&repo), json!({"episodes": 3, "completions": 2}));
}

#[test]
fn a_refused_failed_or_outside_edit_changes_nothing() {
    let repo = Repo::folder();
    let inside = json!({"file_path": repo.path("a.py")});
    Script::new(&repo, "a")
        .ask("Edit")
        .tool("Write", inside.clone(), true, "The user doesn't want to proceed with this tool use.")
        .tool("Edit", inside, true, "<tool_use_error>No match</tool_use_error>")
        .tool("Write", json!({"file_path": repo.path("../plan.md")}), false, "")
        .tool("Bash", json!({"command": "ls /root"}), true, "ls: Permission denied")
        .save_claude(&repo);
    assert_has(&work(&repo), json!({"edits": 0, "friction": {"denials": 1, "failed_calls": 2}}));
}

#[test]
fn a_mention_is_no_check_and_a_pipe_is_no_pass() {
    let repo = Repo::folder();
    let piped = json!({"command": "pytest | tail -3"});
    Script::new(&repo, "a").ask("One").edit().run("cat jest.config.js", false).save_claude(&repo);
    Script::new(&repo, "b")
        .edit()
        .tool("Bash", piped.clone(), false, "1 failed")
        .save_claude(&repo);
    Script::new(&repo, "c").edit().tool("Bash", piped, false, "").save_claude(&repo);
    let changes = json!({"unchecked": 1, "failed": 1, "unknown": 1, "passed": 0});
    assert_has(&work(&repo), json!({"changes": changes}));
}

#[test]
fn a_background_check_has_the_result_reported_later() {
    let repo = Repo::folder();
    let started = |id| {
        let script = Script::new(&repo, id).edit().run("npm test", false);
        script.with(json!({"toolUseResult": {"backgroundTaskId": "b1"}}))
    };
    let look = |id, name, details| {
        started(id).tool(name, json!({}), false, "").with(json!({"toolUseResult": details}))
    };
    started("never").save_claude(&repo);
    look("old", "BashOutput", json!({"shellId": "b1", "exitCode": 1})).save_claude(&repo);
    look("new", "TaskOutput", json!({"task": {"task_id": "b1", "exitCode": 0}})).save_claude(&repo);
    let news =
        "<task-notification><task-id>b1</task-id><status>completed</status></task-notification>";
    started("told").ask(news).save_claude(&repo);
    assert_has(&work(&repo), json!({"checks": {"unknown": 1, "failed": 1, "passed": 2}}));
}

#[test]
fn a_streamed_response_counts_once_at_its_largest() {
    let repo = Repo::folder();
    Script::new(&repo, "a")
        .ask("Hi")
        .answer("m1", 1)
        .answer("m1", 90)
        .answer("m2", 5)
        .save_claude(&repo);
    let expected = json!([{
        "day": "2026-07-01", "model": {"family": "claude-opus", "major": 4, "minor": 1},
        "tokens": {"responses": 2, "input": 20, "output": 95, "cache_read": 400, "cache_write": 60},
    }]);
    assert_eq!(bundle(&repo, &[])["facts"]["tokens"], expected);
}

#[test]
fn history_copied_by_a_resume_counts_once() {
    let repo = Repo::folder();
    let first = Script::new(&repo, "first").ask("One").edit().answer("m1", 7);
    first.save_claude(&repo);
    first.copied_as("second").ask("Two").edit().save_claude(&repo);
    let expected = json!({
        "population": {"eligible": {"count": 2}}, "reading": {"copied_events": 4},
        "facts": {"work": {"requests": 2, "edits": 2, "tokens": {"output": 7}}},
    });
    assert_has(&bundle(&repo, &[]), expected);
}

#[test]
fn sub_agents_in_any_layout_work_within_their_parents_episode() {
    let repo = Repo::folder();
    Script::new(&repo, "main").ask("Delegate").save_claude(&repo);
    let files = ["agent-1", "main/subagents/agent-2", "main/subagents/workflows/w/agent-3"];
    for file in files {
        let mut agent = Script::new(&repo, file).at("2026-07-01T09:01:00Z").ask("Do it").edit();
        for record in &mut agent.records {
            record["sessionId"] = json!("main");
        }
        agent.save_claude(&repo);
    }
    Script::new(&repo, "main/subagents/workflows/w/journal")
        .ask("No transcript")
        .save_claude(&repo);

    let work = json!({"episodes": 1, "requests": 1, "edits": 3});
    assert_has(
        &bundle(&repo, &[]),
        json!({"population": {"eligible": {"count": 1}}, "facts": {"work": work}}),
    );
    assert_eq!(bundle(&repo, &["--exclude-session-id", "main"])["reading"]["files_read"], 0);
}

#[test]
fn a_message_that_only_the_queue_records_is_a_request_and_counts_once() {
    let repo = Repo::folder();
    let queue = |operation, text| json!({"type": "queue-operation", "operation": operation, "content": text});
    let delivered =
        json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Both"}});
    Script::new(&repo, "a")
        .ask("Fix it")
        .edit()
        .record(queue("enqueue", "Only here"))
        .record(queue("enqueue", "Both"))
        .record(queue("remove", ""))
        .record(queue("remove", ""))
        .record(delivered)
        .record(queue("enqueue", "Taken back"))
        .record(queue("popAll", ""))
        .record(queue("enqueue", "<task-notification>over</task-notification>"))
        .record(queue("remove", ""))
        .save_claude(&repo);
    assert_has(&work(&repo), json!({"requests": 3, "episodes": 1}));
}

#[test]
fn what_pcl_and_the_client_send_is_no_request_and_pcl_run_checks_for_itself() {
    let repo = Repo::folder();
    let ci_event = "<ci-monitor-event>One job failed.</ci-monitor-event>";
    Script::new(&repo, "a")
        .ask("Fix it")
        .ask(ci_event)
        .ask("[pcl] Prove it")
        .edit()
        .save_claude(&repo);
    Script::new(&repo, "b").ask("[pcl] Do task T-0001").edit().save_claude(&repo);
    assert_has(&work(&repo), json!({"requests": 1, "changes": {"unchecked": 1, "unknown": 1}}));
}

#[test]
fn settings_of_a_session_are_not_unknown_records() {
    let repo = Repo::folder();
    let setting = |kind| json!({"type": kind, "sessionId": "a"});
    let script = Script::new(&repo, "a").ask("Hi").record(setting("atis-latch"));
    script
        .record(setting("one-more"))
        .record(json!({"type": "file-history-delta"}))
        .save_claude(&repo);
    assert_eq!(bundle(&repo, &[])["reading"]["unknown_records"], 0);
}

#[test]
fn an_advisors_tokens_count_under_its_own_model() {
    let repo = Repo::folder();
    let advisor =
        json!({"type": "advisor_message", "model": "claude-fable-5", "input_tokens": 900});
    let usage = json!({"input_tokens": 10, "iterations": [{"type": "message", "input_tokens": 10}, advisor]});
    Script::new(&repo, "a").message("assistant", json!({"usage": usage})).save_claude(&repo);
    let facts = &bundle(&repo, &[])["facts"];
    assert_eq!(facts["work"]["tokens"]["input"], 910);
    assert_eq!(facts["tokens"][1]["model"]["family"], "claude-fable");
}

#[test]
fn a_sub_agent_counts_once_from_its_own_file_or_else_from_progress_records() {
    let repo = Repo::folder();
    let mut agent = Script::new(&repo, "a/subagents/agent-1").edit().answer("m", 9);
    let mut main = Script::new(&repo, "a").ask("Delegate");
    for record in &mut agent.records {
        record["sessionId"] = json!("a");
        main = main.record(json!({"type": "progress", "data": {"message": record}}));
    }
    main.save_claude(&repo);
    let expected = json!({"edits": 1, "completions": 0, "tokens": {"output": 9}});
    assert_has(&work(&repo), expected.clone());
    agent.save_claude(&repo);
    assert_has(&work(&repo), expected);
}

#[test]
fn a_piped_background_check_is_judged_by_the_file_that_the_agent_reads() {
    let repo = Repo::folder();
    let news =
        "<task-notification><task-id>b1</task-id><status>completed</status></task-notification>";
    Script::new(&repo, "a")
        .run("pytest | tail", false)
        .with(json!({"toolUseResult": {"backgroundTaskId": "b1"}}))
        .ask(news)
        .tool("Read", json!({"file_path": "/tmp/tasks/b1.output"}), false, "  1\t2 failed in 0.1s")
        .save_claude(&repo);
    assert_has(&work(&repo), json!({"checks": {"runs": 1, "failed": 1}}));
}

#[test]
fn calls_that_did_not_succeed_are_counted_by_cause() {
    let repo = Repo::folder();
    let mut script = Script::new(&repo, "a").ask("Fix it");
    let errors = [
        ("Edit", "<tool_use_error>File has not been read yet."),
        ("Edit", "<tool_use_error>String to replace not found in file.\nString: no such file"),
        ("Edit", "Found 2 matches of the string to replace"),
        ("Read", "File does not exist."),
        ("Bash", "Exit code 127\npytest: command not found"),
        ("Bash", "Permission to use Bash has been denied."),
        ("Bash", "The user doesn't want to proceed."),
        ("ExitPlanMode", "The user doesn't want to proceed."),
        ("Bash", "<tool_use_error>Sibling tool call errored</tool_use_error>"),
    ];
    for (tool, said) in errors {
        script = script.tool(tool, json!({"command": "pytest", "file_path": "a.py"}), true, said);
    }
    script.save_claude(&repo);
    let once = json!({"count": 1});
    let breakdown = json!({
        "edit_before_read": once, "text_not_found": once, "text_not_unique": once, "missing_file": once,
        "missing_program": once, "refused_by_rule": once, "refused_by_person": once, "plans_declined": 1,
    });
    let friction = json!({"failed_calls": 5, "denials": 3});
    assert_has(
        &work(&repo),
        json!({"checks": {"runs": 0}, "friction": friction, "breakdown": breakdown}),
    );
}

#[test]
fn a_read_is_repeated_only_if_nothing_could_have_changed_the_file() {
    let repo = Repo::folder();
    let read = |script: Script, offset: u32| {
        script.tool("Read", json!({"file_path": "src/calc.py", "offset": offset}), false, "")
    };
    let script = read(read(read(Script::new(&repo, "a"), 1), 50), 1);
    let script = read(read(script.edit(), 1).run("ruff format", false), 1);
    script.run("cat a.py", false).run("cat a.py", false).save_claude(&repo);
    assert_has(&work(&repo)["breakdown"], json!({"reads": 7, "repeated_reads": {"count": 2}}));
}

#[test]
fn every_part_of_a_command_counts_in_its_order_and_its_folder() {
    let repo = Repo::folder();
    let ending = |commands: &[(&str, bool)]| {
        let mut script = Script::new(&repo, "a").edit();
        for (command, fails) in commands {
            script = script.run(command, *fails);
        }
        script.save_claude(&repo);
        let changes = work(&repo)["changes"].take();
        ["passed", "failed", "unknown", "unchecked"]
            .into_iter()
            .find(|name| changes[name] == 1)
            .unwrap()
    };
    assert_eq!(ending(&[("pytest && sed -i s/a/b/ a.py", false)]), "unchecked");
    assert_eq!(ending(&[("pytest && echo done >> NOTES.md", false)]), "passed");
    assert_eq!(ending(&[("cd /srv/other && pytest", false)]), "unchecked");
    assert_eq!(ending(&[("cd api && pytest", true), ("npm -w web test", false)]), "failed");
    assert_eq!(ending(&[("./try-it", false)]), "unknown");
    repo.write("pcl.yaml", "commands:\n  test: ./try-it\n");
    assert_eq!(ending(&[("./try-it", false)]), "passed");
}
