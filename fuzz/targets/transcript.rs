//! Transcripts, from discovery to a bundle that must reconcile. The first byte picks the provider,
//! and a form feed ends a file.
#![no_main]

use std::sync::LazyLock;

use pcl_fuzz::Scratch;

const PROVIDERS: [(&str, &str, &str); 5] = [
    ("claude", "claude/projects/p", include_str!("../seeds/claude.jsonl")),
    ("codex", "codex/sessions", include_str!("../seeds/codex.jsonl")),
    ("gemini", ".gemini/tmp/p/chats", include_str!("../seeds/gemini.jsonl")),
    ("pi", ".pi/agent/sessions/p", include_str!("../seeds/pi.jsonl")),
    ("copilot", ".copilot/session-state", include_str!("../seeds/copilot.jsonl")),
];
const FILES: [&str; 3] = ["a", "b", "agent-c"];

static SCRATCH: LazyLock<Scratch> = LazyLock::new(Scratch::create);

fn seed() {
    let mut inputs = Vec::new();
    for (provider, (_, _, sample)) in (0..).zip(PROVIDERS) {
        let lines: Vec<_> = sample.split_inclusive('\n').collect();
        for part in lines.chunks(6) {
            let text = format!("{0}{1}\x0c{0}{1}", lines[0], part.concat());
            inputs.push([&[provider], text.as_bytes()].concat());
        }
    }
    pcl_fuzz::seed("transcript", inputs);
}

libfuzzer_sys::fuzz_target!(init: seed(), |bytes: &[u8]| {
    let Some((&provider, bytes)) = bytes.split_first() else { return };
    let (provider, folder, _) = PROVIDERS[usize::from(provider) % PROVIDERS.len()];
    let mut files = bytes.split(|byte| *byte == 0x0c);
    for name in FILES {
        let path = format!("home/{folder}/{name}.jsonl");
        SCRATCH.write(&path, files.next().unwrap_or_default());
    }
    SCRATCH.write("home/.gemini/tmp/p/.project_root", "/shop");
    let line = format!("sessions bundle --provider {provider} --workspace /shop --until 1h");
    assert_eq!(SCRATCH.line(&line).unwrap()["ok"], true);
});
