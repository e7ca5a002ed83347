//! Our entries under `hooks`, in each agent's shape.

use clap::ValueEnum;
use pcl_base::json::spelled;
use serde_json::{Value, json};

use super::Agent;
use super::json::{Document, Edited};
use crate::hook::Event;

const HOOKS: &str = "hooks";
/// What every command of ours contains, also after somebody has put a path before it.
pub const OUR_COMMAND: &str = "pcl hook ";
/// The first prompt in a large repository builds the index.
const TIMEOUT_SECONDS: u32 = 30;

impl Agent {
    /// The agent's own name for an event, if we ask to be told of it.
    pub fn hook_name(self, event: Event) -> Option<&'static str> {
        let [start, prompt, before_tool, after_tool, stop] = match self {
            Self::Claude | Self::Codex => {
                ["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"]
            }
            Self::Gemini => {
                ["SessionStart", "BeforeAgent", "BeforeTool", "AfterTool", "AfterAgent"]
            }
            Self::Copilot => {
                ["sessionStart", "userPromptSubmitted", "preToolUse", "postToolUse", "agentStop"]
            }
            // Cursor asks its hook before a tool for permission, which is not ours to give.
            Self::Cursor => ["sessionStart", "beforeSubmitPrompt", "", "postToolUse", "stop"],
        };
        let name = match event {
            Event::Start => start,
            Event::Prompt => prompt,
            Event::BeforeTool => before_tool,
            Event::AfterTool => after_tool,
            Event::Stop => stop,
        };
        Some(name).filter(|name| !name.is_empty())
    }

    /// The tools that can write files. Without a list, all are reported.
    fn writing_tools(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("^(Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit|mcp__.*)$"),
            Self::Gemini => Some("^(run_shell_command|write_file|replace|mcp_.*)$"),
            Self::Codex | Self::Cursor | Self::Copilot => None,
        }
    }

    /// The file of these has a `version`, and its handlers are not in groups.
    fn has_flat_hooks(self) -> bool {
        matches!(self, Self::Cursor | Self::Copilot)
    }
}

/// An event that has a handler of ours keeps it as it is.
pub fn add(document: &mut Document, agent: Agent) -> Edited {
    if agent.has_flat_hooks() {
        document.insert(&["version"], &json!(1))?;
    }
    for event in Event::value_variants() {
        if let Some(name) = agent.hook_name(*event)
            && !is_ours(&document.get(&[HOOKS, name]))
        {
            document.push(&[HOOKS, name], &entry(agent, *event))?;
        }
    }
    Ok(())
}

/// Agents ask for trust again when a command changes, so these must stay as they are.
fn entry(agent: Agent, event: Event) -> Value {
    let event_name =
        event.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
    let call = format!("{OUR_COMMAND}{event_name} --agent {}", spelled(agent));
    // Some agents take a failure for a refusal, and a teammate may have no `pcl` or an older one.
    let posix = format!("{call} 2>/dev/null || true");
    let powershell = format!("{call}; exit 0");
    // For an agent that has one command for all systems, and uses PowerShell on Windows. A POSIX
    // shell runs that form too, only less quietly.
    let command = if cfg!(windows) { &powershell } else { &posix };
    let handler = match agent {
        Agent::Claude => json!({"type": "command", "command": posix, "timeout": TIMEOUT_SECONDS}),
        Agent::Codex => json!({
            "type": "command",
            "command": posix,
            "commandWindows": powershell,
            "timeout": TIMEOUT_SECONDS,
        }),
        Agent::Gemini => json!({
            "type": "command",
            "name": format!("pcl-{event_name}"),
            "command": command,
            "timeout": TIMEOUT_SECONDS * 1000,
        }),
        Agent::Cursor => json!({"command": command, "timeout": TIMEOUT_SECONDS}),
        Agent::Copilot => json!({
            "type": "command",
            "bash": posix,
            "powershell": powershell,
            "timeoutSec": TIMEOUT_SECONDS,
        }),
    };
    if agent.has_flat_hooks() {
        return handler;
    }
    match agent.writing_tools().filter(|_| matches!(event, Event::BeforeTool | Event::AfterTool)) {
        Some(tools) => json!({"matcher": tools, HOOKS: [handler]}),
        None => json!({HOOKS: [handler]}),
    }
}

pub fn remove(document: &mut Document, agent: Agent) -> Edited {
    let mut has_removed = false;
    for name in Event::value_variants().iter().filter_map(|event| agent.hook_name(*event)) {
        let Value::Array(entries) = document.get(&[HOOKS, name]) else { continue };
        // From the end, so that the positions of the rest hold.
        for (position, entry) in entries.iter().enumerate().rev().filter(|(_, it)| is_ours(it)) {
            let position = position.to_string();
            has_removed = true;
            match entry[HOOKS].as_array().filter(|group| !group.iter().all(is_ours)) {
                None => document.remove(&[HOOKS, name, &position])?,
                Some(group) => {
                    for inner in (0..group.len()).rev().filter(|inner| is_ours(&group[*inner])) {
                        document.remove(&[HOOKS, name, &position, HOOKS, &inner.to_string()])?;
                    }
                }
            }
        }
    }
    if has_removed && document.get(&[]) == json!({"version": 1}) {
        document.remove(&["version"])?;
    }
    Ok(())
}

/// Whether it is a handler of ours, or a group or list that has one.
fn is_ours(entry: &Value) -> bool {
    entry.to_string().contains(OUR_COMMAND)
}
