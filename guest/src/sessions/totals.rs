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

pub fn seconds(millis: u64) -> u32 {
    (millis / 1000).try_into().unwrap_or(u32::MAX)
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

impl<T: Total> Total for Option<T> {
    const ZERO: Self = None;

    fn add(&mut self, other: &Self) {
        if let Some(other) = other {
            self.get_or_insert(T::ZERO).add(other);
        }
    }
}

/// Records of nothing but counters, which add up field by field and go into the checksum.
macro_rules! counters {
    ($($record:ident { $($field:ident)* $(+ $added:ident)? })*) => {$(
        encode_records! { $record { $($field)* $(+ $added)? } }

        impl Total for $record {
            const ZERO: Self = Self { $($field: Total::ZERO,)* $($added: None)? };

            fn add(&mut self, other: &Self) {
                $(self.$field.add(&other.$field);)*
                $(self.$added.add(&other.$added);)?
            }
        }
    )*};
}

counters! {
    Work {
        episodes requests completions active_seconds tool_calls edits changes checks repair_loops
        friction tokens + breakdown
    }
    Breakdown {
        prose_episodes unclassified_commands changes_left_failing changes_left_failing_tests
        changes_unchecked changes_checked_too_early changes_unclassified
        commands_after_unclassified_changes checks_without_result checks_with_hidden_status
        edit_before_read text_not_found text_not_unique missing_file missing_program timed_out
        refused_by_rule refused_by_person plans_declined reads repeated_reads
        lookups_before_first_edit
    }
    Tally { count millis }
    Changes { episodes passed failed unknown unchecked }
    Checks { runs passed failed unknown }
    Friction { denials failed_calls interruptions compactions }
    Tokens { responses input output cache_read cache_write }
}
