//! Measures how alike two pieces of code are, by the parts that they share.

use super::tree::{Node, hash_text};
use crate::wit::review::NodeKind as Kind;

/// A longer literal is also compared by its first words.
const LONG_TEXT_BYTES: usize = 30;
const MOST_WORDS: usize = 30;

/// The fingerprints of some nodes and everything inside them, sorted.
pub struct Parts(Vec<u64>);

impl Parts {
    pub fn of<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Self {
        let inside = nodes.into_iter().flat_map(Node::subtree).filter(|it| !it.is(Kind::Token));
        let mut fingerprints = Vec::new();
        for node in inside {
            fingerprints.push(node.fingerprint());
            // Where a test is mostly one long text, an edit to it should not change everything.
            if node.is_leaf() && node.text().len() > LONG_TEXT_BYTES {
                let words = node.text().split(|c: char| !c.is_alphanumeric());
                fingerprints
                    .extend(words.filter(|word| !word.is_empty()).take(MOST_WORDS).map(hash_text));
            }
        }
        fingerprints.sort_unstable();
        Self(fingerprints)
    }

    pub fn of_words(words: &[String]) -> Self {
        let mut hashes: Vec<u64> = words.iter().map(|word| hash_text(word)).collect();
        hashes.sort_unstable();
        Self(hashes)
    }

    pub fn has(&self, node: Node) -> bool {
        self.0.binary_search(&node.fingerprint()).is_ok()
    }

    /// Dice's coefficient: 0 if nothing is shared, and 1 if everything is.
    pub fn similarity(&self, other: &Self) -> f32 {
        let (mut here, mut there, mut shared) = (0, 0, 0);
        while here < self.0.len() && there < other.0.len() {
            let (a, b) = (self.0[here], other.0[there]);
            shared += usize::from(a == b);
            here += usize::from(a <= b);
            there += usize::from(b <= a);
        }
        2.0 * shared as f32 / (self.0.len() + other.0.len()).max(1) as f32
    }
}
