//! Reads the rollouts of Codex CLI: threads, turns, requests and tokens.

use std::ops::ControlFlow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pcl_component::wit::sessions::{Action, Model};
use rustc_hash::FxHashSet;

use super::json::{self, Field, Unusable, between};
use super::log::{Identity, Log, Place};
use super::{Head, Transcript, lines, model};

mod records;
mod tools;

use records::{Info, Line, Payload, Source, SubAgent, Usage};
use tools::Tools;

/// Openings of text that Codex itself sends in the user's name.
const INJECTED: &[&str] = &[
    "# AGENTS.md instructions",
    "<environment_context>",
    "<user_instructions>",
    "<skill>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<recommended_plugins>",
    "<codex_internal_context",
    "<user_shell_command>",
    "<image",
    "</image>",
];
/// Record types that hold no activity of their own.
const BOOKKEEPING: &[&str] = &[
    "world_state",
    "token_usage_record",
    "inter_agent_communication",
    "inter_agent_communication_metadata",
    "reasoning",
    "ghost_snapshot",
    "compaction",
];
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
    "context_compacted",
    "entered_review_mode",
    "exited_review_mode",
    "error",
    "warning",
];
/// Openings of the payloads that are long and hold no event. They are most of a rollout.
const SKIPPABLE: &[&str] = &[
    r#"reasoning""#,
    r#"agent_reasoning""#,
    r#"agent_message""#,
    r#"message","role":"assistant""#,
    r#"message","role":"developer""#,
];
/// The opening of a request as it was sent to the model.
const USER_INPUT: &str = r#"message","role":"user""#;
static PAYLOAD: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""payload":{"type":""#));
static RECORD: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#"{"timestamp":"#));
/// Shorter turn ids are counters, which every thread shares.
const UNIQUE_ID_LENGTH: usize = 16;

