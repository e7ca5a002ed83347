//! The `change_task` tool: five commands behind one flat schema, which every client can offer.

use pcl_base::error::{Error, Result};
use pcl_store::records::TaskStatus;
use schemars::JsonSchema;
use serde::Deserialize;

use super::entry::Arguments;
use super::reply::Reply;
use crate::command::{Dispatch, Invocation};
use crate::records::task::{self};

/// Change tasks. Each action takes: create (title, description?, priority?, owner?, goal?); claim
/// the next ready one (owner, goal?); status (id, status, reason); depend and undepend (id, on).
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ChangeTask {
    action: Action,
    id: Option<String>,
    title: Option<String>,
    description: Option<String>,
    /// Lower goes first
    priority: Option<i64>,
    owner: Option<String>,
    goal: Option<String>,
    #[schemars(with = "Option<TaskStatus>")]
    status: Option<String>,
    reason: Option<String>,
    /// The task that comes first
    on: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Create,
    Claim,
    Status,
    Depend,
    Undepend,
}

impl Arguments for ChangeTask {
    const NAME: &str = "change_task";
    const WRITES: bool = true;

    fn call(mut self, invocation: &Invocation) -> Result<Reply> {
        let command = self.take_command()?;
        self.refuse_leftovers()?;
        Ok(Reply::plain(&*command.dispatch(invocation)?))
    }
}

impl ChangeTask {
    fn take_command(&mut self) -> Result<task::Command> {
        Ok(match self.action {
            Action::Create => task::Command::Create(task::Create {
                title: needed("title", &mut self.title)?,
                description: self.description.take().unwrap_or_default(),
                priority: self.priority.take(),
                owner: self.owner.take(),
                goal: self.goal.take(),
                ..Default::default()
            }),
            Action::Claim => task::Command::Claim(task::Claim {
                owner: needed("owner", &mut self.owner)?,
                goal: self.goal.take(),
                own_checks: Default::default(),
            }),
            Action::Status => task::Command::Status(task::SetStatus {
                id: needed("id", &mut self.id)?,
                status: needed("status", &mut self.status)?,
                reason: needed("reason", &mut self.reason)?,
            }),
            Action::Depend => task::Command::Depend(task::Depend { pair: self.take_pair()? }),
            Action::Undepend => task::Command::Undepend(task::Undepend { pair: self.take_pair()? }),
        })
    }

    fn take_pair(&mut self) -> Result<task::Pair> {
        Ok(task::Pair { id: needed("id", &mut self.id)?, on: needed("on", &mut self.on)? })
    }

    /// Ignoring `id` on a claim, say, would take another task than the one that was meant.
    fn refuse_leftovers(&self) -> Result<()> {
        let given = [
            ("id", self.id.is_some()),
            ("title", self.title.is_some()),
            ("description", self.description.is_some()),
            ("priority", self.priority.is_some()),
            ("owner", self.owner.is_some()),
            ("goal", self.goal.is_some()),
            ("status", self.status.is_some()),
            ("reason", self.reason.is_some()),
            ("on", self.on.is_some()),
        ];
        match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((field, _)) => Err(misfit("does not take", field)),
            None => Ok(()),
        }
    }
}

fn needed(field: &str, value: &mut Option<String>) -> Result<String> {
    value.take().ok_or_else(|| misfit("needs", field))
}

fn misfit(how: &str, field: &str) -> Error {
    Error::invalid_input(format!("this action {how} `{field}`"))
        .hint("the tool's description lists the arguments of each action")
        .detail("field", field)
}
