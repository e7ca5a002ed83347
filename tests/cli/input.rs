//! Input is kept or refused. It is never dropped with exit status 0.

use crate::support::Repo;

#[track_caller]
fn assert_refused(repo: &Repo, line: &str) {
    let events = repo.count("events");
    let ran = repo.run_line(line);
    assert_eq!((ran.status, repo.count("events")), (Some(2), events), "{line}: {ran:?}");
}

#[test]
fn a_suggested_command_is_refused_until_its_placeholders_are_filled() {
    let repo = Repo::project();
    repo.json(&["decision", "open", "--question", "Half up?", "--recommendation", "Yes"]);
    let step = repo.json(&["next"]);
    let suggested = step["command"].as_str().unwrap().strip_prefix("pcl ").unwrap();
    assert_refused(&repo, suggested);
    assert_refused(&repo, &suggested.replace("<why>", "The law says so"));
    for line in [
        "start '<what to do>' --new",
        "handoff --new '<what to do>'",
        "task status T-1 done --reason ' <how you know>'",
        "evidence add --file src/calc.py --summary ...",
    ] {
        assert_refused(&repo, line);
    }
}

#[test]
fn ordinary_text_with_angle_brackets_is_kept() {
    let repo = Repo::project();
    for title in ["<select>", "Escape <the choice> in pages", "Return Vec<T> if a < b"] {
        assert_eq!(repo.json(&["task", "create", "--title", title])["title"], title);
    }
    repo.json(&["code", "search", "<why>"]);
}

#[test]
fn a_flag_is_not_taken_for_the_text_that_is_missing_before_it() {
    let repo = Repo::project();
    assert_refused(&repo, "task create --title Tax --description --json");
    assert_refused(&repo, "task create --title Tax --description --priority=1");
    for args in
        [&["--title=--owner"][..], &["--title", "--owner is ignored"], &["--title", "--all"]]
    {
        repo.json(&[&["task", "create"], args].concat());
    }
}

#[test]
fn a_flag_that_would_have_no_effect_is_refused() {
    let repo = Repo::project();
    repo.write("change.patch", "");
    for line in [
        "--root scr task create --title Tax",
        "--root src/calc.py resume",
        "task claim --owner ada --goal ''",
        "migrate apply --status",
        "impact --from-task T-1 --base main",
        "impact --from-task T-1 --staged",
        "impact --diff change.patch --include-untracked",
        "impact --diff --staged --unstaged",
        "impact --from-task T-1 --for-task T-2",
        "context pack --task T-1 --require-bound-receipt",
        "handoff T-1 --role verifier",
        "handoff --new Tax --role verifier",
        "receipt show E-1 --latest",
        "sessions bundle --task T-1",
        "start Tax --new --goal G-1",
    ] {
        assert_refused(&repo, line);
    }
}

#[test]
fn the_text_given_with_an_existing_task_joins_its_description() {
    let repo = Repo::project();
    let description = || repo.json(&["task", "read", "T-1"])["task"]["description"].take();
    repo.json(&["start", "--task", "T-1"]);
    repo.json(&["start", "--task", "T-1", "Round half cents up"]);
    assert_eq!(description(), "");
    for text in ["Use decimals", "Refunds too", "Use decimals"] {
        repo.json(&["start", "--task", "T-1", text]);
    }
    assert_eq!(description(), "Use decimals\n\nRefunds too");
    assert!(repo.text(&["handoff", "T-1"]).contains("Refunds too"));
}

#[test]
fn other_work_is_refused_while_a_task_is_in_progress_but_a_retry_is_not() {
    let repo = Repo::project();
    repo.json(&["start", "Add tax\nAt the rate of the buyer"]);
    assert_eq!(repo.json(&["start", "Add tax\nAt the rate of the buyer"])["mutated"], false);
    for line in
        ["start Other", "start Other --dry-run", "start 'Add tax\nFor the seller'", "start rate"]
    {
        assert_refused(&repo, line);
    }
}

#[test]
fn what_is_said_with_a_request_that_changes_nothing_is_kept_once() {
    let repo = Repo::project();
    for line in [
        "goal create --title Shipped",
        "goal create --title Dropped",
        "feature add --name Sums --surface /sums",
        "test plan --feature F-1 --type unit --scenario Round --expected 1.01",
        "evidence add --file src/calc.py --summary Old",
        "evidence add --file src/calc.py --summary New",
    ] {
        repo.run_line(line).success();
    }
    for (number, template) in [
        "task status T-1 blocked --reason TEXT",
        "goal close G-1 --summary Done --evidence TEXT",
        "goal cancel G-2 --summary TEXT",
        "feature status F-1 --status waived --summary Gone --evidence TEXT",
        "test fail TC-1 --summary Red --evidence TEXT",
        "test block TC-1 --summary TEXT",
        "evidence link E-1 --target T-1 --summary TEXT",
        "evidence supersede E-1 --with E-2 --summary TEXT",
    ]
    .iter()
    .enumerate()
    {
        let text = format!("Second{number}");
        for said in ["First", &text, &text] {
            repo.run_line(&template.replace("TEXT", said)).success();
        }
        assert_eq!(
            repo.count(&format!("events WHERE instr(payload_json, '{text}')")),
            1,
            "{template}"
        );
    }
    assert!(repo.text(&["context", "pack", "--task", "T-1"]).contains("Second0"));
    assert_eq!(repo.json(&["validate", "--strict"])["ok"], true);
}
