//! The names of the files that were read, and what a report's words say of each.

use super::query::Weights;
use crate::wit::impact::Sources;

pub struct Vocabulary<'a> {
    sources: &'a Sources,
    texts: Vec<&'a str>,
    /// For a compound name whose words the report has side by side, their weight.
    spelled: Vec<f32>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(sources: &'a Sources, weights: &Weights) -> Self {
        let texts: Vec<&str> = sources.names.split_terminator('\0').collect();
        let mut vocabulary = Self { sources, spelled: vec![0.0; texts.len()], texts };
        for id in 0..vocabulary.texts.len() as u32 {
            let mut spelled = 0.0;
            for &[first, second] in vocabulary.words(id).array_windows() {
                let pairs = &weights.word_pairs;
                if pairs.contains(&(first, second)) || pairs.contains(&(second, first)) {
                    for word in [first, second].map(|word| weights.words[word as usize]) {
                        spelled += word.overall * word.rarity;
                    }
                }
            }
            vocabulary.spelled[id as usize] =
                spelled * vocabulary.words(id).len() as f32 / vocabulary.word_count(id).max(1.0);
        }
        vocabulary
    }

    pub fn len(&self) -> usize {
        self.texts.len()
    }

    pub fn text(&self, id: u32) -> &'a str {
        self.texts[id as usize]
    }

    /// Those of a name's words that the request has.
    pub fn words(&self, id: u32) -> &'a [u32] {
        let ends = &self.sources.word_ends;
        let start = if id == 0 { 0 } else { ends[id as usize - 1] };
        &self.sources.words[start as usize..ends[id as usize] as usize]
    }

    pub fn word_count(&self, id: u32) -> f32 {
        f32::from(self.sources.word_counts[id as usize])
    }

    pub fn spelled(&self, id: u32) -> f32 {
        self.spelled[id as usize]
    }
}
