//! Reads Claude Code's transcripts, and Qoder's, which have the same shape.

use std::borrow::Cow;

use pcl_component::wit::sessions::{Action, Model, Outcome, Tool};
use rustc_hash::FxHashMap;

use super::json::{self, Field, Unusable, between};
use super::log::{Attempt, Identity, Log, Place, exited_with};
use super::{Head, model};

mod records;

use records::{Attachment, Block, Content, Details, Message, Opening, Origin, Record};

/// Record types that hold no activity of their own.
const BOOKKEEPING: &[&str] = &[
    "summary",
    "progress",
    "file-history-snapshot",
    "queue-operation",
    "last-prompt",
    "ai-title",
    "custom-title",
    "agent-name",
    "permission-mode",
    "mode",
    "tag",
    "pr-link",
    "workspace-directories",
    "active-leaf",
];
/// Tags around text that the editor or the harness added to a prompt.
const ADDED_TAGS: &[(&str, &str)] = &[
    ("<system-reminder>", "</system-reminder>"),
    ("<ide_opened_file>", "</ide_opened_file>"),
    ("<ide_selection>", "</ide_selection>"),
];
/// Openings of user records that no person addressed to the agent.
const NOT_REQUESTS: &[&str] = &[
    "<local-command-",
    "<bash-",
    "<task-notification>",
    "Stop hook feedback:",
    "This session is being continued",
    "Caveat: The messages below",
];
const INTERRUPTED: &str = "[Request interrupted by user";
/// Openings of the errors that mean a call was not allowed to run.
const DENIALS: &[&str] = &[
    "The user doesn't want to",
    "User rejected",
    "Claude requested permissions",
    "Permission prompt",
    "Permission to ",
    "Permission for ",
    "This command requires approval",
    "PreToolUse:",
    INTERRUPTED,
];

pub fn read_head(line: &str, head: &mut Head) {
    let record: Opening = json::parse(line);
    head.started = head.started.or(record.timestamp.or(record.ts).time());
    if head.folder.is_none() && record.cwd.is_present() {
        head.folder = Some(record.cwd.text().into_owned().into());
        head.is_sub_agent = head.thread.starts_with("agent-");
        if head.is_sub_agent || record.is_sidechain.is_true() {
            head.parent = record.session_id.owned_word().filter(|session| *session != head.thread);
        }
    }
}

pub struct Reader<'l, 'a> {
    log: &'l mut Log<'a>,
    is_sub_agent: bool,
    /// The last model name and what it reduces to.
    model: (String, Model),
    is_turn_finished: bool,
    /// A slash command that may yet turn out to be the program's own, such as `/clear`.
    slash_command: Option<Place>,
    /// The calls that started background commands, by task.
    background: FxHashMap<Identity, Identity>,
    /// Stands in for the ids that a record lacks.
    position: Identity,
}

impl<'l, 'a> Reader<'l, 'a> {
    pub fn new(head: &Head, log: &'l mut Log<'a>) -> Self {
        Self {
            log,
            is_sub_agent: head.is_sub_agent,
            model: (String::new(), model::UNKNOWN),
            is_turn_finished: false,
            slash_command: None,
            background: FxHashMap::default(),
            position: Identity::of(&head.thread),
        }
    }

