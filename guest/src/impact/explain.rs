//! Turns a lead and its sightings into a reason that a person can check, and the lines to show.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::paths;
use crate::secrets::{FileSecrets, KnownSecrets};
use crate::wit::impact::{
    Explanation, Focus, InspectedLead, LineRange, Relation, Sighting, Tie, Usage,
};

const MOST_CLAUSES: usize = 2;
const MOST_RANGES: usize = 3;
/// Sightings this many lines apart or fewer back each other up.
const NEARBY: u32 = 4;
/// A place that scores less than this share of the best one is noise.
const WEAKEST_SHARE: f32 = 0.4;

pub fn explain(inspected: &InspectedLead, known: &KnownSecrets) -> Explanation {
    let lead = &inspected.lead;
    let text = inspected.text.as_deref().unwrap_or_default();
    let secrets = FileSecrets::new(&lead.path, text, known);
    // A reason quotes a name, and a secret that two texts share is a very rare name.
    let lines = OnceCell::new();
    let holds_secret = |number: u32| {
        let lines: &Vec<&str> = lines.get_or_init(|| text.lines().collect());
        lines.get((number as usize).wrapping_sub(1)).is_some_and(|line| secrets.is_on(line))
    };

    let places = best_places(inspected, holds_secret);
    let mut clauses = Vec::new();
    let quotes_secret =
        |it: &Focus| matches!(it.relation, Relation::Uses(_)) && holds_secret(it.line);
    match (&lead.focus, places.first()) {
        (Some(focus), _) if !quotes_secret(focus) => clauses.push(describe_focus(focus)),
        (_, Some(sighting)) => clauses.push(describe_sighting(sighting)),
        _ => {}
    }
    // A tie to another guess is worth its words only where there is nothing to see in the file.
    let has_place = !clauses.is_empty();
    for tie in &lead.ties {
        let is_worthwhile = !has_place || !matches!(tie, Tie::ChangesWith(_));
        if is_worthwhile && clauses.len() < MOST_CLAUSES {
            clauses.push(describe_tie(tie));
        }
    }

    let mut ranges: Vec<LineRange> =
        places.iter().map(|it| LineRange { start: it.line, end: it.line }).collect();
    if ranges.is_empty() {
        let likeliest = lead.passages.iter().flatten().take(MOST_RANGES);
        ranges.extend(likeliest.map(|it| LineRange { start: it.start, end: it.end }));
    }
    Explanation {
        reason: if clauses.is_empty() { "has similar words".into() } else { clauses.join("; ") },
        ranges,
        is_test: paths::is_test(&lead.path),
    }
}

/// The sighting at the centre of each of the strongest clusters of distinct clues.
fn best_places(inspected: &InspectedLead, holds_secret: impl Fn(u32) -> bool) -> Vec<&Sighting> {
    let InspectedLead { lead, sightings, .. } = inspected;
    let mut scored: Vec<(f32, &Sighting)> =
        sightings.iter().map(|centre| (cluster_score(inspected, centre), centre)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));

    // Any code has `if` and `int`. A plain word says something only where it is defined, where the
    // project defines it, or in prose.
    let is_telling = |sighting: &Sighting| {
        let clue = lead.clues.get(sighting.clue as usize);
        let is_compound = sighting.name.chars().skip(1).any(|c| !c.is_ascii_lowercase());
        is_compound
            || matches!(sighting.usage, Usage::Defines | Usage::Mentions)
            || clue.is_some_and(|clue| !clue.is_word)
    };
    let floor = scored.first().map_or(0.0, |best| best.0 * WEAKEST_SHARE);
    let mut places: Vec<&Sighting> = Vec::new();
    for (score, centre) in scored {
        if score < floor || places.len() == MOST_RANGES {
            break;
        }
        let is_new = places.iter().all(|taken| taken.line.abs_diff(centre.line) > 2 * NEARBY);
        // Only the first place is quoted.
        let is_unquotable = places.is_empty() && (!is_telling(centre) || holds_secret(centre.line));
        if is_new && !is_unquotable {
            places.push(centre);
        }
    }
    places
}

