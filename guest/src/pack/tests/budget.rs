use fastrand::Rng;

use super::*;
use crate::wit::pack::{Event, Note};
use crate::wit::receipts::Suggestion;

#[test]
fn no_pack_exceeds_its_budget_or_loses_a_required_section() {
    let mut random = Rng::with_seed(7);
    for case in 0..300 {
        let request = arbitrary_request(&mut random);
        let least = least(&request);
        assert!(
            Component::build(PackRequest { max_tokens: least - 1, ..request.clone() }).is_err()
        );
        for max_tokens in [least, least + random.u32(..40), least + random.u32(..3000)] {
            let pack = pack(&request, max_tokens);
            assert!(
                tokens::estimate(&pack.markdown) <= max_tokens,
                "case {case}: {}",
                pack.markdown
            );
            assert_eq!(pack.estimated_token_count, tokens::estimate(&pack.markdown));
            assert_eq!(
                pack.required_sections,
                [SectionName::MachineContextRules, SectionName::CodeContextSafety]
            );
            assert_eq!(pack.included_sections[..2], pack.required_sections);
            assert!(pack.required_sections_omitted.is_empty());
            let is_quoting =
                *pack.included_sections.last().unwrap() == SectionName::CodeContextSource;
            assert_eq!(is_quoting, !pack.source.unwrap().quoted.is_empty());
            for kept in
                [RULES, "\n## Code Context Safety\n\n- ", &format!("\n{} (todo):", pack.target.id)]
            {
                assert!(pack.markdown.contains(kept), "case {case} lost {kept}");
            }
            let is_cut = !pack.omitted_sections.is_empty() || !pack.shortened_sections.is_empty();
            assert_eq!(pack.truncated, is_cut);
            assert_eq!(pack.truncated, pack.markdown.ends_with("for the rest._\n"));
        }
    }
}

#[test]
fn no_pack_exceeds_its_length_however_many_tokens_it_may_cost() {
    let mut random = Rng::with_seed(11);
    for case in 0..300 {
        let request = arbitrary_request(&mut random);
        let with_bytes = |max_bytes| {
            pack(&PackRequest { max_bytes: Some(max_bytes), ..request.clone() }, u32::MAX).markdown
        };
        // The note on a shortened description is reserved whether or not it is needed.
        let least = with_bytes(0).len() as u32 + 100;
        for max_bytes in [least, least + random.u32(..200), least + random.u32(..6000)] {
            assert!(with_bytes(max_bytes).len() <= max_bytes as usize, "case {case}");
        }
    }
}

#[test]
fn a_pack_that_fits_exactly_is_whole() {
    let request = request(Subject::Task(task("Round", &"Some words. ".repeat(50))));
    let whole = pack(&request, 12_000);
    assert!(!pack(&request, whole.estimated_token_count).truncated);
    assert!(pack(&request, whole.estimated_token_count - 1).truncated);
}

#[test]
fn the_least_budget_is_the_whole_pack_when_that_costs_less_than_saying_it_was_cut() {
    let request = request(Subject::Task(task("Round", "")));
    assert_eq!(least(&request), pack(&request, 12_000).estimated_token_count);
}

#[test]
fn a_shortfall_adds_up() {
    let request =
        PackRequest { max_tokens: 1, ..request(Subject::Task(task("Round", &"a ".repeat(99)))) };
    let Err(PackFailure::BudgetTooSmall(it)) = Component::build(request) else { panic!() };
    let notes = it.title_token_count + it.target_token_count + it.truncation_note_token_count;
    assert_eq!(it.estimated_min_max_tokens, it.required_sections[0].tokens + notes);
}

#[test]
fn a_long_description_is_shortened_and_leaves_room_for_the_rest() {
    let mut facts = task("丸め", &"端数を丸める。".repeat(400));
    facts.task.notes.push(Note { label: NoteLabel::Owner, text: "kim".into() });
    let request = request(Subject::Task(facts));
    let pack = pack(&request, 1000);
    assert_eq!(pack.shortened_sections, [SectionName::TargetTask]);
    assert!(pack.markdown.contains("owner: kim"));
    assert!(pack.omitted_sections.is_empty() && pack.estimated_token_count > 980);
    assert!(pack.markdown.contains("_Shortened; the rest is in `pcl task read T-0001`._"));
}

