//! Turns a lead and its sightings into a reason that a person can check, and the lines to show.

use std::collections::BTreeMap;

use super::paths;
use crate::secrets::{FileSecrets, KnownSecrets};
use crate::wit::impact::{Explanation, InspectedLead, LineRange, Sighting, Tie, Usage};

const MOST_RANGES: usize = 3;
/// Sightings this many lines apart or fewer back each other up.
const NEARBY: u32 = 4;
/// A place that scores less than this share of the best one is noise.
const WEAKEST_SHARE: f32 = 0.4;

pub fn explain(inspected: &InspectedLead, known: &KnownSecrets) -> Explanation {
    let places = best_places(inspected, known);
    let seen = places.first().map(|(sighting, _)| describe_sighting(sighting));
    // A tie to another guess is worth its words only where there is nothing to see in the file.
    let is_worthwhile = |tie: &&Tie| seen.is_none() || !matches!(tie, Tie::ChangesWith(_));
    let mut ties = inspected.lead.ties.iter().filter(is_worthwhile).map(describe_tie);
    let clauses: Vec<_> =
        [seen.clone(), ties.next(), ties.next()].into_iter().flatten().take(2).collect();
    Explanation {
        reason: if clauses.is_empty() { "has similar words".into() } else { clauses.join("; ") },
        ranges: places.into_iter().map(|(_, range)| range).collect(),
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

    let floor = scored.first().map_or(0.0, |best| best.0 * WEAKEST_SHARE);
    let mut places: Vec<(&Sighting, LineRange)> = Vec::new();
    for (_, heart) in scored.into_iter().take_while(|(score, _)| *score >= floor) {
        let is_new = places.iter().all(|(taken, _)| taken.line.abs_diff(heart.line) > 2 * NEARBY);
        // A reason quotes the name at the first place, and a secret that two files share is a very rare name.
        let is_unquotable = places.is_empty() && holds_secret(heart.line);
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

fn describe_tie(tie: &Tie) -> String {
    match tie {
        Tie::NamedInTask => "named in the task".into(),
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
