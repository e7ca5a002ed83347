use serde_json::json;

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
