//! Puts people's text into Markdown so that it stays text.

/// Longer values are cut in lists; the record's own command has them whole.
const INLINE_CHARS: usize = 400;

/// One line of prose that can open no block, tag, link or image. Emphasis and code spans are
/// harmless and are left alone, so that identifiers read as they were typed.
pub fn inline(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    let line = clip(&words.join(" "), INLINE_CHARS);
    let mut escaped = String::with_capacity(line.len());
    for (at, c) in line.char_indices() {
        let after = &line[at + c.len_utf8()..];
        let opens_tag = c == '<' && after.starts_with(|c: char| !c.is_whitespace());
        let opens_link = c == '(' && line[..at].ends_with(']');
        if opens_tag || opens_link || c == '\\' {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// A path or a command as a code span.
pub fn code(text: &str) -> String {
    let marks = "`".repeat(longest_backtick_run(text) + 1);
    let pad = if marks.len() > 1 { " " } else { "" };
    format!("{marks}{pad}{}{pad}{marks}", text.chars().map(printable).collect::<String>())
}

/// `text` in a fence that nothing in it can close.
pub fn fenced(text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    let lines = text.trim_end().lines().flat_map(|line| line.chars().map(printable).chain(['\n']));
    format!("{fence}\n{}{fence}", lines.collect::<String>())
}

/// At most `chars` printable characters, and `…` if there were more.
pub fn clip(text: &str, chars: usize) -> String {
    // Nearly every line of code is short and plain, and a pack costs thousands of them.
    if text.len() <= chars && text.bytes().all(|byte| matches!(byte, b'\t' | b' '..=b'~')) {
        return text.into();
    }
    let mut rest = text.chars();
    let mut clipped: String = rest.by_ref().take(chars).map(printable).collect();
    if rest.next().is_some() {
        clipped.push('…');
    }
    clipped
}

pub fn bullets(items: impl IntoIterator<Item = String>) -> String {
    let lines: Vec<String> = items.into_iter().map(|item| format!("- {item}")).collect();
    lines.join("\n")
}

/// Control characters, and the marks that reorder text on screen, are not passed on.
fn printable(c: char) -> char {
    match c {
        '\t' => c,
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

fn longest_backtick_run(text: &str) -> usize {
    let mut longest = 0;
    let mut rest = text;
    while let Some(start) = rest.find('`') {
        let after = rest[start..].trim_start_matches('`');
        longest = longest.max(rest.len() - start - after.len());
        rest = after;
    }
    longest
}
