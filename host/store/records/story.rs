//! User stories: who uses a feature, what for, and what must happen.

use pcl_base::error::Result;

use crate::lifecycle::lifecycle;
use crate::row::{BY_NUMBER, Filter, record};
use crate::vocabulary::vocabulary;
use crate::{Id, Store};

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

vocabulary! {
    pub enum StoryStatus {
        Draft,
        Review,
        Approved,
        Waived,
    }
}

lifecycle! {
    Story: StoryStatus, |story, now| story.updated_at = now;
    REVIEW:  Draft                     => Review,   UserStoryReviewed;
    APPROVE: Draft | Review            => Approved, UserStoryApproved;
    WAIVE:   Draft | Review | Approved => Waived,   UserStoryWaived;
}

impl Story {
    pub fn matching(
        store: &Store,
        feature: Option<Id>,
        status: Option<StoryStatus>,
    ) -> Result<Vec<Self>> {
        Filter::default()
            .with("feature_id", &feature)
            .with("status", &status)
            .select(store, BY_NUMBER)
    }
}
