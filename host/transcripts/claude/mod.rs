//! Reads Claude Code's transcripts, and Qoder's, which have the same shape.

use std::path::Path;

use pcl_component::wit::sessions::Action;

use crate::json::{self, Field, Unusable};
use crate::log::{Identity, Log, Used};
use crate::model::Models;
use crate::reader::{self, Needed};
use crate::words::Names;
use crate::{Head, lines};

mod prompts;
mod records;
mod skim;
mod tools;

use prompts::Prompts;
use records::{Attachment, Message, Opening, Origin, Progress, Record, Usage, Worktree};
use tools::Tools;

/// Record types that hold no activity of their own, and may name no session.
static BOOKKEEPING: Names = Names::new(
    "summary file-history-snapshot file-history-delta attribution-snapshot content-replacement \
     last-prompt ai-title custom-title agent-name permission-mode mode tag pr-link cost-state \
     speculation-accept fork-context-ref workspace-directories active-leaf runtime-config",
);

pub fn read_head(line: &[u8], head: &mut Head) {
    let line = lines::text(line, &mut 0);
    let record: Opening = json::parse(&line);
    head.started = head.started.or(record.timestamp.or(record.ts).time());
    if head.folder.is_none() && record.cwd.is_present() {
        head.folder = Some(record.cwd.text().into_owned().into());
        head.is_sub_agent = head.thread.starts_with("agent-");
        if head.is_sub_agent || record.is_sidechain.is_true() {
            head.parent = record.session_id.owned_word().filter(|session| *session != head.thread);
        }
    }
}

pub struct Reader {
    is_sub_agent: bool,
    /// Whether its sub-agents' own files are there. If not, `progress` records are all that tell of them.
    has_sub_agent_files: bool,
    models: Models,
    prompts: Prompts,
    tools: Tools,
    /// Stands in for the ids that a record lacks.
    position: Identity,
}

impl reader::Reader for Reader {
    fn skim(&self, _log: &Log, line: &[u8]) -> Needed {
        skim::needed(line, self.has_sub_agent_files)
    }

    fn read_line(&mut self, log: &mut Log, line: &str) -> Result<(), Unusable> {
        if skim::wraps_a_message(line.as_bytes()) {
            self.progress(log, &json::record(line)?);
            return Ok(());
        }
        let record: Record = json::record(line)?;
        if record.kind.word() == "progress" {
            self.progress(log, &json::parse(line));
            return Ok(());
        }
        log.is_inside_sub_agent = record.is_sidechain.is_true() && !self.is_sub_agent;
        self.record(log, &record)
    }
}

impl Reader {
    pub fn new(head: &Head, has_sub_agent_files: bool) -> Self {
        Self {
            is_sub_agent: head.is_sub_agent,
            has_sub_agent_files,
            models: Models::default(),
            prompts: Prompts::default(),
            tools: Tools::default(),
            position: Identity::of(&head.thread),
        }
    }

    fn progress(&mut self, log: &mut Log, progress: &Progress) {
        let inner = progress.data.as_ref().and_then(|data| data.message.as_ref());
        if let Some(record) = inner.filter(|_| !self.has_sub_agent_files) {
            log.is_inside_sub_agent = true;
            log.move_to(progress.cwd);
            // A kind of record that only a sub-agent's progress holds is no loss.
            let _ = self.record(log, record);
        }
    }

