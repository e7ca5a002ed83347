//! What one assertion claims, in a form that does not depend on how it is spelled.

use super::chain::{Chain, Link};
use super::constants::{deciding_value, is_size, negated_operand, sides, truth};
use super::tree::{Node, hash_text, mix};
use super::vocabulary::{Matcher, Relation};
use crate::wit::review::NodeKind as Kind;

#[derive(Clone)]
pub struct Claim<'a> {
    pub relation: Relation,
    pub is_negated: bool,
    /// The subject, and then what it is compared with.
    pub operands: Vec<Node<'a>>,
    /// The largest difference that `Close` accepts, where it is written as a number.
    pub tolerance: Option<f64>,
    /// How many other claims may hold in its place, as with `a or b`.
    pub alternatives: u32,
    /// A hash of the helper's or matcher's name, for a `Custom` claim.
    name: u64,
}

impl<'a> Claim<'a> {
    pub fn bare(relation: Relation) -> Self {
        Self::new(relation, false, Vec::new())
    }

    pub fn custom(name: &str, operands: Vec<Node<'a>>) -> Self {
        Self { name: hash_text(name), ..Self::new(Relation::Custom, false, operands) }
    }

    fn new(relation: Relation, is_negated: bool, operands: Vec<Node<'a>>) -> Self {
        Self { relation, is_negated, operands, tolerance: None, alternatives: 0, name: 0 }
    }

    /// The claims made by requiring that `condition` comes to `wanted`.
    pub fn that(condition: Node<'a>, wanted: bool) -> Vec<Self> {
        if let Some(value) = truth(condition) {
            let relation = if value == wanted { Relation::Vacuous } else { Relation::Unreached };
            return vec![Self::bare(relation)];
        }
        if let Some(operand) = negated_operand(condition) {
            return Self::that(operand, !wanted);
        }
        if let (Some((left, right)), Some(deciding)) = (sides(condition), deciding_value(condition))
        {
            let mut claims = Self::that(left, wanted);
            claims.append(&mut Self::that(right, wanted));
            for claim in &mut claims {
                claim.alternatives += u32::from(deciding == wanted);
            }
            return claims;
        }
        let mut claim = comparison(condition)
            .or_else(|| predicate(condition))
            .unwrap_or_else(|| Self::new(Relation::True, false, vec![condition]));
        claim.is_negated ^= !wanted;
        vec![claim.simplified()]
    }

    /// The claims of a matcher, given its subject and then its arguments.
    pub fn matching(matcher: &Matcher, arguments: &[Node<'a>]) -> Vec<Self> {
        let is_option =
            |argument: &Node| argument.is(Kind::Pair) && matcher.relation == Relation::Close;
        let mut operands: Vec<Node> =
            arguments.iter().copied().filter(|it| !is_option(it)).collect();
        let is_named = |node: &Node| matches!(node.kind(), Kind::Name | Kind::Member);
        // What follows the operands is a message, which proves nothing.
        let count = match matcher.relation {
            Relation::True if !operands.is_empty() => {
                let subject = operands.iter().find(|it| !it.is(Kind::Text)).unwrap_or(&operands[0]);
                return Self::that(*subject, !matcher.is_negated);
            }
            Relation::Unreached | Relation::Vacuous => 0,
            Relation::Null | Relation::Empty | Relation::Called => 1,
            // `raises(Error, function, argument)` passes the rest on.
            Relation::Raises
                if matcher.key == "raises" && operands.get(1).is_some_and(is_named) =>
            {
                1
            }
            Relation::Custom | Relation::Raises => operands.len(),
            _ if matcher.key.contains("called") || matcher.key.contains("exactly") => {
                operands.len()
            }
            _ => 2,
        };
        let mut claim = Self::new(matcher.relation, matcher.is_negated, Vec::new());
        let delta = operands.get(2).and_then(|third| third.number());
        if matcher.relation == Relation::Close || (count == 2 && delta.is_some()) {
            claim.relation = Relation::Close;
            claim.tolerance = tolerance(&matcher.key, arguments);
        }
        if matcher.relation == Relation::Custom {
            claim.name = hash_text(&matcher.key);
        }
        // JUnit 4 puts the message first.
        let may_be_text = |it: Node| it.is(Kind::Text) || (it.is_leaf() && it.is(Kind::Other));
        let has_leading_message = operands.len() == count + 1
            && operands[0].is(Kind::Text)
            && !operands[count].subtree().any(may_be_text);
        if has_leading_message && count > 0 && delta.is_none() {
            operands.remove(0);
        }
        operands.truncate(count);
        claim.operands = operands;
        vec![claim.simplified()]
    }

    /// The same for two spellings of one claim.
    pub fn fingerprint(&self) -> u64 {
        let start = mix(mix(self.name, self.relation as u64), u64::from(self.is_negated));
        let operands = self.operands.iter().map(|operand| operand.fingerprint());
        if self.relation == Relation::Equal {
            return mix(start, operands.fold(0, u64::wrapping_add));
        }
        operands.fold(start, mix)
    }

    /// The operands that come from running something.
    pub fn subjects(&self) -> impl Iterator<Item = Node<'a>> {
        self.operands.iter().copied().filter(|operand| !operand.is_constant())
    }

    pub fn same_helper(&self, other: &Self) -> bool {
        self.relation == other.relation && self.name == other.name
    }

