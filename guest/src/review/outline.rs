//! The tests and helpers of one version of a file, each with all that decides whether it runs.

use super::flow::Flow;
use super::marks::{Effect, Mark};
use super::paths::Path;
use super::tree::Node;
use crate::wit::review::NodeRole as Role;

/// A test, or a function that tests may call.
pub struct Unit<'a> {
    pub path: Path<'a>,
    pub suites: Vec<&'a str>,
    pub name: &'a str,
    /// Its whole declaration.
    pub node: Node<'a>,
    pub body: Node<'a>,
    /// Its own and those of everything around it.
    pub marks: Vec<Mark<'a>>,
    /// What keeps a runner from collecting it.
    pub hidden_by: Option<Node<'a>>,
    /// The rows of the tables that it runs over.
    pub cases: Vec<Node<'a>>,
    pub flow: Flow<'a>,
    /// The function that `body` belongs to. A macro, and a test with only a title, have none.
    pub function: Option<Node<'a>>,
}

pub struct Outline<'a> {
    pub path: Path<'a>,
    pub root: Node<'a>,
    pub tests: Vec<Unit<'a>>,
    /// The last is the file's own statements, under an empty name.
    pub helpers: Vec<Unit<'a>>,
    /// Rust's `mod name;`, with the marks on it.
    pub modules: Vec<(Node<'a>, Vec<Mark<'a>>)>,
}

impl<'a> Unit<'a> {
    /// Whether it runs at all, in some setting.
    pub fn may_run(&self) -> bool {
        self.all_marks().all(|mark| mark.effect != Effect::Skips)
    }

    pub fn all_marks(&self) -> impl Iterator<Item = &Mark<'a>> {
        self.marks.iter().chain(&self.flow.skips)
    }

    pub fn line(&self) -> u32 {
        self.node.child(Role::Name).unwrap_or(self.node).line()
    }

    /// Its name, or that of its suite for RSpec's `it { … }`.
    pub fn title(&self) -> &'a str {
        if self.name.is_empty() { self.suites.last().copied().unwrap_or("") } else { self.name }
    }
}
