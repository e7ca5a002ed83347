//! `code search`.

use serde_json::json;

use super::found;
use crate::support::Repo;

#[test]
fn the_definition_comes_first_with_its_line() {
    let repo = Repo::calc();
    repo.write("app/a.py", "x = round_cents(1)\n".repeat(9));
    repo.write("README.md", "Call round_cents.\n");
    repo.write("src/calc.py", "# round_cents is exact\n\ndef round_cents(amount):\n    pass\n");
    assert_eq!(
        found(&repo, "round_cents"),
        ["src/calc.py", "app/a.py", "tests/test_calc.py", "README.md"]
    );
    let first = &repo.json(&["code", "search", "round_cents"])["search"]["results"][0];
    assert_eq!((&first["line"], &first["lines"]), (&json!(3), &json!([1, 3])));
    let text = repo.text(&["code", "search", "round_cents", "--limit", "1"]);
    assert!(text.starts_with("src/calc.py:3: def round_cents(amount):\n"), "{text}");
}

#[test]
fn every_term_must_occur_in_any_case_and_inside_any_name() {
    let repo = Repo::calc();
    repo.write("ja.md", "端数処理を直す ÉCOLE a->b\n");
    assert_eq!(found(&repo, "ND_CEN").len(), 2);
    assert_eq!(found(&repo, "round assert"), ["tests/test_calc.py"]);
    assert_eq!(found(&repo, "calc.round_cents("), ["tests/test_calc.py"]);
    for query in ["処理", "école", "a->b"] {
        assert_eq!(found(&repo, query), ["ja.md"]);
    }
    assert!(found(&repo, "round_cents.calc").is_empty());
}

#[test]
fn control_characters_in_a_match_are_shown_and_not_obeyed() {
    let repo = Repo::calc();
    repo.write("x.txt", "needle \x1b]0;title\x07\n");
    assert_eq!(repo.text(&["code", "search", "needle"]), "x.txt:1: needle \\u{1b}]0;title\\u{7}\n");
}

#[test]
fn a_blank_query_or_a_limit_below_one_is_refused() {
    let repo = Repo::calc();
    repo.error(&["code", "search", " "], 2, "invalid_input");
    repo.error(&["code", "search", "x", "--limit", "0"], 2, "invalid_input");
}

#[test]
fn a_secret_is_masked_although_its_name_or_armour_is_not_shown() {
    let repo = Repo::calc();
    let value = "q7Zr".repeat(30) + "needle" + &"q7Zr".repeat(30);
    repo.write("long.js", format!("const api_key = \"{value}\";\n"));
    let (edge, body) = ("PRIVATE KEY-----", "q7Zr".repeat(16));
    repo.write("notes.txt", format!("-----BEGIN {edge}\n{body}\nneedle{body}\n-----END {edge}\n"));
    let text = repo.text(&["code", "search", "needle"]);
    assert_eq!(text.matches("[REDACTED_SECRET]").count(), 2, "{text}");
    assert!(!text.contains("q7Zr"), "{text}");
}
