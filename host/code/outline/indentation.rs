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

struct Open {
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
    let mut blocks: Vec<Definition> = Vec::new();
    let mut open: Vec<Open> = Vec::new();
    let mut in_long_string = false;
    for (number, line) in (1..).zip(lines) {
        let text = line.trim();
        let indent = line.len() - line.trim_start().len();
        let was_in_string = in_long_string;
        in_long_string ^= toggles_long_string(text);
        if text.is_empty() || (is_comment(text) && !was_in_string) {
            continue;
        }
        let braced = open.iter().rposition(|block| block.is_braced);
        let is_stray = braced.is_some_and(|at| indent <= open[at].indent && !text.starts_with('}'));
        if !was_in_string && !is_stray {
            let stays = |it: &Open| it.indent < indent || (it.indent == indent && continues(text));
            while open.pop_if(|block| !stays(block)).is_some() {}
            let in_head = open.iter().position(|block| block.is_in_head);
            if let Some(at) = in_head.filter(|_| text.ends_with('{')) {
                // The brace of a signature that runs over several lines belongs to its first.
                open.truncate(at + 1);
            } else if open.last().is_none_or(|block| block.indent < indent) {
                let is_definition = open.last().is_none_or(|block| block.holds_definitions);
                let slot = is_definition.then_some(blocks.len());
                blocks.extend(slot.map(|_| Definition {
                    start: number,
                    head: number,
                    end: number,
                }));
                let holds_definitions = is_definition && is_container(text);
                open.push(Open {
                    indent,
                    slot,
                    holds_definitions,
                    is_braced: false,
                    is_in_head: true,
                });
            }
            if let Some(block) =
                braced.and_then(|at| open.get_mut(at)).filter(|_| closes_brace(text))
            {
                block.is_braced = false;
            }
            if let Some(block) = open.last_mut() {
                block.is_braced = text.ends_with('{');
            }
            if text.ends_with(['{', '}', ':', ';', '[']) {
                open.iter_mut().for_each(|block| block.is_in_head = false);
            }
        }
        open.iter().map_while(|block| block.slot).for_each(|slot| blocks[slot].end = number);
    }
    blocks.retain(|block| block.end > block.head && !is_statement(lines[block.head as usize - 1]));
    blocks
}

fn toggles_long_string(text: &str) -> bool {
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
