//! `pcl run`: has an agent work through tasks, each in a worktree of its own, until `finish`
//! proves them.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_base::{git, terminal};
use pcl_store::{Id, Store};

use crate::command::{Invocation, Run};
use crate::proof::runner::interrupt;
use crate::proof::worktree;
use crate::sync;

mod agent;
mod agent_output;
mod attempt;
mod checkout;
mod ignored_code;
mod prompt;
mod report;
mod repository;
mod schedule;
mod selection;
mod set_up;
mod start;
mod task_files;
mod worker;

use agent::{Agent, KnownAgent};
use report::Summary;
use repository::Repository;
pub use task_files::TaskLock;

/// Holds the id of the task, for an agent that `pcl run` has started and for its hooks.
pub const TASK_VARIABLE: &str = "PCL_TASK";
const DEFAULT_OWNER: &str = "pcl-run";

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  pcl run T-0001 --agent claude\n  \
    pcl run --all --jobs 4 --agent codex -- --model gpt-5.5\n  \
    pcl run --all --command 'my-agent --yes'")]
pub struct Backlog {
    /// The tasks to work on [default: the most urgent one that is ready]
    #[arg(value_name = "ID", conflicts_with_all = ["all", "goal"])]
    pub tasks: Vec<String>,
    /// Every queued task, and those that an earlier run left unfinished
    #[arg(long)]
    pub all: bool,
    /// Only tasks of this goal
    #[arg(long, value_name = "ID")]
    pub goal: Option<String>,
    /// The agent to start [default: run.agent or run.command in pcl.yaml]
    #[arg(long, ignore_case = true, conflicts_with = "command")]
    pub agent: Option<KnownAgent>,
    /// A shell line to start in place of an agent; it gets the prompt on stdin
    #[arg(long, value_name = "SHELL LINE")]
    pub command: Option<String>,
    /// How many tasks to work on at once
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=64))]
    pub jobs: u32,
    /// How often to start the agent for a task [default: run.attempts in pcl.yaml, or 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub attempts: Option<u32>,
    /// The time limit of each attempt [default: run.timeout_seconds in pcl.yaml, or 3600]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,
    /// The commit that new branches start from
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    pub base: String,
    /// Who claims the tasks; those of other owners are left alone unless they are named
    #[arg(long, value_name = "NAME", default_value = DEFAULT_OWNER)]
    pub owner: String,
    /// Share the backlog with other clones: claim each task through the remote, and send its result
    #[arg(long, value_name = "REMOTE", num_args = 0..=1, require_equals = true, default_missing_value = sync::DEFAULT_REMOTE)]
    pub sync: Option<String>,
    /// Show the tasks and the agent's command, and start nothing
    #[arg(long)]
    pub dry_run: bool,
    /// More arguments for the agent, after those of run.args in pcl.yaml
    #[arg(last = true, value_name = "AGENT ARGS", conflicts_with = "command")]
    pub agent_args: Vec<String>,
}

/// What every task of a run shares. It is read from the user's tree, which no agent edits.
struct Settings {
    project: Project,
    repository: Repository,
    agent: Agent,
    owner: String,
    /// The remote through which tasks are claimed.
    remote: Option<String>,
    /// The tasks that were asked for by id.
    named: Vec<Id>,
    takes_all: bool,
    /// The options to repeat in a suggested run, besides those of the agent.
    options: Vec<String>,
    /// The commit that new branches start from.
    base: String,
    /// The folder that holds the worktrees.
    worktrees: PathBuf,
    set_up: Option<String>,
    attempts: u32,
    time_limit: Duration,
    began: Now,
    began_by_clock: SystemTime,
}

impl Run for Backlog {
    type Report = Summary;

    fn run(self, invocation: &Invocation) -> Result<Summary> {
        let store = match self.sync.as_ref().filter(|_| !self.dry_run) {
            None => Store::open(&invocation.project()?)?,
            Some(remote) => {
                let store = sync::open_store(invocation)?;
                share(invocation, &store, remote)?;
                store
            }
        };
        store.require_writable()?;
        store.require_links()?;
        let tasks = selection::select(&self, &store)?;
        let settings = self.settings(invocation, store.project(), &tasks)?;
        if self.dry_run {
            return Summary::planned(invocation, &store, &settings, &tasks);
        }
        if !tasks.is_empty() {
            settings.agent.require_installed()?;
            warn_of_uncommitted_work(&self, &settings.project);
        }

        let _catcher = interrupt::catch();
        checkout::clear_leftovers(&settings, &store)?;
        let endings = schedule::work_through(&settings, &store, &tasks, self.jobs as usize)?;
        Summary::of(invocation, &store, &settings, endings)
    }
}

