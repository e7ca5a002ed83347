//! Nothing is left out of a pack without a word, and nothing is in it that should not be.

use serde_json::json;

use super::{EDITED_CALC, edited, found, impact, paths};
use crate::support::{Repo, utf16};

fn handoff(repo: &Repo, task: &str) -> String {
    repo.text(&["handoff", "--new", task])
}

#[track_caller]
fn assert_has(pack: &str, expected: &str) {
    assert!(pack.contains(expected), "{expected} is not in {pack}");
}

fn too_large(code: &str) -> String {
    format!("{code}{}", "# padding\n".repeat(110_000))
}

fn notebook(last_line: &str, printed: &str) -> String {
    let picture = json!({"data": {"image/png": "QUJD".repeat(300_000)}});
    let cells = json!([
        {"cell_type": "markdown", "source": ["## Training\n", "Fits the model."]},
        {
            "cell_type": "code",
            "outputs": [picture, {"text": [printed]}],
            "source": ["def train_model(rows):\n", last_line],
        },
    ]);
    format!("{:#}\n", json!({"cells": cells, "nbformat": 4}))
}

#[test]
fn source_is_found_whatever_its_folder_is_called() {
    let files = [
        ("app/api/deps/auth.py", "get_current_user"),
        ("app/models/vendor/invoice.py", "total_invoice"),
        ("app/prob_dist/gamma.py", "sample_gamma"),
        ("build/release.py", "cut_release"),
        ("pkg/dist/comm.py", "all_reduce"),
        ("src/secrets/manager.py", "rotate_lease"),
    ];
    let repo = Repo::calc();
    for (path, name) in files {
        repo.write(path, format!("def {name}(x):\n    return x\n"));
    }
    for is_tracked in [false, true] {
        if is_tracked {
            repo.commit("More");
        }
        for (_, name) in files {
            let task = format!("{} is slow", name.replace('_', " "));
            assert_has(&handoff(&repo, &task), &format!("def {name}(x):"));
        }
    }
}

#[test]
fn vendored_and_built_code_is_listed_only_when_the_task_points_at_it() {
    let repo = Repo::calc();
    repo.write("package.json", "{}");
    repo.write("dist/index.js", "function round_cents(x) { return x }\n");
    repo.write("deps/money/LICENSE", "Free to use.\n");
    repo.write("deps/money/money.py", "def bankers_round(cents):\n    return cents\n");
    repo.commit("Vendor");
    let pack = handoff(&repo, "round_cents loses cents");
    assert!(!pack.contains("dist/") && !pack.contains("deps/"), "{pack}");
    assert_has(&handoff(&repo, "Rebuild dist/index.js"), "1\tfunction round_cents");
    assert_has(&handoff(&repo, "bankers_round is wrong"), "1\tdef bankers_round");
}

#[test]
fn a_named_file_that_cannot_be_read_is_listed_with_the_reason() {
    let repo = Repo::calc();
    repo.write(".gitignore", "local/\n");
    repo.write("pcl.yaml", "code_index:\n  exclude: [old/]\n");
    let files = [
        ("src/tables.py", too_large("hidden = 1\n"), "too large"),
        ("deploy/.env", "hidden=1\n".into(), "withheld (sensitive:.env)"),
        ("secrets/db.yaml", "hidden: 1\n".into(), "withheld (sensitive:secrets/)"),
        ("old/cart.py", "hidden = 1\n".into(), "excluded (code_index.exclude:old/)"),
        ("local/run.py", "hidden = 1\n".into(), "ignored by git"),
        ("logo.png", "\0hidden".into(), "binary"),
        ("torn.ipynb", "<<<<<<< hidden".into(), "not a valid notebook"),
    ];
    for (path, text, _) in &files {
        repo.write(path, text);
    }
    repo.commit("More");
    // More changed files than a pack lists.
    for number in 0..15 {
        repo.write(format!("src/new{number}.py"), "x = 1\n");
    }
    let pack = handoff(&repo, &format!("Mend {}", files.each_ref().map(|it| it.0).join(", ")));
    for (path, _, reason) in files {
        assert_has(&pack, &format!("`{path}`: named in the task; not read: {reason}"));
    }
    assert!(!pack.contains("hidden"), "{pack}");
}

#[test]
fn source_too_large_to_index_is_mentioned_even_when_nothing_names_it() {
    let repo = Repo::calc();
    repo.write("src/engine.py", too_large("def run_engine(): pass\n"));
    repo.commit("Engine");
    assert_has(&handoff(&repo, "run_engine hangs"), "source too large to index, src/engine.py");
}

