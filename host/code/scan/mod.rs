//! Finds the names in text of any language, and guesses from the line how each is used.
//!
//! There is no parser: tree-sitter is far too slow for a whole tree, and a wrong
//! guess only weakens one signal of the ranking.

use bstr::ByteSlice;
use pcl_component::wit::impact::{FileKind, Usage};

mod definitions;
pub mod words;

/// Calls `found` with each name in `text`, its line (from 1) and its usage.
pub fn text<'a>(text: &'a [u8], kind: FileKind, mut found: impl FnMut(u32, &'a [u8], Usage)) {
    for (number, text) in (1..).zip(text.lines()) {
        line(text, kind, |name, usage| found(number, name, usage));
    }
}

/// Calls `found` with each name on one line.
pub fn line<'a>(line: &'a [u8], kind: FileKind, mut found: impl FnMut(&'a [u8], Usage)) {
    let code = line.trim_ascii();
    if kind != FileKind::Code || is_comment(code) {
        for name in names(code) {
            found(name, Usage::Mentions);
        }
    } else if is_import(code) {
        for name in names(code) {
            found(name, Usage::Imports);
        }
    } else {
        let mut cursor = definitions::Cursor::new(line);
        for (start, end) in spans(code) {
            found(&code[start..end], cursor.advance(start, end));
        }
    }
}

/// The runs of ASCII letters, digits and underscores, and the runs of other scripts.
pub fn names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    spans(text).map(|(start, end)| &text[start..end])
}

/// Single letters and small numbers match everywhere by chance.
pub fn is_distinctive(name: &[u8]) -> bool {
    let shortest = if name[0].is_ascii_digit() { 3 } else { 2 };
    name.len() >= shortest
}

/// The distinctive names of a task's description, each with its offset. Links and sign-offs are
/// left out, since their words are about something else.
pub fn prose_names(description: &str) -> Vec<(usize, &[u8])> {
    let mut found = Vec::new();
    let mut offset = 0;
    for line in description.split_inclusive('\n') {
        let key = line.split_once(": ").map_or("", |(key, _)| key);
        let is_sign_off = key.to_lowercase().ends_with("-by");
        for piece in line.split_inclusive(char::is_whitespace) {
            if !is_sign_off && !piece.contains("://") {
                let names = piece.trim_end().as_bytes();
                found.extend(spans(names).map(|(start, end)| (offset + start, &names[start..end])));
            }
            offset += piece.len();
        }
    }
    found.retain(|(_, name)| is_distinctive(name));
    found
}

#[derive(Clone, Copy, PartialEq)]
enum ByteClass {
    Separator,
    AsciiName,
    OtherScript,
}

/// A table, because every byte of a project is looked up in it.
static BYTE_CLASSES: [ByteClass; 256] = {
    let mut classes = [ByteClass::OtherScript; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        let is_in_name = byte.is_ascii_alphanumeric() || byte == b'_';
        classes[byte as usize] =
            if is_in_name { ByteClass::AsciiName } else { ByteClass::Separator };
        byte += 1;
    }
    classes
};

/// Where each name starts and ends.
pub fn spans(text: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let class = |byte: &u8| BYTE_CLASSES[*byte as usize];
    let mut end = 0;
    std::iter::from_fn(move || {
        let start =
            end + text[end..].iter().position(|byte| class(byte) != ByteClass::Separator)?;
        let (rest, first) = (&text[start..], class(&text[start]));
        end = start + rest.iter().position(|byte| class(byte) != first).unwrap_or(rest.len());
        Some((start, end))
    })
}

pub fn is_comment(code: &[u8]) -> bool {
    match code {
        [b'/', b'/' | b'*', ..] | [b'#', b' ', ..] | [b'-', b'-', b' ', ..] => true,
        // A line inside `/* */`.
        [b'*'] | [b'*', b' ', ..] => true,
        _ => false,
    }
}

