//! The `charclass/v1` estimate: a run of word characters costs a token per four, a run of
//! whitespace one, and any other character one.

pub const ESTIMATOR: &str = "charclass/v1";

pub fn estimate(text: &str) -> u32 {
    let mut counter = Counter::default();
    for c in text.chars() {
        counter.add(c);
    }
    counter.tokens
}

/// The longest start of `text` that costs at most `tokens`.
pub fn prefix(text: &str, tokens: u32) -> &str {
    let mut counter = Counter::default();
    for (at, c) in text.char_indices() {
        counter.add(c);
        if counter.tokens > tokens {
            return &text[..at];
        }
    }
    text
}

#[derive(Default)]
struct Counter {
    tokens: u32,
    word_length: u32,
    in_whitespace: bool,
}

impl Counter {
    fn add(&mut self, c: char) {
        let is_word = c.is_ascii_alphanumeric() || c == '_';
        let is_whitespace = c.is_whitespace();
        let continues_word = is_word && !self.word_length.is_multiple_of(4);
        let continues_whitespace = is_whitespace && self.in_whitespace;
        if !continues_word && !continues_whitespace {
            self.tokens += 1;
        }
        self.word_length = if is_word { self.word_length + 1 } else { 0 };
        self.in_whitespace = is_whitespace;
    }
}
