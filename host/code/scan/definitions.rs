//! Guesses from one line of code which of its names it defines.

use bstr::ByteSlice;
use pcl_component::wit::impact::Usage;

/// How far a scan has come along one line of code.
#[derive(Default)]
pub struct Cursor<'a> {
    /// The line, trimmed.
    code: &'a [u8],
    is_top_level: bool,
    previous: &'a [u8],
    previous_end: usize,
    /// A definition, an assignment or a string has begun, so no definition can follow.
    is_past_head: bool,
    is_in_parentheses: bool,
}

/// A name, with the text on either side of it.
struct Token<'a> {
    name: &'a [u8],
    /// From the previous name, or from the start of the line.
    before: &'a [u8],
    /// To the end of the line.
    after: &'a [u8],
}

impl<'a> Cursor<'a> {
    pub fn new(line: &'a [u8]) -> Self {
        let is_top_level = !matches!(line.first(), Some(b' ' | b'\t'));
        Self { code: line.trim_ascii(), is_top_level, ..Self::default() }
    }

    /// Moves past the next name, which is at `start..end` of the trimmed line.
    pub fn advance(&mut self, start: usize, end: usize) -> Usage {
        let token = Token {
            name: &self.code[start..end],
            before: &self.code[self.previous_end..start],
            after: &self.code[end..],
        };
        if !self.is_past_head {
            self.pass_punctuation(token.before);
        }
        let may_define = !self.is_past_head && !self.is_in_parentheses;
        let usage = if may_define && self.defines(&token) && self.is_free_name(token.name) {
            self.is_past_head = true;
            Usage::Defines
        } else if token.takes_arguments() {
            Usage::Calls
        } else {
            Usage::Uses
        };
        self.previous = token.name;
        self.previous_end = end;
        usage
    }

    fn pass_punctuation(&mut self, bytes: &[u8]) {
        for byte in bytes {
            match byte {
                b'=' | b'"' | b'`' | b'?' | b'{' => self.is_past_head = true,
                b'(' => self.is_in_parentheses = true,
                b')' => self.is_in_parentheses = false,
                _ => {}
            }
        }
    }

    /// Rust's `fn new` defines a name that other languages reserve.
    fn is_free_name(&self, name: &[u8]) -> bool {
        self.previous == b"fn" || !is_keyword(name)
    }

    fn defines(&self, token: &Token) -> bool {
        if introduces_definition(self.previous) {
            let is_sentence = self.previous == b"function" && token.is_followed_by_word();
            token.follows_keyword_directly() && !token.is_qualifier_or_prose() && !is_sentence
        } else if introduces_type(self.previous) && token.before == b" " {
            self.is_type_definition(token)
        } else if introduces_variable(self.previous)
            && self.is_top_level
            && !token.takes_arguments()
        {
            matches!(token.next_byte(), Some(b'=' | b':'))
        } else if !self.previous.is_empty() {
            self.is_function_after_type(token)
        } else if !token.before.is_empty() {
            false
        } else if self.is_top_level {
            token.is_assigned() || token.is_c_function_head()
        } else {
            token.takes_arguments() && self.opens_block() && token.has_plain_parameters()
        }
    }

    /// In C, `struct` and its like also begin the type of a variable or of a function's result.
    fn is_type_definition(&self, token: &Token) -> bool {
        let is_go_type = self.previous == b"type" && self.is_top_level;
        let has_body = self.opens_block() && token.next_byte() != Some(b'*');
        let ends_head = matches!(token.next_byte(), None | Some(b'{' | b'(' | b'<' | b';' | b'='));
        is_go_type || has_body || ends_head
    }

    /// `int name(`, `Class::name(`, or Go's `func (r T) name(`.
    fn is_function_after_type(&self, token: &Token) -> bool {
        if !token.takes_arguments() || is_keyword(self.previous) || token.name[0].is_ascii_digit() {
            return false;
        }
        match token.before {
            b" " | b" *" | b"* " | b" **" | b"& " | b" &" | b"> " | b">> " | b"[] " => true,
            b") " => self.code.starts_with(b"func "),
            b"::" => self.is_top_level,
            _ => false,
        }
    }

    fn opens_block(&self) -> bool {
        self.code.ends_with(b"{")
    }
}

impl Token<'_> {
    fn takes_arguments(&self) -> bool {
        self.after.starts_with(b"(")
    }

    fn next_byte(&self) -> Option<u8> {
        self.after.trim_ascii_start().first().copied()
    }

    /// Allows for `function* name` and `macro_rules! name`.
    fn follows_keyword_directly(&self) -> bool {
        self.before.iter().all(|byte| matches!(byte, b' ' | b'*' | b'!'))
    }

    /// The `self` of Ruby's `def self.name`, or a sentence such as "the class name of".
    fn is_qualifier_or_prose(&self) -> bool {
        self.after.starts_with(b".") || self.after.starts_with(b" of ")
    }

    /// As in a docstring's "this function returns `None`".
    fn is_followed_by_word(&self) -> bool {
        self.next_byte().is_some_and(|byte| byte.is_ascii_alphabetic() || byte == b'`')
    }

    fn is_assigned(&self) -> bool {
        self.after.starts_with(b" = ")
    }

    /// The name is first on its line when the result type is on the line above. A call would end
    /// in `;`, or pass a string.
    fn is_c_function_head(&self) -> bool {
        let has_string = self.after.contains(&b'\'') || self.after.contains(&b'"');
        self.takes_arguments() && !self.after.ends_with(b";") && !has_string
    }

    /// Tells `render(props) {` from `describe('x', () => {`.
    fn has_plain_parameters(&self) -> bool {
        let has_string = self.after.iter().any(|byte| matches!(byte, b'\'' | b'"' | b'`'));
        let passes_function = self.after.ends_with(b"=> {") || self.after.contains_str("func");
        self.after.contains(&b')') && !has_string && !passes_function
    }
}

#[rustfmt::skip]
fn introduces_definition(word: &[u8]) -> bool {
    matches!(
        word,
        b"class" | b"def" | b"define" | b"defmodule" | b"defp" | b"fn" | b"fun" | b"func"
            | b"function" | b"interface" | b"macro_rules" | b"proc" | b"sub" | b"trait"
    )
}

fn introduces_type(word: &[u8]) -> bool {
    matches!(
        word,
        b"enum" | b"mod" | b"module" | b"object" | b"record" | b"struct" | b"type" | b"union"
    )
}

fn introduces_variable(word: &[u8]) -> bool {
    matches!(word, b"const" | b"let" | b"static" | b"var")
}

/// Words that look like a name or a type before a parenthesis, and are neither.
#[rustfmt::skip]
fn is_keyword(word: &[u8]) -> bool {
    matches!(
        word,
        b"a" | b"and" | b"assert" | b"await" | b"case" | b"catch" | b"defer" | b"do" | b"elif"
            | b"else" | b"except" | b"for" | b"func" | b"function" | b"go" | b"if" | b"in" | b"is"
            | b"lambda" | b"let" | b"match" | b"new" | b"not" | b"of" | b"or" | b"pub" | b"raise"
            | b"range" | b"return" | b"sizeof" | b"switch" | b"the" | b"throw" | b"to" | b"typeof"
            | b"while" | b"with" | b"yield"
    )
}
