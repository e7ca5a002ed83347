//! What a shell command line says about the tests that it runs, and the checks in `pcl.yaml`.

use super::report::{Report, quote_text};
use crate::shell;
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
const IDLE_PROGRAMS: &[&str] = &["true", ":", "echo", "printf", "#", "/bin/true", "rem"];
/// These end the shell, or change where and how the later steps run.
const STEERING_BUILTINS: &[&str] = &[
    ".", "alias", "cd", "eval", "exec", "exit", "export", "pushd", "set", "source", "trap", "unset",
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
    let squeezed: String = as_posix(text).split_whitespace().collect();
    // After a single `&`, as after a `;`, only the last step's status counts.
    let squeezed = squeezed.replace("&&", " ").replace('&', ";");
    let is_switched_on = |(at, found): (usize, &str)| {
        let after = squeezed[at + found.len()..].trim_start_matches(".exec");
        !after.starts_with("=false")
    };
    words(text).any(|word| word == "--co")
        || DISARMING.iter().any(|it| squeezed.match_indices(it).any(is_switched_on))
}

/// Whether all that a command does is to succeed.
pub fn does_nothing(command: &str) -> bool {
    let command = as_posix(command);
    let mut steps = command.split(['\n', ';', '&']).map(|step| step.trim().trim_start_matches('@'));
    let is_idle = |step: &str| {
        let program = step.split_whitespace().next();
        step == "exit 0" || program.is_none_or(|program| IDLE_PROGRAMS.contains(&program))
    };
    let first = command.trim_start_matches(['@', ' ']);
    first.starts_with("exit 0") || first.starts_with("true ||") || steps.all(is_idle)
}

/// In lower case, and with the `exit /b` of Windows' `cmd` as a plain `exit`.
fn as_posix(command: &str) -> String {
    command.to_ascii_lowercase().replace("exit /b", "exit")
}

/// Whether a command still runs each of its steps, and fails if any does.
pub fn only_gained_steps(old: &str, new: &str) -> bool {
    let before: Vec<&str> = old.split("&&").map(str::trim).collect();
    let after: Vec<&str> = new.split("&&").map(str::trim).collect();
    before.iter().all(|step| after.contains(step))
        && after.iter().all(|step| before.contains(step) || !may_affect_other_steps(step))
}

fn may_affect_other_steps(step: &str) -> bool {
    let without_redirections = step.replace(">&", "").replace("&>", "");
    if without_redirections.contains(['|', ';', '&', '\n', '#']) {
        return true;
    }
    match step.split_whitespace().find(|word| !shell::is_assignment(word)) {
        Some(program) => STEERING_BUILTINS.contains(&program),
        // With no program after it, an assignment lasts for the rest of the command.
        None => !step.is_empty(),
    }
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
        let Some(now) = new.checks.iter().find(|now| now.name == check.name) else {
            let message = format!("The check {name}, {was}, no longer runs.");
            report.add(Code::CheckAltered, Block, RULES_FILE, check.line, message);
            continue;
        };
        let severity = severity(&check.command, &now.command);
        let message =
            format!("The check {name} was {was}, and is now {}.", quote_text(&now.command));
        report.add(Code::CheckAltered, severity, RULES_FILE, now.line, message);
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
