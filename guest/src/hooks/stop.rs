//! Whether a conversation may end its turn.

use super::OUR_MARK;
use crate::wit::hooks::{OpenTask, StopRequest, StopVerdict};
use crate::wit::proof::ProofState;
use crate::wording::listed;

/// Enough to run the checks, mend a failure, and mend one more. Codex has no limit of its own.
const MOST_SEND_BACKS: u32 = 3;
/// These keep the message within every agent's limit on size.
const MOST_TASKS: usize = 3;
const LONGEST_DETAIL: usize = 600;

/// A task that the conversation worked on and has not proved.
struct Debt<'a> {
    task: &'a OpenTask,
    paths: Vec<&'a str>,
}

pub fn judge(request: &StopRequest) -> StopVerdict {
    if request.is_paused {
        return StopVerdict::Defer;
    }
    let mut debts = Vec::new();
    for task in request.tasks.iter().filter(|task| needs_proof(task)) {
        let own_files = task.files.iter().filter(|file| is_own_edit(request, file.at));
        let paths: Vec<&str> = own_files.map(|file| file.path.as_str()).collect();
        if !paths.is_empty() && debts.len() < MOST_TASKS {
            debts.push(Debt { task, paths });
        }
    }
    if debts.is_empty() {
        return StopVerdict::LetGo;
    }
    // An agent that has been reminded, and still asks something, needs the user's answer.
    let waits_for_answer = request.sent_back > 0 && ends_with_question(request);
    if request.sent_back >= MOST_SEND_BACKS || waits_for_answer {
        return StopVerdict::GiveUp(notice(&debts));
    }
    StopVerdict::SendBack(reminder(&debts))
}

/// Asking for proof that cannot be had would only waste the turn.
fn needs_proof(task: &OpenTask) -> bool {
    task.has_checks && !matches!(task.proof, ProofState::Current | ProofState::Landed)
}

/// A file is the conversation's own if it changed while one of its tools ran. Other conversations
/// and the user may be editing the same worktree.
fn is_own_edit(request: &StopRequest, at: i64) -> bool {
    if at < request.began {
        return false;
    }
    let Some(marks) = &request.tool_marks else { return true };
    // Either neighbour will do: calls overlap, and a call that fails may report no end.
    let previous = marks[..marks.partition_point(|mark| mark.at <= at)].last();
    let next = marks.get(marks.partition_point(|mark| mark.at < at));
    // The clock is coarse, so a quick call may begin and end in the tick of its edit.
    previous.is_some_and(|mark| mark.is_before || mark.at == at)
        || next.is_some_and(|mark| !mark.is_before)
}

fn ends_with_question(request: &StopRequest) -> bool {
    let words = request.last_words.as_deref().unwrap_or_default();
    let is_decoration = |c: char| c.is_whitespace() || matches!(c, '*' | '_' | ')' | '"');
    words.trim_end_matches(is_decoration).ends_with(['?', '？', '؟'])
}

fn reminder(debts: &[Debt]) -> String {
    let mut text = OUR_MARK.to_owned();
    for Debt { task, paths } in debts {
        let (id, paths) = (&task.id, listed(paths));
        text += &format!(" This conversation changed {} for {id}, ", shortened(&paths));
        text += &match (task.proof, task.problems.first()) {
            (ProofState::Failed, Some(problem)) => {
                format!("whose last check did not pass: {}.", shortened(problem))
            }
            (ProofState::None | ProofState::Failed, _) => "which has no proof yet.".into(),
            (ProofState::Damaged, _) => "whose proof is damaged.".into(),
            _ => "whose proof is of other files than these.".into(),
        };
        text += &format!(" To prove it, run:\n\n    pcl finish {id}\n\n");
    }
    if debts.len() > 1 {
        text += "Finish only the task that the work was for. ";
    }
    text + "That runs the project's checks, and closes the task if they pass. If it refuses, mend the \
            cause without weakening a test, and run it again. If the task cannot be finished yet, \
            tell the user why."
}

fn notice(debts: &[Debt]) -> String {
    let id = &debts[0].task.id;
    format!(
        "{OUR_MARK} The turn ended with no current proof for {id}. `pcl finish {id}` checks it."
    )
}

fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_DETAIL)]
}
