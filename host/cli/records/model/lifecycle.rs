//! Status changes. Each kind of record declares a table of them, and all go through `advance`.

use clap::Args;
use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::words::spell;
use super::{Record, Word, filled};
use crate::id::Id;
use crate::output::{Page, Report};
use crate::store::Change;

#[derive(Clone, Copy)]
pub struct Transition<S: Word> {
    pub from: &'static [S],
    pub to: S,
    pub event: &'static str,
}

pub trait Lifecycle: Record {
    type Status: Word;

    fn status(&self) -> Self::Status;

    /// Sets the status and the times that go with it.
    fn enter(&mut self, status: Self::Status, now: Now);

    /// Checks and makes a transition. `effects` does whatever else it involves, and returns the
    /// detail that both the event and the report hold.
    fn advance<D: Serialize>(
        &mut self,
        change: &Change,
        transition: Transition<Self::Status>,
        effects: impl FnOnce(&mut Self) -> Result<D>,
    ) -> Result<Moved<Self::Status, D>> {
        let (previous_status, status) = (self.status(), transition.to);
        self.require(transition.from, &format!("become {status}"))
            .map_err(|refusal| refusal.detail("requested_status", status))?;
        self.enter(status, change.now);
        // Effects that count records must see this one's new status.
        self.save(change)?;
        let step = Step { previous_status, status, detail: effects(self)? };
        self.save(change)?;
        change.event(transition.event, self.id(), &step)?;
        Ok(Moved { id: self.id(), changed: true, evidence_recorded: None, step })
    }

    /// The report of a request for the status that the record already has.
    fn stay<D>(&self, detail: D) -> Moved<Self::Status, D> {
        let step = Step { previous_status: self.status(), status: self.status(), detail };
        Moved { id: self.id(), changed: false, evidence_recorded: Some(false), step }
    }

    /// Refuses an `action`, such as "be assigned", unless the status is one of `allowed`.
    fn require(&self, allowed: &[Self::Status], action: &str) -> Result<()> {
        let (id, status) = (self.id(), self.status());
        if allowed.contains(&status) {
            return Ok(());
        }
        let allowed = spell(allowed);
        let (noun, choices) = (Self::KIND.noun(), allowed.join(" or "));
        Err(Error::invalid_input(format!(
            "{noun} {id} is {status}; to {action} it must be {choices}"
        ))
        .hint(format!("run `{}` to see where things stand", Self::KIND.list_command()))
        .detail("id", id)
        .detail(&Self::KIND.id_key(), id)
        .detail("status", status)
        // Scripts written for the Python tool read any of these three.
        .detail("required_status", allowed.first())
        .detail("allowed_statuses", &allowed)
        .detail("allowed", allowed))
    }
}

/// Declares a [`Lifecycle`]: what a new status does to the record's times, then a line for each
/// transition, which becomes a constant of the record's type.
macro_rules! lifecycle {
    (
        $record:ident: $status:ident, $stamp:expr;
        $($name:ident: $($from:ident)|+ => $to:ident, $event:literal;)*
    ) => {
        impl $crate::records::model::Lifecycle for $record {
            type Status = $status;

            fn status(&self) -> $status {
                self.status
            }

            fn enter(&mut self, status: $status, now: pcl_base::clock::Now) {
                let stamp: fn(&mut Self, String) = $stamp;
                self.status = status;
                stamp(self, now.to_string());
            }
        }

        impl $record {
            $(pub const $name: $crate::records::model::Transition<$status> =
                $crate::records::model::Transition {
                    from: &[$($status::$from),+],
                    to: $status::$to,
                    event: $event,
                };)*
        }
    };
}
pub(crate) use lifecycle;

#[derive(Serialize, JsonSchema)]
pub struct Moved<S, D> {
    pub id: Id,
    pub changed: bool,
    /// Present, and false, when nothing changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_recorded: Option<bool>,
    #[serde(flatten)]
    pub step: Step<S, D>,
}

#[derive(Serialize, JsonSchema)]
pub struct Step<S, D> {
    pub previous_status: S,
    pub status: S,
    #[serde(flatten)]
    pub detail: D,
}

impl<S: Word, D: Serialize> Report for Moved<S, D> {
    fn render(&self, page: &mut Page) {
        let Step { previous_status, status, .. } = self.step;
        match self.changed {
            true => page.line(format_args!("{} is now {status} (was {previous_status})", self.id)),
            false => page.line(format_args!("{} is already {status}", self.id)),
        }
    }
}

/// What a person said about a change, under the name of the flag they said it with.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    Summary(String),
    Reason(String),
}

impl Note {
    pub fn text(&self) -> &str {
        let (Self::Summary(text) | Self::Reason(text)) = self;
        text
    }
}

#[derive(Args)]
pub struct Summary {
    /// The record to change
    pub id: String,
    /// What happened
    #[arg(long, allow_hyphen_values = true)]
    pub summary: String,
}

#[derive(Args)]
pub struct Reason {
    /// The record to change
    pub id: String,
    /// Why
    #[arg(long, allow_hyphen_values = true)]
    pub reason: String,
}

impl Summary {
    pub fn load<R: Record>(&self, change: &Change) -> Result<(R, Note)> {
        Ok((R::find(change, &self.id)?, Note::Summary(filled("summary", &self.summary)?)))
    }
}

impl Reason {
    pub fn load<R: Record>(&self, change: &Change) -> Result<(R, Note)> {
        Ok((R::find(change, &self.id)?, Note::Reason(filled("reason", &self.reason)?)))
    }
}
