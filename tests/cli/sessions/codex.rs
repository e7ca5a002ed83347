use serde_json::{Value, json};

use super::transcripts::*;
use crate::support::Repo;

fn thread(repo: &Repo, id: &str) -> Script {
    Script::new(repo, id).rollout(json!({}))
}

#[test]
fn an_exit_code_is_read_wherever_a_version_puts_it_and_counts_once() {
    let repo = Repo::folder();
    let wrapped = json!({"output": "", "metadata": {"exit_code": 1}}).to_string();
    let call = |id| json!({"type": "function_call", "name": "exec_command", "call_id": id, "arguments": r#"{"cmd": "go test"}"#});
    let item =
        json!({"type": "CommandExecution", "id": "c2", "command": ["go", "test"], "exit_code": 1});
    thread(&repo, "a")
        .turn("Go")
        .function("exec_command", json!({"cmd": "pytest"}), "Wall time: 1\nProcess exited with code 1\nOutput:\n")
        .function("shell_command", json!({"command": "pytest"}), "Exit code: 2\nOutput:\n")
        .function("shell", json!({"command": ["bash", "-lc", "cd x && pytest"]}), &wrapped)
        .item(call("c1"))
        .event(json!({"type": "exec_command_end", "call_id": "c1", "command": ["go", "test"], "exit_code": 1}))
        .item(json!({"type": "function_call_output", "call_id": "c1", "output": "Process exited with code 1"}))
        .item(call("c2"))
        .event(json!({"type": "item_completed", "item": item}))
        .patch()
        .function("exec_command", json!({"cmd": "pytest"}), "Process exited with code 0\nOutput:\nExit code: 1")
        .save_codex(&repo);
    let expected = json!({
        "tool_calls": 7, "edits": 1, "repair_loops": 1, "changes": {"passed": 1},
        "checks": {"runs": 6, "failed": 5, "passed": 1},
    });
    assert_has(&work(&repo), expected);
}

#[test]
fn a_long_check_ends_when_a_poll_sees_it_exit() {
    let repo = Repo::folder();
    let running = "Process running with session ID 42\nOutput:\n3 passed";
    thread(&repo, "a")
        .patch()
        .function("exec_command", json!({"cmd": "cargo test"}), running)
        .function("write_stdin", json!({"session_id": 42}), running)
        .function(
            "write_stdin",
            json!({"session_id": 42}),
            "Process exited with code 101\nOutput:\n",
        )
        .function("exec_command", json!({"cmd": "rm -r x"}), "exec command rejected by user")
        .save_codex(&repo);
    let friction = json!({"failed_calls": 0, "denials": 1});
    assert_has(
        &work(&repo),
        json!({"changes": {"failed": 1}, "checks": {"runs": 1}, "friction": friction}),
    );
}

#[test]
fn a_script_counts_as_its_calls_with_or_without_records_of_them() {
    let repo = Repo::folder();
    let input = r#"text(await tools.exec_command({cmd: "npm test"}))"#;
    let script =
        |id| json!({"type": "custom_tool_call", "name": "exec", "call_id": id, "input": input});
    let step = |item| json!({"type": "item_completed", "item": item});
    thread(&repo, "a")
        .item(script("c1"))
        .item(json!({"type": "custom_tool_call_output", "call_id": "c1", "output": [{"text": "Script completed\n2 failed"}]}))
        .item(script("c2"))
        .event(step(json!({"type": "FileChange", "id": "s1", "status": "completed", "changes": {"a.js": {}}})))
        .event(step(json!({"type": "CommandExecution", "id": "s2", "command": ["sh", "-c", "npm test"], "exit_code": 0})))
        .save_codex(&repo);
    assert_has(
        &work(&repo),
        json!({"tool_calls": 3, "edits": 1, "checks": {"failed": 1, "passed": 1}}),
    );
}

#[test]
fn a_request_counts_once_in_old_and_new_shapes() {
    let repo = Repo::folder();
    let item = |text| json!({"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": text}]}});
    let injected = "<environment_context></environment_context>";
    thread(&repo, "event").sent(injected).turn("Fix it").done().sent("A summary").save_codex(&repo);
    thread(&repo, "item").sent("Fix it").event(item("Fix it")).done().save_codex(&repo);
    thread(&repo, "both").turn("Fix it").event(item("Fix it")).done().save_codex(&repo);
    let from_editor = "# Open tabs\n## My request for Codex:\nFix it";
    thread(&repo, "mirror").sent(injected).sent(from_editor).done().save_codex(&repo);

    let message =
        |text: &str| json!({"type": "message", "role": "user", "content": [{"text": text}]});
    let oldest = [
        json!({"id": "oldest", "timestamp": "2026-07-01T09:00:00Z"}),
        json!({"record_type": "state"}),
        message(&format!("<environment_context><cwd>{}</cwd>", repo.root.display())),
        message("Fix it"),
        json!({"type": "local_shell_call", "call_id": "c", "action": {"command": ["ls"]}}),
    ];
    save(
        &repo,
        ".codex/sessions/rollout-oldest.jsonl",
        oldest.map(|it| format!("{it}\n")).concat(),
    );

    let facts = json!({"work": {"requests": 5}, "admission": {"distinctRequests": 1, "duplicateRequests": 4}});
    assert_has(&bundle(&repo, &[]), json!({"facts": facts, "reading": {"unknown_records": 0}}));
}

