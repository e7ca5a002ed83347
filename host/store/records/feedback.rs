//! What became of the checks that receipts suggested.

use crate::Id;
use crate::row::record;
use crate::vocabulary::vocabulary;

record! {
    Feedback: Kind::Feedback {
        suggestion_id: String,
        receipt_evidence_id: Id,
        status: FeedbackStatus,
        result: Option<FeedbackResult>,
        supporting_evidence_id: Option<Id>,
        note: Option<String>,
        created_at: String,
    }
}

vocabulary! {
    pub enum FeedbackStatus {
        Executed,
        Skipped,
        NotApplicable,
    }
}

vocabulary! {
    pub enum FeedbackResult {
        Passed,
        Failed,
        Inconclusive,
    }
}
