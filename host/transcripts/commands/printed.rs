//! What a command's output says of the checks in it, for when their exit statuses are not known.
//!
//! Test results come from the readers that `finish` uses. Agents cut output with `tail` and `grep`,
//! so the closing lines of a run are also read on their own.

use std::cell::OnceCell;
use std::path::Path;

use pcl_code::test_results::{self, summaries};
use pcl_component::wit::comparison::{TestReport, TestStatus};
use pcl_component::wit::sessions::Outcome::{self, Failed, Passed};

use crate::cause::MISSING_PROGRAM;
use crate::words::{Words, contains_any, end_of, starts_with_any};

/// Results stand at the end, and clients keep far less than this of a command's output.
const MOST_BYTES: usize = 256 << 10;
/// A program that could not start says so in a few lines. A longer output is that of one that ran.
const LINES_OF_A_FALSE_START: usize = 12;

const TEST_SUMMARIES: &[&str] =
    &["test result:", "Tests", "Test Files", "Test Suites", "Summary", "Executed ", "ok | "];
const TESTS_FAILED: &[&str] = &[
    "FAIL\t",
    "FAIL ",
    "--- FAIL",
    "FAILED ",
    "FAILURES!",
    "Failed!",
    "(fail) ",
    "not ok ",
    "** TEST FAILED",
    "Some tests failed",
    "error: test failed",
];
const TESTS_PASSED: &[&str] = &[
    "OK (",
    "Passed!",
    "ok  \t",
    "** TEST SUCCEEDED",
    "100% tests passed",
    "All tests passed",
    "BUILD SUCCESS",
];
const BUILD_FAILED: &[&str] = &[
    "error TS",
    "error[E",
    "could not compile",
    ": error:",
    ": error ",
    " - error: ",
    "BUILD FAIL",
    "Build failed",
    "Build FAILED",
    "Failed to compile",
    "error during build",
    "Type error: ",
];
const BUILD_PASSED: &[&str] = &[
    "Finished `",
    "Finished dev",
    "Finished release",
    "Build complete",
    "BUILD SUCCE",
    "Build succe",
    "built in ",
    "Compiled successfully",
    "compiled successfully",
    "Success: no issues",
    "Built target",
];
const LINT_FAILED: &[&str] =
    &["ould reformat", "would be reformatted", "Code style issues", "Diff in ", "were emitted"];
const LINT_PASSED: &[&str] = &[
    "All checks passed",
    "No fixes applied",
    "no offenses",
    "All matched files use",
    "No ESLint warn",
    "already formatted",
    "would be left unchanged",
];
/// How task runners say that what they ran failed.
const TASK_FAILED: &[&str] = &[
    "ERROR task failed",
    "ELIFECYCLE",
    "_FIRST_FAIL",
    "Lifecycle script",
    "error: script \"",
    "Command failed with exit code",
    "make: ***",
    "]: ***",
    "error: Recipe `",
    "Failed to run task",
    "run failed: command",
    "FAILURE: Build",
];
const TROUBLE: &[&str] =
    &["error", "fail", "panic", "killed", "not found", "denied", "[warn]", "✖", "✗", "×"];

#[derive(Default)]
pub struct Printed {
    /// Without colours, and without the labels that task runners put before each line.
    text: String,
    // Each answer is worked out when it is first wanted.
    test_runs: OnceCell<Vec<Outcome>>,
    build: OnceCell<Option<Outcome>>,
    lint: OnceCell<Option<Outcome>>,
    has_failed_task: OnceCell<bool>,
    mentions_trouble: OnceCell<bool>,
}

impl Printed {
    pub fn read(output: &str) -> Self {
        let plain = anstream::adapter::strip_str(end_of(output, MOST_BYTES)).to_string();
        let mut text = String::with_capacity(plain.len() + 1);
        for line in plain.lines() {
            text += without_label(line);
            text.push('\n');
        }
        Self { text, ..Self::default() }
    }

    /// The result of each run of tests, in order, as far as runs can be told apart.
    pub fn test_runs(&self) -> &[Outcome] {
        self.test_runs.get_or_init(|| test_runs(&self.text))
    }

    pub fn build(&self) -> Option<Outcome> {
        *self.build.get_or_init(|| build(&self.text))
    }

    pub fn lint(&self) -> Option<Outcome> {
        *self.lint.get_or_init(|| lint(&self.text))
    }

    pub fn finish(&self) -> Option<Outcome> {
        verdict(self.text.contains("INCOMPLETE_VALIDATION"), self.text.contains("COMPLETED_"))
    }

    pub fn has_failed_task(&self) -> bool {
        *self.has_failed_task.get_or_init(|| contains_any(&self.text, TASK_FAILED))
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines()
    }

    /// The lines that are neither blank nor a task runner's echo of its command.
    pub fn own_lines(&self) -> impl Iterator<Item = &str> {
        let is_the_clients = |line: &str| {
            starts_with_any(line, &["$ ", "> ", "Exit code ", "(Bash completed", "(no output)"])
        };
        self.lines().filter(move |line| !line.trim().is_empty() && !is_the_clients(line))
    }

    /// The result of all the tests together.
    pub fn tests(&self) -> Option<Outcome> {
        verdict(self.test_runs().contains(&Failed), !self.test_runs().is_empty())
    }

    pub fn mentions_trouble(&self) -> bool {
        let is_troubling = |line: &str| contains_any(&line.to_lowercase(), TROUBLE);
        *self.mentions_trouble.get_or_init(|| self.own_lines().any(is_troubling))
    }

    pub fn could_not_start(&self) -> bool {
        let is_short = self.own_lines().nth(LINES_OF_A_FALSE_START).is_none();
        let is_lost = |line: &str| line.contains("cd:") && line.contains("o such file");
        is_short && self.lines().any(|line| is_lost(line) || contains_any(line, MISSING_PROGRAM))
    }
}

