//! Splits a shell script into its simple commands, far enough to tell a program that runs from a
//! word that is only mentioned. Nothing is expanded or run.

use std::iter::Peekable;
use std::mem::take;
use std::str::Chars;

/// A script is read as far as this many commands. No model writes as many in one call.
const MOST_STEPS: usize = 10_000;

/// One simple command. It has no words where it stands for the end of a group.
#[derive(Default)]
pub struct Step {
    pub words: Vec<String>,
    /// The files that its standard output is redirected to.
    pub outputs: Vec<String>,
    pub has_here_document: bool,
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
    let mut rest = script.chars().peekable();
    let (mut steps, mut step) = (Vec::new(), Step::default());
    let mut here_document_ends = Vec::new();
    while steps.len() < MOST_STEPS {
        let Some(&first) = rest.peek() else { break };
        if !is_special(first) && first != '#' {
            let word = word(&mut rest);
            if word == "2" && rest.peek() == Some(&'>') {
                redirect(&mut rest);
            } else if !word.is_empty() {
                step.words.push(word);
            }
            continue;
        }
        rest.next();
        let mut next_is = |wanted| rest.next_if_eq(&wanted).is_some();
        step.then = match first {
            '&' if next_is('&') => Joint::And,
            '|' if next_is('|') => Joint::Or,
            '(' | ')' => Joint::And,
            '|' => {
                next_is('&');
                Joint::Pipe
            }
            '<' if next_is('<') && !next_is('<') => {
                next_is('-');
                here_document_ends.push(redirect(&mut rest));
                step.has_here_document = true;
                continue;
            }
            '&' if !next_is('>') => Joint::Background,
            '&' | '>' | '<' => {
                let target = redirect(&mut rest);
                if first != '<' && !target.is_empty() {
                    step.outputs.push(target);
                }
                continue;
            }
            '#' => {
                while rest.next_if(|c| *c != '\n').is_some() {}
                continue;
            }
            '\n' => {
                for end in here_document_ends.drain(..) {
                    skip_past_line(&mut rest, &end);
                }
                // After an operator, a new line only continues the command.
                if step.words.is_empty() {
                    continue;
                }
                Joint::Next
            }
            ';' => Joint::Next,
            _ => continue,
        };
        steps.push(take(&mut step));
    }
    steps.push(step);
    steps
}

type Rest<'a> = Peekable<Chars<'a>>;

fn is_special(c: char) -> bool {
    c.is_whitespace() || "&|;<>()".contains(c)
}

fn word(rest: &mut Rest) -> String {
    let mut word = String::new();
    let mut quote = None;
    while let Some(c) = rest.next_if(|c| quote.is_some() || !is_special(*c)) {
        match (c, quote) {
            ('\'' | '"', None) => quote = Some(c),
            _ if quote == Some(c) => quote = None,
            ('\\', None | Some('"')) => match rest.next() {
                Some('\n') | None => {}
                Some(escaped) => word.push(escaped),
            },
            _ => word.push(c),
        }
    }
    word
}

/// The file that a redirection names, or nothing if it names a descriptor.
fn redirect(rest: &mut Rest) -> String {
    while rest.next_if(|c| matches!(c, '>' | ' ' | '\t')).is_some() {}
    let is_descriptor = rest.next_if_eq(&'&').is_some();
    let target = word(rest);
    if is_descriptor { String::new() } else { target }
}

fn skip_past_line(rest: &mut Rest, wanted: &str) {
    let mut line = String::new();
    while rest.peek().is_some() {
        line.clear();
        line.extend(rest.by_ref().take_while(|c| *c != '\n'));
        if line.trim() == wanted {
            return;
        }
    }
}
