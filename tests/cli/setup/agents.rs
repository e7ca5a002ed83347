//! `pcl setup`.

use serde_json::{Value, json};

use crate::support::{Repo, utf16};

const AGENTS: [(&str, &str, &str); 3] = [
    ("claude", ".mcp.json", ".claude/skills/project-control-loop/SKILL.md"),
    ("codex", ".codex/config.toml", ".agents/skills/project-control-loop/SKILL.md"),
    ("cursor", ".cursor/mcp.json", ".agents/skills/project-control-loop/SKILL.md"),
];

fn actions(repo: &Repo, args: &[&str]) -> Value {
    let report = repo.json(&[&["setup"], args].concat());
    report["changes"].as_array().unwrap().iter().map(|step| step["action"].clone()).collect()
}

#[test]
fn set_up_is_repeatable_and_removal_leaves_no_trace() {
    let repo = Repo::calc();
    let entries = || repo.root.read_dir().unwrap().count();
    let before = entries();
    for (agent, config, skill) in AGENTS {
        assert_eq!(actions(&repo, &[agent, "--dry-run"]), json!(["create", "create", "create"]));
        assert_eq!(entries(), before);
        assert_eq!(
            actions(&repo, &[agent, "--root", "src"]),
            json!(["create", "create", "create"])
        );
        assert!(repo.read(skill).starts_with("---\nname: project-control-loop\n"));
        assert_eq!(actions(&repo, &[agent]), json!(["skip", "skip", "skip"]));
        assert_eq!(
            actions(&repo, &[agent, "--remove", "--dry-run"]),
            json!(["remove", "remove", "remove"])
        );
        assert!(repo.path(config).exists());
        assert_eq!(actions(&repo, &[agent, "--remove"]), json!(["remove", "remove", "remove"]));
        assert_eq!(actions(&repo, &[agent, "--remove"]), json!(["skip", "skip"]));
        assert_eq!(entries(), before);
    }
}

#[test]
fn each_config_has_its_vendors_shape() {
    let repo = Repo::calc();
    for (agent, ..) in AGENTS {
        actions(&repo, &[agent]);
    }
    let parsed = |name| serde_json::from_str::<Value>(&repo.read(name)).unwrap();
    let with = |args: &[&str]| json!({"mcpServers": {"pcl": {"type": "stdio", "command": "pcl", "args": args}}});
    assert_eq!(parsed(".mcp.json"), with(&["mcp"]));
    assert_eq!(parsed(".cursor/mcp.json"), with(&["mcp", "--root", "${workspaceFolder}"]));
    assert_eq!(
        repo.read(".codex/config.toml"),
        "[mcp_servers.pcl]\ncommand = \"pcl\"\nargs = [\"mcp\"]\n"
    );
}

#[test]
fn everything_else_in_a_config_is_kept_byte_for_byte() {
    let repo = Repo::calc();
    let json = [
        "{\n\t\"mcpServers\": {\n\t\t\"z\": {\"n\": 1.50},\n\t\t\"a\": {}\n\t},\n\t\"b\": \"},\"\n}\n",
        "{\r\n  \"zeta\": [1,   2],\r\n  \"alpha\": \"\\u00e9\"\r\n}\r\n",
        "{\"mcpServers\":{\"other\":{}}}",
    ];
    let toml = [
        "# Ours\nmodel = 'large'  # why\n\n[mcp_servers.other]\ncommand = \"x\"\n\n[tui]\na = 1\n",
        "model = 'large'\r\n\r\n# Last words\r\n",
        "# Only a comment\n",
    ];
    for ((agent, config, _), texts) in AGENTS.into_iter().zip([json, toml]) {
        for text in texts {
            repo.write(config, text);
            assert_eq!(actions(&repo, &[agent])[0], "update");
            assert_eq!(actions(&repo, &[agent])[0], "skip", "{}", repo.read(config));
            actions(&repo, &[agent, "--remove"]);
            assert_eq!(repo.read(config), text);
        }
    }
}

