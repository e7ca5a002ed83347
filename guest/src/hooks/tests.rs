use proptest::prelude::*;

use super::{prompt, stop};
use crate::wit::hooks::{EditedFile, OpenTask, StopRequest, StopVerdict, ToolMark};
use crate::wit::proof::ProofState;

/// A turn that began at 10, and whose task's one file changed at 25. `<20` is the moment before a
/// tool call, and `30>` the moment after one.
fn turn(marks: &str) -> StopRequest {
    let mark = |word: &str| ToolMark {
        is_before: word.starts_with('<'),
        at: word.trim_matches(['<', '>']).parse().unwrap(),
    };
    let task = OpenTask {
        id: "T-0001".into(),
        has_checks: true,
        proof: ProofState::None,
        problems: vec![],
        files: vec![EditedFile { path: "calc.py".into(), at: 25 }],
    };
    StopRequest {
        began: 10,
        tool_marks: Some(marks.split_whitespace().map(mark).collect()),
        sent_back: 0,
        is_paused: false,
        last_words: None,
        tasks: vec![task],
    }
}

fn is_sent_back(request: &StopRequest) -> bool {
    matches!(stop::judge(request), StopVerdict::SendBack(_))
}

#[test]
fn an_edit_is_the_conversations_if_one_of_its_tools_was_running() {
    for marks in ["<20 30>", "<20", "30>", "<15 <16 17> 30>", "<25 25>", "<20 25>", "<25 30>"] {
        assert!(is_sent_back(&turn(marks)), "{marks}");
    }
    for marks in ["", "<15 20>", "<30 35>", "<15 20> <30 35>"] {
        assert_eq!(stop::judge(&turn(marks)), StopVerdict::LetGo, "{marks}");
    }
}

#[test]
fn without_reports_of_tools_any_edit_of_the_turn_counts() {
    assert!(is_sent_back(&StopRequest { tool_marks: None, ..turn("") }));
    assert!(!is_sent_back(&StopRequest { tool_marks: None, began: 26, ..turn("") }));
}

#[test]
fn only_missing_proof_that_could_be_had_is_asked_for() {
    use ProofState::*;
    for proof in [None, Failed, Stale, Damaged, Discarded, Current, Landed] {
        let mut request = turn("<20 30>");
        request.tasks[0].proof = proof;
        assert_eq!(is_sent_back(&request), !matches!(proof, Current | Landed));
        request.tasks[0].has_checks = false;
        assert!(!is_sent_back(&request));
    }
}

#[test]
fn a_question_is_let_through_after_one_reminder() {
    let mut request = turn("<20 30>");
    request.last_words = Some("**Round up or to even?**\n".into());
    assert!(is_sent_back(&request));
    request.sent_back = 1;
    assert!(matches!(stop::judge(&request), StopVerdict::GiveUp(_)));
    request.last_words = Some("Is it done? Yes.".into());
    assert!(is_sent_back(&request));
}

#[test]
fn a_pause_settles_nothing() {
    assert_eq!(stop::judge(&StopRequest { is_paused: true, ..turn("<20") }), StopVerdict::Defer);
}

#[test]
fn work_on_code_gets_a_pack() {
    for text in [
        "Round half cents up in invoices",
        "fix the rounding",
        "Why does parseHeader drop the last cookie?",
        "could you add a --quiet flag to the exporter, then commit?",
        "the login form crashes when the password is empty",
        "how are expired sessions cleaned up?",
        "Run the tests and fix the redirect bug",
        "/fix rounding in src/calc.py",
        "/srv/app/calc.py is too slow",
        "round_centsの丸めを直して",
        "<ide_opened_file>notes.txt</ide_opened_file>Rename Invoice.total to amount",
    ] {
        assert!(prompt::judge(text).is_some(), "{text}");
    }
}

#[test]
fn chat_errands_and_our_own_words_get_none() {
    for text in [
        "",
        "Thanks, that looks great!",
        "ok, go ahead and implement it",
        "yes please fix those",
        "commit this and push to origin/fix_rounding",
        "Create a draft PR on GitHub and reply to the review comments",
        "run the tests again",
        "commit the fix to round_cents",
        "What's the weather like in Lisbon today?",
        "Write a poem about autumn leaves and cookies",
        "are you using the larger model now?",
        "have a look at https://example.com/src/round_cents.py",
        "/compact",
        "!ls src/calc.py",
        "<ide_selection>def round_cents(amount):</ide_selection>\nthank you",
        "<task-notification>test_rounding failed in calc.py</task-notification>",
        "[pcl] This conversation changed src/calc.py for T-0001",
    ] {
        assert_eq!(prompt::judge(text), None, "{text}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn any_prompt_is_judged(text in "(<ide_selection>|</ide_selection>|/|_|fix |\\PC){0,200}") {
        prop_assert!(prompt::judge(&text).is_none_or(|kept| kept.len() <= text.len()));
    }

    #[test]
    fn every_loop_ends_and_every_message_is_short(
        sent_back in 0..6u32, text in "\\PC{0,3000}", copies in 1..9usize,
    ) {
        let mut request = StopRequest { sent_back, ..turn("<20") };
        let task = &mut request.tasks[0];
        (task.proof, task.problems) = (ProofState::Failed, vec![text.clone()]);
        task.files = vec![EditedFile { path: text, at: 25 }; copies];
        request.tasks = vec![request.tasks[0].clone(); copies];
        match stop::judge(&request) {
            StopVerdict::SendBack(message) => {
                prop_assert!(sent_back < 3 && message.len() < 5000);
                prop_assert!(message.contains("\n    pcl finish T-0001\n"));
            }
            verdict => prop_assert!(sent_back >= 3 && matches!(verdict, StopVerdict::GiveUp(_))),
        }
    }
}
