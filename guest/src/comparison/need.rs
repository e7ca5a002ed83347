//! Whether a run at the base could change the verdict. It costs at least one more run of the tests.

use crate::proof::role::{Role, role};
use crate::wit::comparison::{CompareRequest, ComparedFile, TestReport, TestStatus};

/// Checks that are not expected to run tests.
const OTHER_CHECKS: [&str; 3] = ["lint", "typecheck", "build"];

pub fn is_needed(request: &CompareRequest) -> bool {
    let passed = request.now.exit_code == Some(0);
    let any_change = |matters: fn(&ComparedFile) -> bool| request.changes.iter().any(matters);
    match &request.now.report {
        _ if request.now.exit_code.is_none() => false,
        // Only a failure that has a name can turn out to be an old one.
        Some(report) if !passed || report.counts.failed > 0 => names_every_failure(report),
        // Any edit can make a test skip itself, as by breaking an optional import.
        Some(report) if named(report, TestStatus::Skipped) > 0 || report.counts.passed == 0 => {
            any_change(|file| role(&file.path) != Role::Prose)
        }
        Some(_) => any_change(can_change_the_list_of_tests),
        None if !passed || OTHER_CHECKS.iter().any(|name| request.check.starts_with(name)) => false,
        None => any_change(can_silence_the_runner),
    }
}

pub fn names_every_failure(report: &TestReport) -> bool {
    report.counts.failed > 0 && named(report, TestStatus::Failed) >= report.counts.failed
}

pub fn names_every_test(report: &TestReport) -> bool {
    named(report, TestStatus::Passed) >= report.counts.passed
        && named(report, TestStatus::Failed) >= report.counts.failed
}

fn named(report: &TestReport, status: TestStatus) -> u32 {
    report.tests.iter().filter(|test| test.status == status).count() as u32
}

fn can_change_the_list_of_tests(file: &ComparedFile) -> bool {
    match role(&file.path) {
        Role::Prose => false,
        // In Rust, any module may hold tests or examples, or leave out a module that does.
        Role::Source => file.path.ends_with(".rs") || file.mentions_the_run,
        Role::Test | Role::Setup | Role::Data => true,
    }
}

fn can_silence_the_runner(file: &ComparedFile) -> bool {
    match role(&file.path) {
        Role::Prose | Role::Data => false,
        Role::Source => file.mentions_the_run,
        Role::Test | Role::Setup => true,
    }
}
