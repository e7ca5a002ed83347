use super::*;
use crate::Component;
use crate::comparison::no_differences;
use crate::wit::comparison::{Differences, TestCounts, TestReport, TestResult, TestStatus};
use crate::wit::drift::{Assessment, Finding, FindingCode, Health};
use crate::wit::proof::{
    CheckOrigin, CheckRun, Claim, Concern, ConcernCode as Code, DisturbedFile, EarlierProof,
    FileVersion, TracedFile,
};

fn passing_check() -> CheckRun {
    CheckRun {
        name: "test".into(),
        exit_code: Some(0),
        timed_out: false,
        origin: None,
        report: None,
        differences: None,
        has_later_steps: None,
        expects_report: None,
    }
}

/// One passing check and nothing else, after `alter`.
fn judge(alter: impl FnOnce(&mut VerdictRequest)) -> Verdict {
    let mut request = VerdictRequest {
        unaccepted_checks: None,
        checks: vec![passing_check()],
        disturbed: vec![],
        evidence: vec![],
        open_decisions: vec![],
        unmet_dependencies: vec![],
        findings: None,
        runner_options: None,
        lost_checks: None,
        chosen_base: None,
        has_no_base: None,
        renews: None,
    };
    alter(&mut request);
    Component::judge(request)
}

fn file(path: &str, tracked: bool, existed: bool) -> DisturbedFile {
    DisturbedFile { path: path.into(), tracked, existed, restored: None, habitual: None }
}

fn evidence(code: FindingCode, intact: bool) -> Assessment {
    let (path, message) = Default::default();
    let finding = Finding { code, severity: Health::Warning, path, detail: None, message };
    Assessment { health: Health::Warning, intact, findings: vec![finding], uncopied: None }
}

/// Gives the check a report of these tests, and returns how they differ from the base's.
fn ran(request: &mut VerdictRequest, passed: u32, failed: u32) -> &mut Differences {
    let test = |status| TestResult { suite: String::new(), name: "a".into(), status };
    let mut tests = vec![test(TestStatus::Failed); failed as usize];
    tests.extend(vec![test(TestStatus::Passed); passed as usize]);
    let counts = TestCounts { passed, failed, skipped: 0 };
    let check = &mut request.checks[0];
    check.report = Some(TestReport { tests, counts, stopped_early: false });
    check.differences.insert(no_differences())
}

fn options(variable: &str, value: &str) -> Option<Vec<(String, String)>> {
    Some(vec![(variable.into(), value.into())])
}

fn codes(concerns: &[Concern]) -> Vec<Code> {
    concerns.iter().map(|concern| concern.code).collect()
}

type Alter = fn(&mut VerdictRequest);

#[test]
fn each_obstacle_keeps_the_task_open() {
    let cases: &[(Alter, Code)] = &[
        (|it| it.checks.clear(), Code::NoChecks),
        (|it| it.checks[0].exit_code = Some(2), Code::CheckFailed),
        (|it| it.checks[0].exit_code = None, Code::CheckFailed),
        (|it| it.checks[0].timed_out = true, Code::CheckTimedOut),
        (|it| ran(it, 1, 1).doubt = None, Code::CheckFailed),
        (|it| ran(it, 1, 1).newly_failing.push("a".into()), Code::CheckFailed),
        (|it| ran(it, 1, 2).already_failing.push("a".into()), Code::CheckFailed),
        (|it| ran(it, 0, 0).gone.push("a".into()), Code::Finding),
        (|it| it.disturbed.push(file("a", true, true)), Code::TrackedFilesChanged),
        (|it| it.disturbed.push(file("a", true, false)), Code::TrackedFilesChanged),
        (|it| it.disturbed.push(file("a", false, true)), Code::UntrackedFilesChanged),
        (|it| it.disturbed.push(file("report.py", false, false)), Code::UntrackedFilesChanged),
        (|it| it.evidence.push(evidence(FindingCode::CopyMissing, false)), Code::EvidenceDamaged),
        (|it| it.open_decisions.push("DEC-0001".into()), Code::DecisionOpen),
    ];
    for (alter, code) in cases {
        let verdict = judge(alter);
        assert_eq!(verdict.outcome, Outcome::IncompleteValidation);
        assert_eq!(codes(&verdict.obstacles), [*code]);
    }
}

