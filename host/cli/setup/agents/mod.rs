//! `pcl setup`: our server, skill and hooks in a project's own config for a coding agent.

use std::fs;
use std::path::Path;

use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files::is_inside;
use pcl_base::project::Project;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::plan::{Action, Plan, Step};
use super::skill;
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod hooks;
mod json;
mod toml;

use json::{Document, Edited};

/// The name of the server in a config, and of the program, which is looked up on `PATH` so that
/// the file can be committed.
const NAME: &str = "pcl";

#[derive(clap::Args)]
pub struct Setup {
    /// The agent to set up
    #[arg(ignore_case = true)]
    pub agent: Agent,
    /// Leave the hooks out, and take out any that are there
    #[arg(long, conflicts_with = "remove")]
    pub no_hooks: bool,
    /// Take the server, the skill and the hooks out again
    #[arg(long)]
    pub remove: bool,
    /// Show what would change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Agent {
    Claude,
    Codex,
    Cursor,
    Gemini,
    Copilot,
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

/// Where an agent looks.
struct Layout {
    server: &'static str,
    hooks: &'static str,
    skill: &'static str,
    next_step: &'static str,
}

impl Agent {
    fn layout(self) -> Layout {
        match self {
            Self::Claude => Layout {
                server: ".mcp.json",
                hooks: ".claude/settings.json",
                skill: skill::CLAUDE,
                next_step: "Start Claude Code here, and approve the pcl server when it asks.",
            },
            Self::Codex => Layout {
                server: ".codex/config.toml",
                hooks: ".codex/hooks.json",
                skill: skill::SHARED,
                next_step: "Start Codex here and trust the project. It runs no hook until you approve it in /hooks.",
            },
            Self::Cursor => Layout {
                server: ".cursor/mcp.json",
                hooks: ".cursor/hooks.json",
                skill: skill::SHARED,
                next_step: "Open this folder in Cursor, and enable pcl in its MCP settings.",
            },
            Self::Gemini => Layout {
                server: ".gemini/settings.json",
                hooks: ".gemini/settings.json",
                skill: skill::SHARED,
                next_step: "Start Gemini CLI here, and trust the folder.",
            },
            Self::Copilot => Layout {
                server: ".github/mcp.json",
                hooks: ".github/hooks/pcl.json",
                skill: skill::SHARED,
                next_step: "Start Copilot CLI here, and trust the folder.",
            },
        }
    }

    /// Whether `tree` has hooks of ours for this agent.
    pub fn has_hooks_in(self, tree: &Path) -> bool {
        let text = read(tree, self.layout().hooks).ok().flatten();
        text.is_some_and(|text| text.contains(hooks::OUR_COMMAND))
    }
}

impl Run for Setup {
    type Report = Registration;

    fn run(self, invocation: &Invocation) -> Result<Registration> {
        let tree = Project::find_or_place(&invocation.folder).tree;
        let layout = self.agent.layout();
        refuse_personal_config(&tree, &layout)?;
        let mut plan = Plan::default();
        let has_one_config = layout.server == layout.hooks;
        if has_one_config {
            let edit = |text: &str| self.edit_hooks(&self.edit_server(text)?);
            plan_config(&mut plan, &tree, layout.server, "the MCP server and the hooks", edit)?;
        } else {
            let edit = |text: &str| self.edit_server(text);
            plan_config(&mut plan, &tree, layout.server, "the MCP server", edit)?;
        }
        skill::plan(&mut plan, &tree, layout.skill, self.remove)?;
        // A config that holds nothing of ours must not stop us from leaving it alone.
        if !has_one_config && (self.wants_hooks() || self.agent.has_hooks_in(&tree)) {
            plan_config(&mut plan, &tree, layout.hooks, "the hooks", |text| self.edit_hooks(text))?;
        }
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
    fn wants_hooks(&self) -> bool {
        !self.remove && !self.no_hooks
    }

    fn edit_server(&self, text: &str) -> Edited<String> {
        let args: &[&str] = match self.agent {
            // Cursor makes no promise about the folder that it starts a server in.
            Agent::Cursor => &["mcp", "--root", "${workspaceFolder}"],
            _ => &["mcp"],
        };
        if self.agent == Agent::Codex {
            return if self.remove { toml::remove(text) } else { toml::add(text, args) };
        }
        let path = ["mcpServers", NAME];
        self.edit_json(text, |document| {
            if self.remove {
                return document.remove(&path);
            }
            document.insert(&path, &json!({"type": "stdio", "command": NAME, "args": args}))
        })
    }

    fn edit_hooks(&self, text: &str) -> Edited<String> {
        let edit = if self.wants_hooks() { hooks::add } else { hooks::remove };
        self.edit_json(text, |document| edit(document, self.agent))
    }

    fn edit_json(&self, text: &str, edit: impl FnOnce(&mut Document) -> Edited) -> Edited<String> {
        let mut document = Document::parse(text, self.agent == Agent::Gemini)?;
        let before = document.get(&[]);
        edit(&mut document)?;
        Ok(if document.get(&[]) == before { text.into() } else { document.into_text() })
    }
}

/// `edit` returns the config's new text. An empty text stands for no file.
fn plan_config(
    plan: &mut Plan,
    tree: &Path,
    name: &str,
    reason: &'static str,
    edit: impl FnOnce(&str) -> Edited<String>,
) -> Result<()> {
    if !is_inside(tree, &tree.join(name)) {
        return Err(unusable(name, "it does not lie in the project"));
    }
    let old = read(tree, name)?.unwrap_or_default();
    let contents = match edit(&old).map_err(|cause| unusable(name, &cause))? {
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

/// The same names under the home folder, or behind a link, hold settings for every project.
fn refuse_personal_config(tree: &Path, layout: &Layout) -> Result<()> {
    let home = std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok());
    if home.as_deref() == Some(tree) {
        return Err(Error::invalid_input("this is your home folder, not a project")
            .hint("run `pcl setup` inside the project"));
    }
    if !is_inside(tree, &tree.join(layout.skill)) {
        return Err(unusable(layout.skill, "it does not lie in the project"));
    }
    Ok(())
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
        .hint("mend it, and run the command again")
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
