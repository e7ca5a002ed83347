//! Writes transcripts into a repository's scratch home, and reads bundles back.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::{Ran, Repo};

/// Five days before the tests' clock.
const START: &str = "2026-07-01T09:00:00Z";

/// One session's records, a second apart.
#[derive(Clone)]
pub struct Script {
    pub id: String,
    pub folder: PathBuf,
    pub records: Vec<Value>,
    time: Timestamp,
}

impl Script {
    pub fn new(repo: &Repo, id: &str) -> Self {
        Self {
            id: id.into(),
            folder: repo.root.clone(),
            records: vec![],
            time: START.parse().unwrap(),
        }
    }

    pub fn in_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), ..self }
    }

    pub fn at(self, time: &str) -> Self {
        Self { time: time.parse().unwrap(), ..self }
    }

    /// The same history under a new id, as a fork or a resume writes it.
    pub fn copied_as(&self, id: &str) -> Self {
        Self { id: id.into(), ..self.clone() }
    }

    /// Adds fields to the last record.
    pub fn with(mut self, fields: Value) -> Self {
        let last = self.records.last_mut().unwrap().as_object_mut().unwrap();
        last.extend(fields.as_object().unwrap().clone());
        self
    }

    pub fn record(mut self, record: Value) -> Self {
        self.time += SignedDuration::from_secs(1);
        let time = json!({"timestamp": self.time.to_string()});
        self.records.push(record);
        self.with(time)
    }

    pub fn text(&self) -> String {
        self.records.iter().map(|record| format!("{record}\n")).collect()
    }

    /// Writes the records at a path under the scratch home.
    pub fn save_as(&self, repo: &Repo, path: &str) -> PathBuf {
        save(repo, path, self.text())
    }

    pub fn fresh_id(&self) -> String {
        format!("{}-{:016}", self.id, self.records.len())
    }
}

/// Claude Code's records.
impl Script {
    pub fn message(self, kind: &str, message: Value) -> Self {
        let record = json!({
            "type": kind, "uuid": self.fresh_id(), "sessionId": self.id, "cwd": self.folder,
            "message": message,
        });
        self.record(record)
    }

    pub fn ask(self, text: &str) -> Self {
        self.message("user", json!({"role": "user", "content": text}))
    }

    pub fn answer(self, id: &str, output_tokens: u32) -> Self {
        let usage = json!({
            "input_tokens": 10, "output_tokens": output_tokens,
            "cache_read_input_tokens": 200, "cache_creation_input_tokens": 30,
        });
        let message = json!({
            "id": id, "model": "claude-opus-4-1-20250805", "stop_reason": "end_turn",
            "content": [{"type": "text", "text": "Done."}], "usage": usage,
        });
        self.message("assistant", message)
    }

    pub fn tool(self, name: &str, input: Value, is_error: bool, said: &str) -> Self {
        let id = self.fresh_id();
        let call = json!({"type": "tool_use", "id": id, "name": name, "input": input});
        let result = json!({"type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": said});
        self.message("assistant", json!({"content": [call]}))
            .message("user", json!({"content": [result]}))
    }

    pub fn edit(self) -> Self {
        let input = json!({"file_path": self.folder.join("src/calc.py")});
        self.tool("Edit", input, false, "Updated.")
    }

    pub fn run(self, command: &str, fails: bool) -> Self {
        self.tool("Bash", json!({"command": command}), fails, "")
    }

    pub fn save_claude(&self, repo: &Repo) -> PathBuf {
        self.save_as(repo, &format!(".claude/projects/any-slug/{}.jsonl", self.id))
    }
}

/// Codex's records.
impl Script {
    /// Opens the rollout. `extra` adds to its header.
    pub fn rollout(self, extra: Value) -> Self {
        let mut payload = json!({"id": self.id, "cwd": self.folder, "source": "cli"});
        payload.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
        self.record(json!({"type": "session_meta", "payload": payload}))
    }

