//! What is safe to show on a terminal. Control characters in what users wrote are shown, never obeyed.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Holds the warnings while [`collect_warnings`] runs. Any thread of a command may add one.
static COLLECTED: Mutex<Option<Vec<String>>> = Mutex::new(None);

/// Tells the user something on stderr without failing the command.
pub fn warn(message: &str) {
    let line = format!("WARNING: {}", one_line(message));
    match lock(&COLLECTED).as_mut() {
        Some(warnings) => warnings.push(line),
        None => _ = writeln!(io::stderr(), "{line}"),
    }
}

/// Runs `command`, and returns its warnings in place of printing them. Callers take turns, so that
/// each gets only its own.
pub fn collect_warnings<T>(command: impl FnOnce() -> T) -> (T, Vec<String>) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    *lock(&COLLECTED) = Some(Vec::new());
    let outcome = command();
    (outcome, lock(&COLLECTED).take().unwrap_or_default())
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Escapes every control character but the tab, and the marks that reorder text on screen.
pub fn one_line(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if is_unsafe(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

/// `text` with one space for each run of spaces and line breaks.
pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text`, or if that is longer than `most_bytes`, its start and an ellipsis.
pub fn shortened(text: &str, most_bytes: usize) -> String {
    if text.len() <= most_bytes {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(most_bytes)])
}
