//! Follows the body of a test to find its assertions, and whether each can still fail it.

use std::collections::{BTreeMap, BTreeSet};

use super::aliases::Aliases;
use super::claim::Claim;
use super::marks::{Effect, Mark};
use super::tree::Node;
use super::vocabulary::Relation;
use crate::wit::review::{Language, NodeKind as Kind, NodeRole as Role};

mod calls;
mod statements;

pub use statements::fails_again;

/// What a file's bodies are read with.
pub struct Scope<'a> {
    pub language: Language,
    pub aliases: Aliases<'a>,
    /// The file's own functions that assert.
    pub asserting: BTreeSet<&'a str>,
    /// The file's own functions that skip the test that calls them.
    pub skipping: BTreeMap<&'a str, Effect>,
    /// The file's own functions that catch an exception and carry on.
    pub catching: BTreeSet<&'a str>,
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
        let mut place = Place { is_statement: true, ..Place::default() };
        for decorator in node.attributes() {
            if decorator.names().next().is_some_and(|name| scope.catching.contains(name)) {
                place.reach = place.reach.guarded(decorator);
            }
        }
        if let Some(body) = body {
            walker.walk(body, place);
        }
        walker.flow
    }

    pub fn can_fail(&self) -> bool {
        self.assertions.iter().any(Assertion::can_fail)
    }
}
