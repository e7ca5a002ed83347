//! Where a file's definitions begin and end.
//!
//! tree-sitter reads a few megabytes a second, too slowly for twenty large files. So indentation
//! outlines the whole file, and the parser corrects that outline around the lines to be shown.

use pcl_component::wit::pack::Definition;
use pcl_component::wit::receipts::Candidate;

mod comments;
mod indentation;
mod syntax;

#[cfg(test)]
mod tests;

pub use comments::{comment_lines, comment_runs};

/// Bytes parsed of the first file. The nth gets an nth, so twenty files take 115 KB at most.
const PARSE_BUDGET: usize = 32_000;
/// Lines parsed around a range that is in no block.
const LOOSE_LINES: u32 = 3;
const LEAD_IN_LINES: usize = 6;
const LONG_CELL: usize = 30;

/// The definitions in `text`, outer before inner. `place` is the file's rank, from 0.
pub fn definitions(candidate: &Candidate, place: usize, text: &str) -> Vec<Definition> {
    let lines: Vec<&str> = text.lines().collect();
    // Passages were cut along the outline that indentation gives, so they keep that one.
    if candidate.passages.is_some() {
        return by_indentation(&lines);
    }
    let starts: Vec<u32> = candidate.ranges.iter().flatten().map(|range| range.start).collect();
    parsed_around(&candidate.path, &lines, &starts, PARSE_BUDGET / (place + 1))
}

/// The definitions of one file, parsed at least around the lines in `wanted`.
pub fn around(path: &str, lines: &[&str], wanted: &[u32]) -> Vec<Definition> {
    parsed_around(path, lines, wanted, PARSE_BUDGET)
}

fn parsed_around(path: &str, lines: &[&str], wanted: &[u32], budget: usize) -> Vec<Definition> {
    let mut definitions = indentation::blocks(lines);
    if let Some(language) = syntax::language(path) {
        let regions = regions(wanted, &definitions, lines, budget);
        let is_parsed =
            |it: &Definition| regions.iter().any(|&(start, end)| start <= it.head && it.end <= end);
        let parsed = syntax::definitions(&language, &reduced(lines, &regions, &definitions));
        let parsed: Vec<Definition> = parsed.into_iter().filter(is_parsed).collect();
        // Where the parser made nothing of the text, indentation still stands.
        let overlaps = |a: &Definition, b: &Definition| a.head <= b.end && b.head <= a.end;
        definitions
            .retain(|block| !(is_parsed(block) && parsed.iter().any(|it| overlaps(it, block))));
        definitions.extend(parsed);
    }
    with_preambles(lines, definitions)
}

/// The definitions as indentation alone shows them, outer before inner.
pub fn by_indentation(lines: &[&str]) -> Vec<Definition> {
    with_preambles(lines, indentation::blocks(lines))
}

fn with_preambles(lines: &[&str], mut definitions: Vec<Definition>) -> Vec<Definition> {
    for definition in &mut definitions {
        definition.start = with_preamble(lines, definition.start);
    }
    definitions.sort_by_key(|it| (it.start, std::cmp::Reverse(it.end)));
    definitions.dedup_by_key(|it| it.head);
    definitions
}

/// The name in a definition's first line that has no keyword to go by, such as `exports.run = (`,
/// `render: function (` or `impl<T> Display for Cart<T> {`: the last before anything opens.
pub fn name_in_head(head: &str) -> Option<&str> {
    let mut name = None;
    let mut angle_depth = 0;
    for piece in head.split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        if angle_depth == 0 && word == "where" {
            break;
        }
        if angle_depth == 0 && word.starts_with(|c: char| !c.is_ascii_digit()) {
            name = Some(word);
        }
        match &piece[word.len()..] {
            "<" => angle_depth += 1,
            ">" => angle_depth -= 1,
            "(" | "=" | "{" | "[" | "'" | "\"" if angle_depth == 0 => break,
            ":" if angle_depth == 0 && !head.contains("::") => break,
            _ => {}
        }
    }
    name
}

