//! Runs the guest component in a sandbox with no files, sockets, environment or real clock.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pcl_base::error::{Error, Result};

mod calls;
mod engine;
mod masking;
mod precompiled;
mod recording;
mod sandbox;

#[cfg(test)]
mod tests;

pub use bindings::wit;
pub use calls::{Call, Function, functions};
pub use masking::{MASK, environment};
/// The name and text of each file of the component's WIT package.
pub use pcl_wit::FILES as WIT_FILES;
pub use recording::{RecordedCall, Recording};
use sandbox::Sandbox;

#[allow(clippy::all, reason = "generated from wit/")]
mod bindings {
    include!(concat!(env!("OUT_DIR"), "/bindings.rs"));
}

/// The component as embedders get it.
pub const WASM: &[u8] = include_bytes!("pcl.wasm");

/// The component, started on first use and kept for later calls.
pub struct Guest {
    memory_cap: usize,
    sandbox: Mutex<Option<Sandbox>>,
    /// The calls so far, if they are being recorded.
    recorded: Mutex<Option<Vec<RecordedCall>>>,
}

impl Default for Guest {
    fn default() -> Self {
        Self::with_memory_cap(engine::MEMORY_CAP)
    }
}

impl Guest {
    /// Asks the guest to decide. A trap, including the memory cap, is a typed error.
    pub fn call<C: Call>(&self, request: &C) -> Result<C::Output> {
        request.send_to(self)
    }

    fn call_and_record<C: Call>(&self, request: &C) -> Result<C::Output> {
        let answer = self.call_sandbox(request).map_err(failed);
        if let Some(calls) = lock(&self.recorded).as_mut() {
            calls.push(RecordedCall::new(request, answer.as_ref().ok())?);
        }
        answer
    }

    /// Starts the component ahead of its first call, which reports any failure to start.
    pub fn start(&self) {
        let mut slot = lock(&self.sandbox);
        if slot.is_none() {
            *slot = Sandbox::start(self.memory_cap).ok();
        }
    }

    /// A guest that may use at most `bytes` of memory.
    pub fn with_memory_cap(bytes: usize) -> Self {
        Self { memory_cap: bytes, sandbox: Mutex::default(), recorded: Mutex::default() }
    }

    /// Runs `work`, and returns with its result every call that it made.
    pub fn record<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<RecordedCall>) {
        *lock(&self.recorded) = Some(Vec::new());
        let result = work();
        let calls = lock(&self.recorded).take().unwrap_or_default();
        (result, calls)
    }

    fn call_sandbox<C: Call>(&self, request: &C) -> wasmtime::Result<C::Output> {
        let mut slot = lock(&self.sandbox);
        // A trap poisons its instance, so the sandbox goes back only after a good call.
        let mut sandbox = match slot.take() {
            Some(sandbox) => sandbox,
            None => Sandbox::start(self.memory_cap)?,
        };
        let output = sandbox.call(request)?;
        *slot = Some(sandbox);
        Ok(output)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn failed(cause: wasmtime::Error) -> Error {
    Error::fault("component_failed", format!("the component stopped: {cause:#}"))
        .hint("run the command again with `--record-calls FILE`, and report it with that file")
}
