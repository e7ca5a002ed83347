//! Ties a task to its work: the commit it began on, its worktree and its checks.

use std::path::PathBuf;

use pcl_base::error::{Error, Result};
use pcl_base::project::{CONFIG_FILE, Config, Project};
use pcl_base::{files, git, terminal};
use pcl_component::Guest;
use pcl_component::wit::proof::CheckOrigin;
use pcl_store::records::{NamedCheck, Queue, Task, TaskHistory, TaskStatus, Work};
use pcl_store::{Evidence, Id, Role, Store, Transaction};

use super::checking::Check;
use super::{own_base, worktree};
use crate::setup::propose_checks;

const REDACTED: &str = "[REDACTED_SECRET]";

/// The option that gives a task checks of its own.
#[derive(Clone, Default, clap::Args)]
pub struct OwnChecks {
    /// A command that must pass for this task, beside the project's checks; may be repeated
    #[arg(long = "check", value_name = "CMD")]
    pub commands: Vec<String>,
}

/// The work that a task would have if it began here and now.
#[derive(Clone)]
pub struct Beginning(Work);

impl Beginning {
    pub fn here(guest: &Guest, project: &Project, own: &OwnChecks) -> Result<Self> {
        let mut checks = configured_checks(project).unwrap_or_else(|cause| {
            terminal::warn(&format!("the task begins with no checks: {cause}"));
            vec![]
        });
        guest.mask_all(checks.iter_mut().map(|check| &mut check.command).collect())?;
        let mut work = Work {
            base_revision: project.has_git().then(|| git::resolve(&project.tree, "HEAD")).flatten(),
            worktree: Some(worktree::name(project)),
            checks,
            ..Work::default()
        };
        for command in own.commands.iter().map(|command| command.trim()) {
            if command.is_empty() || command.starts_with('#') {
                return Err(Error::invalid_input("--check has no command")
                    .hint("give one, as in --check 'pytest tests/test_cart.py'"));
            }
            if guest.mask(command)? != command {
                return Err(Error::invalid_input("--check holds a secret, which would be stored")
                    .hint("put it in an environment variable, and name that in single quotes"));
            }
            add_own_check(&mut work, command);
        }
        work.began_unchecked = work.checks.is_empty() && work.own_checks.is_empty();
        Ok(Self(work))
    }

    pub fn revision(&self) -> Option<String> {
        self.0.base_revision.clone()
    }

    /// The work that the task has already, if it has begun or been handed off.
    pub fn earlier(&self, store: &Store, task: &Task) -> Result<Option<Work>> {
        if let Some(work) = Work::of(store, task.id)? {
            return Ok(Some(work));
        }
        let traced = |base| Work { base_revision: Some(base), worktree: None, ..self.0.clone() };
        Ok(traced_base(store, task)?.map(traced))
    }

    /// Call it before the task's status changes.
    pub fn record(self, tx: &Transaction, task: &Task) -> Result<()> {
        let here = self.0.worktree.clone();
        // Beginning again must not be a way to leave earlier commits or checks behind. Only a task
        // that waited in the queue, and is taken up where none of its work is, starts afresh.
        let mut work = match self.earlier(tx, task)? {
            None => self.0,
            Some(earlier) if earlier.worktree == here => self.continuing(earlier),
            Some(mut earlier) => {
                let has_work_here = inherit_commits(tx.project(), &mut earlier);
                if has_work_here || !task.status.is_queued() {
                    self.continuing(earlier)
                } else {
                    self.inheriting_checks(earlier)
                }
            }
        };
        work.worktree = here;
        work.record(tx, task.id)
    }

    /// For a task that is handed off without being begun. It stays free for any worktree.
    pub fn record_if_first(self, tx: &Transaction, task: &Task) -> Result<()> {
        let work = match self.earlier(tx, task)? {
            Some(earlier) => self.continuing(earlier),
            None => Work { worktree: None, ..self.0 },
        };
        work.record(tx, task.id)
    }

    /// The work that `finish` goes by. A task that never began begins now.
    pub fn or_earlier(self, earlier: Option<Work>) -> Work {
        match earlier {
            Some(earlier) => self.continuing(earlier),
            None => self.0,
        }
    }

    fn continuing(self, mut earlier: Work) -> Work {
        for check in &self.0.own_checks {
            add_own_check(&mut earlier, &check.command);
        }
        earlier
    }

