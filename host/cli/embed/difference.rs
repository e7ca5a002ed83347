//! How an answer departs from what was expected. An added field is no difference.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;

const SHOWN_CHARS: usize = 200;
/// Matching each item with every other is slow, so longer lists are compared only in order.
const MATCHED_ITEMS: usize = 200;

#[derive(Serialize, JsonSchema)]
pub struct Difference {
    /// The field, such as `Ok.pack.included_sections[2]`.
    pub path: String,
    pub kind: Kind,
    /// The two values, or a diff of two texts.
    pub message: String,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Changed,
    Removed,
    Reordered,
    /// The call gave no answer.
    Failed,
}

pub fn between(expected: &Value, actual: &Value) -> Vec<Difference> {
    let mut found = Vec::new();
    compare("", expected, actual, &mut found);
    found
}

fn compare(path: &str, expected: &Value, actual: &Value, found: &mut Vec<Difference>) {
    let (kind, message) = match (expected, actual) {
        (Value::Object(expected), Value::Object(actual)) if !is_other_case(expected, actual) => {
            for (name, expected) in expected {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                match actual.get(name) {
                    Some(actual) => compare(&path, expected, actual, found),
                    None => {
                        let message =
                            format!("expected {}, but the field is gone", brief(expected));
                        found.push(Difference { path, kind: Kind::Removed, message });
                    }
                }
            }
            return;
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => {
            let before = found.len();
            for (index, (item, other)) in items.iter().zip(others).enumerate() {
                compare(&format!("{path}[{index}]"), item, other, found);
            }
            if found.len() == before || !is_permutation(items, others) {
                return;
            }
            found.truncate(before);
            (
                Kind::Reordered,
                format!("expected the order {}, got {}", brief(expected), brief(actual)),
            )
        }
        (Value::Array(items), Value::Array(others)) => {
            let counts = format!("expected {} items, got {}", items.len(), others.len());
            let absent =
                |item: &&Value| !others.iter().any(|other| between(item, other).is_empty());
            match items.iter().take(MATCHED_ITEMS).find(absent) {
                Some(gone) => (Kind::Removed, format!("{counts}; {} is gone", brief(gone))),
                None => (Kind::Changed, format!("{counts}: {}", brief(actual))),
            }
        }
        (Value::Number(a), Value::Number(b))
            if a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64() =>
        {
            return;
        }
        _ if expected == actual => return,
        (Value::String(old), Value::String(new)) if old.contains('\n') => {
            let diff = TextDiff::from_lines(old, new).unified_diff().context_radius(1).to_string();
            (Kind::Changed, format!("the text differs\n{diff}"))
        }
        _ => (Kind::Changed, format!("expected {}, got {}", brief(expected), brief(actual))),
    };
    found.push(Difference {
        path: if path.is_empty() { "output" } else { path }.into(),
        kind,
        message,
    });
}

/// Whether one result is `Ok` and the other `Err`.
fn is_other_case(
    expected: &serde_json::Map<String, Value>,
    actual: &serde_json::Map<String, Value>,
) -> bool {
    [("Ok", "Err"), ("Err", "Ok")]
        .iter()
        .any(|(a, b)| expected.contains_key(*a) && actual.contains_key(*b))
}

fn is_permutation(items: &[Value], others: &[Value]) -> bool {
    let mut unmatched: Vec<&Value> = others.iter().collect();
    items.len() <= MATCHED_ITEMS
        && items.iter().all(|item| {
            let matching = unmatched.iter().position(|other| between(item, other).is_empty());
            matching.map(|at| unmatched.remove(at)).is_some()
        })
}

fn brief(value: &Value) -> String {
    let text = value.to_string();
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}
