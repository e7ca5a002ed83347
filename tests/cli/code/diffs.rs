//! Every way of naming a diff, and every kind of patch and file name that people bring.

use serde_json::Value;

use super::{EDITED_CALC, edited, impact, paths};
use crate::support::{Repo, utf16};

const TEST: &str = "tests/test_calc.py";

fn changed(repo: &Repo, flags: &[&str]) -> String {
    paths(&impact(repo, flags)["changed_files"]).join(" ")
}

fn from_stdin(repo: &Repo, patch: &[u8]) -> Value {
    repo.run_with_stdin(&["impact", "--diff", "-", "--json"], patch).json()["impact"].take()
}

#[test]
fn each_mode_takes_its_own_changes() {
    let repo = Repo::project();
    repo.git(&["checkout", "-q", "-b", "topic"]);
    repo.write("committed.py", "a = 1\n");
    repo.commit("More");
    repo.write("staged.py", "b = 1\n");
    repo.git(&["add", "staged.py"]);
    repo.write("src/calc.py", EDITED_CALC);
    repo.write("untracked.py", "c = 1\n");
    for (flags, source, files) in [
        (&[][..], "worktree-vs-HEAD", "src/calc.py staged.py"),
        (&["--staged"], "staged-vs-HEAD", "staged.py"),
        (&["--unstaged"], "worktree-vs-index", "src/calc.py"),
        (
            &["--unstaged", "--include-untracked"],
            "worktree-vs-index+untracked",
            "src/calc.py untracked.py",
        ),
        (&["--all-changes"], "all-changes-vs-HEAD+untracked", "src/calc.py staged.py untracked.py"),
        (&["--base", "auto"], "worktree-vs-main", "committed.py src/calc.py staged.py"),
        (&["--staged", "--base", "main"], "staged-vs-main", "committed.py staged.py"),
    ] {
        let result = impact(&repo, flags);
        assert_eq!(
            (&result["diff_source"], &*paths(&result["changed_files"]).join(" ")),
            (&source.into(), files)
        );
    }
}

#[test]
fn contradictory_modes_are_refused() {
    let repo = edited();
    for flags in
        [&["--staged", "--unstaged"][..], &["--unstaged", "--base", "main"], &["-", "--staged"]]
    {
        repo.error(&[&["impact", "--diff"], flags].concat(), 2, "invalid_input");
    }
}

#[test]
fn a_base_is_a_revision_and_never_an_option() {
    let repo = edited();
    for base in ["--output=stolen", "no-such-branch"] {
        let error = repo.error(&["impact", "--diff", "--base", base], 2, "invalid_input");
        assert_eq!(error["details"]["base_ref"], base);
    }
    assert!(!repo.path("stolen").exists());
}

#[test]
fn a_repository_with_no_commits_works() {
    let repo = Repo::empty();
    repo.write("staged.py", "def total(): pass\n");
    repo.git(&["add", "."]);
    repo.write("loose.py", "total()\n");
    assert_eq!(changed(&repo, &[]), "staged.py");
    assert_eq!(changed(&repo, &["--staged"]), "staged.py");
    assert_eq!(changed(&repo, &["--all-changes"]), "loose.py staged.py");
}

#[test]
fn a_project_below_the_git_root_sees_its_own_files_by_its_own_paths() {
    let mut repo = Repo::calc();
    repo.write("outside.py", "x = 1\n");
    std::fs::create_dir(repo.path("app")).unwrap();
    repo.git(&["mv", "src", "tests", "app"]);
    repo.commit("Move");
    repo.write("outside.py", "x = 2\n");
    repo.root.push("app");
    repo.json(&["init"]);
    repo.write("src/calc.py", EDITED_CALC);
    let patch = repo.git(&["diff", "--", "src"]);
    for result in [impact(&repo, &[]), from_stdin(&repo, patch.as_bytes())] {
        assert_eq!(paths(&result["changed_files"]), ["src/calc.py"]);
        assert_eq!(paths(&result["likely_impacted"]), [TEST]);
    }
}

