//! Finds receipts in the database and reads their artifacts. The guest says which can be trusted.

use std::io;
use std::path::Path;

use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_base::files;
use pcl_component::wit::receipts::{
    Artifact, Candidate, Choice, Fault, Link, ReceiptRef, SelectionRequest, StoredReceipt,
    VerificationRequest,
};
use pcl_store::{Evidence, EvidenceRow, EvidenceType, Id, Role, Store};
use serde::Deserialize;

use super::target;
use crate::command::Invocation;

pub const CONTRACT: &str = "context-receipt/v0";
/// Receipts verified in one call, which bounds memory.
const BATCH: usize = 256;

/// The fault of every receipt that has one, oldest first.
pub fn verify_receipts(invocation: &Invocation, store: &Store) -> Result<Vec<Fault>> {
    let ids = store.receipt_ids()?;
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

/// For each target, the newest receipt linked to it and then `other`.
pub fn requests(
    store: &Store,
    targets: &[Id],
    require_bound: bool,
    other: Option<Id>,
) -> Result<Vec<SelectionRequest>> {
    let request = |&id: &Id| {
        let linked = store.bound_receipt(id)?;
        let ids = linked.into_iter().chain(other.filter(|_| other != linked));
        let stored = ids.map(|id| recorded(store, id)).collect::<Result<_>>()?;
        Ok(SelectionRequest { target: target::for_guest(id), stored, require_bound })
    };
    let mut requests: Vec<_> = store.snapshot(|| targets.iter().map(request).collect())?;
    read_all(store, requests.iter_mut().flat_map(|it| &mut it.stored).collect());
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
    let (header, sha256, artifact) = read(path);
    let receipt_ref = ReceiptRef {
        evidence_id: header.evidence_id,
        receipt_path: Some(name.into()),
        created_at: header.created_at,
    };
    StoredReceipt { sha256, artifact, ..unread(receipt_ref) }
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
            links.push(Link { target_type: link.target_type, target_id: link.target_id });
        }
    }
    Ok(StoredReceipt {
        links: Some(links),
        recorded_sha256,
        ..unread(ReceiptRef { evidence_id: Some(id.to_string()), receipt_path, created_at })
    })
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

fn read_all(store: &Store, receipts: Vec<&mut StoredReceipt>) {
    let root = &store.project().root;
    files::map_each(
        receipts,
        |_| 0,
        |stored| {
            if let Some(path) = &stored.receipt_ref.receipt_path {
                (_, stored.sha256, stored.artifact) = read(&root.join(path));
            }
        },
    );
}

/// What any of our artifacts says of itself.
#[derive(Default, Deserialize)]
struct Header {
    contract_version: String,
    evidence_id: Option<String>,
    created_at: Option<String>,
}

fn read(path: &Path) -> (Header, Option<String>, Artifact) {
    let bytes = match files::read_artifact(path) {
        Ok(bytes) => bytes,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
            return (Header::default(), None, Artifact::Missing);
        }
        Err(cause) => return (Header::default(), None, Artifact::Unreadable(cause.to_string())),
    };
    let text = files::decode(&bytes);
    let parsed = serde_json::from_str(&text).and_then(|header: Header| {
        let artifact = match header.contract_version.as_str() {
            CONTRACT => Artifact::Parsed(serde_json::from_str(&text)?),
            other => Artifact::OtherContract(other.into()),
        };
        Ok((header, artifact))
    });
    let (header, artifact) =
        parsed.unwrap_or_else(|cause| (Header::default(), Artifact::Malformed(cause.to_string())));
    (header, Some(files::sha256(&bytes)), artifact)
}
