//! Session bundles: one frozen population, two lanes over it, and counters that must reconcile.
//!
//! Everything here sees only counts, enums and digests. It does not know the key behind the
//! digests, so a bundle can be verified anywhere.

use crate::wit::sessions::*;

mod calendar;
mod digest;
mod ending;
mod episodes;
mod facts;
mod lead;
mod population;
mod reconcile;
mod review;
mod selection;
#[cfg(test)]
mod tests;
mod totals;

const CONTRACT: &str = "session-bundle/v1";
const BINDING_VERSION: u32 = 1;

impl Guest for crate::Component {
    fn freeze(request: FreezeRequest) -> Population {
        population::freeze(&request)
    }

    fn cut(request: CutRequest) -> Vec<SessionEpisodes> {
        request.sessions.into_iter().map(episodes::cut).collect()
    }

    fn assemble(request: AssembleRequest) -> Bundle {
        let AssembleRequest { scope, lanes, population, sessions, reading, earlier } = request;
        let facts = facts::run(&population, &sessions, scope.depth);
        let (mut lead, mut review) = (None, None);
        if lanes == Lanes::FactsAndLead {
            lead = Some(lead::run(&population, &sessions));
            review = Some(review::run(&facts.work, &sessions, &earlier.unwrap_or_default()));
        }
        let mut bundle = Bundle {
            contract_version: CONTRACT.into(),
            facts: Some(facts),
            lead,
            review,
            population: Some(population.binding),
            scope,
            lanes,
            reading,
            verdict: reconcile::PENDING,
            checksum: String::new(),
        };
        bundle.verdict = reconcile::reconcile(&bundle);
        if bundle.verdict.status != BindingStatus::Bound {
            bundle.lead = None;
            bundle.review = None;
        }
        bundle.checksum = digest::checksum(&bundle);
        bundle
    }

    fn verify(request: VerifyRequest) -> Verdict {
        reconcile::verify(&request.bundle, request.recomputed.as_ref())
    }
}
