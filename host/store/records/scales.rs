//! The scales that several kinds of record share.

use crate::vocabulary::vocabulary;

vocabulary! {
    pub enum Level {
        Low,
        Medium,
        High,
    }
}

vocabulary! {
    /// The worst comes first.
    pub enum Severity {
        Critical,
        High,
        Medium,
        Low,
    }
}

vocabulary! {
    /// The status of a run or a job.
    pub enum Progress {
        Queued,
        Running,
        Blocked,
        Failed,
        Passed,
        Cancelled,
    }
}

impl Progress {
    pub const ACTIVE: &[Self] = &[Self::Queued, Self::Running, Self::Blocked];

    pub fn is_active(self) -> bool {
        Self::ACTIVE.contains(&self)
    }
}
