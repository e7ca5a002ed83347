//! Spends a part of the budget on code, and accounts for what is not quoted.

use super::choice::{self, FENCE, Quote};
use super::cost::Cost;
use super::excerpts::File;
use super::listing::Listing;
use super::tokens;
use crate::markdown::{code, inline};
use crate::receipts::{self, Freshness, Selection};
use crate::secrets::KnownSecrets;
use crate::wit::pack::{
    Held, HeldFile, LeftOut, LeftOutReason, QuotedFile, Reading, SourceFacts, SourceFile,
    SourceReport,
};
use crate::wit::receipts::{Candidate, CandidateRole, LineRange};

/// A changed file's weight, where the best ranked file's is 1.
const CHANGED_WEIGHT: f64 = 4.0;
/// The weight of the lesser files of a large change, which a receipt puts after the ranked ones.
const LESSER_CHANGE_WEIGHT: f64 = 0.5;
/// A few tests show the way; more of them should not crowd out the code they test.
const TEST_WEIGHT: f64 = 0.6;
/// The chance that a task has more to change in a file that is already changed.
const CHANGED_CONFIDENCE: f64 = 0.3;
/// Changed ranges named in a file's heading.
const RANGES_NAMED: usize = 8;

/// The files that a pack may quote, and how.
pub struct Offer<'a> {
    pub candidates: &'a [Candidate],
    /// For each candidate, its text or why there is none.
    pub sources: Vec<Result<&'a SourceFile, LeftOutReason>>,
    /// The paths whose reasons the reader is told elsewhere.
    pub explained: Vec<&'a str>,
    pub earlier: &'a [Held],
    /// The least chance for each token at which a passage is still no filler.
    pub least_density: f64,
}

pub struct Quoted {
    /// Each file's heading and lines. Empty if nothing fits.
    pub markdown: String,
    pub report: SourceReport,
    pub files: Vec<HeldFile>,
}

/// The candidates of the selected receipt, and the text of those that may be shown.
pub fn of_receipt<'a>(
    selection: &Selection<'a>,
    facts: &'a SourceFacts,
) -> (&'a [Candidate], Vec<Result<&'a SourceFile, LeftOutReason>>) {
    let Some(chosen) = selection.intact() else { return (&[], Vec::new()) };
    let candidates = &chosen.receipt.included_candidate_context;
    let freshness = receipts::freshness(chosen.stored, chosen.receipt);
    let mut sources = Vec::new();
    for (candidate, freshness) in candidates.iter().zip(freshness) {
        sources.push(match chosen.bound_to_other {
            Some(_) => Err(LeftOutReason::BoundToOtherTarget),
            None => quotable(candidate, freshness, facts),
        });
    }
    (candidates, sources)
}

/// The candidate's text, if it is what the receipt saw and may be shown.
pub fn quotable<'a>(
    candidate: &Candidate,
    freshness: Freshness,
    facts: &'a SourceFacts,
) -> Result<&'a SourceFile, LeftOutReason> {
    if facts.sensitive.contains(&candidate.path) {
        return Err(LeftOutReason::Sensitive);
    }
    let source = facts.files.iter().find(|file| file.path == candidate.path);
    match (source, freshness) {
        (_, Freshness::Changed(_)) => Err(LeftOutReason::ChangedSinceReceipt),
        (Some(source), Freshness::Same) if !source.text.trim().is_empty() => Ok(source),
        _ => Err(LeftOutReason::NotRead),
    }
}

pub fn quote(offer: &Offer, known: &KnownSecrets, room: Cost) -> Quoted {
    let candidates = offer.candidates;
    let mut quotes = Vec::new();
    for ((candidate, source), weight) in
        candidates.iter().zip(&offer.sources).zip(weights(candidates))
    {
        quotes.push(source.map(|source| prepare(candidate, source, weight, offer, known)));
    }
    let mut usable: Vec<&mut Quote> = quotes.iter_mut().flatten().collect();
    choice::choose(&mut usable, room, offer.least_density);
    usable.sort_by_key(|quote| quote.is_test);
    let open = usable.iter().filter(|quote| quote.is_open);
    let markdown: String = open.map(|quote| quote.framed(&quote.listing.print())).collect();

    let estimated_token_count = tokens::estimate(&markdown);
    let mut report =
        SourceReport { quoted: Vec::new(), left_out: Vec::new(), estimated_token_count };
    let mut files = Vec::new();
    for (candidate, quote) in candidates.iter().zip(&quotes) {
        account_for(candidate, quote, &mut report);
        if let (Ok(Quote { listing, is_open: true, .. }), Some(sha256)) = (quote, &candidate.sha256)
        {
            let (path, sha256) = (candidate.path.clone(), sha256.clone());
            files.push(HeldFile { path, sha256, lines: listing.taken() });
        }
    }
    Quoted { markdown, report, files }
}

