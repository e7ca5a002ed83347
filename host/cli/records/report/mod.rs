//! `report goal|run|feature|defect`: everything on record about one subject, as a Markdown file.

use clap::Subcommand;
use pcl_base::error::Result;
use pcl_base::files;
use pcl_store::{Id, Kind};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

mod dossier;
pub mod markdown;

pub use dossier::Dossier;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Write up a goal, its tasks and its runs
    #[command(after_help = "Example:\n  pcl report goal G-0001")]
    Goal {
        /// The goal
        id: String,
    },
    /// Write up a workflow run, its jobs and its verifications
    #[command(after_help = "Example:\n  pcl report run WR-0001")]
    Run {
        /// The run
        id: String,
    },
    /// Write up a feature, its stories, tests and defects
    #[command(after_help = "Example:\n  pcl report feature F-0001")]
    Feature {
        /// The feature
        id: String,
    },
    /// Write up a defect and its repair
    #[command(after_help = "Example:\n  pcl report defect D-0001")]
    Defect {
        /// The defect
        id: String,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct Written {
    pub id: Id,
    pub kind: &'static str,
    pub path: String,
    /// With its secrets masked.
    #[schemars(with = "Dossier")]
    pub report: Value,
}

impl Run for Command {
    type Report = Written;

    fn run(self, invocation: &Invocation) -> Result<Written> {
        let (kind, name, id) = match self {
            Self::Goal { id } => (Kind::Goal, "goal", id),
            Self::Run { id } => (Kind::Run, "run", id),
            Self::Feature { id } => (Kind::Feature, "feature", id),
            Self::Defect { id } => (Kind::Defect, "defect", id),
        };
        let store = invocation.snapshot()?;
        let id = store.require(kind, &id)?;
        let mut report = serde_json::to_value(Dossier::gather(&store, id, name)?)?;
        invocation.guest.mask_json(&mut report)?;
        let path = store.project().create_output_folder("reports")?.join(format!("{name}-{id}.md"));
        files::write_atomic(&path, markdown::document(id, &report).as_bytes())?;
        Ok(Written { id, kind: name, path: path.to_string_lossy().into_owned(), report })
    }
}

impl Report for Written {
    fn render(&self, page: &mut Page) {
        page.line(&self.path);
    }
}
