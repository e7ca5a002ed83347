//! One Wasmtime instance of the precompiled component.

use wasmtime::component::{HasData, Instance, Linker, ResourceTable};
use wasmtime::{Store, StoreLimits, StoreLimitsBuilder, format_err};
use wasmtime_wasi::cli::{WasiCli, WasiCliView};
use wasmtime_wasi::p2::bindings::cli;
use wasmtime_wasi::p2::bindings::sync::io;
use wasmtime_wasi::p2::pipe::MemoryOutputPipe;
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::Call;
use super::precompiled::load;

const PANIC_MESSAGE_CAP: usize = 4096;

pub struct Sandbox {
    store: Store<State>,
    instance: Instance,
    stderr: MemoryOutputPipe,
}

impl Sandbox {
    pub fn start(memory_cap: usize) -> wasmtime::Result<Self> {
        let component = load()?;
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
        let instance = linker.instantiate(&mut store, &component)?;
        Ok(Self { store, instance, stderr })
    }

    pub fn call<C: Call>(&mut self, request: &C) -> wasmtime::Result<C::Output> {
        let Self { store, instance, stderr } = self;
        let interface = format!("pcl:core/{}@1.0.0", C::INTERFACE);
        let export = instance
            .get_export_index(&mut *store, None, &interface)
            .and_then(|parent| instance.get_export_index(&mut *store, Some(&parent), C::FUNCTION))
            .ok_or_else(|| format_err!("{interface} does not export {}", C::FUNCTION))?;
        let function = instance.get_typed_func::<(&C,), (C::Output,)>(&mut *store, export)?;
        function.call(store, (request,)).map(|(output,)| output).map_err(|trap| {
            let said = stderr.contents();
            format_err!("{} {}", trap.root_cause(), String::from_utf8_lossy(&said).trim())
        })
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
    macro_rules! link {
        ($data:ty, $view:expr; $package:ident: $($interface:ident)*) => {
            $($package::$interface::add_to_linker::<State, $data>(linker, $view)?;)*
        };
    }
    link!(Streams, |state| &mut state.table; io: error poll streams);
    link!(WasiCli, State::cli; cli: environment exit stdin stdout stderr);
    link!(WasiCli, State::cli; cli: terminal_input terminal_output);
    link!(WasiCli, State::cli; cli: terminal_stdin terminal_stdout terminal_stderr);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What Rust's standard library links for printing a panic and exiting.
    const ALLOWED_IMPORTS: &[&str] = &[
        "wasi:cli/environment",
        "wasi:cli/exit",
        "wasi:cli/stderr",
        "wasi:cli/stdin",
        "wasi:cli/stdout",
        "wasi:cli/terminal-input",
        "wasi:cli/terminal-output",
        "wasi:cli/terminal-stderr",
        "wasi:cli/terminal-stdin",
        "wasi:cli/terminal-stdout",
        "wasi:io/error",
        "wasi:io/poll",
        "wasi:io/streams",
    ];

    #[test]
    fn the_component_imports_no_files_sockets_clocks_or_randomness() {
        let component = load().unwrap();
        let kind = component.component_type();
        let imports = kind.imports(component.engine()).map(|(name, _)| name);
        let unversioned = imports.map(|name| name.split('@').next().unwrap());
        let unexpected: Vec<&str> =
            unversioned.filter(|name| !ALLOWED_IMPORTS.contains(name)).collect();
        assert_eq!(unexpected, [""; 0]);
    }

    #[test]
    fn every_exported_function_can_be_called_and_replayed() {
        use wasmtime::component::types::ComponentItem::{ComponentFunc, ComponentInstance};

        let component = load().unwrap();
        let (kind, engine) = (component.component_type(), component.engine());
        let mut exported = Vec::new();
        for (interface, export) in kind.exports(engine) {
            let ComponentInstance(instance) = export.ty else { continue };
            let interface = interface.split(['/', '@']).nth(1).unwrap();
            let functions =
                instance.exports(engine).filter(|(_, it)| matches!(it.ty, ComponentFunc(_)));
            exported.extend(functions.map(|(name, _)| format!("{interface}.{name}")));
        }
        let mut registered: Vec<&str> = super::super::functions().map(|it| it.name).collect();
        exported.sort();
        registered.sort();
        assert_eq!(exported, registered);
    }
}
