//! Checklists and the exports of other trackers, through `task import`.
#![no_main]

use std::sync::LazyLock;

use pcl_fuzz::Scratch;

const SEEDS: [&str; 3] = [
    "# A\n- [ ] 1. One\n  more\n  - [x] **Two**\n### [ ] Three\n* [-] ~~Four~~\n",
    r#"[{"number": 1, "title": "a", "body": "Depends on #2 (b), o/r#3\n- [ ] #2", "state": "OPEN"},
        {"url": "https://github.com/o/r/issues/2", "title": "b", "blockedBy": {"nodes": [{"number": 1}]}}]"#,
    r#"{"id": "bd-1", "title": "a", "status": "hooked", "priority": 1, "comments": [{"text": "c"}]}
       {"id": "bd-2", "title": "b", "status": "open", "dependencies": [{"depends_on_id": "bd-1", "type": "blocks"}]}"#,
];

/// It has tasks already, so that updates are tried too.
static PROJECT: LazyLock<Scratch> = LazyLock::new(|| {
    let scratch = Scratch::create();
    for seed in SEEDS {
        scratch.write("tasks", seed);
        scratch.line("task import tasks").unwrap();
    }
    scratch
});

libfuzzer_sys::fuzz_target!(init: pcl_fuzz::seed("import", SEEDS), |bytes: &[u8]| {
    PROJECT.write("tasks", bytes);
    PROJECT.line("task import tasks --dry-run");
});