/// A notebook's cells, each followed by the blocks inside it if it is too long to show whole.
pub fn of_cells(cells: &[Definition], text: &str) -> Vec<Definition> {
    let lines: Vec<&str> = text.lines().collect();
    let mut definitions = Vec::new();
    for &cell in cells {
        definitions.push(cell);
        let body = lines.get(cell.head as usize..cell.end as usize).unwrap_or_default();
        if body.len() >= LONG_CELL {
            for Definition { start, head, end } in indentation::blocks(body) {
                let above = cell.head;
                definitions.push(Definition {
                    start: above + start,
                    head: above + head,
                    end: above + end,
                });
            }
        }
    }
    definitions
}

/// The first and last lines of the parts to parse: the whole file if `budget` allows, else the
/// innermost block around each of the lines in `wanted`, best first.
fn regions(
    wanted: &[u32],
    blocks: &[Definition],
    lines: &[&str],
    mut budget: usize,
) -> Vec<(u32, u32)> {
    let size = |(start, end): (u32, u32)| -> usize {
        lines.iter().take(end as usize).skip(start as usize - 1).map(|line| line.len() + 1).sum()
    };
    let whole = (1, lines.len() as u32);
    if size(whole) <= budget {
        return vec![whole];
    }
    let mut regions = Vec::new();
    for &line in wanted {
        let block = blocks.iter().rfind(|block| block.start <= line && line <= block.end);
        let loose = (line.saturating_sub(LOOSE_LINES).max(1), line.saturating_add(LOOSE_LINES));
        let region = block.map_or(loose, |block| (with_lead_in(lines, block.start), block.end));
        if !regions.contains(&region) && size(region) <= budget {
            budget -= size(region);
            regions.push(region);
        }
    }
    regions
}

/// The text with every line blanked but the regions and the first and last lines of the blocks
/// around them, so that a method is still parsed inside its class and at its own line numbers.
fn reduced(lines: &[&str], regions: &[(u32, u32)], blocks: &[Definition]) -> String {
    let mut kept = vec![false; lines.len()];
    for &(start, end) in regions {
        for line in kept.iter_mut().take(end as usize).skip(start as usize - 1) {
            *line = true;
        }
        for outer in blocks.iter().filter(|block| block.head < start && end <= block.end) {
            let (head, last) = (outer.head as usize - 1, outer.end as usize - 1);
            let opens_body = |at: &usize| lines[*at].trim_end().ends_with(['{', ':']);
            let head_end = (head..start as usize - 1).find(opens_body).unwrap_or(head);
            kept[head..=head_end].fill(true);
            kept[last] |= lines[last].trim_start().starts_with('}');
        }
    }
    let shown = lines.iter().zip(kept).map(|(line, kept)| if kept { *line } else { "" });
    shown.flat_map(|line| [line, "\n"]).collect()
}

/// Moves a first line up over what may be the start of its signature, such as a return type.
fn with_lead_in(lines: &[&str], start: u32) -> u32 {
    start
        - count_above(lines, start, LEAD_IN_LINES, |line| {
            let line = line.trim();
            !line.is_empty() && !line.ends_with(['{', '}', ';', ':'])
        })
}

/// Moves a first line up over the comments and attributes that belong to it.
fn with_preamble(lines: &[&str], start: u32) -> u32 {
    start - count_above(lines, start, usize::MAX, is_comment_or_attribute)
}

fn is_comment_or_attribute(line: &str) -> bool {
    const OPENINGS: [&str; 8] = ["//", "/*", "* ", "*/", "# ", "#[", "@", "-- "];
    let line = line.trim_start();
    matches!(line, "*" | "#") || OPENINGS.iter().any(|opening| line.starts_with(opening))
}

/// How many of the lines directly above line `number` fit, up to `most`.
fn count_above(lines: &[&str], number: u32, most: usize, fits: impl Fn(&str) -> bool) -> u32 {
    let above = lines[..number as usize - 1].iter().rev().take(most);
    above.take_while(|line| fits(line)).count() as u32
}
