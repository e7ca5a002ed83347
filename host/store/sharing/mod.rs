//! The records that clones share, as a set of changes that only grows.
//!
//! A goal or task is whatever its changes merge to, so clones with the same changes agree. The
//! rows stay the truth: what changed in them is found at the next sync, whichever tool did it.
//! This module knows nothing of git or of masking.

mod apply;
mod capture;
mod change;
mod id;
mod merge;
mod state;
mod tables;

pub use apply::{Arrival, Received, receive};
pub use capture::{Draft, adopt_claim, draft_claim, drafts};
pub use change::{
    Change, Entry, LONGEST_LINE_BYTES, LONGEST_NAME_CHARS, LONGEST_TEXT_BYTES, Sealed, Setting,
    SharedProof,
};
pub use id::SharedId;
pub use merge::Overruled;
pub use tables::{RemoteState, keep, prepare};
