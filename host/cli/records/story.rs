//! User stories: who uses a feature, what for, and what must happen.

use clap::{Args, Subcommand};
use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::feature::{Feature, FeatureStatus};
use super::model::{
    BY_NUMBER, Created, Edit, Lifecycle, Many, Moved, Note, Read, Reason, Record, Summary, Word,
    filled, id_filter, lifecycle, listed, record, words,
};
use crate::command::{Invocation, Run, commands};
use crate::id::{Id, Kind};
use crate::store::Change;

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

record! {
    Story: Kind::Story {
        feature_id: Id,
        actor: String,
        goal: String,
        benefit: Option<String>,
        expected_behavior: String,
        status: StoryStatus,
        created_at: String,
        updated_at: String,
    }
}

words! { StoryStatus { Draft = "draft", Review = "review", Approved = "approved", Waived = "waived" } }

lifecycle! {
    Story: StoryStatus, |story, now| story.updated_at = now;
    REVIEW:  Draft                     => Review,   "user_story_reviewed";
    APPROVE: Draft | Review            => Approved, "user_story_approved";
    WAIVE:   Draft | Review | Approved => Waived,   "user_story_waived";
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

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let story = Story {
            id: change.next_id(Kind::Story)?,
            feature_id: change.require(Kind::Feature, &self.feature)?,
            actor: filled("actor", &self.actor)?,
            goal: filled("goal", &self.goal)?,
            benefit: Some(self.benefit),
            expected_behavior: filled("expected-behavior", &self.expected_behavior)?,
            status: StoryStatus::Draft,
            created_at: change.now.to_string(),
            updated_at: change.now.to_string(),
        };
        story.create(change, "user_story_drafted", ())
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

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let (transition, (mut story, note)): (_, (Story, _)) = match self {
            Self::Review(said) => (Story::REVIEW, said.load(change)?),
            Self::Approve(said) => (Story::APPROVE, said.load(change)?),
            Self::Waive(said) => (Story::WAIVE, said.load(change)?),
        };
        story.advance(change, transition, |story| {
            let feature_id = story.feature_id;
            let specify =
                || Feature::follow(change, feature_id, Some(Feature::SPECIFY), transition.event);
            let feature_status =
                (story.status == StoryStatus::Approved).then(specify).transpose()?;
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
        let filters = [
            ("feature_id", id_filter(Kind::Feature, self.feature)?),
            ("status", StoryStatus::filter("status", self.status)?),
        ];
        Many::matching(invocation, &filters, BY_NUMBER)
    }
}
