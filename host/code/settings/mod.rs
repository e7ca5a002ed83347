//! Reads a file of settings as a flat list of keys and values, so that two versions can be compared
//! whatever their layout. It knows notations, and nothing of what a setting means.

use pcl_component::wit::review::{Setting, SettingsFormat};

mod lines;
mod nested;

/// Keys nested deeper are left out, which keeps the list linear in the size of the file.
const DEEPEST: usize = 32;

/// `None` if the text is not in that notation.
pub fn read(format: SettingsFormat, text: &str) -> Option<Vec<Setting>> {
    match format {
        SettingsFormat::Objects => nested::objects(text),
        SettingsFormat::Toml => nested::toml(text),
        SettingsFormat::Xml => nested::xml(text),
        SettingsFormat::Ini => Some(lines::ini(text)),
        SettingsFormat::Yaml => Some(lines::yaml(text)),
        SettingsFormat::Makefile => Some(lines::makefile(text)),
        SettingsFormat::Lines => Some(lines::indented(text)),
    }
}

fn setting(keys: &[impl AsRef<str>], value: &str, line: u32) -> Setting {
    /// A key is copied into every setting under it.
    const LONGEST_KEY: usize = 200;

    let shortened = |key: &str| key[..key.floor_char_boundary(LONGEST_KEY)].to_owned();
    let keys = keys.iter().take(DEEPEST).map(|key| shortened(key.as_ref())).collect();
    Setting { keys, value: unquoted(value.trim()).to_owned(), line }
}

fn unquoted(text: &str) -> &str {
    let inside = |quote| {
        text.strip_prefix(quote)?.strip_suffix(quote).filter(|it: &&str| !it.contains(quote))
    };
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}
