//! Finds a check in `pcl.yaml` that would not run as it is written. A project that has one would
//! believe itself tested.

use crate::error::Error;

/// The names that run unless `finish.checks` says otherwise, in order.
pub const USUAL_CHECKS: [&str; 5] = ["lint", "typecheck", "test", "e2e", "build"];

/// How a word of a command's name begins if the command is meant as a check.
const CHECK_WORDS: [&str; 14] = [
    "check",
    "clippy",
    "e2e",
    "eslint",
    "integration",
    "jest",
    "lint",
    "mypy",
    "pytest",
    "spec",
    "test",
    "typecheck",
    "unit",
    "vitest",
];
/// These make it something to run by hand, as in `test:watch`.
const MANUAL_WORDS: [&str; 6] = ["checkout", "debug", "fix", "ui", "update", "watch"];

/// Whether a name that is not one of the usual ones seems to be meant as a check all the same.
pub fn seems_a_check(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let is_check_word = |word: &&str| CHECK_WORDS.iter().any(|start| word.starts_with(start));
    let is_misspelt = USUAL_CHECKS.iter().any(|usual| is_one_slip_from(&name, usual));
    (is_misspelt || words.iter().any(is_check_word))
        && !words.iter().any(|word| MANUAL_WORDS.contains(word))
}

/// One letter added or dropped, or two swapped. One changed letter too often gives another word.
fn is_one_slip_from(name: &str, usual: &str) -> bool {
    let same_start = name.bytes().zip(usual.bytes()).take_while(|(a, b)| a == b).count();
    match (&name.as_bytes()[same_start..], &usual.as_bytes()[same_start..]) {
        ([_, rest @ ..], other) | (other, [_, rest @ ..]) if rest == other => true,
        ([a, b, rest @ ..], [c, d, other @ ..]) => (a, b, rest) == (d, c, other),
        _ => false,
    }
}

pub fn never_runs(name: &str) -> Error {
    Error::invalid_input(format!("`{name}` in pcl.yaml looks like a check, but would never run"))
        .hint(format!(
            "call it one of {}, or say which commands are checks with `finish: {{checks: [...]}}`",
            USUAL_CHECKS.join(", ")
        ))
        .detail("name", name)
}

pub fn is_only_comments(command: &str) -> bool {
    command.lines().map(str::trim).all(|line| line.is_empty() || line.starts_with('#'))
}

/// A mistake in how the commands are written that the parsed values no longer show.
pub fn misread_line(yaml: &str) -> Option<Error> {
    let mut in_commands = false;
    // The indent of a name whose command continues on the lines below.
    let mut block = None;
    for (number, line) in (1..).zip(yaml.lines()) {
        let text = line.trim_start();
        let indent = line.len() - text.len();
        if text.is_empty() || text.starts_with('#') || block.is_some_and(|name| indent > name) {
            continue;
        }
        let (key, value) = text.split_once(": ").unwrap_or((text.trim_end_matches(':'), ""));
        let value = value.trim();
        block = value.starts_with(['|', '>', '"', '\'']).then_some(indent);
        let mistake = |problem: &str, hint: &str| {
            Some(Error::invalid_input(format!("pcl.yaml, line {number}: {problem}")).hint(hint))
        };
        if indent == 0 {
            in_commands = key.trim() == "commands";
            if USUAL_CHECKS.contains(&key) && !value.is_empty() && !value.starts_with(['{', '[']) {
                return mistake(&format!("`{key}` would never run"), "indent it under `commands:`");
            }
        }
        let is_tag = |value: &str| value.starts_with('!') && !value.starts_with("!!str");
        let inline = value.strip_prefix('{').into_iter().flat_map(|map| map.split(": ").skip(1));
        if in_commands && [text, value].into_iter().chain(inline).any(is_tag) {
            return mistake("YAML would drop the `!` of this command", "put the command in quotes");
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_are_meant_as_checks_are_told_from_other_commands() {
        for name in ["tests", "type-check", "unit_tests", "test:api", "Linting", "tset", "buld"] {
            assert!(seems_a_check(name), "{name}");
        }
        for name in
            ["deploy", "install", "dev", "format", "list", "test:watch", "lint-fix", "latest"]
        {
            assert!(!seems_a_check(name), "{name}");
        }
    }

    #[test]
    fn a_negation_that_yaml_would_drop_is_found_wherever_it_stands() {
        for value in ["\n  test: ! grep a b", "\n  test:\n    !grep a b", " {test: ! grep a b}"] {
            assert!(misread_line(&format!("commands:{value}\n")).is_some(), "{value}");
        }
        for value in ["'! grep a b'", "|\n    ! grep a b", "test ! -f a", "a\nother:\n  b: !tag c"]
        {
            assert!(misread_line(&format!("commands:\n  test: {value}\n")).is_none(), "{value}");
        }
    }
}
