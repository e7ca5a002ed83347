//! Cuts the parts to show out of one file.

use pcl_code::index::Index;
use pcl_code::{outline, scan};
use pcl_component::wit::impact::{FileKind, Usage};
use pcl_component::wit::pack::Definition;

/// A class with more lines than this comes as an outline, and a file with fewer comes whole.
const LONGEST_CLASS: u32 = 150;
const SHORT_FILE: usize = 40;
/// Shown on each side of a line that is in no definition, or in a very long one.
const LOOSE_LINES: u32 = 15;
const LONGEST_AROUND_A_LINE: u32 = 300;

pub struct File {
    pub path: String,
    pub text: String,
}

/// The numbers of the lines to show.
pub struct Cut {
    /// The line that it is about.
    pub line: u32,
    pub numbers: Vec<u32>,
    pub is_outline: bool,
}

impl File {
    pub fn read(index: &Index, file: u32) -> Option<Self> {
        let text = String::from_utf8(index.read(file)?).ok()?;
        Some(Self { path: index.entries()[file as usize].display_path().into(), text })
    }

    pub fn length(&self) -> u32 {
        self.text.lines().count() as u32
    }

    pub fn outline(&self) -> Cut {
        let lines: Vec<&str> = self.text.lines().collect();
        let numbers = heads(&lines, &outline::around(&self.path, &lines, &[]));
        if numbers.is_empty() || lines.len() <= SHORT_FILE {
            return Cut { line: 1, numbers: (1..=self.length()).collect(), is_outline: false };
        }
        Cut { line: 1, numbers, is_outline: true }
    }

    /// The definition that holds `line`, or else its neighbours.
    pub fn around(&self, line: u32) -> Cut {
        let lines: Vec<&str> = self.text.lines().collect();
        let definitions = outline::around(&self.path, &lines, &[line]);
        let holder = definitions.iter().rfind(|it| it.start <= line && line <= it.end);
        let (start, end) = match holder {
            Some(it) if it.end - it.start < LONGEST_AROUND_A_LINE => (it.start, it.end),
            _ => (line.saturating_sub(LOOSE_LINES).max(1), (line + LOOSE_LINES).min(self.length())),
        };
        let numbers = heads_above(&definitions, start, end).chain(start..=end).collect();
        Cut { line, numbers, is_outline: false }
    }

    /// Each definition of `name`. With a qualifier, only those in a class or a file of that name.
    pub fn definitions_of(&self, name: &str, qualifier: Option<&str>) -> Vec<Cut> {
        let lines: Vec<&str> = self.text.lines().collect();
        let is_comment = outline::comment_lines(&lines);
        let blocks = outline::by_indentation(&lines);
        let mut found = Vec::new();
        for (number, line) in (1..).zip(&lines).filter(|(_, line)| line.contains(name)) {
            let opens_block = || blocks.iter().any(|block| block.head == number);
            let defines = match defined_name(line) {
                Some(defined) => defined == name.as_bytes(),
                None => outline::name_in_head(line) == Some(name) && opens_block(),
            };
            if defines && !is_comment[number as usize - 1] {
                found.push(number);
            }
        }
        let definitions = outline::around(&self.path, &lines, &found);

        let mut cuts = Vec::new();
        for line in found {
            let own = definitions.iter().find(|it| it.head == line).copied();
            let Definition { start, end, .. } = own.unwrap_or_else(|| indented_under(&lines, line));
            let mut numbers: Vec<u32> = heads_above(&definitions, start, end).collect();
            // Go and C++ name the type on the definition's own line.
            let outer = numbers.iter().chain([&line]).map(|&number| lines[number as usize - 1]);
            let around = outer.chain([self.path.as_str()]).collect::<Vec<_>>().join(" ");
            let has = |word: &str| scan::names(around.as_bytes()).any(|it| it == word.as_bytes());
            if qualifier.is_some_and(|qualifier| !has(qualifier)) {
                continue;
            }
            let inside = |it: &&Definition| line < it.head && it.end <= end;
            let members: Vec<u32> = definitions.iter().filter(inside).map(|it| it.head).collect();
            let is_outline = end - start >= LONGEST_CLASS && !members.is_empty();
            if is_outline {
                numbers.push(line);
                numbers.extend(members);
            } else {
                numbers.extend(start..=end);
            }
            cuts.push(Cut { line, numbers, is_outline });
        }
        cuts
    }
}

fn defined_name(line: &str) -> Option<&[u8]> {
    let mut defined = None;
    scan::line(line.as_bytes(), FileKind::Code, |name, usage| {
        if usage == Usage::Defines {
            defined = Some(name);
        }
    });
    defined
}

/// The first lines of the definitions, with those of one line at the top level, such as constants.
fn heads(lines: &[&str], definitions: &[Definition]) -> Vec<u32> {
    let mut numbers: Vec<u32> = definitions.iter().map(|it| it.head).collect();
    for ((number, line), is_comment) in (1..).zip(lines).zip(outline::comment_lines(lines)) {
        if !is_comment && !line.starts_with([' ', '\t']) && defined_name(line).is_some() {
            numbers.push(number);
        }
    }
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

fn heads_above(definitions: &[Definition], start: u32, end: u32) -> impl Iterator<Item = u32> {
    definitions.iter().filter(move |it| it.head < start && end <= it.end).map(|it| it.head)
}

/// A definition that no outline has, such as a function inside another: its line and its block.
fn indented_under(lines: &[&str], head: u32) -> Definition {
    let below = &lines[head as usize - 1..];
    let block = outline::by_indentation(below).into_iter().next().filter(|block| block.head == 1);
    Definition { start: head, head, end: head + block.map_or(0, |block| block.end - 1) }
}
