//! The `impact/v0` result: what `impact` prints, and what its receipt is made from.

use std::collections::BTreeMap;

use pcl_code::diff::{self, FileChange};
use pcl_code::index::Entry;
use pcl_code::language::Language;
use pcl_component::wit::receipts::{
    Attestation, ChangedFile, DiffProvenance, ExcludedFile, IndexRun, LineRange, Omission,
    OmittedType, RankedFrom, TargetBinding, TestsStatus,
};
use pcl_store::Id;
use schemars::JsonSchema;
use serde::Serialize;

use super::Analysis;
use super::facts::MOST_CHANGES;
use super::unread::why_set_aside;

const IMPACT_CONTRACT: &str = "impact/v0";
/// The `diff_source` of a ranking from a task alone.
const TASK_TEXT: &str = "task-text";
/// Up to this many files set aside for one reason are named in it. More are only counted.
const MOST_NAMED: usize = 3;

#[derive(Serialize, JsonSchema)]
pub struct ImpactResult {
    pub contract_version: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_id: Option<Id>,
    pub receipt_path: Option<String>,
    pub ranked_from: RankedFrom,
    pub diff_source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_ref: Option<String>,
    pub diff_provenance: DiffProvenance,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub untracked_included_count: Option<u32>,
    pub index_run: IndexRun,
    pub changed_files: Vec<ChangedFile>,
    pub excluded_changed_files: Vec<ExcludedFile>,
    pub omitted: Vec<Omission>,
    pub sensitive_omitted_count: u32,
    /// Always empty: the index is refreshed first.
    pub staleness_warnings: Vec<String>,
    pub tests_status: TestsStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_binding: Option<TargetBinding>,
    pub likely_impacted: Vec<Impacted>,
    /// Commands that run the related tests.
    pub verification_suggestions: Vec<String>,
    /// Present when nothing changed, and so nothing was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub empty_diff_guidance: Option<Guidance>,
}

#[derive(Serialize, JsonSchema)]
pub struct Impacted {
    pub path: String,
    pub language: &'static str,
    /// The file's share of the ranking's probability; all files together have 1.
    pub confidence: f64,
    pub reason: String,
    /// The changed file that points here most; null when that is the task's text.
    pub source_path: Option<String>,
    pub ranges: Vec<LineRange>,
    pub is_test: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Guidance {
    pub message: String,
    pub next_steps: Vec<String>,
}

impl Analysis {
    /// The result before anything is recorded.
    pub(super) fn result(&self) -> ImpactResult {
        let ranked_from = match (self.has_task, self.changed().is_empty()) {
            (false, _) => RankedFrom::Diff,
            (true, true) => RankedFrom::Task,
            (true, false) => RankedFrom::TaskAndDiff,
        };
        let (diff_source, base_ref, diff_provenance) = match &self.diff {
            Some(diff) if ranked_from != RankedFrom::Task => {
                (diff.source.clone(), diff.base_ref.clone(), diff.provenance.clone())
            }
            _ => (TASK_TEXT.into(), None, diff::provenance(TASK_TEXT, Attestation::LocalState)),
        };
        let changed_files: Vec<_> = self.changed().iter().map(|file| self.describe(file)).collect();
        let commands = self.explained.test_runs.iter().map(|run| run.command.clone());
        ImpactResult {
            contract_version: IMPACT_CONTRACT,
            evidence_id: None,
            receipt_path: None,
            ranked_from,
            diff_source,
            base_ref,
            untracked_included_count: diff_provenance.untracked_count,
            diff_provenance,
            index_run: self.index_run.clone().into(),
            omitted: self.omitted(&changed_files),
            changed_files,
            excluded_changed_files: self.excluded_files(),
            sensitive_omitted_count: self.index.sensitive_count() as u32,
            staleness_warnings: Vec::new(),
            tests_status: self.explained.tests_status,
            target_binding: None,
            likely_impacted: self.impacted(),
            verification_suggestions: commands.collect(),
            empty_diff_guidance: None,
        }
    }

