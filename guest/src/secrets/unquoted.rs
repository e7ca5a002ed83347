//! Where a value without quotes ends, and whether it is data at all.

use super::assignments::{Assigned, Name, after_scheme, column, quoted_place, starts_line};
use super::format::{Format, Syntax};
use super::signs::Sign;
use super::text::{self, ahead, behind, is_upper_case, skip};
use super::values::{self, Place, Shape};
use super::{Span, escapes, literals};

/// The end of a here-document is looked for this far, which keeps a scan linear.
const MOST_HERE_DOCUMENT_LINES: usize = 200;

/// Settings do stand in code, in a comment or a string of many lines. Only a value that no
/// variable would be named like tells them from a statement.
pub fn in_code(text: &str, name: &Name, sign: Sign, start: usize) -> Option<Assigned> {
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

pub fn outside_code(
    text: &str,
    name: &Name,
    sign: Sign,
    start: usize,
    format: Format,
) -> Option<Assigned> {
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
        let mut lines = text::lines_from(text, start).skip(1).take(MOST_HERE_DOCUMENT_LINES);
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

fn is_commented(text: &str, name: &Name) -> bool {
    behind(text, name.span.start).trim_start().starts_with(['#', ';', '/'])
}
