use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::other_formats::*;
use super::transcripts::*;
use crate::support::{Ran, Repo};

const CANARY: &str = "zqcanary";

fn assert_silent(ran: &Ran, repo: &Repo) {
    let said = format!("{}{}", ran.stdout, ran.stderr).to_lowercase();
    let home = repo.home().file_name().unwrap().to_string_lossy().to_lowercase();
    assert!(!said.contains(CANARY) && !said.contains(&home), "{said}");
}

/// Plants the canary in one field in `one_in`, at any depth: after its text, or in place of it.
fn plant(value: &mut Value, one_in: u32, rolls: &mut impl Iterator<Item = (u32, bool)>) {
    match value {
        Value::Object(fields) => {
            for field in fields.values_mut() {
                plant(field, one_in, rolls);
            }
            fields.insert(CANARY.into(), json!(CANARY));
        }
        Value::Array(items) => {
            for item in items {
                plant(item, one_in, rolls);
            }
        }
        _ => {
            let (roll, keeps_text) = rolls.next().unwrap();
            match value {
                _ if roll % one_in > 0 => {}
                Value::String(text) if keeps_text => *text += &format!("-{CANARY}"),
                _ => *value = json!(CANARY),
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_canary_in_any_field_never_comes_out(
        rolls in prop::collection::vec(any::<(u32, bool)>(), 5000),
    ) {
        assert_no_canary_comes_out(rolls.into_iter().cycle());
    }
}

fn assert_no_canary_comes_out(mut rolls: impl Iterator<Item = (u32, bool)>) {
    let repo = Repo::folder();
    for (copy, one_in) in (0..60).zip([1, 2, 5, 20, 100, u32::MAX].into_iter().cycle()) {
        let script = |name| {
            Script::new(&repo, &format!("{CANARY}-{name}{copy}")).in_folder(repo.path(CANARY))
        };
        let own_model = json!({"model": format!("claude-{CANARY}"), "usage": {"output_tokens": 1}});
        let claude = script("a")
            .ask(&format!("Mail {CANARY}@example.com"))
            .edit()
            .run(&format!("pytest {CANARY}"), true)
            .tool(&format!("mcp__{CANARY}__x"), json!({"query": CANARY}), true, CANARY)
            .tool("Skill", json!({"skill": CANARY}), false, CANARY)
            .message("assistant", own_model)
            .answer(CANARY, 3);
        let codex = script("b").rollout(json!({"git": {"branch": CANARY}})).turn(CANARY).patch();
        let codex =
            codex.function(CANARY, json!({"cmd": CANARY}), CANARY).tokens([2; 3], [2; 3]).done();
        let stores = [
            (claude.clone(), ".claude/projects"),
            (claude, ".qoder/projects"),
            (codex, ".codex/sessions"),
            (pi(script("c"), CANARY), ".pi/agent/sessions"),
            (gemini(script("d"), CANARY), ".gemini/tmp/project/chats"),
            (copilot(script("e"), CANARY), ".copilot/session-state"),
        ];
        for (mut script, store) in stores {
            for record in &mut script.records {
                plant(record, one_in, &mut rolls);
            }
            let torn = format!("{}{{\"{CANARY}", script.text());
            save(&repo, format!("{store}/{}.jsonl", script.id), torn);
        }
        let mut script = opencode(script("f").at(&format!("2026-07-01T10:{copy:02}:00Z")), CANARY);
        for record in &mut script.records {
            plant(record, one_in, &mut rolls);
        }
        save_opencode(&repo, &script, None);
    }
    save(&repo, ".gemini/tmp/project/.project_root", repo.path(CANARY).to_str().unwrap());
    for provider in ["claude", "codex", "qoder", "opencode", "gemini", "pi", "copilot"] {
        let edits = bundle(&repo, &["--provider", provider])["facts"]["work"]["edits"].take();
        assert!(edits.as_u64() > Some(10), "{provider}: {edits}");
    }

    let excluded = format!("{CANARY}-a5");
    let scope = ["--workspace", CANARY, "--exclude-session-id", &excluded];
    for command in [
        &["bundle"][..],
        &["bundle", "--details"],
        &["facts"],
        &["bundle", "--json", "--record", "--record-calls", "calls.json"],
    ] {
        let ran = repo.run(&[&["sessions"], command, &scope].concat());
        assert_silent(&ran, &repo);
        ran.success();
    }
    let written = walkdir::WalkDir::new(&repo.root)
        .into_iter()
        .flatten()
        .filter(|it| it.file_type().is_file());
    for file in written {
        let contents = String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned();
        assert!(!contents.contains(CANARY), "{}", file.path().display());
    }
}

#[test]
fn errors_repeat_no_argument_path_or_file_content() {
    let repo = Repo::folder();
    repo.write("typed.json", json!({"contract_version": "1", "scope": CANARY}).to_string());
    repo.write("torn.json", format!("{{\"{CANARY}"));
    repo.write(".project-loop", "not a folder");
    let commands: [&[&str]; 8] = [
        &["bundle", "--since", CANARY],
        &["facts", "--until", CANARY],
        &["bundle", "--record", "--task", CANARY],
        &["bundle", "--record"],
        &["locate", CANARY],
        &["verify", CANARY],
        &["verify", "typed.json"],
        &["verify", "torn.json"],
    ];
    for command in commands {
        for format in [&["sessions"][..], &["--json", "sessions"]] {
            let ran = repo.run(&[format, command].concat());
            assert_ne!(ran.status, Some(0), "{command:?}");
            assert_silent(&ran, &repo);
        }
    }
}

#[test]
fn every_string_in_a_bundle_is_a_fingerprint_a_date_or_a_word_of_the_contract() {
    fn strings<'a>(value: &'a Value, all: &mut Vec<&'a str>) {
        match value {
            Value::String(text) => all.push(text),
            Value::Array(items) => {
                for item in items {
                    strings(item, all);
                }
            }
            Value::Object(fields) => {
                for field in fields.values() {
                    strings(field, all);
                }
            }
            _ => {}
        }
    }
    let repo = Repo::folder();
    save_many(&repo, 41);
    Script::new(&repo, "a").ask("Hi").run("pytest", true).answer("m", 1).save_claude(&repo);
    let (bundle, mut all) = (bundle(&repo, &["--exclude-session-id", "x"]), Vec::new());
    strings(&bundle, &mut all);
    let contract = include_str!("../../../wit/sessions.wit");
    for text in all {
        let is_fingerprint = text.len() == 16 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_case = contract.contains(&format!(" {},\n", text.replace('_', "-")));
        assert!(
            is_fingerprint || is_case || text.starts_with("2026-") || text == "session-bundle/v1",
            "{text}"
        );
    }
}

#[test]
fn the_same_key_gives_the_same_bytes_and_another_key_confirms_nothing() {
    let repo = Repo::folder();
    save_many(&repo, 41);
    let args = ["--json", "sessions", "bundle"];
    let printed = repo.text(&args);
    assert_eq!(repo.text(&args), printed);
    let key = repo.home().join(".local/state/pcl/session-key");
    assert!(!printed.contains(&fs::read_to_string(&key).unwrap()[..16]));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&key.metadata().unwrap()) & 0o777, 0o600);

    let state = repo.home().join("other-state");
    let guessed = bundle_with(&repo, &[("XDG_STATE_HOME", state.to_str().unwrap())], &[]);
    assert!(state.join("pcl/session-key").is_file());
    let sessions = guessed["lead"]["subset_proof"]["selected"].as_array().unwrap();
    let sets =
        [&guessed["scope"]["fingerprint"], &guessed["population"]["eligible"]["fingerprint"]];
    for fingerprint in sessions.iter().chain(sets) {
        assert!(!printed.contains(fingerprint.as_str().unwrap()));
    }
}

#[test]
fn a_key_that_cannot_be_used_is_an_error_and_is_never_replaced() {
    let repo = Repo::folder();
    let state = save(&repo, ".local/state", "a file in the way");
    repo.error(&["sessions", "bundle"], 4, "session_key_unavailable");
    fs::remove_file(state).unwrap();
    let key = save(&repo, ".local/state/pcl/session-key", "");
    repo.error(&["sessions", "bundle"], 4, "session_key_damaged");
    assert_eq!(fs::read(key).unwrap(), b"");
}
