use proptest::prelude::*;
use proptest::sample::select;

use super::*;

fn of(script: &str) -> Effects {
    effects(&shell::steps(script), &|path| !path.has_root())
}

#[test]
fn checks_are_found_behind_wrappers() {
    let cases = [
        ("cd app && CI=1 timeout 60 npx -y jest@29 --ci", Test),
        ("uv run --with x python -m pytest -q", Test),
        ("bash -lc 'cargo +nightly nextest run'", Test),
        ("pnpm --filter web run test:unit", Test),
        ("npm run lint && \\\n npm test", Test),
        ("./gradlew clean :app:test", Test),
        ("python3 tests/runtests.py basic", Test),
        ("node --test", Test),
        ("yarn tsc --noEmit", Types),
        ("./node_modules/.bin/eslint .", Lint),
        ("git diff --check", Lint),
        ("go build ./...", Build),
    ];
    for (script, kind) in cases {
        assert_eq!(of(script).check.map(|found| found.kind), Some(kind), "{script}");
    }
}

#[test]
fn a_mention_of_a_check_is_not_one() {
    let scripts = [
        "cat jest.config.js",
        "npm install -D vitest",
        "git commit -m 'fix; npm test'",
        "echo \"a \\\" && pytest\"",
        "ls # && pytest",
        "cat <<'END'\npytest\nEND\nls",
        "pytest --version",
        "test -f build",
        "cargo fmt",
        "which pytest",
    ];
    for script in scripts {
        assert!(of(script).check.is_none(), "{script}");
    }
}

#[test]
fn a_pipe_or_a_later_command_hides_the_exit_status() {
    let is_hidden = |script| of(script).check.unwrap().status_is_hidden;
    for script in
        ["pytest | tail", "pytest || true", "pytest; ls", "(pytest && ls) | tail", "pytest &"]
    {
        assert!(is_hidden(script), "{script}");
    }
    let plain =
        ["pytest >log 2>&1\n", "ls; pytest &&\n ls | wc", "set -eo pipefail\npytest | tail\nls"];
    for script in plain {
        assert!(!is_hidden(script), "{script}");
    }
}

#[test]
fn writes_through_the_shell_are_edits() {
    for script in ["cat > a.py <<EOF\nx\nEOF", "echo x >>a.py", "sed -i.bak s/a/b/ a.py"] {
        assert!(of(script).writes, "{script}");
    }
    for script in [
        "cd /tmp && echo x > a",
        "echo x > $LOG",
        "echo x >&2",
        "cat a 2>err",
        "pytest > log",
        "sed -n 1p a.py",
    ] {
        assert!(!of(script).writes, "{script}");
    }
    assert!(of("pytest && sed -i s/a/b/ a.py").check.is_none());
}

#[test]
fn a_summary_line_gives_the_result() {
    assert_eq!(printed_result("test result: ok. 12 passed; 0 failed"), Outcome::Passed);
    assert_eq!(printed_result("== 10 failed, 3 passed in 1s =="), Outcome::Failed);
    assert_eq!(printed_result("collecting ..."), Outcome::Unknown);
}

const SHELL_PIECES: &[&str] =
    &["'", "\"", "\\", "<<", ">", "&", "|", "(", "#", "\n", " ", "2", "é", "sh -c ", "npm "];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_mix_of_shell_syntax_panics_or_is_a_check(
        pieces in prop::collection::vec(select(SHELL_PIECES), 0..12),
    ) {
        prop_assert!(of(&pieces.concat()).check.is_none());
    }
}
