//! Five clones edit, claim and sync at random, while pushes are refused, raced and killed.
//!
//! `PCL_SYNC_CASES` asks for more runs than the one that every test run makes.

use std::collections::BTreeSet;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::Value;

use super::{Member, Team, settle};
use crate::support::Ran;

const CLONES: usize = 5;
const STEPS: usize = 150;

#[derive(Clone, Debug)]
enum Action {
    Create,
    Start,
    Retitle,
    Note,
    Depend(usize),
    Undepend(usize),
    Status(&'static str),
    Finish,
    ClaimApart,
    Claim(Fault),
    Sync(Fault),
}

#[derive(Clone, Copy, Debug)]
enum Fault {
    None,
    Refused,
    KilledAfterFetch,
    KilledBeforePush,
    KilledAfterPush,
    /// After so many milliseconds, wherever that is.
    KilledAfter(u64),
    AnswerLost,
    /// The next clone claims a task between our fetch and our push.
    Raced,
}

/// The clone that acts, the task that it picks from its own, and what it does.
type Step = (usize, usize, Action);

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let fault = || {
        prop_oneof![
            4 => Just(Fault::None),
            1 => Just(Fault::Refused),
            1 => Just(Fault::KilledAfterFetch),
            1 => Just(Fault::KilledBeforePush),
            1 => Just(Fault::KilledAfterPush),
            2 => (10..200u64).prop_map(Fault::KilledAfter),
            1 => Just(Fault::AnswerLost),
            2 => Just(Fault::Raced),
        ]
    };
    let statuses = prop::sample::select(vec!["ready", "blocked", "done", "cancelled"]);
    let action = prop_oneof![
        4 => Just(Action::Create),
        1 => Just(Action::Start),
        5 => Just(Action::Retitle),
        2 => Just(Action::Note),
        3 => (0..6usize).prop_map(Action::Depend),
        1 => (0..6usize).prop_map(Action::Undepend),
        3 => statuses.prop_map(Action::Status),
        2 => Just(Action::Finish),
        1 => Just(Action::ClaimApart),
        3 => fault().prop_map(Action::Claim),
        7 => fault().prop_map(Action::Sync),
    ];
    // Most steps pick among the first few tasks, so that clones collide.
    let task = prop_oneof![0..4usize, 0..50usize];
    prop::collection::vec((0..CLONES, task, action), STEPS)
}

/// What commands have reported as done. Each text is used once.
#[derive(Default)]
struct Acknowledged {
    /// Titles and notes. A title leaves when a clone that shows it replaces it.
    texts: BTreeSet<String>,
    /// The shared id of each task that `claim --sync` gave out, and its owner.
    claims: Vec<(String, String)>,
}

struct World {
    team: Team,
    members: Vec<Member>,
    acknowledged: Acknowledged,
}

#[test]
fn clones_converge_lose_nothing_and_claim_no_task_twice() {
    let cases = std::env::var("PCL_SYNC_CASES").map_or(1, |cases| cases.parse().unwrap());
    let config =
        Config { cases, max_shrink_iters: 0, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&steps(), |steps| {
        let mut world = World::new();
        for (number, step) in steps.into_iter().enumerate() {
            world.take(step, &format!("<{number}>"));
        }
        world.check();
        Ok(())
    });
    outcome.unwrap();
}

impl World {
    fn new() -> Self {
        let team = Team::new();
        let members: Vec<Member> =
            (0..CLONES).map(|at| team.member(&format!("Clone {at}"))).collect();
        members[0].ok(&format!("sync{}", "\ntask create --title First".repeat(4)));
        for member in &members {
            member.ok("sync");
        }
        Self { team, members, acknowledged: Acknowledged::default() }
    }