#[test]
fn tokens_are_the_growth_of_the_running_total() {
    let repo = Repo::folder();
    thread(&repo, "a")
        .turn("Count")
        .event(json!({"type": "token_count", "info": null}))
        .tokens([1100, 40, 110], [100, 40, 10])
        .tokens([1100, 40, 110], [100, 40, 10])
        .tokens([1400, 140, 130], [200, 60, 15])
        .tokens([50, 0, 5], [50, 0, 5])
        .save_codex(&repo);
    let tokens = json!({"responses": 3, "input": 60 + 200 + 50, "cache_read": 140, "output": 35});
    assert_has(&work(&repo), json!({"tokens": tokens}));
}

#[test]
fn a_fork_repeats_nothing_even_under_new_times() {
    let repo = Repo::folder();
    let history =
        |script: Script| script.turn("One").patch().tokens([100, 0, 10], [100, 0, 10]).done();
    history(thread(&repo, "parent")).save_codex(&repo);
    let replay =
        history(Script::new(&repo, "parent").at("2026-07-03T09:00:00Z").rollout(json!({})));
    let mut fork = replay.copied_as("fork").turn("Two").tokens([130, 0, 13], [30, 0, 3]);
    let header = Script::new(&repo, "fork")
        .at("2026-07-03T08:59:59Z")
        .rollout(json!({"forked_from_id": "parent"}));
    fork.records.splice(0..0, header.records);
    fork.save_codex(&repo);

    assert_has(&work(&repo), json!({"requests": 2, "edits": 1, "tokens": {"output": 13}}));
    let own = json!({"requests": 1, "edits": 0, "tokens": {"output": 3}});
    assert_has(&bundle(&repo, &["--since", "2026-07-02"])["facts"]["work"], own.clone());
    assert_has(&bundle(&repo, &["--exclude-session-id", "parent"])["facts"]["work"], own);
}

#[test]
fn a_sub_agent_adds_work_but_no_request_wherever_it_runs() {
    let repo = Repo::folder();
    thread(&repo, "parent").turn("Delegate").save_codex(&repo);
    let child = Script::new(&repo, "child")
        .in_folder(repo.home().join("sandbox"))
        .at("2026-07-01T09:01:00Z");
    child
        .rollout(spawned_by("parent"))
        .turn("Written by the model")
        .patch()
        .done()
        .save_codex(&repo);
    assert_has(&work(&repo), json!({"episodes": 1, "requests": 1, "edits": 1, "completions": 0}));
}

#[test]
fn archives_and_compressed_rollouts_are_read_and_the_plain_form_wins() {
    let repo = Repo::folder();
    let packed = |script: Script| zstd::encode_all(script.text().as_bytes(), 1).unwrap();
    thread(&repo, "a").turn("A").save_as(&repo, ".codex/archived_sessions/rollout-a.jsonl");
    save(&repo, ".codex/sessions/rollout-b.jsonl.zst", packed(thread(&repo, "b").turn("B")));
    thread(&repo, "c").turn("C").save_as(&repo, ".codex/sessions/rollout-c.jsonl");
    save(
        &repo,
        ".codex/sessions/rollout-c.jsonl.zst",
        packed(thread(&repo, "c").turn("C").patch()),
    );
    assert_has(&work(&repo), json!({"requests": 3, "edits": 0}));
}

/// An `exec` script, the records of its calls, and what it printed.
fn exec(script: Script, source: &str, items: &[Value], printed: &[&str]) -> Script {
    let id = script.fresh_id();
    let mut script = script
        .item(json!({"type": "custom_tool_call", "name": "exec", "call_id": id, "input": source}));
    for item in items {
        script = script.event(json!({"type": "item_completed", "item": item}));
    }
    let output: Vec<_> = printed.iter().map(|text| json!({"text": text})).collect();
    script.item(json!({"type": "custom_tool_call_output", "call_id": id, "output": output}))
}

const COMPLETED: &str = "Script completed\nWall time 0.1 seconds\nOutput:\n";
const FAILED: &str = "Script failed\nWall time 0.1 seconds\nOutput:\n";

fn ran_tests(id: &str, exit_code: u8) -> Value {
    let command = ["bash", "-lc", "go test"];
    json!({"type": "CommandExecution", "id": id, "command": command, "exit_code": exit_code, "duration": {"secs": 90}})
}

