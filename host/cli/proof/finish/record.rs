//! Commits an attempt: its logs, its packet and, if it passed, the task's move to `done`.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use pcl_base::json;
use pcl_base::json::spelled;
use pcl_component::wit::proof::{CheckStatus, Verdict};
use pcl_store::records::{Task, TaskStatus};
use pcl_store::{EventType, EvidenceType, Id, Kind, NewEvidence, Record, Role, Transaction};
use serde_json::json;

use super::attempt::{Attempt, Logged};
use super::report::{Attempted, Outcome, PacketRef, PlannedCheck, Request, Transition};
use crate::next;
use crate::proof::packet::{
    self, ChangedFile, CheckResult, Findings, Packet, Repository, Untouched,
};
use crate::proof::prove_command;

/// Enough to show why a test runner failed, and little enough for an agent's context.
const TAIL_LINES: usize = 30;
const TAIL_BYTES: usize = 4000;

/// All that is known of an attempt once the component has judged it.
pub struct Judged {
    pub logged: Vec<Logged>,
    pub verdict: Verdict,
    pub repository: Repository,
    pub changes: Vec<ChangedFile>,
    pub untouched: Vec<Untouched>,
    pub byproducts: BTreeMap<String, String>,
}

pub fn record(tx: &Transaction, attempt: Attempt, judged: Judged) -> Result<Attempted> {
    let Judged { logged, verdict, repository, changes, untouched, byproducts } = judged;
    // Read again: someone may have cancelled it while the checks ran.
    let mut task = Task::get(tx, attempt.task.id)?;
    let runs = attempt.checks.iter().zip(logged).zip(verdict.statuses);
    let checks =
        runs.map(|((check, logged), status)| store_log(tx, task.id, check, logged, status));
    let packet = Packet {
        contract_version: packet::CONTRACT.into(),
        task_id: task.id.to_string(),
        created_at: tx.time(),
        outcome: verdict.outcome,
        findings: Findings {
            repository,
            checks: checks.collect::<Result<_>>()?,
            obstacles: verdict.obstacles,
            risks: verdict.risks,
            changes,
            untouched_likely_impacted: untouched,
        },
        byproducts,
    };
    let stored = store_packet(tx, task.id, &packet)?;

    let from_status = task.status;
    if stored.outcome.passed() && !from_status.is_finished() {
        let reason = format!("The checks in {} passed.", stored.evidence_id);
        task.set_status(tx, TaskStatus::Done, &reason)?;
    }
    let next_command = match stored.outcome.passed() {
        true => {
            let goal = task.related_goal_id.map(|goal| goal.to_string());
            next::decide(tx, tx.now, goal.as_deref())?.command
        }
        false => prove_command(task.id),
    };
    let to_status = task.status;
    Ok(Attempted {
        request: Request::of(task, attempt.checks, false),
        target_transition: Transition { from_status, to_status, changed: from_status != to_status },
        exit_code: u8::from(!stored.outcome.passed()),
        packet: stored,
        findings: packet.findings,
        next_command,
    })
}

fn store_log(
    tx: &Transaction,
    task: Id,
    check: &PlannedCheck,
    logged: Logged,
    status: CheckStatus,
) -> Result<CheckResult> {
    let Logged { run, duration, log, is_truncated } = logged;
    let id = tx.next_id(Kind::Evidence)?;
    let path = format!(".project-loop/evidence/command-logs/{}-check.log", id.file_stem());
    let (command, summary) = (&check.command, &format!("{}: {}", run.name, spelled(status)));
    let row = NewEvidence {
        id,
        evidence_type: EvidenceType::CheckLog,
        path: &path,
        command: Some(command),
        summary,
    };
    let payload =
        json!({"task_id": task, "name": run.name, "status": status, "exit_code": run.exit_code});
    tx.record_artifact(&row, &log, EventType::CheckLogRecorded, payload)?;
    tx.link_evidence(id, task, Role::CheckLog)?;
    Ok(CheckResult {
        name: run.name,
        command: command.clone(),
        status,
        exit_code: run.exit_code,
        duration_ms: duration.as_millis() as u64,
        evidence_id: id.to_string(),
        log_path: path,
        output_truncated: is_truncated,
        output_tail: (status != CheckStatus::Passed).then(|| tail(&log).into()),
    })
}

fn store_packet(tx: &Transaction, task: Id, packet: &Packet) -> Result<PacketRef> {
    let id = tx.next_id(Kind::Evidence)?;
    let path = format!(".project-loop/evidence/proof/{}-completion-v1.json", id.file_stem());
    let row = NewEvidence {
        id,
        evidence_type: EvidenceType::CompletionProof,
        path: &path,
        command: Some(&prove_command(task)),
        summary: &format!("{task}: {}", spelled(packet.outcome).replace('_', " ")),
    };
    let tree_sha256 = &packet.findings.repository.tree_sha256;
    let payload = json!({"task_id": task, "outcome": packet.outcome, "tree_sha256": tree_sha256});
    tx.record_artifact(
        &row,
        &json::document(packet)?,
        EventType::CompletionProofRecorded,
        payload,
    )?;
    tx.link_evidence(id, task, Role::Proof)?;
    Ok(PacketRef { evidence_id: id, path, outcome: Outcome(packet.outcome) })
}

fn tail(log: &str) -> &str {
    let log = log.trim_end();
    let by_lines = log.rmatch_indices('\n').nth(TAIL_LINES - 1).map_or(0, |(end, _)| end + 1);
    &log[log.ceil_char_boundary(by_lines.max(log.len().saturating_sub(TAIL_BYTES)))..]
}
