//! The whole output of the commands that people and agents run every day.
//! After a deliberate change, `INSTA_UPDATE=always cargo test --test cli daily` renews it.

use insta::assert_snapshot;

use crate::support::{FIXED, Repo, with_words};

const TASK: &str = "Round half cents up\nround_cents leaves invoices a cent short.";

/// The transcripts of several commands, run in order.
fn session(repo: &Repo, lines: &[&str]) -> String {
    let mut transcripts = Vec::new();
    for line in lines {
        transcripts.push(with_words(line, |words| repo.transcript(words)));
    }
    transcripts.join("\n")
}

/// A task in progress whose code has been edited.
fn under_way() -> Repo {
    let repo = Repo::calc();
    repo.json(&["start", TASK]);
    repo.write("src/calc.py", FIXED);
    repo
}

#[test]
fn init() {
    let repo = Repo::calc();
    repo.write("Makefile", "lint:\n\tcargo fmt\n");
    repo.write("Cargo.toml", "[package]\n");
    assert_snapshot!(session(&repo, &["init --dry-run", "init", "init"]));
}

#[test]
fn setup() {
    let lines = ["setup claude --dry-run", "setup claude", "setup codex", "setup claude --remove"];
    assert_snapshot!(session(&Repo::calc(), &lines));
}

#[test]
fn start() {
    let lines = [
        "start 'Round half cents up' --dry-run",
        "start 'Round half cents up'",
        "start 'Round half cents up'",
        "start 'Add tax'",
        "start 'Add tax' --new",
    ];
    assert_snapshot!(session(&Repo::calc(), &lines));
}

#[test]
fn handoff() {
    let repo = Repo::calc();
    assert_snapshot!(
        repo.transcript(&["handoff", "--new", TASK]) + &session(&repo, &["handoff T-9"])
    );
}

#[test]
fn impact() {
    let lines =
        ["impact --diff --for-task T-1", "impact --diff --staged", "impact --from-task T-1"];
    assert_snapshot!(session(&under_way(), &lines));
}

#[test]
fn code_search() {
    assert_snapshot!(session(&Repo::calc(), &["code search round_cents", "code search absent"]));
}

#[test]
fn context_pack() {
    let repo = under_way();
    repo.json(&["impact", "--diff", "--for-task", "T-1"]);
    let lines = [
        "context pack --task T-1",
        "context pack --task T-1 --include-source",
        "context pack --task T-1 --max-tokens 10",
    ];
    assert_snapshot!(session(&repo, &lines));
}

#[test]
fn tasks() {
    let lines = [
        "task create --title 'Add tax' --description 'At the rate of the buyer' --priority 10",
        "task list",
        "task claim --owner ada",
        "task read T-2",
        "task status T-1 blocked --reason 'Needs the rates'",
        "task status T-1 blocked --reason 'Still no rates'",
        "task claim --owner kim",
    ];
    assert_snapshot!(session(&Repo::project(), &lines));
}

#[test]
fn next() {
    let lines = [
        "next",
        "decision open --question 'Half up or half even?' --recommendation 'Half up'",
        "next --explain",
    ];
    assert_snapshot!(session(&Repo::project(), &lines));
}

#[test]
fn evidence_add() {
    let repo = Repo::project();
    repo.write("test.log", "2 passed\n");
    let lines = [
        "evidence add --file test.log --summary 'Tests pass' --task T-1 --copy",
        "evidence add --file absent.log --summary 'Tests pass'",
    ];
    assert_snapshot!(session(&repo, &lines));
}

#[test]
fn doctor() {
    let repo = Repo::project();
    let mut shown = session(&repo, &["doctor"]);
    for command in ["absent-runner -q", "git diff --check"] {
        repo.write("pcl.yaml", format!("commands:\n  test: {command}\n"));
        shown += &session(&repo, &["doctor"]);
    }
    assert_snapshot!(shown);
}

#[test]
fn validate() {
    let repo = Repo::project();
    let sound = session(&repo, &["validate", "validate --strict"]);
    repo.write("test.log", "2 passed\n");
    let added = repo.json(&["evidence", "add", "--file", "test.log", "--summary", "Tests pass"]);
    repo.write(added["evidence"]["manifest_path"].as_str().unwrap(), "{");
    assert_snapshot!(sound + &session(&repo, &["validate --strict"]));
}

#[test]
fn resume_before_any_work_says_so_and_writes_nothing() {
    let origin = Repo::project();
    origin.git(&["clone", "-q", ".", "../clone"]);
    let only_set_up = Repo::calc();
    only_set_up.json(&["setup", "claude"]);

    assert_snapshot!(only_set_up.transcript(&["resume"]));
    assert_eq!(origin.text(&["resume", "--root", "../clone"]), only_set_up.text(&["resume"]));
    assert!(!origin.path("../clone/.project-loop/project.db").exists());
    assert!(!only_set_up.path(".project-loop").exists());
    only_set_up.error(&["resume", "--target", "T-1"], 3, "not_initialized");
}
