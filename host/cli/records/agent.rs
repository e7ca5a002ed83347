//! The agents that jobs can be leased to.

use clap::Args;
use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_base::json;
use pcl_store::event::Note;
use pcl_store::records::{Adapter, Agent, AgentStatus, Job};
use pcl_store::{Created, EventType, Id, Kind, Lifecycle, Record, Store, Transaction};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, json};

use super::common::{Edit, Many, Read, Reason, View, cell, filled, json_text, one_of};
use crate::command::{Invocation, Run, commands};
use crate::output::{Page, Report};

commands! {
    pub enum Command {
        /// Add an agent
        Register(Register),
        /// List agents and their leases
        List(List),
        /// Show an agent
        #[command(after_help = "Example:\n  pcl agent read A-0001")]
        Read(Read<AgentView>),
        /// Change, pause or reactivate an agent
        Update(Update),
        /// Take an agent out of use
        Retire(Retire),
    }
}

/// Checks what was typed into the fields, and gives them their stored form.
fn normalise(agent: &mut Agent, store: &Store) -> Result<()> {
    agent.name = filled("name", &agent.name)?;
    agent.role = filled("role", &agent.role)?;
    agent.metadata_json =
        json::line(&json_text::<Map<_, _>>("metadata-json", &agent.metadata_json)?)?;
    if agent.max_concurrency < 1 {
        return Err(Error::invalid_input("--max-concurrency must be at least 1")
            .hint("to give an agent no jobs, use `pcl agent update --status paused`")
            .detail("max_concurrency", agent.max_concurrency));
    }
    if let Some(other) = Agent::named(store, &agent.name)?
        && other.id != agent.id
    {
        return Err(Error::invalid_input(format!(
            "{} is already named `{}`",
            other.id, other.name
        ))
        .hint("choose another name")
        .detail("name", other.name));
    }
    Ok(())
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl agent register --name ada --role implementer --adapter claude_manual"
)]
pub struct Register {
    /// A name that no other agent has
    #[arg(long)]
    pub name: String,
    /// The role it plays in workflows
    #[arg(long)]
    pub role: String,
    /// How it is started
    #[arg(long, ignore_case = true, value_parser = one_of::<Adapter>())]
    pub adapter: Adapter,
    /// How many jobs it may lease at once
    #[arg(long, default_value_t = 1, allow_negative_numbers = true)]
    pub max_concurrency: i64,
    /// Your own notes, as a JSON object
    #[arg(long, default_value = "{}")]
    pub metadata_json: String,
}

impl Edit for Register {
    type Report = Created<Agent>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let mut agent = Agent {
            id: tx.next_id(Kind::Agent)?,
            name: self.name,
            role: self.role,
            adapter: self.adapter,
            max_concurrency: self.max_concurrency,
            status: AgentStatus::Active,
            metadata_json: self.metadata_json,
            created_at: tx.time(),
            updated_at: tx.time(),
        };
        normalise(&mut agent, tx)?;
        agent.create(tx, EventType::AgentRegistered, ())
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl agent update A-0001 --status paused --reason \"Out of credit\""
)]
pub struct Update {
    #[command(flatten)]
    pub args: Reason,
    /// A name that no other agent has
    #[arg(long)]
    pub name: Option<String>,
    /// The role it plays in workflows
    #[arg(long)]
    pub role: Option<String>,
    /// How it is started
    #[arg(long, ignore_case = true, value_parser = one_of::<Adapter>())]
    pub adapter: Option<Adapter>,
    /// How many jobs it may lease at once
    #[arg(long, allow_negative_numbers = true)]
    pub max_concurrency: Option<i64>,
    /// Your own notes, as a JSON object
    #[arg(long)]
    pub metadata_json: Option<String>,
    /// active or paused
    #[arg(long, ignore_case = true, value_parser = one_of::<AgentStatus>(), hide_possible_values = true)]
    pub status: Option<AgentStatus>,
}

#[derive(Serialize, JsonSchema)]
pub struct Revised {
    pub agent: AgentView,
    #[serde(flatten)]
    pub note: Note,
}

