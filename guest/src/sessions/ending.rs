//! Follows one Episode's edits of code and its checks, to see how the change ended.

use std::collections::BTreeMap;

use crate::wit::sessions::{Check, CheckKind, Outcome};

/// How a change ended, by what followed its last edit of code.
pub enum Ending {
    /// A check passed, and none was left failing.
    Passed,
    Failed {
        tests: bool,
    },
    /// A check ran, and the transcript shows no result.
    NoResult,
    /// No known check ran, but commands did that may be checks.
    Unclassified {
        commands: u32,
    },
    Unchecked,
}

#[derive(Default)]
pub struct Change {
    has_edit: bool,
    /// Whether checks will run after the agent stops, where no transcript shows them.
    is_supervised: bool,
    /// By kind of check.
    kinds: [Results; 4],
    unclassified_commands: u32,
    repair_loops: u32,
}

/// What is known of one kind of check.
#[derive(Default)]
struct Results {
    /// The latest result since the last edit, for each part of the project that was checked.
    by_part: BTreeMap<Option<u32>, Outcome>,
    /// It failed before an edit, and has not passed since.
    is_under_repair: bool,
}

impl Results {
    fn has(&self, outcome: Outcome) -> bool {
        self.by_part.values().any(|result| *result == outcome)
    }

    /// A result for one package says nothing of another. One for the whole project replaces them
    /// all, and is itself replaced by any: agents often retry a command in the right folder.
    fn replace(&mut self, part: Option<u32>, outcome: Outcome) {
        if part.is_none() {
            self.by_part.clear();
        }
        self.by_part.remove(&None);
        self.by_part.insert(part, outcome);
    }
}

impl Change {
    pub fn has_edit(&self) -> bool {
        self.has_edit
    }

    pub fn repair_loops(&self) -> u32 {
        self.repair_loops
    }

    pub fn edit(&mut self) {
        self.has_edit = true;
        self.unclassified_commands = 0;
        for results in &mut self.kinds {
            results.is_under_repair |= results.has(Outcome::Failed);
            results.by_part.clear();
        }
    }

    pub fn supervise(&mut self) {
        self.is_supervised = true;
    }

    pub fn unclassified_command(&mut self) {
        self.unclassified_commands += 1;
    }

    pub fn check(&mut self, check: Check) {
        let results = &mut self.kinds[check.kind as usize];
        match check.outcome {
            Outcome::Passed => {
                if results.is_under_repair {
                    self.repair_loops += 1;
                }
                results.is_under_repair = false;
                results.replace(check.part, Outcome::Passed);
            }
            Outcome::Failed => results.replace(check.part, Outcome::Failed),
            // A run with no result takes nothing away from one that had a result.
            _ => {
                results.by_part.entry(check.part).or_insert(Outcome::Unknown);
            }
        }
    }

    /// `None` if no code was edited.
    pub fn ending(&self) -> Option<Ending> {
        if !self.has_edit {
            return None;
        }
        let any = |outcome| self.kinds.iter().any(|results| results.has(outcome));
        Some(if any(Outcome::Failed) {
            Ending::Failed { tests: self.kinds[CheckKind::Test as usize].has(Outcome::Failed) }
        } else if any(Outcome::Passed) {
            Ending::Passed
        } else if any(Outcome::Unknown) || self.is_supervised {
            Ending::NoResult
        } else if self.unclassified_commands > 0 {
            Ending::Unclassified { commands: self.unclassified_commands }
        } else {
            Ending::Unchecked
        })
    }
}
