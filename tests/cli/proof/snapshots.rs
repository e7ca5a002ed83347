//! The whole output of `finish` and `resume`.

use insta::assert_snapshot;
use regex::Regex;

use crate::support::Repo;

/// A runner that writes TAP. Each line of the cases is a bill, a head count and a share.
const RUNNER: &str = r#". ./split.sh
echo 'TAP version 13'
failed=0
while read -r bill heads share; do
  [ "$(share_of "$bill" "$heads")" = "$share" ] || { printf 'not '; failed=1; }
  echo "ok 1 - $bill among $heads"
done < tests/cases.txt
exit $failed
"#;
const ROUNDING_UP: &str = "share_of() { echo $(( ($1 + $2 - 1) / $2 )); }\n";

fn begun(cases: &str) -> Repo {
    let repo = Repo::empty();
    repo.write("split.sh", "share_of() { echo $(( $1 / $2 )); }\n");
    repo.write("tests/run.sh", RUNNER);
    repo.write("tests/cases.txt", cases);
    repo.set_check("sh tests/run.sh");
    repo.commit("Split a bill");
    repo.json(&["start", "Round each share up"]);
    repo
}

fn shown(repo: &Repo, arguments: &[&str]) -> String {
    let seconds = Regex::new(r"\d+\.\d s +").unwrap();
    seconds.replace_all(&repo.transcript(arguments), "0.0 s  ").into_owned() + "\n"
}

#[test]
fn from_a_failing_test_to_landed_work() {
    let repo = begun("900 3 300\n");
    repo.write("tests/cases.txt", "900 3 300\n1000 3 334\n");
    let mut text = shown(&repo, &["finish", "T-1", "--dry-run"]);
    text += &shown(&repo, &["finish", "T-1"]);
    text += &shown(&repo, &["resume"]);
    repo.write("split.sh", ROUNDING_UP);
    text += &shown(&repo, &["finish", "T-1"]);
    text += &shown(&repo, &["resume"]);
    repo.commit("Round up");
    repo.write("tip.sh", "tip=10\n");
    text += &shown(&repo, &["resume"]);
    text += &shown(&repo, &["finish", "--landed"]);
    assert_snapshot!(text);
}

#[test]
fn closing_beside_an_old_failure() {
    let repo = begun("900 3 300\n5 5 2\n");
    repo.write("split.sh", ROUNDING_UP);
    let mut text = shown(&repo, &["finish", "T-1"]);
    repo.write("split.sh", "share_of() { echo 0; }\n");
    text += &shown(&repo, &["resume"]);
    text += &shown(&repo, &["finish", "T-1"]);
    text += &shown(&repo, &["resume"]);
    assert_snapshot!(text);
}
