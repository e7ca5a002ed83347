//! Test cases: how a feature is checked, and how the last check went.

use clap::{Args, Subcommand};
use pcl_base::error::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::citation::InlineEvidence;
use super::defect::Defect;
use super::feature::{Feature, FeatureStatus};
use super::model::{
    BY_NUMBER, Created, Edit, Lifecycle, Many, Moved, Note, Read, Reason, Record, Summary, Word,
    filled, id_filter, lifecycle, listed, record, reference, words,
};
use super::story::Story;
use crate::command::{Invocation, Run, commands};
use crate::id::{Id, Kind};
use crate::store::Change;

commands! {
    pub enum Command {
        /// Add a test case to a feature
        Plan(Plan),
        /// List test cases
        List(List),
        /// Show a test case
        #[command(after_help = "Example:\n  pcl test read TC-0001")]
        Read(Read<TestCase>),
    }
    flatten { Mark(Mark) }
}

record! {
    TestCase: Kind::Test {
        feature_id: Id,
        story_id: Option<Id>,
        r#type: String,
        scenario: String,
        expected: String,
        status: TestStatus,
        last_run_id: Option<Id>,
        evidence_id: Option<Id>,
        created_at: String,
        updated_at: String,
    }
}

words! {
    TestStatus {
        Planned = "planned", Missing = "missing", Passing = "passing", Failing = "failing",
        Blocked = "blocked", Waived = "waived",
    }
}

words! {
    TestType {
        Unit = "unit", Integration = "integration", EndToEnd = "e2e", Manual = "manual",
        Smoke = "smoke", Acceptance = "acceptance",
    }
}

lifecycle! {
    TestCase: TestStatus, |test, now| test.updated_at = now;
    PASS:    Planned | Missing | Failing | Blocked           => Passing, "test_case_passed";
    FAIL:    Planned | Missing | Passing | Blocked           => Failing, "test_case_failed";
    BLOCK:   Planned | Missing | Passing | Failing           => Blocked, "test_case_blocked";
    MISSING: Planned | Passing | Failing | Blocked           => Missing, "test_case_marked_missing";
    WAIVE:   Planned | Missing | Passing | Failing | Blocked => Waived,  "test_case_waived";
}

const PASS_CLAIM: InlineEvidence =
    InlineEvidence::new("test_case_pass", "pcl test pass", "test-case/{}/passing");
const FAIL_CLAIM: InlineEvidence =
    InlineEvidence::new("test_case_fail", "pcl test fail", "test-case/{}/failing");
const WAIVE_CLAIM: InlineEvidence =
    InlineEvidence::new("test_case_waiver", "pcl test waive", "test-case/{}/waived");

listed!(TestCase, "test_case", "test_cases": id, status, feature_id, r#type, scenario);

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl test plan --feature F-0001 --type unit --scenario \"round 1.005\" --expected 1.01"
)]
pub struct Plan {
    /// The feature it checks
    #[arg(long)]
    pub feature: String,
    /// The story it checks
    #[arg(long)]
    pub story: Option<String>,
    /// unit, integration, e2e, manual, smoke or acceptance
    #[arg(long)]
    pub r#type: String,
    /// What is done
    #[arg(long, allow_hyphen_values = true)]
    pub scenario: String,
    /// What must come of it
    #[arg(long, allow_hyphen_values = true)]
    pub expected: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Planned {
    pub feature_status: FeatureStatus,
}

impl Edit for Plan {
    type Report = Created<TestCase, Planned>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let feature_id = change.require(Kind::Feature, &self.feature)?;
        let story_id = reference(change, Kind::Story, self.story)?;
        if let Some(story) = story_id.map(|id| Story::get(change, id)).transpose()?
            && story.feature_id != feature_id
        {
            let message = format!("{} belongs to {}, not {feature_id}", story.id, story.feature_id);
            return Err(Error::invalid_input(message)
                .hint(format!("run `pcl story list --feature {feature_id}`"))
                .detail("feature_id", feature_id)
                .detail("story_id", story.id)
                .detail("story_feature_id", story.feature_id));
        }
        let test = TestCase {
            id: change.next_id(Kind::Test)?,
            feature_id,
            story_id,
            r#type: TestType::parse("type", &self.r#type)?.to_string(),
            scenario: filled("scenario", &self.scenario)?,
            expected: filled("expected", &self.expected)?,
            status: TestStatus::Planned,
            last_run_id: None,
            evidence_id: None,
            created_at: change.now.to_string(),
            updated_at: change.now.to_string(),
        };
        let event = "test_case_planned";
        let feature_status = Feature::follow(change, feature_id, Some(Feature::AWAIT_TEST), event)?;
        test.create_with(change, event, Planned { feature_status })
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Mark {
    /// Record that a test passed
    #[command(
        after_help = "Example:\n  pcl test pass TC-0001 --summary Green --evidence \"pytest: 12 passed\""
    )]
    Pass(Outcome),
    /// Record that a test failed
    #[command(
        after_help = "Example:\n  pcl test fail TC-0001 --summary \"Got 1.0\" --evidence \"pytest: 1 failed\""
    )]
    Fail(Outcome),
    /// Record that a test cannot be run
    #[command(after_help = "Example:\n  pcl test block TC-0001 --summary \"Staging is down\"")]
    Block {
        #[command(flatten)]
        said: Summary,
        /// The workflow run that tried it
        #[arg(long)]
        run: Option<String>,
    },
    /// Record that a test has not been written
    #[command(after_help = "Example:\n  pcl test missing TC-0001 --summary \"No such test yet\"")]
    Missing(Summary),
    /// Drop a test case
    #[command(after_help = "Example:\n  pcl test waive TC-0001 --reason \"The page is gone\"")]
    Waive(Reason),
}

