//! Follows an `exec` script: each call that it makes is an event, and its result comes from a record
//! of its own where the version writes one, and otherwise from what the script printed.

use std::borrow::Cow;

use pcl_component::wit::sessions::Tool;

use super::javascript::{self, Call, Printed};
use super::records::Payload;
use super::tools::{Tools, after_header, tool, tool_of_record};
use crate::cause;
use crate::json::Field;
use crate::log::{Attempt, End, Identity, Log};

const SCRIPT_RUNNING: &str = "Script running with cell ID ";
const SCRIPT_ERROR: &str = "Script error:";
/// How many steps of scripts wait for a record of their own. Some versions write none.
const MOST_WAITING_STEPS: usize = 256;

pub struct Script {
    steps: Vec<Step>,
    /// Whether it passes on what its calls print, so that silence means something.
    prints: bool,
    /// What it has printed so far.
    texts: Vec<String>,
}

/// A call that a script makes.
#[derive(Clone, Copy)]
pub struct Step {
    call: Identity,
    kind: StepKind,
}

#[derive(Clone, Copy, PartialEq)]
enum StepKind {
    /// With the command's own identity, if the script spells it out.
    Command(Option<Identity>),
    Poll,
    Patch,
    Mcp,
    Other,
}

impl Step {
    fn runs_command(&self) -> bool {
        matches!(self.kind, StepKind::Command(_) | StepKind::Poll)
    }
}

impl Tools {
    /// A script counts as the calls that it makes, or else as one call of its own.
    pub fn start_script(&mut self, log: &mut Log, source: &str, id: Identity, identity: Identity) {
        let mut calls = javascript::calls(source);
        if calls.is_empty() {
            calls.push(Call::Other { name: "" });
        }
        let mut steps = Vec::new();
        for (number, inner) in calls.into_iter().enumerate() {
            let call = id.and(number.to_le_bytes());
            let (kind, attempt) = match inner {
                Call::Command { command: Some(command), workdir } => (
                    StepKind::Command(Some(Identity::of(&command))),
                    log.command(&command, &workdir),
                ),
                // What a variable stands for is not known, and so neither is what it runs.
                Call::Command { command: None, .. } => {
                    (StepKind::Command(None), log.command("$command", ""))
                }
                Call::Poll { process } => {
                    self.polls.insert(call, Identity::of(process));
                    (StepKind::Poll, Attempt::of(Tool::Shell))
                }
                Call::Patch { files } => (StepKind::Patch, log.edit(&files)),
                Call::Other { name } if tool(name) == Tool::Mcp => {
                    (StepKind::Mcp, Attempt::of(Tool::Mcp))
                }
                Call::Other { name } => (StepKind::Other, Attempt::of(tool(name))),
            };
            log.call(call, identity.and(number.to_le_bytes()), attempt);
            steps.push(Step { call, kind });
        }
        for step in steps.iter().rev() {
            self.waiting.push_front(*step);
        }
        self.waiting.truncate(MOST_WAITING_STEPS);
        self.scripts
            .insert(id, Script { steps, prints: source.contains("text("), texts: Vec::new() });
    }

    pub fn script_output(&mut self, log: &mut Log, mut script: Script, output: Field) {
        let mut texts =
            if output.source().starts_with('[') { output.texts() } else { vec![output.text()] };
        let header = texts.first().map(|text| text.lines().next().unwrap_or_default().to_owned());
        let header = header.unwrap_or_default();
        if let Some(first) = texts.first_mut() {
            *first = after_header(std::mem::take(first));
        }
        script.texts.extend(texts.into_iter().map(Cow::into_owned));
        if let Some(cell) = header.strip_prefix(SCRIPT_RUNNING) {
            self.scripts.insert(Identity::of(cell.trim()), script);
            return;
        }

        let printed = script.texts.join("\n");
        let (printed, error) = match printed.split_once(SCRIPT_ERROR) {
            Some((printed, error)) if header.starts_with("Script failed") => {
                (printed, Some(error.trim()))
            }
            _ => (&*printed, None),
        };
        let mut results = javascript::printed_results(&script.texts);
        let commands = script.steps.iter().filter(|step| step.runs_command()).count();
        // Results can be paired with commands only if none was left out.
        if error.is_none() && results.len() != commands {
            results.clear();
        }
        let culprit = error.and_then(|error| self.culprit(&script.steps, results.len(), error));
        let shows_output = script.prints && !header.starts_with("Script terminated");

        let mut results = results.into_iter();
        for (position, step) in script.steps.iter().enumerate() {
            if let Some(culprit) = culprit.filter(|culprit| position >= *culprit) {
                let broke = error.and_then(cause::refusal).unwrap_or(End::Broke);
                log.add_result(
                    step.call,
                    if position == culprit { broke } else { End::Cancelled },
                    error,
                );
                self.waiting.retain(|waiting| waiting.call != step.call);
            } else if !step.runs_command() {
                log.add_result(step.call, End::Succeeded, None);
            } else if let Some(Printed { end, process, output }) = results.next() {
                self.command_result(log, step.call, end, &process, || output.into());
            } else if self.polls.remove(&step.call).is_some() {
                log.add_result(step.call, End::Succeeded, None);
            } else {
                log.add_result(step.call, End::Unstated, Some(printed).filter(|_| shows_output));
            }
        }
    }

    /// The position of the step that threw `error`: the first that is not known to have ended.
    fn culprit(&self, steps: &[Step], printed_results: usize, error: &str) -> Option<usize> {
        let is_of_patch = error.contains("patch");
        let mut commands_seen = 0;
        let mut open = Vec::new();
        for (position, step) in steps.iter().enumerate() {
            commands_seen += usize::from(step.runs_command());
            let has_result = step.runs_command() && commands_seen <= printed_results;
            if !has_result && self.waiting.iter().any(|waiting| waiting.call == step.call) {
                open.push(position);
            }
        }
        // A patch that fails says so, and leaves no other record in some versions if it does not.
        open.into_iter().find(|position| (steps[*position].kind == StepKind::Patch) == is_of_patch)
    }

    /// The step of a script that `record` tells of. One whose command is only now known is taken back.
    pub fn take_waiting_step(&mut self, log: &mut Log, record: &Payload) -> Option<Identity> {
        let kind = match tool_of_record(record) {
            Tool::Shell => {
                let words: Vec<String> = record.command.parse();
                StepKind::Command(words.last().map(Identity::of))
            }
            Tool::Edit => StepKind::Patch,
            _ => StepKind::Mcp,
        };
        let mut take = |kind| {
            let position = self.waiting.iter().position(|step| step.kind == kind)?;
            self.waiting.remove(position).map(|step| step.call)
        };
        if let Some(call) = take(kind) {
            return Some(call);
        }
        let StepKind::Command(_) = kind else { return None };
        // A template or a loop gives commands that the source does not spell out.
        log.retract_call(take(StepKind::Command(None))?);
        None
    }
}
