//! Names an Episode so that only the holder of the key can find it again.
//!
//! The fingerprint is the Episode's start, encrypted. Finding it therefore needs no saved state and
//! no window. A nonce that depends on the scope makes it differ from bundle to bundle, so that two
//! bundles cannot be joined on an Episode.

use std::path::PathBuf;

use jiff::Timestamp;
use pcl_component::wit::sessions::Provider;

use crate::key::Key;
use crate::window::Window;
use crate::workspace::Workspace;
use crate::{Inventory, Setting, Transcript};

/// Unix milliseconds fit until the year 2109.
const TIME_BITS: u32 = 42;
/// Tells apart sessions whose Episodes start in the same millisecond.
const SESSION_BITS: u32 = 8;
const SECRET_BITS: u32 = TIME_BITS + SESSION_BITS;
/// The first record of a file may be this much later than its earliest, as where history was copied.
const MOST_DISORDER_MILLIS: i64 = 30 * 24 * 3_600_000;

pub struct Location {
    pub provider: Provider,
    pub path: PathBuf,
    /// In a database, the position of a message in its session.
    pub line: u32,
    pub session: String,
    pub started: Timestamp,
}

/// The fingerprint of the Episode that starts at `started` in the session of `transcript`.
pub fn fingerprint(key: &Key, scope: &str, transcript: &Transcript, started: i64) -> String {
    let secret =
        (low_bits(started as u64, TIME_BITS) << SESSION_BITS) | session_tag(key, transcript);
    let nonce =
        key.digest(&[b"episode nonce", scope.as_bytes(), &secret.to_be_bytes()]) >> SECRET_BITS;
    format!("{:016x}", (nonce << SECRET_BITS) | (secret ^ pad(key, nonce)))
}

/// Where the Episode starts. There are several places if a fork or a resume copied it.
pub fn find(
    key: &Key,
    workspace: &Workspace,
    inventory: &Inventory,
    fingerprint: u64,
) -> Vec<Location> {
    let secret = low_bits(fingerprint, SECRET_BITS) ^ pad(key, fingerprint >> SECRET_BITS);
    let Ok(started) = Timestamp::from_millisecond((secret >> SESSION_BITS) as i64) else {
        return Vec::new();
    };
    let window = Window { since: started, until: started };

    let (mut in_session, mut elsewhere) = (Vec::new(), Vec::new());
    // An event may take its time from a record other than its own, so any later activity will do.
    for activity in inventory.activity(Window { since: started, until: Timestamp::MAX }) {
        let file = &inventory.transcripts[activity.transcript];
        if activity.last.is_none()
            || file.head.started > Some(started.as_millisecond() + MOST_DISORDER_MILLIS)
        {
            continue;
        }
        let Some(line) = file.read(inventory, Setting { key, window, workspace }).first_line else {
            continue;
        };
        let (provider, path, session) =
            (file.provider, file.path.clone(), file.head.thread.clone());
        let is_in_session = session_tag(key, file) == low_bits(secret, SESSION_BITS);
        let found = if is_in_session { &mut in_session } else { &mut elsewhere };
        found.push(Location { provider, path, line, session, started });
    }
    if in_session.is_empty() { elsewhere } else { in_session }
}

fn session_tag(key: &Key, transcript: &Transcript) -> u64 {
    let session = transcript.head.parent.as_ref().unwrap_or(&transcript.head.thread);
    low_bits(key.digest(&[b"episode session", session.as_bytes()]), SESSION_BITS)
}

fn pad(key: &Key, nonce: u64) -> u64 {
    low_bits(key.digest(&[b"episode pad", &nonce.to_be_bytes()]), SECRET_BITS)
}

fn low_bits(number: u64, bits: u32) -> u64 {
    number & ((1 << bits) - 1)
}
