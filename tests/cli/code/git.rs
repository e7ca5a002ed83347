//! Git as git means it: merge bases, hooks, submodules, partial clones and users' settings.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{EDITED_CALC, edited, impact, paths, with_submodule};
use crate::support::{Ran, Repo, utf16};

/// Each changed file, after its status.
fn changes(result: &Value) -> Vec<String> {
    let files = result["changed_files"].as_array().unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    files.iter().map(|file| format!("{} {}", text(&file["status"]), text(&file["path"]))).collect()
}

/// The changed ranges that the receipt gives for its first file.
fn first_ranges(repo: &Repo, result: &Value) -> Value {
    let receipt = repo.read(result["receipt_path"].as_str().unwrap());
    let mut receipt: Value = serde_json::from_str(&receipt).unwrap();
    receipt["included_candidate_context"][0]["ranges"].take()
}

/// On a branch with one commit, while `main` has gained `other.py`.
fn diverged() -> Repo {
    let repo = Repo::project();
    repo.git(&["branch", "topic"]);
    repo.write("other.py", "x = 1\n");
    repo.commit("Other work");
    repo.git(&["checkout", "-q", "topic"]);
    repo.write("src/calc.py", EDITED_CALC);
    repo.commit("Round up");
    repo
}

/// Clones `repo` beside itself, and goes on in the clone.
fn move_to_clone(repo: &mut Repo, flags: &[&str]) {
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", repo.root.display());
    repo.git(&[&["clone", "-q"], flags, &[&url, "../clone"]].concat());
    repo.root.set_file_name("clone");
}

/// Gives a file another modified time, and the same contents.
fn touch(repo: &Repo, path: &str) {
    let file = fs::File::options().write(true).open(repo.path(path)).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
}

#[test]
fn a_base_is_the_commit_where_the_branch_left_it() {
    let repo = diverged();
    for flags in [&["--base", "auto"][..], &["--base", "main"], &["--staged", "--base", "main"]] {
        assert_eq!(changes(&impact(&repo, flags)), ["M src/calc.py"]);
    }
    let pack = repo.text(&["handoff", "T-0001", "--base", "main"]);
    assert!(pack.contains("`src/calc.py`, changed at 2") && !pack.contains("other.py"), "{pack}");
}

#[test]
fn what_a_merge_brings_in_from_the_base_is_not_the_change() {
    let repo = diverged();
    repo.git(&["merge", "-q", "--no-commit", "--no-ff", "main"]);
    assert_eq!(changes(&impact(&repo, &["--base", "main"])), ["M src/calc.py"]);
    repo.commit("Merge");
    assert_eq!(changes(&impact(&repo, &["--base", "main"])), ["M src/calc.py"]);
}

#[test]
fn a_shallow_clone_that_cannot_show_the_merge_base_says_how_to_get_it() {
    let mut repo = diverged();
    move_to_clone(&mut repo, &["--depth=1", "--no-single-branch"]);
    let error = repo.error(&["impact", "--diff", "--base", "origin/main"], 2, "invalid_input");
    assert!(error["hint"].as_str().unwrap().contains("--unshallow"), "{error}");
}

#[test]
fn a_pull_request_as_ci_checks_it_out_needs_no_more_history() {
    let mut repo = diverged();
    repo.git(&["merge", "-q", "--no-edit", "main"]);
    move_to_clone(&mut repo, &["--depth=1", "--no-single-branch"]);
    repo.git(&["remote", "set-head", "origin", "--delete"]);
    let result = impact(&repo, &["--base", "auto"]);
    assert_eq!(changes(&result), ["M src/calc.py"]);
    assert_eq!(result["base_ref"], "origin/main");
}

#[test]
fn a_blobless_clone_gives_the_names_and_fetches_nothing() {
    let mut repo = Repo::calc();
    repo.write("src/calc.py", EDITED_CALC);
    repo.commit("Round up");
    repo.write("src/tax.py", "RATE = 1\n");
    repo.write("notes.md", "Notes\n");
    repo.commit("Tax");
    move_to_clone(&mut repo, &["--filter=blob:none"]);
    touch(&repo, "tests/test_calc.py");
    fs::remove_file(repo.path("notes.md")).unwrap();

    let objects = repo.git(&["count-objects", "-v"]);
    let result = impact(&repo, &["--base", "HEAD~2"]);
    assert_eq!(changes(&result), ["M src/calc.py", "A src/tax.py"]);
    assert_eq!(paths(&result["likely_impacted"]), ["tests/test_calc.py"]);
    let pack = repo.text(&["handoff", "--new", "Round", "--base", "HEAD~2"]);
    assert!(pack.contains("lacks the base's contents"), "{pack}");
    assert_eq!(repo.git(&["count-objects", "-v"]), objects);
}

