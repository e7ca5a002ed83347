//! Generates the Rust types of the WIT package, and compiles the committed component to machine
//! code, so that the binary needs only Wasmtime's runtime.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use wasmtime::Engine;

mod bindings;
#[path = "../engine.rs"]
mod engine;
mod json_form;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=pcl.wasm");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let target = env::var("TARGET")?;
    println!("cargo::rustc-env=PCL_TARGET={target}");

    fs::write(out.join("bindings.rs"), bindings::generate(pcl_wit::FILES)?)?;

    let component = fs::read("pcl.wasm").context("pcl.wasm is missing; run `just component`")?;
    let machine_code = precompile(&component, &target)
        .map_err(|cause| anyhow!("cannot precompile pcl.wasm: {cause:#}"))?;
    fs::write(out.join("pcl.cwasm"), machine_code)?;
    Ok(())
}

fn precompile(component: &[u8], target: &str) -> wasmtime::Result<Vec<u8>> {
    let mut config = engine::config(target)?;
    // A Spectre guard on each bounds check would slow the guest by a quarter.
    // SAFETY: bounds are still checked. The guard is against hostile code that can tell the time,
    // and the only code that runs here is our own, with no clock.
    unsafe { config.cranelift_flag_set("enable_heap_access_spectre_mitigation", "false") };
    Engine::new(&config)?.precompile_component(component)
}
