//! What running the tests shows about a change, which reading it may not.

use std::collections::{BTreeMap, BTreeSet};

use super::role::is_code;
use crate::comparison::tests_with;
use crate::wit::comparison::TestStatus;
use crate::wit::proof::CheckRun;
use crate::wit::review::{Finding, FindingCode, Severity};
use crate::wording::listed;

pub fn from_running(checks: &[CheckRun]) -> Vec<Finding> {
    let mut findings = Vec::new();
    findings.extend(no_test_ran(checks));
    for found in checks.iter().filter_map(|check| check.differences.as_ref()) {
        let kinds = [
            (FindingCode::TestGone, &found.gone, "ran at the base, and not now"),
            (FindingCode::TestGone, &found.skipped, "ran at the base, and now skipped"),
            (
                FindingCode::TestEditedToPass,
                &found.edited,
                "failed at the base, and passing only because edited",
            ),
        ];
        for (code, tests, what) in kinds {
            for (path, tests) in by_file(tests) {
                let finding = Finding {
                    code,
                    severity: Severity::Note,
                    path: path.into(),
                    line: u32::from(!path.is_empty()),
                    test: tests.first().map(|test| test.to_string()),
                    message: format!("{what}: {}", listed(&tests)),
                };
                // Two checks may run the same tests.
                if !findings.contains(&finding) {
                    findings.push(finding);
                }
            }
        }
    }
    findings
}

/// Renewed proof is worth little if the tests that showed the change to work no longer run.
pub fn lost_evidence(checks: &[CheckRun], turned_green: &[String]) -> Option<Finding> {
    let mut ran: BTreeSet<String> = checks.iter().map(|check| check.name.clone()).collect();
    for report in checks.iter().filter_map(|check| check.report.as_ref()) {
        ran.extend(tests_with(TestStatus::Passed, report));
        ran.extend(tests_with(TestStatus::Failed, report));
    }
    let lost: Vec<&String> = turned_green.iter().filter(|test| !ran.contains(*test)).collect();
    Some(Finding {
        code: FindingCode::TestGone,
        severity: Severity::Note,
        path: String::new(),
        line: 0,
        test: Some(lost.first()?.to_string()),
        message: format!("turned green with this task, and no longer run: {}", listed(&lost)),
    })
}

/// Only of a runner that we know can we tell that it ran nothing. A project may have no tests yet, so
/// this blocks only where the base had some.
fn no_test_ran(checks: &[CheckRun]) -> Option<Finding> {
    let passing = || checks.iter().filter(|check| check.exit_code == Some(0));
    let ran =
        |check: &CheckRun| check.report.as_ref().map(|it| it.counts.passed + it.counts.failed);
    let base_had_tests = |check: &CheckRun| {
        let found = check.differences.as_ref();
        found.is_some_and(|found| !found.gone.is_empty() || !found.skipped.is_empty())
    };
    let is_silent = |check: &CheckRun| check.expects_report == Some(true) && check.report.is_none();
    let silenced = passing().find(|check| ran(check).unwrap_or(0) == 0 && base_had_tests(check));
    let (check, severity) = match silenced {
        Some(check) => (check, Severity::Block),
        None if checks.iter().any(|check| ran(check).unwrap_or(0) > 0) => return None,
        None => {
            (passing().find(|check| is_silent(check) || ran(check) == Some(0))?, Severity::Note)
        }
    };
    Some(Finding {
        code: FindingCode::NoTestRan,
        severity,
        path: String::new(),
        line: 0,
        test: None,
        message: format!("{} ran no test", check.name),
    })
}

/// Tests whose runner names no file come under the empty path.
fn by_file(tests: &[String]) -> BTreeMap<&str, Vec<&str>> {
    let mut files = BTreeMap::<&str, Vec<&str>>::new();
    for test in tests {
        let (path, name) = match test.split_once("::") {
            Some((suite, name)) if is_code(suite) => (suite, name),
            _ => ("", test.as_str()),
        };
        files.entry(path).or_default().push(name);
    }
    files
}
