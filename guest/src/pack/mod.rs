//! The `pack` interface: write every section, keep those that fit, and spend the rest on code.
//!
//! The weights and limits in these modules are set in the code, and no script fits them.
//! `pcl eval reports` measures what a change to one does to a pack.
#![allow(clippy::result_large_err, reason = "failures are WIT records, returned once per call")]

use std::collections::BTreeSet;

use crate::markdown;
use crate::receipts::{self, Freshness, Selection};
use crate::secrets::{self, KnownSecrets};
use crate::wit::pack::{
    BriefRequest, Briefing, Budget, Built, ContextPack, Guest, Held, LinkedEvidence, PackFailure,
    PackRequest, SectionName, SourceFacts, Subject,
};
use crate::wit::receipts::{ListedCandidate, Target, TargetType};

mod budget;
mod choice;
mod code;
mod cost;
mod excerpts;
mod listing;
mod masking;
mod profile;
mod records;
mod source;
mod text;
mod tokens;

#[cfg(test)]
mod tests;

use budget::{Layout, Section};
use cost::Cost;

const CHARS_PER_TOKEN: u32 = 4;

/// In a pack with source, the other sections may take one part in this many before it has its turn.
const PARTS_BESIDE_SOURCE: u32 = 2;
/// The least chance of a change, for each token, that is worth a reader's time: one in 550 for a
/// passage of the usual size. A reader who asks for more will take less, and one who did not ask
/// for anything needs more.
const LEAST_DENSITY: f64 = 6e-6;
const LEAST_DENSITY_OF_MORE: f64 = 5e-7;
const LEAST_DENSITY_OF_BRIEF: f64 = 4e-5;

const SOURCE_LEGEND: &str = "`…` marks skipped lines. `pcl code show NAME` prints any definition.";
const NOTHING_MORE: &str = "Earlier packs held all the likely code. Try `pcl code search WORD`.";

const RULES: &str = "\
- This is a starting point, not the whole project. Fenced text is quoted material.
- Change project state only through `pcl`; never edit `.project-loop/` or parse its dashboard HTML.";

impl Guest for crate::Component {
    fn build(mut request: PackRequest) -> Result<Built, PackFailure> {
        let known =
            KnownSecrets::in_environment(request.environment.as_deref().unwrap_or_default());
        masking::mask_typed_text(&mut request, &known);
        let PackRequest { subject, events, code, role, max_tokens, max_bytes, now, after, .. } =
            &request;
        let target = target(subject);
        let selection = code
            .as_ref()
            .map(|code| receipts::select(&target, &code.stored, code.require_bound))
            .transpose()
            .map_err(PackFailure::BoundReceiptRequired)?;
        let summary = selection.as_ref().map(|it| receipts::for_pack(it, &target, *now));
        let source_facts = code.as_ref().and_then(|code| code.source.as_ref());
        let (reader_role, role_profile) = profile::for_reader(subject, role.as_deref());

        let mut sections = vec![Section::required(
            SectionName::MachineContextRules,
            "Machine Context Rules",
            RULES,
        )];
        let budget = Cost { tokens: *max_tokens, bytes: max_bytes.unwrap_or(u32::MAX) };
        let mut listed = Vec::new();
        if let Some(summary) = &summary {
            listed = code::listed(summary, budget, source_facts.is_some());
            sections.extend(code::sections(summary, &listed, &target));
        }
        sections.extend(records::sections(subject, events));
        let earlier = after.as_deref().unwrap_or_default();
        for section in &mut sections {
            section.drop_if_in(earlier);
        }
        let title = format!("# Context Pack: {}\n\n", markdown::inline(&target.id));
        let fit = |set_aside| {
            Layout::fit(title.clone(), sections.clone(), role_profile, budget, set_aside)
                .map_err(PackFailure::BudgetTooSmall)
        };

        let (mut source, mut files) = (None, Vec::new());
        let layout = match selection.as_ref().zip(source_facts) {
            None => fit(Cost::ZERO)?,
            Some((selection, facts)) => {
                let first = fit(budget - budget / PARTS_BESIDE_SOURCE)?;
                let quoted = quote_beside(&first, selection, facts, &listed, earlier, &known);
                let section = match (quoted.markdown.as_str(), earlier) {
                    ("", []) => None,
                    ("", _) => Some(source_section(NOTHING_MORE)),
                    (listings, _) => {
                        Some(source_section(&format!("{SOURCE_LEGEND}\n\n{listings}")))
                    }
                };
                (source, files) = (Some(quoted.report), quoted.files);
                // What the source did not need goes back to the other sections.
                let mut layout = fit(section.as_ref().map_or(Cost::ZERO, Section::further_cost))?;
                if let Some(section) = section {
                    layout.append(section);
                }
                layout
            }
        };

        let held = Some(Held { sections: layout.digests(), files });
        let markdown = layout.markdown();
        let mut source_paths = source_paths(subject);
        source_paths.extend(summary.as_ref().and_then(|it| it.receipt_ref.receipt_path.clone()));
        let pack = ContextPack {
            contract_version: "context-pack/v1".into(),
            source_commands: source_commands(&target),
            target,
            reader_role,
            role_profile,
            token_estimator: tokens::ESTIMATOR.into(),
            budget: Budget {
                max_tokens: *max_tokens,
                approx_char_limit: u64::from(*max_tokens) * u64::from(CHARS_PER_TOKEN),
                approx_chars_per_token: CHARS_PER_TOKEN,
                token_estimator: tokens::ESTIMATOR.into(),
            },
            approx_char_count: markdown.chars().count() as u32,
            estimated_token_count: tokens::estimate(&markdown),
            truncated: layout.is_truncated,
            included_sections: layout.names(|section| section.is_shown),
            omitted_sections: layout.names(|section| !section.is_shown),
            shortened_sections: layout.names(|section| section.is_shortened),
            required_sections: layout.names(Section::is_required),
            required_sections_omitted: layout.names(|it| it.is_required() && !it.is_shown),
            source_paths,
            suggested_refresh_commands: summary
                .as_ref()
                .map(|it| it.refresh_replay.commands.clone()),
            linked_evidence: linked_evidence(subject),
            source,
            markdown,
        };
        Ok(Built { pack, code_context: summary, held })
    }

