//! The files that `render` writes. How the page behaves is checked in a browser, by CI.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Repo, each};

const HTML: &str = ".project-loop/dashboard/dashboard.html";
const DATA: &str = ".project-loop/dashboard/dashboard-data.json";

fn rendered(repo: &Repo) -> Value {
    repo.json(&["render"]);
    repo.read_json(DATA)
}

fn run_all(repo: &Repo, lines: &[&str]) {
    for line in lines {
        repo.ok(line);
    }
}

fn risks(data: &Value) -> Vec<&str> {
    each(&data["risk_summary"]["items"], "type")
}

#[test]
fn the_same_state_gives_the_same_bytes_at_any_time_and_records_nothing() {
    let repo = Repo::project();
    repo.json(&["handoff", "T-0001"]);
    let events = repo.count("events");
    let report = repo.json(&["render"]);
    let path = |key: &str| PathBuf::from(report[key].as_str().unwrap());
    assert_eq!([path("path"), path("data_path")], [repo.path(HTML), repo.path(DATA)]);
    let first = [repo.read(HTML), repo.read(DATA)];
    repo.json(&["render", "--now", "2031-01-01T00:00:00Z"]);
    assert!(first == [repo.read(HTML), repo.read(DATA)]);
    assert_eq!(repo.count("events"), events);
}

#[test]
fn a_task_carries_its_order_its_ranked_files_and_its_proof() {
    let repo = Repo::project();
    repo.set_check("exit 0");
    run_all(&repo, &["task create --title Later", "task depend T-2 --on T-1", "handoff T-1"]);
    let data = rendered(&repo);
    assert_eq!(data["tasks"][0]["receipt"]["ranked_files"][0]["path"], "src/calc.py");
    assert_eq!(data["tasks"][0]["dependent_ids"], json!(["T-0002"]));
    assert_eq!(data["tasks"][1]["waiting_for"], json!(["T-0001"]));

    run_all(&repo, &["finish --task T-1 --emit-packet", "render"]);
    let data = rendered(&repo);
    assert_eq!(data["tasks"][0]["proof"]["state"], "current");
    assert_eq!(data["tasks"][1]["waiting_for"], Value::Null);
    repo.write("src/calc.py", "changed = True\n");
    assert_eq!(rendered(&repo)["tasks"][0]["proof"]["state"], "stale");
}

#[test]
fn the_figures_agree_with_the_kpi_report() {
    let repo = Repo::project();
    repo.set_check("exit 0");
    run_all(&repo, &["task create --title B", "task create --title C", "handoff T-1"]);
    run_all(
        &repo,
        &["task status T-2 done --reason Said", "task status T-3 in-progress --reason Go"],
    );
    run_all(&repo, &["finish --task T-1 --emit-packet", "render"]);
    let kpi = &repo.json(&["report", "kpi"])["sections"];
    for it in [&kpi["context_pack"]["bound_receipt_coverage"], &kpi["finish"]["passing_proof_rate"]]
    {
        let basis = it["data_source"].as_str().unwrap();
        let said = format!(">{} of {} {basis}<", it["numerator"], it["denominator"]);
        assert!(repo.read(HTML).contains(&said), "{said}");
    }
}

#[test]
fn what_needs_a_person_is_listed_worst_first() {
    let repo = Repo::project();
    assert_eq!(rendered(&repo)["risk_summary"]["highest_severity"], "none");
    run_all(
        &repo,
        &[
            "task status T-1 blocked --reason Key",
            "evidence add --file src/calc.py --copy --summary Calc",
            "escalation open --severity low --question Stop?",
            "decision open --question Round? --recommendation Yes",
        ],
    );
    repo.write(".project-loop/evidence/adhoc-files/e-0001/01-calc.py", "rewritten");
    let data = rendered(&repo);
    assert_eq!(
        risks(&data),
        ["open_decision", "damaged_evidence", "blocked_task", "open_escalation"]
    );
    assert_eq!(data["risk_summary"]["items"][2]["detail"], "Key");
    assert_eq!(data["human_decisions"]["count"], 2);
}

#[test]
fn a_task_holds_the_review_that_the_command_prints() {
    let repo = Repo::project();
    repo.set_check("exit 0");
    repo.commit("Check");
    repo.json(&["handoff", "T-0001"]);
    repo.write("src/calc.py", repo.read("src/calc.py").replace(", 2", ", 1"));
    let tests = repo.read("tests/test_calc.py").replace("== 1.23", "== 1.2");
    repo.write(
        "tests/test_calc.py",
        tests + "\n\ndef test_zero():\n    assert calc.round_cents(0) == 0\n",
    );
    repo.json(&["finish", "T-0001"]);
    let review = repo.json(&["review", "T-0001"])["review"].take();
    assert!(review["tests"][0].is_object() && review["expectations"][0].is_object(), "{review}");
    assert_eq!(rendered(&repo)["tasks"][0]["review"], review);
}

#[test]
fn a_failed_workflow_needs_a_person_until_it_is_run_again() {
    let repo = Repo::project();
    run_all(&repo, &["loop run regression_loop", "loop fail WR-1 --summary Broke"]);
    assert_eq!(risks(&rendered(&repo)), ["failed_run"]);
    run_all(&repo, &["loop run regression_loop"]);
    assert!(risks(&rendered(&repo)).is_empty());
}

