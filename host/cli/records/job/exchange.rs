//! The two files of a job: the prompt that goes to its agent, and the report that comes back.

use std::path::{Path, PathBuf};

use clap::Args;
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files::{self, Limit};
use pcl_base::project::{Project, STATE_FOLDER};
use pcl_store::event::Cites;
use pcl_store::records::{Job, Progress, WorkflowRun};
use pcl_store::{EvidenceType, Id, Kind, Lifecycle, Moved, NewEvidence, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::{Invocation, Run, commands};
use crate::output::{Page, Report};

const CONTRACT: &str = "agent-output/v1";
const REQUIRED_HEADINGS: [&str; 2] = ["## Findings", "## Evidence"];

commands! {
    pub enum PromptCommand {
        /// Print the prompt of a job
        Job(Prompt),
    }
}

pub fn prompt_path(job: Id) -> String {
    format!("{STATE_FOLDER}/evidence/agent-runs/{job}/prompt.md")
}

pub fn output_path(job: Id) -> String {
    format!("{STATE_FOLDER}/evidence/agent-runs/{job}/output.md")
}

/// The least that `ingest-agent-run` accepts.
pub fn report_outline() -> String {
    let [findings, evidence] = REQUIRED_HEADINGS;
    format!(
        "# The result, in a line\n\n{findings}\n\n- What you found or did.\n\n{evidence}\n\n- What shows it.\n"
    )
}

pub fn read_prompt(job: &Job, project: &Project) -> Result<String> {
    let path = job.prompt_path.clone().unwrap_or_else(|| prompt_path(job.id));
    files::read_text(&project.root.join(path), Limit::DOCUMENT)
}

/// The stored path of a file named from `folder` or from the project root: relative to the root
/// if it lies inside, else absolute.
pub fn locate(project: &Project, folder: &Path, named: &Path) -> Result<String> {
    let file = [folder, &project.root]
        .map(|base| base.join(named))
        .into_iter()
        .find(|file| file.is_file());
    let file = file.ok_or_else(|| {
        Error::invalid_input(format!("there is no file {}", named.display()))
            .hint("check the path")
            .detail("path", named.to_string_lossy())
    })?;
    let file = dunce::canonicalize(&file).reading(&file)?;
    let stored = file.strip_prefix(&project.root).unwrap_or(&file);
    Ok(files::with_slashes(stored))
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl prompt job J-0001 | claude -p")]
pub struct Prompt {
    /// The job
    pub id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Briefing {
    pub job_id: Id,
    pub workflow_run_id: Id,
    pub workflow_id: String,
    pub role: String,
    pub status: Progress,
    pub prompt: String,
    pub prompt_path: Option<String>,
    pub output_path: String,
    pub expected_output_format: String,
    pub ingest_command: String,
}

impl Run for Prompt {
    type Report = Briefing;

    fn run(self, invocation: &Invocation) -> Result<Briefing> {
        let store = invocation.snapshot()?;
        let job = Job::find(&store, &self.id)?;
        Ok(Briefing {
            job_id: job.id,
            workflow_run_id: job.workflow_run_id,
            workflow_id: WorkflowRun::get(&store, job.workflow_run_id)?.workflow_id,
            prompt: read_prompt(&job, store.project())?,
            role: job.role,
            status: job.status,
            prompt_path: job.prompt_path,
            output_path: output_path(job.id),
            expected_output_format: report_outline(),
            ingest_command: format!("pcl ingest-agent-run {}", output_path(job.id)),
        })
    }
}

impl Report for Briefing {
    fn render(&self, page: &mut Page) {
        page.block(&self.prompt);
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl ingest-agent-run .project-loop/evidence/agent-runs/J-0001/output.md"
)]
pub struct Ingest {
    /// The report, at the path that the job's prompt names
    pub path: PathBuf,
}

#[derive(Serialize, JsonSchema)]
pub struct Ingested {
    pub contract_version: &'static str,
    pub job_id: Id,
    pub workflow_run_id: Id,
    #[serde(flatten)]
    pub cites: Cites,
    pub output_path: String,
    pub summary: String,
    pub validation: Conformance,
}

#[derive(Serialize, JsonSchema)]
pub struct Conformance {
    pub ok: bool,
    pub contract_version: &'static str,
    pub required_headings: [&'static str; 2],
    pub summary: String,
}

impl Run for Ingest {
    type Report = Moved<Progress, Ingested>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let project = invocation.project()?;
        let path = locate(&project, &invocation.folder, &self.path)?;
        let folder_name = path.rsplit('/').nth(1).unwrap_or_default();
        let job = Id::parse(folder_name).filter(|job| path.ends_with(&output_path(*job)));
        let job = job.ok_or_else(|| {
            Error::invalid_input(format!("{path} is not the report of a job"))
                .hint(format!(
                    "save it as {}, under its own job",
                    output_path(Id { kind: Kind::Job, number: 1 })
                ))
                .detail("path", &path)
        })?;
        let validation =
            check(&path, &files::read_text(&project.root.join(&path), Limit::DOCUMENT)?)?;
        Store::open(&project)?.write(invocation.now, |tx| {
            Job::find(tx, &job.to_string())?.advance(tx, Job::INGEST, |job| {
                let (id, summary) = (tx.next_id(Kind::Evidence)?, validation.summary.clone());
                let report = NewEvidence {
                    id,
                    evidence_type: EvidenceType::AgentOutput,
                    path: &path,
                    command: None,
                    summary: &summary,
                };
                tx.insert_evidence(&report)?;
                tx.adopt(&path);
                WorkflowRun::begin(tx, job.workflow_run_id)?;
                job.output_path = Some(path.clone());
                job.summary = Some(summary.clone());
                Ok(Ingested {
                    contract_version: CONTRACT,
                    job_id: job.id,
                    workflow_run_id: job.workflow_run_id,
                    cites: id.into(),
                    output_path: path,
                    summary,
                    validation,
                })
            })
        })
    }
}

fn check(path: &str, report: &str) -> Result<Conformance> {
    let lines: Vec<&str> = report.split(['\r', '\n']).map(str::trim).collect();
    let summary = lines.iter().find(|line| !line.is_empty()).copied().unwrap_or_default();
    let mut errors = Vec::new();
    if !summary.starts_with("# ") {
        errors.push("its first line is not a `# ` heading".to_owned());
    }
    for heading in REQUIRED_HEADINGS {
        if !lines.iter().any(|line| line.eq_ignore_ascii_case(heading)) {
            errors.push(format!("it has no `{heading}` heading"));
        }
    }
    if !errors.is_empty() {
        return Err(Error::invalid_input(format!(
            "{path} is not a usable report: {}",
            errors.join("; ")
        ))
        .hint("follow the form at the end of the job's prompt")
        .detail("contract_version", CONTRACT)
        .detail("errors", errors)
        .detail("path", path));
    }
    Ok(Conformance {
        ok: true,
        contract_version: CONTRACT,
        required_headings: REQUIRED_HEADINGS,
        summary: summary.into(),
    })
}
