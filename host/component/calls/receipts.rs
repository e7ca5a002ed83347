//! The functions of the `receipts` interface.

use crate::wit::receipts::{
    CheckRequest, Choice, Fault, Readiness, Refusal, SelectionRequest, Summary, SummaryRequest,
    VerificationRequest,
};

super::calls! {
    "receipts" {
        "select": SelectionRequest => Result<Option<Choice>, Refusal>,
        "check": CheckRequest => Result<Readiness, Refusal>,
        "summarize": SummaryRequest => Result<Summary, Fault>,
        "verify": VerificationRequest => Vec<Fault>,
    }
}
