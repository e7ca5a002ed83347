//! Makes a failure on any line of a script, or in any part of a pipe, fail the whole.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// With `-p`, bash takes no start-up file and no functions from the environment.
pub const BASH_OPTIONS: [&str; 4] = ["-p", "-e", "-o", "pipefail"];
/// `set -e` ignores a failure in `a && b` and after `!`.
const MISSED_BY_SET_E: [&str; 2] = ["&&", "! "];
/// In bash 3.2, which macOS has, it also ignores one in `( … )`, `(( … ))` and `[[ … ]]`, and in a
/// pipe that ends in a block.
const MISSED_BY_OLD_BASH: [&str; 3] = ["(", "[[", "|"];
const DEFINE_GUARD: &str = r#"pcl_status() { return "$1"; }; "#;
/// Repeats the last status as that of a plain command, which `set -e` obeys in every shell.
const GUARD: &str = "pcl_status $?;";

/// Puts a guard after each complete command whose failure `set -e` might miss.
pub fn stopping_at_failures(command: &str, shell: &Path) -> String {
    let mut script = String::new();
    let mut copied = 0;
    let mut guarded = 0;
    for (position, separator) in command.trim_end().match_indices(['\n', ';']) {
        let (before, after) = command.split_at(position + 1);
        let has_any = |signs: &[&str]| signs.iter().any(|it| before[guarded..].contains(it));
        let is_plain_separator = !before.ends_with("\\;") && !after.starts_with([';', '&']);
        // A guard would replace the statuses that the next line asks for.
        let is_handled =
            after.trim_start().lines().next().is_some_and(|it| it.contains("PIPESTATUS"));
        let may_be_missed =
            has_any(&MISSED_BY_SET_E) || (has_any(&MISSED_BY_OLD_BASH) && !is_handled);
        if may_be_missed && is_plain_separator && is_complete(before, shell) {
            script += &before[copied..];
            script += GUARD;
            copied = before.len();
            // A `;` may be inside a comment, where the guard has no effect.
            if separator == "\n" {
                guarded = copied;
            }
        }
    }
    let definition = if copied > 0 { DEFINE_GUARD } else { "" };
    format!("{definition}{script}{}", &command[copied..])
}

/// Asks the shell itself. An open quote, block or here-document would swallow the closing brace.
fn is_complete(commands: &str, shell: &Path) -> bool {
    let mut parse = Command::new(shell);
    // `-p` would keep these out, but BusyBox's shell refuses it.
    for variable in ["BASH_ENV", "BASHOPTS", "SHELLOPTS"] {
        parse.env_remove(variable);
    }
    parse.arg("-n").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let Ok(mut parser) = parse.spawn() else { return false };
    if let Some(mut input) = parser.stdin.take() {
        // The shell stops reading at an error, which its status then reports.
        let _ = write!(input, "{{ {commands}\n}}");
    }
    parser.wait().is_ok_and(|status| status.success())
}
