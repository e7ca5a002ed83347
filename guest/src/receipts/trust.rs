//! Whether a receipt is still what was recorded.

use crate::wit::receipts::{Artifact, Fault, FaultCode, Receipt, StoredReceipt, Target};

/// The receipt, if it is intact and agrees with all of its links.
pub fn verify(stored: &StoredReceipt) -> Result<&Receipt, Fault> {
    let receipt = parsed(stored)?;
    // The links of a loose file are not known, so there is nothing to disagree with.
    if let Some(links) = &stored.links {
        let binding = receipt.target_binding.as_ref();
        if binding.is_some() && links.is_empty() {
            return Err(binding_mismatch(stored, receipt, "no target"));
        }
        for link in links {
            if !binding.is_some_and(|it| link.points_to(it.target_type, &it.target_id)) {
                return Err(binding_mismatch(stored, receipt, &link.target_id));
            }
        }
    }
    check_against_record(stored, receipt)?;
    Ok(receipt)
}

/// The receipt, if it is intact and names `target`. A stray link elsewhere does not spoil it.
pub fn verify_for<'a>(stored: &'a StoredReceipt, target: &Target) -> Result<&'a Receipt, Fault> {
    let receipt = parsed(stored)?;
    let binding = receipt.target_binding.as_ref();
    if !binding.is_some_and(|it| it.target_type == target.type_ && it.target_id == target.id) {
        return Err(binding_mismatch(stored, receipt, &target.id));
    }
    check_against_record(stored, receipt)?;
    Ok(receipt)
}

fn parsed(stored: &StoredReceipt) -> Result<&Receipt, Fault> {
    let (code, trouble) = match &stored.artifact {
        Artifact::Parsed(receipt) => return Ok(receipt),
        Artifact::Missing => (FaultCode::ReceiptMissing, "is missing".into()),
        Artifact::Unreadable(cause) => {
            (FaultCode::ReceiptUnreadable, format!("cannot be read: {cause}"))
        }
        Artifact::Malformed(cause) => {
            (FaultCode::ReceiptMalformed, format!("is cut short or is not a receipt: {cause}"))
        }
        Artifact::OtherContract(version) => (
            FaultCode::ReceiptContractUnsupported,
            format!("is `{version}`, not `context-receipt/v0`"),
        ),
    };
    Err(fault(stored, code, &trouble))
}

/// Compares the artifact with the digest and the id that it was recorded under.
fn check_against_record(stored: &StoredReceipt, receipt: &Receipt) -> Result<(), Fault> {
    if stored.recorded_sha256.is_some() && stored.recorded_sha256 != stored.sha256 {
        let trouble = "was edited or saved again after it was recorded";
        return Err(fault(stored, FaultCode::ReceiptHashMismatch, trouble));
    }
    if stored.receipt_ref.evidence_id.as_ref().is_some_and(|id| *id != receipt.evidence_id) {
        let trouble = format!("belongs to {}", receipt.evidence_id);
        return Err(fault(stored, FaultCode::ReceiptEvidenceIdMismatch, &trouble));
    }
    Ok(())
}

fn binding_mismatch(stored: &StoredReceipt, receipt: &Receipt, linked: &str) -> Fault {
    let claimed = receipt.target_binding.clone();
    let named = claimed.as_ref().map_or("no target", |binding| &binding.target_id);
    let trouble = format!("names {named} but is linked to {linked}");
    let fault = fault(stored, FaultCode::ReceiptBindingMismatch, &trouble);
    Fault { claimed_target_binding: claimed, ..fault }
}

fn fault(stored: &StoredReceipt, code: FaultCode, trouble: &str) -> Fault {
    let receipt_ref = stored.receipt_ref.clone();
    let path = receipt_ref.receipt_path.as_deref().unwrap_or_default();
    let message = match &receipt_ref.evidence_id {
        Some(id) => format!("Receipt {id} ({path}) {trouble}."),
        None => format!("Receipt {path} {trouble}."),
    };
    Fault { code, receipt_ref, message, claimed_target_binding: None }
}
