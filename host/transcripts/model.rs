//! Reduces a model's name to a public family and version. Gateways and fine-tunes have names that
//! their owners chose, so the name itself is never kept.

use pcl_component::wit::sessions::Model;
use pcl_component::wit::sessions::ModelFamily::{self, *};

pub const UNKNOWN: Model = Model { family: ModelFamily::Other, major: 0, minor: 0 };

/// Each family by its maker's word and the words of its tier. The first that fits is taken.
const FAMILIES: &[(&str, &[&str], ModelFamily)] = &[
    ("claude", &["opus"], ClaudeOpus),
    ("claude", &["sonnet"], ClaudeSonnet),
    ("claude", &["haiku"], ClaudeHaiku),
    ("claude", &["fable"], ClaudeFable),
    ("claude", &["mythos"], ClaudeMythos),
    ("claude", &[], Claude),
    ("gpt", &["codex", "mini"], GptCodexMini),
    ("gpt", &["codex", "max"], GptCodexMax),
    ("gpt", &["codex", "spark"], GptCodexSpark),
    ("gpt", &["codex"], GptCodex),
    ("gpt", &["mini"], GptMini),
    ("gpt", &["nano"], GptNano),
    ("gpt", &["pro"], GptPro),
    ("gpt", &["sol"], GptSol),
    ("gpt", &["terra"], GptTerra),
    ("gpt", &["luna"], GptLuna),
    ("gpt", &["astra"], GptAstra),
    ("gpt", &[], Gpt),
    ("codex", &["mini"], GptCodexMini),
    ("codex", &[], GptCodex),
    ("o", &[], OpenaiO),
    ("gemini", &["flash", "lite"], GeminiFlashLite),
    ("gemini", &["flash"], GeminiFlash),
    ("gemini", &["pro"], GeminiPro),
    ("gemini", &[], Gemini),
    ("deepseek", &[], Deepseek),
    ("glm", &[], Glm),
    ("grok", &[], Grok),
    ("kimi", &[], Kimi),
    ("minimax", &[], Minimax),
    ("qwen", &[], Qwen),
];

/// Remembers the last name, since a transcript repeats it on every response.
pub struct Models {
    name: String,
    model: Model,
}

impl Default for Models {
    fn default() -> Self {
        Self { name: String::new(), model: UNKNOWN }
    }
}

impl Models {
    pub fn named(&mut self, name: &str) -> Model {
        if self.name != name {
            *self = Self { name: name.into(), model: named(name) };
        }
        self.model
    }
}

fn named(name: &str) -> Model {
    let name = name.to_ascii_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    // A gateway may put its own words first, the maker's name among them.
    for (position, word) in words.iter().enumerate() {
        let maker = word.trim_end_matches(|c: char| c.is_ascii_digit());
        let (joined_version, rest) = (digit(&word[maker.len()..]), &words[position + 1..]);
        if maker == "o" && joined_version.is_none() {
            continue;
        }
        for (family_maker, tier, family) in FAMILIES {
            if *family_maker == maker && tier.iter().all(|word| rest.contains(word)) {
                let (major, minor) = version(joined_version, rest);
                return Model { family: *family, major, minor };
            }
        }
    }
    UNKNOWN
}

/// It is joined to the maker, follows it, or follows one more word: `qwen3`, `claude-3-5-haiku`,
/// `claude-opus-4-1`.
fn version(joined: Option<u8>, words: &[&str]) -> (u8, u8) {
    let starts_with_tier = joined.is_none() && words.first().is_some_and(|it| digit(it).is_none());
    let later = words.iter().skip(starts_with_tier.into()).map_while(|word| digit(word));
    let mut numbers = joined.into_iter().chain(later);
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

/// A part of a version. Longer numbers are dates or somebody's own.
fn digit(word: &str) -> Option<u8> {
    // The letters are those of `gpt-4o`, `kimi-k2`, `minimax-m2` and `deepseek-v3`.
    let number = word.trim_matches(['o', 'k', 'm', 'v']);
    if number.len() == 1 { number.parse().ok() } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_reduce_to_a_family_and_version() {
        let cases = [
            ("claude-opus-4-1-20250805", ClaudeOpus, 4, 1),
            ("claude-sonnet-4-20250514", ClaudeSonnet, 4, 0),
            ("us.anthropic.claude-3-5-haiku-20241022-v1:0", ClaudeHaiku, 3, 5),
            ("gpt-5.4", Gpt, 5, 4),
            ("gpt-4o-mini", GptMini, 4, 0),
            ("gpt-5.1-codex-max", GptCodexMax, 5, 1),
            ("gpt-5.6-terra", GptTerra, 5, 6),
            ("claude-fable-5", ClaudeFable, 5, 0),
            ("gemini-2.5-flash-lite", GeminiFlashLite, 2, 5),
            ("qwen3.5-coder", Qwen, 3, 5),
            ("moonshotai/kimi-k2.5", Kimi, 2, 5),
            ("codex-mini-latest", GptCodexMini, 0, 0),
            ("o3", OpenaiO, 3, 0),
            ("acme-payroll-7", Other, 0, 0),
        ];
        for (name, family, major, minor) in cases {
            assert_eq!(named(name), Model { family, major, minor }, "{name}");
        }
    }
}
