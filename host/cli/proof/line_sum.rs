//! A number that the same edit changes by the same amount in any version of a file.

use bstr::ByteSlice;
use xxhash_rust::xxh3::xxh3_64;

/// So that a sum is exact as a JSON number in any language.
const LINE_SUM_MASK: u64 = (1 << 48) - 1;

/// Line ends and blank lines, which a merge or a checkout may alter, do not count.
pub fn line_sum(contents: &[u8]) -> u64 {
    let lines = contents.lines().map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty());
    lines.map(xxh3_64).fold(0, u64::wrapping_add) & LINE_SUM_MASK
}
