//! No secret gets out by any route, and ordinary code is not taken for one.

use std::fs;

use walkdir::WalkDir;

use crate::support::{FIXED, Ran, Repo, utf16};

pub mod planted;
mod routes;

const MASK: &str = "[REDACTED_SECRET]";

/// A project with one task and one check.
fn with_check(command: &str) -> Repo {
    let repo = Repo::project();
    repo.set_check(command);
    repo.commit("Add a check");
    repo.json(&["handoff", "T-0001"]);
    repo.write("src/calc.py", FIXED);
    repo
}

/// Everything that a command prints, whether or not it succeeds.
fn printed(repo: &Repo, args: &[&str], variables: &[(&str, &str)]) -> String {
    let ran = Ran::from(repo.command(args).envs(variables.iter().copied()).output().unwrap());
    assert!(matches!(ran.status, Some(0 | 1)), "{ran:?}");
    ran.stdout + &ran.stderr
}

/// The text of every file below a folder of the project's state.
fn stored(repo: &Repo, folder: &str) -> String {
    let mut all = String::new();
    for entry in WalkDir::new(repo.path(".project-loop").join(folder)) {
        let entry = entry.unwrap();
        if entry.file_type().is_file() {
            all += &String::from_utf8_lossy(&fs::read(entry.path()).unwrap());
        }
    }
    all
}

/// The text of `../calls.json`, which must replay with no difference.
fn recording(repo: &Repo) -> String {
    assert_eq!(repo.json(&["replay", "../calls.json"])["differing_count"], 0);
    repo.read("../calls.json")
}

#[test]
fn code_that_only_speaks_of_secrets_is_quoted_whole() {
    let repo = Repo::calc();
    let armour = |edge| format!("line.startswith(\"-----{edge} PRIVATE KEY-----\")");
    let code = format!(
        "def login_user(form, line):\n    errors = {{\"password\": \"This field is required\"}}\n    \
         typed = input(\"Password: \").strip(\"\\n\")\n    token_type = \"Bearer\"\n    \
         if {}:\n        do_important_thing()\n    elif {}:\n        pass\n",
        armour("BEGIN"),
        armour("END"),
    );
    repo.write("login.py", &code);
    repo.commit("Add a login");
    let pack = repo.text(&["handoff", "--new", "fix login_user"]);
    assert!(code.lines().all(|line| pack.contains(line)), "{pack}");
}

#[test]
fn a_secret_in_a_file_saved_as_utf16_is_masked() {
    let repo = Repo::calc();
    repo.write("app.ini", utf16("[shop]\r\nport = 5432\r\npassword = walrusparade\r\n"));
    let pack = repo.text(&["handoff", "--new", "Change the port in app.ini"]);
    assert!(pack.contains("port = 5432") && !pack.contains("walrus"), "{pack}");
    assert_eq!(
        repo.text(&["code", "search", "password"]),
        format!("app.ini:3: password = {MASK}\n")
    );
}

#[test]
fn a_reason_names_no_secret_whose_own_name_is_on_another_line() {
    let repo = Repo::calc();
    repo.write("deploy.yaml", "- name: DB_PASSWORD\n  value: RefundWalrus\n");
    repo.commit("Deploy");
    let pack = repo.text(&["handoff", "--new", "Fix the refund"]);
    assert!(pack.contains("deploy.yaml") && !pack.contains("Walrus"), "{pack}");
}

#[test]
fn the_value_of_a_secret_variable_reaches_no_pack_or_search() {
    let repo = Repo::calc();
    repo.write("src/calc.py", "def round_cents(amount):\n    return call('Zk3vR8pw')\n");
    let variables = [("MY_API_KEY", "Zk3vR8pw")];
    let task = ["handoff", "--new", "round_cents refuses Zk3vR8pw"];
    for args in [&task[..], &["code", "search", "call"]] {
        let text = printed(&repo, args, &variables);
        assert!(text.contains(MASK) && !text.contains("Zk3vR8pw"), "{text}");
    }
}

