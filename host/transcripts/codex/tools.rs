//! Reads Codex's tool calls. One call can appear in three records, its exit code is in a different
//! place in each version, and newer versions make most calls from inside a script.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};

use pcl_component::wit::sessions::{Cause, Tool};
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;

use super::records::{Arguments, CommandResult, Duration, McpResult, Payload};
use super::scripts::{Script, Step};
use crate::cause;
use crate::commands::patched_files;
use crate::json::{self, Field};
use crate::log::{Attempt, End, Identity, Log};
use crate::words::end_of;
use crate::workspace::native_spelling;

const EXIT_CODE: &[&str] = &["Process exited with code ", "Exit code: "];
const STILL_RUNNING: &str = "Process running with session ID ";
/// More lines and bytes than any header of Codex's own, ahead of what the command printed.
const HEADER_LINES: usize = 6;
const HEADER_BYTES: usize = 256;
/// How much is kept of what a running command has printed.
const KEPT_OUTPUT_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Tools {
    /// Commands that are still running, by the id of their process.
    running: FxHashMap<Identity, Running>,
    /// For each `write_stdin`, the process that it polls.
    pub(super) polls: FxHashMap<Identity, Identity>,
    /// Scripts that have not ended, by the call that their next output answers, or by their cell.
    pub(super) scripts: FxHashMap<Identity, Script>,
    /// Steps that a record of their own may still tell more of, the latest script's first.
    pub(super) waiting: VecDeque<Step>,
}

struct Running {
    call: Identity,
    output: String,
}

impl Tools {
    /// `unnamed` identifies a call that has no id.
    pub fn call(&mut self, log: &mut Log, item: &Payload, turn: Identity, unnamed: Identity) {
        let id = item.call_id.or(item.id).word();
        let (call, identity) =
            if id.is_empty() { (unnamed, unnamed) } else { (Identity::of(id), turn.and(id)) };
        let name = item.name.or(item.kind).word();
        let tool = if item.namespace.word().starts_with("mcp") { Tool::Mcp } else { tool(name) };
        if !matches!(tool, Tool::Shell | Tool::Edit) {
            return log.call(call, identity, Attempt::of(tool));
        }

        // The arguments are an object, or one written into a string.
        let written = item.arguments.or(item.input).or(item.action);
        let text = if written.source().starts_with('{') {
            written.source().into()
        } else {
            written.text()
        };
        let arguments: Arguments =
            if text.starts_with('{') { json::parse(&text) } else { Arguments::default() };
        let attempt = match name {
            "apply_patch" if arguments.input.is_present() => {
                log.edit(&patched_files(&arguments.input.text()))
            }
            "apply_patch" => log.edit(&patched_files(&text)),
            "exec" if !arguments.cmd.is_present() => {
                return self.start_script(log, &text, call, identity);
            }
            "write_stdin" => {
                self.polls.insert(call, Identity::of(arguments.session_id.word()));
                Attempt::of(tool)
            }
            "wait" => {
                if let Some(script) = self.scripts.remove(&Identity::of(arguments.cell_id.word())) {
                    self.scripts.insert(call, script);
                }
                Attempt::of(if arguments.cell_id.is_present() { Tool::Shell } else { Tool::Agent })
            }
            _ => log.command(
                &command_line(arguments.cmd.or(arguments.command)),
                &arguments.workdir.text(),
            ),
        };
        log.call(call, identity, attempt);
    }

    /// Whether more than the header of a call's output is wanted, if it succeeded.
    pub fn needs_output(&self, log: &Log, call: Identity) -> bool {
        log.needs_output(call) || self.polls.contains_key(&call) || self.scripts.contains_key(&call)
    }

    pub fn output(&mut self, log: &mut Log, item: &Payload) {
        let call = Identity::of(item.call_id.word());
        if let Some(script) = self.scripts.remove(&call) {
            self.script_output(log, script, item.output);
            // If a `wait` brought it, that call has done its job.
            return log.add_result(call, End::Succeeded, None);
        }
        let Some(tool) = log.tool_of(call) else { return };
        let header = item.output.start_of_text(HEADER_BYTES);
        if !matches!(tool, Tool::Shell | Tool::Edit) {
            return log.add_result(call, cause::refusal(&header).unwrap_or(End::Succeeded), None);
        }
        if header.starts_with('{') {
            let text = item.output.text();
            let wrapped: CommandResult = json::parse(&text);
            if let Some(code) = wrapped.metadata.and_then(|it| it.exit_code.integer()) {
                return log.result(call, End::of_exit_code(code), || wrapped.output.text());
            }
        }
        let process = header_field(&header, STILL_RUNNING);
        let end = if process.is_some() { End::Running } else { end_in(&header) };
        self.command_result(log, call, end, process.unwrap_or_default(), || {
            after_header(item.output.text())
        });
    }

