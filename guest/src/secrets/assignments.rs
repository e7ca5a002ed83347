//! The value that a name is given, in any of the ways that code, settings and commands write it.

use super::format::{Format, Syntax};
use super::text::{self, ahead, behind, is_blank, is_one_of, is_upper_case, skip};
use super::values::{self, Place, Shape};
use super::{Span, literals};

/// Words that may stand before a setting's name on its line.
#[rustfmt::skip]
const DECLARATIONS: &[&str] = &[
    "export", "ENV", "ARG", "set", "setx", "setenv", "declare", "readonly", "local", "define", "E",
];

/// Functions that take a name and then its value or default.
#[rustfmt::skip]
const SETTERS: &[&str] = &[
    "add", "config", "define", "env", "fetch", "get", "getenv", "getProperty", "header", "insert", "put",
    "set", "setdefault", "setenv", "setHeader", "setProperty",
];

/// A name as it stands in the text.
pub struct Name<'a> {
    pub text: &'a str,
    /// With its quotes, if it has any.
    pub span: Span,
}

pub enum Assigned {
    /// One value, or the items of a list.
    Values(Vec<Span>, Place),
    /// Further names: an object, or the lines indented below.
    Group,
}

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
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

/// What `name` is given, if anything.
pub fn read(text: &str, name: &Name, format: Format) -> Option<Assigned> {
    if text[..name.span.start].ends_with('<') {
        return Some(match literals::element_text(text, name.span.end) {
            Some(content) => Assigned::Values(vec![content], quoted_place(format)),
            None => Assigned::Group,
        });
    }
    let (sign, mut start) = sign_after(text, name)?;
    let is_code = format.syntax == Syntax::Code;
    if is_code && matches!(sign, Sign::Equals | Sign::Colon) {
        // A formatter moves a long value to the next line.
        start = skip(text, start, |byte| byte.is_ascii_whitespace() || byte == b'\\');
    }
    let is_shell = sign == Sign::TightEquals && !is_code;

    if let Some(first) = literals::quoted_value(text, start, !is_code) {
        if is_shell && text[start..].starts_with('`') {
            return None;
        }
        return Some(quoted(text, name, sign, first, format));
    }
    match text.as_bytes().get(start) {
        Some(b'[') if !is_shell || text[start..].starts_with("[\"") => {
            Some(Assigned::Values(literals::list_items(text, start), quoted_place(format)))
        }
        Some(b'{') if !is_shell => Some(Assigned::Group),
        _ if is_code => unquoted_in_code(text, name, sign, start),
        _ => unquoted(text, name, sign, start, format),
    }
}