#[test]
fn a_recording_keeps_the_names_that_its_text_shows() {
    let repo = Repo::project();
    repo.write("prod.env", "DB_PASS=retiredheron\n");
    repo.commit("Settings");
    repo.write("prod.env", "DB_PASS=walrusparade\n");
    repo.text(&["handoff", "--new", "Fix round_cents", "--record-calls", "../calls.json"]);
    let recorded = recording(&repo);
    assert!(!recorded.contains("heron") && !recorded.contains("walrus"), "{recorded}");
    assert!(recorded.contains("defines `round_cents`, line 1"), "{recorded}");
}

#[test]
fn a_review_and_its_recording_quote_no_changed_secret() {
    let repo = Repo::calc();
    let write = |secret: &str| {
        repo.write("pytest.ini", format!("[pytest]\npassword = {secret}\n"));
        repo.write(
            "tests/test_db.py",
            format!("def test_db():\n    password = '{secret}'\n    assert connect(password)\n"),
        );
    };
    write("Retired7heron");
    repo.commit("Add settings");
    write("Walrus7parade");
    let page =
        printed(&repo, &["review", "--base", "HEAD", "--record-calls", "../calls.json"], &[]);
    assert!(page.contains(MASK), "{page}");
    let all = page + &recording(&repo);
    assert!(!all.contains("7heron") && !all.contains("7parade"), "{all}");
}

#[test]
fn a_check_that_prints_secret_variables_leaves_them_in_no_log_packet_or_recording() {
    let repo = with_check(
        "export MAIL_PASS=mossyanchor; echo $DB_PASS $MY_API_KEY $MAIL_PASS postgres_utils; exit 1",
    );
    let variables = [
        ("DB_PASS", "walrusparade"),
        ("MY_API_KEY", "/Zk3vR8pw"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("UNRELATED", "bystander"),
    ];
    let args = ["finish", "--task", "T-0001", "--emit-packet", "--record-calls", "../calls.json"];
    let text = printed(&repo, &args, &variables);
    let evidence = stored(&repo, "evidence");
    assert!(evidence.contains(&format!("{MASK} {MASK} {MASK} postgres_utils")), "{evidence}");

    let all = [text, evidence, stored(&repo, "events.jsonl"), recording(&repo)].concat();
    for hidden in ["walrusparade", "Zk3vR8pw", "mossyanchor", "UNRELATED", "bystander"] {
        assert!(!all.contains(hidden), "{hidden}");
    }
}

#[test]
fn a_password_in_a_task_or_a_check_reaches_nothing_that_is_generated() {
    let repo = with_check("DATABASE_URL=postgres://app:mossyanchor@db/x pytest");
    let description =
        "Fails with postgres://app:walrusparade@db/x and\n{\"password\": \"plumcartwheel\"}";
    repo.json(&["goal", "create", "--title", "Rotate API_KEY=copperthistle"]);
    repo.json(&[
        "task",
        "create",
        "--title",
        "Login: DB_PASS=gingerlantern",
        "--description",
        description,
    ]);

    let mut all = String::new();
    for args in [
        &["handoff", "T-0002"][..],
        &["impact", "--diff"],
        &["finish", "--task", "T-0001", "--emit-packet", "--dry-run"],
        &["finish", "--task", "T-0001", "--emit-packet"],
        &["resume", "--target", "T-0002"],
        &["resume", "--target", "T-0001"],
        &["report", "goal", "G-0001"],
        &["render"],
        &["export", "csv"],
    ] {
        all += &printed(&repo, args, &[]);
        all += &printed(&repo, &[args, &["--json"]].concat(), &[]);
    }
    for folder in ["dashboard", "exports", "reports", "evidence"] {
        all += &stored(&repo, folder);
    }
    for secret in ["mossyanchor", "walrusparade", "plumcartwheel", "copperthistle", "gingerlantern"]
    {
        let leak = all.lines().find(|line| line.contains(secret));
        assert_eq!(leak, None, "{secret}");
    }
    assert!(stored(&repo, "dashboard").contains(&format!("postgres://app:{MASK}@db/x")));
    // The record itself is kept as it was typed.
    assert_eq!(repo.json(&["task", "read", "T-0002"])["task"]["description"], description);
}
