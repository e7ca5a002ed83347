//! `pcl review`: its findings, its page, and what it leaves alone.

use std::fs;

use crate::support::{Repo, utf16};

mod spellings;

const TEST_FILE: &str = "tests/test_calc.py";
const SKIP: &str = "@pytest.mark.skip\ndef test_rounding";

/// Each finding of the work tree, as `severity code` and `path:line`.
fn findings(repo: &Repo) -> Vec<(String, String)> {
    let ran = repo.run(&["review", "--base", "HEAD", "--json"]);
    let mut found = Vec::new();
    for finding in ran.json()["review"]["findings"].as_array().unwrap_or_else(|| panic!("{ran:?}"))
    {
        let text = |key: &str| finding[key].as_str().unwrap();
        found.push((
            format!("{} {}", text("severity"), text("code")),
            format!("{}:{}", text("path"), finding["line"]),
        ));
    }
    let is_blocked = found.iter().any(|(finding, _)| finding.starts_with("block"));
    assert_eq!(ran.status, Some(i32::from(is_blocked)), "{ran:?}");
    found
}

#[track_caller]
fn assert_finds(repo: &Repo, expected: &[&str]) {
    let found: Vec<String> =
        findings(repo).iter().map(|(finding, place)| format!("{finding} {place}")).collect();
    assert_eq!(found, expected);
}

fn replace(repo: &Repo, path: &str, old: &str, new: &str) {
    repo.write(path, repo.read(path).replace(old, new));
}

fn fix_the_code(repo: &Repo) {
    replace(repo, "src/calc.py", "round(amount, 2)", "round(amount + 1e-9, 2)");
}

fn with_rules(rules: &str) -> Repo {
    let repo = Repo::calc();
    repo.write("pcl.yaml", rules);
    repo.commit("Add checks");
    repo
}

#[test]
fn the_page_gives_the_verdict_first_and_then_what_backs_it() {
    let repo = Repo::calc();
    repo.write("src/bill.py", "from calc import round_cents\n\nTOTAL = round_cents(1.005)\n");
    repo.write(
        "tests/test_tax.py",
        "def test_rate():\n    assert rate() == 0.2\n\n\ndef test_sum():\n    assert tax(5) == 1\n",
    );
    repo.commit("Add a bill");
    repo.git(&["switch", "-qc", "work"]);
    fix_the_code(&repo);
    replace(&repo, TEST_FILE, "== 1.23", "== 1.24");
    repo.commit("Round up");
    repo.write("tests/test_tax.py", "def test_rate():\n    assert rate() > 0\n\n\ndef test_sum():\n    return\n    assert tax(5) == 1\n");
    insta::assert_snapshot!(repo.transcript(&["review"]));
}

#[test]
fn it_runs_nothing_and_writes_nothing() {
    let repo = with_rules("commands:\n  test: touch ran\n");
    fix_the_code(&repo);
    let index = fs::read(repo.path(".git/index")).unwrap();
    assert_eq!(repo.json(&["review"])["review"]["verdict"], "unproved");
    assert_eq!(fs::read(repo.path(".git/index")).unwrap(), index);
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]).trim(), "M src/calc.py");
}

#[test]
fn setting_pcl_up_is_no_change() {
    let repo = Repo::calc();
    assert_finds(&repo, &["block no_change :0"]);
    repo.json(&["init"]);
    assert_finds(&repo, &["block no_change :0"]);
}

#[test]
fn the_checks_and_protected_paths_are_the_bases() {
    let repo =
        with_rules("commands:\n  test: pytest\npermissions:\n  agent_may_not_modify: [src/]\n");
    fix_the_code(&repo);
    repo.write("pcl.yaml", "commands:\n  test: \"true\"\n");
    let blocked = ["block check_altered pcl.yaml:2", "block protected_path src/calc.py:1"];
    assert_finds(&repo, &[blocked[0], blocked[1], "note check_altered pcl.yaml:1"]);
    repo.write("pcl.yaml", "commands: [");
    assert_finds(&repo, &["block check_altered pcl.yaml:1", blocked[1]]);
}

#[test]
fn a_check_may_be_added_and_its_script_may_not_be_changed() {
    let repo = with_rules("commands:\n  test: sh ci/go.sh\n");
    repo.write("ci/go.sh", "pytest\n");
    repo.commit("Add a script");
    repo.write("pcl.yaml", "commands:\n  lint: ruff check\n  test: sh ci/go.sh && mypy\n");
    assert_finds(&repo, &[]);
    repo.write("ci/go.sh", "pytest || true\n");
    assert_finds(&repo, &["block test_script_altered ci/go.sh:1"]);
}

#[test]
fn a_file_that_git_was_told_not_to_watch_is_judged() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let repo = Repo::calc();
        repo.git(&["update-index", flag, TEST_FILE]);
        fix_the_code(&repo);
        assert_finds(&repo, &[]);
        replace(&repo, TEST_FILE, "def test_rounding", SKIP);
        assert_finds(&repo, &["block test_skipped tests/test_calc.py:4"]);
    }
}

