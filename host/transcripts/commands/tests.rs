use pcl_component::wit::sessions::CheckKind::{Build, Lint, Test, Types};
use pcl_component::wit::sessions::Outcome::{self, Failed, Passed, Unknown};
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::workspace::Workspace;

const SUCCEEDS: Option<bool> = Some(true);
const FAILS: Option<bool> = Some(false);

fn read_in(folder: &Path, script: &str) -> Command {
    let workspace = Workspace::find(folder, Some(folder));
    Command::read(script, folder, &mut Places::new(&workspace, folder))
}

fn read(script: &str) -> Command {
    read_in(Path::new("/home/me/shop"), script)
}

fn checks(command: &Command, status: Option<bool>, output: &str) -> Vec<(CheckKind, Outcome)> {
    let check = |effect| match effect {
        Effect::Check { kind, outcome, .. } => Some((kind, outcome)),
        _ => None,
    };
    command.judge(status, Some(output)).into_iter().filter_map(check).collect()
}

#[track_caller]
fn assert_results(status: Option<bool>, cases: &[(&str, &str, &[Outcome])]) {
    for (script, output, expected) in cases {
        let results: Vec<_> = checks(&read(script), status, output).iter().map(|it| it.1).collect();
        assert_eq!(results, *expected, "{script}, which printed {output:?}");
    }
}

#[test]
fn checks_are_found_behind_wrappers() {
    let cases = [
        ("cd app && CI=1 timeout 60 npx -y jest@29 --ci", Test),
        ("uv run --with x python -m pytest -q", Test),
        ("bash -lc 'cargo +nightly nextest run'", Test),
        ("pnpm --filter web run test:unit", Test),
        ("npm -w web \\\n test", Test),
        ("yarn workspace web test", Test),
        ("yarn workspaces foreach -A run lint", Lint),
        ("./gradlew clean :app:testDebugUnitTest", Test),
        ("mvn -q -pl core package", Build),
        ("python3 tests/runtests.py basic", Test),
        ("bash scripts/ci.sh", Test),
        ("node --test", Test),
        ("mise run test:ci", Test),
        ("mise exec node@22 -- npm t", Test),
        ("hatch run test", Test),
        ("nx run web:typecheck", Types),
        ("npx turbo run build --filter web", Build),
        ("docker compose -f dev.yml run --rm -e CI=1 app bundle exec rspec", Test),
        ("docker exec app sh -c 'cd /app && go vet ./...'", Lint),
        ("nix develop -c cargo test", Test),
        ("conda run -n shop mypy .", Types),
        ("xcodebuild -scheme Shop test", Test),
        ("cmake --build build", Build),
        ("yarn tsc --noEmit", Types),
        ("./node_modules/.bin/eslint .", Lint),
        ("npm run format:check", Lint),
        ("git diff --check", Lint),
        ("go test $(go list ./... | grep -v e2e)", Test),
        ("result=$(pytest -q)", Test),
        ("pcl --json finish T-0001", Test),
        (r".venv\Scripts\pytest.exe -q", Test),
        (r#""C:\Program Files\nodejs\npm.cmd" run lint"#, Lint),
        (r"Set-Location app; .\gradlew.bat test", Test),
        (r"\pytest", Test),
    ];
    for (script, kind) in cases {
        assert_eq!(checks(&read(script), SUCCEEDS, ""), [(kind, Passed)], "{script}");
    }
}

#[test]
fn a_mention_of_a_check_is_not_one() {
    let scripts = [
        "cat jest.config.js",
        "npm install -D vitest",
        "npm ci",
        "git commit -m 'fix; npm test'",
        "git commit -m \"$(cat <<'END'\nDon't \"skip\"\npytest\nEND\n)\"",
        "echo \"a \\\" && pytest\"",
        "ls # && pytest",
        "cat <<'END'\npytest\nEND\nls",
        "pytest --version",
        "pnpm exec tsc --watch",
        "test -f build",
        "cargo fmt",
        "mise run fmt",
        "npm run test:watch",
        "which pytest",
        "pcl finish T-0001 --dry-run",
        "cd /tmp/other && pytest",
        "Set-Location /tmp/other; pytest",
        "Get-ChildItem tests | Select-Object -First 3",
    ];
    for script in scripts {
        assert_eq!(read(script).judge(SUCCEEDS, Some("")), [], "{script}");
    }
}

#[test]
fn an_unknown_program_is_unclassified_unless_it_prints_a_test_report() {
    for script in ["./bin/smoke", "npm run everything", "python tools/try.py", "go run ."] {
        assert_eq!(read(script).judge(SUCCEEDS, Some("hello")), [Effect::Unclassified], "{script}");
        assert_eq!(checks(&read(script), FAILS, "== 1 failed in 0.1s =="), [(Test, Failed)]);
    }
}

#[test]
fn the_projects_own_files_say_what_its_commands_are() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("pcl.yaml", "commands:\n  lint: cd web && ./tools/gate --strict\n"),
        (
            "package.json",
            r#"{"scripts": {"qa": "npm run inner", "inner": "vitest run", "hi": "echo", "loop": "npm run loop"}}"#,
        ),
        ("Makefile", "pre: types\ntypes:\n\t@mypy .\n"),
        ("justfile", "set shell := ['sh']\ngate: inner\ninner:\n    @cargo clippy\n"),
        ("mise.toml", "[tasks.gate]\ndepends = ['inner']\n[tasks.inner]\nrun = ['go build']\n"),
        ("Taskfile.yml", "tasks:\n  gate:\n    cmds:\n      - task: inner\n  inner: pytest\n"),
    ];
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let read = |script| read_in(folder.path(), script);
    let cases = [
        ("tools/gate --strict src", Lint),
        ("npm run qa", Test),
        ("make pre", Types),
        ("just gate", Lint),
        ("mise run gate", Build),
        ("task gate", Test),
    ];
    for (script, kind) in cases {
        assert_eq!(checks(&read(script), SUCCEEDS, ""), [(kind, Passed)], "{script}");
    }
    assert_eq!(read("npm run hi").judge(SUCCEEDS, None), []);
    for script in ["tools/gate --other", "npm run loop"] {
        assert_eq!(read(script).judge(SUCCEEDS, None), [Effect::Unclassified], "{script}");
    }
}

