//! The value that a name is given, in any of the ways that code, settings and commands write it.

use super::format::{Format, Syntax};
use super::text::{self, ahead, behind, is_blank, is_one_of, is_upper_case, skip};
use super::values::{self, Place, Shape};
use super::{Span, escapes, literals};

/// Words that may stand before a setting's name on its line.
#[rustfmt::skip]
const DECLARATIONS: &[&str] = &[
    "export", "ENV", "ARG", "set", "setx", "setenv", "declare", "readonly", "local", "define", "E",
];

/// Functions that take a name and then its value or default.
#[rustfmt::skip]
const SETTERS: &[&str] = &[
    "add", "config", "define", "env", "fetch", "get", "getenv", "getProperty", "header", "insert", "put",
    "set", "setdefault", "setenv", "SetEnvironmentVariable", "setHeader", "setProperty",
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
    if tag_opening(text, name) == Some("<") {
        return Some(match literals::element_text(text, name.span.end) {
            Some(content) => Assigned::Values(vec![content], quoted_place(format)),
            None => Assigned::Group,
        });
    }
    let (sign, mut start) = sign_after(text, name)?;
    let is_code = format.syntax == Syntax::Code;
    if is_code && (sign == Sign::Equals || (sign == Sign::Colon && starts_line(text, name))) {
        // A formatter moves a long value to the next line.
        start = skip(text, start, |byte| byte.is_ascii_whitespace() || byte == b'\\');
    }
    let is_json_key = sign == Sign::Colon && text[..name.span.end].ends_with('"');
    let next_token = skip(text, start, |byte| byte.is_ascii_whitespace());
    if is_json_key
        && text[next_token..].starts_with('"')
        && !ahead(text, next_token).contains("\":")
    {
        start = next_token;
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
            let allows_words = !is_code && sign == Sign::Colon && starts_line(text, name);
            // In code, a list under such a name mostly holds its validation rules.
            let place = if format.is_live() { Place::Setting } else { Place::Loose };
            Some(Assigned::Values(literals::list_items(text, start, allows_words), place))
        }
        Some(b'{') if !is_shell => Some(Assigned::Group),
        _ if is_code => unquoted_in_code(text, name, sign, start),
        _ => unquoted(text, name, sign, start, format),
    }
}

/// The `<` or `</` before `name` and its namespace, if it is the name of an XML element.
pub fn tag_opening(text: &str, name: &Name) -> Option<&'static str> {
    let mut before = &text[..name.span.start];
    if let Some(namespace) = before.strip_suffix(':') {
        before = namespace.trim_end_matches(|c: char| c.is_ascii_alphanumeric());
    }
    ["<", "</"].into_iter().find(|opening| before.ends_with(opening))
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
        Sign::Space if !is_declared => Place::Adjacent,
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
    let is_variable = is_alone && sign == Sign::TightEquals && is_upper_case(name.text);
    let is_data = (values::shape(word) >= Shape::Mixed || (is_variable && !word.contains('_')))
        && word.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !word.starts_with("0x")
        && !word.contains(['.', '(', '[', '<', ':', '>']);
    let place = if is_variable { Place::Literal } else { Place::Loose };
    (is_data && (is_alone || sign == Sign::Flag)).then(|| Assigned::Values(vec![value], place))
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

    let line = starts_line.then(|| literals::rest_of_line(text, start));
    let value = match line {
        Some(line) if takes_whole_line(text, name, sign, line.clone(), is_in_settings) => {
            with_continued_lines(text, name, sign, line)
        }
        _ => literals::word(text, start, separator(text, name, sign, start)),
    };
    if is_code_or_output(text, name, sign, value.clone(), is_in_settings) {
        return None;
    }

    let is_setting = match sign {
        Sign::TightEquals | Sign::Default => true,
        Sign::Flag => format.is_live(),
        Sign::Equals | Sign::Colon => {
            let is_in_braces = behind(text, name.span.start).trim_end().ends_with(['{', ',']);
            format.is_live() && (starts_line || is_upper_case(name.text) || is_in_braces)
        }
        Sign::Space => {
            let is_pair = starts_line && ahead(text, value.end).trim_matches([' ', ';']).is_empty();
            let is_netrc =
                name.text == "password" && behind(text, name.span.start).contains("login ");
            format.is_live() && ((is_pair && !is_commented(text, name)) || is_netrc)
        }
        Sign::Mention => false,
    };
    let is_tight_colon = sign == Sign::Colon && text[..start].ends_with(':');
    let place = if is_setting {
        Place::Setting
    } else if sign == Sign::Space || is_tight_colon {
        Place::Adjacent
    } else {
        Place::Loose
    };
    Some(Assigned::Values(vec![value], place))
}

