//! Adds up counters. Sums saturate, since a transcript can claim any number.

use super::digest::{Encode, encode_records};
use crate::wit::sessions::*;

pub trait Total: Sized {
    const ZERO: Self;

    fn add(&mut self, other: &Self);
}

pub fn sum<'a, T: Total + 'a>(parts: impl IntoIterator<Item = &'a T>) -> T {
    let mut total = T::ZERO;
    for part in parts {
        total.add(part);
    }
    total
}

/// Adds `row` to a table kept in order of tool.
pub fn add_tool_use(table: &mut Vec<ToolUse>, row: &ToolUse) {
    match table.binary_search_by_key(&row.tool, |it| it.tool) {
        Ok(at) => {
            table[at].calls.add(&row.calls);
            table[at].unsuccessful.add(&row.unsuccessful);
            table[at].millis.add(&row.millis);
        }
        Err(at) => table.insert(at, *row),
    }
}

/// Adds `tokens` to a table kept in order of day and model.
pub fn add_token_use(table: &mut Vec<TokenUse>, day: &str, model: Model, tokens: &Tokens) {
    let order = |model: Model| (model.family, model.major, model.minor);
    match table.binary_search_by(|it| (&*it.day, order(it.model)).cmp(&(day, order(model)))) {
        Ok(at) => table[at].tokens.add(tokens),
        Err(at) => table.insert(at, TokenUse { day: day.into(), model, tokens: *tokens }),
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl Total for $number {
            const ZERO: Self = 0;

            fn add(&mut self, other: &Self) {
                *self = self.saturating_add(*other);
            }
        }
    )*};
}

numbers!(u32, u64);

/// Records of nothing but counters, which add up field by field and go into the checksum.
macro_rules! counters {
    ($($record:ident { $($field:ident)* })*) => {$(
        encode_records! { $record { $($field)* } }

        impl Total for $record {
            const ZERO: Self = Self { $($field: Total::ZERO),* };

            fn add(&mut self, other: &Self) {
                $(self.$field.add(&other.$field);)*
            }
        }
    )*};
}

counters! {
    Work {
        episodes requests completions active_seconds tool_calls edits changes checks repair_loops
        friction tokens
    }
    Changes { episodes passed failed unknown unchecked }
    Checks { runs passed failed unknown }
    Friction { denials failed_calls interruptions compactions }
    Tokens { responses input output cache_read cache_write }
}
