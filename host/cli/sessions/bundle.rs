//! `pcl sessions bundle` and `pcl sessions facts`.

use std::env;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use pcl_base::error::{Exit, Result};
use pcl_component::wit::sessions::{BindingStatus, Bundle, Depth, Lanes, Provider};
use pcl_store::Id;
use pcl_transcripts::window::Window;
use pcl_transcripts::workspace::Workspace;
use schemars::JsonSchema;
use serde::Serialize;

use super::recorded::Recorder;
use super::render;
use super::review::{Active, Review};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

pub const ALL_PROVIDERS: [Provider; 7] = [
    Provider::Claude,
    Provider::Codex,
    Provider::Qoder,
    Provider::Opencode,
    Provider::Gemini,
    Provider::Pi,
    Provider::Copilot,
];

#[derive(Args, Default)]
pub struct BundleArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,
    /// Also print the accounting: tools, tokens by day, Episodes and admission
    #[arg(long)]
    pub details: bool,
    /// Keep the bundle as evidence in this project
    #[arg(long)]
    pub record: bool,
    /// Link the recorded bundle to this task
    #[arg(long, value_name = "ID", requires = "record")]
    pub task: Option<String>,
}

#[derive(Args, Default)]
pub struct FactsArgs {
    #[command(flatten)]
    pub scope: ScopeArgs,
}

// Which sessions to look at.
#[derive(Args, Default)]
pub struct ScopeArgs {
    /// Whose transcripts to read
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub provider: ProviderChoice,
    /// Sessions started in DIR, below it or in its worktrees [default: this project]
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// From this UTC day, time or age: 2026-08-01, RFC 3339, 7d [default: by depth]
    #[arg(long, value_name = "WHEN", allow_hyphen_values = true)]
    pub since: Option<String>,
    /// Up to and including this UTC day, time or age [default: now]
    #[arg(long, value_name = "WHEN", allow_hyphen_values = true)]
    pub until: Option<String>,
    /// How far back to look, and how many Episodes to show
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub depth: DepthChoice,
    /// Leave out this session and its sub-agents, besides the one that runs this command
    #[arg(long, value_name = "ID")]
    pub exclude_session_id: Vec<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum ProviderChoice {
    Claude,
    Codex,
    Qoder,
    Opencode,
    Gemini,
    Pi,
    Copilot,
    #[default]
    All,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum DepthChoice {
    /// 7 days and 3 Episodes
    Quick,
    /// 30 days and 5 Episodes
    #[default]
    Normal,
}

#[derive(Serialize, JsonSchema)]
pub struct BundleReport {
    pub session_bundle: Bundle,
    /// The evidence that holds the bundle, after `--record`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_id: Option<Id>,
    #[serde(skip)]
    pub shows_details: bool,
}

impl Run for BundleArgs {
    type Report = BundleReport;

    fn run(self, invocation: &Invocation) -> Result<BundleReport> {
        let review = self.scope.review(Lanes::FactsAndLead, invocation)?;
        let mut recorder = None;
        if self.record {
            recorder = Some(Recorder::new(invocation, self.task.as_deref())?);
        }
        let session_bundle = review.run(&invocation.guest)?;
        let mut evidence_id = None;
        if let Some(recorder) = recorder
            && session_bundle.verdict.status == BindingStatus::Bound
        {
            evidence_id = Some(recorder.record(&session_bundle)?);
        }
        Ok(BundleReport { session_bundle, evidence_id, shows_details: self.details })
    }
}

impl Run for FactsArgs {
    type Report = BundleReport;

    fn run(self, invocation: &Invocation) -> Result<BundleReport> {
        let session_bundle = self.scope.review(Lanes::Facts, invocation)?.run(&invocation.guest)?;
        Ok(BundleReport { session_bundle, evidence_id: None, shows_details: true })
    }
}

impl ScopeArgs {
    fn review(self, lanes: Lanes, invocation: &Invocation) -> Result<Review> {
        let providers = match self.provider {
            ProviderChoice::Claude => vec![Provider::Claude],
            ProviderChoice::Codex => vec![Provider::Codex],
            ProviderChoice::Qoder => vec![Provider::Qoder],
            ProviderChoice::Opencode => vec![Provider::Opencode],
            ProviderChoice::Gemini => vec![Provider::Gemini],
            ProviderChoice::Pi => vec![Provider::Pi],
            ProviderChoice::Copilot => vec![Provider::Copilot],
            ProviderChoice::All => ALL_PROVIDERS.to_vec(),
        };
        let depth = match self.depth {
            DepthChoice::Quick => Depth::Quick,
            DepthChoice::Normal => Depth::Normal,
        };
        let exported = providers.iter().flat_map(|it| session_variables(*it)).flat_map(env::var);
        let ids = exported.chain(self.exclude_session_id).filter(|id| !id.trim().is_empty());
        let now = invocation.now.timestamp();
        Ok(Review {
            window: Window::new(self.since.as_deref(), self.until.as_deref(), depth, now)?,
            is_open_ended: self.until.is_none(),
            workspace: Workspace::find(&invocation.folder, self.workspace.as_deref()),
            active: Active::Ids(ids.collect()),
            providers,
            depth,
            lanes,
            looks_back: lanes == Lanes::FactsAndLead,
        })
    }
}

/// Where an agent tells the commands that it runs which session they are in.
fn session_variables(provider: Provider) -> &'static [&'static str] {
    match provider {
        Provider::Claude => &["CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID"],
        Provider::Codex => &["CODEX_THREAD_ID"],
        Provider::Qoder => &["QODER_SESSION_ID"],
        Provider::Pi => &["PI_SESSION_ID"],
        Provider::Copilot => &["COPILOT_AGENT_SESSION_ID", "COPILOT_SESSION_ID"],
        Provider::Opencode | Provider::Gemini => &[],
    }
}

impl Report for BundleReport {
    fn render(&self, page: &mut Page) {
        render::bundle(page, &self.session_bundle, self.shows_details);
        if let Some(id) = self.evidence_id {
            page.line(format!("Recorded as {id}."));
        }
    }

    fn exit_status(&self) -> u8 {
        if self.session_bundle.verdict.status == BindingStatus::Bound {
            0
        } else {
            Exit::Failed as u8
        }
    }
}