/// Whether all of `line` is the value of a name that starts the line, spaces included.
fn takes_whole_line(text: &str, name: &Name, sign: Sign, line: Span, is_in_settings: bool) -> bool {
    match sign {
        Sign::Equals | Sign::Colon => true,
        Sign::TightEquals => {
            let value = &text[line.clone()];
            let is_connection_string = value.split_once(';').is_some_and(|it| it.1.contains('='));
            let is_continued = ahead(text, line.end) == "\\";
            let is_one_word = !value.contains([' ', '&', '"']) && !value.ends_with([',', ';']);
            !is_connection_string
                && (is_in_settings || is_continued || is_one_word || literals::is_passphrase(value))
                && !name.text.starts_with("--")
        }
        _ => false,
    }
}

/// Whether what looks like a setting is a line of a traceback, a script or a test runner.
fn is_code_or_output(
    text: &str,
    name: &Name,
    sign: Sign,
    value: Span,
    is_in_settings: bool,
) -> bool {
    let rest = ahead(text, value.start).trim_end();
    let is_variable = is_upper_case(name.text);
    if escapes::starts_escape(rest) && rest.starts_with('\\') {
        return true;
    }
    if is_variable && sign == Sign::TightEquals && !rest.ends_with([',', '(']) {
        return false;
    }
    let is_in_address = text[..name.span.start].ends_with([';', '?', '&']);
    let may_be_code = !is_in_settings && !is_variable && !is_in_address && sign != Sign::Flag;
    let repeats_name = text[value].eq_ignore_ascii_case(name.text);
    let is_test_result = !is_in_settings && name.text == "PASS" && sign != Sign::Equals;
    values::is_expression(rest, may_be_code) || (may_be_code && repeats_name) || is_test_result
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
    if !matches!(sign, Sign::Colon | Sign::Equals) || !(is_block_scalar || marker.is_empty()) {
        return None;
    }
    let block = text::trim(text, text::block_below(text, start, column(text, name)));
    // A tab starts the recipe of a make target, and is no indentation in YAML.
    if text[..block.start].ends_with("\n\t") && sign == Sign::Colon {
        return None;
    }
    if is_block_scalar {
        return Some(Assigned::Values(vec![block], place));
    }
    let mut items = Vec::new();
    for line in text::lines_from(&text[..block.end], block.start) {
        let content = text[line.clone()].trim_start_matches([' ', '\t', '-']);
        let start = line.end - content.len();
        let string = literals::quoted_value(text, start, false);
        let after_string = string.as_ref().map_or(content, |string| ahead(text, string.end));
        if after_string.contains(": ") || after_string.ends_with(':') {
            return Some(Assigned::Group);
        }
        if !content.starts_with('#')
            && !values::is_expression(content, format.syntax == Syntax::Text)
        {
            items.push(string.map_or_else(|| literals::rest_of_line(text, start), |it| it.inside));
        }
    }
    Some(Assigned::Values(items, place))
}

/// A value goes on after a backslash in a properties file, and on deeper lines in YAML.
fn with_continued_lines(text: &str, name: &Name, sign: Sign, mut value: Span) -> Span {
    if sign == Sign::Colon {
        let near = &text[..text.floor_char_boundary(value.end + text::REACH)];
        let below = text::block_below(near, value.end, column(text, name));
        if !below.is_empty() && literals::is_passphrase(&text[value.start..below.end]) {
            value.end = below.end;
        }
        return value;
    }
    while ahead(text, value.end) == "\\" {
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
    let line = behind(text, name.span.start);
    let before =
        if line.matches('`').count() == 1 { line.rsplit('`').next().unwrap_or(line) } else { line };
    let mut words = before.split(|c: char| c.is_whitespace() || "-+#/*;>|$%!\u{FEFF}".contains(c));
    words.all(|word| word.is_empty() || is_one_of(word, DECLARATIONS))
}

fn is_commented(text: &str, name: &Name) -> bool {
    behind(text, name.span.start).trim_start().starts_with(['#', ';', '/'])
}

/// The indentation of the line that `name` is on.
pub fn column(text: &str, name: &Name) -> usize {
    text::indentation(behind(text, name.span.start))
}
