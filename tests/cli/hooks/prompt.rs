use super::*;

const REQUEST: &str = "Make round_cents round half cents up, says Quillfeather";

fn pack_for(conversation: &Conversation, prompt: &str) -> String {
    conversation.context("prompt", json!({"prompt": prompt}))
}

#[test]
fn a_request_gets_its_code_once_and_leaves_no_record() {
    let repo = Repo::project();
    let events = repo.count("events");
    let conversation = Conversation::begin(&repo, "a");
    assert!(pack_for(&conversation, REQUEST).contains("return round(amount, 2)"));
    assert!(!pack_for(&conversation, REQUEST).contains("return round(amount, 2)"));
    assert!(
        pack_for(&Conversation::begin(&repo, "b"), REQUEST).contains("return round(amount, 2)")
    );

    conversation.send("start", json!({"source": "compact"}));
    assert!(pack_for(&conversation, REQUEST).contains("return round(amount, 2)"));
    repo.write("src/calc.py", FIXED);
    assert!(pack_for(&conversation, REQUEST).contains("1e-9"));

    assert_eq!(repo.count("events"), events);
    for file in walkdir::WalkDir::new(repo.home()).into_iter().flatten() {
        let contents = std::fs::read(file.path()).unwrap_or_default().to_ascii_lowercase();
        assert!(!String::from_utf8_lossy(&contents).contains("quillfeather"), "{file:?}");
    }
}

#[test]
fn chat_and_a_weak_match_get_nothing() {
    let repo = Repo::project();
    let conversation = Conversation::begin(&repo, "a");
    for prompt in ["Thanks!", "commit the change to round_cents", "Fix the login page's OAuth flow"]
    {
        assert_eq!(conversation.send("prompt", json!({"prompt": prompt})), Value::Null, "{prompt}");
    }
}

#[test]
fn a_pack_fits_every_client_and_holds_no_secret() {
    let repo = Repo::project();
    let secret = format!("ghp_{}", "a1B2c3".repeat(6));
    let body = "    amount = amount + 1  # 丸め \u{202e}\u{202e}\u{202e}\u{202e}\n".repeat(500);
    repo.write("src/calc.py", format!("def round_cents(amount):\n    key = '{secret}'\n{body}"));
    let pasted = format!("{REQUEST}\n{}", "a long log line\n".repeat(100_000));
    let pack = pack_for(&Conversation::begin(&repo, "a"), &pasted);
    assert!(pack.contains("def round_cents") && pack.len() <= 8000, "{pack}");
    assert!(!pack.contains(&secret));
}

#[test]
fn setting_up_the_agent_is_all_that_it_takes() {
    let repo = Repo::calc();
    repo.json(&["setup", "claude"]);
    repo.commit("Set up Claude Code");
    assert!(pack_for(&Conversation::begin(&repo, "a"), REQUEST).contains("def round_cents"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    repo.json(&["init"]);
}
