//! `pcl receipt show`.

use std::path::Path;

use pcl_base::error::{Error, Result};
use pcl_base::files;
use pcl_component::wit::receipts::{
    Artifact, Change, Fault, FaultCode, StoredReceipt, Summary, SummaryRequest,
};
use pcl_store::{EvidenceRow, EvidenceType, Id, Kind, Record, Store};

use super::{CodeContext, RECEIPT_CONTRACT, receipts, sources};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

const MAKE_ONE: &str = "pcl impact --diff --json";
const SHOW_LATEST: &str = "pcl receipt show --latest";

#[derive(clap::Args)]
pub struct Show {
    /// An evidence id, or the path of a receipt
    #[arg(value_name = "ID|PATH")]
    pub receipt: Option<String>,
    /// Show the newest receipt
    #[arg(long)]
    pub latest: bool,
}

impl Run for Show {
    type Report = CodeContext;

    fn run(self, invocation: &Invocation) -> Result<CodeContext> {
        let store = Store::open(&invocation.project()?)?;
        let mut stored = match (self.receipt.as_deref(), self.latest) {
            (None, true) => latest(&store)?,
            (Some(text), false) => match Id::parse(text).filter(|id| id.kind == Kind::Evidence) {
                Some(id) => by_id(&store, id)?,
                None => by_path(&store, &invocation.folder, text)?,
            },
            (None, false) => {
                let message = "name a receipt by its id or path, or give --latest";
                return Err(unusable("missing_receipt_ref", message, &[SHOW_LATEST]));
            }
            (Some(_), true) => {
                let message = "give either a receipt or --latest, not both";
                return Err(unusable("ambiguous_receipt_ref", message, &[SHOW_LATEST]));
            }
        };
        sources::observe(store.project(), [&mut stored]);
        let request = SummaryRequest { stored, now: invocation.now.unix_seconds() };
        let summary = invocation.guest.call(&request)?;
        summary.map(CodeContext::from).map_err(|fault| untrusted(fault, &request.stored.artifact))
    }
}

fn latest(store: &Store) -> Result<StoredReceipt> {
    let id = receipts::newest(store)?.ok_or_else(|| {
        let next = ["pcl index build --json", MAKE_ONE];
        unusable("missing_receipt", "no receipt has been recorded", &next)
            .hint("run `pcl handoff --new \"what to do\"`, or `pcl impact --diff` after a change")
    })?;
    by_id(store, id)
}

