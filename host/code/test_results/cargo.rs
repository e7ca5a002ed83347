//! `cargo test`. Stable Rust has no other format than this text.

use std::collections::BTreeSet;

use pcl_component::wit::comparison::{TestReport, TestResult, TestStatus};

use super::{NO_TESTS, Room, add, counts_in, lines};

pub fn read(output: &str) -> Option<TestReport> {
    let mut report = TestReport { tests: vec![], counts: NO_TESTS, stopped_early: false };
    let mut room = Room::default();
    let mut suite = String::new();
    let mut binary: Option<Binary> = None;
    let mut any_started = false;
    for line in lines(output) {
        if let Some(next_suite) = suite_in(line) {
            end_crashed(binary.take(), &suite, &mut report, &mut room)?;
            suite = next_suite;
        } else if let Some(running) = &mut binary {
            if let Some(summary) = line.strip_prefix("test result: ") {
                add(&mut report.counts, counts_in(summary));
                report.tests.append(&mut running.tests);
                binary = None;
            } else if let Some((name, status)) = running.result_in(line) {
                running.tests.push(room.result(&suite, &name, status)?);
            }
        } else if is_start(line) {
            binary = Some(Binary::default());
            any_started = true;
        }
    }
    end_crashed(binary, &suite, &mut report, &mut room)?;
    // Only with --no-fail-fast does cargo go on, and list the targets that failed.
    let went_on = output.contains(" target failed:") || output.contains(" targets failed:");
    report.stopped_early |= report.counts.failed > 0 && !went_on;
    any_started.then_some(report)
}

/// A test binary that has started and not yet printed its summary.
#[derive(Default)]
struct Binary {
    tests: Vec<TestResult>,
    /// A test whose own output came between its name and its result.
    unfinished: Option<String>,
    /// The names so far, from the first `failures:` on. What follows that is the output of tests,
    /// which may look like results.
    named: Option<BTreeSet<String>>,
}

impl Binary {
    fn result_in(&mut self, line: &str) -> Option<(String, TestStatus)> {
        if self.named.is_none() && matches!(line, "failures:" | "successes:") {
            self.named = Some(self.tests.iter().map(|test| test.name.clone()).collect());
        }
        if let Some(named) = &mut self.named {
            // With --quiet, this is the only place that names a failure.
            let name = stable_name(line.strip_prefix("---- ")?.strip_suffix(" stdout ----")?);
            return named.insert(name.clone()).then_some((name, TestStatus::Failed));
        }
        let with_name = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ..."));
        let Some((name, rest)) = with_name else {
            let status = status(line)?;
            return Some((self.unfinished.take()?, status));
        };
        let Some(status) = status(rest.trim_start()) else {
            self.unfinished = Some(stable_name(name));
            return None;
        };
        Some((stable_name(name), status))
    }
}

/// A binary that printed no summary was ended by one of its tests.
fn end_crashed(
    binary: Option<Binary>,
    suite: &str,
    report: &mut TestReport,
    room: &mut Room,
) -> Option<()> {
    let Some(mut binary) = binary else { return Some(()) };
    binary.tests.push(room.result(suite, "", TestStatus::Failed)?);
    let partial = super::report_of(binary.tests);
    add(&mut report.counts, partial.counts);
    report.tests.extend(partial.tests);
    report.stopped_early = true;
    Some(())
}

fn is_start(line: &str) -> bool {
    let count = line.strip_prefix("running ").and_then(|rest| rest.split_once(' '));
    count.is_some_and(|(count, unit)| {
        count.parse::<u32>().is_ok() && matches!(unit, "test" | "tests")
    })
}

/// Reads `Running unittests src/lib.rs (target/debug/deps/calc-1a2b)` and `Doc-tests calc`.
fn suite_in(line: &str) -> Option<String> {
    if line.starts_with("   Doc-tests ") {
        return Some(line.trim().into());
    }
    let binary = line.strip_prefix("     Running ")?.rsplit(['/', '\\']).next()?;
    Some(binary.rsplit_once('-')?.0.into())
}

fn status(text: &str) -> Option<TestStatus> {
    match text.split(',').next()? {
        "ok" => Some(TestStatus::Passed),
        "FAILED" => Some(TestStatus::Failed),
        "ignored" => Some(TestStatus::Skipped),
        _ => None,
    }
}

/// An example's name holds its line, which any edit above it changes.
fn stable_name(name: &str) -> String {
    let name = name.split_once("(line ").map_or(name, |(before, _)| before);
    name.trim_end_matches(" - should panic").trim_end_matches([' ', '-']).into()
}
