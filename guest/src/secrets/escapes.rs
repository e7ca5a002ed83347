//! Decodes escaped text for scanning, and maps what is found back to the original.

use super::Span;

#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    /// Those of a string literal: `\n`, `\"`, `\u003d`.
    Backslash,
    /// Also those of URLs and XML: `%3D`, `&quot;`.
    All,
}

const ENTITIES: &[(&str, u8)] = &[
    ("&quot;", b'"'),
    ("&#34;", b'"'),
    ("&apos;", b'\''),
    ("&#39;", b'\''),
    ("&amp;", b'&'),
    ("&lt;", b'<'),
    ("&gt;", b'>'),
    ("&#10;", b'\n'),
];

const ESCAPE_CHARACTER: u8 = 0x1B;

pub struct Decoded {
    pub text: String,
    /// Where each byte of `text` was in the original, and then the original's length.
    origins: Vec<usize>,
}

impl Decoded {
    pub fn original(&self, span: Span) -> Span {
        self.origins[span.start]..self.origins[span.end]
    }
}

/// `raw` without one layer of escapes, or `None` if it has none.
pub fn decode(raw: &str, escapes: Escapes) -> Option<Decoded> {
    if escapes == Escapes::Backslash && !raw.contains('\\') {
        return None;
    }
    let mut decoded = Decoded { text: String::new(), origins: Vec::new() };
    let mut at = 0;
    while let Some(next) = raw[at..].chars().next() {
        let is_wanted = next == '\\' || escapes == Escapes::All;
        let (character, mut length) = match escape(&raw[at..]) {
            Some((byte, length)) if is_wanted => (char::from(byte), length),
            _ => (next, next.len_utf8()),
        };
        if character == char::from(ESCAPE_CHARACTER) {
            // A colour code would join the word that follows it.
            length += colour_code_length(&raw[at + length..]);
        } else {
            decoded.text.push(character);
            decoded.origins.resize(decoded.text.len(), at);
        }
        at += length;
    }
    decoded.origins.push(raw.len());
    Some(decoded)
}

pub fn starts_escape(text: &str) -> bool {
    escape(text).is_some()
}

/// The ASCII character that `text` starts by escaping, and the length of the escape.
fn escape(text: &str) -> Option<(u8, usize)> {
    let hexadecimal = |digits: Span| {
        let byte = u8::from_str_radix(text.get(digits.clone())?, 16).ok()?;
        byte.is_ascii().then_some((byte, digits.end))
    };
    match text.as_bytes() {
        [b'\\', b'n', ..] => Some((b'\n', 2)),
        [b'\\', b'r', ..] => Some((b'\r', 2)),
        [b'\\', b't' | b'b' | b'f' | b'v', ..] => Some((b'\t', 2)),
        [b'\\', byte @ (b'"' | b'\'' | b'\\' | b'/' | b':' | b'='), ..] => Some((*byte, 2)),
        [b'\\', b'u', ..] => hexadecimal(2..6),
        [b'\\', b'x', ..] => hexadecimal(2..4),
        [b'%', ..] => hexadecimal(1..3),
        [b'&', ..] => {
            let (entity, byte) = ENTITIES.iter().find(|(entity, _)| text.starts_with(entity))?;
            Some((*byte, entity.len()))
        }
        _ => None,
    }
}

/// The length of the `[1;31m` that `text` starts with, or 0.
fn colour_code_length(text: &str) -> usize {
    let Some(code) = text.strip_prefix('[') else { return 0 };
    let rest = code.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
    rest.strip_prefix('m').map_or(0, |rest| text.len() - rest.len())
}
