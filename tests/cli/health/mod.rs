use crate::support::{Repo, each};

mod audit;
#[cfg(unix)]
mod faults;
mod log;
mod survival;
mod validate;

const LOG: &str = ".project-loop/events.jsonl";

/// The codes of what `validate --strict` finds, which must make it fail.
#[track_caller]
fn strict_errors(repo: &Repo) -> Vec<String> {
    let ran = repo.run(&["--json", "validate", "--strict"]);
    assert_eq!(ran.status, Some(1), "{ran:?}");
    each(&ran.json()["findings"], "code").into_iter().map(String::from).collect()
}

fn create_task(repo: &Repo, title: &str) {
    repo.json(&["task", "create", "--title", title]);
}
