use serde_json::json;

use super::other_formats::{opencode, save_opencode};
use super::transcripts::*;
use crate::support::Repo;

fn example(repo: &Repo, args: &[&str]) -> String {
    bundle(repo, args)["review"]["findings"][0]["example"].as_str().unwrap().into()
}

#[test]
fn a_fingerprint_leads_to_its_episodes_line_from_any_bundle_and_differs_in_each() {
    let repo = Repo::folder();
    let asked = |id| Script::new(&repo, id).ask("Why?").answer(id, 1);
    asked("other").ask("At the same moment").save_claude(&repo);
    let script = asked("a").ask("Fix it").edit();
    let file = save(&repo, ".claude/projects/shop/a.jsonl", format!("\n{}", script.text()));

    // With the system's own separators.
    let file = dunce::canonicalize(file).unwrap();
    let fingerprints = [example(&repo, &[]), example(&repo, &["--since", "20d"])];
    assert_ne!(fingerprints[0], fingerprints[1]);
    for fingerprint in &fingerprints {
        let found =
            repo.json(&["--now", "2027-01-01T00:00:00Z", "sessions", "locate", fingerprint]);
        let expected = json!({"path": file, "line": 4, "session_id": "a", "started_at": "2026-07-01T09:00:03Z"});
        assert_has(&found["locations"][0], expected);
    }
    let text = repo.text(&["sessions", "locate", &fingerprints[0].to_uppercase()]);
    assert!(text.contains("a.jsonl:4\n"), "{text}");
}

#[test]
fn an_episode_in_a_database_is_named_by_its_session() {
    let repo = Repo::folder();
    save_opencode(&repo, &opencode(Script::new(&repo, "ses_a"), "calc.py"), None);
    let text = repo.text(&["sessions", "locate", &example(&repo, &[])]);
    assert!(text.contains("opencode.db, message 1\n  OpenCode session ses_a"), "{text}");
}

#[test]
fn a_fingerprint_says_nothing_without_the_key() {
    let repo = Repo::folder();
    save_many(&repo, 1);
    let fingerprint = example(&repo, &[]);
    std::fs::remove_file(repo.home().join(".local/state/pcl/session-key")).unwrap();
    repo.error(&["sessions", "locate", &fingerprint], 1, "episode_not_found");
    repo.error(&["sessions", "locate", "E1"], 2, "invalid_input");
}
