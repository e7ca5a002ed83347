//! What anybody who can push may put on the shared ref, through `sync --dry-run`.
#![no_main]

use std::process::Command;
use std::sync::LazyLock;

use pcl_fuzz::Scratch;

const SET_UP: [&str; 7] = [
    "start One --check true",
    "task create --title Two --goal G-1 --owner ada",
    "task depend T-2 --on T-1",
    "task note T-2 Noted",
    "finish T-1",
    "task claim --owner ada --sync .",
    "sync .",
];

/// The project, which is its own remote, and the changes that it has sent.
static PROJECT: LazyLock<(Scratch, Vec<u8>)> = LazyLock::new(|| {
    let scratch = Scratch::create();
    scratch.write("calc.py", "x = 1\n");
    shell(&scratch, "git init -q");
    for line in SET_UP {
        scratch.line(line).unwrap();
    }
    let sent = shell(&scratch, "git show refs/pcl/sync:changes-v1.jsonl");
    (scratch, sent)
});

fn shell(scratch: &Scratch, script: &str) -> Vec<u8> {
    let done = Command::new("sh").args(["-c", script]).current_dir(&scratch.root).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    done.stdout
}

libfuzzer_sys::fuzz_target!(init: pcl_fuzz::seed("sync", [&PROJECT.1]), |bytes: &[u8]| {
    let head = format!(
        "commit refs/pcl/sync\ncommitter A <a> 0 +0000\ndata 0\nM 100644 inline changes-v1.jsonl\ndata {}\n",
        bytes.len()
    );
    let scratch = &PROJECT.0;
    scratch.write(".git/script", [head.as_bytes(), bytes].concat());
    shell(scratch, "git fast-import --quiet --force < .git/script");
    // No content of the file may keep a clone from syncing.
    scratch.line("sync . --dry-run").unwrap();
});
