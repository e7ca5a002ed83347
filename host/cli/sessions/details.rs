//! The accounting behind a bundle's summary: where each number came from.

use std::cmp::Reverse;

use pcl_base::json::spelled;
use pcl_component::wit::sessions::*;

use super::wording::{self, duration, listed, number};
use crate::output::Page;

pub fn render(page: &mut Page, facts: &FactsLane, lead: Option<&LeadLane>) {
    work(page, &facts.work);
    if let Some(breakdown) = &facts.work.breakdown {
        causes(page, breakdown);
    }
    tools(page, &facts.tools);
    tokens(page, facts);
    candidates(page, &facts.candidates);
    admission(page, facts, lead);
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
        (
            "prose only",
            work.breakdown.map(|it| listed(&[(it.prose_episodes, "Episode")])).unwrap_or_default(),
        ),
        ("checks", format!("{passed} passed, {failed} failed, {unknown} with no result")),
        ("repair loops", number(work.repair_loops)),
        ("friction", if friction.is_empty() { "none".into() } else { friction }),
    ]);
}

fn causes(page: &mut Page, it: &Breakdown) {
    let tallies = [
        ("edit before read", it.edit_before_read),
        ("text not found", it.text_not_found),
        ("text not unique", it.text_not_unique),
        ("missing file", it.missing_file),
        ("missing program", it.missing_program),
        ("timed out", it.timed_out),
        ("refused by a rule", it.refused_by_rule),
        ("refused by a person", it.refused_by_person),
        ("repeated read", it.repeated_reads),
        ("search before the first edit", it.lookups_before_first_edit),
    ];
    let mut rows = Vec::new();
    for (name, Tally { count, millis }) in tallies {
        if count > 0 {
            rows.push([name.into(), number(count), duration(millis / 1000)]);
        }
    }
    if !rows.is_empty() {
        page.line("");
        page.table(["Cause", "Calls", "Time"], rows);
    }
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
            it.episode.clone().unwrap_or_default(),
            it.day.clone(),
            spelled(it.class).replace('_', " "),
            number(it.occurrences),
            number(edits),
            format!("{} of {}", checks.passed, checks.runs),
            duration(active_seconds.into()),
            friction(&it.work.friction),
        ]
    };
    let header = ["Episode", "Day", "Kind", "Asked", "Edits", "Checks passed", "Time", "Friction"];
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