#[cfg(unix)]
#[test]
fn odd_file_names_come_back_as_they_are() {
    use std::os::unix::ffi::OsStrExt;
    let repo = Repo::project();
    let names: [&[u8]; 7] = [
        b"a/m.py",
        b"b/n.py",
        // macOS refuses a name that is not UTF-8.
        if cfg!(target_os = "macos") { b"cafe.py" } else { b"caf\xe9.py" },
        b"my file.py",
        b"new\nline.py",
        b"q\"uote.py",
        "日本語.py".as_bytes(),
    ];
    let write_all = |text| {
        for name in names {
            repo.write(std::ffi::OsStr::from_bytes(name), text);
        }
    };
    write_all("x = 1\n");
    repo.commit("Odd names");
    write_all("x = 2\n");
    let patch = repo.git(&["-c", "diff.noprefix=true", "diff"]);
    for result in [impact(&repo, &[]), from_stdin(&repo, patch.as_bytes())] {
        assert_eq!(paths(&result["changed_files"]), names.map(String::from_utf8_lossy));
        assert!(
            result["changed_files"].as_array().unwrap().iter().all(|file| file["indexed"] == true)
        );
    }
}

#[test]
fn a_moved_or_deleted_file_still_leads_to_its_test() {
    for step in [&["mv", "src/calc.py", "src/arith.py"][..], &["rm", "-q", "src/calc.py"]] {
        let repo = Repo::project();
        repo.git(step);
        repo.json(&["index", "build"]);
        let result = impact(&repo, &[]);
        assert_eq!(paths(&result["likely_impacted"]), [TEST]);
        assert_eq!(result["changed_files"][0]["old_path"] == "src/calc.py", step[0] == "mv");
    }
}

#[test]
fn a_patch_reads_the_same_however_it_was_made_or_saved() {
    let repo = edited();
    let plain = repo.git(&["diff"]);
    let body = &plain[plain.find("@@").unwrap()..];
    let patches: [Vec<u8>; 12] = [
plain.replace('\n', "\r").into(),
plain.replace('\n', "  \n").into(),
        repo.git(&["diff", "--color=always"]).into(),
        repo.git(&["-c", "diff.mnemonicPrefix=true", "diff"]).into(),
        repo.git(&["diff", "--name-status"]).into(),
        repo.git(&["diff", "--stat", "-p"]).into(),
        utf16(&plain.replace('\n', "\r\n")),
        format!("\u{FEFF}\n\n{plain}\n\n").into(),
        [b"Subject: caf\xe9\n A tool for sums\n---\n", plain.as_bytes()].concat(),
        format!("--- src/calc.py.orig\t2026-01-01 10:00:00 +0000\n+++ src/calc.py\t2026-01-02 10:00:00\n{body}").into(),
        format!("--- ./src/calc.py\n+++ /tmp/draft.py\n{body}").into(),
        format!("{plain}{plain}").into(),
    ];
    for patch in patches {
        repo.write("../change.patch", &patch);
        for result in [from_stdin(&repo, &patch), impact(&repo, &["../change.patch"])] {
            assert_eq!(
                paths(&result["changed_files"]),
                ["src/calc.py"],
                "{}",
                String::from_utf8_lossy(&patch)
            );
            assert_eq!(paths(&result["likely_impacted"]), [TEST]);
            assert_eq!(result["diff_source"], "provided-diff");
        }
    }
}

#[test]
fn text_that_is_not_a_diff_is_an_error_and_no_text_is_no_change() {
    let repo = edited();
    repo.write("../notes.txt", "A tool for sums\nsrc/calc.py\n");
    repo.error(&["impact", "--diff", "../notes.txt"], 2, "invalid_input");
    repo.error(&["impact", "--diff", "missing.patch"], 2, "invalid_input");
    assert!(from_stdin(&repo, b"\n")["empty_diff_guidance"].is_object());
    assert_eq!(repo.count("evidence"), 0);
}

#[test]
fn a_changed_secret_is_named_but_its_contents_lead_nowhere() {
    let repo = Repo::project();
    repo.write("svc/.env", "A=1\n");
    repo.commit("Settings");
    repo.write("svc/.env", "round_cents=hunter2\n");
    let result = impact(&repo, &[]);
    assert_eq!(paths(&result["excluded_changed_files"]), ["svc/.env"]);
    assert!(paths(&result["likely_impacted"]).is_empty());
}