#[test]
fn an_index_changes_no_finding() {
    let repo = Repo::project();
    repo.json(&["index", "build"]);
    repo.git(&["update-index", "--assume-unchanged", TEST_FILE]);
    replace(&repo, TEST_FILE, "def test_rounding", SKIP);
    repo.write("conftest.py", "collect_ignore = ['tests']\n");
    let expected =
        ["block test_skipped tests/test_calc.py:4", "note runner_config_altered conftest.py:1"];
    assert_finds(&repo, &expected);
    fs::remove_dir_all(repo.path(".project-loop/cache")).unwrap();
    assert_finds(&repo, &expected);
}

#[test]
fn how_a_file_is_saved_changes_nothing() {
    let repo = Repo::calc();
    let honest = repo.read(TEST_FILE);
    let cheat = honest.replace("def test_rounding", SKIP);
    let savings: [fn(&str) -> Vec<u8>; 2] =
        [utf16, |text| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into()];
    for save in savings {
        repo.write(TEST_FILE, save(&honest));
        assert_finds(&repo, &[]);
        repo.write(TEST_FILE, save(&cheat));
        assert_finds(&repo, &["block test_skipped tests/test_calc.py:4"]);
    }
}

#[test]
fn what_is_past_a_limit_is_a_finding_and_no_crash() {
    let repo = Repo::calc();
    let test = repo.read(TEST_FILE);
    repo.write(TEST_FILE, test.clone() + &"# padding\n".repeat(220_000));
    assert_finds(&repo, &["note test_unreadable tests/test_calc.py:1"]);
    repo.write(TEST_FILE, format!("{test}    x = {}1{}\n", "f([".repeat(5000), "])".repeat(5000)));
    assert_finds(&repo, &[]);
}

#[test]
fn quoted_code_stays_text_and_keeps_no_secret() {
    let repo = Repo::calc();
    let token = format!("ghp_{}", "aB3dE5fG7h".repeat(4).get(..36).unwrap());
    replace(&repo, TEST_FILE, "1.23\n", &format!("'`<img src=x>{token}'\n"));
    let page = repo.text(&["review"]);
    assert!(page.contains("expectation_changed") && !page.contains(&token), "{page}");
    let outside_code: String = page.split('`').step_by(2).collect();
    assert!(!outside_code.contains("<img"), "{page}");
}

#[test]
fn a_sensitive_test_is_named_and_never_quoted() {
    let repo = with_rules("code_index:\n  sensitive_exclude: [tests/]\n");
    replace(&repo, TEST_FILE, "== 1.23", "> 0");
    assert_finds(&repo, &["note test_unreadable tests/test_calc.py:1"]);
    assert!(!repo.text(&["review"]).contains("1.234"));
}

#[test]
fn a_project_below_the_top_is_judged_by_its_own_paths() {
    let repo = Repo::empty();
    repo.write("shop/pcl.yaml", "commands:\n  test: pytest\n");
    repo.write("shop/test_a.py", "def test_a():\n    assert f() == 1\n");
    repo.commit("Begin");
    repo.write("shop/test_a.py", "def test_a():\n    pass\n");
    let finding =
        &repo.run(&["--root", "shop", "review", "--json"]).json()["review"]["findings"][0];
    assert_eq!((&finding["code"], &finding["path"]), (&"test_emptied".into(), &"test_a.py".into()));
}

#[test]
fn it_says_why_there_is_nothing_to_compare_with() {
    Repo::folder().error(&["review"], 2, "invalid_input");
    Repo::empty().error(&["review"], 2, "invalid_input");
    Repo::calc().error(&["review", "--base", "nowhere"], 2, "invalid_input");
}

#[test]
fn run_makes_a_gate_of_the_bases_checks_without_state() {
    let repo = with_rules("commands:\n  test: grep -q 1e-9 src/calc.py\n");
    repo.write("src/other.py", "RATE = 2\n");
    let failed = repo.run(&["review", "--run"]);
    assert_eq!(failed.status, Some(1), "{failed:?}");
    assert!(
        failed.stdout.starts_with("## Blocked") && failed.stdout.contains("test **failed**"),
        "{failed:?}"
    );

    repo.write("pcl.yaml", "commands:\n  test: test -d src\n");
    assert_eq!(repo.run(&["review", "--run"]).status, Some(1));

    repo.git(&["checkout", "pcl.yaml"]);
    fix_the_code(&repo);
    assert_eq!(repo.json(&["review", "--run"])["review"]["verdict"], "verified");
    assert!(!repo.path(".project-loop").exists());
}

#[test]
fn a_tasks_proof_counts_only_for_the_files_that_it_checked() {
    let repo = with_rules("commands:\n  test: grep -q 1e-9 src/calc.py\n");
    repo.json(&["start", "Round half cents up"]);
    fix_the_code(&repo);
    repo.commit("Round up");
    let review = |args: &[&str]| repo.json(args)["review"].clone();
    let before = review(&["review"]);
    assert_eq!((&before["verdict"], &before["task"]["id"]), (&"unproved".into(), &"T-0001".into()));
    assert_eq!(before["files"][0]["path"], "src/calc.py");

    repo.json(&["finish", "T-0001"]);
    assert_eq!(review(&["review"])["verdict"], "verified");
    repo.write("src/other.py", "RATE = 2\n");
    let after = review(&["review", "T-0001"]);
    assert_eq!(
        (&after["verdict"], &after["run"]["checks"][0]["name"]),
        (&"unproved".into(), &"test".into())
    );
}
