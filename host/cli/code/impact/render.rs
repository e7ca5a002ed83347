//! The text of `pcl impact`.

use std::collections::BTreeMap;

use pcl_component::wit::receipts::TestsStatus;

use super::{ImpactReport, ImpactResult};
use crate::output::{Page, Report};

/// The text is read by agents, so a large change is cut short. The JSON has it all.
const MOST_CHANGES_SHOWN: usize = 60;

impl Report for ImpactReport {
    fn render(&self, page: &mut Page) {
        let impact = &self.impact;
        if let Some(guidance) = &impact.empty_diff_guidance {
            page.line(&guidance.message);
            for step in &guidance.next_steps {
                page.line(step);
            }
            return;
        }
        if let Some(id) = impact.evidence_id {
            let mut line = format!("Receipt {id} from {}", impact.diff_source);
            if let Some(binding) = &impact.target_binding {
                line += &format!(", bound to {}", binding.target_id);
            }
            page.line(line);
        }
        render_changed(page, impact);
        page.heading("Likely impacted");
        match &impact.likely_impacted[..] {
            [] => page.line("No other file is related."),
            files => page.table(
                ["SHARE", "PATH", "WHY"],
                files.iter().map(|it| {
                    [format!("{:>4.0}%", it.confidence * 100.0), it.path.clone(), it.reason.clone()]
                }),
            ),
        }
        page.heading("Tests");
        match impact.tests_status {
            TestsStatus::Found if impact.verification_suggestions.is_empty() => {
                page.line("Related tests are listed above; set commands.test in pcl.yaml to say how they run.");
            }
            TestsStatus::Found => {}
            TestsStatus::NoTestsFound => page.line("No related tests were found."),
            TestsStatus::NotIndexed => page.line("Unknown: no changed file is in the index."),
        }
        for command in &impact.verification_suggestions {
            page.line(command);
        }
        render_omitted(page, impact);
    }
}

fn render_changed(page: &mut Page, impact: &ImpactResult) {
    let text = |value: &Option<String>| value.clone().unwrap_or_default();
    let mut lines = Vec::new();
    // An unignored build folder must not hide the edits.
    let (untracked, tracked): (Vec<_>, Vec<_>) =
        impact.changed_files.iter().partition(|file| file.untracked.is_some());
    for file in tracked.into_iter().chain(untracked) {
        lines.push(format!("{} {}", text(&file.status), file.path));
    }
    for file in &impact.excluded_changed_files {
        lines.push(format!(
            "{} {} (left out: {})",
            text(&file.status),
            file.path,
            text(&file.reason)
        ));
    }
    if lines.is_empty() {
        return;
    }
    page.heading("Changed");
    for line in lines.iter().take(MOST_CHANGES_SHOWN) {
        page.line(line);
    }
    if lines.len() > MOST_CHANGES_SHOWN {
        let receipt = impact.receipt_path.as_deref().unwrap_or_default();
        page.line(format!("{} more in {receipt}", lines.len() - MOST_CHANGES_SHOWN));
    }
}

fn render_omitted(page: &mut Page, impact: &ImpactResult) {
    let mut counts = BTreeMap::<&str, usize>::new();
    for omitted in &impact.omitted {
        *counts.entry(&omitted.reason).or_default() += 1;
    }
    if !counts.is_empty() {
        page.heading("Left out");
    }
    for (reason, count) in counts {
        page.line(if count == 1 { reason.into() } else { format!("{reason} ({count} files)") });
    }
}
