//! A file for each kind of record: its row, its statuses, their transitions, and its queries.
//!
//! A record may know the one that it belongs to, and never the other way round.

mod agent;
mod attempt;
mod checkpoint;
mod cycles;
mod decision;
mod defect;
mod dependency;
mod escalation;
mod feature;
mod feedback;
mod follow;
mod goal;
mod history;
mod job;
mod question;
mod queue;
mod run;
mod scales;
mod source;
mod story;
mod task;
mod test_case;
mod verification;
mod work;

pub use agent::{Adapter, Agent, AgentStatus};
pub use attempt::{Attempt, AttemptOutcome, Tokens, Workspace};
pub use checkpoint::{ReviewType, SinceCheckpoint};
pub use decision::{Decision, DecisionStatus};
pub use defect::{Defect, DefectStatus};
pub use escalation::{Escalation, EscalationStatus};
pub use feature::{Feature, FeatureStatus};
pub use feedback::{Feedback, FeedbackResult, FeedbackStatus};
pub use goal::{Goal, GoalStatus};
pub use history::{TaskHistory, TaskNote};
pub use job::Job;
pub use question::OpenQuestions;
pub use queue::{Blockers, Queue};
pub use run::{WorkflowHeader, WorkflowRun};
pub use scales::{Level, Progress, Severity};
pub use source::{Links, Source};
pub use story::{Story, StoryStatus};
pub use task::{FieldEdit, Task, TaskStatus};
pub use test_case::{TestCase, TestStatus, TestType, Trial};
pub use verification::{Verdict, Verification};
pub use work::{NamedCheck, ProofOutcome, ProofRecorded, Work};
