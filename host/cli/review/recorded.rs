//! A task's review as its newest packet recorded it. It reads no file and asks nothing of git.

use pcl_base::error::Result;
use pcl_component::Guest;
use pcl_component::wit::proof::ProofState;
use pcl_component::wit::review::{ChangedFile, Judgement};
use pcl_component::wit::review_page::{PageRequest, Surroundings, TaskTitle, UntouchedFile};
use pcl_store::records::Task;

use super::{Details, runs};
use crate::proof::TaskProof;

/// `None` if the checks never ran, or if the packet is damaged and so may say anything.
pub fn recorded(guest: &Guest, task: &Task, proof: &TaskProof) -> Result<Option<Details>> {
    let Some(packet) = &proof.packet else { return Ok(None) };
    if proof.state == ProofState::Damaged {
        return Ok(None);
    }
    let found = &packet.findings;
    let mut files = Vec::new();
    for file in &found.changes {
        files.push(ChangedFile { path: file.path.clone(), status: file.status() });
    }
    let mut untouched = Vec::new();
    for file in &found.untouched_likely_impacted {
        untouched.push(UntouchedFile { path: file.path.clone(), reason: file.reason.clone() });
    }
    let request = PageRequest {
        task: Some(TaskTitle { id: task.id.to_string(), title: guest.mask(&task.title)? }),
        base: found.repository.base_revision.clone().unwrap_or_default(),
        judgement: Judgement {
            findings: found.findings.clone(),
            expectations: found.expectations.clone(),
            tests: found.tests.clone(),
            renamed: vec![],
            test_files: vec![],
            code_changed: !files.is_empty(),
        },
        files,
        run: Some(runs::of_packet(packet.clone(), proof.state)),
        surroundings: Surroundings::Ranked(untouched),
    };
    Details::of(guest, request).map(Some)
}