impl Backlog {
    fn settings(
        &self,
        invocation: &Invocation,
        project: &Project,
        tasks: &[Id],
    ) -> Result<Settings> {
        let config = project.config()?;
        config.checks()?;
        let config = config.run;
        let agent = Agent::choose(self, &config)?;
        if self.owner.trim().is_empty() {
            return Err(Error::invalid_input("--owner is blank").hint("give a name"));
        }
        if !project.has_git() {
            return Err(Error::invalid_input("`pcl run` needs git, to give each task a branch")
                .hint("run `git init`, and commit the project"));
        }
        let base = git::resolve(&project.tree, &self.base).ok_or_else(|| {
            Error::invalid_input(format!("`{}` is not a commit", self.base))
                .hint("make a first commit, or name one with --base")
        })?;
        let seconds = self.timeout.unwrap_or(config.timeout_seconds.get());
        Ok(Settings {
            project: project.clone(),
            repository: Repository::of(project)?,
            agent,
            owner: self.owner.trim().into(),
            named: if self.tasks.is_empty() { vec![] } else { tasks.into() },
            takes_all: self.all,
            remote: self.sync.clone(),
            options: self.options(),
            base,
            worktrees: worktrees_folder(project, config.worktrees)?,
            set_up: config.setup.filter(|command| !command.trim().is_empty()),
            attempts: self.attempts.unwrap_or(config.attempts.get()),
            time_limit: Duration::from_secs(seconds.into()),
            began: invocation.now,
            began_by_clock: SystemTime::now(),
        })
    }

    fn options(&self) -> Vec<String> {
        let given = [
            ("--goal", self.goal.clone().filter(|_| self.all)),
            ("--jobs", Some(self.jobs.to_string()).filter(|_| self.jobs > 1)),
            ("--timeout", self.timeout.map(|seconds| seconds.to_string())),
            ("--base", Some(self.base.clone()).filter(|base| base != "HEAD")),
            ("--owner", Some(self.owner.clone()).filter(|owner| owner != DEFAULT_OWNER)),
        ];
        let mut options = Vec::new();
        for (option, value) in given {
            if let Some(value) = value {
                options.extend([option.into(), value]);
            }
        }
        options.extend(self.sync.as_ref().map(|remote| format!("--sync={remote}")));
        options
    }
}

impl Settings {
    /// A run takes hours, so its time moves on from the moment that it was given.
    fn now(&self) -> Now {
        let elapsed = self.began_by_clock.elapsed().unwrap_or_default();
        self.began.timestamp().checked_add(elapsed).map_or(self.began, Now::from)
    }
}

fn share(invocation: &Invocation, store: &Store, remote: &str) -> Result<()> {
    for warning in sync::exchange(invocation, store, remote)?.warnings {
        terminal::warn(&warning);
    }
    Ok(())
}

/// Beside the repository by default. Inside it, the user's tools would find a second copy of each
/// test, and the worktree's tools would find the user's packages and settings.
fn worktrees_folder(project: &Project, configured: Option<PathBuf>) -> Result<PathBuf> {
    let main = Project { root: project.root.clone(), tree: project.root.clone() };
    let Some(configured) = configured else {
        return Ok(worktree::top(&main).with_added_extension("worktrees"));
    };
    match (configured.strip_prefix("~"), std::env::home_dir()) {
        (Ok(below_home), Some(home)) => Ok(home.join(below_home)),
        (Ok(_), None) => Err(Error::invalid_input("run.worktrees has a `~`, but HOME is not set")
            .hint("write the whole path in pcl.yaml")),
        (Err(_), _) => Ok(project.root.join(configured)),
    }
}

fn warn_of_uncommitted_work(backlog: &Backlog, project: &Project) {
    let status = git::output(&project.tree, ["status", "--porcelain", "--untracked-files=no"]);
    if backlog.base == "HEAD" && status.is_ok_and(|listed| !listed.is_empty()) {
        terminal::warn("branches start from the last commit, without your uncommitted changes");
    }
}
