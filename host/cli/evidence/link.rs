//! `pcl evidence link`. Links are only ever added.

use pcl_base::error::{Error, Result};
use pcl_store::{EventType, Evidence, Id, Kind, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::require_summary;
use crate::command::{Invocation, Run};
use crate::output::{Page, Report};

#[derive(clap::Args)]
pub struct Link {
    /// Such as E-0001
    pub id: String,
    /// The record, as T-0001 or task:T-0001
    #[arg(long)]
    pub target: String,
    /// `supporting`, or `acceptance` for a feature or a test case
    #[arg(long, default_value = "supporting")]
    pub role: String,
    /// Why it belongs there
    #[arg(long)]
    pub summary: String,
}

#[derive(Serialize, JsonSchema)]
pub struct LinkAdded {
    pub evidence_id: Id,
    pub target: Target,
    pub role: Role,
    pub changed: bool,
    pub event_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Target {
    #[serde(rename = "type")]
    pub target_type: &'static str,
    pub id: Id,
}

impl Run for Link {
    type Report = LinkAdded;

    fn run(self, invocation: &Invocation) -> Result<LinkAdded> {
        let store = Store::open(&invocation.project()?)?;
        let summary = require_summary(&self.summary)?;
        let target = find_target(&store, &self.target)?;
        let role = parse_role(&self.role.trim().to_lowercase(), target.kind)?;
        let id = Evidence::find(&store, &self.id)?.id;
        let target_type = target.kind.entity();
        let event_id = store.write(invocation.now, |tx| {
            let payload = json!({
                "evidence_id": id, "target_type": target_type, "target_id": target,
                "role": role, "summary": summary,
            });
            if !tx.link_evidence(id, target, role)? {
                tx.note(id, &payload)?;
                return Ok(None);
            }
            tx.event(EventType::EvidenceLinkAdded, id, &payload).map(Some)
        })?;
        let target = Target { target_type, id: target };
        Ok(LinkAdded { evidence_id: id, target, role, changed: event_id.is_some(), event_id })
    }
}

fn find_target(store: &Store, text: &str) -> Result<Id> {
    let example = "name a record, as in `--target T-0001`";
    let target = match text.split_once(':') {
        None => store.resolve(text)?,
        Some((name, id)) => {
            let kind =
                Kind::ALL.iter().find(|kind| kind.entity().eq_ignore_ascii_case(name.trim()));
            let kind = kind.ok_or_else(|| {
                Error::usage(
                    "evidence_link_unknown_target_type",
                    format!("no record is a `{name}`"),
                )
                .hint(example)
                .detail("target_type", name)
            })?;
            Some(store.resolve_as(*kind, id)?)
        }
    };
    let malformed = || Error::invalid_input(format!("`{text}` is not an id")).hint(example);
    let target = target.ok_or_else(|| malformed().detail("target", text))?;
    if store.contains(target)? {
        return Ok(target);
    }
    Err(Error::usage("evidence_link_unknown_target", format!("{target} does not exist"))
        .hint(format!("run `{}`", target.kind.list_command()))
        .detail("target_type", target.kind.entity())
        .detail("target_id", target))
}

/// The role that a person may give evidence for a record of `kind`.
fn parse_role(role: &str, kind: Kind) -> Result<Role> {
    // These vouch for how evidence was made, so only the command that makes it gives them.
    let reserved = |command: &str| {
        let message = format!("the role `{role}` cannot be given by hand");
        Err(Error::usage("evidence_link_reserved_role", message)
            .hint(format!("run `{command}`"))
            .detail("role", role)
            .detail("dedicated_command", command))
    };
    match role.parse() {
        Ok(Role::Supporting) => return Ok(Role::Supporting),
        Ok(Role::Acceptance) if matches!(kind, Kind::Feature | Kind::Test) => {
            return Ok(Role::Acceptance);
        }
        Ok(Role::CodeContext) => return reserved("pcl handoff"),
        Ok(Role::Proof | Role::CheckLog | Role::CompletionPacket) => {
            return reserved("pcl finish --emit-packet");
        }
        Ok(Role::AgentLog) => return reserved("pcl run"),
        Ok(Role::Supersedes) => return reserved("pcl evidence supersede"),
        Ok(Role::Acceptance | Role::SessionBundle) | Err(_) => {}
    }
    let message = format!("a {} has no evidence in the role `{role}`", kind.noun());
    Err(Error::usage("evidence_link_incompatible_role", message)
        .hint("use `--role supporting`")
        .detail("role", role)
        .detail("target_type", kind.entity()))
}

impl Report for LinkAdded {
    fn render(&self, page: &mut Page) {
        let Self { evidence_id, target, role, .. } = self;
        let when = if self.changed { "now" } else { "already" };
        page.line(format_args!("{evidence_id} is {when} linked to {} as {role}.", target.id));
    }
}
