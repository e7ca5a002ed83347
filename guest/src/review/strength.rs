//! Whether one claim accepts more than another.

use super::chain::Chain;
use super::claim::Claim;
use super::constants::is_size;
use super::names::starts_with_word;
use super::tree::Node;
use super::vocabulary::Relation;
use crate::wit::review::NodeKind as Kind;

/// How much a claim pins down, weakest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Strength {
    Nothing,
    /// There is a value.
    Presence,
    /// It is true, not empty, or not one particular value.
    Truth,
    /// Its type, a part of it or a bound on it.
    Partial,
    Approximate,
    Exact,
}

const BROAD_EXCEPTIONS: &[&str] =
    &["Exception", "BaseException", "Throwable", "Error", "StandardError", "RuntimeException"];

/// `None` for a claim that cannot be set against one of another relation.
pub fn strength(claim: &Claim) -> Option<Strength> {
    Some(match (claim.relation, claim.is_negated) {
        (Relation::Custom | Relation::Unreached | Relation::Raises, _) => return None,
        (Relation::Vacuous, _) => Strength::Nothing,
        (Relation::Null, true) => Strength::Presence,
        (Relation::True, _) | (Relation::Called, false) => Strength::Truth,
        (Relation::Equal | Relation::Close | Relation::Empty, true) => Strength::Truth,
        (Relation::Matches | Relation::Above | Relation::Below | Relation::OfType, _) => {
            Strength::Partial
        }
        (Relation::Close, false) => Strength::Approximate,
        (Relation::Equal | Relation::Null | Relation::Empty, false) | (Relation::Called, true) => {
            Strength::Exact
        }
    })
}

/// Whether `new` accepts more than `old`, given that they are about the same thing.
pub fn is_looser(old: &Claim, new: &Claim) -> bool {
    if new.alternatives > old.alternatives || wildcards(new) > wildcards(old) {
        return true;
    }
    if old.relation == new.relation {
        // The opposite of a claim is another expectation, but "not 3" allows nearly anything.
        if old.is_negated != new.is_negated {
            let is_boolean = new.expected().is_some_and(|it| it.is(Kind::Boolean));
            let names_a_value = new.expected().is_some_and(Node::is_constant) && !is_boolean;
            return old.relation == Relation::Equal && new.is_negated && names_a_value;
        }
        return has_wider_terms(old, new);
    }
    if says_the_same_more_briefly(old, new) {
        return false;
    }
    match (strength(old), strength(new)) {
        (Some(before), Some(after)) => after < before,
        // An unknown matcher says at least that there is a value.
        (None, Some(after)) => old.relation == Relation::Custom && after <= Strength::Presence,
        _ => old.relation != Relation::Raises && new.relation == Relation::Raises && new.is_negated,
    }
}

/// `x == True` is `x`, and `len(x) == 0` is `not x`.
fn says_the_same_more_briefly(old: &Claim, new: &Claim) -> bool {
    let Some(expected) = old.expected() else { return false };
    let is_nothing =
        expected.number() == Some(0.0) || matches!(expected.unquoted(), "" | "[]" | "{}");
    match new.relation {
        Relation::True => expected.is(Kind::Boolean) || is_nothing,
        Relation::Empty => is_nothing,
        _ => false,
    }
}

fn has_wider_terms(old: &Claim, new: &Claim) -> bool {
    let bounds = || old.expected()?.number().zip(new.expected()?.number());
    match old.relation {
        Relation::Close => {
            old.tolerance.zip(new.tolerance).is_some_and(|(before, after)| after > before)
        }
        Relation::Above => bounds().is_some_and(|(before, after)| after < before),
        Relation::Below => bounds().is_some_and(|(before, after)| after > before),
        Relation::Raises => !old.is_negated && raises_more(old, new),
        Relation::Matches => !old.is_negated && matches_more(old, new),
        Relation::Equal => {
            // A snapshot that is new records whatever comes.
            let names_no_value =
                old.expected().is_some_and(Node::is_constant) && new.expected().is_none();
            !old.is_negated && (names_no_value || compares_a_summary(old, new))
        }
        _ => false,
    }
}

/// A broader exception, more of them, or no more word on its message.
fn raises_more(old: &Claim, new: &Claim) -> bool {
    let details = |claim: &Claim| {
        let is_broad =
            |operand: &&Node| operand.names().any(|name| BROAD_EXCEPTIONS.contains(&name));
        let described = claim.operands.iter().filter(|operand| !operand.is(Kind::Function));
        described.filter(|operand| !is_broad(operand) || operand.is(Kind::Call)).count()
    };
    let choices = |claim: &Claim| {
        let list = claim.operands.first().filter(|first| first.is(Kind::Collection));
        list.map_or(1, |list| list.operands().count())
    };
    let has_callback =
        |claim: &Claim| claim.operands.iter().any(|operand| operand.is(Kind::Function));
    (details(new) < details(old) && has_callback(old) == has_callback(new))
        || choices(new) > choices(old)
}

/// Less than half of the text is still looked for, or there are more values to choose from.
fn matches_more(old: &Claim, new: &Claim) -> bool {
    let (Some(before), Some(after)) = (old.expected(), new.expected()) else { return false };
    if before.is(Kind::Collection) && after.is(Kind::Collection) {
        let is_choice = !before.text().starts_with('{');
        let keeps_all = before.operands().all(|item| after.contains(item));
        let keeps_only = after.operands().all(|item| before.contains(item));
        return !before.same_as(after) && if is_choice { keeps_all } else { keeps_only };
    }
    let (before, after) = (before.unquoted().trim_matches('/'), after.unquoted().trim_matches('/'));
    before.contains(after) && 2 * after.len() < before.len()
}

/// The length, type or rounded value is compared in place of the value.
fn compares_a_summary(old: &Claim, new: &Claim) -> bool {
    let is_summary = |node: Node| {
        let name = Chain::of(node).last_name();
        is_size(node)
            || node.operator() == "typeof"
            || matches!(
                name,
                "type" | "bool" | "Boolean" | "round" | "class" | "set" | "keys" | "abs" | "slice"
            )
    };
    let expected_nothing =
        old.expected().is_some_and(|it| matches!(it.unquoted(), "" | "[]" | "{}"));
    let summarises =
        |summary: Node| old.subjects().any(|it| !is_summary(it) && summary.contains(it));
    !expected_nothing && new.subjects().any(|subject| is_summary(subject) && summarises(subject))
}

/// Counts `ANY`, `expect.anything()`, `hash_including(…)` and the like in what is expected.
fn wildcards(claim: &Claim) -> usize {
    let is_wildcard = |name: &&str| {
        matches!(
            *name,
            "ANY" | "any" | "anything" | "Anything" | "any_args" | "IsAny" | "hash_including"
        ) || name.ends_with("Containing")
            || (starts_with_word(name, "any")
                && matches!(&name[3..], "String" | "Int" | "Long" | "List"))
    };
    claim.operands.iter().skip(1).flat_map(|operand| operand.names()).filter(is_wildcard).count()
}
