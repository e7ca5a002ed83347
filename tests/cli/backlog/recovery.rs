//! Interrupts and crashes, each at a known moment. `tools/agents/kill.py` picks them at random.

use std::fs;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use super::*;
use crate::support::wait_until;

/// Starts a child that ignores polite requests, and says where it is.
const HANGS: &str =
    "(trap '' INT TERM HUP; exec sleep 600) & echo $! > ~/pid.tmp; mv ~/pid.tmp ~/pid; wait";

/// Starts a run, and returns once something in it hangs.
fn start_hanging(repo: &Repo, agent: &str) -> Child {
    let mut command = command(repo, &["--all", "--command", agent]);
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| repo.path("../pid").exists());
    child
}

/// Sends the run a signal, and waits until it and the hanging process are gone.
fn end(repo: &Repo, child: Child, signal: Signal) -> Ran {
    kill_process(Pid::from_child(&child), signal).unwrap();
    let ran = child.wait_with_output().unwrap().into();
    let id: i32 = repo.read("../pid").trim().parse().unwrap();
    let is_zombie =
        || fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|it| it.contains(") Z "));
    wait_until(|| test_kill_process(Pid::from_raw(id).unwrap()).is_err() || is_zombie());
    ran
}

#[test]
fn an_interrupt_ends_the_agent_and_the_next_run_carries_on() {
    let repo = backlog(2);
    let child = start_hanging(&repo, &format!("echo 'half = 1' > src/half.py; {HANGS}"));
    let second = run(&repo, &["T-0001", "--command", WRITES], 1);
    assert_eq!(second["tasks"][0]["verdict"], "elsewhere");

    let ran = end(&repo, child, Signal::INT);
    assert_eq!(ran.status, Some(1));
    assert_eq!(each(&ran.json()["tasks"], "verdict"), ["interrupted", "waiting"]);
    let report = run(&repo, &["--all", "--command", WRITES], 0);
    assert_eq!(each(&report["tasks"][0]["attempts"], "outcome"), ["interrupted", "proved"]);
    assert_eq!(changed_on(&repo, "pcl/T-0001"), ["src/T-0001.py", "src/half.py"]);
}

#[test]
fn a_crash_keeps_the_agents_log_and_takes_back_its_claim_to_be_done() {
    let repo = backlog(1);
    let agent =
        format!("pcl task status $PCL_TASK done --reason Soon >/dev/null; echo thinking; {HANGS}");
    let child = start_hanging(&repo, &agent);
    wait_until(|| repo.path(".project-loop/run/T-0001.log").exists());
    end(&repo, child, Signal::KILL);
    repo.write(".git/worktrees/T-0001/index.lock", "");

    let attempts = run(&repo, &["--all", "--command", WRITES], 0)["tasks"][0]["attempts"].take();
    assert_eq!(each(&attempts, "outcome"), ["interrupted", "proved"]);
    let log = attempts[0]["log"].as_str().unwrap().to_lowercase();
    assert_eq!(
        repo.read(format!(".project-loop/evidence/command-logs/{log}-agent.log")),
        "thinking\n"
    );
}

#[test]
fn after_a_crash_in_the_checks_the_agent_is_not_paid_again() {
    let repo = backlog(1);
    let check = format!("if [ ! -e ~/pid ]; then {HANGS}; fi");
    repo.set_check(&check);
    repo.commit("A slow check");
    end(&repo, start_hanging(&repo, WRITES), Signal::KILL);
    let report = run(&repo, &["--all", "--command", "false"], 0);
    assert_eq!(each(&report["tasks"][0]["attempts"], "outcome"), ["proved"]);
}

#[test]
fn work_that_a_person_finished_in_the_worktree_is_committed() {
    let repo = backlog(1);
    run(&repo, &["--attempts", "1", "--command", "echo wrong > src/new.py"], 1);
    let folder = worktree(&repo, "T-0001");
    repo.write(folder.join("src/new.py"), "a = 1\n");
    repo.json(&["--root", folder.to_str().unwrap(), "finish", "T-0001"]);
    run(&repo, &["--all", "--command", "false"], 0);
    assert_eq!(changed_on(&repo, "pcl/T-0001"), ["src/new.py"]);
    assert_eq!(repo.count("evidence WHERE type = 'completion_proof'"), 2);
}

#[test]
fn a_worktree_that_was_deleted_is_made_again_from_its_branch() {
    let repo = backlog(1);
    let agent = "echo 'a = 1' > src/kept.py; git add src; git commit -qm Kept; exit 1";
    run(&repo, &["--attempts", "1", "--command", agent], 1);
    fs::remove_dir_all(worktree(&repo, "")).unwrap();
    run(&repo, &["--all", "--command", WRITES], 0);
    assert_eq!(changed_on(&repo, "pcl/T-0001"), ["src/T-0001.py", "src/kept.py"]);
}
