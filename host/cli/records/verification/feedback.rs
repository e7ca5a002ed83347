//! What became of the checks that receipts suggested.

use std::path::Path;

use clap::Args;
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files;
use pcl_store::records::{Feedback, FeedbackResult, FeedbackStatus};
use pcl_store::{
    EventType, EvidenceRow, EvidenceType, Id, Kind, Record, Store, Transaction, Vocabulary,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::output::{Page, Report};
use crate::records::common::{Edit, optional, reference};

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl verification feedback --suggestion E-0001/VS-01 --status executed \\\n    \
                        --result passed --evidence E-0002"
)]
pub struct Give {
    /// The id that `pcl receipt show` gives the suggestion
    #[arg(long)]
    pub suggestion: String,
    /// executed, skipped or not_applicable
    #[arg(long)]
    pub status: String,
    /// passed, failed or inconclusive; only if executed
    #[arg(long)]
    pub result: Option<String>,
    /// The id of evidence that shows it; needed if executed
    #[arg(long)]
    pub evidence: Option<String>,
    /// Anything else worth knowing
    #[arg(long, allow_hyphen_values = true)]
    pub note: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Given {
    pub feedback: Feedback,
}

impl Edit for Give {
    type Report = Given;

    fn apply(self, tx: &Transaction) -> Result<Given> {
        let coded = |code| move |error| Error { code, ..error };
        let status = FeedbackStatus::parse("status", &self.status)
            .map_err(coded("verification_feedback_invalid_status"))?;
        let result = FeedbackResult::parse_optional("result", self.result);
        let result = result.map_err(coded("verification_feedback_invalid_result"))?;
        let evidence = self.evidence.as_deref().and_then(optional);
        let misfit = match (status, result, &evidence) {
            (FeedbackStatus::Executed, None, _) => {
                Some(("verification_feedback_result_required", "add --result"))
            }
            (FeedbackStatus::Executed, _, None) => {
                Some(("verification_feedback_evidence_required", "add --evidence"))
            }
            (FeedbackStatus::Executed, ..) | (_, None, _) => None,
            _ => Some(("verification_feedback_result_not_allowed", "leave out --result")),
        };
        if let Some((code, hint)) = misfit {
            let message =
                "a check has a result and evidence if it was executed, and no result otherwise";
            return Err(Error::usage(code, message)
                .hint(hint)
                .detail("status", status)
                .detail("result", result));
        }
        let (receipt_evidence_id, suggestion_id) = find_suggestion(tx, &self.suggestion)?;
        let feedback = Feedback {
            id: tx.next_id(Kind::Feedback)?,
            suggestion_id,
            receipt_evidence_id,
            status,
            result,
            supporting_evidence_id: reference(tx, Kind::Evidence, evidence)
                .map_err(|unknown| unknown.detail("supporting_evidence_id", &self.evidence))
                .map_err(coded("verification_feedback_missing_evidence"))?,
            note: self.note.as_deref().and_then(optional),
            created_at: tx.time(),
        };
        Ok(Given {
            feedback: feedback.create(tx, EventType::VerificationFeedbackRecorded, ())?.record,
        })
    }
}

impl Report for Given {
    fn render(&self, page: &mut Page) {
        page.line(self.feedback.id);
    }
}

/// The receipt that made a suggestion, and the suggestion's id as the receipt spells it.
fn find_suggestion(store: &Store, named: &str) -> Result<(Id, String)> {
    let refuse = |code, message: String| {
        Error::usage(code, message)
            .hint("`pcl receipt show --latest` lists suggestions, with ids such as E-0001/VS-01")
            .detail("suggestion_id", named)
    };
    let parts =
        named.trim().split_once('/').and_then(|(receipt, rest)| Some((Id::parse(receipt)?, rest)));
    let (receipt, rest) = parts.ok_or_else(|| {
        refuse(
            "verification_feedback_invalid_suggestion_id",
            format!("`{named}` is not a suggestion id"),
        )
    })?;
    let refuse = |code, message| refuse(code, message).detail("receipt_evidence_id", receipt);
    let row = EvidenceRow::get_if_present(store, receipt)?
        .filter(|row| row.is(EvidenceType::ContextReceipt))
        .ok_or_else(|| {
            refuse("verification_feedback_unknown_receipt", format!("{receipt} is not a receipt"))
        })?;
    let suggested = suggestions(&store.project().root, &row).map_err(|cause| {
        refuse("verification_feedback_unreadable_receipt", cause.message)
            .detail("receipt_path", &row.path)
    })?;
    let id = format!("{receipt}/{}", rest.to_uppercase());
    if !suggested.iter().flatten().any(|made| *made == id) {
        return Err(refuse(
            "verification_feedback_suggestion_absent",
            format!("{receipt} does not suggest {id}"),
        ));
    }
    Ok((receipt, id))
}

/// The id of each suggestion in a receipt. Early receipts gave them none.
pub fn suggestions(root: &Path, receipt: &EvidenceRow) -> Result<Vec<Option<String>>> {
    #[derive(Deserialize)]
    struct Suggesting {
        #[serde(default)]
        verification_suggestions: Vec<serde_json::Value>,
    }

    let path = root.join(&receipt.path);
    let bytes = files::read_artifact(&path).reading(&path)?;
    let parsed: Suggesting = serde_json::from_str(&files::decode(&bytes)).map_err(|cause| {
        Error::invalid_input(format!("receipt {} is damaged: {cause}", receipt.id))
    })?;
    Ok(parsed
        .verification_suggestions
        .iter()
        .map(|it| it["id"].as_str().map(String::from))
        .collect())
}
