//! `pcl review`: what a change did, for the person who has to accept it. It records nothing.

use clap::Args;
use pcl_base::error::{Error, Result};
use pcl_base::git;
use pcl_base::project::Project;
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

pub mod judging;
mod surroundings;

pub use judging::judge_change;

#[derive(Args)]
pub struct Review {
    /// Judge what has changed since HEAD left REF [default: the default branch]
    #[arg(long, value_name = "REF", allow_hyphen_values = true)]
    base: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Reviewed {
    review: Details,
}

#[derive(Serialize, JsonSchema)]
struct Details {
    verdict: ReviewVerdict,
    task: Option<TaskTitle>,
    /// The commit that the change is measured from.
    base: String,
    files: Vec<ChangedFile>,
    /// Those that block come first.
    findings: Vec<Finding>,
    /// Expected values that changed along with the code. They are no findings.
    expectations: Vec<ChangedExpectation>,
    /// New and changed tests.
    tests: Vec<ChangedTest>,
    renamed_tests: Vec<RenamedTest>,
    /// The task's newest run of its checks, or the one that `--run` made.
    run: Option<RunSummary>,
    untouched_likely_impacted: Vec<UntouchedFile>,
    markdown: String,
}

impl Run for Review {
    type Report = Reviewed;

    fn run(self, invocation: &Invocation) -> Result<Reviewed> {
        let project = Project::find_or_place(&invocation.folder);
        if !project.has_git() {
            return Err(Error::invalid_input(
                "this folder is not in a git repository, so there is no change to review",
            )
            .hint("run it in the repository, or pass `--root DIR`"));
        }
        let base =
            git::merge_base(&project.tree, self.base.as_deref().unwrap_or(git::AUTO_BASE))?.commit;
        let change = judge_change(&invocation.guest, &project, &base, &[])?;
        let surroundings = surroundings::gather(invocation, &project, &base, &change, false)?;
        let request = PageRequest {
            task: None,
            base,
            files: change.files,
            judgement: change.judgement,
            run: None,
            surroundings,
        };
        let page = invocation.guest.call(&request)?;
        let PageRequest { task, base, files, judgement, run, .. } = request;
        let review = Details {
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
        };
        Ok(Reviewed { review })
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
