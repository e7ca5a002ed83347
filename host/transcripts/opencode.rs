//! Reads OpenCode's sessions. They are rows of a database, which the caller opens.

use std::io;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use pcl_component::wit::sessions::{Action, Tool};

use crate::commands::patched_files;
use crate::json::{self, Unusable, shapes};
use crate::log::{Attempt, End, Identity, Log, Used};
use crate::model::Models;
use crate::words::{Words, starts_with_any};
use crate::{Head, Transcript, cause, lines};

/// Parts that hold no activity of their own.
const BOOKKEEPING: Words =
    Words("text reasoning step-start step-finish patch snapshot file agent subtask retry");
/// How the longest and the commonest of those start, which then need no parsing.
const UNUSED_PARTS: &[&str] =
    &[r#"{"type":"reasoning""#, r#"{"type":"step-"#, r#"{"type":"patch""#];

pub type OpenDatabase = fn(&Path) -> Arc<dyn Database>;

pub trait Database: Send + Sync {
    fn sessions(&self) -> io::Result<Vec<Session>>;

    /// When a session's last message between two moments began.
    fn last_message(&self, session: &str, between: RangeInclusive<i64>) -> io::Result<Option<i64>>;

    /// Visits a session's messages in order, each as its JSON and that of its parts.
    fn each_message(&self, session: &str, visit: &mut dyn FnMut(&str, &[String]))
    -> io::Result<()>;
}

pub struct Session {
    pub id: String,
    pub parent: Option<String>,
    pub folder: String,
    /// In Unix milliseconds.
    pub started: i64,
}

shapes! {
    Message {
        role, finish, summary, model as "modelID", time: Times<'a>, path: Option<Paths<'a>>,
        tokens: Option<Tokens<'a>>, error: Option<Error<'a>>,
    }
    Times { created, completed, start, end }
    Paths { cwd }
    Error { name }
    Tokens { input, output, reasoning, cache: Cache<'a> }
    Cache { read, write }
    Part { kind as "type", text, synthetic, ignored, tool, call_id as "callID", state: Option<State<'a>> }
    State { status, output, error, time: Times<'a>, input: Option<Input<'a>>, metadata: Option<Metadata<'a>> }
    Input { command, workdir, file_path as "filePath", offset, limit, patch as "patchText" }
    Metadata { exit }
}

pub(crate) fn head(session: Session) -> Head {
    Head {
        thread: session.id,
        is_sub_agent: session.parent.is_some(),
        parent: session.parent,
        forked_from: None,
        folder: Some(session.folder.into()),
        started: Some(session.started),
    }
}

pub(crate) fn read(transcript: &Transcript, log: &mut Log) -> io::Result<()> {
    let Some(database) = &transcript.database else { return Ok(()) };
    let is_sub_agent = transcript.head.is_sub_agent;
    let mut reader = Reader { is_sub_agent, models: Models::default(), busy_until: i64::MIN };
    database.each_message(&transcript.head.thread, &mut |message, parts| {
        log.line += 1;
        let result = reader.message(log, message, parts);
        log.count(result);
    })
}

struct Reader {
    is_sub_agent: bool,
    models: Models,
    /// A request before this moment was typed while the agent worked.
    busy_until: i64,
}

impl Reader {
    fn message(&mut self, log: &mut Log, json: &str, parts: &[String]) -> Result<(), Unusable> {
        let message: Message = json::record(json)?;
        if !log.advance(message.time.created.time()) {
            return Ok(());
        }
        // A fork copies messages under new ids, and keeps their times.
        let identity = Identity::of(message.time.created.word()).and(message.time.completed.word());
        let is_request = match message.role.word() {
            "user" => true,
            "assistant" => false,
            _ => return Err(Unusable::Unknown),
        };
        if let Some(path) = &message.path {
            log.move_to(path.cwd);
        }
        if let Some(tokens) = &message.tokens {
            let used = Used {
                input: tokens.input.count(),
                output: tokens.output.count().saturating_add(tokens.reasoning.count()),
                cache_read: tokens.cache.read.count(),
                cache_write: tokens.cache.write.count(),
            };
            let response = identity.and(tokens.input.word()).and(tokens.output.word());
            log.response(response, self.models.named(message.model.word()), used);
        }

        let mut typed = String::new();
        for part in parts.iter().filter(|part| !starts_with_any(part, UNUSED_PARTS)) {
            let part = lines::text(part.as_bytes(), &mut log.reading.lone_surrogates);
            let result = json::record(&part).and_then(|part: Part| {
                if is_request
                    && part.kind.word() == "text"
                    && !part.synthetic.is_true()
                    && !part.ignored.is_true()
                {
                    typed += &part.text.text();
                }
                read_part(log, &part, identity)
            });
            log.count(result);
        }
        if self.is_sub_agent {
            return Ok(());
        }
        if is_request {
            log.request(identity.and(&typed), &typed, log.now() < self.busy_until);
        } else {
            self.end_of_answer(log, &message, identity);
        }
        Ok(())
    }

    fn end_of_answer(&mut self, log: &mut Log, message: &Message, identity: Identity) {
        let is_in_window = log.advance(message.time.completed.time());
        self.busy_until = log.now();
        let was_stopped =
            message.error.as_ref().is_some_and(|it| it.name.word() == "MessageAbortedError");
        if is_in_window && was_stopped {
            log.push(identity, Action::Interruption);
        } else if is_in_window && message.finish.word() == "stop" && !message.summary.is_true() {
            log.push(identity, Action::Completion);
        }
    }
}

fn read_part(log: &mut Log, part: &Part, message: Identity) -> Result<(), Unusable> {
    match (part.kind.word(), &part.state) {
        ("tool", Some(state)) => {
            let call = message.and(part.call_id.word());
            if log.advance(state.time.start.time()) {
                let attempt = attempt(log, part.tool.word(), state.input.as_ref());
                log.call(call, call, attempt);
            }
            if log.advance(state.time.end.time()) {
                log.result(call, end_of(part.tool.word(), state), || {
                    state.error.or(state.output).text()
                });
            }
        }
        ("compaction", _) => {
            log.push(message.and("compaction"), Action::Compaction);
        }
        (kind, _) if BOOKKEEPING.has(kind) => {}
        _ => return Err(Unusable::Unknown),
    }
    Ok(())
}

fn attempt(log: &mut Log, name: &str, input: Option<&Input>) -> Attempt {
    let tool = match (name, input) {
        ("bash" | "shell", Some(it)) => return log.command(&it.command.text(), &it.workdir.text()),
        ("edit" | "multiedit" | "write", Some(it)) => {
            return log.edit(&it.file_path.text_if_present());
        }
        ("apply_patch" | "patch", Some(it)) => return log.edit(&patched_files(&it.patch.text())),
        ("read", Some(it)) => {
            return log.read(&it.file_path.text(), &[it.offset.source(), it.limit.source()]);
        }
        ("grep" | "glob" | "list" | "lsp" | "codesearch", _) => Tool::Search,
        ("webfetch" | "websearch", _) => Tool::Web,
        ("task", _) => Tool::Agent,
        ("todowrite" | "todoread" | "question" | "plan_enter" | "plan_exit", _) => Tool::Plan,
        ("skill", _) => Tool::Skill,
        // A server's tools are named `SERVER_TOOL`.
        _ if name.contains('_') => Tool::Mcp,
        _ => Tool::Other,
    };
    Attempt::of(tool)
}

/// A command that failed is still `completed`, and one that was stopped has no exit code.
fn end_of(tool: &str, state: &State) -> End {
    let exit_code = state.metadata.as_ref().and_then(|metadata| metadata.exit.integer());
    match (state.status.word(), exit_code) {
        ("completed", Some(code)) => End::of_exit_code(code),
        ("completed", None) if matches!(tool, "bash" | "shell") => End::Running,
        ("completed", None) => End::Succeeded,
        ("error", _) => cause::refusal(&state.error.text()).unwrap_or(End::Broke),
        _ => End::Running,
    }
}
