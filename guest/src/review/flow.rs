//! Follows the body of a test to find its assertions, and whether each can still fail it.

use std::collections::{BTreeMap, BTreeSet};

use super::assertions::{self, is_asserting_name, is_test_handle};
use super::chain::{Aliases, Chain};
use super::claim::Claim;
use super::constants::{deciding_value, sides, truth};
use super::marks::{self, Effect, Mark};
use super::tree::Node;
use super::vocabulary::Relation;
use crate::wit::review::{Language, NodeKind as Kind, NodeRole as Role};

/// What a file's bodies are read with.
pub struct Scope<'a> {
    pub language: Language,
    pub aliases: Aliases<'a>,
    /// The file's own functions that assert.
    pub asserting: BTreeSet<&'a str>,
    /// The file's own functions that skip the test that calls them.
    pub skipping: BTreeMap<&'a str, Effect>,
    /// The indices of nodes that are read by themselves, as tests or helpers.
    pub units: BTreeSet<usize>,
}

/// What stands between the start of a test and a point in it.
#[derive(Clone, Copy, Default)]
pub struct Reach<'a> {
    /// What keeps it from ever running.
    pub cut_off_by: Option<Node<'a>>,
    /// What catches its failure.
    pub caught_by: Option<Node<'a>>,
    /// How many conditions it depends on.
    pub guards: u32,
    pub last_guard: Option<Node<'a>>,
}

#[derive(Clone)]
pub struct Assertion<'a> {
    pub node: Node<'a>,
    pub claim: Claim<'a>,
    pub reach: Reach<'a>,
    /// The condition that leads to a call such as `t.Fatal`.
    pub fails_when: Option<Node<'a>>,
    /// The statement that gave an operand its constant value, as in `want := 3`.
    pub value_from: Option<Node<'a>>,
    /// The statement that makes its two sides the same, as in `want = got`.
    pub rigged_by: Option<Node<'a>>,
    pub is_in_loop: bool,
}

#[derive(Default)]
pub struct Flow<'a> {
    pub assertions: Vec<Assertion<'a>>,
    pub skips: Vec<Mark<'a>>,
    /// How many calls can be reached, which is all that a test without assertions has.
    pub live_calls: usize,
    /// The first thing that leaves a call unreachable.
    pub cut_off_by: Option<Node<'a>>,
}

/// Whether the statements after one still run.
#[derive(Clone, Copy)]
enum Ending<'a> {
    Continues,
    MayLeave(Node<'a>),
    Leaves(Node<'a>),
}

#[derive(Clone, Copy, Default)]
struct Place<'a> {
    reach: Reach<'a>,
    /// The branch that this is directly in: its node, its condition and the value that leads here.
    branch: Option<(Node<'a>, Node<'a>, bool)>,
    is_in_closure: bool,
    is_in_loop: bool,
    is_statement: bool,
}

struct Walker<'a, 's> {
    scope: &'s Scope<'a>,
    whole: Node<'a>,
    flow: Flow<'a>,
    /// The last assignment to each name that nothing has mentioned since.
    assignments: BTreeMap<&'a str, Node<'a>>,
}

impl Assertion<'_> {
    pub fn can_fail(&self) -> bool {
        let is_reached = self.reach.cut_off_by.is_none() && self.reach.caught_by.is_none();
        is_reached && self.claim.relation != Relation::Vacuous
    }
}

impl<'a> Reach<'a> {
    fn guarded(self, guard: Node<'a>) -> Self {
        Self { guards: self.guards + 1, last_guard: Some(guard), ..self }
    }

    fn cut_off(self, cause: Node<'a>) -> Self {
        Self { cut_off_by: self.cut_off_by.or(Some(cause)), ..self }
    }

    fn caught(self, catcher: Node<'a>) -> Self {
        Self { caught_by: Some(catcher), ..self }
    }
}

impl<'a> Flow<'a> {
    /// Reads the body of a function, or the statements of a file.
    pub fn of(node: Node<'a>, scope: &Scope<'a>) -> Self {
        let mut walker =
            Walker { scope, whole: node, flow: Flow::default(), assignments: BTreeMap::new() };
        let body = if node.is(Kind::Function) { node.child(Role::Body) } else { Some(node) };
        if let Some(body) = body {
            walker.walk(body, Place { is_statement: true, ..Place::default() });
        }
        walker.flow
    }

    pub fn can_fail(&self) -> bool {
        self.assertions.iter().any(Assertion::can_fail)
    }
}

impl<'a> Walker<'a, '_> {
    fn walk(&mut self, node: Node<'a>, place: Place<'a>) -> Ending<'a> {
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
            Kind::Name => drop(self.assignments.remove(node.text())),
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
            if self.fails_again(handler) {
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

    fn fails_again(&self, handler: Node<'a>) -> bool {
        handler.subtree().any(|node| {
            let is_call = matches!(node.kind(), Kind::Call | Kind::Name);
            let rethrows =
                matches!(node.text(), "raise" | "fail" | "flunk" | "reject" | "done" | "Fail");
            (node.is(Kind::Raise) && !marks::raises_skip(node)) || (is_call && rethrows)
        })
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
            _ => drop(self.parts(node, Place { is_statement: false, ..place })),
        }
        if let Some((target, _)) = binding {
            self.assignments.insert(target.text(), node);
        }
    }

    fn raise(&mut self, node: Node<'a>, place: Place<'a>) {
        if marks::raises_skip(node) {
            self.skip(Mark::new(Effect::Skips, node), place);
        } else if node.mentions("AssertionError")
            || (place.branch.is_some() && !place.is_in_closure)
        {
            self.record(node, vec![Claim::bare(Relation::Unreached)], place);
        }
    }

    fn call(&mut self, node: Node<'a>, place: Place<'a>) -> Ending<'a> {
        let chain = self.scope.aliases.chain(node);
        let is_call = !node.is(Kind::Member);
        if is_call {
            self.flow.live_calls += usize::from(place.reach.cut_off_by.is_none());
            self.flow.cut_off_by = self.flow.cut_off_by.or(place.reach.cut_off_by);
        }
        let own_name = chain.own_call().map_or(chain.first_name(), |link| link.name);
        let skip =
            marks::of_statement(node, &chain, self.scope.language).filter(|_| place.is_statement);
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
            let handle = link.arguments.first().is_some_and(|first| is_test_handle(first.text()));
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
                    later.name != link.name
                        && later.callback().is_some_and(|it| !self.fails_again(it))
                }
                "catch_unwind" => place.is_statement || chain.links.len() == position + 1,
                "toThrow" | "throw" | "throws" | "assertThrows" | "Throws" | "ThrowsAny"
                | "assert_raises" | "raise_error" | "suppress" => !chain.has_name("not"),
                name => name == "Exception" && chain.first_name() == "Record",
            });
            if is_caught {
                here.reach = here.reach.caught(node);
            } else if matches!(link.name, "setTimeout" | "setImmediate") {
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

    fn record(&mut self, mut node: Node<'a>, mut claims: Vec<Claim<'a>>, mut place: Place<'a>) {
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
fn is_empty_sequence(node: Node) -> bool {
    let is_empty_list = node.is(Kind::Collection) && node.operands().next().is_none();
    is_empty_list || matches!(node.text(), "range(0)" | "0..0" | "0")
}
