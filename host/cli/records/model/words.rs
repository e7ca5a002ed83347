//! Closed vocabularies, such as statuses: one spelling for the CLI, JSON and the database.

use std::fmt::Display;

use pcl_base::error::{Error, Result};
use serde::Serialize;

pub trait Word: Copy + PartialEq + Display + Serialize + 'static {
    const ALL: &[Self];

    fn as_str(self) -> &'static str;

    /// Reads what a person typed for `field`, in any letter case, with `-` or a space for `_`.
    fn parse(field: &str, text: &str) -> Result<Self> {
        let wanted = text.trim().to_lowercase().replace(['-', ' '], "_");
        Self::ALL.iter().copied().find(|word| word.as_str() == wanted).ok_or_else(|| {
            let allowed = spell(Self::ALL);
            Error::invalid_input(format!("`{text}` is not a valid {field}"))
                .hint(format!("use one of: {}", allowed.join(", ")))
                .detail(field, text)
                .detail("allowed", allowed)
        })
    }

    /// The stored spelling of a flag that narrows a list.
    fn filter(field: &str, text: Option<String>) -> Result<Option<String>> {
        text.map(|text| Ok(Self::parse(field, &text)?.to_string())).transpose()
    }
}

pub fn spell<W: Word>(words: &[W]) -> Vec<&'static str> {
    words.iter().map(|word| word.as_str()).collect()
}

/// Declares a [`Word`].
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($word:ident = $text:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(clap::ValueEnum, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name {
            $(#[value(name = $text)] #[serde(rename = $text)] $word),*
        }

        impl $crate::records::model::Word for $name {
            const ALL: &[Self] = &[$(Self::$word),*];

            fn as_str(self) -> &'static str {
                match self { $(Self::$word => $text),* }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str($crate::records::model::Word::as_str(*self))
            }
        }

        impl rusqlite::ToSql for $name {
            fn to_sql(&self, slot: rusqlite::types::Assign) -> rusqlite::Result<()> {
                $crate::records::model::Word::as_str(*self).to_sql(slot)
            }
        }

        impl rusqlite::types::FromSql for $name {
            fn column_result(value: rusqlite::types::ValueRef) -> rusqlite::types::FromSqlResult<Self> {
                match value.as_str()? {
                    $($text => Ok(Self::$word),)*
                    _ => Err(rusqlite::types::FromSqlError::InvalidType),
                }
            }
        }
    };
}
pub(crate) use words;
