//! A scratch repository with a private home, git config and clock.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const NOW: &str = "2026-07-06T01:30:00+00:00";
/// `src/calc.py` of [`Repo::calc`] once its task is done.
pub const FIXED: &str = "def round_cents(amount):\n    return round(amount + 1e-9, 2)\n";
/// Windows cannot find or start programs without these.
const SYSTEM_VARIABLES: [&str; 6] = ["PATH", "COMSPEC", "PATHEXT", "SYSTEMROOT", "TEMP", "TMP"];

pub struct Repo {
    _scratch: TempDir,
    /// With links followed, as `pcl` spells it. On macOS, `/var` is one.
    home: PathBuf,
    /// Where commands run.
    pub root: PathBuf,
}

impl Repo {
    /// An empty folder that is not a git repository.
    pub fn folder() -> Self {
        let scratch = TempDir::new().unwrap();
        let home = dunce::canonicalize(scratch.path()).unwrap();
        let root = home.join("repo");
        fs::create_dir(&root).unwrap();
        Self { _scratch: scratch, home, root }
    }

    /// A git repository with no commits.
    pub fn empty() -> Self {
        let repo = Self::folder();
        repo.git(&["init", "-q", "-b", "main", "--template="]);
        repo
    }

    /// A committed module and its test, without any pcl state.
    pub fn calc() -> Self {
        let repo = Self::empty();
        repo.write("src/calc.py", "def round_cents(amount):\n    return round(amount, 2)\n");
        repo.write(
            "tests/test_calc.py",
            "import calc\n\n\ndef test_rounding():\n    assert calc.round_cents(1.234) == 1.23\n",
        );
        repo.commit("Add rounding");
        repo
    }

    /// [`Repo::calc`] after `pcl init` and one task, T-0001, all committed.
    pub fn project() -> Self {
        let repo = Self::calc();
        repo.json(&["init"]);
        repo.commit("Set up pcl");
        repo.json(&["task", "create", "--title", "Round half cents up"]);
        repo
    }

    /// The scratch `HOME`, which also holds the repository.
    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    #[track_caller]
    pub fn read_json(&self, relative: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    /// A child that another test starts could inherit a script that is open for writing, and so
    /// keep it from running. A shell of its own writes it instead.
    #[track_caller]
    pub fn write_script(&self, relative: impl AsRef<Path>, body: &str) {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let line = r#"rm -f "$0"; printf '#!/bin/sh\n%s\n' "$1" > "$0"; chmod +x "$0""#;
        let mut shell = self.program("sh");
        Ran::from(shell.args(["-c", line]).arg(path).arg(body).output().unwrap()).success();
    }

    /// Makes `command` the project's only check.
    pub fn set_check(&self, command: &str) {
        self.write("pcl.yaml", format!("commands:\n  test: {}\n", Value::from(command)));
    }

    /// Any program, in the repository, with a cleared environment.
    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).env_clear();
        for name in SYSTEM_VARIABLES {
            if let Some(value) = std::env::var_os(name) {
                command.env(name, value);
            }
        }
        command.env("HOME", self.home());
        if cfg!(windows) {
            // Without it, Windows names the real user's home, with their transcripts in it.
            command.env("USERPROFILE", self.home());
        }
        command.env("PCL_NOW", NOW).env("GIT_CONFIG_NOSYSTEM", "1");
        for who in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{who}_NAME"), "Test");
            command.env(format!("GIT_{who}_EMAIL"), "test@example.com");
        }
        command
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        Ran::from(self.program("git").args(args).output().unwrap()).success()
    }

    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_pcl"));
        command.args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        self.command(args).output().unwrap().into()
    }

    pub fn run_with_stdin(&self, args: &[&str], input: &[u8]) -> Ran {
        let mut command = self.command(args);
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap().into()
    }

    /// The text output of a command that must succeed.
    #[track_caller]
    pub fn text(&self, args: &[&str]) -> String {
        self.run(args).success()
    }

    /// The JSON output of a command that must succeed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[&["--json"], args].concat())).unwrap()
    }

    /// Runs each line, which must succeed, and returns the JSON of the last.
    #[track_caller]
    pub fn ok(&self, lines: &str) -> Value {
        let mut printed = Value::Null;
        for line in lines.trim().lines() {
            printed = with_words(line, |words| self.json(words));
        }
        printed
    }

    /// Runs a command line as a person types it after `pcl`.
    pub fn run_line(&self, line: &str) -> Ran {
        with_words(line, |words| self.run(words))
    }

    /// The `error` object of a command that must fail with this status and code.
    #[track_caller]
    pub fn error(&self, args: &[&str], status: i32, code: &str) -> Value {
        let ran = self.run(&[&["--json"], args].concat());
        assert_eq!(ran.status, Some(status), "{ran:?}");
        let error = ran.json()["error"].take();
        assert_eq!(error["code"], code, "{ran:?}");
        error
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path(".project-loop/project.db")).unwrap()
    }

    /// The number of rows in `table`, which may be followed by a `WHERE` clause.
    pub fn count(&self, table: &str) -> u32 {
        let sql = format!("SELECT count(*) FROM {table}");
        self.database().query_row(&sql, [], |row| row.get(0)).unwrap()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// Splits `line` as a shell does.
pub fn with_words<T>(line: &str, then: impl FnOnce(&[&str]) -> T) -> T {
    let words = shlex::split(line).unwrap();
    then(&words.iter().map(String::as_str).collect::<Vec<_>>())
}

/// One field of each element of an array. A field that is not text is empty.
#[track_caller]
pub fn each<'a>(array: &'a Value, field: &str) -> Vec<&'a str> {
    array.as_array().unwrap().iter().map(|it| it[field].as_str().unwrap_or("")).collect()
}

/// The text of a pack.
#[track_caller]
pub fn markdown(pack: &Value) -> &str {
    pack["markdown"].as_str().unwrap()
}

#[track_caller]
pub fn wait_until(is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// `text` as PowerShell saves it.
pub fn utf16(text: &str) -> Vec<u8> {
    ['\u{FEFF}' as u16].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}