#[test]
fn the_only_test_is_listed_and_suggested_when_it_cannot_be_read() {
    for (path, text, reason) in [
        ("tests/test_calc.py", too_large("import calc\n"), "too large"),
        ("tests/test_all.py", too_large("import calc\n"), "too large"),
        ("private/test_calc.py", "import calc\n".into(), "withheld"),
    ] {
        let repo = Repo::calc();
        repo.git(&["rm", "-q", "tests/test_calc.py"]);
        repo.write("pcl.yaml", "code_index:\n  sensitive_exclude: [private/]\n");
        repo.write(path, text);
        repo.commit("Tests");
        assert_has(&handoff(&repo, "round_cents is wrong"), &format!("not read: {reason}"));

        repo.write("src/calc.py", EDITED_CALC);
        let result = impact(&repo, &[]);
        assert_eq!(paths(&result["likely_impacted"]), [path]);
        assert_eq!(result["tests_status"], "found");
        assert_has(result["verification_suggestions"][0].as_str().unwrap(), path);
    }
}

#[test]
fn untracked_data_is_counted_and_neither_quoted_nor_in_the_way() {
    for (folder, extension, row) in [
        ("data", "csv", "Ann,ann@example.com,round_cents\n"),
        (".", "json", "{\"round_cents\": \"ann@example.com\"}\n"),
        ("out", "yaml", "round_cents: ann@example.com\n"),
        ("db", "sql", "INSERT INTO round_cents VALUES ('ann@example.com');\n"),
        ("env/lib/site-packages", "py", "round_cents = 'ann@example.com'\n"),
    ] {
        let repo = Repo::project();
        for number in 0..70 {
            repo.write(format!("{folder}/s{number}.{extension}"), row.repeat(30));
        }
        repo.write("src/tax.py", "def add_tax(net):\n    return net\n");
        let pack = handoff(&repo, "round_cents is wrong");
        for expected in ["def round_cents", "def add_tax", "Left out: untracked ", "(70 files)"] {
            assert_has(&pack, expected);
        }
        repo.json(&["impact", "--from-task", "T-0002"]);
        let from_task = repo.text(&["context", "pack", "--task", "T-0002", "--include-source"]);
        assert!(!(pack + &from_task).contains("example.com"), "{extension}");
    }
}

#[test]
fn new_settings_are_quoted_and_a_lone_export_is_only_named() {
    let repo = Repo::project();
    repo.write("deploy.yaml", "replicas: 3\n");
    repo.write("Dockerfile", "FROM scratch\n");
    repo.write("customers.json", "[\"ann@example.com\"]\n");
    for task in ["Round cents", "Import customers.json"] {
        let pack = handoff(&repo, task);
        for expected in ["replicas: 3", "FROM scratch", "untracked data, customers.json"] {
            assert_has(&pack, expected);
        }
        assert!(!pack.contains("example.com"), "{pack}");
    }
}

#[test]
fn a_large_change_does_not_push_out_the_code_that_the_task_is_about() {
    let repo = Repo::project();
    for number in 0..70 {
        repo.write(format!("api/m{number}.py"), "value = compute(1, 2, 3)\n".repeat(200));
    }
    let pack = handoff(&repo, "round_cents is wrong");
    assert_has(&pack, "- `src/calc.py`: defines `round_cents`");
    assert_has(&pack, "1\tdef round_cents");
    assert_has(&handoff(&repo, "Tidy api/m69.py"), "`api/m69.py`, changed at 1-200");
}

#[test]
fn a_notebook_is_read_by_its_cells() {
    let repo = Repo::calc();
    let saved = notebook("    return fit(\"rows\")", "printed_once\n");
    repo.write("model.ipynb", &saved);
    repo.commit("Model");
    let line = saved.lines().position(|line| line.contains("def train_model")).unwrap() + 1;
    let pack = handoff(&repo, "train_model is slow");
    assert_has(&pack, &format!("# %% cell 2\n{line}\tdef train_model(rows):\n"));
    assert_has(&pack, "    return fit(\"rows\")\n");
    assert!(!pack.contains("QUJD") && !pack.contains("printed_once"), "{pack}");
    assert_has(&repo.text(&["code", "search", "train_model"]), &format!("model.ipynb:{line}:"));
    assert!(found(&repo, "printed_once").is_empty());

    repo.write("model.ipynb", notebook("    return round_cents(rows)", "printed_again\n"));
    let pack = handoff(&repo, "Finish this");
    assert_has(&pack, &format!("`model.ipynb`, changed at {}\n", line + 1));
    assert_has(&pack, "`src/calc.py`: defines `round_cents`");
}

#[test]
fn text_that_is_not_utf8_is_quoted_with_a_note() {
    let repo = edited();
    repo.write("src/wide.py", utf16("def wide_fee():\n    return 'coût'\n"));
    let pack = handoff(&repo, "Fees");
    assert!(pack.contains("'coût'") && !pack.contains("UTF-8"), "{pack}");
    repo.write("src/fee.py", b"def delivery_fee():\n    return 'co\xfbt'\n");
    let pack = handoff(&repo, "Fees");
    assert_has(&pack, "`src/fee.py`, changed at 1-2\n\nNot UTF-8: ");
    assert_has(&pack, "return 'co\u{FFFD}t'");
}