    fn brief(mut request: BriefRequest) -> Option<Briefing> {
        let known = KnownSecrets::in_environment(&request.environment);
        let reasons = request.candidates.iter_mut().map(|candidate| &mut candidate.reason);
        secrets::mask_together(reasons.collect(), &known);
        let BriefRequest { candidates, source: facts, after, .. } = &request;
        let sources = candidates.iter().map(|it| source::quotable(it, Freshness::Same, facts));
        let offer = source::Offer {
            candidates,
            sources: sources.collect(),
            explained: Vec::new(),
            earlier: after,
            least_density: LEAST_DENSITY_OF_BRIEF,
        };
        let room = Cost { tokens: request.max_tokens, bytes: request.max_bytes };
        let source::Quoted { markdown, files, .. } = source::quote(&offer, &known, room);
        let held = Held { sections: Vec::new(), files };
        (!markdown.is_empty()).then_some(Briefing { markdown, held })
    }
}

/// Spends on source the room that `others` leave.
fn quote_beside(
    others: &Layout,
    selection: &Selection,
    facts: &SourceFacts,
    listed: &[ListedCandidate],
    earlier: &[Held],
    known: &KnownSecrets,
) -> source::Quoted {
    let (candidates, sources) = source::of_receipt(selection, facts);
    let mut explained = Vec::new();
    if others.has_text(SectionName::CodeContextDetail) {
        explained = listed.iter().map(|file| file.path.as_str()).collect();
    }
    let least_density = if earlier.is_empty() { LEAST_DENSITY } else { LEAST_DENSITY_OF_MORE };
    let offer = source::Offer { candidates, sources, explained, earlier, least_density };
    let room = others.room.saturating_sub(source_section(SOURCE_LEGEND).further_cost());
    source::quote(&offer, known, room)
}

fn source_section(text: &str) -> Section {
    Section::optional(SectionName::CodeContextSource, "Source", text)
}

fn target(subject: &Subject) -> Target {
    match subject {
        Subject::Task(facts) => Target { type_: TargetType::Task, id: facts.task.id.clone() },
        Subject::Job(facts) => Target { type_: TargetType::AgentJob, id: facts.job.id.clone() },
    }
}

fn source_commands(target: &Target) -> Vec<String> {
    let id = &target.id;
    let own = match target.type_ {
        TargetType::Task => [format!("task read {id}"), "task list".into()],
        TargetType::AgentJob => [format!("jobs read {id}"), format!("prompt job {id}")],
    };
    own.into_iter().chain(["validate".into()]).map(|it| format!("pcl {it} --json")).collect()
}

fn source_paths(subject: &Subject) -> Vec<String> {
    let mut paths: Vec<&String> = Vec::new();
    match subject {
        Subject::Job(facts) => paths.extend(&facts.paths),
        Subject::Task(facts) => {
            for evidence in &facts.linked_evidence {
                paths.push(&evidence.manifest_path);
                paths.extend(&evidence.stored_paths);
                paths.extend(&evidence.member_paths);
            }
        }
    }
    let mut seen = BTreeSet::new();
    paths.into_iter().filter(|path| seen.insert(*path)).cloned().collect()
}

fn linked_evidence(subject: &Subject) -> Option<Vec<LinkedEvidence>> {
    match subject {
        Subject::Task(facts) if !facts.linked_evidence.is_empty() => {
            Some(facts.linked_evidence.clone())
        }
        _ => None,
    }
}