/// The first byte picks the forms to try, since most lines are none of them.
pub fn is_import(code: &[u8]) -> bool {
    match code.first() {
        Some(b'i') => code.starts_with(b"import "),
        Some(b'f') => is_python_from_import(code),
        Some(b'u') => code.starts_with(b"use ") || code.starts_with(b"using "),
        Some(b'p') => code.starts_with(b"pub use ") || is_rust_module_declaration(code),
        Some(b'm') => is_rust_module_declaration(code),
        Some(b'#') => code.starts_with(b"#include") || code.starts_with(b"#import"),
        Some(b'r') => is_require_statement(code),
        Some(b'}' | b'e') => names_javascript_module(code),
        Some(b'c' | b'v') => is_commonjs_require(code),
        Some(b'"') => is_in_go_import_block(code),
        _ => false,
    }
}

fn is_python_from_import(code: &[u8]) -> bool {
    code.starts_with(b"from ") && code.contains_str(" import")
}

/// Ruby's, PHP's and Lua's, but not an assignment to `required` or Solidity's check.
fn is_require_statement(code: &[u8]) -> bool {
    ["require ", "require_relative ", "require_once", "require('", "require(\""]
        .iter()
        .any(|opening| code.starts_with_str(opening))
}

fn is_rust_module_declaration(code: &[u8]) -> bool {
    (code.starts_with(b"mod ") || code.starts_with(b"pub mod ")) && code.ends_with(b";")
}

/// `export … from 'x'`, or the last line of an import that spans several. Most lines that come here
/// are a lone closing brace, which the length rules out quickly.
fn names_javascript_module(code: &[u8]) -> bool {
    code.len() > "} from '".len() && (code.contains_str(" from '") || code.contains_str(" from \""))
}

fn is_commonjs_require(code: &[u8]) -> bool {
    (code.starts_with(b"const ") || code.starts_with(b"var ")) && code.contains_str("require(")
}

/// A quoted path alone on its line.
fn is_in_go_import_block(code: &[u8]) -> bool {
    code.ends_with(b"\"") && code.contains(&b'/') && !code.contains(&b' ')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_usage(code: &str, wanted: Usage) -> String {
        let mut names = vec![];
        text(code.as_bytes(), FileKind::Code, |_, name, usage| {
            if usage == wanted {
                names.push(String::from_utf8_lossy(name));
            }
        });
        names.join(" ")
    }

    #[test]
    fn finds_the_definition_in_each_language() {
        for code in [
            "    async def target(self, other):",
            "class target(Base):",
            "target = 3",
            "export function target (a) {",
            "export const target = (a) => {",
            "  target(request: Request): Response {",
            "  private async target(a) {",
            "pub(crate) fn target<T>(other: T) {",
            "pub struct target {",
            "func (s *Server) target(w Writer) error {",
            "type target struct {",
            "  public static List<String> target(int other) {",
            "static struct node *target(int other) {",
            "target(struct client *c)",
            "Status DB::target(const Options& options) {",
            "#define target(x) other(x)",
        ] {
            assert_eq!(with_usage(code, Usage::Defines), "target", "{code}");
        }
    }

    #[test]
    fn calls_and_comments_define_nothing() {
        for code in [
            "    return target(1)",
            "    x = new target(1);",
            "  target('works', () => {",
            "  if (target(x)) {",
            "  struct target *next;",
            "  // class target",
            "    function returns ``None`` if it was not saved",
            "    This function takes two arguments",
            "    total = a * target(b)",
        ] {
            assert_eq!(with_usage(code, Usage::Defines), "", "{code}");
        }
    }

    #[test]
    fn finds_imports_in_each_language() {
        for code in [
            "from cart import x",
            "} from './cart'",
            "use crate::cart;",
            "\t\"shop/cart\"",
            "#include \"cart.h\"",
        ] {
            assert!(with_usage(code, Usage::Imports).contains("cart"), "{code}");
        }
        assert_eq!(with_usage("    required = round_cents(a)", Usage::Calls), "round_cents");
    }
}
