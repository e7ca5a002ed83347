//! The commands' text. `tools/runners` runs such commands with the real programs.

use super::choose;
use crate::wit::impact::{ChangedPath, ExplainRequest, Manifest};

/// The suggested commands, a line each. An empty `configured` means that there is none.
fn suggested(changed: &[&str], manifests: &[(&str, &str)], configured: &str) -> String {
    let changed = changed.iter().map(|&path| ChangedPath {
        path: path.into(),
        indexed: true,
        deleted: false,
        says_test: false,
    });
    let manifests =
        manifests.iter().map(|&(path, text)| Manifest { path: path.into(), text: text.into() });
    let request = ExplainRequest {
        leads: vec![],
        further_tests: vec![],
        changed: changed.collect(),
        manifests: manifests.collect(),
        test_command: (!configured.is_empty()).then(|| configured.into()),
        environment: None,
    };
    let commands: Vec<String> = choose(&request).0.into_iter().map(|run| run.command).collect();
    commands.join("\n")
}

#[track_caller]
fn check(changed: &str, manifests: &[(&str, &str)], cases: &[(&str, &str)]) {
    for (configured, expected) in cases {
        assert_eq!(suggested(&[changed], manifests, configured), *expected, "from {configured:?}");
    }
}

#[test]
fn pytest_gets_the_path_where_no_option_can_take_it() {
    check(
        "tests/test_a.py",
        &[],
        &[
            ("", "python3 -m pytest tests/test_a.py"),
            ("uv run --extra dev pytest -q", "uv run --extra dev pytest tests/test_a.py -q"),
            ("pytest -q --cov", "pytest tests/test_a.py -q --cov --no-cov"),
            ("pytest -q tests/ -m 'not slow'", "pytest tests/test_a.py -q -m 'not slow'"),
            (
                "A=\"b c\" .venv/bin/python -m pytest",
                "A=\"b c\" .venv/bin/python -m pytest tests/test_a.py",
            ),
        ],
    );
    check("tests/[id]/test_a.py", &[], &[("pytest", "pytest tests")]);
    let config = "[tool.pytest.ini_options]\naddopts = [\n  \"--cov=app\",\n]\n";
    check("test_a.py", &[("pyproject.toml", config)], &[("pytest", "pytest test_a.py --no-cov")]);
}

#[test]
fn a_path_is_given_from_the_folder_that_the_runner_starts_in() {
    let manifests = [("backend/pyproject.toml", ""), ("backend/tests/requirements.txt", "")];
    check(
        "backend/tests/test_a.py",
        &manifests,
        &[
            ("", "cd backend && python3 -m pytest tests/test_a.py"),
            ("cd ./backend/&&pytest", "cd ./backend/ && pytest tests/test_a.py"),
            (
                "cd web && npm test && cd ../backend && pytest",
                "cd web && cd ../backend && pytest tests/test_a.py",
            ),
            ("make db; cd backend; pytest", "make db && cd backend && pytest tests/test_a.py"),
        ],
    );
    let django = "cd shop && python3 manage.py test cart.tests";
    check("shop/cart/tests.py", &[("shop/manage.py", "")], &[("", django)]);
}

#[test]
fn a_command_that_cannot_be_narrowed_safely_runs_whole() {
    for command in [
        "./run.sh",
        "docker compose run web pytest",
        "uv run --directory backend pytest",
        "pytest | tee log",
        "cd $APP && pytest",
        "(cd backend && pytest)",
        "db up && pytest && db down",
        "echo 'pytest",
    ] {
        check("backend/test_a.py", &[], &[(command, command)]);
    }
}

#[test]
fn a_command_that_cannot_reach_the_test_gives_way_to_the_manifests() {
    for command in ["npm test", "cd web && make test", "cd backend && pytest", "cargo test"] {
        check("tools/test_a.py", &[], &[(command, "python3 -m pytest tools/test_a.py")]);
    }
}

#[test]
fn jest_is_given_paths_and_not_patterns() {
    let (page, quoted) = ("app/(shop)/[id]/page.test.js", "'app/(shop)/[id]/page.test.js'");
    let package = r#"{"scripts": {"test": "jest", "test:ci": "tsc && jest --coverage"}}"#;
    check(
        page,
        &[("package.json", package)],
        &[
            ("", &format!("npx jest --runTestsByPath {quoted}")),
            ("npx jest --coverage -i", &format!("npx jest --runTestsByPath {quoted} -i")),
            ("npm run test", &format!("npm run test -- --runTestsByPath {quoted}")),
            (
                "pnpm run test:ci",
                &format!("pnpm run test:ci --runTestsByPath {quoted} --coverage=false"),
            ),
            ("npm test -w app", "npm test -w app"),
        ],
    );
}

#[test]
fn a_package_script_is_narrowed_when_it_ends_in_a_runner() {
    for (script, expected) in [
        ("vitest", "npx vitest run a.test.ts"),
        ("vitest --config \\\"my config.ts\\\"", "npm test -- --run a.test.ts"),
        ("vitest --run", "npm test -- a.test.ts"),
        ("vitest run --silent", "npm test -- --run a.test.ts"),
        ("react-scripts test", "npm test -- --watchAll=false --runTestsByPath a.test.ts"),
        ("mocha --require tsx", "npm test -- a.test.ts"),
        ("node --test", "node --test a.test.ts"),
        ("turbo run test", "npm test"),
    ] {
        let package = format!(r#"{{"files": ["test"], "scripts": {{"test": "{script}"}}}}"#);
        check("a.test.ts", &[("package.json", &package)], &[("", expected)]);
    }
}

#[test]
fn a_member_called_test_is_a_script_only_among_the_scripts() {
    let package = r#"{"scripts": {"build": "tsc {\"a\"}"}, "directories": {"test": "test"},
        "devDependencies": {"mocha": "12"}}"#;
    check("test/a.js", &[("package.json", package)], &[("", "npx mocha test/a.js")]);
}

