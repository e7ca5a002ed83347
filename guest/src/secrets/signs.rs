//! What joins a name to its value: `=`, `:`, a space, the comma in a call, and so on.

use super::assignments::Name;
use super::text::{ahead, is_blank, is_one_of, is_upper_case, skip};

/// Functions that take a name and then its value or default.
#[rustfmt::skip]
const SETTERS: &[&str] = &[
    "add", "config", "define", "env", "fetch", "get", "getenv", "getProperty", "header", "insert", "put",
    "set", "setdefault", "setenv", "SetEnvironmentVariable", "setHeader", "setProperty",
];

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    /// `=` with no space around it, as shells and connection strings have it.
    TightEquals,
    /// ` = `, `:=`, `=>` and the like, or the comma in `getenv("NAME", "default")`.
    Equals,
    Colon,
    /// The `:-` of `${NAME:-default}`.
    Default,
    /// What follows `--name`.
    Flag,
    Space,
    /// `==`, `is`, or the parenthesis of a call.
    Mention,
}

/// The sign after `name`, and where the value starts.
pub fn after(text: &str, name: &Name) -> Option<(Sign, usize)> {
    let before = &text[..name.span.start];
    // Past the brackets of `config["name"]`, `getenv("NAME")` and `char name[32]`.
    let mut end = skip(text, name.span.end, |byte| matches!(byte, b']' | b')'));
    if text[end..].starts_with('[') {
        end = skip(text, end + 1, |byte| byte.is_ascii_digit() || byte == b']');
    }
    let at = skip(text, end, is_blank);
    let rest = &text[at..];
    let value_after = |length: usize| skip(text, at + length, is_blank);
    let length_of =
        |signs: &[&str]| signs.iter().find(|it| rest.starts_with(**it)).map(|it| it.len());

    if before.ends_with("${") {
        let is_requirement = rest.starts_with(":?") || rest.starts_with(":+");
        let length = length_of(&[":-", ":=", ":"]).filter(|_| !is_requirement)?;
        return Some((Sign::Default, at + length));
    }
    if let Some(length) = length_of(&["===", "==", "!==", "!=", "is ", "was "]) {
        return Some((Sign::Mention, value_after(length)));
    }
    if let Some(length) = length_of(&[":=", "=>", "?=", "<- ", "||", "??", "?:", "or "]) {
        return Some((Sign::Equals, value_after(length)));
    }
    let is_flag = name.text.starts_with('-');
    match rest.as_bytes() {
        // `PASSWORD= make test` sets nothing.
        [b'=', b' ', ..]
            if at == end
                && is_upper_case(name.text)
                && ahead(text, at + 2).trim().contains(' ') =>
        {
            None
        }
        // A template's `:secret="expression"`.
        [b'=', b'"', ..] if at == end && before.ends_with(" :") => None,
        [b'=', ..] if at == end && value_after(1) == at + 1 => Some((Sign::TightEquals, at + 1)),
        [b'=', ..] => Some((Sign::Equals, value_after(1))),
        [b':', b':', ..] | [b':', b'/', b'/', ..] => None,
        [b':', ..] if text[..end].ends_with(')') => None,
        // The middle of `a ? "password" : "text"`.
        [b':', ..] if before.trim_end_matches(' ').ends_with('?') => None,
        [b':', ..] => match after_type(text, at + 1) {
            Some(start) => Some((Sign::Equals, start)),
            None => Some((Sign::Colon, value_after(1))),
        },
        [b'(', ..] if at == name.span.end => Some((Sign::Mention, at + 1)),
        _ if is_flag => flag_value(text, at, at > end).map(|start| (Sign::Flag, start)),
        [b',', ..] if end == name.span.end && is_first_argument(before, name) => {
            Some((Sign::Equals, argument(text, at)))
        }
        _ if at == name.span.end || end > name.span.end => None,
        _ if rest.starts_with("string = ") => Some((Sign::Equals, at + "string = ".len())),
        _ => Some((Sign::Space, at)),
    }
}

/// Where the value starts in `name: Type = value`.
fn after_type(text: &str, start: usize) -> Option<usize> {
    let is_type = |byte: u8| byte.is_ascii_alphabetic() || b" &'|?[]<>".contains(&byte);
    let end = skip(text, start, is_type);
    (text[..end].ends_with(' ') && text[end..].starts_with("= ")).then_some(end + 2)
}

/// Where a flag's value starts: after a space, or as the next item of a list of arguments.
fn flag_value(text: &str, at: usize, has_space: bool) -> Option<usize> {
    let next = skip(text, at, |byte| byte.is_ascii_whitespace() || byte == b',');
    if text[at..next].contains('\n') && text[next..].starts_with("- ") {
        return Some(next + 2);
    }
    let is_next_item = text[at..].starts_with(',') && text[next..].starts_with(['"', '\'']);
    let is_next_word = has_space && next == at && !text[at..].starts_with(['-', '|', '<', '>']);
    (is_next_item || is_next_word).then_some(next)
}

fn is_first_argument(before: &str, name: &Name) -> bool {
    let is_quoted = name.span.len() > name.text.len();
    let Some(call) = before.trim_end().strip_suffix('(').filter(|_| is_quoted) else {
        return false;
    };
    let function = call.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(call);
    is_one_of(function, SETTERS)
}

/// Where the argument after `comma` starts.
fn argument(text: &str, comma: usize) -> usize {
    let start = skip(text, comma + 1, |byte| byte.is_ascii_whitespace());
    if text[start..].starts_with("default=") { start + "default=".len() } else { start }
}
