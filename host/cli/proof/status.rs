//! How the newest proof of each task stands against the disk and the default branch now.

use std::collections::{BTreeMap, BTreeSet};

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_component::Guest;
use pcl_component::wit::proof::{Claim, Outcome, ProofState, RecordedProof, StandingRequest};
use pcl_store::records::{Task, TaskStatus};
use pcl_store::{Evidence, Id, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::packet::{ChangedFile, Packet};
use super::tree::Tree;
use super::{changes, landing};
use crate::command::Invocation;
use crate::evidence;

#[derive(Serialize, JsonSchema)]
pub struct TaskProof {
    pub task_id: Id,
    pub state: ProofState,
    /// The newest packet.
    pub evidence_id: Option<Id>,
    pub checked_at: Option<String>,
    /// What is damaged, or else what kept the task open.
    pub problems: Vec<String>,
    /// What a reviewer should know, if the task closed all the same.
    pub risks: Vec<String>,
    #[serde(skip)]
    pub packet: Option<Packet>,
}

impl TaskProof {
    /// Whether the newest checks passed, on these files or on others.
    pub fn has_passed(&self) -> bool {
        use ProofState::{Current, Discarded, Landed, Stale};
        matches!(self.state, Current | Landed | Stale | Discarded)
    }

    /// The packet, if it is intact and its change was accepted. A renewal may have failed since.
    pub fn renewable_packet(&self) -> Option<(Id, &Packet)> {
        let packet = self.packet.as_ref().filter(|_| self.state != ProofState::Damaged)?;
        (self.has_passed() || packet.findings.renews.is_some())
            .then_some((self.evidence_id?, packet))
    }
}

/// The proof of each task, in order. The tree is read once, and only if some task has a packet.
pub fn proof_of(invocation: &Invocation, store: &Store, tasks: &[Id]) -> Result<Vec<TaskProof>> {
    Ok(with_tree(invocation, store, tasks)?.0)
}

/// As [`proof_of`], with the tree if it was read.
pub fn with_tree(
    invocation: &Invocation,
    store: &Store,
    tasks: &[Id],
) -> Result<(Vec<TaskProof>, Option<Tree>)> {
    let (guest, project) = (&invocation.guest, store.project());
    let mut rests_on = vec![];
    let gather = |task: &Id| gather(store, *task, &mut rests_on);
    let gathered: Vec<_> = store.snapshot(|| tasks.iter().map(gather).collect())?;
    let mut assessments = evidence::assess(invocation, store, &rests_on)?.into_iter();

    let packets: Vec<&Packet> = gathered.iter().filter_map(|(it, _)| it.packet.as_ref()).collect();
    let (mut tree, mut claims) = (None, vec![]);
    if !packets.is_empty() {
        let tree = tree.insert(Tree::read(guest, project)?);
        tree.remember(project);
        claims = self::claims(guest, project, tree, &packets)?;
    }

    let mut claims = claims.into_iter();
    let (mut proofs, mut facts) = (vec![], vec![]);
    for (mut proof, evidence_count) in gathered {
        let own: Vec<_> = assessments.by_ref().take(evidence_count).collect();
        let damage = own.iter().filter(|it| evidence::is_damaged(it)).flat_map(|it| &it.findings);
        proof.problems = damage.map(|finding| finding.message.clone()).collect();
        if let Some(packet) = proof.packet.as_ref().filter(|_| proof.problems.is_empty()) {
            let findings = &packet.findings;
            proof.problems = findings.obstacles.iter().map(|it| it.message.clone()).collect();
            proof.risks = findings.risks.iter().map(|it| it.message.clone()).collect();
        }
        let claim = proof.packet.as_ref().and_then(|_| claims.next());
        let intact = own.iter().map(|assessment| !evidence::is_damaged(assessment)).collect();
        facts.push(proof.evidence_id.map(|_| RecordedProof { claim, intact }));
        proofs.push(proof);
    }
    let states = guest.call(&StandingRequest { proofs: facts })?;
    for (proof, state) in proofs.iter_mut().zip(states) {
        proof.state = state;
    }
    Ok((proofs, tree))
}

/// Adds what the task's proof rests on to `rests_on`, and says how many rows that was.
fn gather(store: &Store, task: Id, rests_on: &mut Vec<Evidence>) -> Result<(TaskProof, usize)> {
    let before = rests_on.len();
    let (row, packet) = newest_packet(store, task)?;
    let proof = TaskProof {
        task_id: task,
        state: ProofState::None,
        evidence_id: row.as_ref().map(|row| row.id),
        checked_at: row.as_ref().map(|row| row.created_at.clone()),
        problems: vec![],
        risks: vec![],
        packet,
    };
    if let Some(row) = row {
        let checks = proof.packet.iter().flat_map(|packet| &packet.findings.checks);
        let logs: Vec<Id> = checks.filter_map(|check| Id::parse(&check.evidence_id)).collect();
        let all_logs = Evidence::linked(store, task, Some(Role::CheckLog))?;
        rests_on.push(row);
        rests_on.extend(all_logs.into_iter().filter(|log| logs.contains(&log.id)));
        rests_on.extend(Evidence::supporting(store, task)?);
    }
    Ok((proof, rests_on.len() - before))
}

/// Whether the task's newest proof is of a change that another clone judged.
pub fn is_from_elsewhere(store: &Store, task: Id) -> Result<bool> {
    Ok(newest_packet(store, task)?.1.is_some_and(|packet| packet.is_from_elsewhere()))
}

pub fn newest_packet(store: &Store, task: Id) -> Result<(Option<Evidence>, Option<Packet>)> {
    let id = store.newest_linked(task, Role::Proof)?;
    let row = id.map(|id| Evidence::get(store, id)).transpose()?;
    let packet = row.as_ref().and_then(|row| Packet::read(&store.project().root.join(&row.path)));
    Ok((row, packet))
}

/// Git is asked only about work that passed on other files than these.
fn claims(
    guest: &Guest,
    project: &Project,
    tree: &Tree,
    packets: &[&Packet],
) -> Result<Vec<Claim>> {
    // Packets with the same by-products, which is nearly all, share one digest.
    let mut digests = BTreeMap::new();
    let mut claims = Vec::new();
    for packet in packets {
        let current =
            digests.entry(&packet.byproducts).or_insert_with(|| tree.sha256(&packet.byproducts));
        claims.push(Claim {
            outcome: packet.outcome,
            checked_tree: packet.findings.repository.tree_sha256.clone(),
            current_tree: current.clone(),
            has_landed: None,
            is_being_edited: None,
            is_kept: None,
        });
    }
    let (moved_on, packets): (Vec<&mut Claim>, Vec<&Packet>) = (claims.iter_mut().zip(packets))
        .filter(|(it, _)| {
            it.outcome != Outcome::IncompleteValidation && it.checked_tree != it.current_tree
        })
        .unzip();
    let landed = landing::on_default_branch(guest, project, &packets)?;
    let uncommitted = if landed.contains(&true) {
        changes::tracked(project, "HEAD").unwrap_or_default()
    } else {
        changes::TrackedChanges::new()
    };
    for ((claim, packet), has_landed) in moved_on.into_iter().zip(packets).zip(landed) {
        claim.has_landed = Some(has_landed);
        if has_landed {
            let is_edited = |file: &ChangedFile| uncommitted.contains_key(file.path.as_bytes());
            claim.is_being_edited = Some(packet.findings.changes.iter().any(is_edited));
        } else {
            claim.is_kept = Some(landing::is_kept(project, packet)?);
        }
    }
    Ok(claims)
}

/// Those of `tasks` that are done on proof, and whose work this worktree does not have. Each comes
/// with the branch that it was proved on.
pub fn missing_here(
    guest: &Guest,
    store: &Store,
    tasks: &[Task],
) -> Result<BTreeMap<Id, Option<String>>> {
    let mut proved = Vec::new();
    for task in tasks.iter().filter(|task| task.status == TaskStatus::Done) {
        if let (_, Some(packet)) = newest_packet(store, task.id)? {
            proved.push((task.id, packet));
        }
    }
    if proved.is_empty() {
        return Ok(BTreeMap::new());
    }
    let packets: Vec<&Packet> = proved.iter().map(|(_, packet)| packet).collect();
    let is_here = landing::in_worktree(guest, store.project(), &packets)?;
    let mut missing = BTreeMap::new();
    for ((task, packet), is_here) in proved.iter().zip(is_here) {
        // Work that was proved here may have been edited since, and is here all the same.
        if !is_here && !landing::is_at_home(store.project(), packet)? {
            let branch = packet.findings.repository.branch.as_deref();
            missing.insert(*task, branch.map(|name| name.trim_start_matches("refs/heads/").into()));
        }
    }
    Ok(missing)
}

/// The files that are not as `packet` saw them, as far as its base commit can still tell.
pub(super) fn changed_since(
    guest: &Guest,
    project: &Project,
    tree: &Tree,
    packet: &Packet,
) -> Vec<String> {
    let base = packet.findings.repository.base_revision.as_deref();
    let Ok(now) = changes::since(guest, project, tree, base, &packet.byproducts) else {
        return vec![];
    };
    let [then, now] = [&packet.findings.changes, &now].map(|changes| {
        changes.iter().map(|it| (it.path.clone(), it.digest.clone())).collect::<BTreeSet<_>>()
    });
    let paths = then.symmetric_difference(&now).map(|(path, _)| path.clone());
    Vec::from_iter(paths.collect::<BTreeSet<_>>())
}