#[test]
fn a_long_description_leaves_a_third_for_source() {
    let mut receipt = own_receipt();
    receipt.offer("a", &[(1, 400)]);
    let mut request = request(Subject::Task(task("Round", &"word ".repeat(5000))));
    request.code = with_source(receipt, vec![file("a", &"x\n\n".repeat(200), &[])]);
    let source = pack(&request, 2000).source.unwrap().estimated_token_count;
    assert!((350..600).contains(&source), "{source}");
}

#[test]
fn a_long_title_is_given_in_full_when_there_is_room() {
    let title = "word ".repeat(100) + "last";
    let request = request(Subject::Task(task(&title, "")));
    assert!(pack(&request, 1000).markdown.contains(&title));
    assert!(!pack(&request, least(&request)).markdown.contains("last"));
}

#[test]
fn each_role_gives_up_its_own_sections_last() {
    for (role, profile, kept) in [
        ("mapper", RoleProfile::Implementer, SectionName::WorkflowRun),
        ("Verifier", RoleProfile::Verifier, SectionName::Verifications),
        ("PM", RoleProfile::Pm, SectionName::Goal),
    ] {
        let request = request(Subject::Job(job(role, &"word ".repeat(50))));
        let pack = pack(&request, least(&request) + 150);
        assert_eq!((pack.reader_role.as_str(), pack.role_profile), (role, profile));
        assert_eq!(
            pack.included_sections[1..],
            [SectionName::TargetJob, kept, SectionName::RecentEvents]
        );
    }
}

fn arbitrary_request(random: &mut Rng) -> PackRequest {
    let mut facts = task(&text(random), &text(random));
    facts.task.notes.push(Note { label: NoteLabel::Owner, text: text(random) });
    facts.dependencies = entries(&[&text(random), &text(random)]);
    let subject = if random.bool() {
        Subject::Task(facts)
    } else {
        Subject::Job(job(&text(random), &text(random)))
    };

    let mut receipt = samples::stored("E-0001", random.bool().then_some("T-0001"));
    receipt.receipt().staleness_warnings = (0..random.u32(..6)).map(|_| text(random)).collect();
    let suggestion = Suggestion { id: None, command: text(random), reason: None };
    receipt.receipt().verification_suggestions.push(suggestion);
    let mut files = Vec::new();
    for number in 0..random.u32(..13) {
        let path = format!("{number}{}", text(random).chars().take(9).collect::<String>());
        let mut pairs =
            || Vec::from_iter((0..random.u32(..4)).map(|_| (line(random), line(random))));
        let (ranges, definitions) = (pairs(), pairs());
        let candidate = receipt.offer(&path, &ranges);
        candidate.reason = text(random);
        candidate.role =
            if random.bool() { CandidateRole::ChangedFile } else { CandidateRole::LikelyImpacted };
        files.push(file(&path, &text(random), &definitions));
    }
    let event = Event {
        event_type: text(random),
        entity_id: "T-0001".into(),
        created_at: text(random),
        remark: None,
    };
    PackRequest { events: vec![event], code: with_source(receipt, files), ..request(subject) }
}

/// A line number, which may be outside any file.
fn line(random: &mut Rng) -> u32 {
    if random.u8(..20) == 0 { u32::MAX } else { random.u32(..40) }
}

fn text(random: &mut Rng) -> String {
    let parts = [
        "a",
        "word",
        " ",
        "\n",
        "\n\n",
        "\r\n",
        "\r",
        "\t",
        "日本語",
        "🦀",
        "`",
        "````",
        "<b>",
        "](",
        "\\",
        "\u{0}",
        "\u{85}",
        "\u{2028}",
        "## ",
        "password='abcd'",
        "…",
    ];
    let length = [0, 3, 20, 150][random.usize(..4)];
    (0..length).map(|_| parts[random.usize(..parts.len())]).collect()
}
