//! Keeps the beginning and the end of a stream of any length.

use std::collections::VecDeque;
use std::io::{self, PipeReader, Write};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{mem, thread};

/// A daemon that a check started may hold the pipe open for ever.
const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Captured {
    pub head: Vec<u8>,
    pub dropped_bytes: u64,
    pub tail: VecDeque<u8>,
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
    /// With nothing dropped, all of the output is in `head`.
    pub fn finish(self) -> Captured {
        let _ = self.ended.recv_timeout(LAST_OUTPUT_WAIT);
        let mut whole =
            mem::take(&mut *self.captured.lock().unwrap_or_else(PoisonError::into_inner));
        if whole.dropped_bytes == 0 {
            whole.head.extend(whole.tail.drain(..));
        }
        whole
    }
}

struct Sink {
    captured: Arc<Mutex<Captured>>,
    limit: usize,
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Test runners print their failures last, so the end gets most of the room.
        let head_limit = self.limit / 4;
        let mut kept = self.captured.lock().unwrap_or_else(PoisonError::into_inner);
        let (first, rest) = bytes.split_at(bytes.len().min(head_limit - kept.head.len()));
        kept.head.extend(first);
        kept.tail.extend(rest);
        let excess = kept.tail.len().saturating_sub(self.limit - head_limit);
        kept.tail.drain(..excess);
        kept.dropped_bytes += excess as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
