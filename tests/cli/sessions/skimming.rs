//! Readers skip the parts of a line that hold no event, where it is laid out as the client does it.
//! The seeds of the fuzzer are laid out so, and must give what they give with their keys sorted.

use serde_json::Value;

use super::transcripts::*;
use crate::support::Repo;

const SHOP: &str = if cfg!(windows) { "D:/shop" } else { "/shop" };
const SAMPLES: [(&str, &str); 4] = [
    (".claude/projects/p/a.jsonl", include_str!("../../../fuzz/seeds/claude.jsonl")),
    (".codex/sessions/a.jsonl", include_str!("../../../fuzz/seeds/codex.jsonl")),
    (".copilot/session-state/a.jsonl", include_str!("../../../fuzz/seeds/copilot.jsonl")),
    (".gemini/tmp/p/chats/a.jsonl", include_str!("../../../fuzz/seeds/gemini.jsonl")),
];

#[test]
fn skimming_loses_nothing() {
    for (path, sample) in SAMPLES {
        let repo = Repo::folder();
        save(&repo, ".gemini/tmp/p/.project_root", SHOP);
        let read = |text: &str| {
            save(&repo, path, text);
            bundle(&repo, &["--workspace", SHOP, "--since", "2000-01-01", "--until", "2099-01-01"])
        };
        let sample = &sample.replace(r"\ud83d", "").replace("/shop", SHOP);
        let sorted = |line| format!("{}\n", serde_json::from_str::<Value>(line).unwrap());
        let skimmed = read(sample);
        assert!(skimmed["facts"]["work"]["checks"]["runs"].as_u64() > Some(0), "{path}");
        assert_eq!(skimmed, read(&sample.lines().map(sorted).collect::<String>()), "{path}");
    }
}
