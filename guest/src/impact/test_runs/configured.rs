//! The test command in `pcl.yaml`, narrowed to one test where that is safe.

use super::run::Run;
use super::run_for;
use super::script::{self, Call, Word};
use super::test_file::{TestFile, relative_to};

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

    pub fn run_for(&self, file: &TestFile) -> Run {
        self.narrowed(file).unwrap_or_else(|| Run::all(self.command))
    }

    fn narrowed(&self, file: &TestFile) -> Option<Run> {
        let steps = self.steps.as_deref()?;
        let holds_file = |folder: &str| relative_to(folder, file.path()).is_some();

        let mut chosen: Option<(usize, &Call)> = None;
        for (position, step) in steps.iter().enumerate() {
            if let Step::Tests(call) = step
                && call.runner.language() == file.language()
                && holds_file(&call.folder)
                && chosen.is_none_or(|(_, earlier)| call.folder.len() > earlier.folder.len())
            {
                chosen = Some((position, call));
            }
        }
        let Some((position, call)) = chosen else {
            let may_run_it =
                |step: &Step| matches!(step, Step::Unknown { folder, .. } if holds_file(folder));
            return if steps.iter().any(may_run_it) { None } else { run_for(file, None) };
        };

        let (before, after) = steps.split_at(position);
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
}

fn steps(command: &str) -> Option<Vec<Step>> {
    let mut steps = Vec::new();
    let mut folder = String::new();
    for words in script::steps(command)? {
        let text = script::written(&words);
        steps.push(match words[0].value.as_str() {
            "cd" => {
                folder = folder_after_cd(&folder, &words[1..])?;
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

/// `None` when it leaves the project, or only the shell can tell where it leads.
fn folder_after_cd(folder: &str, arguments: &[Word]) -> Option<String> {
    let [Word { value: target, .. }] = arguments else { return None };
    if target.starts_with(['/', '~', '-']) || target.contains(['$', '*']) {
        return None;
    }
    let mut names = Vec::new();
    for name in folder.split('/').chain(target.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}
