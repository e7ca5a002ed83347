//! The tools. Each builds the arguments of a command and runs it. None takes a patch file, an
//! output path or a command to run, so a client can reach nothing but the project.

use std::cmp::Reverse;
use std::path::PathBuf;

use pcl_base::error::{Error, Result};
use pcl_base::files::is_inside;
use pcl_base::project::Project;
use pcl_store::records::TaskStatus;
use schemars::JsonSchema;
use serde::Deserialize;

use super::change_task::ChangeTask;
use super::entry::{Arguments, Entry};
use super::reply::Reply;
use super::worktree;
use crate::code::{self, impact, search};
use crate::command::{Invocation, Run};
use crate::context::DEFAULT_MAX_TOKENS;
use crate::evidence::{add, show};
use crate::output::Printable;
use crate::records::common::Read;
use crate::records::task::{self, TaskView};
use crate::{handoff, proof, review};

pub const INSTRUCTIONS: &str = "pcl tracks this project's tasks and their proof. Begin with \
    resume. To run the checks and close a task on proof, run in a shell: \
    pcl finish ID. In another git worktree, pass its path as worktree on \
    every call.";

/// Fewer than on the command line, since every result stays in the model's context.
const SEARCH_LIMIT: i64 = 20;
const MOST_LISTED: usize = 50;
const LISTED_TITLE_BYTES: usize = 150;

pub fn all() -> [Entry; 9] {
    [
        Entry::of::<Resume>(),
        Entry::of::<Handoff>(),
        Entry::of::<Impact>(),
        Entry::of::<Review>(),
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

    fn call(self, invocation: &Invocation) -> Result<Reply> {
        let command = proof::Resume { target: self.target, ..Default::default() };
        Ok(Reply::plain(&command.run(invocation)?))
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
    /// Paths to quote first
    #[serde(default)]
    pin: Vec<PathBuf>,
    /// Only what earlier packs lacked
    #[serde(default)]
    more: bool,
    #[serde(default = "number::<DEFAULT_MAX_TOKENS>")]
    max_tokens: i64,
}

impl Arguments for Handoff {
    const NAME: &str = "handoff";
    const WRITES: bool = true;

    fn call(self, invocation: &Invocation) -> Result<Reply> {
        let Self { target, new, base, pin, more, max_tokens } = self;
        if target.is_some() == new.is_some() {
            return Err(Error::invalid_input("give exactly one of `target` and `new`")
                .hint("`target` names an existing task; `new` is the text of another"));
        }
        // No tool stores a command for `finish` to run.
        let own_checks = Default::default();
        let command =
            handoff::Handoff { target, new, base, own_checks, pin, more, role: None, max_tokens };
        Ok(Reply::pack(&command.run(invocation)?))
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

    fn call(self, invocation: &Invocation) -> Result<Reply> {
        let mode =
            impact::DiffArgs { base: self.base, include_untracked: true, ..Default::default() };
        let command =
            impact::Impact { diff: Some(None), mode, for_task: self.task, ..Default::default() };
        let report = command.run(invocation)?;
        let reply = Reply::plain(&report);
        let project = Project::find_or_place(&invocation.folder);
        if report.impact.empty_diff_guidance.is_none() || worktree::list(&project).len() < 2 {
            return Ok(reply);
        }
        let tree = project.tree.display();
        Ok(reply.with_line(&format!("That is in {tree}. For another worktree, pass `worktree`.")))
    }
}

/// Whether the change weakened a test or check. Runs nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Review {
    task: Option<String>,
    base: Option<String>,
}

impl Arguments for Review {
    const NAME: &str = "review";
    const WRITES: bool = false;

    fn call(self, invocation: &Invocation) -> Result<Reply> {
        let command = review::Review { task: self.task, base: self.base, run: false };
        Ok(Reply::plain(&command.run(invocation)?))
    }
}

/// Find files by identifiers or words, definitions first. Ignores case; not a regex.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    query: String,
    /// Print the definition or outline of query: NAME or PATH[:LINE]
    #[serde(default)]
    show: bool,
    #[serde(default = "number::<SEARCH_LIMIT>")]
    limit: i64,
}

impl Arguments for Search {
    const NAME: &str = "search";
    const WRITES: bool = false;

    fn call(self, invocation: &Invocation) -> Result<Reply> {
        if self.show {
            return Ok(Reply::code(&code::show::Show { target: self.query }.run(invocation)?));
        }
        let command = search::Search { query: self.query, limit: self.limit };
        Ok(Reply::code(&command.run(invocation)?))
    }
}

/// List tasks, most urgent first; find them by words; or with id read one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Tasks {
    id: Option<String>,
    query: Option<String>,
    #[schemars(with = "Option<TaskStatus>")]
    status: Option<String>,
    goal: Option<String>,
    owner: Option<String>,
}

