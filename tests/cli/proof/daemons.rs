//! On Linux, even processes that detach themselves or ignore signals end with their check.

use std::fs::File;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};

use super::{FINISH, checked_by, finish, log_of};
use crate::support::{Ran, Repo, each, wait_until};

/// Locks `../held` on a descriptor that every process of the check inherits.
const HOLD_LOCK: &str = "exec 9> ../held; flock 9";

/// Returns once no process of the check is left. Those here sleep far longer than a test may take.
fn assert_all_ended(repo: &Repo) {
    let held = File::open(repo.path("../held")).unwrap();
    wait_until(|| held.try_lock().is_ok());
}

#[test]
fn the_time_limit_ends_the_whole_process_tree() {
    let escaping = "sleep 90 & (setsid sleep 90 &); trap '' TERM; echo started; sleep 90";
    let repo = checked_by(&format!("{HOLD_LOCK}; {escaping}"));
    let finished = finish(&repo, &["--timeout", "1"], 1);
    assert_eq!(each(&finished["checks"], "status"), ["timed_out"]);
    assert_eq!(log_of(&repo, &finished), "started\n");
    assert_all_ended(&repo);
}

#[test]
fn a_server_left_in_the_background_neither_blocks_nor_outlives_the_check() {
    let repo = checked_by(&format!("{HOLD_LOCK}; sleep 90 & (setsid sleep 90 &)"));
    finish(&repo, &[], 0);
    assert_all_ended(&repo);
}

#[test]
fn an_interrupt_ends_the_check_and_records_nothing() {
    let repo = checked_by(&format!("{HOLD_LOCK}; touch ../begun; sleep 90"));
    let child = repo.command(&FINISH).arg("--json").stdout(Stdio::piped()).spawn().unwrap();
    wait_until(|| repo.path("../begun").exists());
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!(ran.json()["error"]["code"], "finish_interrupted");
    assert_all_ended(&repo);
    assert_eq!(repo.count("evidence"), 0);
}

#[test]
fn no_process_of_a_check_outlives_pcl_however_that_ends() {
    for signal in [Signal::HUP, Signal::KILL] {
        let repo =
            checked_by(&format!("{HOLD_LOCK}; (setsid sleep 90 &); touch ../begun; sleep 90"));
        let mut child = repo.command(&FINISH).spawn().unwrap();
        wait_until(|| repo.path("../begun").exists());
        kill_process(Pid::from_child(&child), signal).unwrap();
        child.wait().unwrap();
        assert_all_ended(&repo);
    }
}

#[test]
fn orphans_are_ended_even_if_the_check_is_killed_just_after_pcl() {
    // It holds the supervisor's stdin open, so that the watcher acts last.
    let repo = checked_by(&format!(
        "{HOLD_LOCK}; (setsid sleep 90 &); exec 7> /proc/$(cut -d ' ' -f 5 /proc/$$/stat)/fd/3
         touch ../begun; until [ -e ../killed ]; do sleep 0.02; done; kill -KILL $PPID; sleep 0.2"
    ));
    let mut child = repo.command(&FINISH).spawn().unwrap();
    wait_until(|| repo.path("../begun").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    repo.write("../killed", "");
    assert_all_ended(&repo);
}
