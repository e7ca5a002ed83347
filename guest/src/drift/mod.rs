//! Classifies how evidence differs from its record. A broken copy and a source that has moved on
//! are kept apart: only the first means that proof was lost.

use crate::wit::drift::{
    Artifact, AssessRequest, Assessment, DriftDetail, Evidence, Finding, FindingCode as Code,
    Guest, Health, Manifest, Member, Observed, ObservedMember, PathScope, StorageMode,
};

#[cfg(test)]
mod tests;

const MANIFEST_CONTRACT: &str = "adhoc-evidence/v0";

impl Guest for crate::Component {
    fn assess(request: AssessRequest) -> Vec<Assessment> {
        request.evidence.iter().map(assess).collect()
    }
}

fn assess(evidence: &Evidence) -> Assessment {
    let mut findings = Vec::new();
    if let Artifact::Manifest(manifest) = &evidence.artifact {
        for code in manifest_faults(evidence, manifest) {
            findings.push(finding(&evidence.id, code, &evidence.path, None));
        }
        for member in manifest.members.iter().flatten() {
            if is_well_formed(&member.recorded) {
                findings.extend(member_findings(&evidence.id, member));
            }
        }
    } else if let Some(code) = artifact_fault(evidence) {
        findings.push(finding(&evidence.id, code, &evidence.path, None));
    }
    let is_damaged = findings.iter().any(is_damage);
    let lacks_file = findings.iter().any(is_uncopied_loss);
    Assessment {
        health: findings.iter().map(|finding| finding.severity).max().unwrap_or(Health::Ok),
        intact: !is_damaged && !lacks_file,
        uncopied: (lacks_file && !is_damaged).then_some(true),
        findings,
    }
}

/// Whether something that was stored is gone or altered.
fn is_damage(finding: &Finding) -> bool {
    finding.severity == Health::Error
        || matches!(finding.code, Code::CopyMissing | Code::CopyHashMismatch)
}

/// Whether a file that was only named, and so was the only proof, is gone or altered.
fn is_uncopied_loss(finding: &Finding) -> bool {
    matches!(finding.code, Code::MemberMissing | Code::MemberHashMismatch)
}

/// What is wrong with evidence whose artifact was not read as a manifest.
fn artifact_fault(evidence: &Evidence) -> Option<Code> {
    if evidence.has_manifest {
        return match evidence.artifact {
            Artifact::NotLocal => Some(Code::ManifestNotLocal),
            Artifact::Missing => Some(Code::ManifestMissing),
            Artifact::NotFile => Some(Code::ManifestNotFile),
            Artifact::File(_) => Some(Code::ManifestCorrupt),
            Artifact::Manifest(_) => None,
        };
    }
    let recorded = &evidence.recorded_sha256;
    match &evidence.artifact {
        Artifact::Missing => Some(Code::ArtifactMissing),
        // Evidence may name a folder, but then it has no digest.
        Artifact::NotFile if recorded.is_some() => Some(Code::ArtifactMissing),
        Artifact::File(now) if recorded.is_some() && now != recorded => {
            Some(Code::ArtifactHashMismatch)
        }
        _ => None,
    }
}

fn manifest_faults(evidence: &Evidence, manifest: &Manifest) -> Vec<Code> {
    let mut faults = Vec::new();
    if evidence.recorded_sha256.as_ref().is_some_and(|digest| *digest != manifest.sha256) {
        faults.push(Code::ManifestHashMismatch);
    }
    if manifest.contract_version.as_deref() != Some(MANIFEST_CONTRACT) {
        faults.push(Code::ContractVersionUnsupported);
    }
    if manifest.evidence_id.as_ref() != Some(&evidence.id) {
        faults.push(Code::EvidenceIdMismatch);
    }
    if manifest.evidence_type.as_ref() != Some(&evidence.evidence_type) {
        faults.push(Code::EvidenceTypeMismatch);
    }
    if manifest.members.is_empty() {
        faults.push(Code::MembersInvalid);
    }

    let members: Vec<&Member> = manifest.members.iter().flatten().map(|it| &it.recorded).collect();
    let has_unreadable_entry = members.len() < manifest.members.len();
    if has_unreadable_entry || !members.iter().all(|member| is_well_formed(member)) {
        faults.push(Code::MemberEntryInvalid);
    }
    let sensitive = members.iter().filter(|member| member.sensitive_pattern.is_some()).count();
    if manifest.sensitive_count != Some(sensitive as u64) {
        faults.push(Code::SensitivePathWarningCountInvalid);
    }
    faults
}

