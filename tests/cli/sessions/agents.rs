//! OpenCode, Gemini CLI, Pi and Copilot CLI. Each is given the same work in its own format.

use serde_json::{Value, json};

use super::other_formats::*;
use super::transcripts::*;
use crate::support::Repo;

/// A request, a failing test, an edit that misses, an edit, a refused command, a pass and an answer.
fn assert_repair(repo: &Repo, refusal: &str) {
    let bundle = bundle(repo, &[]);
    let once = json!({"count": 1});
    let expected = json!({
        "episodes": 1, "requests": 1, "completions": 1, "tool_calls": 5, "edits": 1,
        "repair_loops": 1, "changes": {"passed": 1}, "checks": {"runs": 2, "failed": 1},
        "friction": {"denials": 1, "failed_calls": 1},
        "tokens": {"input": 40, "output": 7, "cache_read": 60},
        "breakdown": {"text_not_found": once, refusal: once},
    });
    assert_has(&bundle["facts"]["work"], expected);
    assert_has(&bundle["reading"], json!({"unknown_records": 0, "malformed_lines": 0}));
}

#[test]
fn pi_is_read_and_a_fork_repeats_nothing() {
    let repo = Repo::folder();
    let mut script = pi(Script::new(&repo, "a"), "calc.py");
    script.save_as(&repo, ".pi/agent/sessions/--shop--/a.jsonl");
    script.records[0]["id"] = json!("fork");
    script.save_as(&repo, ".pi/agent/sessions/--shop--/fork.jsonl");
    assert_repair(&repo, "refused_by_rule");
}

#[test]
fn copilot_is_read_and_its_totals_count_once_after_a_resume() {
    let repo = Repo::folder();
    let script = copilot(Script::new(&repo, "a"), "calc.py");
    let shutdown = script.records.last().unwrap().clone();
    let script = script.at("2026-07-03T09:00:00Z").record(shutdown).with(json!({"id": "later"}));
    script.save_as(&repo, ".copilot/session-state/a/events.jsonl");
    assert_repair(&repo, "refused_by_person");
}

#[test]
fn copilots_record_of_each_response_takes_the_place_of_its_totals() {
    let repo = Repo::folder();
    let mut script = copilot(Script::new(&repo, "a"), "calc.py");
    let usage = json!({"inputTokens": 100, "outputTokens": 7, "cacheReadTokens": 60});
    script.records.insert(2, json!({"type": "session.usage_record", "data": {"usage": usage}}));
    script.save_as(&repo, ".copilot/session-state/a/events.jsonl");
    assert_repair(&repo, "refused_by_person");
}

#[test]
fn gemini_is_read_with_each_message_once() {
    let repo = Repo::folder();
    gemini(Script::new(&repo, "a"), "calc.py").save_as(&repo, ".gemini/tmp/shop/chats/a.jsonl");
    save(&repo, ".gemini/tmp/shop/.project_root", repo.root.to_str().unwrap());
    save(&repo, ".gemini/tmp/shop/logs.json", "[]");
    assert_repair(&repo, "refused_by_person");
    assert_eq!(bundle(&repo, &[])["reading"]["files_found"], 1);
}

#[test]
fn an_older_gemini_document_is_placed_by_the_hash_of_its_folder() {
    let repo = Repo::folder();
    let mut records = gemini(Script::new(&repo, "a"), "calc.py").records;
    records.retain(|record| record.get("$set").is_none());
    let hash = pcl_base::files::sha256(repo.root.to_str().unwrap().as_bytes());
    let document = format!(
        r#"{{"sessionId": "a", "projectHash": "{hash}", "startTime": {}, "messages": {:#}}}"#,
        records[0]["startTime"],
        Value::from(&records[1..])
    );
    save(&repo, format!(".gemini/tmp/{hash}/chats/session-a.json"), document);
    assert_repair(&repo, "refused_by_person");
}

#[test]
fn opencode_is_read_from_its_database_and_leaves_nothing_beside_it() {
    let repo = Repo::folder();
    let database = save_opencode(&repo, &opencode(Script::new(&repo, "a"), "calc.py"), None);
    assert_repair(&repo, "refused_by_rule");
    assert_eq!(std::fs::read_dir(database.parent().unwrap()).unwrap().count(), 1);

    // While OpenCode runs, its latest rows are only in the write-ahead log.
    let running = rusqlite::Connection::open(&database).unwrap();
    running.query_row("SELECT count(*) FROM session", [], |_| Ok(())).unwrap();
    let sub_agent = Script::new(&repo, "b").at("2026-07-01T09:00:30Z");
    save_opencode(&repo, &opencode(sub_agent, "calc.py"), Some("a"));
    assert_has(&work(&repo), json!({"episodes": 1, "requests": 1, "edits": 2}));
    assert_eq!(work_without(&repo, "a")["episodes"], 0);
}

fn work_without(repo: &Repo, session: &str) -> Value {
    bundle(repo, &["--exclude-session-id", session])["facts"]["work"].take()
}

#[test]
fn a_database_that_is_not_opencodes_is_counted_as_unreadable() {
    let repo = Repo::folder();
    save(&repo, ".local/share/opencode/opencode.db", "not a database");
    assert_eq!(bundle(&repo, &[])["reading"]["unreadable_files"], 1);
}

#[test]
fn qoder_has_its_own_folder_background_commands_and_bridge() {
    let repo = Repo::folder();
    let queued = json!({"type": "queued_command", "origin": {"kind": "bridge"}, "prompt": "Cents"});
    Script::new(&repo, "a")
        .ask("Fix it")
        .record(json!({"type": "attachment", "attachment": queued}))
        .tool("mcp_call", json!({}), false, "")
        .run("go test", false)
        .with(json!({"toolUseResult": {"kind": "backgrounded", "taskId": "b1"}}))
        .save_as(&repo, "moved/projects/shop/a.jsonl");
    let moved = repo.home().join("moved");
    let facts = &bundle_with(&repo, &[("QODER_CONFIG_DIR", moved.to_str().unwrap())], &[])["facts"];
    assert_has(&facts["work"], json!({"requests": 2, "checks": {"passed": 0, "unknown": 1}}));
    assert_eq!(facts["tools"][1]["tool"], "mcp");
}
