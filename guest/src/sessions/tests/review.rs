use Outcome::{Denied, Failed, Passed};

use super::*;

fn unsuccessful(tool: Tool, outcome: Outcome, cause: Cause, minutes: u32) -> Action {
    Action::Call(Call {
        cause: Some(cause),
        millis: minutes * MINUTE as u32,
        ..call(tool, outcome)
    })
}

fn lookup(lookup: Lookup) -> Action {
    Action::Call(Call { lookup: Some(lookup), ..call(Tool::Read, Passed) })
}

fn findings(sessions: &[&[Action]]) -> Vec<CostlyPattern> {
    bundle(sessions).review.unwrap().findings
}

fn topics(sessions: &[&[Action]]) -> Vec<Topic> {
    findings(sessions).iter().map(|finding| finding.topic).collect()
}

#[test]
fn the_five_costliest_topics_are_shown_in_order() {
    let causes = [
        Cause::EditBeforeRead,
        Cause::TextNotFound,
        Cause::MissingFile,
        Cause::TimedOut,
        Cause::MissingProgram,
        Cause::Other,
    ];
    let mut sessions =
        vec![vec![ask(1), unsuccessful(Tool::Shell, Denied, Cause::RefusedByRule, 0)]];
    for (minutes, cause) in (1..).zip(causes) {
        sessions.push(vec![ask(1), unsuccessful(Tool::Edit, Failed, cause, minutes)]);
    }
    let found = findings(&sessions.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let costs: Vec<_> = found.iter().map(|it| (it.topic, it.seconds / 60)).collect();
    let expected = [
        (Topic::MissingProgram, 6),
        (Topic::TimedOut, 5),
        (Topic::MissingFile, 4),
        (Topic::TextNotFound, 3),
        (Topic::EditBeforeRead, 2),
    ];
    assert_eq!(costs, expected);
}

#[test]
fn a_rule_a_person_and_a_declined_plan_are_three_things() {
    let refused = |tool, cause| topics(&[&[unsuccessful(tool, Denied, cause, 0)]]);
    assert_eq!(refused(Tool::Shell, Cause::RefusedByRule), [Topic::RefusedByRule]);
    assert_eq!(refused(Tool::Shell, Cause::RefusedByPerson), [Topic::RefusedByPerson]);
    assert_eq!(refused(Tool::Plan, Cause::RefusedByPerson), []);
}

#[test]
fn an_unchecked_change_says_whether_it_was_checked_too_early() {
    let found = findings(&[&[edit()], &[edit(), test(Passed), edit()], &[edit(), test(Passed)]]);
    assert_eq!((found[0].share, found[0].because), (Share { count: 2, out_of: 3 }, Some(1)));
}

#[test]
fn only_lookups_before_the_first_edit_of_a_change_count_as_searching() {
    let search = lookup(Lookup::Search);
    let long = [&[ask(1)], &[search; 6][..], &[edit(), search, edit(), test(Passed)]].concat();
    let found = findings(&[&long, &[search; 9]]);
    assert_eq!(found[0].topic, Topic::LookupsBeforeFirstEdit);
    assert_eq!((found[0].share.count, found[0].seconds), (6, 6 * 60));
    assert_eq!(topics(&[&long[2..]]), []);
}

#[test]
fn a_rare_repeated_read_is_not_a_finding() {
    let (first, again) = ([lookup(Lookup::Read); 20], [lookup(Lookup::RepeatedRead)]);
    assert_eq!(topics(&[&first, &again]), []);
    assert_eq!(topics(&[&first[1..], &again]), [Topic::RepeatedReads]);
}

#[test]
fn a_finding_names_its_costliest_episode_and_its_share_in_the_window_before() {
    let mut request = parts(vec![events(&[ask(1), read(), edit()]), events(&[ask(2), edit()])]);
    for (session, name) in request.sessions.iter_mut().zip(["long", "short"]) {
        session.episodes[0].fingerprint = Some(name.into());
    }
    request.earlier = Some(parts(vec![events(&[edit(), test(Passed)])]).sessions);
    let found = Component::assemble(request).review.unwrap().findings;
    assert_eq!(found[0].example.as_deref(), Some("long"));
    assert_eq!(found[0].earlier, Some(Share { count: 0, out_of: 1 }));
}

#[test]
fn a_finding_that_the_totals_do_not_give_fails_verification() {
    let mut bundle = bundle(&[&[edit()]]);
    bundle.review.as_mut().unwrap().findings[0].seconds += 1;
    let failures = Component::verify(VerifyRequest { bundle, recomputed: None }).failures;
    assert_eq!(failures, [Failure::DisplayedCountsMismatch, Failure::ChecksumMismatch]);
}
