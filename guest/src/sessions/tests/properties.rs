//! What holds of every bundle, whatever its events.

use proptest::collection::vec;
use proptest::prelude::{Just, any};
use proptest::sample::select;
use proptest::strategy::Strategy as Generator;
use proptest::{option, prop_assert_eq, prop_oneof, proptest};

use super::*;

proptest! {
    #![proptest_config(crate::seeded(100))]

    #[test]
    fn the_equations_hold_for_any_event_stream(streams in vec(vec(any_event(), 0..30), 0..90)) {
        let is_request = |event: &&Event| matches!(event.action, Action::Request(_));
        let asked = streams.iter().flatten().filter(is_request).count();
        let bundle = Component::assemble(parts(streams));
        let request = VerifyRequest { bundle: bundle.clone(), recomputed: None };
        prop_assert_eq!(Component::verify(request).failures, []);

        let facts = bundle.facts.unwrap();
        prop_assert_eq!(facts.work.requests as usize, asked);
        let it = facts.admission.unwrap();
        let dropped = it.no_request + it.self_analysis + it.low_signal;
        prop_assert_eq!(it.task_episodes, it.candidate_episodes + dropped);
        prop_assert_eq!(it.candidate_episodes, it.distinct_requests + it.duplicate_requests);
        prop_assert_eq!(it.distinct_requests, it.emitted_candidates + it.candidate_budget);

        let it = bundle.lead.unwrap().admission.unwrap();
        let discarded = it.zero_signal_discarded_episodes;
        prop_assert_eq!(it.projected_episodes, it.admitted_episodes + discarded);
        prop_assert_eq!(it.admitted_episodes, it.retained_task_episodes);
    }
}

fn any_event() -> impl Generator<Value = Event> {
    let time = prop_oneof![
        97 => 0..300 * MINUTE,
        2 => select(&[i64::MIN, i64::MAX][..]),
        1 => any::<i64>(),
    ];
    let action = prop_oneof![
        3 => any_request(),
        4 => any_call(),
        1 => any_response(),
        1 => select(&[Step::CodeEdit, Step::ProseEdit, Step::UnclassifiedCommand][..]).prop_map(Action::Step),
        2 => select(&[Action::Completion, Action::Interruption, Action::Compaction][..]),
    ];
    (time, action).prop_map(|(at, action)| Event { at, action })
}

fn any_request() -> impl Generator<Value = Action> {
    let intent = select(&[Intent::Work, Intent::Work, Intent::Lifecycle, Intent::SelfAnalysis][..]);
    (0..12u64, intent, any::<bool>())
        .prop_map(|(key, intent, mid_turn)| Action::Request(Request { key, intent, mid_turn }))
}

fn any_call() -> impl Generator<Value = Action> {
    let outcome =
        select(&[Outcome::Passed, Outcome::Failed, Outcome::Denied, Outcome::Unknown][..]);
    let kind = select(&[CheckKind::Lint, CheckKind::Build, CheckKind::Types, CheckKind::Test][..]);
    let check = (kind, outcome.clone(), option::of(0..3u32))
        .prop_map(|(kind, outcome, part)| Check { kind, outcome, part });
    let cause = select(&[Cause::TextNotFound, Cause::RefusedByRule, Cause::RefusedByPerson][..]);
    let lookup = select(&[Lookup::Search, Lookup::Read, Lookup::RepeatedRead][..]);
    let tool = select(&[Tool::Read, Tool::Edit, Tool::Shell][..]);
    let millis = prop_oneof![Just(0), 0..100_000u32, any::<u32>()];
    (tool, outcome, any::<bool>(), option::of(check), millis, option::of(cause), option::of(lookup))
        .prop_map(|(tool, outcome, writes, check, millis, cause, lookup)| {
            Action::Call(Call { tool, outcome, writes, check, millis, cause, lookup })
        })
}

fn any_response() -> impl Generator<Value = Action> {
    (0..3u8, any::<u32>(), any::<u32>()).prop_map(|(major, input, output)| {
        let model = Model { family: ModelFamily::Gpt, major, minor: 0 };
        Action::Response(Response { model, input, output, cache_read: u32::MAX, cache_write: 0 })
    })
}
