//! A check as a process group, under a shell that outlives everything it starts.

use std::collections::BTreeSet;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// The outer shell only waits. On Linux it also adopts orphans, so that one which left the group
/// can still be found.
pub fn shell(command: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"/bin/sh -c "$1"; exit $?"#, "sh", command]).process_group(0);
    #[cfg(target_os = "linux")]
    // SAFETY: two system calls, which neither allocate nor take a lock.
    unsafe {
        shell.pre_exec(|| {
            let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
            Ok(())
        });
    }
    shell
}

/// Ends what is left in the check's group. If it is being cut short, that includes descendants
/// which made groups of their own; otherwise those are daemons, and meant to stay.
pub fn end(child: &mut Child, is_cut_short: bool) {
    let leader = Pid::from_child(child);
    if is_cut_short {
        // Each is stopped when found, so that none can start another between the look and the kill.
        let _ = kill_process_group(leader, Signal::STOP);
        let mut family = BTreeSet::from([leader.as_raw_pid()]);
        let mut known = 0;
        while family.len() > std::mem::replace(&mut known, family.len()) {
            for (process, parent) in parents() {
                if family.contains(&parent) && family.insert(process) {
                    signal(process, Signal::STOP);
                }
            }
        }
        family.into_iter().for_each(|process| signal(process, Signal::KILL));
    }
    let _ = kill_process_group(leader, Signal::KILL);
}

fn signal(process: i32, signal: Signal) {
    let _ = Pid::from_raw(process).map(|process| kill_process(process, signal));
}

/// Every process with its parent.
#[cfg(target_os = "linux")]
fn parents() -> Vec<(i32, i32)> {
    use bstr::ByteSlice;

    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pairs = entries.filter_map(|entry| {
        let process = entry.file_name().to_str()?.parse().ok()?;
        // `pid (name) state parent …`, where the name may hold anything.
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let parent = stat.rsplit_once_str(") ")?.1.split_str(" ").nth(1)?;
        Some((process, parent.to_str().ok()?.parse().ok()?))
    });
    pairs.collect()
}

#[cfg(not(target_os = "linux"))]
fn parents() -> Vec<(i32, i32)> {
    let listed = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
    let listed =
        listed.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default();
    let pairs = listed.lines().filter_map(|line| {
        let mut numbers = line.split_whitespace().map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    });
    pairs.collect()
}
