//! `pcl impact`: rank files from a diff, a task or both, and record a receipt.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_code::diff::Mode;
use pcl_component::wit::receipts::BindingSource;
use pcl_store::{Id, Kind, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};

mod analysis;
mod diff_args;
pub(super) mod facts;
mod inspect;
mod manifests;
mod receipt;
mod render;
mod result;
mod task_text;
mod terms;
mod unread;

pub use analysis::{Analysis, DiffChoice, Inputs};
pub use diff_args::DiffArgs;
pub use receipt::Binding;
use result::Guidance;
pub use result::ImpactResult;
pub use task_text::TaskText;

#[derive(Args, Default)]
#[command(
    group = ArgGroup::new("start").args(["diff", "from_task"]).required(true).multiple(true),
    after_help = "Examples:\n  pcl impact --diff --for-task T-0001\n  pcl impact --from-task T-0001\n  git show | pcl impact --diff -"
)]
pub struct Impact {
    /// Rank from git's diff, or from the patch in FILE (`-` for stdin)
    #[arg(long, value_name = "FILE")]
    pub diff: Option<Option<PathBuf>>,
    #[command(flatten)]
    pub mode: DiffArgs,
    /// Rank from this task's title and description, and bind the receipt to it
    #[arg(long, value_name = "TASK")]
    pub from_task: Option<String>,
    /// Bind the receipt to this task
    #[arg(long, value_name = "TASK")]
    pub for_task: Option<String>,
    /// Bind the receipt to this job
    #[arg(long, value_name = "JOB")]
    pub for_job: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ImpactReport {
    pub impact: ImpactResult,
}

impl Run for Impact {
    type Report = ImpactReport;

    fn run(mut self, invocation: &Invocation) -> Result<ImpactReport> {
        for task in [&mut self.from_task, &mut self.for_task].into_iter().flatten() {
            *task = invocation.numbered(task)?;
        }
        let mode = Mode::from(self.mode.clone());
        mode.check(matches!(self.diff, Some(None)))?;
        let target = self.target()?;
        // A target can exist only in a project that does.
        let project = if target.is_some() {
            invocation.project()?
        } else {
            Project::find_or_place(&invocation.folder)
        };
        let store = Store::open_or_create(&project, invocation.now)?;
        if let Some((id, field)) = target
            && !store.contains(id)?
        {
            return Err(Error::usage(
                "impact_target_not_found",
                format!("{} {id} does not exist", id.kind.noun()),
            )
            .hint(format!("run `{}`", id.kind.list_command()))
            .detail("field", field)
            .detail("target_id", id));
        }
        let target = target.map(|(id, _)| id);
        let task = match target {
            Some(id) if self.from_task.is_some() => Some(TaskText::of(&store, id)?),
            _ => None,
        };

        let choice = match &self.diff {
            None => DiffChoice::None,
            Some(None) => DiffChoice::Git(&mode),
            Some(Some(file)) => DiffChoice::Provided(file),
        };
        let analysis = Analysis::run(invocation, &project, choice, task.as_ref())?;
        if analysis.is_empty() {
            let mut impact = analysis.result();
            impact.empty_diff_guidance =
                Some(self.guidance(&analysis, target, &impact.diff_source));
            return Ok(ImpactReport { impact });
        }
        let binding = target.map(|id| Binding { target: id, source: BindingSource::ImpactFlag });
        let command =
            if self.diff.is_some() { "pcl impact --diff" } else { "pcl impact --from-task" };
        let impact = store.write(invocation.now, |tx| analysis.record(tx, binding, command))?;
        Ok(ImpactReport { impact })
    }
}

impl Impact {
    /// The one target that the flags name, and the field that names it.
    fn target(&self) -> Result<Option<(Id, &'static str)>> {
        let flags = [
            ("from_task", Kind::Task, &self.from_task),
            ("for_task", Kind::Task, &self.for_task),
            ("for_job", Kind::Job, &self.for_job),
        ];
        let given: Vec<_> = flags
            .into_iter()
            .filter_map(|(field, kind, text)| Some((field, kind, text.as_ref()?)))
            .collect();
        let Some(&(field, kind, text)) = given.first() else { return Ok(None) };
        let is_same = |(_, other_kind, other): &(_, Kind, &String)| {
            *other_kind == kind && Id::parse(other) == Id::parse(text)
        };
        if !given.iter().all(is_same) {
            let message = "a receipt is bound to one target only";
            let mut error = Error::usage("impact_target_mutually_exclusive", message)
                .hint("keep one of --from-task, --for-task and --for-job");
            for (field, _, text) in given {
                error = error.detail(field, text);
            }
            return Err(error);
        }
        match kind.parse(text) {
            Ok(id) => Ok(Some((id, field))),
            Err(error) => Err(Error { code: "impact_target_invalid", ..error }
                .detail("field", field)
                .detail("target_id", text)
                .detail("expected_prefix", format!("{}-", kind.prefix()))),
        }
    }

    fn guidance(&self, analysis: &Analysis, target: Option<Id>, source: &str) -> Guidance {
        let asks_git = matches!(self.diff, Some(None));
        let has_untracked = analysis
            .index
            .untracked
            .iter()
            .any(|path| !facts::is_own_file(path) && analysis.index.text(path).is_some());
        let subject = target.map_or("--new \"what to do\"".into(), |id| id.to_string());
        let mut next_steps =
            vec![format!("For work not yet started, run `pcl handoff {subject}`.")];
        if self.mode.staged {
            next_steps.push("Stage the changes with `git add`, or drop --staged.".into());
        }
        if asks_git && has_untracked {
            next_steps.push("Add --include-untracked to count the untracked files.".into());
        }
        if asks_git && self.mode.base.is_none() {
            next_steps.push("If the work is committed, add `--base auto`.".into());
        }
        Guidance {
            message: format!("Nothing changed in {source}, so no receipt was written."),
            next_steps,
        }
    }
}
