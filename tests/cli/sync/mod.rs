//! `pcl sync` among real clones of a bare repository.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ran, Repo};

mod claims;
mod merging;
mod proof;
#[cfg(unix)]
mod random;
mod runs;
mod transport;
mod untrusted;

/// A repository that holds a bare one, `shared.git`, for its clones to share.
struct Team(Repo);

/// A clone, driven by command lines as a person types them.
struct Member {
    repo: Repo,
    name: String,
}

impl Team {
    fn new() -> Self {
        let first = Repo::calc();
        first.write("pcl.yaml", "commands:\n  test: echo \"ran in $PWD\"\n");
        first.commit("Add a check");
        first.git(&["clone", "-q", "--bare", "--template=", ".", "shared.git"]);
        Self(first)
    }

    fn address(&self) -> String {
        self.0.path("shared.git").to_str().unwrap().into()
    }

    fn member(&self, name: &str) -> Member {
        let repo = Repo::folder();
        repo.git(&["clone", "-q", "--template=", &self.address(), "."]);
        Member { repo, name: name.into() }
    }

    /// Two members who both have what `lines` made.
    fn pair_after(&self, lines: &str) -> (Member, Member) {
        let (ada, bob) = (self.member("Ada"), self.member("Bob"));
        ada.ok(&format!("sync\n{lines}\nsync"));
        bob.ok("sync");
        (ada, bob)
    }

    fn git(&self, args: &[&str]) -> String {
        self.0.git(&[&["-C", "shared.git"], args].concat())
    }

    /// Every commit and file that the remote has been sent.
    fn everything_sent(&self) -> String {
        self.git(&["log", "-p", "--format=fuller", "refs/pcl/sync"])
    }
}

impl Member {
    fn command(&self, line: &str) -> Command {
        let mut command = self.repo.command(&[]);
        command.args(shlex::split(line).unwrap()).env("GIT_AUTHOR_NAME", &self.name);
        command
    }

    fn run(&self, line: &str) -> Ran {
        self.command(&format!("--json {line}")).output().unwrap().into()
    }

    /// Runs each line, which must succeed, and returns the JSON of the last.
    #[track_caller]
    fn ok(&self, lines: &str) -> Value {
        let mut printed = String::new();
        for line in lines.trim().lines() {
            printed = self.run(line).success();
        }
        serde_json::from_str(&printed).unwrap()
    }

    #[track_caller]
    fn text(&self, line: &str) -> String {
        Ran::from(self.command(line).output().unwrap()).success()
    }

    #[track_caller]
    fn error_code(&self, line: &str) -> Value {
        self.run(line).json()["error"]["code"].take()
    }

    #[track_caller]
    fn task(&self, id: &str) -> Value {
        self.ok(&format!("task read {id}"))["task"].take()
    }

    /// Runs `line` with a `git` that runs `script` in place of `verb`. There `git` is the real
    /// one, and `$PPID` is the `pcl` that was started here.
    #[cfg(unix)]
    fn run_with_git(&self, verb: &str, script: &str, line: &str) -> Ran {
        let path = std::env::var("PATH").unwrap();
        let folder = self.repo.home().join("bin");
        let shim = format!(
            "PATH={}\ncase \" $* \" in *\" {verb} \"*) {script};; *) exec git \"$@\";; esac",
            shlex::try_quote(&path).unwrap()
        );
        self.repo.write_script(folder.join("git"), &shim);
        let mut command = self.command(&format!("--json {line}"));
        command.env("PATH", format!("{}:{path}", folder.display()));
        command.output().unwrap().into()
    }

    /// All that clones must agree on, by shared id.
    fn shared_state(&self) -> BTreeMap<String, Value> {
        let database = self.repo.database();
        let mut query = database.prepare("SELECT id, shared_id FROM pcl_shared_records").unwrap();
        let rows = query.query_map([], |row| <(String, String)>::try_from(row)).unwrap();
        let ids: BTreeMap<String, String> = rows.map(Result::unwrap).collect();
        let shared = |id: &Value| id.as_str().map(|id| ids[id].clone());

        let mut state = BTreeMap::new();
        for (id, shared_id) in &ids {
            let noun = if id.starts_with('G') { "goal" } else { "task" };
            let mut record = self.ok(&format!("{noun} read {id}"))[noun].take();
            let dependencies = record["dependencies"].as_array().into_iter().flatten();
            let mut firsts: Vec<_> = dependencies.map(|task| shared(&task["id"])).collect();
            firsts.sort();
            record["dependencies"] = json!(firsts);
            record["related_goal_id"] = json!(shared(&record["related_goal_id"]));
            for note in record["notes"].as_array_mut().into_iter().flatten() {
                note.as_object_mut().unwrap().entry("by").or_insert(json!(self.name));
            }
            for local in ["id", "tasks", "dependents", "held_by", "proved_elsewhere"] {
                record.as_object_mut().unwrap().remove(local);
            }
            state.insert(shared_id.clone(), record);
        }
        assert_eq!(state.len() as u32, self.repo.count("tasks") + self.repo.count("goals"));
        state
    }
}

/// Syncs until nobody has anything to send, and requires that all then agree.
#[track_caller]
fn settle(members: &[&Member]) -> BTreeMap<String, Value> {
    let is_quiet = || {
        let reports: Vec<Value> = members.iter().map(|member| member.ok("sync")).collect();
        reports.iter().skip(1).all(|report| report["sent"] == 0)
    };
    assert!((0..4).any(|_| is_quiet()), "the clones keep sending");
    let state = members[0].shared_state();
    for member in &members[1..] {
        assert_eq!(member.shared_state(), state, "{} differs", member.name);
    }
    state
}