/// The sign after `name`, and where the value starts.
fn sign_after(text: &str, name: &Name) -> Option<(Sign, usize)> {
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
    let is_flag = name.text.starts_with('-') && at >= end;
    match rest.as_bytes() {
        [b'=', b' ' | b'\t', ..] if at == end && is_upper_case(name.text) => None,
        [b'=', ..] if at == end && value_after(1) == at + 1 => Some((Sign::TightEquals, at + 1)),
        [b'=', ..] => Some((Sign::Equals, value_after(1))),
        [b':', b':', ..] => None,
        // The middle of `a ? "password" : "text"`.
        [b':', ..] if before.trim_end_matches(' ').ends_with('?') => None,
        [b':', ..] => match after_type(text, at + 1) {
            Some(start) => Some((Sign::Equals, start)),
            None => Some((Sign::Colon, value_after(1))),
        },
        [b'(', ..] if at == name.span.end => Some((Sign::Mention, at + 1)),
        _ if is_flag => flag_value(text, at, at > end).map(|start| (Sign::Flag, start)),
        [b',', ..] if is_first_argument(before, name) => Some((Sign::Equals, argument(text, at))),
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

fn quoted(
    text: &str,
    name: &Name,
    sign: Sign,
    first: literals::Quoted,
    format: Format,
) -> Assigned {
    let is_declared = is_upper_case(name.text) || starts_line(text, name);
    let place = match sign {
        Sign::Mention => Place::Loose,
        Sign::Space if !is_declared => Place::Loose,
        _ => quoted_place(format),
    };
    let mut value = after_scheme(text, first.inside.start).min(first.inside.end)..first.inside.end;
    let mut end = first.end;
    let is_in_parentheses = text[name.span.end..first.inside.start].contains('(');
    while (format.syntax == Syntax::Code || is_in_parentheses)
        && let Some(next) = literals::joined_string(text, end)
    {
        (value.end, end) = (next.inside.end, next.end);
    }
    Assigned::Values(vec![value], place)
}

pub fn quoted_place(format: Format) -> Place {
    if format.is_live() { Place::Setting } else { Place::Literal }
}

/// Settings do stand in code, in a comment or a string of many lines. Only a value that no
/// variable would be named like tells them from a statement.
fn unquoted_in_code(text: &str, name: &Name, sign: Sign, start: usize) -> Option<Assigned> {
    let value = literals::word(text, start, None);
    let word = &text[value.clone()];
    let is_alone = matches!(sign, Sign::Equals | Sign::TightEquals | Sign::Colon)
        && !text[name.span.end..start].contains('\n')
        && ahead(text, value.end).trim().is_empty()
        && starts_line(text, name);
    let is_data = values::shape(word) >= Shape::Mixed
        && word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !word.starts_with("0x")
        && !word.contains(['.', '(', '[', '<', ':', '>']);
    (is_data && (is_alone || sign == Sign::Flag))
        .then(|| Assigned::Values(vec![value], Place::Loose))
}

fn unquoted(text: &str, name: &Name, sign: Sign, start: usize, format: Format) -> Option<Assigned> {
    let starts_line = starts_line(text, name);
    let is_in_settings = format.syntax == Syntax::Settings && !is_commented(text, name);
    let mut start = after_scheme(text, start);
    if sign == Sign::Colon && starts_line {
        start = after_yaml_marks(text, start)?;
        if let Some(string) = literals::quoted_value(text, start, true) {
            return Some(Assigned::Values(vec![string.inside], quoted_place(format)));
        }
    }
    if starts_line && let Some(below) = value_below(text, name, sign, start, format) {
        return Some(below);
    }

    let takes_line = starts_line
        && match sign {
            Sign::Equals | Sign::Colon => true,
            Sign::TightEquals => {
                let line = &text[literals::rest_of_line(text, start)];
                let is_continued = ahead(text, start + line.len()) == "\\";
                let has_more_settings = line.contains(';') && !is_upper_case(name.text);
                (is_in_settings && !has_more_settings)
                    || is_continued
                    || literals::is_passphrase(line)
            }
            _ => false,
        };
    let value = if takes_line {
        with_continued_lines(text, literals::rest_of_line(text, start), sign)
    } else {
        literals::word(text, start, separator(text, name, sign, start))
    };

    let is_variable = is_upper_case(name.text);
    let may_be_code = !is_in_settings && !is_variable && sign != Sign::Flag;
    let in_context = if takes_line { &text[value.clone()] } else { ahead(text, start) };
    let is_data = sign == Sign::TightEquals && text[..name.span.start].ends_with([';', '?', '&']);
    if text[start..].starts_with('\\') || values::is_expression(in_context, may_be_code && !is_data)
    {
        return None;
    }

    // `check(password=password)` in a traceback, and a test runner's `PASS: name`.
    let repeats_name = text[value.clone()].eq_ignore_ascii_case(name.text);
    if (may_be_code && repeats_name)
        || (!is_in_settings && name.text == "PASS" && sign == Sign::Colon)
    {
        return None;
    }

    let is_setting = match sign {
        Sign::TightEquals | Sign::Default => true,
        Sign::Flag => format.is_live() && name.text.starts_with("--"),
        Sign::Equals | Sign::Colon => {
            let is_in_braces = behind(text, name.span.start).trim_end().ends_with(['{', ',']);
            format.is_live() && (starts_line || is_variable || is_in_braces)
        }
        Sign::Space => {
            let is_pair = starts_line && ahead(text, value.end).trim_matches([' ', ';']).is_empty();
            let is_netrc =
                name.text == "password" && behind(text, name.span.start).contains("login ");
            format.is_live() && ((is_pair && !is_commented(text, name)) || is_netrc)
        }
        Sign::Mention => false,
    };
    if !is_setting && sign == Sign::Space && values::shape(&text[value.clone()]) < Shape::Mixed {
        return None;
    }
    Some(Assigned::Values(vec![value], if is_setting { Place::Setting } else { Place::Loose }))
}

/// A block scalar, a here-document, a list or a plain value on the lines below the name.
fn value_below(
    text: &str,
    name: &Name,
    sign: Sign,
    start: usize,
    format: Format,
) -> Option<Assigned> {
    let marker = &text[literals::rest_of_line(text, start)];
    let place = if format.is_live() { Place::Setting } else { Place::Loose };
    if let Some(tag) = marker.strip_prefix("<<") {
        let tag = tag.trim_matches(['-', '~', '"', '\'']);
        let mut lines = text::lines_from(text, start).skip(1).take(200);
        let first = lines.next()?;
        let last = lines.find(|line| text[line.clone()].trim() == tag)?;
        return Some(Assigned::Values(vec![text::trim(text, first.start..last.start)], place));
    }
    let is_block_scalar = marker.starts_with(['|', '>']) && marker.len() <= 3;
    if sign != Sign::Colon || !(is_block_scalar || marker.is_empty()) {
        return None;
    }
    let block = text::trim(text, text::block_below(text, start, column(text, name)));
    if is_block_scalar {
        return Some(Assigned::Values(vec![block], place));
    }
    let mut items = Vec::new();
    for line in text::lines_from(&text[..block.end], block.start) {
        let content = text[line.clone()].trim_start_matches([' ', '\t', '-']);
        if content.contains(": ") || content.ends_with(':') {
            return Some(Assigned::Group);
        }
        if !content.starts_with('#')
            && !values::is_expression(content, format.syntax == Syntax::Text)
        {
            let start = line.end - content.len();
            let string = literals::quoted_value(text, start, false);
            items.push(string.map_or_else(|| literals::rest_of_line(text, start), |it| it.inside));
        }
    }
    Some(Assigned::Values(items, place))
}

/// A properties file goes on with a value after a backslash at the end of the line.
fn with_continued_lines(text: &str, mut value: Span, sign: Sign) -> Span {
    while sign != Sign::Colon && ahead(text, value.end) == "\\" {
        let next = skip(text, value.end + 1, |byte| byte.is_ascii_whitespace());
        value.end = literals::rest_of_line(text, next).end;
    }
    value
}

/// Skips an anchor or a type tag. An alias or any other tag refers to a value kept elsewhere.
fn after_yaml_marks(text: &str, start: usize) -> Option<usize> {
    let rest = ahead(text, start);
    let (mark, value) = rest.split_once(' ').unwrap_or((rest, ""));
    let is_name = values::shape(mark.trim_start_matches(['*', '!'])) == Shape::Plain;
    if (mark.starts_with('&') && !value.is_empty()) || mark.starts_with("!!") {
        Some(start + rest.len() - value.len())
    } else if is_name && (mark.starts_with('*') || (mark.starts_with('!') && !value.is_empty())) {
        None
    } else {
        Some(start)
    }
}

/// Skips the `Bearer` of an `Authorization` header.
fn after_scheme(text: &str, start: usize) -> usize {
    let schemes = ["Bearer ", "bearer ", "Basic ", "Token ", "token "];
    start + schemes.iter().find(|it| text[start..].starts_with(**it)).map_or(0, |it| it.len())
}

/// What ends the value in a query, a connection string or a `${…}`.
fn separator(text: &str, name: &Name, sign: Sign, start: usize) -> Option<u8> {
    let before = behind(text, name.span.start);
    if sign == Sign::Default {
        Some(b'}')
    } else if before.ends_with(['?', '&']) {
        Some(b'&')
    } else if sign == Sign::TightEquals && !is_upper_case(name.text) {
        let is_in_list = before.trim_end().ends_with(';') || ahead(text, start).contains(';');
        is_in_list.then_some(b';')
    } else {
        None
    }
}

/// Whether only indentation, list and comment marks, and words such as `export` precede `name`.
fn starts_line(text: &str, name: &Name) -> bool {
    let before = behind(text, name.span.start);
    let mut words = before.split(|c: char| c.is_whitespace() || "-+#/*;>|$%!\u{FEFF}".contains(c));
    words.all(|word| word.is_empty() || is_one_of(word, DECLARATIONS))
}

fn is_commented(text: &str, name: &Name) -> bool {
    behind(text, name.span.start).trim_start().starts_with(['#', ';', '/'])
}

pub fn column(text: &str, name: &Name) -> usize {
    behind(text, name.span.start).trim_start_matches('\u{FEFF}').len()
}