fn by_id(store: &Store, id: Id) -> Result<StoredReceipt> {
    let error = match EvidenceRow::get_if_present(store, id)? {
        Some(row) if row.is(EvidenceType::ContextReceipt) => return receipts::load(store, id),
        Some(EvidenceRow { r#type: other, .. }) => {
            let message = format!("evidence {id} is of type {other}, not a receipt");
            unusable("non_receipt_evidence_id", &message, &[SHOW_LATEST])
                .detail("evidence_type", other)
        }
        None => unusable(
            "unknown_evidence_id",
            &format!("evidence {id} does not exist"),
            &[SHOW_LATEST],
        ),
    };
    Err(error.detail("evidence_id", id))
}

/// A file that the database knows is held to its record; any other is taken as it is.
fn by_path(store: &Store, folder: &Path, text: &str) -> Result<StoredReceipt> {
    let root = &store.project().root;
    // The path may be relative to the working folder, or to the project as reports print it.
    let path = dunce::canonicalize(folder.join(text))
        .or_else(|_| dunce::canonicalize(root.join(text)))
        .unwrap_or_else(|_| root.join(text));
    let relative = files::with_slashes(path.strip_prefix(root).unwrap_or(&path));
    match EvidenceRow::at_path(store, EvidenceType::ContextReceipt, &relative)? {
        Some(row) => receipts::load(store, row.id),
        None => Ok(receipts::load_loose(&path, text)),
    }
}

fn untrusted(fault: Fault, artifact: &Artifact) -> Error {
    let kind = match fault.code {
        FaultCode::ReceiptMissing | FaultCode::ReceiptUnreadable => "missing_receipt_file",
        FaultCode::ReceiptMalformed => "invalid_receipt_json",
        FaultCode::ReceiptContractUnsupported => "wrong_receipt_contract_version",
        FaultCode::ReceiptHashMismatch
        | FaultCode::ReceiptEvidenceIdMismatch
        | FaultCode::ReceiptBindingMismatch => "altered_receipt",
    };
    let mut error = unusable(kind, &fault.message, &[MAKE_ONE])
        .hint("check the path, or make a new receipt with `pcl handoff` or `pcl impact`")
        .detail("fault", fault.code)
        .detail("receipt_path", fault.receipt_ref.receipt_path);
    if let Some(id) = fault.receipt_ref.evidence_id {
        error = error.detail("evidence_id", id);
    }
    match artifact {
        Artifact::OtherContract(version) => error
            .detail("contract_version", version)
            .detail("expected_contract_version", RECEIPT_CONTRACT),
        _ => error,
    }
}

fn unusable(kind: &str, message: &str, next_actions: &[&str]) -> Error {
    Error::invalid_input(message)
        .hint(format!("run `{}`", next_actions.join("`, then `")))
        .detail("receipt_error", kind)
        .detail("next_actions", next_actions)
}

impl Report for CodeContext {
    fn render(&self, page: &mut Page) {
        render_facts(page, &self.summary);
        render_files(page, &self.summary);
        render_checks(page, &self.summary);
        render_warnings(page, &self.summary);
    }
}

fn render_facts(page: &mut Page, summary: &Summary) {
    let text = |value: &Option<String>| value.clone().unwrap_or_default();
    let nonzero = |count: u32| if count == 0 { String::new() } else { count.to_string() };
    let omitted: Vec<String> =
        summary.omissions.iter().map(|it| format!("{} {}", it.count, it.reason)).collect();
    page.heading(format!("Receipt {}", text(&summary.receipt_ref.evidence_id)).trim_end());
    page.fields([
        ("path", text(&summary.receipt_ref.receipt_path)),
        ("recorded", text(&summary.receipt_ref.created_at)),
        ("ranked from", summary.diff_source.clone()),
        ("changed files", summary.changed_file_count.to_string()),
        ("excluded files", nonzero(summary.excluded_changed_file_count)),
        ("sensitive files", nonzero(summary.sensitive_omitted_count)),
        ("passed over", omitted.join("; ")),
        ("refresh with", summary.refresh_replay.commands.join(" && ")),
    ]);
}

fn render_files(page: &mut Page, summary: &Summary) {
    let files = &summary.included_candidate_context_top;
    let mut rows = Vec::new();
    for file in files {
        let changed = summary.changed_since_receipt.iter().find(|it| it.path == file.path);
        let since = match changed.map(|it| it.change) {
            Some(Change::Modified) => "modified",
            Some(Change::Missing) => "gone",
            None => "",
        };
        rows.push([file.path.clone(), since.into(), file.reason.clone()]);
    }
    page.heading(format!("Files ({} of {})", files.len(), summary.included_total));
    page.table(["path", "since", "reason"], rows);
}

fn render_checks(page: &mut Page, summary: &Summary) {
    if !summary.verification_suggestions.is_empty() {
        page.heading("Checks");
    }
    for suggestion in &summary.verification_suggestions {
        match &suggestion.id {
            Some(id) => page.line(format!("{id}  {}", suggestion.command)),
            None => page.line(&suggestion.command),
        }
    }
}

fn render_warnings(page: &mut Page, summary: &Summary) {
    let mut warnings: Vec<&String> = Vec::new();
    warnings.extend(&summary.age_warning);
    warnings.extend(&summary.staleness_warnings);
    warnings.extend(&summary.untracked_omission_warning);
    if !warnings.is_empty() {
        page.heading("Warnings");
    }
    for warning in warnings {
        page.line(warning);
    }
}
