//! `pcl sessions locate`: the one command here that prints a path. Nothing that it prints is stored.

use std::path::PathBuf;

use clap::Args;
use pcl_base::error::{Error, Exit, Result};
use pcl_component::wit::sessions::Provider;
use pcl_transcripts::key::Key;
use pcl_transcripts::workspace::Workspace;
use schemars::JsonSchema;
use serde::Serialize;

use super::bundle::ALL_PROVIDERS;
use super::{opencode, wording};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

const FINGERPRINT_DIGITS: usize = 16;

#[derive(Args)]
pub struct LocateArgs {
    /// An Episode's fingerprint, from a bundle that was made on this machine
    pub fingerprint: String,
    /// The workspace that the bundle was made for [default: this project]
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
pub struct LocateReport {
    /// Where the Episode starts. There are several places if a fork or a resume copied it.
    pub locations: Vec<Location>,
}

#[derive(Serialize, JsonSchema)]
pub struct Location {
    pub provider: Provider,
    pub path: String,
    /// Counted from 1. In OpenCode's database, the position of a message in its session.
    pub line: u32,
    /// The id that the agent knows the session by.
    pub session_id: String,
    pub started_at: String,
}

impl Run for LocateArgs {
    type Report = LocateReport;

    fn run(self, invocation: &Invocation) -> Result<LocateReport> {
        let digits = self.fingerprint.trim();
        let is_well_formed = digits.len() == FINGERPRINT_DIGITS
            && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        let Some(fingerprint) = u64::from_str_radix(digits, 16).ok().filter(|_| is_well_formed)
        else {
            return Err(Error::invalid_input("an Episode's fingerprint is 16 hex digits")
                .hint("copy one from the output of `pcl sessions bundle`"));
        };
        let key = Key::load()?;
        let workspace = Workspace::find(&invocation.folder, self.workspace.as_deref());
        let inventory = pcl_transcripts::discover(&ALL_PROVIDERS, &workspace, opencode::open);

        let mut locations = Vec::new();
        for found in pcl_transcripts::locate::find(&key, &workspace, &inventory, fingerprint) {
            locations.push(Location {
                provider: found.provider,
                path: found.path.to_string_lossy().into(),
                line: found.line,
                session_id: found.session,
                started_at: found.started.to_string(),
            });
        }
        if locations.is_empty() {
            let message = "no transcript of this workspace holds an Episode with that fingerprint";
            return Err(Error::new(Exit::Failed, "episode_not_found", message).hint(
                "run this as the user who made the bundle, with the same --workspace; the agent may also have deleted the transcript",
            ));
        }
        Ok(LocateReport { locations })
    }
}

impl Report for LocateReport {
    fn render(&self, page: &mut Page) {
        for Location { provider, path, line, session_id, started_at } in &self.locations {
            if *provider == Provider::Opencode {
                page.line(format!("{path}, message {line}"));
            } else {
                page.line(format!("{path}:{line}"));
            }
            page.line(format!(
                "  {} session {session_id}, at {started_at}",
                wording::provider(*provider)
            ));
        }
    }
}
