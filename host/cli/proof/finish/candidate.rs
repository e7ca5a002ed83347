//! Settles what `finish` is to do for a task: judge its change, renew its proof, or refuse.

use std::path::Path;

use pcl_base::error::{Error, Result};
use pcl_base::git;
use pcl_base::project::Project;
use pcl_component::Guest;
use pcl_store::records::{Task, TaskHistory, TaskStatus, Work};
use pcl_store::{Id, Record, Store};

use super::{Finish, survey};
use crate::command::Invocation;
use crate::proof::packet::Packet;
use crate::proof::work::{self, Beginning, TaskChecks};
use crate::proof::{landing, proof_of, status, worktree};

pub struct Candidate {
    pub task: Task,
    pub work: Work,
    pub checks: TaskChecks,
    pub purpose: Purpose,
}

pub enum Purpose {
    Judge(Bases),
    /// Its change was judged in this packet, and is part of this worktree.
    Renew(Id, Box<Packet>),
}

pub struct Bases {
    /// What the change is judged against.
    pub judged: Option<String>,
    /// What its files are listed against.
    pub listed: Option<String>,
    /// The `--base` that was typed, if it is judged against in place of the task's own.
    pub chosen: Option<String>,
}

impl Candidate {
    /// Also returns the commit that is checked out.
    pub fn single(
        finish: &Finish,
        invocation: &Invocation,
        store: &Store,
        task: Task,
    ) -> Result<(Self, Option<String>)> {
        let (guest, project) = (&*invocation.guest, store.project());
        if task.status.is_finished() && task.status != TaskStatus::Done {
            return Err(Error::invalid_input(format!("{} is {}", task.id, task.status))
                .hint(format!(
                    "reopen it with `pcl task status {} ready --reason '<why>'`",
                    task.id
                ))
                .detail("status", task.status));
        }
        require_not_held(store, task.id)?;
        let beginning = Beginning::here(guest, project, &finish.own_checks)?;
        let known = beginning.earlier(store, &task)?;
        let has_begun = known.is_some();
        let head = beginning.revision();
        let mut work = beginning.or_earlier(known);
        let home = work::elsewhere(store, task.id)?;
        let own_base = work::base(project, &work, head.as_deref());

        if task.status == TaskStatus::Done && finish.base.is_none() {
            let is_at_home = work.worktree.as_ref().is_none_or(|it| *it == worktree::name(project));
            // In its own worktree, whatever was done since it closed is still its change. Only work
            // that came back from another branch, as after a squash, can leave it with none.
            let has_own_change = match &own_base {
                Ok(base) if is_at_home => {
                    *base == work.base_revision
                        || survey::has_change(guest, project, base.as_deref())?
                }
                _ => false,
            };
            // Work that was done in another clone has no base here to be judged from.
            let is_to_renew = !has_own_change || status::is_from_elsewhere(store, task.id)?;
            if is_to_renew && let Some(earlier) = earlier_proof(invocation, store, task.id)? {
                return Ok((Self::renewing(guest, project, task, work, earlier)?, head));
            }
        }
        if let Some(home) = home {
            require_free_to_move(guest, store, &task, &work, &home)?;
        }
        let bases = match &finish.base {
            None => Bases::same(own_base?),
            Some(typed) if has_begun => {
                Bases::typed(guest, project, typed, own_base.ok().flatten())?
            }
            Some(typed) => {
                work.base_revision = Some(git::merge_base(&project.tree, typed)?.commit);
                Bases::same(work.base_revision.clone())
            }
        };
        let checks = work::checks(guest, project, &work)?;
        if work.worktree.is_none() || work::elsewhere(store, task.id)?.is_some() {
            work.worktree = Some(worktree::name(project));
        }
        Ok((Self { task, work, checks, purpose: Purpose::Judge(bases) }, head))
    }

