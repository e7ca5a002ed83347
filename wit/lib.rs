//! The WIT files of this folder. A published crate cannot read files outside itself, so the host's
//! crates get them by depending on this one.

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!($name))),*] };
}

/// Each file's name and text.
pub const FILES: &[(&str, &str)] = files![
    "world.wit",
    "impact.wit",
    "receipts.wit",
    "pack.wit",
    "drift.wit",
    "comparison.wit",
    "proof.wit",
    "review.wit",
    "review-page.wit",
    "hooks.wit",
    "sessions.wit",
    "secrets.wit",
];
