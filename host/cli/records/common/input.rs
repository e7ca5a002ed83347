//! Reading the values of flags.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pcl_base::error::{Error, Result};
use pcl_store::event::Note;
use pcl_store::{Id, Kind, Record, Store, Vocabulary};
use serde::de::DeserializeOwned;
use serde_json::Value;

#[derive(Args)]
pub struct Summary {
    /// The record to change
    pub id: String,
    /// What happened
    #[arg(long, allow_hyphen_values = true)]
    pub summary: String,
}

#[derive(Args)]
pub struct Reason {
    /// The record to change
    pub id: String,
    /// Why
    #[arg(long, allow_hyphen_values = true)]
    pub reason: String,
}

impl Summary {
    pub fn load<R: Record>(&self, store: &Store) -> Result<(R, Note)> {
        Ok((R::find(store, &self.id)?, Note::Summary(filled("summary", &self.summary)?)))
    }
}

impl Reason {
    pub fn load<R: Record>(&self, store: &Store) -> Result<(R, Note)> {
        Ok((R::find(store, &self.id)?, Note::Reason(filled("reason", &self.reason)?)))
    }
}

/// A flag's parser that offers the words of `V` in its help.
pub fn one_of<V: Vocabulary + Send + Sync>() -> impl TypedValueParser<Value = V> {
    PossibleValuesParser::new(V::names(V::ALL)).try_map(|text| V::parse("value", &text))
}

/// The text of a flag that must say something.
pub fn filled(flag: &str, text: &str) -> Result<String> {
    optional(text).ok_or_else(|| {
        Error::invalid_input(format!("--{flag} is missing or blank"))
            .hint(format!("add `--{flag} \"...\"`"))
            .detail("field", flag)
    })
}

/// Blank text means none.
pub fn optional(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(String::from)
}

/// The value of a flag that holds JSON.
pub fn json_text<T: DeserializeOwned>(flag: &str, text: &str) -> Result<T> {
    let refuse = |cause: &serde_json::Error| {
        Error::invalid_input(format!("--{flag} is not the JSON expected: {cause}"))
            .hint("give plain JSON, in single quotes on a command line; `--help` shows an example")
            .detail("field", flag)
    };
    let value: Value = serde_json::from_str(text)
        .map_err(|cause| refuse(&cause).detail("position", cause.column().saturating_sub(1)))?;
    let found = match value {
        Value::Array(_) => "list",
        Value::Object(_) => "dict",
        _ => "scalar",
    };
    serde_json::from_value(value).map_err(|cause| refuse(&cause).detail("type", found))
}

/// An id that narrows a list. It need not exist.
pub fn id_filter(kind: Kind, text: Option<String>) -> Result<Option<Id>> {
    text.map(|text| kind.parse(&text)).transpose()
}

/// The existing record that an optional flag names.
pub fn reference(store: &Store, kind: Kind, text: Option<String>) -> Result<Option<Id>> {
    text.as_deref().and_then(optional).map(|text| store.require(kind, &text)).transpose()
}
