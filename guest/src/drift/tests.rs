use super::*;

fn file(size_bytes: u64, digit: &str) -> Option<Observed> {
    Some(Observed { size_bytes, sha256: Some(digit.repeat(64)) })
}

/// One copied member of five bytes, all sound, after `spoil`.
fn judge(spoil: impl FnOnce(&mut Manifest, &mut ObservedMember)) -> Assessment {
    let recorded = Member {
        path: "out.txt".into(),
        path_scope: Some(PathScope::InProject),
        size_bytes: 5,
        sha256: "a".repeat(64),
        storage_mode: Some(StorageMode::Copied),
        stored_path: Some("01-out.txt".into()),
        sensitive_pattern: None,
    };
    let mut member = ObservedMember { recorded, source: file(5, "a"), copy: file(5, "a") };
    let mut manifest = Manifest {
        sha256: "recorded".into(),
        contract_version: Some(MANIFEST_CONTRACT.into()),
        evidence_id: Some("E-0001".into()),
        evidence_type: Some("adhoc_artifact".into()),
        members: vec![],
        sensitive_count: Some(0),
    };
    spoil(&mut manifest, &mut member);
    manifest.members.push(Some(member));
    assess(&evidence(Artifact::Manifest(manifest)))
}

fn evidence(artifact: Artifact) -> Evidence {
    Evidence {
        id: "E-0001".into(),
        evidence_type: "adhoc_artifact".into(),
        path: "manifest.json".into(),
        has_manifest: true,
        recorded_sha256: Some("recorded".into()),
        artifact,
    }
}

fn codes(assessment: &Assessment) -> Vec<Code> {
    assessment.findings.iter().map(|finding| finding.code).collect()
}

#[test]
fn untouched_evidence_is_ok() {
    assert_eq!(
        judge(|_, _| ()),
        Assessment { health: Health::Ok, intact: true, findings: vec![], uncopied: None }
    );
}

#[test]
fn a_drifted_source_warns_and_leaves_the_evidence_intact() {
    let unhashed = Some(Observed { size_bytes: 6, sha256: None });
    for (source, detail) in [
        (None, DriftDetail::Missing),
        (unhashed, DriftDetail::SizeMismatch),
        (file(5, "b"), DriftDetail::HashMismatch),
    ] {
        let found = judge(|_, member| member.source = source);
        assert_eq!(codes(&found), [Code::SourceDrifted]);
        assert_eq!(found.findings[0].detail, Some(detail));
        assert_eq!((found.health, found.intact), (Health::Warning, true));
    }
}

#[test]
fn a_broken_copy_is_reported_apart_from_its_source() {
    let both = judge(|_, member| (member.copy, member.source) = (file(5, "b"), file(5, "c")));
    assert_eq!(codes(&both), [Code::CopyHashMismatch, Code::SourceDrifted]);
    assert_eq!((both.health, both.intact), (Health::Warning, false));
    assert_eq!(codes(&judge(|_, member| member.copy = None)), [Code::CopyMissing]);
}

#[test]
fn a_reference_is_held_against_its_source() {
    for (source, code) in [(None, Code::MemberMissing), (file(9, "b"), Code::MemberHashMismatch)] {
        let found = judge(|_, member| {
            (member.recorded.storage_mode, member.recorded.stored_path) = (None, None);
            member.source = source;
        });
        assert_eq!(codes(&found), [code]);
        assert_eq!((found.intact, found.uncopied), (false, Some(true)));
    }
}

#[test]
fn a_manifest_that_disagrees_with_its_row_is_an_error() {
    type Spoil = fn(&mut Manifest, &mut ObservedMember);
    let cases: [(Spoil, Code); 8] = [
        (|it, _| it.sha256 = "edited".into(), Code::ManifestHashMismatch),
        (|it, _| it.contract_version = None, Code::ContractVersionUnsupported),
        (|it, _| it.evidence_id = Some("E-0002".into()), Code::EvidenceIdMismatch),
        (|it, _| it.evidence_type = Some("adhoc_bundle".into()), Code::EvidenceTypeMismatch),
        (|it, _| it.members.push(None), Code::MemberEntryInvalid),
        (|_, it| it.recorded.sha256 = "short".into(), Code::MemberEntryInvalid),
        (|_, it| it.recorded.stored_path = None, Code::MemberEntryInvalid),
        (|it, _| it.sensitive_count = Some(1), Code::SensitivePathWarningCountInvalid),
    ];
    for (spoil, code) in cases {
        let found = judge(spoil);
        assert_eq!((codes(&found), found.health, found.intact), (vec![code], Health::Error, false));
    }
}

#[test]
fn other_evidence_needs_only_its_file_and_any_recorded_digest() {
    let plain = |artifact, recorded: Option<&str>| {
        let recorded_sha256 = recorded.map(String::from);
        codes(&assess(&Evidence { has_manifest: false, recorded_sha256, ..evidence(artifact) }))
    };
    assert_eq!(plain(Artifact::NotLocal, None), []);
    assert_eq!(plain(Artifact::NotFile, None), []);
    assert_eq!(plain(Artifact::File(Some("a".into())), Some("a")), []);
    assert_eq!(plain(Artifact::File(Some("b".into())), Some("a")), [Code::ArtifactHashMismatch]);
    assert_eq!(plain(Artifact::Missing, None), [Code::ArtifactMissing]);
}
