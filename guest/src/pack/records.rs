//! The sections about the target and the records around it, in the order they are shown.

use super::budget::{Body, Section};
use crate::markdown::{bullets, clip, code, fenced, inline};
use crate::wit::pack::{
    Entries, Entry, Event, JobFacts, LinkedEvidence, NoteLabel, SectionName, Subject, TaskFacts,
};

/// The part of a title that no budget drops.
const TITLE_CHARS: usize = 200;
const REMARK_CHARS: usize = 160;

pub fn sections(subject: &Subject, events: &[Event]) -> Vec<Section> {
    let events = bullets(events.iter().filter_map(event));
    let events = Section::optional(SectionName::RecentEvents, "Recent Events", &events);
    match subject {
        Subject::Task(facts) => task_sections(facts, events),
        Subject::Job(facts) => job_sections(facts, events),
    }
}

fn task_sections(facts: &TaskFacts, events: Section) -> Vec<Section> {
    let list = |name, heading, entries| Section::optional(name, heading, &listed(entries));
    let one = |name, heading, it: &Entry| Section::optional(name, heading, &entry(it));
    let task =
        target(SectionName::TargetTask, "Target Task", &facts.task, &facts.description, "task");
    let mut sections = vec![task];
    if !facts.linked_evidence.is_empty() {
        sections.push(linked_evidence(&facts.linked_evidence));
    }
    sections.push(list(SectionName::Dependencies, "Dependencies", &facts.dependencies));
    sections.push(list(SectionName::Dependents, "Dependents", &facts.dependents));
    sections.push(goal(&facts.goal));
    if let Some(feature) = &facts.feature {
        sections.push(one(SectionName::RelatedFeature, "Related Feature", feature));
    }
    if let Some(defect) = &facts.defect {
        sections.push(one(SectionName::RelatedDefect, "Related Defect", defect));
    }
    if facts.goal.is_some() {
        sections.push(list(SectionName::SiblingTasks, "Sibling Tasks", &facts.siblings));
    }
    sections.push(events);
    sections
}

fn job_sections(facts: &JobFacts, events: Section) -> Vec<Section> {
    let run = facts.run.as_ref().map(entry).unwrap_or_default();
    let queue = [items(&facts.escalations), items(&facts.decisions)].concat();
    let prompt = facts.prompt.as_deref().map_or("Its file cannot be read.".into(), fenced);
    vec![
        target(SectionName::TargetJob, "Target Job", &facts.job, "", "jobs"),
        Section::optional(SectionName::WorkflowRun, "Workflow Run", &run),
        goal(&facts.goal),
        Section::optional(SectionName::RunJobs, "Jobs In This Run", &listed(&facts.jobs)),
        Section::optional(
            SectionName::Verifications,
            "Verifications",
            &listed(&facts.verifications),
        ),
        Section::optional(SectionName::HumanQueue, "Human Queue", &bullets(queue)),
        Section::optional(SectionName::Evidence, "Evidence", &listed(&facts.evidence)),
        events,
        Section::optional(SectionName::AgentPrompt, "Agent Prompt", &prompt),
    ]
}

fn target(name: SectionName, heading: &str, it: &Entry, description: &str, noun: &str) -> Section {
    let description = if it.title.chars().count() > TITLE_CHARS {
        format!("{}\n\n{description}", it.title)
    } else {
        description.into()
    };
    let body =
        Body { notes: notes(it), description, read_command: format!("pcl {noun} read {}", it.id) };
    let title: Vec<&str> = it.title.split_whitespace().collect();
    Section::target(name, heading, &headline(it, &clip(&title.join(" "), TITLE_CHARS)), body)
}

fn goal(goal: &Option<Entry>) -> Section {
    Section::optional(SectionName::Goal, "Goal", &goal.as_ref().map(entry).unwrap_or_default())
}

fn linked_evidence(linked: &[LinkedEvidence]) -> Section {
    let list = bullets(linked.iter().map(evidence_item));
    let text =
        format!("Summaries are their authors' claims; open the files to check them.\n\n{list}");
    Section::optional(SectionName::LinkedEvidence, "Linked Evidence", &text)
}

fn evidence_item(evidence: &LinkedEvidence) -> String {
    let kind = match &evidence.superseded_by {
        Some(newer) => format!("{}, superseded by {newer}", evidence.type_),
        None => evidence.type_.clone(),
    };
    let mut item = format!(
        "{} ({}): {}; recorded in {}",
        inline(&evidence.id),
        inline(&kind),
        inline(&evidence.summary),
        code(&evidence.manifest_path),
    );
    for (label, paths) in [("from", &evidence.member_paths), ("copied to", &evidence.stored_paths)]
    {
        if !paths.is_empty() {
            let spans: Vec<String> = paths.iter().map(|path| code(path)).collect();
            item += &format!("; {label} {}", spans.join(", "));
        }
    }
    item
}

fn listed(entries: &Entries) -> String {
    bullets(items(entries))
}

fn items(entries: &Entries) -> Vec<String> {
    let mut items: Vec<String> = entries.shown.iter().map(entry).collect();
    if entries.more {
        items.push("and more".into());
    }
    items
}

fn entry(it: &Entry) -> String {
    let (headline, notes) = (headline(it, &it.title), notes(it));
    if notes.is_empty() { headline } else { format!("{headline}; {notes}") }
}

fn headline(it: &Entry, title: &str) -> String {
    format!("{} ({}): {}", inline(&it.id), inline(&it.status), inline(title))
}

fn notes(it: &Entry) -> String {
    let notes =
        it.notes.iter().map(|note| format!("{}: {}", label(note.label), inline(&note.text)));
    notes.collect::<Vec<_>>().join("; ")
}

fn label(label: NoteLabel) -> &'static str {
    match label {
        NoteLabel::Priority => "priority",
        NoteLabel::Owner => "owner",
        NoteLabel::Risk => "risk",
        NoteLabel::Effort => "effort",
        NoteLabel::Completion => "completion",
        NoteLabel::Budget => "budget",
        NoteLabel::Surface => "surface",
        NoteLabel::Description => "description",
        NoteLabel::Expected => "expected",
        NoteLabel::Reproduction => "reproduction",
        NoteLabel::Severity => "severity",
        NoteLabel::Iteration => "iteration",
        NoteLabel::Summary => "summary",
        NoteLabel::Agent => "agent",
        NoteLabel::Attempts => "attempts",
        NoteLabel::LeaseExpiresAt => "lease_expires_at",
        NoteLabel::PromptPath => "prompt_path",
        NoteLabel::OutputPath => "output_path",
        NoteLabel::Job => "job",
        NoteLabel::Reasons => "reasons",
        NoteLabel::Rubric => "rubric",
        NoteLabel::Recommendation => "recommendation",
        NoteLabel::MustPass => "must pass",
        NoteLabel::ItsCode => "its code",
        NoteLabel::Selected => "selected",
        NoteLabel::Reason => "reason",
        NoteLabel::Path => "path",
        NoteLabel::Command => "command",
        NoteLabel::Note => "note",
    }
}

/// An event about which nobody said anything is routine.
fn event(it: &Event) -> Option<String> {
    let remark = inline(&clip(it.remark.as_ref()?, REMARK_CHARS));
    let minute = it.created_at.get(.."2026-07-06T01:30".len()).unwrap_or(&it.created_at);
    Some(format!("{}: {remark}", inline(&format!("{minute} {} {}", it.entity_id, it.event_type))))
}
