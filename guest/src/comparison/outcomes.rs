//! The tests of one run, by name.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::wit::comparison::{TestReport, TestRun, TestStatus};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestId<'a> {
    pub suite: &'a str,
    pub name: &'a str,
    /// How many tests of the same name came before it.
    repeat: u32,
}

#[derive(Default, PartialEq)]
pub struct Outcomes<'a> {
    statuses: BTreeMap<TestId<'a>, TestStatus>,
}

impl<'a> Outcomes<'a> {
    pub fn of(report: &'a TestReport) -> Self {
        let mut statuses = BTreeMap::new();
        let mut repeats = BTreeMap::new();
        for test in &report.tests {
            let (suite, name) = (test.suite.as_str(), test.name.as_str());
            let repeat = repeats.entry((suite, name)).or_insert(0);
            statuses.insert(TestId { suite, name, repeat: *repeat }, test.status);
            *repeat += 1;
        }
        Self { statuses }
    }

    /// A runner that we do not know counts as one test, with the name of its check.
    pub fn of_whole_check(check: &'a str, run: &TestRun) -> Self {
        let status = if run.exit_code == Some(0) { TestStatus::Passed } else { TestStatus::Failed };
        Self { statuses: [(TestId { suite: "", name: check, repeat: 0 }, status)].into() }
    }

    pub fn iter(&self) -> impl Iterator<Item = (TestId<'a>, TestStatus)> {
        self.statuses.iter().map(|(test, status)| (*test, *status))
    }

    pub fn with(&self, wanted: TestStatus) -> Vec<TestId<'a>> {
        self.iter().filter(|(_, status)| *status == wanted).map(|(test, _)| test).collect()
    }

    pub fn status(&self, test: TestId<'a>) -> Option<TestStatus> {
        self.statuses.get(&test).copied()
    }

    /// The status of a suite that failed to load, or was skipped as a whole.
    pub fn suite_status(&self, test: TestId<'a>) -> Option<TestStatus> {
        self.status(TestId { name: "", repeat: 0, ..test })
    }

    pub fn suites(&self) -> BTreeSet<&'a str> {
        self.statuses.keys().map(|test| test.suite).collect()
    }
}

impl<'a> TestId<'a> {
    pub fn is_whole_suite(self) -> bool {
        self.name.is_empty()
    }

    /// The name without the classes, modules or groups around it.
    pub fn own_name(self) -> &'a str {
        let before_case = self.name.split('[').next().unwrap_or_default();
        let after = |separator: &str| before_case.rfind(separator).map(|at| at + separator.len());
        &self.name[after(" > ").or_else(|| after("::")).unwrap_or(0)..]
    }

    /// What the cases of one parameterised test share: the name without its values.
    pub fn family(self) -> (&'a str, String) {
        let is_go_test = self.name.starts_with("Test") || self.name.starts_with("Fuzz");
        let end = self.name.find(|c| c == '[' || (c == '/' && is_go_test));
        let name = &self.name[..end.unwrap_or(self.name.len())];
        (self.suite, name.chars().filter(|c| !c.is_ascii_digit()).collect())
    }
}

impl fmt::Display for TestId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let separator = if self.suite.is_empty() || self.name.is_empty() { "" } else { "::" };
        write!(f, "{}{separator}{}", self.suite, self.name)?;
        if self.repeat > 0 {
            write!(f, " #{}", self.repeat + 1)?;
        }
        Ok(())
    }
}
