//! User stories: who uses a feature, what for, and what must happen.

use clap::{Args, Subcommand};
use pcl_base::error::Result;
use pcl_store::event::Note;
use pcl_store::records::{Feature, FeatureStatus, Story, StoryStatus};
use pcl_store::{Created, EventType, Id, Kind, Lifecycle, Moved, Record, Transaction, Vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::{Edit, Many, Read, Reason, Summary, filled, id_filter, listed};
use crate::command::{Invocation, Run, commands};

commands! {
    pub enum Command {
        /// Add a story to a feature
        Draft(Draft),
        /// List stories
        List(List),
        /// Show a story
        #[command(after_help = "Example:\n  pcl story read US-0001")]
        Read(Read<Story>),
    }
    flatten { Advance(Advance) }
}

listed!(Story, "story", "stories": id, status, feature_id, actor, goal);

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl story draft --feature F-0001 --actor customer --goal \"get my invoice\" \\\n    \
                        --expected-behavior \"a PDF downloads\""
)]
pub struct Draft {
    /// The feature it belongs to
    #[arg(long)]
    pub feature: String,
    /// Who acts
    #[arg(long)]
    pub actor: String,
    /// What they want to do
    #[arg(long, allow_hyphen_values = true)]
    pub goal: String,
    /// Why they want it
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub benefit: String,
    /// What must happen
    #[arg(long, allow_hyphen_values = true)]
    pub expected_behavior: String,
}

impl Edit for Draft {
    type Report = Created<Story>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let story = Story {
            id: tx.next_id(Kind::Story)?,
            feature_id: tx.require(Kind::Feature, &self.feature)?,
            actor: filled("actor", &self.actor)?,
            goal: filled("goal", &self.goal)?,
            benefit: Some(self.benefit),
            expected_behavior: filled("expected-behavior", &self.expected_behavior)?,
            status: StoryStatus::Draft,
            created_at: tx.time(),
            updated_at: tx.time(),
        };
        story.create(tx, EventType::UserStoryDrafted, ())
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Advance {
    /// Put a draft up for review
    #[command(after_help = "Example:\n  pcl story review US-0001 --summary \"Ready to read\"")]
    Review(Summary),
    /// Accept a story
    #[command(
        after_help = "Example:\n  pcl story approve US-0001 --summary \"Agreed with support\""
    )]
    Approve(Summary),
    /// Drop a story
    #[command(after_help = "Example:\n  pcl story waive US-0001 --reason \"Covered by US-0002\"")]
    Waive(Reason),
}

#[derive(Serialize, JsonSchema)]
pub struct Advanced {
    #[serde(flatten)]
    pub note: Note,
    pub feature_id: Id,
    /// Set by an approval.
    pub feature_status: Option<FeatureStatus>,
}

impl Edit for Advance {
    type Report = Moved<StoryStatus, Advanced>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let (transition, loaded) = match self {
            Self::Review(args) => (Story::REVIEW, args.load::<Story>(tx)?),
            Self::Approve(args) => (Story::APPROVE, args.load(tx)?),
            Self::Waive(args) => (Story::WAIVE, args.load(tx)?),
        };
        let (mut story, note) = loaded;
        story.advance(tx, transition, |story| {
            let feature_id = story.feature_id;
            let mut feature_status = None;
            if story.status == StoryStatus::Approved {
                let reason = transition.event.as_str();
                feature_status =
                    Some(Feature::follow(tx, feature_id, Some(Feature::SPECIFY), reason)?);
            }
            Ok(Advanced { note, feature_id, feature_status })
        })
    }
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl story list --feature F-0001")]
pub struct List {
    /// Only stories of this feature
    #[arg(long)]
    pub feature: Option<String>,
    /// Only stories with this status
    #[arg(long)]
    pub status: Option<String>,
}

impl Run for List {
    type Report = Many<Story>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let feature = id_filter(Kind::Feature, self.feature)?;
        let status = StoryStatus::parse_optional("status", self.status)?;
        Many::load(invocation, |store| Story::matching(store, feature, status))
    }
}
