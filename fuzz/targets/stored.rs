//! What `pcl` stored, after any damage, through the commands that read it. The first byte picks
//! the file.
#![no_main]

use std::sync::LazyLock;

use pcl_fuzz::Scratch;

const FILES: [(&str, &[&str]); 6] = [
    (
        ".project-loop/evidence/context-receipts/e-0001-impact-v0.json",
        &["context pack --task T-1 --include-source", "receipt show E-1", "verification stats"],
    ),
    (
        ".project-loop/evidence/adhoc/e-0002-adhoc-v0.json",
        &["evidence show E-2", "context pack --task T-1"],
    ),
    (".project-loop/evidence/proof/e-0004-completion-v1.json", &["resume"]),
    (
        ".project-loop/evidence/session-bundles/e-0005-session-bundle-v1.json",
        &["sessions verify .project-loop/evidence/session-bundles/e-0005-session-bundle-v1.json"],
    ),
    (".project-loop/events.jsonl", &["audit check", "audit flush"]),
    ("calc.py", &["context pack --task T-1 --include-source"]),
];
const SET_UP: [&str; 5] = [
    "handoff --new round_cents",
    "evidence add --file calc.py --copy --summary a --task T-1",
    "finish --task T-1 --emit-packet",
    "sessions bundle --provider claude --workspace /shop --record",
    "validate --strict",
];

/// The project, and each file as it was at first.
static PROJECT: LazyLock<(Scratch, [Vec<u8>; FILES.len()])> = LazyLock::new(|| {
    let scratch = Scratch::create();
    scratch.write("calc.py", "class Bill:\n    def round_cents(self):\n        pass\n\nx = 1\n");
    scratch.write("pcl.yaml", "commands: {test: 'true'}");
    scratch.write(".ignore", "/home\n");
    scratch.write("home/claude/projects/p/a.jsonl", include_str!("../seeds/claude.jsonl"));
    SET_UP.iter().for_each(|line| assert_eq!(scratch.line(line).unwrap()["ok"], true));
    // As in a project of the Python tool, no digest stops an edited artifact from being read.
    let database = rusqlite::Connection::open(scratch.root.join(".project-loop/project.db"));
    let forget = "UPDATE events SET payload_json = json_remove(payload_json, '$.artifact_sha256')";
    database.unwrap().execute(forget, []).unwrap();
    scratch.line("audit repair --apply").unwrap();
    let originals = FILES.map(|(name, _)| scratch.read(name));
    (scratch, originals)
});

fn seed() {
    pcl_fuzz::seed("stored", (0..).zip(&PROJECT.1).map(|(file, it)| [&[file], &it[..]].concat()));
}

libfuzzer_sys::fuzz_target!(init: seed(), |bytes: &[u8]| {
    let Some((&file, bytes)) = bytes.split_first() else { return };
    let (file, (scratch, originals)) = (usize::from(file) % FILES.len(), &*PROJECT);
    let (name, lines) = FILES[file];
    scratch.write(name, bytes);
    lines.iter().for_each(|line| drop(scratch.line(line)));
    scratch.write(name, &originals[file]);
});
