//! The user's secret, and the digests made with it. Without the secret, a guessed id, folder or
//! prompt cannot be confirmed against a bundle.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{array, env};

use hmac::{Hmac, KeyInit, Mac};
use pcl_base::error::{Error, Result};
use sha2::Sha256;

const FILE: &str = "pcl/session-key";
const SECRET_BYTES: usize = 32;
/// Integers below 2^53 survive any JSON reader.
const EXACT_BITS: u32 = 53;

pub struct Key(Hmac<Sha256>);

impl Key {
    /// Reads the secret from the user's state folder, making one on first use.
    pub fn load() -> Result<Self> {
        let secret = read_or_create().map_err(|cause| {
            let message = format!("cannot keep the fingerprint key: {}", cause.kind());
            Error::fault("session_key_unavailable", message)
                .hint("set XDG_STATE_HOME to a folder that you can write to")
        })?;
        let secret = hex::decode(secret.trim_ascii()).ok().filter(|it| it.len() == SECRET_BYTES);
        secret.and_then(|secret| Hmac::new_from_slice(&secret).ok()).map(Self).ok_or_else(|| {
            Error::fault("session_key_damaged", "the fingerprint key is damaged").hint(format!(
                "delete {FILE} in your state folder; a new key gives new fingerprints"
            ))
        })
    }

    pub fn scope(&self, workspace: &Path, description: &str) -> String {
        let workspace = workspace.as_os_str().as_encoded_bytes();
        hex::encode(self.digest(&[b"scope", workspace, description.as_bytes()]).to_be_bytes())
    }

    /// Differs from scope to scope, so two bundles cannot be joined on a session.
    pub fn thread(&self, scope: &str, id: &str) -> String {
        let id = id.trim().to_ascii_lowercase();
        hex::encode(self.digest(&[b"thread", scope.as_bytes(), id.as_bytes()]).to_be_bytes())
    }

    pub fn request(&self, opening: &str) -> u64 {
        self.digest(&[b"request", opening.as_bytes()]) >> (64 - EXACT_BITS)
    }

    /// Tells apart the folders that checks ran in.
    pub fn part(&self, folder: &Path) -> u32 {
        self.digest(&[b"part", folder.as_os_str().as_encoded_bytes()]) as u32
    }

    pub(crate) fn digest(&self, parts: &[&[u8]]) -> u64 {
        let mut mac = self.0.clone();
        for part in parts {
            mac.update(&(part.len() as u64).to_le_bytes());
            mac.update(part);
        }
        let whole = mac.finalize().into_bytes();
        u64::from_be_bytes(array::from_fn(|at| whole[at]))
    }
}

fn read_or_create() -> io::Result<Vec<u8>> {
    let path = state_folder().ok_or(ErrorKind::NotFound)?.join(FILE);
    if !path.exists() {
        create(&path)?;
    }
    fs::read(path)
}

fn state_folder() -> Option<PathBuf> {
    let named = |variable| env::var_os(variable).map(PathBuf::from).filter(|it| it.is_absolute());
    let platform = || if cfg!(windows) { named("LOCALAPPDATA") } else { None };
    named("XDG_STATE_HOME")
        .or_else(platform)
        .or_else(|| Some(env::home_dir()?.join(".local/state")))
}

/// The file appears whole and readable only by its owner. Of two first runs, one key wins.
fn create(path: &Path) -> io::Result<()> {
    let folder = path.parent().ok_or(ErrorKind::NotFound)?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;

    let mut secret = [0; SECRET_BYTES];
    getrandom::fill(&mut secret).map_err(|cause| io::Error::other(cause.to_string()))?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", hex::encode(secret))?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
        _ => Ok(()),
    }
}
