//! Whether the checks prove a task done, and whether that proof still holds.

use crate::wit::proof::{
    Guest, LandingRequest, LitterRequest, LogRequest, Outcome, ProofState, ReceivedRequest,
    Reception, RecordedProof, SettleRequest, Settlement, StandingRequest, Verdict, VerdictRequest,
};

mod disturbance;
mod findings;
mod landing;
mod litter;
mod log;
mod received;
pub mod role;
mod runner_options;
#[cfg(test)]
mod tests;
mod verdict;

impl Guest for crate::Component {
    fn find_litter(request: LitterRequest) -> Vec<u32> {
        litter::find(&request.paths)
    }

    fn settle(request: SettleRequest) -> Settlement {
        disturbance::settle(&request)
    }

    fn judge(request: VerdictRequest) -> Verdict {
        verdict::judge(&request)
    }

    fn receive(request: ReceivedRequest) -> Reception {
        received::receive(request)
    }

    fn standing(request: StandingRequest) -> Vec<ProofState> {
        request.proofs.iter().map(|proof| proof.as_ref().map_or(ProofState::None, state)).collect()
    }

    fn find_landed(request: LandingRequest) -> Vec<bool> {
        request.changes.iter().map(|files| landing::has_landed(files)).collect()
    }

    fn clean_log(request: LogRequest) -> String {
        log::clean(&request)
    }
}

/// Damage comes first: nothing that a damaged packet says can be believed.
fn state(proof: &RecordedProof) -> ProofState {
    let Some(claim) = &proof.claim else { return ProofState::Damaged };
    if proof.intact.contains(&false) {
        ProofState::Damaged
    } else if claim.outcome == Outcome::IncompleteValidation {
        ProofState::Failed
    } else if claim.checked_tree == claim.current_tree {
        ProofState::Current
    } else if claim.is_being_edited == Some(true) {
        ProofState::Stale
    } else if claim.has_landed == Some(true) {
        ProofState::Landed
    } else if claim.is_kept == Some(false) {
        ProofState::Discarded
    } else {
        ProofState::Stale
    }
}
