//! Bug reports as people write them, and asking for more context.

use super::*;
use crate::support::markdown;

/// A shop whose cart calls the tax module, among functions that have nothing to do with either.
fn shop() -> Repo {
    let repo = Repo::calc();
    let filler = |prefix: &str| -> String {
        let function = |n| {
            format!("def {prefix}_{n}(items):\n    kept = list(items)\n    return kept[{n}:]\n\n\n")
        };
        (0..40).map(function).collect()
    };
    let docs = "    Some words that say little.\n".repeat(12);
    let lookup = format!(
        "def rate_for(region):\n    \"\"\"\n{docs}    \"\"\"\n    if region not in RATES:\n        \
         raise LookupError(\"cannot price goods for that destination\")\n    return RATES[region]\n"
    );
    repo.write("shop/tax.py", format!("RATES = {{}}\n\n\n{}{lookup}", filler("slice")));
    let total = "def grand_total(self):\n    return self.net * rate_for(self.region)\n";
    repo.write(
        "shop/cart.py",
        format!("from shop.tax import rate_for\n\n\n{}{total}", filler("drop")),
    );
    for app in ["accounts", "blog", "shop", "stock"] {
        repo.write(format!("{app}/models.py"), format!("class {app}_row:\n    fields = []\n"));
    }
    repo.write("tests/test_tax.py", "def test_rate_for():\n    assert rate_for('fr') == 1.2\n");
    repo.commit("Shop");
    repo
}

fn pack(repo: &Repo, arguments: &[&str]) -> Value {
    repo.json(&[&["handoff"], arguments].concat())["context_pack"].take()
}

fn first_listed(pack: &Value) -> (&str, &str) {
    let first = &pack["code_context"]["included_candidate_context_top"][0];
    (first["path"].as_str().unwrap(), first["reason"].as_str().unwrap())
}

#[test]
fn the_deepest_frame_in_the_project_is_quoted_though_its_line_has_moved() {
    let report = "Checkout crashes for some of our customers\nIt began last week, after we moved the \
        site to another host, and we cannot tell what those customers have in common. This is our log:\n\
        Traceback (most recent call last):\n  File \"/home/me/site/models.py\", line 4, in pay\n\
        \x20 File \"/env/site-packages/shop/cart.py\", line 190, in grand_total\n\
        \x20 File \"/env/site-packages/shop/tax.py\", line 180, in rate_for\n\
        \x20 File \"/usr/lib/python3/collections.py\", line 9, in get\nKeyError: 'xk'";
    let pack = pack(&shop(), &["--new", report]);
    assert_eq!(
        first_listed(&pack),
        ("shop/tax.py", "`rate_for`, line 204, is in the stack trace; named in the task")
    );
    let text = markdown(&pack);
    assert!(
        text.contains("204\tdef rate_for(region): … doc\n219\t    if region not in RATES:"),
        "{text}"
    );
    assert!(text.contains("def grand_total") && text.contains("def test_rate_for"), "{text}");
    assert!(
        !text.contains("say little") && !text.contains("None.") && !text.contains("task_created")
    );
}

#[test]
fn a_quoted_message_and_a_link_each_find_their_function() {
    let repo = shop();
    let quoted =
        pack(&repo, &["--new", "Customers get \"cannot price goods for that destination\""]);
    assert_eq!(
        first_listed(&quoted),
        ("shop/tax.py", "`rate_for`, line 220, has text that the task quotes")
    );
    let link = "Off by one\nhttps://example.com/o/r/blob/main/shop/cart.py#L40-L41";
    let linked = pack(&repo, &["--new", link, "--max-tokens", "700"]);
    assert!(markdown(&linked).contains("39\tdef drop_7(items):"), "{}", markdown(&linked));
}

#[test]
fn more_repeats_nothing_and_a_pin_is_quoted_whole() {
    let repo = shop();
    let first = pack(&repo, &["--new", "rate_for fails\nFor unknown regions.", "--max-tokens=700"]);
    assert!(markdown(&first).contains("return RATES[region]"));
    let more = pack(&repo, &["T-1", "--more", "--pin", "cart.py"]);
    assert_eq!(first_listed(&more).0, "shop/cart.py");
    let text = markdown(&more);
    assert!(text.contains("def drop_39") && text.contains("def drop_3("), "{text}");
    assert!(
        !text.contains("return RATES[region]") && !text.contains("For unknown regions"),
        "{text}"
    );
    assert!(!markdown(&pack(&repo, &["T-1", "--more", "--pin", "cart.py"])).contains("kept[39:]"));
}

#[test]
fn a_pin_that_is_no_readable_file_is_refused_and_nothing_is_written() {
    let repo = shop();
    repo.write(".env", "A=1\n");
    repo.git(&["add", "--force", ".env"]);
    for (pin, code) in [
        ("nowhere.py", "path_not_indexed"),
        ("models.py", "path_ambiguous"),
        (".env", "path_not_readable"),
    ] {
        repo.error(&["handoff", "--new", "Fix it", "--pin", pin], 2, code);
    }
    assert_eq!(repo.count("tasks"), 0);
}

#[test]
fn a_file_of_cases_is_scored_and_a_missing_commit_is_a_named_miss() {
    let repo = shop();
    let case = |id, commit| {
        let gold = serde_json::json!({"shop/tax.py": [[219, 220]], "tests/test_tax.py": [[2, 2]]});
        serde_json::json!({"id": id, "base_commit": commit, "text": "rate_for fails", "gold": gold})
    };
    let lines = format!("{}\r\n\r\n{}\r\n", case("found", "HEAD"), case("lost", "1f2e3d"));
    repo.write("../cases.jsonl", crate::support::utf16(&lines));
    let eval = repo.json(&["eval", "reports", "../cases.jsonl"])["eval"].take();
    assert_eq!(
        (eval["pcl"]["at_1"].as_f64(), eval["failed"][0]["id"].as_str()),
        (Some(0.5), Some("lost"))
    );
    assert_eq!(eval["packs"][1]["edits_quoted"], 0.5);
    assert!(!repo.path(".project-loop").exists());

    repo.json(&["eval", "reports", "../cases.jsonl", "--features", "../features.jsonl"]);
    let row = repo.read_json("../features.jsonl");
    let file = row["suspects"][0]["file"].to_string();
    assert_eq!(row["edits"], serde_json::json!({file: [[219, 220]]}));
    repo.write("../cases.jsonl", "{\"id\": 1}\n");
    repo.error(&["eval", "reports", "../cases.jsonl"], 2, "invalid_input");
}