#[derive(Args)]
pub struct Outcome {
    #[command(flatten)]
    pub said: Summary,
    /// What shows it, such as a command's output or a commit
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub evidence: String,
    /// The workflow run that ran it
    #[arg(long)]
    pub run: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Marked {
    #[serde(flatten)]
    pub note: Note,
    pub feature_id: Id,
    pub feature_status: FeatureStatus,
    pub story_id: Option<Id>,
    pub workflow_run_id: Option<Id>,
    pub evidence_id: Option<Id>,
}

impl Edit for Mark {
    type Report = Moved<TestStatus, Marked>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let (transition, (mut test, note), claim, run): (_, (TestCase, _), _, _) = match self {
            Self::Pass(it) => {
                (TestCase::PASS, it.said.load(change)?, Some((PASS_CLAIM, it.evidence)), it.run)
            }
            Self::Fail(it) => {
                (TestCase::FAIL, it.said.load(change)?, Some((FAIL_CLAIM, it.evidence)), it.run)
            }
            Self::Block { said, run } => (TestCase::BLOCK, said.load(change)?, None, run),
            Self::Missing(said) => (TestCase::MISSING, said.load(change)?, None, None),
            Self::Waive(said) => {
                (TestCase::WAIVE, said.load(change)?, Some((WAIVE_CLAIM, said.reason)), None)
            }
        };
        let run = reference(change, Kind::Run, run)?;
        let (feature_id, story_id, repeated) =
            (test.feature_id, test.story_id, test.status == transition.to);
        let marked = |feature_status, workflow_run_id, evidence_id| Marked {
            note,
            feature_id,
            feature_status,
            story_id,
            workflow_run_id,
            evidence_id,
        };
        if repeated {
            let feature = Feature::get(change, feature_id)?;
            return Ok(test.stay(marked(feature.status, test.last_run_id, test.evidence_id)));
        }
        test.advance(change, transition, |test| {
            let evidence_id = claim
                .map(|(claim, words)| claim.record(change, test.id, &filled("evidence", &words)?))
                .transpose()?;
            test.evidence_id = evidence_id.or(test.evidence_id);
            test.last_run_id = run.or(test.last_run_id);
            Ok(marked(judge_feature(change, feature_id)?, run, evidence_id))
        })
    }
}

/// A feature needs a fix while a defect is open or a test is failing, blocked or missing, and
/// is passing once every test that counts is.
fn judge_feature(change: &Change, feature: Id) -> Result<FeatureStatus> {
    use TestStatus::*;
    let mut tests = TestCase::among(change, "feature_id", &[feature])?;
    tests.retain(|test| test.status != Waived);
    let broken = tests.iter().any(|test| matches!(test.status, Failing | Blocked | Missing))
        || Defect::among(change, "feature_id", &[feature])?.iter().any(Defect::is_active);
    let passing = !tests.is_empty() && tests.iter().all(|test| test.status == Passing);
    let status = if broken {
        Some(FeatureStatus::NeedsFix)
    } else {
        passing.then_some(FeatureStatus::Passing)
    };
    Feature::follow(change, feature, status.map(Feature::any_to), "test_case_status")
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl test list --status failing")]
pub struct List {
    /// Only tests of this feature
    #[arg(long)]
    pub feature: Option<String>,
    /// Only tests of this story
    #[arg(long)]
    pub story: Option<String>,
    /// Only tests with this status
    #[arg(long)]
    pub status: Option<String>,
}

impl Run for List {
    type Report = Many<TestCase>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let filters = [
            ("feature_id", id_filter(Kind::Feature, self.feature)?),
            ("story_id", id_filter(Kind::Story, self.story)?),
            ("status", TestStatus::filter("status", self.status)?),
        ];
        Many::matching(invocation, &filters, BY_NUMBER)
    }
}
