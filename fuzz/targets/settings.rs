//! What people write and type, through the commands that read it. The first byte picks the file.
#![no_main]

use std::sync::LazyLock;

use pcl_fuzz::Scratch;
use serde_json::Value;

const DATABASE: &str = ".project-loop/project.db";
const LOG: &str = ".project-loop/events.jsonl";
const WORKFLOW: &str = ".project-loop/workflows/defect_repair.yaml";
const REPORT: &str = ".project-loop/evidence/agent-runs/J-0001/output.md";

/// A file, what it holds at first, and the commands that read it.
const FILES: [(&str, &str, &[&str]); 12] = [
    (
        "pcl.yaml",
        "commands: {test: make, e2e: {disabled: true}}\nfinish:\n  checks: [test]\n\
         code_index:\n  sensitive_exclude: ['*.key', ./a/]\nloop: {lease_ttl_seconds: 5}\n",
        &["validate"],
    ),
    (
        WORKFLOW,
        include_str!("../../host/cli/records/run/workflows/defect_repair.yaml"),
        &["loop run defect_repair"],
    ),
    (
        ".mcp.json",
        "{\"a\": [1], \"mcpServers\": {\n\t\"pcl\": {}, \"b\": {}}}",
        &["setup claude --remove", "setup claude"],
    ),
    (
        ".gemini/settings.json",
        "// a\n{\"hooks\": {\"AfterAgent\": [{\"hooks\": [{}, /* , */ {\"command\": \"pcl hook stop\"}]}]}}",
        &["setup gemini --no-hooks", "setup gemini", "setup gemini --remove"],
    ),
    (
        ".codex/config.toml",
        "a = 1 # b\n[mcp_servers.c]\nd = ''\n",
        &["setup codex", "setup codex --remove"],
    ),
    (
        "AGENTS.md",
        "a\r\n<!-- project-loop-harness:start -->\r\nb\r\n<!-- project-loop-harness:end -->",
        &["init --force --dry-run"],
    ),
    ("new/Makefile", "A := b\ntest lint: c\n\td\n", &["init --dry-run --target"]),
    ("new/package.json", "{\"scripts\": {\"test\": \"jest\"}}", &["init --dry-run --target"]),
    (
        REPORT,
        "# Done\n## Findings\n## Evidence\n",
        &["ingest-agent-run .project-loop/evidence/agent-runs/J-0001/output.md"],
    ),
    (
        "rubric.json",
        r#"{"contract_version": "rubric/v1", "acceptance_criteria": [{"criterion": "a", "met": "yes",
            "evidence_id": "E-1"}], "regression_risk": {"level": "low", "notes": null},
            "test_evidence": [], "confidence_score": 0.5}"#,
        &[
            "verification record --run WR-1 --result approved --reason a --rubric-file rubric.json",
            "verification read V-1",
        ],
    ),
    ("typed", "1 Aug 2026", &["report kpi --since", "sessions facts --provider codex --until"]),
    ("typed", "t-1", &["task read", "task create --title", "receipt show"]),
];

/// The project, and its database and log as they were at first.
static PROJECT: LazyLock<(Scratch, [Vec<u8>; 2])> = LazyLock::new(|| {
    let scratch = Scratch::create();
    for line in ["init", "task create --title a", "loop run defect_repair"] {
        scratch.line(line).unwrap();
    }
    let state = [DATABASE, LOG].map(|name| scratch.read(name));
    (scratch, state)
});

fn seed() {
    let inputs = (0..).zip(FILES).map(|(file, (_, text, _))| [&[file], text.as_bytes()].concat());
    pcl_fuzz::seed("settings", inputs);
}

libfuzzer_sys::fuzz_target!(init: seed(), |bytes: &[u8]| {
    let Some((&file, bytes)) = bytes.split_first() else { return };
    let (name, _, lines) = FILES[usize::from(file) % FILES.len()];
    let (scratch, [database, log]) = &*PROJECT;
    scratch.write(DATABASE, database);
    scratch.write(LOG, log);
    scratch.write(name, bytes);
    for line in lines {
        let last = match name.split_once('/') {
            Some(("new", _)) => Some(scratch.root.join("new").to_string_lossy().into_owned()),
            _ => (name == "typed").then(|| String::from_utf8_lossy(bytes).replace('/', "-")),
        };
        let done = scratch.run(&Vec::from_iter(line.split(' ').chain(last.as_deref())));
        if *line == "setup claude" && done.is_some() {
            // Read as `pcl` reads it: a key that occurs twice has its last value.
            let text = scratch.read(name);
            assert!(serde_json::from_slice::<Value>(&text).is_ok_and(|it| !it["mcpServers"].is_null())
                || serde_json::from_slice::<Value>(bytes).is_err());
        }
    }
    let _ = std::fs::remove_file(scratch.root.join(name));
});
