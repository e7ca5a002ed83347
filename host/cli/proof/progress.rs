//! Says on stderr what takes the time.

use std::cell::Cell;
use std::io::{self, IsTerminal, Write};

use pcl_base::terminal::one_line;
use pcl_store::Id;

thread_local! {
    static TASK: Cell<Option<Id>> = const { Cell::new(None) };
}

/// From now on this thread's announcements name `task`, and are also made when nobody watches.
pub fn announce_for(task: Id) {
    TASK.set(Some(task));
}

pub fn announce(message: &str) {
    let line = match TASK.get() {
        Some(task) => format!("{task}  {}\n", one_line(message)),
        None if io::stderr().is_terminal() => format!("{}\n", one_line(message)),
        None => return,
    };
    let _ = io::stderr().write_all(line.as_bytes());
}
