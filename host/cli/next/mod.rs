//! The one next step. Running its command changes the records that led to it, so following
//! `next` never goes in a circle. Commands hold ids and `<placeholders>`, never a user's text.

use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_store::records::{Goal, Task};
use pcl_store::{Id, Kind, Record, Store};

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
mod people;
mod runs;
mod step;
mod work;

pub use command::Next;
pub use people::questions;
pub use step::{Policy, Question, Rule, RunState, Step, Target};
pub use work::wait_for_other_worktree;

/// The next step for the whole project, or for the task or goal named by `target`.
pub fn decide(store: &Store, now: Now, target: Option<&str>) -> Result<Step> {
    let Some(target) = target else { return for_project(store, now) };
    match Id::parse(target).map(|id| id.kind) {
        Some(Kind::Task) => work::task(store, Task::find(store, target)?),
        Some(Kind::Goal) => work::goal(store, Goal::find(store, target)?),
        _ => Err(Error::invalid_input(format!("`{target}` is not a task or goal id"))
            .hint("give an id such as T-0001 or G-0001")
            .detail("target", target)),
    }
}

type Search<'a> = &'a dyn Fn(&Store) -> Result<Option<Step>>;

fn for_project(store: &Store, now: Now) -> Result<Step> {
    let most_pressing_first: [Search; 8] = [
        &people::first_question,
        &|store| runs::expired_leases(store, now),
        &runs::active_run,
        &runs::active_defect,
        &people::due_checkpoint,
        &work::any_task,
        &work::open_goal,
        &people::uncovered_feature,
    ];
    for search in most_pressing_first {
        if let Some(step) = search(store)? {
            return Ok(step);
        }
    }
    work::begin(store)
}
