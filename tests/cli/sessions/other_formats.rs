//! The same piece of work as OpenCode, Gemini CLI, Pi and Copilot CLI record it. `name` is the file
//! that it edits, and is also in its request, commands and output.

use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::transcripts::*;
use crate::support::Repo;

/// How one of the five calls ends.
#[derive(Clone, Copy, PartialEq)]
enum Call {
    TestFails,
    EditMisses,
    Edit,
    Refused,
    TestPasses,
}

const CALLS: [Call; 5] =
    [Call::TestFails, Call::EditMisses, Call::Edit, Call::Refused, Call::TestPasses];

impl Call {
    fn is_edit(self) -> bool {
        matches!(self, Self::Edit | Self::EditMisses)
    }
}

pub fn pi(script: Script, name: &str) -> Script {
    let entry = |script: Script, message: Value| {
        let id = script.fresh_id();
        script.record(json!({"type": "message", "id": id, "message": message}))
    };
    let header = json!({"type": "session", "id": script.id, "cwd": script.folder});
    let mut script = entry(script.record(header), json!({"role": "user", "content": name}));
    for call in CALLS {
        let (id, tool) = (script.fresh_id(), if call.is_edit() { "edit" } else { "bash" });
        let arguments = json!({"path": name, "command": format!("pytest {name}")});
        let content = json!([{"type": "toolCall", "id": id, "name": tool, "arguments": arguments}]);
        script = entry(
            script,
            json!({"role": "assistant", "content": content, "stopReason": "toolUse"}),
        );
        let error = match call {
            Call::TestFails => Some("Command exited with code 1"),
            Call::EditMisses => Some("Could not find the exact text"),
            Call::Refused => Some("Tool execution was blocked"),
            Call::Edit | Call::TestPasses => None,
        };
        let content = json!([{"type": "text", "text": error.unwrap_or(name)}]);
        let result = json!({"role": "toolResult", "toolCallId": id, "content": content, "isError": error.is_some()});
        script = entry(script, result);
    }
    let usage = json!({"input": 40, "output": 7, "cacheRead": 60});
    entry(script, json!({"role": "assistant", "model": name, "usage": usage, "stopReason": "stop"}))
}

pub fn copilot(script: Script, name: &str) -> Script {
    let event = |script: Script, kind: &str, data: Value| {
        let id = script.fresh_id();
        script.record(json!({"type": kind, "id": id, "data": data}))
    };
    let start = json!({"sessionId": script.id, "context": {"cwd": script.folder}});
    let mut script =
        event(event(script, "session.start", start), "user.message", json!({"content": name}));
    script = event(script, "user.message", json!({"content": name, "source": "agent-1"}));
    for call in CALLS {
        let (id, tool) = (script.fresh_id(), if call.is_edit() { "edit" } else { "bash" });
        let arguments = json!({"path": name, "command": format!("pytest {name}")});
        let start = json!({"toolCallId": id, "toolName": tool, "arguments": arguments});
        script = event(script, "tool.execution_start", start);
        let code = u8::from(call == Call::TestFails);
        let printed = format!("{name}\n<shellId: 0 completed with exit code {code}>");
        let mut end = match call {
            Call::EditMisses => json!({"success": false, "error": {"message": "No match found"}}),
            Call::Refused => {
                json!({"success": false, "error": {"message": name, "code": "rejected"}})
            }
            _ => json!({"success": true, "result": {"content": printed}}),
        };
        end["toolCallId"] = json!(id);
        script = event(script, "tool.execution_complete", end);
    }
    script = event(script, "assistant.message", json!({"toolRequests": [], "outputTokens": 7}));
    let usage = json!({"inputTokens": 100, "outputTokens": 7, "cacheReadTokens": 60});
    event(script, "session.shutdown", json!({"modelMetrics": {name: {"usage": usage}}}))
}

