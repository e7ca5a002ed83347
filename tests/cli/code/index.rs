//! What the index holds, and how it follows the tree.

use std::fs;

use proptest::prelude::*;

use super::{EDITED_CALC, found, impact, paths, with_submodule};
use crate::support::{Repo, utf16};

fn is_stale(repo: &Repo) -> bool {
    repo.json(&["index", "status"])["index"]["stale"] == true
}

#[test]
fn every_text_file_is_indexed_in_any_encoding_and_binaries_are_not() {
    let repo = Repo::project();
    repo.write("long.txt", "あ".repeat(3000) + " needle");
    repo.write("bom.py", "\u{FEFF}def needle(): pass\r\n");
    repo.write("wide.cs", utf16("class Needle {}"));
    repo.write("latin.txt", b"caf\xe9 needle");
    repo.write("image.bin", b"\0\x01 needle");
    repo.write("huge.txt", "needle ".repeat(150_000));
    assert_eq!(found(&repo, "needle"), ["bom.py", "wide.cs", "latin.txt", "long.txt"]);

    let index = repo.json(&["index", "build", "--include-files"])["index"].take();
    assert_eq!(paths(&index["hash_skipped"]), ["huge.txt", "image.bin"]);
    let file =
        |path| index["files"].as_array().unwrap().iter().find(|file| file["path"] == path).unwrap();
    assert_eq!(file("bom.py")["symbol_summary"]["symbols"][0]["name"], "needle");
    assert_eq!(paths(&file("src/calc.py")["test_hint"]["candidate_tests"]), ["tests/test_calc.py"]);
}

#[test]
fn the_reason_why_a_file_is_skipped_follows_its_edits() {
    let repo = Repo::project();
    let skipped =
        || repo.json(&["index", "build", "--include-files"])["index"]["hash_skipped"].to_string();
    repo.write("data.txt", b"\0\x01");
    assert!(skipped().contains("binary_file"));
    repo.write("data.txt", "needle ".repeat(150_000));
    assert!(skipped().contains("size_limit"));
}

#[test]
fn ignore_rules_mean_what_they_mean_to_git_with_or_without_it() {
    for repo in [Repo::empty(), Repo::folder()] {
        repo.write(".gitignore", "*.txt\n!keep.txt\nvenv/\n");
        repo.write("src/.gitignore", "*.log\n");
        for path in ["keep.txt", "drop.txt", "src/x.log", "venv/a.py", "node_modules/a.js"] {
            repo.write(path, "needle");
        }
        assert_eq!(found(&repo, "needle"), ["keep.txt"]);
    }
}

#[test]
fn a_tracked_file_is_indexed_even_where_a_rule_would_ignore_it() {
    let repo = Repo::calc();
    repo.write(".gitignore", "src/\n");
    assert_eq!(found(&repo, "round_cents")[0], "src/calc.py");
}

#[test]
fn a_submodule_is_indexed_and_its_edits_are_seen_by_file() {
    let repo = with_submodule();
    repo.write("src/.gitignore", "*.log\n");
    repo.commit("Ignore logs");
    repo.write("src/x.log", "needle");
    repo.write("lib/src/calc.py", "needle = 1\n");
    assert_eq!(found(&repo, "needle"), ["lib/src/calc.py"]);
    assert_eq!(paths(&impact(&repo, &[])["changed_files"]), ["lib/src/calc.py"]);
}

#[cfg(unix)]
#[test]
fn links_are_never_followed() {
    use std::os::unix::fs::symlink;
    let repo = Repo::project();
    repo.write("../outside/calc.py", "needle");
    symlink("../outside/calc.py", repo.path("link.txt")).unwrap();
    symlink("src/calc.py", repo.path("alias.py")).unwrap();
    symlink("nowhere", repo.path("dangling")).unwrap();
    assert_eq!(found(&repo, "round_cents"), ["src/calc.py", "tests/test_calc.py"]);
    assert!(!is_stale(&repo));
    assert_eq!(impact(&repo, &["--all-changes"])["tests_status"], "not_indexed");

    // Git still lists the files that it tracked below a folder which has become a link.
    fs::remove_dir_all(repo.path("src")).unwrap();
    symlink("../outside", repo.path("src")).unwrap();
    assert!(found(&repo, "needle").is_empty());
}

#[test]
fn sensitive_paths_are_not_read_at_any_depth() {
    let repo = Repo::calc();
    repo.write(
        "pcl.yaml",
        "\u{FEFF}code_index:\r\n  sensitive_exclude:\r\n    - private/  # note\r\n",
    );
    for path in ["svc/secrets/db.txt", "a/b/.env.local", "Deploy/Server.PEM", "x/private/plan.md"] {
        repo.write(path, "needle");
    }
    assert!(found(&repo, "needle").is_empty());
    assert_eq!(repo.json(&["index", "status"])["index"]["sensitive_omitted_count"], 4);
}

