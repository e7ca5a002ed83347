//! The inputs of the model that chooses among one file's passages.

use super::evidence::{MEASURE_COUNT, Suspect};
use super::vocabulary::Vocabulary;
use crate::impact::rank::indicator;
use crate::impact::rank::model::Features;
use crate::wit::impact::LineKind;

const CONSTRUCTORS: [&str; 6] =
    ["__init__", "__new__", "__construct", "constructor", "initialize", "new"];
/// Added to a file's best value of a measure, so that a faint best does not pass for a strong one.
const SMOOTHING: f32 = 0.1;

/// The best value of each measure among a file's passages.
pub fn best_measures(suspect: &Suspect) -> [(&'static str, f32); MEASURE_COUNT] {
    let mut best = [("", 0.0_f32); MEASURE_COUNT];
    for evidence in &suspect.passages {
        for (best, (name, value)) in best.iter_mut().zip(evidence.measures()) {
            *best = (name, best.1.max(value));
        }
    }
    best
}

/// What the passages of one definition, and of those inside it, have between them.
#[derive(Clone, Copy, Default)]
struct Group {
    best_match: f32,
    best_fit: f32,
    total_match: f32,
    passage_count: f32,
    holds_definitions: bool,
}

/// One row for each passage.
pub fn of(suspect: &Suspect, vocabulary: &Vocabulary) -> Vec<Features> {
    let Suspect { lines, passages, .. } = suspect;
    let best = best_measures(suspect);
    let mut groups = vec![Group::default(); lines.0.definitions.len()];
    let mut fittest = 0;
    for (position, evidence) in passages.iter().enumerate() {
        let passage = &evidence.passage;
        for definition in [passage.owner, passage.container].into_iter().flatten() {
            let group = &mut groups[definition];
            group.best_match = group.best_match.max(evidence.text.in_file);
            group.best_fit = group.best_fit.max(evidence.fit());
            group.total_match += evidence.text.in_file;
            group.passage_count += 1.0;
            group.holds_definitions |= passage.container == Some(definition);
        }
        if evidence.fit() > passages[fittest].fit() {
            fittest = position;
        }
    }
    let best_match = SMOOTHING + passages.iter().map(|it| it.text.in_file).fold(0.0, f32::max);
    let match_at = |position: usize| passages.get(position).map_or(0.0, |it| it.text.in_file);

    let mut rows = Vec::with_capacity(passages.len());
    for (position, evidence) in passages.iter().enumerate() {
        let mut features = Features::default();
        for ((name, value), (_, best)) in evidence.measures().into_iter().zip(best) {
            features.add(name, value);
            features.add_kind("relative_", name, value / (best + SMOOTHING));
        }
        let passage = &evidence.passage;
        let own = passage.owner.map(|it| groups[it]).unwrap_or_default();
        let outer = passage.container.map(|it| groups[it]).unwrap_or_default();
        features.add("owner_best_match", own.best_match / best_match);
        features.add("owner_mean_match", own.total_match / own.passage_count.max(1.0) / best_match);
        features.add("owner_best_fit", own.best_fit);
        features.add("log_owner_passages", own.passage_count.ln_1p());
        features.add("container_best_match", outer.best_match / best_match);
        features.add("container_best_fit", outer.best_fit);
        features.add("log_container_passages", outer.passage_count.ln_1p());
        features.add("match_above", match_at(position.wrapping_sub(1)) / best_match);
        features.add("match_below", match_at(position + 1) / best_match);
        features.add("nearness_to_fittest", 1.0 / (1.0 + position.abs_diff(fittest) as f32).sqrt());
        features.add("place_in_file", position as f32 / passages.len() as f32);
        features.add("log_passages", (passages.len() as f32).ln());
        features.add_flag("is_class_body", own.holds_definitions);
        add_shape(suspect, position, vocabulary, &mut features);
        rows.push(features);
    }
    rows
}

/// Adds what a passage is, whatever the report says.
fn add_shape(suspect: &Suspect, position: usize, vocabulary: &Vocabulary, features: &mut Features) {
    let (lines, evidence) = (suspect.lines, &suspect.passages[position]);
    let (passage, range) = (&evidence.passage, evidence.passage.range());
    let owner = passage.owner.map(|it| lines.0.definitions[it]);
    let name = passage.owner.and_then(|it| lines.name_of(it));
    let container_name = passage.container.and_then(|it| lines.name_of(it));
    let text = name.map_or("", |name| vocabulary.text(name));
    features.add_flag("is_comment", passage.is_comment);
    features.add_flag("is_imports", passage.is_imports);
    features.add_flag("is_between_definitions", owner.is_none());
    features.add_flag("is_member", passage.container.is_some());
    features.add_flag("has_head", owner.is_some_and(|it| range.start <= it.head));
    features.add_flag("has_end", owner.is_some_and(|it| range.end >= it.end));
    features.add_flag("is_private", text.starts_with('_') && !text.ends_with('_'));
    let is_named_as_class = name.is_some() && name == container_name;
    features.add_flag("is_constructor", CONSTRUCTORS.contains(&text) || is_named_as_class);

    let (mut code, mut literals, mut comments, mut names, mut nestings) = (0.0, 0.0, 0.0, 0, 0.0);
    let mut previous_indent = u8::MAX;
    for &line in &passage.lines {
        match lines.kind(line) {
            LineKind::Blank => continue,
            LineKind::Comment => comments += 1.0,
            LineKind::Literal => literals += 1.0,
            LineKind::Code | LineKind::Import => code += 1.0,
        }
        if lines.kind(line) != LineKind::Comment {
            names += lines.names(line).len();
            nestings += indicator(lines.indent(line) > previous_indent);
            previous_indent = lines.indent(line);
        }
    }
    let filled: f32 = code + literals + comments;
    features.add("log_code_lines", (code + literals).ln_1p());
    features.add("log_names", (names as f32).ln_1p());
    features.add("log_nestings", nestings.ln_1p());
    features.add("share_of_literals", literals / filled);
    features.add("share_of_comments", comments / filled);
}
