//! What test runners print, and the reports that they write.
#![no_main]

use std::path::Path;

use pcl_code::test_results::{self, go, jest, junit};

const SEEDS: [&str; 8] = [
    r#"<?xml version="1.0"?><testsuites><testsuite name="s"><testcase classname="t.m.K" name="a &lt; b" file="t/m.py">
       <failure><![CDATA[x]]></failure></testcase><testcase name="c"><skipped/></testcase></testsuite></testsuites>"#,
    r#"{"testResults": [{"name": "/shop/a.test.js", "status": "failed",
       "assertionResults": [{"ancestorTitles": ["a"], "title": "b", "status": "passed"}]}]}"#,
    "     Running tests/it.rs (target/it-1a)\nrunning 2 tests\ntest a ... x\nok\ntest b ... FAILED\n\
     failures:\n---- c stdout ----\ntest result: FAILED. 1 passed; 1 failed\n",
    "  TRY 2 PASS [ 0.1s] (1/2) calc a\n     Summary [ 0.1s] 2/3 tests run: 1 passed, 1 failed\n",
    "{\"Action\":\"output\",\"Package\":\"p\",\"Test\":\"T\",\"Output\":\"x\\n\"}\n\
     {\"Action\":\"fail\",\"Package\":\"p\"}\n--- FAIL: TestA (0.00s)\nFAIL\tm/a\t0.1s\nok  \tm/b\t0.1s\n",
    "TAP version 13\n# Subtest: a\n    not ok 1 - b \\# 1\n      ---\n      ...\nok 1 - a # SKIP\n",
    "▶ a\n  ✔ b (1ms)\n  ✖ c (2ms) # TODO\n✖ a (3ms)\nℹ tests 2\n✖ failing tests:\n",
    "FAILED t.py::a[x - y] - b\n1 failed, 2 passed in 0.1s\nFAIL: a (m.T.a)\nRan 3 tests\nFAILED (failures=1)\n\
     Tests run: 4, Failures: 1, Errors: 0, Skipped: 1\nTests: 1 failed, 2 total\n",
];

libfuzzer_sys::fuzz_target!(init: pcl_fuzz::seed("results", SEEDS), |text: &str| {
    let folder = Path::new("/shop");
    for report in [junit::read(text, folder), jest::read(text, folder)].into_iter().flatten() {
        let counts = report.counts;
        assert_eq!((counts.passed + counts.failed + counts.skipped) as usize, report.tests.len());
    }
    assert!(go::events_as_text(text).len() <= text.len());

    let report = test_results::read_output(text, folder);
    if !text.contains('\r') {
        assert_eq!(test_results::read_output(&text.replace('\n', "\r\n"), folder), report);
    }
});
