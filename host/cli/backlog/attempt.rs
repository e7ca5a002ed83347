//! One attempt at a task: the agent runs, and then `finish` does.

use std::time::{Duration, Instant};

use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files;
use pcl_base::project::Project;
use pcl_component::Guest;
use pcl_store::records::{Attempt, AttemptOutcome, Task, TaskStatus};
use pcl_store::{Id, Record, Transaction};

use super::worker::Worker;
use super::{TASK_VARIABLE, agent_output, prompt, task_files};
use crate::command::Run;
use crate::proof::Finish;
use crate::proof::checking::DEFAULT_OUTPUT_BYTES;
use crate::proof::finish::Stage;
use crate::proof::progress::announce;
use crate::proof::runner::{Ended, Script, interrupt};

/// How often the live log and the line of progress are renewed.
const REFRESH: Duration = Duration::from_secs(2);
/// How long an agent may be silent before we say that it still runs.
const HEARTBEAT: Duration = Duration::from_secs(60);

/// A script that ran while its progress was shown.
pub struct Watched {
    pub ended: Ended,
    /// Its output, shortened and masked.
    pub log: String,
}

impl Watched {
    pub fn run(script: &Script, guest: &Guest, project: &Project, task: Id) -> Result<Self> {
        let live_log = task_files::live_log(project, task);
        let started = Instant::now();
        let (mut refreshed, mut announced) = (started, started);
        let (mut seen_bytes, mut last_activity) = (0, None);
        let ended = script.run(|capture| {
            if refreshed.elapsed() < REFRESH {
                return;
            }
            refreshed = Instant::now();
            let output = capture.so_far(DEFAULT_OUTPUT_BYTES);
            let bytes = (output.head.len() + output.tail.len()) as u64 + output.dropped_bytes;
            if bytes != seen_bytes
                && let Ok(log) = output.into_log(guest, script.text)
            {
                seen_bytes = bytes;
                let _ = files::write_atomic(&live_log, log.as_bytes());
                let activity = agent_output::last_activity(&log);
                if let Some(line) = activity.as_ref().filter(|_| activity != last_activity) {
                    let folder = format!("{}/", script.folder.display());
                    announce(&format!("  {}", line.replace(&folder, "")));
                    announced = refreshed;
                }
                last_activity = activity;
            }
            if announced.elapsed() >= HEARTBEAT {
                announce(&format!(
                    "  still running, after {} min",
                    started.elapsed().as_secs() / 60
                ));
                announced = refreshed;
            }
        });
        let ended = ended.map_err(|cause| {
            Error::fault("command_not_run", format!("cannot start a shell: {cause}"))
                .hint("check that bash is on PATH, and that the worktree is there")
        })?;
        let log = ended.output.shortened(DEFAULT_OUTPUT_BYTES).into_log(guest, script.text)?;
        Ok(Self { ended, log })
    }
}

