//! `eval history`.

use crate::support::Repo;

/// Each commit changes one module and its test; the last pair has never changed together before.
fn with_history() -> Repo {
    let repo = Repo::empty();
    let write = |name: &str, value: u32| {
        repo.write(format!("src/{name}.py"), format!("def {name}_total():\n    return {value}\n"));
        repo.write(format!("tests/test_{name}.py"), format!("assert {name}_total() == {value}\n"));
    };
    for name in ["cart", "stock"] {
        write(name, 0);
    }
    repo.commit("Start");
    for (value, name) in (1..).zip(["cart", "cart", "cart", "stock"]) {
        write(name, value);
        repo.commit(&format!("Correct the {name} total"));
    }
    repo
}

#[test]
fn no_case_sees_its_own_commit_or_a_later_one() {
    let eval = with_history().json(&["eval", "history"])["eval"].take();
    assert_eq!((&eval["case_count"], &eval["pcl"]["recall_at_5"]), (&4.into(), &1.0.into()));
    // The first change to each pair has no earlier co-change to go on.
    assert_eq!(eval["baseline"]["recall_at_10"], 0.5);
}

#[test]
fn the_work_tree_and_state_are_left_alone() {
    let repo = with_history();
    repo.write("src/cart.py", "unsaved work\n");
    let eval = repo.json(&["eval", "history", "--from-task", "--cases", "2"])["eval"].take();
    assert_eq!(
        (&eval["baseline_name"], &eval["pcl"]["recall_at_10"]),
        (&"bm25".into(), &1.0.into())
    );
    assert_eq!(
        repo.git(&["status", "--short", "--branch", "--ignored"]),
        "## main\n M src/cart.py\n"
    );
}

#[test]
fn a_repository_without_cases_says_so() {
    Repo::calc().error(&["eval", "history"], 2, "invalid_input");
    Repo::empty().error(&["eval", "history"], 2, "invalid_input");
}
