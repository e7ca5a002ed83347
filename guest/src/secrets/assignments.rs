//! The value that a name is given, in any of the ways that code, settings and commands write it.

use super::format::{Format, Syntax};
use super::signs::{self, Sign};
use super::text::{self, ahead, behind, is_one_of, is_upper_case, skip};
use super::values::Place;
use super::{Span, literals, unquoted};

/// Words that may stand before a setting's name on its line.
#[rustfmt::skip]
const DECLARATIONS: &[&str] = &[
    "export", "ENV", "ARG", "set", "setx", "setenv", "declare", "readonly", "local", "define", "E",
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

/// What `name` is given, if anything.
pub fn read(text: &str, name: &Name, format: Format) -> Option<Assigned> {
    if tag_opening(text, name) == Some("<") {
        return Some(match literals::element_text(text, name.span.end) {
            Some(content) => Assigned::Values(vec![content], quoted_place(format)),
            None => Assigned::Group,
        });
    }
    let (sign, mut start) = signs::after(text, name)?;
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
        _ if is_code => unquoted::in_code(text, name, sign, start),
        _ => unquoted::outside_code(text, name, sign, start, format),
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

/// Skips the `Bearer` of an `Authorization` header.
pub fn after_scheme(text: &str, start: usize) -> usize {
    let schemes = ["Bearer ", "bearer ", "Basic ", "Token ", "token "];
    start + schemes.iter().find(|it| text[start..].starts_with(**it)).map_or(0, |it| it.len())
}

/// Whether only indentation, list and comment marks, and words such as `export` precede `name`.
pub fn starts_line(text: &str, name: &Name) -> bool {
    let line = behind(text, name.span.start);
    let before =
        if line.matches('`').count() == 1 { line.rsplit('`').next().unwrap_or(line) } else { line };
    let mut words = before.split(|c: char| c.is_whitespace() || "-+#/*;>|$%!\u{FEFF}".contains(c));
    words.all(|word| word.is_empty() || is_one_of(word, DECLARATIONS))
}

/// The indentation of the line that `name` is on.
pub fn column(text: &str, name: &Name) -> usize {
    text::indentation(behind(text, name.span.start))
}
