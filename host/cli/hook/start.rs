//! At the start and after compaction: the task in progress, its notes, and where its proof stands.

use std::fmt::Write;

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_base::terminal::{self, one_line, shortened, single_spaced};
use pcl_component::wit::proof::ProofState;
use pcl_store::records::{Task, TaskHistory};
use pcl_store::{Record, Store};

use super::conversation::{self, Conversation};
use super::payload::Payload;
use super::reply::{MOST_BYTES, Reply};
use crate::command::Invocation;
use crate::proof::{TaskProof, proof_of, prove_command, work};

const MOST_TASKS: usize = 3;
const MOST_PROBLEMS: usize = 3;
const LONGEST_LINE: usize = 400;

pub fn answer(
    invocation: &Invocation,
    project: &Project,
    payload: &Payload,
    is_under_run: bool,
) -> Result<Reply> {
    let store = Store::open_if_present(project)?;
    // The context is worth giving even where nothing can be written.
    if let Err(error) = remember(project, store.as_ref(), payload) {
        terminal::warn(&format!("the conversation is not remembered: {error}"));
    }
    let Some(store) = store else { return Ok(Reply::Nothing) };
    let mut tasks = work::own_tasks(&store)?;
    if tasks.is_empty() {
        return Ok(Reply::Nothing);
    }
    let others = tasks.split_off(tasks.len().min(MOST_TASKS));
    let proofs = proof_of(invocation, &store, &Task::ids(&tasks))?;

    let mut text = String::from("pcl tracks this project's tasks. In progress in this worktree:\n");
    let room = (MOST_BYTES - 200) / tasks.len();
    for (task, proof) in tasks.iter().zip(&proofs) {
        text += &describe(invocation, &store, task, proof, is_under_run, room)?;
    }
    if !others.is_empty() {
        let _ = writeln!(text, "\n`pcl resume` lists {} more.", others.len());
    }
    Ok(Reply::Context(text))
}

fn remember(project: &Project, store: Option<&Store>, payload: &Payload) -> Result<()> {
    let Some(id) = payload.conversation_id() else { return Ok(()) };
    let mut conversation = Conversation::open(project, id)?;
    if conversation.memory.turn.is_none() {
        conversation::remove_old_ones(project);
    }
    if payload.has_lost_context() {
        conversation.memory.packs.clear();
    }
    // Compaction comes in the middle of a turn.
    if !payload.is_compaction() || conversation.memory.turn.is_none() {
        conversation.note_prompt(store)?;
    }
    conversation.save()
}

/// At most `room` bytes, the most important first.
fn describe(
    invocation: &Invocation,
    store: &Store,
    task: &Task,
    proof: &TaskProof,
    is_under_run: bool,
    room: usize,
) -> Result<String> {
    let (id, mut title) = (task.id, task.title.clone());
    let mut description = task.description.clone().unwrap_or_default();
    let history = TaskHistory::of(store, id)?;
    let mut notes: Vec<String> = history.notes().iter().map(ToString::to_string).collect();
    // Before anything is cut, since half a secret is not recognised.
    invocation
        .guest
        .mask_all([&mut title, &mut description].into_iter().chain(&mut notes).collect())?;

    let mut text =
        format!("\n## {id}: {}\n\n{}\n", line(&title, LONGEST_LINE), state_in_words(proof));
    for problem in proof.problems.iter().take(MOST_PROBLEMS) {
        let _ = writeln!(text, "- {}", line(problem, LONGEST_LINE));
    }
    let _ = write!(text, "`pcl handoff {id}` prints all of it, with the code that matters.");
    if !is_under_run {
        let _ = write!(text, " `{}` runs its checks, and closes it on proof.", prove_command(id));
    }
    text.push('\n');
    if !description.trim().is_empty() {
        let share = if notes.is_empty() { 1 } else { 2 };
        let longest = room.saturating_sub(text.len() + 100) / share;
        let _ = writeln!(text, "\nDescription: {}", line(&description, longest));
    }
    if !notes.is_empty() {
        text += "\nNotes, newest first:\n";
    }
    for (shown, note) in notes.iter().rev().enumerate() {
        let left = room.saturating_sub(text.len() + 70);
        if left < 100 {
            let _ = writeln!(text, "- and {} more, in `pcl task read {id}`", notes.len() - shown);
            break;
        }
        let _ = writeln!(text, "- {}", line(note, left.min(3 * LONGEST_LINE)));
    }
    Ok(text)
}

fn state_in_words(proof: &TaskProof) -> &'static str {
    match proof.state {
        ProofState::None => "It has no proof yet.",
        ProofState::Failed => "Its last check did not pass.",
        ProofState::Current => "Its checks passed on these files.",
        ProofState::Damaged => "Its proof is damaged.",
        ProofState::Stale | ProofState::Landed | ProofState::Discarded => {
            "Its checks passed, but the files have changed since."
        }
    }
}

/// `text` on one line, so that it cannot pass for a heading of ours, cut to about `bytes`.
fn line(text: &str, bytes: usize) -> String {
    shortened(&one_line(&single_spaced(text)), bytes)
}
