//! How each known agent is started and read. `just agents` runs the real ones.

use serde_json::json;

use super::*;

fn planned(repo: &Repo, args: &[&str]) -> Value {
    run(repo, &[&["--dry-run"], args].concat(), 0)["command"].take()
}

#[test]
fn an_agent_may_only_edit_unless_the_user_says_more() {
    let repo = backlog(1);
    for (agent, line) in [
        (
            "claude",
            "claude --print --output-format stream-json --verbose --permission-mode acceptEdits",
        ),
        ("codex", "codex exec --json --sandbox workspace-write"),
        ("gemini", "gemini --output-format stream-json --approval-mode auto_edit"),
        ("opencode", "opencode run --format json"),
    ] {
        assert_eq!(planned(&repo, &["--agent", agent]), line);
    }
    configure(&repo, "run:\n  agent: Codex\n  args: [--model, 'a b']\n");
    assert_eq!(
        planned(&repo, &["--", "-s", "read-only"]),
        "codex exec --json --model 'a b' -s read-only"
    );
    assert_eq!(planned(&repo, &["--agent", "opencode"]), "opencode run --format json");
    assert_eq!(status_of(&repo, "T-0001"), "todo");
}

#[test]
fn a_run_that_cannot_begin_says_why() {
    let repo = backlog(1);
    repo.error(&["run"], 2, "invalid_input");
    repo.error(&["run", "T-0009", "--command", "true"], 2, "invalid_input");
    repo.error(&["run", "--base", "nowhere", "--command", "true"], 2, "invalid_input");
    for config in ["agent: hal", "atempts: 2", "attempts: 0", "{agent: claude, command: x}"] {
        configure(&repo, &format!("run:\n  {config}\n"));
        repo.error(&["run"], 2, "invalid_input");
    }
    assert_eq!(status_of(&repo, "T-0001"), "todo");
}

#[test]
fn tokens_are_read_in_each_agents_format() {
    let repo = backlog(4);
    let step = json!({"type": "step_finish", "part": {"tokens":
        {"input": 25, "output": 3, "reasoning": 1, "cache": {"read": 20, "write": 5}}}});
    let model = json!({"inputTokens": 25, "outputTokens": 4, "cacheReadInputTokens": 20,
        "cacheCreationInputTokens": 5});
    for (agent, events) in [
        ("claude", vec![json!({"type": "result", "modelUsage": {"large": model, "small": model}})]),
        (
            "codex",
            vec![json!({"type": "turn.completed", "usage":
            {"input_tokens": 100, "cached_input_tokens": 40, "output_tokens": 8}})],
        ),
        (
            "gemini",
            vec![json!({"type": "result", "stats":
            {"input_tokens": 100, "cached": 40, "input": 60, "output_tokens": 8}})],
        ),
        ("opencode", vec![step.clone(), step]),
    ] {
        let lines: String = events.iter().map(|event| format!("echo '{event}'\n")).collect();
        let program = repo.home().join("bin").join(agent);
        repo.write_script(program, &format!("{WRITES}\necho 'Tokens: {{' >&2\n{lines}"));
        let attempt = &run(&repo, &["--agent", agent], 0)["tasks"][0]["attempts"][0];
        assert_eq!(attempt["tokens"], json!({"input": 100, "cached_input": 40, "output": 8}));
        assert_eq!(attempt["agent"], agent);
    }
}