    pub fn expected(&self) -> Option<Node<'a>> {
        self.operands.get(1).copied()
    }

    fn simplified(mut self) -> Self {
        if let [first, second] = self.operands[..]
            && first.is_constant()
            && !second.is_constant()
            && self.relation != Relation::Custom
        {
            self.operands.swap(0, 1);
            self.relation = mirrored(self.relation);
        }
        if self.is_negated && matches!(self.relation, Relation::Above | Relation::Below) {
            self.relation = mirrored(self.relation);
            self.is_negated = false;
        }
        if self.relation == Relation::Equal {
            self.read_special_values();
        }
        if self.always_holds() {
            return Self::bare(Relation::Vacuous);
        }
        self
    }

    /// `x == None` and `x == approx(1)` say something other than equality.
    fn read_special_values(&mut self) {
        let [first, second] = self.operands[..] else { return };
        for (subject, expected) in [(first, second), (second, first)] {
            if expected.is(Kind::Null) || expected.text() == "None" {
                self.relation = Relation::Null;
                self.operands = vec![subject];
                return;
            }
            let chain = Chain::of(expected);
            if let Some(link) = chain.links.last().filter(|link| link.name == "approx") {
                let arguments = [&[subject], &link.arguments[..]].concat();
                self.relation = Relation::Close;
                self.tolerance = tolerance("approx", &arguments).or(Some(1e-6));
                self.operands = arguments.into_iter().take(2).collect();
                return;
            }
        }
    }

    fn always_holds(&self) -> bool {
        let is_about_values = !matches!(
            self.relation,
            Relation::Custom | Relation::Unreached | Relation::Raises | Relation::Called
        );
        if !is_about_values || self.operands.is_empty() {
            return false;
        }
        if self.subjects().next().is_none() {
            return true;
        }
        let (subject, Some(expected)) = (self.operands[0], self.expected()) else { return false };
        match self.relation {
            _ if self.is_negated => false,
            Relation::OfType => matches!(expected.text(), "object" | "Object" | "Object.class"),
            Relation::Matches if matches!(expected.unquoted(), "" | ".*" | "/.*/" | "//") => true,
            Relation::Above if is_size(subject) => {
                expected.number().is_some_and(|least| least < 0.0)
            }
            _ => subject.same_as(expected),
        }
    }
}

fn mirrored(relation: Relation) -> Relation {
    match relation {
        Relation::Above => Relation::Below,
        Relation::Below => Relation::Above,
        other => other,
    }
}

fn comparison(node: Node) -> Option<Claim> {
    if node.is(Kind::Binary) && node.operands().count() == 3 {
        let [low, middle, high] = node.operands().collect::<Vec<_>>()[..] else { return None };
        let is_range = node.operator().starts_with(['<', '>']);
        let relation = if is_range { Relation::Matches } else { Relation::Equal };
        return Some(Claim::new(relation, false, vec![middle, low, high]));
    }
    let (left, right) = sides(node)?;
    let (relation, is_negated) = match node.operator() {
        "==" | "===" | "is" => (Relation::Equal, false),
        "!=" | "!==" | "is not" => (Relation::Equal, true),
        "in" | "=~" => (Relation::Matches, false),
        "not in" | "!~" => (Relation::Matches, true),
        ">" | ">=" => (Relation::Above, false),
        "<" | "<=" => (Relation::Below, false),
        "instanceof" => (Relation::OfType, false),
        _ => return None,
    };
    Some(Claim::new(relation, is_negated, vec![left, right]))
}

/// A call such as `a.equals(b)`, `strings.Contains(a, b)` or `a.is_empty()`.
fn predicate(node: Node) -> Option<Claim> {
    let chain = Chain::of(node);
    let Link { name, receiver, arguments, is_called: true } = chain.links.last()? else {
        return None;
    };
    let matcher = Matcher::named(&[name]);
    let count = match matcher.relation {
        Relation::Null | Relation::Empty | Relation::True => 1,
        Relation::Equal | Relation::Close | Relation::Matches | Relation::OfType => 2,
        _ => return None,
    };
    if matches!(matcher.key.as_str(), "" | "len" | "length" | "size" | "count" | "string" | "error")
    {
        return None;
    }
    let mut operands = arguments.clone();
    if operands.len() < count
        && let Some(receiver) = receiver
    {
        operands.insert(0, *receiver);
    }
    let mut claim = Claim::new(matcher.relation, matcher.is_negated, Vec::new());
    if matcher.relation == Relation::Close {
        claim.tolerance = tolerance(&matcher.key, &operands).or(Some(1e-9));
    }
    operands.truncate(count);
    claim.operands = operands;
    Some(claim)
}

/// The tolerance among a subject, its expected value and what follows them.
fn tolerance(key: &str, arguments: &[Node]) -> Option<f64> {
    let digits = |places: f64| 10f64.powi(-(places as i32));
    let mut widest = None;
    for (position, argument) in arguments.iter().enumerate() {
        let last_number = || argument.subtree().filter_map(Node::number).last();
        let value = if argument.is(Kind::Pair) {
            let counts_digits = matches!(argument.name(), "places" | "decimal" | "precision");
            last_number().map(|number| if counts_digits { digits(number) } else { number })
        } else if key == "within" && position == 1 {
            argument.number()
        } else if position == 2 {
            // Jest, unittest and xUnit take a whole number of decimal places here.
            let counts_digits = matches!(key, "close" | "almostequal" | "equal");
            let is_whole = !argument.text().contains(['.', 'e', '(']);
            last_number()
                .map(|number| if counts_digits && is_whole { digits(number) } else { number })
        } else {
            None
        };
        if value > widest {
            widest = value;
        }
    }
    let by_default = match key {
        "almostequal" => Some(1e-7),
        "close" => Some(0.01),
        "allclose" => Some(1e-5),
        _ => None,
    };
    widest.or(by_default)
}
