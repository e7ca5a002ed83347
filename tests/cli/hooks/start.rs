use super::*;

#[test]
fn the_task_comes_back_after_compaction_with_its_notes_and_proof() {
    let repo = under_way();
    repo.json(&["task", "note", "T-0001", "Tax rules say half up"]);
    repo.write("src/calc.py", "wrong\n");
    repo.run(&["finish", "T-0001"]);
    let conversation = Conversation { repo: &repo, id: "a" };
    for source in ["startup", "compact"] {
        let context = conversation.context("start", json!({"source": source}));
        for wanted in
            ["T-0001: Round half cents up", "half up", "did not pass", "`pcl finish T-0001`"]
        {
            assert!(context.contains(wanted), "{context}");
        }
    }
    repo.json(&["task", "status", "T-0001", "todo", "--reason", "Later"]);
    assert_eq!(conversation.send("start", json!({})), Value::Null);
}

#[test]
fn long_and_hostile_tasks_stay_within_the_limit_and_keep_their_secrets() {
    let repo = under_way();
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    let long = format!("{secret}\n# Heading \u{1b}[2J\u{202e} {}", "長い文 ".repeat(3000));
    for number in 2..=5 {
        let id = format!("T-{number}");
        repo.json(&[
            "task",
            "create",
            "--title",
            &long[..long.floor_char_boundary(400)].replace('\n', " "),
            "--description",
            &long,
        ]);
        repo.json(&["start", "--task", &id]);
        for note in 1..=4 {
            repo.json(&[
                "task",
                "note",
                &id,
                &format!("{note} {}", &long[..long.floor_char_boundary(3000)]),
            ]);
        }
    }
    let context = Conversation { repo: &repo, id: "a" }.context("start", json!({}));
    assert!(context.len() <= 8000 && context.ends_with("lists 2 more."), "{context}");
    for unwanted in [&secret, "\n# Heading", "\u{1b}", "\u{202e}"] {
        assert!(!context.contains(unwanted), "{context}");
    }
}
