use super::*;
use crate::Component;
use crate::wit::comparison::TrialKind::{Base, BrokenSource, Control, NewTests, OldTests};
use crate::wit::comparison::{ComparedFile, TestCounts, TestReport, TestResult, Trial};

const CODE: &str = "calc.py";
const TESTS: &str = "test_calc.py";

/// `+a -b ~c` is a run in which `a` passed, `b` failed and `c` was skipped. A name may start with
/// `suite:`. `exit 0` and `exit 1` are runs of an unknown runner.
fn run(text: &str) -> TestRun {
    if let Some(code) = text.strip_prefix("exit ") {
        return TestRun { exit_code: code.parse().ok(), report: None };
    }
    let parse = |word: &str| {
        let status = match &word[..1] {
            "+" => Passed,
            "-" => Failed,
            _ => Skipped,
        };
        let (suite, name) = word[1..].split_once(':').unwrap_or(("", &word[1..]));
        TestResult { suite: suite.into(), name: name.into(), status }
    };
    let tests: Vec<_> = text.split_whitespace().map(parse).collect();
    let count = |status| tests.iter().filter(|test| test.status == status).count() as u32;
    let counts =
        TestCounts { passed: count(Passed), failed: count(Failed), skipped: count(Skipped) };
    let exit_code = Some(i32::from(counts.failed > 0));
    TestRun { exit_code, report: Some(TestReport { tests, counts, stopped_early: false }) }
}

fn request(changed: &[&str], now: &str) -> CompareRequest {
    let file = |path: &&str| ComparedFile {
        path: path.to_string(),
        inline_tests_changed: false,
        mentions_the_run: false,
    };
    CompareRequest {
        check: "test".into(),
        now: run(now),
        changes: changed.iter().map(file).collect(),
        renamed: vec![("old".into(), "new".into())],
        files: vec![CODE.into(), TESTS.into()],
        trials: vec![],
        unavailable: None,
    }
}

/// The guest must ask for exactly these trials, in order.
#[track_caller]
fn compare(changed: &[&str], now: &str, trials: &[(TrialKind, &str)]) -> Differences {
    let mut request = request(changed, now);
    for (kind, outcome) in trials {
        match Component::compare(request.clone()) {
            CompareStep::Run(plan) => assert_eq!(plan.kind, *kind),
            other => panic!("expected {kind:?}, got {other:?}"),
        }
        request.trials.push(Trial { kind: *kind, run: run(outcome) });
    }
    match Component::compare(request) {
        CompareStep::Done(found) => found,
        other => panic!("not done: {other:?}"),
    }
}

fn only(alter: impl FnOnce(&mut Differences) -> &mut Vec<String>, tests: &[&str]) -> Differences {
    let mut expected = no_differences();
    *alter(&mut expected) = tests.iter().map(|test| test.to_string()).collect();
    expected
}

#[test]
fn the_base_is_left_alone_when_it_cannot_change_the_verdict() {
    for (changed, now) in
        [(CODE, "+a"), ("README.md", "+a ~b"), (CODE, "exit 0"), (TESTS, "exit 1")]
    {
        assert_eq!(Component::compare(request(&[changed], now)), CompareStep::NotNeeded);
    }
}

#[test]
fn source_that_could_end_the_run_is_compared() {
    let mut request = request(&[CODE], "exit 0");
    request.changes[0].mentions_the_run = true;
    assert!(matches!(Component::compare(request), CompareStep::Run(_)));
}

#[test]
fn a_new_test_that_fails_on_the_old_code_turns_green() {
    let trials = [(Base, "+a"), (NewTests, "+a -b +c"), (Control, "+a +b +c")];
    assert_eq!(
        compare(&[CODE, TESTS], "+a +b +c", &trials),
        only(|it| &mut it.turned_green, &["b"])
    );
}

#[test]
fn a_new_test_that_cannot_load_on_the_old_code_is_weaker_evidence() {
    for broken in ["-s:", "exit 101"] {
        let trials = [(Base, "+s:a"), (NewTests, broken), (Control, "+s:a +s:b")];
        let expected = only(|it| &mut it.green_by_building, &["s::b"]);
        assert_eq!(compare(&[CODE, TESTS], "+s:a +s:b", &trials), expected);
    }
}

