//! Reads the rollouts of Codex CLI: threads, turns, requests and tokens.

use std::io::{self, Read};
use std::ops::ControlFlow;

use memchr::memmem::Finder;
use pcl_component::wit::sessions::{Action, Model};
use rustc_hash::FxHashSet;

use crate::json::{self, Field, Unusable, between};
use crate::log::{Identity, Log, Place, Used};
use crate::model::{self, Models};
use crate::reader::{self, Needed};
use crate::words::{Names, starts_with_any};
use crate::{Head, Transcript, lines, prompt};

mod javascript;
mod records;
mod scripts;
mod skim;
mod tools;

use records::{Info, Line, Payload, Source, SubAgent, Usage};
use tools::Tools;

/// Openings of text that Codex sends in the user's name, besides those that any client may.
const INJECTED: &[&str] = &["<skill>", "<image", "</image>", "Warning: apply_patch was requested"];
/// Types of record, item or event that hold no activity of their own.
static BOOKKEEPING: Names = Names::new(
    "session_meta world_state token_usage_record inter_agent_communication \
     inter_agent_communication_metadata security_risk_score dynamic_tools_updated id_allocation \
     realtime_item reasoning ghost_snapshot compaction compaction_trigger context_compaction \
     additional_tools configuration_update context_compacted entered_review_mode exited_review_mode error warning \
     stream_error turn_diff plan_update undo_completed shutdown_complete",
);
/// Openings of the event types that only show again what another record holds.
const DISPLAY_ONLY: &[&str] = &[
    "agent_",
    "collab_",
    "sub_agent_",
    "mcp_",
    "web_search_",
    "thread_",
    "item_",
    "exec_",
    "patch_",
    "image_",
    "view_image_",
    "dynamic_tool_",
    "guardian_",
    "hook_",
    "raw_response_",
    "realtime_",
];
/// The fields that place a rollout come within this many bytes.
const SHORT_HEAD_BYTES: usize = 2 << 10;
/// Shorter turn ids are counters, which every thread shares.
const UNIQUE_ID_LENGTH: usize = 16;

/// Reads the head from the start of the first line, if the rest of that is only instructions.
pub fn read_short_head(file: &Transcript, head: &mut Head) -> io::Result<()> {
    let mut start = Vec::with_capacity(SHORT_HEAD_BYTES);
    file.open(0)?.take(SHORT_HEAD_BYTES as u64).read_to_end(&mut start)?;
    if let Some(fields) = skim::of_header(&start).shortened(&start) {
        read_head(&fields, head);
    }
    Ok(())
}

pub fn read_head(line: &[u8], head: &mut Head) {
    let line = &*lines::text(line, &mut 0);
    let record: Line = json::parse(line);
    head.started = head.started.or(record.timestamp.time());
    let payload = record.payload.unwrap_or_default();
    if record.kind.word() == "session_meta" {
        head.thread = payload.id.owned_word().unwrap_or(head.thread.clone());
        head.forked_from = payload.forked_from_id.owned_word();
        let sub_agent = payload.source.parse::<Source>().subagent;
        let spawn: Payload = sub_agent.parse::<SubAgent>().thread_spawn.parse();
        head.is_sub_agent = sub_agent.is_present();
        let parent = spawn.parent_thread_id.or(payload.parent_thread_id).or(payload.session_id);
        head.parent = parent.owned_word().filter(|it| head.is_sub_agent && *it != head.thread);
    } else if record.id.is_present() && !record.kind.is_present() {
        // The first rollouts had a bare header, and named their folder only to the model.
        head.thread = record.id.word().into();
    }
    if payload.cwd.is_present() {
        head.folder = Some(payload.cwd.text().into_owned().into());
    } else if record.kind.word() == "message" {
        let text = json::parse::<Payload>(line).content.text();
        head.folder = between(&text, "<cwd>", "</cwd>").map(Into::into);
    }
}

