//! `pcl hook`, called as agents call it. `just agents` runs the real ones.

use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::{FIXED, Repo};

mod formats;
mod prompt;
mod start;
mod stop;

/// A project with a check that passes unless the code says `wrong`, and T-0001 in progress.
fn under_way() -> Repo {
    let repo = Repo::project();
    repo.write("pcl.yaml", "commands:\n  test: 'if grep -r wrong src; then exit 1; fi'\n");
    repo.commit("Add a check");
    repo.json(&["start", "--task", "T-0001"]);
    repo
}

/// The reply to `payload`, or null for none. A hook always exits with 0.
#[track_caller]
fn call(repo: &Repo, agent: &str, event: &str, payload: &[u8]) -> Value {
    let printed = repo.run_with_stdin(&["hook", event, "--agent", agent], payload).success();
    if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() }
}

/// Files are stamped by a clock that ticks every few milliseconds.
fn let_the_clock_tick() {
    sleep(Duration::from_millis(25));
}

/// A conversation in Claude Code.
struct Conversation<'a> {
    repo: &'a Repo,
    id: &'a str,
}

impl<'a> Conversation<'a> {
    fn begin(repo: &'a Repo, id: &'a str) -> Self {
        let_the_clock_tick();
        let conversation = Self { repo, id };
        conversation.send("start", json!({"source": "startup"}));
        conversation.send("prompt", json!({"prompt": "Hello"}));
        conversation
    }

    #[track_caller]
    fn send(&self, event: &str, mut payload: Value) -> Value {
        payload["session_id"] = self.id.into();
        call(self.repo, "claude", event, payload.to_string().as_bytes())
    }

    fn use_tool<T>(&self, effect: impl FnOnce(&Repo) -> T) {
        let_the_clock_tick();
        assert_eq!(self.send("before-tool", json!({})), Value::Null);
        effect(self.repo);
        assert_eq!(self.send("after-tool", json!({})), Value::Null);
        let_the_clock_tick();
    }

    fn edit(&self, contents: &str) {
        self.use_tool(|repo| repo.write("src/calc.py", contents));
    }

    /// The reason that it is sent back for, if it is.
    #[track_caller]
    fn stop(&self) -> Option<String> {
        let reply = self.send("stop", json!({}));
        assert_eq!(reply["decision"] == "block", reply["reason"].is_string());
        reply["reason"].as_str().map(String::from)
    }

    /// What an event adds to the model's context.
    fn context(&self, event: &str, payload: Value) -> String {
        let reply = self.send(event, payload);
        reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().into()
    }
}
