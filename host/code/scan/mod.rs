//! Finds the names in text of any language, and guesses from the line how each is used.
//!
//! There is no parser: tree-sitter is far too slow for a whole tree, and a wrong
//! guess only weakens one signal of the ranking.

use pcl_component::wit::impact::{FileKind, Usage};

pub mod words;

/// Calls `found` with each name in `text`, its line (from 1) and its usage.
pub fn text<'a>(text: &'a [u8], kind: FileKind, mut found: impl FnMut(u32, &'a [u8], Usage)) {
    for (number, text) in (1..).zip(lines(text)) {
        line(text, kind, |name, usage| found(number, name, usage));
    }
}

pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    bstr::ByteSlice::lines(text)
}

/// Calls `found` with each name on one line.
pub fn line<'a>(line: &'a [u8], kind: FileKind, mut found: impl FnMut(&'a [u8], Usage)) {
    let code = line.trim_ascii();
    let is_comment = || {
        matches!(
            code,
            [b'/', b'/' | b'*', ..] | [b'*'] | [b'*' | b'#', b' ', ..] | [b'-', b'-', b' ', ..]
        )
    };
    if kind != FileKind::Code || is_comment() {
        return names(code).for_each(|name| found(name, Usage::Mentions));
    }
    if is_import(code) {
        return names(code).for_each(|name| found(name, Usage::Imports));
    }
    let mut place = Place {
        code,
        is_top_level: !line.starts_with(b" ") && !line.starts_with(b"\t"),
        ..Place::default()
    };
    for (start, end) in spans(code) {
        let name = &code[start..end];
        found(name, place.step(start, end));
    }
}

/// The runs of ASCII letters, digits and underscores, and the runs of other scripts.
pub fn names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    spans(text).map(|(start, end)| &text[start..end])
}

fn spans(text: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    const CLASSES: [u8; 256] = {
        let mut classes = [2; 256];
        let mut byte = 0u8;
        while byte < 128 {
            classes[byte as usize] = (byte.is_ascii_alphanumeric() || byte == b'_') as u8;
            byte += 1;
        }
        classes
    };
    let class = |byte: &u8| CLASSES[*byte as usize];
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].iter().position(|byte| class(byte) != 0)?;
        let (rest, first) = (&text[start..], class(&text[start]));
        end = start + rest.iter().position(|byte| class(byte) != first).unwrap_or(rest.len());
        Some((start, end))
    })
}

fn is_import(code: &[u8]) -> bool {
    let starts = |prefix: &[u8]| code.starts_with(prefix);
    let has = |needle: &[u8]| bstr::ByteSlice::contains_str(code, needle);
    match code.first() {
        Some(b'i') => starts(b"import "),
        Some(b'f') => starts(b"from ") && has(b" import"),
        Some(b'u') => starts(b"use ") || starts(b"using "),
        Some(b'p') => starts(b"pub use ") || (starts(b"pub mod ") && code.ends_with(b";")),
        Some(b'm') => starts(b"mod ") && code.ends_with(b";"),
        Some(b'#') => starts(b"#include") || starts(b"#import"),
        Some(b'r') => starts(b"require"),
        Some(b'}' | b'e') => code.len() > 8 && (has(b" from '") || has(b" from \"")),
        Some(b'c' | b'v') => (starts(b"const ") || starts(b"var ")) && has(b"require("),
        // A line of a Go import block.
        Some(b'"') => code.ends_with(b"\"") && code.contains(&b'/') && !code.contains(&b' '),
        _ => false,
    }
}

/// How far a scan has come along one line of code.
#[derive(Default)]
struct Place<'a> {
    code: &'a [u8],
    is_top_level: bool,
    previous: &'a [u8],
    previous_end: usize,
    /// A definition, an assignment or a string has begun, so no definition can follow.
    is_settled: bool,
    is_in_parentheses: bool,
}

