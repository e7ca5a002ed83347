//! What an agent writes to a hook's stdin. The first two bytes pick the event and the agent.
#![no_main]

use std::fs::File;
use std::os::fd::AsRawFd;
use std::sync::LazyLock;

use pcl_fuzz::Scratch;

const EVENTS: [&str; 5] = ["start", "prompt", "before-tool", "after-tool", "stop"];
const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "cursor", "copilot"];
const SEEDS: [&str; 5] = [
    r#"{"session_id": "a", "cwd": ".", "source": "compact", "transcript_path": null}"#,
    r#"{"session_id": "a", "prompt": "Fix round_cents in calc.py \ud83d", "permission_mode": "plan"}"#,
    r#"{"session_id": "a", "timestamp": 1, "prompt_response": "Done", "tool_input": {"a": [1]}}"#,
    r#"{"conversation_id": "a", "workspace_roots": ["a", "."], "status": "aborted", "cursor_version": "2"}"#,
    r#"{"sessionId": "a", "last_assistant_message": "Shall I?", "background_tasks": []}"#,
];

unsafe extern "C" {
    safe fn dup2(from: i32, to: i32) -> i32;
}

/// It has a task in progress, with a check.
static PROJECT: LazyLock<Scratch> = LazyLock::new(|| {
    let scratch = Scratch::with_code();
    std::env::set_current_dir(&scratch.root).unwrap();
    scratch.line("start One --check true").unwrap();
    scratch
});

fn seed() {
    let inputs = (0..).zip(SEEDS).map(|(pick, text)| [&[pick, pick], text.as_bytes()].concat());
    pcl_fuzz::seed("hook", inputs);
}

libfuzzer_sys::fuzz_target!(init: seed(), |bytes: &[u8]| {
    let &[event, agent, ref payload @ ..] = bytes else { return };
    let event = EVENTS[usize::from(event) % EVENTS.len()];
    let agent = AGENTS[usize::from(agent) % AGENTS.len()];
    // A payload names the folder to work in, which must not be a real project.
    if payload.contains(&b'/') {
        return;
    }
    PROJECT.write("home/stdin", payload);
    let stdin = File::open(PROJECT.root.join("home/stdin")).unwrap();
    assert_eq!(dup2(stdin.as_raw_fd(), 0), 0);
    if event == "after-tool" {
        PROJECT.write("edited.py", payload);
    }
    // No payload may make a hook fail.
    PROJECT.run(&["hook", event, "--agent", agent]).unwrap();
});
