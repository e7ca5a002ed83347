//! Test cases: how a feature is checked, and how the last check went.

use clap::{Args, Subcommand};
use pcl_base::error::{Error, Result};
use pcl_store::event::{Cites, Note, TriedIn};
use pcl_store::records::{Feature, FeatureStatus, Story, TestCase, TestStatus, TestType};
use pcl_store::{
    Created, EventType, EvidenceType, Id, InlineEvidence, Kind, Lifecycle, Moved, Record,
    Transaction, Vocabulary,
};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::{Edit, Many, Read, Reason, Summary, filled, id_filter, listed, reference};
use crate::command::{Invocation, Run, commands};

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

const PASS_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::TestCasePass, "pcl test pass", "test-case/{}/passing");
const FAIL_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::TestCaseFail, "pcl test fail", "test-case/{}/failing");
const WAIVE_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::TestCaseWaiver, "pcl test waive", "test-case/{}/waived");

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

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let feature_id = tx.require(Kind::Feature, &self.feature)?;
        let story_id = reference(tx, Kind::Story, self.story)?;
        if let Some(story) = story_id.map(|id| Story::get(tx, id)).transpose()?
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
            id: tx.next_id(Kind::Test)?,
            feature_id,
            story_id,
            r#type: TestType::parse("type", &self.r#type)?.to_string(),
            scenario: filled("scenario", &self.scenario)?,
            expected: filled("expected", &self.expected)?,
            status: TestStatus::Planned,
            last_run_id: None,
            evidence_id: None,
            created_at: tx.time(),
            updated_at: tx.time(),
        };
        let event = EventType::TestCasePlanned;
        let feature_status =
            Feature::follow(tx, feature_id, Some(Feature::AWAIT_TEST), event.as_str())?;
        test.create(tx, event, Planned { feature_status })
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
        args: Summary,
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
    pub args: Summary,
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
    #[serde(flatten)]
    pub tried_in: TriedIn,
    #[serde(flatten)]
    pub cites: Cites,
}

/// What was said with a mark that the test already had.
#[derive(Serialize)]
struct Restated<'a> {
    #[serde(flatten)]
    note: &'a Note,
    evidence: Option<&'a str>,
    #[serde(flatten)]
    tried_in: TriedIn,
}

impl Edit for Mark {
    type Report = Moved<TestStatus, Marked>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let (transition, loaded) = match &self {
            Self::Pass(outcome) => (TestCase::PASS, outcome.args.load::<TestCase>(tx)?),
            Self::Fail(outcome) => (TestCase::FAIL, outcome.args.load(tx)?),
            Self::Block { args, .. } => (TestCase::BLOCK, args.load(tx)?),
            Self::Missing(args) => (TestCase::MISSING, args.load(tx)?),
            Self::Waive(args) => (TestCase::WAIVE, args.load(tx)?),
        };
        let (mut test, note) = loaded;
        let run = reference(tx, Kind::Run, self.named_run())?;
        let mut marked = Marked {
            note,
            feature_id: test.feature_id,
            feature_status: Feature::get(tx, test.feature_id)?.status,
            story_id: test.story_id,
            tried_in: TriedIn { workflow_run_id: run },
            cites: Cites::default(),
        };
        if test.status == transition.to {
            let said = Restated {
                note: &marked.note,
                evidence: self.evidence().map(|(_, words)| words),
                tried_in: marked.tried_in,
            };
            tx.note(test.id, &said)?;
            marked.tried_in.workflow_run_id = test.last_run_id;
            marked.cites.evidence_id = test.evidence_id;
            return Ok(test.unchanged(marked));
        }
        test.advance(tx, transition, |test| {
            if let Some((inline, words)) = self.evidence() {
                let id = inline.record(tx, test.id, &filled("evidence", words)?)?;
                test.evidence_id = Some(id);
                marked.cites = id.into();
            }
            test.last_run_id = run.or(test.last_run_id);
            marked.feature_status = test.update_feature(tx)?;
            Ok(marked)
        })
    }
}

impl Mark {
    /// The words that this mark records as evidence, if it takes any.
    fn evidence(&self) -> Option<(InlineEvidence, &str)> {
        match self {
            Self::Pass(outcome) => Some((PASS_EVIDENCE, &outcome.evidence)),
            Self::Fail(outcome) => Some((FAIL_EVIDENCE, &outcome.evidence)),
            Self::Waive(args) => Some((WAIVE_EVIDENCE, &args.reason)),
            Self::Block { .. } | Self::Missing(_) => None,
        }
    }

    fn named_run(&self) -> Option<String> {
        match self {
            Self::Pass(outcome) | Self::Fail(outcome) => outcome.run.clone(),
            Self::Block { run, .. } => run.clone(),
            Self::Missing(_) | Self::Waive(_) => None,
        }
    }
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
        let feature = id_filter(Kind::Feature, self.feature)?;
        let story = id_filter(Kind::Story, self.story)?;
        let status = TestStatus::parse_optional("status", self.status)?;
        Many::load(invocation, |store| TestCase::matching(store, feature, story, status))
    }
}
