//! `pcl hook`: what a coding agent runs by itself, at fixed moments of a conversation.
//!
//! A hook never stands in the way by accident. It exits with 0 whatever happens, and says nothing
//! unless it is sure.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_base::{files, terminal};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::backlog::TASK_VARIABLE;
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};
use crate::setup::Agent;

mod conversation;
mod payload;
mod prompt;
mod reply;
mod start;
mod stop;

use conversation::Conversation;
use payload::Payload;
use reply::Reply;

#[derive(clap::Args)]
pub struct Hook {
    /// The moment of the conversation
    pub event: Event,
    /// The agent that calls, which decides the form of the reply
    #[arg(long, ignore_case = true)]
    pub agent: Agent,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Event {
    /// It begins, is resumed, or has been compacted
    Start,
    /// The user has sent a prompt
    Prompt,
    /// A tool that can write files is about to run
    BeforeTool,
    /// Such a tool has ended
    AfterTool,
    /// The agent wants to end its turn
    Stop,
}

#[derive(Serialize, JsonSchema)]
pub struct Answered {
    /// What the agent reads, in its own format. Without `--json`, it is all that is printed.
    pub reply: Option<Value>,
}

impl Run for Hook {
    type Report = Answered;

    fn run(self, invocation: &Invocation) -> Result<Answered> {
        if io::stdin().is_terminal() {
            return Err(Error::invalid_input("a hook reads an agent's JSON from stdin")
                .hint("run `pcl setup claude` to have an agent call it"));
        }
        let reply = Payload::read().and_then(|payload| self.answer(invocation, &payload));
        let reply = reply.unwrap_or_else(|error| {
            terminal::warn(&format!("the hook did nothing: {error}"));
            Reply::Nothing
        });
        Ok(Answered { reply: reply.in_format_of(self.agent, self.event) })
    }
}

impl Hook {
    fn answer(&self, invocation: &Invocation, payload: &Payload) -> Result<Reply> {
        // `pcl run` gives its agent a pack, and runs `finish` after it.
        let is_under_run = std::env::var_os(TASK_VARIABLE).is_some_and(|task| !task.is_empty());
        if payload.is_from_another_agent(self.agent)
            || (is_under_run && !payload.has_lost_context())
        {
            return Ok(Reply::Nothing);
        }
        let Some((folder, project)) = self.find_project(invocation, payload) else {
            return Ok(Reply::Nothing);
        };
        let (invocation, agent) = (&Invocation { folder, ..invocation.clone() }, self.agent);
        let open = |id| Conversation::open(&project, id);
        match (self.event, payload.conversation_id()) {
            (Event::Start, _) => start::answer(invocation, &project, payload, is_under_run),
            (_, None) => Ok(Reply::Nothing),
            (Event::Prompt, Some(id)) => {
                prompt::answer(invocation, &project, agent, payload, open(id)?)
            }
            (Event::Stop, Some(id)) => {
                stop::answer(invocation, &project, agent, payload, open(id)?)
            }
            (Event::BeforeTool | Event::AfterTool, Some(id)) => {
                let mut conversation = open(id)?;
                conversation.note_tool(&project, agent, self.event == Event::BeforeTool)?;
                conversation.save()?;
                Ok(Reply::Nothing)
            }
        }
    }

    /// The project that the agent is in now, or else the one that it was started in.
    fn find_project(
        &self,
        invocation: &Invocation,
        payload: &Payload,
    ) -> Option<(PathBuf, Project)> {
        let mut folders = payload.folders();
        folders.push(invocation.folder.clone());
        folders.extend(std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from));
        for folder in folders.iter().filter(|folder| folder.is_dir()) {
            let Ok(folder) = files::absolute(folder) else { continue };
            if let Some(project) = Project::find_or_configured(&folder) {
                return Some((folder, project));
            }
            // Hooks in the user's own settings run in every repository, and must leave those clean.
            let project = Project::find_or_place(&folder);
            if project.has_git() && self.agent.has_hooks_in(&project.tree) {
                return Some((folder, project));
            }
        }
        None
    }
}

impl Report for Answered {
    fn render(&self, page: &mut Page) {
        if let Some(reply) = &self.reply {
            page.line(reply);
        }
    }
}
