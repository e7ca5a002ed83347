//! Secrets that only their position in a file gives away.

use super::Span;
use super::format::{Format, Syntax};
use super::names::{self, NameKind};
use super::text::{self, is_word};
use super::tokens::password_at;
use super::values::{self, Place};

/// The last field of `host:port:database:user:password`.
pub fn pgpass_password(text: &str, line: Span) -> Option<Span> {
    let mut fields = text[line.clone()].splitn(5, ':');
    let mut next_name =
        || fields.next().filter(|it| *it == "*" || (!it.is_empty() && it.bytes().all(is_word)));
    let (_host, port, database, _user) = (next_name()?, next_name()?, next_name()?, next_name()?);
    let password = fields.next()?;
    // A compiler's `file:line:column:…`, a time and an IPv6 address have numbers in other places.
    let is_port = port == "*" || port.parse::<u16>().is_ok_and(|port| port >= 1024);
    let is_number = database.bytes().all(|byte| byte.is_ascii_hexdigit()) && database != "db";
    if !is_port || is_number || password.contains(' ') {
        return None;
    }
    password_at(text, line.end - password.len()..line.end, Format::MESSAGE)
}

/// A line with no name on it, in a file such as `run/db_password.txt`.
pub fn bare_value(text: &str, line: Span, format: Format) -> Option<Span> {
    let content = &text[line.clone()];
    if content.is_empty() {
        return None;
    }
    let has_name = content.trim_end_matches('=').contains('=') || content.contains(": ");
    // Trimming outwards from the line keeps a scan linear where a file has many blank lines.
    let (before, after) = (text[..line.start].trim_end(), text[line.end..].trim_start());
    let is_whole_file = matches!(before, "" | "\u{FEFF}") && after.is_empty();
    let is_prose = content.contains(' ') && !is_whole_file;
    let is_heading = content.starts_with(['#', '[']) || content.ends_with(':');
    if format.syntax != Syntax::Text || has_name || is_prose || is_heading {
        return None;
    }
    password_at(text, line, format)
}

/// If `header` names the columns of a CSV or TSV table, its secret cells and where its rows end.
pub fn secret_columns(text: &str, header: Span, format: Format) -> Option<(Vec<Span>, usize)> {
    let line = &text[header.clone()];
    let is_separator = |byte: u8| matches!(byte, b',' | b';' | b'\t');
    if !line.bytes().all(|byte| is_word(byte) || is_separator(byte) || byte == b'"') {
        return None;
    }
    let separator = line.bytes().find(|&byte| is_separator(byte))?;
    let columns: Vec<&str> =
        line.split(char::from(separator)).map(|it| it.trim_matches('"')).collect();
    let kinds: Vec<_> = columns.iter().map(|name| names::kind(name)).collect();
    if columns.contains(&"") || !kinds.iter().any(|kind| *kind >= Some(NameKind::Token)) {
        return None;
    }

    let (mut secrets, mut end) = (Vec::new(), header.end);
    for row in text::lines_from(text, header.end).skip(1) {
        let cells = cells(text, row.clone(), separator);
        if cells.len() != columns.len() && !row.is_empty() {
            break;
        }
        for ((cell, name), kind) in cells.into_iter().zip(&columns).zip(&kinds) {
            let value = text[cell.clone()].trim_matches('"');
            if kind.is_some_and(|kind| values::is_secret(name, kind, value, Place::Setting, format))
            {
                secrets.push(cell);
            }
        }
        end = row.end;
    }
    Some((secrets, end))
}

fn cells(text: &str, row: Span, separator: u8) -> Vec<Span> {
    let mut cells = Vec::new();
    let (mut start, mut is_quoted) = (row.start, false);
    for at in row.clone() {
        let byte = text.as_bytes()[at];
        if byte == b'"' {
            is_quoted = !is_quoted;
        } else if byte == separator && !is_quoted {
            cells.push(start..at);
            start = at + 1;
        }
    }
    cells.push(start..row.end);
    cells
}

/// The YAML documents in `text` that are Kubernetes Secrets, in order.
pub fn secret_objects(text: &str) -> Vec<Span> {
    let mut objects = Vec::new();
    let mut start = 0;
    for document in text.split("\n---") {
        let says_secret = |(at, key): (usize, &str)| {
            let kind = text::ahead(document, at + key.len());
            kind.split([':', ' ', '"', '\'', ',']).find(|word| !word.is_empty()) == Some("Secret")
        };
        if document.match_indices("kind").any(says_secret) {
            objects.push(start..start + document.len());
        }
        start += document.len() + "\n---".len();
    }
    objects
}

/// If `name` heads a section of an INI or TOML file, where that section ends.
pub fn section_end(text: &str, name: Span) -> Option<usize> {
    if text::behind(text, name.start) != "[" || text::ahead(text, name.end).trim_end() != "]" {
        return None;
    }
    Some(text[name.end..].find("\n[").map_or(text.len(), |length| name.end + length))
}
