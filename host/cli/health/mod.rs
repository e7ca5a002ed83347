//! Checks a project as a whole, and mends what can be derived again.

use crate::command::commands;
use crate::{proof, records};

pub mod audit;
pub mod doctor;
mod finding;
mod log_tail;
mod orphans;
pub mod report;
mod rules;
mod upkeep;
pub mod validate;

pub use finding::{Finding, Severity};
pub use validate::{Validation, validate};

commands! {
    pub enum Command {
        /// Check the project's state; --strict also checks the log, links and every stored file
        #[command(after_help = "Example:\n  pcl validate --strict")]
        Validate(validate::Validate),
        /// Explain what is wrong with the project or its set-up, and what to do about it
        #[command(after_help = "Example:\n  pcl doctor")]
        Doctor(doctor::Doctor),
        /// Find and mend a damaged event log or files left by an interrupted command
        Audit(AuditCommand),
        /// Write up a record, a validation, or how well the loop is working
        Report(ReportCommand),
    }
}

commands! {
    pub enum ReportCommand {
        /// Write up what `validate` finds
        #[command(after_help = "Example:\n  pcl report validation --strict")]
        Validation(report::WriteValidation),
        /// Show how much of the work has context and proof, and how large its packs are
        #[command(after_help = "Example:\n  pcl report kpi --since 2026-07-01")]
        Kpi(proof::Kpi),
    }
    flatten { Records(records::report::Command) }
}

commands! {
    pub enum AuditCommand {
        /// Look for damage, and change nothing
        #[command(after_help = "Example:\n  pcl audit check")]
        Check(audit::Check),
        /// Rebuild a damaged log and set orphaned files aside, keeping what is replaced
        #[command(after_help = "Example:\n  pcl audit repair --apply")]
        Repair(audit::Repair),
        /// Append the events that the log does not have yet
        #[command(after_help = "Example:\n  pcl audit flush")]
        Flush(audit::Flush),
    }
}
