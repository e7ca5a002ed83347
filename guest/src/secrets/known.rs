//! Values that are known to be secret, and so are masked where they stand bare.

use super::Span;
use super::format::{Format, Purpose};
use super::names::{self, NameKind};
use super::values::{self, Place, Shape};

/// A shorter value is part of too much ordinary text.
const SHORTEST: usize = 4;

/// Each known value costs a pass over the text, so only so many are learned from the text itself.
/// The others are still masked wherever they are recognised.
const MOST_LEARNED: usize = 32;

#[derive(Clone, Default)]
pub struct KnownSecrets {
    /// Values that nothing else looks like.
    distinctive: Vec<String>,
    /// Values such as `swordfish`, which are masked only as whole words, and not in files.
    ordinary: Vec<String>,
    learned_count: usize,
}

impl KnownSecrets {
    /// The values of the variables that are named like secrets, and the secrets inside other
    /// values, such as the password in `DATABASE_URL`.
    pub fn in_environment(environment: &[(String, String)]) -> Self {
        let mut known = Self::default();
        for (name, value) in environment {
            if is_secret_variable(name, value) {
                known.add(value);
                // A program may print the lines of a long value apart.
                for line in value.lines().filter(|line| values::shape(line.trim()) >= Shape::Mixed)
                {
                    known.add(line);
                }
            }
            known.add_those_in(value);
        }
        known
    }

    /// Adds every secret that a command or a value gives away.
    pub fn add_those_in(&mut self, text: &str) {
        for span in super::find(text, Format::MESSAGE) {
            self.add(&text[span]);
        }
    }

    /// Adds those of the secrets found in `text` that cannot be mistaken for anything else.
    pub(super) fn learn(&mut self, text: &str, secrets: &[Span]) {
        for secret in secrets {
            let value = &text[secret.clone()];
            if self.learned_count < MOST_LEARNED
                && value.len() >= 8
                && values::shape(value) >= Shape::Mixed
                && !self.distinctive.iter().any(|known| known == value)
            {
                self.distinctive.push(value.into());
                self.learned_count += 1;
            }
        }
    }

    fn add(&mut self, value: &str) {
        let value = value.trim();
        // Masking each `postgres` in a log would garble it, and tell everyone the password.
        if value.len() < SHORTEST || values::is_stand_in(value, Purpose::Source) {
            return;
        }
        let is_distinctive = value.len() >= 16 || values::shape(value) >= Shape::Mixed;
        let list = if is_distinctive { &mut self.distinctive } else { &mut self.ordinary };
        let in_json = value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
        for spelling in [value.to_owned(), in_json, percent_encoded(value)] {
            if !list.contains(&spelling) {
                list.push(spelling);
            }
        }
    }

    pub(super) fn find_in_file(&self, text: &str) -> Vec<Span> {
        occurrences(text, &self.distinctive).collect()
    }

    pub(super) fn find_in_message(&self, text: &str) -> Vec<Span> {
        let is_name_part = |c: char| c.is_alphanumeric() || c == '_';
        let is_whole_word = |span: &Span| {
            let before = &text[..span.start];
            (!before.ends_with(is_name_part) || before.ends_with("\\n"))
                && !text[span.end..].starts_with(is_name_part)
        };
        let mut spans = self.find_in_file(text);
        spans.extend(occurrences(text, &self.ordinary).filter(is_whole_word));
        spans
    }
}

fn is_secret_variable(name: &str, value: &str) -> bool {
    // The shell's own `PWD` is the current folder.
    let Some(kind) = names::kind(name).filter(|_| name != "PWD") else { return false };
    // Nothing expands a variable's value, so under a sure name it cannot be a reference or a message.
    (kind == NameKind::Password && !values::is_switch_or_path(value))
        || values::is_secret(name, kind, value, Place::Setting, Format::SETTINGS)
}

fn occurrences(text: &str, values: &[String]) -> impl Iterator<Item = Span> {
    let possible = values.iter().filter(|value| text.contains(value.as_str()));
    let found = possible.flat_map(|value| text.match_indices(value.as_str()));
    found.map(|(start, value)| start..start + value.len())
}

fn percent_encoded(value: &str) -> String {
    let mut encoded = String::new();
    for byte in value.bytes() {
        if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}
