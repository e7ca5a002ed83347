//! Decisions: questions that only a person can settle, and their answers.

use clap::{Args, Subcommand};
use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_base::json;
use pcl_store::event::Note;
use pcl_store::records::{Decision, DecisionStatus, Escalation};
use pcl_store::{Created, EventType, Id, Kind, Lifecycle, Moved, Record, Store, Transaction};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::common::{Edit, Many, Read, Reason, View, cell, filled, json_text, one_of, reference};
use crate::command::{Invocation, Run, commands};
use crate::output::Page;

commands! {
    pub enum Command {
        /// Ask for a decision
        Open(Open),
        /// List decisions, newest first
        List(List),
        /// Show a decision
        #[command(after_help = "Example:\n  pcl decision read DEC-0001")]
        Read(Read<DecisionView>),
    }
    flatten { Settle(Settle) }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl decision open --question \"Round half up?\" --recommendation Yes \\\n    \
                        --blocks-json '[{\"type\": \"task\", \"id\": \"T-0001\"}]'"
)]
pub struct Open {
    /// What must be decided
    #[arg(long, allow_hyphen_values = true)]
    pub question: String,
    /// What you advise
    #[arg(long, allow_hyphen_values = true)]
    pub recommendation: String,
    /// The records that wait for it, as a JSON list
    #[arg(long, default_value = "[]")]
    pub blocks_json: String,
    /// The open escalation that it answers
    #[arg(long)]
    pub escalation: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Opened {
    pub escalation_id: Option<Id>,
}

impl Edit for Open {
    type Report = Created<Decision, Opened>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let entries: Vec<Value> = json_text("blocks-json", &self.blocks_json)?;
        let mut blocks =
            entries.into_iter().map(|entry| blocked(tx, entry)).collect::<Result<Vec<_>>>()?;
        let escalation_id = reference(tx, Kind::Escalation, self.escalation)?;
        if let Some(id) = escalation_id {
            Escalation::get(tx, id)?.require(Escalation::RESOLVE.from, "get a decision")?;
            let link = json!({"type": id.kind.entity(), "id": id});
            blocks.retain(|entry| *entry != link);
            blocks.push(link);
        }
        let decision = Decision {
            id: tx.next_id(Kind::Decision)?,
            status: DecisionStatus::Open,
            question: filled("question", &self.question)?,
            recommendation: Some(filled("recommendation", &self.recommendation)?),
            selected_option: None,
            reason: None,
            blocks_json: json::line(&blocks)?,
            created_at: tx.time(),
            resolved_at: None,
        };
        decision.create(tx, EventType::DecisionOpened, Opened { escalation_id })
    }
}

/// An entry of `--blocks-json` in its stored form. A decision cannot be edited, so a bad entry
/// would fail strict validation for good.
fn blocked(store: &Store, mut entry: Value) -> Result<Value> {
    let id = Decision::record_in(&entry).ok_or_else(|| {
        Error::invalid_input(format!(
            "{entry} in --blocks-json does not name a record that can wait"
        ))
        .hint(r#"give entries such as {"type": "task", "id": "T-0001"}"#)
        .detail("field", "blocks-json")
    })?;
    entry["id"] = json!(store.require(id.kind, &id.to_string())?);
    Ok(entry)
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Settle {
    /// Record what was decided
    #[command(
        after_help = "Example:\n  pcl decision resolve DEC-0001 --selected-option \"Half up\" --reason \"Tax rules\""
    )]
    Resolve {
        #[command(flatten)]
        args: Reason,
        /// What was chosen
        #[arg(long, allow_hyphen_values = true)]
        selected_option: String,
    },
    /// Go on without deciding
    #[command(
        after_help = "Example:\n  pcl decision waive DEC-0001 --reason \"The task was dropped\""
    )]
    Waive(Reason),
}

#[derive(Serialize, JsonSchema)]
pub struct Settled {
    pub question: String,
    pub recommendation: Option<String>,
    pub selected_option: Option<String>,
    #[serde(flatten)]
    pub note: Note,
}

impl Edit for Settle {
    type Report = Moved<DecisionStatus, Settled>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let (transition, args, selected_option) = match self {
            Self::Resolve { args, selected_option } => {
                (Decision::RESOLVE, args, Some(filled("selected-option", &selected_option)?))
            }
            Self::Waive(args) => (Decision::WAIVE, args, None),
        };
        let (mut decision, note) = args.load::<Decision>(tx)?;
        decision.advance(tx, transition, |decision| {
            decision.selected_option = selected_option;
            decision.reason = Some(note.text().into());
            let Decision { question, recommendation, selected_option, .. } = decision.clone();
            Ok(Settled { question, recommendation, selected_option, note })
        })
    }
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl decision list --status open")]
pub struct List {
    /// Only decisions with this status
    #[arg(long, ignore_case = true, value_parser = one_of::<DecisionStatus>())]
    pub status: Option<DecisionStatus>,
}

impl Run for List {
    type Report = Many<DecisionView>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        Many::load(invocation, |store| Decision::matching(store, self.status))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct DecisionView {
    #[serde(flatten)]
    pub decision: Decision,
    pub linked_escalation_ids: Vec<Id>,
}

impl From<Decision> for DecisionView {
    fn from(decision: Decision) -> Self {
        let mut linked_escalation_ids = decision.blocks();
        linked_escalation_ids.retain(|id| id.kind == Kind::Escalation);
        Self { decision, linked_escalation_ids }
    }
}

impl View for DecisionView {
    type Record = Decision;
    const KEYS: (&str, &str) = ("decision", "decisions");

    fn of(decision: Decision, _: &Store, _: Now) -> Result<Self> {
        Ok(decision.into())
    }

    fn table(views: &[Self], page: &mut Page) {
        let row = |Self { decision: it, .. }: &Self| {
            [cell(it.id), cell(it.status), cell(&it.question), cell(&it.selected_option)]
        };
        page.table(["ID", "STATUS", "QUESTION", "ANSWER"], views.iter().map(row));
    }
}