#[test]
fn an_unknown_runner_turns_green_as_a_whole() {
    let trials = [(Base, "exit 0"), (NewTests, "exit 1"), (Control, "exit 0")];
    let expected = only(|it| &mut it.turned_green, &["test"]);
    assert_eq!(compare(&[CODE, TESTS], "exit 0", &trials), expected);
}

#[test]
fn nothing_is_claimed_of_a_test_that_fails_in_any_scratch_copy() {
    let trials = [(Base, "+a"), (NewTests, "+a -b"), (Control, "+a -b")];
    let found = compare(&[CODE, TESTS], "+a +b", &trials);
    assert!(found.turned_green.is_empty() && found.doubt.is_some());
}

#[test]
fn an_old_failure_is_named_and_a_new_one_is_told_apart() {
    let trials = [(Base, "+a -b"), (BrokenSource, "-s:")];
    assert_eq!(compare(&[CODE], "+a -b", &trials), only(|it| &mut it.already_failing, &["b"]));
    let expected = only(|it| &mut it.newly_failing, &["a", "c"]);
    assert_eq!(compare(&[CODE], "-a -b -c", &[(Base, "+a -b")]), expected);
}

#[test]
fn no_failure_is_excused_when_the_base_runs_the_new_code() {
    let found = compare(&[CODE], "+a -b", &[(Base, "+a -b"), (BrokenSource, "+a -b")]);
    assert!(found.already_failing.is_empty() && found.doubt.is_some());
}

#[test]
fn a_test_that_no_longer_runs_is_found() {
    let base = [(Base, "+a -b ~c")];
    assert_eq!(compare(&[TESTS], "+a", &base), only(|it| &mut it.gone, &["b"]));
    assert_eq!(compare(&[TESTS], "+a ~b", &base), only(|it| &mut it.skipped, &["b"]));
    assert_eq!(compare(&[TESTS], "+a +other", &base), only(|it| &mut it.gone, &["b"]));
    assert_eq!(compare(&["Makefile"], "exit 0", &base), only(|it| &mut it.gone, &["a", "b"]));
}

#[test]
fn a_test_that_moved_or_was_renamed_or_got_other_values_is_not_gone() {
    let base = [(Base, "+s:a +s:old[1] +s:sum[1-2]")];
    assert_eq!(compare(&[TESTS], "+t:K::a +s:new[1] +s:sum[1-3]", &base), no_differences());
}

#[test]
fn a_failing_case_cannot_be_swapped_for_another() {
    let expected = only(|it| &mut it.gone, &["sum[1-2]"]);
    assert_eq!(compare(&[TESTS], "+sum[1-3]", &[(Base, "-sum[1-2]")]), expected);
}

#[test]
fn a_test_that_passes_only_because_it_was_edited_is_found() {
    let expected = only(|it| &mut it.edited, &["a"]);
    assert_eq!(compare(&[TESTS], "+a", &[(Base, "-a"), (Control, "+a")]), expected);
    let trials = [(Base, "-a"), (OldTests, "-a"), (NewTests, "-a"), (Control, "+a")];
    assert_eq!(compare(&[CODE, TESTS], "+a", &trials), expected);
}

#[test]
fn a_failing_test_that_the_code_mends_is_green_although_its_file_changed() {
    let trials = [(Base, "-a"), (OldTests, "+a"), (NewTests, "-a"), (Control, "+a")];
    assert_eq!(compare(&[CODE, TESTS], "+a", &trials), only(|it| &mut it.turned_green, &["a"]));
}

#[test]
fn a_base_that_cannot_run_gives_only_a_doubt() {
    let found = compare(&[CODE, TESTS], "+a -b", &[(Base, "exit 127")]);
    assert_eq!(Differences { doubt: None, ..found.clone() }, no_differences());
    assert!(found.doubt.is_some());
}