#[test]
fn an_entry_or_a_skill_that_someone_edited_is_not_overwritten() {
    let repo = Repo::calc();
    let (agent, config, skill) = AGENTS[0];
    repo.write(config, r#"{"mcpServers": {"pcl": {"args": ["mcp", "--read-only"]}, "z": {}}}"#);
    repo.write(skill, "Ours");
    assert_eq!(actions(&repo, &[agent, "--no-hooks"]), json!(["skip", "skip"]));
    assert_eq!(actions(&repo, &[agent, "--remove"]), json!(["update", "skip"]));
    assert_eq!(repo.read(config), r#"{"mcpServers": { "z": {}}}"#);
}

#[test]
fn a_config_saved_with_a_byte_order_mark_or_as_utf16_is_understood() {
    let repo = Repo::calc();
    let text = "{\"café\": 1}";
    for bytes in [format!("\u{FEFF}{text}").into_bytes(), utf16(text)] {
        repo.write(".mcp.json", bytes);
        actions(&repo, &["claude"]);
        let parsed = repo.read_json(".mcp.json");
        assert_eq!(
            (&parsed["café"], &parsed["mcpServers"]["pcl"]["command"]),
            (&json!(1), &json!("pcl"))
        );
    }
}

#[test]
fn a_config_that_cannot_be_understood_stops_every_write() {
    let repo = Repo::calc();
    for (which, bytes, cause) in [
        (0, &b"{\n// ours\n}"[..], "line 2"),
        (0, b"[]", "not a JSON object"),
        (0, b"{\"mcpServers\": []}", "not an object"),
        (0, b"{\"caf\xe9\": 1}", "not UTF-8"),
        (1, b"a = 1\nb =", "line 2"),
        (1, b"mcp_servers = 1", "not a table"),
    ] {
        let (agent, config, skill) = AGENTS[which];
        repo.write(config, bytes);
        let error = repo.error(&["setup", agent], 2, "invalid_input");
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
        assert!(std::fs::read(repo.path(config)).unwrap() == bytes && !repo.path(skill).exists());
    }
}

#[cfg(unix)]
#[test]
fn settings_for_every_project_are_never_touched() {
    let repo = Repo::calc();
    repo.write("../.codex/config.toml", "");
    repo.error(&["setup", "codex", "--root", ".."], 2, "invalid_input");
    std::os::unix::fs::symlink("../.codex", repo.path(".codex")).unwrap();
    repo.error(&["setup", "codex"], 2, "invalid_input");
    assert_eq!(repo.read("../.codex/config.toml"), "");
}

const HOOK_FILES: [(&str, &str); 5] = [
    ("claude", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("cursor", ".cursor/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("copilot", ".github/hooks/pcl.json"),
];

#[test]
fn hooks_are_added_once_and_go_without_a_trace() {
    let repo = Repo::calc();
    let has_hooks = |file| repo.path(file).exists() && repo.read(file).contains("pcl hook stop");
    for (agent, file) in HOOK_FILES {
        actions(&repo, &[agent]);
        let once = repo.read(file);
        actions(&repo, &[agent]);
        assert!(has_hooks(file) && repo.read(file) == once);
        actions(&repo, &[agent, "--no-hooks"]);
        assert!(!has_hooks(file));
        actions(&repo, &[agent]);
        actions(&repo, &[agent, "--remove"]);
        assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "");
    }
}

#[test]
fn other_peoples_hooks_and_comments_are_kept_byte_for_byte() {
    let repo = Repo::calc();
    let grouped = r#"{"hooks":{"Stop":[{"hooks":[{"command":"say done"}]}],"Other":[]},"z":1}"#;
    let flat = "{\r\n\t\"version\": 1,\r\n\t\"hooks\": {\"stop\": [ {\"command\": \"x\"} ]}\r\n}";
    let commented = "// Ours\n{\n  \"a\": \"// no\" /* , */ // why, and\n}\n";
    for (which, text) in
        [(0, grouped), (1, grouped), (2, flat), (3, commented), (3, "{ /* Soon */ }")]
    {
        let (agent, file) = HOOK_FILES[which];
        repo.write(file, text);
        actions(&repo, &[agent]);
        // Codex has a second command, for Windows.
        let commands = if agent == "codex" { 2 } else { 1 };
        assert_eq!(repo.read(file).matches("pcl hook stop").count(), commands);
        actions(&repo, &[agent, "--remove"]);
        assert_eq!(repo.read(file), text);
    }

    let shared_group =
        r#"{"hooks":{"Stop":[{"hooks":[{"command":"a"},{"command":"~/bin/pcl hook stop"}]}]}}"#;
    repo.write(".claude/settings.json", shared_group);
    actions(&repo, &["claude"]);
    actions(&repo, &["claude", "--no-hooks"]);
    assert_eq!(
        repo.read(".claude/settings.json"),
        r#"{"hooks":{"Stop":[{"hooks":[{"command":"a"}]}]}}"#
    );
}

#[test]
fn settings_that_cannot_take_hooks_stop_every_write() {
    let repo = Repo::calc();
    for text in [r#"{"hooks": []}"#, r#"{"hooks": {"Stop": {}}}"#, "{\"a\": 1,}"] {
        repo.write(".claude/settings.json", text);
        repo.error(&["setup", "claude"], 2, "invalid_input");
        assert!(!repo.path(".mcp.json").exists());
    }
    actions(&repo, &["claude", "--no-hooks"]);
}
