//! The checks behind `validate`, `doctor` and `audit`. Each reads, and returns what it found.

use std::collections::BTreeSet;

use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_base::json::spelled;
use pcl_base::project::{CONFIG_FILE, Project, SKILL_FILE};
use pcl_component::wit::drift::{FindingCode, Health};

use super::{Finding, Severity};
use crate::command::Invocation;
use crate::evidence::{self, Evidence};
use crate::id::{Id, Kind};
use crate::records::checks;
use crate::setup::SchemaStatus;
use crate::store::{RECEIPT_TYPE, Store, log, schema};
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
    let links = (store.version() >= schema::CURRENT).then_some("evidence_links");
    let others = ["events", "workflows", "task_dependencies"].into_iter().chain(links);
    for table in Kind::ALL.iter().map(|kind| kind.table()).chain(others).filter(|_| is_usable) {
        if !store.table_exists(None, table)? {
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

/// The rules about goals, tasks, runs and the other records.
pub fn records(
    store: &Store,
    now: Now,
    rules: fn(&Store, Now) -> Result<Vec<checks::Finding>>,
) -> Result<Vec<Finding>> {
    let found = store.snapshot(|| rules(store, now))?.into_iter().map(|it| match it.severity {
        checks::Severity::Error => Finding::error("record_invalid", it.message),
        checks::Severity::Warning => Finding::warning("record_doubtful", it.message),
    });
    Ok(found.collect())
}

pub fn log_damage(comparison: &log::Comparison) -> Option<Finding> {
    let log::Damage { line, problem } = comparison.damage.as_ref()?;
    let message = format!("line {line} of events.jsonl {problem}");
    let finding = Finding::error("event_log_damaged", message).path(".project-loop/events.jsonl");
    Some(finding.hint("run `pcl audit repair --apply`, which keeps the old log"))
}

/// Rows that point at nothing. Links to a type of target that we do not know are tolerated.
pub fn references(store: &Store) -> Result<Vec<Finding>> {
    let sql = "SELECT \"table\", rowid, parent FROM pragma_foreign_key_check";
    let mut found = store.all(sql, [], |row| {
        let (table, rowid, parent): (String, i64, String) = row.try_into()?;
        let message = format!("row {rowid} of `{table}` points at a missing row of `{parent}`");
        Ok(Finding::error("foreign_key_violation", message))
    })?;
    let sql = "SELECT DISTINCT target_type FROM evidence_links";
    let linked: Vec<String> = store.all(sql, [], |row| row.get(0))?;
    let kinds = Kind::ALL.iter().filter(|kind| linked.iter().any(|name| name == kind.entity()));
    let ends = kinds.map(|kind| {
        let (entity, table) = (kind.entity(), kind.table());
        (
            "target_id",
            format!("target_type = '{entity}' AND target_id NOT IN (SELECT id FROM {table})"),
        )
    });
    let own_end = ("evidence_id", "evidence_id NOT IN (SELECT id FROM evidence)".into());
    for (missing, condition) in ends.chain([own_end]) {
        let sql = format!(
            "SELECT evidence_id, target_type, target_id, {missing} FROM evidence_links WHERE {condition}"
        );
        found.extend(store.all(&sql, [], |row| {
            let (evidence, kind, target, missing): (String, String, String, String) =
                row.try_into()?;
            let message =
                format!("{evidence} is linked to {kind} {target}, but {missing} does not exist");
            Ok(Finding::error("evidence_link_dangling", message))
        })?);
    }
    Ok(found.into_iter().map(|finding| finding.hint(RESTORE)).collect())
}

/// SQLite's own check of every page and index.
pub fn database(store: &Store) -> Result<Vec<Finding>> {
    let sql = "SELECT integrity_check FROM pragma_integrity_check(5) WHERE integrity_check != 'ok'";
    store.all(sql, [], |row| {
        let message = format!("the database is damaged: {}", row.get::<_, String>(0)?);
        Ok(Finding::error("database_damaged", message).hint(RESTORE))
    })
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Everything,
    /// Only what is found of evidence that is no longer intact.
    Losses,
}

/// Every stored file against its record. Superseded evidence is history, and is not checked.
pub fn evidence(invocation: &Invocation, store: &Store, wanted: Wanted) -> Result<Vec<Finding>> {
    let mut current = Evidence::all(store)?;
    let retired: BTreeSet<Id> =
        current.iter().filter(|row| row.superseded_by.is_some()).map(|row| row.id).collect();
    let mut found = receipts(invocation, store)?;
    found.extend(session_bundles(invocation, store)?);
    found.retain(|finding| finding.evidence_id.is_none_or(|id| !retired.contains(&id)));
    current.retain(|row| !retired.contains(&row.id) && row.evidence_type != RECEIPT_TYPE);
    let assessments = evidence::assess(invocation, store, &current)?;
    let assessed = current.iter().zip(assessments);
    for (row, assessment) in assessed.filter(|(_, it)| wanted == Wanted::Everything || !it.intact) {
        found.extend(assessment.findings.into_iter().map(|it| {
            let hint = match it.code {
                FindingCode::SourceDrifted => {
                    "nothing is lost: the stored copy is the evidence".into()
                }
                FindingCode::MemberOutsideProjectRoot => "other checkouts may not have it".into(),
                _ => evidence::how_to_replace(row.id),
            };
            let is_error = it.severity == Health::Error;
            let severity = if is_error { Severity::Error } else { Severity::Warning };
            let finding = Finding::new(severity, spelled(it.code), it.message).path(it.path);
            Finding {
                evidence_id: Some(row.id),
                detail: it.detail.map(spelled),
                ..finding.hint(hint)
            }
        }));
    }
    Ok(found)
}

fn receipts(invocation: &Invocation, store: &Store) -> Result<Vec<Finding>> {
    let faults = context::verify_receipts(invocation, store)?.into_iter().map(|fault| {
        let evidence_id = fault.receipt_ref.evidence_id.as_deref().and_then(Id::parse);
        let (path, hint) =
            (fault.receipt_ref.receipt_path, evidence_id.map(evidence::how_to_replace));
        Finding { evidence_id, path, hint, ..Finding::error(&spelled(fault.code), fault.message) }
    });
    Ok(faults.collect())
}

fn session_bundles(invocation: &Invocation, store: &Store) -> Result<Vec<Finding>> {
    let describe = |(id, problem): (Id, String)| {
        let finding = Finding::error("session_bundle_invalid", format!("{id}: {problem}"));
        Finding { evidence_id: Some(id), ..finding.hint(evidence::how_to_replace(id)) }
    };
    Ok(sessions::verify_recorded(invocation, store)?.into_iter().map(describe).collect())
}
