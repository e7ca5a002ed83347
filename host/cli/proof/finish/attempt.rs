//! Runs the checks between two readings of the tree, and has the component judge the result.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_base::terminal::one_line;
use pcl_base::{files, git, terminal};
use pcl_code::diff::Mode;
use pcl_component::wit::proof::{CheckRun, LogRequest, VerdictRequest};
use pcl_store::records::{Decision, Task, TaskStatus};
use pcl_store::{Evidence, Role, Store};

use super::Finish;
use super::record::{self, Judged};
use super::report::{Attempted, PlannedCheck, Preview, Request};
use crate::code::impact::{Analysis, DiffChoice};
use crate::command::Invocation;
use crate::evidence::{self};
use crate::proof::packet::{Repository, Untouched};
use crate::proof::runner::{self, Limits};
use crate::proof::tree::Tree;
use crate::records::task::TaskView;
use crate::setup::how_to_add_checks;

const DEFAULT_OUTPUT_BYTES: u32 = 1 << 20;

pub struct Attempt {
    pub task: Task,
    pub checks: Vec<PlannedCheck>,
    limits: Limits,
    base: Option<String>,
}

/// A check that has run.
pub struct Logged {
    pub run: CheckRun,
    pub duration: Duration,
    /// With its secrets masked.
    pub log: String,
    pub is_truncated: bool,
}

impl Attempt {
    pub fn prepare(finish: &Finish, store: &Store, task: Task) -> Result<Self> {
        if task.status.is_finished() && task.status != TaskStatus::Done {
            return Err(Error::invalid_input(format!("{} is {}", task.id, task.status))
                .hint(format!("reopen it with `pcl task status {} ready --reason ...`", task.id))
                .detail("status", task.status));
        }
        let config = store.project().config()?;
        let plan = |(name, command): (&str, &str)| PlannedCheck {
            config_key: name.into(),
            command: command.into(),
        };
        let checks: Vec<_> = config.checks()?.into_iter().map(plan).collect();
        if checks.is_empty() {
            return Err(Error::usage("finish_checks_not_configured", "there is no check to run")
                .hint(how_to_add_checks(store)));
        }
        let limits = Limits {
            time: Duration::from_secs(
                finish.timeout.unwrap_or(config.finish.timeout_seconds.get()).into(),
            ),
            output_bytes: finish.max_output_bytes.unwrap_or(DEFAULT_OUTPUT_BYTES) as usize,
        };
        let base = match &finish.base {
            None => where_work_began(store, &task)?,
            Some(named) => Some(git::resolve(&store.project().tree, named).ok_or_else(|| {
                Error::invalid_input(format!("`{named}` names no commit"))
                    .hint("give --base a branch, tag or commit of this repository")
                    .detail("base", named)
            })?),
        };
        Ok(Self { task, checks, limits, base })
    }

    pub fn preview(self, store: &Store) -> Result<Preview> {
        let (project, no_byproducts) = (store.project(), BTreeMap::new());
        let tree = Tree::read(project)?;
        Ok(Preview {
            changes: tree.changes(project, self.base.as_deref(), &no_byproducts)?,
            repository: self.repository(project, tree.sha256(&no_byproducts)),
            timeout_seconds: self.limits.time.as_secs(),
            request: Request::of(self.task, self.checks, true),
        })
    }

