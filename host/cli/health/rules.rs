//! The checks behind `validate`, `doctor` and `audit`. Each reads, and returns what it found.

use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_base::json::spelled;
use pcl_base::project::{CONFIG_FILE, Project, SKILL_FILE};
use pcl_component::wit::drift::{self, FindingCode, Health};
use pcl_component::wit::receipts::Fault;
pub use pcl_store::validation::Pages;
use pcl_store::{Evidence, EvidenceType, Id, Store, log, schema, validation};

use super::{Finding, Severity};
use crate::command::Invocation;
use crate::evidence::{self, Memory};
use crate::records::verification::rubric;
use crate::setup::SchemaStatus;
use crate::{context, sessions};

pub const RESTORE: &str = "restore .project-loop/project.db from a backup";

/// Pending migrations, a version that is misstated, and missing tables.
pub fn schema(store: &Store) -> Result<Vec<Finding>> {
    let status = store.snapshot(|| SchemaStatus::of(store))?;
    let mut found: Vec<Finding> =
        status.warnings.into_iter().map(|it| Finding::warning("schema_inconsistent", it)).collect();
    let is_usable = store.version() >= schema::OLDEST_USABLE;
    if !status.pending.is_empty() {
        let names: Vec<&str> = status.pending.iter().map(|it| it.filename.as_str()).collect();
        let severity = if is_usable { Severity::Warning } else { Severity::Error };
        let message = format!("migrations are pending: {}", names.join(", "));
        found.push(Finding::new(severity, "migrations_pending", message));
    }
    let mut found: Vec<_> = found.into_iter().map(|it| it.hint("run `pcl migrate`")).collect();
    if is_usable {
        for table in schema::missing_tables(store)? {
            let message = format!("the table `{table}` is missing");
            found.push(Finding::error("table_missing", message).hint(RESTORE));
        }
    }
    Ok(found)
}

/// `pcl.yaml` must parse. It and the skill must exist only once `init` has written them.
pub fn setup(store: &Store) -> Result<Vec<Finding>> {
    let project = store.project();
    let invalid = check_config(project).err().map(Finding::from);
    let invalid =
        invalid.map(|it| Finding { code: "config_invalid".into(), ..it.path(CONFIG_FILE) });
    let expected: &[&str] = if store.is_set_up()? { &[CONFIG_FILE, SKILL_FILE] } else { &[] };
    let missing = expected.iter().filter(|name| project.locate(name).is_none()).map(|name| {
        let finding = Finding::warning("setup_file_missing", format!("{name} is missing"));
        finding.path(*name).hint("run `pcl init`")
    });
    Ok(invalid.into_iter().chain(missing).collect())
}

fn check_config(project: &Project) -> Result<()> {
    let config = project.config()?;
    config.checks()?;
    config.check_patterns()
}

/// The rules about goals, tasks, runs and the other records that always apply.
pub fn records(store: &Store, now: Now) -> Result<Vec<Finding>> {
    let mut found = errors("record_invalid", validation::records::errors(store, now)?);
    let warnings = [validation::records::warnings(store, now)?, rubric::stored_errors(store)?];
    for message in warnings.concat() {
        found.push(Finding::warning("record_doubtful", message));
    }
    Ok(found)
}

/// Those that `--strict` adds.
pub fn strict_records(store: &Store) -> Result<Vec<Finding>> {
    let mut messages = validation::records::strict_errors(store)?;
    messages.extend(rubric::stored_missing_evidence(store)?);
    Ok(errors("record_invalid", messages))
}

fn errors(code: &str, messages: Vec<String>) -> Vec<Finding> {
    messages.into_iter().map(|message| Finding::error(code, message)).collect()
}

pub fn log_damage(comparison: &log::Comparison) -> Option<Finding> {
    let log::Damage { line, problem } = comparison.damage.as_ref()?;
    let message = format!("line {line} of events.jsonl {problem}");
    let finding = Finding::error("event_log_damaged", message).path(".project-loop/events.jsonl");
    Some(finding.hint("run `pcl audit repair --apply`, which keeps the old log"))
}

