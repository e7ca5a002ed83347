//! `next`, `resume` and the dashboard give one step, and it is never on somebody else's task.

use serde_json::Value;

use crate::support::Repo;

const LINKED: [&str; 2] = ["--root", "../linked"];

/// Tasks T-0001 and T-0002 of one goal, a check that passes, and a second worktree.
fn project() -> Repo {
    let repo = Repo::calc();
    repo.write("pcl.yaml", "commands:\n  test: git --version\n");
    repo.json(&["init"]);
    repo.commit("Set up pcl");
    repo.git(&["worktree", "add", "-q", "../linked"]);
    repo.json(&["goal", "create", "--title", "Exact"]);
    for title in ["First", "Second"] {
        repo.json(&["task", "create", "--title", title, "--goal", "G-0001"]);
    }
    repo
}

/// The step of `next`, once `resume` and, with no options, the dashboard have been held against it.
#[track_caller]
fn step(repo: &Repo, options: &[&str]) -> Value {
    let step = repo.json(&[&["next"], options].concat());
    let action = resumed(repo, options)["next_safe_action"].take();
    assert_eq!((&action["command"], &action["text"]), (&step["command"], &step["reason"]));
    if options.is_empty() || options == LINKED {
        let path = repo.json(&[&["render"], options].concat())["data_path"].take();
        let data = repo.read_json(path.as_str().unwrap());
        assert_eq!(data["next_action"]["command"], step["command"]);
    }
    step
}

fn resumed(repo: &Repo, options: &[&str]) -> Value {
    repo.json(&[&["resume"], options].concat())["handoff_packet"].take()
}

fn in_linked(repo: &Repo, args: &[&str]) {
    repo.json(&[args, &LINKED].concat());
}

#[test]
fn another_worktrees_task_is_named_and_never_offered() {
    let repo = project();
    in_linked(&repo, &["task", "claim", "--owner", "ada"]);
    assert_eq!(step(&repo, &LINKED)["command"], "pcl handoff T-0001");
    assert_eq!(step(&repo, &[])["command"], "pcl handoff T-0002");
    assert_eq!(resumed(&repo, &[])["target"], Value::Null);
    assert!(repo.text(&["resume"]).contains("leave them alone\n- T-0001 is in progress in the"));

    repo.json(&["task", "status", "T-0002", "cancelled", "--reason", "Not needed"]);
    let idle = step(&repo, &[]);
    assert_eq!((&idle["type"], &idle["target"]), (&"create_goal".into(), &Value::Null));
    assert!(idle["reason"].as_str().unwrap().contains("T-0001 is in progress in the worktree"));
    for target in ["T-0001", "G-0001"] {
        assert_eq!(step(&repo, &["--target", target])["command"], "pcl next");
    }

    // A goal that only waits does not hide the next one.
    repo.json(&["goal", "create", "--title", "Empty"]);
    assert_eq!(step(&repo, &[])["target"]["id"], "G-0002");
}

#[test]
fn agents_that_share_a_worktree_each_get_their_own_task() {
    let repo = project();
    repo.json(&["task", "claim", "--owner", "ada"]);
    assert!(step(&repo, &[])["reason"].as_str().unwrap().ends_with("(owner: ada)"));
    assert_eq!(step(&repo, &["--owner", "bob"])["command"], "pcl handoff T-0002");
    repo.json(&["task", "claim", "--owner", "bob"]);
    assert_eq!(step(&repo, &[])["type"], "name_owner");
    assert_eq!(resumed(&repo, &[])["target"], Value::Null);
    for (owner, task) in [("ada", "T-0001"), ("bob", "T-0002")] {
        assert_eq!(step(&repo, &["--owner", owner])["target"]["id"], task);
        assert_eq!(resumed(&repo, &["--owner", owner])["target"]["id"], task);
    }
    // Their goal is not offered for closing either.
    assert_eq!(step(&repo, &["--owner", "eve"])["type"], "create_goal");
    let by_variable = repo.command(&["next"]).env("PCL_OWNER", "bob").output().unwrap();
    assert!(String::from_utf8_lossy(&by_variable.stdout).contains("pcl handoff T-0002"));
}

