//! Finds the parts of Codex's lines that hold no event, without parsing them. They are most of a
//! rollout: instructions, reasoning, and messages that another record repeats.
//!
//! Codex writes its fields in a fixed order. A line in any other order is simply parsed whole.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::log::Identity;
use crate::reader::{Needed, find_early};
use crate::words::starts_with_any;

/// The time, the ordinal and the type come within this many bytes.
const HEADER_BYTES: usize = 160;
/// A message's role follows its id.
const ROLE_BYTES: usize = 160;
/// The short fields of a header, a context or a count of tokens come within this many.
const SHORT_FIELDS_BYTES: usize = 8 << 10;
const UNUSED_RECORDS: &[&str] = &["session_meta\"", "world_state\"", "token_usage_record\""];
const UNUSED_PAYLOADS: &[&str] =
    &["reasoning\"", "agent_reasoning\"", "agent_message\"", "additional_tools\""];
const UNUSED_ROLES: &[&str] = &["assistant\"", "developer\""];
/// The longest of the texts that Codex sends in the user's name. The message holds nothing typed.
const INSTRUCTIONS: &str =
    r##"user","content":[{"type":"input_text","text":"# AGENTS.md instructions"##;

struct Markers {
    kind: Finder<'static>,
    role: Finder<'static>,
    next_record: Finder<'static>,
    source: Finder<'static>,
    model: Finder<'static>,
    folder: Finder<'static>,
    base_instructions: Finder<'static>,
    collaboration_mode: Finder<'static>,
    rate_limits: Finder<'static>,
    call_id: Finder<'static>,
    success: Finder<'static>,
}

static MARKERS: LazyLock<Markers> = LazyLock::new(|| Markers {
    kind: Finder::new(r#","type":""#),
    role: Finder::new(r#","role":""#),
    next_record: Finder::new(r#"{"timestamp":"#),
    source: Finder::new(r#","source":"#),
    model: Finder::new(r#","model":"#),
    folder: Finder::new(r#""cwd":"#),
    base_instructions: Finder::new(r#","base_instructions":"#),
    collaboration_mode: Finder::new(r#","collaboration_mode":"#),
    rate_limits: Finder::new(r#","rate_limits":"#),
    call_id: Finder::new(r#""call_id":""#),
    success: Finder::new(r" 0\n"),
});

/// `has_user_messages` says that requests are known from better records than the model's input.
pub fn needed(
    line: &[u8],
    has_user_messages: bool,
    needs_output: &dyn Fn(Identity) -> bool,
) -> Needed {
    let Some(record) = after_record_type(line) else { return Needed::Whole };
    let needed = if starts_with_any(record, UNUSED_RECORDS) {
        Needed::Nothing
    } else if record.starts_with(b"turn_context\"") {
        before(line, &MARKERS.collaboration_mode, &[&MARKERS.folder, &MARKERS.model])
    } else if let Some(payload) = after_payload_type(record) {
        match payload.strip_prefix(br#"function_call_output","#) {
            Some(fields) => header_of_output(line, fields, needs_output).unwrap_or(Needed::Whole),
            None => of_payload(line, payload, has_user_messages),
        }
    } else {
        Needed::Whole
    };
    // A line that runs into the next record is parsed, so that it is counted.
    match needed {
        Needed::Whole => needed,
        _ if MARKERS.next_record.find(record).is_some() => Needed::Whole,
        _ => needed,
    }
}

/// What places a file, of its first line.
pub fn of_header(line: &[u8]) -> Needed {
    before(line, &MARKERS.base_instructions, &[&MARKERS.folder, &MARKERS.source])
}

fn of_payload(line: &[u8], payload: &[u8], has_user_messages: bool) -> Needed {
    if starts_with_any(payload, UNUSED_PAYLOADS) {
        return Needed::Nothing;
    }
    if payload.starts_with(br#"token_count","info":"#) {
        return before(line, &MARKERS.rate_limits, &[]);
    }
    if payload.starts_with(b"message\"")
        && let Some(position) = find_early(payload, ROLE_BYTES, &MARKERS.role)
    {
        let role = &payload[position + MARKERS.role.needle().len()..];
        if has_user_messages
            || starts_with_any(role, UNUSED_ROLES)
            || starts_with_any(role, &[INSTRUCTIONS])
        {
            return Needed::Nothing;
        }
    }
    Needed::Whole
}

/// Of most commands that succeed, it is only wanted that they did.
fn header_of_output(
    line: &[u8],
    fields: &[u8],
    needs_output: &dyn Fn(Identity) -> bool,
) -> Option<Needed> {
    let start =
        find_early(fields, HEADER_BYTES, &MARKERS.call_id)? + MARKERS.call_id.needle().len();
    let (id, rest) = fields[start..].split_at(memchr::memchr(b'"', &fields[start..])?);
    let output = rest.strip_prefix(br#"","output":""#)?;
    let end = find_early(output, HEADER_BYTES, &MARKERS.success)? + " 0".len();
    let header = &output[..end];
    let has_succeeded =
        header.ends_with(br"\nProcess exited with code 0") || header == b"Exit code: 0";
    if !has_succeeded || needs_output(Identity::of(id)) {
        return None;
    }
    Some(Needed::Start { length: line.len() - output.len() + end, closing: "\"}}" })
}

/// The line up to a field of its payload, if all of `wanted` come before that.
fn before(line: &[u8], field: &Finder, wanted: &[&Finder]) -> Needed {
    match find_early(line, SHORT_FIELDS_BYTES, field) {
        Some(length) if wanted.iter().all(|it| it.find(&line[..length]).is_some()) => {
            Needed::Start { length, closing: "}}" }
        }
        _ => Needed::Whole,
    }
}

fn after_record_type(line: &[u8]) -> Option<&[u8]> {
    if !line.starts_with(MARKERS.next_record.needle()) {
        return None;
    }
    let position = find_early(line, HEADER_BYTES, &MARKERS.kind)?;
    Some(&line[position + MARKERS.kind.needle().len()..])
}

fn after_payload_type(record: &[u8]) -> Option<&[u8]> {
    let rest = record.strip_prefix(b"response_item").or(record.strip_prefix(b"event_msg"))?;
    rest.strip_prefix(br#"","payload":{"type":""#)
}
