//! Keeps the beginning and the end of a stream of any length.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Write};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{mem, thread};

use pcl_base::error::Result;
use pcl_base::files;
use pcl_component::Guest;
use pcl_component::wit::proof::LogRequest;

/// A daemon that escaped us may hold the pipe open for ever.
const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(500);

/// With nothing dropped, all of the output is in `head`.
#[derive(Default)]
pub struct Captured {
    pub head: Vec<u8>,
    pub dropped_bytes: u64,
    pub tail: VecDeque<u8>,
}

impl Captured {
    /// The same output within a smaller limit.
    pub fn shortened(&self, limit: usize) -> Self {
        let mut short = Self { dropped_bytes: self.dropped_bytes, ..Self::default() };
        let (tail_start, tail_end) = self.tail.as_slices();
        for part in [&self.head, tail_start, tail_end] {
            short.push(part, limit);
        }
        short.joined()
    }

    /// The text to store, without secrets. The `command` that printed it may have named some.
    pub fn into_log(mut self, guest: &Guest, command: &str) -> Result<String> {
        guest.call(&LogRequest {
            head: files::decode(&self.head).into(),
            dropped_bytes: self.dropped_bytes,
            tail: files::decode(self.tail.make_contiguous()).into(),
            environment: pcl_component::environment(),
            command: Some(command.into()),
        })
    }

    /// Colour codes would split a secret or a test's name, and clutter the log.
    pub fn without_colour(mut self) -> Self {
        let plain = |bytes: &[u8]| anstream::adapter::strip_str(&files::decode(bytes)).to_string();
        Self {
            head: plain(&self.head).into_bytes(),
            dropped_bytes: self.dropped_bytes,
            tail: plain(self.tail.make_contiguous()).into_bytes().into(),
        }
    }

    fn push(&mut self, bytes: &[u8], limit: usize) {
        // Test runners print their failures last, so the end gets most of the room.
        let head_limit = limit / 4;
        let (first, rest) = bytes.split_at(bytes.len().min(head_limit - self.head.len()));
        self.head.extend(first);
        let (dropped, kept) = rest.split_at(rest.len().saturating_sub(limit - head_limit));
        self.dropped_bytes += dropped.len() as u64;
        self.tail.extend(kept);
        let excess = self.tail.len().saturating_sub(limit - head_limit);
        self.tail.drain(..excess);
        self.dropped_bytes += excess as u64;
    }

    fn joined(mut self) -> Self {
        if self.dropped_bytes == 0 {
            self.head.extend(self.tail.drain(..));
        }
        self
    }
}

pub struct Capture {
    captured: Arc<Mutex<Captured>>,
    ended: mpsc::Receiver<()>,
}

pub fn start(mut stream: PipeReader, limit: usize) -> Capture {
    let (on_end, ended) = mpsc::channel();
    let captured = Arc::default();
    let mut sink = Sink { captured: Arc::clone(&captured), limit };
    thread::spawn(move || {
        let _ = io::copy(&mut stream, &mut sink);
        drop(on_end);
    });
    Capture { captured, ended }
}

impl Capture {
    /// The whole lines that have been printed by now, within `limit`.
    pub fn so_far(&self, limit: usize) -> Captured {
        let mut copy =
            self.captured.lock().unwrap_or_else(PoisonError::into_inner).shortened(limit);
        // Half a line may hold half a secret, which would not be recognised.
        if copy.dropped_bytes == 0 {
            while copy.head.pop_if(|byte| *byte != b'\n').is_some() {}
        } else {
            while copy.tail.pop_back_if(|byte| *byte != b'\n').is_some() {}
        }
        copy.without_colour()
    }

    pub fn finish(self) -> Captured {
        let _ = self.ended.recv_timeout(LAST_OUTPUT_WAIT);
        let mut captured = self.captured.lock().unwrap_or_else(PoisonError::into_inner);
        mem::take(&mut *captured).joined()
    }
}

struct Sink {
    captured: Arc<Mutex<Captured>>,
    limit: usize,
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.captured.lock().unwrap_or_else(PoisonError::into_inner).push(bytes, self.limit);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
