//! Collects findings, and words the code that they quote.

use std::collections::BTreeSet;

use super::outline::Unit;
use super::tree::Node;
use crate::wit::review::{ChangedExpectation, Finding, FindingCode, Severity};
use crate::wording::{shorten, shorten_both};

#[derive(Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    pub expectations: Vec<ChangedExpectation>,
    /// One cause, such as a skipped class, is reported once for all the tests that it covers.
    reported: BTreeSet<(String, u32, FindingCode, Severity)>,
    /// The path and line of each expectation, since one assertion may make several claims.
    expectation_places: BTreeSet<(String, u32)>,
}

impl Report {
    pub fn add(
        &mut self,
        code: FindingCode,
        severity: Severity,
        path: &str,
        line: u32,
        message: String,
    ) {
        self.push(Finding { code, severity, path: path.into(), line, test: None, message });
    }

    /// A finding whose message goes on from the name of a test, as in "`adds` is skipped".
    pub fn about(
        &mut self,
        unit: &Unit,
        code: FindingCode,
        severity: Severity,
        line: u32,
        predicate: &str,
    ) {
        let title = shorten(unit.title());
        let subject = if title.is_empty() { "The file".into() } else { format!("`{title}`") };
        let message = format!("{subject} {predicate}.");
        let test = Some(title).filter(|title| !title.is_empty());
        self.push(Finding { code, severity, path: unit.path.whole.into(), line, test, message });
    }

    pub fn expectation(&mut self, unit: &Unit, old: Node, new: Node) {
        let (before, after) = shorten_both(old.text(), new.text());
        let (path, line) = (unit.path.whole.to_owned(), new.line());
        if before != after && self.expectation_places.insert((path.clone(), line)) {
            self.expectations.push(ChangedExpectation {
                path,
                line,
                test: shorten(unit.title()),
                before,
                after,
            });
        }
    }

    fn push(&mut self, finding: Finding) {
        let Finding { path, line, code, severity, .. } = &finding;
        if self.reported.insert((path.clone(), *line, *code, *severity)) {
            self.findings.push(finding);
        }
    }
}

/// The first line of some code, in backticks.
pub fn quote_head(node: Node) -> String {
    quote_text(node.text().lines().next().unwrap_or_default().trim_end_matches(['{', ':', ' ']))
}

pub fn quote(node: Node) -> String {
    quote_text(node.text())
}

pub fn quote_text(text: &str) -> String {
    format!("`{}`", shorten(text))
}
