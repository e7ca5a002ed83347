//! The commands that keep records: goals, tasks, runs and the rest. `common` holds what they share.

pub mod agent;
pub mod checkpoint;
pub mod common;
pub mod decision;
pub mod defect;
pub mod escalation;
pub mod export;
pub mod feature;
pub mod goal;
pub mod job;
pub mod report;
pub mod run;
pub mod start;
pub mod story;
pub mod task;
pub mod test_case;
pub mod verification;

pub use run::BUILT_IN_WORKFLOWS;

crate::command::commands! {
    pub enum Command {
        /// Begin a piece of work: a goal, and its first task
        Start(start::Start),
        /// Create, order and track tasks
        Task(task::Command),
        /// Track what tasks and runs are for
        Goal(goal::Command),
        /// Track what the product does
        Feature(feature::Command),
        /// Say what a feature must do for whom
        Story(story::Command),
        /// Track how features are checked
        Test(test_case::Command),
        /// Track defects from report to repair
        Defect(defect::Command),
        /// Start and end workflow runs
        Loop(run::Command),
        /// Lease and end the jobs of runs
        Jobs(job::Command),
        /// Keep the list of agents that take jobs
        Agent(agent::Command),
        /// Print what to tell an agent
        Prompt(job::PromptCommand),
        /// Hand in an agent's report, which passes its job
        IngestAgentRun(job::Ingest),
        /// Record verdicts on runs, and feedback on suggested checks
        Verification(verification::Command),
        /// Ask for and record a person's decisions
        Decision(decision::Command),
        /// Stop work until a person has looked
        Escalation(escalation::Command),
        /// Review the whole after several features
        Checkpoint(checkpoint::Command),
        /// Write the records out for other programs
        Export(export::Command),
    }
}
