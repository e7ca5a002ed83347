//! `just component`: builds the guest, and copies it into `host/component/` with a list of its inputs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use pcl_build_component::{LIST, PROFILE, TARGET, cargo, list, output, pinned_rust};

const COMPONENT: &str = "host/component/pcl.wasm";
/// This file holds the compiler's flags, so it is an input too.
const RECIPE: &str = "tools/component/main.rs";

fn main() -> Result<()> {
    let checkout = env::current_dir()?;
    require_pinned_rust(&checkout)?;
    let built = build(&checkout)?;

    // An unchanged file keeps its time, so that the host is not built again.
    let component = fs::read(built.join("pcl_guest.wasm"))?;
    if fs::read(COMPONENT).ok().as_ref() != Some(&component) {
        fs::write(COMPONENT, component)?;
    }

    // Cargo lists the files that the compiler read, as `output: source source …`.
    let rule = fs::read_to_string(built.join("pcl_guest.d"))?.replace('\\', "/");
    let (_, sources) = rule.split_once(": ").context("cargo listed no sources")?;
    let mut files: Vec<&str> = sources.split_whitespace().collect();
    files.push(RECIPE);
    fs::write(LIST, list(&checkout, &files)?)?;
    Ok(())
}

/// Another compiler gives other bytes.
fn require_pinned_rust(checkout: &Path) -> Result<()> {
    let pinned = pinned_rust(checkout)?;
    let banner = output(Command::new("rustc").arg("--version"))?;
    ensure!(
        banner.split(' ').nth(1) == Some(&pinned),
        "the component is built with Rust {pinned}, and this is {}\n\
         run `rustup toolchain install {pinned} --target {TARGET}`, \
         then `RUSTUP_TOOLCHAIN={pinned} just component`",
        banner.trim()
    );
    Ok(())
}

/// Returns the folder that holds the result.
fn build(checkout: &Path) -> Result<PathBuf> {
    let default_cargo_home = env::home_dir().unwrap_or_default().join(".cargo");
    let cargo_home = env::var_os("CARGO_HOME").map_or(default_cargo_home, PathBuf::from);
    // Remapped paths make the bytes the same in any checkout.
    let flags = [
        format!("--remap-path-prefix={}=/pcl", checkout.display()),
        format!("--remap-path-prefix={}=/cargo", cargo_home.display()),
    ];
    let mut command = cargo(checkout);
    command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    command.env("CARGO_BUILD_DEP_INFO_BASEDIR", checkout);
    command.args(["rustc", "--locked", "--quiet", "--package", "pcl-guest", "--lib"]);
    command.args(["--crate-type", "cdylib", "--profile", PROFILE, "--target", TARGET]);
    ensure!(command.status()?.success(), "the guest did not build");

    let target_folder = env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into());
    Ok(checkout.join(target_folder).join(TARGET).join(PROFILE))
}
