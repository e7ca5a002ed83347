//! Scores of files or commits, and picking the best of them.

use std::ops::{Index, IndexMut};

/// A file outside the reference set may beat all of it, but by no more than this factor.
const HIGHEST_NORMALIZED: f32 = 1.5;

/// A score for every file, or for every commit, by position. Most are 0.
pub struct Scores(Vec<f32>);

/// One file or commit, by position, and its score.
#[derive(Clone, Copy)]
pub struct Scored {
    pub id: usize,
    pub score: f32,
}

impl Scores {
    pub fn zeros(length: usize) -> Self {
        Self(vec![0.0; length])
    }

    pub fn add(&mut self, ids: &[u32], amount: f32) {
        for &id in ids {
            self.0[id as usize] += amount;
        }
    }

    /// Lifts each of `ids` to at least `level`.
    pub fn raise(&mut self, ids: &[u32], level: f32) {
        for &id in ids {
            let score = &mut self.0[id as usize];
            if *score < level {
                *score = level;
            }
        }
    }

    /// Applies `change` to every score but the zeros.
    pub fn map(self, change: impl Fn(f32) -> f32) -> Self {
        self.map_with_id(|_, score| change(score))
    }

    pub fn map_with_id(mut self, change: impl Fn(usize, f32) -> f32) -> Self {
        for (id, score) in self.0.iter_mut().enumerate() {
            if *score != 0.0 {
                *score = change(id, *score);
            }
        }
        self
    }

    /// Scales the scores so that the best one in the reference set is 1.
    pub fn normalized(self, is_reference: impl Fn(usize) -> bool) -> Self {
        let mut top = f32::MIN_POSITIVE;
        for (id, &score) in self.0.iter().enumerate() {
            if score > top && is_reference(id) {
                top = score;
            }
        }
        self.map(|score| (score / top).min(HIGHEST_NORMALIZED))
    }

    /// The scores above 0, by position.
    pub fn positive(&self) -> impl Iterator<Item = Scored> {
        let all = self.0.iter().enumerate().map(|(id, &score)| Scored { id, score });
        all.filter(|scored| scored.score > 0.0)
    }
}

impl Index<usize> for Scores {
    type Output = f32;

    fn index(&self, id: usize) -> &f32 {
        &self.0[id]
    }
}

impl IndexMut<usize> for Scores {
    fn index_mut(&mut self, id: usize) -> &mut f32 {
        &mut self.0[id]
    }
}

/// The highest scores, best first. Of equal scores, the earlier position wins.
pub fn best(mut scored: Vec<Scored>, count: usize) -> Vec<Scored> {
    let order = |a: &Scored, b: &Scored| b.score.total_cmp(&a.score).then(a.id.cmp(&b.id));
    if scored.len() > count {
        scored.select_nth_unstable_by(count, order);
        scored.truncate(count);
    }
    scored.sort_unstable_by(order);
    scored
}

/// Turns scores into probabilities that add up to 1.
pub fn softmax(mut scores: Vec<f32>) -> Vec<f32> {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for score in &mut scores {
        *score = (*score - top).exp();
        total += *score;
    }
    for score in &mut scores {
        *score /= total;
    }
    scores
}
