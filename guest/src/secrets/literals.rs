//! Where a value starts and ends.

use super::text::{self, REACH, is_blank, is_quote, skip};
use super::{MASK, Span};

/// A quoted value may run over lines, as a key in a `.env` file does, but not further than this.
const LONGEST_QUOTED: usize = 16_384;

/// Calls that only wrap a literal: `SecretStr("…")`, `[]byte("…")`, `String::from("…")`.
const WRAPPERS: &[&str] = &[
    "(",
    "Some(",
    "String::from(",
    "[]byte(",
    "SecretStr(",
    "Secret(",
    "Buffer.from(",
    "sensitive(",
];

/// After `NAME=word`, one of these starts a command, where another word would go on with the value.
#[rustfmt::skip]
const PROGRAMS: &[&str] = &[
    "bash", "bun", "bundle", "cargo", "cat", "composer", "docker", "dotnet", "echo", "env", "exit",
    "false", "go", "gradle", "jest", "just", "make", "mix", "mvn", "mysql", "node", "npm", "npx", "php",
    "pnpm", "poetry", "printenv", "psql", "pytest", "python", "python3", "rails", "rake", "sh", "test",
    "tox", "true", "uv", "yarn",
];

/// A string in quotes.
pub struct Quoted {
    pub inside: Span,
    /// Just past the closing quote.
    pub end: usize,
}

/// The string that opens at `open`, if it closes on the same line.
pub fn string_at(text: &str, open: usize) -> Option<Quoted> {
    let bytes = text.as_bytes();
    let mut at = open + 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == bytes[open] {
            return Some(Quoted { inside: open + 1..at, end: at + 1 });
        }
        let is_escape = bytes[at] == b'\\' && bytes.get(at + 1) != Some(&b'\n');
        at += if is_escape { 2 } else { 1 };
    }
    None
}

/// The quoted value at `start`, with any wrapper, prefix or triple quotes that a language allows.
pub fn quoted_value(text: &str, start: usize, may_span_lines: bool) -> Option<Quoted> {
    let open = opening_quote(text, start)?;
    let rest = &text[open..text.floor_char_boundary(open + LONGEST_QUOTED)];
    let is_triple = rest.starts_with("\"\"\"") || rest.starts_with("'''");
    if !is_triple && let Some(string) = string_at(text, open) {
        // YAML and SQL write a quote inside a string by doubling it.
        let mut end = string.end;
        while text.as_bytes().get(end) == Some(&text.as_bytes()[open])
            && let Some(next) = string_at(text, end)
        {
            end = next.end;
        }
        return Some(Quoted { inside: open + 1..end - 1, end });
    }
    if !is_triple && !may_span_lines {
        return None;
    }
    let (quote, body) = rest.split_at(if is_triple { 3 } else { 1 });
    let inside = open + quote.len();
    let end = body.find(quote).map_or_else(|| text::line_end(text, inside), |it| inside + it);
    Some(Quoted { inside: text::trim(text, inside..end), end })
}

fn opening_quote(text: &str, mut at: usize) -> Option<usize> {
    // Two, for `Some(String::from("…"))`.
    for _ in 0..2 {
        if let Some(wrapper) = WRAPPERS.iter().find(|it| text[at..].starts_with(**it)) {
            at = skip(text, at + wrapper.len(), |byte| byte.is_ascii_whitespace());
        }
    }
    match text.as_bytes()[at..] {
        [quote, ..] if is_quote(quote) => Some(at),
        [b'b' | b'r' | b'u' | b'f' | b'L' | b'@', b'"' | b'\'', ..] => Some(at + 1),
        [b'r', b'#', b'"', ..] => Some(at + 2),
        _ => None,
    }
}

/// The string that is joined to the one that ended at `end`, by `+` or by standing next to it.
pub fn joined_string(text: &str, end: usize) -> Option<Quoted> {
    let open = skip(text, end, |byte| byte.is_ascii_whitespace() || matches!(byte, b'+' | b'\\'));
    if open == end || !matches!(text.as_bytes().get(open), Some(b'"' | b'\'')) {
        return None;
    }
    string_at(text, open).filter(|next| !next.inside.is_empty())
}

