//! `report goal|run|feature|defect`: everything on record about one subject, as a Markdown file.

use clap::Subcommand;
use pcl_base::error::Result;
use pcl_base::{files, json};
use pcl_component::Guest;
use pcl_store::event::Event;
use pcl_store::{EvidenceRow, Id, Kind};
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
    pub report: Masked,
}

/// A [`Dossier`] as JSON. Its two long lists stay records, which take a fraction of the memory.
#[derive(Serialize)]
pub struct Masked {
    pub evidence: Vec<EvidenceRow>,
    pub events: Vec<Event>,
    #[serde(flatten)]
    pub records: Value,
}

impl Masked {
    fn of(guest: &Guest, mut dossier: Dossier) -> Result<Self> {
        let mut evidence = std::mem::take(&mut dossier.evidence);
        let mut events = std::mem::take(&mut dossier.events);
        let mut records = serde_json::to_value(dossier)?;
        if let Some(fields) = records.as_object_mut() {
            fields.retain(|key, _| key != "evidence" && key != "events");
        }

        let mut texts = json::strings_mut(&mut records);
        for row in &mut evidence {
            texts.push(&mut row.path);
            texts.extend(&mut row.command);
            texts.extend(&mut row.summary);
        }
        for event in &mut events {
            texts.push(&mut event.payload_json);
        }
        guest.mask_all(texts)?;
        Ok(Self { evidence, events, records })
    }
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
        let report = Masked::of(&invocation.guest, Dossier::gather(&store, id, name)?)?;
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
