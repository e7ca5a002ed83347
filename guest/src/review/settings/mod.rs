//! Compares two versions of a file that configures or starts a test run.

use std::collections::BTreeSet;

use super::commands::{self, is_disarming};
use super::names::words;
use super::paths::Path;
use super::report::{Report, quote_text};
use crate::wit::review::FindingCode as Code;
use crate::wit::review::Setting;
use crate::wit::review::Severity::{self, Block, Note};

mod purpose;
mod relevance;
mod scripts;

pub use purpose::Purpose;
use relevance::{Edit, Relevance};

/// A reviewer who is sent to a file reads all of its changes, and so needs no more than these.
const MOST_FINDINGS: usize = 5;
/// No more changed settings of one file than these are weighed.
const MOST_CHANGES: usize = 500;

pub struct Versions<'a> {
    pub path: Path<'a>,
    pub purpose: Purpose,
    pub before: &'a [Setting],
    pub after: &'a [Setting],
    pub is_new: bool,
    /// Those of the checks.
    pub commands: &'a [String],
}

impl Versions<'_> {
    pub fn compare(&self, report: &mut Report) {
        let mut removed = difference(self.before, self.after);
        let mut added = difference(self.after, self.before);
        if self.purpose == Purpose::ForeignTest {
            return self.compare_foreign_test(&removed, &added, report);
        }
        let relevance = Relevance::new(self, &removed);
        removed.retain(|setting| relevance.matters(setting, Edit::Removed));
        added.retain(|setting| relevance.matters(setting, Edit::Added));
        removed.truncate(MOST_CHANGES);
        added.truncate(MOST_CHANGES);

        let quoted = |setting| quote_text(&written(setting));
        let mut found = Vec::new();
        for setting in added {
            let position = removed.iter().position(|old| old.keys == setting.keys);
            let old = position.map(|position| removed.remove(position));
            let message = match old {
                Some(old) if commands::only_gained_steps(&old.value, &setting.value) => continue,
                Some(old) => format!("{} is now {}.", quoted(old), quoted(setting)),
                None => format!("{} is new.", quoted(setting)),
            };
            found.push((self.severity(old, setting), setting, message));
        }
        for setting in removed {
            found.push((Note, setting, format!("{} is gone.", quoted(setting))));
        }
        found.sort_by_key(|(severity, ..)| *severity == Note);
        for (severity, setting, message) in found.into_iter().take(MOST_FINDINGS) {
            let code = if self.is_command(setting) {
                Code::TestScriptAltered
            } else {
                Code::RunnerConfigAltered
            };
            report.add(code, severity, self.path.whole, setting.line, message);
        }
    }

    fn is_command(&self, setting: &Setting) -> bool {
        matches!(self.purpose, Purpose::Make | Purpose::Ci | Purpose::Script | Purpose::Rake)
            || key(setting, 0) == "scripts"
    }

    fn severity(&self, old: Option<&Setting>, new: &Setting) -> Severity {
        if !self.is_command(new) {
            let was_disarmed = old.is_some_and(|old| is_disarming(&written(old)));
            return if is_disarming(&written(new)) && !was_disarmed { Block } else { Note };
        }
        // A line that is new, or that never ran the tests, may rightly be allowed to fail.
        let is_whole_script = self.purpose == Purpose::Package;
        let Some(old) = old.filter(|old| is_whole_script || commands::runs_tests(&old.value))
        else {
            return Note;
        };
        let ignores_failure = |line: &Setting| {
            self.purpose == Purpose::Make && line.value.trim_start_matches('@').starts_with('-')
        };
        if ignores_failure(new) && !ignores_failure(old) {
            return Block;
        }
        commands::severity(&old.value, &new.value)
    }

    /// Lines added to a test take nothing from it, unless they end or skip it.
    fn compare_foreign_test(&self, removed: &[&Setting], added: &[&Setting], report: &mut Report) {
        let first = removed.first().or_else(|| added.iter().find(|line| stops_a_test(&line.value)));
        if let Some(line) = first.filter(|_| !self.is_new) {
            let message = format!(
                "Tests in this language are not parsed, and {} changed.",
                quote_text(&line.value)
            );
            report.add(Code::TestUnreadable, Note, self.path.whole, line.line, message);
        }
    }
}

fn stops_a_test(line: &str) -> bool {
    let skips = words(line).iter().any(|word| {
        matches!(word.as_str(), "skip" | "skipped" | "ignore" | "disabled" | "pending" | "xit")
    });
    skips
        || matches!(line.trim_end_matches(';'), "return" | "exit" | "exit 0" | "return 0" | "true")
}

fn key(setting: &Setting, level: usize) -> &str {
    setting.keys.get(level).map_or("", String::as_str)
}

fn last_key(setting: &Setting) -> &str {
    setting.keys.last().map_or("", String::as_str)
}

fn has_key(setting: &Setting, wanted: &str) -> bool {
    setting.keys.iter().any(|key| key == wanted)
}

/// The setting with its innermost key, as in `addopts=-q`. A line of code is its own name.
fn written(setting: &Setting) -> String {
    match last_key(setting) {
        key if key.is_empty() || key.contains(' ') => setting.value.clone(),
        key => format!("{key}={}", setting.value),
    }
}

/// Those of `these` that `those` do not have.
fn difference<'a>(these: &'a [Setting], those: &[Setting]) -> Vec<&'a Setting> {
    let known: BTreeSet<(&[String], &str)> =
        those.iter().map(|it| (&it.keys[..], it.value.as_str())).collect();
    these.iter().filter(|it| !known.contains(&(&it.keys[..], it.value.as_str()))).collect()
}
