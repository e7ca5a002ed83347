//! What an agent is told: how the run works, what went wrong last time, and the task's pack.

use std::fmt::Write;

use pcl_base::error::Result;
use pcl_base::files;
use pcl_component::wit::proof::CheckStatus;
use pcl_store::records::{Attempt, AttemptOutcome, Task};
use pcl_store::{Evidence, Store};

use crate::command::{Invocation, Run};
use crate::context::DEFAULT_MAX_TOKENS;
use crate::handoff::Handoff;
use crate::output::{Page, Printable};
use crate::proof::Packet;
use crate::proof::checking::tail;

/// `finish` names the rest on the next attempt.
const MOST_OBSTACLES: usize = 20;

pub fn write(
    invocation: &Invocation,
    store: &Store,
    task: &Task,
    earlier: Option<&Attempt>,
) -> Result<String> {
    let id = task.id;
    let mut prompt = format!(
        "[pcl] Do task {id}, which is described below. This folder is a git worktree made for it. \
         Nobody is there to answer questions.\n\n\
         When you end your turn, `pcl run` runs `pcl finish {id}`, which runs the project's checks \
         and judges the change, and then commits the work. So leave both of those to it, and do not \
         push. Add a test that fails without your change. Deleting, skipping or loosening a test or \
         a check is seen, and reported.\n\n"
    );
    if let Some(earlier) = earlier {
        prompt += &what_went_wrong(store, earlier)?;
    }
    match pack(invocation, task) {
        Ok(pack) => prompt += &pack,
        // An earlier attempt may have broken `pcl.yaml`, and must be able to mend it.
        Err(_) if earlier.is_some() => {
            let description = task.description.as_deref().unwrap_or_default();
            prompt +=
                &invocation.guest.mask(&format!("# {id}: {}\n\n{description}\n", task.title))?;
        }
        Err(error) => return Err(error),
    }
    Ok(prompt)
}

fn pack(invocation: &Invocation, task: &Task) -> Result<String> {
    let target = Some(task.id.to_string());
    let handoff = Handoff { target, max_tokens: DEFAULT_MAX_TOKENS, ..Handoff::default() };
    Ok(handoff.run(invocation)?.to_page().without_styles())
}

fn what_went_wrong(store: &Store, attempt: &Attempt) -> Result<String> {
    let root = &store.project().root;
    let mut page = Page::default();
    page.line(format_args!("# What failed in attempt {}", attempt.number));
    page.block("\nIts edits are still in this folder. Carry on from them.\n\n");

    let row = attempt.packet.map(|id| Evidence::get(store, id)).transpose()?;
    if let Some(packet) = row.and_then(|row| Packet::read(&root.join(row.path))) {
        for obstacle in packet.findings.obstacles.iter().take(MOST_OBSTACLES) {
            page.line(format_args!("- {}", obstacle.message));
        }
        for check in packet.findings.checks.iter().filter(|it| it.status != CheckStatus::Passed) {
            page.block(&format!(
                "\nThe check `{}` runs this:\n\n{}",
                check.name,
                quoted(&check.command)
            ));
            let output = check.output_tail.as_deref().unwrap_or_default();
            page.block(&format!("\nThe end of its output:\n\n{}", quoted(output)));
        }
    } else {
        page.line(format_args!("- {}", attempt.problem.as_deref().unwrap_or("it did not end")));
        let log =
            attempt.log.and_then(|id| files::read_artifact(&root.join(Attempt::log_path(id))).ok());
        // What a known agent prints is JSON for programs.
        let is_readable =
            attempt.agent == "command" && attempt.outcome != AttemptOutcome::NotProved;
        if let Some(log) = log.filter(|log| is_readable && !log.is_empty()) {
            page.block(&format!(
                "\nThe end of its output:\n\n{}",
                quoted(tail(&files::decode(&log)))
            ));
        }
    }
    page.line("");
    Ok(page.without_styles())
}

/// An indented block, which no text inside can close.
fn quoted(text: &str) -> String {
    let mut block = String::new();
    for line in text.lines() {
        let _ = writeln!(block, "    {line}");
    }
    block
}
