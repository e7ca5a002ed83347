//! `task import`, from each format and a second time.

use serde_json::{Value, json};

use super::Records;
use crate::support::{Repo, utf16};

const CHECKLIST: &str = "\
# Billing

- [ ] Round half cents up
  See the tax rules.
  - [x] Find the rule
  - a plain remark
* [X] **Print** receipts
- [ ] ~~Fax them~~
- [a link](https://example.com)

```
- [ ] An example
```

<!-- - [ ] Hidden -->

### 1. [ ] Refunds

1. [] Refund in the currency that was paid, even where the shop has since moved to
   Another one
";

fn import(records: &Records, contents: impl AsRef<[u8]>) -> Value {
    records.0.write("tasks", contents);
    records.ok("task import tasks")
}

/// A line for each task: its status, its title, and the numbers of those that it waits for.
fn summary(records: &Records) -> Vec<String> {
    let sql = "SELECT status || ' ' || title || ifnull(' < ' || (
                 SELECT group_concat(CAST(substr(depends_on_task_id, 3) AS INTEGER))
                 FROM task_dependencies WHERE task_id = id), '')
               FROM tasks ORDER BY id";
    let database = records.0.database();
    let mut query = database.prepare(sql).unwrap();
    query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn lines(issues: &[Value]) -> String {
    issues.iter().map(|issue| format!("{issue}\n")).collect()
}

#[test]
fn a_checklist_is_the_same_however_it_was_saved() {
    let records = Records::new();
    import(&records, CHECKLIST);
    assert_eq!(
        summary(&records),
        [
            "todo Round half cents up < 2",
            "done Find the rule",
            "done Print receipts",
            "cancelled Fax them",
            "todo Refunds < 6",
            "todo Refund in the currency that was paid, even where the shop has since moved to Another one",
        ]
    );
    let description = records.ok("task read T-1")["task"]["description"].take();
    assert_eq!(description, "See the tax rules.\n- a plain remark\n\nUnder: Billing");

    let events = records.0.count("events");
    let windows = CHECKLIST.replace('\n', "\r\n");
    let coloured = CHECKLIST.replace("- [ ]", "\x1b[32m- [ ]\x1b[0m");
    for saved in [
        utf16(&windows),
        coloured.into(),
        format!("\u{FEFF}{windows}").into(),
        CHECKLIST.replace('\n', "\r").into(),
    ] {
        assert_eq!(import(&records, saved)["unchanged"], 6);
    }
    assert_eq!(records.0.count("events"), events);
}

#[test]
fn an_item_is_followed_when_it_is_ticked_moved_renumbered_or_mended() {
    let records = Records::new();
    let before = "# Now\n- [ ] 1. Send mail\n- [ ] 2. Recieve mail\n- [ ] Fix login page\n- [ ] Pay\n- [ ] Add search";
    import(&records, before);
    let after = "# Now\n- [ ] 1. Receive mail\n- [ ] 2. Send mail\n- [ ] Fix logout page\n\
                 - [ ] Add search, by name\n# Done\n- [x] Pay";
    let report = import(&records, after);
    assert_eq!(
        summary(&records),
        [
            "todo 2. Send mail",
            "todo 1. Receive mail",
            "todo Fix login page",
            "done Pay",
            "todo Add search, by name",
            "todo Fix logout page",
        ]
    );
    assert_eq!(report["no_longer_listed"], json!(["T-0003"]));
}

#[test]
fn a_copy_of_a_checklist_has_its_tasks_and_another_list_has_its_own() {
    let records = Records::new();
    records.0.write("first.md", "- [ ] Parse\n  - [ ] Lex\n- [x] Run the tests\n");
    records.0.write("copy.md", "- [x] Parse\n  - [x] Lex\n- [x] Run the tests\n- [ ] Ship\n");
    records.0.write("other.md", "- [ ] Print\n- [ ] Run the tests\n");
    records.ok("task import first.md\ntask import copy.md\ntask import other.md");
    assert_eq!(
        summary(&records),
        [
            "done Parse < 2",
            "done Lex",
            "done Run the tests",
            "todo Ship",
            "todo Print",
            "todo Run the tests"
        ]
    );
}

#[test]
fn items_with_one_title_stay_apart() {
    let records = Records::new();
    let text = "# A\n- [ ] Test\n- [x] Test\n# B\n- [ ] Test\n";
    import(&records, text);
    assert_eq!(import(&records, text)["unchanged"], 3);
    assert_eq!(summary(&records), ["todo Test", "done Test", "todo Test"]);
}

#[test]
fn what_was_done_here_stays_until_the_source_changes_that_field() {
    let records = Records::new();
    let issue = |title: &str, body: &str, day: u8| {
        let updated = format!("2026-01-0{day}T00:00:00Z");
        json!([{"number": 1, "title": title, "body": body, "state": "OPEN", "updatedAt": updated}])
    };
    import(&records, issue("Theirs", "One", 1).to_string());
    records.ok("task edit T-1 --title Mine\ntask status T-1 done --reason Fixed");
    assert_eq!(
        import(&records, issue("Theirs", "Two", 3).to_string())["updated"],
        json!(["T-0001"])
    );
    import(&records, issue("Older", "One", 2).to_string());
    import(&records, "[]");
    assert_eq!(summary(&records), ["done Mine"]);
    assert_eq!(records.ok("task read T-1")["task"]["description"], "Two");
}