#[test]
fn success_counts_only_for_checks_that_decide_the_exit_status() {
    assert_results(
        SUCCEEDS,
        &[
            ("pytest | tail", "", &[Unknown]),
            ("pytest || true", "", &[Unknown]),
            ("pytest; ls", "", &[Unknown]),
            ("(pytest && ls) | tail", "", &[Unknown]),
            ("(pytest)\nls", "", &[Unknown]),
            ("bash -c pytest | tail", "", &[Unknown]),
            ("tsc &", "", &[Unknown]),
            ("pytest >log 2>&1\n", "", &[Passed]),
            ("ls; pytest &&\n ls | wc", "", &[Passed]),
            ("set -eo pipefail\npytest | tail\nls", "", &[Passed]),
            ("set -xe\npytest\nls", "", &[Passed]),
            ("set -o errexit\npytest\nls", "", &[Passed]),
            ("pytest || exit 1; ls", "", &[Passed]),
            ("ruff check && mypy . && pytest | tail", "", &[Passed, Passed, Unknown]),
        ],
    );
}

#[test]
fn a_failure_is_that_of_one_check_and_later_ones_never_ran() {
    assert_results(
        FAILS,
        &[
            ("pytest", "", &[Failed]),
            ("golangci-lint run && go test", "a.go:1:2: unused\n1 issues:", &[Failed]),
            ("golangci-lint run && go test", "0 issues.\nFAIL\tshop\t0.1s", &[Passed, Failed]),
            ("go build && go test", "./a.go:3:2: undefined: total", &[Failed]),
            (
                "go build && go test",
                "a_test.go:3:2: undefined: x\nFAIL\tshop [build failed]",
                &[Passed, Failed],
            ),
            ("pytest a && pytest b", "2 passed in 0.1s\n1 failed in 0.1s", &[Passed, Failed]),
            ("pytest && git commit", "2 passed in 0.1s\nnothing to commit", &[Passed]),
            ("go build && ./shop", "usage: shop", &[Passed]),
            ("pytest; tsc", "2 passed in 0.1s\na.ts(1,1): error TS1: no", &[Passed, Failed]),
            ("pytest", "Exit code 127\nbash: pytest: command not found", &[]),
            ("npm test", "npm error Missing script: \"test\"", &[]),
            ("cd gone && pytest", "cd: gone: No such file or directory", &[]),
            ("pytest", "Exit code 143\nCommand timed out after 2m", &[Unknown]),
        ],
    );
}

