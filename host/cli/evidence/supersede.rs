//! `pcl evidence supersede`: retires evidence without deleting it.

use pcl_base::error::{Error, Result};
use pcl_store::{EventType, Evidence, Id, Store};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{assess, require_summary};
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

#[derive(clap::Args)]
pub struct Supersede {
    /// The evidence to retire
    pub id: String,
    /// The evidence that takes its place, and supports what it supported
    #[arg(long = "with", value_name = "ID")]
    pub replacement: String,
    /// Why it is replaced
    #[arg(long)]
    pub summary: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Superseded {
    pub evidence_id: Id,
    pub superseded_by: Id,
    pub summary: String,
    pub changed: bool,
    pub event_id: Option<String>,
}

impl Run for Supersede {
    type Report = Superseded;

    fn run(self, invocation: &Invocation) -> Result<Superseded> {
        let store = Store::open(&invocation.project()?)?;
        let summary = require_summary(&self.summary)?;
        let old = Evidence::find(&store, &self.id)?.id;
        let replacement = [Evidence::find(&store, &self.replacement)?];
        let new = replacement[0].id;
        if old == new {
            return Err(Error::invalid_input(format!("{old} cannot supersede itself"))
                .hint("record the new evidence first, with `pcl evidence add`")
                .detail("evidence_id", old));
        }
        let assessment = assess(invocation, &store, &replacement)?.remove(0);
        let unfit = |why: String| {
            Error::usage("evidence_supersede_replacement_invalid", why)
                .hint("record fresh evidence with `pcl evidence add --copy`")
                .detail("evidence_id", new)
        };
        let event_id = store.write(invocation.now, |tx| {
            let payload = json!({"superseded_by": new, "summary": summary});
            match Evidence::get(tx, old)?.superseded_by {
                Some(same) if same == new => {
                    tx.note(old, &payload)?;
                    return Ok(None);
                }
                Some(other) => {
                    return Err(Error::invalid_input(format!("{other} already supersedes {old}"))
                        .hint(format!("supersede {other} instead"))
                        .detail("superseded_by", other));
                }
                None => {}
            }
            if let Some(newer) = Evidence::get(tx, new)?.superseded_by {
                return Err(unfit(format!("{new} is itself superseded by {newer}")));
            }
            if let Some(finding) = assessment.findings.first() {
                return Err(unfit(finding.message.clone()).detail("assessment", &assessment));
            }
            tx.supersede(old, new)?;
            tx.event(EventType::EvidenceSuperseded, old, &payload).map(Some)
        })?;
        let (summary, changed) = (summary.into(), event_id.is_some());
        Ok(Superseded { evidence_id: old, superseded_by: new, summary, changed, event_id })
    }
}

impl Report for Superseded {
    fn render(&self, page: &mut Page) {
        let when = if self.changed { "now" } else { "already" };
        page.line(format_args!("{} {when} supersedes {}.", self.superseded_by, self.evidence_id));
    }
}
