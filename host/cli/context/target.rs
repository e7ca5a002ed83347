//! The task or job that a command is about, and the error for its having no receipt.

use pcl_base::error::{Error, Result};
use pcl_component::wit::receipts::{FaultCode, Refusal, Target, TargetType};
use pcl_store::{Id, Kind, Store};

/// The existing record that `--task` or `--job` names.
pub fn resolve(store: &Store, task: Option<&str>, job: Option<&str>) -> Result<Id> {
    match (task, job) {
        (Some(task), None) => store.require(Kind::Task, task),
        (None, Some(job)) => store.require(Kind::Job, job),
        _ => Err(Error::invalid_input("exactly one target is needed")
            .hint("give either --task or --job")),
    }
}

pub fn for_guest(target: Id) -> Target {
    Target { type_: target_type(target.kind), id: target.to_string() }
}

/// Only tasks and jobs are targets.
pub fn target_type(kind: Kind) -> TargetType {
    if kind == Kind::Job { TargetType::AgentJob } else { TargetType::Task }
}

pub fn refused(target: Id, refusal: Refusal) -> Error {
    let error = match refusal.fault {
        None => {
            let message = format!("{} {target} has no bound receipt", target.kind.noun());
            Error::usage("context_pack_bound_receipt_required", message)
        }
        Some(fault) => {
            let error = match fault.code {
                FaultCode::ReceiptBindingMismatch => {
                    Error::usage("context_pack_bound_receipt_mismatch", fault.message)
                        .detail("claimed_target_binding", fault.claimed_target_binding)
                }
                _ => Error::usage("context_pack_bound_receipt_required", fault.message),
            };
            error.detail("evidence_id", fault.receipt_ref.evidence_id).detail("fault", fault.code)
        }
    };
    let commands = refusal.suggested_refresh_commands;
    error
        .hint(format!(
            "run `pcl handoff {target}`; with changes made, `{}` also works",
            commands.join(" && ")
        ))
        .detail("target_type", target.kind.entity())
        .detail("target_id", target)
        .detail("suggested_refresh_commands", commands)
}
