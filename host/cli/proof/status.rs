//! How the newest proof of each task stands against the disk now. It only reads.

use std::collections::{BTreeMap, BTreeSet};

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_component::wit::proof::{Claim, ProofState, RecordedProof, StandingRequest};
use pcl_store::{Evidence, Id, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::packet::Packet;
use super::tree::Tree;
use crate::command::Invocation;
use crate::evidence::{self};

#[derive(Serialize, JsonSchema)]
pub struct TaskProof {
    pub task_id: Id,
    pub state: ProofState,
    /// The newest packet.
    pub evidence_id: Option<Id>,
    pub checked_at: Option<String>,
    /// What is damaged, or else what kept the task open.
    pub problems: Vec<String>,
    #[serde(skip)]
    pub packet: Option<Packet>,
}

/// The proof of each task, in order. The tree is read once, and only if some task has a packet.
pub fn proof_of(invocation: &Invocation, store: &Store, tasks: &[Id]) -> Result<Vec<TaskProof>> {
    Ok(with_tree(invocation, store, tasks)?.0)
}

pub(super) fn with_tree(
    invocation: &Invocation,
    store: &Store,
    tasks: &[Id],
) -> Result<(Vec<TaskProof>, Option<Tree>)> {
    let mut rests_on = vec![];
    let gather = |task: &Id| gather(store, *task, &mut rests_on);
    let gathered: Vec<_> = store.snapshot(|| tasks.iter().map(gather).collect())?;
    let mut assessments = evidence::assess(invocation, store, &rests_on)?.into_iter();
    let has_packet = gathered.iter().any(|(proof, _)| proof.packet.is_some());
    let tree = has_packet.then(|| Tree::read(store.project())).transpose()?;

    // Packets with the same by-products, which is nearly all, share one digest.
    let mut digests = BTreeMap::new();
    let (mut proofs, mut facts) = (vec![], vec![]);
    for (mut proof, evidence_count) in gathered {
        let own: Vec<_> = assessments.by_ref().take(evidence_count).collect();
        let damage = own.iter().filter(|it| !it.intact).flat_map(|it| &it.findings);
        proof.problems = damage.map(|finding| finding.message.clone()).collect();
        let claim = proof.packet.as_ref().zip(tree.as_ref()).map(|(packet, tree)| {
            if proof.problems.is_empty() {
                proof
                    .problems
                    .extend(packet.findings.obstacles.iter().map(|it| it.message.clone()));
            }
            let current = digests.entry(packet.byproducts.clone());
            Claim {
                outcome: packet.outcome,
                checked_tree: packet.findings.repository.tree_sha256.clone(),
                current_tree: current.or_insert_with(|| tree.sha256(&packet.byproducts)).clone(),
            }
        });
        let intact = own.iter().map(|assessment| assessment.intact).collect();
        facts.push(proof.evidence_id.map(|_| RecordedProof { claim, intact }));
        proofs.push(proof);
    }
    let states = invocation.guest.call(&StandingRequest { proofs: facts })?;
    proofs.iter_mut().zip(states).for_each(|(proof, state)| proof.state = state);
    Ok((proofs, tree))
}

/// Adds what the task's proof rests on to `rests_on`, and says how many rows that was.
fn gather(store: &Store, task: Id, rests_on: &mut Vec<Evidence>) -> Result<(TaskProof, usize)> {
    let before = rests_on.len();
    let evidence_id = store.newest_linked(task, Role::Proof)?;
    let row = evidence_id.map(|id| Evidence::get(store, id)).transpose()?;
    let packet = row.as_ref().and_then(|row| Packet::read(&store.project().root.join(&row.path)));
    let checked_at = row.as_ref().map(|row| row.created_at.clone());
    if let Some(row) = row {
        let checks = packet.iter().flat_map(|packet| &packet.findings.checks);
        let logs: Vec<Id> = checks.filter_map(|check| Id::parse(&check.evidence_id)).collect();
        let all_logs = Evidence::linked(store, task, Some(Role::CheckLog))?;
        rests_on.push(row);
        rests_on.extend(all_logs.into_iter().filter(|log| logs.contains(&log.id)));
        rests_on.extend(Evidence::supporting(store, task)?);
    }
    let state = ProofState::None;
    let proof =
        TaskProof { task_id: task, state, evidence_id, checked_at, problems: vec![], packet };
    Ok((proof, rests_on.len() - before))
}

/// The files that are not as `packet` saw them, as far as its base commit can still tell.
pub(super) fn changed_since(project: &Project, tree: &Tree, packet: &Packet) -> Vec<String> {
    let base = packet.findings.repository.base_revision.as_deref();
    let Ok(now) = tree.changes(project, base, &packet.byproducts) else { return vec![] };
    let [then, now] = [&packet.findings.changes, &now].map(|changes| {
        changes.iter().map(|it| (it.path.clone(), it.digest.clone())).collect::<BTreeSet<_>>()
    });
    let paths = then.symmetric_difference(&now).map(|(path, _)| path.clone());
    Vec::from_iter(paths.collect::<BTreeSet<_>>())
}
