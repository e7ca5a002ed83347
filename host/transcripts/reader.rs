//! Feeds a transcript's records to the reader for its agent, and counts what could not be used.

use std::io;
use std::ops::ControlFlow;

use memchr::memmem;
use pcl_component::wit::sessions::Provider;

use crate::json::Unusable;
use crate::{
    Inventory, Log, Setting, Transcript, claude, codex, copilot, gemini, lines, opencode, pi,
};

/// Reads one agent's lines.
pub trait Reader {
    /// How much of a line is needed, as far as a glance at its bytes tells. Most of a transcript is
    /// text that holds no event, and parsing is what a run spends its time on.
    fn skim(&self, _log: &Log, _line: &[u8]) -> Needed {
        Needed::Whole
    }

    fn read_line(&mut self, log: &mut Log, line: &str) -> Result<(), Unusable>;

    fn finish(&mut self, _log: &mut Log) {}
}

pub enum Needed {
    Nothing,
    /// The first bytes, and what makes whole JSON of them.
    Start {
        length: usize,
        closing: &'static str,
    },
    Whole,
}

impl Needed {
    /// The start of `line`, as JSON of its own.
    pub fn shortened(&self, line: &[u8]) -> Option<Vec<u8>> {
        let Self::Start { length, closing } = *self else { return None };
        Some([&line[..length], closing.as_bytes()].concat())
    }
}

/// The position of `marker` among the first `bytes` of `line`.
pub fn find_early(line: &[u8], bytes: usize, marker: &memmem::Finder) -> Option<usize> {
    marker.find(&line[..line.len().min(bytes)])
}

impl Transcript {
    /// Reads every event up to the frozen length. What cannot be read is counted in the log.
    pub fn read<'a>(&self, inventory: &Inventory, setting: Setting<'a>) -> Log<'a> {
        let mut log = Log::new(setting, &self.head);
        let head = &self.head;
        let outcome = match self.provider {
            Provider::Claude | Provider::Qoder => self
                .read_lines(&mut log, claude::Reader::new(head, inventory.has_sub_agents_of(head))),
            Provider::Codex => {
                self.read_lines(&mut log, codex::Reader::new(head, inventory.origins_of(head)))
            }
            Provider::Gemini if self.has_extension("json") => gemini::read_document(self, &mut log),
            Provider::Gemini => self.read_lines(&mut log, gemini::Reader::new(head)),
            Provider::Pi => self.read_lines(&mut log, pi::Reader::default()),
            Provider::Copilot => self.read_lines(&mut log, copilot::Reader::default()),
            Provider::Opencode => opencode::read(self, &mut log),
        };
        log.reading.files_read = 1;
        log.reading.unreadable_files = outcome.is_err().into();
        log.close();
        log
    }

    fn read_lines(&self, log: &mut Log, mut reader: impl Reader) -> io::Result<()> {
        let faults = lines::each(self.open(0)?, lines::LARGE_CHUNK, |line, number| {
            log.line = number;
            // A line that is cut short is parsed whatever it holds, so that it is counted.
            let needed = if line.ends_with(b"}") { reader.skim(log, line) } else { Needed::Whole };
            let mut read = |line: &[u8]| {
                let text = lines::text(line, &mut log.reading.lone_surrogates);
                reader.read_line(log, &text)
            };
            let result = match (&needed, needed.shortened(line)) {
                (Needed::Nothing, _) => Ok(()),
                (_, Some(start)) => read(&start).or_else(|_| read(line)),
                (_, None) => read(line),
            };
            log.count(result);
            ControlFlow::Continue(())
        });
        reader.finish(log);
        log.reading.overlong_lines = faults.overlong_lines;
        faults.outcome
    }
}

impl Log<'_> {
    pub(crate) fn count(&mut self, record: Result<(), Unusable>) {
        match record {
            Ok(()) => {}
            Err(Unusable::Malformed) => self.reading.malformed_lines += 1,
            Err(Unusable::Unknown) => self.reading.unknown_records += 1,
        }
    }
}
