//! Tells a command that rewrites source files from one that only checks them.

use std::path::Path;

use super::{build_files, ruff_fixes};

/// Options that make any program write its fixes or its new snapshots.
const WRITING_OPTIONS: [&str; 13] = [
    "--apply",
    "--apply-unsafe",
    "--auto-correct",
    "--autocorrect",
    "--autofix",
    "--fix",
    "--fix-only",
    "--in-place",
    "--snapshot-update",
    "--update-snapshot",
    "--update-snapshots",
    "--updateSnapshot",
    "--write",
];

/// Programs that write when they are given this option.
const WRITES_WITH: [(&str, &str); 14] = [
    ("autopep8", "-i"),
    ("clang-format", "-i"),
    ("gofmt", "-w"),
    ("gofumpt", "-w"),
    ("goimports", "-w"),
    ("jest", "-u"),
    ("prettier", "-w"),
    ("rubocop", "-A"),
    ("rubocop", "-a"),
    ("sed", "-i"),
    ("shfmt", "-w"),
    ("vitest", "--update"),
    ("vitest", "-u"),
    ("yapf", "-i"),
];

/// Commands that write unless they are given one of the `CHECKING_OPTIONS`.
const WRITES_BY_DEFAULT: [&[&str]; 15] = [
    &["black"],
    &["cargo", "fix"],
    &["cargo", "fmt"],
    &["deno", "fmt"],
    &["dprint", "fmt"],
    &["go", "fmt"],
    &["go", "mod", "tidy"],
    &["gts", "fix"],
    &["isort"],
    &["lint-staged"],
    &["pre-commit", "run"],
    &["ruff", "format"],
    &["rustfmt"],
    &["terraform", "fmt"],
    &["vue-cli-service", "lint"],
];
const CHECKING_OPTIONS: [&str; 7] =
    ["--check", "--check-only", "--diff", "--no-fix", "-c", "-check", "-diff"];

/// The first step of `command`, or of a script that it runs, that edits files.
pub fn editing_step(tree: &Path, command: &str) -> Option<String> {
    for step in build_files::steps(tree, command) {
        let names: Vec<&str> = step.words.iter().map(|word| plain_name(word)).collect();
        if edits(&names, &step.folder) {
            return Some(step.words.join(" "));
        }
    }
    None
}

/// A program without its folder, and `--fix=true` as `--fix`.
fn plain_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word).trim_end_matches("=true")
}

/// A program may come after a launcher such as `uv run`, so it is looked for among all the words.
fn edits(words: &[&str], folder: &Path) -> bool {
    let only_mentions = matches!(words.first(), Some(&("echo" | "printf" | "which" | "command")));
    if only_mentions || words.contains(&"install") {
        return false;
    }
    let has = |word: &str| words.contains(&word);
    let has_command = |command: &[&str]| words.windows(command.len()).any(|it| it == command);
    if WRITING_OPTIONS.into_iter().any(has)
        || WRITES_WITH.iter().any(|(program, option)| has(program) && has(option))
    {
        return true;
    }
    let writes_by_default = WRITES_BY_DEFAULT.into_iter().any(has_command)
        || (has_command(&["ruff", "check"]) && ruff_fixes(folder));
    writes_by_default && !CHECKING_OPTIONS.into_iter().any(has)
}
