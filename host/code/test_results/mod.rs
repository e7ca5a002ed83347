//! Reads what test runners report: their files where they write one, and otherwise their output.
//!
//! Each reader turns one format into the same report. None runs anything or judges anything.

use std::path::Path;

use pcl_component::wit::comparison::{TestCounts, TestReport, TestResult, TestStatus};

mod cargo;
pub mod go;
pub mod jest;
pub mod junit;
mod nextest;
mod node;
mod room;
pub mod summaries;
#[cfg(test)]
mod tests;

use room::Room;

/// The results in a command's output, which must be free of colour codes. `None` if no runner that
/// we know wrote it. Paths below `folder` are given relative to it.
pub fn read_output(output: &str, folder: &Path) -> Option<TestReport> {
    merge(read_named_tests(output, folder).into_iter().chain(summaries::read(output)))
}

/// As [`read_output`], for the runners that name every test there and write no file.
pub fn read_named_tests(output: &str, folder: &Path) -> Option<TestReport> {
    let reports = [
        cargo::read(output),
        nextest::read(output),
        go::read_events(output).or_else(|| go::read_text(output)),
        node::read_tap(output, folder),
        node::read_spec(output, folder),
    ];
    merge(reports.into_iter().flatten())
}

/// Several runs as one. `None` if there is none, or if together they are over the limit.
pub fn merge(reports: impl IntoIterator<Item = TestReport>) -> Option<TestReport> {
    let mut room = Room::default();
    let mut merged = None;
    for next in reports {
        for test in &next.tests {
            room.take_test(&test.suite, &test.name)?;
        }
        let all = merged.get_or_insert_with(|| report_of(vec![]));
        all.tests.extend(next.tests);
        add(&mut all.counts, next.counts);
        all.stopped_early |= next.stopped_early;
    }
    merged
}

/// A line of progress ends with a carriage return, and is padded with spaces to cover the last one.
fn lines(output: &str) -> impl Iterator<Item = &str> {
    output.lines().flat_map(|line| line.split('\r')).map(str::trim_ascii_end)
}

const NO_TESTS: TestCounts = TestCounts { passed: 0, failed: 0, skipped: 0 };

fn add(total: &mut TestCounts, more: TestCounts) {
    total.passed = total.passed.saturating_add(more.passed);
    total.failed = total.failed.saturating_add(more.failed);
    total.skipped = total.skipped.saturating_add(more.skipped);
}

/// The report of a runner that named every test.
fn report_of(tests: Vec<TestResult>) -> TestReport {
    let count = |status| tests.iter().filter(|test| test.status == status).count() as u32;
    let counts = TestCounts {
        passed: count(TestStatus::Passed),
        failed: count(TestStatus::Failed),
        skipped: count(TestStatus::Skipped),
    };
    TestReport { tests, counts, stopped_early: false }
}

/// Reads the numbers in a summary such as `3 passed, 1 failed` or `2 passed; 1 ignored`.
fn counts_in(summary: &str) -> TestCounts {
    let words: Vec<&str> =
        summary.split([' ', ',', ';', '|']).filter(|it| !it.is_empty()).collect();
    let mut counts = NO_TESTS;
    for pair in words.windows(2) {
        let Ok(number) = pair[0].parse::<u32>() else { continue };
        let count = match pair[1] {
            "passed" | "xpassed" => &mut counts.passed,
            "failed" | "error" | "errors" | "timed" => &mut counts.failed,
            "skipped" | "ignored" | "xfailed" | "todo" => &mut counts.skipped,
            _ => continue,
        };
        *count = count.saturating_add(number);
    }
    counts
}
