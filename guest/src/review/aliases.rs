//! Sees through the other names that a file gives to parts of its test framework.

use std::collections::BTreeMap;

use super::chain::Chain;
use super::tree::Node;
use crate::wit::review::NodeKind as Kind;

/// An alias of an alias is followed this far.
const MOST_ALIAS_STEPS: usize = 4;
/// What other names are worth following to.
const TESTING_NAMES: &[&str] =
    &["pytest", "unittest", "mark", "it", "test", "describe", "skip", "only", "todo", "xfail"];

/// What each alias stands for.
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
