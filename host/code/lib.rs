//! Reads a repository's code: diffs, names, the index, history and outlines.
//!
//! It gathers facts for the guest, and knows nothing of tasks, the database or the command line.

pub mod blobs;
pub mod check_command;
pub mod diff;
pub mod history;
pub mod index;
pub mod inline_tests;
pub mod language;
pub mod mentions;
pub mod notebook;
pub mod outline;
pub mod progress;
pub mod scan;
pub mod settings;
pub mod source;
pub mod syntax;
pub mod test_results;
pub mod tokenize;
