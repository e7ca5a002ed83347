//! Closed sets of words, such as statuses: one spelling for the CLI, JSON and the database.

use std::fmt::Display;

use pcl_base::error::{Error, Result};
use serde::Serialize;
use strum::VariantArray;

pub trait Vocabulary:
    VariantArray + Into<&'static str> + Copy + PartialEq + Display + Serialize
{
    const ALL: &[Self] = Self::VARIANTS;

    fn as_str(self) -> &'static str {
        self.into()
    }

    fn names(values: &[Self]) -> Vec<&'static str> {
        values.iter().map(|value| value.as_str()).collect()
    }

    /// Reads what a person typed for `field`, in any letter case, with `-` or a space for `_`.
    fn parse(field: &str, text: &str) -> Result<Self> {
        let wanted = text.trim().to_lowercase().replace(['-', ' '], "_");
        Self::ALL.iter().copied().find(|value| value.as_str() == wanted).ok_or_else(|| {
            let allowed = Self::names(Self::ALL);
            Error::invalid_input(format!("`{text}` is not a valid {field}"))
                .hint(format!("use one of: {}", allowed.join(", ")))
                .detail(field, text)
                .detail("allowed", allowed)
        })
    }

    /// As [`Vocabulary::parse`], for a flag that may be absent.
    fn parse_optional(field: &str, text: Option<String>) -> Result<Option<Self>> {
        text.map(|text| Self::parse(field, &text)).transpose()
    }
}

/// A list for SQL's `IN`, such as `('todo', 'ready')`.
pub(crate) fn sql_list<V: Vocabulary>(values: &[V]) -> String {
    format!("('{}')", V::names(values).join("', '"))
}

/// Makes an enum a [`Vocabulary`], spelled in snake case.
macro_rules! vocabulary {
    ($(#[$meta:meta])* pub enum $name:ident $variants:tt) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $(#[$meta])*
        pub enum $name $variants

        impl $crate::Vocabulary for $name {}

        impl rusqlite::ToSql for $name {
            fn to_sql(&self, slot: rusqlite::types::Assign) -> rusqlite::Result<()> {
                $crate::Vocabulary::as_str(*self).to_sql(slot)
            }
        }

        impl rusqlite::types::FromSql for $name {
            fn column_result(value: rusqlite::types::ValueRef) -> rusqlite::types::FromSqlResult<Self> {
                value.as_str()?.parse().map_err(|_| rusqlite::types::FromSqlError::InvalidType)
            }
        }
    };
}
pub(crate) use vocabulary;
