//! The one rule for what is secret.
//!
//! A secret is known by its own shape (`tokens`, `private_keys`), by the name it is given (`names`,
//! `values`), by its place in a command or a table (`commands`, `tables`), or by being the value of
//! a secret variable (`known`). `scanner` walks a text once and asks each of them. Nothing here
//! parses a format in full, so a fragment or a broken file is read as well as a whole one.

use std::ops::Range;

use crate::wit::secrets::{Guest, MaskingRequest};

mod assignments;
mod commands;
mod escapes;
mod file;
mod format;
mod known;
mod literals;
mod names;
mod private_keys;
mod scanner;
mod signs;
mod tables;
mod text;
mod tokens;
mod unquoted;
mod values;

#[cfg(test)]
mod tests;

pub use file::FileSecrets;
use format::Format;
pub use known::KnownSecrets;

const MASK: &str = "[REDACTED_SECRET]";

/// Bytes of a text.
type Span = Range<usize>;

impl Guest for crate::Component {
    fn mask(request: MaskingRequest) -> Vec<Option<String>> {
        let known = KnownSecrets::in_environment(&request.environment);
        let passages = request.passages.iter().map(|it| (it.path.as_deref(), it.text.as_str()));
        mask_batch(&Vec::from_iter(passages), known)
    }
}

/// A message, command or log with `[REDACTED_SECRET]` for every secret. Lines keep their numbers.
pub fn mask(text: &str) -> String {
    mask_with(text, &KnownSecrets::default())
}

/// As [`mask`], and also masks the `known` values wherever they stand.
pub fn mask_with(text: &str, known: &KnownSecrets) -> String {
    mask_batch(&[(None, text)], known.clone()).remove(0).unwrap_or_else(|| text.into())
}

/// Masks several messages in place.
pub fn mask_together(texts: Vec<&mut String>, known: &KnownSecrets) {
    let passages: Vec<_> = texts.iter().map(|text| (None, text.as_str())).collect();
    let answers = mask_batch(&passages, known.clone());
    for (text, answer) in texts.into_iter().zip(answers) {
        if let Some(masked) = answer {
            *text = masked;
        }
    }
}

/// Each text masked, if it holds a secret. One that is named in any of them is masked in all.
fn mask_batch(passages: &[(Option<&str>, &str)], mut known: KnownSecrets) -> Vec<Option<String>> {
    let mut recognised = Vec::new();
    for (path, text) in passages {
        let spans = find(text, path.map_or(Format::MESSAGE, Format::of_file));
        known.learn(text, &spans);
        recognised.push(spans);
    }

    let mut answers = Vec::new();
    for ((path, text), mut spans) in passages.iter().zip(recognised) {
        match path {
            Some(_) => spans.extend(known.find_in_file(text)),
            None => spans.extend(known.find_in_message(text)),
        }
        answers.push(if spans.is_empty() { None } else { Some(replace(text, spans)) });
    }
    answers
}

/// The secrets that `text` gives away by itself.
fn find(text: &str, format: Format) -> Vec<Span> {
    let mut spans = scanner::scan(text, format);
    spans.extend(private_keys::find(text));
    spans
}

fn replace(text: &str, spans: Vec<Span>) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for span in merge(spans) {
        masked += &text[copied..span.start];
        // Indentation and line ends stay, so that a block keeps its shape.
        for line in text[span.clone()].split_inclusive('\n') {
            let content = line.trim();
            if content.is_empty() {
                masked += line;
            } else {
                masked += &line.replacen(content, MASK, 1);
            }
        }
        copied = span.end;
    }
    masked + &text[copied..]
}

/// Sorts `spans`, and joins those that touch.
fn merge(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort_by_key(|span| span.start);
    let mut merged: Vec<Span> = Vec::new();
    for span in spans {
        match merged.last_mut() {
            Some(last) if span.start <= last.end => last.end = last.end.max(span.end),
            _ => merged.push(span),
        }
    }
    merged
}

fn overlaps(sorted: &[Span], line: Span) -> bool {
    let first = sorted.partition_point(|span| span.end <= line.start);
    sorted.get(first).is_some_and(|span| span.start < line.end)
}
