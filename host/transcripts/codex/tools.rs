//! Reads Codex's tool calls. One call can appear in three records, and its exit code is in a
//! different place in each version.

use std::collections::BTreeMap;

use pcl_component::wit::sessions::{Outcome, Tool};
use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;

use super::records::{Arguments, Payload, Wrapped};
use crate::json::{self, Field};
use crate::log::{Attempt, Identity, Log, Place, exited_with};

const PATCHED_FILE: &[&str] = &["*** Add File: ", "*** Update File: ", "*** Delete File: "];
const EXIT_CODE: &[&str] = &["Process exited with code ", "Exit code: "];
const STILL_RUNNING: &str = "Process running with session ID ";
/// More lines than any header of Codex's own, ahead of what the command printed.
const HEADER_LINES: usize = 6;

#[derive(Default)]
pub struct Tools {
    /// Calls whose command is still running, by the id of its process.
    running: FxHashMap<Identity, Identity>,
    /// For each `write_stdin`, the call that started the command it polls.
    polls: FxHashMap<Identity, Identity>,
    /// The latest `exec` script. It counts as one call unless its steps are recorded too.
    script: Option<Place>,
}

impl Tools {
    /// `unnamed` identifies a call that has no id.
    pub fn call(&mut self, log: &mut Log, item: &Payload, turn: Identity, unnamed: Identity) {
        let id = item.call_id.or(item.id).word();
        let call = if id.is_empty() { unnamed } else { Identity::of(id) };
        let name = item.name.or(item.kind).word();
        let tool = if item.namespace.word().starts_with("mcp") { Tool::Mcp } else { tool(name) };

        let attempt = match tool {
            Tool::Shell | Tool::Edit => self.read_arguments(log, item, name, call),
            _ => Attempt::of(tool),
        };
        let identity = if id.is_empty() { unnamed } else { turn.and(id) };
        let place = log.call(call, identity, attempt);
        self.script = if name == "exec" { place } else { None };
    }

    fn read_arguments(&mut self, log: &Log, item: &Payload, name: &str, call: Identity) -> Attempt {
        // They are an object, or one written into a string.
        let written = item.arguments.or(item.input).or(item.action);
        let text = if written.source().starts_with('{') {
            written.source().into()
        } else {
            written.text()
        };
        let arguments: Arguments = json::parse(&text);
        if let Some(&start) = self.running.get(&Identity::of(arguments.session_id.word())) {
            self.polls.insert(call, start);
        }
        match name {
            "apply_patch" if arguments.input.is_present() => patch(log, &arguments.input.text()),
            "apply_patch" => patch(log, &text),
            "exec" if !arguments.cmd.is_present() => log.command(&commands_in(&text)),
            _ => log.command(&script(arguments.cmd.or(arguments.command))),
        }
    }

    pub fn output(&mut self, log: &mut Log, item: &Payload) {
        let call = Identity::of(item.call_id.word());
        let Some(tool) = log.tool_of(call) else { return };
        if !matches!(tool, Tool::Shell | Tool::Edit) {
            return log.result(call, Outcome::Passed, Default::default);
        }
        let text = item.output.text();
        let code = exit_code(&text);
        let first_line = text.lines().next().unwrap_or_default();
        let outcome = match code {
            Some(code) => exited_with(code),
            None if first_line.to_ascii_lowercase().contains("rejected") => Outcome::Denied,
            None if first_line.contains("failed") => Outcome::Failed,
            None if first_line.starts_with("Success") => Outcome::Passed,
            None => Outcome::Unknown,
        };
        let process =
            header_field(&text, STILL_RUNNING).map(|process| Identity::of(process.trim()));
        // What an unfinished command has printed so far is not its result.
        let printed = || if process.is_some() { "" } else { &*text }.into();
        if let Some(start) = self.polls.remove(&call) {
            log.result(start, code.map_or(Outcome::Unknown, exited_with), printed);
            return log.result(call, Outcome::Passed, printed);
        }
        if let Some(process) = process {
            self.running.insert(process, call);
        }
        log.result(call, outcome, printed);
    }

