//! Each agent's payloads and replies, and the commands that `pcl setup` registers.

use super::*;
use crate::support::utf16;

#[test]
fn each_agent_is_answered_in_its_own_form() {
    let nested = "/hookSpecificOutput/additionalContext";
    for (agent, id_key, context, reason) in [
        ("codex", "session_id", nested, "/reason"),
        ("gemini", "session_id", nested, "/reason"),
        ("cursor", "conversation_id", "/additional_context", "/followup_message"),
        ("copilot", "sessionId", "/additionalContext", "/reason"),
        // As VS Code calls it.
        ("copilot", "session_id", nested, "/hookSpecificOutput/reason"),
    ] {
        let repo = under_way();
        let payload = json!({id_key: "a", "timestamp": 1, "transcript_path": null, "cwd": null});
        let send = |event| call(&repo, agent, event, payload.to_string().as_bytes());
        assert!(send("start").pointer(context).unwrap().to_string().contains("T-0001"));
        repo.write("src/calc.py", FIXED);
        send("after-tool");
        let reply = send("stop");
        assert!(reply.pointer(reason).unwrap().to_string().contains("pcl finish T-0001"));
        if agent == "codex" {
            assert_eq!(
                reply.as_object().unwrap().keys().collect::<Vec<_>>(),
                ["decision", "reason"]
            );
        }
    }
}

#[test]
fn claudes_hooks_do_nothing_in_the_agents_that_borrow_them() {
    let repo = under_way();
    let conversation = Conversation { repo: &repo, id: "a" };
    for payload in [json!({"cursor_version": "2.4"}), json!({"timestamp": "2026-07-06T01:30:00Z"})]
    {
        assert_eq!(conversation.send("start", payload), Value::Null);
    }
}

#[test]
fn a_payload_is_read_however_it_was_saved_and_a_bad_one_is_passed_over() {
    let repo = under_way();
    let text =
        r#"{"session_id": "../../a", "prompt": "\ud83d", "last_assistant_message": "\ud83d"}"#;
    for bytes in [text.into(), format!("\u{FEFF}{text}\r\n").into_bytes(), utf16(text)] {
        assert!(call(&repo, "claude", "start", &bytes).is_object());
    }
    repo.write("src/calc.py", FIXED);
    let deep = format!("{{\"a\": {}", "[".repeat(100_000));
    for bad in
        ["", "null", "[]", "{", "{}", r#"{"session_id": 7}"#, r#"{"session_id": " "}"#, &deep]
    {
        for event in ["prompt", "before-tool", "stop"] {
            assert_eq!(call(&repo, "claude", event, bad.as_bytes()), Value::Null);
        }
    }
}

#[test]
fn nothing_is_written_where_pcl_is_not_used() {
    let repo = Repo::calc();
    let conversation = Conversation::begin(&repo, "a");
    conversation.send("prompt", json!({"prompt": "Fix round_cents in src/calc.py"}));
    conversation.edit(FIXED);
    assert_eq!(conversation.stop(), None);
    assert!(!repo.path(".project-loop").exists());
}

#[cfg(unix)]
#[test]
fn a_registered_command_is_silent_without_pcl_or_with_an_older_one() {
    let repo = Repo::calc();
    repo.json(&["setup", "gemini"]);
    let settings = repo.read_json(".gemini/settings.json");
    repo.write_script("../old/pcl", "echo 'unrecognized subcommand' >&2; exit 2");
    for groups in settings["hooks"].as_object().unwrap().values() {
        for path in ["../none", "../old"] {
            let mut shell = repo.program("/bin/sh");
            shell.args(["-c", groups[0]["hooks"][0]["command"].as_str().unwrap()]);
            let ran =
                crate::support::Ran::from(shell.env("PATH", repo.path(path)).output().unwrap());
            assert_eq!((ran.status, ran.stdout + &ran.stderr), (Some(0), String::new()));
        }
    }
}