#[test]
fn a_script_that_patches_and_then_tests_is_both_whichever_records_follow() {
    let source = r#"const patch = "*** Begin Patch\n*** Update File: a.go\n*** End Patch";
        await tools.apply_patch(patch); text(await tools.exec_command({cmd: "go test"}));"#;
    let patched =
        json!({"type": "FileChange", "id": "p", "status": "completed", "changes": {"a.go": {}}});
    for items in
        [vec![], vec![patched.clone()], vec![ran_tests("t", 1)], vec![patched, ran_tests("t", 1)]]
    {
        let repo = Repo::folder();
        exec(thread(&repo, "a"), source, &items, &[COMPLETED, r#"{"exit_code": 1}"#])
            .save_codex(&repo);
        let expected =
            json!({"tool_calls": 2, "edits": 1, "checks": {"runs": 1}, "changes": {"failed": 1}});
        assert_has(&work(&repo), expected);
    }

    let repo = Repo::folder();
    let error = "Script error:\napply_patch verification failed: Failed to find expected lines";
    exec(thread(&repo, "a"), source, &[], &[FAILED, error]).save_codex(&repo);
    let breakdown = json!({"text_not_found": {"count": 1}});
    assert_has(&work(&repo), json!({"edits": 0, "checks": {"runs": 0}, "breakdown": breakdown}));
}

#[test]
fn a_test_that_scripts_poll_counts_once() {
    let start = r#"text(await tools.exec_command({cmd: "go test"}))"#;
    let poll = "text(await tools.write_stdin({session_id: 7}))";
    for items in [vec![], vec![ran_tests("t", 0)]] {
        let repo = Repo::folder();
        let script = exec(thread(&repo, "a"), start, &[], &[COMPLETED, r#"{"session_id": 7}"#]);
        exec(script, poll, &items, &[COMPLETED, r#"{"exit_code": 0}"#]).save_codex(&repo);
        assert_has(&work(&repo), json!({"tool_calls": 2, "checks": {"runs": 1, "passed": 1}}));
    }
}

#[test]
fn commands_that_a_script_works_out_are_known_from_their_records() {
    let repo = Repo::folder();
    let source = "for (const cmd of all) await tools.exec_command({cmd})";
    let script = thread(&repo, "a").at("2026-07-01T09:05:00Z");
    exec(script, source, &[ran_tests("1", 0), ran_tests("2", 0)], &[COMPLETED]).save_codex(&repo);
    let facts = &bundle(&repo, &[])["facts"];
    assert_has(&facts["work"], json!({"tool_calls": 2, "checks": {"passed": 2}}));
    assert_eq!(facts["tools"][0]["millis"], 180_000);
}

#[test]
fn a_scripts_failed_mcp_call_and_refused_command_are_not_lost() {
    let repo = Repo::folder();
    let failed = json!({"type": "McpToolCall", "id": "m", "status": "failed"});
    let script =
        exec(thread(&repo, "a"), "await tools.mcp__shop__find({})", &[failed], &[COMPLETED]);
    let refusal = "Script error:\napproval policy is Never; reject command";
    exec(script, "await tools.exec_command({cmd: 'go test'})", &[], &[FAILED, refusal])
        .save_codex(&repo);
    let friction = json!({"failed_calls": 1, "denials": 1});
    assert_has(&work(&repo), json!({"tool_calls": 2, "checks": {"runs": 0}, "friction": friction}));
}

#[test]
fn a_check_counts_only_if_its_own_folder_is_in_the_project() {
    let repo = Repo::folder();
    let elsewhere = json!({"cmd": "pytest", "workdir": "/srv/other"});
    thread(&repo, "a")
        .patch()
        .function("exec_command", elsewhere, "Exit code: 0")
        .save_codex(&repo);
    assert_has(&work(&repo), json!({"changes": {"unchecked": 1}}));
}

#[test]
fn work_counts_in_a_worktree_that_is_gone() {
    let repo = Repo::folder();
    let beside = |suffix| format!("{}{suffix}", repo.root.display());
    let edit_in = |script: Script, folder: &str| {
        let patch = format!("*** Begin Patch\n*** Update File: {folder}/a.go\n*** End Patch");
        script.function("apply_patch", json!({"input": patch}), "Success.")
    };
    let far = if cfg!(windows) { "D:/srv/x" } else { "/srv/x" };
    let made = json!({"cmd": format!("git worktree add -b x {far}")});
    let script = thread(&repo, "a").function("exec_command", made, "Exit code: 0");
    let script = edit_in(edit_in(script, far), &beside("-coupon"));
    edit_in(script, "/srv/unrelated").save_codex(&repo);
    let started_there = Script::new(&repo, "b").in_folder(beside(".worktrees/T-0001"));
    started_there.rollout(json!({})).patch().save_codex(&repo);
    assert_eq!(work(&repo)["edits"], 3);
}

#[test]
fn codexs_own_reviewer_and_reminders_are_no_persons() {
    let repo = Repo::folder();
    let reminder = "<goal_context>Keep going.</goal_context>";
    thread(&repo, "a").sent("Fix it").done().sent(reminder).save_codex(&repo);
    let guardian = json!({"source": {"subagent": {"other": "guardian"}}});
    let reviewer = Script::new(&repo, "g").at("2026-07-01T09:01:00Z").rollout(guardian);
    reviewer.turn("Judge this").tokens([9, 0, 4], [9, 0, 4]).save_codex(&repo);
    let work = json!({"requests": 1, "tokens": {"output": 4}});
    assert_has(
        &bundle(&repo, &[]),
        json!({"population": {"eligible": {"count": 1}}, "facts": {"work": work}}),
    );
}
