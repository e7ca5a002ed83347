//! Tells what the checks wrote themselves from what somebody edited while they ran.
//!
//! Nothing on disk says who wrote a file. But the checks write theirs on every run, and an editor
//! does not, so a second run settles it.

use super::role::is_code;
use crate::comparison::need::names_every_failure;
use crate::impact::paths::split;
use crate::wit::proof::{CheckRun, DisturbedFile, SettleRequest, Settlement};

const REPORT_ENDINGS: &[&str] = &[".cov", ".lcov", ".log", ".prof", ".trx"];
const REPORT_BEGINNINGS: &[&str] = &["TEST-", "cover.", "coverage.", "junit", "lcov.", "report."];

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    /// The checks rewrite it with the same contents.
    Harmless,
    /// The checks' own output.
    Byproduct,
    /// It may not have been checked as it is now.
    Unchecked,
    /// A check that edits tracked files has not passed on the result.
    TrackedChange,
}

pub fn effect(file: &DisturbedFile) -> Effect {
    let is_habitual = file.habitual == Some(true);
    let is_restored = file.restored == Some(true);
    let looks_like_output = is_habitual || (!file.existed && is_named_like_a_report(&file.path));
    if looks_like_output && !file.tracked && !is_code(&file.path) {
        Effect::Byproduct
    } else if is_restored && is_habitual {
        Effect::Harmless
    } else if file.tracked && !is_restored {
        Effect::TrackedChange
    } else {
        Effect::Unchecked
    }
}

pub fn paths_with(wanted: Effect, files: &[DisturbedFile]) -> Vec<String> {
    let found = files.iter().filter(|file| effect(file) == wanted);
    found.map(|file| file.path.clone()).collect()
}

pub fn settle(request: &SettleRequest) -> Settlement {
    let has = |wanted| request.disturbed.iter().any(|file| effect(file) == wanted);
    Settlement {
        run_again: has(Effect::Unchecked)
            && !has(Effect::TrackedChange)
            && request.checks.iter().all(may_let_the_task_close),
        byproducts: paths_with(Effect::Byproduct, &request.disturbed),
    }
}

fn may_let_the_task_close(check: &CheckRun) -> bool {
    check.exit_code == Some(0) || check.report.as_ref().is_some_and(names_every_failure)
}

fn is_named_like_a_report(path: &str) -> bool {
    let name = split(path).1;
    REPORT_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || REPORT_BEGINNINGS.iter().any(|beginning| name.starts_with(beginning))
}
