//! Words of shell commands, both those that the guest reads and those that it suggests.

/// `text` as one word of a POSIX shell command.
pub fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Whether `word` is a `NAME=value`.
pub fn is_assignment(word: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    word.split_once('=').is_some_and(|(name, _)| name.chars().all(is_in_name))
}

/// Where `path` leads from `folder`, as a path from the project's root. `None` if it leaves the
/// project, or only the shell can tell.
pub fn resolve(folder: &str, path: &str) -> Option<String> {
    if path.starts_with(['/', '~', '-']) || path.contains(['$', '*']) {
        return None;
    }
    let mut names = Vec::new();
    for name in folder.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            _ => names.push(name),
        }
    }
    Some(names.join("/"))
}