#[test]
fn no_setting_hides_or_alters_a_change_here_or_in_a_submodule() {
    let repo = with_submodule();
    repo.write("lib/src/calc.py", EDITED_CALC);
    repo.write("lib/new.py", "x = 1\n");
    repo.write("src/calc.py", EDITED_CALC);
    let view = || {
        let mut result = impact(&repo, &["--all-changes"]);
        (changes(&result), result["likely_impacted"].take())
    };
    let plain = view();
    assert_eq!(plain.0, ["A lib/new.py", "M lib/src/calc.py", "M src/calc.py"]);

    repo.write("../attributes", "*.py diff=odd\n");
    let attributes = repo.home().join("attributes");
    for (key, value) in [
        ("color.ui", "always"),
        ("core.abbrev", "4"),
        ("core.attributesFile", attributes.to_str().unwrap()),
        ("core.quotePath", "false"),
        ("diff.context", "0"),
        ("diff.external", "false"),
        ("diff.ignoreSubmodules", "dirty"),
        ("diff.mnemonicPrefix", "true"),
        ("diff.noprefix", "true"),
        ("diff.odd.textconv", "false"),
        ("diff.orderFile", "missing"),
        ("diff.relative", "true"),
        ("diff.submodule", "log"),
        ("diff.suppressBlankEmpty", "true"),
        ("i18n.logOutputEncoding", "UTF-16"),
        ("log.showSignature", "true"),
        ("status.showUntrackedFiles", "no"),
        ("submodule.lib.ignore", "all"),
    ] {
        repo.git(&["config", "--global", key, value]);
    }
    fs::remove_dir_all(repo.path(".project-loop/cache")).unwrap();
    assert_eq!(view(), plain);
}

#[test]
fn history_is_read_under_any_settings() {
    let repo = Repo::calc();
    repo.write("src/calc.py", "x = 1\n");
    repo.write("db/units.sql", "y\n");
    repo.commit("Both");
    repo.write("src/calc.py", "x = 2\n");
    repo.git(&["config", "i18n.logOutputEncoding", "UTF-16"]);
    repo.git(&["config", "diff.orderFile", "missing"]);
    assert!(repo.text(&["impact", "--diff"]).contains("changed together in 1 of 1"));
}

#[test]
fn a_submodule_is_compared_from_the_commit_that_its_parent_records() {
    let repo = with_submodule();
    repo.write("lib/src/calc.py", EDITED_CALC);
    repo.git(&["-C", "lib", "commit", "-qam", "Round up"]);
    assert_eq!(changes(&impact(&repo, &["--unstaged"])), ["M lib/src/calc.py"]);
    repo.git(&["add", "lib"]);
    repo.write("lib/tests/test_calc.py", "");
    assert_eq!(changes(&impact(&repo, &["--staged"])), ["M lib/src/calc.py"]);
    assert_eq!(changes(&impact(&repo, &[])), ["M lib/src/calc.py", "M lib/tests/test_calc.py"]);

    repo.commit("Move the library on");
    repo.git(&["submodule", "deinit", "-q", "-f", "lib"]);
    assert_eq!(changes(&impact(&repo, &["--base", "HEAD~1"])), ["M lib"]);
}

#[test]
fn line_ends_that_git_converts_are_not_a_change() {
    let repo = Repo::project();
    repo.git(&["config", "core.autocrlf", "true"]);
    repo.write("src/calc.py", EDITED_CALC.replace('\n', "\r\n"));
    repo.write("tests/test_calc.py", repo.read("tests/test_calc.py").replace('\n', "\r\n"));
    let result = impact(&repo, &[]);
    assert_eq!(changes(&result), ["M src/calc.py"]);
    assert_eq!(first_ranges(&repo, &result), json!([{"start": 2, "end": 2}]));
}

#[test]
fn code_that_git_calls_binary_still_has_changed_lines() {
    let repo = Repo::project();
    repo.write(".gitattributes", "hidden.py -diff\n");
    let as_saved =
        |path: &str, text: &str| if path == "wide.py" { utf16(text) } else { text.into() };
    for path in ["hidden.py", "wide.py"] {
        repo.write(path, as_saved(path, "a = 1\r\nb = 2\r\nc = 3\r\n"));
        repo.commit("More");
        repo.write(path, as_saved(path, "a = 1\r\nb = round_cents(2)\r\nc = 3\r\n"));
        let result = impact(&repo, &[]);
        assert_eq!(changes(&result), [format!("M {path}")]);
        assert_eq!(first_ranges(&repo, &result), json!([{"start": 2, "end": 2}]));
    }
}

