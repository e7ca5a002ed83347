//! The words that a name is made of.

/// The lower-case words of a name in camel or snake case.
pub fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    for letter in name.chars() {
        if letter.is_alphanumeric() {
            let starts_word =
                !previous.is_alphanumeric() || (letter.is_uppercase() && !previous.is_uppercase());
            match words.last_mut() {
                Some(word) if !starts_word => word.push(letter.to_ascii_lowercase()),
                _ => words.push(letter.to_ascii_lowercase().to_string()),
            }
        }
        previous = letter;
    }
    words
}

/// Whether `name` begins with `word` in any case, as `assertEqual` and `Assert_x` do with `assert`.
pub fn starts_with_word(name: &str, word: &str) -> bool {
    let name = name.trim_start_matches('_');
    let Some((start, rest)) = name.split_at_checked(word.len()) else { return false };
    start.eq_ignore_ascii_case(word) && !rest.starts_with(|next: char| next.is_lowercase())
}
