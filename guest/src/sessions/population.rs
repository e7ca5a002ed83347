//! Groups files into sessions and leaves out those that neither lane may read.

use std::collections::BTreeMap;

use super::digest::digest;
use super::{BINDING_VERSION, selection};
use crate::wit::sessions::*;

/// With nothing better to go on, a session this recent is taken to be the one asking.
const ACTIVE_WITHIN_MILLIS: i64 = 60_000;
/// Far deeper than agents nest. It also ends a cycle of parents.
const DEEPEST_SUB_AGENT: usize = 64;

#[derive(Default)]
struct Session {
    sources: Vec<u32>,
    last_activity: Option<i64>,
}

pub fn freeze(request: &FreezeRequest) -> Population {
    let FreezeRequest { scope, sources, now } = request;
    let mut omission = Omission {
        exact_identity_available: !scope.excluded.is_empty(),
        active_sessions: 0,
        home_session_only: 0,
        recency_inference: match now {
            Some(_) => RecencyInference::EnabledUnfrozenUntil,
            None => RecencyInference::DisabledFrozenUntil,
        },
    };
    let recent_since = match now {
        Some(now) if !omission.exact_identity_available => {
            Some(now.saturating_sub(ACTIVE_WITHIN_MILLIS))
        }
        _ => None,
    };

    // In order of last activity, and then of name.
    let mut eligible = BTreeMap::new();
    for ((provider, root), session) in group(sources, &scope.excluded) {
        let is_recent = recent_since.is_some() && session.last_activity >= recent_since;
        if session.sources.is_empty() {
            omission.home_session_only += 1;
        } else if scope.excluded.contains(root) || is_recent {
            omission.active_sessions += 1;
        } else {
            let name = digest("session", &[&provider, root]);
            eligible.insert((session.last_activity, name), session.sources);
        }
    }
    let members: Vec<_> =
        eligible.into_iter().map(|((_, session), sources)| Member { session, sources }).collect();

    let binding = PopulationBinding {
        schema_version: BINDING_VERSION,
        kind: BindingKind::SessionPopulationBinding,
        scope_fingerprint: scope.fingerprint.clone(),
        policy_fingerprint: policy_fingerprint(scope, &omission),
        omission,
        eligible: selection::set_of(&names(&members)),
    };
    Population { binding, members }
}

pub fn names(members: &[Member]) -> Vec<&Fingerprint> {
    members.iter().map(|member| &member.session).collect()
}

pub fn policy_fingerprint(scope: &Scope, omission: &Omission) -> Fingerprint {
    let Omission { exact_identity_available, recency_inference, .. } = omission;
    digest("omission", &[&scope.providers, exact_identity_available, recency_inference])
}

/// The sessions with activity in the window, by their topmost thread. An excluded thread is the
/// top of its own session, so that it takes its sub-agents with it and nothing else.
fn group<'a>(
    sources: &'a [Source],
    excluded: &[Fingerprint],
) -> BTreeMap<(Provider, &'a Fingerprint), Session> {
    let mut parents = BTreeMap::new();
    for source in sources.iter().filter(|source| !excluded.contains(&source.thread)) {
        if let Some(parent) = &source.parent {
            parents.insert((source.provider, &source.thread), parent);
        }
    }

    let mut sessions = BTreeMap::<_, Session>::new();
    for (position, source) in (0..).zip(sources).filter(|(_, it)| it.last_activity.is_some()) {
        // Short sub-agent ids repeat across sessions, so a file's own parent comes first.
        let mut root = match &source.parent {
            Some(parent) if !excluded.contains(&source.thread) => parent,
            _ => &source.thread,
        };
        for _ in 1..DEEPEST_SUB_AGENT {
            let Some(&parent) = parents.get(&(source.provider, root)) else { break };
            root = parent;
        }

        let session = sessions.entry((source.provider, root)).or_default();
        if !source.home_store {
            session.sources.push(position);
            session.last_activity = session.last_activity.max(source.last_activity);
        }
    }
    sessions
}
