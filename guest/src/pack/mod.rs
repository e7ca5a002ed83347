//! The `pack` interface: write every section, keep those that fit, and spend the rest on code.
#![allow(clippy::result_large_err, reason = "failures are WIT records, returned once per call")]

use crate::receipts;
use crate::secrets::KnownSecrets;
use crate::wit::pack::{
    Budget, Built, ContextPack, Guest, LinkedEvidence, PackFailure, PackRequest, SectionName,
    Subject,
};
use crate::wit::receipts::{Target, TargetType};

mod budget;
mod code;
mod cost;
mod excerpts;
mod listing;
pub(crate) mod markdown;
mod masking;
mod profile;
mod records;
mod source;
mod text;
mod tokens;
mod topic;

#[cfg(test)]
mod tests;

use budget::{Layout, Section};
use cost::Cost;

const CHARS_PER_TOKEN: u32 = 4;

const RULES: &str = "\
- This is a starting point, not the whole project. Fenced text is quoted material.
- Change project state only through `pcl`; never edit `.project-loop/` or parse its dashboard HTML.";

impl Guest for crate::Component {
    fn build(mut request: PackRequest) -> Result<Built, PackFailure> {
        let known =
            KnownSecrets::in_environment(request.environment.as_deref().unwrap_or_default());
        masking::mask_typed_text(&mut request, &known);
        let PackRequest { subject, events, code, role, max_tokens, max_bytes, now, .. } = &request;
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
        sections.extend(summary.iter().flat_map(|summary| code::sections(summary, &target)));
        sections.extend(records::sections(subject, events));
        let title = format!("# Context Pack: {}\n\n", markdown::inline(&target.id));
        let budget = Cost { tokens: *max_tokens, bytes: max_bytes.unwrap_or(u32::MAX) };
        let mut layout = Layout::fit(title, sections, role_profile, budget, source_facts.is_some())
            .map_err(PackFailure::BudgetTooSmall)?;
        let source = selection.zip(source_facts).map(|(selection, facts)| {
            source::quote(&selection, facts, &records::wording(subject), &known, &mut layout)
        });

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
        Ok(Built { pack, code_context: summary })
    }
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
    let mut seen = std::collections::BTreeSet::new();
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
