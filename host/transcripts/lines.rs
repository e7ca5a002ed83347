//! Streams the lines of a JSONL file in bounded memory.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, Read};
use std::mem::take;
use std::ops::{ControlFlow, Range};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use pcl_base::files;

/// Bytes to read at a time, for a whole file and for a look at one end of it.
pub const LARGE_CHUNK: usize = 128 << 10;
pub const SMALL_CHUNK: usize = 8 << 10;
/// Room for a prompt with several screenshots. Lines of 500 MB have been seen.
const LONGEST_LINE: usize = 16 << 20;
const LARGEST_SPARE_BUFFER: usize = 1 << 20;
const HIGH_SURROGATES: Range<u16> = 0xD800..0xDC00;
const LOW_SURROGATES: Range<u16> = 0xDC00..0xE000;
const ESCAPE_LENGTH: usize = r"\u0000".len();

static UNICODE_ESCAPE: LazyLock<Finder> = LazyLock::new(|| Finder::new(br"\u"));

thread_local! {
    /// Most files are small, and a new buffer for each would cost as much as reading it.
    static SPARE_BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

/// What went wrong on the way. Lines before an I/O error have been visited.
pub struct Faults {
    pub overlong_lines: u32,
    pub outcome: io::Result<()>,
}

/// Visits each line that is not blank, trimmed, with its number. Only 0x0A ends a line: U+2028
/// occurs inside strings.
pub fn each(
    mut source: impl Read,
    chunk: usize,
    mut visit: impl FnMut(&[u8], u32) -> ControlFlow<()>,
) -> Faults {
    let mut faults = Faults { overlong_lines: 0, outcome: Ok(()) };
    let mut buffer = SPARE_BUFFER.take();
    // The buffer starts with this much of a line whose end has not been read.
    let mut carried = 0;
    let mut is_overlong = false;
    let mut number = 0u32;
    'file: loop {
        if buffer.len() < carried + chunk {
            buffer.resize(carried + chunk, 0);
        }
        let mut length = match source.read(&mut buffer[carried..carried + chunk]) {
            Ok(length) => length,
            Err(cause) => {
                faults.outcome = Err(cause);
                break;
            }
        };
        let is_last = length == 0;
        if is_last {
            (buffer[carried], length) = (b'\n', 1);
        }

        let filled = carried + length;
        let mut start = 0;
        for offset in memchr::memchr_iter(b'\n', &buffer[carried..filled]) {
            let line = &buffer[start..carried + offset];
            (start, number) = (carried + offset + 1, number.saturating_add(1));
            if take(&mut is_overlong) || line.len() > LONGEST_LINE {
                faults.overlong_lines += 1;
            } else if !line.trim_ascii().is_empty() && visit(line.trim_ascii(), number).is_break() {
                break 'file;
            }
        }
        if is_last {
            break;
        }
        carried = filled - start;
        if carried > LONGEST_LINE {
            (carried, is_overlong) = (0, true);
        } else if start > 0 {
            buffer.copy_within(start..filled, 0);
        }
    }
    if buffer.len() <= LARGEST_SPARE_BUFFER {
        SPARE_BUFFER.set(buffer);
    }
    faults
}

/// A line as text that a JSON parser accepts. `lone_surrogates` counts what that took.
pub fn text<'a>(line: &'a [u8], lone_surrogates: &mut u32) -> Cow<'a, str> {
    match replace_lone_surrogates(line, lone_surrogates) {
        Cow::Borrowed(line) => files::decode(line),
        Cow::Owned(line) => files::decode(&line).into_owned().into(),
    }
}

/// Replaces escapes of half a surrogate pair, which appear where an agent cut text in the middle
/// of an emoji, so that the rest of the record still counts.
fn replace_lone_surrogates<'a>(line: &'a [u8], count: &mut u32) -> Cow<'a, [u8]> {
    let unit_at = |at: usize| {
        let digits = line.get(at..at + ESCAPE_LENGTH)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let is_escaped = |at| line[..at].iter().rev().take_while(|it| **it == b'\\').count() % 2 == 1;
    let mut whole = Cow::Borrowed(line);
    let mut second_half = None;
    for at in UNICODE_ESCAPE.find_iter(line) {
        let Some(unit) = unit_at(at) else { continue };
        let is_surrogate = HIGH_SURROGATES.contains(&unit) || LOW_SURROGATES.contains(&unit);
        if !is_surrogate || second_half == Some(at) || is_escaped(at) {
            continue;
        }
        let next = at + ESCAPE_LENGTH;
        let has_partner = unit_at(next).is_some_and(|unit| LOW_SURROGATES.contains(&unit));
        if HIGH_SURROGATES.contains(&unit) && has_partner {
            second_half = Some(next);
        } else {
            whole.to_mut()[at..next].copy_from_slice(br"\ufffd");
            *count += 1;
        }
    }
    whole
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_and_their_numbers_are_the_same_wherever_chunks_end() {
        for chunk in 1..20 {
            let mut lines = Vec::new();
            each("\u{FEFF}one\r\n\n \nt\u{2028}wo\nthree".as_bytes(), chunk, |line, number| {
                lines.push(format!("{number} {}", text(line, &mut 0)));
                ControlFlow::Continue(())
            });
            assert_eq!(lines, ["1 one", "4 t\u{2028}wo", "5 three"]);
        }
    }

    #[test]
    fn only_halves_of_surrogate_pairs_are_replaced() {
        let mut count = 0;
        let line = text(br"\ud83d\ude00 \uD83D\ud83d\ude00 \udcb2 \\udcb2 \u00e9 \u", &mut count);
        assert_eq!(line, r"\ud83d\ude00 \ufffd\ud83d\ude00 \ufffd \\udcb2 \u00e9 \u");
        assert_eq!(count, 2);
    }
}
