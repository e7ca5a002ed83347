//! Proof covers exactly the contents that were checked, whatever git is told.

use std::fs;

use super::{FINISH, VERIFIED, checked_by, finish, resumed, state_of};
use crate::support::{FIXED, Repo, each};

fn state(repo: &Repo) -> serde_json::Value {
    state_of(repo, "T-0001")
}

/// Makes a repository with one committed file at `folder`.
fn nest(repo: &Repo, folder: &str) {
    repo.write(format!("{folder}/frame.c"), "int sound;\n");
    for arguments in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Begin"]] {
        repo.git(&[&["-C", folder], arguments].concat());
    }
}

#[test]
fn a_file_that_is_saved_while_the_checks_run_is_checked_too() {
    let save_once = "[ -e ../saved ] || { touch ../saved; echo false > test_b.sh; }";
    let repo = checked_by(&format!("for f in test_*.sh; do sh $f; done; {save_once}"));
    repo.write("test_a.sh", "true\n");
    assert_eq!(each(&finish(&repo, &[], 1)["obstacles"], "code"), ["check_failed"]);
}

#[test]
fn a_file_that_is_swapped_for_the_run_and_put_back_proves_nothing() {
    let swap = "touch ../swapped; echo true > t.sh; sh t.sh; echo false > t.sh";
    let repo = checked_by(&format!("if [ -e ../swapped ]; then sh t.sh; else {swap}; fi"));
    repo.write("t.sh", "false\n");
    repo.commit("Add a failing script");
    repo.write("src/calc.py", "x = 1\n");
    assert_eq!(each(&finish(&repo, &[], 1)["obstacles"], "code"), ["check_failed"]);
}

#[test]
fn what_a_check_writes_every_time_costs_one_more_run_once() {
    let repo = checked_by("echo run >> ../runs; touch tests/test_calc.py; echo $$ > out.txt");
    for runs in [2, 3] {
        let finished = finish(&repo, &[], 0);
        assert_eq!(finished["packet"]["outcome"], VERIFIED);
        assert_eq!(each(&finished["changes"], "path"), ["src/calc.py"]);
        assert_eq!(repo.read("../runs").lines().count(), runs);
    }
}

#[test]
fn litter_never_spoils_proof_and_source_in_any_folder_does() {
    let repo = checked_by("exit 0");
    finish(&repo, &[], 0);
    repo.write("src/__pycache__/calc.pyc", "");
    repo.write(".coverage", "");
    assert_eq!(state(&repo), "current");
    repo.commit("Commit the litter too");
    assert_eq!(state(&repo), "current");
    repo.write("pkg/dist/a.sh", "false\n");
    assert_ne!(state(&repo), "current");
}

#[test]
fn settings_that_git_ignores_are_covered() {
    for name in ["pcl.yaml", "tests/conftest.py"] {
        let repo = checked_by("exit 0");
        repo.git(&["rm", "-q", "--cached", "pcl.yaml"]);
        repo.write(".git/info/exclude", "pcl.yaml\nconftest.py\n");
        repo.git(&["commit", "-qm", "Keep the checks private"]);
        finish(&repo, &[], 0);
        repo.write(name, "# edited\n");
        assert_eq!(state(&repo), "stale", "{name}");
    }
}

#[test]
fn files_above_the_project_and_in_nested_clones_are_covered() {
    let repo = Repo::calc();
    repo.write("svc/pcl.yaml", "commands:\n  test: exit 0\n");
    repo.commit("Add a service");
    nest(&repo, "svc/engine");
    let in_service = |arguments: &[&str]| repo.json(&[arguments, &["--root", "svc"]].concat());
    in_service(&["start", "Count"]);
    repo.write("svc/count.py", "count = 1\n");
    for path in ["src/calc.py", "svc/engine/frame.c"] {
        in_service(&FINISH);
        repo.write(path, "changed = 1\n");
        assert_eq!(
            in_service(&["resume"])["handoff_packet"]["tasks"][0]["proof"]["state"],
            "stale"
        );
    }
    let changes = in_service(&["finish", "T-1", "--dry-run"])["finish"]["changes"].take();
    assert_eq!(each(&changes, "path"), ["../src/calc.py", "count.py"]);
}

#[test]
fn no_setting_of_git_hides_a_change() {
    let repo = checked_by("exit 0");
    nest(&repo, "engine");
    repo.git(&["submodule", "add", "-q", "./engine", "engine"]);
    repo.commit("Add the engine");
    for (key, value) in [
        ("diff.external", "true"),
        ("diff.ignoreSubmodules", "dirty"),
        ("status.showUntrackedFiles", "no"),
    ] {
        repo.git(&["config", key, value]);
    }
    repo.git(&["update-index", "--assume-unchanged", "src/calc.py"]);
    for path in ["engine/frame.c", "src/calc.py", "src/new.py"] {
        repo.write(path, "changed = 1\n");
    }
    let changes = finish(&repo, &[], 0)["changes"].take();
    assert_eq!(each(&changes, "path"), ["engine/frame.c", "src/calc.py", "src/new.py"]);
    repo.write("engine/frame.c", "broken\n");
    assert_eq!(resumed(&repo)["changed_since_proof"][0], "engine/frame.c");
}

#[test]
fn nothing_writes_the_index_or_registers_a_worktree() {
    let repo = checked_by("sh test_a.sh");
    repo.write("test_a.sh", "true\n");
    // The same contents with a new time are what makes git want to rewrite its index.
    repo.write("tests/test_calc.py", repo.read("tests/test_calc.py"));
    let index = || fs::read(repo.path(".git/index")).unwrap();
    let before = index();
    finish(&repo, &["--dry-run"], 0);
    assert!(finish(&repo, &[], 0)["checks"][0]["comparison"].is_object());
    resumed(&repo);
    assert!(index() == before && !repo.path(".git/worktrees").exists());
}

/// Jujutsu makes commits without git's index or reflog, and leaves `HEAD` detached.
#[test]
fn a_commit_of_the_same_contents_by_any_tool_keeps_proof_current() {
    let repo = Repo::calc();
    repo.set_check("exit 0");
    repo.commit("Add a check");
    repo.json(&["start", "Round"]);
    repo.write("src/calc.py", FIXED);
    repo.write("src/new.py", "x = 1\n");
    finish(&repo, &[], 0);
    let script = "export GIT_INDEX_FILE=../index; git add -A
        git commit-tree -p HEAD -m Round $(git write-tree) > ../id; mv ../id .git/HEAD";
    assert!(repo.program("sh").args(["-ec", script]).status().unwrap().success());
    assert_eq!(state(&repo), "current");
    assert_eq!(each(&finish(&repo, &[], 0)["changes"], "path"), ["src/calc.py", "src/new.py"]);
}
