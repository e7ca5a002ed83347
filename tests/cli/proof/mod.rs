use serde_json::Value;

use crate::support::{FIXED, Repo};

mod checks;
mod coverage;
#[cfg(target_os = "linux")]
mod daemons;
mod finish;
mod kpi;
mod landing;
mod resume;
#[cfg(unix)]
mod runners;
mod snapshots;
#[cfg(unix)]
mod walkthrough;
mod work;

const FINISH: [&str; 2] = ["finish", "T-0001"];
const VERIFIED: &str = "COMPLETED_VERIFIED";
const WITH_RISK: &str = "COMPLETED_WITH_RISK";

/// [`Repo::project`] with `command` as its one check, and an edit to prove.
fn checked_by(command: &str) -> Repo {
    let repo = Repo::project();
    repo.set_check(command);
    repo.commit("Add a check");
    repo.write("src/calc.py", FIXED);
    repo
}

/// [`Repo::calc`] with a committed check that passes, and no task.
fn passing() -> Repo {
    let repo = Repo::calc();
    repo.set_check("exit 0");
    repo.commit("Add a check");
    repo
}

/// Runs the checks of T-0001, which must exit with `status`.
#[track_caller]
fn finish(repo: &Repo, more: &[&str], status: i32) -> Value {
    let ran = repo.run(&[&FINISH, more, &["--json"]].concat());
    assert_eq!(ran.status, Some(status), "{ran:?}");
    ran.json()["finish"].take()
}

fn is_done(repo: &Repo) -> bool {
    repo.count("tasks WHERE id = 'T-0001' AND status = 'done'") == 1
}

/// The first task that a plain `resume` shows.
fn resumed(repo: &Repo) -> Value {
    repo.json(&["resume"])["handoff_packet"]["tasks"][0].take()
}

fn state_of(repo: &Repo, task: &str) -> Value {
    repo.json(&["resume", "--target", task])["handoff_packet"]["tasks"][0]["proof"]["state"].take()
}

fn log_of(repo: &Repo, finished: &Value) -> String {
    repo.read(finished["checks"][0]["log_path"].as_str().unwrap())
}