#[test]
fn a_file_outside_a_sparse_checkout_is_not_deleted_and_is_listed_when_named() {
    let repo = edited();
    repo.git(&["sparse-checkout", "set", "--cone", "--sparse-index", "src"]);
    assert_eq!(changes(&impact(&repo, &[])), ["M src/calc.py"]);
    let pack = repo.text(&["handoff", "--new", "Mend tests/test_calc.py"]);
    assert!(pack.contains("`tests/test_calc.py`: named in the task; not read: not checked out"));
}

#[test]
fn a_file_in_conflict_is_a_change_in_every_mode() {
    let repo = diverged();
    repo.git(&["checkout", "-q", "main"]);
    repo.write("src/calc.py", "def round_cents(amount):\n    return 0\n");
    repo.commit("Round down");
    assert!(!repo.program("git").args(["merge", "-q", "topic"]).output().unwrap().status.success());
    for flags in [&[][..], &["--staged"], &["--unstaged"]] {
        assert_eq!(paths(&impact(&repo, flags)["changed_files"]), ["src/calc.py"], "{flags:?}");
    }
}

#[test]
fn the_index_is_never_written_and_a_touched_file_is_not_a_change() {
    let repo = with_submodule();
    repo.write("logo.png", b"\0\x01");
    repo.commit("Logo");
    repo.write("lib/src/calc.py", EDITED_CALC);
    for path in ["logo.png", "src/calc.py", "lib/tests/test_calc.py"] {
        touch(&repo, path);
    }
    let indexes =
        || [".git/index", ".git/modules/lib/index"].map(|it| fs::read(repo.path(it)).unwrap());
    let before = indexes();
    for flags in [&[][..], &["--unstaged"], &["--all-changes"], &["--base", "HEAD"]] {
        assert_eq!(changes(&impact(&repo, flags)), ["M lib/src/calc.py"], "{flags:?}");
    }
    repo.text(&["handoff", "T-0001"]);
    repo.text(&["checkpoint", "status"]);
    assert!(indexes() == before);
}

#[cfg(unix)]
#[test]
fn a_commit_hook_sees_what_is_about_to_be_committed() {
    let mut repo = with_submodule();
    let pcl = env!("CARGO_BIN_EXE_pcl");
    let script = format!("cd src && '{pcl}' impact --diff --staged --json >~/seen");
    repo.write_script(".git/hooks/pre-commit", &script);
    repo.git(&["worktree", "add", "-q", "../linked"]);

    for folder in ["repo", "linked"] {
        repo.root.set_file_name(folder);
        let seen = |flags: &[&str]| {
            repo.git(&[&["commit", "-qm", "Work"], flags].concat());
            changes(&repo.read_json("../seen")["impact"])
        };
        repo.write("src/calc.py", EDITED_CALC);
        repo.write("tests/test_calc.py", "x = 1\n");
        assert_eq!(seen(&["src/calc.py"]), ["M src/calc.py"]);
        assert_eq!(seen(&["-a"]), ["M tests/test_calc.py"]);
        repo.write("staged.py", "x = 1\n");
        repo.git(&["add", "staged.py"]);
        assert_eq!(seen(&[]), ["A staged.py"]);
    }
}

#[test]
fn the_environment_of_another_repositorys_hook_is_ignored() {
    let (repo, other) = (edited(), Repo::empty());
    let mut command = repo.command(&["impact", "--diff", "--json"]);
    command.env("GIT_DIR", other.path(".git")).env("GIT_WORK_TREE", &other.root);
    command.env("GIT_INDEX_FILE", other.path(".git/index.lock"));
    let result = Ran::from(command.output().unwrap()).json();
    assert_eq!(changes(&result["impact"]), ["M src/calc.py"]);
}

#[test]
fn the_index_of_a_worktree_that_is_gone_is_dropped() {
    let repo = Repo::project();
    for name in ["../kept", "../gone"] {
        repo.git(&["worktree", "add", "-q", "--detach", name]);
        repo.text(&["--root", name, "handoff", "T-0001"]);
    }
    let count = || fs::read_dir(repo.path(".project-loop/cache")).unwrap().count();
    repo.text(&["handoff", "T-0001"]);
    let with_both = count();
    repo.git(&["worktree", "remove", "../gone"]);
    repo.text(&["handoff", "T-0001"]);
    assert_eq!(count(), with_both - 1);
    assert_eq!(repo.json(&["--root", "../kept", "index", "status"])["index"]["stale"], false);
}
