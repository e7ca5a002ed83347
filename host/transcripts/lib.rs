//! Turns transcript files into content-free events. No text, path or id gets past this crate.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::OnceLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use pcl_component::wit::sessions::{Provider, Reading};
use rustc_hash::FxHashSet;

pub mod checks;
mod claude;
mod codex;
mod discover;
mod json;
pub mod key;
mod lines;
mod log;
mod model;
mod prompt;
pub mod shell;
mod skipped;
pub mod window;
pub mod workspace;

pub use discover::{Inventory, discover};
pub use log::{Identity, Log, Setting};
pub use skipped::add as add_reading;

/// One file, frozen at the length that it had when it was found.
pub struct Transcript {
    pub provider: Provider,
    pub length: u64,
    /// Whether it is in Qoder's home-session store.
    pub home_store: bool,
    pub head: Head,
    path: PathBuf,
    /// The turns that it holds, read only if another file may have copied them.
    turns: OnceLock<FxHashSet<Identity>>,
}

/// What the first records say about a file.
#[derive(Default)]
pub struct Head {
    pub thread: String,
    pub parent: Option<String>,
    is_sub_agent: bool,
    forked_from: Option<String>,
    folder: Option<PathBuf>,
    /// In Unix milliseconds.
    started: Option<i64>,
}

impl Transcript {
    /// Reads every event up to the frozen length. What cannot be read is counted in the log.
    pub fn read<'a>(&self, inventory: &Inventory, setting: Setting<'a>) -> Log<'a> {
        let mut log = Log::new(setting, &self.head);
        let mut skipped = skipped::NOTHING;
        let outcome = match self.provider {
            Provider::Claude | Provider::Qoder => {
                let mut reader = claude::Reader::new(&self.head, &mut log);
                self.each_record(&mut skipped, |line| reader.read_line(line))
            }
            Provider::Codex => {
                let origins = inventory.origins_of(&self.head);
                let mut reader = codex::Reader::new(&self.head, origins, &mut log);
                let outcome = self.each_record(&mut skipped, |line| reader.read_line(line));
                reader.finish();
                outcome
            }
        };
        let whole = Reading { files_read: 1, unreadable_files: outcome.is_err().into(), ..skipped };
        add_reading(&mut log.reading, &whole);
        log
    }

    fn each_record(
        &self,
        skipped: &mut Reading,
        mut read: impl FnMut(&str) -> Result<(), json::Unusable>,
    ) -> io::Result<()> {
        let faults = lines::each(self.open(0)?, lines::LARGE_CHUNK, |line| {
            match read(line) {
                Ok(()) => {}
                Err(json::Unusable::Malformed) => skipped.malformed_lines += 1,
                Err(json::Unusable::Unknown) => skipped.unknown_records += 1,
            }
            ControlFlow::Continue(())
        });
        skipped.overlong_lines = faults.overlong_lines;
        skipped.lone_surrogates = faults.lone_surrogates;
        faults.outcome
    }

    fn is_compressed(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "zst")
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
        let frozen = Transcript::freeze(Provider::Claude, path.clone(), false).unwrap();

        std::fs::write(&path, "{}\n{\"later\": true}\n").unwrap();
        assert_eq!(text_of(&frozen).unwrap(), "{}\n");
        std::fs::write(&path, "").unwrap();
        assert!(text_of(&frozen).is_err());
    }
}
