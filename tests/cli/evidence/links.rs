use super::{COPY, adding, with_copy};
use crate::support::each;

fn linking<'a>(target: &'a str, role: &'a str) -> [&'a str; 9] {
    ["evidence", "link", "E-0001", "--target", target, "--role", role, "--summary", "Same run"]
}

fn superseding<'a>(old: &'a str, new: &'a str) -> [&'a str; 7] {
    ["evidence", "supersede", old, "--with", new, "--summary", "Ran again"]
}

#[test]
fn a_link_is_added_once_under_either_spelling_of_its_target() {
    let repo = with_copy();
    repo.json(&["task", "create", "--title", "Second"]);
    assert_eq!(repo.json(&linking("task:T-0002", "supporting"))["changed"], true);
    assert_eq!(repo.json(&linking("t-2", "supporting"))["changed"], false);
    assert_eq!(repo.count("events WHERE event_type = 'evidence_link_added'"), 1);
    let listed = repo.json(&["evidence", "list", "--task", "T-0002"]);
    assert_eq!(each(&listed["evidence"], "health"), ["ok"]);
}

#[test]
fn a_link_cannot_pose_as_a_receipt_or_as_proof() {
    let repo = with_copy();
    for (target, role, code) in [
        ("T-0001", "code_context", "evidence_link_reserved_role"),
        ("T-0001", "proof", "evidence_link_reserved_role"),
        ("T-0001", "acceptance", "evidence_link_incompatible_role"),
        ("T-0009", "supporting", "evidence_link_unknown_target"),
        ("planet:T-0001", "supporting", "evidence_link_unknown_target_type"),
        ("goal:T-0001", "supporting", "invalid_input"),
    ] {
        repo.error(&linking(target, role), 2, code);
    }
    repo.error(&["evidence", "show", "E-0009"], 2, "evidence_not_found");
    repo.error(&["evidence", "show", "nine"], 2, "invalid_evidence_id");
    assert_eq!(repo.count("evidence_links"), 1);
}

#[test]
fn superseding_retires_damaged_evidence_and_hands_on_its_task() {
    let repo = with_copy();
    repo.write(COPY, "forged");
    repo.json(&adding("out.txt", &["--copy"]));
    repo.error(&superseding("E-0002", "E-0001"), 2, "evidence_supersede_replacement_invalid");
    repo.error(&superseding("E-0002", "E-0002"), 2, "invalid_input");

    assert_eq!(repo.json(&superseding("E-0001", "E-0002"))["changed"], true);
    assert_eq!(repo.json(&superseding("E-0001", "E-0002"))["changed"], false);
    let listed = repo.json(&["evidence", "list", "--task", "T-0001"]);
    assert_eq!(each(&listed["evidence"], "superseded_by"), ["E-0002", ""]);
    assert_eq!(repo.text(&["validate", "--strict"]), "OK\n");

    repo.write(COPY, "3 passed\n");
    repo.error(&superseding("E-0002", "E-0001"), 2, "evidence_supersede_replacement_invalid");
}