#[test]
fn a_risk_is_named_and_lets_the_task_close() {
    let cases: &[(Alter, Code)] = &[
        (|it| ran(it, 1, 1).already_failing.push("a".into()), Code::TestsAlreadyFailing),
        (|it| ran(it, 0, 0).doubt = None, Code::Finding),
        (|it| it.checks[0].expects_report = Some(true), Code::Finding),
        (|it| it.runner_options = options("PYTEST_PLUGINS", "lenient"), Code::TestsFiltered),
        (|it| ran(it, 1, 0).gone.push("a".into()), Code::Finding),
        (|it| ran(it, 1, 0).skipped.push("a".into()), Code::Finding),
        (|it| ran(it, 1, 0).edited.push("a".into()), Code::Finding),
        (|it| it.checks[0].origin = Some(CheckOrigin::Late), Code::ChecksChosenLate),
        (|it| it.lost_checks = Some(vec!["lint".into()]), Code::CheckReplaced),
        (|it| it.chosen_base = Some("main".into()), Code::BaseChosen),
        (|it| it.has_no_base = Some(true), Code::ChangeNotJudged),
        (|it| it.runner_options = options("PYTEST_ADDOPTS", "-q -k 'not a'"), Code::TestsFiltered),
        (|it| it.runner_options = options("GOFLAGS", "-skip=TestA"), Code::TestsFiltered),
        (|it| it.evidence.push(evidence(FindingCode::SourceDrifted, true)), Code::EvidenceDrifted),
        (|it| it.unmet_dependencies.push("T-0002".into()), Code::DependencyUnmet),
    ];
    for (alter, code) in cases {
        let verdict = judge(alter);
        assert_eq!(verdict.outcome, Outcome::CompletedWithRisk);
        assert_eq!(codes(&verdict.risks), [*code]);
    }
}

#[test]
fn a_doubt_a_report_file_and_a_harmless_option_are_no_risk() {
    let verdict = judge(|it| {
        ran(it, 1, 0).doubt = Some("unknown".into());
        it.disturbed.push(file("junit.xml", false, false));
        it.runner_options = options("PYTEST_ADDOPTS", "-n 4 --color=yes");
    });
    assert_eq!(verdict.outcome, Outcome::CompletedVerified);
    assert_eq!(verdict.byproducts, ["junit.xml"]);
}

#[test]
fn an_option_that_leaves_tests_out_is_a_risk_however_it_is_spelt() {
    let risks = |variable, value| judge(|it| it.runner_options = options(variable, value)).risks;
    for (variable, value, option) in [
        ("PYTEST_ADDOPTS", "-qk 'not slow'", "`-k`"),
        ("PYTEST_ADDOPTS", "-svmfast", "`-m`"),
        ("GOFLAGS", "--run=TestA", "`--run`"),
        ("GOFLAGS", "-test.skip=TestA", "`-test.skip`"),
        ("MAVEN_ARGS", "-D test=CartTest", "`-Dtest`"),
    ] {
        let risks = risks(variable, value);
        assert!(risks.len() == 1 && risks[0].message.contains(option), "{value}: {risks:?}");
    }
    assert_eq!(risks("PYTEST_ADDOPTS", "-svv -qrfE -n4 -Werror"), []);
    assert_eq!(risks("GOFLAGS", "-mod=mod -count=1"), []);
}

#[test]
fn a_replaced_check_blocks_only_on_a_test_that_it_newly_fails() {
    let replace = |it: &mut VerdictRequest| {
        it.checks[0].origin = Some(CheckOrigin::Replaced);
        it.checks[0].exit_code = Some(1);
    };
    assert_eq!(codes(&judge(replace).risks), [Code::CheckReplaced]);
    let verdict = judge(|it| {
        replace(it);
        ran(it, 0, 1).newly_failing.push("a".into());
    });
    assert_eq!(codes(&verdict.obstacles), [Code::CheckFailed]);
}

#[test]
fn renewing_proof_keeps_the_risks_of_the_change_and_drops_the_passing_ones() {
    let risk = |code| Concern { code, message: String::new() };
    let risks = vec![risk(Code::TestsAlreadyFailing), risk(Code::CheckReplaced)];
    let earlier = EarlierProof { risks, already_failing: vec![], turned_green: vec![] };
    assert_eq!(codes(&judge(|it| it.renews = Some(earlier)).risks), [Code::CheckReplaced]);
}

#[test]
fn renewal_excuses_only_the_old_failures_and_wants_the_tests_that_turned_green() {
    let renew = |already_failing: &str, turned_green: &str| {
        let verdict = judge(|it| {
            ran(it, 0, 1);
            let [already_failing, turned_green] =
                [already_failing, turned_green].map(|it| vec![it.into()]);
            it.renews = Some(EarlierProof { risks: vec![], already_failing, turned_green });
        });
        (codes(&verdict.obstacles), codes(&verdict.risks))
    };
    assert_eq!(renew("a", "a"), (vec![], vec![Code::TestsAlreadyFailing]));
    assert_eq!(renew("b", "b"), (vec![Code::CheckFailed], vec![Code::Finding]));
}

#[test]
fn a_long_list_of_paths_is_counted() {
    let verdict = judge(|it| it.disturbed = vec![file("a", true, true); 8]);
    assert!(verdict.obstacles[0].message.ends_with("a, a, a, a, a and 3 more"));
}

