//! Records, through the binary. Agreement with the Python tool is checked by tools/compat.

use std::process::Stdio;

use serde_json::Value;

use crate::support::{Ran, Repo, each, with_words};

mod editing;
mod import;
mod jobs;
mod lifecycles;
mod next;
mod tasks;
mod validation;
mod workflows;
mod writing_out;

/// A project with no records, driven by command lines as a person types them.
struct Records(Repo);

impl Records {
    fn new() -> Self {
        let repo = Repo::calc();
        repo.json(&["init"]);
        Self(repo)
    }

    /// A project after `lines`, one command each.
    #[track_caller]
    fn after(lines: &str) -> Self {
        let records = Self::new();
        records.ok(lines);
        records
    }

    /// Runs each line, which must succeed, and returns the JSON of the last.
    #[track_caller]
    fn ok(&self, lines: &str) -> Value {
        self.0.ok(lines)
    }

    #[track_caller]
    fn text(&self, line: &str) -> String {
        with_words(line, |words| self.0.text(words))
    }

    /// The error of a command that must be refused, give a hint and write nothing.
    #[track_caller]
    fn refused_as(&self, line: &str, status: i32, code: &str) -> Value {
        let state = || std::fs::read(self.0.path(".project-loop/project.db")).unwrap();
        let before = state();
        let error = with_words(line, |words| self.0.error(words, status, code));
        assert!(state() == before, "`{line}` wrote something");
        assert!(error["hint"].is_string(), "{error}");
        error
    }

    /// The message of a command that must be refused as invalid input.
    #[track_caller]
    fn refused(&self, line: &str) -> String {
        self.refused_as(line, 2, "invalid_input")["message"].as_str().unwrap().into()
    }

    /// Starts all the commands before waiting for any.
    fn race(&self, lines: impl Iterator<Item = String>) -> Vec<Ran> {
        let spawn = |words: &[&str]| {
            self.0.command(words).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
        };
        let children: Vec<_> = lines.map(|line| with_words(&line, spawn)).collect();
        children.into_iter().map(|child| child.wait_with_output().unwrap().into()).collect()
    }

    /// Changes the database behind the program's back.
    #[track_caller]
    fn sql(&self, statements: &str) {
        self.0
            .database()
            .execute_batch(&format!("PRAGMA foreign_keys = OFF; {statements}"))
            .unwrap();
    }
}

fn ids(records: &Value) -> Vec<&str> {
    each(records, "id")
}
