//! What a text takes from a pack's budget. A model's context is counted in tokens, while an agent's
//! shell cuts output by its length, so a pack must fit both.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Sub, SubAssign};

use super::tokens;

/// Joining two texts never costs more than the two apart, so parts can be budgeted one by one.
#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Cost {
    pub tokens: u32,
    /// In UTF-8, which is never fewer than the characters, however a client counts those.
    pub bytes: u32,
}

impl Cost {
    pub const ZERO: Self = Self { tokens: 0, bytes: 0 };

    pub fn of(text: &str) -> Self {
        Self { tokens: tokens::estimate(text), bytes: text.len() as u32 }
    }

    pub fn fits_in(self, room: Self) -> bool {
        self.tokens <= room.tokens && self.bytes <= room.bytes
    }

    pub fn saturating_sub(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_sub(other.tokens),
            bytes: self.bytes.saturating_sub(other.bytes),
        }
    }

    /// The smaller of each measure.
    pub fn min(self, other: Self) -> Self {
        Self { tokens: self.tokens.min(other.tokens), bytes: self.bytes.min(other.bytes) }
    }

    /// The larger of each measure.
    pub fn max(self, other: Self) -> Self {
        Self { tokens: self.tokens.max(other.tokens), bytes: self.bytes.max(other.bytes) }
    }

    pub fn half_rounded_up(self) -> Self {
        self - self / 2
    }
}

/// The longest start of `text` that fits in `room`.
pub fn prefix(text: &str, room: Cost) -> &str {
    let within_bytes = &text[..text.floor_char_boundary(room.bytes as usize)];
    tokens::prefix(within_bytes, room.tokens)
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { tokens: self.tokens + other.tokens, bytes: self.bytes + other.bytes }
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { tokens: self.tokens - other.tokens, bytes: self.bytes - other.bytes }
    }
}

impl Div<u32> for Cost {
    type Output = Self;

    fn div(self, parts: u32) -> Self {
        Self { tokens: self.tokens / parts, bytes: self.bytes / parts }
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Cost {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::ZERO, Add::add)
    }
}
