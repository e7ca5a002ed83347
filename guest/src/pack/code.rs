//! The sections about the receipt: how far to trust it, what to run, and which files to open.

use super::budget::Section;
use super::cost::Cost;
use crate::impact::is_test;
use crate::markdown::{bullets, code, inline};
use crate::receipts::LISTED_CANDIDATES;
use crate::wit::pack::SectionName;
use crate::wit::receipts::{
    ListedCandidate, Scope, SnapshotConsistency, Suggestion, Summary, SummaryStatus, Target,
    TestsStatus,
};

/// The safety section is never cut, so what goes into it is bounded.
const WARNINGS_SHOWN: usize = 3;
/// More than the reasons that `pcl` gives; a receipt from another tool may have any number.
const OMISSIONS_SHOWN: usize = 12;

/// A pack with source lists one file for each so many tokens of its budget, and at least a few.
const TOKENS_PER_LISTED_FILE: u32 = 900;
const FEWEST_LISTED: usize = 3;

/// The files to list. A small pack with source shortens the summary's list, but keeps the closest
/// test and the files that no excerpt can show.
pub fn listed(summary: &Summary, budget: Cost, source_follows: bool) -> Vec<ListedCandidate> {
    let mut files = summary.included_candidate_context_top.clone();
    let most = ((budget.tokens / TOKENS_PER_LISTED_FILE) as usize).max(FEWEST_LISTED);
    if !source_follows || most >= LISTED_CANDIDATES.min(files.len()) {
        return files;
    }
    let rest = files.split_off(most);
    let mut has_test = files.iter().any(|file| is_test(&file.path));
    for file in rest {
        let is_closest_test = !has_test && is_test(&file.path);
        has_test |= is_closest_test;
        let is_unread = file.snapshot_consistency == Some(SnapshotConsistency::NotHashed);
        if is_closest_test || is_unread {
            files.push(file);
        }
    }
    files
}

pub fn sections(summary: &Summary, listed: &[ListedCandidate], target: &Target) -> Vec<Section> {
    let safety = bullets(safety(summary, target));
    let mut sections =
        vec![Section::required(SectionName::CodeContextSafety, "Code Context Safety", &safety)];
    if let Some(text) = checks(summary) {
        let heading = "Code Context Verification Suggestions";
        sections.push(Section::optional(
            SectionName::CodeContextVerificationSuggestions,
            heading,
            &text,
        ));
    }
    if let Some(text) = files(summary, listed) {
        sections.push(Section::optional(
            SectionName::CodeContextDetail,
            "Code Context Detail",
            &text,
        ));
    }
    sections
}

fn safety(summary: &Summary, target: &Target) -> Vec<String> {
    if summary.status != SummaryStatus::FromReceipt {
        let trouble = inline(summary.message.as_deref().unwrap_or_default());
        let next = code(&format!("pcl handoff {}", target.id));
        return vec![format!("missing_receipt (binding: none). {trouble} {next} makes one.")];
    }
    let relevance = summary.relevance.as_ref();
    let selection = match relevance.map(|it| it.scope) {
        Some(Scope::TargetBound) => "target_bound (caller_asserted, not proof of relevance)",
        _ => "unscoped_latest (binding: none)",
    };
    let id = summary.receipt_ref.evidence_id.as_deref().unwrap_or_default();
    let mut facts =
        vec![inline(&format!("Receipt {id}, from {}: {selection}.", summary.diff_source))];

    let mut warnings: Vec<&String> = Vec::new();
    warnings.extend(relevance.and_then(|it| it.warning.as_ref()));
    warnings.extend(&summary.age_warning);
    warnings.extend(summary.staleness_warnings.iter().take(WARNINGS_SHOWN));
    warnings.extend(&summary.untracked_omission_warning);
    facts.extend(warnings.into_iter().map(|warning| inline(warning)));

    let further_warnings = summary.staleness_warnings.len().saturating_sub(WARNINGS_SHOWN);
    for (what, count) in [
        ("Further staleness warnings", further_warnings as u32),
        ("Sensitive files left unread", summary.sensitive_omitted_count),
        ("Changed files excluded from the index", summary.excluded_changed_file_count),
    ] {
        if count > 0 {
            facts.push(format!("{what}: {count}."));
        }
    }
    if summary.sensitive_include_override_used {
        facts.push("pcl.yaml lets some sensitive paths into the index.".into());
    }
    facts
}

fn checks(summary: &Summary) -> Option<String> {
    let item = |it: &Suggestion| match &it.id {
        Some(id) => format!("{} [{}]", code(&it.command), inline(id)),
        None => code(&it.command),
    };
    let tests = match summary.tests_status {
        Some(TestsStatus::NoTestsFound) => Some("No related tests were found."),
        Some(TestsStatus::NotIndexed) => {
            Some("The files are not indexed, so their tests are unknown.")
        }
        _ => None,
    };
    let items = summary.verification_suggestions.iter().map(item).chain(tests.map(String::from));
    Some(bullets(items)).filter(|text| !text.is_empty())
}

fn files(summary: &Summary, listed: &[ListedCandidate]) -> Option<String> {
    let mut items = Vec::new();
    for file in listed {
        items.push(format!("{}: {}", code(&file.path), inline(&file.reason)));
    }
    let unlisted = summary.included_total as usize - listed.len();
    if unlisted > 0 {
        let path = summary.receipt_ref.receipt_path.as_deref().unwrap_or_default();
        items.push(format!("{unlisted} more in {}", code(path)));
    }
    for omission in summary.omissions.iter().take(OMISSIONS_SHOWN) {
        let reason = inline(&omission.reason);
        items.push(match omission.count {
            1 => format!("Left out: {reason}"),
            count => format!("Left out: {reason} ({count} files)"),
        });
    }
    (!items.is_empty()).then(|| bullets(items))
}
