//! The tools. Each builds the arguments of a command and runs it. None takes a patch file, an
//! output path or a command to run, so a client can reach nothing but the project.

use std::cmp::Reverse;
use std::path::PathBuf;

use pcl_base::error::Error;
use pcl_base::files::is_inside;
use schemars::JsonSchema;
use serde::Deserialize;

use super::change_task::ChangeTask;
use super::entry::{Arguments, Entry, Outcome};
use super::shortened::{Shortened, shorten};
use crate::code::{impact, search};
use crate::command::{Dispatch, Invocation, Run};
use crate::context::DEFAULT_MAX_TOKENS;
use crate::evidence::{add, show};
use crate::records::model::Read;
use crate::records::task::{self, TaskStatus, TaskView};
use crate::{handoff, proof};

pub const INSTRUCTIONS: &str = "pcl tracks this project's tasks and their proof. Begin with \
    resume. To run the checks and close a task on proof, run in a shell: \
    pcl finish --task ID --emit-packet";

/// Fewer than on the command line, since every result stays in the model's context.
const SEARCH_LIMIT: i64 = 20;

pub fn all() -> [Entry; 8] {
    [
        Entry::of::<Resume>(),
        Entry::of::<Handoff>(),
        Entry::of::<Impact>(),
        Entry::of::<Search>(),
        Entry::of::<Tasks>(),
        Entry::of::<ChangeTask>(),
        Entry::of::<Evidence>(),
        Entry::of::<AddEvidence>(),
    ]
}

/// Where work stands, whether its proof is current, and the next step.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Resume {
    /// A task or goal id
    target: Option<String>,
}

impl Arguments for Resume {
    const NAME: &str = "resume";
    const WRITES: bool = false;

    fn call(self, invocation: &Invocation) -> Outcome {
        proof::Resume { target: self.target, ..Default::default() }.dispatch(invocation)
    }
}

/// Call before working on a task. Returns it with ranked files, their relevant code and the tests
/// to run. Give target or new.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Handoff {
    /// A task or job id, such as T-0001
    target: Option<String>,
    /// Text of a task to create; the first line is its title
    new: Option<String>,
    /// Also count commits since this git ref, or auto
    base: Option<String>,
    #[serde(default = "number::<DEFAULT_MAX_TOKENS>")]
    max_tokens: i64,
}

impl Arguments for Handoff {
    const NAME: &str = "handoff";
    const WRITES: bool = true;

    fn call(self, invocation: &Invocation) -> Outcome {
        let Self { target, new, base, max_tokens } = self;
        if target.is_some() == new.is_some() {
            return Err(Error::invalid_input("give exactly one of `target` and `new`")
                .hint("`target` names an existing task; `new` is the text of another"));
        }
        let command = handoff::Handoff { target, new, base, role: None, max_tokens };
        let mut report = command.run(invocation)?;
        // These describe the Markdown over again, and would be spent outside its budget.
        report.context_pack.code_context = None;
        report.context_pack.pack.source = None;
        Ok(Box::new(report))
    }
}

/// After editing: the other files that uncommitted changes may affect, and the tests to run.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Impact {
    /// Bind the receipt to this task id
    task: Option<String>,
    /// Also count commits since this git ref, or auto
    base: Option<String>,
}

impl Arguments for Impact {
    const NAME: &str = "impact";
    const WRITES: bool = true;

    fn call(self, invocation: &Invocation) -> Outcome {
        let mode =
            impact::DiffArgs { base: self.base, include_untracked: true, ..Default::default() };
        impact::Impact { diff: Some(None), mode, for_task: self.task, ..Default::default() }
            .dispatch(invocation)
    }
}

/// Find files by identifiers or words, definitions first. Ignores case; not a regex.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    query: String,
    #[serde(default = "number::<SEARCH_LIMIT>")]
    limit: i64,
}

impl Arguments for Search {
    const NAME: &str = "search";
    const WRITES: bool = false;

    fn call(self, invocation: &Invocation) -> Outcome {
        search::Search { query: self.query, limit: self.limit }.dispatch(invocation)
    }
}

/// List tasks, most urgent first, or with id read one and its dependencies.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Tasks {
    id: Option<String>,
    #[schemars(with = "Option<TaskStatus>")]
    status: Option<String>,
    goal: Option<String>,
    owner: Option<String>,
}

impl Arguments for Tasks {
    const NAME: &str = "tasks";
    const WRITES: bool = false;

    fn call(self, invocation: &Invocation) -> Outcome {
        let Self { id, status, goal, owner } = self;
        if let Some(id) = id {
            return Read::<TaskView>::new(id).dispatch(invocation);
        }
        let mut report = task::List { status, goal, owner }.run(invocation)?;
        let left_out = shorten(&mut report.0, |task| task.status.is_finished());
        Ok(Box::new(Shortened { report, left_out }))
    }
}

/// List evidence with its health on disk now, or with id show one record.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Evidence {
    id: Option<String>,
    task: Option<String>,
}

impl Arguments for Evidence {
    const NAME: &str = "evidence";
    const WRITES: bool = false;

    fn call(self, invocation: &Invocation) -> Outcome {
        if let Some(id) = self.id {
            return show::Show { id }.dispatch(invocation);
        }
        let mut report = show::List { task: self.task, ..Default::default() }.run(invocation)?;
        let left_out = shorten(&mut report.evidence, |it| (it.assessment.intact, Reverse(it.id)));
        Ok(Box::new(Shortened { report, left_out }))
    }
}

/// Record files in the project, such as logs, as hashed evidence.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AddEvidence {
    #[schemars(length(min = 1))]
    files: Vec<PathBuf>,
    /// What they show
    summary: String,
    /// The task id they support
    task: Option<String>,
    /// What made them; stored, never run
    command: Option<String>,
    /// Keep a copy
    #[serde(default)]
    copy: bool,
}

impl Arguments for AddEvidence {
    const NAME: &str = "add_evidence";
    const WRITES: bool = true;

    fn call(self, invocation: &Invocation) -> Outcome {
        let Self { files, summary, task, command, copy } = self;
        if files.is_empty() {
            return Err(Error::invalid_input("`files` is empty").hint("name at least one file"));
        }
        let tree = invocation.project()?.tree;
        if let Some(file) = files.iter().find(|it| !is_inside(&tree, &invocation.folder.join(it))) {
            let message = format!("{} is outside the project", file.display());
            return Err(Error::usage("evidence_add_outside_root", message)
                .hint("over MCP, evidence must be a file inside the project")
                .detail("path", file.to_string_lossy()));
        }
        add::Add { files, summary, task, command, copy, ..Default::default() }.dispatch(invocation)
    }
}

const fn number<const N: i64>() -> i64 {
    N
}
