//! What decides the bytes of the component. `just component` writes this list beside the
//! component, and a test lists it again, which needs no wasm toolchain.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use toml_edit::{DocumentMut, Item};

pub const TARGET: &str = "wasm32-wasip2";
pub const PROFILE: &str = "component";
/// Where the list is kept, relative to the checkout.
pub const LIST: &str = "host/component/sources.sha256";

/// The lines that are only in the kept list, or only in the list as it would be now.
pub fn stale_lines(checkout: &Path) -> Result<Vec<String>> {
    let kept = fs::read_to_string(checkout.join(LIST))?;
    // A new source file counts only once a listed one names it, and that changes the listed one.
    let mut files = Vec::new();
    for line in kept.lines() {
        if let Some((_, path)) = line.strip_prefix("file ").and_then(|it| it.split_once(' ')) {
            files.push(path);
        }
    }
    let current = list(checkout, &files)?;
    let kept: BTreeSet<&str> = kept.lines().collect();
    let current: BTreeSet<&str> = current.lines().collect();
    Ok(kept.symmetric_difference(&current).map(|line| line.to_string()).collect())
}

/// A line for each setting, each locked dependency, and each of `files`.
pub fn list(checkout: &Path, files: &[&str]) -> Result<String> {
    let mut lines = settings(checkout)?;
    for dependency in dependencies(checkout)? {
        lines.push(format!("crate {dependency}"));
    }
    for path in BTreeSet::from_iter(files) {
        let digest = match fs::read(checkout.join(path)) {
            Ok(bytes) => hex::encode(Sha256::digest(bytes)),
            Err(_) => "unreadable".into(),
        };
        lines.push(format!("file {digest} {path}"));
    }
    Ok(lines.join("\n") + "\n")
}

/// The one version of Rust that may build the component.
pub fn pinned_rust(checkout: &Path) -> Result<String> {
    let manifest = read_toml(&checkout.join("guest/Cargo.toml"))?;
    let version = manifest["package"]["metadata"]["component"]["rust"].as_str();
    Ok(version.context("guest/Cargo.toml pins no version of Rust")?.into())
}

/// The compiler, the edition, and the component's profile with those that it inherits from.
fn settings(checkout: &Path) -> Result<Vec<String>> {
    let workspace = read_toml(&checkout.join("Cargo.toml"))?;
    let mut lines = vec![format!("rust {}", pinned_rust(checkout)?)];
    add_values("edition", &workspace["workspace"]["package"]["edition"], &mut lines);
    let mut name = PROFILE;
    while let Some(profile) = workspace["profile"].get(name) {
        add_values(&format!("profile.{name}"), profile, &mut lines);
        match profile.get("inherits").and_then(Item::as_str) {
            Some(parent) => name = parent,
            None => break,
        }
    }
    Ok(lines)
}

/// Adds a line for each value in `item`, without the comments around it.
fn add_values(name: &str, item: &Item, lines: &mut Vec<String>) {
    if let Some(table) = item.as_table_like() {
        for (key, inner) in table.iter() {
            add_values(&format!("{name}.{key}"), inner, lines);
        }
    } else if let Some(value) = item.as_value() {
        lines.push(format!("{name} {}", value.clone().decorated("", "")));
    }
}

/// The guest and each crate that it is built with, as a name, a version and the features in use.
fn dependencies(checkout: &Path) -> Result<BTreeSet<String>> {
    let mut tree = cargo(checkout);
    tree.args(["tree", "--locked", "--package", "pcl-guest", "--target", TARGET]);
    tree.args(["--edges", "no-dev", "--prefix", "none", "--format", "{p}|{f}|"]);
    let mut crates = BTreeSet::new();
    for line in output(&mut tree)?.lines() {
        let mut columns = line.split('|');
        let package = columns.next().unwrap_or_default();
        let features = columns.next().unwrap_or_default();
        // What follows in brackets, such as a local crate's path, differs between checkouts.
        let name_and_version = package.split(" (").next().unwrap_or_default();
        crates.insert(format!("{name_and_version} [{features}]"));
    }
    Ok(crates)
}

pub fn cargo(checkout: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.current_dir(checkout);
    command
}

/// What a command that must succeed prints.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn read_toml(path: &Path) -> Result<DocumentMut> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {path:?}"))?;
    Ok(text.parse()?)
}
