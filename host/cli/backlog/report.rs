//! What a run ends with: each task's verdict and branch, and the command to type next.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pcl_base::error::{Error, Exit, Result};
use pcl_component::wit::proof::Outcome;
use pcl_store::records::{Attempt, Blockers, Task, TaskHistory, TaskStatus, Tokens, Workspace};
use pcl_store::{Id, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Settings, start};
use crate::command::Invocation;
use crate::output::{Page, Report};
use crate::proof::status;

const SHOWN_RISKS: usize = 5;

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// `finish` closed it as verified.
    Proved,
    /// `finish` closed it, with something that a reviewer should know.
    ProvedWithRisk,
    /// Every attempt failed.
    NotProved,
    /// It needs another task, a decision, or a prerequisite's work.
    Waiting,
    /// It is blocked or cancelled.
    Stopped,
    /// Somebody else has it.
    Elsewhere,
    Interrupted,
    /// Its worktree could not be made, set up or committed.
    Error,
    /// This is a dry run.
    Planned,
}

/// How the work on one task ended.
pub struct Ending {
    pub verdict: Verdict,
    pub problem: Option<String>,
    /// Whether the agent exited with an error on its last attempt.
    pub has_agent_failed: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Summary {
    /// The shell line that starts the agent.
    pub command: String,
    pub dry_run: bool,
    pub tasks: Vec<TaskSummary>,
    /// Merges the proved work that your branch lacks.
    pub merge_command: Option<String>,
    pub next_command: String,
}

#[derive(Serialize, JsonSchema)]
pub struct TaskSummary {
    pub id: Id,
    pub title: String,
    pub verdict: Verdict,
    /// Why it is not proved, or why its worktree is kept.
    pub problem: Option<String>,
    pub risks: Vec<String>,
    pub branch: Option<String>,
    /// The commit that holds its proved work.
    pub commit: Option<String>,
    /// Absent once it is removed.
    pub worktree: Option<PathBuf>,
    /// Those of earlier runs too.
    pub attempts: Vec<Attempt>,
}

impl Ending {
    pub fn because(verdict: Verdict, problem: impl Into<String>) -> Self {
        Self { problem: Some(problem.into()), ..verdict.into() }
    }
}

impl From<Verdict> for Ending {
    fn from(verdict: Verdict) -> Self {
        Self { verdict, problem: None, has_agent_failed: false }
    }
}

impl From<Error> for Ending {
    fn from(error: Error) -> Self {
        let is_waiting = error.code == start::WORK_UNAVAILABLE;
        let verdict = if is_waiting { Verdict::Waiting } else { Verdict::Error };
        match error.hint {
            Some(hint) => Self::because(verdict, format!("{}; {hint}", error.message)),
            None => Self::because(verdict, error.message),
        }
    }
}

impl Verdict {
    fn is_proved(self) -> bool {
        matches!(self, Self::Proved | Self::ProvedWithRisk)
    }
}

impl Summary {
    pub(super) fn of(
        invocation: &Invocation,
        store: &Store,
        settings: &Settings,
        endings: BTreeMap<Id, Ending>,
    ) -> Result<Self> {
        let mut tasks = Vec::new();
        for (id, ending) in endings {
            // In a shared backlog, what another clone took was never this run's to prove.
            let is_shared = settings.remote.is_some() && settings.named.is_empty();
            if !is_shared || !belongs_to_another_clone(store, id)? {
                tasks.push(TaskSummary::of(store, settings, id, ending)?);
            }
        }
        let merge_command = merge_command(settings, store, &tasks)?;
        let with_risk = tasks.iter().find(|task| task.verdict == Verdict::ProvedWithRisk);
        let next_command = retry_command(settings, store, &tasks)?
            .or_else(|| with_risk.map(|task| format!("pcl review {}", task.id)))
            .or_else(|| merge_command.clone())
            .unwrap_or("pcl next".into());
        let command = settings.agent.shell_line.clone();
        let mut summary = Self { command, dry_run: false, tasks, merge_command, next_command };

        let mut texts = vec![&mut summary.command, &mut summary.next_command];
        for task in &mut summary.tasks {
            texts.push(&mut task.title);
            texts.extend(&mut task.problem);
        }
        invocation.guest.mask_all(texts)?;
        Ok(summary)
    }

