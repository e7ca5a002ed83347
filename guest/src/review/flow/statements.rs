//! How blocks, branches, loops and handlers decide what runs.

use super::{Assertion, Ending, Place, Walker};
use crate::review::claim::Claim;
use crate::review::constants::{deciding_value, sides, truth};
use crate::review::marks;
use crate::review::tree::Node;
use crate::wit::review::{Language, NodeKind as Kind, NodeRole as Role};

impl<'a> Walker<'a, '_> {
    pub(super) fn walk(&mut self, node: Node<'a>, place: Place<'a>) -> Ending<'a> {
        if self.scope.units.contains(&node.index) {
            return Ending::Continues;
        }
        match node.kind() {
            Kind::Block => return self.block(node, place),
            Kind::Branch => return self.branch(node, place),
            Kind::Loop => return self.repeat(node, place),
            Kind::Jump => {
                self.parts(node, Place { is_statement: true, ..place });
                return Ending::Leaves(node);
            }
            Kind::Call | Kind::Member => return self.call(node, place),
            // Ruby calls a method by its bare name.
            Kind::Name if place.is_statement && self.scope.language == Language::Ruby => {
                return self.call(node, place);
            }
            Kind::Name => _ = self.assignments.remove(node.text()),
            Kind::Assertion => {
                let claims = node.operands().next().map(|condition| Claim::that(condition, true));
                self.record(node, claims.unwrap_or_default(), place);
                self.flow.live_calls += usize::from(place.reach.cut_off_by.is_none());
            }
            Kind::Raise => self.raise(node, place),
            Kind::Function => self.closure(node, node.name(), place),
            Kind::Assignment => self.assignment(node, place),
            Kind::GuardedBlock => return self.guarded_block(node, place),
            Kind::Binary if deciding_value(node).is_some() => {
                return self.lazy_operator(node, place);
            }
            Kind::Wait => return self.parts(node, place),
            _ => return self.parts(node, Place { is_statement: false, ..place }),
        }
        Ending::Continues
    }

    /// Walks children that need not all run, such as the arms of a `switch`.
    fn parts(&mut self, node: Node<'a>, place: Place<'a>) -> Ending<'a> {
        let mut ending = Ending::Continues;
        let protected = self.protected(node, Place { branch: None, ..place });
        for child in node.operands() {
            let here =
                if child.is(Kind::Handler) { Place { branch: None, ..place } } else { protected };
            if let Ending::Leaves(cause) | Ending::MayLeave(cause) = self.walk(child, here)
                && cause.operator() != "break"
                && !child.is(Kind::Handler)
            {
                ending = Ending::MayLeave(cause);
            }
        }
        ending
    }

    fn block(&mut self, node: Node<'a>, outer: Place<'a>) -> Ending<'a> {
        let mut place = self.protected(node, Place { is_statement: true, ..outer });
        let mut ending = Ending::Continues;
        for statement in node.operands() {
            if statement.is(Kind::Handler) {
                self.walk(statement, outer);
                continue;
            }
            if let Some(recovery) = silent_recovery(statement) {
                place.reach = place.reach.guarded(recovery);
            }
            let before = self.flow.assertions.len();
            match self.walk(statement, place) {
                Ending::Leaves(cause) => {
                    place.reach = place.reach.cut_off(cause);
                    ending = Ending::Leaves(cause);
                }
                // To leave after asserting something is one way through the test, and no way round it.
                Ending::MayLeave(cause) if !self.asserted_since(before) => {
                    place.reach = place.reach.guarded(statement);
                    if matches!(ending, Ending::Continues) {
                        ending = Ending::MayLeave(cause);
                    }
                }
                _ => {}
            }
        }
        ending
    }

    /// The place for what the handlers among a node's children protect.
    fn protected(&self, node: Node<'a>, mut place: Place<'a>) -> Place<'a> {
        for handler in node.children().filter(|child| child.is(Kind::Handler)) {
            if fails_again(handler) {
                continue;
            }
            place.reach = if catches_failures(handler) {
                place.reach.caught(handler)
            } else {
                place.reach.guarded(handler)
            };
        }
        place
    }

    fn branch(&mut self, node: Node<'a>, place: Place<'a>) -> Ending<'a> {
        let Some(condition) = node.child(Role::Condition) else { return self.parts(node, place) };
        let is_arm = |child: &Node| matches!(child.role(), Role::Body | Role::Otherwise);
        let inner = Place { is_statement: false, branch: None, ..place };
        for setup in node.operands().filter(|it| !is_arm(it) && it.role() != Role::Condition) {
            self.walk(setup, inner);
        }
        let (start, known) = (self.flow.assertions.len(), truth(condition));
        let (mut ending, mut asserting_arms) = (Ending::Continues, 0);
        for arm in node.operands().filter(is_arm) {
            let taken_when = (arm.role() == Role::Body) != node.has_token("unless");
            let reach = match known {
                Some(value) if value == taken_when => place.reach,
                Some(_) => place.reach.cut_off(node),
                None => place.reach.guarded(node),
            };
            let before = self.flow.assertions.len();
            let branch = Some((node, condition, taken_when));
            match (self.walk(arm, Place { reach, branch, is_statement: true, ..place }), known) {
                (_, Some(value)) if value != taken_when => {}
                (Ending::Leaves(cause), Some(_)) => ending = Ending::Leaves(cause),
                (Ending::Leaves(cause) | Ending::MayLeave(cause), _) => {
                    ending = Ending::MayLeave(cause)
                }
                (Ending::Continues, _) => {}
            }
            asserting_arms += usize::from(self.asserted_since(before));
        }
        // If every way through asserts something, the condition lets nothing escape.
        if asserting_arms > 1 && known.is_none() {
            for assertion in &mut self.flow.assertions[start..] {
                assertion.reach.guards = assertion.reach.guards.saturating_sub(1);
            }
        }
        self.walk(condition, inner);
        ending
    }

    /// `a && b` and `a or b`, where the right side may not run.
    fn lazy_operator(&mut self, node: Node<'a>, place: Place<'a>) -> Ending<'a> {
        let Some((left, right)) = sides(node) else { return self.parts(node, place) };
        self.walk(left, place);
        let reach = match truth(left) {
            None => place.reach.guarded(node),
            known if known == deciding_value(node) => place.reach.cut_off(node),
            Some(_) => place.reach,
        };
        match self.walk(right, Place { reach, ..place }) {
            Ending::Leaves(cause) => Ending::MayLeave(cause),
            ending => ending,
        }
    }

    fn repeat(&mut self, node: Node<'a>, place: Place<'a>) -> Ending<'a> {
        let mut inner = Place { is_in_loop: true, is_statement: true, ..place };
        let goes_on_when = !node.has_token("until");
        let never_starts = node.child(Role::Condition).and_then(truth) == Some(!goes_on_when);
        if never_starts || node.child(Role::Value).is_some_and(is_empty_sequence) {
            inner.reach = inner.reach.cut_off(node);
        }
        match self.parts(node, inner) {
            Ending::MayLeave(cause) if cause.operator() == "return" => Ending::MayLeave(cause),
            _ => Ending::Continues,
        }
    }

    /// Python's `with`, whose manager may absorb a failure.
    fn guarded_block(&mut self, node: Node<'a>, place: Place<'a>) -> Ending<'a> {
        let mut inner = place;
        for manager in node.operands().filter(|child| child.role() != Role::Body) {
            self.walk(manager, place);
            let absorbs =
                manager.names().any(|name| matches!(name, "suppress" | "raises" | "assertRaises"));
            if absorbs && catches_failures(manager) {
                inner.reach = inner.reach.caught(manager);
            }
        }
        node.child(Role::Body).map_or(Ending::Continues, |body| self.walk(body, inner))
    }

    fn closure(&mut self, node: Node<'a>, name: &str, place: Place<'a>) {
        let mut inner = Place { is_in_closure: true, is_statement: true, branch: None, ..place };
        let is_decorated = !node.attributes().is_empty();
        let is_local = place.is_statement && !node.has_token("public") && !is_decorated;
        let is_never_used = is_local
            && (name.is_empty() || self.whole.names().filter(|it| *it == name).count() == 1);
        if is_never_used {
            inner.reach = inner.reach.cut_off(node);
        }
        if let Some(body) = node.child(Role::Body) {
            self.walk(body, inner);
        }
    }

    fn assignment(&mut self, node: Node<'a>, place: Place<'a>) {
        let binding = node.binding().filter(|(target, _)| target.is(Kind::Name));
        match binding {
            Some((target, value)) if value.is(Kind::Function) => {
                let is_declared =
                    node.child(Role::Name).is_some() || self.scope.language != Language::Javascript;
                self.closure(value, target.text(), Place { is_statement: is_declared, ..place });
            }
            _ => _ = self.parts(node, Place { is_statement: false, ..place }),
        }
        if let Some((target, _)) = binding {
            self.assignments.insert(target.text(), node);
        }
    }

    fn asserted_since(&self, start: usize) -> bool {
        self.flow.assertions[start..].iter().any(Assertion::can_fail)
    }
}

