//! Turns a lead and its sightings into a reason that a person can check, and the lines to show.

use std::collections::BTreeMap;

use super::paths;
use crate::secrets::{FileSecrets, KnownSecrets};
use crate::wit::impact::{
    Explanation, Focus, InspectedLead, LineRange, Relation, Sighting, Tie, Usage,
};

const MOST_RANGES: usize = 3;
/// Sightings this many lines apart or fewer back each other up.
const NEARBY: u32 = 4;
/// A place that scores less than this share of the best one is noise.
const WEAKEST_SHARE: f32 = 0.4;

pub fn explain(inspected: &InspectedLead, known: &KnownSecrets) -> Explanation {
    let places = best_places(inspected, known);
    let mut seen = places.first().map(|(sighting, _)| describe_sighting(sighting));
    let mut ranges: Vec<LineRange> = places.into_iter().map(|(_, range)| range).collect();
    let lead = &inspected.lead;
    if let Some(focus) = lead.focus.as_ref().filter(|it| !holds_secret(inspected, it, known)) {
        seen = Some(describe_focus(focus));
    }
    if ranges.is_empty() {
        let likeliest = lead.passages.iter().flatten().take(MOST_RANGES);
        ranges.extend(likeliest.map(|it| LineRange { start: it.start, end: it.end }));
    }
    // A tie to another guess is worth its words only where there is nothing to see in the file.
    let is_worthwhile = |tie: &&Tie| seen.is_none() || !matches!(tie, Tie::ChangesWith(_));
    let mut ties = inspected.lead.ties.iter().filter(is_worthwhile).map(describe_tie);
    let clauses: Vec<_> =
        [seen.clone(), ties.next(), ties.next()].into_iter().flatten().take(2).collect();
    Explanation {
        reason: if clauses.is_empty() { "has similar words".into() } else { clauses.join("; ") },
        ranges,
        is_test: paths::is_test(&inspected.lead.path),
    }
}

/// The strongest clusters of distinct clues, each with the sighting at its heart.
fn best_places<'a>(
    inspected: &'a InspectedLead,
    known: &KnownSecrets,
) -> Vec<(&'a Sighting, LineRange)> {
    let InspectedLead { lead, sightings, text } = inspected;
    let weight = |sighting: &Sighting| {
        let usage = match sighting.usage {
            Usage::Defines => 1.6,
            Usage::Calls => 1.1,
            Usage::Uses => 1.0,
            Usage::Mentions => 0.5,
            Usage::Imports => 0.3,
        };
        usage * lead.clues.get(sighting.clue as usize).map_or(0.0, |clue| clue.weight)
    };
    let mut scored: Vec<(f32, &Sighting)> = sightings
        .iter()
        .map(|heart| {
            let first = sightings.partition_point(|it| it.line.saturating_add(NEARBY) < heart.line);
            let near =
                sightings[first..].iter().take_while(|it| it.line.abs_diff(heart.line) <= NEARBY);
            let mut strongest = BTreeMap::<u32, f32>::new();
            for other in near {
                let share =
                    if other.line == heart.line && other.name == heart.name { 1.0 } else { 0.5 };
                let best = strongest.entry(other.clue).or_default();
                *best = best.max(share * weight(other));
            }
            (strongest.values().sum(), heart)
        })
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));

    let text = text.as_deref().unwrap_or_default();
    let secrets = FileSecrets::new(&lead.path, text, known);
    let (mut unread, mut lines) = (text.lines(), Vec::new());
    let mut holds_secret = |number: u32| {
        let number = number as usize;
        lines.extend(unread.by_ref().take(number.saturating_sub(lines.len())));
        lines.get(number.wrapping_sub(1)).is_some_and(|line| secrets.is_on(line))
    };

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
    let mut places: Vec<(&Sighting, LineRange)> = Vec::new();
    for (_, heart) in scored.into_iter().take_while(|(score, _)| *score >= floor) {
        let is_new = places.iter().all(|(taken, _)| taken.line.abs_diff(heart.line) > 2 * NEARBY);
        // A reason quotes the name at the first place, and a secret that two files share is a very rare name.
        let is_unquotable = places.is_empty() && (!is_telling(heart) || holds_secret(heart.line));
        if is_new && places.len() < MOST_RANGES && !is_unquotable {
            places.push((heart, LineRange { start: heart.line, end: heart.line }));
        }
    }
    places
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

/// A secret that the task and a file share is a very rare name, and must not become the reason.
fn holds_secret(inspected: &InspectedLead, focus: &Focus, known: &KnownSecrets) -> bool {
    let text = inspected.text.as_deref().unwrap_or_default();
    matches!(focus.relation, Relation::Uses(_)) && {
        let line = text.lines().nth((focus.line as usize).saturating_sub(1));
        line.is_some_and(|line| FileSecrets::new(&inspected.lead.path, text, known).is_on(line))
    }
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
