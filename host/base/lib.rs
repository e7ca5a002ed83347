//! What every other crate of the host needs: errors, files, git, the clock and the project's place.

pub mod clock;
pub mod error;
pub mod files;
pub mod git;
pub mod json;
pub mod path_text;
pub mod project;
pub mod sorted_json;
pub mod terminal;
pub mod threads;
