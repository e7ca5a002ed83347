//! Why a call did not succeed, from the words that the clients use for it.

use pcl_component::wit::sessions::Cause;

use crate::log::End;
use crate::words::{contains_any, end_of, start_of, starts_with_any};

/// A client says what went wrong first or last. The rest may quote the user's own files.
const TELLING_BYTES: usize = 400;

const REFUSED_BY_PERSON: &[&str] = &[
    "The user doesn't want to",
    "The user rejected",
    "The user dismissed",
    "User rejected",
    "User denied",
    "[Request interrupted by user",
    "[Operation Cancelled] Reason: User",
    "exec command rejected by user",
    "patch rejected by user",
    "rejected by user",
];
const REFUSED_BY_RULE: &[&str] = &[
    "Claude requested permissions",
    "Permission prompt",
    "Permission to ",
    "Permission for ",
    "Permission denied and could not request",
    "This command requires approval",
    "This Bash command contains multiple operations",
    "PreToolUse:",
    "Blocked: ",
    "Hook PreToolUse",
    "The user has specified a rule",
    "Tool execution denied by policy",
    "Tool execution blocked",
    "Tool execution was blocked",
    "Command blocked by",
    "Tool call blocked by",
    "approval policy is ",
    "patch rejected: ",
    "rejected by configuration",
    "automatic approval review denied",
    "This action was rejected",
];
const CANCELLED: &[&str] = &[
    "Sibling tool call errored",
    "Cancelled: parallel tool call",
    "Streaming fallback",
    "[Operation Cancelled]",
    "Skipped due to queued user message",
    "Tool execution aborted",
];
pub const MISSING_PROGRAM: &[&str] = &[
    "command not found",
    ": not found",
    "is not recognized as",
    "Missing script",
    "Script not found",
    "_NO_SCRIPT",
    "\" not found",
    "No rule to make target",
    "does not contain recipe",
    "no task ",
    "no such command",
    "unrecognized subcommand",
    ": No module named",
    "Failed to spawn",
    "could not determine executable",
    "Could not read package.json",
    "could not find `Cargo.toml`",
    "posix_spawn",
];
const CAUSES: [(Cause, &[&str]); 6] = [
    (Cause::EditBeforeRead, &["has not been read yet", "You must read ", "modified since"]),
    (
        Cause::TextNotUnique,
        &[
            "matches of the string",
            "ultiple matches",
            "occurrences of the text",
            "1 occurrence but",
        ],
    ),
    (
        Cause::TextNotFound,
        &[
            "to replace not found",
            "not find oldString",
            "oldString not found",
            "Failed to find expected lines",
            "Failed to find context",
            "not find the exact text",
            "0 occurrences found",
            "No match found",
        ],
    ),
    (
        Cause::TimedOut,
        &[
            "ommand timed out",
            "Exit code 124",
            "Exit code 143",
            "Exit code 137",
            "exceeded the timeout",
            "exceeding timeout",
        ],
    ),
    (Cause::MissingProgram, MISSING_PROGRAM),
    (
        Cause::MissingFile,
        &[
            "ile does not exist",
            "ath does not exist",
            "o such file",
            "ENOENT",
            "ile not found",
            "ath not found",
        ],
    ),
];

/// The cause of a failure that printed `text`.
pub fn of(text: &str) -> Cause {
    let (start, end) = (start_of(text, TELLING_BYTES), end_of(text, TELLING_BYTES));
    for part in [start, end] {
        if let Some((cause, _)) = CAUSES.iter().find(|(_, phrases)| contains_any(part, phrases)) {
            return *cause;
        }
    }
    Cause::Other
}

/// How a call ended whose error reads `text`, if the client did not let it run.
pub fn refusal(text: &str) -> Option<End> {
    let text =
        text.trim_start().trim_start_matches("<tool_use_error>").trim_start_matches("Error: ");
    // Codex wraps the reason, as in `exec_command failed: Rejected("… rejected by user")`.
    let first_line = start_of(text, TELLING_BYTES).lines().next().unwrap_or_default();
    let is_wrapped = first_line.contains("Rejected(") || first_line.contains("` rejected: ");
    let blames_user = first_line.contains("rejected by user") && !first_line.contains("settings");
    if starts_with_any(text, REFUSED_BY_PERSON) || (is_wrapped && blames_user) {
        Some(End::Refused(Cause::RefusedByPerson))
    } else if starts_with_any(text, REFUSED_BY_RULE) || is_wrapped {
        Some(End::Refused(Cause::RefusedByRule))
    } else if starts_with_any(text, CANCELLED) {
        Some(End::Cancelled)
    } else {
        None
    }
}