impl Place<'_> {
    fn step(&mut self, start: usize, end: usize) -> Usage {
        let (name, gap, rest) =
            (&self.code[start..end], &self.code[self.previous_end..start], &self.code[end..]);
        if !self.is_settled {
            for byte in gap {
                match byte {
                    b'=' | b'"' | b'`' | b'?' | b'{' => self.is_settled = true,
                    b'(' => self.is_in_parentheses = true,
                    b')' => self.is_in_parentheses = false,
                    _ => {}
                }
            }
        }
        let defines = !self.is_settled
            && !self.is_in_parentheses
            && self.defines(name, gap, rest)
            && (self.previous == b"fn" || !is_keyword(name));
        self.is_settled |= defines;
        (self.previous, self.previous_end) = (name, end);
        match rest.first() {
            _ if defines => Usage::Defines,
            Some(b'(') => Usage::Calls,
            _ => Usage::Uses,
        }
    }

    fn defines(&self, name: &[u8], gap: &[u8], rest: &[u8]) -> bool {
        let takes_arguments = rest.starts_with(b"(");
        let opens_block = || self.code.ends_with(b"{");
        match self.previous {
            b"def" | b"class" | b"fn" | b"func" | b"function" | b"fun" | b"trait"
            | b"interface" | b"define" | b"macro_rules" | b"defmodule" | b"defp" | b"sub"
            | b"proc" => {
                gap.iter().all(|byte| b" *!".contains(byte))
                    && !rest.starts_with(b".")
                    && !rest.starts_with(b" of ")
            }
            // In C these also begin the type of a variable or of a function's result.
            b"struct" | b"enum" | b"union" | b"record" | b"type" | b"mod" | b"module"
            | b"object"
                if gap == b" " =>
            {
                let next = rest.trim_ascii_start().first();
                let is_go_type = self.previous == b"type" && self.is_top_level;
                is_go_type
                    || opens_block() && next != Some(&b'*')
                    || next.is_none_or(|byte| b"{(<;=".contains(byte))
            }
            b"const" | b"static" | b"let" | b"var" if self.is_top_level && !takes_arguments => {
                matches!(rest.trim_ascii_start().first(), Some(b'=' | b':'))
            }
            // First on its line: a constant, a C function below its result type, or a method.
            b"" if gap.is_empty() && self.is_top_level => {
                rest.starts_with(b" = ")
                    || takes_arguments
                        && !rest.ends_with(b";")
                        && !rest.contains(&b'\'')
                        && !rest.contains(&b'"')
            }
            b"" => takes_arguments && gap.is_empty() && opens_block() && is_plain_signature(rest),
            // After a result type, or the receiver of a Go method.
            previous => {
                takes_arguments
                    && !is_keyword(previous)
                    && !name[0].is_ascii_digit()
                    && (matches!(
                        gap,
                        b" " | b" *" | b"* " | b" **" | b"& " | b" &" | b"> " | b">> " | b"[] "
                    ) || gap == b") " && self.code.starts_with(b"func ")
                        || gap == b"::" && self.is_top_level)
            }
        }
    }
}

/// Tells `render(props) {` from `describe('x', () => {`.
fn is_plain_signature(rest: &[u8]) -> bool {
    rest.contains(&b')')
        && !rest.iter().any(|byte| b"'\"`".contains(byte))
        && !rest.ends_with(b"=> {")
        && !bstr::ByteSlice::contains_str(rest, b"func")
}

/// Words that look like a name or a type before a parenthesis, and are neither.
fn is_keyword(name: &[u8]) -> bool {
    matches!(
        name,
        b"if"
            | b"elif"
            | b"else"
            | b"for"
            | b"while"
            | b"switch"
            | b"match"
            | b"case"
            | b"catch"
            | b"except"
            | b"return"
            | b"yield"
            | b"await"
            | b"new"
            | b"throw"
            | b"raise"
            | b"assert"
            | b"with"
            | b"in"
            | b"of"
            | b"is"
            | b"not"
            | b"and"
            | b"or"
            | b"go"
            | b"defer"
            | b"range"
            | b"let"
            | b"sizeof"
            | b"typeof"
            | b"func"
            | b"function"
            | b"pub"
            | b"do"
            | b"lambda"
            | b"the"
            | b"to"
            | b"a"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_usage(code: &str, wanted: Usage) -> String {
        let mut names = vec![];
        text(code.as_bytes(), FileKind::Code, |_, name, usage| {
            names.extend((usage == wanted).then(|| String::from_utf8_lossy(name)));
        });
        names.join(" ")
    }

    #[test]
    fn finds_the_definition_in_each_language() {
        for code in [
            "    async def target(self, other):",
            "class target(Base):",
            "target = 3",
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
    }
}
