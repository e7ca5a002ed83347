//! Which tasks are taken, and where their work goes.

use super::*;

#[test]
fn dependent_tasks_start_from_their_prerequisites_and_the_users_tree_is_untouched() {
    let repo = backlog(4);
    for (task, on) in [(2, 1), (3, 1), (4, 2), (4, 3)] {
        depend(&repo, task, on);
    }
    repo.write("src/calc.py", "# The user's own edit\n");
    repo.write_script(".git/hooks/pre-commit", "exit 1");
    let users_view = || repo.git(&["status", "--porcelain=2", "--branch"]) + &repo.git(&["reflog"]);
    let before = users_view();

    let agent = format!("ls src > ~/saw-$PCL_TASK; {WRITES}");
    let report = run(&repo, &["--all", "--jobs", "3", "--command", &agent], 0);
    assert_eq!(each(&report["tasks"], "verdict"), ["proved"; 4]);
    assert_eq!(repo.read("../saw-T-0003"), "T-0001.py\ncalc.py\n");
    assert_eq!(repo.read("../saw-T-0004"), "T-0001.py\nT-0002.py\nT-0003.py\ncalc.py\n");
    assert_eq!(report["next_command"], "git merge --no-edit pcl/T-0004");
    assert_eq!(users_view(), before);
    assert_eq!(repo.git(&["worktree", "list"]).lines().count(), 1);
    assert!(!worktree(&repo, "").exists());

    // The branch is the very tree that was proved.
    repo.git(&["checkout", "-q", "-f", "pcl/T-0004"]);
    let resumed = repo.json(&["resume", "--target", "T-0004"]);
    assert_eq!(resumed["handoff_packet"]["tasks"][0]["proof"]["state"], "current");
    repo.git(&["checkout", "-q", "main"]);
    repo.git(&["merge", "-q", "pcl/T-0004"]);
    repo.json(&["finish", "--landed"]);
    assert_eq!(run(&repo, &["--all", "--command", "false"], 0)["next_command"], "pcl next");
}

#[test]
fn a_prerequisite_that_was_squashed_is_not_merged_again() {
    let repo = backlog(2);
    depend(&repo, 2, 1);
    run(&repo, &["--command", WRITES], 0);
    repo.git(&["merge", "-q", "--squash", "pcl/T-0001"]);
    repo.commit("Squashed");
    repo.write("src/T-0001.py", "value = 'reworked'\n");
    repo.commit("Rework");
    run(&repo, &["--command", WRITES], 0);
    assert_eq!(changed_on(&repo, "pcl/T-0002"), ["src/T-0002.py"]);
}

#[test]
fn a_task_waits_for_work_that_cannot_be_had() {
    let repo = backlog(3);
    depend(&repo, 3, 1);
    depend(&repo, 3, 2);
    let report = run(&repo, &["--all", "--command", "echo \"a = '$PCL_TASK'\" > src/same.py"], 1);
    assert_eq!(each(&report["tasks"], "verdict"), ["proved", "proved", "waiting"]);
    assert!(report["tasks"][2]["problem"].as_str().unwrap().contains("src/same.py"));
    assert_eq!(status_of(&repo, "T-0003"), "todo");

    let repo = backlog(2);
    depend(&repo, 2, 1);
    repo.json(&["start", "--task", "T-0001"]);
    repo.write("src/by_hand.py", "a = 1\n");
    repo.json(&["finish", "T-0001"]);
    assert_eq!(run(&repo, &["--command", WRITES], 1)["tasks"][0]["verdict"], "waiting");
    repo.commit("By hand");
    run(&repo, &["--command", WRITES], 0);
}

#[test]
fn an_agents_commits_and_checkouts_move_no_branch_of_the_users() {
    let repo = backlog(1);
    repo.git(&["branch", "release"]);
    repo.git(&["branch", "pcl/T-0001"]);
    let agent = "git checkout -q release; git mv src/calc.py src/money.py; mkdir src/calc.py; \
        echo 'a = 1' > 'src/calc.py/[a]'; mkdir src/__pycache__; touch src/__pycache__/a.pyc";
    let report = run(&repo, &["--command", agent], 0);
    assert_eq!(report["tasks"][0]["branch"], "pcl/T-0001-2");
    for branch in ["release", "pcl/T-0001"] {
        assert_eq!(changed_on(&repo, branch), [""; 0]);
    }
    assert_eq!(changed_on(&repo, "pcl/T-0001-2"), ["src/calc.py/[a]", "src/money.py"]);
}