/// The items of the list that opens at `open`, for as long as they are strings, or words in YAML.
pub fn list_items(text: &str, open: usize, allows_words: bool) -> Vec<Span> {
    let mut items = Vec::new();
    let mut at = open + 1;
    loop {
        at = skip(text, at, |byte| byte.is_ascii_whitespace() || byte == b',');
        let word = at..skip(text, at, text::is_word);
        let is_word = text[word.end..].starts_with([',', ']']) && !text[open..].starts_with(MASK);
        if let Some(string) = quoted_value(text, at, false) {
            items.push(string.inside);
            at = string.end;
        } else if allows_words && is_word && !word.is_empty() {
            at = word.end;
            items.push(word);
        } else {
            return items;
        }
    }
}

/// From `start` to the end of the line, without a comment.
pub fn rest_of_line(text: &str, start: usize) -> Span {
    let line = &text[start..text::line_end(text, start)];
    let value = line.split_once(" #").map_or(line, |(value, _)| value);
    start..start + value.trim_end_matches([' ', '\t', '\\']).len()
}

/// One word, which also ends at `separator`. It is cut at [`REACH`]; see [`whole_word`].
pub fn word(text: &str, start: usize, separator: Option<u8>) -> Span {
    let near = text::ahead(text, start);
    // A connection string allows spaces in a value.
    let allows_spaces = separator == Some(b';') && near.contains(';');
    let is_inside = |byte| {
        Some(byte) != separator
            && !matches!(byte, b'"' | b'`')
            && (allows_spaces || !is_blank(byte))
    };
    let word = &near[..skip(near, 0, is_inside)];
    // Punctuation at its end belongs to the sentence or the list, unless it closes what the word opened.
    let is_outside = |c: char| match c {
        ')' => !word.contains('('),
        '}' => !word.contains('{'),
        ']' => !word.contains('['),
        _ => matches!(c, ',' | ';' | '\'' | '\\'),
    };
    start..start + word.trim_end_matches(is_outside).len()
}

/// `span`, and the rest of its word if [`word`] had to cut it.
pub fn whole_word(text: &str, span: Span) -> Span {
    if span.len() < REACH / 2 {
        return span;
    }
    span.start..skip(text, span.end, |byte| !byte.is_ascii_whitespace() && !is_quote(byte))
}

/// Whether `value` reads as `correct horse battery`, and not as a word and then a command.
pub fn is_passphrase(value: &str) -> bool {
    let words: Vec<&str> = value.split_whitespace().collect();
    words.len() > 1
        && words.iter().all(|word| word.chars().all(char::is_alphanumeric))
        && !PROGRAMS.contains(&words[1])
}

/// The text of the XML element whose opening tag goes on at `at`.
pub fn element_text(text: &str, at: usize) -> Option<Span> {
    let start = at + text::ahead(text, at).find('>')? + 1;
    let content = skip(text, start, |byte| byte.is_ascii_whitespace());
    if let Some(data) = text[content..].strip_prefix("<![CDATA[") {
        let data_start = text.len() - data.len();
        let near = &data[..data.floor_char_boundary(LONGEST_QUOTED)];
        return Some(text::trim(text, data_start..data_start + near.find("]]>")?));
    }
    let end = skip(text, content, |byte| byte != b'<');
    let is_closed = !text[..start].ends_with("/>") && text[end..].starts_with("</");
    is_closed.then(|| text::trim(text, content..end))
}

/// The `default` of `${NAME:-default}`, or else `value` itself.
pub fn default_of_variable(text: &str, value: Span) -> Span {
    let inside = text[value.clone()].strip_prefix("${").and_then(|it| it.strip_suffix('}'));
    let Some((name, default)) = inside.and_then(|it| it.split_once(':')) else { return value };
    if !name.bytes().all(text::is_word) || name == "env" || default.starts_with(['?', '+']) {
        return value;
    }
    let default = default.strip_prefix(['-', '=']).unwrap_or(default);
    value.end - 1 - default.len()..value.end - 1
}
