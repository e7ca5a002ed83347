//! Keeps the beginning and the end of a stream of any length.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Write};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{mem, thread};

use pcl_base::files;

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
    pub fn shortened(mut self, limit: usize) -> Self {
        let mut short = Self { dropped_bytes: self.dropped_bytes, ..Self::default() };
        short.push(&self.head, limit);
        short.push(self.tail.make_contiguous(), limit);
        short.joined()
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
        self.tail.extend(rest);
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
