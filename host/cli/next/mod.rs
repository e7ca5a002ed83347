//! The one next step. Running its command changes the records that led to it, so following
//! `next` never goes in a circle. Commands hold ids and `<placeholders>`, never a user's text,
//! except for the name of a branch, which is quoted.

use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_store::records::{Goal, Queue, Task};
use pcl_store::{Kind, Record, Store};

use crate::command::Invocation;

/// Declares a [`Rule`] on each line: its priority, policy, name and expected outcome.
macro_rules! rules {
    ($($rule:ident: $priority:literal, $policy:ident, $name:literal, $after:literal;)*) => {
        $(const $rule: super::Rule = super::Rule {
            name: $name,
            priority: $priority,
            policy: super::Policy::$policy,
            expected_after: $after,
        };)*
    };
}

mod command;
mod goals;
mod holder;
mod people;
mod proved;
mod runs;
mod step;
mod work;

pub use command::{Asker, Next};
pub use holder::Holder;
pub use people::questions;
pub use step::{Policy, Question, Rule, RunState, Step, Target};
pub use work::wait_for_holder;

/// What `next`, `resume` and the dashboard all show: the step that the records call for, unless
/// that would move on from proof that no longer holds, or from work that is not merged.
pub fn advise(
    invocation: &Invocation,
    store: &Store,
    target: Option<&str>,
    owner: Option<&str>,
) -> Result<Step> {
    let step = store.snapshot(|| decide_for(store, invocation.now, target, owner))?;
    let instead = match &step.target {
        Some(Target::Task { task, .. }) if work::is_moving_on(&step) => {
            proved::task(invocation, store, task.clone())?
        }
        Some(Target::Goal(goal)) if goals::is_closing(&step) => {
            proved::goal(invocation, store, goal.id)?
        }
        None if goals::is_idle(&step) => proved::run_to_merge(invocation, store, None)?,
        _ => None,
    };
    Ok(instead.unwrap_or(step))
}

/// The next step by the records alone, for the whole project or for the task or goal in `target`.
pub fn decide(store: &Store, now: Now, target: Option<&str>) -> Result<Step> {
    decide_for(store, now, target, None)
}

fn decide_for(store: &Store, now: Now, target: Option<&str>, owner: Option<&str>) -> Result<Step> {
    let Some(target) = target else { return for_project(store, now, owner) };
    match store.resolve(target)?.map(|id| id.kind) {
        Some(Kind::Task) => work::task(store, Task::find(store, target)?, owner),
        Some(Kind::Goal) => goals::goal(store, Goal::find(store, target)?, owner),
        _ => Err(Error::invalid_input(format!("`{target}` is not a task or goal id"))
            .hint("give an id such as T-0001 or G-0001")
            .detail("target", target)),
    }
}

type Search<'a> = &'a dyn Fn(&Store) -> Result<Option<Step>>;

fn for_project(store: &Store, now: Now, owner: Option<&str>) -> Result<Step> {
    let most_pressing_first: [Search; 8] = [
        &people::first_question,
        &|store| runs::expired_leases(store, now),
        &runs::active_run,
        &runs::active_defect,
        &people::due_checkpoint,
        &|store| goals::best_task(store, Queue { goal: None, owner }),
        &|store| goals::open_goal(store, owner),
        &people::uncovered_feature,
    ];
    for search in most_pressing_first {
        if let Some(step) = search(store)? {
            return Ok(step);
        }
    }
    goals::begin(store, owner)
}
