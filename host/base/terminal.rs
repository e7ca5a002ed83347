//! What is safe to show on a terminal. Control characters in what users wrote are shown, never obeyed.

use std::borrow::Cow;
use std::io::{self, Write};

/// Tells the user something on stderr without failing the command.
pub fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "WARNING: {}", one_line(message));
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
