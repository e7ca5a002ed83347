//! Streams the lines of a JSONL file in bounded memory.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::{ControlFlow, Range};

use memchr::memmem::Finder;
use pcl_base::files;

/// Bytes to read at a time, for a whole file and for a look at one end of it.
pub const LARGE_CHUNK: usize = 128 << 10;
pub const SMALL_CHUNK: usize = 8 << 10;
/// Room for a prompt with several screenshots. Lines of 500 MB have been seen.
const LONGEST_LINE: usize = 16 << 20;
const HIGH_SURROGATES: Range<u16> = 0xD800..0xDC00;
const LOW_SURROGATES: Range<u16> = 0xDC00..0xE000;
const ESCAPE_LENGTH: usize = r"\u0000".len();

/// What went wrong on the way. Lines before an I/O error have been visited.
pub struct Faults {
    pub overlong_lines: u32,
    pub lone_surrogates: u32,
    pub outcome: io::Result<()>,
}

/// Visits each line that is not blank. Only 0x0A ends a line: U+2028 occurs inside strings.
pub fn each(
    source: impl Read,
    chunk: usize,
    mut visit: impl FnMut(&str) -> ControlFlow<()>,
) -> Faults {
    let mut faults = Faults { overlong_lines: 0, lone_surrogates: 0, outcome: Ok(()) };
    let escapes = Finder::new(br"\u");
    let mut reader = BufReader::with_capacity(chunk, source);
    // The start of a line that crosses chunks. It stops growing once it is past the limit.
    let mut carried = Vec::new();
    loop {
        let bytes = match reader.fill_buf() {
            Ok(bytes) => bytes,
            Err(cause) => return Faults { outcome: Err(cause), ..faults },
        };
        let (end, is_last) = (memchr::memchr(b'\n', bytes), bytes.is_empty());
        let mut line = &bytes[..end.unwrap_or(bytes.len())];
        let used = end.map_or(bytes.len(), |end| end + 1);
        if end.is_none() || !carried.is_empty() {
            if carried.len() <= LONGEST_LINE {
                carried.extend_from_slice(line);
            }
            line = &carried;
        }
        if end.is_some() || is_last {
            if line.len() > LONGEST_LINE {
                faults.overlong_lines += 1;
            } else if !line.trim_ascii().is_empty() {
                let line = replace_lone_surrogates(line, &escapes, &mut faults.lone_surrogates);
                if visit(&files::decode(&line)).is_break() {
                    return faults;
                }
            }
            carried.clear();
        }
        if is_last {
            return faults;
        }
        reader.consume(used);
    }
}

/// Replaces escapes of half a surrogate pair, which appear where an agent cut text in the middle
/// of an emoji, so that the rest of the record still counts.
fn replace_lone_surrogates<'a>(line: &'a [u8], escapes: &Finder, count: &mut u32) -> Cow<'a, [u8]> {
    let unit_at = |at: usize| {
        let digits = line.get(at..at + ESCAPE_LENGTH)?.strip_prefix(br"\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let is_escaped = |at| line[..at].iter().rev().take_while(|it| **it == b'\\').count() % 2 == 1;
    let mut whole = Cow::Borrowed(line);
    let mut second_half = None;
    for at in escapes.find_iter(line) {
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

    fn lines(bytes: &[u8], chunk: usize) -> (Vec<String>, Faults) {
        let mut lines = Vec::new();
        let faults = each(bytes, chunk, |line| {
            lines.push(line.to_owned());
            ControlFlow::Continue(())
        });
        (lines, faults)
    }

    #[test]
    fn lines_are_the_same_wherever_chunks_end() {
        for chunk in 1..20 {
            let (lines, _) = lines("\u{FEFF}one\r\n\n \nt\u{2028}wo\nthree".as_bytes(), chunk);
            assert_eq!(lines, ["one\r", "t\u{2028}wo", "three"]);
        }
    }

    #[test]
    fn only_halves_of_surrogate_pairs_are_replaced() {
        let (lines, faults) =
            lines(br"\ud83d\ude00 \uD83D\ud83d\ude00 \udcb2 \\udcb2 \u00e9 \u", 64);
        assert_eq!(lines, [r"\ud83d\ude00 \ufffd\ud83d\ude00 \ufffd \\udcb2 \u00e9 \u"]);
        assert_eq!(faults.lone_surrogates, 2);
    }
}
