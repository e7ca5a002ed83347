//! Input past the limits in docs/limits.md is refused by name, and nothing is written.

use std::fs::File;

use crate::support::Repo;

#[track_caller]
fn refused(repo: &Repo, line: &str, cause: &str) {
    let events = repo.count("events");
    let ran = repo.run(&Vec::from_iter(line.split(' ')));
    assert!(matches!(ran.status, Some(1 | 2)) && ran.stderr.contains(cause), "{line}: {ran:?}");
    assert_eq!(repo.count("events"), events);
}

#[test]
fn a_file_one_byte_over_its_limit_is_refused() {
    let repo = Repo::project();
    repo.json(&["loop", "run", "regression_loop"]);
    let report = ".project-loop/evidence/agent-runs/J-0001/output.md";
    for (file, mebibytes, line) in [
        ("big", 256, "impact --diff big"),
        ("big", 256, "replay big"),
        ("big", 256, "task import big"),
        ("big", 32, "sessions verify big"),
        (
            "big",
            16,
            "verification record --run WR-1 --result approved --reason a --rubric-file big",
        ),
        (report, 16, &format!("ingest-agent-run {report}")),
        (".project-loop/workflows/big.yaml", 1, "loop run big"),
        ("pcl.yaml", 1, "index build"),
    ] {
        File::create(repo.path(file)).unwrap().set_len((mebibytes << 20) + 1).unwrap();
        refused(&repo, line, &format!("over the limit of {mebibytes} MiB"));
    }
}

#[test]
fn deep_nesting_and_alias_bombs_are_refused() {
    let repo = Repo::project();
    repo.json(&["loop", "run", "regression_loop"]);
    let deep = format!("{{\"a\": {}{}}}", "[".repeat(200), "]".repeat(200));
    repo.write("deep", &deep);
    let record = "verification record --run WR-1 --result approved --reason a --rubric-file deep";
    refused(&repo, record, "recursion limit");
    refused(&repo, "sessions verify deep", "not whole JSON");

    let doubled = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    for yaml in [deep, String::from_iter(["a0: &a0 [x]\n".into()].into_iter().chain(doubled))] {
        repo.write("pcl.yaml", yaml);
        refused(&repo, "index build", "pcl.yaml is not valid");
    }
}

#[test]
fn too_many_patterns_are_refused() {
    let repo = Repo::project();
    repo.write("pcl.yaml", format!("code_index:\n  exclude:\n{}", "  - a\n".repeat(10_001)));
    refused(&repo, "index build", "more than 10000 path patterns");
}

#[test]
fn a_change_of_too_many_files_is_refused() {
    let repo = Repo::project();
    repo.write("list", "M\ta\n".repeat(200_001));
    refused(&repo, "impact --diff list", "more than 200000 files");
}

#[test]
fn an_import_past_any_of_its_limits_is_refused() {
    let repo = Repo::project();
    let issue = |id: &str, body: &str| {
        format!(r#"{{"id": "{id}", "status": "open", "title": "a", "description": "{body}"}}"#)
    };
    for (text, cause) in [
        ("a".repeat((16 << 20) + 1), "a checklist has a limit of 16 MiB"),
        (format!("[{{}}{}]", ",0".repeat(200_000)), "more than 200000 items"),
        (issue("a", &"a".repeat(16 << 20)), "over the limit of 16 MiB"),
        (issue(&"a".repeat(200), ""), "its id or its address is too long"),
    ] {
        repo.write("tasks", text);
        refused(&repo, "task import tasks", cause);
    }
}

#[test]
fn a_hook_passes_over_input_past_its_limit() {
    let repo = Repo::project();
    repo.json(&["start", "--task", "T-0001"]);
    let start = |spaces: usize| {
        let payload = format!("{{}}{}", " ".repeat(spaces));
        repo.run_with_stdin(&["hook", "start", "--agent", "claude"], payload.as_bytes())
    };
    assert!(start((16 << 20) - 2).success().contains("T-0001"));
    let past = start((16 << 20) - 1);
    assert!(past.stderr.contains("over the limit of 16 MiB"), "{past:?}");
    assert_eq!((past.status, past.stdout.as_str()), (Some(0), ""));
}

#[test]
fn a_very_large_file_counts_as_changed_only_if_it_is() {
    let repo = Repo::project();
    let contents = "1,2,3\n".repeat(1_500_000);
    repo.write("data.csv", &contents);
    repo.commit("Add data");
    let changed = |contents: &str| {
        repo.write("data.csv", contents);
        repo.json(&["impact", "--diff"])["impact"]["changed_files"].as_array().unwrap().len()
    };
    assert_eq!((changed(&contents), changed(&format!("{contents}4\n"))), (0, 1));
}
