//! A bundle as a page: what happened first, then where the numbers came from.

use std::cmp::Reverse;

use pcl_base::json::spelled;
use pcl_component::wit::sessions::*;

use super::wording::{self, counted, duration, number};
use crate::output::Page;

pub fn bundle(page: &mut Page, bundle: &Bundle) {
    let Bundle { scope, reading, population, facts, lead, .. } = bundle;
    let is_empty = population.as_ref().is_some_and(|it| it.eligible.count == 0);
    let tried: Vec<_> = scope.providers.iter().map(|it| wording::provider(*it)).collect();
    let is_bound = bundle.verdict.status == BindingStatus::Bound;

    page.heading(if !is_bound {
        "The bundle is closed".into()
    } else if reading.files_found == 0 {
        "No transcripts were found".into()
    } else if is_empty {
        "No sessions of this workspace are eligible in this window".into()
    } else {
        wording::headline(bundle)
    });
    page.fields([
        ("window", format!("{} to {}", scope.since, scope.until)),
        ("tried", tried.join(", ")),
        (
            "files",
            format!("{} found, {} read", number(reading.files_found), number(reading.files_read)),
        ),
        (
            "left out",
            population.as_ref().map(|it| left_out(&it.omission, reading)).unwrap_or_default(),
        ),
        ("skipped", skipped(reading)),
    ]);
    if is_bound && is_empty {
        return page.line(match reading.files_found {
            0 => "If they are kept elsewhere, set CLAUDE_CONFIG_DIR or CODEX_HOME.",
            _ => "Try an earlier --since, or name the folder they ran in with --workspace.",
        });
    }

    if is_bound && let Some(facts) = facts {
        changes(page, &facts.work.changes);
        if let Some(lead) = lead {
            findings(page, lead);
        }
        work(page, &facts.work);
        tools(page, &facts.tools);
        tokens(page, facts);
        candidates(page, &facts.candidates);
        admission(page, facts, lead.as_ref());
    }
    page.line("");
    verdict(page, &bundle.verdict);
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

fn changes(page: &mut Page, changes: &Changes) {
    if changes.episodes == 0 {
        return;
    }
    page.heading(format!(
        "After the last edit, in {} that changed code",
        counted(changes.episodes, "Episode")
    ));
    let share = |count: u32| {
        format!(
            "{} ({:.0}%)",
            number(count),
            100.0 * f64::from(count) / f64::from(changes.episodes)
        )
    };
    page.fields([
        ("a passing check", share(changes.passed)),
        ("a failing check", share(changes.failed)),
        (
            "a check with no result",
            if changes.unknown > 0 { share(changes.unknown) } else { String::new() },
        ),
        ("no check", share(changes.unchecked)),
    ]);
}

fn findings(page: &mut Page, lead: &LeadLane) {
    let Some(selection) = &lead.selection else { return };
    let kept =
        format!("Findings, in the {} that the lead kept", counted(lead.work.episodes, "Episode"));
    page.heading(match selection.strategy {
        Strategy::AllEligible => kept,
        Strategy::Stratified => {
            format!("{kept} from {} evenly spaced sessions", selection.selected.count)
        }
    });
    for finding in &lead.findings {
        page.line(format!("- {}", wording::finding(finding)));
    }
    if lead.findings.is_empty() {
        page.line("Nothing stands out.");
    }
}

fn work(page: &mut Page, work: &Work) {
    let Checks { passed, failed, unknown, .. } = work.checks;
    let [passed, failed, unknown] = [passed, failed, unknown].map(number);
    let friction = friction(&work.friction);
    page.heading("Work");
    page.fields([
        ("requests", number(work.requests)),
        ("active time", duration(work.active_seconds.into())),
        ("edits", number(work.edits)),
        ("checks", format!("{passed} passed, {failed} failed, {unknown} with no result")),
        ("repair loops", number(work.repair_loops)),
        ("friction", if friction.is_empty() { "none".into() } else { friction }),
    ]);
}

fn friction(friction: &Friction) -> String {
    listed(&[
        (friction.denials, "denial"),
        (friction.failed_calls, "failed call"),
        (friction.interruptions, "interruption"),
        (friction.compactions, "compaction"),
    ])
}

fn tools(page: &mut Page, tools: &[ToolUse]) {
    if tools.is_empty() {
        return;
    }
    let mut tools = tools.to_vec();
    tools.sort_by_key(|row| Reverse(row.calls));
    let row = |it: &ToolUse| {
        [spelled(it.tool), number(it.calls), number(it.unsuccessful), duration(it.millis / 1000)]
    };
    page.line("");
    page.table(["Tool", "Calls", "Failed or denied", "Time"], tools.iter().map(row));
}

fn tokens(page: &mut Page, facts: &FactsLane) {
    if facts.tokens.is_empty() {
        return;
    }
    let row = |day: &str, model: String, it: &Tokens| {
        let [input, output, read, written] =
            [it.input, it.output, it.cache_read, it.cache_write].map(number);
        [day.into(), model, input, output, read, written]
    };
    let days = facts.tokens.iter().map(|it| row(&it.day, wording::model(it.model), &it.tokens));
    let total = row("total", String::new(), &facts.work.tokens);
    page.line("");
    page.table(
        ["Tokens", "Model", "Input", "Output", "Cache read", "Cache write"],
        days.chain([total]),
    );
}

fn candidates(page: &mut Page, candidates: &[Candidate]) {
    if candidates.is_empty() {
        return;
    }
    let row = |it: &Candidate| {
        let Work { edits, checks, active_seconds, .. } = it.work;
        [
            it.day.clone(),
            spelled(it.class).replace('_', " "),
            number(it.occurrences),
            number(edits),
            format!("{} of {}", checks.passed, checks.runs),
            duration(active_seconds.into()),
            friction(&it.work.friction),
        ]
    };
    let header = ["Episode", "Kind", "Asked", "Edits", "Checks passed", "Time", "Friction"];
    page.line("");
    page.table(header, candidates.iter().map(row));
}

fn admission(page: &mut Page, facts: &FactsLane, lead: Option<&LeadLane>) {
    let equation = |whole: u32, parts: &[(u32, &str)]| {
        let parts: Vec<_> =
            parts.iter().map(|(count, name)| format!("{} {name}", number(*count))).collect();
        format!("{} = {}", number(whole), parts.join(" + "))
    };
    let mut rows = Vec::new();
    if let Some(it) = &facts.admission {
        let episodes = [
            (it.candidate_episodes, "candidate"),
            (it.no_request, "no request"),
            (it.self_analysis, "self-analysis"),
            (it.low_signal, "low signal"),
        ];
        let requests = [(it.distinct_requests, "distinct"), (it.duplicate_requests, "repeated")];
        let distinct = [(it.emitted_candidates, "shown"), (it.candidate_budget, "over the limit")];
        rows.push(("Episodes", equation(it.task_episodes, &episodes)));
        rows.push(("candidates", equation(it.candidate_episodes, &requests)));
        rows.push(("distinct", equation(it.distinct_requests, &distinct)));
    }
    if let Some(it) = lead.and_then(|lead| lead.admission.as_ref()) {
        let parts = [
            (it.admitted_episodes, "admitted"),
            (it.zero_signal_discarded_episodes, "zero signal"),
        ];
        rows.push(("lead Episodes", equation(it.projected_episodes, &parts)));
    }
    page.heading("Admission");
    page.fields(rows);
}

/// The counts that are not zero.
fn listed(counts: &[(u32, &str)]) -> String {
    let some = counts.iter().filter(|(count, _)| *count > 0);
    some.map(|(count, noun)| counted(*count, noun)).collect::<Vec<_>>().join(", ")
}
