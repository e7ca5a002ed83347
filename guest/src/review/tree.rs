//! Walks a syntax tree that crossed the boundary as a flat list.

use crate::wit::review::{NodeKind as Kind, NodeRole as Role, SyntaxNode, SyntaxTree};

pub struct Tree<'a> {
    source: &'a str,
    nodes: &'a [SyntaxNode],
    /// For each node, a hash that ignores layout, comments and the style of quotes.
    fingerprints: Vec<u64>,
    previous_siblings: Vec<Option<u32>>,
    line_breaks: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    pub index: usize,
}

impl<'a> Tree<'a> {
    /// `None` if the tree has no root.
    pub fn new(syntax: &'a SyntaxTree) -> Option<Self> {
        let mut tree = Self {
            source: &syntax.source,
            nodes: &syntax.nodes,
            fingerprints: vec![0; syntax.nodes.len()],
            previous_siblings: Vec::new(),
            line_breaks: syntax.source.match_indices('\n').map(|(at, _)| at).collect(),
        };
        // Children follow their parent, so going backwards meets them first.
        let mut previous_siblings = vec![None; syntax.nodes.len()];
        for index in (0..syntax.nodes.len()).rev() {
            let node = Node { tree: &tree, index };
            let mut previous = None;
            for child in node.children() {
                previous_siblings[child.index] = previous.replace(child.index as u32);
            }
            tree.fingerprints[index] = node.compute_fingerprint();
        }
        tree.previous_siblings = previous_siblings;
        (!syntax.nodes.is_empty()).then_some(tree)
    }

    pub fn root(&'a self) -> Node<'a> {
        Node { tree: self, index: 0 }
    }
}

impl<'a> Node<'a> {
    pub fn kind(self) -> Kind {
        self.tree.nodes[self.index].kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    pub fn role(self) -> Role {
        self.tree.nodes[self.index].role
    }

    pub fn text(self) -> &'a str {
        let node = &self.tree.nodes[self.index];
        self.tree.source.get(node.start as usize..node.end as usize).unwrap_or_default()
    }

    /// The text without the quotes of a string or the colon of a symbol.
    pub fn unquoted(self) -> &'a str {
        let text = self.text();
        if !self.is(Kind::Text) {
            return text;
        }
        let is_quote = |c| matches!(c, '"' | '\'' | '`');
        let without_prefix = text.trim_start_matches(['r', 'u', 'f', '#', '@']);
        if without_prefix.starts_with(is_quote) {
            return without_prefix.trim_end_matches('#').trim_matches(is_quote);
        }
        text.trim_start_matches(':')
    }

    pub fn line(self) -> u32 {
        let start = self.tree.nodes[self.index].start as usize;
        self.tree.line_breaks.partition_point(|at| *at < start) as u32 + 1
    }

    pub fn fingerprint(self) -> u64 {
        self.tree.fingerprints[self.index]
    }

    pub fn same_as(self, other: Node) -> bool {
        self.fingerprint() == other.fingerprint()
    }

    /// The index of the first node that is not inside this one.
    fn end(self) -> usize {
        let descendants = self.tree.nodes[self.index].descendants as usize;
        (self.index + 1).saturating_add(descendants).min(self.tree.nodes.len())
    }

    pub fn is_leaf(self) -> bool {
        self.end() == self.index + 1
    }

    pub fn encloses(self, other: Node) -> bool {
        (self.index..self.end()).contains(&other.index)
    }

