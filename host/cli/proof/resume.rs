//! `pcl resume`: where work stands and whether its proof is current. It changes no state.

use std::cmp::Reverse;
use std::path::PathBuf;

use pcl_base::error::{Exit, Result};
use pcl_base::json::spelled;
use pcl_base::{files, json};
use pcl_component::wit::proof::{CheckStatus, ProofState};
use pcl_store::records::{Goal, Task, TaskStatus};
use pcl_store::{Id, Kind, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::status::{self, TaskProof};
use super::{prove_command, work};
use crate::command::{Invocation, Run};
use crate::next;
use crate::output::{Page, Printable, Report};

/// This is read at the start of every piece of work, so it stays short.
const MOST_TASKS: usize = 20;
const SHOWN_CONCERNS: usize = 5;
const SHOWN_PATHS: usize = 8;

#[derive(Default, clap::Args)]
pub struct Resume {
    /// A task or goal [default: the tasks in progress, and the one last checked]
    #[arg(long, value_name = "ID")]
    pub target: Option<String>,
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
    /// The one named, or else the first of `tasks`.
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
    /// Whether it is done on somebody's word alone.
    pub closed_without_proof: bool,
    pub proof: TaskProof,
    /// Files that are not as the newest run of the checks saw them.
    pub changed_since_proof: Vec<String>,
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
            project => Standing::of(invocation, &Store::open(&project?)?, self.target.as_deref())?,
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
            contract_version: "resume/v1",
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
        texts.extend(self.tasks.iter_mut().map(|task| &mut task.title));
        texts
    }

    fn of(invocation: &Invocation, store: &Store, named: Option<&str>) -> Result<Self> {
        // This also refuses a target that is no task or goal.
        let step = store.snapshot(|| next::decide(store, invocation.now, named))?;
        let named = named.and_then(Id::parse);
        let goal =
            named.filter(|id| id.kind == Kind::Goal).map(|id| Goal::get(store, id)).transpose()?;
        let mut rows = match (&goal, named) {
            (Some(goal), _) => Task::of(store, goal.id)?,
            (None, Some(task)) => vec![Task::get(store, task)?],
            (None, None) => recent_work(store)?,
        };
        // Open work comes first, this worktree's before the others', and then what finished last.
        let here = Task::ids(&work::tasks_here(store, None)?);
        rows.sort_by_key(|task| {
            let finished = task.status.is_finished().then(|| Reverse(task.updated_at.clone()));
            (finished, !here.contains(&task.id))
        });
        rows.truncate(MOST_TASKS);
        let tasks = examine(invocation, store, rows)?;

        let first = tasks.first().map(|task| (task.id, task.status.to_string(), task.sentence()));
        let subject = goal.map(|Goal { id, status, title, .. }| {
            (id, status.to_string(), format!("{id} is {status}: {title}"))
        });
        let (id, state, summary) = subject.or(first).map_or(
            (None, "idle".into(), "No task is in progress.".into()),
            |(id, state, summary)| (Some(id), state, summary),
        );
        let to_prove_again = lapsed_in_the_way(&tasks, named, &step);
        Ok(Self {
            contract_version: "resume/v1",
            generated_at: invocation.now.to_string(),
            target: id.map(|id| Target { r#type: id.kind.entity(), id }),
            current_state: state.to_uppercase(),
            summary,
            blockers: if step.blocking { vec![step.reason.clone()] } else { vec![] },
            next_safe_action: match to_prove_again {
                Some(task) => Action { command: prove_command(task.id), text: task.sentence() },
                None => Action { command: step.command, text: step.reason },
            },
            tasks,
        })
    }
}

/// The task that was asked about, or the last one checked of a goal that would now be closed.
fn lapsed_in_the_way<'a>(
    tasks: &'a [TaskStanding],
    named: Option<Id>,
    step: &next::Step,
) -> Option<&'a TaskStanding> {
    let closing = match &step.target {
        Some(next::Target::Goal(goal)) if step.r#type == "close_goal" => Some(goal.id),
        _ => None,
    };
    let at_stake = |task: &&TaskStanding| {
        Some(task.id) == named || closing.is_some() && task.goal_id == closing
    };
    tasks
        .iter()
        .filter(at_stake)
        .max_by_key(|task| task.proof.evidence_id)
        .filter(|it| it.has_lapsed())
}

fn recent_work(store: &Store) -> Result<Vec<Task>> {
    let mut tasks = Task::matching(store, Some(TaskStatus::InProgress), None, None)?;
    let mut closed = Vec::from_iter(Task::last_checked(store)?);
    if let Some(last) = Task::last_closed(store)?
        && last.is_closed_without_proof(store)?
    {
        closed.push(last);
    }
    tasks.truncate(MOST_TASKS - closed.len());
    for task in closed {
        if !Task::ids(&tasks).contains(&task.id) {
            tasks.push(task);
        }
    }
    Ok(tasks)
}

