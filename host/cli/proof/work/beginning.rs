//! What is recorded when a task begins, and what it keeps if it begins again.

use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_base::{git, terminal};
use pcl_component::Guest;
use pcl_store::records::{NamedCheck, Task, Work};
use pcl_store::{Store, Transaction};

use super::checks::configured_checks;
use super::traced_base;
use crate::proof::{own_base, worktree};

// The option that gives a task checks of its own. A doc comment would become the command's help.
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
