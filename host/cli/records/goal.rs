//! Goals: what tasks and workflow runs are for.

use clap::{Args, Subcommand};
use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_base::json;
use pcl_store::event::Note;
use pcl_store::records::{Goal, GoalStatus, Task, Verification, WorkflowRun};
use pcl_store::sharing::{Overruled, SharedId};
use pcl_store::{
    Created, EventType, Id, Kind, Lifecycle, Moved, Record, Store, Transaction, Vocabulary,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::common::{
    Edit, Many, Read, Summary, View, filled, json_text, list_overruled, listed, optional,
    reference, warn_of,
};
use crate::command::{Invocation, Run, commands};
use crate::output::Page;

commands! {
    pub enum Command {
        /// Add a goal
        Create(Create),
        /// List goals
        List(List),
        /// Show a goal and its tasks
        #[command(after_help = "Example:\n  pcl goal read G-0001")]
        Read(Read<GoalView>),
    }
    flatten { End(End) }
}

listed!(Goal, "goal", "goals": id, status, title);

/// Adds a goal that has only a title, and ends with its last task.
pub fn insert_titled(tx: &Transaction, title: &str) -> Result<Goal> {
    let plain =
        Create { title: title.into(), completion_json: "{}".into(), budget_json: "{}".into() };
    let mut goal = plain.apply(tx)?.record;
    goal.tie_to_its_tasks(tx)?;
    Ok(goal)
}

/// The goal that a `--goal` flag gives new work to.
pub fn for_new_work(tx: &Transaction, named: Option<String>) -> Result<Option<Goal>> {
    let Some(id) = reference(tx, Kind::Goal, named)? else { return Ok(None) };
    let mut goal = Goal::get(tx, id)?;
    goal.reopen_if_it_ended_itself(tx)?;
    if !goal.status.is_open() {
        warn_of(format_args!("{id} is {} but gets new work", goal.status));
    }
    Ok(Some(goal))
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl goal create --title \"Exact invoices\" --budget-json '{\"days\": 3}'"
)]
pub struct Create {
    /// What is to be reached, in a line
    #[arg(long, allow_hyphen_values = true)]
    pub title: String,
    /// When it counts as reached, as a JSON object
    #[arg(long, default_value = "{}")]
    pub completion_json: String,
    /// What it may cost, as a JSON object
    #[arg(long, default_value = "{}")]
    pub budget_json: String,
}

impl Edit for Create {
    type Report = Created<Goal>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let object = |flag, text| json::line(&json_text::<Map<_, _>>(flag, text)?);
        let mut goal = Goal::titled(tx, filled("title", &self.title)?)?;
        goal.completion_json = object("completion-json", &self.completion_json)?;
        goal.budget_json = object("budget-json", &self.budget_json)?;
        goal.insert(tx)?;
        tx.event(EventType::GoalCreated, goal.id, &json!({"title": goal.title}))?;
        Ok(goal.into())
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum End {
    /// Close a goal as reached
    #[command(
        after_help = "Example:\n  pcl goal close G-0001 --summary Shipped --evidence \"commit 4f2a\""
    )]
    Close {
        #[command(flatten)]
        args: Summary,
        /// What shows it; needed unless there is a --verification
        #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
        evidence: String,
        /// An approved verification of one of the goal's runs
        #[arg(long)]
        verification: Option<String>,
    },
    /// Give up a goal
    #[command(after_help = "Example:\n  pcl goal cancel G-0001 --summary \"No longer needed\"")]
    Cancel(Summary),
}

#[derive(Serialize, JsonSchema)]
pub struct Ending {
    pub goal_id: Id,
    #[serde(flatten)]
    pub note: Note,
    #[serde(flatten)]
    pub proof: Option<Proof>,
}

#[derive(Serialize, JsonSchema)]
pub struct Proof {
    pub evidence: String,
    pub verification_id: Option<Id>,
}

impl Edit for End {
    type Report = Moved<GoalStatus, Ending>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let (transition, args) = match &self {
            Self::Close { args, .. } => (Goal::CLOSE, args),
            Self::Cancel(args) => (Goal::CANCEL, args),
        };
        let (mut goal, note) = args.load::<Goal>(tx)?;
        // A person's word takes the place of an ending that came by itself.
        goal.reopen_if_it_ended_itself(tx)?;
        let mut ending = Ending { goal_id: goal.id, note, proof: None };
        if goal.status == transition.to {
            if let Self::Close { evidence, verification, .. } = self
                && (optional(&evidence).is_some() || verification.is_some())
            {
                ending.proof = Some(prove(tx, goal.id, evidence, verification)?);
            }
            tx.note(goal.id, &ending)?;
            return Ok(goal.unchanged(ending));
        }
        goal.advance(tx, transition, |goal| {
            require_no_active_run(tx, goal.id)?;
            if let Self::Close { evidence, verification, .. } = self {
                let proof = prove(tx, goal.id, evidence, verification)?;
                let mut completion: Map<_, _> = serde_json::from_str(&goal.completion_json)?;
                let mut closure = json!(proof);
                closure["summary"] = Value::from(ending.note.text());
                completion.insert("closure".into(), closure);
                goal.completion_json = json::line(&completion)?;
                ending.proof = Some(proof);
            }
            if let Some(task) =
                Task::of(tx, goal.id)?.iter().find(|task| !task.status.is_finished())
            {
                warn_of(format_args!("{} is still {}", task.id, task.status));
            }
            Ok(ending)
        })
    }
}

fn require_no_active_run(store: &Store, goal: Id) -> Result<()> {
    let mut runs = WorkflowRun::serving(store, goal)?;
    runs.retain(|run| run.status.is_active());
    let Some(run) = runs.first().map(|run| run.id) else { return Ok(()) };
    Err(Error::invalid_input(format!("goal {goal} still has the active run {run}"))
        .hint(format!("complete it, or run `pcl loop cancel {run} --summary \"...\"`"))
        .detail("goal_id", goal)
        .detail("active_workflow_runs", WorkflowRun::ids(&runs)))
}

fn prove(store: &Store, goal: Id, evidence: String, verification: Option<String>) -> Result<Proof> {
    let Some(named) = verification.as_deref().and_then(optional) else {
        return Ok(Proof { evidence: filled("evidence", &evidence)?, verification_id: None });
    };
    let approval = Verification::approval_for(store, &named, goal)?;
    Ok(Proof { evidence, verification_id: Some(approval.id) })
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl goal list --status open")]
pub struct List {
    /// Only goals with this status
    #[arg(long)]
    pub status: Option<String>,
}

impl Run for List {
    type Report = Many<Goal>;

    fn run(self, invocation: &Invocation) -> Result<Many<Goal>> {
        let status = GoalStatus::parse_optional("status", self.status)?;
        Many::load(invocation, |store| Goal::matching(store, status))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct GoalView {
    #[serde(flatten)]
    pub goal: Goal,
    pub tasks: Vec<Task>,
    /// Its id in every clone. Present from its first sync on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_id: Option<SharedId>,
    /// Values that lost to another clone's, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overruled: Vec<Overruled>,
}

impl View for GoalView {
    type Record = Goal;
    const KEYS: (&str, &str) = Goal::KEYS;

    fn of(goal: Goal, store: &Store, _: Now) -> Result<Self> {
        Ok(Self {
            tasks: Task::of(store, goal.id)?,
            shared_id: SharedId::of(store, goal.id)?,
            overruled: Overruled::of(store, goal.id)?,
            goal,
        })
    }

    fn describe(&self, page: &mut Page) {
        self.describe_fields(page, &["overruled"]);
        list_overruled(page, &self.overruled);
    }
}