pub struct Reader<'l> {
    tools: Tools,
    is_sub_agent: bool,
    /// The files whose turns this one may open with. Emptied at the first turn of its own.
    origins: Vec<&'l Transcript>,
    /// The thread whose history this file continues, which its copies share.
    lineage: Identity,
    /// The current turn, or the lineage where turns have no ids.
    turn: Identity,
    /// Tells apart the events of a turn that have no ids.
    ordinal: u32,
    is_mid_turn: bool,
    is_turn_open: bool,
    models: Models,
    model: Model,
    total_tokens: Option<[u64; 4]>,
    /// Whether the file records requests as the user made them.
    has_user_messages: bool,
    /// The last of those, and whether it came as an item, until its twin has been seen.
    unpaired_request: Option<(Identity, bool)>,
    /// Requests as they were sent to the model. They count only in a file with no better record.
    model_inputs: Vec<Place>,
}

impl reader::Reader for Reader<'_> {
    fn skim(&self, log: &Log, line: &[u8]) -> Needed {
        skim::needed(line, self.has_user_messages, &|call| self.tools.needs_output(log, call))
    }

    fn read_line(&mut self, log: &mut Log, line: &str) -> Result<(), Unusable> {
        let record: Line = json::record(line)?;
        if !log.advance(record.timestamp.time()) {
            return Ok(());
        }
        match (record.kind.word(), &record.payload) {
            ("response_item", Some(item)) => return self.response_item(log, item),
            ("event_msg", Some(event)) => return self.event(log, event),
            ("turn_context", Some(context)) => {
                self.enter_turn(log, context.turn_id);
                self.model = self.models.named(context.model.word());
                log.move_to(context.cwd);
            }
            ("compacted", _) => self.push_without_id(log, Action::Compaction),
            (kind, _) if BOOKKEEPING.has(kind) => {}
            ("", None) if record.id.or(record.record_type).is_present() => {}
            (_, None) => return self.response_item(log, &json::record(line)?),
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }

    fn finish(&mut self, log: &mut Log) {
        if self.has_user_messages {
            for place in self.model_inputs.drain(..) {
                log.retract(place);
            }
        }
    }
}

impl<'l> Reader<'l> {
    pub fn new(head: &Head, origins: Vec<&'l Transcript>) -> Self {
        let lineage = Identity::of(head.forked_from.as_ref().unwrap_or(&head.thread));
        Self {
            tools: Tools::default(),
            is_sub_agent: head.is_sub_agent,
            origins,
            lineage,
            turn: lineage,
            ordinal: 0,
            is_mid_turn: false,
            is_turn_open: false,
            models: Models::default(),
            model: model::UNKNOWN,
            total_tokens: None,
            has_user_messages: false,
            unpaired_request: None,
            model_inputs: Vec::new(),
        }
    }

