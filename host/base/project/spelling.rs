//! Finds a setting that would have no effect as it is written.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::yaml;

/// The sections we read, and their keys where unknown ones are allowed beside them.
const KEYS: [&str; 16] = [
    "commands",
    "finish",
    "run",
    "code_index",
    "code_index.exclude",
    "code_index.sensitive_exclude",
    "code_index.sensitive_include_override",
    "evidence",
    "evidence.copy_max_member_bytes",
    "evidence.allow_outside_root",
    "evidence.sensitive_exclude",
    "loop",
    "loop.lease_ttl_seconds",
    "loop.max_lease_attempts",
    "permissions",
    "permissions.agent_may_not_modify",
];

/// Letters that mark a key as a list of sensitive paths wherever it stands, and its usual place.
const GUARDS: [(&str, &str); 2] = [
    ("sensitiveex", "code_index.sensitive_exclude"),
    ("maynotmodify", "permissions.agent_may_not_modify"),
];

/// Unknown keys are other tools' business, except one of ours that is misspelt or has lost its
/// indent: ignoring a list of sensitive paths would leak them. Returns it, and the right key.
pub fn near_miss(text: &str) -> Option<(String, &'static str)> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Section {
        Keys(BTreeMap<String, IgnoredAny>),
        Other(IgnoredAny),
    }
    let sections: BTreeMap<String, Section> = yaml::parse(text).ok()?;
    let mut keys = Vec::new();
    for (section, value) in sections {
        if let Section::Keys(inner) = value {
            keys.extend(inner.keys().map(|key| format!("{section}.{key}")));
        }
        keys.push(section);
    }
    for key in keys {
        let is_right = KEYS.contains(&key.as_str()) || key.starts_with("commands.");
        if !is_right && let Some(meant) = resembled(&key) {
            return Some((key, meant));
        }
    }
    None
}

/// The setting that `key` was probably meant to be.
fn resembled(key: &str) -> Option<&'static str> {
    let letters = |key: &str| key.to_lowercase().replace(['_', '-', ' '], "");
    let written = letters(key);
    if let Some(misspelt) = KEYS.into_iter().find(|known| letters(known) == written) {
        return Some(misspelt);
    }
    let (_, misplaced) = GUARDS.into_iter().find(|(stem, _)| written.contains(stem))?;
    Some(misplaced)
}
