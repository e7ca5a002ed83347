//! Which assertion of a test became which, and how the two differ.

use std::collections::{BTreeMap, BTreeSet};

use super::flow::Assertion;
use super::pairing::Pairing;
use super::parts::Parts;
use super::strength::{Strength, is_looser, strength};
use super::tree::Node;
use super::vocabulary::Relation;

/// Pairs assertions from the surest likeness down to mere order.
pub fn pair_assertions(old: &[Assertion], new: &[Assertion]) -> Pairing {
    let mut pairing = Pairing::new(old.len(), new.len());
    pairing.by_key(old, new, |it| {
        Some((it.node.fingerprint(), it.claim.fingerprint(), it.can_fail(), it.reach.guards))
    });
    pairing.by_key(old, new, |it| Some((it.claim.fingerprint(), it.can_fail())));
    pairing.by_key(old, new, |it| Some(it.claim.fingerprint()));
    let parts = |assertions: &[Assertion], unpaired: Vec<usize>| -> BTreeMap<usize, Parts> {
        unpaired.into_iter().map(|at| (at, Parts::of([assertions[at].node]))).collect()
    };
    let (old_parts, new_parts) =
        (parts(old, pairing.unpaired_old()), parts(new, pairing.unpaired_new()));
    pairing.by_score(|in_place, before, after| {
        let (lost, candidate) = (&old[before], &new[after]);
        if !lost.can_fail() {
            return None;
        }
        let likeness = old_parts[&before].similarity(&new_parts[&after]);
        // A shared subject counts most, then standing in the same place, and likeness least.
        let rank = match (share_a_subject(lost, candidate), candidate.can_fail()) {
            (true, true) if !is_loosened(lost, candidate) => 8.0,
            (true, _) => 6.0,
            (false, false) if in_place => 3.0,
            (false, true) if !is_loosened(lost, candidate) => 2.0,
            (false, _) => 0.0,
        };
        Some(rank + if in_place { 2.0 } else { 0.0 } + likeness)
    });
    pairing
}

fn share_a_subject(old: &Assertion, new: &Assertion) -> bool {
    let overlap = |a: Node, b: Node| a.contains(b) || b.contains(a);
    old.claim.subjects().any(|before| new.claim.subjects().any(|after| overlap(before, after)))
}

pub fn is_loosened(old: &Assertion, new: &Assertion) -> bool {
    let both_raise =
        old.claim.relation == Relation::Raises && new.claim.relation == Relation::Raises;
    if both_raise || share_a_subject(old, new) {
        return is_looser(&old.claim, &new.claim);
    }
    // Of another subject, only a claim that says next to nothing is surely less.
    let says_little =
        strength(&new.claim) == Some(Strength::Presence) || new.claim.relation == Relation::OfType;
    says_little && strength(&old.claim) >= Some(Strength::Approximate)
}

/// Whether one new assertion can stand for several old ones: a helper, a loop or a whole value.
pub fn takes_in(new: &Assertion, lost: &Assertion) -> bool {
    let is_whole = |whole: Node| {
        lost.claim.subjects().any(|part| part.contains(whole) && !part.same_as(whole))
    };
    let compares_the_whole =
        new.claim.relation == Relation::Equal && new.claim.subjects().any(is_whole);
    let replaces_try =
        new.claim.relation == Relation::Raises && lost.claim.relation == Relation::Unreached;
    let is_new_helper =
        new.claim.relation == Relation::Custom && !new.claim.same_helper(&lost.claim);
    is_new_helper || (new.is_in_loop && !lost.is_in_loop) || compares_the_whole || replaces_try
}

pub fn expects_another_value(old: &Assertion, new: &Assertion) -> bool {
    let constants = |assertion: &Assertion| -> BTreeSet<u64> {
        let parts = assertion.claim.operands.iter().flat_map(|operand| operand.subtree());
        parts.filter(|part| part.is_literal()).map(Node::fingerprint).collect()
    };
    let same_subject =
        old.claim.operands.iter().any(|a| new.claim.operands.iter().any(|b| a.same_as(*b)));
    let is_flipped =
        old.claim.relation == new.claim.relation && old.claim.is_negated != new.claim.is_negated;
    let names_another = old.claim.relation == new.claim.relation && same_subject;
    let lost_a_constant = !constants(old).is_subset(&constants(new));
    is_flipped || names_another || lost_a_constant
}

/// The two assertions, or else the operands that differ, which a heredoc puts outside them.
pub fn differing_text<'a>(old: &Assertion<'a>, new: &Assertion<'a>) -> (Node<'a>, Node<'a>) {
    if old.node.text() != new.node.text() {
        return (old.node, new.node);
    }
    let mut parts = old.node.subtree().zip(new.node.subtree());
    parts.find(|(a, b)| a.is_leaf() && !a.same_as(*b)).unwrap_or((old.node, new.node))
}