fn verdict(has_failed: bool, has_passed: bool) -> Option<Outcome> {
    match (has_failed, has_passed) {
        (true, _) => Some(Failed),
        (false, true) => Some(Passed),
        (false, false) => None,
    }
}

/// Drops `[lint:go] `, `web:test: ` and the numbers that a file reader puts before each line.
fn without_label(line: &str) -> &str {
    let after_number = line.trim_start().trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered = after_number.len() < line.trim_start().len();
    if is_numbered && let Some(rest) = after_number.strip_prefix(['→', '\t']) {
        return without_task_label(rest);
    }
    without_task_label(line)
}

fn without_task_label(line: &str) -> &str {
    let Some((label, rest)) = line.split_once(' ') else { return line };
    let is_bracketed = label.starts_with('[') && label.ends_with(']') && !is_severity(label);
    let is_of_turbo =
        [":test:", ":lint:", ":build:", ":typecheck:"].iter().any(|it| label.ends_with(it));
    if is_bracketed || is_of_turbo { rest } else { line }
}

fn is_severity(label: &str) -> bool {
    Words("[warn] [error] [ERROR] [FAIL] [FAILED]").has(label)
}

fn test_runs(text: &str) -> Vec<Outcome> {
    let mut runs = Vec::new();
    let (mut start, mut end) = (0, 0);
    for line in text.split_inclusive('\n') {
        end += line.len();
        let may_be_summary = line.contains("passed") || line.contains("failed");
        if end == text.len() || (may_be_summary && summaries::read(line).is_some()) {
            runs.extend(test_run(&text[start..end]));
            start = end;
        }
    }
    runs
}

fn test_run(text: &str) -> Option<Outcome> {
    let (mut has_failed, mut has_passed) = (false, false);
    if let Some(TestReport { tests, counts, .. }) = test_results::read_output(text, Path::new("/"))
    {
        has_failed = counts.failed > 0 || tests.iter().any(|it| it.status == TestStatus::Failed);
        has_passed = counts.passed > 0;
    }
    if has_passed {
        // Go ends with this line if any package failed, also one that was cut off.
        return verdict(has_failed || text.lines().any(|line| line == "FAIL"), true);
    }
    for line in text.lines().map(str::trim) {
        let is_summary =
            line.starts_with(|c: char| c.is_ascii_digit()) || starts_with_any(line, TEST_SUMMARIES);
        // Tests log such words too, but with a colon and a message after them.
        if is_summary && !line.contains("failed: ") {
            has_failed |=
                count_before(line, Words("failed fail failing failure failures")) > Some(0);
            has_passed |= count_before(line, Words("passed pass passing")) > Some(0)
                || count_before(line, Words("failures")) == Some(0);
        }
        // Minitest and RSpec count errors apart from failures.
        if is_summary && line.contains(" failures") {
            has_failed |= count_before(line, Words("error errors")) > Some(0);
        }
        // Node puts its counts last.
        if let ["#" | "ℹ", label, count] = line.split(' ').take(4).collect::<Vec<_>>()[..] {
            has_failed |= label == "fail" && count != "0";
            has_passed |= label == "pass" && count != "0";
        }
        has_failed |= line == "FAIL" || starts_with_any(line, TESTS_FAILED);
        has_passed |= line == "PASS";
        has_passed |= starts_with_any(line, TESTS_PASSED) && !line.ends_with("to run]");
    }
    verdict(has_failed, has_passed)
}

fn build(text: &str) -> Option<Outcome> {
    let errors = most_counted(text, Words("error errors"));
    let has_failed =
        contains_any(text, BUILD_FAILED) || errors > Some(0) || text.lines().any(is_diagnostic);
    verdict(has_failed, contains_any(text, BUILD_PASSED) || errors == Some(0))
}

fn lint(text: &str) -> Option<Outcome> {
    let findings = most_counted(text, Words("issue issues offense offenses"));
    // ESLint's `✖ 3 problems (0 errors, 3 warnings)`.
    let problems = text.lines().filter(|line| line.starts_with('✖'));
    let errors = problems.filter_map(|line| count_before(line, Words("error errors"))).max();
    let count = findings.max(errors);
    let has_failed = contains_any(text, LINT_FAILED) || count > Some(0);
    verdict(has_failed, contains_any(text, LINT_PASSED) || count == Some(0))
}

/// As in `cart.go:3:2: undefined: total`.
fn is_diagnostic(line: &str) -> bool {
    let Some((place, message)) = line.trim_start_matches("vet: ").split_once(": ") else {
        return false;
    };
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let mut parts = place.rsplitn(3, ':');
    parts.by_ref().take(2).filter(|part| is_number(part)).count() == 2
        && parts.next().is_some_and(|file| file.contains('.') && !file.contains(' '))
        && !starts_with_any(message, &["warning", "note"])
}

/// The largest count in the lines that sum up, such as `Found 2 errors.` and `0 issues.`
fn most_counted(text: &str, nouns: Words) -> Option<u32> {
    let sums_up = |line: &&str| {
        line.starts_with(|c: char| c.is_ascii_digit())
            || starts_with_any(line, &["Found ", "Summary"])
    };
    text.lines().filter(sums_up).filter_map(|line| count_before(line, nouns)).max()
}

/// The number that stands directly before one of `nouns`.
fn count_before(line: &str, nouns: Words) -> Option<u32> {
    let words: Vec<&str> = line.split([' ', ',', ';', '.', ':', '(', ')']).collect();
    let counts = words.windows(2).filter(|pair| nouns.has(pair[1]));
    counts.filter_map(|pair| pair[0].parse().ok()).max()
}
