//! The index, search, impact and hand-off, through the real binary and component.

use serde_json::Value;

use crate::support::{Repo, each};

mod binding;
mod diffs;
mod eval;
mod git;
mod handoff;
mod index;
mod left_out;
mod ranking;
mod reports;
mod search;
mod show;

const EDITED_CALC: &str = "def round_cents(amount):\n    return round(amount + 0.0001, 2)\n";

/// The `path` of each row.
fn paths(rows: &Value) -> Vec<&str> {
    each(rows, "path")
}

/// The result of `impact --diff` with more flags.
#[track_caller]
fn impact(repo: &Repo, flags: &[&str]) -> Value {
    repo.json(&[&["impact", "--diff"], flags].concat())["impact"].take()
}

/// A project in which `src/calc.py` has an uncommitted edit.
fn edited() -> Repo {
    let repo = Repo::project();
    repo.write("src/calc.py", EDITED_CALC);
    repo
}

/// The files that a search finds, best first.
#[track_caller]
fn found(repo: &Repo, query: &str) -> Vec<String> {
    let results = &repo.json(&["code", "search", query])["search"]["results"];
    paths(results).into_iter().map(String::from).collect()
}

/// A project with another repository checked out at `lib`.
fn with_submodule() -> Repo {
    let (repo, library) = (Repo::project(), Repo::calc());
    let url = library.root.to_str().unwrap();
    repo.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", url, "lib"]);
    repo.commit("Add the library");
    repo
}
