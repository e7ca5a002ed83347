//! Masks what people typed into records, before any of it is cut, escaped or costed.

use crate::secrets::{self, KnownSecrets};
use crate::wit::pack::{Entry, JobFacts, PackRequest, Subject, TaskFacts};
use crate::wit::receipts::Artifact;

pub fn mask_typed_text(request: &mut PackRequest, known: &KnownSecrets) {
    let mut texts = match &mut request.subject {
        Subject::Task(facts) => task_texts(facts),
        Subject::Job(facts) => job_texts(facts),
    };
    texts.extend(request.events.iter_mut().filter_map(|event| event.remark.as_mut()));
    for stored in request.code.iter_mut().flat_map(|code| &mut code.stored) {
        if let Artifact::Parsed(receipt) = &mut stored.artifact {
            let suggestions = receipt.verification_suggestions.iter_mut();
            texts.extend(suggestions.map(|suggestion| &mut suggestion.command));
            let candidates = receipt.included_candidate_context.iter_mut();
            texts.extend(candidates.map(|candidate| &mut candidate.reason));
        }
    }
    secrets::mask_together(texts, known);
}

fn task_texts(facts: &mut TaskFacts) -> Vec<&mut String> {
    let mut entries = vec![&mut facts.task];
    entries.extend([&mut facts.goal, &mut facts.feature, &mut facts.defect].into_iter().flatten());
    for list in [&mut facts.dependencies, &mut facts.dependents, &mut facts.siblings] {
        entries.extend(&mut list.shown);
    }
    let mut texts = entry_texts(entries);
    texts.push(&mut facts.description);
    texts.extend(facts.linked_evidence.iter_mut().map(|evidence| &mut evidence.summary));
    texts
}

fn job_texts(facts: &mut JobFacts) -> Vec<&mut String> {
    let JobFacts { job, run, goal, jobs, verifications, escalations, decisions, evidence, .. } =
        facts;
    let mut entries = vec![job];
    entries.extend([run, goal].into_iter().flatten());
    for list in [jobs, verifications, escalations, decisions, evidence] {
        entries.extend(&mut list.shown);
    }
    let mut texts = entry_texts(entries);
    texts.extend(&mut facts.prompt);
    texts
}

fn entry_texts(entries: Vec<&mut Entry>) -> Vec<&mut String> {
    let mut texts = Vec::new();
    for entry in entries {
        texts.push(&mut entry.title);
        texts.extend(entry.notes.iter_mut().map(|note| &mut note.text));
    }
    texts
}