    /// The result of a command, or of a poll of one.
    pub fn command_result<'t>(
        &mut self,
        log: &mut Log,
        call: Identity,
        end: End,
        process: &str,
        output: impl FnOnce() -> Cow<'t, str>,
    ) {
        if let Some(polled) = self.polls.remove(&call) {
            if let Some(mut running) = self.running.remove(&polled) {
                running.add(log, output);
                match end {
                    End::Succeeded | End::Failed => {
                        log.add_result(running.call, end, Some(&running.output))
                    }
                    _ => {
                        self.running.insert(polled, running);
                    }
                }
            }
            log.add_result(call, End::Succeeded, None);
        } else if end == End::Running {
            let mut running = Running { call, output: String::new() };
            running.add(log, output);
            self.running.insert(Identity::of(process.trim()), running);
            log.add_result(call, end, None);
        } else {
            log.result(call, end, output);
        }
    }

    /// The record of a finished command, patch or MCP call. It has an id of its own if a script made the call.
    pub fn end(&mut self, log: &mut Log, record: &Payload, turn: Identity) {
        if log.is_replaying {
            return;
        }
        let id = record.call_id.or(record.id).word();
        let mut call = Identity::of(id);
        if log.tool_of(call).is_none() {
            let duration: Duration = record.duration.parse();
            let millis = duration
                .secs
                .count()
                .saturating_mul(1000)
                .saturating_add(duration.nanos.count() / 1_000_000);
            match self.take_waiting_step(log, record) {
                Some(step) => call = step,
                None => {
                    let (now, attempt) = (log.now(), attempt_in(log, record));
                    log.advance(Some(now.saturating_sub_unsigned(millis)));
                    log.call(call, turn.and(id), attempt);
                    log.advance(Some(now));
                }
            }
            if record.duration.is_present() {
                log.took(call, millis);
            }
        }
        log.result(call, end_of_record(record), || {
            record.aggregated_output.or(record.stderr).text()
        });
    }
}

impl Running {
    fn add<'t>(&mut self, log: &Log, output: impl FnOnce() -> Cow<'t, str>) {
        if log.needs_output(self.call) {
            self.output += &output();
            self.output = end_of(&self.output, KEPT_OUTPUT_BYTES).into();
        }
    }
}

pub fn tool_of_record(record: &Payload) -> Tool {
    match record.kind.word() {
        "exec_command_end" | "CommandExecution" => Tool::Shell,
        "patch_apply_end" | "FileChange" => Tool::Edit,
        _ => Tool::Mcp,
    }
}

fn attempt_in(log: &mut Log, record: &Payload) -> Attempt {
    match tool_of_record(record) {
        Tool::Shell => {
            let folder = record.cwd.text();
            let folder = match folder.strip_prefix("file://") {
                Some(encoded) => percent_decode_str(encoded).decode_utf8_lossy(),
                None => Cow::Borrowed(&*folder),
            };
            log.command(&command_line(record.command), &native_spelling(&folder))
        }
        Tool::Edit => {
            let changes: BTreeMap<String, IgnoredAny> = record.changes.parse();
            log.edit(&changes.into_keys().collect::<Vec<_>>())
        }
        tool => Attempt::of(tool),
    }
}

fn end_of_record(record: &Payload) -> End {
    let result: McpResult = record.result.parse();
    let has_failed = record.status.word() == "failed"
        || record.success.source() == "false"
        || result.error.is_present()
        || result.is_error.or(result.ok.parse::<McpResult>().is_error).is_true();
    match record.exit_code.integer() {
        _ if record.status.word() == "declined" => End::Refused(Cause::RefusedByPerson),
        Some(code) => End::of_exit_code(code),
        None if has_failed => End::Failed,
        None if tool_of_record(record) == Tool::Shell && record.status.word() != "completed" => {
            End::Unstated
        }
        None => End::Succeeded,
    }
}

/// How a command or a patch ended, from the start of its output.
fn end_in(header: &str) -> End {
    let code = EXIT_CODE.iter().find_map(|label| header_field(header, label)?.trim().parse().ok());
    let first_line = header.lines().next().unwrap_or_default();
    match (code, cause::refusal(header)) {
        (Some(code), _) => End::of_exit_code(code),
        (None, Some(refusal)) => refusal,
        _ if first_line.contains("failed") => End::Broke,
        _ if first_line.starts_with("Success") => End::Succeeded,
        _ => End::Unstated,
    }
}

fn header_field<'a>(output: &'a str, label: &str) -> Option<&'a str> {
    let mut header = output.lines().take(HEADER_LINES).take_while(|line| *line != "Output:");
    header.find_map(|line| line.strip_prefix(label))
}

pub fn after_header(output: Cow<str>) -> Cow<str> {
    match output.find("Output:\n").filter(|position| *position < HEADER_BYTES) {
        Some(position) => output[position + "Output:\n".len()..].to_owned().into(),
        None => output,
    }
}

pub fn tool(name: &str) -> Tool {
    match name {
        "exec_command" | "shell_command" | "shell" | "local_shell_call" | "container.exec" => {
            Tool::Shell
        }
        "exec" | "write_stdin" | "wait" => Tool::Shell,
        "apply_patch" => Tool::Edit,
        "read_file" | "view_image" => Tool::Read,
        "grep_files" | "list_dir" | "tool_search_call" => Tool::Search,
        "web_search_call" | "web_search" | "web__run" => Tool::Web,
        "update_plan" | "request_user_input" => Tool::Plan,
        "send_input" | "send_message" | "followup_task" => Tool::Agent,
        _ if name.starts_with("mcp__") || name.contains("_mcp_resource") => Tool::Mcp,
        _ if name.ends_with("_agent") => Tool::Agent,
        _ => Tool::Other,
    }
}

/// From a string or from a list of words.
fn command_line(command: Field) -> String {
    if !command.source().starts_with('[') {
        return command.text().into();
    }
    let words: Vec<String> = command.parse();
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}