fn is_well_formed(member: &Member) -> bool {
    let is_copied = member.storage_mode == Some(StorageMode::Copied);
    !member.path.is_empty()
        && is_sha256(&member.sha256)
        && is_copied == member.stored_path.is_some()
}

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn member_findings(id: &str, member: &ObservedMember) -> Vec<Finding> {
    let recorded = &member.recorded;
    let mut findings = Vec::new();
    if recorded.path_scope == Some(PathScope::OutsideProject) {
        findings.push(finding(id, Code::MemberOutsideProjectRoot, &recorded.path, None));
    }

    let source_drift = drift(recorded, member.source.as_ref());
    let Some(stored_path) = &recorded.stored_path else {
        // With no copy, the source is the only proof.
        if let Some(detail) = source_drift {
            let is_gone = detail == DriftDetail::Missing;
            let code = if is_gone { Code::MemberMissing } else { Code::MemberHashMismatch };
            findings.push(finding(id, code, &recorded.path, None));
        }
        return findings;
    };

    if let Some(detail) = drift(recorded, member.copy.as_ref()) {
        let is_gone = detail == DriftDetail::Missing;
        let code = if is_gone { Code::CopyMissing } else { Code::CopyHashMismatch };
        findings.push(finding(id, code, stored_path, None));
    }
    if source_drift.is_some() {
        findings.push(finding(id, Code::SourceDrifted, &recorded.path, source_drift));
    }
    findings
}

/// How a file differs from its record, if it does.
fn drift(recorded: &Member, now: Option<&Observed>) -> Option<DriftDetail> {
    let Some(now) = now else { return Some(DriftDetail::Missing) };
    if now.size_bytes != recorded.size_bytes {
        return Some(DriftDetail::SizeMismatch);
    }
    match &now.sha256 {
        Some(digest) if digest.eq_ignore_ascii_case(&recorded.sha256) => None,
        _ => Some(DriftDetail::HashMismatch),
    }
}

fn finding(id: &str, code: Code, path: &str, detail: Option<DriftDetail>) -> Finding {
    use Health::{Error, Warning};
    let (severity, noun, what) = match code {
        Code::ArtifactMissing => (Error, "file", "is missing"),
        Code::ArtifactHashMismatch => (Error, "file", "was changed after it was recorded"),
        Code::ManifestNotLocal => (Error, "manifest", "is not a local path"),
        Code::ManifestMissing => (Error, "manifest", "is missing"),
        Code::ManifestNotFile => (Error, "manifest", "is not a readable file"),
        Code::ManifestCorrupt => (Error, "manifest", "is not a JSON object"),
        Code::ManifestHashMismatch => (Error, "manifest", "was changed after it was recorded"),
        Code::ContractVersionUnsupported => (Error, "manifest", "is in an unknown format"),
        Code::EvidenceIdMismatch => (Error, "manifest", "describes other evidence"),
        Code::EvidenceTypeMismatch => (Error, "manifest", "names another type of evidence"),
        Code::MembersInvalid => (Error, "manifest", "lists no files"),
        Code::MemberEntryInvalid => (Error, "manifest", "has a malformed entry"),
        Code::SensitivePathWarningCountInvalid => {
            (Error, "manifest", "miscounts its sensitive files")
        }
        Code::MemberMissing => (Warning, "file", "is missing, and no copy was kept"),
        Code::MemberHashMismatch => (Warning, "file", "has changed, and no copy was kept"),
        Code::MemberOutsideProjectRoot => (Warning, "file", "is outside the project"),
        Code::CopyMissing => (Warning, "stored copy", "is missing"),
        Code::CopyHashMismatch => (Warning, "stored copy", "no longer has its recorded digest"),
        Code::SourceDrifted => match detail {
            Some(DriftDetail::SizeMismatch) => (Warning, "source", "has drifted (size_mismatch)"),
            Some(DriftDetail::HashMismatch) => (Warning, "source", "has drifted (hash_mismatch)"),
            _ => (Warning, "source", "has drifted (missing)"),
        },
    };
    let message = format!("{id}: the {noun} {path} {what}");
    Finding { code, severity, path: path.into(), detail, message }
}
