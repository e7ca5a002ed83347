//! Edits, notes and search, and the goal that follows its tasks.

use serde_json::json;

use super::{Records, ids};

#[test]
fn an_edit_changes_only_what_it_names_and_its_event_keeps_the_old_text() {
    let records = Records::after("task create --title Old --owner ada --risk high --effort 2d");
    let text = records.text("task edit t-1 --title New --owner '' --priority -1");
    assert_eq!(text, "Changed T-0001: title, priority, owner\n");
    let task = &records.ok("task read T-1")["task"];
    let fields = ["title", "owner", "priority", "risk", "effort"].map(|name| &task[name]);
    assert_eq!(json!(fields), json!(["New", null, -1, "high", "2d"]));

    assert_eq!(records.ok("task edit T-1 --title New")["changed"], false);
    let edits = "events WHERE event_type = 'task_edited' AND payload_json LIKE '%Old%'";
    assert_eq!(records.0.count(edits), 1);
    for flags in ["", "--title ' '", "--title Lost --risk huge", "--goal G-9"] {
        records.refused(&format!("task edit T-1 {flags}"));
    }
}

#[test]
fn only_an_unfinished_task_can_get_a_check() {
    let records = Records::after("task create --title One\ntask edit T-1 --check 'make one'");
    assert_eq!(records.ok("task read T-1")["task"]["checks"], json!(["make one"]));
    records.ok("task status T-1 done --reason Seen");
    records.refused("task edit T-1 --check 'make two'");
}

#[test]
fn an_owner_given_after_a_claim_outlasts_its_release() {
    let records = Records::after(
        "task create --title One
         task claim --owner agent
         task edit T-1 --owner ada
         task status T-1 todo --reason Handed",
    );
    assert_eq!(records.ok("task read T-1")["task"]["owner"], "ada");
}

#[test]
fn notes_and_reasons_are_read_in_order() {
    let records = Records::after(
        "start One
         task note T-1 '- ask the bank'
         task status T-1 blocked --reason 'No key'
         task status T-1 blocked --reason 'No key'
         task status T-1 blocked --reason 'Wrong key'",
    );
    let text = records.text("task read T-1");
    let notes =
        "2026-07-06  - ask the bank\n2026-07-06  blocked: No key\n2026-07-06  blocked: Wrong key\n";
    assert!(text.ends_with(&format!("notes\n{notes}")), "{text}");
    records.refused("task note T-1 ' '");
}

#[test]
fn search_needs_every_word_and_puts_open_work_and_titles_first() {
    let records = Records::after(
        "task create --title 'Résumé export'
         task create --title 'Export' --description 'of the RESUME'
         task create --title 'Print'
         task create --title 'Export the resume again'
         task create --title '100% İstanbul Straße'
         task note T-3 'export a resume first'
         task status T-1 done --reason Shipped",
    );
    let found = |words: &str| ids(&records.ok(&format!("task search {words}"))["tasks"]).join(" ");
    assert_eq!(found("resume EXPORT"), "T-0004 T-0002 T-0003 T-0001");
    assert_eq!(found("shipped"), "T-0001");
    assert_eq!(found("resume --status done"), "T-0001");
    assert_eq!(found("'istanbul strasse %'"), "T-0005");
    assert_eq!(found("resume nothing"), "");
    records.refused("task search ' '");
}

#[test]
fn the_goal_of_a_start_follows_its_tasks() {
    let records = Records::new();
    records.0.write("pcl.yaml", "commands: {test: exit 0}\n");
    records.0.commit("Add a check");
    let goal_after = |lines: &str| {
        records.ok(lines);
        records.ok("goal read G-1")["goal"]["status"].take()
    };
    assert_eq!(goal_after("start One\ntask status T-1 cancelled --reason No"), "cancelled");
    assert_eq!(goal_after("task status T-1 in_progress --reason Yes"), "open");
    assert_eq!(goal_after("task status T-1 done --reason 'Trust me'"), "open");
    records.0.write("src/calc.py", "def round_cents(amount):\n    return amount\n");
    assert_eq!(goal_after("finish T-1"), "closed");
    records.ok("validate --strict");

    assert_eq!(goal_after("start Two --goal G-1"), "open");
    assert_eq!(goal_after("task edit T-2 --goal ''"), "closed");
    assert_eq!(goal_after("goal cancel G-1 --summary Enough"), "cancelled");
    assert_eq!(goal_after("task status T-1 todo --reason Again"), "cancelled");
}

#[test]
fn a_goal_that_a_person_made_waits_for_them() {
    let records = Records::after(
        "goal create --title Mine
         task create --title One --goal G-1
         task status T-1 cancelled --reason No",
    );
    assert_eq!(records.ok("goal read G-1")["goal"]["status"], "open");
}
