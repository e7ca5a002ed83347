//! Builds populations and event streams in a few words each.

use super::totals::Total;
use crate::Component;
use crate::wit::sessions::*;

mod episodes;
mod lanes;
mod population;
mod properties;
mod reconcile;
mod review;

const MINUTE: i64 = 60_000;

fn scope(excluded: &[&str]) -> Scope {
    Scope {
        fingerprint: "5c09e".into(),
        providers: vec![Provider::Claude, Provider::Codex, Provider::Qoder],
        since: "1970-01-01T00:00:00Z".into(),
        until: "1970-01-31T00:00:00Z".into(),
        depth: Depth::Normal,
        excluded: excluded.iter().map(|thread| thread.to_string()).collect(),
    }
}

fn source(thread: &str, last_activity: i64) -> Source {
    Source {
        provider: Provider::Claude,
        thread: thread.into(),
        parent: None,
        home_store: false,
        last_activity: Some(last_activity),
    }
}

fn ask(key: u64) -> Action {
    ask_for(key, Intent::Work)
}

fn ask_for(key: u64, intent: Intent) -> Action {
    Action::Request(Request { key, intent, mid_turn: false })
}

fn call(tool: Tool, outcome: Outcome) -> Call {
    Call {
        tool,
        outcome,
        writes: tool == Tool::Edit,
        check: None,
        millis: 0,
        cause: None,
        lookup: None,
    }
}

fn read() -> Action {
    Action::Call(call(Tool::Read, Outcome::Passed))
}

fn edit() -> Action {
    Action::Call(call(Tool::Edit, Outcome::Passed))
}

fn check(kind: CheckKind, outcome: Outcome) -> Action {
    Action::Call(Call {
        check: Some(Check { kind, outcome, part: None }),
        ..call(Tool::Shell, outcome)
    })
}

fn test(outcome: Outcome) -> Action {
    check(CheckKind::Test, outcome)
}

/// The actions, a minute apart.
fn events(actions: &[Action]) -> Vec<Event> {
    (0..).zip(actions).map(|(minute, &action)| Event { at: minute * MINUTE, action }).collect()
}

/// Freezes and cuts one session for each stream, oldest first.
fn parts(streams: Vec<Vec<Event>>) -> AssembleRequest {
    let sources = (0..streams.len()).map(|rank| source(&rank.to_string(), rank as i64)).collect();
    let population = Component::freeze(FreezeRequest { scope: scope(&[]), sources, now: None });
    let sessions = (population.members.iter().zip(streams))
        .map(|(member, events)| SessionEvents { session: member.session.clone(), events })
        .collect();
    AssembleRequest {
        scope: scope(&[]),
        lanes: Lanes::FactsAndLead,
        sessions: Component::cut(CutRequest { sessions }),
        population,
        earlier: None,
        reading: Reading {
            files_found: 0,
            files_read: 0,
            unreadable_files: 0,
            unplaced_files: 0,
            malformed_lines: 0,
            overlong_lines: 0,
            unknown_records: 0,
            lone_surrogates: 0,
            copied_events: 0,
        },
    }
}

fn bundle(sessions: &[&[Action]]) -> Bundle {
    Component::assemble(parts(sessions.iter().map(|actions| events(actions)).collect()))
}
