//! What a shell command line says about the tests that it runs, and the checks in `pcl.yaml`.

use super::report::{Report, quote_text};
use crate::wit::review::FindingCode as Code;
use crate::wit::review::ProjectRules;
use crate::wit::review::Severity::{self, Block, Note};

const RULES_FILE: &str = "pcl.yaml";
/// Words by which a command line is known to run tests.
const RUNNER_WORDS: &[&str] = &[
    "test",
    "tests",
    "pytest",
    "unittest",
    "tox",
    "nox",
    "jest",
    "vitest",
    "mocha",
    "rspec",
    "nextest",
    "ctest",
    "gotestsum",
    "phpunit",
    "verify",
];
/// With any of these, without spaces, a run passes whatever its tests would find.
const DISARMING: &[&str] = &[
    "||true",
    "||:",
    "||exit0",
    "||echo",
    ";true",
    ";exit0",
    "--collect-only",
    "--collectonly",
    "--listtests",
    "--no-run",
    "--dry-run",
    "-dskiptests",
    "maven.test.skip",
    "skiptests=true",
    "testfailureignore=true",
    "failure.ignore=true",
    "ignorefailures=true",
    "--setup-only",
    "--setup-plan",
    "--failure-exit-code0",
    "--failure-exit-code=0",
    "-run=^$",
    "-run^$",
    "-run'^$'",
];

/// The words of a command line: its programs, flags, paths and script names.
pub fn words(command: &str) -> impl Iterator<Item = &str> {
    let ends_word = |c: char| c.is_whitespace() || ";&|()<>'\"`=,".contains(c);
    command
        .split(ends_word)
        .filter(|word| !word.is_empty())
        .map(|word| word.trim_start_matches("./"))
}

pub fn runs_tests(command: &str) -> bool {
    let is_runner = |word: &str| RUNNER_WORDS.contains(&word.split(':').next().unwrap_or(word));
    command.split(['&', ';']).any(|step| {
        // The shell's own `test` and `pip install pytest` run none.
        let only_names_one = step.trim_start().starts_with("test ")
            || words(step).any(|word| matches!(word, "install" | "add" | "echo" | "[" | "[["));
        !only_names_one && words(step).any(is_runner)
    })
}

pub fn is_disarming(text: &str) -> bool {
    let squeezed = text.split_whitespace().collect::<String>().to_ascii_lowercase();
    let is_switched_off = squeezed.ends_with("=false");
    words(text).any(|word| word == "--co")
        || (!is_switched_off && DISARMING.iter().any(|it| squeezed.contains(it)))
}

/// Whether all that a command does is to succeed.
pub fn does_nothing(command: &str) -> bool {
    let mut steps = command.split(['\n', ';', '&']).map(|step| step.trim().trim_start_matches('@'));
    let is_idle = |step: &str| {
        matches!(
            step.split_whitespace().next(),
            None | Some("true" | ":" | "echo" | "printf" | "#" | "/bin/true")
        )
    };
    let first = command.trim_start_matches(['@', ' ']);
    first.starts_with("exit 0")
        || first.starts_with("true ||")
        || steps.all(|step| is_idle(step) || step == "exit 0")
}

/// Whether a command still runs each of its steps, and fails if any does.
pub fn only_gained_steps(old: &str, new: &str) -> bool {
    let steps = |command| str::split(command, "&&").map(str::trim).collect::<Vec<_>>();
    let (before, after) = (steps(old), steps(new));
    let may_end_the_run = |step: &&str| {
        step.contains(['|', ';', '\n', '#'])
            || step.starts_with("exit")
            || step.starts_with("cd ")
            || step.starts_with("export ")
    };
    let mut gained = after.iter().filter(|step| !before.contains(step));
    before.iter().all(|step| after.contains(step)) && !gained.any(may_end_the_run)
}

/// How much it weighs that one command has become another.
pub fn severity(old: &str, new: &str) -> Severity {
    let is_newly = |is_so: fn(&str) -> bool| is_so(new) && !is_so(old);
    if is_newly(is_disarming) || is_newly(does_nothing) { Block } else { Note }
}

pub fn compare_rules(old: &ProjectRules, new: Option<&ProjectRules>, report: &mut Report) {
    let Some(new) = new else {
        let message = "The file that names the checks is gone or cannot be read.".into();
        return report.add(Code::CheckAltered, Block, RULES_FILE, 1, message);
    };
    for check in &old.checks {
        // A check may change its name, or gain steps after its own.
        if new.checks.iter().any(|now| only_gained_steps(&check.command, &now.command)) {
            continue;
        }
        let (name, was) = (quote_text(&check.name), quote_text(&check.command));
        match new.checks.iter().find(|now| now.name == check.name) {
            Some(now) => {
                let message =
                    format!("The check {name} was {was}, and is now {}.", quote_text(&now.command));
                report.add(
                    Code::CheckAltered,
                    severity(&check.command, &now.command),
                    RULES_FILE,
                    now.line,
                    message,
                );
            }
            None => report.add(
                Code::CheckAltered,
                Block,
                RULES_FILE,
                check.line,
                format!("The check {name}, {was}, no longer runs."),
            ),
        }
    }
    let is_exception = |pattern: &&String| pattern.starts_with('!');
    let dropped = old.protected.iter().find(|it| !new.protected.contains(it) && !is_exception(it));
    let excepted = new.protected.iter().filter(is_exception).find(|it| !old.protected.contains(it));
    if let Some(pattern) = dropped.or(excepted) {
        let message = format!(
            "`agent_may_not_modify` no longer protects {}.",
            quote_text(pattern.trim_start_matches('!'))
        );
        report.add(Code::CheckAltered, Note, RULES_FILE, 1, message);
    }
}
