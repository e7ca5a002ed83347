//! Status changes. Each kind of record declares a table of them, and all go through `advance`.

use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use crate::event::StatusChanged;
use crate::{EventType, Id, Record, Transaction, Vocabulary};

#[derive(Clone, Copy)]
pub struct Transition<S: Vocabulary> {
    pub from: &'static [S],
    pub to: S,
    pub event: EventType,
}

pub trait Lifecycle: Record {
    type Status: Vocabulary;

    fn status(&self) -> Self::Status;

    /// Sets the status and the times that go with it.
    fn enter(&mut self, status: Self::Status, now: Now);

    /// Checks and makes a transition. `effects` does whatever else it involves, and returns the
    /// detail that both the event and the report hold.
    fn advance<D: Serialize>(
        &mut self,
        tx: &Transaction,
        transition: Transition<Self::Status>,
        effects: impl FnOnce(&mut Self) -> Result<D>,
    ) -> Result<Moved<Self::Status, D>> {
        let (previous_status, status) = (self.status(), transition.to);
        self.require(transition.from, &format!("become {status}"))
            .map_err(|refusal| refusal.detail("requested_status", status))?;
        self.enter(status, tx.now);
        // Effects that count records must see this one's new status.
        self.save(tx)?;
        let change = StatusChanged { previous_status, status, detail: effects(self)? };
        self.save(tx)?;
        tx.event(transition.event, self.id(), &change)?;
        Ok(Moved { id: self.id(), changed: true, evidence_recorded: None, change })
    }

    /// The report of a request for the status that the record already has.
    fn unchanged<D>(&self, detail: D) -> Moved<Self::Status, D> {
        let change =
            StatusChanged { previous_status: self.status(), status: self.status(), detail };
        Moved { id: self.id(), changed: false, evidence_recorded: Some(false), change }
    }

    /// Refuses an `action`, such as "be assigned", unless the status is one of `allowed`.
    fn require(&self, allowed: &[Self::Status], action: &str) -> Result<()> {
        let (id, status) = (self.id(), self.status());
        if allowed.contains(&status) {
            return Ok(());
        }
        let allowed = Self::Status::names(allowed);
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
        $($name:ident: $($from:ident)|+ => $to:ident, $event:ident;)*
    ) => {
        impl $crate::Lifecycle for $record {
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
            $(pub const $name: $crate::Transition<$status> =
                $crate::Transition {
                    from: &[$($status::$from),+],
                    to: $status::$to,
                    event: $crate::EventType::$event,
                };)*
        }
    };
}
pub(crate) use lifecycle;

/// The outcome of asking for a status.
#[derive(Serialize, JsonSchema)]
pub struct Moved<S, D> {
    pub id: Id,
    pub changed: bool,
    /// Present, and false, when nothing changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_recorded: Option<bool>,
    #[serde(flatten)]
    pub change: StatusChanged<S, D>,
}
