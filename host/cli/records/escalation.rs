//! Escalations: work that has stopped until a person looks at it.

use clap::{Args, Subcommand};
use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_store::event::Note;
use pcl_store::records::{Decision, Escalation, EscalationStatus, Severity};
use pcl_store::{Created, EventType, Id, Kind, Lifecycle, Moved, Record, Store, Transaction};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::{Edit, Many, Read, Summary, View, cell, filled, one_of, reference};
use crate::command::{Invocation, Run, commands};
use crate::output::Page;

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

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl escalation open --severity high --question \"May I change the schema?\""
)]
pub struct Open {
    /// How much it matters
    #[arg(long, ignore_case = true, value_parser = one_of::<Severity>())]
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

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let escalation = Escalation {
            id: tx.next_id(Kind::Escalation)?,
            workflow_run_id: reference(tx, Kind::Run, self.run)?,
            severity: self.severity,
            question: filled("question", &self.question)?,
            recommendation: Some(self.recommendation),
            status: EscalationStatus::Open,
            created_at: tx.time(),
            resolved_at: None,
        };
        escalation.create(tx, EventType::EscalationOpened, ())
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
        args: Summary,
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

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let (transition, args, decision) = match self {
            Self::Resolve { args, decision } => (Escalation::RESOLVE, args, decision),
            Self::Cancel(args) => (Escalation::CANCEL, args, None),
        };
        let (mut escalation, note) = args.load::<Escalation>(tx)?;
        escalation.advance(tx, transition, |escalation| {
            let Escalation { id, severity, question, recommendation, workflow_run_id, .. } =
                escalation.clone();
            let decision_id = reference(tx, Kind::Decision, decision)?;
            if let Some(decision) = decision_id
                && !Decision::get(tx, decision)?.blocks().contains(&id)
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
    #[arg(long, ignore_case = true, value_parser = one_of::<EscalationStatus>())]
    pub status: Option<EscalationStatus>,
}

impl Run for List {
    type Report = Many<EscalationView>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        Many::load(invocation, |store| Escalation::matching(store, self.status))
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
        let linked_decision_ids = Decision::ids(&Decision::naming(store, escalation.id)?);
        Ok(Self { escalation, linked_decision_ids })
    }

    /// Reads the decisions once, since no index leads from an escalation to its own.
    pub fn load_all(store: &Store, escalations: Vec<Escalation>) -> Result<Vec<Self>> {
        let mut linked = Decision::by_blocked_record(&Decision::all(store)?);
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
