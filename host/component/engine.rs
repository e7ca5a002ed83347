//! The engine settings. The build script and the binary share them, because precompiled code
//! loads only under the settings it was compiled with.

use wasmtime::Config;

/// The most memory that a guest may use.
pub const MEMORY_CAP: usize = 1 << 30;

pub fn config(target: &str) -> wasmtime::Result<Config> {
    let mut config = Config::new();
    // Naming the target stops Cranelift from using features of the builder's own CPU.
    config.target(target)?;
    // A trap is reported by its message; unwind tables would only slow the start. Windows needs them.
    config.native_unwind_info(target.contains("windows"));
    // Mach ports would cost a thread, and do not mix with the `fork` that starts a check.
    config.macos_use_mach_ports(false);
    config.generate_address_map(false);
    // A process makes one instance, which never repays a copy-on-write image.
    config.memory_init_cow(false);
    // The default reserves over 4 GiB of addresses, which `ulimit -v` often forbids. A smaller
    // memory needs bounds checks, and one that never moves makes each a comparison with a constant.
    config.memory_reservation(MEMORY_CAP as u64);
    config.memory_may_move(false);
    Ok(config)
}