/// Whether a handler names no exception, or one that a failed assertion is a kind of.
fn catches_failures(handler: Node) -> bool {
    let head = handler.children().filter(|child| !child.is(Kind::Block));
    let is_type = |name: &&str| name.starts_with(char::is_uppercase);
    let mut types = head.flat_map(Node::names).filter(is_type).peekable();
    let broad = ["Exception", "BaseException", "Throwable", "Error"];
    let of_tests = ["Assert", "Expectation", "Xunit", "ComparisonFailure"];
    types.peek().is_none()
        || types.any(|name| broad.contains(&name) || of_tests.iter().any(|it| name.contains(it)))
}

/// Go's `defer func() { recover() }()`, which hides a panic in what follows.
fn silent_recovery(statement: Node) -> Option<Node> {
    let recovers = statement.has_token("defer") && statement.mentions("recover");
    let reports =
        || statement.names().any(|name| name.starts_with("Fatal") || name.starts_with("Error"));
    (recovers && !reports()).then_some(statement)
}

/// `[]`, `range(0)` or `0..0`.
pub(super) fn is_empty_sequence(node: Node) -> bool {
    let is_empty_list = node.is(Kind::Collection) && node.operands().next().is_none();
    is_empty_list || matches!(node.text(), "range(0)" | "0..0" | "0")
}

/// Whether a handler passes on the failure that it caught.
pub fn fails_again(handler: Node) -> bool {
    handler.subtree().any(|node| match node.kind() {
        Kind::Raise => !marks::raises_skip(node),
        Kind::Name => {
            matches!(node.text(), "raise" | "fail" | "flunk" | "reject" | "done" | "Fail")
        }
        _ => false,
    })
}
