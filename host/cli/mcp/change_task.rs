//! The `change_task` tool: eight commands behind one flat schema, which every client can offer.

use std::path::PathBuf;

use pcl_base::error::{Error, Result};
use pcl_base::files::is_inside;
use pcl_base::project::Project;
use pcl_store::records::TaskStatus;
use schemars::JsonSchema;
use serde::Deserialize;

use super::entry::Arguments;
use super::reply::Reply;
use crate::command::{Dispatch, Invocation};
use crate::records::task;

/// Actions: create (title, description?, priority?, owner?, goal?); edit (id, any of those); note
/// (id, text); claim the next ready task (owner, goal?); status (id, status, reason); depend,
/// undepend (id waits on); import (file: checklist, GitHub JSON or beads).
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
    on: Option<String>,
    text: Option<String>,
    file: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Create,
    Edit,
    Note,
    Claim,
    Status,
    Depend,
    Undepend,
    Import,
}

impl Arguments for ChangeTask {
    const NAME: &str = "change_task";
    const WRITES: bool = true;

    fn call(mut self, invocation: &Invocation) -> Result<Reply> {
        let command = self.take_command(invocation)?;
        self.refuse_leftovers()?;
        Ok(Reply::plain(&*command.dispatch(invocation)?))
    }
}

impl ChangeTask {
    fn take_command(&mut self, invocation: &Invocation) -> Result<task::Command> {
        Ok(match self.action {
            Action::Create => task::Command::Create(task::Create {
                title: needed("title", &mut self.title)?,
                description: self.description.take().unwrap_or_default(),
                priority: self.priority.take(),
                owner: self.owner.take(),
                goal: self.goal.take(),
                ..Default::default()
            }),
            Action::Edit => task::Command::Edit(task::EditTask {
                id: needed("id", &mut self.id)?,
                title: self.title.take(),
                description: self.description.take(),
                priority: self.priority.take(),
                owner: self.owner.take(),
                goal: self.goal.take(),
                ..Default::default()
            }),
            Action::Note => task::Command::Note(task::AddNote {
                id: needed("id", &mut self.id)?,
                text: needed("text", &mut self.text)?,
            }),
            Action::Import => task::Command::Import(task::Import {
                file: project_file(invocation, &needed("file", &mut self.file)?)?,
                goal: self.goal.take(),
                dry_run: false,
            }),
            Action::Claim => task::Command::Claim(task::Claim {
                owner: needed("owner", &mut self.owner)?,
                goal: self.goal.take(),
                sync: None,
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
            ("text", self.text.is_some()),
            ("file", self.file.is_some()),
        ];
        match given.into_iter().find(|(_, is_given)| *is_given) {
            Some((field, _)) => Err(misfit("does not take", field)),
            None => Ok(()),
        }
    }
}

/// The path is absolute, so that `-` cannot stand for the server's own input.
fn project_file(invocation: &Invocation, name: &str) -> Result<PathBuf> {
    let path = invocation.folder.join(name);
    if is_inside(&Project::find_or_place(&invocation.folder).tree, &path) && path.is_file() {
        return Ok(path);
    }
    Err(Error::invalid_input(format!("{name} is not a file in the project"))
        .hint("over MCP, only a file inside the project can be imported")
        .detail("path", name))
}

fn needed(field: &str, value: &mut Option<String>) -> Result<String> {
    value.take().ok_or_else(|| misfit("needs", field))
}

fn misfit(how: &str, field: &str) -> Error {
    Error::invalid_input(format!("this action {how} `{field}`"))
        .hint("the tool's description lists the arguments of each action")
        .detail("field", field)
}
