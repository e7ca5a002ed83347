//! `cargo test`, for one package or one of its test targets.

use super::run::{Run, Selection, quote};
use super::script::Call;
use super::test_file::{Above, TestFile, relative_to};
use crate::shell;

/// Options that say which packages or targets to test, which the narrowed command says itself.
const SCOPES: [&str; 4] = ["--workspace", "--all", "--all-targets", "--tests"];
/// Options that mean the same for one package.
const KEPT: [&str; 8] = [
    "--all-features",
    "--frozen",
    "--locked",
    "--no-fail-fast",
    "--offline",
    "--quiet",
    "--release",
    "-q",
];

pub fn run(file: &TestFile, call: Option<&Call>) -> Option<Run> {
    let manifests = file.above("Cargo.toml");
    let package = manifests.iter().find(|manifest| manifest.text.contains("[package]"))?;
    // Cargo looks for its config and its toolchain from the folder that it is run in.
    let workspace = manifests.iter().find(|manifest| manifest.text.contains("[workspace"));
    let top = workspace.unwrap_or(package).folder;

    let (mut program, mut options) = (String::from("cargo test"), Vec::new());
    let mut start = "";
    if let Some(call) = call {
        if call.has_argument(|it| !SCOPES.contains(&it) && !KEPT.contains(&it)) {
            return None;
        }
        program = call.program();
        options = call.options(&[]);
        options.retain(|option| KEPT.contains(&option.as_str()));
        start = &call.folder;
    }
    let folder = if top.len() > start.len() { top } else { start };
    match relative_to(folder, package.folder)? {
        // At a workspace's root, Cargo would test the default members in place of this package.
        "" if package.text.contains("default-members") => {
            let name = setting(table(package.text, "[package]").next()?, "name")?;
            program += &format!(" -p {}", shell::word(strings(name).next()?));
        }
        "" => {}
        member => {
            program += &format!(" --manifest-path {}", quote(&format!("{member}/Cargo.toml")))
        }
    }

    let target = test_target(package);
    let mut features = target.as_ref().map_or(vec![], |target| target.features.clone());
    features.extend(file.directives().lines().filter_map(required_feature));
    if !features.is_empty() && !options.iter().any(|option| option == "--all-features") {
        options.push(format!("--features {}", shell::word(&features.join(","))));
    }
    let selection = Selection::Each("--test");
    let run = match target {
        Some(target) => Run::only(program, selection, target.name),
        None => Run::unnarrowed(program, selection),
    };
    Some(run.with_options(options).in_folder(relative_to(start, folder)?))
}

struct Target<'a> {
    name: &'a str,
    /// Without these, Cargo skips the target and says nothing.
    features: Vec<&'a str>,
}

/// The test target that is built from this file, where that is certain.
fn test_target<'a>(package: &Above<'a>) -> Option<Target<'a>> {
    let usual_name = match package.below.split('/').collect::<Vec<_>>()[..] {
        ["tests", name] => name.strip_suffix(".rs"),
        ["tests", name, "main.rs"] => Some(name),
        _ => None,
    };
    let mut lists_other_files = false;
    for listed in table(package.text, "[[test]]") {
        let name = strings(setting(listed, "name")?).next()?;
        let path = setting(listed, "path").and_then(|value| strings(value).next());
        let is_this_file = match path {
            Some(path) => path.trim_start_matches("./") == package.below,
            None => Some(name) == usual_name,
        };
        if is_this_file {
            let list = setting(listed, "required-features").and_then(|it| it.split(']').next());
            return Some(Target { name, features: strings(list.unwrap_or_default()).collect() });
        }
        lists_other_files |= path.is_some();
    }
    // The file may then be a module of a listed target, and no target of its own.
    if lists_other_files || package.text.contains("autotests") {
        return None;
    }
    Some(Target { name: usual_name?, features: vec![] })
}

/// The feature in `#![cfg(feature = "name")]`.
fn required_feature(line: &str) -> Option<&str> {
    strings(line.trim_start().strip_prefix("#![cfg(feature")?).next()
}

/// The text of each table with this header.
fn table<'a>(toml: &'a str, header: &'a str) -> impl Iterator<Item = &'a str> {
    toml.split(header).skip(1).filter_map(|rest| rest.split("\n[").next())
}

/// The text of a table from the value of `key` on.
fn setting<'a>(table: &'a str, key: &str) -> Option<&'a str> {
    table.split(&format!("\n{key}")).skip(1).find_map(|rest| rest.trim_start().strip_prefix('='))
}

fn strings(text: &str) -> impl Iterator<Item = &str> {
    text.split(['"', '\'']).skip(1).step_by(2)
}
