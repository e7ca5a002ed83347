//! Proposes check commands from the build files that a project already has.

use std::path::Path;

use pcl_store::Store;

mod edits;
mod programs;

use pcl_transcripts::build_files::{self, Makefile, package_scripts, read};
pub use programs::{is_on_path, missing_programs};

/// A name under `commands:` in `pcl.yaml`, and its shell command.
pub type Check = (&'static str, String);

const NAMES: [&str; 3] = ["lint", "typecheck", "test"];

#[derive(Default)]
pub struct Proposal {
    pub checks: Vec<Check>,
    /// Commands that would have been proposed, each with the part of it that edits files.
    pub left_out: Vec<(String, String)>,
}

/// A Makefile's targets win, being the owner's own word. Several ecosystems are chained.
pub fn propose_checks(tree: &Path) -> Proposal {
    let mut proposal = Proposal::default();
    for name in NAMES {
        let mut commands = Vec::from_iter(proposal.first_harmless(tree, make(tree, name)));
        if commands.is_empty() {
            for candidates in [cargo, node, python, go].map(|propose| propose(tree, name)) {
                commands.extend(proposal.first_harmless(tree, candidates));
            }
        }
        if !commands.is_empty() {
            proposal.checks.push((name, commands.join(" && ")));
        }
    }
    proposal
}

impl Proposal {
    /// A check that edits files would change the very tree that it is meant to prove.
    fn first_harmless(&mut self, tree: &Path, candidates: Vec<String>) -> Option<String> {
        for command in candidates {
            match edits::editing_step(tree, &command) {
                Some(step) => self.left_out.push((command, step)),
                None => return Some(command),
            }
        }
        None
    }
}

/// The advice for a project without checks, with a command that suits it.
pub fn how_to_add_checks(store: &Store) -> String {
    let proposed = propose_checks(&store.project().tree).checks.pop();
    let (name, command) = proposed.unwrap_or(("test", "make test".into()));
    let first = if store.is_set_up().unwrap_or(true) { "" } else { "run `pcl init`, or " };
    format!("{first}set one under `commands:` in pcl.yaml, such as `{name}: \"{command}\"`")
}

// Each of the following gives the commands that may serve as the check `name`, best first.

fn make(tree: &Path, name: &str) -> Vec<String> {
    let makefile = Makefile::read(tree);
    let targets = match name {
        "test" => ["test", "tests", "check"].map(String::from),
        _ => [name.into(), format!("{name}-check"), format!("{name}-ci")],
    };
    let present = targets.iter().filter(|target| makefile.has_target(target));
    present.map(|target| format!("make {target}")).collect()
}

fn cargo(tree: &Path, name: &str) -> Vec<String> {
    match read(tree, "Cargo.toml") {
        Some(manifest) if name == "test" => {
            let scope = if manifest.contains("[workspace") { " --workspace" } else { "" };
            vec![format!("cargo test{scope}")]
        }
        _ => vec![],
    }
}

fn node(tree: &Path, name: &str) -> Vec<String> {
    let scripts = package_scripts(tree);
    let locks = [
        ("pnpm-lock.yaml", "pnpm"),
        ("yarn.lock", "yarn"),
        ("bun.lock", "bun"),
        ("bun.lockb", "bun"),
    ];
    let manager = by_lock_file(tree, &locks).unwrap_or("npm");
    let mut commands = Vec::new();
    for script in [name.into(), format!("{name}:check"), format!("{name}:ci")] {
        // `npm init` writes a test script that only fails.
        if scripts.get(&script).is_some_and(|text| !text.contains("no test spec")) {
            commands.push(format!("{manager} run {script}"));
        }
    }
    commands
}

fn python(tree: &Path, name: &str) -> Vec<String> {
    let Some(manifest) = read(tree, "pyproject.toml") else { return vec![] };
    let has_tests = || ["tests", "test"].iter().any(|folder| tree.join(folder).is_dir());
    let command = match name {
        "lint" if manifest.contains("[tool.ruff") => {
            if ruff_fixes(tree) {
                "ruff check --no-fix ."
            } else {
                "ruff check ."
            }
        }
        "typecheck" if manifest.contains("[tool.mypy") => {
            if manifest.contains("\nfiles = ") {
                "mypy"
            } else {
                "mypy ."
            }
        }
        "test" if manifest.contains("pytest") || has_tests() => "pytest",
        _ => return vec![],
    };
    let locks = [("uv.lock", "uv run "), ("poetry.lock", "poetry run ")];
    vec![format!("{}{command}", by_lock_file(tree, &locks).unwrap_or_default())]
}

fn go(tree: &Path, name: &str) -> Vec<String> {
    match name {
        _ if !tree.join("go.mod").exists() => vec![],
        "lint" => vec!["go vet ./...".into()],
        "test" => vec!["go test ./...".into()],
        _ => vec![],
    }
}

fn by_lock_file(tree: &Path, choices: &[(&str, &'static str)]) -> Option<&'static str> {
    let found = choices.iter().find(|(lock_file, _)| tree.join(lock_file).exists());
    found.map(|(_, choice)| *choice)
}

/// Whether Ruff's settings make `ruff check` fix what it finds.
fn ruff_fixes(tree: &Path) -> bool {
    ["pyproject.toml", "ruff.toml", ".ruff.toml"].iter().any(|name| {
        let settings = read(tree, name).unwrap_or_default();
        settings.lines().any(|line| line.replace(' ', "").starts_with("fix=true"))
    })
}
