//! A script as a process group, under a shell that outlives everything it starts.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, PipeWriter};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::strict::{BASH_OPTIONS, stopping_at_failures};
use super::{Ending, Script};

const SUPERVISOR: &str = include_str!("supervise.sh");

fn shell(script: &Script) -> io::Result<Command> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SUPERVISOR, "sh"]).process_group(0);
    for position in [0, 1] {
        shell.arg(script.litter.get(position).copied().unwrap_or(Path::new("")));
    }
    shell.arg(script.input.unwrap_or(Path::new("/dev/null")));
    if script.is_strict {
        add_strict_shell(&mut shell, script.text)?;
    } else {
        shell.arg(find_bash().unwrap_or("/bin/sh".into())).args(["-c", script.text, "sh"]);
    }
    // The supervisor adopts orphans, so that one which left the group can still be found.
    #[cfg(target_os = "linux")]
    // SAFETY: two system calls, which neither allocate nor take a lock.
    unsafe {
        shell.pre_exec(|| {
            let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
            Ok(())
        });
    }
    Ok(shell)
}

/// A shell in which a failure on any line, or in any part of a pipe, fails the whole.
fn add_strict_shell(shell: &mut Command, command: &str) -> io::Result<()> {
    match find_bash() {
        Some(bash) => {
            let script = stopping_at_failures(command, &bash);
            shell.arg(bash).args(BASH_OPTIONS).args(["-c", &script, "check"]);
        }
        None if command.contains("&>") => return Err(io::Error::other("`&>` needs bash")),
        // A shell that has no `pipefail` refuses to start, which is the safe way to be wrong.
        None => {
            let script = stopping_at_failures(command, Path::new("/bin/sh"));
            shell.args(["/bin/sh", "-e"]);
            if command.replace("||", "").contains('|') {
                shell.args(["-o", "pipefail"]);
            }
            shell.args(["-c", &script, "check"]);
        }
    }
    Ok(())
}

/// The system's comes first, so that `PATH` alone cannot replace the shell.
fn find_bash() -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = [PathBuf::from("/bin")].into_iter().chain(env::split_paths(&path));
    folders.map(|folder| folder.join("bash")).find(|bash| bash.is_file())
}

pub struct Running {
    /// Its stdin stays open for as long as we live.
    supervisor: Child,
    /// The supervisor's child that ends everything if we die.
    watcher: Option<i32>,
    status_line: Receiver<String>,
}

impl Running {
    pub fn start(script: &Script, output: PipeWriter) -> io::Result<Self> {
        let mut shell = shell(script)?;
        script.set_surroundings(&mut shell);
        let mut supervisor =
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(output).spawn()?;
        let mut status = BufReader::new(supervisor.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let mut first_line = String::new();
        status.read_line(&mut first_line)?;
        let watcher = first_line.trim().parse().ok();
        let (sender, status_line) = mpsc::channel();
        thread::spawn(move || {
            let mut line = String::new();
            let _ = status.read_line(&mut line);
            let _ = sender.send(line);
        });
        Ok(Self { supervisor, watcher, status_line })
    }

    pub(super) fn wait(&mut self, longest: Duration) -> io::Result<Option<Ending>> {
        Ok(match self.status_line.recv_timeout(longest) {
            Ok(line) => Some(Ending { exit_code: line.trim().parse().ok() }),
            Err(RecvTimeoutError::Disconnected) => Some(Ending { exit_code: None }),
            Err(RecvTimeoutError::Timeout) => None,
        })
    }

    /// Ends the script's group, and the descendants that made groups of their own.
    pub fn end_all(mut self) -> io::Result<()> {
        let leader = Pid::from_child(&self.supervisor);
        // Each is stopped when found, so that none can start another between the look and the kill.
        // The watcher runs on until the last step, in case we are killed before then.
        signal(leader.as_raw_pid(), Signal::STOP);
        let mut family = BTreeSet::from([leader.as_raw_pid()]);
        // One that was already ending can hand its children to the supervisor during a look.
        let mut empty_looks = 0;
        while empty_looks < 2 {
            let mut found: Vec<i32> = children(&family).difference(&family).copied().collect();
            found.retain(|process| Some(*process) != self.watcher);
            empty_looks = if found.is_empty() { empty_looks + 1 } else { 0 };
            for process in found {
                signal(process, Signal::STOP);
                family.insert(process);
            }
        }
        family.remove(&leader.as_raw_pid());
        for process in family {
            signal(process, Signal::KILL);
        }
        let _ = kill_process_group(leader, Signal::KILL);
        self.supervisor.wait().map(drop)
    }
}

fn signal(process: i32, signal: Signal) {
    if let Some(process) = Pid::from_raw(process) {
        let _ = kill_process(process, signal);
    }
}

fn children(parents: &BTreeSet<i32>) -> BTreeSet<i32> {
    if !Path::new("/proc/thread-self/children").exists() {
        return children_by_ps(parents);
    }
    let mut children = BTreeSet::new();
    for parent in parents {
        for thread in
            std::fs::read_dir(format!("/proc/{parent}/task")).into_iter().flatten().flatten()
        {
            let listed =
                std::fs::read_to_string(thread.path().join("children")).unwrap_or_default();
            children.extend(listed.split_whitespace().filter_map(|id| id.parse::<i32>().ok()));
        }
    }
    children
}

fn children_by_ps(parents: &BTreeSet<i32>) -> BTreeSet<i32> {
    let listed = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
    let listed = listed.map(|ps| ps.stdout).unwrap_or_default();
    let mut children = BTreeSet::new();
    for line in String::from_utf8_lossy(&listed).lines() {
        let numbers: Vec<i32> = line.split_whitespace().filter_map(|id| id.parse().ok()).collect();
        if let [process, parent] = numbers[..]
            && parents.contains(&parent)
        {
            children.insert(process);
        }
    }
    children
}

/// Returns whether it was made.
pub fn make_named_pipe(path: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{CWD, Mode, mkfifoat};
        mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR).is_ok()
    }
    #[cfg(not(target_os = "linux"))]
    Command::new("mkfifo").arg(path).status().is_ok_and(|status| status.success())
}
