use super::*;
use crate::wit::pack::{LeftOutReason, SourceReport};

/// `count` functions of 10 lines, with a blank line after each: the nth starts at 11n + 1.
fn functions(path: &str, count: u32) -> SourceFile {
    let function = |n| format!("def f{n}():\n{}\n", "    step(one, two)\n".repeat(9));
    let definitions = Vec::from_iter((0..count).map(|n| (11 * n + 1, 11 * n + 10)));
    file(path, &String::from_iter((0..count).map(function)), &definitions)
}

fn quoting(receipt: StoredReceipt, files: Vec<SourceFile>) -> PackRequest {
    PackRequest {
        code: with_source(receipt, files),
        ..request(Subject::Task(task("Round cents", "")))
    }
}

/// The pack, with `room` tokens beyond what it needs without source.
fn with_room(request: &PackRequest, room: u32) -> ContextPack {
    let mut plain = request.clone();
    plain.code.as_mut().unwrap().source = None;
    pack(request, pack(&plain, 100_000).estimated_token_count + room)
}

fn lines(report: &SourceReport) -> Vec<(&str, u32, u32)> {
    let files = report.quoted.iter();
    files
        .flat_map(|file| file.lines.iter().map(|it| (file.path.as_str(), it.start, it.end)))
        .collect()
}

#[test]
fn a_line_brings_its_whole_definition_under_the_head_of_its_class() {
    let mut source = functions("a.py", 50);
    source.definitions[0].end = 549;
    let mut receipt = own_receipt();
    receipt.offer("a.py", &[(60, 60)]);
    let pack = with_room(&quoting(receipt, vec![source]), 1000);
    assert_eq!(lines(pack.source.as_ref().unwrap()), [("a.py", 1, 1), ("a.py", 56, 65)]);
    assert!(
        pack.markdown.contains("### `a.py`\n\n```\n1\tdef f0(): …\n56\tdef f5():\n57\t    step(")
    );
}

#[test]
fn changed_code_comes_first_then_better_ranked_files_and_the_rest_is_listed() {
    let mut receipt = own_receipt();
    receipt.offer("changed", &[(14, 15)]).role = CandidateRole::ChangedFile;
    receipt.offer("first", &[(3, 3)]).confidence = Some(0.5);
    receipt.offer("second", &[(3, 3)]).confidence = Some(0.2);
    let request =
        quoting(receipt, ["changed", "first", "second"].map(|it| functions(it, 50)).into());
    let pack = with_room(&request, 330);
    assert!(pack.markdown.contains("### `changed`, changed at 14-15\n"));
    let report = pack.source.unwrap();
    assert_eq!(lines(&report), [("changed", 12, 21), ("first", 1, 10)]);
    let left = &report.left_out[0];
    assert_eq!(
        (left.path.as_str(), left.reason, left.lines.len()),
        ("second", LeftOutReason::OverBudget, 1)
    );
}

#[test]
fn a_file_with_no_ranges_gets_the_definitions_that_use_the_tasks_words_and_an_outline() {
    let mut source = functions("a.py", 20);
    source.text = source.text.replace("f1():\n    step(one", "f1():\n    step(rounding_CENT");
    let mut receipt = own_receipt();
    receipt.offer("a.py", &[]);
    let report = with_room(&quoting(receipt, vec![source]), 1000).source.unwrap();
    assert_eq!(lines(&report)[..3], [("a.py", 1, 1), ("a.py", 12, 21), ("a.py", 23, 23)]);
}

#[test]
fn a_long_function_gives_only_its_paragraph_on_the_topic_and_a_short_file_no_licence() {
    let filler = "    step()\n\n".repeat(100);
    let long = format!("def f():\n{filler}    x = 1\n    round(cents)\n\n{filler}");
    let mut receipt = own_receipt();
    receipt.offer("long.py", &[]);
    receipt.offer("short.c", &[]);
    let short = file("short.c", "/* Copyright\n * someone */\n\n#include <a.h>\nint a;\n", &[]);
    let report =
        pack(&quoting(receipt, vec![file("long.py", &long, &[(1, 403)]), short]), 12_000).source;
    assert_eq!(
        lines(&report.unwrap()),
        [("long.py", 1, 1), ("long.py", 202, 203), ("short.c", 4, 5)]
    );
}

#[test]
fn what_cannot_be_trusted_is_listed_and_not_quoted() {
    let reason = |receipt: &StoredReceipt, sensitive: &[&str]| {
        let mut request = quoting(receipt.clone(), vec![functions("a.py", 1)]);
        let source = request.code.as_mut().unwrap().source.as_mut().unwrap();
        source.sensitive = sensitive.iter().map(|path| path.to_string()).collect();
        let pack = pack(&request, 12_000);
        assert!(!pack.markdown.contains("step("));
        pack.source.unwrap().left_out[0].reason
    };
    let (mut own, mut other) = (own_receipt(), samples::stored("E-0001", Some("T-0002")));
    own.offer("a.py", &[(2, 2)]);
    other.offer("a.py", &[(2, 2)]);
    assert_eq!(reason(&other, &[]), LeftOutReason::BoundToOtherTarget);
    assert_eq!(reason(&own, &["a.py"]), LeftOutReason::Sensitive);
    own.files[0].sha256 = Some("now".into());
    assert_eq!(reason(&own, &[]), LeftOutReason::ChangedSinceReceipt);
    own.files.clear();
    assert_eq!(reason(&own, &[]), LeftOutReason::NotRead);
}

#[test]
fn lines_that_look_like_credentials_are_withheld_even_inside_a_key() {
    let edge = |word| format!("-----{word} PRIVATE KEY-----");
    let text = format!("a = 1\npassword = 'hunter22'\n{}\nQUJD\n{}\n", edge("BEGIN"), edge("END"));
    let mut receipt = own_receipt();
    receipt.offer("a.py", &[(4, 4)]);
    let pack = pack(&quoting(receipt, vec![file("a.py", &text, &[])]), 12_000);
    assert!(pack.markdown.contains("1\ta = 1\n2\t[withheld: looks like a credential]\n"));
    assert!(!pack.markdown.contains("hunter22") && !pack.markdown.contains("QUJD"));
    assert_eq!(pack.source.unwrap().quoted[0].withheld_line_count, 4);
}

#[test]
fn the_lesser_files_of_a_large_change_do_not_push_out_the_best_ranked_one() {
    let mut receipt = own_receipt();
    receipt.offer("ranked", &[(3, 3)]);
    receipt.offer("lesser", &[(3, 3)]).role = CandidateRole::ChangedFile;
    let request = quoting(receipt, ["ranked", "lesser"].map(|it| functions(it, 50)).into());
    assert_eq!(lines(&with_room(&request, 180).source.unwrap()), [("ranked", 1, 10)]);
}
