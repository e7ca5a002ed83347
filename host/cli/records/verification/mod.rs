//! Verifications: a verdict on a workflow run, with its reasons.

use std::path::PathBuf;

use clap::Args;
use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_base::files::{self, Limit};
use pcl_base::json;
use pcl_store::records::{Job, Verdict, Verification, WorkflowRun};
use pcl_store::{Created, EventType, Kind, Record, Store, Transaction};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::common::{
    Many, Read, View, cell, filled, id_filter, json_text, one_of, optional, reference,
};
use crate::command::{Invocation, Run, commands};
use crate::output::Page;

mod feedback;
pub mod rubric;
mod stats;

commands! {
    pub enum Command {
        /// Record a verdict on a run
        Record(Judge),
        /// List verifications
        List(List),
        /// Show a verification
        #[command(after_help = "Example:\n  pcl verification read V-0001")]
        Read(Read<VerificationView>),
        /// Record what became of a check that a receipt suggested
        Feedback(feedback::Give),
        /// Show how often suggested checks are run, and how they end
        Stats(stats::Count),
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl verification record --run WR-0001 --result approved --reason \"Tests pass\""
)]
pub struct Judge {
    /// The run that was checked
    #[arg(long)]
    pub run: String,
    /// The job of that run that was checked
    #[arg(long)]
    pub target_job: Option<String>,
    /// The verdict
    #[arg(long, ignore_case = true, value_parser = one_of::<Verdict>())]
    pub result: Verdict,
    /// Who checked
    #[arg(long, default_value = "human")]
    pub verifier_role: String,
    /// How it was judged, as a JSON object; checked if its contract_version is rubric/v1
    #[arg(long, default_value = "{}")]
    pub rubric_json: String,
    /// The same, from a file
    #[arg(long, conflicts_with = "rubric_json")]
    pub rubric_file: Option<PathBuf>,
    /// Why; may be repeated
    #[arg(long, required = true, allow_hyphen_values = true)]
    pub reason: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Judged {
    pub workflow_id: String,
    pub reasons: Vec<String>,
    pub rubric_contract_version: Option<&'static str>,
}

impl Run for Judge {
    type Report = Created<Verification, Judged>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let store = Store::open(&invocation.project()?)?;
        let rubric = match &self.rubric_file {
            Some(file) => json_text(
                "rubric-file",
                &files::read_text(&invocation.folder.join(file), Limit::DOCUMENT)?,
            )?,
            None => json_text("rubric-json", &self.rubric_json)?,
        };
        store.write(invocation.now, |tx| self.record(tx, rubric))
    }
}

impl Judge {
    fn record(
        self,
        tx: &Transaction,
        rubric: Map<String, Value>,
    ) -> Result<Created<Verification, Judged>> {
        let run = WorkflowRun::find(tx, &self.run)?;
        let target_job_id = reference(tx, Kind::Job, self.target_job)?;
        if let Some(job) = target_job_id
            && Job::get(tx, job)?.workflow_run_id != run.id
        {
            return Err(Error::invalid_input(format!("{job} is not a job of {}", run.id))
                .hint(format!("run `pcl jobs list --run {}`", run.id))
                .detail("job_id", job)
                .detail("workflow_run_id", run.id));
        }
        let reasons: Vec<_> = self.reason.iter().filter_map(|reason| optional(reason)).collect();
        filled("reason", &reasons.concat())?;
        let rubric = Value::Object(rubric);
        rubric::require_sound(tx, &rubric)?;
        let verification = Verification {
            id: tx.next_id(Kind::Verification)?,
            workflow_run_id: run.id,
            target_job_id,
            verifier_role: filled("verifier-role", &self.verifier_role)?,
            rubric_json: json::line(&rubric)?,
            result: self.result,
            reasons_json: json::line(&reasons)?,
            created_at: tx.time(),
        };
        let judged = Judged {
            workflow_id: run.workflow_id,
            reasons,
            rubric_contract_version: rubric::contract(&rubric),
        };
        verification.create(tx, EventType::VerificationRecorded, judged)
    }
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl verification list --run WR-0001")]
pub struct List {
    /// Only verifications of this run
    #[arg(long)]
    pub run: Option<String>,
    /// Only verifications with this verdict
    #[arg(long, ignore_case = true, value_parser = one_of::<Verdict>())]
    pub result: Option<Verdict>,
}

impl Run for List {
    type Report = Many<VerificationView>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let run = id_filter(Kind::Run, self.run)?;
        Many::load(invocation, |store| Verification::matching(store, run, self.result))
    }
}

#[derive(Serialize, JsonSchema)]
pub struct VerificationView {
    #[serde(flatten)]
    pub verification: Verification,
    pub reasons: Vec<String>,
    pub rubric: Value,
    pub rubric_contract_version: Option<&'static str>,
}

impl View for VerificationView {
    type Record = Verification;
    const KEYS: (&str, &str) = ("verification", "verifications");

    fn of(verification: Verification, _: &Store, _: Now) -> Result<Self> {
        let rubric = serde_json::from_str(&verification.rubric_json)?;
        Ok(Self {
            reasons: serde_json::from_str(&verification.reasons_json)?,
            rubric_contract_version: rubric::contract(&rubric),
            rubric,
            verification,
        })
    }

    fn table(views: &[Self], page: &mut Page) {
        let row = |Self { verification: it, reasons, .. }: &Self| {
            [
                cell(it.id),
                cell(it.result),
                cell(it.workflow_run_id),
                cell(&it.verifier_role),
                cell(reasons),
            ]
        };
        page.table(["ID", "RESULT", "RUN", "VERIFIER", "REASONS"], views.iter().map(row));
    }
}
