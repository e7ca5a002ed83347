//! Small readers of text that the rules share. Every position they return is a character boundary.

use super::Span;

/// How far a rule looks ahead or back on a line. This bound keeps a scan linear on any input.
pub const REACH: usize = 256;

/// Words keep their dots and dashes, as `spring.datasource.password` and `--api-key` do.
pub fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

pub fn is_one_of(word: &str, table: &[&str]) -> bool {
    table.iter().any(|entry| entry.eq_ignore_ascii_case(word))
}

/// Whether `name` has capitals and no small letters, as an environment variable does.
pub fn is_upper_case(name: &str) -> bool {
    name.bytes().any(|byte| byte.is_ascii_uppercase())
        && !name.bytes().any(|byte| byte.is_ascii_lowercase())
}

/// Where the bytes from `start` stop passing `test`, which must treat all non-ASCII bytes alike.
pub fn skip(text: &str, start: usize, test: impl Fn(u8) -> bool) -> usize {
    let rest = &text.as_bytes()[start..];
    start + rest.iter().position(|&byte| !test(byte)).unwrap_or(rest.len())
}

/// The end of the line that holds `at`, before its line break.
pub fn line_end(text: &str, at: usize) -> usize {
    skip(text, at, |byte| !matches!(byte, b'\n' | b'\r'))
}

/// The rest of the line from `at`, as far as [`REACH`].
pub fn ahead(text: &str, at: usize) -> &str {
    let near = &text[..text.floor_char_boundary(at + REACH)];
    &text[at..line_end(near, at)]
}

/// The line up to `at`, as far back as [`REACH`].
pub fn behind(text: &str, at: usize) -> &str {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(REACH))..at];
    near.rsplit_once('\n').map_or(near, |(_, line)| line)
}

/// `span` without the white space at its ends.
pub fn trim(text: &str, span: Span) -> Span {
    let start = span.end - text[span.clone()].trim_start().len();
    start..start + text[span].trim().len()
}

/// The lines from `start` on, each without its line break.
pub fn lines_from(text: &str, mut start: usize) -> impl Iterator<Item = Span> {
    text[start..].split_inclusive('\n').map(move |line| {
        let span = start..start + line.trim_end_matches(['\r', '\n']).len();
        start += line.len();
        span
    })
}

/// A list's dash and a diff's sign count as indentation.
pub fn indentation(line: &str) -> usize {
    skip(line, 0, |byte| is_blank(byte) || matches!(byte, b'-' | b'+'))
}

/// The lines below the one that holds `at`, for as long as they are indented past `column`.
pub fn block_below(text: &str, at: usize, column: usize) -> Span {
    let start = line_end(text, at);
    let mut end = start;
    for line in lines_from(text, start).skip(1) {
        let content = &text[line.clone()];
        if content.trim().is_empty() {
            continue;
        }
        if indentation(content) <= column || content.starts_with("---") {
            break;
        }
        end = line.end;
    }
    start..end
}

/// The line that holds `at`, and its neighbours up to a blank line on each side.
pub fn paragraph_around(text: &str, at: usize) -> Span {
    let line_start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let has_text = |line: &&str| !line.trim_ascii().is_empty();
    let above = text[..line_start].split_inclusive('\n').rev().take_while(has_text);
    let mut from_here = text[line_start..].split_inclusive('\n');
    let own_length = from_here.next().map_or(0, str::len);
    let below = from_here.take_while(has_text);
    let start = line_start - above.map(str::len).sum::<usize>();
    start..line_start + own_length + below.map(str::len).sum::<usize>()
}
