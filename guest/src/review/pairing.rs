//! Finds what each item of the base has become: a test, a helper, an assertion or a row.

use std::collections::{BTreeMap, VecDeque};

/// Past this many comparisons, items are paired only by what they have exactly in common.
pub const MOST_COMPARISONS: usize = 250_000;

/// Positions in an old list, each with at most one in a new list.
pub struct Pairing {
    new_of_old: Vec<Option<usize>>,
    old_of_new: Vec<Option<usize>>,
}

impl Pairing {
    pub fn new(old_count: usize, new_count: usize) -> Self {
        Self { new_of_old: vec![None; old_count], old_of_new: vec![None; new_count] }
    }

    pub fn new_of(&self, old: usize) -> Option<usize> {
        self.new_of_old[old]
    }

    pub fn old_of(&self, new: usize) -> Option<usize> {
        self.old_of_new[new]
    }

    pub fn unpaired_old(&self) -> Vec<usize> {
        (0..self.new_of_old.len()).filter(|old| self.new_of(*old).is_none()).collect()
    }

    pub fn unpaired_new(&self) -> Vec<usize> {
        (0..self.old_of_new.len()).filter(|new| self.old_of(*new).is_none()).collect()
    }

    /// Pairs unpaired items that have the same key, in order.
    pub fn by_key<T, K: Ord>(&mut self, old: &[T], new: &[T], key: impl Fn(&T) -> Option<K>) {
        let mut waiting: BTreeMap<K, VecDeque<usize>> = BTreeMap::new();
        for position in self.unpaired_new() {
            if let Some(key) = key(&new[position]) {
                waiting.entry(key).or_default().push_back(position);
            }
        }
        for position in self.unpaired_old() {
            let queue = key(&old[position]).and_then(|key| waiting.get_mut(&key));
            if let Some(partner) = queue.and_then(VecDeque::pop_front) {
                self.join(position, partner);
            }
        }
    }

    /// Pairs unpaired items by a score, best first. Those with no score are not paired. `score` is
    /// told whether the two stand in the same place: after the same paired item, or before it.
    pub fn by_score(&mut self, score: impl Fn(bool, usize, usize) -> Option<f32>) {
        let (old, new) = (self.unpaired_old(), self.unpaired_new());
        if old.is_empty() || old.len().saturating_mul(new.len()) > MOST_COMPARISONS {
            return;
        }
        let own_positions: Vec<_> =
            self.old_of_new.iter().enumerate().map(|(new, old)| old.map(|_| new)).collect();
        let (old_places, new_places) = (places(&self.new_of_old), places(&own_positions));
        let mut scored = Vec::new();
        for &old in &old {
            for &new in &new {
                let (here, there) = (old_places[old], new_places[new]);
                let in_place = here.after == there.after || here.before == there.before;
                if let Some(score) = score(in_place, old, new) {
                    scored.push((score, old, new));
                }
            }
        }
        // The sort is stable, so ties go by position.
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, old, new) in scored {
            if self.new_of(old).is_none() && self.old_of(new).is_none() {
                self.join(old, new);
            }
        }
    }

    fn join(&mut self, old: usize, new: usize) {
        self.new_of_old[old] = Some(new);
        self.old_of_new[new] = Some(old);
    }
}

/// The nearest paired items on each side of one, by their positions in the new list.
#[derive(Clone, Copy, Default)]
struct Place {
    after: Option<usize>,
    before: Option<usize>,
}

fn places(paired: &[Option<usize>]) -> Vec<Place> {
    let mut places = vec![Place::default(); paired.len()];
    for position in 1..paired.len() {
        places[position].after = paired[position - 1].or(places[position - 1].after);
    }
    for position in (1..paired.len()).rev() {
        places[position - 1].before = paired[position].or(places[position].before);
    }
    places
}
