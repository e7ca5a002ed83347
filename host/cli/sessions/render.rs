//! A bundle as one screen: how changes ended, then what to change.

use pcl_base::json::spelled;
use pcl_component::wit::sessions::*;

use super::wording::{self, listed, number};
use super::{details, summary};
use crate::output::Page;

/// The rest are in the details.
const MODELS_SHOWN: usize = 3;

pub fn bundle(page: &mut Page, bundle: &Bundle, shows_details: bool) {
    let is_empty = bundle.population.as_ref().is_some_and(|it| it.eligible.count == 0);
    let facts = bundle.facts.as_ref().filter(|_| bundle.verdict.status == BindingStatus::Bound);
    let Some(facts) = facts else {
        page.heading("The bundle is closed");
        coverage(page, bundle);
        page.line("");
        return verdict(page, &bundle.verdict);
    };
    if is_empty {
        return nothing_to_review(page, bundle);
    }

    page.heading(wording::headline(bundle));
    figures(page, bundle, facts);
    if bundle.review.is_some() {
        findings(page, &summary::advice(bundle));
    }
    if shows_details {
        page.heading("Coverage");
        coverage(page, bundle);
        details::render(page, facts, bundle.lead.as_ref());
        page.line("");
        verdict(page, &bundle.verdict);
    } else if bundle.review.as_ref().is_some_and(|review| !review.findings.is_empty()) {
        page.line(
            "Open an Episode with `pcl sessions locate FINGERPRINT`. --details has the accounting.",
        );
    }
}

fn nothing_to_review(page: &mut Page, bundle: &Bundle) {
    let (heading, next_step) = if bundle.reading.files_found == 0 {
        (
            "No transcripts were found",
            "If they are kept elsewhere, set the agent's own variable, such as CLAUDE_CONFIG_DIR or CODEX_HOME.",
        )
    } else {
        (
            "No sessions of this workspace are eligible in this window",
            "Try an earlier --since, or name the folder they ran in with --workspace.",
        )
    };
    page.heading(heading);
    coverage(page, bundle);
    page.line(next_step);
}

fn figures(page: &mut Page, bundle: &Bundle, facts: &FactsLane) {
    let day = |time: &str| time.split('T').next().unwrap_or_default().to_owned();
    let mut window = format!("{} to {}", day(&bundle.scope.since), day(&bundle.scope.until));
    let mut models = summary::models(&facts.tokens);
    models.retain(|name| name != "other");
    models.truncate(MODELS_SHOWN);
    if !models.is_empty() {
        window += &format!(", with {}", models.join(", "));
    }

    let mut endings = Vec::new();
    if facts.work.changes.episodes > 0 {
        for summary::Ending { label, count, percent } in summary::endings(&facts.work.changes) {
            endings.push(format!("{} {label} ({percent})", number(count)));
        }
    }
    // History that a fork copied is no loss, so it waits for the details.
    let reading = Reading { copied_events: 0, ..bundle.reading };
    let omission = bundle.population.as_ref().map(|it| left_out(&it.omission, &reading));
    let mut not_counted = vec![omission.unwrap_or_default(), skipped(&reading)];
    not_counted.retain(|part| !part.is_empty());

    page.fields([
        ("window", window),
        ("changes", endings.join(", ")),
        ("before", summary::window_before(bundle).unwrap_or_default()),
        ("work", summary::work(&facts.work)),
        ("tokens", summary::tokens(&facts.work.tokens)),
        ("left out", not_counted.join("; ")),
    ]);
}

fn findings(page: &mut Page, findings: &[summary::Advice]) {
    page.line("");
    if findings.is_empty() {
        page.line("Nothing stands out.");
    }
    for (rank, summary::Advice { what, cost, cause, change, example }) in (1..).zip(findings) {
        page.line(format!("{rank}. {what}: {cost}"));
        match example {
            Some(episode) => page.line(format!("   Cause: {cause}. Worst in {episode}.")),
            None => page.line(format!("   Cause: {cause}.")),
        }
        page.line(format!("   {change}"));
    }
}

fn coverage(page: &mut Page, bundle: &Bundle) {
    let Bundle { scope, reading, population, .. } = bundle;
    let tried: Vec<_> = scope.providers.iter().map(|it| wording::provider(*it)).collect();
    let omission = population.as_ref().map(|it| left_out(&it.omission, reading));
    page.fields([
        ("window", format!("{} to {}", scope.since, scope.until)),
        ("tried", tried.join(", ")),
        (
            "files",
            format!("{} found, {} read", number(reading.files_found), number(reading.files_read)),
        ),
        ("left out", omission.unwrap_or_default()),
        ("skipped", skipped(reading)),
    ]);
}

pub fn verdict(page: &mut Page, verdict: &Verdict) {
    if !verdict.failures.is_empty() {
        page.line("The bundle does not reconcile:");
        for failure in &verdict.failures {
            page.line(format!("  {}: {}", spelled(failure), wording::failure(*failure)));
        }
    } else if verdict.comparison == Comparison::Comparable {
        page.line("Bound: every counter reconciles, and both lanes count the same Episodes.");
    } else {
        page.line("Bound: every counter reconciles.");
    }
}

fn left_out(omission: &Omission, reading: &Reading) -> String {
    let counts = listed(&[
        (omission.active_sessions, "active session"),
        (omission.home_session_only, "home-only session"),
        (reading.copied_events, "copied event"),
    ]);
    if !omission.exact_identity_available || omission.active_sessions > 0 {
        return counts;
    }
    let counts = if counts.is_empty() { "nothing" } else { &counts };
    format!("{counts}; the named session is not among these")
}

fn skipped(reading: &Reading) -> String {
    listed(&[
        (reading.unreadable_files, "unreadable file"),
        (reading.unplaced_files, "unplaceable file"),
        (reading.malformed_lines, "malformed line"),
        (reading.overlong_lines, "over-long line"),
        (reading.unknown_records, "unknown record"),
        (reading.lone_surrogates, "lone surrogate"),
    ])
}