    /// The record of a finished command or patch, which stands alone if a script made the call.
    pub fn end(&mut self, log: &mut Log, end: &Payload, turn: Identity) {
        let id = end.call_id.or(end.id).word();
        let call = Identity::of(id);
        if log.tool_of(call).is_none() && !log.is_replaying {
            if let Some(script) = self.script.take() {
                log.retract(script);
            }
            let attempt = if end.command.is_present() {
                log.command(&script(end.command))
            } else {
                log.edit(end.changes.parse::<BTreeMap<String, IgnoredAny>>().keys())
            };
            log.call(call, turn.and(id), attempt);
        }
        let outcome = match (end.status.word(), end.exit_code.integer()) {
            ("declined", _) => Outcome::Denied,
            (_, Some(code)) => exited_with(code),
            _ if end.success.is_true() => Outcome::Passed,
            ("completed", _) if !end.success.is_present() => Outcome::Passed,
            (status, _) if status == "failed" || end.success.is_present() => Outcome::Failed,
            _ => Outcome::Unknown,
        };
        log.result(call, outcome, || end.aggregated_output.text());
    }
}

/// From the output's header, or from the JSON that older versions wrap it in.
fn exit_code(output: &str) -> Option<i64> {
    let in_header =
        EXIT_CODE.iter().find_map(|label| header_field(output, label)?.trim().parse().ok());
    in_header.or_else(|| json::parse::<Wrapped>(output).metadata?.exit_code.integer())
}

fn header_field<'a>(output: &'a str, label: &str) -> Option<&'a str> {
    let mut header = output.lines().take(HEADER_LINES).take_while(|line| *line != "Output:");
    header.find_map(|line| line.strip_prefix(label))
}

fn tool(name: &str) -> Tool {
    match name {
        "exec_command" | "shell_command" | "shell" | "local_shell_call" | "container.exec" => {
            Tool::Shell
        }
        "exec" | "write_stdin" => Tool::Shell,
        "apply_patch" => Tool::Edit,
        "read_file" | "view_image" => Tool::Read,
        "grep_files" | "list_dir" | "tool_search_call" => Tool::Search,
        "web_search_call" | "web_search" => Tool::Web,
        "update_plan" | "request_user_input" => Tool::Plan,
        "send_input" | "send_message" | "followup_task" => Tool::Agent,
        _ if name.starts_with("mcp__") => Tool::Mcp,
        _ if name.ends_with("_agent") => Tool::Agent,
        _ => Tool::Other,
    }
}

fn patch(log: &Log, patch: &str) -> Attempt {
    let path = |line| PATCHED_FILE.iter().find_map(|label| str::strip_prefix(line, label));
    log.edit(patch.lines().filter_map(path))
}

/// A command line, from a string or from a list of words.
fn script(command: Field) -> String {
    if !command.source().starts_with('[') {
        return command.text().into();
    }
    let words: Vec<String> = command.parse();
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// What a JavaScript `exec` script runs, as far as plain string literals tell.
fn commands_in(source: &str) -> String {
    let mut commands = String::new();
    if source.contains("*** Begin Patch") {
        commands += "apply_patch\n";
    }
    for command in source.split("cmd").skip(1).filter_map(string_value) {
        commands += &command;
        commands.push('\n');
    }
    // The script can succeed whatever its commands do, so a last one hides their status.
    commands + "true"
}

/// The string literal that follows a key of a JavaScript object.
fn string_value(after_key: &str) -> Option<String> {
    let value = after_key.trim_start_matches('"').trim_start().strip_prefix(':')?.trim_start();
    match value.chars().next()? {
        quote @ ('\'' | '`') => Some(value[1..].split(quote).next()?.to_owned()),
        _ => serde_json::Deserializer::from_str(value).into_iter().next()?.ok(),
    }
}
