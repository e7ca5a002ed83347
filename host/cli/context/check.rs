//! `pcl context check`, and the same answer for other commands.

use pcl_base::error::Result;
use pcl_base::json;
use pcl_component::wit::receipts::{BoundStatus, Candidate, CheckRequest, Readiness};
use pcl_store::{Id, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::{receipts, sources, target};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

#[derive(clap::Args)]
pub struct Check {
    /// The task to check
    #[arg(long, value_name = "ID", required_unless_present = "job", conflicts_with = "job")]
    pub task: Option<String>,
    /// The job to check
    #[arg(long, value_name = "ID")]
    pub job: Option<String>,
    /// Fail unless the target has an intact receipt of its own
    #[arg(long)]
    pub require_bound_receipt: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct CheckReport {
    pub context_check: ContextCheck,
}

#[derive(Serialize, JsonSchema)]
pub struct ContextCheck {
    #[serde(flatten)]
    pub readiness: Readiness,
    pub supporting_evidence_count: usize,
}

/// A target's own newest receipt, as it stands now.
pub struct BoundReceipt {
    /// Its status, its id, and which of its files have changed.
    pub readiness: Readiness,
    /// Empty unless the receipt is intact.
    pub candidates: Vec<Candidate>,
}

impl Run for Check {
    type Report = CheckReport;

    fn run(self, invocation: &Invocation) -> Result<CheckReport> {
        let store = Store::open(&invocation.project()?)?;
        store.snapshot(|| {
            let id = target::resolve(&store, self.task.as_deref(), self.job.as_deref())?;
            let readiness =
                examine(invocation, &store, &[id], self.require_bound_receipt)?.remove(0).readiness;
            let supporting_evidence_count = store.linked_ids(id, Role::Supporting)?.len();
            Ok(CheckReport { context_check: ContextCheck { readiness, supporting_evidence_count } })
        })
    }
}

/// The receipt bound to each task or job. Having none, or a damaged one, is a status and no error.
pub fn bound_receipts(
    invocation: &Invocation,
    store: &Store,
    targets: &[Id],
) -> Result<Vec<BoundReceipt>> {
    examine(invocation, store, targets, false)
}

fn examine(
    invocation: &Invocation,
    store: &Store,
    targets: &[Id],
    require_bound: bool,
) -> Result<Vec<BoundReceipt>> {
    let mut requests = receipts::requests(store, targets, require_bound, None)?;
    sources::observe(store.project(), requests.iter_mut().flat_map(|it| &mut it.stored));
    let mut examined = Vec::new();
    for (selection, &id) in requests.into_iter().zip(targets) {
        let request = CheckRequest { selection };
        let answer = invocation.guest.call(&request)?;
        let readiness = answer.map_err(|refusal| target::refused(id, refusal))?;
        let mut candidates = Vec::new();
        if readiness.target_bound_code_context.status == BoundStatus::Present
            && let Some(linked) = request.selection.stored.first()
        {
            candidates = receipts::candidates(linked).to_vec();
        }
        examined.push(BoundReceipt { readiness, candidates });
    }
    Ok(examined)
}

impl Report for CheckReport {
    fn render(&self, page: &mut Page) {
        let ContextCheck { readiness, supporting_evidence_count } = &self.context_check;
        let context = &readiness.target_bound_code_context;
        let receipt = context.receipt_ref.as_ref();
        let status = json::spelled(context.status);
        page.heading(format!("{}: bound receipt {status}", readiness.target.id));
        page.fields([
            ("receipt", receipt.and_then(|it| it.evidence_id.clone()).unwrap_or_default()),
            ("recorded", receipt.and_then(|it| it.created_at.clone()).unwrap_or_default()),
            ("supporting evidence", supporting_evidence_count.to_string()),
            ("warning", readiness.warnings.join(" ")),
            ("refresh with", readiness.recommended_refresh_command.clone().unwrap_or_default()),
            ("pack with", readiness.canonical_context_pack_command.clone()),
        ]);
    }
}
