//! Spends what is left of the budget on code, taking the best value per token first.

use super::budget::{Layout, Section};
use super::cost::Cost;
use super::excerpts::{Excerpt, File};
use super::listing::Listing;
use super::markdown::{code, inline};
use super::tokens;
use super::topic::Topic;
use crate::receipts::{self, Freshness, LISTED_CANDIDATES, Selection};
use crate::secrets::KnownSecrets;
use crate::wit::pack::{
    LeftOut, LeftOutReason, QuotedFile, Reading, SectionName, SourceFacts, SourceFile, SourceReport,
};
use crate::wit::receipts::{Candidate, CandidateRole, LineRange};

const SECTION: SectionName = SectionName::CodeContextSource;
const HEADING: &str = "Source";
const LEGEND: &str = "Numbered excerpts; `…` marks skipped code. Open a file for the rest.";

/// A changed file's weight, where the best ranked file's is 1.
const CHANGED_WEIGHT: f64 = 4.0;
/// The weight of the lesser files of a large change, which a receipt puts after the ranked ones.
const LESSER_CHANGE_WEIGHT: f64 = 0.5;
/// A few tests show the way; more of them should not crowd out the code they test.
const TEST_WEIGHT: f64 = 0.6;
/// An excerpt worth less than this is a distraction, however much room is left.
const LEAST_WORTH: f64 = 0.08;
/// Added to each cost in judging value, so that scattered single lines do not always win.
const COST_OF_ATTENTION: u32 = 40;
/// Each line of a listing starts with a number or a gap, so none can close this.
const FENCE: &str = "```";
/// How much text is compared with the task's words, best file first.
const TOPIC_BYTES: usize = 500_000;
/// Changed ranges named in a file's heading.
const RANGES_NAMED: usize = 8;

/// A file that may be quoted.
struct Quote<'a> {
    listing: Listing<'a>,
    /// The heading and the opening fence.
    opening: String,
    offers: Vec<Excerpt>,
    /// The further cost of each offer.
    costs: Vec<Cost>,
    is_test: bool,
    /// Whether any offer has been taken, which pays for the heading.
    is_open: bool,
}

/// Adds the source section to `layout`. `wording` is the target's own text.
pub fn quote(
    selection: &Selection,
    facts: &SourceFacts,
    wording: &str,
    known: &KnownSecrets,
    layout: &mut Layout,
) -> SourceReport {
    let mut report =
        SourceReport { quoted: Vec::new(), left_out: Vec::new(), estimated_token_count: 0 };
    let Some(chosen) = selection.intact() else { return report };
    let candidates = &chosen.receipt.included_candidate_context;
    let freshness = receipts::freshness(chosen.stored, chosen.receipt);
    let topic = Topic::of(wording);
    let mut topic_bytes_left = TOPIC_BYTES;

    let mut quotes: Vec<Result<Quote, LeftOutReason>> = Vec::new();
    for (place, (candidate, weight)) in candidates.iter().zip(weights(candidates)).enumerate() {
        let source = if chosen.bound_to_other.is_some() {
            Err(LeftOutReason::BoundToOtherTarget)
        } else {
            quotable(candidate, freshness[place], facts)
        };
        let source = match source {
            Ok(source) => source,
            Err(reason) => {
                quotes.push(Err(reason));
                continue;
            }
        };
        let mut topic_to_compare = None;
        if source.text.len() <= topic_bytes_left {
            topic_bytes_left -= source.text.len();
            topic_to_compare = Some(&topic);
        }
        let listing = Listing::new(&source.path, &source.text, known);
        let file = File {
            text: &listing.text,
            definitions: &source.definitions,
            is_notebook: source.reading == Some(Reading::NotebookCells),
        };
        let mut offers = file.excerpts(candidate, is_changed(candidate), topic_to_compare);
        for offer in &mut offers {
            offer.worth *= weight;
        }
        offers.retain(|offer| offer.worth >= LEAST_WORTH);
        quotes.push(Ok(Quote {
            opening: opening(candidate, place, source),
            costs: offers.iter().map(|offer| listing.further_cost(offer)).collect(),
            is_test: candidate.is_test == Some(true),
            is_open: false,
            offers,
            listing,
        }));
    }

    let empty = Section::optional(SECTION, HEADING, LEGEND);
    let mut usable: Vec<&mut Quote> = quotes.iter_mut().flatten().collect();
    choose(&mut usable, layout.room.saturating_sub(empty.further_cost()));
    usable.sort_by_key(|quote| quote.is_test);
    let listings: String = usable
        .iter()
        .filter(|quote| quote.is_open)
        .map(|quote| quote.framed(&quote.listing.print()))
        .collect();
    if !listings.is_empty() {
        report.estimated_token_count = tokens::estimate(&listings);
        layout.append(Section::optional(SECTION, HEADING, &format!("{LEGEND}\n\n{listings}")));
    }
    for (candidate, quote) in candidates.iter().zip(&quotes) {
        account_for(candidate, quote, &mut report);
    }
    report
}

