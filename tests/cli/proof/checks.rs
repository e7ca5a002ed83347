//! How the commands of a project are run.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use super::{FINISH, checked_by, finish, is_done, log_of, resumed};
use crate::support::{Ran, Repo, each, wait_until};

#[test]
fn any_command_runs_in_the_project_root_and_may_leave_untracked_files() {
    let repo = checked_by("./run.sh | tee report.txt");
    repo.write_script("run.sh", "mkdir -p src/__pycache__; echo $$ > src/__pycache__/calc.pyc");
    let finished = finish(&repo, &["--root", "tests"], 0);
    assert_eq!(finished["packet"]["outcome"], "COMPLETED_VERIFIED");

    repo.write("report.txt", "run again by hand");
    assert_eq!(resumed(&repo)["proof"]["state"], "current");
    repo.git(&["add", "report.txt"]);
    assert_eq!(resumed(&repo)["proof"]["state"], "stale");
    fs::remove_file(repo.path("report.txt")).unwrap();
    assert_eq!(resumed(&repo)["proof"]["state"], "current");
}

/// Leaves a process that adds to a file for as long as it lives, within a minute.
const BEATS: &str = "sh -c 'for _ in $(seq 600); do echo >> ../beats; sleep 0.1; done' &
    until [ -s ../beats ]; do sleep 0.1; done";

fn assert_beats_stop(repo: &Repo) {
    wait_until(|| {
        let before = repo.read("../beats");
        thread::sleep(Duration::from_secs(1));
        repo.read("../beats") == before
    });
}

#[test]
fn what_a_check_left_running_ends_with_it() {
    let repo = checked_by(BEATS);
    finish(&repo, &[], 0);
    assert_beats_stop(&repo);
}

#[test]
fn a_check_ends_when_pcl_is_killed() {
    let repo = checked_by(&format!("{BEATS}; sleep 90"));
    let mut child = repo.command(&FINISH).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| repo.path("../beats").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_beats_stop(&repo);
}

#[test]
fn a_failure_on_any_line_or_in_any_part_of_a_pipe_fails_the_check() {
    for command in [
        "false\necho done",
        "false | cat",
        "false &> /dev/null",
        "false && echo next\necho done",
        "false && echo next; echo done",
        "! true\necho done",
        "false && true\necho ${PIPESTATUS[0]}",
        "(cd src; false)\necho done",
        "[[ a = b ]]\necho done",
        "false | while read -r _; do :; done\necho done",
        "set +o pipefail\nfalse | cat\nexit ${PIPESTATUS[0]}",
    ] {
        let finished = finish(&checked_by(command), &[], 1);
        assert_eq!(each(&finished["obstacles"], "code"), ["check_failed"], "{command}");
    }
}

#[test]
fn a_script_that_handles_its_failures_is_left_as_it_is() {
    let script = "if false && true; then\n  exit 1\nfi # a && b; it's fine
        false && true || echo 'a && b;\nc'
        cat <<EOF\nd && e\nf\nEOF
        case x in x) true && echo g;; esac
        set +e\nfalse && true\necho $?";
    let repo = checked_by(script);
    assert_eq!(log_of(&repo, &finish(&repo, &[], 0)), "a && b;\nc\nd && e\nf\ng\n1\n");
}

#[test]
fn long_output_keeps_its_beginning_and_its_end() {
    let repo = checked_by("seq 200000; echo the end >&2; exit 1");
    let finished = finish(&repo, &["--max-output-bytes", "2000"], 1);
    let log = log_of(&repo, &finished);
    assert!(log.starts_with("1\n2\n") && log.ends_with("200000\nthe end\n"));
    assert!(log.contains("bytes left out") && log.len() < 2050, "{}", log.len());
    assert_eq!(finished["checks"][0]["output_tail"].as_str().unwrap().lines().count(), 30);
}

#[test]
fn secrets_reach_neither_the_log_nor_the_report() {
    let repo =
        checked_by(r#"printf 'ghp_\033[1m%s\n' "$TAIL"; echo "sent $DEPLOY_PASSWORD"; exit 1"#);
    let mut command = repo.command(&FINISH);
    let secrets = [("TAIL", "A1b2C3d4E5f6G7h8I9j0K1l2"), ("DEPLOY_PASSWORD", "plain old words")];
    let ran = Ran::from(command.arg("--json").envs(secrets).output().unwrap());
    assert_eq!(log_of(&repo, &ran.json()["finish"]), "[REDACTED_SECRET]\nsent [REDACTED_SECRET]\n");
    assert!(secrets.iter().all(|(_, secret)| !ran.stdout.contains(secret)));
}

#[test]
fn other_writers_go_on_while_checks_run_and_a_task_cancelled_meanwhile_stays_so() {
    let pcl = env!("CARGO_BIN_EXE_pcl");
    let repo = checked_by(&format!("'{pcl}' task status T-0001 cancelled --reason Dropped"));
    assert_eq!(finish(&repo, &[], 0)["target_transition"]["to_status"], "cancelled");
    assert!(!is_done(&repo));
}
