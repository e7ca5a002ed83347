//! Conditions whose value does not depend on the code under test.

use super::chain::Chain;
use super::tree::Node;
use crate::wit::review::NodeKind as Kind;

const SIZE_NAMES: &[&str] = &["len", "length", "size", "count", "Length", "Count"];

/// What a condition always comes to, if that can be seen without running it.
pub fn truth(node: Node) -> Option<bool> {
    match node.kind() {
        Kind::Boolean => Some(node.text().eq_ignore_ascii_case("true")),
        Kind::Null => Some(false),
        Kind::Number => node.number().map(|number| number != 0.0),
        Kind::Text => Some(!node.unquoted().is_empty()),
        // `assert (x == 1, "why")` asserts a tuple, which is true.
        Kind::Collection => Some(node.operands().next().is_some()),
        Kind::Function => Some(true),
        Kind::Unary => truth(negated_operand(node)?).map(|value| !value),
        Kind::Binary => binary_truth(node),
        _ => None,
    }
}

/// What `not` or `!` is applied to.
pub fn negated_operand(node: Node) -> Option<Node> {
    let is_negation = node.is(Kind::Unary) && matches!(node.operator(), "!" | "not");
    node.operands().next().filter(|_| is_negation)
}

/// The two sides of an operator. A longer comparison such as `a < b < c` has none.
pub fn sides(node: Node) -> Option<(Node, Node)> {
    let mut operands = node.operands();
    let sides = (operands.next()?, operands.next()?);
    (node.is(Kind::Binary) && operands.next().is_none()).then_some(sides)
}

/// The value that decides `and` or `or` by itself: false for the first, true for the second.
pub fn deciding_value(node: Node) -> Option<bool> {
    match node.operator() {
        "&&" | "and" => Some(false),
        "||" | "or" => Some(true),
        _ => None,
    }
}

/// Whether it is the length of something, and so is never negative.
pub fn is_size(node: Node) -> bool {
    SIZE_NAMES.contains(&Chain::of(node).last_name()) && !node.is(Kind::Name)
}

fn binary_truth(node: Node) -> Option<bool> {
    let (left, right) = sides(node)?;
    if let Some(deciding) = deciding_value(node) {
        let values = [truth(left), truth(right)];
        if values.contains(&Some(deciding)) || are_opposites(left, right) {
            return Some(deciding);
        }
        return (values == [Some(!deciding); 2]).then_some(!deciding);
    }
    let order = if left.same_as(right) {
        std::cmp::Ordering::Equal
    } else if is_size(left) && right.number() == Some(0.0) {
        return match node.operator() {
            ">=" => Some(true),
            "<" => Some(false),
            _ => None,
        };
    } else {
        left.number()?.partial_cmp(&right.number()?)?
    };
    match node.operator() {
        "==" | "===" | "is" => Some(order.is_eq()),
        "!=" | "!==" | "is not" => Some(order.is_ne()),
        "<" => Some(order.is_lt()),
        "<=" => Some(order.is_le()),
        ">" => Some(order.is_gt()),
        ">=" => Some(order.is_ge()),
        _ => None,
    }
}

fn are_opposites(a: Node, b: Node) -> bool {
    let negates = |a: Node, b: Node| negated_operand(a).is_some_and(|operand| operand.same_as(b));
    if negates(a, b) || negates(b, a) {
        return true;
    }
    let (Some(first), Some(second)) = (sides(a), sides(b)) else { return false };
    let mut operators = [a.operator(), b.operator()];
    operators.sort_unstable();
    let are_opposite = matches!(
        operators,
        ["!=", "=="]
            | ["!==", "==="]
            | ["is", "is not"]
            | ["in", "not in"]
            | ["<", ">="]
            | ["<=", ">"]
    );
    are_opposite && first.0.same_as(second.0) && first.1.same_as(second.1)
}
