//! Lists of names, written as one string with spaces between, and small questions about text.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

/// A long list that is asked often, and so is indexed on first use.
pub struct Names {
    list: &'static str,
    index: OnceLock<FxHashSet<&'static str>>,
}

impl Names {
    pub const fn new(list: &'static str) -> Self {
        Self { list, index: OnceLock::new() }
    }

    pub fn has(&self, name: &str) -> bool {
        self.index.get_or_init(|| self.list.split_ascii_whitespace().collect()).contains(name)
    }
}

/// A short list.
#[derive(Clone, Copy)]
pub struct Words(pub &'static str);

impl Words {
    pub fn has(self, word: &str) -> bool {
        self.0.split_ascii_whitespace().any(|known| known == word)
    }

    pub fn has_any(self, words: &[&str]) -> bool {
        words.iter().any(|word| self.has(word))
    }
}

pub fn starts_with_any(text: &(impl AsRef<[u8]> + ?Sized), openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.as_ref().starts_with(opening.as_bytes()))
}

pub fn contains_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// At most the first `bytes` of `text`.
pub fn start_of(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// At most the last `bytes` of `text`.
pub fn end_of(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}