    pub fn previous_sibling(self) -> Option<Node<'a>> {
        let index = self.tree.previous_siblings[self.index]?;
        Some(Node { tree: self.tree, index: index as usize })
    }

    /// Its decorators, annotations or attributes, whether they come before it or are part of it.
    pub fn attributes(self) -> Vec<Node<'a>> {
        let earlier =
            std::iter::successors(self.previous_sibling(), |node| node.previous_sibling());
        // Rust's `#![…]` describes what it is in.
        let before = earlier.take_while(|node| node.is(Kind::Attribute) && !node.has_token("!"));
        let mut attributes: Vec<Node> = before.filter(|_| self.role() == Role::Plain).collect();
        attributes.reverse();
        attributes.extend(self.children().filter(|child| child.is(Kind::Attribute)));
        attributes
    }

    pub fn children(self) -> impl Iterator<Item = Node<'a>> {
        let at = move |index| (index < self.end()).then_some(Node { tree: self.tree, index });
        std::iter::successors(at(self.index + 1), move |child| at(child.end()))
    }

    /// The children that are not keywords or operators.
    pub fn operands(self) -> impl Iterator<Item = Node<'a>> {
        self.children().filter(|child| !child.is(Kind::Token))
    }

    /// This node and everything inside it.
    pub fn subtree(self) -> impl Iterator<Item = Node<'a>> {
        (self.index..self.end()).map(move |index| Node { tree: self.tree, index })
    }

    pub fn child(self, role: Role) -> Option<Node<'a>> {
        self.children().find(|child| child.role() == role)
    }

    pub fn child_of_kind(self, kind: Kind) -> Option<Node<'a>> {
        self.children().find(|child| child.is(kind))
    }

    /// The name of a definition or the key of a pair; empty if it has none.
    pub fn name(self) -> &'a str {
        self.child(Role::Name).map_or("", Node::unquoted)
    }

    /// The first keyword or operator among the children.
    pub fn operator(self) -> &'a str {
        self.child_of_kind(Kind::Token).map_or("", Node::text)
    }

    pub fn has_token(self, token: &str) -> bool {
        self.children().any(|child| child.is(Kind::Token) && child.text() == token)
    }

    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.subtree().filter(|node| node.is(Kind::Name)).map(Node::text)
    }

    pub fn mentions(self, name: &str) -> bool {
        self.names().any(|found| found == name)
    }

    /// Whether a copy of `part` is this node or inside it.
    pub fn contains(self, part: Node) -> bool {
        self.tree.fingerprints[self.index..self.end()].contains(&part.fingerprint())
    }

    /// Whether a name belongs to some other object, as `b` does in `a.b`.
    pub fn is_foreign_member(self) -> bool {
        let before =
            self.tree.source.get(..self.tree.nodes[self.index].start as usize).unwrap_or_default();
        before
            .strip_suffix('.')
            .is_some_and(|receiver| !receiver.ends_with("self") && !receiver.ends_with("this"))
    }

    pub fn is_literal(self) -> bool {
        matches!(self.kind(), Kind::Text | Kind::Number | Kind::Boolean | Kind::Null)
    }

    /// Whether it is made of literals alone.
    pub fn is_constant(self) -> bool {
        self.subtree().all(|node| {
            let is_key = node.is(Kind::Name) && node.role() == Role::Name;
            let joins = matches!(node.kind(), Kind::Collection | Kind::Pair | Kind::Binary);
            node.is_literal() || is_key || joins || matches!(node.kind(), Kind::Unary | Kind::Token)
        })
    }

    pub fn number(self) -> Option<f64> {
        if self.is(Kind::Unary) && self.operator() == "-" {
            return Some(-self.operands().next()?.number()?);
        }
        if !self.is(Kind::Number) {
            return None;
        }
        let digits = self.text().replace('_', "");
        let digits = digits.trim_end_matches("f32").trim_end_matches("f64");
        digits.trim_end_matches(|c: char| c.is_ascii_alphabetic()).parse().ok()
    }

    /// The one name that an assignment sets, and its value.
    pub fn binding(self) -> Option<(Node<'a>, Node<'a>)> {
        if !self.is(Kind::Assignment) || !(self.has_token("=") || self.has_token(":=")) {
            return None;
        }
        let mut targets =
            self.children().filter(|it| matches!(it.role(), Role::Target | Role::Name));
        let (target, value) = (targets.next()?, self.operands().last()?);
        targets.next().is_none().then_some((target, value))
    }

    fn compute_fingerprint(self) -> u64 {
        let mut hash = mix(0, self.kind() as u64);
        if self.is_leaf() && !matches!(self.kind(), Kind::Block | Kind::Arguments) {
            for line in self.unquoted().lines() {
                let is_indented_text = self.text().len() > line.len() + 2;
                hash =
                    mix(hash, hash_text(if is_indented_text { line.trim_start() } else { line }));
            }
        }
        for child in self.children() {
            hash = mix(hash, child.fingerprint());
        }
        hash
    }
}

/// Folds a value into a hash, with the finaliser of SplitMix64.
pub fn mix(hash: u64, value: u64) -> u64 {
    let mut mixed = (hash.rotate_left(23) ^ value).wrapping_add(0x9e37_79b9_7f4a_7c15);
    mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

/// FNV-1a.
pub fn hash_text(text: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}
