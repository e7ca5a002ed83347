//! A completion packet and its logs, on their way out of this clone and into it.

use std::path::{Component, Path};

use pcl_base::error::Result;
use pcl_base::{files, json};
use pcl_component::Guest;
use pcl_component::wit::proof::{ConcernCode, Outcome, ReceivedRequest};
use pcl_store::sharing::{Arrival, Change, Setting, SharedProof};
use pcl_store::{Evidence, Id, Role, Store, Transaction};
use serde::Deserialize;

use super::local_paths::LocalPaths;
use crate::proof::packet::{self, Packet};
use crate::proof::{finish, worktree};

/// Every clone keeps every log for good, so only its start and its end travel.
const LONGEST_LOG_BYTES: usize = 256 << 10;
const MOST_CHECKS: usize = 100;
/// Stands for the id of evidence that only the sender has.
const ELSEWHERE: &str = "another clone's packet";

/// Puts the packet and its logs into `change`. Returns false if any of them is damaged.
pub fn fill(
    guest: &Guest,
    store: &Store,
    paths: &LocalPaths,
    evidence: Id,
    change: &mut Change,
) -> Result<bool> {
    let Some(mut packet) = intact_packet(store, evidence)? else { return Ok(false) };
    let mut logs = Vec::new();
    for check in &packet.findings.checks {
        let Some(id) = Id::parse(&check.evidence_id) else { return Ok(false) };
        let Some(log) = intact_text(store, id)? else { return Ok(false) };
        logs.push(log);
    }
    let paths = paths.for_output(&logs.join("\n"), packet.findings.repository.worktree.as_deref());
    // Masking comes first, so that the cut leaves no half of a secret.
    guest.mask_all(logs.iter_mut().collect())?;
    for log in &mut logs {
        paths.remove_from(log);
        drop_middle(log);
    }

    forget_local_names(&mut packet);
    let mut document = serde_json::to_value(&packet)?;
    for text in json::strings_mut(&mut document) {
        paths.remove_from(text);
    }
    guest.mask_json(&mut document)?;
    let passed = packet.outcome != Outcome::IncompleteValidation;
    for entry in &mut change.sets {
        let proof =
            SharedProof { passed, packet: document.take(), logs: std::mem::take(&mut logs) };
        entry.setting = Setting::Proof(proof);
    }
    change.at = packet.created_at;
    Ok(true)
}

fn intact_packet(store: &Store, id: Id) -> Result<Option<Packet>> {
    Ok(intact_text(store, id)?.and_then(|text| serde_json::from_str(&text).ok()))
}

/// An edited file must not become intact by being hashed anew in another clone.
fn intact_text(store: &Store, id: Id) -> Result<Option<String>> {
    let Some(row) = Evidence::get_if_present(store, id)? else { return Ok(None) };
    let Ok(bytes) = files::read_artifact(&store.project().root.join(&row.path)) else {
        return Ok(None);
    };
    let is_intact = row.recorded_sha256 == Some(files::sha256(&bytes));
    Ok(is_intact.then(|| files::decode(&bytes).into_owned()))
}

/// Numbers, worktrees and evidence mean something else in each clone.
fn forget_local_names(packet: &mut Packet) {
    packet.task_id.clear();
    packet.findings.repository.worktree = None;
    if packet.findings.renews.is_some() {
        packet.findings.renews = Some(ELSEWHERE.into());
    }
    for check in &mut packet.findings.checks {
        check.evidence_id.clear();
        check.log_path.clear();
    }
    for concern in packet.findings.obstacles.iter_mut().chain(&mut packet.findings.risks) {
        let what = match concern.code {
            ConcernCode::EvidenceDamaged => "evidence of the task was lost or altered",
            ConcernCode::EvidenceDrifted => "a file that was recorded as evidence had changed",
            _ => continue,
        };
        concern.message = format!("in the clone that checked it, {what}");
    }
}

fn drop_middle(log: &mut String) {
    if log.len() > LONGEST_LOG_BYTES {
        let start = log.floor_char_boundary(LONGEST_LOG_BYTES / 2);
        let end = log.ceil_char_boundary(log.len() - LONGEST_LOG_BYTES / 2);
        log.replace_range(start..end, &format!("\n[{} bytes were not shared]\n", end - start));
    }
}

/// Refuses a change whose proof is no packet, or could lead `pcl` or git outside the repository.
/// `prefix` is the project's folder in that.
pub fn check(change: &Change, prefix: &Path) -> Result<(), &'static str> {
    for entry in &change.sets {
        if let Setting::Proof(proof) = &entry.setting {
            read(proof, prefix).ok_or("its proof is not a valid packet")?;
        }
    }
    Ok(())
}

fn read(proof: &SharedProof, prefix: &Path) -> Option<Packet> {
    let packet = Packet::deserialize(&proof.packet).ok()?;
    let found = &packet.findings;
    let mut commits = found.repository.base_revision.iter().chain(&found.repository.head_revision);
    let is_valid = packet.contract_version == packet::CONTRACT
        && proof.passed == (packet.outcome != Outcome::IncompleteValidation)
        && found.checks.len() == proof.logs.len()
        && found.checks.len() <= MOST_CHECKS
        && commits.all(|id| is_commit_id(id))
        && found.repository.branch.as_ref().is_none_or(|name| is_branch(name))
        && found.changes.iter().all(|file| is_inside_repository(&file.path, prefix));
    is_valid.then_some(packet)
}

fn is_commit_id(text: &str) -> bool {
    [40, 64].contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_branch(name: &str) -> bool {
    name.starts_with("refs/") && !name.contains(|c: char| c.is_control() || " ~^:".contains(c))
}

/// A project in a subfolder may change files above it.
fn is_inside_repository(path: &str, prefix: &Path) -> bool {
    let mut downwards = path;
    for _ in prefix.components() {
        downwards = downwards.strip_prefix("../").unwrap_or(downwards);
    }
    let is_name = |part| matches!(part, Component::Normal(_));
    !downwards.is_empty() && !path.contains('\0') && Path::new(downwards).components().all(is_name)
}

/// Stores a proof as evidence of its task, as no more than the sender's word.
pub fn store(guest: &Guest, tx: &Transaction, arrival: Arrival) -> Result<()> {
    let Some(mut packet) = read(arrival.proof, worktree::prefix(tx.project())) else {
        return Ok(());
    };
    if is_newest_here(tx, arrival.task, &packet)? {
        return Ok(());
    }
    forget_local_names(&mut packet);
    let found = &mut packet.findings;
    let reception = guest.call(&ReceivedRequest {
        sender: arrival.by.into(),
        outcome: packet.outcome,
        has_obstacles: !found.obstacles.is_empty(),
        risks: std::mem::take(&mut found.risks),
    })?;
    found.risks = reception.risks;
    packet.outcome = reception.outcome;
    finish::store_received(tx, arrival.task, packet, &arrival.proof.logs)
}

/// Two copies of one database each send the proof that both have.
fn is_newest_here(store: &Store, task: Id, packet: &Packet) -> Result<bool> {
    let Some(newest) = store.newest_linked(task, Role::Proof)? else { return Ok(false) };
    let identity = |it: &Packet| {
        let durations: Vec<u64> = it.findings.checks.iter().map(|it| it.duration_ms).collect();
        (it.created_at.clone(), it.findings.repository.tree_sha256.clone(), it.outcome, durations)
    };
    let own = intact_packet(store, newest)?;
    Ok(own.is_some_and(|own| !own.is_reported() && identity(&own) == identity(packet)))
}
