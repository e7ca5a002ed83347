//! Which test of the change is which test of the base, after moves, renames and merges.

use std::collections::BTreeMap;

use super::names::words;
use super::outline::{Outline, Unit};
use super::pairing::Pairing;
use super::parts::Parts;
use super::tree::Node;
use crate::wit::review::NodeKind as Kind;

// These shares were set on the commits that docs/review.md names as tuned to.
/// Two tests in the same place are one, renamed and edited, if the likeness of their bodies and
/// half that of their titles come to this.
const ALIKE_IN_PLACE: f32 = 0.5;
/// Bodies less alike than this are different tests, whatever their titles.
const BARELY_ALIKE: f32 = 0.2;
/// Tests in different places must have bodies this alike, as neighbours often differ in one value.
const ALIKE_ELSEWHERE: f32 = 0.85;
/// The share of a test's names that another must use, with all its literals, to have taken it in.
const NAMES_TAKEN_IN: f32 = 0.7;

pub fn pair_tests(old: &[&Unit], new: &[&Unit]) -> Pairing {
    let mut pairing = Pairing::new(old.len(), new.len());
    let is_named = |test: &&Unit| !test.name.is_empty();
    pairing.by_key(old, new, |test| Some((place(test), test.body.fingerprint())));
    pairing.by_key(old, new, |test| is_named(test).then(|| (test.name, test.body.fingerprint())));
    pairing.by_key(old, new, |test| is_named(test).then(|| place(test)));

    let likenesses = |tests: &[&Unit], unpaired: Vec<usize>| -> BTreeMap<usize, (Parts, Parts)> {
        let parts = |test: &Unit| (Parts::of([test.body]), title_words(test));
        unpaired.into_iter().map(|position| (position, parts(tests[position]))).collect()
    };
    let (old_parts, new_parts) =
        (likenesses(old, pairing.unpaired_old()), likenesses(new, pairing.unpaired_new()));
    pairing.by_score(|in_place, before, after| {
        let ((old_body, old_title), (new_body, new_title)) =
            (&old_parts[&before], &new_parts[&after]);
        let (body, title) = (old_body.similarity(new_body), old_title.similarity(new_title));
        let same_name = is_named(&old[before]) && old[before].name == new[after].name;
        let is_same_test = if in_place {
            same_name || (body >= BARELY_ALIKE && body + title / 2.0 >= ALIKE_IN_PLACE)
        } else {
            body >= ALIKE_ELSEWHERE || (same_name && body >= BARELY_ALIKE)
        };
        is_same_test.then_some(body + title / 2.0 + if in_place { 0.2 } else { 0.0 })
    });
    // What is left when there were too many to compare each with each.
    pairing.by_key(old, new, |test| Some(test.body.fingerprint()));
    pairing
}

fn place<'a>(unit: &Unit<'a>) -> (&'a str, Vec<&'a str>, &'a str) {
    (unit.path.whole, unit.suites.clone(), unit.name)
}

fn title_words(test: &Unit) -> Parts {
    let mut words = words(test.name);
    words.retain(|word| !matches!(word.as_str(), "test" | "should" | "it" | "a" | "an" | "the"));
    Parts::of_words(&words)
}

pub fn pair_helpers(old: &[&Unit], new: &[&Unit]) -> Pairing {
    let mut pairing = Pairing::new(old.len(), new.len());
    let parameters =
        |helper: &&Unit| helper.node.child_of_kind(Kind::Parameters).map(Node::fingerprint);
    pairing.by_key(old, new, |helper| Some((place(helper), helper.body.fingerprint())));
    pairing.by_key(old, new, |helper| Some((place(helper), parameters(helper))));
    pairing.by_key(old, new, |helper| Some(place(helper)));
    pairing
}

pub fn has_same_contents(old: &Unit, new: &Unit) -> bool {
    let rows = |test: &Unit| test.cases.iter().map(|row| row.fingerprint()).collect::<Vec<_>>();
    old.body.same_as(new.body) && rows(old) == rows(new)
}

/// The new functions that no changed file mentions apart from their definition, by position.
pub fn unused_helpers<'u, 'a>(
    helpers: &[&'u Unit<'a>],
    pairing: &Pairing,
    files: &[Outline],
) -> BTreeMap<usize, &'u Unit<'a>> {
    let mut new: BTreeMap<usize, &Unit> =
        pairing.unpaired_new().into_iter().map(|it| (it, helpers[it])).collect();
    new.retain(|_, helper| !helper.name.is_empty());
    if new.is_empty() {
        return new;
    }
    let mut mentions: BTreeMap<&str, usize> = new.values().map(|helper| (helper.name, 0)).collect();
    for node in files.iter().flat_map(|file| file.root.subtree()).filter(|node| node.is(Kind::Name))
    {
        if let Some(count) = mentions.get_mut(node.text()).filter(|_| !node.is_foreign_member()) {
            *count += 1;
        }
    }
    // Many functions of one name, each in its own class, are definitions and no uses.
    for helper in new.values() {
        mentions.entry(helper.name).and_modify(|count| *count = count.saturating_sub(1));
    }
    new.retain(|_, helper| mentions[helper.name] == 0);
    new
}

pub fn is_former_test(test: &Unit, function: &Unit) -> bool {
    let keeps_name = function.name.to_ascii_lowercase().trim_start_matches('_')
        == test.name.to_ascii_lowercase();
    let is_alike =
        || Parts::of([test.body]).similarity(&Parts::of([function.body])) >= ALIKE_ELSEWHERE;
    test.path.whole == function.path.whole && (keeps_name || is_alike())
}

pub fn became_a_helper(test: &Unit, helpers: &[&Unit], pairing: &Pairing) -> bool {
    let mut new_helpers = pairing.unpaired_new().into_iter().map(|position| helpers[position]);
    new_helpers.any(|helper| !helper.name.is_empty() && helper.body.same_as(test.body))
}

/// A new or changed test, which may have taken others in as statements or as rows of a table.
pub struct Successor<'s, 'a> {
    pub test: &'s Unit<'a>,
    parts: Parts,
    parts_before: Parts,
}

pub fn successors<'s, 'a>(
    old: &[&'s Unit<'a>],
    new: &[&'s Unit<'a>],
    pairing: &Pairing,
) -> Vec<Successor<'s, 'a>> {
    let parts = |test: &Unit| Parts::of(test.cases.iter().copied().chain([test.body]));
    let mut successors = Vec::new();
    for (position, test) in new.iter().enumerate() {
        let was = pairing.old_of(position).map(|partner| old[partner]);
        if test.may_run()
            && test.flow.can_fail()
            && was.is_none_or(|was| !has_same_contents(was, test))
        {
            successors.push(Successor {
                test,
                parts: parts(test),
                parts_before: was.map_or(Parts::of([]), parts),
            });
        }
    }
    successors
}

impl Successor<'_, '_> {
    pub fn has_taken_in(&self, gone: &Unit) -> bool {
        let covers = |parts: &Parts| {
            let mut literals = gone.body.subtree().filter(|node| node.is_literal());
            if !literals.all(|literal| parts.has(literal)) {
                return false;
            }
            let names = gone.body.subtree().filter(|node| node.is(Kind::Name));
            let names: BTreeMap<&str, Node> = names.map(|name| (name.text(), name)).collect();
            let used = names.values().filter(|name| parts.has(**name)).count();
            used as f32 >= NAMES_TAKEN_IN * names.len().max(1) as f32
        };
        let has_room = !self.test.cases.is_empty()
            || self.test.flow.assertions.len() >= gone.flow.assertions.len();
        has_room && covers(&self.parts) && !covers(&self.parts_before)
    }
}