pub fn read_head(line: &str, head: &mut Head) {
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

pub struct Reader<'l, 'a> {
    log: &'l mut Log<'a>,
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
    model: Model,
    total_tokens: Option<[u64; 4]>,
    /// Whether the file records requests as the user made them.
    has_user_messages: bool,
    /// The last of those, and whether it came as an item, until its twin has been seen.
    unpaired_request: Option<(Identity, bool)>,
    /// Requests as they were sent to the model. They count only in a file with no better record.
    model_inputs: Vec<Place>,
}

impl<'l, 'a> Reader<'l, 'a> {
    pub fn new(head: &Head, origins: Vec<&'l Transcript>, log: &'l mut Log<'a>) -> Self {
        let lineage = Identity::of(head.forked_from.as_ref().unwrap_or(&head.thread));
        Self {
            log,
            tools: Tools::default(),
            is_sub_agent: head.is_sub_agent,
            origins,
            lineage,
            turn: lineage,
            ordinal: 0,
            is_mid_turn: false,
            is_turn_open: false,
            model: model::UNKNOWN,
            total_tokens: None,
            has_user_messages: false,
            unpaired_request: None,
            model_inputs: Vec::new(),
        }
    }

    pub fn read_line(&mut self, line: &str) -> Result<(), Unusable> {
        if self.can_skip(line) {
            return Ok(());
        }
        let record: Line = json::record(line)?;
        if !self.log.advance(record.timestamp.time()) {
            return Ok(());
        }
        match (record.kind.word(), &record.payload) {
            ("response_item", Some(item)) => return self.response_item(item),
            ("event_msg", Some(event)) => return self.event(event),
            ("turn_context", Some(context)) => {
                self.enter_turn(context.turn_id);
                self.model = model::named(context.model.word());
                self.log.move_to(context.cwd);
            }
            ("compacted", _) => self.push_without_id(Action::Compaction),
            ("session_meta", _) => {}
            ("", None) if record.id.or(record.record_type).is_present() => {}
            (_, None) => return self.response_item(&json::record(line)?),
            (kind, _) if BOOKKEEPING.contains(&kind) => {}
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }

    pub fn finish(self) {
        if self.has_user_messages {
            for place in self.model_inputs {
                self.log.retract(place);
            }
        }
    }

    /// Whether a line can go unparsed. One that is cut short, or that runs into the next record,
    /// is still parsed, so that it is counted.
    fn can_skip(&self, line: &str) -> bool {
        let Some(start) = PAYLOAD.find(line.as_bytes()) else { return false };
        let kind = &line[start + PAYLOAD.needle().len()..];
        let is_skippable = SKIPPABLE.iter().any(|opening| kind.starts_with(opening))
            || (self.has_user_messages && kind.starts_with(USER_INPUT));
        is_skippable && line.ends_with("}}") && RECORD.find(kind.as_bytes()).is_none()
    }

    fn response_item(&mut self, item: &Payload) -> Result<(), Unusable> {
        match item.kind.word() {
            "message" if item.role.word() == "user" && !self.has_user_messages => {
                let mut texts = item.content.texts();
                texts.retain(|text| !is_injected(text));
                let place = self.request(&texts.join("\n"), false);
                self.model_inputs.extend(place);
            }
            "message" | "agent_message" => {}
            kind if kind.ends_with("_call") => {
                let fallback = self.next_identity("call");
                self.tools.call(self.log, item, self.turn, fallback);
            }
            kind if kind.ends_with("_output") => self.tools.output(self.log, item),
            kind if BOOKKEEPING.contains(&kind) => {}
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }

    fn event(&mut self, event: &Payload) -> Result<(), Unusable> {
        match event.kind.word() {
            "task_started" | "turn_started" => {
                self.enter_turn(event.turn_id);
                (self.is_turn_open, self.is_mid_turn) = (true, false);
            }
            "task_complete" | "turn_complete" => self.end_turn(Action::Completion),
            "turn_aborted" => self.end_turn(Action::Interruption),
            "user_message" => self.user_message(event.message, false),
            "token_count" => {
                if let Some(info) = &event.info {
                    self.tokens(info);
                }
            }
            "exec_command_end" | "patch_apply_end" => self.tools.end(self.log, event, self.turn),
            "item_completed" => {
                let item: Payload = event.item.parse();
                match item.kind.word() {
                    "UserMessage" => self.user_message(item.content, true),
                    "CommandExecution" | "FileChange" => self.tools.end(self.log, &item, self.turn),
                    _ => {}
                }
            }
            kind if DISPLAY_ONLY.iter().any(|family| kind.starts_with(family)) => {}
            _ => return Err(Unusable::Unknown),
        }
        Ok(())
    }

    fn enter_turn(&mut self, id: Field) {
        let is_unique = id.word().len() >= UNIQUE_ID_LENGTH;
        let turn = if is_unique { Identity::of(id.word()) } else { self.lineage };
        if turn != self.turn {
            (self.turn, self.ordinal) = (turn, 0);
            self.log.is_replaying = self.origins.iter().any(|file| turns(file).contains(&turn));
            if !self.log.is_replaying {
                self.origins.clear();
            }
        }
    }

    fn end_turn(&mut self, action: Action) {
        (self.is_turn_open, self.is_mid_turn) = (false, false);
        if !self.is_sub_agent {
            self.push_without_id(action);
        }
    }

    fn push_without_id(&mut self, action: Action) {
        let identity = self.next_identity("mark");
        self.log.push(identity, action);
    }

    /// Some versions write each request twice, as an event and as an item.
    fn user_message(&mut self, content: Field, is_item: bool) {
        let text = content.text();
        let request = self.turn.and(&*text);
        self.has_user_messages = true;
        if self.unpaired_request == Some((request, !is_item)) {
            self.unpaired_request = None;
            return;
        }
        self.unpaired_request = Some((request, is_item));
        if !is_injected(&text) {
            self.request(&text, self.is_mid_turn);
            self.is_mid_turn = self.is_turn_open;
        }
    }

    fn request(&mut self, text: &str, mid_turn: bool) -> Option<Place> {
        let text = text.split_once("## My request for Codex:").map_or(text, |(_, asked)| asked);
        if self.is_sub_agent || text.trim().is_empty() {
            return None;
        }
        let identity = self.next_identity(text);
        self.log.request(identity, text, mid_turn)
    }

    /// Codex writes running totals and often repeats them, so a response's tokens are what they grew
    /// by. Where they restart, or begin at a parent's total, the last usage is taken instead.
    fn tokens(&mut self, info: &Info) {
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
        let uncached = input.saturating_sub(cache_read).saturating_sub(cache_write);
        let identity = self.turn.and(bytemuck::bytes_of(&total));
        self.log.response(identity, self.model, [uncached, output, cache_read, cache_write]);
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
    INJECTED.iter().any(|opening| text.trim_start().starts_with(opening))
}

/// The ids of a file's turns. A fork may copy them under new times, so only ids can tell.
fn turns(file: &Transcript) -> &FxHashSet<Identity> {
    file.turns.get_or_init(|| {
        let (mut turns, mention) = (FxHashSet::default(), Finder::new("\"turn_id\""));
        let Ok(source) = file.open(0) else { return turns };
        lines::each(source, lines::LARGE_CHUNK, |line| {
            if mention.find(line.as_bytes()).is_some() {
                let payload = json::parse::<Line>(line).payload.unwrap_or_default();
                turns.insert(Identity::of(payload.turn_id.word()));
            }
            ControlFlow::Continue(())
        });
        turns
    })
}
