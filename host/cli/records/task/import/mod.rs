//! `task import`: reads another tracker's export as items, and makes the tasks match them.

use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files::{self, Limit};
use pcl_base::project::Project;
use pcl_store::{Id, Transaction};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};
use crate::records::common::first_ids;
use crate::records::goal;

mod apply;
mod beads;
mod checklist;
mod github;
mod item;
mod json;
mod matching;

use item::{Export, Format};

const MOST_ITEMS: usize = 200_000;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  pcl task import TODO.md\n  pcl task import .beads/issues.jsonl\n  \
    gh issue list --limit 1000 --json url,title,body,state,assignees | pcl task import -"
)]
pub struct Import {
    /// The file, or - for standard input; its contents tell the format
    pub file: PathBuf,
    /// Give the new tasks to this goal
    #[arg(long)]
    pub goal: Option<String>,
    /// Say what would change, and write nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Imported {
    pub format: Format,
    pub dry_run: bool,
    pub created: Vec<Id>,
    pub updated: Vec<Id>,
    pub unchanged: usize,
    pub dependencies_added: usize,
    pub dependencies_removed: usize,
    /// Unfinished tasks that an earlier import of this checklist made, and that it no longer has.
    pub no_longer_listed: Vec<Id>,
    /// What was not imported, and why.
    pub left_out: Vec<LeftOut>,
}

#[derive(Serialize, JsonSchema)]
pub struct LeftOut {
    pub what: &'static str,
    pub count: usize,
}

impl Run for Import {
    type Report = Imported;

    fn run(self, invocation: &Invocation) -> Result<Imported> {
        let export = self.read(invocation)?;
        let store = &invocation.store_or_stand_in(self.dry_run)?.store;
        let import = |tx: &Transaction| {
            let goal = goal::for_new_work(tx, self.goal)?.map(|goal| goal.id);
            apply::apply(tx, export, goal)
        };
        let imported = if self.dry_run {
            store.rehearse(invocation.now, import)?
        } else {
            store.write(invocation.now, import)?
        };
        Ok(Imported { dry_run: self.dry_run, ..imported })
    }
}

impl Import {
    fn read(&self, invocation: &Invocation) -> Result<Export> {
        let path = invocation.folder.join(&self.file);
        let text = if self.file == Path::new("-") {
            files::decode(&Limit::BULK.read(io::stdin()).reading(&self.file)?).into_owned()
        } else {
            files::read_text(&path, Limit::BULK)?
        };
        // Output that was piped or saved from a terminal may have colour codes.
        let text = anstream::adapter::strip_str(&text).to_string();
        let read = if json::is_json(&text) {
            json::read(&text)
        } else {
            checklist::read(&text, &name_in_project(invocation, &path)?)
        };
        let export = read.map_err(|error| {
            let message = format!("cannot import {}: {}", self.file.display(), error.message);
            Error { message, ..error }.detail("path", self.file.to_string_lossy())
        })?;
        Ok(export)
    }
}

/// A name for the file that is the same in every clone and worktree.
fn name_in_project(invocation: &Invocation, path: &Path) -> Result<String> {
    let (tree, path) = (Project::find_or_place(&invocation.folder).tree, files::absolute(path)?);
    let outside = Path::new(path.file_name().unwrap_or_default());
    Ok(files::with_slashes(path.strip_prefix(tree).unwrap_or(outside)))
}

fn require_room(items: usize) -> Result<()> {
    if items <= MOST_ITEMS {
        return Ok(());
    }
    Err(Error::invalid_input(format!("it has more than {MOST_ITEMS} items"))
        .hint("split it, or export only what is open"))
}

impl Report for Imported {
    fn render(&self, page: &mut Page) {
        let verb = if self.dry_run { "Would import" } else { "Imported" };
        page.line(format_args!(
            "{verb} from {}: {} new, {} updated, {} unchanged",
            self.format.name(),
            self.created.len(),
            self.updated.len(),
            self.unchanged
        ));
        let mut dependencies = String::new();
        if self.dependencies_added + self.dependencies_removed > 0 {
            dependencies =
                format!("{} added, {} removed", self.dependencies_added, self.dependencies_removed);
        }
        let new = match self.created.as_slice() {
            [first, _, .., last] => format!("{first} to {last}"),
            few => first_ids(few),
        };
        let mut fields = vec![
            ("new", new),
            ("updated", first_ids(&self.updated)),
            ("dependencies", dependencies),
            ("no longer listed, and kept", first_ids(&self.no_longer_listed)),
        ];
        for LeftOut { what, count } in &self.left_out {
            fields.push(("left out", format!("{what}: {count}")));
        }
        page.fields(fields);
    }
}
