use wasmtime::component::types::ComponentItem;

use crate::wit::impact::ClassifyRequest;
use crate::{Guest, functions, precompiled};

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

fn is_test(guest: &Guest, path: &str) -> bool {
    guest.call(&ClassifyRequest { paths: vec![path.into()] }).unwrap()[0].is_test
}

#[test]
fn the_component_imports_no_files_sockets_clocks_or_randomness() {
    let component = precompiled::component().unwrap();
    for (import, _) in component.component_type().imports(component.engine()) {
        let (unversioned, _) = import.split_once('@').unwrap();
        assert!(ALLOWED_IMPORTS.contains(&unversioned), "{import}");
    }
}

#[test]
fn every_exported_function_can_be_called_and_replayed() {
    let component = precompiled::component().unwrap();
    let engine = component.engine();
    let mut exported = Vec::new();
    for (interface, export) in component.component_type().exports(engine) {
        let ComponentItem::ComponentInstance(instance) = export.ty else { continue };
        let interface = interface.split(['/', '@']).nth(1).unwrap();
        for (name, item) in instance.exports(engine) {
            if matches!(item.ty, ComponentItem::ComponentFunc(_)) {
                exported.push(format!("{interface}.{name}"));
            }
        }
    }
    let mut registered: Vec<&str> = functions().map(|function| function.name).collect();
    exported.sort();
    registered.sort();
    assert_eq!(exported, registered);
}

#[test]
fn the_component_is_loaded_once() {
    let (first, second) = (precompiled::component().unwrap(), precompiled::component().unwrap());
    assert!(std::ptr::eq(first, second));
}

#[test]
fn two_guests_can_be_live_and_one_outlives_the_other() {
    let (first, second) = (Guest::default(), Guest::default());
    std::thread::scope(|threads| {
        threads.spawn(|| assert!(is_test(&first, "tests/test_a.py")));
        threads.spawn(|| assert!(!is_test(&second, "src/a.py")));
    });
    drop(first);
    assert!(is_test(&second, "tests/test_a.py"));
}

#[test]
fn a_trap_in_one_guest_leaves_another_working() {
    let (small, other) = (Guest::with_memory_cap(4 << 20), Guest::default());
    assert!(is_test(&small, "tests/test_a.py") && is_test(&other, "tests/test_a.py"));
    let too_large = ClassifyRequest { paths: vec!["a".repeat(8 << 20)] };
    assert_eq!(small.call(&too_large).unwrap_err().code, "component_failed");
    assert!(is_test(&other, "tests/test_a.py"));
}
