//! Splits a shell script into its simple commands, far enough to tell a program that runs from a
//! word that is only mentioned. Nothing is expanded or run.

use std::mem::take;

/// A script is read as far as this many commands. No model writes as many in one call.
const MOST_STEPS: usize = 10_000;
/// `$(…)` inside `$(…)`, and no deeper.
const DEEPEST_SUBSTITUTION: usize = 8;
/// Between double quotes, a backslash before anything else stands for itself.
const ESCAPED_IN_QUOTES: [char; 5] = ['$', '`', '"', '\\', '\n'];

/// One simple command. It has no words where it stands for the start or end of a group.
#[derive(Default)]
pub struct Step {
    /// Without their quotes. A `$(…)` stays in its word as it was written.
    pub words: Vec<String>,
    /// The files that its standard output is redirected to.
    pub outputs: Vec<String>,
    pub here_document: Option<String>,
    /// How many brackets are open around it.
    pub depth: usize,
    pub then: Joint,
}

/// What follows a command.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Joint {
    /// `&&`, a bracket, or the end: a failure here is a failure of the whole.
    #[default]
    And,
    Or,
    Pipe,
    /// `;` or a new line.
    Next,
    Background,
}

pub fn steps(script: &str) -> Vec<Step> {
    Parser { rest: script, substitutions: 0 }.steps()
}

/// Whether what is redirected to `output` is thrown away, in any shell.
pub fn is_null_device(output: &str) -> bool {
    matches!(output, "/dev/null" | "$null") || output.eq_ignore_ascii_case("nul")
}

struct Parser<'a> {
    rest: &'a str,
    /// How many `$(` are open.
    substitutions: usize,
}

impl Parser<'_> {
    /// Reads to the end of the script, or of the substitution that it is in.
    fn steps(&mut self) -> Vec<Step> {
        let (mut steps, mut step) = (Vec::<Step>::new(), Step::default());
        let mut depth = 0;
        // The position of each step whose here-document starts on the next line, and its last line.
        let mut here_documents = Vec::new();
        let mut is_after_group = false;
        while steps.len() < MOST_STEPS {
            let Some(first) = self.peek() else { break };
            if !is_special(first) && first != '#' {
                let word = self.word();
                if word == "2" && self.peek() == Some('>') {
                    self.redirection();
                } else if !word.is_empty() {
                    step.words.push(word);
                }
                continue;
            }
            self.next();
            step.depth = depth;
            step.then = match first {
                '&' if self.eat('&') => Joint::And,
                '|' if self.eat('|') => Joint::Or,
                '|' => {
                    self.eat('&');
                    Joint::Pipe
                }
                '(' => {
                    depth += 1;
                    Joint::And
                }
                ')' if depth == 0 && self.substitutions > 0 => break,
                ')' => {
                    depth = depth.saturating_sub(1);
                    Joint::And
                }
                '<' if self.eat('<') && !self.eat('<') => {
                    self.eat('-');
                    here_documents.push((steps.len(), self.redirection()));
                    continue;
                }
                '&' if !self.eat('>') => Joint::Background,
                '&' | '>' | '<' => {
                    let target = self.redirection();
                    if first != '<' && !target.is_empty() {
                        step.outputs.push(target);
                    }
                    continue;
                }
                '#' => {
                    self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
                    continue;
                }
                '\n' => {
                    for (position, last_line) in here_documents.drain(..) {
                        let owner = steps.get_mut(position).unwrap_or(&mut step);
                        owner.here_document = Some(self.lines_until(&last_line));
                    }
                    // After an operator, a new line only continues the command.
                    if step.words.is_empty() && !is_after_group {
                        continue;
                    }
                    Joint::Next
                }
                ';' => Joint::Next,
                _ => continue,
            };
            is_after_group = first == ')';
            steps.push(take(&mut step));
        }
        steps.push(Step { depth, ..step });
        steps
    }

    fn word(&mut self) -> String {
        let mut word = String::new();
        let mut quote = None;
        while let Some(character) = self.peek() {
            if quote.is_none() && is_special(character) {
                break;
            }
            self.next();
            match (character, quote) {
                ('\'' | '"', None) => quote = Some(character),
                _ if quote == Some(character) => quote = None,
                ('\\', None) if !word.is_empty() && self.rest.starts_with(starts_file_name) => {
                    // A Windows path. Nobody escapes such a character in the middle of a word.
                    word.push(character);
                }
                ('\\', Some('"')) if !self.rest.starts_with(ESCAPED_IN_QUOTES) => {
                    word.push(character);
                }
                ('\\', None | Some('"')) => match self.next() {
                    Some('\n') | None => {}
                    Some(escaped) => word.push(escaped),
                },
                ('$', None | Some('"')) if self.peek() == Some('(') => {
                    word.push('$');
                    self.substitution(&mut word);
                }
                _ => word.push(character),
            }
        }
        word
    }

    /// It has quotes and here-documents of its own, as in a commit message, so it is parsed too.
    fn substitution(&mut self, word: &mut String) {
        let start = self.rest;
        self.next();
        if self.substitutions < DEEPEST_SUBSTITUTION {
            self.substitutions += 1;
            self.steps();
            self.substitutions -= 1;
        }
        word.push_str(&start[..start.len() - self.rest.len()]);
    }

    /// The file that a redirection names, or nothing if it names a descriptor.
    fn redirection(&mut self) -> String {
        self.rest = self.rest.trim_start_matches(['>', ' ', '\t']);
        let is_descriptor = self.eat('&');
        let target = self.word();
        if is_descriptor { String::new() } else { target }
    }

    fn lines_until(&mut self, last_line: &str) -> String {
        let mut length = 0;
        let mut lines = self.rest.split_inclusive('\n');
        let end = loop {
            match lines.next() {
                Some(line) if line.trim() == last_line => break length + line.len(),
                Some(line) => length += line.len(),
                None => break length,
            }
        };
        let text = self.rest[..length].to_owned();
        self.rest = &self.rest[end..];
        text
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let character = self.peek()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, wanted: char) -> bool {
        let is_next = self.peek() == Some(wanted);
        if is_next {
            self.next();
        }
        is_next
    }
}

fn is_special(character: char) -> bool {
    character.is_whitespace() || matches!(character, '&' | '|' | ';' | '<' | '>' | '(' | ')')
}

fn starts_file_name(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '.' | '_')
}
