//! What holds of every pack, whatever its texts.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::wit::pack::{Event, Note};
use crate::wit::receipts::Suggestion;

proptest! {
    #![proptest_config(crate::seeded(200))]

    #[test]
    fn no_pack_exceeds_its_budget_or_loses_a_required_section(
        request in any_request(),
        a_little in 0..40u32,
        a_lot in 0..3000u32,
    ) {
        let least = least(&request);
        let too_small = PackRequest { max_tokens: least - 1, ..request.clone() };
        prop_assert!(Component::build(too_small).is_err());
        for max_tokens in [least, least + a_little, least + a_lot] {
            assert_sound(pack(&request, max_tokens), max_tokens);
        }
    }

    #[test]
    fn no_pack_exceeds_its_length_however_many_tokens_it_may_cost(
        request in any_request(),
        a_little in 0..200u32,
        a_lot in 0..6000u32,
    ) {
        let length_within = |max_bytes| {
            let request = PackRequest { max_bytes: Some(max_bytes), ..request.clone() };
            pack(&request, u32::MAX).markdown.len() as u32
        };
        // The note on a shortened description is reserved whether or not it is needed.
        let least = length_within(0) + 100;
        for max_bytes in [least, least + a_little, least + a_lot] {
            prop_assert!(length_within(max_bytes) <= max_bytes);
        }
    }
}

fn assert_sound(pack: ContextPack, max_tokens: u32) {
    use SectionName::{CodeContextSafety, CodeContextSource, MachineContextRules};
    assert!(tokens::estimate(&pack.markdown) <= max_tokens, "{}", pack.markdown);
    assert_eq!(pack.estimated_token_count, tokens::estimate(&pack.markdown));
    assert_eq!(pack.required_sections, [MachineContextRules, CodeContextSafety]);
    assert_eq!(pack.included_sections[..2], pack.required_sections);
    assert!(pack.required_sections_omitted.is_empty());

    let is_quoting = pack.included_sections.last() == Some(&CodeContextSource);
    assert_eq!(is_quoting, !pack.source.unwrap().quoted.is_empty());
    let target = format!("\n{} (todo):", pack.target.id);
    for kept in [RULES, "\n## Code Context Safety\n\n- ", &target] {
        assert!(pack.markdown.contains(kept), "lost {kept}");
    }

    let is_cut = !pack.omitted_sections.is_empty() || !pack.shortened_sections.is_empty();
    assert_eq!(pack.truncated, is_cut);
    assert_eq!(pack.truncated, pack.markdown.ends_with("for the rest._\n"));
}

prop_compose! {
    fn any_request()(
        subject in prop_oneof![any_task(), any_job()],
        is_bound in any::<bool>(),
        warnings in vec(any_text(), 0..6),
        command in any_text(),
        offered in vec(any_offered_file(), 0..13),
        (event_type, created_at) in (any_text(), any_text()),
    ) -> PackRequest {
        let mut stored = samples::stored("E-0001", is_bound.then_some("T-0001"));
        let receipt = stored.receipt();
        receipt.staleness_warnings = warnings;
        receipt.verification_suggestions.push(Suggestion { id: None, command, reason: None });
        let mut files = Vec::new();
        for (number, offered) in offered.into_iter().enumerate() {
            let path = format!("{number}{}", String::from_iter(offered.name.chars().take(9)));
            let candidate = stored.offer(&path, &offered.ranges);
            candidate.reason = offered.reason;
            candidate.role = offered.role;
            files.push(file(&path, &offered.text, &offered.definitions));
        }
        let event = Event { event_type, entity_id: "T-0001".into(), created_at, remark: None };
        PackRequest { events: vec![event], code: with_source(stored, files), ..request(subject) }
    }
}

fn any_task() -> impl Strategy<Value = Subject> {
    prop::array::uniform5(any_text()).prop_map(|[title, description, owner, first, second]| {
        let mut facts = task(&title, &description);
        facts.task.notes.push(Note { label: NoteLabel::Owner, text: owner });
        facts.dependencies = entries(&[&first, &second]);
        Subject::Task(facts)
    })
}

fn any_job() -> impl Strategy<Value = Subject> {
    (any_text(), any_text()).prop_map(|(role, text)| Subject::Job(job(&role, &text)))
}

#[derive(Debug)]
struct OfferedFile {
    name: String,
    role: CandidateRole,
    reason: String,
    text: String,
    ranges: Vec<(u32, u32)>,
    definitions: Vec<(u32, u32)>,
}

prop_compose! {
    fn any_offered_file()(
        (name, reason, text) in (any_text(), any_text(), any_text()),
        role in select(&[CandidateRole::ChangedFile, CandidateRole::LikelyImpacted][..]),
        ranges in vec((any_line(), any_line()), 0..4),
        definitions in vec((any_line(), any_line()), 0..4),
    ) -> OfferedFile {
        OfferedFile { name, role, reason, text, ranges, definitions }
    }
}

/// A line number, which may be outside any file.
fn any_line() -> impl Strategy<Value = u32> {
    prop_oneof![19 => 0..40u32, 1 => Just(u32::MAX)]
}

/// Text made of pieces that Markdown, the estimate of tokens or the masking treats specially.
fn any_text() -> BoxedStrategy<String> {
    const PIECES: &str = "a|word| |\n|\n\n|\r\n|\r|\t|日本語|🦀|`|````|<b>|](|\\|\0|\u{85}|\u{2028}|## |password='abcd'|…";
    let pieces: Vec<&str> = PIECES.split('|').collect();
    let of_length = |most: usize| vec(select(pieces.clone()), most / 2..=most);
    let joined = prop_oneof![of_length(0), of_length(3), of_length(20), of_length(150)];
    joined.prop_map(|pieces| pieces.concat()).boxed()
}
