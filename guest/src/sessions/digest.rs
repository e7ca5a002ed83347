//! Digests of values that hold nothing private, so they need no key. Their encoding never changes.

use sha2::{Digest, Sha256};

use crate::wit::sessions::*;

/// The fingerprint of `parts`. The `domain` keeps digests of different things apart.
pub fn digest(domain: &str, parts: &[&dyn Encode]) -> Fingerprint {
    let mut bytes = Vec::new();
    encode_text(domain, &mut bytes);
    for part in parts {
        part.encode(&mut bytes);
    }
    let whole = Sha256::digest(bytes);
    let head = u64::from_be_bytes(std::array::from_fn(|at| whole[at]));
    format!("{head:016x}")
}

/// Covers every field of a bundle but the checksum itself.
pub fn checksum(bundle: &Bundle) -> Fingerprint {
    let Bundle {
        contract_version,
        scope,
        lanes,
        reading,
        population,
        facts,
        lead,
        verdict,
        review,
        checksum: _,
    } = bundle;
    let review = &Added("review", review);
    digest(
        "bundle",
        &[contract_version, scope, lanes, reading, population, facts, lead, verdict, review],
    )
}

/// A field that the first bundles lack, with its name. It is encoded only when it is present, so
/// that their checksums still hold.
pub struct Added<'a, T>(pub &'static str, pub &'a Option<T>);

impl<T: Encode> Encode for Added<'_, T> {
    fn encode(&self, out: &mut Vec<u8>) {
        if let Self(name, Some(value)) = self {
            encode_text(name, out);
            value.encode(out);
        }
    }
}

/// Numbers and enums are eight little-endian bytes; text and lists follow their length. Saved
/// bundles rely on this, so new enum cases go last.
pub trait Encode {
    fn encode(&self, out: &mut Vec<u8>);
}

fn encode_text(text: &str, out: &mut Vec<u8>) {
    text.len().encode(out);
    out.extend(text.as_bytes());
}

impl Encode for String {
    fn encode(&self, out: &mut Vec<u8>) {
        encode_text(self, out);
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.len().encode(out);
        for item in self {
            item.encode(out);
        }
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.is_some().encode(out);
        if let Some(item) = self {
            item.encode(out);
        }
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Encode for $number {
            fn encode(&self, out: &mut Vec<u8>) {
                out.extend((*self as u64).to_le_bytes());
            }
        }
    )*};
}

numbers! {
    bool, u8, u32, u64, usize, Provider, Depth, Lanes, Tool, ModelFamily, EpisodeClass, FindingKind,
    BindingKind, RecencyInference, Strategy, BindingStatus, Comparison, Failure, Topic
}

/// The pattern is exhaustive, so a new field cannot be left out of the checksum. A field after
/// `+` is [`Added`].
macro_rules! encode_records {
    ($($record:ident { $($field:ident)* $(+ $added:ident)? })*) => {$(
        impl Encode for $record {
            fn encode(&self, out: &mut Vec<u8>) {
                let Self { $($field,)* $($added)? } = self;
                $($field.encode(out);)*
                $($crate::sessions::digest::Added(stringify!($added), $added).encode(out);)?
            }
        }
    )*};
}
pub(super) use encode_records;

encode_records! {
    Scope { fingerprint providers since until depth excluded }
    Reading {
        files_found files_read unreadable_files unplaced_files malformed_lines overlong_lines
        unknown_records lone_surrogates copied_events
    }
    FactsLane { population selection admission projection work tools tokens candidates }
    LeadLane { population selection admission projection subset_proof work findings }
    Projection { rules_version idle_gap_seconds }
    SubsetProof { selected others }
    ToolUse { tool calls unsuccessful millis }
    TokenUse { day model tokens }
    Model { family major minor }
    Candidate { day class occurrences work + episode }
    Review { findings earlier }
    CostlyPattern { topic share because seconds earlier example }
    Share { count out_of }
    Finding { kind count out_of }
    PopulationBinding { schema_version kind scope_fingerprint policy_fingerprint omission eligible }
    Omission { exact_identity_available active_sessions home_session_only recency_inference }
    SessionSet { count fingerprint }
    SelectionBinding {
        schema_version kind parent_population_fingerprint strategy selected
        projection_policy_fingerprint
    }
    SessionAdmissionBinding {
        schema_version kind projection_policy_fingerprint task_episodes candidate_episodes
        distinct_requests emitted_candidates no_request self_analysis low_signal duplicate_requests
        candidate_budget
    }
    LeadAdmissionBinding {
        schema_version kind projection_policy_fingerprint projected_episodes admitted_episodes
        zero_signal_discarded_episodes retained_task_episodes
    }
    Verdict { status comparison failures }
}