#[test]
fn both_shapes_of_github_name_the_same_issues() {
    let records = Records::new();
    let from_gh = json!([
        {"number": 1, "title": "Parser", "state": "OPEN", "assignees": [{"login": "ada"}],
         "comments": [{"author": {"login": "bob"}, "body": "Soon?", "createdAt": "2026-01-01T00:00:00Z"}]},
        {"number": 2, "title": "Printer", "state": "OPEN", "blockedBy": {"nodes": [{"number": 1}]}},
        {"number": "3", "title": "Fax", "state": "CLOSED", "stateReason": "NOT_PLANNED"},
    ]);
    import(&records, from_gh.to_string());
    assert_eq!(summary(&records), ["todo Parser", "todo Printer < 1", "cancelled Fax"]);
    let parser = records.ok("task read T-1")["task"].take();
    assert_eq!((&parser["owner"], &parser["notes"][0]["by"]), (&json!("ada"), &json!("bob")));

    let rest = |repository: &str, number: u32, title: &str, body: Value| {
        let url = format!("https://api.github.com/repos/{repository}/issues/{number}");
        json!({"url": url, "number": number, "title": title, "body": body, "state": "open", "comments": 1})
    };
    let mut pull = rest("o/r", 9, "Pull", Value::Null);
    pull["pull_request"] = json!({});
    let first_page = json!([rest("o/r", 1, "Parser", Value::Null), pull]);
    let second_page = json!([
        rest(
            "o/r",
            2,
            "Printer",
            json!("## Blocked by\r\n\r\n- #3\r\n- None of o/other#1\r\n\r\nSee o/other#1")
        ),
        rest("o/other", 1, "Docs", json!("**Depends on:** o/r#1 (parser) and o/r#2. Not o/r#3")),
    ]);
    import(&records, format!("{first_page}{second_page}"));
    assert_eq!(
        summary(&records),
        ["todo Parser", "todo Printer < 1,3", "cancelled Fax", "todo Docs < 1,2"]
    );
}

#[test]
fn beads_keeps_its_order_of_work() {
    let records = Records::new();
    let on = |id: &str, kind: &str| json!({"depends_on_id": id, "type": kind});
    let mut issues = [
        json!({"id": "bd-1", "title": "Epic", "status": "open", "priority": 0}),
        json!({"id": "bd-2", "title": "Child", "status": "open", "priority": 1,
               "dependencies": [on("bd-1", "parent-child"), on("bd-3", "blocks"), on("bd-4", "related")]}),
        json!({"id": "bd-3", "title": "Begun", "status": "in_progress", "assignee": "ada"}),
        json!({"id": "bd-4", "title": "Later", "status": "deferred"}),
        json!({"id": "bd-5", "title": "Gone", "status": "tombstone"}),
        json!({"id": "bd-6", "title": "Hello", "status": "open", "issue_type": "message"}),
    ];
    import(&records, lines(&issues));
    assert_eq!(
        summary(&records),
        ["todo Epic < 2", "todo Child < 3", "in_progress Begun", "blocked Later"]
    );
    assert_eq!(records.ok("task read T-3")["task"]["held_by"], "ada in beads");
    assert_eq!(records.ok("task search bd-2")["tasks"][0]["priority"], 90);
    // What somebody has in progress there is not this worktree's work.
    records.ok("start Mine");

    issues[1]["dependencies"] = json!([on("bd-1", "parent-child")]);
    issues[3]["status"] = json!("tombstone");
    import(&records, lines(&issues));
    assert_eq!(summary(&records)[1..4], ["todo Child", "in_progress Begun", "cancelled Later"]);
}

#[test]
fn a_cycle_loses_a_link_of_the_import_and_none_of_ours() {
    let records = Records::new();
    let issue = |number: u32, body: &str| json!({"number": number, "title": "T", "body": body});
    import(&records, lines(&[issue(1, ""), issue(2, ""), issue(3, "")]));
    records.ok("task depend T-2 --on T-3\ntask depend T-3 --on T-1");
    let report = import(&records, lines(&[issue(1, "Depends on #2, #1")]));
    assert_eq!(summary(&records), ["todo T", "todo T < 3", "todo T < 1"]);
    assert_eq!(report["left_out"][1]["what"], "dependencies that would make a cycle");
}

#[test]
fn a_broken_file_names_its_line_and_imports_nothing() {
    let records = Records::new();
    let good = r#"{"id": "bd-1", "title": "One", "status": "open"}"#;
    let deep: String = (0..40).map(|depth| format!("{}- [ ] x\n", "  ".repeat(depth))).collect();
    for (text, cause) in [
        (format!("{good}\n<<<<<<< HEAD\n{good}"), "line 2"),
        (format!("{good}\n\n{{\"id\": \"bd-2\", \"status\": \"open\"}}"), "line 3"),
        (r#"[{"title": "No number"}]"#.into(), "`number`"),
        ("Only prose".into(), "no checklist"),
        (deep, "32 deep"),
    ] {
        records.0.write("tasks", text);
        let message = records.refused("task import tasks");
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_dry_run_leaves_no_state_and_a_real_one_needs_none() {
    let repo = Repo::calc();
    let run = |args: &[&str]| repo.run_with_stdin(args, b"- [ ] One\n").success();
    assert!(run(&["task", "import", "-", "--dry-run"]).starts_with("Would import"));
    assert!(!repo.path(".project-loop").exists());
    run(&["task", "import", "-"]);
    assert_eq!(repo.count("tasks"), 1);
}
