//! What is generated from the command definitions: completions, man pages and the reference.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use pcl_base::error::{IoContext, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::Cli;
use super::help::{about, grouped, visible_subcommands};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

const INTRODUCTION: &str = "# Commands

`pcl manual` generates this page from the definitions that also give `--help`. Ids are read in any
letter case and padding: `t-1` is `T-0001`. Colour is used only on a terminal, and never when
`NO_COLOR` is set.
";

#[derive(clap::Args)]
pub struct Completions {
    /// The shell to complete for
    #[arg(ignore_case = true)]
    pub shell: Shell,
}

#[derive(clap::Args)]
pub struct Manual {
    /// Write a man page for each command into DIR, in place of printing Markdown
    #[arg(long, value_name = "DIR")]
    pub man: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Generated {
    Printed { text: String },
    Written { folder: String },
}

impl Run for Completions {
    type Report = Generated;

    fn run(self, _: &Invocation) -> Result<Generated> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "pcl", &mut script);
        Ok(Generated::Printed { text: String::from_utf8_lossy(&script).into() })
    }
}

impl Run for Manual {
    type Report = Generated;

    fn run(self, invocation: &Invocation) -> Result<Generated> {
        let Some(folder) = self.man else { return Ok(Generated::Printed { text: reference() }) };
        let folder = invocation.folder.join(folder);
        fs::create_dir_all(&folder).writing(&folder)?;
        clap_mangen::generate_to(Cli::command(), &folder).writing(&folder)?;
        Ok(Generated::Written { folder: folder.display().to_string() })
    }
}

fn reference() -> String {
    let mut pcl = Cli::command();
    pcl.build();
    let groups = grouped(&pcl);
    let mut text = format!("{INTRODUCTION}\n");
    for (heading, commands) in &groups {
        let links = commands.iter().map(|it| format!("[`{0}`](#pcl-{0})", it.get_name()));
        let _ = writeln!(text, "- **{heading}:** {}", links.collect::<Vec<_>>().join(", "));
    }
    text += "\nEvery command takes these, before or after its name:\n";
    arguments(&mut text, pcl.get_arguments().filter(|arg| arg.is_global_set()));
    for (heading, commands) in groups {
        let _ = writeln!(text, "\n## {heading}");
        for command in commands {
            describe(&mut text, command, "pcl", "###");
        }
    }
    text
}

fn describe(text: &mut String, command: &Command, parent: &str, level: &str) {
    let name = format!("{parent} {}", command.get_name());
    let _ = writeln!(text, "\n{level} {name}\n\n{}.", about(command).trim_end_matches('.'));
    let is_own = |arg: &&Arg| !arg.is_global_set() && !arg.is_hide_set() && arg.get_id() != "help";
    arguments(text, command.get_arguments().filter(is_own));
    if let Some(examples) = command.get_after_help() {
        let _ = writeln!(text, "\n```text\n{examples}\n```");
    }
    for inner in visible_subcommands(command) {
        describe(text, inner, &name, "####");
    }
}

fn arguments<'a>(text: &mut String, args: impl Iterator<Item = &'a Arg>) {
    let rows: String = args.map(argument).collect();
    if !rows.is_empty() {
        let _ = write!(text, "\n| Argument | Meaning |\n|---|---|\n{rows}");
    }
}

fn argument(arg: &Arg) -> String {
    let mut facts = Vec::from_iter(arg.get_help().map(ToString::to_string));
    let choices: Vec<_> = arg.get_possible_values().iter().map(|it| code(it.get_name())).collect();
    if !choices.is_empty() {
        facts.push(format!("One of {}", choices.join(", ")));
    }
    let shows_default = arg.get_action().takes_values() && !arg.is_hide_default_value_set();
    if let Some(default) = arg.get_default_values().first()
        && shows_default
        && !default.is_empty()
    {
        facts.push(format!("Default {}", code(&default.to_string_lossy())));
    }
    if let Some(variable) = arg.get_env() {
        facts.push(format!("Also {}", code(&variable.to_string_lossy())));
    }
    if arg.is_required_set() {
        facts.push("Required".into());
    }
    format!("| `{arg}` | {} |\n", facts.join(". ").replace('|', "\\|").replace('\n', " "))
}

fn code(text: &str) -> String {
    format!("`{text}`")
}

impl Report for Generated {
    fn render(&self, page: &mut Page) {
        match self {
            Self::Printed { text } => page.block(text),
            Self::Written { folder } => page.line(format_args!("Wrote man pages to {folder}")),
        }
    }
}