    fn response_item(&mut self, log: &mut Log, item: &Payload) -> Result<(), Unusable> {
        match item.kind.word() {
            "message" if item.role.word() == "user" && !self.has_user_messages => {
                let mut texts = item.content.texts();
                texts.retain(|text| !is_injected(text));
                let place = self.request(log, &texts.join("\n"), false);
                self.model_inputs.extend(place);
            }
            "message" | "agent_message" => {}
            kind if kind.ends_with("_call") => {
                let fallback = self.next_identity("call");
                self.tools.call(log, item, self.turn, fallback);
            }
            kind if kind.ends_with("_output") => self.tools.output(log, item),
            kind if BOOKKEEPING.has(kind) => {}
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }

    fn event(&mut self, log: &mut Log, event: &Payload) -> Result<(), Unusable> {
        match event.kind.word() {
            "task_started" | "turn_started" => {
                self.enter_turn(log, event.turn_id);
                (self.is_turn_open, self.is_mid_turn) = (true, false);
            }
            "task_complete" | "turn_complete" => self.end_turn(log, Action::Completion),
            "turn_aborted" => self.end_turn(log, Action::Interruption),
            "user_message" => self.user_message(log, event.message, false),
            "token_count" => {
                if let Some(info) = &event.info {
                    self.tokens(log, info);
                }
            }
            "exec_command_end" | "patch_apply_end" | "mcp_tool_call_end" => {
                self.tools.end(log, event, self.turn)
            }
            "item_completed" => {
                let item: Payload = event.item.parse();
                match item.kind.word() {
                    "UserMessage" => self.user_message(log, item.content, true),
                    "CommandExecution" | "FileChange" | "McpToolCall" => {
                        self.tools.end(log, &item, self.turn)
                    }
                    _ => {}
                }
            }
            kind if starts_with_any(kind, DISPLAY_ONLY) || BOOKKEEPING.has(kind) => {}
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }

    fn enter_turn(&mut self, log: &mut Log, id: Field) {
        let is_unique = id.word().len() >= UNIQUE_ID_LENGTH;
        let turn = if is_unique { Identity::of(id.word()) } else { self.lineage };
        if turn != self.turn {
            (self.turn, self.ordinal) = (turn, 0);
            log.is_replaying = self.origins.iter().any(|file| turns(file).contains(&turn));
            if !log.is_replaying {
                self.origins.clear();
            }
        }
    }

    fn end_turn(&mut self, log: &mut Log, action: Action) {
        (self.is_turn_open, self.is_mid_turn) = (false, false);
        if !self.is_sub_agent {
            self.push_without_id(log, action);
        }
    }

    fn push_without_id(&mut self, log: &mut Log, action: Action) {
        let identity = self.next_identity("mark");
        log.push(identity, action);
    }

    /// Some versions write each request twice, as an event and as an item.
    fn user_message(&mut self, log: &mut Log, content: Field, is_item: bool) {
        let text = content.text();
        let request = self.turn.and(&*text);
        self.has_user_messages = true;
        if self.unpaired_request == Some((request, !is_item)) {
            self.unpaired_request = None;
            return;
        }
        self.unpaired_request = Some((request, is_item));
        if !is_injected(&text) {
            self.request(log, &text, self.is_mid_turn);
            self.is_mid_turn = self.is_turn_open;
        }
    }

    fn request(&mut self, log: &mut Log, text: &str, mid_turn: bool) -> Option<Place> {
        let text = text.split_once("## My request for Codex:").map_or(text, |(_, asked)| asked);
        if self.is_sub_agent || text.trim().is_empty() {
            return None;
        }
        let identity = self.next_identity(text);
        log.request(identity, text, mid_turn)
    }

    /// Codex writes running totals and often repeats them, so a response's tokens are what they grew
    /// by. Where they restart, or begin at a parent's total, the last usage is taken instead.
    fn tokens(&mut self, log: &mut Log, info: &Info) {
        let last = info.last_token_usage.as_ref().map(Usage::counts);
        let Some(total) = info.total_token_usage.as_ref().map(Usage::counts) else { return };
        let before = self.total_tokens.replace(total);
        let grew_from = |before: &[u64; 4]| before.iter().zip(total).all(|(old, new)| *old <= new);
        let used = match before.filter(grew_from) {
            Some(before) if before == total => return,
            Some(before) if last != Some(total) => std::array::from_fn(|at| total[at] - before[at]),
            _ => last.unwrap_or(total),
        };
        let [input, output, cache_read, cache_write] = used;
        let used = Used { input, output, cache_read, cache_write }.without_cached_input();
        let identity = self.turn.and(bytemuck::bytes_of(&total));
        log.response(identity, self.model, used);
    }

    fn next_identity(&mut self, what: &str) -> Identity {
        self.ordinal = self.ordinal.wrapping_add(1);
        self.turn.and(self.ordinal.to_le_bytes()).and(what)
    }
}

impl Usage<'_> {
    /// Input includes both kinds of cached token, and output includes reasoning.
    fn counts(&self) -> [u64; 4] {
        [
            self.input_tokens,
            self.output_tokens,
            self.cached_input_tokens,
            self.cache_write_input_tokens,
        ]
        .map(Field::count)
    }
}

fn is_injected(text: &str) -> bool {
    let is_prompt = prompt::typed_part(text).is_some() || prompt::is_from_pcl(text);
    !is_prompt || starts_with_any(text.trim_start(), INJECTED)
}

/// The ids of a file's turns. A fork may copy them under new times, so only ids can tell.
fn turns(file: &Transcript) -> &FxHashSet<Identity> {
    file.turns.get_or_init(|| {
        let (mut turns, mention) = (FxHashSet::default(), Finder::new("\"turn_id\""));
        let Ok(source) = file.open(0) else { return turns };
        lines::each(source, lines::LARGE_CHUNK, |line, _| {
            if mention.find(line).is_some() {
                let line = lines::text(line, &mut 0);
                let payload = json::parse::<Line>(&line).payload.unwrap_or_default();
                turns.insert(Identity::of(payload.turn_id.word()));
            }
            ControlFlow::Continue(())
        });
        turns
    })
}
