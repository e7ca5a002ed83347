//! The commands of `pcl`. Each gathers facts, asks the component to decide, commits and prints.

mod app;
mod backlog;
mod code;
mod command;
mod context;
mod dashboard;
mod embed;
mod evidence;
mod handoff;
mod health;
mod hook;
mod mcp;
mod next;
mod output;
mod placeholder;
mod proof;
mod records;
mod review;
mod sessions;
mod setup;
mod sync;

pub use app::{Cli, main, run};
pub use placeholder::is_placeholder;
