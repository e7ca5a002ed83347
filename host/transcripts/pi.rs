//! Reads Pi's sessions. Their entries form a tree, and every branch of it is work that was done.

use std::borrow::Cow;

use pcl_component::wit::sessions::{Action, Tool};

use crate::json::{self, Unusable, shapes};
use crate::log::{Attempt, End, Identity, Log, Used};
use crate::model::Models;
use crate::words::Words;
use crate::{Head, lines, reader};

/// Entries that hold no activity of their own.
const BOOKKEEPING: Words = Words(
    "session session_info model_change thinking_level_change label custom custom_message \
     branch_summary context_edit",
);
/// Messages that an extension wrote, and commands that the person ran.
const OTHER_ROLES: Words =
    Words("bashExecution custom hookMessage branchSummary compactionSummary system");

shapes! {
    Entry { kind as "type", id, timestamp, cwd, model, usage: Option<Usage<'a>>, message: Option<Message<'a>> }
    Message {
        role, content, model, stop_reason as "stopReason", tool_call_id as "toolCallId",
        is_error as "isError", usage: Option<Usage<'a>>,
    }
    Usage { input, output, cache_read as "cacheRead", cache_write as "cacheWrite" }
    Block { kind as "type", id, name, arguments: Option<Arguments<'a>> }
    Arguments { command, path, offset, limit }
}

pub fn read_head(line: &[u8], head: &mut Head) {
    let line = lines::text(line, &mut 0);
    let entry: Entry = json::parse(&line);
    if entry.kind.word() == "session" && entry.cwd.is_present() {
        head.thread = entry.id.owned_word().unwrap_or(head.thread.clone());
        head.started = entry.timestamp.time();
        head.folder = Some(entry.cwd.text().into_owned().into());
    }
}

#[derive(Default)]
pub struct Reader {
    models: Models,
    is_turn_open: bool,
}

impl reader::Reader for Reader {
    fn read_line(&mut self, log: &mut Log, line: &str) -> Result<(), Unusable> {
        let entry: Entry = json::record(line)?;
        if !log.advance(entry.timestamp.time()) {
            return Ok(());
        }
        // Ids are short, and the first versions had none. A fork keeps the times too.
        let id = if entry.id.is_present() { entry.id.word() } else { line };
        let identity = Identity::of(id).and(entry.timestamp.word());
        match (entry.kind.word(), &entry.message) {
            ("message", Some(message)) => return self.message(log, message, identity),
            ("compaction", _) => {
                log.push(identity, Action::Compaction);
            }
            (kind, _) if kind == "usage" || BOOKKEEPING.has(kind) => {}
            _ => return Err(Unusable::Unknown),
        }
        if let Some(usage) = &entry.usage {
            log.response(
                identity.and("response"),
                self.models.named(entry.model.word()),
                used(usage),
            );
        }
        Ok(())
    }
}

impl Reader {
    fn message(
        &mut self,
        log: &mut Log,
        message: &Message,
        identity: Identity,
    ) -> Result<(), Unusable> {
        match message.role.word() {
            "user" => {
                log.request(identity, &message.content.text(), self.is_turn_open);
            }
            "assistant" => self.assistant(log, message, identity),
            "toolResult" => {
                let call = Identity::of(message.tool_call_id.word());
                if message.is_error.is_true() {
                    let text = message.content.text();
                    log.result(call, End::of_error(&text), || Cow::Borrowed(&text));
                } else {
                    log.result(call, End::Succeeded, || message.content.text());
                }
            }
            role if OTHER_ROLES.has(role) => {}
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }

    fn assistant(&mut self, log: &mut Log, message: &Message, identity: Identity) {
        if let Some(usage) = &message.usage {
            log.response(
                identity.and("response"),
                self.models.named(message.model.word()),
                used(usage),
            );
        }
        let stop_reason = message.stop_reason.word();
        self.is_turn_open = stop_reason == "toolUse";
        for block in message.content.parse::<Vec<Block>>() {
            if block.kind.word() == "toolCall" {
                let (call, attempt) = (Identity::of(block.id.word()), attempt(log, &block));
                log.call(call, identity.and(block.id.word()), attempt);
                // The calls of an answer that broke off are never run.
                if matches!(stop_reason, "aborted" | "error") {
                    log.add_result(call, End::Cancelled, None);
                }
            }
        }
        match stop_reason {
            "stop" => log.push(identity, Action::Completion),
            "aborted" => log.push(identity, Action::Interruption),
            _ => None,
        };
    }
}

fn attempt(log: &mut Log, block: &Block) -> Attempt {
    match (block.name.word(), &block.arguments) {
        ("bash" | "powershell", Some(it)) => log.command(&it.command.text(), ""),
        ("edit" | "write", Some(it)) => log.edit(&it.path.text_if_present()),
        ("read", Some(it)) => log.read(&it.path.text(), &[it.offset.source(), it.limit.source()]),
        ("grep" | "find" | "ls", _) => Attempt::of(Tool::Search),
        ("subagent", _) => Attempt::of(Tool::Agent),
        (name, _) if name.starts_with("mcp") => Attempt::of(Tool::Mcp),
        _ => Attempt::of(Tool::Other),
    }
}

fn used(usage: &Usage) -> Used {
    Used {
        input: usage.input.count(),
        output: usage.output.count(),
        cache_read: usage.cache_read.count(),
        cache_write: usage.cache_write.count(),
    }
}
