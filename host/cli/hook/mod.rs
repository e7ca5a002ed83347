//! `pcl hook`: what a coding agent runs by itself, at fixed moments of a conversation.
//!
//! A hook never stands in the way by accident. It exits with 0 whatever happens, and says nothing
//! unless it is sure.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_base::{files, terminal};
use pcl_store::Store;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::backlog::TASK_VARIABLE;
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};
use crate::setup::Agent;

mod conversation;
mod payload;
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
        let Some((folder, project)) = find_project(invocation, payload) else {
            return Ok(Reply::Nothing);
        };
        let invocation = Invocation { folder, ..invocation.clone() };
        if self.event == Event::Start {
            return start::answer(&invocation, &project, payload, is_under_run);
        }
        let Some(id) = payload.conversation_id() else { return Ok(Reply::Nothing) };
        let mut conversation = Conversation::open(&project, id)?;
        match self.event {
            Event::Stop => stop::answer(&invocation, &project, self.agent, payload, conversation),
            Event::BeforeTool | Event::AfterTool => {
                conversation.note_tool(&project, self.agent, self.event == Event::BeforeTool)?;
                conversation.save().map(|()| Reply::Nothing)
            }
            Event::Start | Event::Prompt => {
                conversation.note_prompt(Store::open_if_present(&project)?.as_ref())?;
                conversation.save().map(|()| Reply::Nothing)
            }
        }
    }
}

/// The project that the agent is in now, or else the one that it was started in.
fn find_project(invocation: &Invocation, payload: &Payload) -> Option<(PathBuf, Project)> {
    let mut folders = payload.folders();
    folders.push(invocation.folder.clone());
    folders.extend(std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from));
    folders.into_iter().filter(|folder| folder.is_dir()).find_map(|folder| {
        let folder = files::absolute(&folder).ok()?;
        let project = Project::find(&folder).ok()?;
        Some((folder, project))
    })
}

impl Report for Answered {
    fn render(&self, page: &mut Page) {
        if let Some(reply) = &self.reply {
            page.line(reply);
        }
    }
}
