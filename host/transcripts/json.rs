//! Reads records whose shape nobody promises: a field is decoded only when it is wanted, and one
//! of an unexpected type reads as empty.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::words::start_of;

/// Why a line was skipped.
pub enum Unusable {
    Malformed,
    Unknown,
}

pub fn record<'a, T: Deserialize<'a>>(line: &'a str) -> Result<T, Unusable> {
    if !line.trim_start().starts_with('{') {
        return Err(Unusable::Malformed);
    }
    let parsed = serde_json::from_str(line);
    parsed.map_err(|cause| if cause.is_data() { Unusable::Unknown } else { Unusable::Malformed })
}

/// The source text of a field. It is empty if the field is absent or null.
#[derive(Clone, Copy, Default)]
pub struct Field<'a>(&'a str);

impl<'a> Field<'a> {
    pub fn source(self) -> &'a str {
        self.0
    }

    pub fn is_present(self) -> bool {
        !self.0.is_empty()
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_present() { self } else { other }
    }

    /// A string without its quotes but with its escapes, which is enough for names and ids.
    pub fn word(self) -> &'a str {
        self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(self.0)
    }

    pub fn owned_word(self) -> Option<String> {
        Some(self.word()).filter(|word| !word.is_empty()).map(String::from)
    }

    /// A string, or the text of a list of content blocks.
    pub fn text(self) -> Cow<'a, str> {
        match self.0.as_bytes().first() {
            Some(b'"') if !self.0.contains('\\') => self.word().into(),
            Some(b'"') => self.parse::<String>().into(),
            Some(b'[') => self.texts().join("\n").into(),
            _ => "".into(),
        }
    }

    /// The text of each block in a list of content blocks.
    pub fn texts(self) -> Vec<Cow<'a, str>> {
        #[derive(Deserialize)]
        struct Block<'a> {
            #[serde(borrow, default)]
            text: Field<'a>,
        }
        let strings = self.parse::<Vec<Block>>().into_iter().map(|block| block.text);
        strings.filter(|text| text.0.starts_with('"')).map(Field::text).collect()
    }

    /// The string of this field as a list: empty if it is absent.
    pub fn text_if_present(self) -> Vec<Cow<'a, str>> {
        if self.is_present() { vec![self.text()] } else { Vec::new() }
    }

    /// The start of [`Field::text`], for a long string of which only a header is wanted.
    pub fn start_of_text(self, bytes: usize) -> Cow<'a, str> {
        if !self.0.starts_with('"') || self.0.len() <= bytes {
            return self.text();
        }
        // A cut before the escape of a new line is never inside another escape.
        let start = start_of(self.0, bytes);
        let whole_lines = start.rfind("\\n").map(|end| format!("{}\"", &start[..end]));
        let decoded = whole_lines.and_then(|json| serde_json::from_str::<String>(&json).ok());
        decoded.map_or_else(|| self.text(), Cow::Owned)
    }

    pub fn integer(self) -> Option<i64> {
        self.word().parse::<f64>().ok().map(|number| number as i64)
    }

    /// A number of things, also as `12.0` or `"12"`. Anything else is 0.
    pub fn count(self) -> u64 {
        let word = self.word();
        word.parse().unwrap_or_else(|_| word.parse::<f64>().map_or(0, |count| count as u64))
    }

    /// Unix milliseconds, from RFC 3339 or from a number of them.
    pub fn time(self) -> Option<i64> {
        if !self.is_present() {
            return None;
        }
        let written = self.word().parse().ok();
        let time = written.or_else(|| Timestamp::from_millisecond(self.integer()?).ok());
        time.map(Timestamp::as_millisecond)
    }

    pub fn parse<T: Deserialize<'a> + Default>(self) -> T {
        if self.is_present() { parse(self.0) } else { T::default() }
    }
}

/// `source` as a `T`, or an empty one.
pub fn parse<'a, T: Deserialize<'a> + Default>(source: &'a str) -> T {
    serde_json::from_str(source).unwrap_or_default()
}

impl<'de: 'a, 'a> Deserialize<'de> for Field<'a> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        Ok(Self(Option::<&RawValue>::deserialize(json)?.map_or("", RawValue::get)))
    }
}

/// Declares a record that borrows from its line, and whose fields may all be absent. A field with
/// no type is a [`Field`]; `as` gives its name in the JSON.
macro_rules! shapes {
    (@type) => { $crate::json::Field<'a> };
    (@type $other:ty) => { $other };
    ($(
        $(#[$meta:meta])*
        $visibility:vis $name:ident { $($field:ident $(as $json:literal)? $(: $other:ty)?),* $(,)? }
    )*) => {$(
        $(#[$meta])*
        #[derive(Default, serde::Deserialize)]
        #[serde(default, bound(deserialize = "'de: 'a"))]
        $visibility struct $name<'a> {
            $($(#[serde(rename = $json)])? $visibility $field: shapes!(@type $($other)?),)*
        }
    )*};
}
pub(super) use shapes;

/// The text between `open` and the next `close`.
pub fn between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}