    fn inheriting_checks(self, earlier: Work) -> Work {
        let began_unchecked = self.0.began_unchecked && earlier.own_checks.is_empty();
        let fresh = Work { own_checks: earlier.own_checks, began_unchecked, ..self.0.clone() };
        self.continuing(fresh)
    }
}

/// Notes what the task's former worktree committed, which would look like somebody else's work from
/// here. Returns whether this worktree has any of it.
fn inherit_commits(project: &Project, work: &mut Work) -> bool {
    let (Some(began), Some(former)) = (&work.base_revision, &work.worktree) else { return false };
    let here = own_base::commits_since(&project.tree, began, false);
    work.inherited_commits.extend(match worktree::folder(project, former) {
        Some(folder) => own_base::commits_since(&folder, began, true),
        None => here.clone(),
    });
    here.iter().any(|commit| work.inherited_commits.contains(commit))
}

fn add_own_check(work: &mut Work, command: &str) {
    if work.own_checks.iter().all(|check| check.command != command) {
        let name = match work.own_checks.len() {
            0 => "task".into(),
            count => format!("task-{}", count + 1),
        };
        work.own_checks.push(NamedCheck { name, command: command.into() });
    }
}

fn configured_checks(project: &Project) -> Result<Vec<NamedCheck>> {
    named_checks(&project.config()?)
}

fn named_checks(config: &Config) -> Result<Vec<NamedCheck>> {
    let named =
        |(name, command): (&str, &str)| NamedCheck { name: name.into(), command: command.into() };
    Ok(config.checks()?.into_iter().map(named).collect())
}

/// The `pcl.yaml` of a commit, if it has one.
pub fn config_at(project: &Project, commit: &str) -> Option<Result<Config>> {
    let name = format!("{commit}:./{CONFIG_FILE}");
    let text = git::output(&project.tree, ["cat-file", "blob", &name]).ok()?;
    Some(Config::parse(&files::decode(&text)))
}

/// The Python tool records no work, but leaves traces of where a task began.
fn traced_base(store: &Store, task: &Task) -> Result<Option<String>> {
    if let Some(revision) = task.started_at_revision(store)? {
        return Ok(Some(revision));
    }
    let receipts = Evidence::linked(store, task.id, Some(Role::CodeContext))?;
    let Some(first) = receipts.first() else { return Ok(None) };
    let before = format!("--before={}", first.created_at);
    let asked = ["rev-list", "-1", "--first-parent", &before, "HEAD", "--"];
    let printed = git::output(&store.project().tree, asked).unwrap_or_default();
    Ok(String::from_utf8_lossy(&printed).lines().next().map(String::from))
}

/// The folder of the other worktree that has this task, if there is one and it still exists.
pub fn elsewhere(store: &Store, task: Id) -> Result<Option<PathBuf>> {
    let project = store.project();
    let home = Work::of(store, task)?.and_then(|work| work.worktree);
    let other = home.filter(|home| *home != worktree::name(project));
    Ok(other.and_then(|home| worktree::folder(project, &home)))
}

/// The tasks in progress that no other worktree has, most urgent first.
pub fn tasks_here(store: &Store, goal: Option<Id>) -> Result<Vec<Task>> {
    let (mut own, mut free) = (Vec::new(), Vec::new());
    let here = worktree::name(store.project());
    for task in Task::matching(store, Some(TaskStatus::InProgress), goal, None)? {
        if TaskHistory::of(store, task.id)?.holder().is_some() {
            continue;
        }
        match Work::of(store, task.id)?.and_then(|work| work.worktree) {
            None => own.push(task),
            Some(home) if home == here => own.push(task),
            Some(home) if worktree::folder(store.project(), &home).is_none() => free.push(task),
            Some(_) => {}
        }
    }
    // The task of a worktree that was removed is anybody's, but comes second.
    Ok(if own.is_empty() { free } else { own })
}

/// As [`tasks_here`], without the tasks of worktrees that are gone.
pub fn own_tasks(store: &Store) -> Result<Vec<Task>> {
    let here = worktree::name(store.project());
    let mut own = Vec::new();
    for task in tasks_here(store, None)? {
        let home = Work::of(store, task.id)?.and_then(|work| work.worktree);
        if home.is_none_or(|home| home == here) {
            own.push(task);
        }
    }
    Ok(own)
}

