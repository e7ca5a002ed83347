//! Reads a shell command just far enough to find the test runner in it.

use super::test_file::Language;
use crate::impact::paths;
use crate::shell;

/// Words that may stand before a runner and leave it in the same folder, on the same files.
const LAUNCHERS: [&str; 24] = [
    "--all-extras",
    "--all-groups",
    "--dev",
    "--frozen",
    "--locked",
    "--no-install",
    "--no-sync",
    "-m",
    "-u",
    "bunx",
    "c8",
    "coverage",
    "cross-env",
    "env",
    "exec",
    "npx",
    "nyc",
    "pdm",
    "pipenv",
    "pnpm",
    "poetry",
    "run",
    "uv",
    "yarn",
];
/// The same, for options that take the next word as their value.
const LAUNCHER_OPTIONS: [&str; 6] = ["--extra", "--group", "--python", "--with", "-W", "-X"];

/// A word of a command.
#[derive(Clone, Default)]
pub struct Word {
    /// As it was written, so that its variables and patterns still expand.
    pub written: String,
    /// Without its quotes.
    pub value: String,
}

/// The steps of `a && b`. Pipes, redirections and the rest of the shell's grammar give `None`.
pub fn steps(command: &str) -> Option<Vec<Vec<Word>>> {
    let mut steps = vec![Vec::new()];
    for word in words(command.trim())? {
        if word.written == "&&" || word.written == ";" {
            steps.push(Vec::new());
        } else {
            steps.last_mut()?.push(word);
        }
    }
    steps.retain(|step| !step.is_empty());
    Some(steps)
}

fn words(command: &str) -> Option<Vec<Word>> {
    let mut words = Vec::new();
    let mut word = Word::default();
    let mut open_quote = None;
    let mut chars = command.chars().peekable();
    while let Some(c) = chars.next() {
        let separator = match (open_quote, c) {
            (None, ' ' | '\t') => "",
            (None, ';' | '\n') => ";",
            (None, '&') if chars.next_if_eq(&'&').is_some() => "&&",
            (None, '&' | '|' | '<' | '>' | '(' | ')' | '#') => return None,
            (None | Some('"'), '\\' | '`') => return None,
            _ => {
                word.written.push(c);
                if open_quote == Some(c) {
                    open_quote = None;
                } else if open_quote.is_none() && matches!(c, '\'' | '"') {
                    open_quote = Some(c);
                } else {
                    word.value.push(c);
                }
                continue;
            }
        };
        words.push(std::mem::take(&mut word));
        words.push(Word { written: separator.into(), value: String::new() });
    }
    words.push(word);
    words.retain(|word| !word.written.is_empty());
    open_quote.is_none().then_some(words)
}

pub fn written(words: &[Word]) -> String {
    let words: Vec<&str> = words.iter().map(|word| word.written.as_str()).collect();
    words.join(" ")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    Pytest,
    Jest,
    Vitest,
    Mocha,
    /// A script in `package.json`, whose name ends the call's program.
    PackageScript,
    Cargo,
    Go,
    Maven,
    Gradle,
}

impl Runner {
    pub fn language(self) -> Language {
        match self {
            Self::Pytest => Language::Python,
            Self::Jest | Self::Vitest | Self::Mocha | Self::PackageScript => Language::JavaScript,
            Self::Cargo => Language::Rust,
            Self::Go => Language::Go,
            Self::Maven | Self::Gradle => Language::Jvm,
        }
    }
}

/// A step that starts a test runner.
pub struct Call {
    pub runner: Runner,
    /// The folder that it runs in, from the project's root.
    pub folder: String,
    /// Its words up to the runner's own arguments.
    pub program: Vec<Word>,
    pub arguments: Vec<Word>,
}

impl Call {
    pub fn recognize(step: &[Word], folder: &str) -> Option<Self> {
        let names: Vec<&str> = step.iter().map(|word| paths::split(&word.value).1).collect();
        let mut at = 0;
        while at < step.len() {
            if let Some((runner, length)) = runner_at(&names[at..]) {
                let (program, arguments) = step.split_at(at + length);
                let (program, arguments) = (program.to_vec(), arguments.to_vec());
                return Some(Self { runner, folder: folder.into(), program, arguments });
            }
            let name = names[at];
            let is_assignment = shell::is_assignment(&step[at].written);
            if LAUNCHER_OPTIONS.contains(&name) {
                at += 2;
            } else if is_assignment || is_interpreter(name) || LAUNCHERS.contains(&name) {
                at += 1;
            } else {
                return None;
            }
        }
        None
    }

    pub fn program(&self) -> String {
        written(&self.program)
    }

    pub fn has_argument(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.arguments.iter().any(|argument| is_wanted(&argument.value))
    }

    /// The arguments, less those that are surely paths of tests. A word after an option may be
    /// that option's value, so it stays unless the option is one of the `switches`.
    pub fn options(&self, switches: &[&str]) -> Vec<String> {
        let mut options = Vec::new();
        let mut may_be_value = false;
        for Word { written, value } in &self.arguments {
            let is_option = value.starts_with('-');
            if is_option || may_be_value || value.starts_with('$') {
                options.push(written.clone());
            }
            may_be_value = is_option && !value.contains('=') && !switches.contains(&value.as_str());
        }
        options
    }
}

/// The runner that these words start with, and how many words name it.
fn runner_at(names: &[&str]) -> Option<(Runner, usize)> {
    Some(match names {
        ["pytest" | "py.test", ..] => (Runner::Pytest, 1),
        ["jest" | "jest.js", ..] => (Runner::Jest, 1),
        ["react-scripts" | "craco", "test", ..] => (Runner::Jest, 2),
        ["vitest", "run", ..] => (Runner::Vitest, 2),
        ["vitest", ..] => (Runner::Vitest, 1),
        ["mocha", ..] => (Runner::Mocha, 1),
        ["npm" | "pnpm" | "yarn", "test", ..] => (Runner::PackageScript, 2),
        ["npm" | "pnpm" | "yarn" | "bun", "run", script, ..] if script.starts_with("test") => {
            (Runner::PackageScript, 3)
        }
        ["cargo", "test", ..] => (Runner::Cargo, 2),
        ["cargo", "nextest", "run", ..] => (Runner::Cargo, 3),
        ["go", "test", ..] => (Runner::Go, 2),
        ["mvn" | "mvnw", ..] => (Runner::Maven, 1),
        ["gradle" | "gradlew", ..] => (Runner::Gradle, 1),
        _ => return None,
    })
}

fn is_interpreter(name: &str) -> bool {
    name.starts_with("python") || matches!(name, "node" | "--experimental-vm-modules")
}