/// The candidate's text, if it is what the receipt saw and may be shown.
fn quotable<'a>(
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

/// Takes offers greedily. Value grows with the square root of size: twice the lines tell more,
/// but not twice as much.
fn choose(quotes: &mut [&mut Quote], mut room: Cost) {
    loop {
        let mut best: Option<(f64, usize, usize, Cost)> = None;
        for (file, quote) in quotes.iter().enumerate() {
            let frame = quote.frame_cost();
            for (offer, &cost) in quote.costs.iter().enumerate() {
                let total = cost + frame;
                let density =
                    quote.offers[offer].worth / f64::from(total.tokens + COST_OF_ATTENTION).sqrt();
                let is_possible = cost != Cost::ZERO && total.fits_in(room);
                if is_possible && best.is_none_or(|(most, ..)| density > most) {
                    best = Some((density, file, offer, total));
                }
            }
        }
        let Some((_, file, offer, cost)) = best else { return };
        quotes[file].take(offer);
        room -= cost;
    }
}

impl Quote<'_> {
    fn frame_cost(&self) -> Cost {
        if self.is_open { Cost::ZERO } else { Cost::of(&self.framed("")) }
    }

    fn take(&mut self, offer: usize) {
        self.is_open = true;
        self.listing.take(&self.offers[offer]);
        self.costs = self.offers.iter().map(|offer| self.listing.further_cost(offer)).collect();
    }

    fn framed(&self, listing: &str) -> String {
        format!("{}{listing}{FENCE}\n\n", self.opening)
    }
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

/// How much each candidate's excerpts count.
fn weights(candidates: &[Candidate]) -> Vec<f64> {
    let readable = candidates.iter().filter(|it| !is_changed(it) && it.sha256.is_some());
    let best = readable.filter_map(|it| it.confidence).fold(f64::MIN_POSITIVE, f64::max);
    let mut weights = Vec::new();
    let mut changed_weight = CHANGED_WEIGHT;
    for candidate in candidates {
        let weight = if is_changed(candidate) {
            changed_weight
        } else {
            changed_weight = LESSER_CHANGE_WEIGHT;
            // The root keeps a confident ranking from giving the whole budget to its first file.
            candidate.confidence.map_or(1.0, |confidence| (confidence / best).sqrt())
        };
        weights.push(if candidate.is_test == Some(true) { weight * TEST_WEIGHT } else { weight });
    }
    weights
}

/// What comes before a file's lines: a heading, a note if they are not as saved, and a fence.
fn opening(candidate: &Candidate, place: usize, source: &SourceFile) -> String {
    let note = match source.reading {
        None => "",
        Some(Reading::Lossy) => {
            "Not UTF-8: each \u{FFFD} stands for other bytes, so keep the file's encoding when editing.\n\n"
        }
        Some(Reading::NotebookCells) => "A notebook's cells, without their outputs.\n\n",
    };
    format!("### {}\n\n{note}{FENCE}{}\n", heading(candidate, place), language(candidate))
}

/// The path, with whatever the list of files above does not already say.
fn heading(candidate: &Candidate, place: usize) -> String {
    let path = code(&candidate.path);
    let ranges = candidate.ranges.as_deref().unwrap_or_default();
    if is_changed(candidate) && !ranges.is_empty() {
        let mut named: Vec<String> = ranges.iter().take(RANGES_NAMED).map(spell_range).collect();
        if ranges.len() > RANGES_NAMED {
            named.push("…".into());
        }
        format!("{path}, changed at {}", named.join(", "))
    } else if place >= LISTED_CANDIDATES {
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