#[test]
fn a_second_run_tells_the_output_of_a_check_from_an_edit() {
    let settle = |file| {
        let request = SettleRequest { checks: vec![passing_check()], disturbed: vec![file] };
        let Settlement { run_again, byproducts } = Component::settle(request);
        (run_again, byproducts.len())
    };
    let again = |file| DisturbedFile { habitual: Some(true), ..file };
    let restored = DisturbedFile { restored: Some(true), ..file("a.py", true, true) };
    assert_eq!(settle(file("out.txt", false, false)), (true, 0));
    assert_eq!(settle(again(file("out.txt", false, true))), (false, 1));
    assert_eq!(settle(again(file("test_b.sh", false, true))), (true, 0));
    assert_eq!(settle(restored.clone()), (true, 0));
    assert_eq!(settle(again(restored)), (false, 0));
    assert_eq!(settle(file("a.py", true, true)), (false, 0));
}

#[test]
fn a_build_folder_is_litter_only_beside_its_manifest() {
    let paths =
        "Cargo.toml\0a/__pycache__/x.pyc\0dist/a.js\0src/target/mod.rs\0target/x\0target/\0";
    assert_eq!(Component::find_litter(LitterRequest { paths: paths.into() }), [1, 4, 5]);
}

#[test]
fn each_state_of_proof_has_its_own_facts() {
    let state = |alter: fn(&mut Claim), intact| {
        let mut claim = Claim {
            outcome: Outcome::CompletedWithRisk,
            checked_tree: "a".into(),
            current_tree: "b".into(),
            has_landed: None,
            is_being_edited: None,
            is_kept: None,
        };
        alter(&mut claim);
        state(&RecordedProof { claim: Some(claim), intact: vec![true, intact] })
    };
    assert_eq!(state(|it| it.current_tree = "a".into(), true), ProofState::Current);
    assert_eq!(state(|it| it.current_tree = "a".into(), false), ProofState::Damaged);
    assert_eq!(state(|it| it.outcome = Outcome::IncompleteValidation, true), ProofState::Failed);
    assert_eq!(state(|_| {}, true), ProofState::Stale);
    assert_eq!(state(|it| it.has_landed = Some(true), true), ProofState::Landed);
    assert_eq!(state(|it| it.is_kept = Some(false), true), ProofState::Discarded);
    let edited = |it: &mut Claim| (it.has_landed, it.is_being_edited) = (Some(true), Some(true));
    assert_eq!(state(edited, true), ProofState::Stale);

    let proofs = vec![Some(RecordedProof { claim: None, intact: vec![true] }), None];
    let expected = [ProofState::Damaged, ProofState::None];
    assert_eq!(Component::standing(StandingRequest { proofs }), expected);
}

/// A file whose line sum went from 100 to 107 in the task, and through `sums` on the branch.
fn traced(path: &str, sums: &[u64]) -> TracedFile {
    let version = |sum: &u64| FileVersion { line_sum: *sum, is_as_checked: *sum == 107 };
    TracedFile {
        path: path.into(),
        was_untracked: true,
        line_sums: Some((100, 107)),
        versions: sums.iter().map(version).collect(),
    }
}

#[test]
fn an_edit_lands_whole_or_in_parts_and_beside_other_edits() {
    for sums in [&[100, 107][..], &[100, 150, 157, 190], &[100, 150, 153, 157]] {
        assert!(landing::has_landed(&[traced("a.py", sums)]), "{sums:?}");
    }
    for sums in [&[100][..], &[100, 150], &[107, 100], &[100, 150, 157, 150]] {
        assert!(!landing::has_landed(&[traced("a.py", sums)]), "{sums:?}");
    }
}

#[test]
fn every_file_of_the_work_must_land_but_stray_notes_need_not() {
    let landed = traced("a.py", &[100, 107]);
    assert!(!landing::has_landed(&[landed.clone(), traced("b.py", &[100])]));
    assert!(landing::has_landed(&[landed, traced("notes.txt", &[100])]));
    assert!(!landing::has_landed(&[]));
}

fn clean(head: &str, dropped_bytes: u64, tail: &str) -> String {
    let environment =
        [("DB_PASSWORD", "correct horse"), ("PWD", "/tmp/a1b2c3d4e5f6g7h8"), ("USER", "somebody")];
    let environment = environment.map(|(name, value)| (name.into(), value.into())).into();
    log::clean(&LogRequest {
        head: head.into(),
        dropped_bytes,
        tail: tail.into(),
        environment,
        command: None,
    })
}

#[test]
fn the_value_of_a_secret_variable_is_masked_wherever_it_is_printed() {
    let cleaned = clean("somebody in /tmp/a1b2c3d4e5f6g7h8 sent correct horse\n", 0, "");
    assert_eq!(cleaned, "somebody in /tmp/a1b2c3d4e5f6g7h8 sent [REDACTED_SECRET]\n");
}

#[test]
fn a_cut_leaves_no_part_of_a_secret() {
    assert_eq!(clean("one\ncorrect ho", 5, "rse\ntwo\n"), "one\n[19 bytes left out]\ntwo\n");
    let cleaned = clean("one\n", 5, "AAAA\nMIIEvQIBADANBgkq\n-----END PRIVATE KEY-----\ntwo\n");
    assert!(!cleaned.contains("MIIE") && cleaned.ends_with("two\n"), "{cleaned}");
}
