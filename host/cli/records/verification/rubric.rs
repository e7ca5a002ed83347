//! The `rubric/v1` contract. A rubric that does not claim it may hold anything.

use pcl_base::error::{Error, Result};
use pcl_store::records::Verification;
use pcl_store::{Id, Kind, Store};
use serde_json::Value;

const CONTRACT: &str = "rubric/v1";

enum Shape {
    Text,
    TextOrNull,
    /// The id of evidence, or null.
    Citation,
    OneOf(&'static [&'static str]),
    Fraction,
    Object(&'static [(&'static str, Shape)]),
    List {
        least: usize,
        item: &'static Shape,
    },
}

use Shape::*;

const CRITERION: Shape = Object(&[
    ("criterion", Text),
    ("met", OneOf(&["yes", "no", "unknown"])),
    ("evidence_id", Citation),
]);
const RISK: Shape = Object(&[("level", OneOf(&["low", "medium", "high"])), ("notes", TextOrNull)]);
const TEST: Shape =
    Object(&[("evidence_id", Citation), ("command", TextOrNull), ("summary", TextOrNull)]);
const CHECK: Shape =
    Object(&[("check", Text), ("result", OneOf(&["pass", "fail", "n/a"])), ("notes", TextOrNull)]);
const FIELDS: &[(&str, Shape)] = &[
    ("contract_version", Text),
    ("acceptance_criteria", List { least: 1, item: &CRITERION }),
    ("regression_risk", RISK),
    ("test_evidence", List { least: 0, item: &TEST }),
    ("security_ux_checks", List { least: 0, item: &CHECK }),
    ("confidence_score", Fraction),
    ("evidence_completeness", OneOf(&["complete", "partial", "missing"])),
];

pub fn contract(rubric: &Value) -> Option<&'static str> {
    (rubric["contract_version"] == CONTRACT).then_some(CONTRACT)
}

/// Where a rubric breaks the contract that it claims, and the evidence that it cites.
#[derive(Default)]
struct Review {
    pub errors: Vec<String>,
    cited: Vec<String>,
}

impl Review {
    pub fn of(rubric: &Value) -> Self {
        let mut review = Self::default();
        if let Some(given) = contract(rubric).and(rubric.as_object()) {
            let unknown = given.keys().filter(|key| FIELDS.iter().all(|(name, _)| name != key));
            review.errors.extend(unknown.map(|key| format!("rubric.{key} is not in the contract")));
            review.visit("rubric", &Object(FIELDS), rubric);
        }
        review
    }

    fn missing_evidence(&self, store: &Store) -> Result<Vec<&str>> {
        let mut missing = Vec::new();
        for cited in &self.cited {
            let id =
                Id::parse(cited).filter(|id| id.kind == Kind::Evidence && id.to_string() == *cited);
            if !id.map_or(Ok(false), |id| store.contains(id))? {
                missing.push(cited.as_str());
            }
        }
        Ok(missing)
    }

    fn visit(&mut self, path: &str, shape: &Shape, value: &Value) {
        match (shape, value) {
            (Text, Value::String(text)) if !text.trim().is_empty() => {}
            (TextOrNull, Value::String(_)) | (TextOrNull | Citation, Value::Null) => {}
            (Citation, Value::String(id)) => self.cited.push(id.clone()),
            (OneOf(words), Value::String(word)) if words.contains(&word.as_str()) => {}
            (Fraction, number) if number.as_f64().is_some_and(|it| (0.0..=1.0).contains(&it)) => {}
            (Object(fields), Value::Object(given)) => {
                for (name, shape) in *fields {
                    match given.get(*name) {
                        Some(value) => self.visit(&format!("{path}.{name}"), shape, value),
                        None => self.errors.push(format!("{path}.{name} is missing")),
                    }
                }
            }
            (List { least, item }, Value::Array(items)) if items.len() >= *least => {
                for (index, value) in items.iter().enumerate() {
                    self.visit(&format!("{path}[{index}]"), item, value);
                }
            }
            _ => self.errors.push(format!("{path} must be {}", shape.in_words())),
        }
    }
}

impl Shape {
    fn in_words(&self) -> String {
        match self {
            Text => "some text".into(),
            TextOrNull => "text or null".into(),
            Citation => "an evidence id or null".into(),
            OneOf(words) => words.join(" or "),
            Fraction => "a number from 0 to 1".into(),
            Object(_) => "an object".into(),
            List { least: 0, .. } => "a list".into(),
            List { .. } => "a list that is not empty".into(),
        }
    }
}

/// Where stored rubrics break the contract that they claim.
pub fn stored_errors(store: &Store) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for (id, review) in stored_reviews(store)? {
        found.extend(review.errors.iter().map(|error| format!("in {id}, {error}")));
    }
    Ok(found)
}

/// Where stored rubrics cite evidence that does not exist.
pub fn stored_missing_evidence(store: &Store) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for (id, review) in stored_reviews(store)? {
        for cited in review.missing_evidence(store)? {
            found.push(format!("the rubric of {id} cites {cited}, which does not exist"));
        }
    }
    Ok(found)
}

fn stored_reviews(store: &Store) -> Result<Vec<(Id, Review)>> {
    let mut reviews = Vec::new();
    for verification in Verification::with_versioned_rubric(store)? {
        let rubric = serde_json::from_str(&verification.rubric_json).unwrap_or_default();
        reviews.push((verification.id, Review::of(&rubric)));
    }
    Ok(reviews)
}

pub fn require_sound(store: &Store, rubric: &Value) -> Result<()> {
    let review = Review::of(rubric);
    let missing = review.missing_evidence(store)?;
    if !review.errors.is_empty() {
        let message = format!("the rubric is not {CONTRACT}: {}", review.errors.join("; "));
        Err(Error::invalid_input(message).hint("fix those fields").detail("errors", &review.errors))
    } else if !missing.is_empty() {
        Err(Error::invalid_input(format!(
            "the rubric cites evidence that does not exist: {}",
            missing.join(", ")
        ))
        .hint(format!("run `{}`", Kind::Evidence.list_command()))
        .detail("missing_evidence_ids", missing))
    } else {
        Ok(())
    }
}
