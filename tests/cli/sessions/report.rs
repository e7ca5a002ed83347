use serde_json::json;

use super::transcripts::*;
use crate::support::Repo;

fn busy() -> Repo {
    let repo = Repo::folder();
    let repair = Script::new(&repo, "a")
        .ask("Round half up")
        .run("pytest", true)
        .edit()
        .run("pytest", false);
    let denial = "Permission to use Bash has been denied.";
    let unchecked =
        repair.answer("m1", 1500).ask("Rename it").edit().tool("Bash", json!({}), true, denial);
    unchecked.answer("m2", 20).ask("Thanks").save_claude(&repo);
    let codex = Script::new(&repo, "b").at("2026-07-02T09:00:00Z").rollout(json!({})).turn("Why?");
    codex.tokens([900, 600, 40], [900, 600, 40]).done().save_codex(&repo);
    repo
}

/// They differ with the key.
fn without_fingerprints(text: &str) -> String {
    regex::Regex::new("[0-9a-f]{16}").unwrap().replace_all(text, "<-fingerprint-->").into()
}

#[test]
fn the_page_says_how_changes_ended_and_what_to_change() {
    insta::assert_snapshot!(without_fingerprints(&busy().transcript(&["sessions", "bundle"])), @"
    $ pcl sessions bundle
    2 sessions, 4 Episodes: 2 changed code, 1 ended with a passing check
    window   2026-06-06 to 2026-07-06, with claude-opus 4.1, gpt 5.4
    changes  1 passed (50%), 0 failing (0%), 0 unknown (0%), 1 no check (50%)
    work     14 s active, 5 tool calls, 2 checks
    tokens   320 input, 1,560 output, 1,000 cache read, 60 cache write

    1. 1 of 2 changes had no check after the last edit (50%): 5 s
       Cause: 1 never checked. Worst in <-fingerprint-->.
       End each task with `pcl finish`, which checks the final files.
    2. 1 of 5 tool calls met a rule's refusal (20%): 2 s
       Cause: a permission rule, a hook or the sandbox said no. Worst in <-fingerprint-->.
       Allow it in the permission rules, or say in AGENTS.md what to use instead.
    Open an Episode with `pcl sessions locate FINGERPRINT`. --details has the accounting.
    [exit status: 0]
    ");
}

#[test]
fn the_accounting_is_behind_a_flag() {
    let page = without_fingerprints(&busy().transcript(&["sessions", "bundle", "--details"]));
    insta::assert_snapshot!(page[page.find("Coverage").unwrap()..], @"
    Coverage
    window  2026-06-06T01:30:00Z to 2026-07-06T01:30:00Z
    tried   Claude Code, Codex, Qoder, OpenCode, Gemini CLI, Pi, Copilot CLI
    files   2 found, 2 read

    Work
    requests      4
    active time   14 s
    edits         2
    checks        1 passed, 1 failed, 0 with no result
    repair loops  1
    friction      1 denial

    Cause              Calls  Time
    refused by a rule  1      2 s

    Tool   Calls  Failed or denied  Time
    shell  3      2                 3 s
    edit   2      0                 2 s

    Tokens      Model            Input  Output  Cache read  Cache write
    2026-07-01  claude-opus 4.1  20     1,520   400         60
    2026-07-02  gpt 5.4          300    40      600         0
    total                        320    1,560   1,000       60

    Episode           Day         Kind               Asked  Edits  Checks passed  Time  Friction
    <-fingerprint-->  2026-07-01  validation repair  1      1      1 of 2         7 s
    <-fingerprint-->  2026-07-01  change gap         1      1      0 of 0         5 s   1 denial
    <-fingerprint-->  2026-07-02  activity only      1      0      0 of 0         2 s

    Admission
    Episodes       4 = 3 candidate + 0 no request + 0 self-analysis + 1 low signal
    candidates     3 = 3 distinct + 0 repeated
    distinct       3 = 3 shown + 0 over the limit
    lead Episodes  4 = 2 admitted + 2 zero signal

    Bound: every counter reconciles, and both lanes count the same Episodes.
    [exit status: 0]
    ");
}

#[test]
fn bindings_have_their_published_kinds_and_fields() {
    let bundle = bundle(&busy(), &[]);
    let bindings = [
        (
            &bundle["population"],
            "session-population-binding",
            "eligible omission policyFingerprint scopeFingerprint",
        ),
        (
            &bundle["lead"]["selection"],
            "session-selection-binding",
            "parentPopulationFingerprint projectionPolicyFingerprint selected strategy",
        ),
        (
            &bundle["facts"]["admission"],
            "session-admission-binding",
            "candidateBudget candidateEpisodes distinctRequests duplicateRequests emittedCandidates \
             lowSignal noRequest projectionPolicyFingerprint selfAnalysis taskEpisodes",
        ),
        (
            &bundle["lead"]["admission"],
            "lead-admission-binding",
            "admittedEpisodes projectedEpisodes projectionPolicyFingerprint retainedTaskEpisodes \
             zeroSignalDiscardedEpisodes",
        ),
    ];
    for (binding, kind, fields) in bindings {
        assert_has(binding, json!({"kind": kind, "schemaVersion": 1}));
        let names = binding.as_object().unwrap().keys().map(String::as_str);
        let own: Vec<_> = names.filter(|name| !["kind", "schemaVersion"].contains(name)).collect();
        assert_eq!(own.join(" "), fields);
    }
    assert_eq!(
        bundle["verdict"],
        json!({"status": "bound", "comparison": "comparable", "failures": []})
    );
}

#[test]
fn facts_is_the_first_lane_alone() {
    let repo = busy();
    let alone = repo.json(&["sessions", "facts"])["session_bundle"].take();
    assert_eq!(alone["facts"], bundle(&repo, &[])["facts"]);
    assert_has(&alone, json!({"lanes": "facts", "lead": null, "verdict": {"status": "bound"}}));
}

#[test]
fn findings_are_compared_with_the_window_before_which_changes_no_other_figure() {
    let repo = busy();
    let alone = bundle(&repo, &[]);
    Script::new(&repo, "old").at("2026-05-20T09:00:00Z").ask("Fix it").edit().save_claude(&repo);
    let text = repo.text(&["sessions", "bundle"]);
    assert!(text.contains("had no check after the last edit (50%, was 100%)"), "{text}");
    assert!(text.contains("before   1 change: 0% passed"), "{text}");
    assert_eq!(bundle(&repo, &[])["facts"], alone["facts"]);
}

#[test]
fn prose_and_a_declined_plan_give_no_finding() {
    let repo = Repo::folder();
    Script::new(&repo, "a")
        .ask("Fix the typo")
        .tool("ExitPlanMode", json!({}), true, "The user doesn't want to go ahead.")
        .tool("Edit", json!({"file_path": "README.md"}), false, "")
        .save_claude(&repo);
    let text = repo.text(&["sessions", "bundle"]);
    assert!(text.contains("0 changed code") && text.ends_with("Nothing stands out.\n"), "{text}");
}
