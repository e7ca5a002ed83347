//! How an answer departs from what was expected. An added field is no difference.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use similar::TextDiff;

type Object = serde_json::Map<String, Value>;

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

impl Difference {
    /// An empty `path` stands for the whole answer.
    pub fn new(path: &str, kind: Kind, message: String) -> Self {
        let path = if path.is_empty() { "output" } else { path };
        Self { path: path.into(), kind, message }
    }
}

pub fn between(expected: &Value, actual: &Value) -> Vec<Difference> {
    compare("", expected, actual)
}

fn compare(path: &str, expected: &Value, actual: &Value) -> Vec<Difference> {
    match (expected, actual) {
        (Value::Object(expected), Value::Object(actual)) if !is_other_case(expected, actual) => {
            compare_objects(path, expected, actual)
        }
        (Value::Array(expected), Value::Array(actual)) => compare_lists(path, expected, actual),
        _ if is_same_value(expected, actual) => Vec::new(),
        (Value::String(old), Value::String(new)) if old.contains('\n') => {
            let diff = TextDiff::from_lines(old, new).unified_diff().context_radius(1).to_string();
            vec![Difference::new(path, Kind::Changed, format!("the text differs\n{diff}"))]
        }
        _ => {
            let message = format!("expected {}, got {}", brief(expected), brief(actual));
            vec![Difference::new(path, Kind::Changed, message)]
        }
    }
}

fn compare_objects(path: &str, expected: &Object, actual: &Object) -> Vec<Difference> {
    let mut found = Vec::new();
    for (name, expected) in expected {
        let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
        if let Some(actual) = actual.get(name) {
            found.extend(compare(&path, expected, actual));
        } else {
            let message = format!("expected {}, but the field is gone", brief(expected));
            found.push(Difference::new(&path, Kind::Removed, message));
        }
    }
    found
}

fn compare_lists(path: &str, expected: &[Value], actual: &[Value]) -> Vec<Difference> {
    if expected.len() != actual.len() {
        return vec![other_length(path, expected, actual)];
    }
    let mut found = Vec::new();
    for (index, (expected, actual)) in expected.iter().zip(actual).enumerate() {
        found.extend(compare(&format!("{path}[{index}]"), expected, actual));
    }
    if !found.is_empty() && is_permutation(expected, actual) {
        let message = format!("expected the order {}, got {}", brief(expected), brief(actual));
        return vec![Difference::new(path, Kind::Reordered, message)];
    }
    found
}

/// Names an item that is gone, if there is one.
fn other_length(path: &str, expected: &[Value], actual: &[Value]) -> Difference {
    let counts = format!("expected {} items, got {}", expected.len(), actual.len());
    for item in expected.iter().take(MATCHED_ITEMS) {
        if !actual.iter().any(|other| matches(item, other)) {
            let message = format!("{counts}; {} is gone", brief(item));
            return Difference::new(path, Kind::Removed, message);
        }
    }
    Difference::new(path, Kind::Changed, format!("{counts}: {}", brief(actual)))
}

fn is_permutation(expected: &[Value], actual: &[Value]) -> bool {
    if expected.len() > MATCHED_ITEMS {
        return false;
    }
    let mut unmatched: Vec<&Value> = actual.iter().collect();
    for item in expected {
        let Some(position) = unmatched.iter().position(|other| matches(item, other)) else {
            return false;
        };
        unmatched.remove(position);
    }
    true
}

fn matches(expected: &Value, actual: &Value) -> bool {
    between(expected, actual).is_empty()
}

/// Equality, except that `1` and `1.0` are the same number.
fn is_same_value(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        _ => expected == actual,
    }
}

/// Whether one result is `Ok` and the other `Err`.
fn is_other_case(expected: &Object, actual: &Object) -> bool {
    (expected.contains_key("Ok") && actual.contains_key("Err"))
        || (expected.contains_key("Err") && actual.contains_key("Ok"))
}

fn brief(value: impl Serialize) -> String {
    let text = serde_json::to_string(&value).unwrap_or_default();
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text,
    }
}
