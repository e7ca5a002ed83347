use std::fs::{self, File};

use super::{COPY, MANIFEST, adding, with_copy};
use crate::support::{Repo, each, utf16};

/// Checks that `evidence show` and `validate --strict` agree on the findings of E-0001.
#[track_caller]
fn expect(repo: &Repo, health: &str, expected: &[(&str, &str)]) {
    let shown = repo.json(&["evidence", "show", "E-0001"])["evidence"].take();
    let validated = repo.run(&["--json", "validate", "--strict"]);
    for findings in [&shown["findings"], &validated.json()["findings"]] {
        let found: Vec<_> =
            each(findings, "code").into_iter().zip(each(findings, "detail")).collect();
        assert_eq!(found, expected);
        assert!(each(findings, "path").iter().all(|path| !path.is_empty()));
    }
    assert_eq!(shown["health"], health);
    assert_eq!(validated.json()["ok"], health != "error");
    assert_eq!(validated.status, Some((health == "error").into()));
}

#[test]
fn a_source_that_changes_warns_and_strict_validation_still_passes() {
    let repo = with_copy();
    expect(&repo, "ok", &[]);

    let modified = fs::metadata(repo.path("out.txt")).unwrap().modified().unwrap();
    repo.write("out.txt", "3 failed\n");
    File::options().write(true).open(repo.path("out.txt")).unwrap().set_modified(modified).unwrap();
    expect(&repo, "warning", &[("source_drifted", "hash_mismatch")]);

    repo.write("out.txt", "longer than before\n");
    expect(&repo, "warning", &[("source_drifted", "size_mismatch")]);
    fs::remove_file(repo.path("out.txt")).unwrap();
    expect(&repo, "warning", &[("source_drifted", "missing")]);
    assert_eq!(repo.read(COPY), "3 passed\n");
}

#[test]
fn a_broken_copy_is_told_apart_from_a_drifted_source() {
    let repo = with_copy();
    repo.write(COPY, "9 passed\n");
    expect(&repo, "warning", &[("copy_hash_mismatch", "")]);
    repo.write("out.txt", "9 passed\n");
    expect(&repo, "warning", &[("copy_hash_mismatch", ""), ("source_drifted", "hash_mismatch")]);
    repo.write("out.txt", "3 passed\n");
    fs::remove_file(repo.path(COPY)).unwrap();
    expect(&repo, "warning", &[("copy_missing", "")]);
}

#[test]
fn a_change_in_the_last_byte_of_a_large_source_is_found() {
    let repo = Repo::project();
    let mut bytes = vec![7; 300_001];
    repo.write("big.bin", &bytes);
    repo.json(&adding("big.bin", &["--copy"]));
    expect(&repo, "ok", &[]);
    bytes[300_000] = 8;
    repo.write("big.bin", &bytes);
    expect(&repo, "warning", &[("source_drifted", "hash_mismatch")]);
}

#[test]
fn a_file_recorded_by_reference_is_checked_in_place() {
    let repo = Repo::project();
    repo.json(&adding("src/calc.py", &[]));
    repo.write("src/calc.py", "changed");
    expect(&repo, "warning", &[("member_hash_mismatch", "")]);
    fs::remove_file(repo.path("src/calc.py")).unwrap();
    expect(&repo, "warning", &[("member_missing", "")]);
    assert_eq!(repo.json(&["evidence", "show", "E-0001"])["evidence"]["intact"], false);
    let figures = repo.json(&["report", "kpi"])["sections"].take();
    assert_eq!(figures["evidence"]["intact_rate"]["value"], 0.0);
    repo.json(&["evidence", "link", "E-0001", "--target", "T-0001", "--summary", "Shows it"]);
    repo.json(&["task", "status", "T-0001", "done", "--reason", "No copy was promised"]);
}

#[test]
fn a_manifest_edited_to_match_a_forged_copy_is_an_error() {
    let repo = with_copy();
    let [real, forged] =
        ["3 passed\n", "9 passed\n"].map(|it| pcl_base::files::sha256(it.as_bytes()));
    for path in [COPY, "out.txt"] {
        repo.write(path, "9 passed\n");
    }
    repo.write(MANIFEST, repo.read(MANIFEST).replace(&real, &forged));
    expect(&repo, "error", &[("manifest_hash_mismatch", "")]);
}

#[test]
fn a_resaved_cut_or_missing_manifest_is_an_error_and_no_crash() {
    let repo = with_copy();
    let whole = repo.read(MANIFEST);
    repo.write(MANIFEST, utf16(&whole));
    expect(&repo, "error", &[("manifest_hash_mismatch", "")]);
    repo.write(MANIFEST, &whole[..40]);
    expect(&repo, "error", &[("manifest_corrupt", "")]);
    fs::remove_file(repo.path(MANIFEST)).unwrap();
    expect(&repo, "error", &[("manifest_missing", "")]);
    fs::create_dir(repo.path(MANIFEST)).unwrap();
    expect(&repo, "error", &[("manifest_not_file", "")]);
}

#[test]
fn one_changed_file_is_found_in_a_bundle_large_enough_to_be_read_in_parallel() {
    let repo = Repo::project();
    let names = ["a", "b", "c"];
    for name in &names {
        repo.write(name, name.repeat(1 << 20));
    }
    let added = repo.json(&adding("a", &["--file", "b", "--file", "c"]));
    assert_eq!(each(&added["evidence"]["members"], "path"), names);
    repo.write("b", "x".repeat(1 << 20));
    expect(&repo, "warning", &[("member_hash_mismatch", "")]);
}
