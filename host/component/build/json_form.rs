//! Where the JSON form of a WIT type departs from the rule. The rule is that names are in
//! snake_case, and that an absent option is left out.
//!
//! A name here that fits nothing in the WIT fails the build.

/// Options that are written as `null` when absent, as `interface.record.field`.
pub const NULLABLE: &[&str] = &[
    "proof.check-run.exit-code",
    "receipts.candidate.sha256",
    "receipts.changed-file.language",
    "receipts.index-run.created-at",
    "receipts.index-run.git-head",
    "receipts.index-run.id",
    "receipts.listed-index-run.created-at",
    "receipts.listed-index-run.id",
    "receipts.receipt-age.created-at",
    "receipts.receipt-ref.created-at",
    "receipts.receipt-ref.evidence-id",
    "receipts.receipt-ref.receipt-path",
    "receipts.summary.index-run",
    "receipts.summary.untracked-omission-warning",
];

/// Types that follow another tool's format, as `interface.type`, each with serde's name for the
/// spelling of its fields or cases.
pub const SPELLINGS: &[(&str, &str)] = &[
    ("receipts.attestation", "kebab-case"),
    ("sessions.binding-kind", "kebab-case"),
    ("sessions.comparison", "kebab-case"),
    ("sessions.lead-admission-binding", "camelCase"),
    ("sessions.model-family", "kebab-case"),
    ("sessions.omission", "camelCase"),
    ("sessions.population-binding", "camelCase"),
    ("sessions.recency-inference", "kebab-case"),
    ("sessions.selection-binding", "camelCase"),
    ("sessions.session-admission-binding", "camelCase"),
    ("sessions.strategy", "kebab-case"),
];
