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

pub mod handoff;

mod setup;

mod records;

mod context;

mod code;

mod evidence;

mod sessions;

mod embed;

// What all of that stands on.
mod store;

pub mod command;

mod project;

pub mod component;

mod output;

pub mod files;

mod git;

mod id;

mod clock;

mod error;

pub use cli::main;
