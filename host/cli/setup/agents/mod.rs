//! `pcl setup`: our server and skill in a project's own config for a coding agent.

use std::fs;
use std::path::Path;

use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files::is_inside;
use pcl_base::project::Project;
use schemars::JsonSchema;
use serde::Serialize;

use super::plan::{Action, Plan, Step};
use super::skill;
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod json;
mod toml;

/// The name of the server in a config, and of the program, which is looked up on `PATH` so that
/// the file can be committed.
const NAME: &str = "pcl";

#[derive(clap::Args)]
pub struct Setup {
    /// The agent to set up
    #[arg(ignore_case = true)]
    pub agent: Agent,
    /// Take the server and the skill out again
    #[arg(long)]
    pub remove: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Clone, Copy, Serialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Agent {
    Claude,
    Codex,
    Cursor,
}

#[derive(Serialize, JsonSchema)]
pub struct Registration {
    pub agent: Agent,
    pub root: String,
    pub dry_run: bool,
    pub changes: Vec<Step>,
    /// What the agent still asks of you.
    pub next_step: Option<&'static str>,
}

/// Where an agent looks, and how its config is written.
struct Layout {
    config: &'static str,
    skill: &'static str,
    args: &'static [&'static str],
    /// These two return the config's new text, or why it cannot be edited. An empty text stands for
    /// no file.
    add: fn(&str, &[&str]) -> Result<String, String>,
    remove: fn(&str) -> Result<String, String>,
    next_step: &'static str,
}

impl Agent {
    fn layout(self) -> Layout {
        match self {
            Self::Claude => Layout {
                config: ".mcp.json",
                skill: skill::CLAUDE,
                args: &["mcp"],
                add: json::add,
                remove: json::remove,
                next_step: "Start Claude Code here, and approve the pcl server when it asks.",
            },
            Self::Codex => Layout {
                config: ".codex/config.toml",
                skill: skill::SHARED,
                args: &["mcp"],
                add: toml::add,
                remove: toml::remove,
                next_step: "Start Codex here. It reads this config only in a project you trust.",
            },
            Self::Cursor => Layout {
                config: ".cursor/mcp.json",
                skill: skill::SHARED,
                // Cursor makes no promise about the folder that it starts a server in.
                args: &["mcp", "--root", "${workspaceFolder}"],
                add: json::add,
                remove: json::remove,
                next_step: "Open this folder in Cursor, and enable pcl in its MCP settings.",
            },
        }
    }
}

impl Run for Setup {
    type Report = Registration;

    fn run(self, invocation: &Invocation) -> Result<Registration> {
        let tree = Project::find_or_place(&invocation.folder).tree;
        let layout = self.agent.layout();
        refuse_personal_config(&tree, &layout)?;
        let mut plan = Plan::default();
        self.plan_config(&mut plan, &tree, &layout)?;
        skill::plan(&mut plan, &tree, layout.skill, self.remove)?;
        if !self.dry_run {
            plan.apply()?;
        }
        Ok(Registration {
            agent: self.agent,
            root: tree.display().to_string(),
            dry_run: self.dry_run,
            changes: plan.steps,
            next_step: (!self.remove && !self.dry_run).then_some(layout.next_step),
        })
    }
}

impl Setup {
    fn plan_config(&self, plan: &mut Plan, tree: &Path, layout: &Layout) -> Result<()> {
        let (name, reason) = (layout.config, "the MCP server");
        let old = read(tree, name)?.unwrap_or_default();
        let new = if self.remove { (layout.remove)(&old) } else { (layout.add)(&old, layout.args) };
        let contents = match new.map_err(|cause| unusable(name, &cause))? {
            new if new == old => None,
            new if new.trim().is_empty() => {
                plan.remove(tree, name, reason);
                return Ok(());
            }
            new if old.contains("\r\n") => Some(new.replace("\r\n", "\n").replace('\n', "\r\n")),
            new => Some(new),
        };
        plan.file(tree, name, reason, |_| Ok(contents.map(String::into_bytes)))
    }
}

/// The same names under the home folder, or behind a link, hold settings for every project.
fn refuse_personal_config(tree: &Path, layout: &Layout) -> Result<()> {
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    if home.as_deref() == Some(tree) {
        return Err(Error::invalid_input("this is your home folder, not a project")
            .hint("run `pcl setup` inside the project"));
    }
    match [layout.config, layout.skill].into_iter().find(|it| !is_inside(tree, &tree.join(it))) {
        Some(name) => Err(unusable(name, "it does not lie in the project")),
        None => Ok(()),
    }
}

fn read(tree: &Path, name: &str) -> Result<Option<String>> {
    let path = tree.join(name);
    if !path.exists() {
        return Ok(None);
    }
    let bytes = fs::read(&path).reading(&path)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (_, _, true) => Err(unusable(name, "it is not UTF-8")),
        (text, ..) => Ok(Some(text.into())),
    }
}

fn unusable(name: &str, cause: &str) -> Error {
    Error::invalid_input(format!("{name} was left as it is: {cause}"))
        .hint("mend it and run the command again, or register `pcl mcp` in it yourself")
        .detail("path", name)
}

impl Report for Registration {
    fn render(&self, page: &mut Page) {
        let row = |step: &Step| {
            let action = match step.action {
                Action::Create => "create",
                Action::Update => "update",
                Action::Remove => "remove",
                Action::Skip => "no change",
            };
            [action.into(), step.path.clone(), step.reason.into()]
        };
        page.table(["ACTION", "PATH", "WHAT"], self.changes.iter().map(row));
        if self.dry_run {
            page.block("\nThis was a dry run; nothing was written.");
        } else if let Some(next_step) = self.next_step {
            page.block(&format!("\n{next_step}"));
        }
    }
}
