//! `pcl sessions verify`: a saved bundle goes through the rules that it was made under.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use clap::Args;
use pcl_base::error::{Error, Exit, Result};
use pcl_base::files::{self, Limit};
use pcl_component::wit::sessions::{
    BindingStatus, Bundle, RecencyInference, Verdict, VerifyRequest,
};
use pcl_transcripts::window::Window;
use pcl_transcripts::workspace::Workspace;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::render;
use super::review::{Active, Review};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

/// The key that holds the bundle in the output of `--json`.
const ENVELOPE_KEY: &str = "session_bundle";

#[derive(Args)]
pub struct VerifyArgs {
    /// The output of `pcl sessions bundle --json`, or - for standard input
    pub file: PathBuf,
    /// Also make the bundle again from this machine's transcripts, and compare
    #[arg(long)]
    pub recompute: bool,
    /// The workspace that the bundle was made for [default: this project]
    #[arg(long, value_name = "DIR", requires = "recompute")]
    pub workspace: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
pub struct VerifyReport {
    pub verdict: Verdict,
    /// Whether the bundle was also compared with the transcripts.
    pub recomputed: bool,
    /// Whether that covered its counts, and not only its sessions. Counts made under earlier rules
    /// cannot be made again.
    pub counts_recomputed: bool,
}

impl Run for VerifyArgs {
    type Report = VerifyReport;

    fn run(self, invocation: &Invocation) -> Result<VerifyReport> {
        let bundle = if self.file == Path::new("-") {
            read(Limit::BUNDLE.read(io::stdin()))?
        } else {
            read_file(&invocation.folder.join(&self.file))?
        };
        let mut recomputed = None;
        if self.recompute {
            recomputed = Some(self.recompute(&bundle, invocation)?);
        }
        let rules = |bundle: &Bundle| bundle.facts.as_ref().map(|it| it.projection.rules_version);
        let counts_recomputed =
            recomputed.as_ref().is_some_and(|again| rules(again) == rules(&bundle));
        let verdict = invocation.guest.call(&VerifyRequest { bundle, recomputed })?;
        Ok(VerifyReport { verdict, recomputed: self.recompute, counts_recomputed })
    }
}

impl VerifyArgs {
    fn recompute(&self, saved: &Bundle, invocation: &Invocation) -> Result<Bundle> {
        let scope = &saved.scope;
        let inference = saved.population.as_ref().map(|it| it.omission.recency_inference);
        let now = invocation.now.timestamp();
        let review = Review {
            workspace: Workspace::find(&invocation.folder, self.workspace.as_deref()),
            providers: scope.providers.clone(),
            window: Window::new(Some(&scope.since), Some(&scope.until), scope.depth, now)
                .map_err(|_| unreadable("the bundle's window is not valid".into()))?,
            is_open_ended: inference == Some(RecencyInference::EnabledUnfrozenUntil),
            depth: scope.depth,
            lanes: saved.lanes,
            looks_back: false,
            active: Active::Fingerprints(scope.excluded.clone()),
        };
        review.run(&invocation.guest)
    }
}

pub(super) fn read_file(path: &Path) -> Result<Bundle> {
    read(File::open(path).and_then(|file| Limit::BUNDLE.read_file(file)))
}

/// Reads a bundle, bare or as `--json` prints it. A parser's own messages quote the file, so they
/// are not passed on.
fn read(bytes: io::Result<Vec<u8>>) -> Result<Bundle> {
    let bytes = bytes.map_err(|cause| match cause.kind() {
        io::ErrorKind::FileTooLarge => unreadable(format!("the file is not read: {cause}")),
        kind => Error::invalid_input(format!("cannot read the bundle's file: {kind}"))
            .hint("check the path and its permissions"),
    })?;
    let json: Value = serde_json::from_str(&files::decode(&bytes)).map_err(|cause| {
        let (line, column) = (cause.line(), cause.column());
        unreadable(format!("the file is not whole JSON, at line {line}, column {column}"))
    })?;
    let json = json.get(ENVELOPE_KEY).unwrap_or(&json);
    let bundle = Bundle::deserialize(json).map_err(|cause| {
        let said = cause.to_string();
        let detail =
            if said.starts_with("missing field") { &said } else { "a field has the wrong type" };
        unreadable(format!("the file is not a session bundle: {detail}"))
    })?;
    // The checksum cannot vouch for a field that it never saw.
    if !adds_nothing(json, &serde_json::to_value(&bundle)?) {
        return Err(unreadable("the bundle holds a field that pcl did not write".into()));
    }
    Ok(bundle)
}

fn adds_nothing(saved: &Value, known: &Value) -> bool {
    match saved {
        Value::Object(fields) => fields.iter().all(|(name, value)| {
            known.get(name).map_or(value.is_null(), |known| adds_nothing(value, known))
        }),
        Value::Array(items) => {
            items.iter().enumerate().all(|(at, it)| adds_nothing(it, &known[at]))
        }
        _ => true,
    }
}

fn unreadable(message: String) -> Error {
    Error::new(Exit::Failed, "invalid_session_bundle", message)
        .hint("give the unedited output of `pcl sessions bundle --json`")
}

impl Report for VerifyReport {
    fn render(&self, page: &mut Page) {
        render::verdict(page, &self.verdict);
        if self.recomputed && self.exit_status() == 0 {
            page.line(if self.counts_recomputed {
                "The transcripts on this machine give the same bundle."
            } else {
                "The transcripts on this machine hold the same sessions. The counts were made under earlier rules, and were not compared."
            });
        }
    }

    fn exit_status(&self) -> u8 {
        if self.verdict.status == BindingStatus::Bound { 0 } else { Exit::Failed as u8 }
    }
}