    pub fn read_line(&mut self, line: &str) -> Result<(), Unusable> {
        let record: Record = json::record(line)?;
        if !self.log.advance(record.timestamp.time()) {
            return Ok(());
        }
        self.position = self.position.and("next");
        let identity = self.identity(record.uuid);
        let is_main = !self.is_sub_agent && !record.is_sidechain.is_true();
        match (record.kind.word(), &record.message) {
            ("assistant", Some(message)) => self.assistant(&record, message, identity, is_main),
            ("user", Some(message)) => self.user(&record, &message.content, identity, is_main),
            ("attachment", _) => self.attachment(&record.attachment.parse(), identity, is_main),
            ("system", _) => match record.subtype.word() {
                "compact_boundary" => {
                    self.log.push(identity, Action::Compaction);
                }
                "turn_duration" if is_main => self.finish_turn(identity),
                "local_command" => self.forget_slash_command(),
                _ => {}
            },
            (kind, _) if BOOKKEEPING.contains(&kind) => {}
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }

    fn assistant(&mut self, record: &Record, message: &Message, identity: Identity, is_main: bool) {
        self.slash_command = None;
        let response = self.identity(message.id.or(record.uuid)).and("response");
        if let Some(usage) = &message.usage {
            if self.model.0 != message.model.word() {
                self.model = (message.model.word().into(), model::named(message.model.word()));
            }
            let tokens = [
                usage.input_tokens,
                usage.output_tokens,
                usage.cache_read_input_tokens,
                usage.cache_creation_input_tokens,
            ];
            self.log.response(response, self.model.1, tokens.map(Field::count));
        }
        for block in message.content.blocks("tool_use") {
            let attempt = self.attempt(record, block);
            self.log.call(Identity::of(block.id.word()), identity.and(block.id.word()), attempt);
        }
        if is_main && message.stop_reason.word() == "end_turn" {
            self.finish_turn(identity);
        }
    }

    /// Several records can report the end of one turn.
    fn finish_turn(&mut self, record: Identity) {
        if !self.is_turn_finished {
            self.is_turn_finished = true;
            self.log.push(record.and("completion"), Action::Completion);
        }
    }

    fn attempt(&mut self, record: &Record, block: &Block) -> Attempt {
        let tool = tool(block.name.word());
        let (Tool::Edit | Tool::Shell, Some(input)) = (tool, &block.input) else {
            return Attempt::of(tool);
        };
        self.log.move_to(record.cwd);
        if tool == Tool::Shell {
            return self.log.command(&input.command.text());
        }
        let path = input.file_path.or(input.notebook_path);
        self.log.edit(path.is_present().then(|| path.text()))
    }

    fn user(&mut self, record: &Record, content: &Content, identity: Identity, is_main: bool) {
        if content.blocks("tool_result").next().is_some() {
            for block in content.blocks("tool_result") {
                self.result(block, record.details);
            }
            return;
        }
        let text = content.text();
        self.notification(&text);
        let is_injected = record.is_meta.is_true()
            || record.is_compact_summary.is_true()
            || record.prompt_source.word() == "system";
        if text.starts_with("<local-command-std") {
            self.forget_slash_command();
        } else if is_main && !is_injected && is_human(record.origin) {
            self.prompt(identity, &text, false);
        }
    }

    fn attachment(&mut self, attachment: &Attachment, identity: Identity, is_main: bool) {
        if attachment.kind.word() == "queued_command" {
            let text = attachment.prompt.text();
            self.notification(&text);
            if is_main && !attachment.is_meta.is_true() && is_human(attachment.origin) {
                self.prompt(identity, &text, true);
            }
        }
    }

    fn prompt(&mut self, identity: Identity, text: &str, mid_turn: bool) {
        let text = without_added_tags(text);
        let text = text.trim();
        let command = between(text, "<command-name>", "</command-name>");
        self.is_turn_finished = false;
        if text.starts_with(INTERRUPTED) {
            self.log.push(identity, Action::Interruption);
        } else if let Some(name) = command
            && text.starts_with("<command-")
        {
            let arguments = between(text, "<command-args>", "</command-args>").unwrap_or_default();
            self.slash_command =
                self.log.request(identity, &format!("{name} {arguments}"), mid_turn);
        } else if !text.is_empty() && !NOT_REQUESTS.iter().any(|it| text.starts_with(it)) {
            self.slash_command = None;
            self.log.request(identity, text, mid_turn);
        }
    }

    fn forget_slash_command(&mut self) {
        if let Some(place) = self.slash_command.take() {
            self.log.retract(place);
        }
    }

    fn result(&mut self, block: &Block, details: Field) {
        let call = Identity::of(block.tool_use_id.word());
        let output = || block.content.text();
        let mut outcome = Outcome::Passed;
        if block.is_error.is_true() {
            let said = output();
            let said = said.trim_start_matches("<tool_use_error>").trim_start_matches("Error: ");
            let is_denial = DENIALS.iter().any(|opening| said.starts_with(opening));
            outcome = if is_denial { Outcome::Denied } else { Outcome::Failed };
        } else if self.log.tool_of(call) == Some(Tool::Shell) && may_be_background(details) {
            let details: Details = details.parse();
            if details.background_task_id.is_present() {
                self.background.insert(Identity::of(details.background_task_id.word()), call);
                outcome = Outcome::Unknown;
            }
            // The agent may be polling a background command. Newer versions nest the answer.
            let polled = if details.task.is_present() { details.task.parse() } else { details };
            let task = Identity::of(polled.shell_id.or(polled.task_id).word());
            if let Some((start, code)) = self.background.get(&task).zip(polled.exit_code.integer())
            {
                self.log.result(*start, exited_with(code), output);
            }
        }
        self.log.result(call, outcome, output);
    }

    /// Newer versions announce the end of a background command in a message.
    fn notification(&mut self, text: &str) {
        let Some(notification) = between(text, "<task-notification>", "</task-notification>")
        else {
            return;
        };
        let outcome = match between(notification, "<status>", "</status>") {
            Some("completed") => Outcome::Passed,
            Some("failed") => Outcome::Failed,
            _ => return,
        };
        let task = between(notification, "<task-id>", "</task-id>").map(Identity::of);
        if let Some(start) = task.and_then(|task| self.background.get(&task)) {
            self.log.result(*start, outcome, Cow::default);
        }
    }

    fn identity(&self, id: Field) -> Identity {
        if id.is_present() { Identity::of(id.word()) } else { self.position }
    }
}

/// A command's details repeat all its output, so they are parsed only when they can matter.
fn may_be_background(details: Field) -> bool {
    details.source().contains("backgroundTaskId") || details.source().contains("exitCode")
}

fn is_human(origin: Field) -> bool {
    matches!(origin.parse::<Origin>().kind.word(), "" | "human")
}

/// A tag that is never closed takes the text up to the next one with it.
fn without_added_tags(text: &str) -> String {
    let mut text = text.to_owned();
    for (open, close) in ADDED_TAGS {
        let mut parts = text.split(open);
        let mut kept = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            if let Some((_, after)) = part.split_once(close) {
                kept += after;
            }
        }
        text = kept;
    }
    text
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
        _ if name.starts_with("mcp__") => Tool::Mcp,
        _ => Tool::Other,
    }
}
