//! What a proof from another clone is worth. Anybody who can push can have written it.

use crate::wit::proof::{Concern, ConcernCode, Outcome, ReceivedRequest, Reception};

pub fn receive(request: ReceivedRequest) -> Reception {
    let has_passed = request.outcome != Outcome::IncompleteValidation && !request.has_obstacles;
    let outcome =
        if has_passed { Outcome::CompletedWithRisk } else { Outcome::IncompleteValidation };
    let message = format!(
        "this is the report of another clone, sent as {}; the checks have not run here",
        request.sender
    );
    let mut risks = vec![Concern { code: ConcernCode::ProvedElsewhere, message }];
    risks.extend(request.risks.into_iter().filter(|risk| !is_about_origin(risk.code)));
    Reception { outcome, risks }
}

fn is_about_origin(code: ConcernCode) -> bool {
    matches!(code, ConcernCode::ProvedElsewhere | ConcernCode::JudgedElsewhere)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn received(
        outcome: Outcome,
        has_obstacles: bool,
        codes: &[ConcernCode],
    ) -> (Outcome, Vec<ConcernCode>) {
        let risks =
            codes.iter().map(|&code| Concern { code, message: "Said there".into() }).collect();
        let reception =
            receive(ReceivedRequest { sender: "Ada".into(), outcome, has_obstacles, risks });
        (reception.outcome, reception.risks.iter().map(|risk| risk.code).collect())
    }

    #[test]
    fn another_clones_proof_is_never_verified() {
        use ConcernCode::{Finding, JudgedElsewhere, ProvedElsewhere};
        use Outcome::{CompletedVerified, CompletedWithRisk, IncompleteValidation};
        assert_eq!(
            received(CompletedVerified, false, &[]),
            (CompletedWithRisk, vec![ProvedElsewhere])
        );
        assert_eq!(received(CompletedVerified, true, &[]).0, IncompleteValidation);
        assert_eq!(received(IncompleteValidation, false, &[]).0, IncompleteValidation);
        assert_eq!(
            received(CompletedWithRisk, false, &[JudgedElsewhere, Finding, ProvedElsewhere]).1,
            [ProvedElsewhere, Finding]
        );
    }
}