    /// Tasks that are done, and whose work is all here.
    pub fn several(invocation: &Invocation, store: &Store, tasks: Vec<Task>) -> Result<Vec<Self>> {
        let project = store.project();
        let proofs = proof_of(invocation, store, &Task::ids(&tasks))?;
        let mut earlier = Vec::new();
        for (task, proof) in tasks.iter().zip(&proofs) {
            let packet = proof.renewable_packet().filter(|_| task.status == TaskStatus::Done);
            earlier.push(packet.ok_or_else(|| {
                Error::invalid_input(format!("{} has no proof to renew", task.id))
                    .hint(format!("finish it by itself, with `pcl finish {}`", task.id))
            })?);
        }
        let packets: Vec<&Packet> = earlier.iter().map(|(_, packet)| *packet).collect();
        let is_here = landing::in_worktree(&invocation.guest, project, &packets)?;
        let mut candidates = Vec::new();
        for ((task, (id, packet)), is_here) in tasks.into_iter().zip(earlier).zip(is_here) {
            if !is_here {
                return Err(work_is_not_here(task.id));
            }
            let work = Work::of(store, task.id)?.unwrap_or_default();
            let checks = work::checks_for_renewal(project, &work)?;
            let purpose = Purpose::Renew(id, Box::new(packet.clone()));
            candidates.push(Self { task, work, checks, purpose });
        }
        Ok(candidates)
    }

    fn renewing(
        guest: &Guest,
        project: &Project,
        task: Task,
        work: Work,
        (id, packet): (Id, Packet),
    ) -> Result<Self> {
        if landing::in_worktree(guest, project, &[&packet])? != [true] {
            return Err(work_is_not_here(task.id));
        }
        let checks = work::checks_for_renewal(project, &work)?;
        Ok(Self { task, work, checks, purpose: Purpose::Renew(id, Box::new(packet)) })
    }
}

impl Bases {
    fn same(base: Option<String>) -> Self {
        Self { judged: base.clone(), listed: base, chosen: None }
    }

    /// A typed base could hide a commit, so the task's own is judged wherever it shows a change.
    fn typed(guest: &Guest, project: &Project, typed: &str, own: Option<String>) -> Result<Self> {
        let listed = Some(git::merge_base(&project.tree, typed)?.commit);
        if own == listed || (own.is_some() && survey::has_change(guest, project, own.as_deref())?) {
            return Ok(Self { judged: own, listed, chosen: None });
        }
        Ok(Self { chosen: Some(typed.into()), ..Self::same(listed) })
    }
}

fn earlier_proof(invocation: &Invocation, store: &Store, task: Id) -> Result<Option<(Id, Packet)>> {
    let proof = proof_of(invocation, store, &[task])?.pop();
    Ok(proof.and_then(|proof| proof.renewable_packet().map(|(id, packet)| (id, packet.clone()))))
}

/// A task is often begun in the main checkout, and then given a worktree of its own. Any other
/// task of another worktree is somebody else's.
fn require_free_to_move(
    guest: &Guest,
    store: &Store,
    task: &Task,
    work: &Work,
    home: &Path,
) -> Result<()> {
    let own_tasks = work::tasks_here(store, None)?;
    if own_tasks.is_empty() && work.worktree.as_deref() == Some(worktree::MAIN) {
        let there = Project { tree: home.into(), ..store.project().clone() };
        let base = work::base(&there, work, git::resolve(home, "HEAD").as_deref())?;
        if !survey::has_change(guest, &there, base.as_deref())? {
            return Ok(());
        }
    }
    let id = task.id;
    let hint = match own_tasks.first() {
        Some(own) => format!("this worktree's task is {0}: run `pcl finish {0}`", own.id),
        None if task.status.is_finished() => "finish it there".into(),
        None => format!("finish it there, or take it over with `pcl start --task {id}`"),
    };
    let message = format!("{id} belongs to the worktree at {}", home.display());
    Err(Error::usage("task_in_other_worktree", message)
        .hint(hint)
        .detail("worktree", home.to_string_lossy()))
}

fn require_not_held(store: &Store, task: Id) -> Result<()> {
    let Some(holder) = TaskHistory::of(store, task)?.holder() else { return Ok(()) };
    Err(Error::usage(
        "task_in_other_clone",
        format!("{task} is in progress elsewhere, with {holder}"),
    )
    .hint(format!("leave it to them, or take it over with `pcl start --task {task}`"))
    .detail("held_by", holder))
}

fn work_is_not_here(task: Id) -> Error {
    Error::usage("work_not_here", format!("this worktree does not have the work of {task}"))
        .hint(format!("merge it first; `pcl resume --target {task}` says where it stands"))
}
