//! Finds receipts in the database and reads their artifacts. The guest says which can be trusted.

use std::path::Path;

use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_base::files;
use pcl_component::wit::receipts::{
    Artifact, Candidate, Choice, Fault, Link, ReceiptRef, SelectionRequest, StoredReceipt,
    TargetType, VerificationRequest,
};
use pcl_store::{Evidence, EvidenceRow, EvidenceType, Id, Kind, Role, Store};

use super::{receipt_file, target};
use crate::command::Invocation;

/// Receipts verified in one call, which bounds memory.
const BATCH: usize = 256;

/// The fault of each of these receipts that has one, in order.
pub fn verify_receipts(invocation: &Invocation, store: &Store, ids: &[Id]) -> Result<Vec<Fault>> {
    let mut faults = Vec::new();
    for batch in ids.chunks(BATCH) {
        let mut stored: Vec<_> =
            store.snapshot(|| batch.iter().map(|&id| recorded(store, id)).collect())?;
        read_all(store, stored.iter_mut().collect());
        faults.extend(invocation.guest.call(&VerificationRequest { stored })?);
    }
    Ok(faults)
}

/// The receipts that `id` could be given, and the one that the guest chooses.
pub fn select(
    invocation: &Invocation,
    store: &Store,
    id: Id,
    require_bound: bool,
) -> Result<(SelectionRequest, Option<Choice>)> {
    let request = requests(store, &[id], require_bound, newest(store)?)?.remove(0);
    let choice =
        invocation.guest.call(&request)?.map_err(|refusal| target::refused(id, refusal))?;
    Ok((request, choice))
}

/// A request for each target, with the newest receipt linked to it and then `fallback`.
pub fn requests(
    store: &Store,
    targets: &[Id],
    require_bound: bool,
    fallback: Option<Id>,
) -> Result<Vec<SelectionRequest>> {
    let mut requests = store.snapshot(|| {
        let mut requests = Vec::new();
        for &id in targets {
            let linked = store.bound_receipt(id)?;
            let mut stored = Vec::new();
            if let Some(linked) = linked {
                stored.push(recorded(store, linked)?);
            }
            if let Some(fallback) = fallback
                && Some(fallback) != linked
            {
                stored.push(recorded(store, fallback)?);
            }
            requests.push(SelectionRequest {
                target: target::for_guest(id),
                stored,
                require_bound,
            });
        }
        Ok(requests)
    })?;
    read_all(store, requests.iter_mut().flat_map(|request| &mut request.stored).collect());
    Ok(requests)
}

pub fn newest(store: &Store) -> Result<Option<Id>> {
    Ok(EvidenceRow::newest(store, EvidenceType::ContextReceipt)?.map(|row| row.id))
}

pub fn load(store: &Store, id: Id) -> Result<StoredReceipt> {
    let mut stored = recorded(store, id)?;
    read_all(store, vec![&mut stored]);
    Ok(stored)
}

/// A receipt that the database does not know, called `name` in messages.
pub fn load_loose(path: &Path, name: &str) -> StoredReceipt {
    let file = receipt_file::read(path);
    let receipt_ref = ReceiptRef {
        evidence_id: file.header.evidence_id,
        receipt_path: Some(name.into()),
        created_at: file.header.created_at,
    };
    StoredReceipt { sha256: file.sha256, artifact: file.artifact, ..unread(receipt_ref) }
}

pub fn candidates(stored: &StoredReceipt) -> &[Candidate] {
    match &stored.artifact {
        Artifact::Parsed(receipt) => &receipt.included_candidate_context,
        _ => &[],
    }
}

/// What the database holds. A link may outlive its row; the receipt then has no path.
fn recorded(store: &Store, id: Id) -> Result<StoredReceipt> {
    let row = Evidence::get_if_present(store, id)?;
    let recorded_sha256 = row.as_ref().and_then(|row| row.recorded_sha256.clone());
    let (receipt_path, created_at) = row.map(|row| (row.path, row.created_at)).unzip();
    let mut links = Vec::new();
    for link in store.links_of(id)? {
        if link.is(Role::CodeContext) {
            links.push(Link {
                target_type: linked_type(&link.target_type),
                target_id: link.target_id,
            });
        }
    }
    Ok(StoredReceipt {
        links: Some(links),
        recorded_sha256,
        ..unread(ReceiptRef { evidence_id: Some(id.to_string()), receipt_path, created_at })
    })
}

fn linked_type(entity: &str) -> Option<TargetType> {
    let kind = [Kind::Task, Kind::Job].into_iter().find(|kind| kind.entity() == entity)?;
    Some(target::target_type(kind))
}

fn unread(receipt_ref: ReceiptRef) -> StoredReceipt {
    let created = receipt_ref.created_at.as_ref().and_then(|time| time.parse().ok());
    StoredReceipt {
        receipt_ref,
        created: created.map(Now::unix_seconds),
        links: None,
        recorded_sha256: None,
        sha256: None,
        artifact: Artifact::Missing,
        files: Vec::new(),
    }
}

/// Fills in each receipt's digest and artifact, on several threads when there are many.
fn read_all(store: &Store, receipts: Vec<&mut StoredReceipt>) {
    let root = &store.project().root;
    let unknown_size = |_: &_| 0;
    files::map_each(receipts, unknown_size, |stored| {
        if let Some(path) = &stored.receipt_ref.receipt_path {
            let file = receipt_file::read(&root.join(path));
            stored.sha256 = file.sha256;
            stored.artifact = file.artifact;
        }
    });
}