    fn record(&mut self, log: &mut Log, record: &Record) -> Result<(), Unusable> {
        if !log.advance(record.timestamp.time()) {
            return Ok(());
        }
        self.position = self.position.and("next");
        let identity = self.identity(record.uuid);
        let is_main = !self.is_sub_agent && !log.is_inside_sub_agent;
        match (record.kind.word(), &record.message) {
            ("assistant", Some(message)) => self.assistant(log, record, message, is_main),
            ("user", Some(message)) => self.user(log, record, message, is_main),
            ("attachment", _) => {
                self.attachment(log, &record.attachment.parse(), identity, is_main)
            }
            ("queue-operation", _) => {
                let text = record.content.text();
                self.tools.notification(log, &text);
                if is_main {
                    self.prompts.queue_operation(log, record.operation.word(), &text);
                }
            }
            ("system", _) => match record.subtype.word() {
                "compact_boundary" => {
                    log.push(identity, Action::Compaction);
                }
                "turn_duration" if is_main => self.prompts.finish_turn(log, identity),
                "local_command" => self.prompts.forget_slash_command(log),
                _ => {}
            },
            ("worktree-state", _) => {
                let path = record.worktree.parse::<Worktree>().path;
                if path.is_present() {
                    log.places.add_worktree(Path::new(&*path.text()));
                }
            }
            (kind, _) if BOOKKEEPING.has(kind) => {}
            // Each release adds settings of a session. Only what is part of the conversation has a `uuid`.
            _ if record.session_id.is_present() && !record.uuid.is_present() => {}
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }

    fn assistant(&mut self, log: &mut Log, record: &Record, message: &Message, is_main: bool) {
        let identity = self.identity(record.uuid);
        self.prompts.keep_slash_command();
        if let Some(usage) = &message.usage {
            let response = self.identity(message.id.or(record.uuid)).and("response");
            log.response(response, self.models.named(message.model.word()), used(usage));
            self.advisors(log, response, usage.iterations);
        }
        for block in message.content.blocks("tool_use") {
            log.move_to(record.cwd);
            self.tools.call(log, block, identity);
        }
        if is_main && message.stop_reason.word() == "end_turn" {
            self.prompts.finish_turn(log, identity);
        }
    }

    /// What another model was asked on the way is not in the response's own counts.
    fn advisors(&mut self, log: &mut Log, response: Identity, iterations: Field) {
        if !iterations.source().contains("advisor") {
            return;
        }
        for (number, usage) in iterations.parse::<Vec<Usage>>().iter().enumerate() {
            if usage.kind.word() == "advisor_message" {
                let model = self.models.named(usage.model.word());
                log.response(response.and(number.to_le_bytes()), model, used(usage));
            }
        }
    }

    fn user(&mut self, log: &mut Log, record: &Record, message: &Message, is_main: bool) {
        let content = &message.content;
        if content.blocks("tool_result").next().is_some() {
            for block in content.blocks("tool_result") {
                self.tools.result(log, block, record.details);
            }
            return;
        }
        let text = content.text();
        self.tools.notification(log, &text);
        let is_injected = record.is_meta.is_true()
            || record.is_compact_summary.is_true()
            || record.prompt_source.word() == "system";
        if text.starts_with("<local-command-std") {
            self.prompts.forget_slash_command(log);
        } else if is_main {
            let is_typed = !is_injected && is_human(record.origin);
            self.prompts.deliver(log, self.identity(record.uuid), &text, is_typed, false);
        }
    }

    fn attachment(
        &mut self,
        log: &mut Log,
        attachment: &Attachment,
        identity: Identity,
        is_main: bool,
    ) {
        if attachment.kind.word() != "queued_command" {
            return;
        }
        let text = attachment.prompt.text();
        self.tools.notification(log, &text);
        if is_main {
            let is_typed = !attachment.is_meta.is_true() && is_human(attachment.origin);
            self.prompts.deliver(log, identity, &text, is_typed, true);
        }
    }

    fn identity(&self, id: Field) -> Identity {
        if id.is_present() { Identity::of(id.word()) } else { self.position }
    }
}

fn used(usage: &Usage) -> Used {
    Used {
        input: usage.input_tokens.count(),
        output: usage.output_tokens.count(),
        cache_read: usage.cache_read_input_tokens.count(),
        cache_write: usage.cache_creation_input_tokens.count(),
    }
}

/// The bridge carries what a person types on another device.
fn is_human(origin: Field) -> bool {
    matches!(origin.parse::<Origin>().kind.word(), "" | "human" | "bridge")
}
