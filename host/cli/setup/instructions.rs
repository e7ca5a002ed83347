//! Our block in AGENTS.md and CLAUDE.md.
//!
//! Claude Code reads AGENTS.md only where there is no CLAUDE.md, and some agents do the reverse.
//! So a file that we create points to the other, and hides nothing that people wrote.

use std::fs;
use std::path::Path;

use bstr::ByteSlice;
use pcl_base::error::{Error, Result};
use pcl_base::files;

use super::plan::{Plan, real_path, spelled_like, with_paragraph};

const AGENTS: &str = "AGENTS.md";
const CLAUDE: &str = "CLAUDE.md";
const BLOCK_START: &str = "<!-- project-loop-harness:start -->";
const BLOCK_END: &str = "<!-- project-loop-harness:end -->";
const BODY: &str = include_str!("templates/instructions.md");
const IMPORT: &str = "@AGENTS.md";
const POINTER: &str = "This project's instructions are in CLAUDE.md. Read it first.\n";
const PURPOSE: &str = "instructions for agents";

/// A block that is already there is rewritten only on `refresh`.
pub fn plan_agents(plan: &mut Plan, tree: &Path, refresh: bool) -> Result<()> {
    plan.file(tree, AGENTS, PURPOSE, |old| {
        let start = if has_own_instructions(&read(tree, CLAUDE)) { POINTER } else { "" };
        with_block(AGENTS, old.unwrap_or(start.as_bytes()), refresh)
    })
}

pub fn plan_claude(plan: &mut Plan, tree: &Path, refresh: bool) -> Result<()> {
    let is_same_file = real_path(&tree.join(CLAUDE)) == real_path(&tree.join(AGENTS));
    plan.file(tree, CLAUDE, PURPOSE, |old| {
        if is_same_file {
            return Ok(None);
        }
        let old = old.unwrap_or_default();
        let text = files::decode(old);
        let has_block = text.contains(BLOCK_START);
        if imports_agents(&text) {
            return if has_block { with_block(CLAUDE, old, refresh) } else { Ok(None) };
        }
        if has_own_instructions(&text) {
            return with_block(CLAUDE, old, refresh);
        }
        // At most our block is here. It can go if AGENTS.md says the same.
        let repeats_agents = read(tree, AGENTS).contains(text.trim());
        Ok(Some(with_paragraph(if repeats_agents { b"" } else { old }, IMPORT)))
    })
}

fn read(tree: &Path, name: &str) -> String {
    files::decode(&fs::read(tree.join(name)).unwrap_or_default()).into_owned()
}

/// Whether there is anything beside our block and the import.
fn has_own_instructions(text: &str) -> bool {
    let (before, block_and_after) = text.split_once(BLOCK_START).unwrap_or((text, BLOCK_END));
    let after = block_and_after.split_once(BLOCK_END).map_or(block_and_after, |(_, after)| after);
    before.split_whitespace().chain(after.split_whitespace()).any(|word| word != IMPORT)
}

/// Claude Code follows no import inside a code block or a code span.
fn imports_agents(text: &str) -> bool {
    let outside_code = text.split('`').step_by(2);
    outside_code.flat_map(str::split_whitespace).any(|word| matches!(word, IMPORT | "@./AGENTS.md"))
}

fn with_block(name: &str, old: &[u8], refresh: bool) -> Result<Option<Vec<u8>>> {
    let block = format!("{BLOCK_START}\n{BODY}{BLOCK_END}");
    let Some(start) = old.find(spelled_like(old, BLOCK_START)) else {
        return Ok(Some(with_paragraph(old, &block)));
    };
    if !refresh {
        return Ok(None);
    }
    let end = spelled_like(old, BLOCK_END);
    let (_, after) = old[start..].split_once_str(&end).ok_or_else(|| {
        Error::invalid_input(format!("{name} opens the pcl block but never closes it"))
            .hint(format!("add the line `{BLOCK_END}` where the block ends"))
    })?;
    Ok(Some([&old[..start], &spelled_like(old, &block), after].concat()))
}