#[test]
fn a_workspace_package_with_its_own_config_runs_its_own_tests() {
    let root = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let member = ("web/package.json", "{}");
    let own = "cd web && npx vitest run a.test.ts";
    check(
        "web/a.test.ts",
        &[root, member, ("web/vitest.config.ts", "")],
        &[("", own), ("npm test", own)],
    );
    check("web/a.test.ts", &[root, member], &[("", "npx jest --runTestsByPath web/a.test.ts")]);

    let directives = ("e2e/(a).spec.ts", "import { test } from '@playwright/test';");
    let playwright = r"npx playwright test 'e2e/\(a\).spec.ts'";
    check(
        directives.0,
        &[root, directives, ("playwright.config.ts", "")],
        &[("npm test", playwright)],
    );
}

#[test]
fn cargo_is_told_the_package_the_target_and_its_features() {
    let workspace = [("rs/Cargo.toml", "[workspace]"), ("rs/x/Cargo.toml", "[package]")];
    let member = "cd rs && cargo test --manifest-path x/Cargo.toml";
    check(
        "rs/x/src/a.rs",
        &workspace,
        &[
            ("", member),
            ("cd rs && cargo test --workspace --locked", &format!("{member} --locked")),
            ("cd rs && cargo test --features a", "cd rs && cargo test --features a"),
        ],
    );
    for (manifest, expected) in [
        ("[package]", "cargo test --test io"),
        ("[package]\nautotests = false", "cargo test"),
        (
            "[package]\n[[test]]\nname = \"disk\"\npath = \"tests/io.rs\"\nrequired-features = [\"fs\"]\n",
            "cargo test --test disk --features fs",
        ),
        (
            "[package]\nname = \"top\"\n[workspace]\ndefault-members = [\"x\"]",
            "cargo test -p top --test io",
        ),
    ] {
        check("tests/io.rs", &[("Cargo.toml", manifest)], &[("", expected)]);
    }
}

#[test]
fn a_run_of_a_whole_package_stands_for_its_targets() {
    let changed = ["tests/io.rs", "src/lib.rs", "tests/net.rs"];
    assert_eq!(suggested(&changed, &[("Cargo.toml", "[package]")], ""), "cargo test");
}

#[test]
fn go_is_told_the_package_from_its_own_module_with_its_tags() {
    let constraint = ("tool/db/a_test.go", "//go:build integration && linux && !short");
    check(
        constraint.0,
        &[("go.mod", ""), ("tool/go.mod", ""), constraint],
        &[
            ("", "cd tool && go test ./db -tags integration"),
            (
                "go test -race -count 1 ./...",
                "cd tool && go test ./db -race -count 1 -tags integration",
            ),
        ],
    );
    let changed = ["a/a_test.go", "a/b_test.go", "c_test.go"];
    assert_eq!(suggested(&changed, &[("go.mod", "")], ""), "go test ./a .");
}

#[test]
fn maven_builds_a_module_from_the_build_that_lists_it() {
    let rest =
        "-Dtest=ATest -pl m -am -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false";
    check(
        "m/src/test/ATest.java",
        &[("pom.xml", "<module>m</module>"), ("m/pom.xml", "")],
        &[
            ("", &format!("mvn test {rest}")),
            ("./mvnw -q test", &format!("./mvnw -q test {rest}")),
            ("mvn verify", "mvn verify"),
        ],
    );
    let alone = "cd m && mvn test -Dtest=ATest";
    check("m/src/test/ATest.java", &[("pom.xml", ""), ("m/pom.xml", "")], &[("mvn test", alone)]);
}

#[test]
fn gradle_and_make_are_found_from_their_files() {
    let gradle = "./gradlew -p m test --tests ATest";
    check(
        "m/ATest.kt",
        &[("gradlew", ""), ("m/build.gradle.kts", "")],
        &[("", gradle), ("./gradlew test", gradle)],
    );
    check("test/test-pipe.c", &[("Makefile", "all:\ncheck: all\n")], &[("", "make check")]);
}

#[test]
fn one_command_does_not_leave_the_next_in_its_folder() {
    let commands = suggested(&["api/a_test.go", "test_b.py"], &[("api/go.mod", "")], "");
    assert_eq!(commands, "(cd api && go test .)\npython3 -m pytest test_b.py");
}

#[test]
fn every_changed_test_is_run_however_many_there_are() {
    let paths: Vec<String> = (0..31).map(|number| format!("p{number}/a_test.go")).collect();
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    assert!(suggested(&paths[..30], &[("go.mod", "")], "").ends_with(" ./p28 ./p29"));
    assert_eq!(suggested(&paths, &[("go.mod", "")], ""), "go test ./...");
}

#[test]
fn hostile_file_names_stay_one_plain_argument() {
    let commands = suggested(&["test_a'; rm x.py", "-p_test.py", "@a_test.py"], &[], "pytest");
    assert_eq!(commands, r"pytest 'test_a'\''; rm x.py' ./-p_test.py './@a_test.py'");
}
