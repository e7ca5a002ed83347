//! `handoff`, the main job.

use super::{EDITED_CALC, edited};
use crate::support::Repo;

#[test]
fn one_command_in_any_repository_gives_a_bound_pack_with_code() {
    let mut repo = Repo::calc();
    repo.root.push("tests");
    let pack = repo.text(&["handoff", "--new", "Round half cents up\nInvoices are a cent short."]);
    for expected in [
        "T-0001",
        "Invoices are a cent short.",
        "return round(amount, 2)",
        "pytest tests/test_calc.py",
    ] {
        assert!(pack.contains(expected), "{expected} is not in {pack}");
    }
    repo.root.pop();
    assert_eq!(repo.git(&["status", "--short", "--ignored"]), "!! .project-loop/\n");
    assert_eq!(
        repo.count("evidence_links WHERE target_id = 'T-0001' AND link_role = 'code_context'"),
        1
    );
    assert_eq!(repo.json(&["validate", "--strict"])["ok"], true);
}

#[test]
fn work_in_progress_is_ranked_from_the_task_and_the_diff() {
    let repo = edited();
    let pack = repo.json(&["handoff", "t-1"])["context_pack"].take();
    assert_eq!(pack["code_context"]["relevance"]["scope"], "target_bound");
    assert!(pack["markdown"].as_str().unwrap().contains("amount + 0.0001"));
    let receipt = repo.read(pack["code_context"]["receipt_ref"]["receipt_path"].as_str().unwrap());
    assert!(receipt.contains(r#""ranked_from": "task_and_diff""#));
}

#[test]
fn a_job_is_ranked_from_its_goal() {
    let repo = Repo::project();
    repo.json(&["goal", "create", "--title", "Round cents exactly"]);
    repo.json(&["loop", "run", "feature_coverage", "--goal", "G-0001"]);
    assert!(repo.text(&["handoff", "J-0001"]).contains("def round_cents"));
}

#[test]
fn a_linked_worktree_shares_the_state_and_hands_off_its_own_code() {
    let mut repo = Repo::project();
    repo.git(&["worktree", "add", "-q", "../linked"]);
    let main = repo.root.clone();
    repo.root = main.with_file_name("linked");
    repo.write("src/calc.py", EDITED_CALC);
    assert!(repo.text(&["handoff", "T-0001"]).contains("amount + 0.0001"));
    repo.root = main;
    assert!(!repo.text(&["handoff", "T-0001"]).contains("amount + 0.0001"));
    assert_eq!(repo.count("evidence"), 2);
}

#[test]
fn it_works_before_the_first_commit_and_without_git() {
    for repo in [Repo::empty(), Repo::folder()] {
        repo.write("calc.py", EDITED_CALC);
        assert!(repo.text(&["handoff", "--new", "Round cents"]).contains("def round_cents"));
    }
}

#[test]
fn a_refused_hand_off_writes_nothing() {
    let repo = Repo::project();
    repo.error(&["handoff", "--new", " \n"], 2, "invalid_input");
    repo.error(&["handoff", "T-0002"], 2, "invalid_input");
    repo.error(&["handoff", "--new", "Round", "--base", "nope"], 2, "invalid_input");
    repo.error(
        &["handoff", "--new", "Round", "--max-tokens", "5"],
        2,
        "context_pack_budget_too_small",
    );
    assert_eq!((repo.count("tasks"), repo.count("evidence")), (1, 0));
}

#[test]
#[cfg_attr(windows, ignore = "the descriptions are longer than a command line may be")]
fn a_default_pack_fits_in_an_agents_shell_whatever_it_holds() {
    let repo = Repo::calc();
    // Indentation costs one token however wide it is.
    let body = format!("{}round_cents_again(amount)\n", " ".repeat(120)).repeat(40);
    for number in 0..20 {
        repo.write(format!("src/deep{number}.py"), format!("def round_cents_{number}():\n{body}"));
    }
    let descriptions =
        ["".into(), format!("a{}", " ".repeat(200)).repeat(500), "🦀".repeat(20_000)];
    for description in descriptions {
        let pack = repo.text(&["handoff", "--new", &format!("Fix round_cents\n{description}")]);
        assert!((25_000..=29_000).contains(&pack.len()), "{}", pack.len());
        assert!(pack.contains("## Source"));
    }
    assert!(repo.text(&["handoff", "T-1", "--max-tokens", "20000"]).len() > 30_000);
}
