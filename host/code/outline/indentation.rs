//! Definitions by indentation alone, in any language: each outermost block, and the blocks
//! directly inside a class or the like.

use pcl_component::wit::pack::Definition;

/// Words that open a block whose own blocks are definitions.
const CONTAINERS: &[&str] = &[
    "class",
    "context",
    "defmodule",
    "describe",
    "enum",
    "extension",
    "impl",
    "interface",
    "mod",
    "module",
    "namespace",
    "object",
    "protocol",
    "record",
    "struct",
    "trait",
];

const STATEMENTS: &[&str] =
    &["elif", "else", "except", "for", "from", "if", "import", "try", "use", "while", "with"];

/// A block that the next line may still belong to.
struct OpenBlock {
    indent: usize,
    /// Its place among the blocks, if it can be a definition.
    slot: Option<usize>,
    holds_definitions: bool,
    /// Only a closing brace ends it, whatever strings and labels sit further left.
    is_braced: bool,
    /// None of its lines has yet ended a statement or opened a body.
    is_in_head: bool,
}

/// Blocks in order of their first lines.
pub fn blocks(lines: &[&str]) -> Vec<Definition> {
    let mut outline = Outline::default();
    let mut in_long_string = false;
    for (number, line) in (1..).zip(lines) {
        let text = line.trim();
        let indent = line.len() - line.trim_start().len();
        let was_in_string = in_long_string;
        in_long_string ^= toggles_long_string(text);
        if text.is_empty() || (is_comment(text) && !was_in_string) {
            continue;
        }
        if !was_in_string {
            outline.place_line(number, indent, text);
        }
        for slot in outline.open.iter().map_while(|block| block.slot) {
            outline.blocks[slot].end = number;
        }
    }
    let mut blocks = outline.blocks;
    blocks.retain(|block| block.end > block.head && !is_statement(lines[block.head as usize - 1]));
    blocks
}

#[derive(Default)]
struct Outline {
    blocks: Vec<Definition>,
    /// Outermost first.
    open: Vec<OpenBlock>,
}

impl Outline {
    /// Closes the blocks that this line is outside of, and opens one if it goes deeper.
    fn place_line(&mut self, number: u32, indent: usize, text: &str) {
        let braced = self.open.iter().rposition(|block| block.is_braced);
        let is_outdented_inside_braces =
            braced.is_some_and(|at| indent <= self.open[at].indent && !text.starts_with('}'));
        if is_outdented_inside_braces {
            return;
        }
        while self.open.last().is_some_and(|block| !block.holds(indent, text)) {
            self.open.pop();
        }

        let in_head = self.open.iter().position(|block| block.is_in_head);
        if let Some(at) = in_head
            && text.ends_with('{')
        {
            // The brace of a signature that runs over several lines belongs to its first.
            self.open.truncate(at + 1);
        } else if self.open.last().is_none_or(|block| block.indent < indent) {
            self.open_block(number, indent, text);
        }

        if let Some(block) = braced.and_then(|at| self.open.get_mut(at))
            && closes_brace(text)
        {
            block.is_braced = false;
        }
        if let Some(block) = self.open.last_mut() {
            block.is_braced = text.ends_with('{');
        }
        if text.ends_with(['{', '}', ':', ';', '[']) {
            for block in &mut self.open {
                block.is_in_head = false;
            }
        }
    }

    fn open_block(&mut self, number: u32, indent: usize, text: &str) {
        let is_definition = self.open.last().is_none_or(|block| block.holds_definitions);
        let mut slot = None;
        if is_definition {
            slot = Some(self.blocks.len());
            self.blocks.push(Definition { start: number, head: number, end: number });
        }
        let holds_definitions = is_definition && is_container(text);
        self.open.push(OpenBlock {
            indent,
            slot,
            holds_definitions,
            is_braced: false,
            is_in_head: true,
        });
    }
}

impl OpenBlock {
    fn holds(&self, indent: usize, text: &str) -> bool {
        indent > self.indent || (indent == self.indent && continues(text))
    }
}

pub fn toggles_long_string(text: &str) -> bool {
    if memchr::memchr2(b'"', b'\'', text.as_bytes()).is_none() {
        return false;
    }
    let is_quote = |three: &&[u8]| matches!(*three, b"\"\"\"" | b"'''");
    text.as_bytes().windows(3).filter(is_quote).count() % 2 == 1
}

fn closes_brace(text: &str) -> bool {
    text.trim_end_matches([')', ']', ',', ';']).ends_with('}') && !text.contains('{')
}

fn is_comment(text: &str) -> bool {
    text.starts_with(['#', '*']) || text.starts_with("//") || text.starts_with("/*")
}

/// Whether a line at a block's own indentation is still part of it.
fn continues(text: &str) -> bool {
    text.starts_with(['{', '}', ')', ']', '>', '`'])
        || ["end", "fi", "done", "esac", "where"].contains(&text)
}

fn is_container(head: &str) -> bool {
    let before_arguments = head.split('(').next().unwrap_or_default();
    before_arguments
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|word| CONTAINERS.contains(&word))
}

/// An import or control flow, which spans lines without defining anything.
fn is_statement(head: &str) -> bool {
    let first = head.trim_start().trim_start_matches("pub ").split([' ', '(', ':']).next();
    first.is_some_and(|word| STATEMENTS.contains(&word))
}
