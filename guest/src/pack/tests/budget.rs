use super::*;
use crate::wit::pack::Note;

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
fn a_long_description_leaves_half_for_source() {
    let mut receipt = own_receipt();
    receipt.offer("a", &[(1, 400)]);
    let mut request = request(Subject::Task(task("Round", &"word ".repeat(5000))));
    request.code = with_source(receipt, vec![file("a", &"x\n\n".repeat(200), &[])]);
    let source = pack(&request, 2000).source.unwrap().estimated_token_count;
    assert!((900..1000).contains(&source), "{source}");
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
