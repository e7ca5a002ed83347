//! Which commands prove a task.

use pcl_base::error::Result;
use pcl_base::project::{CONFIG_FILE, Config, Project};
use pcl_base::{files, git};
use pcl_component::wit::proof::CheckOrigin;
use pcl_component::{Guest, MASK};
use pcl_store::records::{NamedCheck, Work};
use pcl_store::{Id, Store};

use crate::proof::checking::Check;
use crate::setup::propose_checks;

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
        if command.contains(MASK) {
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

pub(super) fn configured_checks(project: &Project) -> Result<Vec<NamedCheck>> {
    let named =
        |(name, command): (&str, &str)| NamedCheck { name: name.into(), command: command.into() };
    Ok(project.config()?.checks()?.into_iter().map(named).collect())
}

/// The `pcl.yaml` of a commit, if it has one.
pub fn config_at(project: &Project, commit: &str) -> Option<Result<Config>> {
    let name = format!("{commit}:./{CONFIG_FILE}");
    let text = git::output(&project.tree, ["cat-file", "blob", &name]).ok()?;
    Some(Config::parse(&files::decode(&text)))
}
