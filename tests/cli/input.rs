//! Input is kept or refused. It is never dropped with exit status 0.

use crate::support::Repo;

#[track_caller]
fn assert_refused(repo: &Repo, line: &str) {
    let words = shlex::split(line).unwrap();
    let args: Vec<&str> = words.iter().map(String::as_str).collect();
    let events = repo.count("events");
    let ran = repo.run(&args);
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
        "migrate apply --status",
        "impact --from-task T-1 --base main",
        "impact --from-task T-1 --staged",
        "impact --diff change.patch --include-untracked",
        "impact --diff --staged --unstaged",
        "impact --from-task T-1 --for-task T-2",
        "context pack --task T-1 --require-bound-receipt",
        "receipt show E-1 --latest",
        "sessions bundle --task T-1",
        "start Tax --new --goal G-1",
    ] {
        assert_refused(&repo, line);
    }
}
