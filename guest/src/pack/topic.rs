//! Which of a file's definitions speak of the same things as the task.

use std::collections::BTreeSet;

use crate::wit::pack::Definition;

/// A set of the topic's words, one bit each.
type Words = u64;
/// The first eight letters of a word, in lower case and without its ending.
type Stem = u64;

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
        let mut stems: Vec<Stem> = distinct.take(Words::BITS as usize).collect();
        stems.sort_unstable();
        Self { stems }
    }

    /// The definitions that share words with the topic, best first, each with a score up to 1.
    /// A word counts for more the fewer definitions have it, and double in a definition's head.
    pub fn rank(&self, definitions: &[Definition], lines: &[&str]) -> Vec<(Definition, f64)> {
        let words_in = |first: u32, last: u32| {
            let lines = lines.iter().take(last as usize).skip(first.saturating_sub(1) as usize);
            let places =
                lines.flat_map(|line| stems(line)).flat_map(|it| self.stems.binary_search(&it));
            places.fold(0, |words: Words, place| words | 1 << place)
        };
        let bodies: Vec<Words> = definitions.iter().map(|it| words_in(it.start, it.end)).collect();
        let rarity: Vec<f64> = (0..self.stems.len())
            .map(|place| bodies.iter().filter(|&body| body >> place & 1 == 1).count())
            .map(|having| (1.0 + bodies.len() as f64 / having.max(1) as f64).ln().powi(2))
            .collect();
        let weigh = |words: Words| -> f64 {
            rarity
                .iter()
                .enumerate()
                .filter(|(place, _)| words >> place & 1 == 1)
                .map(|(_, it)| it)
                .sum()
        };

        let enough = CONVINCING_WORDS.min(self.stems.len() as u32);
        let mut ranked = Vec::new();
        let mut best = 0.0_f64;
        for (&definition, body) in definitions.iter().zip(bodies).filter(|(_, body)| *body != 0) {
            let score = weigh(body) + weigh(words_in(definition.head, definition.head));
            best = best.max(score);
            ranked.push((
                definition,
                score * f64::from(body.count_ones().min(enough)) / f64::from(enough),
            ));
        }
        for (_, score) in &mut ranked {
            *score /= best;
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

/// The words of `text`, with identifiers taken apart.
fn stems(text: &str) -> impl Iterator<Item = Stem> {
    let same_word = |a: &u8, b: &u8| {
        (a.is_ascii_alphabetic() && b.is_ascii_lowercase())
            || (a.is_ascii_uppercase() && b.is_ascii_uppercase())
    };
    text.as_bytes().chunk_by(same_word).filter(|word| word.len() >= 3).map(|word| {
        let has = |ending: &&&str| {
            word.len() >= ending.len() + 3
                && word[word.len() - ending.len()..].eq_ignore_ascii_case(ending.as_bytes())
        };
        let ending =
            ["ing", "ed", "es", "s", "e"].iter().find(has).map_or(0, |ending| ending.len());
        let letters = word[..word.len() - ending].iter().take(size_of::<Stem>());
        letters.fold(0, |stem, letter| stem << 8 | Stem::from(letter.to_ascii_lowercase()))
    })
}