/// Rows that point at nothing.
pub fn references(store: &Store) -> Result<Vec<Finding>> {
    let mut found = errors("foreign_key_violation", validation::foreign_key_violations(store)?);
    found.extend(errors("evidence_link_dangling", validation::dangling_links(store)?));
    Ok(found.into_iter().map(|finding| finding.hint(RESTORE)).collect())
}

pub fn database(store: &Store, pages: Pages) -> Result<Vec<Finding>> {
    let found = errors("database_damaged", validation::damaged_pages(store, pages)?);
    Ok(found.into_iter().map(|finding| finding.hint(RESTORE)).collect())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Everything,
    /// Only what is found of evidence that is damaged.
    Losses,
}

/// Every byte of every stored file against its record. Superseded evidence is history, and is not
/// checked.
pub fn evidence(invocation: &Invocation, store: &Store, wanted: Wanted) -> Result<Vec<Finding>> {
    let faults = context::verify_receipts(invocation, store, &store.receipt_ids()?)?;
    let mut found = receipts_and_bundles(invocation, store, faults)?;
    let mut has_damage = !found.is_empty();
    let mut current = Evidence::all(store)?;
    current.retain(|row| row.superseded_by.is_none() && !row.is(EvidenceType::ContextReceipt));
    for (row, assessment) in current.iter().zip(evidence::assess(invocation, store, &current)?) {
        let is_damaged = evidence::is_damaged(&assessment);
        has_damage |= is_damaged;
        if is_damaged || wanted == Wanted::Everything {
            found.extend(assessment.findings.into_iter().map(|it| of_evidence(row.id, it)));
        }
    }
    if has_damage {
        Memory::forget(store.project());
    }
    Ok(found)
}

/// As [`evidence`], but a file that has not changed since it was last read is not read again.
pub fn changed_evidence(invocation: &Invocation, store: &Store) -> Result<Vec<Finding>> {
    let overview = evidence::Overview::of(invocation, store)?;
    let faults = evidence::receipt_faults(invocation, store)?.into_values().collect();
    let mut found = receipts_and_bundles(invocation, store, faults)?;
    for evidence::Standing { id, is_receipt, superseded_by, assessment, .. } in overview.0 {
        if superseded_by.is_none() && !is_receipt {
            found.extend(assessment.findings.into_iter().map(|it| of_evidence(id, it)));
        }
    }
    Ok(found)
}

fn of_evidence(id: Id, found: drift::Finding) -> Finding {
    let hint = match found.code {
        FindingCode::SourceDrifted => "nothing is lost: the stored copy is the evidence".into(),
        FindingCode::MemberOutsideProjectRoot => "other checkouts may not have it".into(),
        _ => evidence::how_to_replace(id),
    };
    let severity = match found.severity {
        Health::Error => Severity::Error,
        _ => Severity::Warning,
    };
    let finding = Finding::new(severity, spelled(found.code), found.message).path(found.path);
    Finding { evidence_id: Some(id), detail: found.detail.map(spelled), ..finding.hint(hint) }
}

/// These two have checks of their own, of what they say.
fn receipts_and_bundles(
    invocation: &Invocation,
    store: &Store,
    receipt_faults: Vec<Fault>,
) -> Result<Vec<Finding>> {
    let mut found = Vec::new();
    for Fault { receipt_ref, code, message, .. } in receipt_faults {
        let evidence_id = receipt_ref.evidence_id.as_deref().and_then(Id::parse);
        let (path, hint) = (receipt_ref.receipt_path, evidence_id.map(evidence::how_to_replace));
        found.push(Finding { evidence_id, path, hint, ..Finding::error(&spelled(code), message) });
    }
    found.extend(session_bundles(invocation, store)?);
    let superseded = Evidence::replacements(store)?;
    found.retain(|finding| finding.evidence_id.is_none_or(|id| !superseded.contains_key(&id)));
    Ok(found)
}

fn session_bundles(invocation: &Invocation, store: &Store) -> Result<Vec<Finding>> {
    let describe = |(id, problem): (Id, String)| {
        let finding = Finding::error("session_bundle_invalid", format!("{id}: {problem}"));
        Finding { evidence_id: Some(id), ..finding.hint(evidence::how_to_replace(id)) }
    };
    Ok(sessions::verify_recorded(invocation, store)?.into_iter().map(describe).collect())
}
