//! Commits an attempt: its logs, a packet for each task and, if it passed, the move to `done`.

use std::collections::BTreeMap;

use pcl_base::error::{Error, Result};
use pcl_base::json;
use pcl_base::json::spelled;
use pcl_component::wit::proof;
use pcl_store::records::{Goal, ProofOutcome, ProofRecorded, Task, TaskStatus, Work};
use pcl_store::{EventType, EvidenceType, Id, Kind, NewEvidence, Record, Role, Transaction};
use serde_json::json;

use super::report::{Attempted, OtherTask, Outcome, PacketRef, PlannedCheck, Request, Transition};
use crate::next;
use crate::proof::checking::Checked;
use crate::proof::packet::{self, CheckResult, Findings, Packet};
use crate::proof::prove_command;

/// All that is known of a task once the component has judged it.
pub struct Judged {
    pub task: Id,
    /// What to record of its work, unless its proof is only renewed.
    pub work: Option<Work>,
    pub outcome: proof::Outcome,
    pub findings: Findings,
    /// The place of each of its checks among all that ran.
    pub positions: Vec<usize>,
}

/// The report is about the first task, and lists the others.
pub fn record(tx: &Transaction, checked: &Checked, judged: Vec<Judged>) -> Result<Attempted> {
    let mut logs = BTreeMap::new();
    let mut report: Option<Attempted> = None;
    for judged in judged {
        let attempted = record_task(tx, checked, judged, &mut logs)?;
        match &mut report {
            None => report = Some(attempted),
            Some(first) => {
                first.exit_code = first.exit_code.max(attempted.exit_code);
                let Findings { obstacles, risks, .. } = attempted.findings;
                let (id, packet) = (attempted.request.target.id, attempted.packet);
                first.other_tasks.push(OtherTask { id, packet, obstacles, risks });
            }
        }
    }
    let mut report = report.ok_or_else(|| Error::invalid_input("there is no task to finish"))?;
    if report.exit_code == 0 {
        let goal = report.request.target.goal_id.map(|id| Goal::get(tx, id)).transpose()?;
        let goal = goal.filter(|goal| goal.status.is_open()).map(|goal| goal.id.to_string());
        report.next_command = next::decide(tx, tx.now, goal.as_deref())?.command;
    }
    Ok(report)
}

/// `logs` has the logs that are stored already, which tasks share.
fn record_task(
    tx: &Transaction,
    checked: &Checked,
    judged: Judged,
    logs: &mut BTreeMap<usize, Id>,
) -> Result<Attempted> {
    let Judged { task, work, outcome, mut findings, positions } = judged;
    // Read again: someone may have cancelled it while the checks ran.
    let mut task = Task::get(tx, task)?;
    if let Some(work) = work {
        work.record(tx, task.id)?;
    }
    for (check, position) in findings.checks.iter_mut().zip(positions) {
        let log = match logs.get(&position) {
            Some(stored) => *stored,
            None => store_log(tx, task.id, check, &checked.checks[position].log)?,
        };
        logs.insert(position, log);
        tx.link_evidence(log, task.id, Role::CheckLog)?;
        (check.evidence_id, check.log_path) = (log.to_string(), log_path(log));
    }
    let packet = Packet {
        contract_version: packet::CONTRACT.into(),
        task_id: task.id.to_string(),
        created_at: tx.time(),
        outcome,
        findings,
        byproducts: checked.byproducts.clone(),
    };
    let stored = store_packet(tx, task.id, &packet)?;

    let from_status = task.status;
    if stored.outcome.passed() && !from_status.is_finished() {
        let reason = match outcome {
            proof::Outcome::CompletedVerified => {
                format!("The checks in {} passed.", stored.evidence_id)
            }
            _ => format!("It closed with the risks in {}.", stored.evidence_id),
        };
        task.set_status(tx, TaskStatus::Done, &reason)?;
    }
    // Proof of a task that was done on somebody's word may be all that its goal waited for.
    Goal::follow_tasks(tx, task.related_goal_id)?;
    let to_status = task.status;
    let planned = |check: &CheckResult| PlannedCheck {
        config_key: check.name.clone(),
        command: check.command.clone(),
    };
    Ok(Attempted {
        next_command: prove_command(task.id),
        request: Request::of(task, packet.findings.checks.iter().map(planned).collect(), false),
        target_transition: Transition { from_status, to_status, changed: from_status != to_status },
        exit_code: u8::from(!stored.outcome.passed()),
        packet: stored,
        findings: packet.findings,
        other_tasks: vec![],
    })
}

/// Stores a packet from another clone, and a log for each of its checks.
pub fn store_received(
    tx: &Transaction,
    task: Id,
    mut packet: Packet,
    logs: &[String],
) -> Result<()> {
    packet.task_id = task.to_string();
    for (check, log) in packet.findings.checks.iter_mut().zip(logs) {
        let log = store_log(tx, task, check, log)?;
        tx.link_evidence(log, task, Role::CheckLog)?;
        (check.evidence_id, check.log_path) = (log.to_string(), log_path(log));
    }
    store_packet(tx, task, &packet).map(drop)
}

fn log_path(id: Id) -> String {
    format!(".project-loop/evidence/command-logs/{}-check.log", id.file_stem())
}

fn store_log(tx: &Transaction, task: Id, check: &CheckResult, log: &str) -> Result<Id> {
    let CheckResult { name, command, status, exit_code, .. } = check;
    let id = tx.next_id(Kind::Evidence)?;
    let row = NewEvidence {
        id,
        evidence_type: EvidenceType::CheckLog,
        path: &log_path(id),
        command: Some(command),
        summary: &format!("{name}: {}", spelled(status)),
    };
    let payload = json!({"task_id": task, "name": name, "status": status, "exit_code": exit_code});
    tx.record_artifact(&row, log, EventType::CheckLogRecorded, payload)?;
    Ok(id)
}

fn store_packet(tx: &Transaction, task: Id, packet: &Packet) -> Result<PacketRef> {
    let id = tx.next_id(Kind::Evidence)?;
    let path = format!(".project-loop/evidence/proof/{}-completion-v1.json", id.file_stem());
    let command = if packet.is_reported() { Task::RECEIVED_BY.into() } else { prove_command(task) };
    let row = NewEvidence {
        id,
        evidence_type: EvidenceType::CompletionProof,
        path: &path,
        command: Some(&command),
        summary: &format!("{task}: {}", spelled(packet.outcome).replace('_', " ")),
    };
    let payload = ProofRecorded {
        task_id: task,
        outcome: match packet.outcome {
            proof::Outcome::CompletedVerified => ProofOutcome::CompletedVerified,
            proof::Outcome::CompletedWithRisk => ProofOutcome::CompletedWithRisk,
            proof::Outcome::IncompleteValidation => ProofOutcome::IncompleteValidation,
        },
        tree_sha256: packet.findings.repository.tree_sha256.clone(),
    };
    let event = EventType::CompletionProofRecorded;
    tx.record_artifact(&row, &json::document(packet)?, event, json!(payload))?;
    tx.link_evidence(id, task, Role::Proof)?;
    Ok(PacketRef { evidence_id: id, path, outcome: Outcome(packet.outcome) })
}
