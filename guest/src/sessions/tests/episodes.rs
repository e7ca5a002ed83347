use Outcome::{Denied, Failed, Passed, Unknown};

use super::*;

fn cut(events: Vec<Event>) -> SessionEpisodes {
    parts(vec![events]).sessions.remove(0)
}

/// The work of a stream that must be one Episode.
#[track_caller]
fn work(actions: &[Action]) -> Work {
    let episodes = cut(events(actions)).episodes;
    assert_eq!(episodes.len(), 1);
    episodes[0].work
}

#[test]
fn a_request_after_progress_opens_an_episode() {
    for progress in [edit(), test(Unknown), Action::Completion] {
        assert_eq!(cut(events(&[ask(1), progress, ask(2)])).episodes.len(), 2);
    }
}

#[test]
fn a_request_before_progress_or_in_mid_turn_is_a_follow_up() {
    assert_eq!(work(&[ask(1), read(), ask(2), edit()]).requests, 2);
    let steer = Action::Request(Request { key: 2, intent: Intent::Work, mid_turn: true });
    assert_eq!(work(&[ask(1), edit(), steer, test(Passed)]).changes.passed, 1);
}

#[test]
fn over_half_an_hour_of_silence_ends_an_episode_but_a_long_call_does_not() {
    let episodes = |first, at| {
        cut(vec![Event { at: 0, action: first }, Event { at, action: read() }]).episodes.len()
    };
    assert_eq!(episodes(ask(1), 30 * MINUTE), 1);
    assert_eq!(episodes(ask(1), 30 * MINUTE + 1), 2);
    let slow = Call { millis: 40 * MINUTE as u32, ..call(Tool::Shell, Passed) };
    assert_eq!(episodes(Action::Call(slow), 41 * MINUTE), 1);
}

#[test]
fn a_change_ends_by_the_checks_after_its_last_edit() {
    let one = Changes { episodes: 1, ..Changes::ZERO };
    let lint = check(CheckKind::Lint, Passed);
    let cases: [(&[Action], Changes); 7] = [
        (&[edit(), test(Failed), test(Passed)], Changes { passed: 1, ..one }),
        (&[edit(), test(Passed), test(Failed)], Changes { failed: 1, ..one }),
        (&[edit(), test(Failed), lint], Changes { failed: 1, ..one }),
        (&[edit(), test(Failed), test(Unknown)], Changes { failed: 1, ..one }),
        (&[edit(), test(Unknown)], Changes { unknown: 1, ..one }),
        (&[edit(), test(Passed), edit()], Changes { unchecked: 1, ..one }),
        (&[edit(), test(Denied)], Changes { unchecked: 1, ..one }),
    ];
    for (actions, ending) in cases {
        assert_eq!(work(actions).changes, ending, "{actions:?}");
    }
}

#[test]
fn a_failed_or_denied_edit_changes_nothing() {
    let work = work(&[Failed, Denied].map(|outcome| Action::Call(call(Tool::Edit, outcome))));
    assert_eq!((work.edits, work.changes), (0, Changes::ZERO));
    assert_eq!((work.friction.failed_calls, work.friction.denials), (1, 1));
}

#[test]
fn a_repair_needs_a_failure_then_an_edit_then_a_pass_of_the_same_kind() {
    let loops = |actions: &[Action]| work(actions).repair_loops;
    assert_eq!(loops(&[test(Failed), edit(), test(Failed), edit(), test(Passed), test(Passed)]), 1);
    assert_eq!(loops(&[edit(), test(Failed), test(Passed)]), 0);
    assert_eq!(loops(&[test(Failed), edit(), check(CheckKind::Lint, Passed)]), 0);
}

#[test]
fn events_are_taken_in_time_order() {
    let mut stream = events(&[ask(1), edit(), test(Passed)]);
    stream.reverse();
    assert_eq!(cut(stream).episodes[0].work.changes.passed, 1);
}

#[test]
fn tokens_are_filed_under_their_utc_day() {
    let model = Model { family: ModelFamily::Gpt, major: 5, minor: 0 };
    let action =
        Action::Response(Response { model, input: 1, output: 2, cache_read: 3, cache_write: 4 });
    let seconds = [-1, 951_782_400, 951_868_799, 951_868_800, 1_798_761_599, 4_107_542_400];
    let rows = cut(seconds.map(|second| Event { at: second * 1000, action }).to_vec()).tokens;
    let days: Vec<_> = rows.iter().map(|row| (row.day.as_str(), row.tokens.output)).collect();
    let expected = [
        ("1969-12-31", 2),
        ("2000-02-29", 4),
        ("2000-03-01", 2),
        ("2026-12-31", 2),
        ("2100-03-01", 2),
    ];
    assert_eq!(days, expected);
}

#[test]
fn an_overnight_wait_for_one_call_counts_as_half_an_hour() {
    let waiting = Call { millis: 600 * MINUTE as u32, ..call(Tool::Shell, Passed) };
    assert_eq!(work(&[ask(1), Action::Call(waiting)]).active_seconds, 31 * 60);
}

#[test]
fn prose_needs_no_check_and_outdates_none() {
    let prose = Action::Step(Step::ProseEdit);
    let only_prose = work(&[prose]);
    assert_eq!((only_prose.edits, only_prose.changes), (1, Changes::ZERO));
    assert_eq!(only_prose.breakdown.unwrap().prose_episodes, 1);
    assert_eq!(work(&[edit(), test(Passed), prose]).changes.passed, 1);
}

#[test]
fn a_change_followed_by_an_unclassified_command_is_not_called_unchecked() {
    let command = Action::Step(Step::UnclassifiedCommand);
    let after = work(&[command, edit(), command, command]);
    assert_eq!(after.changes, Changes { episodes: 1, unknown: 1, ..Changes::ZERO });
    assert_eq!(after.breakdown.unwrap().commands_after_unclassified_changes, 2);
    assert_eq!(work(&[command, edit()]).changes.unchecked, 1);
    assert_eq!(work(&[edit(), command, test(Passed)]).changes.passed, 1);
}

#[test]
fn a_pass_in_one_package_does_not_clear_a_failure_in_another() {
    let test_in =
        |part, outcome| Action::Step(Step::Check(Check { kind: CheckKind::Test, outcome, part }));
    let ends_failed = |failed_in, passed_in| {
        work(&[edit(), test_in(failed_in, Failed), test_in(passed_in, Passed)]).changes.failed == 1
    };
    assert!(ends_failed(Some(1), Some(2)));
    assert!(!ends_failed(Some(1), Some(1)));
    assert!(!ends_failed(Some(1), None));
    assert!(!ends_failed(None, Some(1)));
}

#[test]
fn a_cancelled_call_is_no_failure_edit_or_check() {
    let cancelled = Action::Call(call(Tool::Edit, Outcome::Cancelled));
    let work = work(&[cancelled, test(Outcome::Cancelled)]);
    assert_eq!((work.edits, work.checks, work.friction), (0, Checks::ZERO, Friction::ZERO));
}

#[test]
fn a_change_that_pcl_checks_after_the_agent_stops_is_not_called_unchecked() {
    assert_eq!(work(&[Action::SupervisedStart, edit()]).changes.unknown, 1);
    assert_eq!(work(&[Action::SupervisedStart, edit(), test(Passed)]).changes.passed, 1);
}
