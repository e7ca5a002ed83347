//! Reads `a.b(x).c(y)` as a list of named links, however a language builds its calls.

use super::tree::Node;
use crate::wit::review::NodeKind as Kind;

#[derive(Clone)]
pub struct Link<'a> {
    /// Empty for an index, or for calling what a call returned.
    pub name: &'a str,
    /// What comes before the dot.
    pub receiver: Option<Node<'a>>,
    /// A trailing block counts as the last argument.
    pub arguments: Vec<Node<'a>>,
    pub is_called: bool,
}

#[derive(Clone, Default)]
pub struct Chain<'a> {
    /// What the chain starts from, if that is not a name.
    pub root: Option<Node<'a>>,
    pub links: Vec<Link<'a>>,
}

impl<'a> Link<'a> {
    fn new(name: &'a str, receiver: Option<Node<'a>>) -> Self {
        Self { name, receiver, arguments: Vec::new(), is_called: false }
    }

    /// The arguments that are not named.
    pub fn positional(&self) -> Vec<Node<'a>> {
        self.arguments.iter().copied().filter(|it| !it.is(Kind::Pair)).collect()
    }

    pub fn callback(&self) -> Option<Node<'a>> {
        self.arguments.iter().copied().rfind(|it| it.is(Kind::Function))
    }
}

impl<'a> Chain<'a> {
    pub fn of(node: Node<'a>) -> Self {
        let mut chain = Self::default();
        chain.append(node);
        chain
    }

    pub fn first_name(&self) -> &'a str {
        self.links.first().filter(|_| self.root.is_none()).map_or("", |link| link.name)
    }

    pub fn last_name(&self) -> &'a str {
        self.links.last().map_or("", |link| link.name)
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.links.iter().any(|link| link.name == name)
    }

    /// The link that names a function of the test's own file or class: `f()` or `self.f()`.
    pub fn own_call(&self) -> Option<&Link<'a>> {
        let is_on_self =
            matches!(self.first_name(), "self" | "this" | "cls" | "Self" | "s" | "suite");
        self.links.get(usize::from(is_on_self)).filter(|link| link.is_called && self.root.is_none())
    }

    fn append(&mut self, node: Node<'a>) {
        match node.kind() {
            Kind::Name => self.links.push(Link::new(node.text(), None)),
            Kind::Call | Kind::Member | Kind::Attribute => {
                let mut parts = node.operands();
                let Some(first) = parts.next() else { return };
                self.append(first);
                for part in parts {
                    self.append_part(node, first, part);
                }
            }
            Kind::Wait => {
                if let Some(awaited) = node.operands().next() {
                    self.append(awaited);
                }
            }
            _ => self.root = Some(node),
        }
    }

    fn append_part(&mut self, parent: Node<'a>, receiver: Node<'a>, part: Node<'a>) {
        match part.kind() {
            Kind::Name => self.links.push(Link::new(part.text(), Some(receiver))),
            Kind::Text if parent.is(Kind::Member) => {
                self.links.push(Link::new(part.unquoted(), Some(receiver)));
            }
            Kind::Arguments => {
                if self.links.last().is_none_or(|link| link.is_called) {
                    self.links.push(Link::new("", Some(receiver)));
                }
                self.add_arguments(part.operands());
            }
            // A block, a tagged template, or the value of `#[ignore = "why"]`.
            Kind::Function | Kind::Text => self.add_arguments([part]),
            _ => {}
        }
    }

    pub fn add_arguments(&mut self, arguments: impl IntoIterator<Item = Node<'a>>) {
        if let Some(link) = self.links.last_mut() {
            link.arguments.extend(arguments);
            link.is_called = true;
        }
    }
}
