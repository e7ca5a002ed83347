use super::*;
use crate::pack::text::span;
use crate::wit::pack::{LeftOutReason, SourceReport};
use crate::wit::receipts::{Candidate, Passage};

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

/// A receipt of one file that was read for the task. Each passage is its lines and its share.
fn located(path: &str, passages: &[(u32, u32, f64)]) -> StoredReceipt {
    let mut receipt = own_receipt();
    locate(&mut receipt, path, 1.0, passages);
    receipt
}

fn locate<'a>(
    receipt: &'a mut StoredReceipt,
    path: &str,
    confidence: f64,
    passages: &[(u32, u32, f64)],
) -> &'a mut Candidate {
    let candidate = receipt.offer(path, &[(passages[0].0, passages[0].1)]);
    let passages = passages.iter().map(|&(start, end, share)| Passage {
        start,
        end,
        share,
        is_secondary: None,
    });
    candidate.passages = Some(passages.collect());
    candidate.confidence = Some(confidence);
    candidate
}

#[test]
fn the_budget_goes_to_the_likeliest_passages_and_none_to_unlikely_ones() {
    let receipt = located("a.py", &[(56, 65, 0.7), (12, 21, 0.29), (100, 109, 0.0001)]);
    let request = quoting(receipt, vec![functions("a.py", 50)]);
    assert_eq!(lines(&with_room(&request, 190).source.unwrap()), [("a.py", 56, 65)]);
    assert_eq!(
        lines(&pack(&request, 12_000).source.unwrap()),
        [("a.py", 12, 21), ("a.py", 56, 65)]
    );
}

#[test]
fn a_part_of_a_function_comes_under_its_head_and_is_made_whole_when_there_is_room() {
    let text = format!("def f():\n{}", "    step(one, two)\n".repeat(79));
    let request = quoting(located("a.py", &[(41, 60, 1.0)]), vec![file("a.py", &text, &[(1, 80)])]);
    assert_eq!(
        lines(&with_room(&request, 350).source.unwrap()),
        [("a.py", 1, 1), ("a.py", 41, 60)]
    );
    assert_eq!(lines(&pack(&request, 12_000).source.unwrap()), [("a.py", 1, 80)]);
}

#[test]
fn a_long_comment_is_left_out_unless_it_is_the_passage() {
    let text =
        format!("def f():\n{}    # Why.\n    step()\n", "    # Words.\n".repeat(9) + "    go()\n");
    let mut source = file("a.py", &text, &[(1, 13)]);
    source.comments = Some(vec![span(2, 10), span(12, 12)]);
    let code = pack(&quoting(located("a.py", &[(1, 13, 1.0)]), vec![source.clone()]), 12_000);
    assert!(code.markdown.contains("1\tdef f(): … doc\n11\t    go()\n12\t    # Why.\n"));
    let comment = pack(&quoting(located("a.py", &[(2, 10, 1.0)]), vec![source]), 12_000);
    assert!(comment.markdown.contains("10\t    # Words.\n"));
}

#[test]
fn the_closest_test_stays_however_unlikely_it_is_to_change() {
    let mut receipt = located("a.py", &[(1, 10, 1.0)]);
    for path in ["test_a.py", "test_b.py"] {
        locate(&mut receipt, path, 0.001, &[(12, 21, 0.5), (1, 10, 0.1)]).is_test = Some(true);
    }
    let files = ["a.py", "test_a.py", "test_b.py"].map(|path| functions(path, 3));
    let report = pack(&quoting(receipt, files.into()), 12_000).source.unwrap();
    assert_eq!(lines(&report), [("a.py", 1, 10), ("test_a.py", 12, 21)]);
}

#[test]
fn a_pinned_file_comes_whole_if_it_fits_and_else_by_its_passages() {
    let mut receipt = own_receipt();
    locate(&mut receipt, "a.py", 1.0, &[(12, 21, 1.0)]).is_pinned = Some(true);
    let request = quoting(receipt, vec![functions("a.py", 50)]);
    assert_eq!(lines(&pack(&request, 12_000).source.unwrap()), [("a.py", 1, 550)]);
    assert_eq!(lines(&with_room(&request, 200).source.unwrap()), [("a.py", 12, 21)]);
}

#[test]
fn a_later_pack_repeats_nothing_unless_the_file_has_changed() {
    let receipt = located("a.py", &[(56, 65, 0.7), (12, 21, 0.3)]);
    let mut request = quoting(receipt, vec![functions("a.py", 50)]);
    request.subject = Subject::Task(task("Round cents", "They are short."));
    let mut plain = request.clone();
    plain.code.as_mut().unwrap().source = None;
    let max_tokens = pack(&plain, 12_000).estimated_token_count + 220;
    let first = Component::build(PackRequest { max_tokens, ..request.clone() }).unwrap();
    assert_eq!(lines(first.pack.source.as_ref().unwrap()), [("a.py", 56, 65)]);

    let mut held = first.held.unwrap();
    request.after = Some(vec![held.clone()]);
    let second = Component::build(request.clone()).unwrap();
    assert_eq!(lines(second.pack.source.as_ref().unwrap()), [("a.py", 12, 21)]);
    assert!(first.pack.markdown.contains("short.") && !second.pack.markdown.contains("short."));

    request.after = Some(vec![held.clone(), second.held.unwrap()]);
    assert!(pack(&request, 12_000).markdown.contains("Earlier packs held all"));

    held.files[0].sha256 = "before".into();
    request.after = Some(vec![held]);
    assert_eq!(lines(&pack(&request, 12_000).source.unwrap()).len(), 2);
}

#[test]
fn a_file_with_no_ranges_gets_its_outline_and_a_short_one_all_but_its_licence() {
    let mut receipt = own_receipt();
    receipt.offer("a.py", &[]);
    receipt.offer("short.c", &[]);
    let short = file("short.c", "/* Copyright\n * someone */\n\n#include <a.h>\nint a;\n", &[]);
    let report =
        pack(&quoting(receipt, vec![functions("a.py", 20), short]), 12_000).source.unwrap();
    let lines = lines(&report);
    assert_eq!((lines[1], lines[20]), (("a.py", 12, 12), ("short.c", 4, 5)));
}

#[test]
fn a_directive_or_an_attribute_below_a_licence_is_code() {
    for line in ["#define LIMIT 3", "#pragma once", "#[derive(Debug)]", "#![no_std]"] {
        let mut receipt = own_receipt();
        receipt.offer("a", &[]).is_pinned = Some(true);
        let text = format!("#!/bin/sh\n# Copyright someone\n\n{line}\nrest\n");
        let report = pack(&quoting(receipt, vec![file("a", &text, &[])]), 12_000).source.unwrap();
        assert_eq!(lines(&report), [("a", 4, 5)], "{line}");
    }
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