    pub fn event(self, payload: Value) -> Self {
        self.record(json!({"type": "event_msg", "payload": payload}))
    }

    pub fn item(self, payload: Value) -> Self {
        self.record(json!({"type": "response_item", "payload": payload}))
    }

    pub fn sent(self, text: &str) -> Self {
        let content = json!([{"type": "input_text", "text": text}]);
        self.item(json!({"type": "message", "role": "user", "content": content}))
    }

    pub fn turn(self, text: &str) -> Self {
        let context = json!({"turn_id": self.fresh_id(), "cwd": self.folder, "model": "gpt-5.4"});
        self.event(json!({"type": "task_started", "turn_id": context["turn_id"]}))
            .record(json!({"type": "turn_context", "payload": context}))
            .sent(text)
            .event(json!({"type": "user_message", "message": text}))
    }

    pub fn done(self) -> Self {
        self.event(json!({"type": "task_complete"}))
    }

    pub fn function(self, name: &str, arguments: Value, output: &str) -> Self {
        let id = self.fresh_id();
        let arguments = arguments.to_string();
        self.item(
            json!({"type": "function_call", "name": name, "call_id": id, "arguments": arguments}),
        )
        .item(json!({"type": "function_call_output", "call_id": id, "output": output}))
    }

    pub fn patch(self) -> Self {
        let id = self.fresh_id();
        let input = "*** Begin Patch\n*** Update File: src/calc.py\n*** End Patch";
        self.item(json!({"type": "custom_tool_call", "name": "apply_patch", "call_id": id, "input": input}))
            .event(json!({"type": "patch_apply_end", "call_id": id, "success": true}))
            .item(json!({"type": "custom_tool_call_output", "call_id": id, "output": "Success."}))
    }

    /// Each triple is input, cached input and output.
    pub fn tokens(self, total: [u32; 3], last: [u32; 3]) -> Self {
        let usage = |[input, cached, output]: [u32; 3]| json!({"input_tokens": input, "cached_input_tokens": cached, "output_tokens": output});
        let info = json!({"total_token_usage": usage(total), "last_token_usage": usage(last)});
        self.event(json!({"type": "token_count", "info": info}))
    }

    pub fn save_codex(&self, repo: &Repo) -> PathBuf {
        self.save_as(repo, &format!(".codex/sessions/2026/07/01/rollout-{}.jsonl", self.id))
    }
}

pub fn spawned_by(parent: &str) -> Value {
    json!({"source": {"subagent": {"thread_spawn": {"parent_thread_id": parent}}}})
}

pub fn save(repo: &Repo, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = repo.home().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    path
}

/// Saves sessions `s0`, `s1` and so on, each with one request and one edit.
pub fn save_many(repo: &Repo, count: usize) {
    for number in 0..count {
        let script = Script::new(repo, &format!("s{number}"));
        script.ask(&format!("Change {number}")).edit().save_claude(repo);
    }
}

#[track_caller]
pub fn bundle(repo: &Repo, args: &[&str]) -> Value {
    bundle_with(repo, &[], args)
}

#[track_caller]
pub fn bundle_with(repo: &Repo, variables: &[(&str, &str)], args: &[&str]) -> Value {
    let mut command = repo.command(&[&["--json", "sessions", "bundle"], args].concat());
    let printed = Ran::from(command.envs(variables.iter().copied()).output().unwrap()).success();
    serde_json::from_str::<Value>(&printed).unwrap()["session_bundle"].take()
}

/// The totals of every Episode.
#[track_caller]
pub fn work(repo: &Repo) -> Value {
    bundle(repo, &[])["facts"]["work"].take()
}

/// Asserts the fields of `expected`, at any depth, and ignores the others.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    fn narrowed(actual: &Value, shape: &Value) -> Value {
        let Some(fields) = shape.as_object() else { return actual.clone() };
        fields.iter().map(|(name, shape)| (name.clone(), narrowed(&actual[name], shape))).collect()
    }
    assert_eq!(narrowed(actual, &expected), expected);
}
