//! What became of the checks that receipts suggested.

use std::path::Path;

use clap::Args;
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::{Id, Kind};
use crate::output::{Page, Report};
use crate::records::citation::Citation;
use crate::records::model::{Edit, Record, Word, optional, record, reference, words};
use crate::store::{Change, RECEIPT_TYPE, Store};

record! {
    Feedback: Kind::Feedback {
        suggestion_id: String,
        receipt_evidence_id: Id,
        status: Uptake,
        result: Option<Outcome>,
        supporting_evidence_id: Option<Id>,
        note: Option<String>,
        created_at: String,
    }
}

words! { Uptake { Executed = "executed", Skipped = "skipped", NotApplicable = "not_applicable" } }

words! { Outcome { Passed = "passed", Failed = "failed", Inconclusive = "inconclusive" } }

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

    fn apply(self, change: &Change) -> Result<Given> {
        let coded = |code| move |error| Error { code, ..error };
        let status = Uptake::parse("status", &self.status)
            .map_err(coded("verification_feedback_invalid_status"))?;
        let result = self.result.map(|result| Outcome::parse("result", &result)).transpose();
        let result = result.map_err(coded("verification_feedback_invalid_result"))?;
        let evidence = self.evidence.as_deref().and_then(optional);
        let misfit = match (status, result, &evidence) {
            (Uptake::Executed, None, _) => {
                Some(("verification_feedback_result_required", "add --result"))
            }
            (Uptake::Executed, _, None) => {
                Some(("verification_feedback_evidence_required", "add --evidence"))
            }
            (Uptake::Executed, ..) | (_, None, _) => None,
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
        let (receipt_evidence_id, suggestion_id) = find_suggestion(change, &self.suggestion)?;
        let feedback = Feedback {
            id: change.next_id(Kind::Feedback)?,
            suggestion_id,
            receipt_evidence_id,
            status,
            result,
            supporting_evidence_id: reference(change, Kind::Evidence, evidence)
                .map_err(|unknown| unknown.detail("supporting_evidence_id", &self.evidence))
                .map_err(coded("verification_feedback_missing_evidence"))?,
            note: self.note.as_deref().and_then(optional),
            created_at: change.now.to_string(),
        };
        Ok(Given {
            feedback: feedback.create(change, "verification_feedback_recorded", ())?.record,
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
    let row = Citation::first(store, "WHERE id = ? AND type = ?", (receipt, RECEIPT_TYPE))?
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
pub fn suggestions(root: &Path, receipt: &Citation) -> Result<Vec<Option<String>>> {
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
