//! Drives the real binary, with real git and SQLite. One test program keeps linking quick.

mod snapshot;
mod support;

mod agreement;
mod backlog;
mod code;
mod context;
mod daily;
mod dashboard;
mod embed;
mod evidence;
mod examples;
mod health;
mod hooks;
mod input;
mod limits;
mod mcp;
mod proof;
mod records;
mod review;
mod secrets;
mod sessions;
mod setup;
mod sync;
mod terminal;
