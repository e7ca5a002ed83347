//! Reduces a model's name to a public family and version. Gateways and fine-tunes have names that
//! their owners chose, so the name itself is never kept.

use pcl_component::wit::sessions::{Model, ModelFamily};

pub const UNKNOWN: Model = Model { family: ModelFamily::Other, major: 0, minor: 0 };

pub fn named(name: &str) -> Model {
    let name = name.to_ascii_lowercase();
    let all: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let is_maker = |word: &&str| matches!(*word, "claude" | "gpt" | "codex" | "o1" | "o3" | "o4");
    let Some(start) = all.iter().position(is_maker) else { return UNKNOWN };
    let (maker, words) = (all[start], &all[start + 1..]);

    let has = |word| words.contains(&word);
    let is_small = has("mini") || has("nano");
    let family = match maker {
        "claude" if has("opus") => ModelFamily::ClaudeOpus,
        "claude" if has("sonnet") => ModelFamily::ClaudeSonnet,
        "claude" if has("haiku") => ModelFamily::ClaudeHaiku,
        "claude" => ModelFamily::Claude,
        "gpt" if !has("codex") && is_small => ModelFamily::GptMini,
        "gpt" if !has("codex") => ModelFamily::Gpt,
        "gpt" | "codex" if is_small => ModelFamily::GptCodexMini,
        "gpt" | "codex" => ModelFamily::GptCodex,
        _ => {
            return Model {
                family: ModelFamily::OpenaiO,
                major: digit(maker).unwrap_or(0),
                minor: 0,
            };
        }
    };
    // The version follows the maker, or the maker and one word: claude-3-5-haiku, claude-opus-4-1.
    let at = usize::from(words.first().is_some_and(|word| digit(word).is_none()));
    let mut version = words.iter().skip(at).map_while(|word| digit(word));
    Model { family, major: version.next().unwrap_or(0), minor: version.next().unwrap_or(0) }
}

/// A part of a version. Longer numbers are dates or somebody's own.
fn digit(word: &str) -> Option<u8> {
    // The letter is that of `o3` and `gpt-4o`.
    let number = word.trim_matches('o');
    if number.len() == 1 { number.parse().ok() } else { None }
}

#[cfg(test)]
mod tests {
    use ModelFamily::*;

    use super::*;

    #[test]
    fn names_reduce_to_a_family_and_version() {
        let cases = [
            ("claude-opus-4-1-20250805", ClaudeOpus, 4, 1),
            ("claude-sonnet-4-20250514", ClaudeSonnet, 4, 0),
            ("us.anthropic.claude-3-5-haiku-20241022-v1:0", ClaudeHaiku, 3, 5),
            ("gpt-5.4", Gpt, 5, 4),
            ("gpt-4o-mini", GptMini, 4, 0),
            ("gpt-5.1-codex-max", GptCodex, 5, 1),
            ("codex-mini-latest", GptCodexMini, 0, 0),
            ("o3", OpenaiO, 3, 0),
            ("acme-payroll-7", Other, 0, 0),
        ];
        for (name, family, major, minor) in cases {
            assert_eq!(named(name), Model { family, major, minor }, "{name}");
        }
    }
}
