//! Suggested commands mark what is left to fill in, as in `--reason '<why>'`. Pasted as it stands,
//! such a command would put the mark in the records for good.

use pcl_base::error::{Error, Result};

/// Each of our placeholders starts with one of these words, which no tag or type does.
const FIRST_WORDS: [&str; 6] = ["how", "the", "what", "which", "who", "why"];

/// Refuses `value` if it is a placeholder and nothing else. `field` is the argument's name.
pub fn refuse(field: &str, value: &str) -> Result<()> {
    // Any text may be searched for.
    if field == "query" || !is_placeholder(value) {
        return Ok(());
    }
    let field = field.replace('_', "-");
    Err(Error::invalid_input(format!("`{}` is a placeholder that was not filled in", value.trim()))
        .hint(format!("give the {field} in your own words"))
        .detail("field", field))
}

pub fn is_placeholder(value: &str) -> bool {
    // A client with no shell passes the quotes on too.
    let value = value.trim().trim_matches(['\'', '"']);
    let Some(inside) = value.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) else {
        return value == "...";
    };
    let first_word = inside.split(' ').next().unwrap_or_default();
    FIRST_WORDS.contains(&first_word) && inside.chars().all(|c| c.is_ascii_lowercase() || c == ' ')
}
