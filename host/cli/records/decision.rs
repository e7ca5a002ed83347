//! Decisions: questions that only a person can settle, and their answers.

use clap::{Args, Subcommand};
use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_base::json;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::escalation::Escalation;
use super::model::{
    BY_NUMBER, Created, Edit, Lifecycle, Many, Moved, NEWEST_FIRST, Note, Read, Reason, Record,
    View, cell, filled, json_text, lifecycle, record, reference, words,
};
use crate::command::{Invocation, Run, commands};
use crate::id::{Id, Kind};
use crate::output::Page;
use crate::store::{Change, Store};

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

record! {
    Decision: Kind::Decision {
        status: DecisionStatus,
        question: String,
        recommendation: Option<String>,
        selected_option: Option<String>,
        reason: Option<String>,
        /// The records that wait for it, as a list of `{"type", "id"}`.
        blocks_json: String,
        created_at: String,
        resolved_at: Option<String>,
    }
}

words! { DecisionStatus { Open = "open", Resolved = "resolved", Waived = "waived" } }

lifecycle! {
    Decision: DecisionStatus, |decision, now| decision.resolved_at = Some(now);
    RESOLVE: Open => Resolved, "decision_resolved";
    WAIVE:   Open => Waived,   "decision_waived";
}

impl Decision {
    /// The records that wait for it. Entries that name none are for strict validation to report.
    pub fn blocks(&self) -> Vec<Id> {
        let entries: Vec<Value> = serde_json::from_str(&self.blocks_json).unwrap_or_default();
        entries.iter().filter_map(named_by).collect()
    }

    /// The decisions that a record waits for, by number.
    pub fn blocking(store: &Store, record: Id) -> Result<Vec<Self>> {
        let mut mentions =
            Self::select(store, &format!("WHERE instr(blocks_json, ?) {BY_NUMBER}"), [record])?;
        mentions.retain(|decision| decision.blocks().contains(&record));
        Ok(mentions)
    }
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

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let entries: Vec<Value> = json_text("blocks-json", &self.blocks_json)?;
        let mut blocks =
            entries.into_iter().map(|entry| blocked(change, entry)).collect::<Result<Vec<_>>>()?;
        let escalation_id = reference(change, Kind::Escalation, self.escalation)?;
        if let Some(id) = escalation_id {
            Escalation::get(change, id)?.require(Escalation::RESOLVE.from, "get a decision")?;
            let link = json!({"type": id.kind.entity(), "id": id});
            blocks.retain(|entry| *entry != link);
            blocks.push(link);
        }
        let decision = Decision {
            id: change.next_id(Kind::Decision)?,
            status: DecisionStatus::Open,
            question: filled("question", &self.question)?,
            recommendation: Some(filled("recommendation", &self.recommendation)?),
            selected_option: None,
            reason: None,
            blocks_json: json::line(&blocks)?,
            created_at: change.now.to_string(),
            resolved_at: None,
        };
        decision.create_with(change, "decision_opened", Opened { escalation_id })
    }
}

/// An entry of `--blocks-json` in its stored form. A decision cannot be edited, so a bad entry
/// would fail strict validation for good.
fn blocked(store: &Store, mut entry: Value) -> Result<Value> {
    let id = named_by(&entry).ok_or_else(|| {
        Error::invalid_input(format!(
            "{entry} in --blocks-json does not name a record that can wait"
        ))
        .hint(r#"give entries such as {"type": "task", "id": "T-0001"}"#)
        .detail("field", "blocks-json")
    })?;
    entry["id"] = json!(store.require(id.kind, &id.to_string())?);
    Ok(entry)
}

fn named_by(entry: &Value) -> Option<Id> {
    let can_wait = |kind| !matches!(kind, Kind::Agent | Kind::Decision | Kind::Feedback);
    Id::parse(entry["id"].as_str()?)
        .filter(|id| entry["type"] == id.kind.entity() && can_wait(id.kind))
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
        said: Reason,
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

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let (transition, said, selected_option) = match self {
            Self::Resolve { said, selected_option } => {
                (Decision::RESOLVE, said, Some(filled("selected-option", &selected_option)?))
            }
            Self::Waive(said) => (Decision::WAIVE, said, None),
        };
        let (mut decision, note) = said.load::<Decision>(change)?;
        decision.advance(change, transition, |decision| {
            (decision.selected_option, decision.reason) =
                (selected_option, Some(note.text().into()));
            let Decision { question, recommendation, selected_option, .. } = decision.clone();
            Ok(Settled { question, recommendation, selected_option, note })
        })
    }
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl decision list --status open")]
pub struct List {
    /// Only decisions with this status
    #[arg(long, ignore_case = true)]
    pub status: Option<DecisionStatus>,
}

impl Run for List {
    type Report = Many<DecisionView>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        Many::matching(invocation, &[("status", self.status.map(cell))], NEWEST_FIRST)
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
