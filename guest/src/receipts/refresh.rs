//! The commands that write a new receipt.

use crate::shell;
use crate::wit::receipts::{Fidelity, RankedFrom, Receipt, RefreshReplay, Target, TargetType};

const BUILD_INDEX: &str = "pcl index build --json";

/// How to repeat `receipt`, for `target` if one is given.
pub fn replay(receipt: &Receipt, target: Option<&Target>, is_stale: bool) -> RefreshReplay {
    let source = &receipt.diff_source;
    let (fidelity, reason) = match diff_flags(receipt) {
        Some(_) => (Fidelity::ScopePreserving, format!("The receipt was ranked from {source}.")),
        None if source == "unknown" => {
            (Fidelity::Generic, "The receipt does not say what it was ranked from.".into())
        }
        None => (Fidelity::Generic, format!("A {source} cannot be had again from its receipt.")),
    };
    let mut replay =
        RefreshReplay { commands: vec![repeat(receipt, target)], fidelity, reason: vec![reason] };
    if is_stale {
        replay.commands.insert(0, BUILD_INDEX.into());
        replay.reason.insert(0, "It is out of date, so the index comes first.".into());
    }
    replay
}

/// What to run when there is no receipt to repeat.
pub fn from_nothing(target: &Target) -> RefreshReplay {
    RefreshReplay {
        commands: vec![BUILD_INDEX.into(), first_receipt(target)],
        fidelity: Fidelity::Unavailable,
        reason: vec!["There is no receipt to repeat.".into()],
    }
}

pub fn first_receipt(target: &Target) -> String {
    format!("pcl impact --diff --for-{} {} --json", target.flag(), target.id)
}

/// The one command that ranks as `receipt` was ranked.
pub fn repeat(receipt: &Receipt, target: Option<&Target>) -> String {
    let flags = diff_flags(receipt).unwrap_or_default();
    let ranked_from = receipt.ranked_from.unwrap_or(RankedFrom::Diff);
    let own_target = receipt
        .target_binding
        .as_ref()
        .map(|binding| Target { type_: binding.target_type, id: shell::word(&binding.target_id) });
    let target = match ranked_from {
        RankedFrom::Diff => target,
        // The text that it was ranked from is its own target's, unless another is asked for.
        RankedFrom::Task | RankedFrom::TaskAndDiff => target.or(own_target.as_ref()),
    };
    let Some(target) = target else { return format!("pcl impact --diff{flags} --json") };

    let id = &target.id;
    let command = match ranked_from {
        RankedFrom::Diff => format!("impact --diff{flags} --for-{} {id}", target.flag()),
        // Only `handoff` ranks from a job's text.
        _ if target.type_ == TargetType::AgentJob => format!("handoff {id}"),
        RankedFrom::Task => format!("impact --from-task {id}"),
        RankedFrom::TaskAndDiff => format!("impact --diff{flags} --from-task {id}"),
    };
    format!("pcl {command} --json")
}

/// The flags behind a `diff_source`, each after a space; nothing if no flags can bring it back.
fn diff_flags(receipt: &Receipt) -> Option<String> {
    let source = receipt.diff_source.as_str();
    if source == "task-text" {
        return Some(String::new());
    }
    let (source, untracked) = match source.strip_suffix("+untracked") {
        Some(tracked) => (tracked, " --include-untracked"),
        None => (source, ""),
    };
    let base = match &receipt.base_ref {
        Some(base) => format!(" --base {}", shell::word(base)),
        None => String::new(),
    };
    match source.split_once("-vs-") {
        Some(("worktree", "index")) if base.is_empty() => Some(format!(" --unstaged{untracked}")),
        Some(("worktree", _)) => Some(format!("{base}{untracked}")),
        Some(("staged", _)) => Some(format!(" --staged{base}{untracked}")),
        Some(("all-changes", _)) => Some(format!(" --all-changes{base}")),
        _ => None,
    }
}
