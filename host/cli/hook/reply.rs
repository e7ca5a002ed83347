//! What a hook answers, and each agent's way to say it. Codex rejects a key that it does not know.

use serde_json::{Value, json};

use super::Event;
use crate::output::Page;
use crate::setup::Agent;

/// Claude Code takes 10,000 characters and Codex about 2,500 tokens, which it counts as 4 bytes
/// each. Past that, they show only a part.
pub const MOST_BYTES: usize = 8000;

/// Each text has had its secrets masked.
pub enum Reply {
    Nothing,
    /// For the model to read.
    Context(String),
    /// The turn must go on, for this reason.
    SendBack(String),
    /// For the user to read.
    Notice(String),
}

impl Reply {
    pub fn in_format_of(self, agent: Agent, event: Event) -> Option<Value> {
        match self {
            Self::Nothing if agent == Agent::Cursor && event == Event::Prompt => {
                Some(json!({"continue": true}))
            }
            Self::Nothing => None,
            Self::Context(text) => Some(context(agent, event, &printable(&text))),
            Self::SendBack(reason) => Some(send_back(agent, &printable(&reason))),
            Self::Notice(_) if matches!(agent, Agent::Cursor | Agent::Copilot) => None,
            Self::Notice(text) => Some(json!({"systemMessage": printable(&text)})),
        }
    }
}

fn context(agent: Agent, event: Event, text: &str) -> Value {
    let name = agent.hook_name(event);
    match agent {
        Agent::Claude | Agent::Codex | Agent::Gemini => {
            json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})
        }
        Agent::Cursor => json!({"additional_context": text}),
        // VS Code runs the same hooks as Copilot CLI, and reads the nested form.
        Agent::Copilot => {
            let name = Agent::Claude.hook_name(event);
            json!({
                "additionalContext": text,
                "hookSpecificOutput": {"hookEventName": name, "additionalContext": text},
            })
        }
    }
}

fn send_back(agent: Agent, reason: &str) -> Value {
    match agent {
        Agent::Claude | Agent::Codex | Agent::Gemini => {
            json!({"decision": "block", "reason": reason})
        }
        Agent::Cursor => json!({"followup_message": reason}),
        Agent::Copilot => json!({
            "decision": "block",
            "reason": reason,
            "hookSpecificOutput": {"hookEventName": "Stop", "decision": "block", "reason": reason},
        }),
    }
}

/// Agents show these texts on a terminal.
fn printable(text: &str) -> String {
    let mut page = Page::default();
    page.block(text);
    page.text().trim_end().into()
}