pub fn gemini(script: Script, name: &str) -> Script {
    let header =
        json!({"sessionId": script.id, "projectHash": name, "startTime": "2026-07-01T09:00:00Z"});
    let request = json!({"id": script.fresh_id(), "type": "user", "content": [{"text": name}]});
    let mut script =
        script.record(header).record(request).record(json!({"$set": {"summary": name}}));
    for call in CALLS {
        let (status, response) = match call {
            Call::TestFails => {
                ("success", json!({"output": format!("Output: {name}\nExit Code: 1")}))
            }
            Call::EditMisses => ("error", json!({"error": "Failed to edit, 0 occurrences found"})),
            Call::Refused => {
                ("cancelled", json!({"error": "[Operation Cancelled] Reason: User denied"}))
            }
            Call::Edit | Call::TestPasses => {
                ("success", json!({"output": format!("Output: {name}")}))
            }
        };
        let made = json!({
            "id": "1", "name": if call.is_edit() { "replace" } else { "run_shell_command" },
            "args": {"file_path": name, "command": format!("pytest {name}")},
            "status": status, "result": [{"functionResponse": {"response": response}}],
        });
        // A message is written without its calls first.
        let id = script.fresh_id();
        script = script.record(json!({"id": id, "type": "gemini"}));
        script.records.push(script.records.last().unwrap().clone());
        script = script.with(json!({"toolCalls": [made]}));
    }
    let (id, tokens) =
        (script.fresh_id(), json!({"input": 100, "cached": 60, "output": 4, "thoughts": 3}));
    script.record(json!({"id": id, "type": "gemini", "model": name, "tokens": tokens}))
}

/// Each record is a message with one part.
pub fn opencode(script: Script, name: &str) -> Script {
    let mut script = script.record(json!({"role": "user", "part": {"type": "text", "text": name}}));
    for call in CALLS {
        let mut state = match call {
            Call::EditMisses => json!({"status": "error", "error": "Could not find oldString"}),
            Call::Refused => json!({"status": "error", "error": "The user has specified a rule"}),
            _ => {
                json!({"status": "completed", "output": name, "metadata": {"exit": u8::from(call == Call::TestFails)}})
            }
        };
        state["input"] = json!({"filePath": name, "command": format!("pytest {name}")});
        let tool = if call.is_edit() { "edit" } else { "bash" };
        let part =
            json!({"type": "tool", "tool": tool, "callID": script.fresh_id(), "state": state});
        script = script.record(json!({"role": "assistant", "part": part}));
    }
    let tokens = json!({"input": 40, "output": 4, "reasoning": 3, "cache": {"read": 60}});
    let part = json!({"type": "step-finish"});
    script.record(json!({"role": "assistant", "finish": "stop", "modelID": name, "tokens": tokens, "part": part}))
}

pub fn save_opencode(repo: &Repo, script: &Script, parent: Option<&str>) -> PathBuf {
    let path = repo.home().join(".local/share/opencode/opencode.db");
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let database = rusqlite::Connection::open(&path).unwrap();
    let schema = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
        CREATE TABLE IF NOT EXISTS session (id, parent_id, directory, time_created);
        CREATE TABLE IF NOT EXISTS message (id, session_id, time_created, data);
        CREATE TABLE IF NOT EXISTS part (id, message_id, data);";
    database.execute_batch(schema).unwrap();

    let millis = |record: &Value| {
        let time = record["timestamp"].as_str().and_then(|time| time.parse().ok());
        time.map_or(0, Timestamp::as_millisecond)
    };
    let session = (&script.id, parent, script.folder.to_str(), millis(&script.records[0]));
    database.execute("INSERT INTO session VALUES (?, ?, ?, ?)", session).unwrap();
    for (number, record) in script.records.iter().enumerate() {
        let (id, mut message) = (format!("{}-{number}", script.id), record.clone());
        message["time"] = json!({"created": millis(record)});
        let row = (&id, &script.id, millis(record), message.to_string());
        database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row).unwrap();
        database
            .execute("INSERT INTO part VALUES (?, ?, ?)", (&id, &id, record["part"].to_string()))
            .unwrap();
    }
    path
}
