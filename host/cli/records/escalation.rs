//! Escalations: work that has stopped until a person looks at it.

use std::collections::BTreeMap;

use clap::{Args, Subcommand};
use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::decision::Decision;
use super::defect::Severity;
use super::model::{
    BY_NUMBER, Created, Edit, Lifecycle, Many, Moved, NEWEST_FIRST, Note, Read, Record, Summary,
    View, cell, filled, lifecycle, record, reference, words,
};
use crate::command::{Invocation, Run, commands};
use crate::id::{Id, Kind};
use crate::output::Page;
use crate::store::{Change, Store};

commands! {
    pub enum Command {
        /// Call for a person
        Open(Open),
        /// List escalations, newest first
        List(List),
        /// Show an escalation
        #[command(after_help = "Example:\n  pcl escalation read ESC-0001")]
        Read(Read<EscalationView>),
    }
    flatten { End(End) }
}

record! {
    Escalation: Kind::Escalation {
        workflow_run_id: Option<Id>,
        severity: Severity,
        question: String,
        recommendation: Option<String>,
        status: EscalationStatus,
        created_at: String,
        resolved_at: Option<String>,
    }
}

words! { EscalationStatus { Open = "open", Resolved = "resolved", Cancelled = "cancelled" } }

lifecycle! {
    Escalation: EscalationStatus, |escalation, now| escalation.resolved_at = Some(now);
    RESOLVE: Open => Resolved,  "escalation_resolved";
    CANCEL:  Open => Cancelled, "escalation_cancelled";
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl escalation open --severity high --question \"May I change the schema?\""
)]
pub struct Open {
    /// How much it matters
    #[arg(long, ignore_case = true)]
    pub severity: Severity,
    /// What a person must answer
    #[arg(long, allow_hyphen_values = true)]
    pub question: String,
    /// What you advise
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub recommendation: String,
    /// The workflow run that it stops
    #[arg(long)]
    pub run: Option<String>,
}

impl Edit for Open {
    type Report = Created<Escalation>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let escalation = Escalation {
            id: change.next_id(Kind::Escalation)?,
            workflow_run_id: reference(change, Kind::Run, self.run)?,
            severity: self.severity,
            question: filled("question", &self.question)?,
            recommendation: Some(self.recommendation),
            status: EscalationStatus::Open,
            created_at: change.now.to_string(),
            resolved_at: None,
        };
        escalation.create(change, "escalation_opened", ())
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum End {
    /// Record the answer
    #[command(
        after_help = "Example:\n  pcl escalation resolve ESC-0001 --summary Allowed --decision DEC-0001"
    )]
    Resolve {
        #[command(flatten)]
        said: Summary,
        /// A decision opened with `--escalation` for this one
        #[arg(long)]
        decision: Option<String>,
    },
    /// Withdraw an escalation
    #[command(
        after_help = "Example:\n  pcl escalation cancel ESC-0001 --summary \"Found another way\""
    )]
    Cancel(Summary),
}

#[derive(Serialize, JsonSchema)]
pub struct Ending {
    #[serde(flatten)]
    pub note: Note,
    pub severity: Severity,
    pub question: String,
    pub recommendation: Option<String>,
    pub workflow_run_id: Option<Id>,
    pub decision_id: Option<Id>,
}

impl Edit for End {
    type Report = Moved<EscalationStatus, Ending>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let (transition, said, decision) = match self {
            Self::Resolve { said, decision } => (Escalation::RESOLVE, said, decision),
            Self::Cancel(said) => (Escalation::CANCEL, said, None),
        };
        let (mut escalation, note) = said.load::<Escalation>(change)?;
        escalation.advance(change, transition, |escalation| {
            let Escalation { id, severity, question, recommendation, workflow_run_id, .. } =
                escalation.clone();
            let decision_id = reference(change, Kind::Decision, decision)?;
            if let Some(decision) = decision_id
                && !Decision::get(change, decision)?.blocks().contains(&id)
            {
                return Err(Error::invalid_input(format!("{decision} is not about {id}"))
                    .hint(format!(
                        "open a decision with `--escalation {id}`, or leave --decision out"
                    ))
                    .detail("decision_id", decision)
                    .detail("escalation_id", id));
            }
            Ok(Ending { note, severity, question, recommendation, workflow_run_id, decision_id })
        })
    }
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl escalation list --status open")]
pub struct List {
    /// Only escalations with this status
    #[arg(long, ignore_case = true)]
    pub status: Option<EscalationStatus>,
}

impl Run for List {
    type Report = Many<EscalationView>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        Many::matching(invocation, &[("status", self.status.map(cell))], NEWEST_FIRST)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct EscalationView {
    #[serde(flatten)]
    pub escalation: Escalation,
    pub linked_decision_ids: Vec<Id>,
}

impl EscalationView {
    pub fn load(store: &Store, escalation: Escalation) -> Result<Self> {
        let linked_decision_ids = Decision::ids(&Decision::blocking(store, escalation.id)?);
        Ok(Self { escalation, linked_decision_ids })
    }

    /// Reads the decisions once, since no index leads from an escalation to its own.
    pub fn load_all(store: &Store, escalations: Vec<Escalation>) -> Result<Vec<Self>> {
        let mut linked = BTreeMap::<Id, Vec<Id>>::new();
        for decision in Decision::select(store, BY_NUMBER, [])? {
            decision
                .blocks()
                .into_iter()
                .for_each(|id| linked.entry(id).or_default().push(decision.id));
        }
        let view = |escalation: Escalation| Self {
            linked_decision_ids: linked.remove(&escalation.id).unwrap_or_default(),
            escalation,
        };
        Ok(escalations.into_iter().map(view).collect())
    }
}

impl View for EscalationView {
    type Record = Escalation;
    const KEYS: (&str, &str) = ("escalation", "escalations");

    fn of(escalation: Escalation, store: &Store, _: Now) -> Result<Self> {
        Self::load(store, escalation)
    }

    fn of_all(escalations: Vec<Escalation>, store: &Store, _: Now) -> Result<Vec<Self>> {
        Self::load_all(store, escalations)
    }

    fn table(views: &[Self], page: &mut Page) {
        let row = |Self { escalation: it, .. }: &Self| {
            [
                cell(it.id),
                cell(it.status),
                cell(it.severity),
                cell(it.workflow_run_id),
                cell(&it.question),
            ]
        };
        page.table(["ID", "STATUS", "SEVERITY", "RUN", "QUESTION"], views.iter().map(row));
    }
}