#[test]
fn a_large_project_lists_part_of_its_evidence_and_counts_all() {
    let repo = Repo::project();
    run_all(&repo, &["handoff T-1"]);
    let grow = "CREATE TEMP TABLE up AS
          WITH RECURSIVE up(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM up WHERE n < 1301) SELECT n FROM up;
        INSERT INTO evidence (id, type, path, created_at)
          SELECT printf('E-%04d', n), 'log', iif(n <= 301, 'gone.log', 'pcl.yaml'), '2027' FROM up;
        INSERT INTO tasks (id, title, status, created_at, updated_at)
          SELECT printf('T-%04d', n), 'Later', 'todo', '2027', '2027' FROM up WHERE n <= 300";
    repo.database().execute_batch(grow).unwrap();
    let data = rendered(&repo);
    assert_eq!(data["evidence"].as_array().unwrap().len(), 1200);
    assert_eq!(data["counts"]["evidence"], 1301);
    let kpi = repo.json(&["report", "kpi"]);
    assert_eq!(data["figures"]["evidence_intact"], kpi["sections"]["evidence"]["intact_rate"]);
    assert_eq!(
        data["risk_summary"]["items"][200]["summary"],
        "100 more pieces of evidence are not intact"
    );
    assert!(
        data["tasks"][0]["receipt"].is_object() && data["tasks"][1]["details_left_out"] == true
    );
}

#[cfg(unix)]
#[test]
fn watching_outlasts_a_broken_setting_and_a_plain_render() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let repo = Repo::project();
    let mut command = repo.command(&["render", "--watch"]);
    let mut watcher = command.stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut said = BufReader::new(watcher.stderr.take().unwrap()).lines();
    assert!(said.next().unwrap().unwrap().starts_with("Keeping "));

    let settings = repo.read("pcl.yaml");
    repo.json(&["handoff", "T-0001"]);
    repo.write("pcl.yaml", "commands: [");
    assert!(said.next().unwrap().unwrap().contains("the dashboard is not current"));
    repo.write("pcl.yaml", settings);
    repo.json(&["render"]);
    assert!(repo.read(HTML).contains("data-version"));
    repo.json(&["task", "create", "--title", "Afterwards"]);
    let is_current = |page: String| page.contains("Afterwards") && page.contains("data-version");
    let caught_up = (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        is_current(repo.read(HTML))
    });
    assert!(
        repo.program("sh")
            .args(["-c", &format!("kill {}", watcher.id())])
            .status()
            .unwrap()
            .success()
    );
    assert!(watcher.wait().unwrap().success() && caught_up);
}

#[test]
fn a_damaged_receipt_is_reported_and_never_quoted() {
    let repo = Repo::project();
    repo.json(&["handoff", "T-0001"]);
    let receipt = ".project-loop/evidence/context-receipts/e-0001-impact-v0.json";
    repo.write(receipt, repo.read(receipt).replace("src/calc.py", "src/forged.py"));
    assert_eq!(risks(&rendered(&repo)), ["damaged_evidence"]);
    assert!(repo.read(HTML).contains("receipt damaged") && !repo.read(HTML).contains("forged"));
}

#[test]
fn markup_in_a_title_is_escaped() {
    let repo = Repo::project();
    repo.json(&["task", "create", "--title", "<img src=x>", "--owner", "\"><img src=x>"]);
    assert_eq!(rendered(&repo)["tasks"][1]["title"], "<img src=x>");
    assert!(!repo.read(HTML).contains("<img"));
}

#[cfg(unix)]
#[test]
fn a_failed_write_is_a_typed_error_and_leaves_the_old_files_whole() {
    use crate::support::Ran;

    let repo = Repo::project();
    repo.json(&["render"]);
    let before = [repo.read(HTML), repo.read(DATA)];
    repo.json(&["task", "create", "--title", "More"]);
    let limited = "trap '' XFSZ; ulimit -f 1; exec \"$0\" render --json";
    let mut shell = repo.program("sh");
    let ran = Ran::from(shell.args(["-c", limited, env!("CARGO_BIN_EXE_pcl")]).output().unwrap());
    assert_eq!((ran.status, &ran.json()["error"]["code"]), (Some(4), &json!("data_store_error")));
    assert!(before == [repo.read(HTML), repo.read(DATA)]);
    assert_eq!(
        repo.path(".project-loop/dashboard").read_dir().unwrap().count(),
        3,
        "two files and a .gitignore"
    );
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_browser_open_still_writes_the_page_and_says_so() {
    let repo = Repo::project();
    let ran = repo.command(&["render", "--open"]).env("PATH", repo.home()).output().unwrap();
    assert!(ran.status.success() && repo.path(HTML).exists());
    assert!(String::from_utf8_lossy(&ran.stderr).contains("no browser could be started"));
}

#[test]
fn no_project_no_folder_and_no_such_language_are_typed_errors() {
    Repo::calc().error(&["render"], 3, "not_initialized");
    let repo = Repo::project();
    repo.error(&["render", "--locale", "xx"], 2, "invalid_input");
    let _ = std::fs::remove_dir(repo.path(".project-loop/dashboard"));
    repo.write(".project-loop/dashboard", "in the way");
    repo.error(&["render"], 4, "data_store_error");
}
