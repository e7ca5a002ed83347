//! What a call does in a test: assert, skip, exit, or run a callback.

use super::statements::{fails_again, is_empty_sequence};
use super::{Assertion, Ending, Place, Walker};
use crate::review::assertions::{self, is_asserting_name, is_test_handle};
use crate::review::chain::Chain;
use crate::review::claim::Claim;
use crate::review::marks::{self, Effect, Mark};
use crate::review::tree::Node;
use crate::review::vocabulary::Relation;
use crate::wit::review::{Language, NodeKind as Kind, NodeRole as Role};

impl<'a> Walker<'a, '_> {
    pub(super) fn raise(&mut self, node: Node<'a>, place: Place<'a>) {
        if marks::raises_skip(node) {
            self.skip(Mark::new(Effect::Skips, node), place);
        } else if node.mentions("AssertionError")
            || (place.branch.is_some() && !place.is_in_closure)
        {
            self.record(node, vec![Claim::bare(Relation::Unreached)], place);
        }
    }

    pub(super) fn call(&mut self, node: Node<'a>, mut place: Place<'a>) -> Ending<'a> {
        let chain = self.scope.aliases.chain(node);
        if place.is_statement && is_left_pending(node, &chain) {
            place.reach = place.reach.guarded(node);
        }
        let is_call = !node.is(Kind::Member);
        if is_call {
            self.flow.live_calls += usize::from(place.reach.cut_off_by.is_none());
            self.flow.cut_off_by = self.flow.cut_off_by.or(place.reach.cut_off_by);
        }
        let own_name = chain.own_call().map_or(chain.first_name(), |link| link.name);
        let skip = marks::of_statement(node, &chain, self.scope.language)
            .filter(|_| place.is_statement || chain.has_name("importorskip"));
        let skips_by_helper =
            self.scope.skipping.get(own_name).map(|effect| Mark::new(*effect, node));
        if let Some(mark) = skip.or(skips_by_helper) {
            self.skip(mark, place);
        } else if is_call || place.is_statement {
            let claims = self.claims(&chain, place);
            self.record(node, claims, place);
        }
        self.arguments(node, &chain, place);
        if is_call && marks::is_exit(&chain) { Ending::Leaves(node) } else { Ending::Continues }
    }

    fn claims(&self, chain: &Chain<'a>, place: Place<'a>) -> Vec<Claim<'a>> {
        let claims = assertions::claims(chain, self.scope.language);
        if !claims.is_empty() {
            return claims;
        }
        let is_bare_name = self.scope.language == Language::Ruby && chain.links.len() == 1;
        let own = chain.own_call().or(chain.links.first().filter(|_| is_bare_name));
        let asserts_itself = own.filter(|link| {
            self.scope.asserting.contains(link.name)
                || (place.is_statement && is_asserting_name(link.name))
        });
        // A Go helper that is handed the test and returns nothing is there to fail it.
        let takes_handle = chain.links.last().filter(|link| {
            let handle =
                link.arguments.first().is_some_and(|first| matches!(first.text(), "t" | "tb"));
            self.scope.language == Language::Go && place.is_statement && handle
        });
        let Some(link) = asserts_itself.or(takes_handle) else { return Vec::new() };
        let mut operands = link.arguments.clone();
        operands.retain(|operand| !is_test_handle(operand.text()));
        vec![Claim::custom(link.name, operands)]
    }

    /// Walks what a chain is given. Some calls never run a callback, or hide how it ends.
    fn arguments(&mut self, node: Node<'a>, chain: &Chain<'a>, place: Place<'a>) {
        let mut inner = Place { is_statement: false, branch: None, ..place };
        if let Some(root) = chain.root {
            self.walk(root, inner);
            if is_empty_sequence(root) {
                inner.reach = inner.reach.cut_off(node);
            }
        }
        self.assignments.remove(chain.first_name());
        for (position, link) in chain.links.iter().enumerate() {
            let mut here = inner;
            let mut from_here = chain.links[position..].iter();
            let is_caught = from_here.any(|later| match later.name {
                "catch" => {
                    later.name != link.name && later.callback().is_some_and(|it| !fails_again(it))
                }
                "catch_unwind" => place.is_statement || chain.links.len() == position + 1,
                "toThrow" | "throw" | "throws" | "assertThrows" | "Throws" | "ThrowsAny"
                | "assert_raises" | "raise_error" | "suppress" => !chain.has_name("not"),
                name => name == "Exception" && chain.first_name() == "Record",
            });
            if is_caught {
                here.reach = here.reach.caught(node);
            } else if matches!(link.name, "setTimeout" | "setImmediate")
                || self.scope.catching.contains(link.name)
            {
                here.reach = here.reach.guarded(node);
            }
            here.is_in_loop |=
                matches!(link.name, "each" | "forEach" | "each_with_index" | "for_each");
            // An alias brings the arguments of its definition, which are not part of this body.
            for argument in link.arguments.iter().filter(|argument| node.encloses(**argument)) {
                self.walk(*argument, here);
            }
        }
    }

    fn skip(&mut self, mut mark: Mark<'a>, place: Place<'a>) {
        if place.reach.cut_off_by.is_some() {
            return;
        }
        if let Some(guard) = place.reach.last_guard {
            mark.effect = Effect::MaySkip;
            mark.condition = guard.child(Role::Condition);
        }
        self.flow.skips.push(mark);
    }

    pub(super) fn record(
        &mut self,
        mut node: Node<'a>,
        mut claims: Vec<Claim<'a>>,
        mut place: Place<'a>,
    ) {
        let mut fails_when = None;
        // `if got != want { t.Error() }` claims that got equals want.
        if let ([only], Some((branch, condition, taken_when))) = (&claims[..], place.branch)
            && only.relation == Relation::Unreached
        {
            claims = Claim::that(condition, !taken_when);
            fails_when = Some(condition);
            node = branch;
            if place.reach.cut_off_by.is_some_and(|cause| cause.index == branch.index) {
                place.reach.cut_off_by = None;
            }
            place.reach.guards = place.reach.guards.saturating_sub(1);
        }
        for claim in claims {
            let assigned = |operand: &Node| self.assignments.get(operand.text()).copied();
            let assignments: Vec<Node> = claim.operands.iter().filter_map(assigned).collect();
            let value = |assignment: &Node<'a>| assignment.binding().map(|(_, value)| value);
            let value_from = assignments.iter().find(|it| value(it).is_some_and(Node::is_constant));
            let rigged_by = assignments.iter().find(|assignment| {
                let copies =
                    |value: Node| claim.operands.iter().any(|operand| operand.same_as(value));
                claim.relation == Relation::Equal
                    && !claim.is_negated
                    && value(assignment).is_some_and(copies)
            });
            self.flow.assertions.push(Assertion {
                node,
                reach: place.reach,
                fails_when,
                value_from: value_from.copied(),
                rigged_by: rigged_by.copied(),
                is_in_loop: place.is_in_loop,
                claim,
            });
        }
    }
}

/// An assertion on a promise that nothing waits for, so that the test ends first.
fn is_left_pending(call: Node, chain: &Chain) -> bool {
    let promises = ["rejects", "resolves", "eventually", "ThrowsAsync"];
    let before = call.previous_sibling().map_or("", Node::text);
    promises.iter().any(|name| chain.has_name(name)) && !matches!(before, "await" | "return" | "=>")
}
