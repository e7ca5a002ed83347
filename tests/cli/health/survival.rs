//! The state through a repository's ordinary life.

use std::fs;

use super::create_task;
use crate::support::Repo;

const DATABASE: &str = ".project-loop/project.db";

fn add_copy(repo: &Repo, contents: &str) -> crate::support::Ran {
    repo.write("../run.log", contents);
    repo.write("pcl.yaml", "evidence:\n  allow_outside_root: true\n");
    repo.run(&["evidence", "add", "--file", "../run.log", "--copy", "--summary", "A run"])
}

fn titles(repo: &Repo, folder: &str) -> Vec<String> {
    let listed = repo.json(&["--root", folder, "task", "list"]);
    let tasks = listed["tasks"].as_array().unwrap();
    tasks.iter().map(|task| task["title"].as_str().unwrap().into()).collect()
}

fn recovered(repo: &Repo) -> Vec<Vec<u8>> {
    let entries = walkdir::WalkDir::new(repo.path(".project-loop/recovered"));
    entries.into_iter().flatten().filter_map(|entry| fs::read(entry.path()).ok()).collect()
}

#[test]
fn git_clean_loses_nothing_and_the_next_command_says_what_it_restored() {
    let repo = Repo::project();
    add_copy(&repo, "only copy").success();
    repo.commit("Settings");
    for title in ["Second", "Third"] {
        repo.git(&["clean", "-qfdx"]);
        assert!(!repo.path(DATABASE).exists());
        let ran = repo.run(&["--root", "src", "task", "create", "--title", title]);
        assert!(ran.stderr.contains("restored the tasks and evidence"), "{ran:?}");
        assert!(ran.stderr.contains("to start afresh, delete both"));
    }
    assert_eq!(titles(&repo, "."), ["Round half cents up", "Second", "Third"]);
    assert_eq!(repo.read(".project-loop/evidence/adhoc-files/e-0001/01-run.log"), "only copy");
    assert_eq!(repo.json(&["audit", "check"])["status"], "clean");
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_project_below_the_git_root_is_restored_from_a_linked_worktree() {
    let repo = Repo::calc();
    repo.json(&["--root", "src", "init"]);
    repo.commit("Set up pcl");
    repo.json(&["--root", "src", "task", "create", "--title", "Below"]);
    repo.git(&["worktree", "add", "-q", "../linked"]);
    repo.git(&["clean", "-qfdx"]);
    assert_eq!(titles(&repo, "../linked/src"), ["Below"]);
    assert!(repo.path("src").join(DATABASE).exists());
}

#[test]
fn deleting_both_copies_starts_afresh() {
    let repo = Repo::calc();
    repo.json(&["start", "Old work"]);
    fs::remove_dir_all(repo.path(".project-loop")).unwrap();
    fs::remove_dir_all(repo.path(".git/pcl/.project-loop")).unwrap();
    repo.json(&["start", "New work"]);
    repo.git(&["clean", "-qfdx"]);
    assert_eq!(titles(&repo, "."), ["New work"]);
}

#[test]
fn work_goes_on_while_a_stash_holds_the_state_and_the_stash_still_pops() {
    let repo = Repo::project();
    repo.git(&["stash", "-qa"]);
    create_task(&repo, "While stashed");
    assert!(repo.run(&["task", "list"]).stderr.contains("is in a git stash"));
    repo.git(&["stash", "pop", "-q"]);
    assert_eq!(titles(&repo, "."), ["Round half cents up", "While stashed"]);
    create_task(&repo, "After");
    repo.json(&["validate", "--strict"]);
    repo.git(&["clean", "-qfdx"]);
    assert_eq!(titles(&repo, ".").len(), 3);
}

#[test]
fn a_dropped_stash_loses_nothing() {
    let repo = Repo::project();
    repo.git(&["stash", "-qa"]);
    create_task(&repo, "While stashed");
    repo.git(&["stash", "drop", "-q"]);
    assert_eq!(titles(&repo, ".").len(), 2);
    assert!(repo.path(DATABASE).exists());
}

#[test]
fn a_stash_that_came_back_untouched_is_backed_up_again_in_silence() {
    let repo = Repo::project();
    repo.git(&["stash", "-qa"]);
    repo.git(&["stash", "pop", "-q"]);
    assert_eq!(repo.run(&["task", "create", "--title", "After"]).stderr, "");
    repo.git(&["clean", "-qfdx"]);
    assert_eq!(titles(&repo, ".").len(), 2);
}

#[test]
fn files_that_another_tool_stored_are_backed_up_by_our_next_write() {
    let repo = Repo::project();
    repo.write(".project-loop/evidence/theirs.txt", "theirs");
    let event = "INSERT INTO events VALUES ('EV-THEIRS', 'noted', 'system', NULL, '{}', 't')";
    repo.database().execute_batch(event).unwrap();
    create_task(&repo, "Ours");
    repo.git(&["clean", "-qfdx"]);
    repo.json(&["task", "list"]);
    assert_eq!(repo.read(".project-loop/evidence/theirs.txt"), "theirs");
}

#[test]
fn an_older_database_put_back_overwrites_no_evidence_and_no_event() {
    for replace_in_place in [true, false] {
        let repo = Repo::project();
        let older = fs::read(repo.path(DATABASE)).unwrap();
        add_copy(&repo, "only copy").success();
        let (newer, log) = (fs::read(repo.path(DATABASE)).unwrap(), repo.read(super::LOG));
        if !replace_in_place {
            fs::remove_file(repo.path(DATABASE)).unwrap();
        }
        repo.write(DATABASE, older);

        let ran = add_copy(&repo, "second");
        assert!(ran.stderr.contains("project.db is older than events.jsonl"), "{ran:?}");
        let kept = recovered(&repo);
        assert!(kept.contains(&b"only copy".to_vec()) && kept.contains(&log.into_bytes()));
        assert_eq!(kept.contains(&newer), !replace_in_place);
        assert_eq!(repo.json(&["audit", "check"])["status"], "clean");
    }
}

#[test]
fn a_worktree_finds_its_main_checkout_again_after_a_rename() {
    for (place, afterwards) in [("../linked", "linked"), (".trees/inner", "renamed/.trees/inner")] {
        let mut repo = Repo::project();
        repo.git(&["worktree", "add", "-q", place]);
        fs::rename(&repo.root, repo.home().join("renamed")).unwrap();
        repo.root = repo.home().join(afterwards);
        let ran = repo.run(&["task", "create", "--title", "In the worktree"]);
        assert!(ran.stderr.contains("ran `git worktree repair`"), "{ran:?}");
        repo.root = repo.home().join("renamed");
        assert_eq!(titles(&repo, "."), ["Round half cents up", "In the worktree"]);
    }
}

#[test]
fn a_worktree_whose_main_checkout_is_out_of_reach_starts_no_state_of_its_own() {
    let mut repo = Repo::project();
    repo.git(&["worktree", "add", "-q", "../linked"]);
    fs::create_dir(repo.home().join("far")).unwrap();
    fs::rename(&repo.root, repo.home().join("far/away")).unwrap();
    repo.root = repo.home().join("linked");
    for command in [&["start", "Work"][..], &["task", "list"], &["init"]] {
        repo.error(command, 2, "worktree_link_broken");
    }
    assert!(!repo.path(DATABASE).exists());
}

#[test]
fn several_first_commands_at_once_all_succeed() {
    for _ in 0..5 {
        let repo = Repo::calc();
        std::thread::scope(|threads| {
            for _ in 0..4 {
                threads.spawn(|| repo.json(&["start", "--new", "Work"]));
            }
        });
        assert_eq!(repo.count("tasks"), 4);
        repo.json(&["validate", "--strict"]);
    }
}

#[test]
fn git_offers_no_generated_output_to_commit() {
    let repo = Repo::project();
    // The Python tool writes no such file.
    fs::remove_file(repo.path(".project-loop/.gitignore")).unwrap();
    repo.json(&["goal", "create", "--title", "Ship"]);
    for command in ["render", "export csv", "report goal G-0001", "report validation"] {
        repo.ok(command);
    }
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn a_new_workflow_is_seen_by_git_in_a_clone_and_by_pcl_in_a_worktree() {
    let repo = Repo::project();
    let mine = repo
        .read(".project-loop/workflows/regression_loop.yaml")
        .replace("regression_loop", "mine");
    repo.git(&["clone", "-q", ".", "../clone"]);
    repo.json(&["--root", "../clone", "start", "Work"]);
    repo.write("../clone/.project-loop/workflows/mine.yaml", &mine);
    let status = repo.git(&["-C", "../clone", "status", "--porcelain"]);
    assert_eq!(status, "?? .project-loop/workflows/mine.yaml\n");

    repo.git(&["worktree", "add", "-q", "../linked"]);
    repo.write("../linked/.project-loop/workflows/mine.yaml", &mine);
    let launched = repo.json(&["--root", "../linked", "loop", "run", "mine"]);
    assert_eq!(launched["workflow_run"]["workflow_id"], "mine");
}