impl Worker<'_> {
    /// Starts the agent, and records how it ended. If that was well, the outcome is `Checking`.
    pub fn start_agent(&self, earlier: Option<&Attempt>) -> Result<Attempt> {
        let (settings, project, id) = (self.settings, &self.checkout.project, self.task);
        // A reopened task begins again with no failure to mend.
        let failed = earlier.filter(|attempt| attempt.outcome != AttemptOutcome::Proved);
        let task = Task::get(&self.store, id)?;
        let prompt = prompt::write(&self.invocation(), &self.store, &task, failed)?;
        let temporary = std::env::temp_dir();
        let folder =
            tempfile::Builder::new().prefix("pcl-prompt-").tempdir().writing(&temporary)?;
        let prompt_file = folder.path().join("prompt.md");
        files::write_atomic(&prompt_file, prompt.as_bytes())?;

        let mut attempt = Attempt {
            number: earlier.map_or(0, |attempt| attempt.number) + 1,
            agent: settings.agent.name().into(),
            branch: self.checkout.workspace.branch.clone(),
            started_at: settings.now().to_string(),
            outcome: AttemptOutcome::Running,
            problem: None,
            duration_ms: 0,
            exit_code: None,
            tokens: None,
            log: None,
            packet: None,
        };
        let live_log = task_files::live_log(project, id);
        task_files::remove_if_present(&live_log)?;
        self.store.write(settings.now(), |tx| attempt.record(tx, id))?;

        let script = Script {
            text: &settings.agent.shell_line,
            is_strict: false,
            folder: &project.tree,
            variables: vec![
                (TASK_VARIABLE, id.to_string().into()),
                ("PCL_ATTEMPT", attempt.number.to_string().into()),
                ("PCL_PROMPT_FILE", prompt_file.clone().into()),
            ],
            input: Some(&prompt_file),
            time_limit: settings.time_limit,
            litter: vec![folder.path()],
        };
        let Watched { mut ended, log } = Watched::run(&script, &self.guest, project, id)?;
        attempt.duration_ms = ended.duration.as_millis() as u64;
        attempt.exit_code = ended.exit_code;
        (attempt.outcome, attempt.problem) = how_it_ended(&ended, &log, settings.time_limit);
        ended.output.head.extend(ended.output.tail);
        attempt.tokens = agent_output::tokens(&ended.output.head);
        self.store.write(settings.now(), |tx| {
            attempt.keep_log(tx, id, &log)?;
            // The checks would close a task that was blocked meanwhile.
            let status = Task::get(tx, id)?.status;
            if !matches!(status, TaskStatus::InProgress | TaskStatus::Done) {
                attempt.outcome = AttemptOutcome::AgentFailed;
                attempt.problem = Some(format!("the task was set to {status}"));
            }
            record(tx, id, &attempt)
        })?;
        task_files::remove_if_present(&live_log)?;
        Ok(attempt)
    }

    /// Closes the record of an attempt whose run was killed, with what its agent had printed.
    pub fn record_crash(&self, attempt: &mut Attempt) -> Result<()> {
        let live_log = task_files::live_log(&self.checkout.project, self.task);
        attempt.outcome = AttemptOutcome::Interrupted;
        attempt.problem = Some("the run was killed while the agent worked".into());
        self.store.write(self.settings.now(), |tx| {
            if let Ok(log) = files::read_artifact(&live_log) {
                attempt.tokens = agent_output::tokens(&log);
                attempt.keep_log(tx, self.task, &files::decode(&log))?;
            }
            record(tx, self.task, attempt)
        })?;
        task_files::remove_if_present(&live_log)
    }

    /// Runs `finish`, even if the agent has: the agent could choose the setting that it ran in.
    pub fn check(&self, attempt: &mut Attempt) -> Result<()> {
        self.checkout.return_to_branch()?;
        let finish = Finish { tasks: vec![self.task.to_string()], ..Finish::default() };
        (attempt.outcome, attempt.problem) = (AttemptOutcome::NotProved, None);
        match finish.run(&self.invocation()).map(|finished| finished.finish) {
            Ok(Stage::Attempted(attempted)) => {
                attempt.packet = Some(attempted.packet.evidence_id);
                attempt.problem = attempted.findings.obstacles.first().map(|it| it.message.clone());
                if attempted.packet.outcome.passed() {
                    attempt.outcome = AttemptOutcome::Proved;
                }
            }
            Ok(Stage::Plan(_) | Stage::Preview(_)) => {}
            // Such as a `pcl.yaml` that the agent broke, and can mend.
            Err(error) if error.code == "invalid_input" && !interrupt::is_requested() => {
                attempt.packet = None;
                attempt.problem = Some(self.guest.mask(&error.message)?);
            }
            Err(error) => return Err(error),
        }
        self.store.write(self.settings.now(), |tx| record(tx, self.task, attempt))
    }
}

/// An agent that failed or ran out of time has probably done half of the work, and the checks might
/// well pass on that. So they are run only after one that ended well.
fn how_it_ended(ended: &Ended, log: &str, limit: Duration) -> (AttemptOutcome, Option<String>) {
    let how = match ended.exit_code {
        Some(0) => return (AttemptOutcome::Checking, None),
        _ if interrupt::is_requested() => {
            return (AttemptOutcome::Interrupted, Some("the run was interrupted".into()));
        }
        _ if ended.timed_out => {
            let problem = format!("the agent was stopped at its limit of {} s", limit.as_secs());
            return (AttemptOutcome::TimedOut, Some(problem));
        }
        Some(code) => format!("the agent exited with {code}"),
        None => "the agent was ended by a signal".into(),
    };
    let problem = match agent_output::last_activity(log) {
        Some(last) => format!("{how}: {last}"),
        None => how,
    };
    (AttemptOutcome::AgentFailed, Some(problem))
}

/// An agent can mark its task as done. Unless the attempt proves it, that is taken back.
fn record(tx: &Transaction, id: Id, attempt: &Attempt) -> Result<()> {
    let mut task = Task::get(tx, id)?;
    if task.status == TaskStatus::Done && attempt.outcome != AttemptOutcome::Proved {
        let reason =
            format!("It was closed during attempt {}, and is yet to be proved.", attempt.number);
        task.set_status(tx, TaskStatus::InProgress, &reason)?;
    }
    attempt.record(tx, id)
}