    fn take(&mut self, (clone, task, action): Step, text: &str) {
        let member = &self.members[clone];
        let count = member.repo.count("tasks") as usize;
        let id = |task: usize| format!("T-{}", task % count + 1);
        let task = id(task);
        let texts = &mut self.acknowledged.texts;
        match action {
            Action::Create | Action::Start => {
                let verb =
                    if let Action::Start = action { "start --new" } else { "task create --title" };
                member.ok(&format!("{verb} '{text}'"));
                texts.insert(text.into());
            }
            Action::Retitle => {
                let edited = member.ok(&format!("task edit {task} --title '{text}'"));
                texts.remove(edited["edits"][0]["from"].as_str().unwrap());
                texts.insert(text.into());
            }
            Action::Note => {
                member.ok(&format!("task note {task} '{text}'"));
                texts.insert(text.into());
            }
            Action::Depend(on) => drop(member.run(&format!("task depend {task} --on {}", id(on)))),
            Action::Undepend(on) => {
                drop(member.run(&format!("task undepend {task} --on {}", id(on))))
            }
            // To free a task that one knows to be taken is to allow a second claim.
            Action::Status("ready") if member.task(&task)["status"] != "todo" => {}
            Action::Status(status) => {
                member.ok(&format!("task status {task} {status} --reason '{text}'"));
                texts.insert(text.into());
            }
            Action::Finish => {
                member.repo.write("src/calc.py", format!("step = '{text}'\n"));
                member.run(&format!("finish {task}"));
            }
            Action::ClaimApart => drop(member.run("task claim --owner apart")),
            Action::Sync(fault) => drop(self.run_with(clone, fault, "sync")),
            Action::Claim(fault) => {
                let line = format!("task claim --owner clone-{clone} --sync");
                let ran = self.run_with(clone, fault, &line);
                self.note_claim(clone, &ran.stdout);
            }
        }
    }

    fn run_with(&mut self, clone: usize, fault: Fault, line: &str) -> Ran {
        let member = &self.members[clone];
        let ran = match fault {
            Fault::None => member.run(line),
            Fault::KilledAfterFetch => {
                member.run_with_git("fetch", "git \"$@\"; kill -9 $PPID", line)
            }
            Fault::KilledBeforePush => member.run_with_git("push", "kill -9 $PPID", line),
            Fault::KilledAfterPush => {
                member.run_with_git("push", "git \"$@\"; kill -9 $PPID", line)
            }
            Fault::AnswerLost => member.run_with_git("push", "git \"$@\"; exit 1", line),
            Fault::KilledAfter(milliseconds) => {
                let mut command = member.command(&format!("--json {line}"));
                let mut child =
                    command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
                std::thread::sleep(std::time::Duration::from_millis(milliseconds));
                child.kill().unwrap();
                child.wait_with_output().unwrap().into()
            }
            Fault::Refused => {
                let hook = self.team.0.path("shared.git/hooks/pre-receive");
                self.team.0.write_script(&hook, "exit 1");
                let ran = member.run(line);
                std::fs::remove_file(hook).unwrap();
                return ran;
            }
            Fault::Raced => return self.run_raced(clone, line),
        };
        assert!(
            ran.status.is_none_or(|it| it == 0) || ran.stdout.contains("no_ready_task"),
            "{ran:?}"
        );
        ran
    }

    fn run_raced(&mut self, clone: usize, line: &str) -> Ran {
        let rival = (clone + 1) % CLONES;
        let (member, other) = (&self.members[clone], &self.members[rival]);
        let answer = member.repo.home().join("rival");
        let script = format!(
            "test -e {answer} || GIT_AUTHOR_NAME='{name}' {pcl} --json --root {root} \
             task claim --owner clone-{rival} --sync > {answer}; git \"$@\"",
            answer = answer.display(),
            name = other.name,
            pcl = env!("CARGO_BIN_EXE_pcl"),
            root = other.repo.root.display(),
        );
        let ran = member.run_with_git("push", &script, line);
        assert!(ran.status == Some(0) || ran.stdout.contains("no_ready_task"), "{ran:?}");
        self.note_claim(rival, &std::fs::read_to_string(&answer).unwrap_or_default());
        let _ = std::fs::remove_file(answer);
        ran
    }

    fn note_claim(&mut self, clone: usize, printed: &str) {
        let printed: Value = serde_json::from_str(printed).unwrap_or_default();
        if let Some(id) = printed["id"].as_str() {
            let id = self.members[clone].task(id)["shared_id"].as_str().unwrap().into();
            self.acknowledged.claims.push((id, format!("clone-{clone}")));
        }
    }

    fn check(mut self) {
        self.members.push(self.team.member("Newcomer"));
        let state = settle(&Vec::from_iter(&self.members));
        let tasks = Vec::from_iter(state.iter().filter(|(id, _)| id.starts_with('T')));
        let visible = serde_json::to_string(&tasks).unwrap();
        for text in &self.acknowledged.texts {
            assert!(visible.contains(text), "{text} was lost");
        }
        let mut claimed = BTreeSet::new();
        assert!(!self.acknowledged.claims.is_empty());
        for (id, owner) in &self.acknowledged.claims {
            assert!(claimed.insert(id), "{id} was claimed twice");
            let task = &state[id];
            assert!(task["status"] != "in_progress" || task["owner"] == *owner, "{task}");
        }
        for member in &self.members {
            member.ok("validate\naudit flush\naudit check");
        }
    }
}
