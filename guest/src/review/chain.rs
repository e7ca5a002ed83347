//! Reads `a.b(x).c(y)` as a list of named links, however a language builds its calls.

use std::collections::BTreeMap;

use super::tree::Node;
use crate::wit::review::NodeKind as Kind;

/// An alias of an alias is followed this far.
const MOST_ALIAS_STEPS: usize = 4;
/// What other names are worth following to.
const TESTING_NAMES: &[&str] =
    &["pytest", "unittest", "mark", "it", "test", "describe", "skip", "only", "todo", "xfail"];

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

    fn add_arguments(&mut self, arguments: impl IntoIterator<Item = Node<'a>>) {
        if let Some(link) = self.links.last_mut() {
            link.arguments.extend(arguments);
            link.is_called = true;
        }
    }
}

/// The other names that a file gives to parts of its test framework.
pub struct Aliases<'a>(BTreeMap<&'a str, Node<'a>>);

impl<'a> Aliases<'a> {
    pub fn in_file(root: Node<'a>) -> Self {
        let mut aliases = BTreeMap::new();
        for node in root.subtree() {
            if node.is(Kind::Alias) {
                if let (Some(original), Some(alias)) =
                    (node.operands().next(), node.operands().last())
                {
                    aliases.insert(alias.text(), original);
                }
            } else if let Some((target, value)) = node.binding()
                && target.is(Kind::Name)
                && matches!(value.kind(), Kind::Name | Kind::Member | Kind::Call)
                && is_framework_part(value, &aliases)
            {
                aliases.insert(target.text(), value);
            }
        }
        Self(aliases)
    }

    /// The chain at `node`, starting from the name that the framework knows.
    pub fn chain(&self, node: Node<'a>) -> Chain<'a> {
        let mut chain = Chain::of(node);
        for _ in 0..MOST_ALIAS_STEPS {
            let name = chain.first_name();
            let Some(original) = self.0.get(name) else { break };
            let mut resolved = Chain::of(*original);
            let alias = chain.links.remove(0);
            if alias.is_called {
                resolved.add_arguments(alias.arguments);
            }
            resolved.links.append(&mut chain.links);
            chain = resolved;
            if chain.first_name() == name {
                break;
            }
        }
        chain
    }
}

fn is_framework_part(value: Node, aliases: &BTreeMap<&str, Node>) -> bool {
    let chain = Chain::of(value);
    let first = chain.first_name();
    if value.is(Kind::Call) {
        return chain.has_name("mark")
            || (first == "unittest" && chain.last_name().starts_with("skip"));
    }
    let last = chain.last_name().to_ascii_lowercase();
    let is_known =
        ["skip", "assert", "xit", "xtest", "xdescribe"].iter().any(|it| last.starts_with(it));
    let stays_in_framework = chain.links.iter().all(|link| TESTING_NAMES.contains(&link.name));
    !first.is_empty() && (is_known || stays_in_framework || aliases.contains_key(first))
}

/// The lower-case words of a name in camel or snake case.
pub fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = '_';
    for letter in name.chars() {
        if letter.is_alphanumeric() {
            let starts_word =
                !previous.is_alphanumeric() || (letter.is_uppercase() && !previous.is_uppercase());
            match words.last_mut() {
                Some(word) if !starts_word => word.push(letter.to_ascii_lowercase()),
                _ => words.push(letter.to_ascii_lowercase().to_string()),
            }
        }
        previous = letter;
    }
    words
}

/// Whether `name` begins with the lower-case `word`, as `assertEqual` and `Assert_x` do with `assert`.
pub fn starts_with_word(name: &str, word: &str) -> bool {
    let name = name.trim_start_matches('_');
    let Some((start, rest)) = name.split_at_checked(word.len()) else { return false };
    start.eq_ignore_ascii_case(word) && !rest.starts_with(|next: char| next.is_lowercase())
}