#[test]
fn a_sensitive_name_matches_however_its_accents_are_stored() {
    let repo = Repo::calc();
    let patterns = "[\"priv\u{e9}/\", \"cle\u{301}s/\"]";
    repo.write("pcl.yaml", format!("code_index:\n  sensitive_exclude: {patterns}\n"));
    repo.write("prive\u{301}/plan.md", "needle");
    repo.write("cl\u{e9}s/door.txt", "needle");
    repo.write("open.txt", "needle");
    assert_eq!(found(&repo, "needle"), ["open.txt"]);
}

#[test]
fn a_path_made_sensitive_leaves_nothing_in_the_cache() {
    let repo = Repo::calc();
    repo.write("private/plan.md", "hunter2");
    assert_eq!(found(&repo, "hunter2"), ["private/plan.md"]);
    repo.write("pcl.yaml", "code_index:\n  sensitive_exclude: [private/]\n");
    assert!(found(&repo, "hunter2").is_empty());
    for file in walkdir::WalkDir::new(repo.path(".project-loop/cache")).into_iter().flatten() {
        assert!(
            !String::from_utf8_lossy(&fs::read(file.path()).unwrap_or_default())
                .contains("hunter2")
        );
    }
}

#[test]
fn a_config_that_does_not_parse_stops_the_index() {
    let repo = Repo::project();
    for config in ["code_index:\n\tsensitive_exclude:\n\t\t- private/\n", "code_index: [\n"] {
        repo.write("pcl.yaml", config);
        repo.error(&["index", "build"], 2, "invalid_input");
    }
}

#[test]
#[cfg_attr(windows, ignore = "files have no change time there")]
fn staleness_follows_content_and_not_the_modified_time() {
    let repo = Repo::project();
    assert!(is_stale(&repo));
    repo.json(&["index", "build"]);
    let (path, text) = (repo.path("src/calc.py"), repo.read("src/calc.py"));
    let modified = fs::metadata(&path).unwrap().modified().unwrap();
    repo.write("src/calc.py", &text);
    assert!(!is_stale(&repo));
    repo.write("src/calc.py", text.replace("cents", "pence"));
    fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    assert!(is_stale(&repo));
    assert_eq!(found(&repo, "round_pence"), ["src/calc.py"]);
    assert!(!is_stale(&repo));
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let repo = Repo::project();
    for damaged in ["manifest", "segment", "history"] {
        repo.write("src/calc.py", EDITED_CALC);
        impact(&repo, &[]);
        let files = walkdir::WalkDir::new(repo.path(".project-loop/cache")).into_iter().flatten();
        for file in files.filter(|file| file.path().to_string_lossy().ends_with(damaged)) {
            fs::write(file.path(), vec![7; file.metadata().unwrap().len() as usize - 1]).unwrap();
        }
        assert_eq!(paths(&impact(&repo, &[])["likely_impacted"]), ["tests/test_calc.py"]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..ProptestConfig::default()
    })]

    /// Each edit gives a file one of three functions, or removes it.
    #[test]
    fn after_any_series_of_edits_the_index_equals_a_fresh_one(
        edits in prop::collection::vec((0..20u8, prop::option::weighted(0.8, 0..3u8)), 30),
    ) {
        let repo = Repo::calc();
        for (round, (file, function)) in edits.into_iter().enumerate() {
            let path = format!("src/m{file}.py");
            match function {
                Some(name) => repo.write(path, format!("def shared_{name}(): round_cents({round})\n")),
                None => fs::remove_file(repo.path(path)).unwrap_or_default(),
            }
            found(&repo, "shared");
        }
        let cache = repo.path(".project-loop/cache");
        let files = walkdir::WalkDir::new(&cache).into_iter().flatten();
        let segments = files.filter(|file| file.path().extension() == Some("segment".as_ref()));
        prop_assert!(segments.count() <= 12, "small segments are merged");

        let ranked = || impact(&repo, &["--all-changes"])["likely_impacted"].take();
        let incremental = (found(&repo, "shared_1"), ranked());
        fs::remove_dir_all(&cache).unwrap();
        prop_assert_eq!(incremental, (found(&repo, "shared_1"), ranked()));
    }
}

#[test]
fn a_rebuild_adds_one_event_and_no_rows() {
    let repo = Repo::project();
    repo.json(&["index", "build"]);
    let events = repo.count("events");
    repo.json(&["index", "build"]);
    assert_eq!((repo.count("events"), repo.count("code_index_files")), (events + 1, 0));
}

#[test]
fn a_secrets_folder_gives_up_its_program_source_unless_the_project_lists_it() {
    let repo = Repo::calc();
    for name in ["lease.go", "export.sh", "prod.yaml", "id_rsa.go"] {
        repo.write(format!("app/Secrets/{name}"), "needle");
    }
    assert_eq!(found(&repo, "needle"), ["app/Secrets/lease.go"]);
    repo.write(".env.example", "needle");
    repo.write("pcl.yaml", "code_index:\n  sensitive_exclude: [secrets/, '!.env.example']\n");
    assert_eq!(found(&repo, "needle"), [".env.example"]);
}