    fn impacted(&self) -> Vec<Impacted> {
        let mut impacted = Vec::new();
        for (lead, explanation) in self.leads.iter().zip(&self.explained.leads) {
            let mut reason = explanation.reason.clone();
            // A name that is not UTF-8 was read, though it is not found by its shown form.
            if let Some(cause) = self.why_unread(lead.path.as_bytes())
                && !lead.path.contains(char::REPLACEMENT_CHARACTER)
            {
                reason += &format!("; not read: {cause}");
            }
            impacted.push(Impacted {
                path: lead.path.clone(),
                language: Language::of(lead.path.as_bytes()).name,
                confidence: lead.confidence,
                reason,
                source_path: lead.source_path.clone(),
                ranges: explanation.ranges.clone(),
                is_test: explanation.is_test,
            });
        }
        impacted
    }

    fn excluded_files(&self) -> Vec<ExcludedFile> {
        let mut excluded = Vec::new();
        for (file, reason) in &self.excluded {
            excluded.push(ExcludedFile {
                path: file.path.to_string(),
                status: Some(file.status.into()),
                reason: Some(reason.clone()),
            });
        }
        excluded
    }

    fn describe(&self, file: &FileChange) -> ChangedFile {
        let entry = self.index.entry(&file.path);
        let reason = if file.status == 'D' {
            "deleted".into()
        } else if entry.is_none() {
            "not a file in the work tree".into()
        } else if let Some(reason) = entry.and_then(Entry::skip_reason) {
            format!("not indexed: {reason}")
        } else if let Some(&reason) = self.set_aside.get(&file.path) {
            format!("not read: {}", why_set_aside(reason))
        } else if let Some(old) = &file.old_path {
            format!("renamed from {old}")
        } else if file.status == 'A' {
            "added".into()
        } else {
            "changed".into()
        };
        let indexed = entry.is_some_and(|entry| entry.text().is_some());
        ChangedFile {
            path: file.path.to_string(),
            status: Some(file.status.into()),
            old_path: file.old_path.as_ref().map(ToString::to_string),
            indexed: Some(indexed),
            language: indexed.then(|| Language::of(&file.path).name.into()),
            reason: Some(reason),
            untracked: file.is_untracked.then_some(true),
        }
    }

    /// Whatever the ranking could not take into account. A pack shows each reason with its count.
    fn omitted(&self, changed_files: &[ChangedFile]) -> Vec<Omission> {
        let mut omitted = Vec::new();
        let mut omit = |omitted_type, path, reason| {
            omitted.push(Omission { omitted_type: Some(omitted_type), path, reason });
        };
        for &place in self.main_changes.iter().chain(&self.lesser_changes) {
            let file = &changed_files[place];
            if file.indexed == Some(false) && self.changed()[place].status != 'D' {
                let reason = file.reason.clone().unwrap_or_default();
                omit(OmittedType::ChangedFile, Some(file.path.clone()), reason);
            }
        }

        let mut counts = BTreeMap::<&str, usize>::new();
        for &cause in self.set_aside.values() {
            *counts.entry(why_set_aside(cause)).or_default() += 1;
        }
        for (path, &cause) in &self.set_aside {
            let words = why_set_aside(cause);
            let is_one_of_few = counts[words] <= MOST_NAMED;
            let reason = if is_one_of_few { format!("{words}, {path}") } else { words.into() };
            omit(OmittedType::SetAside, Some(path.to_string()), reason);
        }

        if !self.lesser_changes.is_empty() {
            let total = self.main_changes.len() + self.lesser_changes.len();
            let reason = format!("ranked from the {MOST_CHANGES} most changed of {total} files");
            omit(OmittedType::RankingSources, None, reason);
        }
        if self.diff.as_ref().is_some_and(|diff| diff.lacks_contents) {
            let reason = "the lines of committed changes, as this clone lacks the base's contents";
            omit(OmittedType::ChangedLines, None, reason.into());
        }
        omitted
    }
}
