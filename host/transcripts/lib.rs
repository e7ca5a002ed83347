//! Turns transcripts into content-free events. No text, path or id gets past this crate, except
//! from `locate`, whose whole job is to name a file on this machine.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use encoding_rs_io::DecodeReaderBytesBuilder;
use pcl_component::wit::sessions::Provider;
use rustc_hash::FxHashSet;

mod activity;
pub mod build_files;
mod cause;
mod claude;
mod codex;
pub mod commands;
mod copilot;
mod discover;
mod gemini;
mod json;
pub mod key;
mod lines;
pub mod locate;
mod log;
mod model;
pub mod opencode;
mod pi;
pub mod places;
mod prompt;
mod reader;
pub mod shell;
mod skipped;
mod stores;
pub mod window;
mod words;
pub mod workspace;

pub use activity::Activity;
pub use discover::{Inventory, discover};
pub use log::{Identity, Log, Setting};
pub use skipped::add as add_reading;

/// One file, frozen at the length that it had when it was found, or one session of a database.
pub struct Transcript {
    pub provider: Provider,
    pub length: u64,
    /// Whether it is in Qoder's home-session store.
    pub home_store: bool,
    pub head: Head,
    path: PathBuf,
    database: Option<Arc<dyn opencode::Database>>,
    /// The turns that it holds, read only if another file may have copied them.
    turns: OnceLock<FxHashSet<Identity>>,
}

/// What the first records say about a file.
#[derive(Default)]
pub struct Head {
    pub thread: String,
    parent: Option<String>,
    is_sub_agent: bool,
    forked_from: Option<String>,
    folder: Option<PathBuf>,
    /// In Unix milliseconds.
    started: Option<i64>,
}

impl Head {
    fn is_complete(&self) -> bool {
        self.folder.is_some() && self.started.is_some()
    }
}

impl Transcript {
    fn new(provider: Provider, path: PathBuf, length: u64) -> Self {
        let (head, turns) = (Head::default(), OnceLock::new());
        Self { provider, length, home_store: false, head, path, database: None, turns }
    }

    fn has_extension(&self, wanted: &str) -> bool {
        self.path.extension().is_some_and(|extension| extension == wanted)
    }

    fn is_compressed(&self) -> bool {
        self.has_extension("zst")
    }

    /// The text from `start` to the frozen end. A compressed or UTF-16 file reads well only from 0.
    fn open(&self, start: u64) -> io::Result<impl Read + use<>> {
        let mut file = File::open(&self.path)?;
        if file.metadata()?.len() < self.length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if start > 0 {
            file.seek(SeekFrom::Start(start))?;
        }
        let frozen = file.take(self.length - start);
        let unpacked: Box<dyn Read> = if self.is_compressed() {
            Box::new(zstd::Decoder::new(frozen)?)
        } else {
            Box::new(frozen)
        };
        Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(unpacked))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_of(file: &Transcript) -> io::Result<String> {
        io::read_to_string(file.open(0)?)
    }

    #[test]
    fn a_file_is_read_as_long_as_it_was_when_found_or_not_at_all() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.jsonl");
        std::fs::write(&path, "{}\n").unwrap();
        let frozen = Transcript::new(Provider::Claude, path.clone(), 3);

        std::fs::write(&path, "{}\n{\"later\": true}\n").unwrap();
        assert_eq!(text_of(&frozen).unwrap(), "{}\n");
        std::fs::write(&path, "").unwrap();
        assert!(text_of(&frozen).is_err());
    }
}