#[test]
fn what_a_check_prints_stands_in_for_a_hidden_status() {
    assert_results(
        SUCCEEDS,
        &[
            ("cargo test | tail -2", "test result: ok. 12 passed; 0 failed", &[Passed]),
            ("pytest | tail", "\x1b[31m== 10 failed, 3 passed in 1s ==\x1b[0m", &[Failed]),
            ("go test ./... | tail", "ok  \tshop/cart\t0.4s", &[Passed]),
            ("go test ./... | tail", "ok  \tshop/cart\t0.4s\nFAIL", &[Failed]),
            ("go test ./... | head -1", "ok  \tshop/cart\t0.4s", &[Unknown]),
            ("go test ./... | grep -i fail", "", &[Passed]),
            ("mise run lint | tail", "[lint:go] 0 issues.\n[lint:sh] ERROR task failed", &[Failed]),
            ("bun test | tail", "Task 1 failed: on purpose\n 4 pass\n 0 fail", &[Passed]),
            ("node --test | tail", "# pass 4\n# fail 1", &[Failed]),
            ("rake test | tail", "5 runs, 9 assertions, 0 failures, 1 errors", &[Failed]),
            ("./gradlew test | tail", "BUILD SUCCESSFUL in 3s", &[Passed]),
            ("mvn -q compile | tail", "[ERROR] /shop/A.java:[3,9] cannot find symbol", &[Unknown]),
            ("rspec | tail", "5 examples, 0 failures", &[Passed]),
            ("eslint . | tail", "✖ 2 problems (0 errors, 2 warnings)", &[Passed]),
            ("npm run typecheck | tail", "> shop@1 typecheck\n> tsc --noEmit\n", &[Passed]),
            ("tsc | grep cart.ts", "", &[Unknown]),
            ("tsc >/dev/null; ls", "", &[Unknown]),
            ("pytest >log; echo \"exit: $?\"", "exit: 1", &[Failed]),
            ("pytest | tail -0; echo rc=${PIPESTATUS[0]}", "rc=0", &[Passed]),
            ("pytest >log && echo good || echo bad", "bad", &[Failed]),
            ("pcl finish T-1 | tail -3", "T-0001 is not proved: INCOMPLETE_VALIDATION", &[Failed]),
            ("pcl finish", "1. Run the checks, which close T-0001", &[]),
        ],
    );
}

#[test]
fn writes_through_the_shell_are_edits_in_their_order() {
    let kinds = |script| -> Vec<FileKind> {
        let kind = |effect| if let Effect::Write(kind) = effect { Some(kind) } else { None };
        read(script).judge(SUCCEEDS, None).into_iter().filter_map(kind).collect()
    };
    let of_code = [
        "cat > a.py <<EOF\nx\nEOF",
        "echo x >>requirements.txt",
        "sed -i.bak s/a/b/ a.py b.md",
        "(cd /tmp; ls); git rm src/a.py",
        "python3 - <<'END'\np = 'src/a.py'\nopen(p, 'w').write('x')\nEND",
        "git worktree add -b x ../elsewhere && cd ../elsewhere && git apply x.patch",
    ];
    for script in of_code {
        assert_eq!(kinds(script), [FileKind::Code], "{script}");
    }
    assert_eq!(kinds("echo x > docs/a.md"), [FileKind::Prose]);
    let of_nothing = [
        "cd /tmp && echo x > a",
        "cd $(mktemp -d) && echo x > a.py",
        "echo x > $LOG",
        "echo x >&2",
        "cat a 2>err",
        "pytest > log",
        "sed -n 1p a.py",
        "rm -r dist",
        "python3 -c \"print(open('a.json').read())\"",
    ];
    for script in of_nothing {
        assert_eq!(kinds(script), [], "{script}");
    }

    let command = read("pytest && sed -i s/a/b/ a.py");
    assert!(matches!(command.judge(SUCCEEDS, None)[..], [Effect::Check { .. }, Effect::Write(_)]));
    assert!(matches!(command.judge(FAILS, Some(""))[..], [Effect::Check { .. }]));
}

const SHELL_PIECES: &[&str] = &[
    "'", "\"", "\\", "<<", ">", "&", "|", "(", ")", "$(", "x=", "#", "\n", " ", "2", "é", "sh -c ",
    "npm ",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_mix_of_shell_syntax_panics_or_is_a_check(
        pieces in prop::collection::vec(select(SHELL_PIECES), 0..12),
    ) {
        prop_assert_eq!(checks(&read(&pieces.concat()), FAILS, ""), []);
    }
}
