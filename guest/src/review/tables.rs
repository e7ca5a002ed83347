//! Finds the rows of the tables that tests run over.

use std::collections::BTreeMap;

use super::chain::Chain;
use super::tree::Node;
use crate::wit::review::{NodeKind as Kind, NodeRole as Role};

/// A table is followed through this many names and wrappers.
const MOST_STEPS: usize = 6;
const ITERATING_NAMES: &[&str] =
    &["each", "for", "forEach", "each_with_index", "each_pair", "for_each", "ForEach", "map"];
/// Calls that give back the rows that they are given, or are called on.
const WRAPPING_NAMES: &[&str] = &[
    "enumerate",
    "items",
    "entries",
    "iter",
    "into_iter",
    "copied",
    "cloned",
    "freeze",
    "sorted",
    "list",
    "values",
    "keys",
    "stream",
    "to_vec",
];
/// Attributes that each hold one row.
const ROW_ATTRIBUTES: &[&str] =
    &["InlineData", "TestCase", "DataRow", "case", "test_case", "example"];
/// Attributes that hold or name a table.
const TABLE_ATTRIBUTES: &[&str] = &[
    "parametrize",
    "expand",
    "parameters",
    "ValueSource",
    "CsvSource",
    "MethodSource",
    "MemberData",
    "TestCaseSource",
    "DynamicData",
];

/// What each name in a file is given, in order.
pub struct Tables<'a>(BTreeMap<&'a str, Vec<Node<'a>>>);

impl<'a> Tables<'a> {
    pub fn in_file(root: Node<'a>) -> Self {
        let mut values: BTreeMap<&str, Vec<Node>> = BTreeMap::new();
        for node in root.subtree() {
            if let Some((target, value)) = node.binding() {
                values.entry(target.text()).or_default().push(value);
            } else if node.is(Kind::Function) && !node.name().is_empty() {
                values.entry(node.name()).or_default().push(node);
            }
        }
        Self(values)
    }

    /// The rows that the loops in a body run over.
    pub fn used_in(&self, body: Node<'a>) -> Vec<Node<'a>> {
        let mut rows = Vec::new();
        for node in body.subtree() {
            if node.is(Kind::Loop) {
                rows.append(&mut self.looped_over(node));
            } else if node.is(Kind::Name)
                && ITERATING_NAMES.contains(&node.text())
                && node.text() != "map"
            {
                rows.extend(node.previous_sibling().map(|it| self.rows(it, 0)).unwrap_or_default());
            }
        }
        rows.sort_by_key(|row| row.index);
        rows.dedup_by_key(|row| row.index);
        rows
    }

    pub fn looped_over(&self, repeat: Node<'a>) -> Vec<Node<'a>> {
        repeat.child(Role::Value).map(|table| self.rows(table, 0)).unwrap_or_default()
    }

    /// The rows in `rows.each do` and `it.each(rows)`.
    pub fn iterated_by(&self, chain: &Chain<'a>) -> Vec<Node<'a>> {
        let Some(link) = chain.links.iter().find(|link| ITERATING_NAMES.contains(&link.name))
        else {
            return Vec::new();
        };
        let given = link.arguments.first().copied().filter(|first| !first.is(Kind::Function));
        given.or(link.receiver).map(|table| self.rows(table, 0)).unwrap_or_default()
    }

    pub fn given_by(&self, attribute: Node<'a>, chain: &Chain<'a>) -> Vec<Node<'a>> {
        if ROW_ATTRIBUTES.iter().any(|name| chain.has_name(name)) {
            return vec![attribute];
        }
        let Some(link) = chain.links.last().filter(|link| TABLE_ATTRIBUTES.contains(&link.name))
        else {
            return Vec::new();
        };
        let Some(table) = link.arguments.get(usize::from(link.name == "parametrize")) else {
            return Vec::new();
        };
        let table =
            if table.is(Kind::Pair) { table.operands().last().unwrap_or(*table) } else { *table };
        if matches!(link.name, "MethodSource" | "MemberData" | "TestCaseSource" | "DynamicData") {
            let name = table.subtree().last().map_or("", Node::unquoted);
            return self.named(name, table, 0);
        }
        self.rows(table, 0)
    }

    fn rows(&self, table: Node<'a>, steps: usize) -> Vec<Node<'a>> {
        if steps > MOST_STEPS {
            return Vec::new();
        }
        let follow =
            |next: Option<Node<'a>>| next.map(|it| self.rows(it, steps + 1)).unwrap_or_default();
        match table.kind() {
            Kind::Collection => table.operands().collect(),
            Kind::Name => self.named(table.text(), table, steps),
            // `&[…]`, `new int[] {…}` and Go's `[]struct{…}{…}` end in their rows.
            Kind::Unary | Kind::Other if !table.text().ends_with(']') || table.is(Kind::Unary) => {
                follow(table.operands().last())
            }
            Kind::Function => {
                let returns =
                    table.subtree().filter(|node| node.is(Kind::Jump) || node.has_token("yield"));
                let values: Vec<Node> = returns.filter_map(|jump| jump.operands().last()).collect();
                if values.len() == 1 { follow(values.first().copied()) } else { values }
            }
            Kind::Call => {
                let chain = Chain::of(table);
                let Some(link) = chain.links.last() else { return Vec::new() };
                match link.name {
                    "of" | "asList" | "vec" if link.arguments.len() > 1 => link.arguments.clone(),
                    "vec" => follow(link.arguments.first().copied()),
                    name if WRAPPING_NAMES.contains(&name) => {
                        follow(link.arguments.first().copied().or(link.receiver))
                    }
                    _ => Vec::new(),
                }
            }
            _ => Vec::new(),
        }
    }

    /// The rows of the last value that a name was given before its use, or else of the first.
    fn named(&self, name: &str, used_at: Node<'a>, steps: usize) -> Vec<Node<'a>> {
        let Some(values) = self.0.get(name) else { return Vec::new() };
        let earlier = values.partition_point(|value| value.index < used_at.index);
        self.rows(values[earlier.saturating_sub(1)], steps + 1)
    }
}