impl Edit for Update {
    type Report = Revised;

    fn apply(self, tx: &Transaction) -> Result<Revised> {
        fn set<T>(field: &mut T, given: Option<T>) -> bool {
            let Some(value) = given else { return false };
            *field = value;
            true
        }

        let (before, note) = self.args.load::<Agent>(tx)?;
        let mut agent = Agent { updated_at: tx.time(), ..before.clone() };
        if self.status == Some(AgentStatus::Retired) {
            return Err(Error::invalid_input("an update cannot retire an agent")
                .hint(format!("run `pcl agent retire {} --reason \"...\"`", agent.id)));
        }
        let given = [
            ("adapter", set(&mut agent.adapter, self.adapter)),
            ("max_concurrency", set(&mut agent.max_concurrency, self.max_concurrency)),
            ("metadata_json", set(&mut agent.metadata_json, self.metadata_json)),
            ("name", set(&mut agent.name, self.name)),
            ("role", set(&mut agent.role, self.role)),
            ("status", set(&mut agent.status, self.status)),
        ];
        let fields: Vec<_> =
            given.into_iter().filter_map(|(field, set)| set.then_some(field)).collect();
        if fields.is_empty() {
            return Err(Error::invalid_input("there is nothing to update")
                .hint("add a flag such as --status or --max-concurrency")
                .detail("agent_id", agent.id));
        }
        normalise(&mut agent, tx)?;
        agent.save(tx)?;
        let payload = json!({"reason": note.text(), "updated_fields": fields, "before": before, "after": agent});
        tx.event(EventType::AgentUpdated, agent.id, &payload)?;
        Ok(Revised { agent: AgentView::of(agent, tx, tx.now)?, note })
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl agent retire A-0001 --reason \"Replaced by A-0002\"")]
pub struct Retire {
    #[command(flatten)]
    pub args: Reason,
}

impl Edit for Retire {
    type Report = Revised;

    fn apply(self, tx: &Transaction) -> Result<Revised> {
        let (mut agent, note) = self.args.load::<Agent>(tx)?;
        let leases = Job::leased_by(tx, agent.id, tx.now)?;
        if let Some(job) = leases.first() {
            return Err(Error::invalid_input(format!("{} holds a lease on {job}", agent.id))
                .hint(format!("end the job, or run `pcl jobs release {job} --reason \"...\"`"))
                .detail("agent_id", agent.id)
                .detail("active_job_ids", &leases));
        }
        agent.advance(tx, Agent::RETIRE, |_| Ok(&note))?;
        Ok(Revised { agent: AgentView::of(agent, tx, tx.now)?, note })
    }
}

impl Report for Revised {
    fn render(&self, page: &mut Page) {
        self.agent.describe(page);
    }
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl agent list --status active")]
pub struct List {
    /// Only agents with this status
    #[arg(long, ignore_case = true, value_parser = one_of::<AgentStatus>())]
    pub status: Option<AgentStatus>,
}

impl Run for List {
    type Report = Many<AgentView>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        Many::load(invocation, |store| Agent::matching(store, self.status))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct AgentView {
    #[serde(flatten)]
    pub agent: Agent,
    pub active_job_ids: Vec<Id>,
    pub active_lease_count: usize,
}

impl View for AgentView {
    type Record = Agent;
    const KEYS: (&str, &str) = ("agent", "agents");

    fn of(agent: Agent, store: &Store, now: Now) -> Result<Self> {
        let active_job_ids = Job::leased_by(store, agent.id, now)?;
        Ok(Self { agent, active_lease_count: active_job_ids.len(), active_job_ids })
    }

    fn table(views: &[Self], page: &mut Page) {
        let row = |Self { agent, active_job_ids, .. }: &Self| {
            [
                cell(agent.id),
                cell(agent.status),
                cell(&agent.name),
                cell(&agent.role),
                cell(active_job_ids),
            ]
        };
        page.table(["ID", "STATUS", "NAME", "ROLE", "LEASES"], views.iter().map(row));
    }
}
