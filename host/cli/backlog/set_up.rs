//! Runs the command that gives a worktree its dependencies, and keeps what that writes out of the
//! task's change.

use std::collections::BTreeSet;

use pcl_base::error::{Error, Exit, Result};
use pcl_base::files;
use pcl_base::git::PATHS_AT_ONCE;
use pcl_component::Guest;
use pcl_store::Id;

use super::attempt::Watched;
use super::checkout::Checkout;
use super::{Settings, TASK_VARIABLE, agent_output, task_files};
use crate::proof::changes;
use crate::proof::packet::{ChangeType, ChangedFile};
use crate::proof::progress::announce;
use crate::proof::runner::Script;
use crate::proof::set_up::SetUp;
use crate::proof::tree::Tree;

/// Does nothing if the same command has succeeded in this worktree.
pub fn run(settings: &Settings, guest: &Guest, checkout: &Checkout, task: Id) -> Result<()> {
    let Some(command) = &settings.set_up else { return Ok(()) };
    let project = &checkout.project;
    let command_sha256 = Some(files::sha256(command.as_bytes()));
    let mut record = SetUp::of(project);
    if record.command_sha256 == command_sha256 {
        return Ok(());
    }
    announce("Setting up the worktree");
    // After a crash, the list from before the first try still stands.
    if record.changed_before.is_none() {
        let changed = changed_files(guest, checkout, &record)?.1;
        record.changed_before = Some(changed.into_iter().map(|file| file.path).collect());
        record.save(project)?;
    }

    let script = Script {
        text: command,
        is_strict: true,
        folder: &project.tree,
        variables: vec![
            (TASK_VARIABLE, task.to_string().into()),
            ("PCL_SOURCE_TREE", settings.project.tree.clone().into()),
        ],
        input: None,
        time_limit: settings.time_limit,
        litter: vec![],
    };
    let Watched { ended, log } = Watched::run(&script, guest, project, task)?;

    let changed_before = record.changed_before.take().unwrap_or_default();
    set_aside_what_it_wrote(settings, guest, checkout, &changed_before, &mut record)?;
    let has_passed = ended.exit_code == Some(0);
    record.command_sha256 = command_sha256.filter(|_| has_passed);
    record.save(project)?;

    let log_path = task_files::live_log(project, task);
    if has_passed {
        return task_files::remove_if_present(&log_path);
    }
    files::write_atomic(&log_path, log.as_bytes())?;
    let how = if ended.timed_out { "ran out of time" } else { "failed" };
    let last_line = agent_output::last_activity(&log).unwrap_or("it printed nothing".into());
    Err(Error::new(Exit::Failed, "set_up_failed", format!("run.setup {how}: {last_line}"))
        .hint(format!("its output is in {}", log_path.display())))
}

/// Notes the untracked files that the command made, and undoes its edits to tracked ones, such as
/// a lock file that an installer rewrote.
fn set_aside_what_it_wrote(
    settings: &Settings,
    guest: &Guest,
    checkout: &Checkout,
    changed_before: &BTreeSet<String>,
    record: &mut SetUp,
) -> Result<()> {
    let (tree, mut changed) = changed_files(guest, checkout, record)?;
    changed.retain(|file| !changed_before.contains(&file.path));
    let (mut made, mut edited) = (Vec::new(), Vec::new());
    for file in changed {
        match file.change_type {
            ChangeType::Untracked | ChangeType::Added => made.push(file.path),
            ChangeType::Modified | ChangeType::Deleted => edited.push(file.path),
        }
    }
    record.files.extend(tree.digests(made));
    for batch in edited.chunks(PATHS_AT_ONCE) {
        announce(&format!("Undoing the set-up's edits to {}", batch.join(", ")));
        let restore = ["--literal-pathspecs", "checkout", "--quiet", "HEAD", "--"];
        let args = restore.into_iter().chain(batch.iter().map(String::as_str));
        settings.repository.writer()?.git(&checkout.project.tree, args)?;
    }
    Ok(())
}

fn changed_files(
    guest: &Guest,
    checkout: &Checkout,
    record: &SetUp,
) -> Result<(Tree, Vec<ChangedFile>)> {
    let project = &checkout.project;
    let tree = Tree::read(guest, project)?;
    let changed =
        changes::since(guest, project, &tree, Some("HEAD"), &record.unchanged_files(&tree))?;
    Ok((tree, changed))
}
