//! Reads Claude Code's tool calls, and follows the commands that it runs in the background.

use pcl_component::wit::sessions::Tool;
use rustc_hash::FxHashMap;

use super::records::{Block, Details, Input};
use crate::json::{Field, between};
use crate::log::{Attempt, End, Identity, Log};
use crate::words::contains_any;

#[derive(Default)]
pub struct Tools {
    /// The background commands that may hold a check, by the id of their task.
    background: FxHashMap<Identity, Background>,
    /// For each call that reads the output file of one, its task.
    readers: FxHashMap<Identity, Identity>,
}

struct Background {
    call: Identity,
    has_ended: bool,
    /// What the agent last saw of its output.
    output: Option<String>,
}

impl Tools {
    pub fn call(&mut self, log: &mut Log, block: &Block, record: Identity) {
        let call = Identity::of(block.id.word());
        let attempt = match (tool(block.name.word()), &block.input) {
            (Tool::Shell, Some(input)) if input.command.is_present() => {
                let command = input.command.text();
                self.note_reader(call, &command);
                log.command(&command, &input.dir_path.text())
            }
            (Tool::Edit, Some(input)) => {
                log.edit(&input.file_path.or(input.notebook_path).text_if_present())
            }
            (Tool::Read, Some(input @ Input { offset, limit, pages, .. })) => {
                let path = input.file_path.or(input.notebook_path).text();
                if self.note_reader(call, &path) {
                    Attempt::of(Tool::Read)
                } else {
                    log.read(&path, &[offset.source(), limit.source(), pages.source()])
                }
            }
            (tool, _) => Attempt::of(tool),
        };
        log.call(call, record.and(block.id.word()), attempt);
    }

    /// Whether `text` names the file that a background command prints to, `TASK.output`.
    fn note_reader(&mut self, call: Identity, text: &str) -> bool {
        let Some((path, _)) = text.split_once(".output") else { return false };
        let task = Identity::of(path.rsplit(['/', '\\']).next().unwrap_or(path));
        if self.background.contains_key(&task) {
            self.readers.insert(call, task);
        }
        true
    }

    pub fn result(&mut self, log: &mut Log, block: &Block, details: Field) {
        let call = Identity::of(block.tool_use_id.word());
        if block.is_error.is_true() {
            let text = block.content.text();
            let end = match End::of_error(&text) {
                End::Failed if text.starts_with("<tool_use_error>") => End::Broke,
                end => end,
            };
            return log.add_result(call, end, Some(&text));
        }
        if let Some(task) = self.readers.remove(&call) {
            self.update(log, task, None, Some(&block.content.text()));
        }
        let mut end = End::Succeeded;
        if log.tool_of(call) == Some(Tool::Shell) {
            if let Some(task) = started_task(block, details) {
                self.background.insert(task, Background { call, has_ended: false, output: None });
                end = End::Running;
            } else if details.source().contains("exitCode") {
                self.poll(log, block, details.parse());
            }
        }
        log.result(call, end, || block.content.text());
    }

    /// The answer of a tool that asks how a background command is doing. Newer versions nest it.
    fn poll(&mut self, log: &mut Log, block: &Block, details: Details) {
        let polled = if details.task.is_present() { details.task.parse() } else { details };
        let task = Identity::of(polled.shell_id.or(polled.task_id).or(polled.qoder_task_id).word());
        if let Some(code) = polled.exit_code.integer() {
            let output = polled.output.or(block.content).text();
            self.update(log, task, Some(End::of_exit_code(code)), Some(&output));
        }
    }

    /// Newer versions announce the end of a background command in a message.
    pub fn notification(&mut self, log: &mut Log, text: &str) {
        let Some(notification) = between(text, "<task-notification>", "</task-notification>")
        else {
            return;
        };
        let end = match between(notification, "<status>", "</status>") {
            Some("completed") => End::Succeeded,
            Some("failed") => End::Failed,
            _ => return,
        };
        if let Some(task) = between(notification, "<task-id>", "</task-id>") {
            self.update(log, Identity::of(task), Some(end), None);
        }
    }

    /// The exit status and the output come in either order, and count once it has ended.
    fn update(&mut self, log: &mut Log, task: Identity, end: Option<End>, output: Option<&str>) {
        let Some(background) = self.background.get_mut(&task) else { return };
        background.has_ended |= end.is_some();
        if let Some(output) = output.filter(|_| log.needs_output(background.call)) {
            background.output = Some(output.into());
        }
        if background.has_ended {
            let output = background.output.take();
            log.add_result(background.call, end.unwrap_or(End::Unstated), output.as_deref());
        }
    }
}

/// The task that a command went on as. A sub-agent's result may say so only in words.
fn started_task(block: &Block, details: Field) -> Option<Identity> {
    if contains_any(details.source(), &["backgroundTaskId", "\"backgrounded\""]) {
        let details: Details = details.parse();
        if details.background_task_id.is_present() || details.kind.word() == "backgrounded" {
            return Some(Identity::of(details.background_task_id.or(details.qoder_task_id).word()));
        }
    }
    let announced = block.content.word().strip_prefix("Command running in background with ID: ")?;
    Some(Identity::of(announced.split('.').next()?))
}

fn tool(name: &str) -> Tool {
    match name {
        "Read" | "NotebookRead" => Tool::Read,
        "Glob" | "Grep" | "LS" | "LSP" | "ToolSearch" => Tool::Search,
        "Edit" | "MultiEdit" | "Write" | "NotebookEdit" | "NotebookWrite" | "SearchReplace" => {
            Tool::Edit
        }
        "Bash" | "PowerShell" | "BashOutput" | "TaskOutput" | "KillBash" | "KillShell"
        | "TaskStop" => Tool::Shell,
        "WebFetch" | "WebSearch" => Tool::Web,
        "Task" | "Agent" | "SendMessage" => Tool::Agent,
        "TodoWrite" | "TodoRead" | "TaskCreate" | "TaskUpdate" | "TaskList" | "TaskGet" => {
            Tool::Plan
        }
        "EnterPlanMode" | "ExitPlanMode" | "AskUserQuestion" => Tool::Plan,
        "Skill" | "SlashCommand" => Tool::Skill,
        // Qoder has one tool for all servers.
        _ if name.starts_with("mcp_") => Tool::Mcp,
        _ => Tool::Other,
    }
}
