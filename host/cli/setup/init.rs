//! `pcl init`: the state folder, `pcl.yaml`, and what agents need to know.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use pcl_base::error::Result;
use pcl_base::json::spelled;
use pcl_base::project::{CONFIG_FILE, Project, STATE_FOLDER, STATE_IGNORE_RULES};
use pcl_base::{files, terminal};
use pcl_store::event::Subject;
use pcl_store::{EventType, Store};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::checks::{Check, Proposal, missing_programs, propose_checks};
use super::plan::{self, Action, Plan, Step};
use super::{instructions, skill};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};
use crate::records::BUILT_IN_WORKFLOWS;

/// For the project's own `.gitignore`. They hold in a clone whose state the Python tool makes.
const LOCAL_STATE: [&str; 8] = [
    "project.db",
    "project.db-*",
    "events.jsonl",
    "*.lock",
    "evidence/",
    "worktrees/",
    "tmp/",
    "cache/",
];

#[derive(clap::Args)]
pub struct Init {
    /// Set up exactly this folder, even inside another project
    #[arg(long, value_name = "DIR")]
    pub target: Option<PathBuf>,
    /// Rewrite the skill, the built-in workflows and the instruction block; pcl.yaml is kept
    #[arg(long)]
    pub force: bool,
    /// Leave CLAUDE.md alone
    #[arg(long)]
    pub no_claude: bool,
    /// Show what would be written, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Initialized {
    pub root: String,
    /// Whether the database is new.
    pub created: bool,
    pub event_appended: bool,
    pub dry_run: bool,
    pub changes: Vec<Step>,
    /// The commands put in a new `pcl.yaml`, by name.
    pub proposed_checks: BTreeMap<&'static str, String>,
    /// Always empty: a problem stops the command with an error.
    pub errors: Vec<String>,
}

impl Run for Init {
    type Report = Initialized;

    fn run(self, invocation: &Invocation) -> Result<Initialized> {
        let project = match &self.target {
            Some(target) => Project::at(&files::absolute(&invocation.folder.join(target))?),
            None if !invocation.folder.is_dir() => Project::at(&invocation.folder),
            None => Project::find_or_configured(&invocation.folder)
                .unwrap_or_else(|| Project::at(&invocation.folder)),
        };
        let root = project.tree.to_string_lossy().into_owned();
        let existing = Store::open_if_present(&project)?;
        let created = existing.is_none();
        let is_configured = project.tree.join(CONFIG_FILE).exists();
        let proposal =
            if is_configured { Proposal::default() } else { propose_checks(&project.tree) };
        let mut plan = self.plan(&project, &proposal.checks)?;
        let mut event_appended = false;
        if !self.dry_run {
            // Files first: the event then promises that they were written.
            plan.apply()?;
            let store = match existing {
                Some(store) => store,
                None => Store::open_or_create(&project, invocation.now)?,
            };
            event_appended = store.write(invocation.now, |tx| {
                let is_news = self.force || !tx.is_set_up()?;
                if is_news {
                    let payload = json!({"root": root, "created": created, "force": self.force});
                    tx.event(EventType::ProjectInitialized, Subject::Project, &payload)?;
                }
                Ok(is_news)
            })?;
        }
        let action = if created { Action::Create } else { Action::Skip };
        let path = format!("{STATE_FOLDER}/project.db");
        plan.steps.insert(0, Step { action, path, reason: "tasks, evidence and events" });
        warn_about(&proposal, &project.tree);
        Ok(Initialized {
            root,
            created: created && !self.dry_run,
            event_appended,
            dry_run: self.dry_run,
            changes: plan.steps,
            proposed_checks: proposal.checks.into_iter().collect(),
            errors: vec![],
        })
    }
}

impl Init {
    fn plan(&self, project: &Project, checks: &[Check]) -> Result<Plan> {
        let Project { root, tree } = project;
        let mut plan = Plan::default();
        let template = |text: &'static str| {
            move |old: Option<&[u8]>| Ok((old.is_none() || self.force).then(|| text.into()))
        };

        // The folder's own rules also hold in a main checkout that lacks this worktree's .gitignore.
        let name = format!("{STATE_FOLDER}/.gitignore");
        plan.file(root, &name, "keeps local state out of git", |old| {
            // Version 1.0 could write `*`, which would keep the workflows out too.
            Ok(matches!(old, None | Some(b"*\n")).then(|| STATE_IGNORE_RULES.into()))
        })?;
        for (id, yaml) in BUILT_IN_WORKFLOWS {
            let name = format!("{STATE_FOLDER}/workflows/{id}.yaml");
            plan.file(root, &name, "a built-in workflow", template(yaml))?;
        }
        plan.file(tree, CONFIG_FILE, "check commands and settings", |old| {
            Ok(old.is_none().then(|| settings(tree, checks).into()))
        })?;
        plan.file(tree, skill::SHARED, "the skill for agents", template(skill::TEXT))?;
        if self.force && tree.join(skill::CLAUDE).exists() {
            plan.file(tree, skill::CLAUDE, "the skill for Claude Code", template(skill::TEXT))?;
        }
        skill::remove_second_skills(&mut plan, tree);
        instructions::plan_agents(&mut plan, tree, self.force)?;
        if !self.no_claude {
            instructions::plan_claude(&mut plan, tree, self.force)?;
        }
        plan.file(tree, ".gitignore", "keeps local state out of git", |old| {
            let rules = LOCAL_STATE.map(|name| format!("{STATE_FOLDER}/{name}"));
            Ok(plan::with_lines(old.unwrap_or_default(), "pcl's local state", &rules))
        })?;
        Ok(plan)
    }
}

fn warn_about(proposal: &Proposal, tree: &Path) {
    for (command, step) in &proposal.left_out {
        terminal::warn(&format!("`{command}` is not made a check, because `{step}` edits files"));
    }
    let checks: Vec<_> = proposal.checks.iter().map(|(name, it)| (*name, it.as_str())).collect();
    for missing in missing_programs(tree, &checks) {
        terminal::warn(&format!("{missing}; {}", missing.hint()));
    }
}

/// A JSON string is also a YAML string, whatever it holds.
fn settings(tree: &Path, checks: &[Check]) -> String {
    let blank = [("test", String::new())];
    let checks = if checks.is_empty() { &blank } else { checks };
    let commands: String =
        checks.iter().map(|(name, command)| format!("  {name}: {}\n", json!(command))).collect();
    let name = json!(tree.file_name().unwrap_or_default().to_string_lossy());
    let template = include_str!("templates/pcl.yaml");
    template.replace("{commands}", &commands).replace("{name}", &name.to_string())
}

impl Report for Initialized {
    fn render(&self, page: &mut Page) {
        let written = self.changes.iter().filter(|step| step.action != Action::Skip);
        let row = |step: &Step| [spelled(step.action), step.path.clone(), step.reason.into()];
        let rows: Vec<_> = written.map(row).collect();
        if rows.is_empty() {
            return page.line(format_args!("Already set up: {}", self.root));
        }
        page.table(["ACTION", "PATH", "PURPOSE"], rows);
        if !self.proposed_checks.is_empty() {
            page.heading("Checks that `pcl finish` will run");
            page.fields(
                self.proposed_checks.iter().map(|(name, command)| (*name, command.clone())),
            );
        }
        page.line("");
        if self.dry_run {
            page.line("Dry run: nothing was written.");
        } else {
            page.line(format_args!("Set up {}", self.root));
            page.line("Next: review the commands in pcl.yaml, then `pcl start \"what to do\"`.");
        }
    }
}