    pub fn carry_out(self, invocation: &Invocation, store: &Store) -> Result<Attempted> {
        let project = store.project();
        // Fails now, not after the checks, if their result could not be recorded.
        store.require_writable()?;
        store.require_links()?;
        let before = Tree::read(project)?;
        // Also ahead of the checks, so that what they leave behind does not drive the ranking.
        let untouched = self.untouched(invocation, project).unwrap_or_else(|cause| {
            terminal::warn(&format!("likely-impacted files are not listed: {cause}"));
            vec![]
        });
        let run = |check| self.run_check(invocation, project, check);
        let logged: Vec<Logged> = self.checks.iter().map(run).collect::<Result<_>>()?;
        let after = Tree::read(project)?;

        let TaskView { task, dependencies, .. } = TaskView::load(store, self.task.clone())?;
        let unmet = dependencies.iter().filter(|first| !first.status.is_finished());
        let decisions = Decision::open_for(store, task.id)?;
        let open = decisions.iter();
        let verdict = invocation.guest.call(&VerdictRequest {
            checks: logged.iter().map(|check| check.run.clone()).collect(),
            disturbed: before.disturbed_in(&after),
            evidence: evidence::assess(invocation, store, &Evidence::supporting(store, task.id)?)?,
            open_decisions: open.map(|decision| decision.id.to_string()).collect(),
            unmet_dependencies: unmet.map(|first| first.id.to_string()).collect(),
        })?;
        let byproducts = after.digests(&verdict.byproducts);
        let judged = Judged {
            changes: after.changes(project, self.base.as_deref(), &byproducts)?,
            repository: self.repository(project, after.sha256(&byproducts)),
            logged,
            verdict,
            untouched,
            byproducts,
        };
        store.write(invocation.now, |tx| record::record(tx, self, judged))
    }

    fn run_check(
        &self,
        invocation: &Invocation,
        project: &Project,
        check: &PlannedCheck,
    ) -> Result<Logged> {
        if io::stderr().is_terminal() {
            let _ = writeln!(io::stderr(), "Running {}", one_line(&check.command));
        }
        let ran = runner::run(&check.command, &project.tree, self.limits)?;
        // Colour codes would split a secret, and clutter the log.
        let plain = |bytes: &[u8]| anstream::adapter::strip_str(&files::decode(bytes)).to_string();
        let log = invocation.guest.call(&LogRequest {
            head: plain(&ran.output.head),
            dropped_bytes: ran.output.dropped_bytes,
            tail: plain(&Vec::from(ran.output.tail)),
            environment: pcl_component::environment(),
            command: Some(check.command.clone()),
        })?;
        let name = check.config_key.clone();
        let run = CheckRun { name, exit_code: ran.exit_code, timed_out: ran.timed_out };
        Ok(Logged { run, duration: ran.duration, log, is_truncated: ran.output.dropped_bytes > 0 })
    }

    /// The ranking of a diff never holds the changed files themselves.
    fn untouched(&self, invocation: &Invocation, project: &Project) -> Result<Vec<Untouched>> {
        if !project.has_git() {
            return Ok(vec![]);
        }
        let mode = Mode { base: self.base.clone(), include_untracked: true, ..Mode::default() };
        let analysis = Analysis::run(invocation, project, DiffChoice::Git(&mode), None)?;
        let describe =
            |(path, reason): (&str, &str)| Untouched { path: path.into(), reason: reason.into() };
        Ok(analysis.likely_impacted().map(describe).collect())
    }

    fn repository(&self, project: &Project, tree_sha256: String) -> Repository {
        let head_revision = git::resolve(&project.tree, "HEAD");
        Repository { base_revision: self.base.clone(), head_revision, tree_sha256 }
    }
}

/// The commit that was checked out when the task was started or first handed off, so that work
/// which has since been committed still counts as its change.
fn where_work_began(store: &Store, task: &Task) -> Result<Option<String>> {
    let started_on = task.started_at_revision(store)?;
    let first_receipt =
        Evidence::linked(store, task.id, Some(Role::CodeContext))?.into_iter().next();
    let tree = &store.project().tree;
    let ask = |args: &[&str]| {
        let printed = git::output(tree, args).ok()?;
        Some(String::from_utf8_lossy(&printed).trim().to_owned()).filter(|id| !id.is_empty())
    };
    let when_handed_off = || {
        let before = format!("--before={}", first_receipt?.created_at);
        ask(&["rev-list", "-1", "--first-parent", &before, "HEAD", "--"])
    };
    let when_started =
        started_on.and_then(|it| ask(&["merge-base", "--end-of-options", &it, "HEAD"]));
    Ok(when_started.or_else(when_handed_off).or_else(|| git::resolve(tree, "HEAD")))
}
