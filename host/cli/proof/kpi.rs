//! `pcl report kpi`: how much of the work has context and proof, each share with its denominator.

use pcl_base::clock::Now;
use pcl_base::clock::typed::{self, Edge};
use pcl_base::error::{Error, Result};
use pcl_base::files;
use pcl_component::wit::drift::FindingCode;
use pcl_component::wit::proof::ProofState;
use pcl_store::records::{Task, TaskStatus};
use pcl_store::{EvidenceRow, EvidenceType, Id, Kind, Record, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::proof_of;
use crate::command::{Invocation, Run};
use crate::context::Pack;
use crate::evidence::{self, Overview, Standing, manifest};
use crate::output::{Page, Report};

/// Packs are not stored, so those of the newest tasks are built again to be measured.
const MEASURED_PACKS: usize = 100;

#[derive(Default, clap::Args)]
pub struct Kpi {
    /// Only tasks and evidence created on or after this UTC day: 2026-08-01, 1 Aug 2026, 7d
    #[arg(long, value_name = "DAY")]
    pub since: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct KpiReport {
    pub contract_version: &'static str,
    pub since: Option<String>,
    pub sections: Sections,
}

#[derive(Serialize, JsonSchema)]
pub struct Sections {
    pub context_pack: ContextFigures,
    pub evidence: EvidenceFigures,
    pub finish: ProofFigures,
}

#[derive(Serialize, JsonSchema)]
pub struct ContextFigures {
    pub bound_receipt_coverage: Ratio,
    pub average_context_pack_tokens: Ratio,
    pub median_context_pack_tokens: Option<u64>,
    pub largest_context_pack_tokens: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct EvidenceFigures {
    pub intact_rate: Ratio,
    pub source_drift_rate: Ratio,
}

#[derive(Serialize, JsonSchema)]
pub struct ProofFigures {
    /// Proof of the tree as it is now.
    pub current_proof_rate: Ratio,
    /// Intact, passing proof of this tree or an earlier one.
    pub passing_proof_rate: Ratio,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Ratio {
    /// `null` when there is nothing to divide by.
    pub value: Option<f64>,
    pub numerator: u64,
    pub denominator: u64,
    /// What the denominator counts.
    pub data_source: &'static str,
}

impl Run for Kpi {
    type Report = KpiReport;

    fn run(self, invocation: &Invocation) -> Result<KpiReport> {
        let since =
            self.since.as_deref().map(|text| parse_day(text, invocation.now)).transpose()?;
        let store = Store::open(&invocation.project()?)?;
        let from = since.as_deref().unwrap_or("");
        let tasks = |statuses: &[TaskStatus]| Task::ids_since(&store, statuses, from);
        let sections = Sections {
            context_pack: context(
                invocation,
                &store,
                &tasks(&[TaskStatus::InProgress, TaskStatus::Done])?,
            )?,
            evidence: evidence(invocation, &store, from)?,
            finish: proof(invocation, &store, &tasks(&[TaskStatus::Done])?)?,
        };
        Ok(KpiReport { contract_version: "kpi-report/v1", since, sections })
    }
}

fn parse_day(text: &str, now: Now) -> Result<String> {
    let start = typed::moment(text, Edge::Start, now.timestamp()).ok_or_else(|| {
        Error::invalid_input(format!("`{text}` is not a day that can be read in only one way"))
            .hint(typed::SPELLINGS)
            .detail("since", text)
    })?;
    Ok(start.strftime("%Y-%m-%d").to_string())
}

fn context(invocation: &Invocation, store: &Store, begun: &[Id]) -> Result<ContextFigures> {
    let (bound_receipt_coverage, covered) = receipt_coverage(invocation, store, begun)?;
    let measure = |task: &Id| {
        let built = Pack { include_source: true, ..Pack::of(*task) }.run(invocation)?;
        Ok(u64::from(built.context_pack.pack.estimated_token_count))
    };
    let mut sizes: Vec<u64> =
        covered.iter().take(MEASURED_PACKS).map(measure).collect::<Result<_>>()?;
    sizes.sort();
    Ok(ContextFigures {
        bound_receipt_coverage,
        average_context_pack_tokens: Ratio::of(
            sizes.iter().sum::<u64>() as usize,
            sizes.len(),
            "packs of the newest covered tasks, as built now",
        ),
        median_context_pack_tokens: sizes.get(sizes.len() / 2).copied(),
        largest_context_pack_tokens: sizes.last().copied(),
    })
}

/// How many of the `begun` tasks have an intact receipt of their own, and which.
pub fn receipt_coverage(
    invocation: &Invocation,
    store: &Store,
    begun: &[Id],
) -> Result<(Ratio, Vec<Id>)> {
    let damaged = evidence::receipt_faults(invocation, store)?;
    let receipts = store.linked_ids_by_target(Kind::Task, Some(Role::CodeContext))?;
    let mut covered = Vec::new();
    for task in begun {
        let newest = receipts.get(task).and_then(|ids| ids.last());
        if newest.is_some_and(|receipt| !damaged.contains_key(receipt)) {
            covered.push(*task);
        }
    }
    Ok((Ratio::of(covered.len(), begun.len(), "tasks in progress or done"), covered))
}

fn evidence(invocation: &Invocation, store: &Store, from: &str) -> Result<EvidenceFigures> {
    let overview = Overview::of(invocation, store)?;
    let (mut all, mut manifests) = (Vec::new(), Vec::new());
    for row in EvidenceRow::all(store)? {
        let Some(standing) = overview.get(row.id) else { continue };
        if standing.superseded_by.is_some() || row.created_at.as_str() < from {
            continue;
        }
        all.push(standing.clone());
        if row.is(EvidenceType::AdhocArtifact) || row.is(EvidenceType::AdhocBundle) {
            manifests.push(row.path);
        }
    }
    let root = &store.project().root;
    let copies_in = |path: String| {
        let members = manifest::members(&root.join(path)).unwrap_or_default();
        members.iter().filter(|member| member.stored_path.is_some()).count()
    };
    let copies = files::map_each(manifests, |_| 0, copies_in).iter().sum();
    let findings = all.iter().flat_map(|it| &it.assessment.findings);
    let drifted = findings.filter(|finding| finding.code == FindingCode::SourceDrifted).count();
    Ok(EvidenceFigures {
        intact_rate: intact_rate(&all),
        source_drift_rate: Ratio::of(drifted, copies, "files copied as evidence"),
    })
}

/// Of the evidence that has files behind it, and that nothing has superseded.
pub fn intact_rate(all: &[Standing]) -> Ratio {
    let in_use = all.iter().filter(|it| it.superseded_by.is_none() && !it.is_claim);
    let intact = in_use.clone().filter(|it| it.assessment.intact);
    Ratio::of(intact.count(), in_use.count(), "records in use")
}

fn proof(invocation: &Invocation, store: &Store, done: &[Id]) -> Result<ProofFigures> {
    let proofs = proof_of(invocation, store, done)?;
    let states: Vec<ProofState> = proofs.iter().map(|proof| proof.state).collect();
    Ok(ProofFigures::of(&states))
}

impl ProofFigures {
    /// `states` has the proof of each task that is done.
    pub fn of(states: &[ProofState]) -> Self {
        use ProofState::{Current, Landed, Stale};
        let share = |counted: &[ProofState]| {
            let count = states.iter().filter(|state| counted.contains(state)).count();
            Ratio::of(count, states.len(), "tasks done")
        };
        Self {
            current_proof_rate: share(&[Current]),
            passing_proof_rate: share(&[Current, Landed, Stale]),
        }
    }
}

impl Ratio {
    pub fn of(numerator: usize, denominator: usize, data_source: &'static str) -> Self {
        let value = (denominator > 0).then(|| numerator as f64 / denominator as f64);
        Self { value, numerator: numerator as u64, denominator: denominator as u64, data_source }
    }

    /// To the nearest, except that 0 means none and 100 means all.
    pub fn percent(&self) -> Option<u64> {
        let nearest = (self.value? * 100.0).round() as u64;
        let is_partial = self.numerator > 0 && self.numerator < self.denominator;
        Some(if is_partial { nearest.clamp(1, 99) } else { nearest })
    }
}

impl Report for KpiReport {
    fn render(&self, page: &mut Page) {
        let Sections { context_pack: packs, evidence, finish } = &self.sections;
        let share = |name: &str, it: &Ratio| {
            let value = it.percent().map_or("-".into(), |percent| format!("{percent}%"));
            [
                name.into(),
                value,
                format!("{} of {} {}", it.numerator, it.denominator, it.data_source),
            ]
        };
        let mean = &packs.average_context_pack_tokens;
        let size = |name: &str, tokens: Option<u64>| {
            let value = tokens.map_or("-".into(), |tokens| format!("{tokens} tokens"));
            [name.into(), value, format!("{} {}", mean.denominator, mean.data_source)]
        };
        let rows = [
            share("Bound-receipt coverage", &packs.bound_receipt_coverage),
            share("Evidence intact", &evidence.intact_rate),
            share("Source drift", &evidence.source_drift_rate),
            share("Current proof", &finish.current_proof_rate),
            share("Passing proof, of any tree", &finish.passing_proof_rate),
            size("Mean pack", mean.value.map(|tokens| tokens.round() as u64)),
            size("Median pack", packs.median_context_pack_tokens),
            size("Largest pack", packs.largest_context_pack_tokens),
        ];
        page.table(["MEASURE", "VALUE", "BASIS"], rows);
    }
}
