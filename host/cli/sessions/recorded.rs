//! Bundles kept as evidence: writing one, finding the latest, and verifying them all again.

use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_base::json;
use pcl_base::project::{Project, STATE_FOLDER};
use pcl_component::wit::sessions::{Bundle, VerifyRequest};
use pcl_store::{EventType, EvidenceRow, EvidenceType, Id, Kind, NewEvidence, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::{verify, wording};
use crate::command::Invocation;

#[derive(Serialize, JsonSchema)]
pub struct RecordedBundle {
    pub evidence_id: Id,
    pub created_at: String,
    pub bundle: Bundle,
}

/// The newest recorded bundle that can still be read and still reconciles.
pub fn latest_recorded(invocation: &Invocation, store: &Store) -> Result<Option<RecordedBundle>> {
    for row in rows(store)?.into_iter().rev() {
        if let Ok(bundle) = verified(&row, invocation, store)? {
            return Ok(Some(RecordedBundle {
                evidence_id: row.id,
                created_at: row.created_at,
                bundle,
            }));
        }
    }
    Ok(None)
}

/// Each recorded bundle that no longer reconciles, with the reason. A missing file is left to the
/// check that covers all evidence.
pub fn verify_recorded(invocation: &Invocation, store: &Store) -> Result<Vec<(Id, String)>> {
    let mut problems = Vec::new();
    for row in rows(store)?.iter().filter(|row| store.project().root.join(&row.path).is_file()) {
        if let Err(problem) = verified(row, invocation, store)? {
            problems.push((row.id, problem));
        }
    }
    Ok(problems)
}

fn rows(store: &Store) -> Result<Vec<EvidenceRow>> {
    EvidenceRow::of_type(store, EvidenceType::SessionBundle)
}

/// The bundle, or what is wrong with it.
fn verified(
    row: &EvidenceRow,
    invocation: &Invocation,
    store: &Store,
) -> Result<Result<Bundle, String>> {
    let request = match verify::read_file(&store.project().root.join(&row.path)) {
        Ok(bundle) => VerifyRequest { bundle, recomputed: None },
        Err(error) => return Ok(Err(error.message)),
    };
    let failures = invocation.guest.call(&request)?.failures;
    if failures.is_empty() {
        return Ok(Ok(request.bundle));
    }
    let codes: Vec<_> = failures.iter().map(json::spelled).collect();
    Ok(Err(format!("the session bundle does not reconcile: {}", codes.join(", "))))
}

/// Checks the task before any transcript is read.
pub(super) struct Recorder {
    project: Project,
    task: Option<Id>,
    now: Now,
}

#[derive(Serialize)]
struct Recorded<'a> {
    contract_version: &'a str,
    path: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    task_id: Option<Id>,
}

impl Recorder {
    pub fn new(invocation: &Invocation, task: Option<&str>) -> Result<Self> {
        let find = |task| Store::open(&invocation.project()?)?.require(Kind::Task, task);
        let task = task.map(find).transpose().map_err(|error| {
            redacted(error, "--task does not name a task of this project", "run `pcl task list`")
        })?;
        Ok(Self { project: Project::find_or_place(&invocation.folder), task, now: invocation.now })
    }

    pub fn record(&self, bundle: &Bundle) -> Result<Id> {
        self.write(bundle).map_err(|error| {
            let hint = "check that .project-loop/ is writable and has room, or run `pcl doctor`";
            redacted(error, "the bundle could not be recorded", hint)
        })
    }

    fn write(&self, bundle: &Bundle) -> Result<Id> {
        let document = json::document(bundle)?;
        let summary = wording::headline(bundle);
        Store::open_or_create(&self.project, self.now)?.write(self.now, |tx| {
            let id = tx.next_id(Kind::Evidence)?;
            let name = format!("{}-session-bundle-v1.json", id.file_stem());
            let path = &format!("{STATE_FOLDER}/evidence/session-bundles/{name}");
            let row = NewEvidence {
                id,
                evidence_type: EvidenceType::SessionBundle,
                path,
                command: None,
                summary: &summary,
            };
            let payload =
                Recorded { contract_version: &bundle.contract_version, path, task_id: self.task };
            tx.record_artifact(&row, &document, EventType::SessionBundleRecorded, payload)?;
            if let Some(task) = self.task {
                tx.link_evidence(id, task, Role::SessionBundle)?;
            }
            Ok(id)
        })
    }
}

/// Keeps the code and the status. The store's own words name paths and repeat arguments.
fn redacted(error: Error, message: &str, hint: &str) -> Error {
    Error::new(error.exit, error.code, message).hint(hint)
}
