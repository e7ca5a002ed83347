//! One Wasmtime instance of the precompiled component.

use wasmtime::component::{HasData, Instance, Linker, ResourceTable};
use wasmtime::{Store, StoreLimits, StoreLimitsBuilder, format_err};
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::p2::bindings::cli;
use wasmtime_wasi::p2::bindings::sync::io;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use crate::{Call, precompiled};

const PANIC_MESSAGE_CAP: usize = 4096;

pub struct Sandbox {
    store: Store<State>,
    instance: Instance,
    stderr: MemoryOutputPipe,
}

impl Sandbox {
    pub fn start(memory_cap: usize) -> wasmtime::Result<Self> {
        let component = precompiled::component()?;
        let mut linker = Linker::new(component.engine());
        link_what_a_panic_needs(&mut linker)?;

        let stderr = MemoryOutputPipe::new(PANIC_MESSAGE_CAP);
        let state = State {
            wasi: WasiCtx::builder().stderr(stderr.clone()).build(),
            table: ResourceTable::new(),
            limits: StoreLimitsBuilder::new()
                .memory_size(memory_cap)
                .trap_on_grow_failure(true)
                .build(),
        };
        let mut store = Store::new(component.engine(), state);
        store.limiter(|state| &mut state.limits);
        let instance = linker.instantiate(&mut store, component)?;
        Ok(Self { store, instance, stderr })
    }

    pub fn call<C: Call>(&mut self, request: &C) -> wasmtime::Result<C::Output> {
        let Self { store, instance, stderr } = self;
        let missing = || format_err!("{} does not export {}", C::EXPORT, C::FUNCTION);
        let interface =
            instance.get_export_index(&mut *store, None, C::EXPORT).ok_or_else(missing)?;
        let export = instance
            .get_export_index(&mut *store, Some(&interface), C::FUNCTION)
            .ok_or_else(missing)?;
        let function = instance.get_typed_func::<(&C,), (C::Output,)>(&mut *store, export)?;
        match function.call(store, (request,)) {
            Ok((output,)) => Ok(output),
            Err(trap) => {
                let stderr = stderr.contents();
                let panic_message = String::from_utf8_lossy(&stderr);
                Err(format_err!("{} {}", trap.root_cause(), panic_message.trim()))
            }
        }
    }
}

struct State {
    wasi: WasiCtx,
    table: ResourceTable,
    limits: StoreLimits,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

/// Files, sockets, clocks and randomness are not linked, so a component that asks for one does not
/// start. Linking all of WASI would also take longer than most calls.
fn link_what_a_panic_needs(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    struct Streams;
    impl HasData for Streams {
        type Data<'a> = &'a mut ResourceTable;
    }
    fn streams(state: &mut State) -> &mut ResourceTable {
        &mut state.table
    }
    io::error::add_to_linker::<_, Streams>(linker, streams)?;
    io::poll::add_to_linker::<_, Streams>(linker, streams)?;
    io::streams::add_to_linker::<_, Streams>(linker, streams)?;
    cli::environment::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::exit::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::stdin::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::stdout::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::stderr::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::terminal_input::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::terminal_output::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::terminal_stdin::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::terminal_stdout::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    cli::terminal_stderr::add_to_linker::<_, WasiCli>(linker, State::cli)?;
    Ok(())
}
