//! Reduces a request to the two things kept of it: what it is a repeat of, and what it is for.

use pcl_component::wit::sessions::Intent;
use unicode_normalization::UnicodeNormalization;

use crate::words::{Words, starts_with_any};

/// How text starts that a client sends in the user's name.
const NOT_TYPED: &[&str] = &[
    "Stop hook feedback:",
    "This session is being continued",
    "Caveat: The messages below",
    "Continue from where you left off.",
    "# AGENTS.md instructions",
    "System: Please continue.",
    "{\"task_id\":",
];
const TAGS_AROUND_TYPED_TEXT: Words = Words("user_query user_request pasted_content pasted-text");
const OPENING_CHARACTERS: usize = 240;
const POLITE: &[&str] = &["please ", "can you ", "could you ", "would you ", "kindly ", "pls "];
const THIS_ANALYSIS: &[&str] = &[
    "pcl sessions bundle",
    "pcl sessions facts",
    "pcl sessions verify",
    "pcl sessions locate",
    "better harness",
];
const LIFECYCLE: &[&str] =
    &["plan", "spec", "specify", "debug", "test", "tests", "review", "release", "deploy"];

/// What a person typed: `text` without the tagged blocks that a client put before it. `None` if
/// nothing is left. Clients keep adding such tags, and all are named with `-` or `_` as in
/// `<task-notification>`; the tags that people write, such as `<task>`, seldom are.
pub fn typed_part(text: &str) -> Option<&str> {
    let mut rest = text.trim();
    while let Some(after) = after_client_block(rest) {
        rest = after.trim_start();
    }
    Some(rest)
        .filter(|rest| !rest.is_empty() && !is_from_pcl(rest) && !starts_with_any(rest, NOT_TYPED))
}

/// Whether it is a prompt of `pcl run`, or what a hook sent back. OpenCode may put it in quotes.
pub fn is_from_pcl(text: &str) -> bool {
    text.trim_start_matches([' ', '\n', '"']).starts_with("[pcl] ")
}

fn after_client_block(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('<')?;
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    let name = &inside[..inside.find(|c| !is_in_name(c))?];
    if !name.contains(['-', '_']) || TAGS_AROUND_TYPED_TEXT.has(name) {
        return None;
    }
    // A block that was cut off takes the rest with it.
    Some(inside.split_once(&format!("</{name}>")).map_or("", |(_, after)| after))
}

/// The first words, without case, punctuation or a polite opener.
pub fn opening(text: &str) -> String {
    let start = text.trim_start().chars().take(OPENING_CHARACTERS).nfkc();
    let lower: String = start.flat_map(char::to_lowercase).collect();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words = words.collect::<Vec<_>>().join(" ");
    let mut opening = words.as_str();
    while let Some(rest) = POLITE.iter().find_map(|polite| opening.strip_prefix(polite)) {
        opening = rest;
    }
    opening.into()
}

pub fn intent(opening: &str) -> Intent {
    let command = opening.strip_prefix("run ").unwrap_or(opening);
    if THIS_ANALYSIS.iter().any(|name| command.starts_with(name)) {
        Intent::SelfAnalysis
    } else if opening.split(' ').any(|word| LIFECYCLE.contains(&word)) {
        Intent::Lifecycle
    } else {
        Intent::Work
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_and_politeness_do_not_make_a_request_new() {
        assert_eq!(opening(" Could you please FIX the ｐａｒｓｅｒ?"), opening("fix the parser"));
    }

    #[test]
    fn only_what_stands_outside_a_clients_tags_was_typed() {
        assert_eq!(typed_part("<ci-monitor-event>One job failed.</ci-monitor-event>\n"), None);
        assert_eq!(typed_part("<hook_prompt id=\"1\">Go on</hook_prompt>"), None);
        assert_eq!(typed_part("[pcl] Run the checks"), None);
        assert_eq!(typed_part("<ide_selection>x</ide_selection> Fix it"), Some("Fix it"));
        assert_eq!(typed_part("<task>Fix it</task>"), Some("<task>Fix it</task>"));
    }

    #[test]
    fn only_running_the_analysis_is_self_analysis() {
        let intent = |text| intent(&opening(text));
        assert_eq!(intent("Please run `pcl sessions bundle`"), Intent::SelfAnalysis);
        assert_eq!(intent("/better-harness"), Intent::SelfAnalysis);
        assert_eq!(intent("Make pcl sessions bundle faster"), Intent::Work);
        assert_eq!(intent("Review the latest commit"), Intent::Lifecycle);
    }
}
