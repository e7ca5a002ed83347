//! `pcl run`, with shell lines for agents.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Ran, Repo, each};

mod agents;
mod attempts;
mod branches;
#[cfg(unix)]
mod recovery;

/// Passes unless a source file says `wrong`.
const CHECK: &str = "if grep -r wrong src; then echo 'a value is off'; exit 1; fi";
/// Does a task well.
const WRITES: &str = "echo \"value = '$PCL_TASK'\" > src/$PCL_TASK.py";

/// A project with a committed check and `count` queued tasks.
fn backlog(count: usize) -> Repo {
    let repo = Repo::calc();
    configure(&repo, "");
    repo.json(&["init"]);
    repo.commit("Set up pcl");
    for number in 1..=count {
        repo.json(&["task", "create", "--title", &format!("Add rounding rule {number}")]);
    }
    repo
}

fn configure(repo: &Repo, more: &str) {
    repo.write("pcl.yaml", format!("commands:\n  test: {}\n{more}", Value::from(CHECK)));
}

fn depend(repo: &Repo, task: u32, on: u32) {
    repo.json(&["task", "depend", &format!("T-{task}"), "--on", &format!("T-{on}")]);
}

/// The agent can call `pcl`, and finds other programs in the scratch home's `bin`.
fn command(repo: &Repo, args: &[&str]) -> Command {
    let mut command = repo.command(&[&["--json", "run"], args].concat());
    let binaries = Path::new(env!("CARGO_BIN_EXE_pcl")).parent().unwrap();
    let mut folders = vec![repo.home().join("bin"), binaries.to_owned()];
    folders.extend(env::split_paths(&env::var_os("PATH").unwrap()));
    command.env("PATH", env::join_paths(folders).unwrap());
    command
}

/// The report of a run that must exit with `status`.
#[track_caller]
fn run(repo: &Repo, args: &[&str], status: i32) -> Value {
    let ran = Ran::from(command(repo, args).output().unwrap());
    assert_eq!(ran.status, Some(status), "{}{}", ran.stdout, ran.stderr);
    ran.json()
}

fn worktree(repo: &Repo, task: &str) -> PathBuf {
    repo.root.with_extension("worktrees").join(task)
}

/// The files in which a branch differs from `main`.
fn changed_on(repo: &Repo, branch: &str) -> Vec<String> {
    repo.git(&["diff", "--name-only", "main", branch]).lines().map(String::from).collect()
}

fn status_of(repo: &Repo, task: &str) -> Value {
    repo.json(&["task", "read", task])["task"]["status"].take()
}