fn examine(invocation: &Invocation, store: &Store, tasks: Vec<Task>) -> Result<Vec<TaskStanding>> {
    let (proofs, tree) = status::with_tree(invocation, store, &Task::ids(&tasks))?;
    let mut standings = Vec::new();
    for (task, proof) in tasks.into_iter().zip(proofs) {
        let mut changed_since_proof = vec![];
        if let (Some(packet), Some(tree)) = (&proof.packet, &tree)
            && matches!(proof.state, ProofState::Stale | ProofState::Failed)
        {
            changed_since_proof =
                status::changed_since(&invocation.guest, store.project(), tree, packet);
        }
        standings.push(TaskStanding {
            worktree: work::elsewhere(store, task.id)?,
            closed_without_proof: task.is_closed_without_proof(store)?,
            id: task.id,
            title: task.title,
            status: task.status,
            owner: task.owner,
            goal_id: task.related_goal_id,
            proof,
            changed_since_proof,
        });
    }
    Ok(standings)
}

impl TaskStanding {
    /// Done, on proof that no longer holds.
    fn has_lapsed(&self) -> bool {
        self.status == TaskStatus::Done
            && matches!(
                self.proof.state,
                ProofState::Stale | ProofState::Failed | ProofState::Damaged
            )
    }

    fn sentence(&self) -> String {
        let proof = match self.proof.state {
            ProofState::Failed if self.closed_without_proof => {
                "closed without proof: its last checks failed".into()
            }
            _ if self.closed_without_proof => "closed without proof".into(),
            ProofState::None => "it has no proof".into(),
            ProofState::Failed => "its last checks failed".into(),
            ProofState::Landed => "its proved work has landed on the default branch".into(),
            ProofState::Discarded => "its proved work was discarded".into(),
            state => format!("its proof is {}", spelled(state)),
        };
        format!("{} is {}, and {proof}.", self.id, self.status)
    }

    fn render(&self, page: &mut Page) {
        let owner = self.owner.as_ref().map(|owner| format!(" ({owner})")).unwrap_or_default();
        page.line(format_args!("## {}: {}{owner}", self.id, self.title));
        page.line(self.sentence());
        if let Some((packet, when)) = self.proof.evidence_id.zip(self.proof.checked_at.as_ref()) {
            page.line(format_args!("- checked at {when}, in {packet}"));
        }
        if let Some(folder) = self.worktree.as_ref().filter(|_| !self.status.is_finished()) {
            page.line(format_args!("- in the worktree at {}", folder.display()));
        }
        for (label, lines) in [("", &self.proof.problems), ("risk: ", &self.proof.risks)] {
            for line in lines.iter().take(SHOWN_CONCERNS) {
                page.line(format_args!("- {label}{line}"));
            }
            if lines.len() > SHOWN_CONCERNS {
                page.line(format_args!("- {label}and {} more", lines.len() - SHOWN_CONCERNS));
            }
        }
        let checks = self.proof.packet.iter().flat_map(|packet| &packet.findings.checks);
        for failed in checks.filter(|check| check.status != CheckStatus::Passed) {
            page.line(format_args!("- log of {}: {}", failed.name, failed.log_path));
        }
        let changed = &self.changed_since_proof;
        let (shown, rest) = changed.split_at(changed.len().min(SHOWN_PATHS));
        if !shown.is_empty() {
            let more =
                if rest.is_empty() { "".into() } else { format!(" and {} more", rest.len()) };
            page.line(format_args!("- changed since: {}{more}", shown.join(", ")));
        }
        if self.has_lapsed() {
            page.line(format_args!("- to prove it again: {}", prove_command(self.id)));
        } else if self.proof.state == ProofState::Landed {
            page.line("- to check all landed work in one run: pcl finish --landed");
        }
        page.line("");
    }
}

impl Report for Resumed {
    fn render(&self, page: &mut Page) {
        if self.format == Format::Json {
            let line = self.to_json().and_then(|value| json::line(&value)).unwrap_or_default();
            return page.line(in_ascii(&line));
        }
        let Standing { target, summary, tasks, next_safe_action, .. } = &self.handoff_packet;
        if target.as_ref().is_none_or(|target| target.id.kind == Kind::Goal) {
            page.block(&format!("{}\n\n", pcl_base::terminal::one_line(summary)));
        }
        for task in tasks {
            task.render(page);
        }
        page.line("## Next");
        page.line(&next_safe_action.text);
        page.line("");
        page.line(format_args!("    {}", next_safe_action.command));
    }
}

/// JSON's own escapes, which leave a page nothing to escape in its way.
fn in_ascii(json: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7F) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escape).collect()
}
