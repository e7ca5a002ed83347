use super::*;

#[test]
fn a_conversation_is_sent_back_until_its_work_is_proved() {
    let repo = under_way();
    let conversation = Conversation::begin(&repo, "a");
    conversation.edit("wrong\n");
    let reason = conversation.stop().unwrap();
    assert!(reason.contains("src/calc.py") && reason.contains("\n    pcl finish T-0001\n"));
    assert_eq!(repo.count("evidence WHERE type = 'completion_proof'"), 0);

    conversation.use_tool(|repo| repo.run(&["finish", "T-0001"]));
    assert!(conversation.stop().unwrap().contains("last check did not pass"));
    conversation.edit(FIXED);
    conversation.use_tool(|repo| repo.json(&["finish", "T-0001"]));
    assert_eq!(conversation.send("stop", json!({})), Value::Null);

    // The task is done, so the next turn's work is for none.
    conversation.send("prompt", json!({"prompt": "Thanks"}));
    conversation.edit("a = 1\n");
    assert_eq!(conversation.stop(), None);
}

#[test]
fn every_kind_of_change_counts() {
    let changes: [fn(&Repo); 5] = [
        |repo| repo.write("src/new.py", "a = 1\n"),
        |repo| std::fs::remove_dir_all(repo.path("src")).unwrap(),
        |repo| {
            repo.write("src/calc.py", FIXED);
            repo.commit("Hide it from git status");
        },
        |repo| {
            repo.write("src/calc.py", FIXED);
            repo.json(&["task", "status", "T-0001", "done", "--reason", "Trust me"]);
        },
        |repo| {
            repo.write("src/calc.py", FIXED);
            repo.json(&["finish", "T-0001"]);
            repo.write("src/calc.py", "wrong\n");
        },
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let repo = under_way();
        let conversation = Conversation::begin(&repo, "a");
        conversation.use_tool(change);
        assert!(conversation.stop().is_some(), "change {number}");
    }
}

#[test]
fn a_conversation_that_left_no_change_goes_free() {
    let repo = under_way();
    let conversation = Conversation::begin(&repo, "a");
    let original = repo.read("src/calc.py");
    conversation.edit(FIXED);
    conversation.edit(&original);
    conversation.use_tool(|repo| repo.write("src/__pycache__/calc.pyc", "litter"));
    assert_eq!(conversation.stop(), None);

    conversation.edit(FIXED);
    repo.json(&["task", "status", "T-0001", "blocked", "--reason", "Needs a key"]);
    assert_eq!(conversation.stop(), None);
}

#[test]
fn other_conversations_in_the_same_worktree_go_free() {
    let repo = under_way();
    let [writer, reader, talker] = ["a", "b", "c"].map(|id| Conversation::begin(&repo, id));
    reader.use_tool(|_| {});
    writer.edit(FIXED);
    repo.write("src/by_the_user.py", "a = 1\n");
    reader.use_tool(|_| {});
    for free in [reader, talker, Conversation { repo: &repo, id: "unseen" }] {
        assert_eq!(free.stop(), None, "{}", free.id);
    }
    assert!(!writer.stop().unwrap().contains("by_the_user"));
}

#[test]
fn another_worktrees_task_holds_nobody_here() {
    let repo = under_way();
    repo.git(&["worktree", "add", "-q", "../other"]);
    let conversation = Conversation::begin(&repo, "a");
    conversation.use_tool(|repo| repo.write("../other/src/calc.py", FIXED));
    let in_other = json!({"cwd": repo.path("../other/src")});
    assert_eq!(conversation.send("stop", in_other.clone()), Value::Null);

    repo.json(&["--root", "../other", "start", "--task", "T-0001"]);
    conversation.use_tool(|repo| repo.write("../other/src/calc.py", "a = 1\n"));
    assert_eq!(conversation.send("stop", in_other)["decision"], "block");
}

#[test]
fn the_loop_ends_even_where_our_message_comes_back_as_a_prompt() {
    let repo = under_way();
    let conversation = Conversation::begin(&repo, "a");
    for round in 0..3 {
        conversation.edit(&format!("wrong = {round}\n"));
        let reason = conversation.stop().unwrap();
        assert_eq!(conversation.send("prompt", json!({"prompt": reason})), Value::Null);
        conversation.send("start", json!({"source": "compact"}));
    }
    let notice = conversation.send("stop", json!({}));
    assert_eq!(notice.as_object().unwrap().keys().collect::<Vec<_>>(), ["systemMessage"]);

    conversation.send("prompt", json!({"prompt": "What time is it?"}));
    assert_eq!(conversation.stop(), None);
    conversation.edit(FIXED);
    assert!(conversation.stop().is_some());
}

#[test]
fn a_paused_turn_ends_and_is_judged_later() {
    let repo = under_way();
    let conversation = Conversation::begin(&repo, "a");
    conversation.edit(FIXED);
    for pause in [
        json!({"permission_mode": "plan"}),
        json!({"background_tasks": [{"id": "b1"}]}),
        json!({"status": "aborted"}),
    ] {
        assert_eq!(conversation.send("stop", pause), Value::Null);
        conversation.send("prompt", json!({"prompt": "Go on"}));
    }
    assert!(conversation.stop().is_some());
}

#[test]
fn where_tools_are_not_reported_the_whole_turn_counts() {
    let repo = under_way();
    let early = Conversation::begin(&repo, "a");
    repo.write("src/calc.py", FIXED);
    let late = Conversation::begin(&repo, "b");
    assert_eq!(late.stop(), None);
    assert!(early.stop().is_some());
}

#[test]
fn any_error_of_ours_lets_the_agent_go() {
    let damages: [fn(&Repo); 4] = [
        |repo| repo.write("pcl.yaml", "commands: ["),
        |repo| repo.write(".project-loop/project.db", "not a database"),
        |repo| repo.write(".git/index", "not an index"),
        |repo| {
            std::fs::remove_dir_all(repo.path(".project-loop/cache")).unwrap();
            repo.write(".project-loop/cache", "not a folder");
        },
    ];
    for damage in damages {
        let repo = under_way();
        let conversation = Conversation::begin(&repo, "a");
        conversation.edit(FIXED);
        damage(&repo);
        assert_eq!(conversation.send("stop", json!({})), Value::Null);
    }
}