impl Arguments for Tasks {
    const NAME: &str = "tasks";
    const WRITES: bool = false;

    fn call(self, invocation: &Invocation) -> Result<Reply> {
        let Self { id, query, status, goal, owner } = self;
        if let Some(id) = id {
            if query.is_some() || status.is_some() || goal.is_some() || owner.is_some() {
                return Err(filter_beside_id());
            }
            return Ok(Reply::plain(&Read::<TaskView>::new(id).run(invocation)?));
        }
        let filter = task::List { status, goal, owner };
        let mut report = match query {
            Some(query) => task::Search { query: vec![query], filter }.run(invocation)?,
            None => filter.run(invocation)?,
        };
        let left_out = shorten(&mut report.0, |row| row.task.status.is_finished());
        for task in report.0.iter_mut().map(|row| &mut row.task) {
            // The cut is between words, so that it leaves no half of a secret to pass for a word.
            if task.title.len() > LISTED_TITLE_BYTES {
                let start = &task.title[..task.title.floor_char_boundary(LISTED_TITLE_BYTES)];
                let is_break = |c: char| c.is_whitespace() || !c.is_ascii();
                task.title = format!("{}…", &start[..start.rfind(is_break).unwrap_or(0)]);
            }
        }
        Ok(list(&report, left_out))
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

    fn call(self, invocation: &Invocation) -> Result<Reply> {
        if let Some(id) = self.id {
            if self.task.is_some() {
                return Err(filter_beside_id());
            }
            return Ok(Reply::plain(&show::Show { id }.run(invocation)?));
        }
        let mut report = show::List { task: self.task, ..Default::default() }.run(invocation)?;
        let left_out = shorten(&mut report.evidence, |it| (it.assessment.intact, Reverse(it.id)));
        Ok(list(&report, left_out))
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

    fn call(self, invocation: &Invocation) -> Result<Reply> {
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
        let add = add::Add { files, summary, task, command, copy, ..Default::default() };
        Ok(Reply::plain(&add.run(invocation)?))
    }
}

/// If there are too many items, keeps those with the lowest `rank`. Returns how many it left out.
fn shorten<T, K: Ord>(items: &mut Vec<T>, rank: impl FnMut(&T) -> K) -> usize {
    let excess = items.len().saturating_sub(MOST_LISTED);
    if excess > 0 {
        items.sort_by_key(rank);
        items.truncate(MOST_LISTED);
    }
    excess
}

fn list(report: &dyn Printable, left_out: usize) -> Reply {
    let reply = Reply::plain(report);
    if left_out == 0 {
        return reply;
    }
    reply.with_line(&format!("{left_out} more were left out; narrow the list to see them."))
}

fn filter_beside_id() -> Error {
    Error::invalid_input("`id` shows one record, so there is no list to narrow")
        .hint("give `id` alone, or leave it out")
}

/// A constant as a function, which is how serde takes a default.
const fn number<const N: i64>() -> i64 {
    N
}
