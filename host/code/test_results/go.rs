//! `go test`, as the events of `-json` or as text.

use std::collections::{BTreeMap, BTreeSet};

use pcl_component::wit::comparison::{TestReport, TestResult, TestStatus};
use serde::Deserialize;

use super::{Room, lines, report_of};

/// One line of `go test -json`, as `go doc cmd/test2json` describes it.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    #[serde(default)]
    test: String,
    #[serde(default)]
    output: String,
}

impl Event {
    fn parse(line: &str) -> Option<Self> {
        line.starts_with('{').then(|| serde_json::from_str(line).ok())?
    }

    fn status(&self) -> Option<TestStatus> {
        match self.action.as_str() {
            "pass" => Some(TestStatus::Passed),
            "fail" => Some(TestStatus::Failed),
            "skip" => Some(TestStatus::Skipped),
            _ => None,
        }
    }
}

pub fn read_events(output: &str) -> Option<TestReport> {
    let mut room = Room::default();
    let mut tests = Vec::new();
    let mut packages_with_failure = BTreeSet::new();
    let mut any_package_ended = false;
    for event in lines(output).filter_map(Event::parse) {
        let Some(status) = event.status() else { continue };
        let is_first_failure =
            status == TestStatus::Failed && packages_with_failure.insert(event.package.clone());
        any_package_ended |= event.test.is_empty();
        // A package that fails with no failed test did not build, or crashed.
        if !event.test.is_empty() || is_first_failure {
            tests.push(room.result(&event.package, &event.test, status)?);
        }
    }
    any_package_ended.then(|| TestReport { stopped_early: has_panic(output), ..report_of(tests) })
}

/// The events as `go test` would have printed them: without the output of tests that passed.
pub fn events_as_text(output: &str) -> String {
    let mut text = String::new();
    let mut held_back = BTreeMap::<(String, String), String>::new();
    for line in output.split_inclusive('\n') {
        let Some(event) = Event::parse(line) else {
            text += line;
            continue;
        };
        let status = event.status();
        if event.test.is_empty() {
            text += &event.output;
        } else if status.is_none() {
            *held_back.entry((event.package, event.test)).or_default() += &event.output;
        } else {
            let printed = held_back.remove(&(event.package, event.test)).unwrap_or_default();
            if status == Some(TestStatus::Failed) {
                text += &printed;
            }
        }
    }
    // These tests never ended.
    text.extend(held_back.into_values());
    text
}

/// Without `-v`, only failures are named, and a package that passed counts as one test.
pub fn read_text(output: &str) -> Option<TestReport> {
    let mut room = Room::default();
    let mut tests: Vec<TestResult> = Vec::new();
    let mut package_start = 0;
    let mut any_package_ended = false;
    let mut unnamed_passes = 0;
    for line in lines(output) {
        if let Some((name, status)) = test_in(line) {
            tests.push(room.result("", name, status)?);
            continue;
        }
        let mut fields = line.split('\t');
        let (Some(label @ ("ok  " | "FAIL" | "?   ")), Some(package)) =
            (fields.next(), fields.next())
        else {
            continue;
        };
        let package = package.split(' ').next().unwrap_or_default();
        let own = &mut tests[package_start..];
        for test in own.iter_mut() {
            room.take(package.len())?;
            test.suite = package.into();
        }
        if label == "ok  " && own.is_empty() && !line.ends_with("[no tests to run]") {
            unnamed_passes += 1;
        } else if label == "FAIL" && own.iter().all(|test| test.status != TestStatus::Failed) {
            tests.push(room.result(package, "", TestStatus::Failed)?);
        }
        package_start = tests.len();
        any_package_ended = true;
    }
    let mut report = TestReport { stopped_early: has_panic(output), ..report_of(tests) };
    report.counts.passed += unnamed_passes;
    any_package_ended.then_some(report)
}

fn test_in(line: &str) -> Option<(&str, TestStatus)> {
    let (label, rest) = line.trim_start().strip_prefix("--- ")?.split_once(": ")?;
    let status = match label {
        "PASS" => TestStatus::Passed,
        "FAIL" => TestStatus::Failed,
        "SKIP" => TestStatus::Skipped,
        _ => return None,
    };
    Some((rest.rsplit_once(" (")?.0, status))
}

/// A panic ends all the tests of its package.
fn has_panic(output: &str) -> bool {
    output.contains("\npanic: ") || output.contains("\"Output\":\"panic: ")
}
