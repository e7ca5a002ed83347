//! `context pack`, `context check` and `receipt show`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{FIXED, Repo, markdown};

mod records;
mod selection;
mod source;
mod trust;

const FIRST_RECEIPT: &str = ".project-loop/evidence/context-receipts/e-0001-impact-v0.json";

/// A project with an uncommitted change to `src/calc.py`.
fn changed() -> Repo {
    let repo = Repo::project();
    repo.write("src/calc.py", FIXED);
    repo
}

/// [`changed`], with the receipt E-0001 bound to T-0001.
fn bound() -> Repo {
    let repo = changed();
    repo.json(&["impact", "--diff", "--for-task", "T-0001"]);
    repo
}

fn start_jobs(repo: &Repo) {
    repo.json(&["goal", "create", "--title", "Exact sums"]);
    repo.json(&["loop", "run", "feature_coverage", "--goal", "G-0001"]);
}

/// The pack for these flags, which are separated by spaces.
fn pack(repo: &Repo, flags: &str) -> Value {
    repo.json(&pack_args(flags))["context_pack"].take()
}

fn pack_args(flags: &str) -> Vec<&str> {
    ["context", "pack"].into_iter().chain(flags.split(' ')).collect()
}

/// Makes receipts look as if the Python tool had recorded them.
fn forget_digests(repo: &Repo) {
    let sql = "UPDATE events SET payload_json = json_remove(payload_json, '$.artifact_sha256')";
    repo.database().execute(sql, []).unwrap();
}

fn edit_receipt(repo: &Repo, from: &str, to: &str) {
    let text = repo.read(FIRST_RECEIPT);
    assert!(text.contains(from), "{text}");
    repo.write(FIRST_RECEIPT, text.replace(from, to));
}

#[test]
fn packs_checks_and_summaries_write_nothing_and_run_no_program() {
    let repo = bound();
    let files = || -> BTreeMap<_, _> {
        let entries = walkdir::WalkDir::new(&repo.root).into_iter().map(Result::unwrap);
        entries.map(|it| (it.path().to_owned(), std::fs::read(it.path()).ok())).collect()
    };
    let before = files();
    for args in [
        pack_args("--task T-0001 --include-source --require-bound-receipt"),
        vec!["context", "check", "--task", "T-0001", "--require-bound-receipt"],
        vec!["receipt", "show", "--latest"],
    ] {
        let without_git = repo.command(&args).env("PATH", "").output().unwrap();
        assert_eq!(String::from_utf8(without_git.stdout).unwrap(), repo.text(&args));
    }
    assert!(before == files());
}
