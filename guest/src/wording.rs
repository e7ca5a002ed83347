//! The pieces that messages are made of: lists, counts and quoted code.

use crate::secrets;

/// How many paths or tests a sentence names.
const MOST_NAMED: usize = 5;
const QUOTED_CHARS: usize = 100;
/// More than this of a long literal is not searched for secrets, and so is never shown.
const MASKED_BYTES: usize = 4000;

/// `a, b, c`, or the first few and how many more there are.
pub fn listed(names: &[impl AsRef<str>]) -> String {
    listed_up_to(MOST_NAMED, names)
}

pub fn listed_up_to(most: usize, names: &[impl AsRef<str>]) -> String {
    let first: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}

/// `1 test` or `2 tests`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One line of bounded length, with secrets masked and no backtick to end a code span.
pub fn shorten(text: &str) -> String {
    clip(&one_line(text), 0)
}

/// Shortens two versions of a text so that their first difference shows.
pub fn shorten_both(old: &str, new: &str) -> (String, String) {
    let (old, new) = (one_line(old), one_line(new));
    let shared = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count();
    let skipped = if shared < QUOTED_CHARS * 3 / 4 { 0 } else { shared - QUOTED_CHARS / 4 };
    (clip(&old, skipped), clip(&new, skipped))
}

fn one_line(text: &str) -> String {
    let masked = secrets::mask(&text[..text.floor_char_boundary(MASKED_BYTES)]);
    masked.split_whitespace().collect::<Vec<_>>().join(" ").replace('`', "'")
}

fn clip(line: &str, skipped: usize) -> String {
    let mut clipped = String::from(if skipped > 0 { "…" } else { "" });
    clipped.extend(line.chars().skip(skipped).take(QUOTED_CHARS));
    if line.chars().count() > skipped + QUOTED_CHARS {
        clipped.push('…');
    }
    clipped
}
