//! What the shell does with each command's exit status and output.

use super::wrappers::program_name;
use crate::shell::{Joint, Step, is_null_device};
use crate::words::{Words, contains_any};

/// The chain whose exit status is that of the whole script.
pub const DECIDING_CHAIN: usize = 0;
/// How many lines `head` keeps unless it is told.
const USUAL_HEAD: usize = 10;

#[derive(Clone, Copy)]
pub struct Flow {
    /// The commands of one chain are joined by `&&`: the first that fails ends it.
    pub chain: usize,
    /// Whether its chain runs only if the one before it failed.
    pub is_fallback: bool,
    /// Whether a pipe or `&` drops its exit status, so that its chain goes on regardless.
    pub is_piped: bool,
    pub view: View,
}

/// How much of what a command prints reaches the transcript.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    /// All of it, or its end.
    End,
    /// This many lines from its start.
    Head(usize),
    /// Only the lines that mention errors or failures.
    Errors,
    /// Some other selection, or none.
    Unknown,
}

pub fn of(steps: &[Step]) -> Vec<Flow> {
    let settings = steps.iter().filter(|step| program(step) == "set");
    let options: Vec<&String> = settings.flat_map(|step| &step.words).collect();
    let pipes_fail = options.iter().any(|option| *option == "pipefail");
    let errors_exit = options.iter().any(|option| is_errexit(option));

    let mut flows = chains(steps, errors_exit);
    // Read from the last step, since a later one decides what becomes of an earlier one's output.
    // Each entry is for a depth of brackets, and holds what the groups around it impose.
    let mut groups = vec![(false, View::End)];
    let mut next_view = View::End;
    let mut is_log_read_later = false;
    for (position, step) in steps.iter().enumerate().rev() {
        groups.resize(step.depth + 1, groups[groups.len() - 1]);
        let (mut is_piped, mut view) = groups[step.depth];
        match step.then {
            Joint::Pipe => {
                is_piped |= !pipes_fail;
                view = steps.get(position + 1).map_or(view, |filter| through(filter, next_view));
            }
            Joint::Background => (is_piped, view) = (true, View::Unknown),
            _ => {}
        }
        let is_shown_later = is_log_read_later && !step.outputs.iter().any(|it| is_null_device(it));
        if !step.outputs.is_empty() && !is_shown_later {
            view = View::Unknown;
        }
        is_log_read_later |= matches!(program(step), "cat" | "tail");
        if step.words.is_empty() {
            groups.push((is_piped, view));
        }
        next_view = view;
        flows[position].is_piped = is_piped;
        flows[position].view = view;
    }
    flows
}

/// As in `set -e`, `set -xe` or `set -o errexit`.
fn is_errexit(option: &str) -> bool {
    option == "errexit" || (option.starts_with('-') && option.contains('e'))
}

fn chains(steps: &[Step], errors_exit: bool) -> Vec<Flow> {
    let last_command = steps.iter().rposition(|step| !step.words.is_empty()).unwrap_or(0);
    let mut flows = Vec::new();
    let (mut chain, mut is_fallback) = (DECIDING_CHAIN + 1, false);
    let mut chain_start = 0;
    for (position, step) in steps.iter().enumerate() {
        flows.push(Flow { chain, is_fallback, is_piped: false, view: View::End });
        let gives_up = steps.get(position + 1).is_some_and(|next| next.words == ["exit", "1"]);
        let decides = match step.then {
            Joint::Or => gives_up,
            Joint::Background => false,
            _ if position == last_command => true,
            Joint::Next => errors_exit,
            Joint::And | Joint::Pipe => continue,
        };
        if decides && !is_fallback {
            for flow in &mut flows[chain_start..] {
                flow.chain = DECIDING_CHAIN;
            }
        }
        (chain, chain_start, is_fallback) = (chain + 1, position + 1, step.then == Joint::Or);
    }
    flows
}

/// What is seen of a command that is piped into `filter`, of whose own output `seen` is seen.
fn through(filter: &Step, seen: View) -> View {
    let arguments: Vec<&str> = filter.words.iter().skip(1).map(String::as_str).collect();
    match program(filter) {
        _ if seen == View::Unknown => View::Unknown,
        "tail" | "cat" | "tee" | "cut" | "uniq" => seen,
        "head" => {
            let count =
                arguments.iter().find_map(|it| it.trim_start_matches(['-', 'n']).parse().ok());
            View::Head(count.unwrap_or(USUAL_HEAD))
        }
        "grep" | "egrep" | "rg" if Words("-c -q -l").has_any(&arguments) => View::Unknown,
        "grep" | "egrep" | "rg" if Words("-v -vE -Ev").has_any(&arguments) => seen,
        "grep" | "egrep" | "rg" => {
            let pattern = arguments.join(" ").to_lowercase();
            if contains_any(&pattern, &["error", "fail"]) { View::Errors } else { View::Unknown }
        }
        _ => View::Unknown,
    }
}

fn program(step: &Step) -> &str {
    step.words.first().map_or("", |word| program_name(word))
}
