//! The text of a task, such as a bug report, from `handoff --new` to its pack.
#![no_main]

use std::sync::LazyLock;

use pcl_fuzz::Scratch;

const DATABASE: &str = ".project-loop/project.db";
const LOG: &str = ".project-loop/events.jsonl";

const SEEDS: [&str; 4] = [
    "Wrong total\nTraceback (most recent call last):\n  File \"/x/calc.py\", line 2, in round_cents\n    x\nValueError: é",
    "`Cart.total()` fails\n    at Cart.total (C:\\shop\\web\\cart.js:3:5)\n```js\nnew Cart().total()\n```",
    "### Steps\n- [ ] See https://example.com/o/r/blob/main/calc.py#L1-L2\n<!-- a -->\n> tests/test_calc.py::test_half",
    "端数処理 round_cents\r\n--- a/calc.py\r\n+++ b/calc.py\r\n@@ -1 +1 @@\r\n$ pip list\r\nshop==1.0",
];

/// The project, and its database and log as they were at first.
static PROJECT: LazyLock<(Scratch, [Vec<u8>; 2])> = LazyLock::new(|| {
    let scratch = Scratch::with_code();
    scratch.line("index build").unwrap();
    scratch.line("task create --title One").unwrap();
    let state = [DATABASE, LOG].map(|name| scratch.read(name));
    (scratch, state)
});

libfuzzer_sys::fuzz_target!(init: pcl_fuzz::seed("handoff", SEEDS), |text: &str| {
    let (scratch, [database, log]) = &*PROJECT;
    scratch.write(DATABASE, database);
    scratch.write(LOG, log);
    // With a word before it, no text is blank or a placeholder.
    scratch.run(&["handoff", "--new", &format!("Fix {text}")]).unwrap();
});
