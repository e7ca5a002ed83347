//! Which receipt a target gets, and how it was chosen.

use super::{refresh, trust};
use crate::wit::receipts::{
    BindingStrength, Fault, Link, Receipt, Refusal, Relevance, Scope, StoredReceipt, Target,
};

pub enum Selection<'a> {
    /// The target's own newest receipt.
    Bound(Chosen<'a>),
    /// The newest receipt of all, since the target has none.
    Latest(Chosen<'a>),
    /// Nothing stands in for a damaged receipt: an older one would hide the damage.
    Damaged {
        stored: &'a StoredReceipt,
        fault: Fault,
        is_linked: bool,
    },
    Nothing,
}

pub struct Chosen<'a> {
    pub index: usize,
    pub stored: &'a StoredReceipt,
    pub receipt: &'a Receipt,
    pub bound_to_other: Option<&'a Link>,
}

pub fn select<'a>(
    target: &Target,
    stored: &'a [StoredReceipt],
    require_bound: bool,
) -> Result<Selection<'a>, Refusal> {
    let selection = choose(target, stored);
    if !require_bound || matches!(selection, Selection::Bound(_)) {
        return Ok(selection);
    }
    let fault = match selection {
        Selection::Damaged { fault, is_linked: true, .. } => Some(fault),
        _ => None,
    };
    Err(Refusal { fault, suggested_refresh_commands: vec![refresh::first_receipt(target)] })
}

/// The newest receipt that is linked to the target, or else the newest of all.
fn choose<'a>(target: &Target, all: &'a [StoredReceipt]) -> Selection<'a> {
    let best = all
        .iter()
        .enumerate()
        .max_by_key(|(_, stored)| (is_linked_to(stored, target), order_of_recording(stored)));
    let Some((index, stored)) = best else { return Selection::Nothing };

    if is_linked_to(stored, target) {
        return match trust::verify_for(stored, target) {
            Ok(receipt) => {
                Selection::Bound(Chosen { index, stored, receipt, bound_to_other: None })
            }
            Err(fault) => Selection::Damaged { stored, fault, is_linked: true },
        };
    }
    let bound_to_other = stored.links().first();
    match trust::verify(stored) {
        Ok(receipt) => Selection::Latest(Chosen { index, stored, receipt, bound_to_other }),
        Err(fault) => Selection::Damaged { stored, fault, is_linked: false },
    }
}

fn is_linked_to(stored: &StoredReceipt, target: &Target) -> bool {
    stored.links().iter().any(|link| link.points_to(target.type_, &target.id))
}

/// Ids rise with time. Comparing their lengths first orders them as numbers.
fn order_of_recording(stored: &StoredReceipt) -> (usize, &str) {
    let id = stored.receipt_ref.evidence_id.as_deref().unwrap_or_default();
    (id.len(), id)
}

impl<'a> Selection<'a> {
    pub fn intact(&self) -> Option<&Chosen<'a>> {
        match self {
            Self::Bound(chosen) | Self::Latest(chosen) => Some(chosen),
            Self::Damaged { .. } | Self::Nothing => None,
        }
    }

    pub fn relevance(&self, target: &Target) -> Relevance {
        let (scope, binding_strength, reason) = match self {
            Self::Bound(_) => (
                Scope::TargetBound,
                BindingStrength::CallerAsserted,
                "Its maker bound this receipt to the target. That is a label, not proof of relevance.",
            ),
            Self::Latest(_) => (
                Scope::UnscopedLatest,
                BindingStrength::None,
                "The target has no receipt of its own, so the newest one stands in.",
            ),
            Self::Damaged { .. } | Self::Nothing => (
                Scope::MissingReceipt,
                BindingStrength::None,
                "There is no receipt that can be used.",
            ),
        };
        let bound_to = self.intact().and_then(|chosen| chosen.bound_to_other).cloned();
        let mut warning = None;
        if scope == Scope::UnscopedLatest {
            let made_for = bound_to.as_ref().map_or("no particular target", |link| &link.target_id);
            warning = Some(format!(
                "No receipt is bound to {}. This one was made for {made_for} and may be unrelated.",
                target.id
            ));
        }
        Relevance {
            scope,
            binding_strength,
            target_type: target.type_,
            target_id: target.id.clone(),
            reason: reason.into(),
            warning,
            bound_to,
        }
    }
}
