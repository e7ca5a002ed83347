//! The project's data: its schema, ids, records, lifecycles and events, and all of the SQL.
//!
//! Other crates read through a [`Store`] and write inside a [`Transaction`]. They cannot reach the
//! connection. This crate knows nothing of the command line or the component.

mod artifact;
mod database;
pub mod event;
pub mod evidence;
pub mod export;
mod id;
mod lifecycle;
pub mod log;
pub mod opencode;
mod query;
pub mod records;
mod row;
pub mod schema;
pub mod sharing;
mod transaction;
pub mod validation;
mod vocabulary;

pub use database::Store;
pub use event::EventType;
pub use evidence::{Evidence, EvidenceRow, EvidenceType, InlineEvidence, NewEvidence, Role};
pub use id::{Id, Kind};
pub use lifecycle::{Lifecycle, Moved, Transition};
pub use row::{Created, Record};
pub use transaction::Transaction;
pub use vocabulary::Vocabulary;
