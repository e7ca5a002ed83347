//! Proposes check commands from the build files that a project already has.

use std::path::Path;

use pcl_base::files::{self, Limit};
use serde::Deserialize;

use crate::store::Store;

/// A name under `commands:` in `pcl.yaml`, and its shell command.
pub type Check = (&'static str, String);

const NAMES: [&str; 3] = ["lint", "typecheck", "test"];

/// A Makefile's targets win, being the owner's own word. Several ecosystems are chained.
pub fn propose_checks(tree: &Path) -> Vec<Check> {
    let own = make(tree);
    let conventional = [cargo(tree), node(tree), python(tree), go(tree)].concat();
    let propose = |name| {
        let commands = |checks: &[Check]| {
            let named = checks.iter().filter(|check| check.0 == name);
            named.map(|check| check.1.as_str()).collect::<Vec<_>>().join(" && ")
        };
        let command = [commands(&own), commands(&conventional)].into_iter().find(|c| !c.is_empty());
        Some((name, command?))
    };
    NAMES.into_iter().filter_map(propose).collect()
}

/// The advice for a project without checks, with a command that suits it.
pub fn how_to_add_checks(store: &Store) -> String {
    let proposed = propose_checks(&store.project().tree).pop();
    let (name, command) = proposed.unwrap_or(("test", "make test".into()));
    let first = if store.is_set_up().unwrap_or(true) { "" } else { "run `pcl init`, or " };
    format!("{first}set one under `commands:` in pcl.yaml, such as `{name}: \"{command}\"`")
}

fn read(tree: &Path, name: &str) -> Option<String> {
    files::read_text(&tree.join(name), Limit::DOCUMENT).ok()
}

fn make(tree: &Path) -> Vec<Check> {
    let makefile = ["GNUmakefile", "makefile", "Makefile"].iter().find_map(|name| read(tree, name));
    let makefile = makefile.unwrap_or_default();
    let rules = makefile.lines().filter(|line| !line.starts_with(['\t', '#']));
    let targets: Vec<&str> = rules
        .filter_map(|line| line.split_once(':'))
        .filter(|(targets, rest)| !targets.contains('=') && !rest.starts_with('='))
        .flat_map(|(targets, _)| targets.split_whitespace())
        .collect();
    let found = NAMES.into_iter().filter_map(|name| {
        let aliases: &[&str] = if name == "test" { &["test", "tests", "check"] } else { &[name] };
        let target = aliases.iter().find(|alias| targets.contains(alias))?;
        Some((name, format!("make {target}")))
    });
    found.collect()
}

fn cargo(tree: &Path) -> Vec<Check> {
    let Some(manifest) = read(tree, "Cargo.toml") else { return vec![] };
    let scope = if manifest.contains("[workspace") { " --workspace" } else { "" };
    vec![("test", format!("cargo test{scope}"))]
}

fn node(tree: &Path) -> Vec<Check> {
    #[derive(Deserialize)]
    struct Package {
        scripts: std::collections::BTreeMap<String, String>,
    }
    let package = read(tree, "package.json").and_then(|text| serde_json::from_str(&text).ok());
    let Some(Package { scripts }) = package else { return vec![] };
    let locks = [("pnpm-lock.yaml", "pnpm"), ("yarn.lock", "yarn"), ("bun.lock", "bun")];
    let runner = locks.iter().find(|(lock, _)| tree.join(lock).exists()).map_or("npm", |it| it.1);
    // `npm init` writes a test script that only fails.
    let is_real = |name: &&str| scripts.get(*name).is_some_and(|it| !it.contains("no test spec"));
    NAMES.into_iter().filter(is_real).map(|name| (name, format!("{runner} run {name}"))).collect()
}

fn python(tree: &Path) -> Vec<Check> {
    let Some(manifest) = read(tree, "pyproject.toml") else { return vec![] };
    let locks = [("uv.lock", "uv run "), ("poetry.lock", "poetry run ")];
    let runner = locks.iter().find(|(lock, _)| tree.join(lock).exists()).map_or("", |it| it.1);
    let has_tests = ["tests", "test"].iter().any(|folder| tree.join(folder).is_dir());
    let mypy = if manifest.contains("\nfiles = ") { "mypy" } else { "mypy ." };
    let tools = [
        ("lint", "ruff check .", manifest.contains("[tool.ruff")),
        ("typecheck", mypy, manifest.contains("[tool.mypy")),
        ("test", "pytest", manifest.contains("pytest") || has_tests),
    ];
    let used = tools.into_iter().filter(|(_, _, is_used)| *is_used);
    used.map(|(name, command, _)| (name, format!("{runner}{command}"))).collect()
}

fn go(tree: &Path) -> Vec<Check> {
    if !tree.join("go.mod").exists() {
        return vec![];
    }
    vec![("lint", "go vet ./...".into()), ("test", "go test ./...".into())]
}