/// Each clue near `centre` counts once, and half as much unless it is `centre` itself.
fn cluster_score(inspected: &InspectedLead, centre: &Sighting) -> f32 {
    let InspectedLead { lead, sightings, .. } = inspected;
    let first = sightings.partition_point(|it| it.line.saturating_add(NEARBY) < centre.line);
    let mut strongest = BTreeMap::<u32, f32>::new();
    for other in sightings[first..].iter().take_while(|it| it.line.abs_diff(centre.line) <= NEARBY)
    {
        let share = if other.line == centre.line && other.name == centre.name { 1.0 } else { 0.5 };
        let clue_weight = lead.clues.get(other.clue as usize).map_or(0.0, |clue| clue.weight);
        let best = strongest.entry(other.clue).or_default();
        *best = best.max(share * (usage_weight(other.usage) * clue_weight));
    }
    strongest.values().sum()
}

/// How well each use of a name shows a reader why the file is listed. This affects no rank.
fn usage_weight(usage: Usage) -> f32 {
    match usage {
        Usage::Defines => 1.6,
        Usage::Calls => 1.1,
        Usage::Uses => 1.0,
        Usage::Mentions => 0.5,
        Usage::Imports => 0.3,
    }
}

fn describe_sighting(sighting: &Sighting) -> String {
    let verb = match sighting.usage {
        Usage::Defines => "defines",
        Usage::Imports => "imports",
        Usage::Calls => "calls",
        Usage::Uses => "uses",
        Usage::Mentions => "mentions",
    };
    format!("{verb} `{}`, line {}", sighting.name, sighting.line)
}

fn describe_focus(Focus { name, line, relation }: &Focus) -> String {
    let place = match name {
        Some(name) => format!("`{name}`, line {line},"),
        None => format!("line {line}"),
    };
    match (relation, name) {
        (Relation::Named, Some(name)) => format!("defines `{name}`, line {line}"),
        (Relation::Uses(used), _) => format!("uses `{used}`, line {line}"),
        (Relation::InTrace, _) => format!("{place} is in the stack trace"),
        (Relation::AtGivenLine, _) => format!("{place} has a line that the task gives"),
        (Relation::Quoted, _) => format!("{place} has text that the task quotes"),
        (Relation::UsedBy(user), _) => format!("{place} is used by `{user}`"),
        (Relation::Similar | Relation::Named, _) => format!("{place} has the task's words"),
    }
}

fn describe_tie(tie: &Tie) -> String {
    match tie {
        Tie::NamedInTask => "named in the task".into(),
        Tie::Pinned => "pinned".into(),
        Tie::PathWords(words) => format!("path has \"{}\"", words.join("\", \"")),
        Tie::Counterpart(path) => format!("named after {path}"),
        Tie::ChangedTogether((both, all)) => format!("changed together in {both} of {all} commits"),
        Tie::SimilarCommits(1) => "changed in a commit with a similar subject".into(),
        Tie::SimilarCommits(count) => format!("changed in {count} commits with similar subjects"),
        Tie::ChangesWith(path) => format!("has changed with {path}"),
        Tie::OnlyTest => "no other test was found".into(),
        Tie::SameFolder => "in the same folder".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wit::impact::{Clue, Lead};

    #[test]
    fn a_call_outweighs_the_import_and_history_backs_it_up() {
        let sighting = |line, usage| Sighting { clue: 0, line, name: "round_cents".into(), usage };
        let explanation = explain(
            &InspectedLead {
                lead: Lead {
                    file: 0,
                    path: "src/cart.py".into(),
                    confidence: 0.5,
                    source_path: None,
                    ties: vec![Tie::ChangedTogether((7, 9)), Tie::SameFolder],
                    clues: vec![Clue { text: "round_cents".into(), is_word: false, weight: 1.0 }],
                    focus: None,
                    passages: None,
                },
                sightings: vec![sighting(1, Usage::Imports), sighting(14, Usage::Calls)],
                text: None,
            },
            &KnownSecrets::default(),
        );
        assert_eq!(
            explanation.reason,
            "calls `round_cents`, line 14; changed together in 7 of 9 commits"
        );
        assert_eq!(explanation.ranges, [LineRange { start: 14, end: 14 }]);
    }
}
