//! Reduces a request to the two things kept of it: what it is a repeat of, and what it is for.

use pcl_component::wit::sessions::Intent;
use unicode_normalization::UnicodeNormalization;

const OPENING_CHARACTERS: usize = 240;
const POLITE: &[&str] = &["please ", "can you ", "could you ", "would you ", "kindly ", "pls "];
const THIS_ANALYSIS: &[&str] =
    &["pcl sessions bundle", "pcl sessions facts", "pcl sessions verify", "better harness"];
const LIFECYCLE: &[&str] =
    &["plan", "spec", "specify", "debug", "test", "tests", "review", "release", "deploy"];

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
    fn only_running_the_analysis_is_self_analysis() {
        let intent = |text| intent(&opening(text));
        assert_eq!(intent("Please run `pcl sessions bundle`"), Intent::SelfAnalysis);
        assert_eq!(intent("/better-harness"), Intent::SelfAnalysis);
        assert_eq!(intent("Make pcl sessions bundle faster"), Intent::Work);
        assert_eq!(intent("Review the latest commit"), Intent::Lifecycle);
    }
}
