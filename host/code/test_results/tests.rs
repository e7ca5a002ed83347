//! The odd corners of each format. `tests/cli/proof/runners.rs` runs the real programs.

use proptest::prelude::*;

use super::*;

const FOLDER: &str = "/shop";

/// `+` passed, `-` failed and `~` skipped, and then the totals.
fn shown(report: Option<TestReport>) -> String {
    let TestReport { tests, counts, stopped_early } = report.unwrap();
    let mut text = String::new();
    for test in tests {
        let mark = match test.status {
            TestStatus::Passed => '+',
            TestStatus::Failed => '-',
            TestStatus::Skipped => '~',
        };
        text += &format!("{mark}{}:{} ", test.suite, test.name);
    }
    let end = if stopped_early { " stopped" } else { "" };
    format!("{text}{}/{}/{}{end}", counts.passed, counts.failed, counts.skipped)
}

/// It must read the same whatever a terminal made of the ends of its lines.
fn printed(output: &str) -> String {
    let read = |output: &str| shown(read_output(output, Path::new(FOLDER)));
    for ending in ["\r\n", "\r\r\n", "\r", "  \n"] {
        assert_eq!(read(&output.replace('\n', ending)), read(output), "{ending:?}");
    }
    read(output)
}

#[test]
fn other_output_is_no_report() {
    for output in ["", "ok\n", "OK\n", "built 3 targets in 1.2s\n", "✔ saved (3ms)\n"] {
        assert_eq!(read_output(output, Path::new(FOLDER)), None, "{output}");
    }
}

#[test]
fn what_a_rust_test_prints_is_not_a_result() {
    let output = "     Running unittests src/lib.rs (target/debug/deps/calc-1a2b)

running 3 tests
test a ... hello
ok
test b - should panic ... FAILED
test c ... ignored, slow

failures:

---- b stdout ----
test fake ... ok

test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.06s
";
    assert_eq!(printed(output), "+calc:a -calc:b ~calc:c 1/1/1 stopped");
}

#[test]
fn a_rust_binary_that_ends_without_a_summary_has_failed() {
    let output =
        "     Running tests/it.rs (target/debug/deps/it-1a2b)\n\nrunning 2 tests\ntest a ... ok\n";
    assert_eq!(printed(output), "+it:a -it: 1/1/0 stopped");
}

#[test]
fn the_last_try_of_a_retried_test_holds() {
    let output = "  TRY 1 FAIL [   0.005s] (───) calc a
  TRY 2 PASS [   0.005s] (1/2) calc a
     SIGSEGV [   0.005s] calc::it b
     Summary [   0.080s] 2/3 tests run: 1 passed (1 flaky), 1 failed, 0 skipped
";
    assert_eq!(printed(output), "+calc:a -calc::it:b 1/1/0 stopped");
}

#[test]
fn plain_go_output_names_failures_and_packages_that_do_not_build() {
    let output = "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tm/a\t0.002s\nFAIL\tm/b [build failed]\nok  \tm/c\t0.1s\n";
    assert_eq!(printed(output), "-m/a:TestA -m/b: 1/2/0");
}

#[test]
fn an_error_message_in_tap_is_not_a_result() {
    let output = "TAP version 13
# Subtest: sums
    # Subtest: a \\# 1
    not ok 1 - a \\# 1
      ---
      error: |-
        ...
        ok 9 - fake
      ...
    ok 2 - b # TODO
not ok 1 - sums
not ok 2 - /shop/test/b.test.js
ok 3 - /shop/test/empty.test.js
";
    assert_eq!(printed(output), "-:sums > a # 1 ~:sums > b -test/b.test.js: 0/2/1");
}

#[test]
fn summaries_give_totals_and_the_names_of_failures() {
    let pytest =
        "FAILED t.py::test_a[x - y] - assert 0\nERROR u.py\n1 failed, 2 passed, 1 error in 0.03s\n";
    assert_eq!(printed(pytest), "-t.py:test_a[x - y] -u.py: 2/2/0");
    assert_eq!(printed("===== 3 tests collected in 0.01s =====\n"), "0/0/0");
    assert_eq!(printed("Tests:       1 failed, 1 todo, 1 passed, 3 total\n"), "1/1/1");
    assert_eq!(printed("      Tests  1 failed | 2 passed (3)\n"), "2/1/0");
    assert_eq!(printed("[INFO] Tests run: 4, Failures: 1, Errors: 0, Skipped: 1\n"), "2/1/1");
    let unittest =
        "FAIL: test_a (m.T.test_a)\nRan 3 tests in 0.1s\n\nFAILED (failures=1, skipped=1)\n";
    assert_eq!(printed(unittest), "-m.T:test_a 1/1/1");
}

#[test]
fn junit_is_read_whole_or_not_at_all() {
    let read = |xml: &str| junit::read(xml, Path::new(FOLDER));
    let xml = r#"<?xml version="1.0"?><testsuite name="s">
        <testcase classname="a.Sum" name="x &lt; y"><flakyFailure/></testcase>
        <testcase name="b"><system-out><![CDATA[<failure/>]]></system-out><skipped/></testcase>
        <testcase classname="t.m.K" name="c" file="t/m.py"><error/></testcase></testsuite>"#;
    assert_eq!(shown(read(xml)), "+a.Sum:x < y ~s:b -t/m.py:K::c 1/1/1");
    assert_eq!(read(&xml.repeat(2)).unwrap().tests.len(), 6);
    assert_eq!(read(&xml.replace("</testsuite>", "")), None);
    assert_eq!(read("<coverage><testsuite/></coverage>"), None);
}

#[test]
fn a_long_name_above_many_tests_is_over_the_limit() {
    let (long, folder) = ("a".repeat(1 << 20), Path::new(FOLDER));
    for (count, is_read) in [(2, true), (65, false)] {
        let many = |line: &str| line.repeat(count);
        for output in [
            format!("   Doc-tests {long}\nrunning 1 test\n{}", many("test a ... ok\n")),
            format!("{}ok  \t{long}\n", many("--- PASS: TestA (0s)\n")),
            format!("TAP version 13\n# Subtest: {long}\n{}", many("  ok 1\n")),
        ] {
            assert_eq!(read_output(&output, folder).is_some(), is_read);
        }
        let xml = |count: usize| {
            format!("<testsuite name='{long}'>{}</testsuite>", "<testcase/>".repeat(count))
        };
        assert_eq!(junit::read(&xml(count), folder).is_some(), is_read);
        assert_eq!(merge(vec![junit::read(&xml(1), folder).unwrap(); count]).is_some(), is_read);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_output_makes_a_reader_panic(pieces in prop::collection::vec(prop::sample::select(&[
        "\n", " ", "\t", "é", "4294967295", "[", "] ", " (", "ms)", " - ", " ... ", "test ", "ok ",
        "running 1 test", "test result: ", "TAP version ", "# Subtest: ", "ℹ tests ", "▶ ", "✖ ",
        "FAILED ", "FAIL", "--- FAIL: ", " passed", " in 1s", "Summary", " run: ", "<testsuite>",
        "<testcase>", "</testcase>", "</testsuite>",
    ][..]), 0..40)) {
        let text = pieces.concat();
        read_output(&text, Path::new(FOLDER));
        junit::read(&text, Path::new(FOLDER));
        go::events_as_text(&text);
    }
}
