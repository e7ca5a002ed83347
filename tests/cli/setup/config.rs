use crate::support::{Repo, utf16};

const ADD: [&str; 6] = ["evidence", "add", "--file", "svc/private/a.txt", "--summary", "s"];

fn project() -> Repo {
    let repo = Repo::project();
    repo.write("svc/private/a.txt", "secret");
    repo
}

#[test]
fn a_guard_holds_however_the_file_was_saved() {
    let repo = project();
    let plain = "evidence:\n  sensitive_exclude:\n    - private/\n";
    let spellings: [Vec<u8>; 11] = [
        plain.into(),
        format!("\u{FEFF}{plain}").into(),
        plain.replace('\n', "\r\n").into(),
        utf16(plain),
        plain.replace(' ', "\u{A0}").into(),
        "evidence:\n  sensitive_exclude: private/\n".into(),
        "evidence:\n  sensitive_exclude: [2024, private/]\ncode_index:\n  exclude:\n".into(),
        format!("{plain}  copy_max_member_bytes: \"5000\"\n").into(),
        plain.replace("/\n", "/  # note\n").into(),
        "evidence: {sensitive_exclude: ['Private/']}".into(),
        format!("other_tool: [1]\ncommands:\n  e2e: {{disabled: true}}\n  lint:\n{plain}").into(),
    ];
    for spelling in spellings {
        repo.write("pcl.yaml", spelling);
        repo.error(&ADD, 2, "evidence_add_sensitive_path");
        repo.json(&["validate", "--strict"]);
    }
}

#[test]
fn settings_that_cannot_be_honoured_stop_the_command_and_fail_validation() {
    let repo = project();
    for (text, cause) in [
        ("evidence:\n\tsensitive_exclude:\n\t\t- private/\n", "line 2"),
        ("evidence:\nsensitive_exclude:\n  - private/\n", "`sensitive_exclude`"),
        ("evidence:\n  sensitive-excludes: [private/]\n", "`evidence.sensitive-excludes`"),
        ("Evidence:\n  sensitive_exclude: [private/]\n", "`Evidence.sensitive_exclude`"),
        ("Commands:\n  test: make\n", "`Commands`"),
        ("commands:\n  test: [make, test]\n", "a command in quotes"),
        ("evidence:\n  sensitive_exclude: private/, keys/\n", "a list"),
        ("Loop:\n  lease_ttl_seconds: 5\n", "`Loop.lease_ttl_seconds`"),
        ("evidence:\n  sensitive_exclude:\n    - *.txt\n", "line 3"),
        ("evidence:\n  sensitive_exclude: [private/]\nevidence: {}\n", "line 3"),
        ("evidence:\n  sensitive_exclude: ['{private']\n", "pattern"),
    ] {
        repo.write("pcl.yaml", text);
        let error = repo.error(&ADD, 2, "invalid_input");
        assert!(error["message"].as_str().unwrap().contains(cause), "{text}: {error}");
        let validated = repo.run(&["--json", "validate"]);
        assert_eq!(validated.status, Some(1));
        assert_eq!(validated.json()["findings"][0]["code"], "config_invalid");
    }
    assert_eq!(repo.count("evidence"), 0);
}

#[test]
fn a_check_is_found_in_any_letter_case() {
    let repo = project();
    repo.write("pcl.yaml", "commands:\n  Test: make\n");
    let planned = repo.json(&["finish", "--task", "T-1", "--dry-run"]);
    assert_eq!(planned["finish"]["check_plan"][0]["command"], "make");
}
