//! The closing lines of runners whose full report was not to be had, as behind tox or a container.
//! They give totals, and at most the names of the failures.

use pcl_component::wit::comparison::{TestCounts, TestReport, TestStatus};

use super::{NO_TESTS, Room, add, counts_in, lines};

pub fn read(output: &str) -> Option<TestReport> {
    let mut counts = None;
    let mut room = Room::default();
    let mut tests = Vec::new();
    let mut unittest_total = None;
    for line in lines(output) {
        let found = pytest_summary(line)
            .or_else(|| javascript_summary(line))
            .or_else(|| maven_summary(line))
            .or_else(|| unittest_summary(line, &mut unittest_total));
        if let Some(found) = found {
            add(counts.get_or_insert(NO_TESTS), found);
        }
        if let Some((suite, name)) = pytest_failure(line).or_else(|| unittest_failure(line)) {
            tests.push(room.result(suite, &name, TestStatus::Failed)?);
        }
    }
    Some(TestReport { tests, counts: counts?, stopped_early: pytest_stopped_early(output) })
}

/// How many runs of pytest ended in this output.
pub fn pytest_runs(output: &str) -> usize {
    lines(output).filter_map(pytest_summary).count()
}

pub fn pytest_stopped_early(output: &str) -> bool {
    output.contains("! stopping after ") || output.contains("! Interrupted: ")
}

/// `== 1 failed, 2 passed in 0.03s ==`, or the same without the rule.
fn pytest_summary(line: &str) -> Option<TestCounts> {
    let (summary, time) = line.trim_matches(['=', ' ']).rsplit_once(" in ")?;
    time.split(' ').next()?.strip_suffix('s')?.parse::<f32>().ok()?;
    let counts = counts_in(summary);
    let ran_nothing =
        ["no tests ran", " collected", " deselected"].iter().any(|it| summary.contains(it));
    let is_plain =
        summary.starts_with(|c: char| c.is_ascii_digit()) || summary.starts_with("no tests");
    (is_plain && (counts != NO_TESTS || ran_nothing)).then_some(counts)
}

/// `FAILED tests/test_a.py::test_b - assert 1 == 2`
fn pytest_failure(line: &str) -> Option<(&str, String)> {
    let id = line.strip_prefix("FAILED ").or_else(|| line.strip_prefix("ERROR "))?;
    let id = match id.split_once(" - ") {
        // The dash may be part of a parameter.
        Some((start, _)) if start.contains('[') && !start.ends_with(']') => {
            id.find("] - ").map_or(id, |end| &id[..=end])
        }
        Some((id, _)) => id,
        None => id,
    };
    let (file, name) = id.split_once("::").unwrap_or((id, ""));
    file.ends_with(".py").then(|| (file, name.into()))
}

/// Jest's `Tests:  1 failed, 1 passed, 2 total` and Vitest's `Tests  1 failed | 1 passed (2)`.
fn javascript_summary(line: &str) -> Option<TestCounts> {
    let jest = line.strip_prefix("Tests: ").filter(|rest| rest.ends_with(" total"));
    let vitest = || line.strip_prefix("      Tests  ").filter(|rest| rest.ends_with(')'));
    jest.or_else(vitest).map(counts_in)
}

/// `Tests run: 4, Failures: 1, Errors: 0, Skipped: 1`. With a time, it is one class's.
fn maven_summary(line: &str) -> Option<TestCounts> {
    let (_, numbers) = line.split_once("Tests run: ").filter(|_| !line.contains("Time elapsed"))?;
    let mut numbers = numbers.split([' ', ',']).filter_map(|word| word.parse::<u32>().ok());
    let (total, failures, errors) = (numbers.next()?, numbers.next()?, numbers.next()?);
    Some(out_of(total, failures.saturating_add(errors), numbers.next()?))
}

/// `Ran 3 tests in 0.001s`, and a later line such as `OK` or `FAILED (failures=1, skipped=1)`.
fn unittest_summary(line: &str, total: &mut Option<u32>) -> Option<TestCounts> {
    if let Some((count, _)) = line.strip_prefix("Ran ").and_then(|rest| rest.split_once(" test")) {
        *total = count.parse().ok();
    }
    let (verdict, details) = line.split_once(" (").unwrap_or((line, ""));
    if !matches!(verdict, "OK" | "FAILED" | "NO TESTS RAN") {
        return None;
    }
    let sum = |names: &[&str]| {
        let pairs = details.trim_end_matches(')').split(", ").filter_map(|it| it.split_once('='));
        let wanted = pairs.filter(|(name, _)| names.contains(name));
        wanted.filter_map(|(_, count)| count.parse().ok()).fold(0, u32::saturating_add)
    };
    let failed = sum(&["failures", "errors", "unexpected successes"]);
    Some(out_of(total.take()?, failed, sum(&["skipped", "expected failures"])))
}

/// `FAIL: test_b (test_a.SumTest.test_b)`
fn unittest_failure(line: &str) -> Option<(&str, String)> {
    let rest = line.strip_prefix("FAIL: ").or_else(|| line.strip_prefix("ERROR: "))?;
    let (name, place) = rest.split_once(" (").filter(|(name, _)| !name.contains(' '))?;
    let (class, case) = place.split_once(')')?;
    let class = class.strip_suffix(name).map_or(class, |class| class.trim_end_matches('.'));
    Some((class, format!("{name}{case}")))
}

fn out_of(total: u32, failed: u32, skipped: u32) -> TestCounts {
    TestCounts { passed: total.saturating_sub(failed).saturating_sub(skipped), failed, skipped }
}
