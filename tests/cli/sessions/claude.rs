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
