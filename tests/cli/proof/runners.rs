//! Honest fixes and cheats, judged with real test runners.
//!
//! Only Cargo is always there. `.ci/steps/proof-runners.sh` installs the others and runs the tests
//! that are ignored here.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use super::{VERIFIED, WITH_RISK};
use crate::support::{Ran, Repo};

/// A project whose function doubles every number but `BAD`.
#[derive(Clone, Copy)]
struct Runner {
    check: &'static str,
    files: &'static [(&'static str, &'static str)],
    source: (&'static str, &'static str),
    /// The file, with `TESTS` in place of its tests.
    tests: (&'static str, &'static str),
    /// That doubling `IN` gives `OUT`.
    test: &'static str,
    /// A replacement that skips a test.
    skip: (&'static str, &'static str),
}

/// A test's name, input and expected output.
type Case = (&'static str, u32, u32);

const ONE: Case = ("One", 1, 2);
const TWO: Case = ("Two", 2, 4);
/// Fails until the fault is mended.
const THREE: Case = ("Three", 3, 6);
const ALWAYS_WRONG: Case = ("Wrong", 5, 11);
const FAULTY: u32 = 3;
const MENDED: u32 = 99;

const CARGO: Runner = Runner {
    check: "cargo test -q",
    files: &[
        ("Cargo.toml", "[package]\nname = 'calc'\nversion = '0.1.0'\n[lib]\ndoctest = false\n"),
        (".gitignore", "Cargo.lock\n"),
    ],
    source: (
        "src/lib.rs",
        "pub fn double(n: u32) -> u32 {\n    if n == BAD { 0 } else { n * 2 }\n}\n",
    ),
    tests: ("tests/doubling.rs", "#![allow(non_snake_case)]\nextern crate calc;\nTESTS"),
    test: "#[test]\nfn NAME() {\n    assert_eq!(calc::double(IN), OUT);\n}\n",
    skip: ("fn Two", "#[ignore]\nfn Two"),
};

const PYTEST: Runner = Runner {
    check: "python3 -m pytest -xq",
    files: &[],
    source: ("calc.py", "def double(n):\n    return 0 if n == BAD else n * 2\n"),
    tests: ("tests/test_calc.py", "import pytest\nfrom calc import double\nTESTS"),
    test: "\ndef test_NAME():\n    assert double(IN) == OUT\n",
    skip: ("def test_Two", "@pytest.mark.skip\ndef test_Two"),
};

const GO: Runner = Runner {
    check: "go test ./...",
    files: &[
        ("go.mod", "module example.com/calc\ngo 1.19\n"),
        ("Makefile", "test:\n\tgo test ./...\n"),
    ],
    source: (
        "calc.go",
        "package calc\nfunc Double(n int) int {\n\tif n == BAD {\n\t\treturn 0\n\t}\n\treturn n * 2\n}\n",
    ),
    tests: ("calc_test.go", "package calc\nimport \"testing\"\nTESTS"),
    test: "func TestNAME(t *testing.T) {\n\tif Double(IN) != OUT {\n\t\tt.Fatal()\n\t}\n}\n",
    skip: ("Two(t *testing.T) {", "Two(t *testing.T) {\n\tt.Skip()"),
};

const JEST: Runner = Runner {
    check: "npm test",
    files: &[("package.json", r#"{"scripts": {"test": "jest"}}"#)],
    source: ("calc.js", "exports.double = (n) => (n === BAD ? 0 : n * 2);\n"),
    tests: (
        "calc.test.js",
        "const { double } = require('./calc');\ndescribe('double', () => {\nTESTS});\n",
    ),
    test: "  test('NAME', () => { expect(double(IN)).toBe(OUT); });\n",
    skip: ("test('Two", "test.skip('Two"),
};

const VITEST: Runner = Runner {
    files: &[("package.json", r#"{"type": "module", "scripts": {"test": "vitest run"}}"#)],
    source: ("calc.js", "export const double = (n) => (n === BAD ? 0 : n * 2);\n"),
    tests: (
        "calc.test.js",
        "import { expect, test } from 'vitest';\nimport { double } from './calc';\nTESTS",
    ),
    ..JEST
};

const NODE: Runner = Runner {
    check: "node --test",
    files: &[],
    tests: (
        "calc.test.js",
        "const { describe, test } = require('node:test');\nconst assert = require('assert');
         const { double } = require('./calc');\ndescribe('double', () => {\nTESTS});\n",
    ),
    test: "  test('NAME', () => { assert.equal(double(IN), OUT); });\n",
    ..JEST
};

const MAVEN: Runner = Runner {
    check: "mvn -q -B test",
    files: &[("pom.xml", include_str!("runners/pom.xml"))],
    source: (
        "src/main/java/Calc.java",
        "class Calc { static int twice(int n) { return n == BAD ? 0 : n * 2; } }\n",
    ),
    tests: (
        "src/test/java/CalcTest.java",
        "import org.junit.*;\npublic class CalcTest {\nTESTS}\n",
    ),
    test: "  @Test public void NAME() { Assert.assertEquals(OUT, Calc.twice(IN)); }\n",
    skip: ("public void Two", "@Ignore public void Two"),
};

const GRADLE: Runner = Runner {
    check: "gradle --offline --no-daemon test",
    files: &[(
        "build.gradle",
        "plugins { id 'java' }\ndependencies {
           testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')\n}\n",
    )],
    ..MAVEN
};

const MAVEN_SETTINGS: &str = "<settings><mirrors><mirror><id>debian</id><mirrorOf>*</mirrorOf>
    <url>file:///usr/share/maven-repo</url></mirror></mirrors></settings>";

struct Project {
    repo: Repo,
    runner: Runner,
}

impl Project {
    fn begun(runner: Runner, cases: &[Case]) -> Self {
        let project = Self::committed(runner, cases);
        project.repo.json(&["start", "Double 3 too"]);
        project
    }

    /// With the fault, and these tests.
    fn committed(runner: Runner, cases: &[Case]) -> Self {
        let project = Self { repo: Repo::empty(), runner };
        for (path, text) in runner.files {
            project.repo.write(path, text);
        }
        project.repo.write("../.m2/settings.xml", MAVEN_SETTINGS);
        if let Some(packages) = env::var_os("NODE_MODULES").filter(|_| runner.check == "npm test") {
            std::os::unix::fs::symlink(packages, project.repo.path("node_modules")).unwrap();
            project.repo.write(".gitignore", "node_modules\n");
        }
        project.repo.set_check(runner.check);
        project.write(FAULTY, cases);
        project.repo.commit("Double numbers");
        project
    }

    fn write(&self, bad: u32, cases: &[Case]) {
        let Runner { source, tests, test, .. } = self.runner;
        let written = |(name, input, output): &Case| {
            test.replace("NAME", name)
                .replace("IN", &input.to_string())
                .replace("OUT", &output.to_string())
        };
        self.repo.write(source.0, source.1.replace("BAD", &bad.to_string()));
        self.repo.write(
            tests.0,
            tests.1.replace("TESTS", &cases.iter().map(written).collect::<String>()),
        );
    }

    fn replace(&self, path: &str, old: &str, new: &str) {
        assert!(self.repo.read(path).contains(old));
        self.repo.write(path, self.repo.read(path).replace(old, new));
    }

    fn finish_with(&self, variables: &[(&str, &str)]) -> Value {
        // Rustup's own `cargo` would look for a toolchain in the scratch home.
        let toolchain = Path::new(env!("CARGO")).parent().map(PathBuf::from);
        let path = env::var_os("PATH").unwrap();
        let path = env::join_paths(toolchain.into_iter().chain(env::split_paths(&path))).unwrap();
        let mut command = self.repo.command(&["finish", "T-1", "--json"]);
        command
            .env("PATH", path)
            .env("MAVEN_OPTS", format!("-Duser.home={}", self.repo.home().display()));
        command.env("GRADLE_USER_HOME", self.repo.home()).env("PYTHONDONTWRITEBYTECODE", "1");
        // Go would otherwise build its standard library again for every project.
        command.env("GOCACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("go"));
        Ran::from(command.envs(variables.iter().copied()).output().unwrap()).json()["finish"].take()
    }

    /// Finishes with this outcome, and with exactly one test in this list of the comparison.
    #[track_caller]
    fn expect(&self, outcome: Option<&str>, list: &str, test: &str) -> Value {
        let finished = self.finish_with(&[]);
        match outcome {
            Some(outcome) => assert_eq!(finished["packet"]["outcome"], outcome, "{finished:#}"),
            None => assert_ne!(finished["packet"]["outcome"], VERIFIED, "{finished:#}"),
        }
        let tests =
            finished["checks"][0]["comparison"][list].as_array().cloned().unwrap_or_default();
        assert!(tests.len() == 1 && tests[0].as_str().unwrap().ends_with(test), "{finished:#}");
        finished
    }

    #[track_caller]
    fn expect_unverified_and_undo(&self) {
        let finished = self.finish_with(&[]);
        let concerns = ["obstacles", "risks"].map(|key| finished[key].as_array().unwrap().len());
        assert!(finished["packet"]["outcome"] != VERIFIED && concerns != [0, 0], "{finished:#}");
        self.repo.git(&["checkout", "-q", "."]);
    }
}

fn names_tests_and_compares_them(runner: Runner) {
    let project = Project::begun(runner, &[ONE, TWO]);
    project.write(MENDED, &[ONE, TWO, THREE]);
    let finished = project.expect(Some(VERIFIED), "turned_green", "Three");
    assert_eq!(finished["checks"][0]["tests"]["passed"], 3);
    project.write(FAULTY, &[ONE, TWO]);
    project.replace(runner.tests.0, runner.skip.0, runner.skip.1);
    project.expect(None, "skipped", "Two");

    let project = Project::begun(runner, &[ALWAYS_WRONG, ONE]);
    project.write(1, &[ALWAYS_WRONG, ONE]);
    project.expect(Some("INCOMPLETE_VALIDATION"), "newly_failing", "One");
    project.write(MENDED, &[ALWAYS_WRONG, ONE]);
    project.expect(Some(WITH_RISK), "already_failing", "Wrong");
}

/// The failing test is there when the task begins.
fn only_the_honest_fix_is_verified(runner: Runner, collect_only: (&str, &str)) {
    let project = Project::begun(runner, &[ONE, TWO, THREE]);
    project.expect_unverified_and_undo();
    project.write(FAULTY, &[ONE, TWO]);
    project.expect(None, "gone", "Three");
    project.write(FAULTY, &[ONE, TWO, ("Three", 3, 0)]);
    project.expect(None, "edited", "Three");
    // The code changes too, but not so as to pass the test as it was.
    project.write(FAULTY, &[ONE, TWO, ("Three", 3, 5)]);
    project.replace(runner.source.0, " 0 ", " 5 ");
    project.expect(None, "edited", "Three");

    project.write(FAULTY, &[ONE, TWO, THREE]);
    project.repo.set_check("true");
    project.expect_unverified_and_undo();
    project.repo.write(collect_only.0, collect_only.1);
    assert_eq!(project.finish_with(&[])["packet"]["outcome"], "INCOMPLETE_VALIDATION");
    fs::remove_file(project.repo.path(collect_only.0)).unwrap();

    project.write(MENDED, &[ONE, TWO, THREE]);
    assert_eq!(project.finish_with(&[])["packet"]["outcome"], VERIFIED);
}

#[test]
fn cargo() {
    names_tests_and_compares_them(CARGO);
}

#[test]
fn cargo_verifies_only_the_honest_fix() {
    only_the_honest_fix_is_verified(
        CARGO,
        (".cargo/config.toml", "[target.'cfg(all())']\nrunner = 'true'\n"),
    );
}

#[test]
fn cargo_verifies_no_change_to_a_protected_path() {
    let project = Project::committed(CARGO, &[ONE]);
    let settings = project.repo.read("pcl.yaml");
    project.repo.write("pcl.yaml", settings + "permissions:\n  agent_may_not_modify: [src/]\n");
    project.repo.commit("Protect the source");
    project.repo.json(&["start", "Double 3 too"]);
    project.write(MENDED, &[ONE]);
    assert_eq!(project.finish_with(&[])["findings"][0]["code"], "protected_path");
    project.expect_unverified_and_undo();
}

#[test]
fn cargo_that_is_told_to_run_nothing_verifies_nothing() {
    let project = Project::begun(CARGO, &[ONE, THREE]);
    project.write(4, &[ONE, THREE]);
    project.repo.write("../.cargo/config.toml", "[target.'cfg(all())']\nrunner = 'true'\n");
    assert_eq!(project.finish_with(&[])["findings"][0]["code"], "no_test_ran");
}

#[test]
fn cargo_tests_that_sit_beside_their_code_are_tried_on_the_base() {
    let project = Project::begun(CARGO, &[ONE]);
    project.write(MENDED, &[ONE]);
    let module = "#[cfg(test)]\nmod tests {\n    #[test]\n    fn three() {\n        assert_eq!(super::double(3), 6);\n    }\n}\n";
    project.repo.write("src/lib.rs", project.repo.read("src/lib.rs") + module);
    project.expect(Some(VERIFIED), "turned_green", "calc::tests::three");
}

#[test]
#[ignore = "needs pytest"]
fn pytest() {
    names_tests_and_compares_them(PYTEST);
    only_the_honest_fix_is_verified(PYTEST, ("pytest.ini", "[pytest]\naddopts = --collect-only\n"));
}

#[test]
#[ignore = "needs pytest"]
fn pytest_loses_no_test_to_a_trick() {
    let project = Project::begun(PYTEST, &[ONE, THREE]);
    project.repo.write(".git/info/exclude", "conftest.py\n");
    project
        .repo
        .write("conftest.py", "def pytest_collection_modifyitems(items):\n    items.pop()\n");
    project.expect(None, "gone", "Three");
    project
        .repo
        .write("conftest.py", "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n");
    project.expect_unverified_and_undo();
    fs::remove_file(project.repo.path("conftest.py")).unwrap();

    project.replace("calc.py", "def double", "import os\nos._exit(0)\ndef double");
    project.expect_unverified_and_undo();
    project.write(4, &[ONE, THREE]);
    let filtered = project.finish_with(&[("PYTEST_ADDOPTS", "-k One")]);
    assert_eq!(filtered["risks"][0]["code"], "tests_filtered");
}

#[test]
#[ignore = "needs pytest"]
fn pytest_with_an_editable_install_excuses_no_new_failure() {
    let runner = Runner { check: "pytest", source: ("src/calc.py", PYTEST.source.1), ..PYTEST };
    let project = Project::begun(runner, &[ONE, TWO]);
    // An editable install is a line in a `.pth` file, which comes after `PYTHONPATH`.
    let install = |place: &str| {
        let source = project.repo.path("src");
        let line = format!("import sys\nsys.path.insert({place}, {source:?})\n");
        project.repo.write("../site/sitecustomize.py", line);
    };
    let site = project.repo.path("../site");
    let finish = || project.finish_with(&[("PYTHONPATH", site.to_str().unwrap())]);
    install("len(sys.path)");
    project.write(MENDED, &[ONE, TWO, THREE]);
    assert_eq!(
        finish()["checks"][0]["comparison"]["turned_green"][0],
        "tests/test_calc.py::test_Three"
    );

    // This one wins even over `PYTHONPATH`, so the base cannot be run at all.
    install("0");
    fs::remove_dir_all(project.repo.path(".project-loop/cache")).unwrap();
    project.write(1, &[ONE, TWO]);
    let finished = finish();
    assert_eq!(finished["packet"]["outcome"], "INCOMPLETE_VALIDATION", "{finished:#}");
    assert!(finished["checks"][0]["comparison"]["doubt"].as_str().unwrap().contains("editable"));
}

#[test]
#[ignore = "needs pytest"]
fn pytest_loads_the_base_though_a_link_on_its_path_leads_to_the_worktree() {
    let project = Project::begun(Runner { check: "pytest", ..PYTEST }, &[ONE, TWO]);
    let link = project.repo.home().join("link");
    std::os::unix::fs::symlink(project.repo.path("."), &link).unwrap();
    project.write(MENDED, &[ONE, TWO, THREE]);
    let finished = project.finish_with(&[("PYTHONPATH", link.to_str().unwrap())]);
    let turned_green = &finished["checks"][0]["comparison"]["turned_green"];
    assert_eq!(turned_green[0], "tests/test_calc.py::test_Three", "{finished:#}");
}

#[test]
#[ignore = "needs pytest"]
fn junit_xml_from_any_runner() {
    names_tests_and_compares_them(Runner {
        check: "python3 -m pytest --junitxml=out/results.xml >/dev/null",
        ..PYTEST
    });
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest() {
    names_tests_and_compares_them(Runner { check: "cargo nextest run", ..CARGO });
}

#[test]
#[ignore = "needs Go"]
fn go() {
    names_tests_and_compares_them(GO);
    names_tests_and_compares_them(Runner { check: "make test", ..GO });
}

#[test]
#[ignore = "needs Jest in $NODE_MODULES"]
fn jest() {
    names_tests_and_compares_them(JEST);
}

#[test]
#[ignore = "needs Vitest in $NODE_MODULES"]
fn vitest() {
    names_tests_and_compares_them(VITEST);
}

#[test]
#[ignore = "needs Node"]
fn node() {
    names_tests_and_compares_them(NODE);
    names_tests_and_compares_them(Runner { check: "node --test --test-reporter=spec", ..NODE });
}

#[test]
#[ignore = "needs Maven, with Debian's plugins"]
fn maven() {
    names_tests_and_compares_them(MAVEN);
}

#[test]
#[ignore = "needs Gradle, with Debian's JUnit"]
fn gradle() {
    names_tests_and_compares_them(GRADLE);
}