#[test]
fn a_queued_task_with_an_owner_is_left_to_them_while_there_is_another() {
    let repo = project();
    repo.json(&["task", "create", "--title", "Urgent", "--owner", "ada", "--priority", "1"]);
    assert_eq!(step(&repo, &[])["command"], "pcl handoff T-0001");
    assert_eq!(step(&repo, &["--owner", "ada"])["command"], "pcl handoff T-0003");
    assert_eq!(step(&repo, &["--owner", "bob", "--target", "T-0003"])["command"], "pcl next");
}

#[test]
fn stale_proof_is_renewed_only_where_its_work_is() {
    let repo = project();
    repo.json(&["task", "status", "T-0002", "cancelled", "--reason", "Not needed"]);
    in_linked(&repo, &["task", "claim", "--owner", "ada"]);
    repo.write("../linked/src/new.py", "x = 1\n");
    in_linked(&repo, &["finish", "T-0001"]);
    assert_eq!(step(&repo, &LINKED)["type"], "close_goal");

    repo.write("../linked/src/new.py", "x = 2\n");
    assert_eq!(step(&repo, &LINKED)["command"], "pcl finish T-0001");
    assert_eq!(step(&repo, &["--target", "T-1", "--root", "../linked"])["type"], "renew_proof");
    assert_eq!(step(&repo, &["--target", "T-1"])["type"], "target_finished");
    step(&repo, &[]);
    let here = repo.text(&["resume"]);
    assert!(here.contains("its work is on the branch linked") && !here.contains("pcl finish"));
}

#[test]
fn a_task_that_a_run_left_unfinished_is_taken_up_by_another_run() {
    let repo = project();
    repo.json(&["task", "status", "T-0002", "cancelled", "--reason", "Not needed"]);
    repo.run(&["run", "T-0001", "--attempts", "1", "--command", "exit 3"]);
    // A killed run leaves its attempt open.
    let reopen = "UPDATE events SET payload_json = json_set(payload_json, '$.outcome', 'running')
                  WHERE event_type = 'task_attempt_recorded'";
    repo.database().execute_batch(reopen).unwrap();
    assert_eq!(step(&repo, &[])["command"], "pcl run T-0001");
    let data = repo.read(".project-loop/dashboard/dashboard-data.json");
    let data: Value = serde_json::from_str(&data).unwrap();
    assert_eq!(data["risk_summary"]["items"][0]["command"], "pcl run T-0001");
    assert_eq!(data["tasks"][0]["attempts"][0]["outcome"], "interrupted");
}

#[test]
fn a_proved_branch_is_offered_for_merging_in_the_main_checkout_until_it_is_merged() {
    let repo = project();
    repo.json(&["run", "--all", "--command", "echo x = 1 > $PCL_TASK.py"]);
    assert_eq!(step(&repo, &["--target", "T-0001"])["command"], "git merge pcl/T-0001");
    assert_eq!(step(&repo, &LINKED)["type"], "close_goal");
    let merge = step(&repo, &[]);
    assert_eq!(merge["command"], "git merge pcl/T-0002");
    assert!(merge["options"][0]["why_safe"].as_str().unwrap().contains("this checkout"));
    repo.git(&["merge", "-q", "--squash", "pcl/T-0002"]);
    repo.commit("Squash");
    assert_eq!(step(&repo, &[])["command"], "git merge pcl/T-0001");
    repo.git(&["merge", "-q", "--no-edit", "pcl/T-0001"]);
    assert_eq!(step(&repo, &[])["type"], "close_goal");
}

#[test]
fn resume_shows_the_newest_notes_and_says_where_the_rest_are() {
    let repo = project();
    repo.json(&["start", "--task", "T-0001"]);
    for number in 1..=6 {
        repo.json(&[
            "task",
            "note",
            "T-0001",
            &format!("Finding {number}\nwith DB_PASSWORD=Xk92mQv7"),
        ]);
    }
    let text = repo.text(&["resume"]);
    assert!(text.contains("- note: Finding 6 with DB_PASSWORD=[REDACTED_SECRET]\n"), "{text}");
    assert!(!text.contains("Finding 1") && text.contains("pcl task read T-0001"), "{text}");
}