fn prepare<'a>(
    candidate: &Candidate,
    source: &'a SourceFile,
    weight: f64,
    offer: &Offer,
    known: &'a KnownSecrets,
) -> Quote<'a> {
    let listing = Listing::new(source, known);
    let file = File {
        text: &listing.text,
        definitions: &source.definitions,
        is_notebook: source.reading == Some(Reading::NotebookCells),
        in_long_comment: &listing.in_long_comment,
    };
    let mut offers = file.excerpts(candidate, is_changed(candidate), weight);
    let given = given_lines(candidate, offer.earlier);
    if !given.is_empty() {
        let is_given = |number| given.iter().any(|it| (it.start..=it.end).contains(&number));
        offers.retain_mut(|it| it.keep_only(|line| !is_given(line) && !file.text.is_blank(line)));
    }
    let confidence = match candidate.confidence {
        Some(confidence) if !is_changed(candidate) => confidence,
        _ => CHANGED_CONFIDENCE,
    };
    let chances = file.chances(candidate.passages.as_deref().unwrap_or_default(), confidence);
    let opening = opening(candidate, offer.explained.contains(&candidate.path.as_str()), source);
    Quote::new(listing, opening, offers, chances, candidate.is_test == Some(true))
}

/// The lines that earlier packs quoted of the file as it is now.
fn given_lines(candidate: &Candidate, earlier: &[Held]) -> Vec<LineRange> {
    let mut lines = Vec::new();
    for file in earlier.iter().flat_map(|held| &held.files) {
        if file.path == candidate.path && Some(&file.sha256) == candidate.sha256.as_ref() {
            lines.extend(&file.lines);
        }
    }
    lines
}

fn account_for(
    candidate: &Candidate,
    quote: &Result<Quote, LeftOutReason>,
    report: &mut SourceReport,
) {
    let path = candidate.path.clone();
    let mut lines = candidate.ranges.clone().unwrap_or_default();
    if let Ok(Quote { listing, is_open: true, .. }) = quote {
        let taken = listing.taken();
        let withheld =
            taken.iter().flat_map(|run| run.start..=run.end).filter(|&it| listing.is_withheld(it));
        let withheld_line_count = withheld.count() as u32;
        report.quoted.push(QuotedFile { path: path.clone(), lines: taken, withheld_line_count });
        lines.retain(|range| !listing.shows(*range));
        if lines.is_empty() {
            return;
        }
    }
    let reason = quote.as_ref().err().copied().unwrap_or(LeftOutReason::OverBudget);
    report.left_out.push(LeftOut { path, reason, lines });
}

fn is_changed(candidate: &Candidate) -> bool {
    candidate.role != CandidateRole::LikelyImpacted
}

/// How much the excerpts around each candidate's ranges count.
fn weights(candidates: &[Candidate]) -> Vec<f64> {
    let readable = candidates.iter().filter(|it| !is_changed(it) && it.sha256.is_some());
    let best = readable.filter_map(|it| it.confidence).fold(f64::MIN_POSITIVE, f64::max);
    let has_passages = candidates.iter().any(|candidate| candidate.passages.is_some());
    let mut weights = Vec::new();
    let mut changed_weight = CHANGED_WEIGHT;
    for candidate in candidates {
        let weight = if is_changed(candidate) {
            changed_weight
        } else {
            changed_weight = LESSER_CHANGE_WEIGHT;
            let share = candidate.confidence.map_or(1.0, |confidence| confidence / best);
            // The root keeps a confident ranking from giving the whole budget to its first file.
            // Passages see to that by themselves, and are better evidence than a range.
            if has_passages { share } else { share.sqrt() }
        };
        weights.push(if candidate.is_test == Some(true) { weight * TEST_WEIGHT } else { weight });
    }
    weights
}

/// What comes before a file's lines: a heading, a note if they are not as saved, and a fence.
fn opening(candidate: &Candidate, is_explained: bool, source: &SourceFile) -> String {
    let note = match source.reading {
        None => "",
        Some(Reading::Lossy) => {
            "Not UTF-8: each \u{FFFD} stands for other bytes, so keep the file's encoding when editing.\n\n"
        }
        Some(Reading::NotebookCells) => "A notebook's cells, without their outputs.\n\n",
    };
    format!("### {}\n\n{note}{FENCE}{}\n", heading(candidate, is_explained), language(candidate))
}

/// The path, with whatever the list of files above does not already say.
fn heading(candidate: &Candidate, is_explained: bool) -> String {
    let path = code(&candidate.path);
    let ranges = candidate.ranges.as_deref().unwrap_or_default();
    if is_changed(candidate) && !ranges.is_empty() {
        let mut named: Vec<String> = ranges.iter().take(RANGES_NAMED).map(spell_range).collect();
        if ranges.len() > RANGES_NAMED {
            named.push("…".into());
        }
        format!("{path}, changed at {}", named.join(", "))
    } else if !is_explained {
        format!("{path}: {}", inline(&candidate.reason))
    } else {
        path
    }
}

fn spell_range(&LineRange { start, end }: &LineRange) -> String {
    if end > start { format!("{start}-{end}") } else { start.to_string() }
}

fn language(candidate: &Candidate) -> &str {
    let is_name = |name: &&str| *name != "text" && name.chars().all(|c| c.is_ascii_alphanumeric());
    candidate.language.as_deref().filter(is_name).unwrap_or_default()
}
