//! Loads the machine code that the build script made from the component.

use std::sync::OnceLock;

use wasmtime::component::Component;
use wasmtime::{Config, format_err};

use crate::engine;

/// The component, loaded on first use. Wasmtime keeps a table of loaded code by address, so code
/// that runs where it lies must be loaded only once.
pub fn component() -> wasmtime::Result<&'static Component> {
    static LOADED: OnceLock<wasmtime::Result<Component>> = OnceLock::new();
    let loaded = LOADED.get_or_init(|| load(engine::config(env!("PCL_TARGET"))?));
    loaded.as_ref().map_err(|cause| format_err!("{cause:#}"))
}

#[cfg(not(target_os = "linux"))]
fn load(config: Config) -> wasmtime::Result<Component> {
    let code = include_bytes!(concat!(env!("OUT_DIR"), "/pcl.cwasm"));
    // SAFETY: the build script made these bytes with `Engine::precompile_component`.
    unsafe { Component::deserialize(&wasmtime::Engine::new(&config)?, code.as_slice()) }
}

/// Copying the code into fresh pages would take a large part of a short command's time. Linux
/// lets a program make its own constant data executable, so there the code runs where it lies.
#[cfg(target_os = "linux")]
fn load(mut config: Config) -> wasmtime::Result<Component> {
    config.with_custom_code_memory(Some(std::sync::Arc::new(in_place::ConstantPages)));
    let engine = wasmtime::Engine::new(&config)?;
    // SAFETY: the build script made these bytes with `Engine::precompile_component`. They last as
    // long as the process and are never written, which is what `deserialize_raw` further requires.
    unsafe { Component::deserialize_raw(&engine, std::ptr::NonNull::from(&in_place::CODE.0)) }
}

#[cfg(target_os = "linux")]
mod in_place {
    use rustix::mm::{MprotectFlags, mprotect};
    use wasmtime::CustomCodeMemory;

    /// Aligned to the largest page size in use.
    #[repr(C, align(65536))]
    pub struct PageAligned<Bytes: ?Sized>(pub Bytes);

    pub static CODE: &PageAligned<[u8]> =
        &PageAligned(*include_bytes!(concat!(env!("OUT_DIR"), "/pcl.cwasm")));

    /// Sets the permissions of pages within [`CODE`], which Wasmtime leaves to the owner of the memory.
    pub struct ConstantPages;

    impl CustomCodeMemory for ConstantPages {
        fn required_alignment(&self) -> usize {
            rustix::param::page_size()
        }

        fn publish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
            // SAFETY: the pages were read-only, and stay readable.
            unsafe { mprotect(start as _, length, MprotectFlags::READ | MprotectFlags::EXEC)? };
            Ok(())
        }

        fn unpublish_executable(&self, start: *const u8, length: usize) -> wasmtime::Result<()> {
            // SAFETY: Wasmtime runs no more code from the pages, and they stay readable.
            unsafe { mprotect(start as _, length, MprotectFlags::READ)? };
            Ok(())
        }
    }
}