    pub(super) fn planned(
        invocation: &Invocation,
        store: &Store,
        settings: &Settings,
        tasks: &[Id],
    ) -> Result<Self> {
        let endings = tasks.iter().map(|task| (*task, Verdict::Planned.into())).collect();
        Ok(Self { dry_run: true, ..Self::of(invocation, store, settings, endings)? })
    }
}

impl TaskSummary {
    fn of(store: &Store, settings: &Settings, id: Id, ending: Ending) -> Result<Self> {
        let Ending { mut verdict, problem, .. } = ending;
        let mut risks = Vec::new();
        if verdict == Verdict::Proved
            && let (_, Some(packet)) = status::newest_packet(store, id)?
        {
            risks = packet.findings.risks.into_iter().map(|risk| risk.message).collect();
            if packet.outcome == Outcome::CompletedWithRisk {
                verdict = Verdict::ProvedWithRisk;
            }
        }
        let workspace = Workspace::of(store, id)?;
        let workspace = workspace.filter(|it| settings.repository.tip(&it.branch).is_some());
        Ok(Self {
            id,
            title: Task::get(store, id)?.title,
            verdict,
            problem,
            risks,
            branch: workspace.as_ref().map(|it| it.branch.clone()),
            commit: workspace.as_ref().and_then(|it| it.commit.clone()),
            worktree: workspace.map(|it| it.folder).filter(|folder| folder.exists()),
            attempts: Attempt::of(store, id)?,
        })
    }
}

fn belongs_to_another_clone(store: &Store, task: Id) -> Result<bool> {
    let is_done = Task::get(store, task)?.status == TaskStatus::Done;
    Ok(TaskHistory::of(store, task)?.holder().is_some()
        || (is_done && status::is_from_elsewhere(store, task)?))
}

/// A branch has the work of its prerequisites, so only the last of a chain is named.
fn merge_command(
    settings: &Settings,
    store: &Store,
    tasks: &[TaskSummary],
) -> Result<Option<String>> {
    let repository = &settings.repository;
    let proved: BTreeMap<Id, (&String, &String)> = tasks
        .iter()
        .filter(|task| task.verdict.is_proved())
        .filter_map(|task| Some((task.id, task.branch.as_ref().zip(task.commit.as_ref())?)))
        .collect();
    let dependents = Task::all_dependents(store)?;
    let mut merges = Vec::new();
    for (id, (branch, commit)) in &proved {
        let mut later = dependents.get(id).into_iter().flatten().filter_map(|id| proved.get(id));
        let is_in_later_branch = later.any(|(_, later)| repository.is_ancestor(commit, later));
        if !is_in_later_branch && !repository.is_ancestor(commit, "HEAD") {
            merges.push(format!("git merge --no-edit {branch}"));
        }
    }
    Ok(Some(merges.join(" && ")).filter(|command| !command.is_empty()))
}

/// Runs again the tasks that another run could prove, with the prerequisites that they wait for.
fn retry_command(
    settings: &Settings,
    store: &Store,
    tasks: &[TaskSummary],
) -> Result<Option<String>> {
    let mut ids = Vec::new();
    for task in tasks {
        let is_worth_a_run = match task.verdict {
            Verdict::NotProved => !Task::get(store, task.id)?.status.is_finished(),
            Verdict::Waiting => Blockers::of(store, task.id)?.decisions.is_empty(),
            Verdict::Interrupted | Verdict::Error | Verdict::Planned => true,
            _ => false,
        };
        if is_worth_a_run {
            ids.extend(Blockers::of(store, task.id)?.dependencies);
            ids.push(task.id);
        }
    }
    if ids.is_empty() {
        return Ok(None);
    }
    ids.sort();
    ids.dedup();
    let mut words = vec!["pcl".to_owned(), "run".to_owned()];
    if settings.takes_all {
        words.push("--all".into());
    } else {
        words.extend(ids.iter().map(Id::to_string));
    }
    words.extend_from_slice(&settings.options);
    words.extend_from_slice(&settings.agent.options);
    Ok(shlex::try_join(words.iter().map(String::as_str)).ok())
}

impl Report for Summary {
    fn render(&self, page: &mut Page) {
        if self.tasks.is_empty() {
            page.line("No task is ready. To hand over one that you have begun, name it.");
        } else {
            let header = ["TASK", "VERDICT", "BRANCH", "ATTEMPTS", "TIME", "TOKENS", "TITLE"];
            page.table(header, self.tasks.iter().map(TaskSummary::row));
        }
        for task in &self.tasks {
            task.render_details(page);
        }
        page.line("");
        if self.dry_run {
            return page
                .line(format_args!("Dry run: nothing was started. The agent: {}", self.command));
        }
        if let Some(merge) = self.merge_command.as_ref().filter(|it| **it != self.next_command) {
            page.line(format_args!("To take the proved work: {merge}"));
        }
        page.line(format_args!("Next: {}", self.next_command));
    }

    fn exit_status(&self) -> u8 {
        let is_all_proved = self.tasks.iter().all(|task| task.verdict.is_proved());
        if self.dry_run || is_all_proved { 0 } else { Exit::Failed as u8 }
    }
}

impl TaskSummary {
    fn row(&self) -> [String; 7] {
        let mut milliseconds = 0;
        let mut tokens: Option<Tokens> = None;
        for attempt in &self.attempts {
            milliseconds += attempt.duration_ms;
            if let Some(reported) = attempt.tokens {
                *tokens.get_or_insert_default() += reported;
            }
        }
        let seconds = milliseconds / 1000;
        [
            self.id.to_string(),
            pcl_base::json::spelled(self.verdict).replace('_', " "),
            self.branch.clone().unwrap_or("-".into()),
            self.attempts.len().to_string(),
            format!("{}:{:02}", seconds / 60, seconds % 60),
            tokens.map_or("-".into(), |it| format!("{} in, {} out", it.input, it.output)),
            self.title.clone(),
        ]
    }

    fn render_details(&self, page: &mut Page) {
        if let Some(problem) = &self.problem {
            page.line("");
            page.line(format_args!("{}: {problem}", self.id));
            if let Some(folder) = &self.worktree {
                page.line(format_args!("- worktree: {}", folder.display()));
            }
            if let Some(log) = self.attempts.last().and_then(|attempt| attempt.log) {
                page.line(format_args!("- the agent's last log: {}", Attempt::log_path(log)));
            }
        }
        if !self.risks.is_empty() {
            page.line("");
        }
        for risk in self.risks.iter().take(SHOWN_RISKS) {
            page.line(format_args!("{}: risk: {risk}", self.id));
        }
        if self.risks.len() > SHOWN_RISKS {
            page.line(format_args!("{}: and {} more", self.id, self.risks.len() - SHOWN_RISKS));
        }
    }
}
