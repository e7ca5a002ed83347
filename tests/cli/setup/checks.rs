//! The checks that `init` proposes, and what `doctor` says of their programs.

use crate::support::Repo;

type Files<'a> = &'a [(&'a str, &'a str)];

/// The lines under `commands:` in the `pcl.yaml` that `init` writes beside these files.
fn proposed(files: Files) -> String {
    let repo = Repo::folder();
    for (name, text) in files {
        repo.write(name, text);
    }
    repo.json(&["init"]);
    let settings = repo.read("pcl.yaml");
    let (_, commands) = settings.split_once("commands:\n  ").unwrap();
    commands.split("\n\n").next().unwrap().into()
}

fn package(scripts: &str) -> String {
    format!(r#"{{"scripts": {{{scripts}}}}}"#)
}

#[test]
fn checks_are_proposed_from_build_files() {
    let package = package(r#""lint": "eslint .", "test": "echo \"Error: no test specified\"""#);
    let cases: [(Files, &str); 7] = [
        (&[], r#"test: """#),
        (&[("Cargo.toml", "[package]")], r#"test: "cargo test""#),
        (&[("package.json", &package), ("yarn.lock", "")], r#"lint: "yarn run lint""#),
        (&[("pyproject.toml", "[tool.pytest]"), ("uv.lock", "")], r#"test: "uv run pytest""#),
        (&[("go.mod", "")], "lint: \"go vet ./...\"\n  test: \"go test ./...\""),
        (
            &[("Makefile", "lint := x\r\ncheck: all\r\n"), ("Cargo.toml", "")],
            r#"test: "make check""#,
        ),
        (&[("Cargo.toml", ""), ("pyproject.toml", "pytest")], r#"test: "cargo test && pytest""#),
    ];
    for (files, commands) in cases {
        assert_eq!(proposed(files), commands);
    }
}

#[test]
fn no_script_or_target_that_edits_files_is_proposed() {
    for scripts in [
        r#""lint": "eslint --fix .""#,
        r#""lint": "tsc && ./node_modules/.bin/prettier -w src""#,
        r#""lint": "npm run format && eslint .", "format": "biome check --write""#,
        r#""lint": "run-s lint:*", "lint:css": "stylelint --fix""#,
        r#""lint": "vue-cli-service lint""#,
        r#""test": "jest", "pretest": "yarn tidy", "tidy": "eslint . --fix=true""#,
        r#""test": "CI=1 jest -u""#,
    ] {
        assert_eq!(proposed(&[("package.json", &package(scripts))]), r#"test: """#, "{scripts}");
    }
    for makefile in [
        "lint:\n\t@uv run black .\n",
        "test: fmt\n\tgo test ./...\nfmt: ; gofmt -w .\n",
        "RUFF := ruff check\nlint:\n\t$(RUFF) \\\n\t  --fix .\n",
        "lint:\n\t$(MAKE) format\nformat:\n\tcargo fmt\n",
    ] {
        assert_eq!(proposed(&[("Makefile", makefile)]), r#"test: """#, "{makefile}");
    }
}

#[test]
fn a_command_that_only_checks_is_proposed_in_place_of_one_that_edits() {
    let sibling = package(r#""lint": "eslint --fix", "lint:check": "eslint --fix-dry-run""#);
    let looping = package(r#""lint": "prettier --check . && npm run lint", "fix": "eslint --fix""#);
    let ruff = ("pyproject.toml", "[tool.ruff]\nfix = true\n");
    let cases: [(Files, &str); 4] = [
        (&[("package.json", &sibling)], "npm run lint:check"),
        (&[("package.json", &looping)], "npm run lint"),
        (&[("Makefile", "lint:\n\truff check .\n"), ruff], "ruff check --no-fix ."),
        (&[("Makefile", "A = $(A)$(A)\nlint: lint\n\tblack --check $(A)\n")], "make lint"),
    ];
    for (files, command) in cases {
        assert_eq!(proposed(files), format!("lint: \"{command}\""));
    }
}

#[cfg(unix)]
#[test]
fn doctor_names_the_programs_that_the_checks_lack() {
    let repo = Repo::project();
    repo.write("web/package.json", package(r#""test": "absent-tsc && local-runner""#));
    repo.write("Makefile", "TOOL ?= absent-tool\ncheck:\n\t@$(TOOL)\n\t$(shell which x) .\n");
    for name in ["node_modules/.bin/local-runner", "bin/npm", "bin/make", "web/run.sh"] {
        repo.write_script(name, "");
    }
    let path = format!("{}:{}", repo.path("bin").display(), std::env::var("PATH").unwrap());

    for (command, expected) in [
        ("A=1 absent-a -q | absent-b && absent-a", &["absent-a", "absent-b"][..]),
        ("cd web && npm test", &["absent-tsc"]),
        ("make check", &["absent-tool"]),
        ("./run.sh", &["./run.sh"]),
        ("cd web && ./run.sh && ./built/tests", &[]),
        ("for f in a b; do git diff $f; done; exit 0", &[]),
        ("absent-a || git diff", &[]),
        (". venv/bin/activate && absent-a", &[]),
        ("$RUNNER -q", &[]),
    ] {
        repo.write("pcl.yaml", format!("commands:\n  test: '{command}'\n"));
        let output = repo.command(&["doctor", "--json"]).env("PATH", &path).output().unwrap();
        let report = crate::support::Ran::from(output).json();
        let mut named = Vec::new();
        for finding in report["findings"].as_array().unwrap() {
            assert_eq!(finding["code"], "check_program_missing");
            named.push(finding["message"].as_str().unwrap().split('`').nth(1).unwrap());
        }
        assert_eq!(named, expected, "{command}");
    }
}