/// The most urgent task in progress that no other worktree has, unless its goal has ended.
pub fn task_under_way(store: &Store, queue: Queue) -> Result<Option<Task>> {
    match queue.having(store, &[TaskStatus::InProgress])? {
        Some(task)
            if elsewhere(store, task.id)?.is_some()
                || TaskHistory::of(store, task.id)?.holder().is_some() =>
        {
            Ok(tasks_here(store, queue.goal)?.into_iter().next())
        }
        found => Ok(found),
    }
}

/// The commit that a task's change is measured from. `None` if the task has not begun.
pub fn base_of(store: &Store, task: &Task) -> Result<Option<String>> {
    let project = store.project();
    let work = match Work::of(store, task.id)? {
        Some(work) => work,
        None => Work { base_revision: traced_base(store, task)?, ..Work::default() },
    };
    base(project, &work, git::resolve(&project.tree, "HEAD").as_deref())
}

/// Where the work began, with what has come in from other branches. `None` if it began
/// before the first commit.
pub fn base(project: &Project, work: &Work, head: Option<&str>) -> Result<Option<String>> {
    let Some(began) = &work.base_revision else { return Ok(None) };
    // Going on without a base would leave the change unjudged.
    let Some(head) = head else {
        let message = format!("the task began on {began}, but no commit is checked out now");
        return Err(Error::invalid_input(message).hint("check out the branch that has its work"));
    };
    // What a removed worktree made looks from here like somebody else's.
    let is_gone = |home: &String| worktree::folder(project, home).is_none();
    let found = if work.worktree.as_ref().is_some_and(is_gone) {
        git::merge_base(&project.tree, began).ok().map(|base| base.commit)
    } else {
        own_base::find(&project.tree, began, head, &work.inherited_commits)
    };
    found.map(Some).ok_or_else(|| {
        Error::invalid_input(format!(
            "the task began on {began}, which this repository no longer has"
        ))
        .hint("say where its work begins with --base")
    })
}

/// The checks that prove a task.
pub struct TaskChecks {
    pub checks: Vec<Check>,
    /// The names of those that it began with and that cannot run, because they were masked.
    pub lost: Vec<String>,
}

/// The project's checks, any that the task began with and that have been replaced, and its own.
pub fn checks(guest: &Guest, project: &Project, work: &Work) -> Result<TaskChecks> {
    let configured = configured_checks(project)?;
    let mut masked: Vec<String> = configured.iter().map(|check| check.command.clone()).collect();
    guest.mask_all(masked.iter_mut().collect())?;

    let mut checks: Vec<Check> = configured.iter().map(original).collect();
    let mut lost = Vec::new();
    for NamedCheck { name, command } in
        work.checks.iter().filter(|it| !masked.contains(&it.command))
    {
        if command.contains(REDACTED) {
            lost.push(name.clone());
        } else {
            let name = format!("{name} (as the task began)");
            checks.push(Check { name, command: command.clone(), origin: CheckOrigin::Replaced });
        }
    }
    checks.extend(own_checks(work));
    if work.began_unchecked && !has_every_proposed_check(project, &checks) {
        for check in &mut checks {
            check.origin = CheckOrigin::Late;
        }
    }
    Ok(TaskChecks { checks, lost })
}

/// What `init` proposes follows from the project's build files, so it is nobody's choice.
fn has_every_proposed_check(project: &Project, checks: &[Check]) -> bool {
    let proposed = propose_checks(&project.tree).checks;
    let is_used = |command: &String| checks.iter().any(|check| check.command == *command);
    !proposed.is_empty() && proposed.iter().all(|(_, command)| is_used(command))
}

/// The project's checks as they are, and the task's own.
pub fn checks_for_renewal(project: &Project, work: &Work) -> Result<TaskChecks> {
    let mut checks: Vec<Check> = configured_checks(project)?.iter().map(original).collect();
    checks.extend(own_checks(work));
    Ok(TaskChecks { checks, lost: vec![] })
}

fn own_checks(work: &Work) -> impl Iterator<Item = Check> {
    work.own_checks.iter().map(original)
}

fn original(check: &NamedCheck) -> Check {
    let NamedCheck { name, command } = check.clone();
    Check { name, command, origin: CheckOrigin::Original }
}

/// Whether anything could prove this task.
pub fn has_checks(store: &Store, task: Id) -> Result<bool> {
    let is_checked = |work: Work| !work.checks.is_empty() || !work.own_checks.is_empty();
    // A faulty check is for `finish` to explain.
    let config = store.project().config()?;
    Ok(!config.checks().is_ok_and(|checks| checks.is_empty())
        || Work::of(store, task)?.is_some_and(is_checked))
}
