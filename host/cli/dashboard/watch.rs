//! `render --watch`: writes the dashboard again whenever it would differ, and tells an open page.
//!
//! A page opened from a file cannot fetch, but it can load a script. So it keeps loading a small one
//! that names the current version, and there is no server or port.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use pcl_base::clock::Now;
use pcl_base::error::{IoContext, Result};
use pcl_base::project::Project;
use pcl_base::{files, terminal};
use pcl_code::index::manifest::Stamp;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::{Documents, Rendered};
use crate::command::Invocation;

const PULSE_FILE: &str = "dashboard-pulse.js";
/// Each watcher holds this open, with a shared lock.
const LOCK_FILE: &str = "watch.lock";
/// How often the database is looked at, and the page told that we are still here.
const TICK: Duration = Duration::from_millis(250);
const TICKS_PER_PULSE: u32 = 8;
/// Edits to the code and to stored files leave no trace in the database. To see them, everything
/// is read again, but for at most a twentieth of the time.
const SHORTEST_REST: Duration = Duration::from_secs(2);
const REST_PER_WORK: u32 = 19;

pub fn is_watched(folder: &Path) -> bool {
    let lock = File::open(folder.join(LOCK_FILE));
    lock.is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
}

/// Runs until it is interrupted. `first_written` is called once the page exists.
pub fn watch(
    invocation: &Invocation,
    rendered: &Rendered,
    first_written: impl FnOnce(),
) -> Result<()> {
    let page = Path::new(&rendered.path);
    let pulse = page.with_file_name(PULSE_FILE);
    let is_interrupted = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&is_interrupted)).writing(page)?;
    }

    let lock_path = page.with_file_name(LOCK_FILE);
    let lock = files::open_lock(&lock_path)?;
    lock.lock_shared().writing(&lock_path)?;

    let project = invocation.project()?;
    let mut watcher = Watcher::start(invocation, &project, rendered)?;
    watcher.tell_page(&pulse, true)?;
    first_written();
    let mut last_failure = None;
    while !is_interrupted.load(Ordering::Relaxed) {
        thread::sleep(TICK);
        // A failure may pass, as when pcl.yaml is half written. The page says so meanwhile.
        match watcher.tick(&pulse) {
            Err(error) if last_failure.as_ref() != Some(&error.message) => {
                terminal::warn(&format!("the dashboard is not current: {}", error.message));
                last_failure = Some(error.message);
            }
            Ok(()) if watcher.is_current => last_failure = None,
            _ => {}
        }
    }
    watcher.tell_page(&pulse, false)
}

struct Watcher<'a> {
    invocation: &'a Invocation,
    project: &'a Project,
    rendered: &'a Rendered,
    started: Instant,
    /// Of the page on disk.
    version: String,
    is_current: bool,
    database: Option<Stamp>,
    next_reading: Instant,
    ticks: u32,
}

impl<'a> Watcher<'a> {
    fn start(
        invocation: &'a Invocation,
        project: &'a Project,
        rendered: &'a Rendered,
    ) -> Result<Self> {
        let started = Instant::now();
        let mut watcher = Self {
            invocation,
            project,
            rendered,
            started,
            version: String::new(),
            is_current: false,
            database: None,
            next_reading: started,
            ticks: 0,
        };
        watcher.refresh()?;
        Ok(watcher)
    }

    fn tick(&mut self, pulse: &Path) -> Result<()> {
        self.ticks += 1;
        let is_due = Instant::now() >= self.next_reading
            || Stamp::read(&self.project.database()) != self.database;
        if is_due {
            self.refresh()?;
        }
        if self.is_current && (is_due || self.ticks.is_multiple_of(TICKS_PER_PULSE)) {
            self.tell_page(pulse, true)?;
        }
        Ok(())
    }

    fn refresh(&mut self) -> Result<()> {
        let began = Instant::now();
        self.database = Stamp::read(&self.project.database());
        let written = self.write_if_different();
        self.is_current = written.is_ok();
        self.next_reading = Instant::now() + SHORTEST_REST.max(began.elapsed() * REST_PER_WORK);
        written
    }

    fn write_if_different(&mut self) -> Result<()> {
        // Time goes on from that of the command, so that leases run out.
        let then = self.invocation.now.timestamp();
        let now = Now::from(then.checked_add(self.started.elapsed()).unwrap_or(then));
        let invocation = Invocation { now, ..self.invocation.clone() };
        let documents = Documents::of(&invocation, &invocation.project()?, true)?;
        // Compared with the file, because a `render` in another worktree may have replaced it.
        let is_on_disk =
            |path: &str, text: &str| fs::read(path).is_ok_and(|it| it == text.as_bytes());
        if !is_on_disk(&self.rendered.path, &documents.html)
            || !is_on_disk(&self.rendered.data_path, &documents.json)
        {
            documents.write(self.rendered)?;
        }
        self.version = documents.version;
        Ok(())
    }

    fn tell_page(&self, pulse: &Path, is_watching: bool) -> Result<()> {
        let detail = serde_json::json!({
            "version": self.version,
            "tick": self.ticks,
            "isWatching": is_watching,
        });
        let script =
            format!("dispatchEvent(new CustomEvent(\"pulse\", {{ detail: {detail} }}));\n");
        files::write_atomic(pulse, script.as_bytes())
    }
}
