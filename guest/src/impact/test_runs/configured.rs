//! The test command in `pcl.yaml`, narrowed to one test where that is safe.

use super::run::Run;
use super::run_for;
use super::script::{self, Call};
use super::test_file::TestFile;
use crate::shell;

pub struct Configured<'a> {
    command: &'a str,
    /// `None` when the command is more than a list of plain steps.
    steps: Option<Vec<Step>>,
}

enum Step {
    /// `cd`, `export` or `source`, which runs no tests.
    Environment(String),
    Tests(Call),
    /// Any other program. It may prepare for the tests, clean up after them, or run them.
    Unknown {
        text: String,
        folder: String,
    },
}

impl<'a> Configured<'a> {
    pub fn parse(command: &'a str) -> Self {
        Self { command, steps: steps(command) }
    }

    pub fn run_for(&self, file: &TestFile) -> Option<Run> {
        let whole = || Run::all(self.command);
        let Some(steps) = &self.steps else { return Some(whole()) };
        if let Some((position, call)) = call_for(file, steps) {
            let (before, after) = steps.split_at(position);
            return Some(narrow(file, before, call, after).unwrap_or_else(whole));
        }
        let may_run_it = |step: &Step| match step {
            Step::Unknown { folder, .. } => file.is_inside(folder),
            _ => false,
        };
        if steps.iter().any(may_run_it) { Some(whole()) } else { run_for(file, None) }
    }
}

/// The step that runs tests of the file's language in the nearest folder above it.
fn call_for<'a>(file: &TestFile, steps: &'a [Step]) -> Option<(usize, &'a Call)> {
    let mut nearest: Option<(usize, &Call)> = None;
    for (position, step) in steps.iter().enumerate() {
        if let Step::Tests(call) = step
            && call.runner.language() == file.language()
            && file.is_inside(&call.folder)
            && nearest.is_none_or(|(_, earlier)| call.folder.len() > earlier.folder.len())
        {
            nearest = Some((position, call));
        }
    }
    nearest
}

/// Keeps the steps that may prepare for `call`, and drops those that run other tests.
fn narrow(file: &TestFile, before: &[Step], call: &Call, after: &[Step]) -> Option<Run> {
    if after.iter().any(|step| matches!(step, Step::Unknown { .. })) {
        return None;
    }
    let mut run = run_for(file, Some(call))?;
    for step in before.iter().rev() {
        if let Step::Environment(text) | Step::Unknown { text, .. } = step {
            run = run.after(text);
        }
    }
    Some(run)
}

fn steps(command: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    let mut folder = String::new();
    for words in script::steps(command)? {
        let text = script::written(&words);
        steps.push(match words[0].value.as_str() {
            "cd" => {
                let [_, target] = &words[..] else { return None };
                folder = shell::resolve(&folder, &target.value)?;
                Step::Environment(text)
            }
            "export" | "set" | "source" | "." => Step::Environment(text),
            "pushd" | "if" | "for" | "while" | "case" | "{" => return None,
            _ => match Call::recognize(&words, &folder) {
                Some(call) => Step::Tests(call),
                None => Step::Unknown { text, folder: folder.clone() },
            },
        });
    }
    Some(steps)
}
