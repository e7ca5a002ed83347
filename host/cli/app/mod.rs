//! The edge of the program: arguments and the clock come in, one report and a status go out.

use std::ffi::OsString;
use std::mem::ManuallyDrop;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, FromArgMatches, Parser};
use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_base::files;
use pcl_component::Guest;

use crate::command::{Dispatch, Invocation, commands};
use crate::output::{self, Format, Printable};
use crate::{
    backlog, code, context, dashboard, embed, evidence, handoff, health, hook, mcp, next, proof,
    records, review, sessions, setup,
};

mod help;
mod input;
mod manual;
mod schema;

/// Hand work to coding agents with the right code, and prove what came back.
#[derive(Parser)]
#[command(name = "pcl", bin_name = "pcl", version, infer_long_args = true)]
pub struct Cli {
    /// Run as if started in DIR
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    root: Option<PathBuf>,
    /// Print one line of JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Use this RFC 3339 time in place of the clock
    #[arg(
        long,
        global = true,
        env = "PCL_NOW",
        hide_env_values = true,
        value_name = "TIME",
        help_heading = "Global options"
    )]
    now: Option<Now>,
    /// Save the calls to the component in FILE, for `pcl replay`
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    record_calls: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

commands! {
    pub enum Command {
        /// Print a task's pack: the task, the files it is likely to touch, and their code
        Handoff(handoff::Handoff),
        /// Judge a change for weakened tests and checks, and print a page for its reviewer
        #[command(after_help = "Examples:\n  pcl review\n  pcl review T-0001\n  pcl review --base origin/main --run")]
        Review(review::Review),
        /// Have an agent work through tasks, each on a branch of its own, until they are proved
        Run(backlog::Backlog),
        /// Share tasks, notes, claims and proof with other clones, through git
        Sync(crate::sync::Sync),
        /// Show the one step to take now
        Next(next::Next),
        /// Write the dashboard: one HTML file that needs no server
        #[command(after_help = "Examples:\n  pcl render --open\n  pcl render --watch --open")]
        Render(dashboard::Render),
        /// Serve hand-offs, search, tasks and evidence to an agent over MCP on stdio
        #[command(after_help = "Example:\n  pcl mcp --read-only")]
        Mcp(mcp::Serve),
        /// Answer one of an agent's hooks, which `pcl setup` registers
        #[command(after_help = "Example:\n  echo '{\"session_id\": \"a\"}' | pcl hook start --agent claude")]
        Hook(hook::Hook),
        /// Print a completion script for a shell
        #[command(after_help = "Example:\n  pcl completions fish > ~/.config/fish/completions/pcl.fish")]
        Completions(manual::Completions),
        /// Print the reference of every command, or write man pages
        #[command(after_help = "Example:\n  pcl manual --man ~/.local/share/man/man1")]
        Manual(manual::Manual),
        /// Print the JSON Schema of a command's output, an artifact or a component function
        #[command(after_help = "Example:\n  pcl schema\n  pcl schema context pack")]
        Schema(schema::PrintSchema),
    }
    flatten {
        Code(code::Command),
        Context(context::Command),
        Proof(proof::Command),
        Records(records::Command),
        Evidence(evidence::Command),
        Health(health::Command),
        Sessions(sessions::Command),
        Setup(setup::Command),
        Embed(embed::Command),
    }
}

pub fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().collect();
    let (cli, input) = Cli::read(&args).unwrap_or_else(|refusal| explain(refusal, &args).exit());
    let format = if cli.json { Format::Json } else { Format::Text };
    // The process is about to end, which frees the component sooner than unmapping it does.
    let guest = ManuallyDrop::new(Arc::default());
    output::print(input.and_then(|()| cli.run(Arc::clone(&guest))), format)
}

/// Runs a command line in this process, and prints nothing but warnings.
pub fn run(args: &[&str], guest: Arc<Guest>) -> Result<Box<dyn Printable>> {
    let args: Vec<OsString> = ["pcl"].iter().chain(args).map(OsString::from).collect();
    let (cli, input) = Cli::read(&args).map_err(|it| Error::invalid_input(it.to_string()))?;
    input?;
    cli.run(guest)
}

impl Cli {
    /// The command, and the verdict on its values. That is printed in the format that it asks for.
    fn read(args: &[OsString]) -> Result<(Self, Result<()>), clap::Error> {
        let mut definition = Self::command();
        let mut matches = definition.try_get_matches_from_mut(args)?;
        let input = input::check(&definition, &matches, args);
        let cli = Self::from_arg_matches_mut(&mut matches);
        Ok((cli.map_err(|refusal| refusal.format(&mut definition))?, input))
    }

    fn run(self, guest: Arc<Guest>) -> Result<Box<dyn Printable>> {
        let folder = files::absolute(&self.root.unwrap_or_else(|| ".".into()))?;
        let invocation =
            Invocation { folder, now: self.now.unwrap_or_else(Now::from_clock), guest };
        let run = || self.command.dispatch(&invocation);
        embed::recorded(self.record_calls.as_deref(), &invocation, run)
    }
}

/// Lays out our own help only once some help has been asked for, by parsing again with it.
fn explain(refusal: clap::Error, args: &[OsString]) -> clap::Error {
    // clap's `help` has no options, so it takes `--all` for the name of a command.
    let all = ContextValue::String("--all".into());
    let is_help_all = refusal.get(ContextKind::InvalidSubcommand) == Some(&all);
    let parsed = match refusal.kind() {
        _ if is_help_all => {
            help::with_all_commands(Cli::command()).try_get_matches_from(["pcl", "--help"])
        }
        ErrorKind::DisplayHelp if args.iter().any(|arg| arg == "--all") => {
            help::with_all_commands(Cli::command()).try_get_matches_from(args)
        }
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            help::with_daily_commands(Cli::command()).try_get_matches_from(args)
        }
        _ => return refusal,
    };
    parsed.err().unwrap_or(refusal)
}
