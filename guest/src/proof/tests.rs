use super::*;
use crate::Component;
use crate::wit::drift::{Assessment, Finding, Health};
use crate::wit::proof::Claim;

/// One passing check and nothing else, after `alter`.
fn judge(alter: impl FnOnce(&mut VerdictRequest)) -> Verdict {
    let mut request = VerdictRequest {
        checks: vec![CheckRun { name: "test".into(), exit_code: Some(0), timed_out: false }],
        disturbed: vec![],
        evidence: vec![],
        open_decisions: vec![],
        unmet_dependencies: vec![],
    };
    alter(&mut request);
    Component::judge(request)
}

fn file(tracked: bool, existed: bool) -> DisturbedFile {
    DisturbedFile { path: "a".into(), tracked, existed }
}

fn evidence(code: FindingCode, intact: bool) -> Assessment {
    let (path, message) = Default::default();
    let finding = Finding { code, severity: Health::Warning, path, detail: None, message };
    Assessment { health: Health::Warning, intact, findings: vec![finding] }
}

type Alter = fn(&mut VerdictRequest);

#[test]
fn each_obstacle_keeps_the_task_open() {
    let cases: [(Alter, Code); 8] = [
        (|it| it.checks.clear(), Code::NoChecks),
        (|it| it.checks[0].exit_code = Some(2), Code::CheckFailed),
        (|it| it.checks[0].exit_code = None, Code::CheckFailed),
        (|it| it.checks[0].timed_out = true, Code::CheckTimedOut),
        (|it| it.disturbed.push(file(true, true)), Code::TrackedFilesChanged),
        (|it| it.disturbed.push(file(true, false)), Code::TrackedFilesChanged),
        (|it| it.evidence.push(evidence(FindingCode::CopyMissing, false)), Code::EvidenceDamaged),
        (|it| it.open_decisions.push("DEC-0001".into()), Code::DecisionOpen),
    ];
    for (alter, code) in cases {
        let verdict = judge(alter);
        assert_eq!(verdict.outcome, Outcome::IncompleteValidation);
        assert_eq!(verdict.obstacles.iter().map(|it| it.code).collect::<Vec<_>>(), [code]);
    }
}

#[test]
fn a_risk_is_named_and_lets_the_task_close() {
    let cases: [(Alter, Code); 3] = [
        (|it| it.disturbed.push(file(false, true)), Code::UntrackedFilesChanged),
        (|it| it.evidence.push(evidence(FindingCode::SourceDrifted, true)), Code::EvidenceDrifted),
        (|it| it.unmet_dependencies.push("T-0002".into()), Code::DependencyUnmet),
    ];
    for (alter, code) in cases {
        let verdict = judge(alter);
        assert_eq!((verdict.outcome, verdict.risks[0].code), (Outcome::CompletedWithRisk, code));
    }
}

#[test]
fn a_new_untracked_file_is_only_a_byproduct() {
    let verdict = judge(|it| it.disturbed.push(file(false, false)));
    assert_eq!(
        (verdict.outcome, verdict.byproducts),
        (Outcome::CompletedVerified, vec!["a".into()])
    );
}

#[test]
fn a_long_list_of_paths_is_counted() {
    let verdict = judge(|it| it.disturbed = vec![file(true, true); 8]);
    assert!(verdict.obstacles[0].message.ends_with("a, a, a, a, a and 3 more"));
}

#[test]
fn proof_is_current_only_if_intact_passing_and_of_this_tree() {
    let proof = |outcome, current_tree: &str, intact| {
        let claim = Claim { outcome, checked_tree: "a".into(), current_tree: current_tree.into() };
        Some(RecordedProof { claim: Some(claim), intact: vec![true, intact] })
    };
    let proofs = vec![
        proof(Outcome::CompletedWithRisk, "a", true),
        proof(Outcome::CompletedVerified, "b", true),
        proof(Outcome::IncompleteValidation, "a", true),
        proof(Outcome::CompletedVerified, "a", false),
        Some(RecordedProof { claim: None, intact: vec![true] }),
        None,
    ];
    use ProofState::{Current, Damaged, Failed, Stale};
    let expected = [Current, Stale, Failed, Damaged, Damaged, ProofState::None];
    assert_eq!(Component::standing(StandingRequest { proofs }), expected);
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
