//! `pcl resume`: where work stands and whether its proof is current. It changes no state.

use std::cmp::Reverse;
use std::path::PathBuf;

use pcl_base::error::{Exit, Result};
use pcl_base::files;
use pcl_base::json::spelled;
use pcl_component::wit::proof::ProofState;
use pcl_store::records::{Goal, Task, TaskHistory, TaskNote, TaskStatus};
use pcl_store::{Id, Kind, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::status::{self, TaskProof};
use super::{Lapse, lapses, work};
use crate::command::{Invocation, Run};
use crate::next::{self, Asker, Holder};
use crate::output::Printable;

mod render;

const CONTRACT: &str = "resume/v1";
/// This is read at the start of every piece of work, so it stays short.
const MOST_TASKS: usize = 20;
const SHOWN_NOTES: usize = 5;

#[derive(Default, clap::Args)]
pub struct Resume {
    /// A task or goal [default: the tasks in progress, and the one last checked]
    #[arg(long, value_name = "ID")]
    pub target: Option<String>,
    #[command(flatten)]
    pub asker: Asker,
    /// The form to print; `json` is the same as --json
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write that form to a file
    #[arg(long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[arg(from_global)]
    pub json: bool,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Markdown,
    Json,
}

#[derive(Serialize, JsonSchema)]
pub struct Resumed {
    pub handoff_packet: Standing,
    #[serde(skip)]
    format: Format,
}

#[derive(Serialize, JsonSchema)]
pub struct Standing {
    pub contract_version: &'static str,
    pub generated_at: String,
    /// The one named, or else the first of `tasks` that is nobody else's.
    pub target: Option<Target>,
    /// The target's status, in capitals.
    pub current_state: String,
    pub summary: String,
    pub tasks: Vec<TaskStanding>,
    /// What waits for a person.
    pub blockers: Vec<String>,
    pub next_safe_action: Action,
}

#[derive(Serialize, JsonSchema)]
pub struct Target {
    pub r#type: &'static str,
    pub id: Id,
}

#[derive(Serialize, JsonSchema)]
pub struct TaskStanding {
    pub id: Id,
    pub title: String,
    pub status: TaskStatus,
    pub owner: Option<String>,
    pub goal_id: Option<Id>,
    /// The other worktree that has it, if it is not this one's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<PathBuf>,
    /// Present if it is somebody else's: where it is in progress, or whom it is assigned to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held: Option<String>,
    /// Whether it is done on somebody's word alone.
    pub closed_without_proof: bool,
    pub proof: TaskProof,
    /// Files that are not as the newest run of the checks saw them.
    pub changed_since_proof: Vec<String>,
    /// What is left to do, if it is done and its proof is not of the files here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lapse: Option<Lapse>,
    /// The newest few, oldest first.
    pub notes: Vec<TaskNote>,
    pub earlier_note_count: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Action {
    pub command: String,
    pub text: String,
}

impl Run for Resume {
    type Report = Resumed;

    fn run(self, invocation: &Invocation) -> Result<Resumed> {
        let mut handoff_packet = match invocation.project() {
            // Agents are told to run this first, also in a fresh clone.
            Err(error) if error.exit == Exit::NotInitialized && self.target.is_none() => {
                Standing::before_any_work(invocation)
            }
            project => Standing::of(invocation, &Store::open(&project?)?, &self)?,
        };
        invocation.guest.mask_all(handoff_packet.texts())?;
        let format = if self.json { Format::Json } else { self.format };
        let resumed = Resumed { handoff_packet, format };
        if let Some(path) = self.output {
            files::write_atomic(
                &invocation.folder.join(path),
                resumed.to_page().text().as_bytes(),
            )?;
        }
        Ok(resumed)
    }
}

impl Standing {
    fn before_any_work(invocation: &Invocation) -> Self {
        Self {
            contract_version: CONTRACT,
            generated_at: invocation.now.to_string(),
            target: None,
            current_state: "IDLE".into(),
            summary: "Nothing yet: no task has been started here.".into(),
            tasks: vec![],
            blockers: vec![],
            next_safe_action: Action {
                command: "pcl start '<what to do>'".into(),
                text: "Open a task for the work.".into(),
            },
        }
    }

    /// All that quotes what people typed.
    fn texts(&mut self) -> Vec<&mut String> {
        let mut texts = vec![&mut self.summary, &mut self.next_safe_action.text];
        texts.extend(&mut self.blockers);
        for task in &mut self.tasks {
            texts.push(&mut task.title);
            texts.extend(task.notes.iter_mut().map(|note| &mut note.text));
        }
        texts
    }

    fn of(invocation: &Invocation, store: &Store, resume: &Resume) -> Result<Self> {
        let (named, owner) = (resume.target.as_deref(), resume.asker.name());
        // This also refuses a target that is no task or goal.
        let step = next::advise(invocation, store, named, owner)?;
        let named = named.map(|text| store.resolve(text)).transpose()?.flatten();
        let mut goal = None;
        let mut rows = match named {
            Some(id) if id.kind == Kind::Goal => {
                goal = Some(Goal::get(store, id)?);
                Task::of(store, id)?
            }
            Some(id) => vec![Task::get(store, id)?],
            None => Task::matching(store, Some(TaskStatus::InProgress), None, None)?,
        };
        // Open work comes first, with the next step's own at its head, and then what finished last.
        let here = Task::ids(&work::tasks_here(store, None)?);
        rows.sort_by_key(|task| {
            let finished = task.status.is_finished().then(|| Reverse(task.updated_at.clone()));
            (finished, step.task() != Some(task.id), !here.contains(&task.id))
        });
        rows.truncate(MOST_TASKS);
        if named.is_none() {
            add_last_closed(store, &mut rows)?;
        }
        let tasks = examine(invocation, store, rows, owner)?;

        let (mut target, mut state) = (None, "idle".to_owned());
        let mut summary = "No task is in progress.".to_owned();
        if let Some(Goal { id, status, title, .. }) = goal {
            (target, state) = (Some(id), status.to_string());
            summary = format!("{id} is {status}: {title}");
        } else if step.asks_for_owner() {
            summary = "Several owners have tasks in progress here.".into();
        } else if let Some(task) = tasks.iter().find(|it| named.is_some() || it.is_ours()) {
            (target, state) = (Some(task.id), task.status.to_string());
            summary = task.sentence();
        } else if tasks.iter().any(|task| task.held.is_some()) {
            summary = "No task of yours is in progress here.".into();
        }
        Ok(Self {
            contract_version: CONTRACT,
            generated_at: invocation.now.to_string(),
            target: target.map(|id| Target { r#type: id.kind.entity(), id }),
            current_state: state.to_uppercase(),
            summary,
            blockers: if step.blocking { vec![step.reason.clone()] } else { vec![] },
            next_safe_action: Action { command: step.command, text: step.reason },
            tasks,
        })
    }
}

/// Adds the task that was last checked, and the last one closed if that has no proof.
fn add_last_closed(store: &Store, tasks: &mut Vec<Task>) -> Result<()> {
    let mut closed = Vec::from_iter(Task::last_checked(store)?);
    if let Some(last) = Task::last_closed(store)?
        && last.is_closed_without_proof(store)?
    {
        closed.insert(0, last);
    }
    closed.sort_by_key(|task| Reverse(task.updated_at.clone()));
    for task in closed {
        if !Task::ids(tasks).contains(&task.id) {
            tasks.push(task);
        }
    }
    Ok(())
}

fn examine(
    invocation: &Invocation,
    store: &Store,
    tasks: Vec<Task>,
    owner: Option<&str>,
) -> Result<Vec<TaskStanding>> {
    let (proofs, tree) = status::with_tree(invocation, store, &Task::ids(&tasks))?;
    let mut lapses = lapses(&invocation.guest, store, tasks.iter().zip(&proofs))?;
    let mut standings = Vec::new();
    for (task, proof) in tasks.into_iter().zip(proofs) {
        let mut notes = TaskHistory::of(store, task.id)?.notes();
        let earlier_note_count = notes.len().saturating_sub(SHOWN_NOTES);
        notes.drain(..earlier_note_count);
        let mut standing = TaskStanding {
            worktree: work::elsewhere(store, task.id)?,
            held: Holder::of(store, &task, owner)?.map(|holder| holder.to_string()),
            closed_without_proof: task.is_closed_without_proof(store)?,
            lapse: lapses.remove(&task.id),
            id: task.id,
            title: task.title,
            status: task.status,
            owner: task.owner,
            goal_id: task.related_goal_id,
            proof,
            changed_since_proof: vec![],
            notes,
            earlier_note_count,
        };
        // Another's work differs from this tree in every file, which says nothing.
        if let (Some(packet), Some(tree)) = (&standing.proof.packet, &tree)
            && matches!(standing.proof.state, ProofState::Stale | ProofState::Failed)
            && standing.is_ours()
        {
            standing.changed_since_proof =
                status::changed_since(&invocation.guest, store.project(), tree, packet);
        }
        standings.push(standing);
    }
    Ok(standings)
}

impl TaskStanding {
    /// Whether its work is here, and nobody else's.
    fn is_ours(&self) -> bool {
        self.held.is_none() && !matches!(self.lapse, Some(Lapse::Unmerged { .. }))
    }

    fn sentence(&self) -> String {
        let is_reported = self.proof.packet.as_ref().is_some_and(|packet| packet.is_reported());
        let proof = match self.proof.state {
            ProofState::Failed if self.closed_without_proof => {
                "closed without proof: its last checks failed".into()
            }
            _ if self.closed_without_proof => "closed without proof".into(),
            ProofState::None => "it has no proof".into(),
            ProofState::Failed => "its last checks failed".into(),
            ProofState::Current if is_reported => {
                "another clone reports that it proved these files".into()
            }
            ProofState::Stale if !self.is_ours() => "its proved work is not here".into(),
            ProofState::Landed => "its proved work has landed on the default branch".into(),
            ProofState::Discarded => "its proved work was discarded".into(),
            state => format!("its proof is {}", spelled(state)),
        };
        format!("{} is {}, and {proof}.", self.id, self.status)
    }
}
