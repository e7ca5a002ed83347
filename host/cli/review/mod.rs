//! `pcl review`: what a change did, for the person who has to accept it. It records nothing.

use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_base::git;
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_component::Guest;
use pcl_component::wit::review::{
    ChangedExpectation, ChangedFile, ChangedTest, Finding, RenamedTest,
};
use pcl_component::wit::review_page::{
    PageRequest, ReviewVerdict, RunSummary, TaskTitle, UntouchedFile,
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod changes;
pub mod judging;
mod received;
mod recorded;
mod runs;
mod surroundings;
mod unmerged;

use received::Approach;
pub use recorded::recorded;
use runs::TaskFacts;

#[derive(Args)]
pub struct Review {
    /// The task whose change and proof to show [default: the one at hand in this worktree, if any]
    #[arg(value_name = "TASK")]
    pub task: Option<String>,
    /// Judge what has changed since HEAD left REF [default: the task's base, or the default branch]
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    pub base: Option<String>,
    /// Also run the checks that the base's pcl.yaml names, and exit 1 if they fail
    #[arg(long)]
    pub run: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Reviewed {
    review: Details,
}

#[derive(Serialize, JsonSchema)]
pub struct Details {
    pub verdict: ReviewVerdict,
    pub task: Option<TaskTitle>,
    /// The commit that the change is measured from.
    pub base: String,
    pub files: Vec<ChangedFile>,
    /// Those that block come first.
    pub findings: Vec<Finding>,
    /// Expected values that changed along with the code. They are no findings.
    pub expectations: Vec<ChangedExpectation>,
    /// New and changed tests.
    pub tests: Vec<ChangedTest>,
    pub renamed_tests: Vec<RenamedTest>,
    /// The task's newest run of its checks, or the one that `--run` made.
    pub run: Option<RunSummary>,
    pub untouched_likely_impacted: Vec<UntouchedFile>,
    pub markdown: String,
}

impl Run for Review {
    type Report = Reviewed;

    fn run(self, invocation: &Invocation) -> Result<Reviewed> {
        let project = Project::find_or_place(&invocation.folder);
        if let Some(id) = self.task.as_ref().filter(|_| self.base.is_none() && !self.run)
            && let Some(review) = unmerged::review(invocation, &project, id)?
        {
            return Ok(Reviewed { review });
        }
        if !project.has_git() {
            return Err(Error::invalid_input(
                "this folder is not in a git repository, so there is no change to review",
            )
            .hint("run it in the repository, or pass `--root DIR`"));
        }
        let guest = &invocation.guest;
        let task = self.task(invocation, &project)?;
        let received = task.as_ref().and_then(|task| task.received.as_ref());
        let base = match received.filter(|_| self.base.is_none()) {
            None => self.base(&project, task.as_ref())?,
            Some(received) => {
                let own_base = self.base(&project, None).ok();
                match received.approach(guest, &project, own_base, self.run)? {
                    Approach::Repeat(review) => return Ok(Reviewed { review: *review }),
                    Approach::JudgeFrom(base) => base,
                }
            }
        };
        let commands = task.as_ref().map_or(&[][..], |task| &task.commands);
        let judge = |files: &[ChangedFile]| {
            judging::judge_files(guest, &project, &base, files.to_vec(), commands)
        };
        // A task's base may have been rebased away, and the ranking's diff starts from a merge base.
        let is_merge_base = || {
            task.is_none()
                || git::merge_base(&project.tree, &base).is_ok_and(|it| it.commit == base)
        };
        let (files, (surroundings, judgement)) = if surroundings::has_index(&project)
            && is_merge_base()
        {
            // The ranking asks git for the same diff and list, so they are asked for once.
            let inputs = surroundings::read_inputs(invocation, &project, &base)?;
            let tracked = inputs.diff.as_ref().map_or(&[][..], |diff| &diff.files);
            let (untracked, unwatched) = (&inputs.index.untracked, &inputs.index.unwatched);
            let files = changes::combine(&project, &base, tracked, untracked, unwatched)?;
            let found = beside(|| surroundings::rank(invocation, inputs), || judge(&files));
            (files, found)
        } else {
            let (files, listed) = changes::since(guest, &project, &base)?;
            let gather = || {
                surroundings::without_index(invocation, &project, &base, &files, &listed, self.run)
            };
            let found = beside(gather, || judge(&files));
            (files, found)
        };
        let (judgement, surroundings) = (judgement?, surroundings?);
        let (task, mut run) = task.map_or((None, None), |task| (Some(task.title), task.run));
        if self.run {
            run = Some(runs::run_now(guest, &project, &base, &judgement)?);
        }

        let request = PageRequest { task, base, files, judgement, run, surroundings };
        Ok(Reviewed { review: Details::of(guest, request)? })
    }
}

impl Details {
    fn of(guest: &Guest, request: PageRequest) -> Result<Self> {
        let page = guest.call(&request)?;
        let PageRequest { task, base, files, judgement, run, .. } = request;
        Ok(Self {
            verdict: page.verdict,
            task,
            base,
            files,
            findings: page.findings,
            expectations: judgement.expectations,
            tests: judgement.tests,
            renamed_tests: judgement.renamed,
            run,
            untouched_likely_impacted: page.untouched,
            markdown: page.markdown,
        })
    }
}

impl Review {
    fn task(&self, invocation: &Invocation, project: &Project) -> Result<Option<TaskFacts>> {
        match &self.task {
            Some(id) => TaskFacts::named(invocation, project, id).map(Some),
            // A base that is given makes it a review of that change, whatever task is open.
            None if self.base.is_some() => Ok(None),
            None => TaskFacts::at_hand(invocation, project),
        }
    }

    fn base(&self, project: &Project, task: Option<&TaskFacts>) -> Result<String> {
        let tree = &project.tree;
        if let Some(name) = &self.base {
            return Ok(git::merge_base(tree, name)?.commit);
        }
        if let Some(base) = task.and_then(|task| task.base.clone()) {
            return Ok(base);
        }
        let has_default_branch =
            || git::DEFAULT_BRANCHES.iter().any(|name| git::resolve(tree, name).is_some());
        match git::merge_base(tree, git::AUTO_BASE) {
            Ok(base) => Ok(base.commit),
            Err(error) if has_default_branch() => Err(error),
            Err(_) => git::resolve(tree, "HEAD").ok_or_else(|| {
                Error::invalid_input("this repository has no commit to compare with")
                    .hint("commit the project as it was before the change")
            }),
        }
    }
}

impl Report for Reviewed {
    fn render(&self, page: &mut Page) {
        page.block(&self.review.markdown);
    }

    fn exit_status(&self) -> u8 {
        u8::from(self.review.verdict == ReviewVerdict::Blocked)
    }
}
