//! Cuts a file into passages: its definitions, parts of the long ones, and the code between them.

use crate::impact::comments;
use crate::wit::impact::{LineKind, LineRange, TokenizedFile};

/// A definition with more lines than this is cut. Six such passages fill the smallest useful pack.
const LONGEST: usize = 26;

pub struct Passage {
    /// Its lines, in order. A long comment between them is a passage of its own.
    pub lines: Vec<u32>,
    pub is_comment: bool,
    pub is_imports: bool,
    /// The position of the innermost definition that it is in, and of the one around that.
    pub owner: Option<usize>,
    pub container: Option<usize>,
}

impl Passage {
    pub fn range(&self) -> LineRange {
        LineRange { start: self.lines[0], end: self.lines[self.lines.len() - 1] }
    }
}

/// A file's lines, counted from 1.
#[derive(Clone, Copy)]
pub struct Lines<'a>(pub &'a TokenizedFile);

impl<'a> Lines<'a> {
    pub fn count(self) -> u32 {
        self.0.line_kinds.len() as u32
    }

    pub fn kind(self, line: u32) -> LineKind {
        self.0.line_kinds[line as usize - 1]
    }

    pub fn indent(self, line: u32) -> u8 {
        self.0.indents[line as usize - 1]
    }

    pub fn names(self, line: u32) -> &'a [u32] {
        let at = line as usize - 1;
        let start = if at == 0 { 0 } else { self.0.line_ends[at - 1] };
        &self.0.names[start as usize..self.0.line_ends[at] as usize]
    }

    pub fn defined_on(self, line: u32) -> Option<u32> {
        let found = self.0.defined.binary_search_by_key(&line, |defined| defined.line);
        found.ok().map(|at| self.0.defined[at].name)
    }

    /// The name of the definition at a position.
    pub fn name_of(self, definition: usize) -> Option<u32> {
        self.defined_on(self.0.definitions[definition].head)
    }
}

/// In order of their first lines.
pub fn cut(file: &TokenizedFile) -> Vec<Passage> {
    let lines = Lines(file);
    let is_comment = file.line_kinds.iter().map(|kind| *kind == LineKind::Comment);
    let in_long_comment = comments::lines_in_long_ones(is_comment.collect());
    let mut owners = vec![None; file.line_kinds.len()];
    let mut containers = Vec::new();
    for (position, definition) in file.definitions.iter().enumerate() {
        let held = owners.get_mut(definition.start as usize - 1..definition.end as usize);
        let held = held.unwrap_or_default();
        containers.push(held.last().copied().flatten());
        held.fill(Some(position));
    }

    let mut passages = Vec::new();
    let numbers: Vec<u32> = (1..=lines.count()).collect();
    let owner_of = |line: &u32| owners[*line as usize - 1];
    for run in numbers.chunk_by(|a, b| owner_of(a) == owner_of(b)) {
        let owner = owner_of(&run[0]);
        let container = owner.and_then(|owner| containers[owner]);
        let mut add = |numbers: &[u32], is_comment, is_imports| {
            for lines in parts(lines, numbers) {
                passages.push(Passage { lines, is_comment, is_imports, owner, container });
            }
        };
        let (comment, code): (Vec<u32>, Vec<u32>) =
            run.iter().partition(|&&line| in_long_comment[line as usize - 1]);
        let imports = if owner.is_none() { imports_length(lines, &code) } else { 0 };
        add(&code[..imports], false, true);
        add(&code[imports..], false, false);
        for comment in comment.chunk_by(|a, b| a + 1 == *b) {
            add(comment, true, false);
        }
    }
    passages.sort_by_key(|passage| passage.lines[0]);
    passages
}

/// How many of `numbers` it takes to get to the end of the last paragraph of imports.
fn imports_length(lines: Lines, numbers: &[u32]) -> usize {
    let Some(last) = numbers.iter().rposition(|&it| lines.kind(it) == LineKind::Import) else {
        return 0;
    };
    last + numbers[last..].iter().take_while(|&&it| lines.kind(it) != LineKind::Blank).count()
}

/// Halves `numbers` until each part is short, and drops the blank lines at the parts' edges.
fn parts(lines: Lines, numbers: &[u32]) -> Vec<Vec<u32>> {
    let is_filled = |line: &u32| lines.kind(*line) != LineKind::Blank;
    let Some(first) = numbers.iter().position(is_filled) else { return Vec::new() };
    let last = numbers.iter().rposition(is_filled).unwrap_or(first);
    let numbers = &numbers[first..=last];
    if numbers.len() <= LONGEST {
        return vec![numbers.to_vec()];
    }
    let (above, below) = numbers.split_at(best_cut(lines, numbers));
    [parts(lines, above), parts(lines, below)].concat()
}

/// The position near the middle that best begins a new thought: an outer line after a blank one.
fn best_cut(lines: Lines, numbers: &[u32]) -> usize {
    let margin = numbers.len() / 4;
    let awkwardness = |&at: &usize| {
        let line = numbers[at];
        let above = lines.kind(numbers[at - 1]);
        (
            lines.names(line).is_empty() || above == LineKind::Comment,
            lines.indent(line),
            above != LineKind::Blank,
            at.abs_diff(numbers.len() / 2),
        )
    };
    (margin..numbers.len() - margin).min_by_key(awkwardness).unwrap_or(margin)
}
