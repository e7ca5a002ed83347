//! Which of a file's definitions speak of the same things as the task.

use std::collections::BTreeSet;

use crate::wit::pack::Definition;

/// A set of the topic's words, one bit each.
type WordSet = u64;
/// The first eight letters of a word, in lower case and without its ending.
type Stem = u64;

const SHORTEST_STEM: usize = 3;
/// Fewer shared words than this are often chance.
const CONVINCING_WORDS: u32 = 3;

const FILLER: &str = "add and are but can does for from has have into its not should that the \
                      their then this when which will with would";

/// The distinct words that a task opens with.
pub struct Topic {
    /// Sorted.
    stems: Vec<Stem>,
}

impl Topic {
    pub fn of(wording: &str) -> Self {
        let mut seen = BTreeSet::new();
        seen.extend(stems(FILLER));
        let distinct = stems(wording).filter(|stem| seen.insert(*stem));
        let mut stems: Vec<Stem> = distinct.take(WordSet::BITS as usize).collect();
        stems.sort_unstable();
        Self { stems }
    }

    /// The definitions that share words with the topic, best first, each with a score up to 1.
    /// A word counts for more the fewer definitions have it, and double in a definition's head.
    pub fn rank(&self, definitions: &[Definition], lines: &[&str]) -> Vec<(Definition, f64)> {
        let bodies: Vec<WordSet> =
            definitions.iter().map(|it| self.words_on(lines, it.start, it.end)).collect();
        let rarities: Vec<f64> = (0..self.stems.len()).map(|word| rarity(word, &bodies)).collect();
        let weigh = |words: WordSet| -> f64 {
            (0..rarities.len()).filter(|&word| has(words, word)).map(|word| rarities[word]).sum()
        };

        let enough = CONVINCING_WORDS.min(self.stems.len() as u32);
        let mut ranked = Vec::new();
        let mut best = 0.0_f64;
        for (&definition, body) in definitions.iter().zip(bodies).filter(|(_, body)| *body != 0) {
            let head = self.words_on(lines, definition.head, definition.head);
            let score = weigh(body) + weigh(head);
            best = best.max(score);
            let shared = body.count_ones().min(enough);
            ranked.push((definition, score * f64::from(shared) / f64::from(enough)));
        }
        for (_, score) in &mut ranked {
            *score /= best;
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    /// The topic's words that occur from line `first` to line `last`.
    fn words_on(&self, lines: &[&str], first: u32, last: u32) -> WordSet {
        let mut words = 0;
        for line in lines.iter().take(last as usize).skip(first.saturating_sub(1) as usize) {
            for stem in stems(line) {
                if let Ok(word) = self.stems.binary_search(&stem) {
                    words |= 1 << word;
                }
            }
        }
        words
    }
}

fn has(words: WordSet, word: usize) -> bool {
    words & (1 << word) != 0
}

/// The square of the word's inverse document frequency, with definitions as the documents.
fn rarity(word: usize, bodies: &[WordSet]) -> f64 {
    let having = bodies.iter().filter(|&&body| has(body, word)).count();
    (1.0 + bodies.len() as f64 / having.max(1) as f64).ln().powi(2)
}

/// The words of `text`, with identifiers taken apart.
fn stems(text: &str) -> impl Iterator<Item = Stem> {
    let same_word = |a: &u8, b: &u8| {
        (a.is_ascii_alphabetic() && b.is_ascii_lowercase())
            || (a.is_ascii_uppercase() && b.is_ascii_uppercase())
    };
    text.as_bytes().chunk_by(same_word).filter(|word| word.len() >= SHORTEST_STEM).map(stem)
}

fn stem(word: &[u8]) -> Stem {
    let mut stem = 0;
    for letter in without_ending(word).iter().take(size_of::<Stem>()) {
        stem = stem << 8 | Stem::from(letter.to_ascii_lowercase());
    }
    stem
}

fn without_ending(word: &[u8]) -> &[u8] {
    for ending in ["ing", "ed", "es", "s", "e"] {
        let (root, end) = word.split_at(word.len() - ending.len());
        if root.len() >= SHORTEST_STEM && end.eq_ignore_ascii_case(ending.as_bytes()) {
            return root;
        }
    }
    word
}
