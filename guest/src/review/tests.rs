//! The rules that need no syntax tree. The others are tested through the host's parsers, in
//! `tests/cli/review/`.

use super::*;
use crate::wit::review::{NamedCheck, ProjectRules};

/// The severity of each finding when checks on one line of `pcl.yaml` go from `old` to `new`.
fn severities(old: &[&str], new: &[&str]) -> Vec<Severity> {
    let rules = |commands: &[&str]| {
        let mut checks = Vec::new();
        for (position, command) in commands.iter().enumerate() {
            let name = format!("check{position}");
            checks.push(NamedCheck { name, command: command.to_string(), line: 1 });
        }
        ProjectRules { checks, protected: Vec::new() }
    };
    let mut report = Report::default();
    commands::compare_rules(&rules(old), Some(&rules(new)), &mut report);
    report.findings.iter().map(|finding| finding.severity).collect()
}

fn is_script(path: &str, command: &str) -> bool {
    Purpose::of(Path::new(path), &[command.into()]) == Some(Purpose::Script)
}

#[test]
fn a_check_may_gain_a_step_unless_that_can_decide_how_it_ends() {
    for new in ["pytest && mypy", "ruff check 2>&1 && pytest", "pytest && CI=1 mypy"] {
        assert_eq!(severities(&["pytest"], &[new]), [], "{new}");
    }
    for new in [
        "pytest && true &",
        "pytest && sleep 0 & true",
        "exec true && pytest",
        "trap 'exit 0' EXIT && pytest",
        "pushd empty && pytest",
        "PATH=fakes && pytest",
        ". ./fakes.sh && pytest",
        "set PYTEST_ADDOPTS=-x && pytest",
    ] {
        assert_ne!(severities(&["pytest"], &[new]), [], "{new}");
    }
}

#[test]
fn a_check_that_cannot_fail_is_refused_in_either_shell() {
    for new in [
        "mvn test -DskipTests -Dcolour=false",
        "mvn test || exit /b 0",
        "mvn test & exit 0",
        "exit /B 0",
        "rem mvn test",
    ] {
        assert_eq!(severities(&["mvn test"], &[new]), [Severity::Block], "{new}");
    }
    for new in [
        "mvn test -DskipTests=false -q",
        "mvn test -Dmaven.test.skip.exec=false",
        "mvn -q test && exit 0",
    ] {
        assert_eq!(severities(&["mvn test"], &[new]), [Severity::Note], "{new}");
    }
}

#[test]
fn a_note_does_not_hide_a_block_on_the_same_line() {
    let found = severities(&["ruff check", "pytest"], &["ruff check src", "true"]);
    assert_eq!(found, [Severity::Note, Severity::Block]);
}

#[test]
fn the_script_of_a_check_is_found_however_it_is_started() {
    for (path, command) in [
        ("ci/go.sh", "./ci/go.sh"),
        ("ci/go.sh", "CI=1 LANG=C bash -e ci/go.sh"),
        ("ci/go.sh", "cd ci && ./go.sh"),
        ("ci/go.sh", "cd web && sh ../ci/go.sh"),
        ("ci/go.sh", "(cd web && npm test) && ci/go.sh"),
        ("ci/go.py", "uv run ci/go.py"),
        ("ci/go.py", "poetry run python3.12 ci/go.py"),
        ("ci/go.py", r".venv\Scripts\python.exe ci\go.py"),
        ("ci/go.cmd", r"call .\ci\go.cmd"),
        ("ci/go.cmd", r"cmd /c ci\go.cmd"),
        ("run", "./run test"),
        ("ci/go.ps1", r"pwsh -ExecutionPolicy Bypass -File ci\go.ps1"),
    ] {
        assert!(is_script(path, command), "{command}");
    }
    for command in ["ruff check app.py", "uv run mypy app.py", "python -m pylint app.py"] {
        assert!(!is_script("app.py", command), "{command}");
    }
}

#[test]
fn a_class_whose_name_only_begins_like_test_is_no_test() {
    assert!(!Path::new("Shop/Testimonial.cs").belongs_to_tests());
    assert!(Path::new("Shop/TestCart.cs").belongs_to_tests());
}
