use std::fs;
use std::sync::Arc;

use pcl_build_component::{LIST, stale_lines};
use pcl_component::Guest;
use pcl_component::wit::receipts::VerificationRequest;

use super::*;
use crate::support::Repo;

#[test]
fn the_committed_component_was_built_from_these_sources() {
    let stale = stale_lines(&checkout("")).unwrap();
    assert!(stale.is_empty(), "run `just component`; these differ: {stale:#?}");
}

#[test]
fn the_components_inputs_are_its_sources_dependencies_and_settings_but_not_its_tests() {
    let inputs = fs::read_to_string(checkout(LIST)).unwrap();
    for expected in [
        " guest/src/lib.rs\n",
        " guest/src/impact/weights/task.weights\n",
        " wit/world.wit\n",
        "crate wit-bindgen v",
        "profile.release.panic ",
        "rust 1.",
    ] {
        assert!(inputs.contains(expected), "{expected}");
    }
    for unexpected in ["/tests.rs", "/tests/", "crate proptest "] {
        assert!(!inputs.contains(unexpected), "{unexpected}");
    }
}

#[test]
fn export_writes_the_component_and_all_of_its_wit_with_no_project() {
    let repo = Repo::folder();
    repo.json(&["component", "export", "out/here"]);
    let same = |theirs: PathBuf, ours: &Path| fs::read(theirs).unwrap() == fs::read(ours).unwrap();
    assert!(same(repo.path("out/here/pcl.wasm"), &checkout("host/component/pcl.wasm")));
    let mut wit_files = files_in(&checkout("wit"));
    wit_files.retain(|path| path.extension().is_some_and(|it| it == "wit"));
    for wit in wit_files {
        assert!(same(repo.path("out/here/wit").join(wit.file_name().unwrap()), &wit));
    }
    assert_eq!(repo.read("out/here/schemas/pack.build.json"), repo.text(&["schema", "pack.build"]));
}

#[test]
fn reaching_the_memory_cap_is_a_typed_error_and_writes_nothing() {
    let repo = Repo::project();
    repo.json(&["task", "create", "--title", "Long", "--description", "round_cents"]);
    let inflate = "UPDATE tasks SET description = description || printf('%.*c', 6000000, ' ')";
    repo.database().execute(inflate, []).unwrap();
    repo.json(&["index", "build"]);
    let (events, log) = (repo.count("events"), repo.read(".project-loop/events.jsonl"));

    let guest = Arc::new(Guest::with_memory_cap(4 << 20));
    let outcome =
        pcl::run(&["handoff", "T-0002", "--root", repo.root.to_str().unwrap()], guest.clone());
    let error = outcome.err().unwrap();
    assert_eq!((error.code, error.exit as u8), ("component_failed", 4));
    assert!(error.message.contains("memory"), "{error}");

    assert_eq!((repo.count("events"), repo.count("evidence")), (events, 0));
    assert_eq!(repo.read(".project-loop/events.jsonl"), log);
    assert!(!repo.path(".project-loop/evidence/context-receipts/e-0001-impact-v0.json").exists());
    // The trapped instance is not used again.
    assert_eq!(guest.call(&VerificationRequest { stored: vec![] }).unwrap(), []);
}

#[cfg(target_os = "linux")]
#[test]
fn a_handoff_works_within_four_gibibytes_of_addresses() {
    let repo = Repo::project();
    let mut shell = repo.program("sh");
    shell.args(["-c", r#"ulimit -v 4194304 && exec "$0" handoff T-0001"#]);
    let ran = crate::support::Ran::from(shell.arg(env!("CARGO_BIN_EXE_pcl")).output().unwrap());
    assert!(ran.success().contains("def round_cents"));
}
