//! `pcl validate`: runs the checks, and passes if none of them finds an error.

use pcl_base::error::{Error, Exit, Result};
use pcl_store::{Store, log};
use schemars::JsonSchema;
use serde::Serialize;

use super::finding::regrade;
use super::{Finding, Severity, rules};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

#[derive(Default, clap::Args)]
pub struct Validate {
    /// Check everything, and fail on any warning but drift
    #[arg(long)]
    pub strict: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Validation {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// The same, as data.
    pub findings: Vec<Finding>,
    /// What `doctor` left out to save time, if anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_checked: Option<&'static str>,
}

impl Run for Validate {
    type Report = Validation;

    fn run(self, invocation: &Invocation) -> Result<Validation> {
        validate(invocation, self.strict)
    }
}

pub fn validate(invocation: &Invocation, strict: bool) -> Result<Validation> {
    let (mut findings, store) = plain(invocation)?;
    if strict {
        regrade(&mut findings, Severity::Error);
        if let Some(store) = &store {
            findings.extend(thorough(invocation, store).0);
        }
    }
    Ok(findings.into())
}

/// The quick checks, and the store if it is sound enough for more.
pub(super) fn plain(invocation: &Invocation) -> Result<(Vec<Finding>, Option<Store>)> {
    let check = || -> Result<_> {
        let store = Store::open_unmigrated(&invocation.project()?)?;
        let mut findings = rules::schema(&store)?;
        if findings.iter().any(|finding| finding.severity == Severity::Error) {
            return Ok((findings, None));
        }
        let store = store.into_usable()?;
        findings.extend(rules::setup(&store)?);
        findings.extend(store.snapshot(|| rules::records(&store, invocation.now))?);
        Ok((findings, Some(store)))
    };
    check().or_else(|error| match error.code {
        "schema_version_ahead" => Err(error),
        _ => Ok((vec![could_not_check(error)], None)),
    })
}

/// The checks that read the whole log and every stored file. One that fails does not stop the rest.
/// Also how many events the log has yet to get.
pub(super) fn thorough(invocation: &Invocation, store: &Store) -> (Vec<Finding>, u64) {
    let log = log::compare(store);
    let behind = log.as_ref().map_or(0, log::Comparison::behind);
    let results = [
        log.map(|log| rules::log_damage(&log).into_iter().collect()),
        store.snapshot(|| rules::references(store)),
        store.snapshot(|| rules::strict_records(store)),
        rules::evidence(invocation, store, rules::Wanted::Everything),
    ];
    (all_found(results), behind)
}

/// What several checks found. One that could not run is a finding itself.
pub(super) fn all_found(results: impl IntoIterator<Item = Result<Vec<Finding>>>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for result in results {
        match result {
            Ok(found) => findings.extend(found),
            Err(error) => findings.push(could_not_check(error)),
        }
    }
    findings
}

/// Other commands send people here, so this is where that advice must end.
fn could_not_check(error: Error) -> Finding {
    let finding = Finding::from(error);
    let is_circular = finding.hint.as_ref().is_some_and(|hint| hint.contains("pcl doctor"));
    if is_circular { finding.hint(rules::RESTORE) } else { finding }
}

impl From<Vec<Finding>> for Validation {
    fn from(findings: Vec<Finding>) -> Self {
        let messages = |severity| {
            let matching = findings.iter().filter(|finding| finding.severity == severity);
            matching.map(|finding| finding.message.clone()).collect()
        };
        let (errors, warnings) = (messages(Severity::Error), messages(Severity::Warning));
        Self { errors, warnings, findings, not_checked: None }
    }
}

impl Report for Validation {
    fn render(&self, page: &mut Page) {
        for finding in &self.findings {
            finding.render(page);
        }
        if let Some(note) = self.not_checked {
            page.line(note);
        }
        match (self.errors.len(), self.warnings.len()) {
            (0, 0) => page.line("OK"),
            (0, warnings) => page.line(format_args!("OK (warnings: {warnings})")),
            (errors, warnings) => {
                page.line(format_args!("FAILED (errors: {errors}, warnings: {warnings})"));
            }
        }
    }

    fn exit_status(&self) -> u8 {
        if self.errors.is_empty() { 0 } else { Exit::Failed as u8 }
    }
}
