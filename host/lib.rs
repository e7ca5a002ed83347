//! The native half of `pcl`: it gathers facts, asks the component to decide, commits and prints.
//!
//! A module uses only those listed below it, and a test holds it to that.

mod cli;

// What users do.
mod mcp;

mod dashboard;

mod next;

mod health;

mod proof;

mod handoff;

mod setup;

mod records;

mod context;

mod code;

mod evidence;

mod sessions;

mod embed;

// What all of that stands on.
mod store;

mod command;

mod project;

pub mod component;

mod output;

pub mod files;

mod git;

mod threads;

mod id;

mod clock;

mod error;

pub use cli::{main, run};

/// The parsers that are worth fuzzing by themselves. The others are reached through [`run`].
pub mod parsers {
    pub use crate::code::diff::supplied::parse as patch;
    pub use crate::code::history::History;
    pub use crate::code::index::listing::parse as listing;
    pub use crate::code::scan;
    pub use crate::context::outline::definitions;
    pub use crate::sessions::transcript::{checks, shell};
}
