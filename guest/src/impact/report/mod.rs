//! A task's text, read as an engineer reads a bug report: which names are the reporter's prose,
//! which are pasted code or errors, and which places in the project it points at.

use crate::wit::impact::Task;

mod references;
mod zones;

#[cfg(test)]
mod tests;

pub use references::Reference;
pub use zones::Zone;

pub struct Report {
    /// The names of the title and the description, in order.
    pub tokens: Vec<Token>,
    /// In order.
    pub references: Vec<Reference>,
}

/// One occurrence of a name.
pub struct Token {
    pub name: u32,
    pub offset: usize,
    pub zone: Zone,
    /// It is in backticks, called, or part of a dotted name.
    pub is_marked_as_code: bool,
    /// It is a member of the name before it, as in `Cart.total` or `cart::total`.
    pub is_member: bool,
}

impl Report {
    /// `length_of` gives the bytes of a name, and `path_of` the path of a file.
    pub fn read<'a>(
        task: &Task,
        length_of: impl Fn(u32) -> usize,
        path_of: impl Fn(u32) -> &'a str,
    ) -> Self {
        let text = format!("{}\n{}", task.title, task.description);
        let lines = zones::lines(&text);
        let names = task.title_names.iter().chain(&task.description_names);
        let mut tokens = Vec::new();
        // Where the name before ended, and whether that was inside backticks.
        let (mut previous_end, mut in_backticks) = (0, false);
        for (&name, &offset) in names.zip(task.name_offsets.iter().flatten()) {
            let offset = offset as usize;
            let end = offset.saturating_add(length_of(name));
            let (Some(between), Some(after)) = (text.get(previous_end..offset), text.get(end..))
            else {
                continue;
            };
            for byte in between.bytes() {
                match byte {
                    b'`' => in_backticks = !in_backticks,
                    b'\n' => in_backticks = false,
                    _ => {}
                }
            }
            let is_member = matches!(between, "." | "::" | "#" | "->" | "\\" | "().");
            tokens.push(Token {
                name,
                offset,
                zone: lines[zones::line_at(&lines, offset)].zone,
                is_marked_as_code: in_backticks || is_member || is_called_or_qualifier(after),
                is_member,
            });
            previous_end = end;
        }

        let mut references = Vec::new();
        for mention in task.mentions.iter().flatten() {
            references.extend(Reference::at(&lines, mention, path_of(mention.file)));
        }
        references::set_depths(&mut references);
        Self { tokens, references }
    }
}

fn is_called_or_qualifier(after: &str) -> bool {
    match after.as_bytes() {
        [b'(', ..] | [b':', b':', ..] => true,
        [b'.', next, ..] => next.is_ascii_alphabetic() || *next == b'_',
        _ => false,
    }
}
