//! The `receipts` interface. A receipt is used only after [`trust`] has passed it.
#![allow(clippy::result_large_err, reason = "failures are WIT records, returned once per call")]

use crate::wit::receipts::{
    BoundContext, BoundStatus, CheckRequest, Choice, Fault, FaultCode, Guest, Link, Readiness,
    Refusal, SelectionRequest, StoredReceipt, Summary, SummaryRequest, Target, TargetType,
    VerificationRequest,
};

mod freshness;
mod refresh;
mod selection;
mod summary;
mod trust;

#[cfg(test)]
pub mod samples;
#[cfg(test)]
mod tests;

pub use freshness::{Freshness, freshness};
pub use selection::{Selection, select};
pub use summary::{LISTED_CANDIDATES, for_pack};

impl Guest for crate::Component {
    fn select(request: SelectionRequest) -> Result<Option<Choice>, Refusal> {
        let selection = select(&request.target, &request.stored, request.require_bound)?;
        Ok(selection.intact().map(|chosen| Choice {
            index: chosen.index as u32,
            quotable: chosen.bound_to_other.is_none(),
        }))
    }

    fn check(CheckRequest { selection: request }: CheckRequest) -> Result<Readiness, Refusal> {
        let selection = select(&request.target, &request.stored, request.require_bound)?;
        Ok(readiness(&request.target, selection))
    }

    fn summarize(request: SummaryRequest) -> Result<Summary, Fault> {
        let receipt = trust::verify(&request.stored)?;
        Ok(summary::of_receipt(&request.stored, receipt, None, request.now))
    }

    fn verify(request: VerificationRequest) -> Vec<Fault> {
        request.stored.iter().filter_map(|stored| trust::verify(stored).err()).collect()
    }
}

fn readiness(target: &Target, selection: Selection) -> Readiness {
    let mut context = BoundContext {
        status: BoundStatus::Missing,
        receipt_ref: None,
        fault: None,
        claimed_target_binding: None,
        changed_since_receipt: Vec::new(),
    };
    let mut refresh_command = refresh::first_receipt(target);
    let warning = match selection {
        Selection::Bound(chosen) => {
            context.status = BoundStatus::Present;
            context.receipt_ref = Some(chosen.stored.receipt_ref.clone());
            context.changed_since_receipt = freshness::changes(chosen.stored, chosen.receipt);
            refresh_command = refresh::repeat(chosen.receipt, Some(target));
            freshness::warning(&context.changed_since_receipt)
        }
        Selection::Damaged { fault, is_linked: true, .. } => {
            context.status = match fault.code {
                FaultCode::ReceiptBindingMismatch => BoundStatus::Mismatched,
                _ => BoundStatus::Unavailable,
            };
            context.receipt_ref = Some(fault.receipt_ref);
            context.fault = Some(fault.code);
            context.claimed_target_binding = fault.claimed_target_binding;
            Some(fault.message)
        }
        _ => Some(format!("No receipt is bound to {0}; `pcl handoff {0}` makes one.", target.id)),
    };

    let mut readiness = Readiness {
        target: target.clone(),
        target_bound_code_context: context,
        canonical_context_pack_command: format!(
            "pcl context pack --{} {} --include-code-context --require-bound-receipt --json",
            target.flag(),
            target.id
        ),
        recommended_refresh_command: None,
        warnings: Vec::new(),
    };
    if let Some(warning) = warning {
        readiness.warnings.push(warning);
        readiness.recommended_refresh_command = Some(refresh_command);
    }
    readiness
}

impl Target {
    /// Its kind as flags spell it.
    fn flag(&self) -> &'static str {
        match self.type_ {
            TargetType::Task => "task",
            TargetType::AgentJob => "job",
        }
    }
}

impl Link {
    fn points_to(&self, target_type: TargetType, target_id: &str) -> bool {
        self.target_type == Some(target_type) && self.target_id == target_id
    }
}

impl StoredReceipt {
    /// A loose file has none.
    fn links(&self) -> &[Link] {
        self.links.as_deref().unwrap_or_default()
    }
}
