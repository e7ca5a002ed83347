//! The functions of the `proof` interface.

use crate::wit::proof::{LogRequest, ProofState, StandingRequest, Verdict, VerdictRequest};

super::calls! {
    "proof" {
        "judge": VerdictRequest => Verdict,
        "standing": StandingRequest => Vec<ProofState>,
        "clean-log": LogRequest => String,
    }
}
