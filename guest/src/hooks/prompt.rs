//! Tells a request for work on code from chat, go-aheads and errands such as "commit and push".
//!
//! It goes by the words alone. Whether the project has code to match is for the ranking to say.

use super::OUR_MARK;
use super::words::{self, Kind, Lexicon};

/// What editors and agents wrap their own text in.
const WRAPPERS: [&str; 9] = [
    "current_datetime",
    "hook_context",
    "hook_prompt",
    "ide_diagnostics",
    "ide_opened_file",
    "ide_selection",
    "system-reminder",
    "task-notification",
    "teammate-message",
];
/// What a prompt is for shows in its beginning. The rest is pasted material.
const JUDGED_WORDS: usize = 200;
/// Ranking takes longer with every name, and a prompt waits for it.
const RANKED_BYTES: usize = 8000;

/// How many words of each kind a prompt has.
#[derive(Default)]
struct Tally {
    words: usize,
    /// Identifiers and the names of source files.
    names: usize,
    edits: usize,
    jargon: usize,
    off_topic: usize,
    /// The words that are left, which may say what in the project is meant.
    subjects: usize,
    is_personal: bool,
    begins_with_errand: bool,
}

pub fn judge(prompt: &str) -> Option<String> {
    let typed = without_wrappers(prompt);
    let text = without_slash_command(typed.trim());
    // A leading `!` runs a shell command.
    if text.starts_with(OUR_MARK) || text.starts_with('!') || !asks_for_code(&tally(text)) {
        return None;
    }
    Some(text[..text.floor_char_boundary(RANKED_BYTES)].into())
}

/// The thresholds were tuned on real prompts. `tools/agents/prompts.py` measures them on others.
fn asks_for_code(tally: &Tally) -> bool {
    if tally.begins_with_errand && tally.edits == 0 {
        return false;
    }
    if tally.names > 0 {
        return true;
    }
    let signs = tally.edits + tally.jargon;
    if tally.off_topic > 0 {
        // A project may itself be about commits or plans.
        let is_outweighed = signs > 0 && tally.subjects >= 5 * tally.off_topic;
        return is_outweighed
            || (signs > tally.off_topic && tally.subjects >= 1 && tally.edits > 0);
    }
    if signs > 0 {
        // A short "fix the rounding" says what it means. In a longer one, a single word is chance.
        return tally.subjects >= 2 || (tally.subjects == 1 && tally.edits > 0 && tally.words <= 6);
    }
    // Such as "Round half cents up in invoices", which reads like the title of a task.
    !tally.is_personal && tally.subjects >= 3
}

fn tally(text: &str) -> Tally {
    let lexicon = Lexicon::new();
    let mut tally = Tally::default();
    let (mut has_begun, mut follows_article) = (false, false);
    let tokens = text.split_whitespace().take(JUDGED_WORDS);
    for token in tokens.filter(|token| !token.contains("://")) {
        if words::names_code(token) {
            tally.names += 1;
            has_begun = true;
            continue;
        }
        if token.starts_with("--") {
            tally.jargon += 1;
        }
        for word in token.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()) {
            let word = word.to_lowercase();
            let mut kind = lexicon.kind(&word);
            // In "commit the fix", it is a noun.
            if kind == Kind::Edit && follows_article {
                kind = Kind::Filler;
            }
            follows_article = matches!(word.as_str(), "a" | "an" | "that" | "the" | "this");
            tally.words += 1;
            tally.begins_with_errand |= !has_begun && kind == Kind::Errand;
            has_begun |= !matches!(kind, Kind::Filler | Kind::Person);
            match kind {
                Kind::Filler => {}
                Kind::Person => tally.is_personal = true,
                Kind::Edit => tally.edits += 1,
                Kind::Jargon => tally.jargon += 1,
                Kind::Errand | Kind::OffTopic => tally.off_topic += 1,
                Kind::Subject => tally.subjects += 1,
            }
        }
    }
    tally
}

fn without_wrappers(prompt: &str) -> String {
    let mut text = prompt.to_owned();
    for name in WRAPPERS {
        let (opening, closing) = (format!("<{name}"), format!("</{name}>"));
        let mut kept = String::new();
        let mut rest = text.as_str();
        while let Some((before, inside)) = rest.split_once(&opening) {
            kept += before;
            rest = inside.split_once(&closing).map_or("", |(_, after)| after);
        }
        text = kept + rest;
    }
    text
}

/// What follows a command such as `/fix` is the user's own text. A path may begin with `/` too.
fn without_slash_command(text: &str) -> &str {
    let (first, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    match first.strip_prefix('/') {
        Some(name) if !name.contains(['/', '.']) => rest.trim_start(),
        _ => text,
    }
}
