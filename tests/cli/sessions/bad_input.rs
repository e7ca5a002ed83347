use serde_json::json;

use super::transcripts::*;
use crate::support::{Repo, utf16};

#[test]
fn bad_lines_are_counted_and_the_rest_of_the_file_is_read() {
    let repo = Repo::folder();
    let text = Script::new(&repo, "a").ask("Cut HALF").edit().run("pytest", false).text();
    let (first, rest) = text.split_once('\n').unwrap();
    let lines = [
        &format!("\u{FEFF}{}\r", first.replace("HALF", r"\ud83d")),
        "",
        r#"{"type": "user", "mess"#,
        "[1]",
        r#"{"type": "from-the-future"}"#,
        r#"{"type": "user", "message": 7}"#,
        &" ".repeat(17 << 20),
        rest,
        r#"{"torn"#,
    ];
    save(&repo, ".claude/projects/p/a.jsonl", lines.join("\n"));
    let expected = json!({
        "reading": {"lone_surrogates": 1, "malformed_lines": 3, "unknown_records": 2, "overlong_lines": 1},
        "facts": {"work": {"requests": 1, "changes": {"passed": 1}}},
    });
    assert_has(&bundle(&repo, &[]), expected);
}

#[test]
fn bad_files_are_counted_and_shown() {
    let repo = Repo::folder();
    save_many(&repo, 1);
    save(&repo, ".codex/sessions/damaged.jsonl.zst", "not compressed");
    save(&repo, ".claude/projects/p/empty.jsonl", "");
    save(&repo, ".claude/projects/p/binary.jsonl", [0, 159, 146, 150]);
    let text = repo.text(&["sessions", "bundle"]);
    assert!(text.starts_with("1 session, 1 Episode"), "{text}");
    assert!(text.contains("1 unreadable file, 2 unplaceable files"), "{text}");
}

#[test]
fn no_transcripts_is_a_plain_message_that_names_the_providers() {
    let repo = Repo::folder();
    let text = repo.text(&["sessions", "bundle"]);
    assert!(text.starts_with("No transcripts were found"), "{text}");
    assert!(text.contains("Claude Code, Codex, Qoder"), "{text}");
    assert_eq!(std::fs::read_dir(&repo.root).unwrap().count(), 0);

    save_many(&repo, 1);
    let text = repo.text(&["sessions", "facts", "--since", "1d"]);
    assert!(
        text.starts_with("No sessions of this workspace") && text.contains("--since"),
        "{text}"
    );
}

#[test]
fn a_window_that_cannot_be_meant_is_refused() {
    let repo = Repo::folder();
    for window in [&["--since", "01/02/2026"][..], &["--since", "1d", "--until", "2d"]] {
        repo.error(&[&["sessions", "bundle"], window].concat(), 2, "invalid_evidence_window");
    }
}

#[test]
fn a_torn_codex_line_is_counted_even_where_its_kind_is_never_parsed() {
    let repo = Repo::folder();
    let start = r#"{"timestamp":"2026-07-01T10:00:00Z","type":"response_item","payload":{"type":"reasoning","x":"a"#;
    let lines = format!("{start}\"}}}}\n{start}\n{start}{start}\"}}}}\n");
    let rollout = Script::new(&repo, "a").rollout(json!({})).text();
    save(&repo, ".codex/sessions/a.jsonl", rollout + &lines);
    assert_eq!(bundle(&repo, &[])["reading"]["malformed_lines"], 2);
}

#[test]
fn unknown_codex_records_are_counted_at_either_level() {
    let repo = Repo::folder();
    let new = json!({"type": "from_the_future", "payload": {}});
    let script =
        Script::new(&repo, "a").rollout(json!({})).event(json!({"type": "collab_close_end"}));
    script.record(new.clone()).event(new.clone()).item(new).save_codex(&repo);
    assert_eq!(bundle(&repo, &[])["reading"]["unknown_records"], 3);
}

#[test]
fn token_counts_written_as_decimals_or_text_are_still_counts() {
    let repo = Repo::folder();
    let usage = json!({"input_tokens": 12.0, "output_tokens": "7", "cache_read_input_tokens": -1});
    Script::new(&repo, "a").message("assistant", json!({"usage": usage})).save_claude(&repo);
    assert_has(&work(&repo)["tokens"], json!({"input": 12, "output": 7, "cache_read": 0}));
}

#[test]
fn an_excluded_id_that_matches_nothing_is_pointed_out() {
    let repo = Repo::folder();
    save_many(&repo, 1);
    let text = repo.text(&["sessions", "bundle", "--exclude-session-id", "mistyped"]);
    assert!(text.contains("the named session is not among these"), "{text}");
}

#[test]
fn a_transcript_copied_by_powershell_gives_the_same_counts() {
    let repo = Repo::folder();
    let script = Script::new(&repo, "a").ask(&"Go on. ".repeat(3000)).edit().run("pytest", false);
    script.save_claude(&repo);
    let plain = bundle(&repo, &[]);
    save(&repo, ".claude/projects/any-slug/a.jsonl", utf16(&script.text().replace('\n', "\r\n")));
    assert_eq!(bundle(&repo, &[]), plain);
}
