//! Gathers what says how a file's tests are run. The guest makes the commands from it.

use std::collections::BTreeSet;

use bstr::ByteSlice;
use pcl_code::index::Index;
use pcl_component::wit::impact::Manifest;

/// The guest reads these.
const READ: [&str; 8] = [
    "Cargo.toml",
    "Makefile",
    "package.json",
    "pom.xml",
    "pyproject.toml",
    "pytest.ini",
    "setup.cfg",
    "tox.ini",
];
/// Of these it needs to know only that they exist.
const NAMED: [&str; 12] = [
    "build.gradle",
    "build.gradle.kts",
    "go.mod",
    "gradlew",
    "manage.py",
    "mvnw",
    "poetry.lock",
    "pytest.toml",
    "requirements.txt",
    "runtests.py",
    "setup.py",
    "uv.lock",
];
/// Each may have a `TOOL.config.EXTENSION`.
const JAVASCRIPT_TOOLS: [&str; 4] = ["jest", "playwright", "vite", "vitest"];
const CONFIG_EXTENSIONS: [&str; 7] = ["cjs", "cts", "js", "json", "mjs", "mts", "ts"];

/// In a test file, a line with one of these says which runner takes it, or under what conditions.
const DIRECTIVES: [&str; 7] = [
    "//go:build",
    "#![cfg(",
    "@playwright/test",
    "node:test",
    "@Test",
    "@ParameterizedTest",
    "@org.junit.Test",
];
const DIRECTIVE_BYTES: usize = 200;
const MOST_TEST_FILES_READ: usize = 100;

/// The manifests in the folders above `paths`, and the directives in those that may be tests.
pub fn gather<'a>(index: &Index, paths: impl Iterator<Item = &'a str>) -> Vec<Manifest> {
    let mut folders = BTreeSet::from([""]);
    let mut test_files = Vec::new();
    for path in paths {
        folders.extend(path.match_indices('/').map(|(slash, _)| &path[..=slash]));
        let may_be_test = ["test", "Test", "spec"].iter().any(|word| path.contains(word));
        if may_be_test && test_files.len() < MOST_TEST_FILES_READ {
            test_files.push(path);
        }
    }

    let mut manifests = Vec::new();
    for path in existing(index, &folders, &READ) {
        let text = read(index, &path).to_str_lossy().into_owned();
        manifests.push(Manifest { path, text });
    }
    let mut named = existing(index, &folders, &NAMED);
    if manifests.iter().any(|manifest| manifest.path.ends_with("package.json")) {
        named.extend(existing(index, &folders, &javascript_configs()));
    }
    manifests.extend(named.into_iter().map(|path| Manifest { path, text: String::new() }));
    for path in test_files {
        let text = directives(&read(index, path));
        if !text.is_empty() {
            manifests.push(Manifest { path: path.into(), text });
        }
    }
    manifests
}

fn existing(index: &Index, folders: &BTreeSet<&str>, names: &[impl AsRef<str>]) -> Vec<String> {
    let mut found = Vec::new();
    for folder in folders {
        for name in names {
            let path = [folder, name.as_ref()].concat();
            if index.position(path.as_bytes()).is_some() {
                found.push(path);
            }
        }
    }
    found
}

fn javascript_configs() -> Vec<String> {
    let names =
        JAVASCRIPT_TOOLS.map(|tool| CONFIG_EXTENSIONS.map(|it| format!("{tool}.config.{it}")));
    names.concat()
}

fn read(index: &Index, path: &str) -> Vec<u8> {
    index.position(path.as_bytes()).and_then(|file| index.read(file)).unwrap_or_default()
}

/// The first use of each directive, up to the end of its line.
fn directives(source: &[u8]) -> String {
    let mut lines = Vec::new();
    for directive in DIRECTIVES {
        if let Some(start) = source.find(directive) {
            let rest = &source[start..source.len().min(start + DIRECTIVE_BYTES)];
            lines.push(rest.lines().next().unwrap_or_default().to_str_lossy());
        }
    }
    lines.join("\n")
}
