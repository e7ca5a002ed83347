//! Runs the trials that the component asks for, in a scratch copy of the repository.

use std::time::Duration;

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_component::Guest;
use pcl_component::wit::comparison::{
    CompareRequest, CompareStep, ComparedFile, Differences, TestRun, Trial, TrialKind, TrialPlan,
};

use super::packet::ChangedFile;
use super::runner::{self, Ran};
use super::tree::Tree;

mod cache;
mod copy;
mod scratch;

use cache::BaseRuns;
use scratch::Scratch;

/// The base may hang, if that is what the change mends. It also has nothing built yet.
const SHORTEST_TIME_LIMIT: Duration = Duration::from_secs(300);
const SLOWDOWN_ALLOWED: u32 = 10;
/// In a scratch copy, these would point the user's environment at that copy.
const INSTALLERS: [&str; 6] =
    ["pip install", "poetry install", "pdm install", "uv sync", "maturin develop", "npm link"];

/// A change, and what it is compared with.
pub struct Subject<'a> {
    pub guest: &'a Guest,
    pub project: &'a Project,
    pub tree: &'a Tree,
    pub base: &'a str,
    pub changes: &'a [ChangedFile],
    pub compared: Vec<ComparedFile>,
    pub renamed: Vec<(String, String)>,
    pub time_limit: Duration,
    /// Whether results and builds may be kept in the project's cache.
    pub may_cache: bool,
}

pub struct Comparer<'a> {
    subject: Subject<'a>,
    /// Made on first use. An error says why there can be none.
    scratch: Option<Result<Scratch, String>>,
}

impl<'a> Comparer<'a> {
    pub fn new(subject: Subject<'a>) -> Self {
        Self { subject, scratch: None }
    }

    pub fn has_read_the_worktree(&self) -> bool {
        self.scratch.is_some()
    }

    /// `None` if nothing at the base could change the verdict.
    pub fn compare(&mut self, name: &str, command: &str, now: &Ran) -> Result<Option<Differences>> {
        let mut request = CompareRequest {
            check: name.into(),
            now: now.tests.clone(),
            changes: self.subject.compared.clone(),
            renamed: self.subject.renamed.clone(),
            files: vec![],
            trials: vec![],
            unavailable: None,
        };
        let time_limit = (now.duration * SLOWDOWN_ALLOWED).max(SHORTEST_TIME_LIMIT);
        let time_limit = time_limit.min(self.subject.time_limit);
        loop {
            let plan = match self.subject.guest.call(&request)? {
                CompareStep::NotNeeded => return Ok(None),
                CompareStep::Done(differences) => return Ok(Some(differences)),
                CompareStep::Run(plan) => plan,
            };
            match self.trial(command, &plan, time_limit)? {
                Ok(run) => request.trials.push(Trial { kind: plan.kind, run }),
                Err(reason) => request.unavailable = Some(reason),
            }
            if request.files.is_empty() {
                let files = self.subject.tree.files().iter();
                request.files = files.map(|file| file.path.to_string()).collect();
            }
        }
    }

    /// The inner error says why the trial could not run.
    fn trial(
        &mut self,
        command: &str,
        plan: &TrialPlan,
        time_limit: Duration,
    ) -> Result<Result<TestRun, String>> {
        if let Some(installer) = INSTALLERS.iter().find(|it| command.contains(**it)) {
            return Ok(Err(format!("the check runs `{installer}`, which is not safe to repeat")));
        }
        let subject = &self.subject;
        let is_all_base = matches!(plan.kind, TrialKind::Base | TrialKind::BrokenSource);
        let cache = if is_all_base && subject.may_cache {
            BaseRuns::entry(subject.project, subject.base, command, plan.kind)
        } else {
            None
        };
        if let Some(run) = cache.as_ref().and_then(BaseRuns::load) {
            return Ok(Ok(run));
        }

        let cannot = |cause| format!("no scratch copy could be made: {cause}");
        let made = self.scratch.get_or_insert_with(|| Scratch::make(subject).map_err(cannot));
        let scratch = match made {
            Ok(scratch) => scratch,
            Err(reason) => return Ok(Err(reason.clone())),
        };
        if let Err(cause) = scratch.arrange(subject, plan) {
            return Ok(Err(cannot(cause)));
        }
        super::announce(match plan.kind {
            TrialKind::Base => "Running it at the base",
            TrialKind::NewTests => "Running the changed tests on the base's code",
            TrialKind::OldTests => "Running the base's tests on the changed code",
            TrialKind::Control | TrialKind::BrokenSource => "Checking the scratch copy",
        });
        let setting = scratch.setting(subject, plan.focus.clone(), time_limit);
        let run = runner::run(&scratch.redirect(subject.project, command), &setting)?.tests;
        // A run that reported nothing may have lacked a package that is about to be installed.
        let is_conclusive = run.report.is_some() || run.exit_code == Some(0);
        if let Some(cache) = cache.filter(|_| is_conclusive && run.exit_code.is_some()) {
            cache.save(&run);
        }
        Ok(Ok(run))
    }
}
