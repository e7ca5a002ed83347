//! Kills, limits and races. `just stress` does the same at length, and on a disk that is full.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::{LOG, create_task};
use crate::evidence::{adding, with_copy};
use crate::setup::schemas::at_schema_8;
use crate::support::{Ran, Repo};

const PCL: &str = env!("CARGO_BIN_EXE_pcl");

fn writers() -> [Vec<&'static str>; 2] {
    [vec!["task", "create", "--title", "More"], adding("src/calc.py", &["--copy"])]
}

fn piped(repo: &Repo, args: &[&str]) -> Command {
    let mut command = repo.command(args);
    command.arg("--json").stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn created_id(ran: &Ran) -> String {
    let json = ran.json();
    json["id"].as_str().or(json["evidence"]["id"].as_str()).unwrap().into()
}

/// Root ignores file permissions unless it gives that power up.
fn obeying_permissions(repo: &Repo, args: &[&str]) -> Ran {
    let mut command = repo.command(&[]);
    if rustix::process::geteuid().is_root() {
        command = repo.program("setpriv");
        command.args(["--bounding-set=-dac_override", PCL]);
    }
    command.arg("--json").args(args).output().unwrap().into()
}

fn chmod(repo: &Repo, mode: &str, path: &str) {
    assert!(repo.program("chmod").args(["-R", mode, path]).status().unwrap().success());
}

#[test]
fn sixteen_writers_at_once_all_succeed_with_their_own_ids() {
    for repo in [Repo::project(), at_schema_8()] {
        let start = |number: usize| piped(&repo, &writers()[number % 2]).spawn().unwrap();
        let children: Vec<_> = (0..16).map(start).collect();
        let done = children.into_iter().map(|child| Ran::from(child.wait_with_output().unwrap()));
        assert_eq!(done.map(|ran| created_id(&ran)).collect::<BTreeSet<_>>().len(), 16);
        assert_eq!(repo.read(LOG).lines().count() as u32, repo.count("events"));
        assert_eq!(repo.text(&["validate", "--strict"]), "OK\n");
    }
}

#[test]
fn a_kill_at_any_instant_loses_nothing_acknowledged_and_logs_nothing_false() {
    let repo = Repo::project();
    let started = Instant::now();
    repo.json(&writers()[1]);
    let lifetime = started.elapsed();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..24 {
        let mut child = piped(&repo, &writers()[round % 2]).spawn().unwrap();
        std::thread::sleep(Duration::mul_f64(lifetime, random.f64() * 1.2));
        child.kill().unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        assert_eq!(repo.text(&["validate", "--strict"]), "OK\n");
        if ran.stdout.ends_with('\n') {
            assert_eq!(repo.count(&format!("events WHERE entity_id = '{}'", created_id(&ran))), 1);
        }
    }
    repo.json(&writers()[1]);
    assert_eq!(repo.read(LOG).lines().count() as u32, repo.count("events"));
}

#[test]
fn a_reader_rolls_back_the_journal_of_a_killed_writer() {
    let repo = Repo::project();
    let database = repo.database();
    let half_done = "PRAGMA cache_size = 1; BEGIN; UPDATE tasks SET title = hex(zeroblob(500000))";
    database.execute_batch(half_done).unwrap();
    assert!(repo.program("cp").args(["-R", ".", "../killed"]).status().unwrap().success());
    assert!(repo.path("../killed/.project-loop/project.db-journal").exists());
    assert!(repo.text(&["--root", "../killed", "task", "list"]).contains("Round half cents up"));
    repo.json(&["--root", "../killed", "audit", "check"]);
}

#[test]
fn a_write_that_runs_out_of_room_leaves_no_row_event_or_file() {
    let repo = Repo::project();
    repo.write("big.bin", vec![1; 900_000]);
    let (long, log) = ("x".repeat(120_000), repo.read(LOG));
    let blocks = std::fs::metadata(repo.path(".project-loop/project.db")).unwrap().len() / 512;
    for args in [
        vec!["task", "create", "--title", "Big", "--description", &long],
        adding("big.bin", &["--copy"]),
        adding("src/calc.py", &["--copy", "--command", &long]),
    ] {
        let limited = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
        let mut shell = repo.program("sh");
        let ran = Ran::from(
            shell.args(["-c", &limited, "sh", PCL, "--json"]).args(args).output().unwrap(),
        );
        assert_eq!(
            (ran.status, &ran.json()["error"]["code"]),
            (Some(4), &"data_store_error".into())
        );
        assert_eq!(repo.json(&["audit", "check"])["status"], "clean");
    }
    assert_eq!((repo.count("tasks"), repo.count("evidence"), repo.read(LOG)), (1, 0, log));
}

#[test]
fn read_only_state_can_be_read_and_refuses_writes_with_a_typed_error() {
    let repo = with_copy();
    chmod(&repo, "a-w", ".project-loop");
    for reader in [
        "validate --strict",
        "doctor",
        "audit check",
        "migrate status",
        "evidence show E-0001",
        "task list",
        "next",
        "resume",
        "finish",
        "report kpi",
        "index status",
        "context pack --task T-0001",
    ] {
        obeying_permissions(&repo, &reader.split(' ').collect::<Vec<_>>()).success();
    }
    repo.write("pcl.yaml", "commands: {test: touch ran}");
    let others =
        [vec!["render"], vec!["handoff", "T-1"], vec!["finish", "--task=T-1", "--emit-packet"]];
    for writer in writers().into_iter().chain(others) {
        let ran = obeying_permissions(&repo, &writer);
        assert_eq!(
            (ran.status, &ran.json()["error"]["code"]),
            (Some(4), &"data_store_error".into())
        );
    }
    assert!(!repo.path("ran").exists());
    chmod(&repo, "u+w", ".project-loop");
}

#[test]
fn a_worktree_whose_main_checkout_is_read_only_is_told_about_the_sandbox() {
    let repo = Repo::project();
    repo.git(&["worktree", "add", "-q", "../linked"]);
    chmod(&repo, "a-w", ".project-loop");
    for command in [&["handoff", "T-1"][..], &["start", "--new", "Work"], &["render"]] {
        let ran = obeying_permissions(&repo, &[&["--root", "../linked"], command].concat());
        assert!(format!("{ran:?}").contains("writable_roots"), "{ran:?}");
    }
    chmod(&repo, "u+w", ".project-loop");
}

#[test]
fn a_read_only_git_directory_stops_no_write_and_the_backup_catches_up_later() {
    let repo = Repo::project();
    // Only the folders: the backup's files are the project's own.
    let set_folders = |mode| {
        let mut find = repo.program("find");
        find.args([".git", "-type", "d", "-exec", "chmod", mode, "{}", "+"]);
        assert!(find.status().unwrap().success());
    };
    set_folders("a-w");
    let add = ["evidence", "add", "--file", "src/calc.py", "--copy", "--summary", "s"];
    let ran = obeying_permissions(&repo, &add);
    assert!(ran.status == Some(0) && ran.stderr.is_empty(), "{ran:?}");
    set_folders("u+w");
    create_task(&repo, "Next");
    repo.git(&["clean", "-qfdx"]);
    repo.json(&["validate", "--strict"]);
}

#[test]
fn a_read_only_log_does_not_stop_a_write_and_catches_up_later() {
    let repo = Repo::project();
    chmod(&repo, "a-w", LOG);
    let ran = obeying_permissions(&repo, &writers()[0]);
    assert!(ran.status == Some(0) && ran.stderr.contains("events.jsonl is behind"), "{ran:?}");
    repo.json(&["validate", "--strict"]);
    chmod(&repo, "u+w", LOG);
    create_task(&repo, "Next");
    assert_eq!(repo.read(LOG).lines().count() as u32, repo.count("events"));
}