#[test]
fn other_peoples_tasks_are_left_alone() {
    let repo = backlog(3);
    repo.json(&["task", "create", "--title", "Hers", "--owner", "ada"]);
    repo.json(&["start", "--task", "T-0001"]);
    repo.git(&["worktree", "add", "-q", "../other"]);
    repo.json(&["--root", "../other", "start", "--task", "T-0002"]);
    assert_eq!(each(&run(&repo, &["--all", "--command", WRITES], 0)["tasks"], "id"), ["T-0003"]);

    // Naming a task that was begun in this tree hands it over.
    let report = run(&repo, &["T-1", "T-2", "T-3", "--command", WRITES], 1);
    assert_eq!(each(&report["tasks"], "verdict"), ["proved", "elsewhere", "proved"]);
    assert_eq!(repo.count("evidence WHERE type = 'completion_proof'"), 2);
}

#[test]
fn a_project_below_the_top_of_its_repository_works_there() {
    let repo = Repo::calc();
    repo.write("app/src/a.py", "a = 1\n");
    repo.write("app/pcl.yaml", "commands:\n  test: test -f src/a.py\n");
    repo.json(&["init", "--target", "app"]);
    repo.commit("Add an app");
    repo.json(&["--root", "app", "task", "create", "--title", "More"]);
    let agent = format!("{WRITES}; echo 'b = 1' > ../src/b.py");
    run(&repo, &["--root", "app", "--command", &agent], 0);
    assert_eq!(changed_on(&repo, "pcl/T-0001"), ["app/src/T-0001.py", "src/b.py"]);
}

#[test]
fn nothing_is_made_for_a_task_that_no_check_could_prove() {
    let repo = Repo::project();
    assert_eq!(run(&repo, &["--command", WRITES], 1)["tasks"][0]["verdict"], "error");
    configure(&repo, "");
    let problem = run(&repo, &["--command", WRITES], 1)["tasks"][0]["problem"].take();
    assert_eq!(problem, "its branch would have no check; commit pcl.yaml first");
    assert_eq!(repo.git(&["branch", "--list", "pcl/*"]), "");
    assert_eq!(status_of(&repo, "T-0001"), "todo");
    repo.commit("Add a check");
    run(&repo, &["--command", WRITES], 0);
}

#[test]
fn source_that_git_ignores_is_not_thrown_away() {
    let repo = backlog(2);
    repo.write(".git/info/exclude", "lib/\n*.log\n");
    configure(&repo, "run:\n  setup: mkdir lib; touch lib/installed.py\n");
    run(&repo, &["--command", &format!("{WRITES}; touch lib/test.log")], 0);
    assert!(!worktree(&repo, "T-0001").exists());

    let report = run(&repo, &["--command", &format!("{WRITES}; touch lib/needed.py")], 0);
    assert!(report["tasks"][0]["problem"].as_str().unwrap().contains("lib/needed.py"));
    run(&repo, &["--all", "--command", "false"], 0);
    run(&repo, &["T-0002", "--command", "false"], 0);
    assert!(worktree(&repo, "T-0002/lib/needed.py").exists());
}

#[test]
fn a_task_that_closed_its_goal_is_still_committed_by_the_next_run() {
    let repo = backlog(0);
    repo.json(&["start", "Round half cents up"]);
    let report = run(&repo, &["T-0001", "--attempts", "1", "--command", "false"], 1);
    assert_eq!(report["next_command"], "pcl run T-0001 --command false");
    let folder = worktree(&repo, "T-0001");
    repo.write(folder.join("src/new.py"), "a = 1\n");
    repo.json(&["--root", folder.to_str().unwrap(), "finish", "T-0001"]);
    run(&repo, &["--all", "--command", "false"], 0);
    assert_eq!(changed_on(&repo, "pcl/T-0001"), ["src/new.py"]);
}
